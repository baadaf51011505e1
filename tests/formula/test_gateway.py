import os
import subprocess
import sys
import time

import pytest
import sympy as sp

from derive.formula.symbolic import gateway

x = sp.Symbol("x")


def test_one_worker_answers_all_calls():
    assert gateway.attempt(sp.limit, sp.sin(x) / x, x, 0, dir="+") == 1
    assert gateway.attempt(os.getpid) == gateway.attempt(os.getpid) != os.getpid()


def test_neither_a_refusal_nor_printing_costs_the_worker():
    worker = gateway.attempt(os.getpid)
    gateway.attempt(print, "noise")
    with pytest.raises(gateway.Unsolved, match="no method"):
        gateway.attempt(sp.solve, sp.cos(x) - x, x)
    assert gateway.attempt(os.getpid) == worker


def test_the_time_limit_is_named_and_the_next_call_works():
    with pytest.raises(gateway.Unsolved, match=r"time limit of 0\.1 s"):
        gateway.attempt(time.sleep, 60, seconds=0.1)
    assert gateway.attempt(sp.integrate, 2 * x, x) == x**2


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from derive.formula.symbolic.gateway import attempt\nprint('once', attempt(abs, -2))\n")
    run = subprocess.run([sys.executable, "-W", "error", script], capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == ("once 2\n", "")

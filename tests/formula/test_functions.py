"""The table of elementary functions."""

import subprocess
import sys
from pathlib import Path

import pytest

from derive.evaluate.compare import holds
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import ZERO, Compare, Symbol, call

ARGUMENTS = Symbol("a"), Symbol("b")


def test_one_record_adds_a_function():
    run = subprocess.run([sys.executable, Path(__file__).with_name("leaky_relu.py")], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("name", [name for name, function in FUNCTIONS.items() if function.expansion])
def test_a_function_equals_its_expansion(name):
    function = FUNCTIONS[name]
    arguments = ARGUMENTS[: function.arity]
    facts = [Compare(">", ARGUMENTS[0], ZERO)] if function.domain[0] == 0 else []
    assert holds(Compare("=", call(name, *arguments), function.expansion(*arguments)), facts)


@pytest.mark.parametrize("name", [name for name, function in FUNCTIONS.items() if function.pieces])
def test_a_function_equals_each_piece_on_its_side_of_the_kink(name):
    function = FUNCTIONS[name]
    arguments = ARGUMENTS[: function.arity]
    for piece, side in zip(function.pieces(*arguments), (">", "<", "="), strict=True):
        assert holds(Compare("=", call(name, *arguments), piece), [Compare(side, function.kink(*arguments), ZERO)])

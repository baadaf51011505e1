"""The one way to make an open-ended SymPy call, such as solve, limit, integrate or simplify.

Such a call may run for ever and cannot be interrupted portably, so it runs in a worker process. The worker starts at
the first call, serves the later ones, and ends itself when a call outlasts its time. It is a plain interpreter on a
pair of pipes: the caller's `__main__` is never imported again.
"""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader
from typing import Any, TypeVar, cast

from sympy import PoleError
from sympy.polys.polyerrors import BasePolynomialError

from derive.errors import LimitError

T = TypeVar("T")

SECONDS = 10.0
_REFUSALS = (ArithmeticError, BasePolynomialError, PoleError, RuntimeError, TypeError, ValueError)

_workers: dict[int, "subprocess.Popen[bytes]"] = {}  # by owner, since a forked child must not share its parent's pipes
_turn = threading.Lock()


class Unsolved(LimitError):
    """SymPy gave up or ran out of time. The message says which."""


def attempt(function: Callable[..., T], *arguments: object, seconds: float = SECONDS, **options: object) -> T:
    """Call the function in the worker, or raise `Unsolved`. It must be importable, as SymPy's own are."""
    request = pickle.dumps((seconds, pickle.dumps((function, arguments, options))))
    with _turn:
        started = time.monotonic()
        try:
            succeeded, answer = _exchange(request)
        except (EOFError, OSError, pickle.UnpicklingError):
            succeeded, answer = False, None
            if time.monotonic() - started >= seconds:
                raise Unsolved(f"SymPy found no answer within the time limit of {seconds:g} s") from None
    if not succeeded:
        raise Unsolved("SymPy has no method for it")
    return answer  # type: ignore[no-any-return]


@atexit.register
def stop() -> None:
    """End this process's worker, if it has one. The next call starts another."""
    if worker := _workers.pop(os.getpid(), None):
        with suppress(OSError), worker:
            worker.kill()


def _exchange(request: bytes) -> Any:
    worker = _workers.pop(os.getpid(), None)
    worker = _workers[os.getpid()] = worker if worker and worker.poll() is None else _start()
    assert worker.stdin and worker.stdout
    reply = None
    try:
        worker.stdin.write(request)
        worker.stdin.flush()
        reply = pickle.load(worker.stdout)
    finally:
        if reply is None:  # also after Ctrl-C, so that a late answer is never taken for that of the next call
            stop()
    return reply


def _start() -> "subprocess.Popen[bytes]":
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path)), "PYTHONHASHSEED": "0"}
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)


def serve() -> None:
    """Run the worker: answer requests until the pipe closes."""
    requests, replies = cast(BufferedReader, sys.stdin.buffer), sys.stdout.buffer
    sys.stdout = sys.stderr
    while requests.peek():
        seconds, call = pickle.load(requests)
        faulthandler.dump_traceback_later(seconds, exit=True)  # a watchdog outside the interpreter's lock
        function, arguments, options = pickle.loads(call)
        try:
            reply = (True, function(*arguments, **options))
        except _REFUSALS:
            reply = (False, None)
        replies.write(pickle.dumps(reply))
        replies.flush()
        faulthandler.cancel_dump_traceback_later()

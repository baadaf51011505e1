"""Real arithmetic at a chosen precision, within a budget.

A value is an MPFR number or a NumPy array of them, and is never changed in place. MPFR is several times faster than
mpmath, which supplies the functions that MPFR lacks. What has no real value raises `Undefined`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from typing import Any

import gmpy2
import numpy as np
from gmpy2 import mpfr, mpq
from mpmath import mp

from derive.errors import DeriveError, LimitError
from derive.formula.functions import FUNCTIONS

Value = Any

ZERO, ONE, INFINITY = mpfr(0), mpfr(1), mpfr("inf")
MAX_EXPONENT = 2**16
_EXPONENTS = (-MAX_EXPONENT, MAX_EXPONENT)
MAX_BITS = 2**15
MAX_TERMS = 100_000
MAX_WORK = 3_000_000


class Undefined(DeriveError):
    """The formula has no real value at this point."""


class Divergent(Undefined):
    """A limit that was seen not to exist, which no finite value can equal."""


class Unsettled(Undefined):
    """There may be a value, but the evaluator cannot tell what it is."""


class Infeasible(Undefined):
    """An attempt to draw a point inside the facts failed."""

    def __str__(self) -> str:
        return "no point was found that meets the assumptions"


class Exhausted(LimitError):
    def __str__(self) -> str:
        return "evaluating this takes too many operations"


class Budget:
    """Work left, counted in operations on numbers."""

    def __init__(self, work: float = MAX_WORK) -> None:
        self.left = work

    def spend(self, work: float) -> None:
        self.left -= work * (1 + gmpy2.get_context().precision // 512)
        if self.left < 0:
            raise Exhausted

    @contextmanager
    def limited(self, work: float) -> Iterator[None]:
        """Limit the work inside the block to `work`, and keep the rest of the budget in reserve."""
        reserve = max(0, self.left - work)
        self.left -= reserve
        try:
            yield
        finally:
            self.left += reserve


def bits() -> int:
    """The precision in force."""
    return int(gmpy2.get_context().precision)


def is_narrowed() -> bool:
    """Whether the exponent range is narrower than usual, as it is while testing a calculation for extreme numbers."""
    return bool(gmpy2.get_context().emax < MAX_EXPONENT)


@cache
def _context(precision: int, flush: bool, exponents: tuple[int, int]) -> Any:
    traps = {"trap_divzero": True, "trap_invalid": True, "trap_overflow": True, "trap_underflow": not flush}
    return gmpy2.context(precision=precision, emin=exponents[0], emax=exponents[1], **traps)


@contextmanager
def working(precision: int, flush: bool = False, exponents: tuple[int, int] = _EXPONENTS) -> Iterator[object]:
    """Compute with this many bits and between these powers of 2, and yield a token for them.

    With `flush`, numbers too small to hold become 0.
    """
    if precision > MAX_BITS:
        raise LimitError("derivatives and limits are nested too deeply to evaluate")
    outer = gmpy2.get_context()
    inner = _context(precision, flush or (outer.trap_overflow and not outer.trap_underflow), exponents)
    gmpy2.set_context(inner)
    try:
        yield inner
    except (gmpy2.OverflowResultError, gmpy2.UnderflowResultError):
        raise LimitError(f"a number lies outside 2^±{MAX_EXPONENT}") from None
    except (ZeroDivisionError, gmpy2.InvalidOperationError):
        raise Undefined("a division by zero, or a value that is not real") from None
    finally:
        gmpy2.set_context(outer)


def entrywise(function: Callable[..., Any], *values: Value) -> Value:
    return np.frompyfunc(function, len(values), 1)(*values)


def entries(value: Value) -> list[Any]:
    return value.ravel().tolist() if isinstance(value, np.ndarray) else [value]


def array(items: list[Value], shape: tuple[int, ...] | None = None) -> Value:
    """The items as an array; a plain number if the shape is ()."""
    stacked = np.array(items, dtype=object)
    return stacked if shape is None else stacked.reshape(shape)[()]


def paired(left: Value, right: Value) -> tuple[Value, Value]:
    """Broadcast two sides to flat arrays of one length. A row matches a column, and a scalar matches every entry."""
    left, right = np.asarray(left, dtype=object), np.asarray(right, dtype=object)
    if left.ndim and right.ndim and left.squeeze().shape != right.squeeze().shape:
        raise Undefined("the two sides have different shapes")
    one, other = np.broadcast_arrays(left.squeeze(), right.squeeze())
    return one.ravel(), other.ravel()


def largest(value: Value) -> Value:
    return max(map(abs, value.flat), default=ZERO) if isinstance(value, np.ndarray) else abs(value)


def real(number: Any) -> Value:
    """A Python, NumPy or mpmath number, or a fraction such as "1/3", at the precision in force."""
    if isinstance(number, Fraction | str):
        return mpfr(mpq(number))
    if isinstance(number, mp.mpc):
        raise Undefined("a value is not real")
    if isinstance(number, mp.mpf) and mp.isnormal(number):
        sign, mantissa, exponent, _ = number._mpf_
        return mpfr(-mantissa if sign else mantissa) * mpfr(2) ** exponent
    return mpfr(number if isinstance(number, int | mpfr | mpq) else float(number))


def to_mpmath(number: Value) -> Any:
    if not gmpy2.is_finite(number):
        return mp.mpf(float(number))
    mantissa, exponent = mpfr(number).as_mantissa_exp()
    return mp.mpf((mantissa, int(exponent)))


def integer(number: Value) -> int:
    if isinstance(number, np.ndarray) or not gmpy2.is_integer(number):
        raise Undefined("an index or a size is not an integer")
    return int(number)


def integers(first: Value, last: Value) -> range:
    start, stop = integer(first), integer(last) + 1
    if stop - start > MAX_TERMS:
        raise LimitError(f"a range has more than {MAX_TERMS:,} terms")
    return range(start, stop)


def tiny(share: float) -> Value:
    """Return the tolerance 2^(−share × precision)."""
    return _half_to_the(int(gmpy2.get_context().precision * share))


@cache
def _half_to_the(exponent: int) -> Value:
    return gmpy2.div_2exp(ONE, exponent)


def difference(left: Value, right: Value) -> Value:
    """Return left − right, or 0 if it is within rounding error."""
    if left == right:
        return ZERO
    gap = left - right
    return ZERO if abs(gap) < tiny(0.85) * abs(left) else gap


def power(base: Value, exponent: Value) -> Value:
    """Return base^exponent. A high root of a 0 that may come from underflow is an error: it need not be small."""
    if not base and 0 < exponent < 1 / 64 and not gmpy2.get_context().trap_underflow:
        raise LimitError(f"a number lies outside 2^±{MAX_EXPONENT}")
    return base**exponent


_NATIVE: dict[str, Callable[..., Value]] = {"abs": abs, "max": max, "min": min, "arctan": gmpy2.atan}
_NATIVE |= {name: getattr(gmpy2, name) for name in ("exp", "log", "sqrt", "sin", "cos", "sinh", "cosh", "tanh")}
_NATIVE |= {"sigmoid": lambda z: 1 / (1 + gmpy2.exp(-z)), "softplus": lambda z: gmpy2.log1p(gmpy2.exp(z))}


def elementary(name: str, budget: Budget) -> Callable[..., Value]:
    """Return the numerical implementation of the function with this name in `FUNCTIONS`."""
    record = FUNCTIONS[name]

    def through_mpmath(*arguments: Value) -> Value:
        series = 0 if all(map(gmpy2.is_integer, arguments)) else (bits() // 256) ** 2  # it grows with the precision
        budget.spend(max(30 if record.arity == 1 else 100, series))
        if not record.domain[0] <= arguments[0] <= record.domain[1]:
            raise Undefined(f"an argument lies outside the domain of {name}")
        if any(2**512 < abs(argument) < INFINITY for argument in arguments):
            raise LimitError(f"an argument of {name} is too large")
        if record.kink and not record.continuous and 0 < abs(gmpy2.remainder(arguments[0], 1)) < tiny(0.85):
            raise Unsettled(f"an argument is too near a jump of {name} to tell the side")
        if name == "polygamma":
            budget.spend(1000 * (1 + abs(integer(arguments[0])) + max(0, -float(arguments[1]))))
        try:
            with mp.workprec(bits()):
                value = real(record.numeric(*map(to_mpmath, arguments)))
        except ValueError:
            raise Undefined(f"{name} has a pole here") from None
        if not gmpy2.is_finite(value):
            raise Undefined(f"{name} has a pole here")
        return value

    function = _NATIVE.get(name, through_mpmath)

    def checked_for_saturation(argument: Value) -> Value:
        """Apply the function. In a narrowed range, a value that rounds to an asymptote is an error."""
        value = function(argument)
        if value in record.values and is_narrowed():
            raise LimitError(f"{name} is too near its bound")
        return value

    has_asymptotes = record.slope and not record.kink and record.values[1] < INFINITY == record.domain[1]
    return checked_for_saturation if has_asymptotes else function

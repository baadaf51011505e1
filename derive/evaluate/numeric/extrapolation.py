"""Limits of functions and sequences, from their values alone.

Finitely many values prove no limit. An answer is given only if they follow a clear trend, out past every number that
the function is built from. Otherwise `Unsettled` is raised.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from math import comb, factorial

import gmpy2

from derive.errors import LimitError
from derive.evaluate.numeric.numerical_calculus import Curve
from derive.evaluate.numeric.reals import (
    INFINITY,
    ONE,
    Divergent,
    Undefined,
    Unsettled,
    Value,
    bits,
    entries,
    entrywise,
    largest,
    real,
    tiny,
    working,
)


@dataclass(frozen=True)
class Features:
    """Properties of a function's formula that determine where to sample it."""

    scale: Value = ONE  # the largest of its constants and their reciprocals
    oscillates: bool = False  # it has a periodic part


class _Absent(Undefined):
    """A function has no values on one side of a point."""


def limit(function: Curve, point: Value, side: str, features: Features) -> Value:
    """The limit, which may be ±∞. Where the function exists on one side only, that side decides."""
    if gmpy2.is_infinite(point):
        sign = gmpy2.sign(point)
        with suppress(_Absent, LimitError):
            return _approach(lambda gap: function(sign / gap), features)
        return _along_sequences(lambda count: function(sign * count), features)
    if side:
        return _approach(lambda gap: function(point + gap if side == "+" else point - gap), features)
    sides = []
    for one in "+-":
        with suppress(_Absent):
            sides.append(limit(function, point, one, features))
    if not sides:
        raise Undefined("the expression under a limit is undefined")
    if not _are_near(sides[0], sides[-1]):
        raise Divergent("the limits from the two sides differ")
    if not _are_near(sides[0], sides[-1], 0.2):
        raise Unsettled("the limits from the two sides may differ")
    return sides[0]


def _approach(function: Curve, features: Features) -> Value:
    """Return the limit as the argument falls to 0. Each probe is a fixed power of the one before, and irrational."""
    depth = bits() // 4 + max(0, gmpy2.get_exp(features.scale) - 8)

    def probed(powers: Sequence[int], stretch: Value = ONE) -> list[Value]:
        """The values at first^(4^(k/6)) for each k."""
        try:
            with working(32 * depth, flush=True):
                first = gmpy2.div_2exp(gmpy2.const_euler(), depth)
                return [function(stretch * first ** (real(4) ** (real(power) / 6))) for power in powers]
        except Unsettled:
            raise
        except Undefined as error:
            raise _Absent(str(error)) from None

    far, near, nearest = probed((0, 3, 6))
    if all(map(_converges, *map(entries, (far, near, nearest)))):
        value = nearest
    else:
        value = entrywise(_settled_or_infinite, near, far, *probed((2, 4)), nearest)
    if features.oscillates:
        beyond = [probed((6,), 1 / gmpy2.sqrt(prime))[0] for prime in (2, 3, 5, 7, 11, 13, 17, 19)]
        entrywise(_confirm, value, nearest, *beyond)
    return value


def _is_near(one: Value, other: Value, share: float = 0.125) -> bool:
    return bool(one == other or abs(one - other) < tiny(share) * (1 + min(abs(one), abs(other))))


def _are_near(one: Value, other: Value, share: float = 0.125) -> bool:
    return all(_is_near(a, b, share) for a, b in zip(entries(one), entries(other), strict=True))


def _converges(far: Value, near: Value, nearest: Value) -> bool:
    """Whether three values converge: the last step is small, and shrinks enough for the error to fall as a power."""
    if near == nearest or not _is_near(near, nearest):
        return bool(near == nearest)
    return bool(abs(nearest - near) <= abs(near - far) * tiny(1 / 16) + tiny(0.9) * (1 + abs(nearest)))


def _settled_or_infinite(middle: Value, *values: Value) -> Value:
    if _converges(values[0], middle, values[-1]):
        return values[-1]
    if abs(values[-1]) > max(16, 2 * abs(values[0])) and _diverges(*values):
        return INFINITY * gmpy2.sign(values[-1])
    raise Unsettled("a limit does not settle")


def _diverges(*values: Value) -> bool:
    """Whether four values move away from 0 ever faster."""
    steps = ((after - before) * gmpy2.sign(values[-1]) for before, after in pairwise(values))
    return all(map(gmpy2.is_finite, values)) and _accelerate(*steps)


def _accelerate(first: Value, second: Value, third: Value) -> bool:
    """Whether three steps grow by a ratio that does not fall. It falls for log x / xᵃ, which turns back in the end."""
    return bool(0 < first < second and third / second > second / first * (1 - tiny(0.25)))


def _confirm(value: Value, *probes: Value) -> None:
    """Raise `Unsettled` unless further probes stay at a finite limit, or move steadily towards an infinite one."""
    if gmpy2.is_finite(value):
        agree = all(_is_near(value, probe) for probe in probes)
    else:
        agree = all(before < after if value > 0 else before > after for before, after in pairwise(probes))
    if not agree:
        raise Unsettled("a limit does not settle")


def _along_sequences(function: Curve, features: Features) -> Value:
    """The limit at ∞ of a function that overflows far out, or has values at integers only."""
    start = bits() + 4 * int(features.scale)
    value = sequence_limit(function, start)
    for shift in (gmpy2.const_euler(), gmpy2.const_log2() / 3) if features.oscillates else ():
        try:
            between = sequence_limit(lambda count, shift=shift: function(count + shift), start)  # type: ignore[misc]
        except Unsettled:
            raise
        except Undefined:
            break
        if not _are_near(value, between):
            raise Unsettled("a limit does not settle")
    return value


def sequence_limit(term: Curve, start: int) -> Value:
    """The limit of a sequence that converges or grows geometrically, or converges in powers of 1/n (by Richardson)."""
    tolerance, order = tiny(0.4), bits() // 6
    with working(3 * bits() + order * (start // bits() - 1).bit_length(), flush=True):

        def extrapolated(first: int) -> Value:
            weights = [(-1) ** (order - k) * comb(order, k) * (first + k) ** order for k in range(order + 1)]
            return sum(term(real(first + k)) * weight for k, weight in enumerate(weights)) / factorial(order)

        def agree(one: Value, other: Value) -> bool:
            return bool(largest(one - other) < tolerance * (1 + largest(one)))

        rough, fine = term(real(start + 1)), term(real(2 * start))
        if largest(fine) > 2 * largest(rough):
            following = [rough, *(term(real(start + k)) for k in (2, 3, 4))]
            if all(map(_diverges, *map(entries, following))):
                return entrywise(lambda entry: INFINITY * gmpy2.sign(entry), fine)
            if _accelerate(*(largest(after - before) for before, after in pairwise(following))):
                raise Undefined("a sequence or series diverges")
        else:
            has_arrived = agree(fine, rough) and all(agree(fine, term(real(start + k))) for k in (2, 3))
            if has_arrived or agree(fine := extrapolated(2 * start), extrapolated(start + 1)):
                return fine
    raise Unsettled("a sequence or series does not settle")

"""Derivatives, limits and integrals of functions of numbers, from their values alone.

Each calls its function at a higher precision than it answers in, so they nest. Each error shrinks with the precision.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from math import comb, factorial
from typing import Any

import gmpy2
import numpy as np
from mpmath import mp

from derive.errors import LimitError
from derive.formula.numeric.reals import (
    INFINITY,
    ONE,
    ZERO,
    Divergent,
    Undefined,
    Value,
    array,
    bits,
    entries,
    entrywise,
    largest,
    real,
    tiny,
    to_mpmath,
    working,
)

Curve = Callable[[Value], Value]


def derivative(function: Curve, point: Value, positions: Value = None) -> Value:
    """Central differences by the entries of `point` at these flat positions, whose axes come last."""
    if positions is None:
        positions = np.arange(np.size(point)).reshape(np.shape(point))
    step, doubt = tiny(0.5), tiny(0.25)
    with working(bits() * 3 // 2 + 16 + 2 * max(0, gmpy2.get_exp(largest(point)))):
        centre = function(point)
        slopes = []
        for position in entries(positions):
            along = _along(function, point, position)
            slope, bend = _differences(along, centre, step)
            if bend > doubt or largest(slope) * doubt > 1:
                _confirm_smooth(along, slope, bend, step)
            slopes.append(slope)
    if not np.ndim(positions):
        return slopes[0]
    stacked = array(slopes, (len(slopes), *np.shape(centre)))
    return np.moveaxis(stacked, 0, -1).reshape(np.shape(centre) + np.shape(positions))


def _along(function: Curve, point: Value, position: int) -> Curve:
    def moved(step: Value) -> Value:
        if not isinstance(point, np.ndarray):
            return function(point + step)
        other = point.copy()
        other.flat[position] += step
        return function(other)

    return moved


def _differences(along: Curve, centre: Value, step: Value) -> tuple[Value, Value]:
    """The slope, and by how much the slopes on the two sides differ."""
    ahead, behind = along(step), along(-step)
    return (ahead - behind) / (2 * step), largest(ahead + behind - 2 * centre) / step


def _confirm_smooth(along: Curve, slope: Value, bend: Value, step: Value) -> None:
    """With a smaller step, a steep function keeps its slope and loses its bend. A jump or a kink does not."""
    with working(2 * bits()):
        finer, finer_bend = _differences(along, along(ZERO), step * step)
    if finer_bend > max(bend / 256, step) or largest(finer - slope) > (1 + largest(slope)) / 2**20:
        raise Undefined("a derivative is taken at a kink or a jump")


def limit(function: Curve, point: Value, side: str = "") -> Value:
    """The limit, which may be ±∞. Where the function exists on one side only, that side decides."""
    if gmpy2.is_infinite(point):
        sign = gmpy2.sign(point)
        with suppress(Undefined, LimitError):
            return _approach(lambda gap: function(sign / gap))
        return sequence_limit(lambda count: function(sign * count))
    if side:
        return _approach(lambda gap: function(point + gap if side == "+" else point - gap))
    sides = []
    for one in "+-":
        with suppress(_Absent):
            sides.append(limit(function, point, one))
    if not sides:
        raise Undefined("the expression under a limit is undefined")
    if not all(map(_is_near, entries(sides[0]), entries(sides[-1]))):
        raise Divergent("the limits from the two sides differ")
    return sides[0]


class _Absent(Undefined):
    """A function has no values on one side of a point."""


def _approach(function: Curve) -> Value:
    """The limit as the argument falls to 0."""
    gaps = [tiny(share) * 5 / 7 for share in (0.25, 0.5, 1)]
    try:
        with working(8 * bits(), flush=True):
            values = [function(gap) for gap in gaps]
    except Undefined as error:
        raise _Absent(str(error)) from None
    return entrywise(_trend, *values)


def _is_near(one: Value, other: Value) -> bool:
    return bool(one == other or abs(one - other) < tiny(0.125) * (1 + min(abs(one), abs(other))))


def _trend(far: Value, near: Value, nearest: Value) -> Value:
    if _is_near(near, nearest):
        return nearest
    if abs(nearest) > max(16, 1.5 * abs(near)) and abs(near) > 1.5 * abs(far) and near * nearest > 0:
        return INFINITY * gmpy2.sign(nearest)
    raise Undefined("a limit does not settle")


def sequence_limit(term: Curve) -> Value:
    """The limit of a sequence that converges geometrically, or, by Richardson's method, in powers of 1/n."""
    start, tolerance = bits(), tiny(0.4)
    with working(3 * start, flush=True):

        def extrapolated(first: int, order: int = start // 6) -> Value:
            weights = [(-1) ** (order - k) * comb(order, k) * (first + k) ** order for k in range(order + 1)]
            return sum(term(real(first + k)) * weight for k, weight in enumerate(weights)) / factorial(order)

        for estimate in (lambda count: term(real(count)), extrapolated):
            rough, fine = estimate(start + 1), estimate(2 * start)
            if largest(fine) > 2 * largest(rough):
                break
            if largest(fine - rough) < tolerance * (1 + largest(fine)):
                return fine
    raise Undefined("a sequence or series does not settle")


def integral(function: Curve, lower: Value, upper: Value) -> Value:
    """Tanh-sinh quadrature of each entry, split at 0, where integrands tend to have their kinks."""
    if lower >= upper:
        return -integral(function, upper, lower) if lower > upper else 0 * function(lower)
    precision, margin = bits(), min(upper - lower, ONE) / 3
    shape = np.shape(function(min(max(ONE * 5 / 7, lower + margin), upper - margin)))
    size = int(np.prod(shape))

    @cache
    def sampled(node: Any) -> list[Any]:
        try:
            with working(2 * precision, flush=True):
                return [to_mpmath(entry) for entry in entries(function(real(node)))]
        except LimitError as error:
            if abs(node) < 100 or not isinstance(error.__context__, gmpy2.OverflowResultError):
                raise
            return [mp.zero] * size  # as in 1/(1 + eˣ); a tail that matters keeps the sum from settling

    with mp.workprec(precision):
        ends = [to_mpmath(end) for end in (lower, ZERO, upper) if lower <= end <= upper]
        totals = [_quadrature(sampled, position, ends) for position in range(size)]
    if all(total is None for total in totals):
        raise Undefined("an integrand vanishes wherever it was sampled")
    return array([total or ZERO for total in totals], shape)


def _quadrature(sampled: Callable[[Any], list[Any]], position: int, ends: list[Any]) -> Value:
    """None if every sample is 0. Tiny samples may be the foot of a narrow peak: then split at the highest."""
    scale, height, peak, tolerance = mp.one, mp.zero, mp.zero, to_mpmath(tiny(0.4))

    def integrand(node: Any) -> Any:
        nonlocal height, peak
        value = sampled(node)[position]
        height, peak = max((height, peak), (abs(value), node))
        return value / scale

    for _ in range(5):
        total, error = mp.quad(integrand, sorted(set(ends)), error=True)
        if not height:
            return None
        if height > scale / 256:
            if error < tolerance * min(1 + abs(total), tolerance**-0.5):
                return real(total * scale)
            if scale == 1 and all(map(mp.isfinite, ends)):
                break
        scale, ends = min(mp.one, height), [*ends, peak]
    raise Undefined("an integral does not settle")

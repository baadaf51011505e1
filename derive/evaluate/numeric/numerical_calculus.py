"""Numerical differentiation and quadrature.

Each calls its function at a higher precision than that of its result, so they can be nested. Each error shrinks as the
precision rises.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import gmpy2
import numpy as np
from mpmath import mp

from derive.errors import LimitError
from derive.evaluate.numeric.reals import (
    ONE,
    ZERO,
    Undefined,
    Unsettled,
    Value,
    array,
    bits,
    entries,
    is_narrowed,
    largest,
    real,
    tiny,
    to_mpmath,
    working,
)

Curve = Callable[[Value], Value]


def derivative(function: Curve, point: Value, positions: Value = None) -> Value:
    """Return central differences by the entries of `point` at these flat positions, whose axes come last."""
    if positions is None:
        positions = np.arange(np.size(point)).reshape(np.shape(point))
    if is_narrowed():
        function(point)  # the differences below are taken in the full range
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
    """Return the central difference, and the largest gap between the forward and the backward difference."""
    ahead, behind = along(step), along(-step)
    return (ahead - behind) / (2 * step), largest(ahead + behind - 2 * centre) / step


def _confirm_smooth(along: Curve, slope: Value, bend: Value, step: Value) -> None:
    """Raise `Undefined` at a kink or a jump.

    With a smaller step, a function that is only steep keeps its slope, and its one-sided differences converge.
    """
    with working(2 * bits()):
        finer, finer_bend = _differences(along, along(ZERO), step * step)
    if finer_bend > max(bend / 256, step) or largest(finer - slope) > (1 + largest(slope)) / 2**20:
        raise Undefined("a derivative is taken at a kink or a jump")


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
        raise Unsettled("an integrand vanishes wherever it was sampled")
    return array([total or ZERO for total in totals], shape)


def _quadrature(sampled: Callable[[Any], list[Any]], position: int, ends: list[Any]) -> Value:
    """Integrate one entry, or return None if every sample is 0.

    Tiny samples may be the foot of a narrow peak, so the interval is then split at the highest one.
    """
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
    raise Unsettled("an integral does not settle")

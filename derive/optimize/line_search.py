"""A line search for the strong Wolfe conditions, which relies on slopes where values differ only by rounding."""

from collections.abc import Callable
from math import inf, isfinite, sqrt
from typing import NamedTuple

from derive.optimize.problem import Point

ROUNDING = 1e-14  # of a value, relative
_TRIALS = 60


class Trial(NamedTuple):
    """A point on the line, and the slope there."""

    length: float
    point: Point
    slope: float


def line_search(along: Callable[[float], Trial], start: Trial, length: float, flatness: float | None) -> Trial | None:
    """Return a lower point whose slope is at most `flatness` times the initial one, or else the lowest seen, or None.

    It tries `length` first. Across the kinks of an L1 penalty no slope need be flat: without a `flatness`, the full
    step will do, or a shorter one that is not far too short.
    """
    value, slope = start.point.value, start.slope
    low, low_slope, high, high_slope = 0.0, slope, inf, inf
    best = start
    for count in range(_TRIALS):
        trial = along(length)
        ceiling = value + 1e-4 * length * slope + ROUNDING * abs(value)
        is_lower = isfinite(trial.slope) and -inf < trial.point.value <= ceiling
        is_enough = abs(trial.slope) <= -flatness * slope if flatness else length >= 1 or trial.slope >= slope / 2
        if is_lower and is_enough:
            return trial
        if is_lower and trial.point.value < best.point.value:
            best = trial
        if is_lower and trial.slope < 0:
            low, low_slope = length, trial.slope
        else:
            high, high_slope = length, trial.slope if trial.slope > 0 else inf
        length = _extrapolate(length) if high == inf else _interpolate(low, low_slope, high, high_slope, count)
        if not 1e-250 < length < 1e100 or high - low < 1e-9 * low:
            break
    return None if best is start else best


def _extrapolate(length: float) -> float:
    return max(3 * length, length * sqrt(length)) if length >= 1 else min(10 * length, 1)


def _interpolate(low: float, low_slope: float, high: float, high_slope: float, count: int) -> float:
    """Return the next step length in a bracket: a safeguarded secant step, or the geometric mean of a wide bracket."""
    share = low_slope / (low_slope - high_slope)
    if low == 0:
        return high * min(max(share, min(0.1, sqrt(high))), 0.9 * 0.3**count)
    if high > 10 * low:
        return sqrt(low) * sqrt(high)
    return low + (high - low) * (0.5 if count % 3 == 2 else min(max(share, 0.1), 0.9))

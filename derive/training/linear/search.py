"""The line search, which trusts slopes where values have no digits left."""

from collections.abc import Callable
from math import inf, isfinite, sqrt
from typing import NamedTuple

from derive.training.problem import Vector

ROUNDING = 1e-14  # of a value, relative
_TRIALS = 60


class Point(NamedTuple):
    """Parameters, with the whole loss and the gradient of all but its L1 penalty."""

    theta: Vector
    value: float
    gradient: Vector


def line_search(
    along: Callable[[float], tuple[Point, float]], value: float, slope: float, flatness: float | None, length: float
) -> Point | None:
    """A lower point where the slope is at most `flatness` of the first; failing that, the lowest point seen, if any.

    `along` gives the point and the slope at a length, starting with this one. Across the kinks of an L1 penalty no
    slope need be flat: without a `flatness`, the full step will do, or a shorter one that is not far too short.
    """
    low, low_slope, high, high_slope = 0.0, slope, inf, inf
    best: Point | None = None
    for trial in range(_TRIALS):
        point, own = along(length)
        is_lower = isfinite(own) and -inf < point.value <= value + 1e-4 * length * slope + ROUNDING * abs(value)
        if is_lower and (abs(own) <= -flatness * slope if flatness else length >= 1 or own >= slope / 2):
            return point
        if is_lower and point.value < (best.value if best else value):
            best = point
        if is_lower and own < 0:
            low, low_slope = length, own
        else:
            high, high_slope = length, own if own > 0 else inf
        if high == inf:
            length = max(3 * length, length**1.5) if length >= 1 else min(10 * length, 1)
        else:
            length = _between(low, low_slope, high, high_slope, trial)
        if not 1e-250 < length < 1e100 or high - low < 1e-9 * low:
            break
    return best


def _between(low: float, low_slope: float, high: float, high_slope: float, trial: int) -> float:
    """Where the slope would vanish if it were linear, kept away from the ends. Orders of magnitude go first."""
    share = low_slope / (low_slope - high_slope)
    if low == 0:
        return high * min(max(share, min(0.1, sqrt(high))), 0.9 * 0.3**trial)
    if high > 10 * low:
        return sqrt(low) * sqrt(high)
    return low + (high - low) * (0.5 if trial % 3 == 2 else min(max(share, 0.1), 0.9))

"""Detect that a convex loss has no minimum because it levels off at infinity, as with separable classes.

A loss of linear and quadratic pieces never does: if it is bounded below, it attains its minimum.
"""

from functools import partial

import numpy as np

from derive.arrays import Array, Vector
from derive.optimize.line_search import ROUNDING
from derive.optimize.linear.blocks import Block
from derive.optimize.linear.metrics import slope_along, steepest_slope
from derive.optimize.linear.passes import RowLoss
from derive.optimize.linear.rowsum import RowSum
from derive.optimize.problem import Point

_FAR = 1000  # steps
_FAR_SCORE = 300


def levels_off(problem: RowSum, point: Point, step: Vector) -> bool:
    """Whether the loss is lower far along the step, and flat there."""
    if problem.loss.is_piecewise:
        return False
    far = problem.at(point.theta + _FAR * step)
    fall, slope = point.value - far.value, _FAR * slope_along(step, far, problem.penalty.l1)
    return fall > 0 and -0.01 * fall <= slope <= min(0.01 * fall, 1e-9 * abs(far.value))


def has_endless_slope(problem: RowSum, point: Point, diagonal: Vector, noise: float) -> bool:
    """Return whether the loss still slopes along a direction of zero curvature, which Newton's method ignores."""
    if not problem.is_quadratic and np.count_nonzero(diagonal) == len(diagonal):
        return False
    unopposed = steepest_slope(Point(0 * diagonal, point.value, point.gradient), problem.penalty.l1)
    is_steep = abs(unopposed) > np.sqrt(diagonal) * np.sqrt(1e-3 * abs(point.value) + 1e12 * noise)
    return bool(is_steep[(diagonal == 0) | problem.is_quadratic].any())


def has_run_off(problem: RowSum, point: Point) -> bool:
    """Return whether parameters whose curvature has vanished can grow at no cost. Needs no Newton step."""
    if problem.loss.is_piecewise or problem.penalty.l1 is not None or problem.penalty.l2.any():
        return False
    theta, value, _ = point
    step = np.where(problem.diagonal(theta) < 1e-6 * problem.diagonal(0 * theta), theta, 0)
    return bool(step.any()) and problem.at(theta + _FAR * step).value <= value + ROUNDING * abs(value)


def is_classification(problem: RowSum) -> bool:
    """Return whether each row's loss decays to an asymptote, some as a score rises and others as it falls.

    If such a sum is convex and has no minimum, some direction improves rows and harms none: the classes are separable.
    """
    if problem.penalty.rest is not None or problem.loss.is_piecewise:
        return False
    rising, falling, unsettled = problem.data.total(partial(_tails, problem.loss, problem.embedding.shape[0]))
    return bool(rising and falling and not unsettled)


@np.errstate(all="ignore")
def _tails(loss: RowLoss, count: int, block: Block) -> Array:
    """Count the slopes at score 0 that are positive, that are negative, and that do not vanish far downhill."""
    counts = np.zeros(3)
    for tile in block.tiles(count):
        slopes = loss.by_scores(np.zeros((len(tile), count)), tile.columns, "slope")[1]
        far = loss.by_scores(-_FAR_SCORE * np.sign(slopes), tile.columns, "slope")[1]
        counts += [np.sum(slopes > 0), np.sum(slopes < 0), np.sum(~(abs(far) <= 1e-9 * abs(slopes)))]
    return counts

"""How much of the Hessian to compute: its diagonal, an estimate from a sample of the rows, or all of it.

A level is used once it costs no more than the passes made so far, plus an allowance. So an easy problem never pays
for a Hessian, and a hard one loses at most about one Hessian's time before it gets one.
"""

from enum import IntEnum
from functools import partial
from math import inf

import numpy as np

from derive.arrays import Array, Vector
from derive.optimize.linear.activeset import steepest
from derive.optimize.linear.metrics import Diagonal, Metric, Proximal, QuasiNewton, steepest_slope
from derive.optimize.linear.rowsum import RowSum
from derive.optimize.problem import Point

_DAMPING_DECAY = 1.3  # of the damping, from each metric to the next
_LARGEST = 4000  # parameters in a dense Hessian
_DIRECT = 1500  # parameters up to which a dense quadratic is solved directly, whatever that costs
_WHOLE = 128  # parameters up to which the working set under an L1 penalty holds them all
_ALLOWANCE = 20  # passes
_SAMPLED = 12  # passes that a sample gets to prove itself


class HessianLevel(IntEnum):
    DIAGONAL = 0
    SAMPLE = 1
    EXACT = 2


class HessianPolicy:
    """Holds the Hessian approximation (`metric`) of one fit, and rebuilds it when that pays.

    `passes` counts the passes over the data so far.
    """

    def __init__(
        self, problem: RowSum, point: Point, sample: RowSum | None = None, is_convex: bool = True, passes: int = 0
    ) -> None:
        self.problem, self._sample, self.is_convex, self.passes = problem, sample, is_convex, passes
        self.damping = 0.0  # see passes.damped
        self._build(point, self._affordable_level(point))

    @property
    def is_exact(self) -> bool:
        """Whether the metric is the Hessian at the present point."""
        return self.level is HessianLevel.EXACT and not self.damping and (not self._age or self.problem.is_quadratic)

    def learn(self, old: Point, new: Point) -> None:
        self.metric.learn(old, new)
        self._age += 1

    def refresh(self, point: Point, is_slow: bool, is_near: bool) -> bool:
        """Rebuild the metric if a better or a newer one is worth its cost. Return whether it was rebuilt."""
        if not self._age:
            return False
        problem, is_partial = self.problem, not self.metric.covers(point)
        is_rigid = problem.penalty.l1 is not None and not problem.is_quadratic  # no BFGS update mends the metric
        if not (is_slow or is_partial or (is_rigid and self._build_cost <= 5)):
            return False
        level = self._affordable_level(point) if is_partial else max(self._affordable_level(point), self.level)
        is_urgent = level is HessianLevel.EXACT and (is_near or is_rigid or problem.loss.is_piecewise)
        is_stale = not problem.is_quadratic and (is_urgent or self._age >= self._build_cost / 4)
        if refreshed := level != self.level or is_stale or is_partial:
            self._build(point, level, self.metric)
        return refreshed

    def upgrade_to_exact(self, point: Point) -> bool:
        """Switch to the exact Hessian at this point, unless it is in use or too large. Return whether it switched."""
        if (
            upgraded := not (self.is_exact and self.metric.covers(point))
            and self._cost(point, HessianLevel.EXACT) < inf
        ):
            self.damping = 0.0
            self._build(point, HessianLevel.EXACT)
        return upgraded

    def _affordable_level(self, point: Point) -> HessianLevel:
        problem, budget = self.problem, self.passes + _ALLOWANCE
        is_direct = problem.is_quadratic and problem.data.is_dense and problem.penalty.l1 is None
        if is_direct and len(point.theta) <= _DIRECT:
            return HessianLevel.EXACT
        exact = self._cost(point, HessianLevel.EXACT)
        if not self._sample:
            return HessianLevel.EXACT if exact <= budget else HessianLevel.DIAGONAL
        if max(exact, _SAMPLED) <= self.passes:
            return HessianLevel.EXACT
        return HessianLevel.SAMPLE if self._cost(point, HessianLevel.SAMPLE) <= budget else HessianLevel.DIAGONAL

    def _cost(self, point: Point, level: HessianLevel) -> float:
        """Estimate the cost of a level, in passes. The constants are rough nanoseconds; only their ratios matter."""
        if level is HessianLevel.DIAGONAL:
            return 2 * _ALLOWANCE  # it changes slowly
        data, rows = self.problem.data, self._source(level).data.count
        size, (count, width) = len(_working_set(self.problem, point)), self.problem.embedding.shape
        stored = size * data.entries / (data.count * width)  # in a row of the design
        per_entry, per_product = (0.5, 0.05) if data.is_dense else (2.0, 4.0)
        one_pass = 5e4 + data.entries * per_entry * (1 + count / 3) + 10 * data.count * count
        hessian = 1e5 + 10 * rows * count**2 + rows * stored**2 * per_product + 0.08 * size**3
        return (rows / data.count + hessian / one_pass) if size <= _LARGEST else inf

    def _source(self, level: HessianLevel) -> RowSum:
        return self._sample if self._sample and level is HessianLevel.SAMPLE else self.problem

    def _build(self, point: Point, level: HessianLevel, previous: Metric | None = None) -> None:
        self.level, self._build_cost, self._age = level, self._cost(point, level), 0  # the age counts steps
        source, theta = self._source(level), point.theta
        penalty, damping = source.penalty, None if source.is_quadratic else self.damping
        self.damping /= _DAMPING_DECAY
        if level is HessianLevel.DIAGONAL:
            self.metric: Metric = Diagonal(_scaling(source, theta, damping), penalty.l1, penalty.l2, previous)
        elif penalty.l1 is not None:
            among = _working_set(source, point)
            hessian = source.hessian(theta, damping, among)
            self.metric = Proximal(hessian if self.is_convex else _absolute(hessian), among, penalty.l1)
        else:
            may_be_dense = source.data.is_dense or source.data.count * len(theta) <= _DIRECT**2
            can_resolve = level is HessianLevel.EXACT and may_be_dense and source.embedding.shape[0] == 1
            in_basis = partial(source.hessian_in_basis, theta=theta, damping=damping) if can_resolve else None
            self.metric = QuasiNewton(source.hessian(theta, damping), in_basis)


def _scaling(problem: RowSum, theta: Vector, damping: float | None) -> Vector:
    """Return the diagonal preconditioner: the Hessian's diagonal, or for wide dense data a multiple of the L2 weights.

    Most directions then have the curvature of the penalty alone, and any other scaling would spread them out.
    """
    diagonal, l2 = problem.diagonal(theta, damping), problem.penalty.l2
    ridged = l2 > 0
    is_wide = problem.data.is_dense and 2 * problem.data.count * problem.embedding.shape[0] <= ridged.sum()
    if is_wide and problem.penalty.l1 is None:
        diagonal[ridged] = l2[ridged] * np.mean(diagonal[ridged] / l2[ridged])
    return diagonal


def _working_set(problem: RowSum, point: Point) -> Array:
    """Return the parameters that may move: all, or under an L1 penalty the nonzero ones and the likeliest to enter."""
    l1 = problem.penalty.l1
    if l1 is None or len(l1) <= _WHOLE:
        return np.arange(len(point.theta))
    free = (point.theta != 0) | (l1 == 0)
    excess = np.where(free, 0, abs(steepest_slope(point, l1)))
    free[steepest(excess, max(_WHOLE, int(free.sum())))] = True
    return np.flatnonzero(free)


def _absolute(hessian: Array) -> Array:
    values, vectors = np.linalg.eigh(hessian)
    return (vectors * abs(values)) @ vectors.T  # type: ignore[no-any-return]

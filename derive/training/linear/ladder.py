"""How much of the Hessian to compute: its diagonal, an estimate from a sample of the rows, or all of it.

A rung is taken once it costs no more than the passes made so far, plus an allowance. So an easy problem never pays
for a Hessian, and a hard one loses at most about one Hessian's time before it gets one.
"""

from enum import IntEnum
from functools import partial
from math import inf

import numpy as np

from derive.training.linear.activeset import steepest
from derive.training.linear.metrics import Diagonal, Metric, Proximal, QuasiNewton, steepest_slope
from derive.training.linear.rowsum import RowSum
from derive.training.linear.search import Point
from derive.training.problem import Array

_DAMPING = 1e-10  # of a typical curvature, given to every row so that flat pieces leave no direction out
_LARGEST = 4000  # parameters in a dense Hessian
_DIRECT = 1500  # parameters up to which a dense quadratic is solved directly, whatever that costs
_WHOLE = 128  # parameters up to which the working set under an L1 penalty holds them all
_ALLOWANCE = 20  # passes


class Rung(IntEnum):
    DIAGONAL = 0
    SAMPLE = 1
    EXACT = 2


class Ladder:
    """Builds the metrics of one fit. `passes` counts its passes over the data so far."""

    def __init__(self, sample: RowSum | None = None, is_convex: bool = True) -> None:
        self.sample, self.is_convex = sample, is_convex
        self.passes = 0

    def affordable(self, problem: RowSum, point: Point) -> Rung:
        size = len(point.theta)
        is_direct = problem.is_quadratic and problem.is_dense and problem.penalty.l1 is None and size <= _DIRECT
        exact = self.cost(problem, point, Rung.EXACT)
        if is_direct or (max(exact, 12) <= self.passes if self.sample else exact <= self.passes + _ALLOWANCE):
            return Rung.EXACT
        is_cheap = self.sample and self.cost(problem, point, Rung.SAMPLE) <= self.passes + _ALLOWANCE
        return Rung.SAMPLE if is_cheap else Rung.DIAGONAL

    def cost(self, problem: RowSum, point: Point, rung: Rung) -> float:
        """In passes. The constants are rough times in nanoseconds; only their ratios matter."""
        if rung is Rung.DIAGONAL:
            return 2 * _ALLOWANCE  # it changes slowly
        size, (count, width) = len(_working_set(problem, point)), problem.embedding.shape
        rows = self.sample.rows if self.sample and rung is Rung.SAMPLE else problem.rows
        stored = size * problem.data.entries / (problem.rows * width)  # in a row of the design
        per_entry, per_product = (0.5, 0.05) if problem.is_dense else (2.0, 4.0)
        one_pass = 5e4 + problem.data.entries * per_entry * (1 + count / 3) + 10 * problem.rows * count
        hessian = 1e5 + 10 * rows * count**2 + rows * stored**2 * per_product + 0.08 * size**3
        return (rows / problem.rows + hessian / one_pass) if size <= _LARGEST else inf

    def metric(self, problem: RowSum, point: Point, rung: Rung, previous: Metric | None) -> Metric:
        penalty, damping = problem.penalty, 0.0 if problem.is_quadratic else _DAMPING
        if rung is Rung.DIAGONAL:
            return Diagonal(problem.diagonal(point.theta, damping), penalty.l1, penalty.l2, previous)
        source = self.sample if self.sample and rung is Rung.SAMPLE else problem
        if penalty.l1 is not None:
            among = _working_set(problem, point)
            hessian = source.hessian(point.theta, damping, among)
            return Proximal(hessian if self.is_convex else _absolute(hessian), among, penalty.l1)
        can_resolve = rung is Rung.EXACT and problem.is_dense and problem.embedding.shape[0] == 1
        in_basis = partial(problem.hessian_in_basis, theta=point.theta, damping=damping) if can_resolve else None
        return QuasiNewton(source.hessian(point.theta, damping), in_basis)


def _working_set(problem: RowSum, point: Point) -> Array:
    """The parameters that may move: all, or under an L1 penalty those off zero and those likeliest to leave it."""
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

"""Pick a solver from what is known of the loss, and run it.

| The loss                                                | Solver          |
|---------------------------------------------------------|-----------------|
| convex, of linear and quadratic pieces with kinks       | multipliers     |
| any other with an L1 penalty                            | proximal-newton |
| convex and quadratic                                    | direct          |
| convex and differentiable                               | newton          |
"""

from collections.abc import Callable

import numpy as np

from derive.training.fit import Fit, Run
from derive.training.linear import kinks
from derive.training.linear.ladder import Ladder, Rung
from derive.training.linear.newton import Ending, Newton
from derive.training.linear.rowloss import DerivedLoss
from derive.training.linear.rowsum import RowSum
from derive.training.linear.search import Point

_ITERATIONS = 10_000


def solve(problem: RowSum, loss: DerivedLoss, start: Point, is_convex: Callable[[], bool], run: Run) -> Fit | None:
    penalty, formula = problem.penalty, loss.formula
    is_sparse = penalty.l1 is not None
    is_defined = np.isfinite(start.value) and np.isfinite(start.gradient).all()
    if not (is_defined and penalty.is_smooth) or (penalty.l1 is not None and penalty.l1.min() < 0):
        return None
    shape = kinks.shape_of(problem, loss) if formula.has_switches else None
    convex = (shape and shape.is_convex and penalty.rest is None and penalty.l2.min() >= 0) or is_convex()
    if not is_sparse and (not convex or (formula.has_switches and not shape)):
        return None
    run.record(start.value)
    if convex and shape and shape.has_kinks:
        solver, (theta, ending) = "multipliers", kinks.minimise(problem, loss, start.theta, run)
        value = run.history[-1].value
    else:
        newton = _newton(problem, start, convex, run)
        ending = newton.run(run.iterations(_ITERATIONS), run.record)
        theta, value, _ = newton.point
        is_direct = problem.is_quadratic and newton.ladder.rung is Rung.EXACT
        solver = "proximal-newton" if is_sparse else "direct" if is_direct else "newton"
    converged = ending is Ending.OPTIMUM
    message = ending.value if convex or not converged else "converged to a local minimum; there may be lower ones"
    return run.finish(theta, value, solver=solver, converged=converged, message=message)


def _newton(problem: RowSum, start: Point, is_convex: bool, run: Run) -> Newton:
    """With many rows, a sample of them gives both a start and an estimate of the Hessian."""
    sample = None if problem.is_quadratic and problem.penalty.l1 is None else problem.sample()
    if sample and is_convex and run.options.epochs != 0:
        rough = Newton(sample, sample.at(start.theta), Ladder(), tolerance=len(start.theta) / sample.rows / 4)
        rough.run(range(50))
        start = _best_towards(problem, start, rough.point)
    return Newton(problem, start, Ladder(sample, is_convex))


def _best_towards(problem: RowSum, start: Point, rough: Point) -> Point:
    """The sample's optimum, or a point short of it if rows outside the sample fare badly there."""
    best, step = start, rough.theta - start.theta
    for length in (1, 0.8, 0.6, 0.4, 0.2):
        point = problem.at(start.theta + length * step)
        if best is not start and not point.value < best.value:
            break
        best = point if point.value < best.value else best
        if best.value < start.value - 0.7 * length * (start.value - rough.value):
            break
    return best

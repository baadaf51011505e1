"""Pick a solver from what is known of the loss, and run it.

| The loss                                                | Solver          |
|---------------------------------------------------------|-----------------|
| convex, of linear and quadratic pieces with kinks       | multipliers     |
| any other with an L1 penalty                            | proximal-newton |
| convex and quadratic                                    | direct          |
| convex and differentiable                               | newton          |
"""

from collections.abc import Callable
from math import isfinite

import numpy as np

from derive.optimize.fit import Fit, Outcome, Run
from derive.optimize.linear import multipliers
from derive.optimize.linear.hessian_policy import HessianLevel, HessianPolicy
from derive.optimize.linear.newton import Newton
from derive.optimize.linear.rowloss import DerivedLoss
from derive.optimize.linear.rowsum import RowSum
from derive.optimize.linear.uniqueness import level_shift
from derive.optimize.problem import Point

_ITERATIONS = 10_000


def solve(problem: RowSum, loss: DerivedLoss, start: Point, is_convex: Callable[[], bool], run: Run) -> Fit | None:
    """Run the solver that the table above gives for the loss. Return None if it gives none."""
    penalty, has_switches = problem.penalty, loss.formula.has_switches
    is_defined = isfinite(start.value) and np.isfinite(start.gradient).all()
    if not (is_defined and penalty.is_smooth) or (penalty.l1 is not None and penalty.l1.min() < 0):
        return None
    shape = multipliers.shape_of(problem, loss) if has_switches else None
    has_convex_pieces = shape is not None and shape.is_convex and penalty.rest is None and penalty.l2.min() >= 0
    convex = has_convex_pieces or is_convex()
    if penalty.l1 is None and (not convex or (has_switches and not shape)):
        return None
    run.record(start.value)
    if convex and shape and shape.has_kinks:
        solver, (theta, outcome, shift) = "multipliers", multipliers.minimise(problem, loss, start.theta, run)
    else:
        newton = _newton(problem, start, convex, run)
        outcome = newton.run(run.iterations(_ITERATIONS), run.record)
        solver, theta = _name(newton), newton.point.theta
        shift = level_shift(problem, newton.policy, newton.point) if outcome is Outcome.OPTIMUM else None
    converged = outcome is Outcome.OPTIMUM
    message = _success(convex, run) if converged else outcome.value
    return run.finish(theta, run.history[-1].value, solver=solver, converged=converged, message=message, shift=shift)


def _name(newton: Newton) -> str:
    if newton.problem.penalty.l1 is not None:
        return "proximal-newton"
    return "direct" if newton.problem.is_quadratic and newton.policy.level is HessianLevel.EXACT else "newton"


def _success(is_global: bool, run: Run) -> str:
    kind = "maximum" if run.options.maximize else "minimum"
    return f"converged to the {kind}" if is_global else f"converged to a local {kind}; there may be better ones"


def _newton(problem: RowSum, start: Point, is_convex: bool, run: Run) -> Newton:
    """Set up Newton's method. With many rows, a sample gives both a warm start and an estimate of the Hessian."""
    sample = None if problem.is_quadratic and problem.penalty.l1 is None else problem.sample()
    if sample and is_convex and run.options.epochs != 0:
        first = sample.at(start.theta)
        rough = Newton(HessianPolicy(sample, first), first, tolerance=len(start.theta) / sample.data.count / 4)
        rough.run(range(50))
        start = _best_towards(problem, start, rough.point)
    return Newton(HessianPolicy(problem, start, sample, is_convex), start)


def _best_towards(problem: RowSum, start: Point, rough: Point) -> Point:
    """Return the sample's optimum, or a point on the way to it if the full loss is poor there."""
    best, step = start, rough.theta - start.theta
    for length in (1, 0.8, 0.6, 0.4, 0.2):
        point = problem.at(start.theta + length * step)
        if point.value < best.value:
            best = point
        elif best is not start:
            break
        if best.value < start.value - 0.7 * length * (start.value - rough.value):
            break
    return best

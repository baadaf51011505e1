"""Choose the solvers for a loss from its structure, and run them in turn. Newton's method always runs last."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from derive.arrays import Layout, Vector
from derive.formula.objective import Objective
from derive.optimize.domain import ParameterDomain
from derive.optimize.fit import Outcome
from derive.optimize.lowered_problem import LoweredProblem
from derive.optimize.problem import Bounds, Mapped, Problem
from derive.optimize.solvers import kink_removal, rays
from derive.optimize.solvers.lbfgs import lbfgs
from derive.optimize.solvers.quadratic_model import LARGEST_DENSE
from derive.optimize.solvers.smoothing import sharpened
from derive.optimize.solvers.squares import Squares, residuals, solve_directly, trust_region
from derive.optimize.solvers.task import Budget, Task
from derive.optimize.solvers.trust_region import FEW, newton
from derive.optimize.solvers.verdict import Verdict

NEWTON_WORK = 10**10  # in all, at variables³ for each step
_STUCK = (Outcome.SHORT, Outcome.UNFINISHED, Outcome.UNDEFINED)


class Result(NamedTuple):
    theta: Vector
    outcome: Outcome
    method: str
    shift: Vector | None = None  # leads to another minimum of the same value


@dataclass(frozen=True)
class Minimiser:
    """Minimises a loss. `values` returns the dense data, for the solvers that compile formulas of their own."""

    objective: Objective
    problem: Problem
    domain: ParameterDomain
    values: Callable[[], Mapping[str, Any]]
    solver: str

    def minimise(self, start: Vector, budget: Budget) -> Result:
        """Minimise subject to the bounds, symmetry and definiteness that the domain states."""
        task = self._task(start, self.domain.bounds)
        result = self._attempt(task, budget)
        if anchored := rays.anchored(self.problem, self.domain, start, self.domain.expanded(result.theta)):
            task = self._task(anchored.start, anchored.bounds)
            result = self._attempt(task, budget)
        if result.outcome in _STUCK and not budget.is_spent and self._can_round(task):
            result = self._smoothed(task, result.theta, budget) or result
        theta = self.domain.expanded(result.theta)
        shift = None if result.shift is None else self.domain.expanded(result.shift)
        if anchored:
            shift = np.where(anchored.is_scale_free, theta, 0) + (0 if shift is None else shift)
        return result._replace(theta=theta, shift=shift)

    def _task(self, start: Vector, bounds: Bounds) -> Task:
        """Return the task in the independent entries of the parameters."""
        chosen = self.domain.independent
        box = Bounds(bounds.lower[chosen], bounds.upper[chosen])
        return Task(self.domain.reduced(self.problem), box, start[chosen], kink_removal.texture(self.objective))

    def _attempt(self, task: Task, budget: Budget) -> Result:
        if self.solver != "auto":
            return _descended(task, budget, self.solver)
        if task.texture != "smooth" and (result := self._with_signs_split(task, budget)):
            return result
        if task.texture == "smooth" and (squares := self._squares(task)):
            return _least_squares(squares, task, budget)
        is_brief = task.texture != "smooth" and self._can_round(task)
        return _descended(task, budget, "newton" if task.start.size <= FEW else "lbfgs", is_brief)

    def _squares(self, task: Task) -> Squares | None:
        is_plain = isinstance(self.problem, LoweredProblem) and task.problem is self.problem
        if not (is_plain and task.start.size <= FEW and residuals(self.objective)):
            return None
        squares = Squares(LoweredProblem(self.objective, self.values(), self.domain.layout))
        return squares if squares.suits(task.start) and (task.bounds.lower < task.bounds.upper).all() else None

    def _with_signs_split(self, task: Task, budget: Budget) -> Result | None:
        """Minimise a loss that increases with |θ| by splitting θ = θ⁺ − θ⁻. Return None if that does not apply."""
        extended, names = kink_removal.with_magnitudes(self.objective)
        if not names:
            return None
        layout, basis = self.domain.layout, self.domain.basis
        entries = np.r_[tuple(layout.slices[name] for name in names)]
        split = kink_removal.split_signs(task.start, task.bounds, basis[entries].sum(axis=0) > 0)
        shapes = [*layout.shapes.values(), *(layout.shapes[name] for name in names)]
        wider = Layout({parameter.name: shape for parameter, shape in zip(extended.parameters, shapes, strict=True)})
        problem = self.domain.guarded(LoweredProblem(extended, self.values(), wider))
        mapping = sparse.vstack([basis @ split.signed, basis[entries] @ split.unsigned], format="csr")
        if (problem.value_and_gradient(mapping @ split.start)[1][layout.size :] < 0).any():
            return None
        smooth = Task(Mapped(problem, mapping), split.bounds, split.start, kink_removal.texture(extended))
        parts, outcome, _, shift = _descended(smooth, budget, "lbfgs")
        theta, value = split.signed @ parts, smooth.problem.value(parts)
        is_faithful = abs(task.problem.value(theta) - value) <= 1e-10 * abs(value)
        if shift is not None:  # both parts of a parameter may grow, and leave it as it is
            shift = np.where(abs(split.signed @ shift) > 1e-6 * (split.unsigned @ abs(shift)), split.signed @ shift, 0)
        return Result(theta, outcome, "active-set", shift) if is_faithful else None

    def _can_round(self, task: Task) -> bool:
        return (
            self.solver == "auto"
            and task.start.size <= LARGEST_DENSE
            and kink_removal.rounded(self.objective) is not None
        )

    def _smoothed(self, task: Task, stalled: Vector, budget: Budget) -> Result | None:
        """Retry by smoothing, in case a kink or an edge stopped the first attempt. Return None if it ends higher."""
        rounded = kink_removal.rounded(self.objective)
        assert rounded is not None
        values = self.values()

        def problem(width: float) -> Problem:
            given = {**values, rounded.width: np.float64(width)}
            return self.domain.reduced(LoweredProblem(rounded.objective, given, self.domain.layout))

        verdict = sharpened(task, task.start if self.domain.definite else stalled, problem, budget)
        first, before, reached = map(task.problem.value, (task.start, stalled, verdict.theta))
        is_no_worse = reached <= before + 1e-8 * (abs(first - before) + abs(before))
        return _named(verdict, "smoothing") if is_no_worse else None


def _least_squares(squares: Squares, task: Task, budget: Budget) -> Result:
    if squares.is_linear() and not budget.is_spent and np.isfinite(squares.jacobian(task.start)).all():
        theta = solve_directly(squares, task.start)
        if (task.clip(theta) == theta).all():
            budget.note(task.problem.value(theta))
            return _named(newton(task, theta, budget), "direct")
    return _named(newton(task, trust_region(squares, task, budget), budget), "trust-region")


def _descended(task: Task, budget: Budget, method: str, is_brief: bool = False) -> Result:
    """Run L-BFGS if `method` says so, then Newton's method.

    Newton's method gets few steps where each is costly or a kink may stop it, and fewer if smoothing can follow.
    """
    size, theta = task.start.size, task.start
    if method == "lbfgs":
        theta = lbfgs(task, budget, max(500, 2 * size) if size <= LARGEST_DENSE else 5000)
    most = 1000 if task.texture == "smooth" else 100
    steps = min(most, max(30, NEWTON_WORK // size**3))
    return _named(newton(task, theta, budget, steps // 4 if is_brief else steps), method)


def _named(verdict: Verdict, method: str) -> Result:
    return Result(verdict.theta, verdict.outcome, method, verdict.shift)

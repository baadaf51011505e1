"""Choose the solvers for a loss from its structure, and run them in turn. Newton's method always has the last word."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from derive.formula.context import Objective
from derive.training.domain import Domain
from derive.training.fit import Options, Run
from derive.training.general import LoweredProblem
from derive.training.problem import Bounds, Layout, Problem, Vector
from derive.training.solvers import kinks
from derive.training.solvers.lbfgs import lbfgs
from derive.training.solvers.model import LARGEST_DENSE
from derive.training.solvers.newton import newton
from derive.training.solvers.squares import Squares, residuals, solve_directly, trust_region
from derive.training.solvers.task import Budget, Mapped, Task
from derive.training.solvers.verdict import Outcome, Verdict

FEW = 200  # variables, up to which a Hessian or a Jacobian is factorised at every step
ROUNDING_BIAS = 1e-10  # relative: kinks are sharpened until rounding them changes the loss by no more than this


@dataclass(frozen=True)
class Minimiser:
    """`values` gives the data in full, for the solvers that derive formulas of their own."""

    objective: Objective
    problem: Problem
    domain: Domain
    values: Callable[[], Mapping[str, Any]]
    solver: str

    def minimise(self, start: Vector, budget: Budget) -> tuple[Verdict, str]:
        """Where it ends, and the name of the method."""
        chosen = self.domain.independent
        bounds = Bounds(self.domain.bounds.lower[chosen], self.domain.bounds.upper[chosen])
        task = Task(self._reduced(self.problem), bounds, start[chosen], kinks.is_smooth(self.objective))
        is_automatic = self.solver == "auto"
        if is_automatic and not task.is_smooth:
            verdict, method = self._with_kinks(task, budget)
        elif is_automatic and (squares := self._squares(task)):
            verdict, method = self._least_squares(squares, task, budget)
        else:
            method = self.solver if not is_automatic else "newton" if chosen.size <= FEW else "lbfgs"
            verdict = _smooth(task, task.start, budget, method)
        return Verdict(self.domain.basis @ verdict.theta, verdict.outcome), method

    def _reduced(self, problem: Problem) -> Problem:
        """The problem in the independent entries."""
        guarded = self.domain.guarded(problem)
        return (
            guarded if self.domain.independent.size == self.domain.layout.size else Mapped(guarded, self.domain.basis)
        )

    def _squares(self, task: Task) -> Squares | None:
        is_plain = isinstance(self.problem, LoweredProblem) and task.problem is self.problem
        if not (is_plain and task.start.size <= FEW and residuals(self.objective)):
            return None
        squares = Squares(LoweredProblem(self.objective, self.values(), self.domain.layout))
        return squares if squares.suits(task.start) and (task.bounds.lower < task.bounds.upper).all() else None

    def _least_squares(self, squares: Squares, task: Task, budget: Budget) -> tuple[Verdict, str]:
        if squares.is_linear() and not budget.is_spent and np.isfinite(squares.jacobian(task.start)).all():
            theta = solve_directly(squares, task.start)
            if (task.clip(theta) == theta).all():
                budget.note(task.problem.value(theta))
                return newton(task, theta, budget), "direct"
        return newton(task, trust_region(squares, task, task.start, budget), budget), "trust-region"

    def _with_kinks(self, task: Task, budget: Budget) -> tuple[Verdict, str]:
        extended, penalised = kinks.with_magnitudes(self.objective)
        if penalised:
            verdict = self._with_signs_split(extended, penalised, task, budget)
            method = "active-set"
        else:
            method = "newton" if task.start.size <= FEW else "lbfgs"
            verdict = _smooth(task, task.start, budget, method, limit=100)
        rounded, width = kinks.rounded(self.objective)
        is_settled = verdict.outcome in (Outcome.OPTIMUM, Outcome.NO_OPTIMUM) or budget.is_spent
        if is_settled or task.start.size > LARGEST_DENSE or rounded == self.objective:
            return verdict, method

        def problem(size: float) -> Problem:
            return self._reduced(
                LoweredProblem(rounded, {**self.values(), width: np.float64(size)}, self.domain.layout)
            )

        return _sharpened(task, verdict, problem, budget), "smoothing"

    def _with_signs_split(self, extended: Objective, names: tuple[str, ...], task: Task, budget: Budget) -> Verdict:
        layout, basis = self.domain.layout, self.domain.basis
        entries = np.r_[tuple(layout.slices[name] for name in names)]
        start, bounds, signed, unsigned = kinks.split_signs(task.start, task.bounds, basis[entries].sum(axis=0) > 0)
        shapes = [*layout.shapes.values(), *(layout.shapes[name] for name in names)]
        wider = Layout({parameter.name: shape for parameter, shape in zip(extended.parameters, shapes, strict=True)})
        problem = self.domain.guarded(LoweredProblem(extended, self.values(), wider))
        mapping = sparse.vstack([basis @ signed, basis[entries] @ unsigned], format="csr")
        split = Task(Mapped(problem, mapping), bounds, start, kinks.is_smooth(extended))
        verdict = _smooth(split, start, budget, "lbfgs", limit=1000 if split.is_smooth else 100)
        theta, value = signed @ verdict.theta, split.problem.value(verdict.theta)
        is_faithful = abs(task.problem.value(theta) - value) <= 1e-10 * abs(value)  # not so if the loss rewards |θ|
        return Verdict(theta, verdict.outcome) if is_faithful else newton(task, task.start, budget, 100)


def _smooth(task: Task, theta: Vector, budget: Budget, method: str, limit: int = 1000) -> Verdict:
    if method == "lbfgs":
        theta, limit = lbfgs(task, theta, budget), limit if theta.size <= FEW else 30
    return newton(task, theta, budget, limit)


def _sharpened(task: Task, verdict: Verdict, problem: Callable[[float], Problem], budget: Budget) -> Verdict:
    """Follow the minimum of the rounded loss as the rounding shrinks, and set to zero what shrinks along with it."""
    theta, value = verdict.theta, task.problem.value(verdict.theta)
    scale = max(abs(value), 1e-3 * abs(task.problem.value(task.start) - value)) or 1

    def bias(width: float) -> float:
        return abs(problem(width).value(theta) - task.problem.value(theta)) / scale

    width = next((width for width in np.logspace(150, -150, 101) if bias(width) < 0.1), 1.0)
    found = Verdict(theta, Outcome.SHORT)
    for width in width * np.logspace(0, -20, 21):  # noqa: B020
        stage = replace(task, problem=problem(width))
        found = newton(stage, theta, Budget(Run(Layout({}), Options())), limit=100)
        theta = found.theta
        budget.note(task.problem.value(theta))
        if budget.is_spent or bias(width) <= ROUNDING_BIAS:
            break
    sparser = task.clip(np.where(np.abs(theta) < 1e3 * width, 0, theta))
    best = min((sparser, theta), key=task.problem.value)
    if not task.problem.value(best) <= value + 1e-9 * scale:
        return verdict
    return Verdict(best, found.outcome if bias(width) <= ROUNDING_BIAS else Outcome.SHORT)

"""Plain gradient descent, θ ← θ − rate · ∇L, on the whole loss (gd) or row by row (sgd)."""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import numpy as np

from derive.arrays import Array, Vector
from derive.optimize.fit import Fit, Outcome, Run
from derive.optimize.problem import Point, Problem
from derive.optimize.solvers.quadratic_model import krylov, model_at
from derive.optimize.solvers.task import Task
from derive.optimize.solvers.trust_region import judge
from derive.optimize.solvers.verdict import Verdict

MOST_EPOCHS = {"gd": 10_000, "sgd": 1000}  # if no number is asked for
CLOSE = 1e-9  # descent has converged when at most this part of its progress is still to be made


class Rows(Protocol):
    """What sgd needs of a problem."""

    @property
    def rows(self) -> int: ...

    def sweep(self, theta: Vector, rate: float, order: Array | None) -> Vector: ...


class Descent:
    """Runs sgd if `rows` is given, and otherwise gd. `project` keeps the result of each epoch in the domain.

    A rate that the user gave is never changed. The default, 1/λmax, is lowered whenever an epoch would raise the loss.
    """

    def __init__(self, task: Task, run: Run, project: Callable[[Vector], Vector], rows: Rows | None) -> None:
        self.task, self.run, self.options, self.project, self.rows = task, run, run.options, project, rows
        self.rate = self.options.rate or 1 / (self._curvature or 1)
        self._random = np.random.default_rng(self.options.seed)
        self.shift: Vector | None = None  # leads from the result to another minimum of the same value

    def fit(self) -> Fit:
        point, rule = self._at(self.task.start), None
        self.run.record(point.value, point.theta)
        for _ in self.run.iterations(MOST_EPOCHS[self.options.solver]):
            moved = self._epoch(point) if self.options.rate else self._safe_epoch(point)
            if not (np.isfinite(moved.value) and np.isfinite(moved.theta).all()):
                return self._finish(point, Outcome.NO_OPTIMUM.value if moved.value == -np.inf else self._divergence())
            point, rule = moved, self._stopping_rule(point, moved)
            self.run.record(point.value, point.theta)
            if rule:
                break
        return self._finish(point, self._divergence()) if self._has_diverged(point) else self._concluded(point, rule)

    def _at(self, theta: Vector) -> Point:
        return Point(theta, *self.task.problem.value_and_gradient(theta))

    def _epoch(self, point: Point) -> Point:
        if self.rows is None:
            return self._at(self.project(point.theta - self.rate * point.gradient))
        order = self._random.permutation(self.rows.rows) if self.options.shuffle else None
        return self._at(self.project(self.rows.sweep(point.theta, self.rate, order)))

    def _safe_epoch(self, point: Point) -> Point:
        for failures in range(1, 50):
            moved = self._epoch(point)
            if moved.value <= point.value + 1e-12 * abs(point.value):
                break
            self.rate /= 2.0**failures
        return moved

    def _stopping_rule(self, before: Point, after: Point) -> str | None:
        options, step = self.options, np.linalg.norm(after.theta - before.theta)
        if options.min_change is not None and abs(after.value - before.value) < options.min_change:
            return f"the loss changed by less than {options.min_change:g}"
        if options.min_step is not None and step < options.min_step:
            return f"the step was shorter than {options.min_step:g}"
        if options.epochs is None and step <= 1e-12 * np.linalg.norm(after.theta) < np.inf:
            return "the parameters no longer changed"
        return None

    def _has_diverged(self, point: Point) -> bool:
        first = self.run.history[0].value
        if self.rows is not None:  # at a stable rate too, the noise of single rows can undo a good start
            return point.value - first > 10 * abs(first)
        return point.value - first > 1e-9 * abs(first) and self.rate * self._curvature > 2

    def _divergence(self) -> str:
        if self.rate * self._curvature < 2:
            return f"diverged at rate {self.rate:.3g}, or left the loss's domain; try a smaller rate, or pass none"
        return (
            f"diverged at rate {self.rate:.3g}; try rate {1 / self._curvature:.3g}, "
            f"since descent is stable below 2/λmax = {2 / self._curvature:.3g} at the start"
        )

    def _concluded(self, point: Point, rule: str | None) -> Fit:
        verdict, epochs = self._verdict(point), self.run.steps
        outcome, self.shift = verdict.outcome, verdict.shift
        course = f"after {epochs} {'epoch' if epochs == 1 else 'epochs'} at rate {self.rate:.3g}"
        if rule:
            course += f", when {rule}"
        message = {
            Outcome.OPTIMUM: f"{outcome.value} {course}",
            Outcome.SHORT: f"stopped short of an optimum {course}; more epochs or the default solver would get closer",
        }.get(outcome, outcome.value)
        return self._finish(point, message, outcome is Outcome.OPTIMUM, bool(rule) or self.options.epochs is not None)

    def _verdict(self, point: Point) -> Verdict:
        """Judge the final point. The Hessian is computed only if one more step would gain little."""
        slack = CLOSE * abs(self.run.history[0].value - point.value)
        gain = point.gradient @ (point.theta - self.project(point.theta - self.rate * point.gradient))
        model = model_at(self.task, point.theta) if gain <= 4 * (slack + CLOSE * abs(point.value)) else None
        return Verdict(point.theta, Outcome.SHORT) if model is None else judge(self.task, model, slack)

    def _finish(self, point: Point, message: str, converged: bool = False, finished: bool = False) -> Fit:
        theta, value, _ = point
        solver = self.options.solver
        return self.run.finish(
            theta, value, solver=solver, converged=converged, message=message, finished=finished, shift=self.shift
        )

    @cached_property
    def _curvature(self) -> float:
        return _largest_curvature(self.task.problem, self.task.start)


def _largest_curvature(problem: Problem, theta: Vector) -> float:
    """λmax of the Hessian, or 0 if it is not finite."""
    if theta.size <= 200:
        matrix = problem.hessian(theta)
    else:
        _, matrix = krylov(problem, theta, problem.value_and_gradient(theta)[1], np.ones(theta.size, bool), size=30)
    return float(np.abs(np.linalg.eigvalsh(matrix)).max()) if np.isfinite(matrix).all() else 0.0

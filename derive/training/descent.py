"""Gradient descent as the textbook has it: θ ← θ − rate · ∇L for the whole loss (gd), or row by row (sgd)."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.linalg import norm

from derive.training.fit import Fit, Options, Run
from derive.training.problem import Array, Problem, Vector
from derive.training.solvers.model import krylov, model_at
from derive.training.solvers.task import Task
from derive.training.solvers.verdict import Outcome, examine

MOST_EPOCHS = {"gd": 10_000, "sgd": 1000}  # if no number is asked for
CLOSE = 1e-9  # descent has converged when at most this part of its progress is still to be made


class Rows(Protocol):
    """What sgd needs of a problem."""

    @property
    def rows(self) -> int: ...

    def sweep(self, theta: Vector, rate: float, order: Array | None) -> Vector: ...


def descend(task: Task, run: Run, project: Callable[[Vector], Vector], rows: Rows | None = None) -> Fit:
    """Descend by rows if they are given. `project` keeps each epoch's result in the domain.

    A rate that the user gave is never changed. The default, 1/λmax, is halved whenever an epoch raises the loss.
    """
    options, problem, theta = run.options, task.problem, task.start
    random = np.random.default_rng(options.seed)
    rate = options.rate or 1 / (_largest_curvature(problem, theta) or 1)
    value, gradient = problem.value_and_gradient(theta)
    run.record(value, theta)

    def epoch() -> tuple[Vector, float, Vector]:
        if rows is None:
            point = project(theta - rate * gradient)
        else:
            point = project(rows.sweep(theta, rate, random.permutation(rows.rows) if options.shuffle else None))
        return point, *problem.value_and_gradient(point)

    rule = None
    for _ in run.iterations(MOST_EPOCHS[options.solver]):
        point, reached, slope = epoch()
        while (
            options.rate is None
            and not reached <= value + 1e-12 * abs(value)
            and rate * norm(point - theta, check_finite=False) != 0
        ):
            rate /= 2
            point, reached, slope = epoch()
        if not (np.isfinite(reached) and np.isfinite(point).all()):
            message = _divergence(task, rate) if reached != -np.inf else Outcome.NO_OPTIMUM.value
            return run.finish(theta, value, solver=options.solver, converged=False, message=message)
        rule = _stopping_rule(options, abs(reached - value), float(norm(point - theta)), theta)
        theta, value, gradient = point, reached, slope
        run.record(value, theta)
        if rule:
            break
    return _concluded(
        task, run, theta, float(norm(project(theta - rate * gradient) - theta, check_finite=False)), rate, rule
    )


def _stopping_rule(options: Options, change: float, step: float, theta: Vector) -> str | None:
    if options.min_change is not None and change < options.min_change:
        return f"the loss changed by less than {options.min_change:g}"
    if options.min_step is not None and step < options.min_step:
        return f"the step was shorter than {options.min_step:g}"
    if options.epochs is None and step <= 1e-12 * norm(theta):
        return "the parameters no longer changed"
    return None


def _concluded(task: Task, run: Run, theta: Vector, next_step: float, rate: float, rule: str | None) -> Fit:
    solver, first, value = run.options.solver, run.history[0].value, run.history[-1].value
    allowed = 1e-9 * abs(first) if solver == "gd" else 10 * abs(first)  # the noise of sgd can undo a good start
    if value > first + allowed and rate * _largest_curvature(task.problem, task.start) > 2 * (solver == "gd"):
        return run.finish(theta, value, solver=solver, converged=False, message=_divergence(task, rate))
    slack = CLOSE * abs(first - value)
    outcome = Outcome.SHORT
    if next_step * (next_step / rate) <= 4 * (slack + CLOSE * abs(value)) and (model := model_at(task, theta)):
        outcome = examine(task, model, slack).outcome
    epochs = len(run.history) - 1
    course = f"after {epochs} epoch{'s' * (epochs != 1)} at rate {rate:.3g}" + (f", when {rule}" if rule else "")
    message = {
        Outcome.OPTIMUM: f"{outcome.value} {course}",
        Outcome.SHORT: f"stopped short of an optimum {course}; more epochs or the default solver would get closer",
    }.get(outcome, outcome.value)
    finished = bool(rule) or run.options.epochs is not None
    return run.finish(
        theta, value, solver=solver, converged=outcome is Outcome.OPTIMUM, message=message, finished=finished
    )


def _divergence(task: Task, rate: float) -> str:
    curvature = _largest_curvature(task.problem, task.start)
    if rate * curvature < 2:
        return f"diverged at rate {rate:.3g}, or left the domain of the loss; try a smaller rate, or pass none"
    return (
        f"diverged at rate {rate:.3g}; try rate {1 / curvature:.3g}, "
        f"since descent is stable below 2/λmax = {2 / curvature:.3g} at the start"
    )


def _largest_curvature(problem: Problem, theta: Vector) -> float:
    """λmax of the Hessian, or 0 if it is not finite."""
    if theta.size <= 200:
        matrix = problem.hessian(theta)
    else:
        _, matrix = krylov(problem, theta, problem.value_and_gradient(theta)[1], np.ones(theta.size, bool), size=30)
    return float(np.abs(np.linalg.eigvalsh(matrix)).max()) if np.isfinite(matrix).all() else 0.0

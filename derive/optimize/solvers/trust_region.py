"""Newton's method in a trust region, within bounds. It runs to the limit of rounding, and escapes saddles."""

from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from derive.arrays import Vector
from derive.optimize.fit import Outcome
from derive.optimize.solvers.lbfgs import lbfgs
from derive.optimize.solvers.quadratic_model import Model, model_at
from derive.optimize.solvers.task import Budget, Task
from derive.optimize.solvers.valleys import explore
from derive.optimize.solvers.verdict import Verdict, examine

EPSILON = float(np.finfo(float).eps)
FEW = 200  # variables, up to which a Hessian or a Jacobian is factorised at every step
_STEEPEST, _RETURN = 3, 60  # iterations of each kind, in a descent that only tests a minimum


def newton(task: Task, theta: Vector, budget: Budget, limit: int = 1000) -> Verdict:
    model = model_at(task, theta)
    if model is None:
        return Verdict(theta, Outcome.UNDEFINED)
    radius = np.inf
    for steps in range(limit):
        if budget.is_spent or budget.is_crawling(steps):
            break
        moved, radius = _advance(task, model, radius)
        if moved is None:
            verdict = judge(task, model)
            if verdict.escape is None or (moved := model_at(task, verdict.escape)) is None:
                return verdict
        model = moved
        budget.note(model.value)
    verdict = judge(task, model)
    is_unfinished = verdict.outcome is Outcome.SHORT or (verdict.outcome is Outcome.OPTIMUM and not model.is_complete)
    return Verdict(model.theta, Outcome.UNFINISHED) if is_unfinished else verdict


def judge(task: Task, model: Model, slack: float = 0) -> Verdict:
    """Decide whether the point is a minimum, and a unique one. A gain below `slack` is ignored."""
    verdict = examine(task, model, slack)
    if verdict.outcome is not Outcome.OPTIMUM:
        return verdict
    return explore(task, model, partial(_descend, task), slack)


def _descend(task: Task, theta: Vector) -> Vector:
    """Return where a short descent ends. It starts along the gradient, since a degenerate saddle attracts Newton."""
    if theta.size > FEW:
        return lbfgs(replace(task, start=theta), Budget.aside(), 5 * _RETURN)
    for _ in range(_STEEPEST):
        value, gradient = task.problem.value_and_gradient(theta)
        lower = _extend_step(task, theta, -1e-4 * np.abs(theta).max() / np.abs(gradient).max() * gradient)
        if not task.problem.value(lower) < value:
            break
        theta = lower
    model, radius = model_at(task, theta), np.inf
    for _ in range(_RETURN):
        if model is None:
            break
        theta = model.theta
        model, radius = _advance(task, model, radius)
    return theta


def _advance(task: Task, model: Model, radius: float) -> tuple[Model | None, float]:
    """Take one trust-region step. Return the model at the new point (None if there is none) and the next radius."""
    if (np.abs(model.step()) <= EPSILON * np.abs(model.theta)).all():
        return None, np.inf
    if (moved := _snap_to_zero(task, model)) is not None:
        return moved, np.inf
    radius = min(radius, model.length)
    for failures in count():
        step = model.step(radius)
        point = task.clip(model.theta + step)
        gain = model.value - task.problem.value(point)
        if gain > 4 * EPSILON * abs(model.value):
            is_full = radius == model.length
            moved = model_at(
                task, _extend_step(task, model.theta, step) if is_full and gain > 1.15 * model.gap else point
            )
            if moved:
                growth = 2 if failures else 8
                return moved, np.inf if is_full else radius * growth
        elif gain >= -model.tolerance and (moved := _step_onto_bound(task, model, point)):
            return moved, np.inf
        elif failures == 0 and model.gap <= model.tolerance:
            moved = _polishing_step(task, model)
            if moved or model.is_stationary():
                return moved, np.inf
        radius /= 2.0 ** max(1, failures - 1)
        can_gain = radius * np.abs(model.slopes).sum() > EPSILON * abs(model.value)
        if not can_gain or (point == model.theta).all():
            break
    return None, np.inf


def _step_onto_bound(task: Task, model: Model, point: Vector) -> Model | None:
    """Accept a step that is too short to lower the loss, if it makes a bound active."""
    is_on_bound = (point == task.bounds.lower) | (point == task.bounds.upper)
    moved = model_at(task, point) if (is_on_bound & (point != model.theta)).any() else None
    return moved if moved is not None and len(moved.slopes) < len(model.slopes) else None


def _polishing_step(task: Task, model: Model) -> Model | None:
    """Accept a Newton step if the next one is shorter, for use where values differ only by rounding."""
    step = model.step()
    if np.abs(step).max() <= EPSILON * np.abs(task.start).min():
        return None
    moved = model_at(task, task.clip(model.theta + step))
    if moved is None or moved.value > model.value + 10 * model.tolerance:
        return None
    return moved if np.abs(moved.step()).max() < 0.9 * np.abs(step).max() else None


def _snap_to_zero(task: Task, model: Model) -> Model | None:
    """Set the variables that are converging to zero to exactly zero, since no relative test would stop them."""
    point = task.clip(np.where(np.abs(model.theta) < 1e-8 * np.abs(task.start), 0, model.theta))
    is_better = (point != model.theta).any() and task.problem.value(point) <= model.value
    moved = model_at(task, point) if is_better else None
    return moved if moved is not None and moved.gap <= model.gap else None


def _extend_step(task: Task, theta: Vector, step: Vector) -> Vector:
    """Double a step for as long as the loss falls and still slopes down: Newton's steps are too short on e^x."""
    best = task.clip(theta + step)
    lowest = task.problem.value(best)
    for doublings in range(1, 60):
        point = task.clip(theta + 2.0**doublings * step)
        value, gradient = task.problem.value_and_gradient(point)
        if not (-np.inf < value < lowest and gradient @ step <= 0):
            break
        best, lowest = point, value
    return best

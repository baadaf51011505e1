"""Minimise a loss with kinks by continuation: follow the minimum of its smoothed form as the smoothing shrinks.

That minimum moves about linearly with the width of the smoothing, so two stages extrapolate to the next one and to the
limit.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import linalg

from derive.arrays import Vector
from derive.optimize.fit import Outcome
from derive.optimize.line_search import Trial, line_search
from derive.optimize.problem import Point, Problem
from derive.optimize.solvers.quadratic_model import model_at
from derive.optimize.solvers.task import Budget, Task
from derive.optimize.solvers.trust_region import newton
from derive.optimize.solvers.valleys import shift_between_kinks
from derive.optimize.solvers.verdict import Verdict

BIAS = 1e-10  # relative: the kinks are sharpened until the loss is known to this
_TRUSTED = 1e-6  # the bias from which two estimates of the limit may vouch for each other
_SHRINK = 10  # of the width, from each stage to the next
_STAGES, _STEPS = 21, 100


def sharpened(task: Task, theta: Vector, rounded: Callable[[float], Problem], budget: Budget) -> Verdict:
    """Minimise by continuation from `theta`. `rounded(width)` returns the smoothed problem."""
    loss = task.problem.value
    scale = max(abs(loss(theta)), 1e-3 * abs(loss(task.start) - loss(theta))) or 1

    def bias(width: float) -> float:
        return abs(rounded(width).value(theta) - loss(theta)) / scale

    width = next((width for width in np.logspace(150, -150, 101) if bias(width) < 0.1), 1.0)
    guess, limit = theta, theta
    for _ in range(_STAGES):
        stage = replace(task, problem=rounded(width))
        before, theta = theta, _stage_minimum(stage, min(theta, guess, key=stage.problem.value))
        guess = task.clip(theta + (theta - before) / _SHRINK)
        last, limit = limit, _limit(task, before, theta, width)
        budget.note(loss(limit))
        is_steady = bias(width) <= _TRUSTED and abs(loss(limit) - loss(last)) <= BIAS * scale
        if is_steady or bias(width) <= BIAS:
            verdict = newton(stage, theta, Budget.aside(), _STEPS)
            if loss(verdict.theta) < loss(limit) - BIAS * scale:
                theta = guess = limit = verdict.theta
            elif verdict.outcome is Outcome.OPTIMUM or bias(width) <= BIAS:
                model = model_at(stage, theta) if verdict.shift is None else None
                shift = shift_between_kinks(task, limit, model, BIAS * scale) if model else verdict.shift
                return Verdict(limit, verdict.outcome, shift=shift)
        if budget.is_spent:
            break
        width /= _SHRINK
    return Verdict(limit, Outcome.UNFINISHED)


def _limit(task: Task, before: Vector, theta: Vector, width: float) -> Vector:
    """Extrapolate the minimum to zero width, with zeros for the entries that shrink along with the width."""
    beyond = task.clip(theta + (theta - before) / (_SHRINK - 1))
    sparser = task.clip(np.where(np.abs(theta) < 1e3 * width, 0, beyond))
    return min(theta, sparser, beyond, key=lambda point: (task.problem.value(point), np.count_nonzero(point)))


def _stage_minimum(task: Task, theta: Vector) -> Vector:
    """Minimise one stage by Newton's method with a line search, falling back on the far costlier trust region."""
    point = Point(theta, *task.problem.value_and_gradient(theta))
    for _ in range(_STEPS):
        step = _newton_step(task, point)
        if step is None:
            break
        if -(point.gradient @ step) <= 1e-14 * abs(point.value) or (abs(step) <= 1e-14 * abs(point.theta)).all():
            return min(point.theta, task.clip(point.theta + step), key=task.problem.value)
        lower = _searched(task, point, step)
        if lower is None:
            break
        point = lower
    return newton(task, point.theta, Budget.aside(), _STEPS).theta


def _newton_step(task: Task, point: Point) -> Vector | None:
    """Return the Newton step in the free variables, or None unless their Hessian is positive definite."""
    free, step = task.free(point), np.zeros(len(point.theta))
    hessian = task.problem.hessian(point.theta)[np.ix_(free, free)]
    hessian.flat[:: len(hessian) + 1] *= 1 + 1e-13
    try:
        step[free] = linalg.cho_solve((np.linalg.cholesky(hessian), True), -point.gradient[free])
    except (np.linalg.LinAlgError, ValueError):
        return None
    return step


def _searched(task: Task, point: Point, step: Vector) -> Point | None:
    def along(length: float) -> Trial:
        wanted = point.theta + length * step
        theta = task.clip(wanted)
        value, gradient = task.problem.value_and_gradient(theta)
        return Trial(length, Point(theta, value, gradient), float(gradient @ np.where(theta == wanted, step, 0)))

    found = line_search(along, Trial(0, point, float(point.gradient @ step)), length=1, flatness=0.1)
    return found and found.point

"""Test a stationary point with a singular Hessian: whether it is a minimum, and whether that is unique.

The point is moved along the flat directions, and the loss is minimised again from there, which follows a valley even if
it curves. Ending lower shows a degenerate saddle, ending elsewhere at the same value shows that the minimum is not
unique, and coming back shows that it is isolated, as that of x⁴ is.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from derive.arrays import Array, Vector
from derive.optimize.fit import Outcome
from derive.optimize.solvers.quadratic_model import Model
from derive.optimize.solvers.task import Task
from derive.optimize.solvers.verdict import Verdict, rounding_error, scaled_to_parameters

_NUDGE = 0.03  # relative to the size of the parameters
_SIGNS = (1, -1)


def explore(task: Task, model: Model, descend: Callable[[Vector], Vector], slack: float = 0) -> Verdict:
    """Test the flat directions, then the nearly flat ones. `descend` minimises; a gain below `slack` is ignored."""
    shift = None
    for chosen in (model.is_flat, _rises_little(task, model) & ~model.is_flat):
        if chosen.any():
            verdict = _follow(task, model, chosen, descend, slack)
            if verdict.outcome is not Outcome.OPTIMUM:
                return verdict
            shift = verdict.shift if shift is None else shift
    return Verdict(model.theta, Outcome.OPTIMUM, shift=shift)


def shift_between_kinks(task: Task, theta: Vector, rounded: Model, slack: float) -> Vector | None:
    """Return a move to an equally good point, along the least curvature of the loss with its kinks rounded off."""
    model, curvatures = replace(rounded, theta=theta, value=task.problem.value(theta)), _unit_curvatures(rounded)
    if not curvatures.size:
        return None
    return _level_step(task, model, _random_step(task, model, curvatures == curvatures.min()), slack)


def _follow(task: Task, model: Model, chosen: Array, descend: Callable[[Vector], Vector], slack: float) -> Verdict:
    """Perturb the point along the chosen directions, minimise again, and return what that shows.

    Directions with curvature can reveal a saddle, but another minimum only if that curvature is rounding error. A
    negative curvature that the probes could not use counts as rounding error.
    """
    theta, is_flat = model.theta, model.is_flat[chosen].all() or (model.curvatures[chosen] < 0).any()
    step, rounding = _random_step(task, model, chosen), 10 * rounding_error(task, model)
    if is_flat and (level := _level_step(task, model, step, rounding + slack)) is not None:
        return Verdict(theta, Outcome.OPTIMUM, shift=level)
    tolerance, shift = model.tolerance + rounding + 10 * slack, None
    for sign in _SIGNS:
        nudge = task.clip(theta + sign * _NUDGE * step) - theta
        found = descend(theta + nudge)
        rise, moved = task.problem.value(found) - model.value, found - theta
        if rise < -tolerance:
            return Verdict(theta, Outcome.SADDLE, escape=found)
        if rise <= tolerance and is_flat and np.abs(moved).max() > 0.3 * np.abs(nudge).max() > 0:
            shift = np.where((step != 0) & (np.abs(moved) > 1e-3 * _NUDGE * np.abs(step)), moved, 0)
    return Verdict(theta, Outcome.OPTIMUM, shift=shift)


def _rises_little(task: Task, model: Model) -> Array:
    """Return the mask of the directions whose curvature barely changes the loss over a small perturbation."""
    size = max(np.abs(model.theta).max(), np.abs(task.start).max()) or 1
    return np.asarray(_unit_curvatures(model) * np.square(_NUDGE * size) <= 1e3 * model.tolerance)


def _unit_curvatures(model: Model) -> Vector:
    """Return the size of the curvature along each direction, in the parameters' own units."""
    return np.asarray(np.abs(model.curvatures) / np.square(np.abs(model.directions).max(axis=0)))


def _random_step(task: Task, model: Model, chosen: Array) -> Vector:
    """Return a random combination of the chosen directions, without the entries that are rounding error."""
    directions = model.directions[:, chosen]
    shares = np.linalg.norm(directions * model.scale[:, None], axis=1)
    mixed = directions / np.abs(directions).max(axis=0) @ np.random.default_rng(0).standard_normal(chosen.sum())
    step = scaled_to_parameters(task, model, mixed)
    return np.where(shares > 1e-7 * shares.max(), step, 0)


def _level_step(task: Task, model: Model, step: Vector, rounding: float) -> Vector | None:
    """Return a move along the step that changes neither the loss nor its slope. Between kinks it may be short."""
    tolerance = 1e-13 * abs(model.value) + float(np.square(1e-12 * model.size)) + rounding
    for distance in (0.3,) if task.texture == "smooth" else (0.3, 3e-2, 1e-3):
        for sign in _SIGNS:
            move = task.clip(model.theta + sign * distance * step) - model.theta
            value, gradient = task.problem.value_and_gradient(model.theta + move)
            is_level = abs(value - model.value) <= tolerance and abs(gradient @ move) <= distance * tolerance
            if is_level and np.abs(move).max() > 0.1 * distance * np.abs(step).max():
                return move
    return None

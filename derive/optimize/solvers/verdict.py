"""Decide whether a point is a minimum.

A small gradient is not enough: it is also small at a saddle, and far out on e^x. So the quadratic model must
promise no gain, and the loss itself is probed in the directions where that model says least.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isfinite
from typing import Literal

import numpy as np

from derive.arrays import Vector
from derive.optimize.fit import Outcome
from derive.optimize.solvers.quadratic_model import TINY, Model
from derive.optimize.solvers.task import Task

DISTANCES = (1e-7, 1e-5, 1e-3, 3e-2, 0.3, 1.0)  # of the probes, relative to the size of the parameters
_MOST_RANDOM = 6  # probes among the flat directions
_NOISE_SHARE = 1e-3  # the share of the loss above which an error leaves nothing to judge by
FAR = 1e3  # growth of the parameters after which the loss may merely have levelled off
RUNAWAY = 1e30  # growth that is taken for a run to infinity, if no minimum is reached


@dataclass(frozen=True)
class Verdict:
    theta: Vector
    outcome: Outcome
    escape: Vector | None = None  # a lower point that a probe found
    shift: Vector | None = None  # leads to another minimum of the same value


Trend = Literal["rises", "falls", "flat", "blocked", "unbounded"]


def examine(task: Task, model: Model, slack: float = 0) -> Verdict:
    """Judge the point by its quadratic model and by probing the loss. A gain below `slack` is ignored."""
    theta, first = model.theta, task.problem.value(task.start)
    growth = np.abs(theta).max() / max(1, np.abs(task.start).max())
    is_noisy = not model.tolerance <= _NOISE_SHARE * (
        abs(first) + abs(model.value)
    )  # by rounding: far out, or on a kink
    if growth > FAR and is_noisy:
        return Verdict(theta, Outcome.NO_OPTIMUM if task.texture == "smooth" else Outcome.SHORT)
    is_running_away = growth > RUNAWAY or _is_diverging(first, model.value)
    if not _has_converged(task, model, first, slack):
        return Verdict(theta, Outcome.NO_OPTIMUM if is_running_away else Outcome.SHORT)
    if _has_lost_precision(task, model, first):
        return Verdict(theta, Outcome.SHORT)
    may_cancel = model.is_flat.any() or growth > FAR
    tolerance = model.tolerance + slack + (10 * rounding_error(task, model) if may_cancel else 0)
    way = [theta - task.start] if growth > FAR else []  # on a tail, only the way back shows a rise
    for direction in (*way, *_doubtful_directions(task, model)):
        sides = dict(_probe(task, model, sign * direction, tolerance) for sign in (1, -1))
        if sides.keys() == {"flat", "rises"} and task.texture != "polynomial pieces":
            return Verdict(theta, Outcome.NO_OPTIMUM if task.texture == "smooth" else Outcome.PLATEAU)
        if "unbounded" in sides or ("falls" in sides and is_running_away):
            return Verdict(theta, Outcome.NO_OPTIMUM)
        if "falls" in sides:
            return Verdict(theta, Outcome.SADDLE, sides["falls"])
    return Verdict(theta, Outcome.OPTIMUM)


def _is_diverging(first: float, value: float) -> bool:
    """Whether the loss is on its way to −∞, or about to underflow on its way to 0."""
    return -value > RUNAWAY * max(1, abs(first)) or 0 < value < TINY**0.8


def _has_lost_precision(task: Task, model: Model, first: float) -> bool:
    """Return whether the fit has moved to where rounding errors rival the loss, as in log Γ(eˣ) at 40."""
    has_left = task.texture == "smooth" and not np.allclose(model.theta, task.start, atol=1)
    return has_left and rounding_error(task, model) > _NOISE_SHARE * (abs(first) + abs(model.value))


def _has_converged(task: Task, model: Model, first: float, slack: float) -> bool:
    """Return whether the predicted gain is within rounding error and, if the fit has moved, tiny beside its gain."""
    if not model.is_stationary(slack):
        return False
    is_small = model.gap <= 1e-6 * abs(first - model.value) + 1e-11 * abs(model.value) + slack
    return is_small or np.allclose(model.theta, task.start, rtol=1e-6, atol=0)


def rounding_error(task: Task, model: Model) -> float:
    """Estimate the loss's rounding error by perturbing θ. The value does not show it if terms cancel."""
    perturbations = 1 + 1e-14 * np.random.default_rng(0).standard_normal((6, model.theta.size))
    changes = [abs(task.problem.value(task.clip(model.theta * factor)) - model.value) for factor in perturbations]
    return max(filter(isfinite, changes), default=0.0)


def _doubtful_directions(task: Task, model: Model) -> Iterator[Vector]:
    """Yield directions to probe: least curvature, the next step, the fit's path in the flat subspace, and random."""
    random = np.random.default_rng(0)
    flat = model.directions[:, model.is_flat]
    found = [*model.directions.T[:1], model.step(), model.directions @ random.standard_normal(len(model.slopes))]
    if flat.size:
        flat = flat / np.abs(flat).max(axis=0)
        found += [
            flat @ np.linalg.lstsq(flat, model.theta - task.start)[0],
            *random.standard_normal((min(flat.shape[1], _MOST_RANDOM), flat.shape[1])) @ flat.T,
        ]
    return (scaled_to_parameters(task, model, direction) for direction in found if direction.any())


def scaled_to_parameters(task: Task, model: Model, direction: Vector) -> Vector:
    """Return the direction, made about as long as the parameters that it moves."""
    unit, sizes = direction / np.abs(direction).max(), np.abs(model.theta) + np.abs(task.start)
    return np.asarray(unit * (sizes @ np.abs(unit) / (unit @ unit) or 1))


def _probe(task: Task, model: Model, direction: Vector, tolerance: float) -> tuple[Trend, Vector]:
    """Walk along the direction. Return the loss's first trend, and the lowest point before it rises."""
    lowest, best = model.value, model.theta
    trend: Trend = "flat"
    for distance in DISTANCES:
        wanted = model.theta + distance * direction
        point = task.clip(wanted)
        value = task.problem.value(point)
        if value == -np.inf:
            return "unbounded", best
        if value < lowest - tolerance:
            lowest, best, trend = value, point, "falls"
        elif np.isnan(value) or (point != wanted).any():
            return "falls" if trend == "falls" else "blocked", best
        elif value > lowest + tolerance and not _is_noise(task, point, direction):
            return "falls" if trend == "falls" else "rises", best
    return trend, best


def _is_noise(task: Task, point: Vector, direction: Vector) -> bool:
    """Return whether an apparent rise is rounding error, as in √(1 + x²) + x: the loss is smooth and not sloping up."""
    return task.texture == "smooth" and bool(task.problem.value_and_gradient(point)[1] @ direction <= 0)

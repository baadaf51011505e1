"""Find parameters that have run off to infinity, or to an open edge, until the loss is level within its rounding.

Rounding errors make small pits there, which pass every local test of a minimum. So the parameters are scaled further
on, where a true minimum shows a rise that exceeds the noise. If the way back is level too, they have a symmetry.
"""

from collections.abc import Iterator

import numpy as np

from derive.arrays import Array, Vector
from derive.optimize.problem import Problem
from derive.optimize.solvers.verdict import FAR

_MOST_GROUPS = 8  # of each kind
_SHAKES = 1 + 1e-3 * np.random.default_rng(0).uniform(-1, 1, 8)


def runs_to_infinity(problem: Problem, theta: Vector, is_unbounded: Array) -> bool:
    """Return whether the loss has levelled off as some of the unbounded entries grew."""
    sizes = np.where(is_unbounded, np.abs(theta), 0)
    rays = ((np.where(group, theta, 0), sizes[group].min()) for group in _groups(sizes))
    return any(_levels_off(problem, theta, ray, np.e, 1 / size) for ray, size in rays)


def runs_to_edge(problem: Problem, theta: Vector, edge: Vector) -> bool:
    """Return whether the loss has levelled off as some entries neared the edge, which is infinite for the others."""
    return any(_levels_off(problem, theta, ray, 1 / np.e, back) for ray, back in _rays_from(edge, theta))


def runs_to_singularity(problem: Problem, theta: Vector) -> bool:
    """Return whether the loss has levelled off as some entries neared 0, where it is undefined, as it is beyond."""
    return any(
        not any(np.isfinite(problem.value(theta - k * ray)) for k in (1, 2))
        and _levels_off(problem, theta, ray, 1 / np.e, back)
        for ray, back in _rays_from(np.where(theta == 0, np.inf, 0), theta)
    )


def _rays_from(edge: Vector, theta: Vector) -> Iterator[tuple[Vector, float]]:
    """Yield the offset from the edge of each group of entries near it, and a factor that takes them well away."""
    nearness = 1 / np.abs(theta - edge)
    return ((np.where(group, theta - edge, 0), 0.5 * nearness[group].min()) for group in _groups(nearness))


def _groups(remoteness: Vector) -> Iterator[Array]:
    """Yield masks of the most remote entries: each alone, and all that lie beyond a power of ten."""
    remote = np.flatnonzero(remoteness > FAR)
    for position in remote[np.argsort(-remoteness[remote])][:_MOST_GROUPS]:
        yield np.arange(remoteness.size) == position
    decades = np.floor(np.log10(np.maximum(remoteness, 1)))
    for decade in np.unique(decades[remote])[:_MOST_GROUPS]:
        if (group := decades >= decade).sum() > 1:
            yield group


def _levels_off(problem: Problem, theta: Vector, ray: Vector, onward: float, back: float) -> bool:
    return _is_level(problem, theta, ray, onward) and not _is_level(problem, theta, ray, back)


def _is_level(problem: Problem, theta: Vector, ray: Vector, factor: float) -> bool:
    """Return whether scaling the part `ray` of θ shows no change in the loss, and no upward slope, beyond noise."""
    value, probes = problem.value(theta), [problem.value_and_gradient(theta - ray + factor * s * ray) for s in _SHAKES]
    changes = np.array([probed - value for probed, _ in probes])
    slopes = np.array([factor * (gradient[ray != 0] @ ray[ray != 0]) for _, gradient in probes])
    explained = 3 * np.ptp(_SHAKES) * np.abs(slopes).max()  # a steep or wavy loss varies too, but its slopes say so
    noise = max(np.ptp(changes) - explained, 0)
    is_same = abs(changes.mean()) <= 10 * noise + 1e-11 * abs(value) < np.inf
    return bool(is_same and not np.sign(factor - 1) * slopes.mean() > 10 * np.ptp(slopes))

"""Scale-invariant losses, such as a Rayleigh quotient or a cosine, which depend only on a direction.

Their minima are rays, along which Newton's method drifts and converges slowly. Holding one entry picks one point.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from derive.arrays import Array, Layout, Vector
from derive.optimize.domain import ParameterDomain
from derive.optimize.problem import Bounds, Problem
from derive.optimize.solvers.task import reach


class Anchored(NamedTuple):
    start: Vector
    bounds: Bounds
    is_scale_free: Array  # for each entry


def anchored(problem: Problem, domain: ParameterDomain, start: Vector, rough: Vector) -> Anchored | None:
    """Rescale each scale-invariant group in `rough` to its length at the start, and fix one entry of each by bounds.

    None if there is no such group, or if at that point the scale matters after all, or the direction does not.
    """
    groups = _scale_free(problem, domain, start)
    if not groups:
        return None
    theta, lower, upper = rough.copy(), domain.bounds.lower.copy(), domain.bounds.upper.copy()
    for group in groups:
        theta[group] *= np.linalg.norm(start[group]) / np.linalg.norm(theta[group])
        largest = group[np.abs(theta[group]).argmax()]
        lower[largest] = upper[largest] = theta[largest]
    theta = np.clip(theta, lower, upper)
    nudge = 1e-4 * np.abs(theta).max() * np.random.default_rng(0).random(theta.size)
    first, reached, rescaled, nudged = map(problem.value, (start, rough, theta, theta + nudge))
    is_same = abs(rescaled - reached) <= 1e-12 * (abs(first) + abs(reached))
    is_flat = abs(nudged - rescaled) <= 1e-16 * abs(first)  # as on the tail of e^(x/y)
    is_scale_free = np.isin(np.arange(theta.size), np.concatenate(groups))
    return Anchored(theta, Bounds(lower, upper), is_scale_free) if is_same and not is_flat else None


def _scale_free(problem: Problem, domain: ParameterDomain, start: Vector) -> list[Array]:
    """The positions of each group of entries whose common scale does not matter.

    By Euler's theorem, the gradient is then at right angles to the group. That is tested at a random point.
    """
    theta = domain.project(start + 0.3 * reach(start) * np.random.default_rng(0).random(start.size))
    terms = problem.value_and_gradient(theta)[1] * theta
    limits = np.abs([domain.bounds.lower, domain.bounds.upper])
    is_scalable = np.asarray((np.isinf(limits) | (limits < 1e-300)).all(axis=0))
    found: list[Array] = []
    for groups in _candidates(domain.layout):
        is_normal = np.abs(terms[groups].sum(axis=1)) < 1e-11 * np.abs(terms[groups]).sum(axis=1)
        if is_normal.all() and is_scalable[groups].all():
            found.extend(groups)
            is_scalable[groups] = False
    return found


def _candidates(layout: Layout) -> Iterator[Array]:
    """Yield candidate groups, as rows of positions: a parameter's rows, its columns, all of it, and all parameters."""
    everything = np.arange(layout.size)
    for positions in layout.split(everything).values():
        if positions.ndim == 2:
            yield from (positions, positions.T)
        if positions.ndim:
            yield positions.reshape(1, -1)
    yield everything[None]

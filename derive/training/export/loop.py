"""The training loop that every exported module carries."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from derive.training.problem import Array, Vector


def bfgs(loss: Callable[[Vector], float], slope: Callable[[Vector], Vector], theta: Vector, limit: int) -> Vector:
    """BFGS with a weak Wolfe line search, which copes with kinks. It runs until no step helps."""
    current, g = loss(theta), slope(theta)
    if not np.isfinite(current):
        raise ValueError("the loss is not finite at the start")
    inverse = np.eye(theta.size)  # estimates the inverse of the Hessian
    for _ in range(limit):
        direction = -inverse @ g
        rate, short, long, blocked = 1.0, 0.0, np.inf, False
        for _ in range(200):
            step = rate * direction
            reached = loss(theta + step)
            if not reached < current + 1e-4 * np.minimum(g @ step, 0):
                long, blocked = rate, not np.isfinite(reached)
            elif (new := slope(theta + step)) @ step <= 0.9 * (g @ step):
                short = rate
            else:
                break
            rate = 2 * short if long == np.inf else (short + long) / 2
        else:
            if blocked or long == np.inf:
                warnings.warn("the loss falls without bound, or to its domain's edge", stacklevel=4)
            return theta
        curvature = (new - g) @ step
        image = inverse @ (new - g) / curvature
        inverse += np.outer(step, step) * (1 + (new - g) @ image) / curvature
        inverse -= np.outer(step, image) + np.outer(image, step)
        theta, current, g = theta + step, reached, new
    warnings.warn(f"no minimum after {limit} iterations", stacklevel=4)
    return theta


def unpack(theta: Vector, likes: Sequence[Array]) -> tuple[Array, ...]:
    """Cut a flat vector into arrays of the same shapes as those given."""
    parts = np.split(theta, np.cumsum([np.size(like) for like in likes])[:-1])
    return tuple(part.reshape(np.shape(like)) for part, like in zip(parts, likes, strict=True))


def minimise(loss: Callable[..., float], slope: Callable[..., Any], start: Sequence[Array], limit: int) -> Any:
    """Minimise a function of one or more arrays, by way of one flat vector that holds them all."""
    with np.errstate(all="ignore"):
        theta = bfgs(
            lambda theta: loss(*unpack(theta, start)),
            lambda theta: np.concatenate(slope(*unpack(theta, start)), axis=None),
            np.concatenate(start, axis=None, dtype=float),
            limit,
        )
    return unpack(theta, start)

"""The training loop that every exported module carries."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from derive.arrays import Array, Vector

Loss = Callable[[Vector], float]
Slope = Callable[[Vector], Vector]
Point = tuple[Vector, float, Vector]  # with the loss and the gradient there


def line_search(loss: Loss, slope: Slope, here: Point, direction: Vector) -> Point | None:
    """A point downhill that meets the weak Wolfe conditions, which cope with kinks; or None."""
    theta, current, g = here
    rate, short, long, blocked = 1.0, 0.0, np.inf, False
    for _ in range(200):
        step = rate * direction
        expected, reached = g @ step, loss(theta + step)
        if not expected < 0:
            return None
        if not reached <= current + 1e-4 * expected + 1e-14 * abs(current):  # allow for rounding
            long, blocked = rate, not np.isfinite(reached)
        elif (new := slope(theta + step)) @ step <= 0.9 * expected:
            short = rate
        else:
            return theta + step, reached, new
        if long == np.inf:
            rate *= 2
        elif short or blocked:
            rate = (short + long) / 2
        else:  # towards the bottom of the parabola that fits
            rate *= float(np.clip(0.5 * expected / (expected + current - reached), 0.001, 0.5))
        if long - short < 1e-12 * rate:
            break
    if blocked or long == np.inf:
        warnings.warn("the loss falls without bound, or to its domain's edge", stacklevel=5)
    return None


def bfgs(loss: Loss, slope: Slope, theta: Vector, limit: int) -> Vector:
    """BFGS, until three iterations in a row gain no more than rounding."""
    current, g = loss(theta), slope(theta)
    if not np.isfinite(current):
        raise ValueError("the loss is not finite at the start")
    inverse, idle = np.eye(theta.size), 0  # the first estimates the inverse of the Hessian
    for _ in range(limit):
        found = line_search(loss, slope, (theta, current, g), -(inverse @ g))
        idle = 0 if found and found[1] < current - 1e-15 * abs(current) else idle + 1
        if idle == 3:
            return theta
        if not found:  # rounding may have spoilt the estimate
            inverse = np.eye(theta.size)
            continue
        step, change = found[0] - theta, found[2] - g
        image = inverse @ change / (change @ step)
        half = step * (1 + change @ image) / (2 * change @ step) - image
        inverse += np.array([step, half]).T @ np.array([half, step])
        theta, current, g = found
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

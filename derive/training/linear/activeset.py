"""The exact minimum of a convex quadratic plus a weighted L1 norm, by an active-set method."""

import numpy as np

from derive.training.problem import Array, Vector

SLACK = 1 + 1e-10  # a slope must exceed its L1 weight by this factor to move a parameter off zero
_RIDGE = 1e-12  # on a unit diagonal: it makes a singular Hessian solvable


def sparse_step(hessian: Array, gradient: Vector, theta: Vector, l1: Vector) -> Vector:
    """The d that minimises g·d + ½ dᵀHd + Σᵢ λᵢ|θᵢ + dᵢ|. Where θ + d is zero, it is exactly so.

    With the signs fixed, the problem is a linear system. A parameter that would change sign stops at zero; once none
    does, those at zero whose slope exceeds λ are freed. Every move lowers the objective.
    """
    scale = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1))
    hessian = hessian / scale / scale[:, None]
    hessian.flat[:: len(scale) + 1] += _RIDGE
    gradient, start, l1 = gradient / scale, theta * scale, l1 / scale

    def objective(step: Vector) -> float:
        return float(step @ (gradient + hessian @ step / 2) + l1 @ (abs(start + step) - abs(start)))

    step, unpenalised, limit = np.zeros(len(start)), l1 == 0, SLACK * l1
    settled = not (start.any() or unpenalised.any())
    for _ in range(100 + 10 * len(start)):
        slopes, point = gradient + hessian @ step, start + step
        free = (point != 0) | unpenalised
        most = max(32, int(np.count_nonzero(free)) // 2) if settled else 0
        entering = steepest(np.where(free, 0, abs(slopes) - limit), most)
        move = _move(hessian, slopes, l1, point, free, entering) if len(entering) or not settled else None
        if move is None:
            break
        crossing = ~unpenalised & (point * (point + move) < 0)
        settled = not crossing.any()
        if settled:
            step = step + move
            continue
        reach = np.divide(-point, move, out=np.full_like(move, np.inf), where=crossing)
        lengths = [reach.min(), *(length for length in (1, 0.5, 0.2, 0.05) if length > reach.min())]
        step = min((np.where(reach <= length, -start, step + length * move) for length in lengths), key=objective)
    return np.where(start + step == 0, -theta, step / scale)


def steepest(excess: Vector, count: int) -> Array:
    """The positions of the largest positive entries, at most `count` of them."""
    positive = (excess > 0).nonzero()[0]
    return positive if len(positive) <= count else positive[np.argsort(-excess[positive])[:count]]


def _move(hessian: Array, slopes: Vector, l1: Vector, point: Vector, free: Array, entering: Array) -> Vector | None:
    """The way to the minimum over the free parameters, and those entering ones that then leave zero downhill."""
    pull = slopes + l1 * np.where(free, np.sign(point), -np.sign(slopes))
    while True:
        moving = np.concatenate([free.nonzero()[0], entering])
        move = np.zeros(len(point))
        move[moving] = np.linalg.solve(hessian.take(moving, 0).take(moving, 1), -pull[moving])
        downhill = move[entering] * slopes[entering] < 0
        if downhill.all():
            return move
        if not downhill.any():
            return None
        entering = entering[downhill]

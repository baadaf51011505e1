"""The exact minimum of a convex quadratic plus a weighted L1 norm, by an active-set method."""

import numpy as np

from derive.arrays import Array, Vector

SLACK = 1 + 1e-10  # a slope must exceed its L1 weight by this factor to move a parameter off zero
_RIDGE = 1e-12  # on a unit diagonal: it makes a singular Hessian solvable


def sparse_step(hessian: Array, gradient: Vector, theta: Vector, l1: Vector) -> Vector:
    """Return the d that minimises g·d + ½ dᵀHd + Σᵢ λᵢ|θᵢ + dᵢ|. The zeros of θ + d are exact.

    With the signs fixed, the problem is a linear system. A parameter that would change sign stops at zero; once none
    does, those at zero whose slope exceeds λ are freed. Every move lowers the objective.
    """
    diagonal = hessian.diagonal()
    scale = np.sqrt(np.where(diagonal > 0, diagonal, 1))
    hessian = hessian / scale / scale[:, None]
    hessian.flat[:: len(scale) + 1] += _RIDGE
    gradient, start, l1 = gradient / scale, theta * scale, l1 / scale

    def objective(step: Vector) -> float:
        return float(step.dot(gradient + hessian.dot(step) / 2) + l1.dot(abs(start + step) - abs(start)))

    step, is_penalised, limit = np.zeros(len(start)), l1 != 0, SLACK * l1
    is_settled = False  # whether the parameters that are free are at their minimum
    for _ in range(100 + 10 * len(start)):
        slopes, point = gradient + hessian.dot(step), start + step
        is_held = is_penalised & (point == 0)
        free = (~is_held).nonzero()[0]
        may_enter = is_settled or not len(free)
        entering = steepest(is_held * (abs(slopes) - limit), max(32, len(free) // 2) if may_enter else 0)
        if may_enter and not len(entering):
            break
        move = _move(hessian, slopes, l1 * np.sign(point - is_held * slopes), free, entering)
        if move is None:
            break
        crossing = is_penalised & (point * (point + move) < 0)
        is_settled = not np.count_nonzero(crossing)
        if is_settled:
            step = step + move
            continue
        reach = np.where(crossing, -point / move, np.inf)
        first = reach.min()
        lengths = [first, *(length for length in (1, 0.5, 0.2, 0.05) if length > first)]
        step = min((np.where(reach <= length, -start, step + length * move) for length in lengths), key=objective)
    return np.where(start + step == 0, -theta, step / scale)


def steepest(excess: Vector, count: int) -> Array:
    """The positions of the largest positive entries, at most `count` of them."""
    positive = (excess > 0).nonzero()[0]
    return positive if len(positive) <= count else positive[np.argsort(-excess[positive])[:count]]


def _move(hessian: Array, slopes: Vector, l1_slopes: Vector, free: Array, entering: Array) -> Vector | None:
    """Return the Newton step in the free parameters and the entering ones that move downhill; None if none does."""
    pull = -slopes - l1_slopes
    while True:
        moving = np.concatenate([free, entering])
        move = np.zeros(len(slopes))
        move[moving] = np.linalg.solve(hessian.take(moving, 0).take(moving, 1), pull[moving])
        downhill = entering[(move * slopes)[entering] < 0]
        if len(downhill) == len(entering):
            return move
        if not len(downhill):
            return None
        entering = downhill

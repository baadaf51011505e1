"""Project a point onto equations and inequalities, by the Gauss-Newton method.

Residuals are exact and the Jacobian is in floats, so each step near the solution gains a dozen digits.
"""

from collections.abc import Callable

import numpy as np

from derive.evaluate.numeric.reals import ONE, ZERO, Infeasible, Undefined, Value, largest, tiny, working

Residual = Callable[[Value], Value]

_ROUGH_BITS = 112
_SPARE_DIRECTIONS = 3
_PATIENCE = 15  # a slow step costs 1 of it, and a useless step 3


def project(residual: Residual, start: Value) -> Value:
    """A nearby vector at which the residual vanishes, to nearly the precision in force."""
    with working(_ROUGH_BITS):
        rough, inverse = _iterate(residual, start, None)
    point, _ = _iterate(residual, rough, inverse)
    return np.where(abs(point) < tiny(0.85), ZERO, point)


def _iterate(residual: Residual, point: Value, inverse: Value) -> tuple[Value, Value]:
    """Return the solution and the pseudoinverse of a Jacobian near it, which is reused while convergence is fast."""
    now, patience, random = residual(point), _PATIENCE, np.random.default_rng(0)
    while (error := largest(now)) > tiny(0.9):
        if inverse is None:
            directions = _directions(len(point), len(now), random) if patience > _PATIENCE - 3 else np.eye(len(point))
            inverse = directions @ np.linalg.pinv(_jacobian(residual, point, directions), rcond=1e-10)
        point, now = _advance(residual, point, (inverse @ _floats(now)).astype(object) * ONE)
        gain = largest(now) / error
        patience -= 3 if gain > 0.9 else 1 if gain > 0.2 else 0
        if patience < 0:
            raise Infeasible
        if gain > 1e-9 and largest(now) > tiny(0.9):
            inverse = None
    return point, inverse


def _directions(unknowns: int, equations: int, random: np.random.Generator) -> Value:
    """Return an orthonormal basis of a random subspace to move in.

    Few equations need few directions, and each direction costs an evaluation.
    """
    count = equations + _SPARE_DIRECTIONS
    if unknowns <= count:
        return np.eye(unknowns)
    return np.linalg.qr(random.normal(size=(unknowns, count)))[0]


def _floats(values: Value) -> Value:
    if largest(values) > 1e100:
        raise Infeasible
    return values.astype(float)


def _jacobian(residual: Residual, point: Value, directions: Value) -> Value:
    with working(_ROUGH_BITS):
        now, step = residual(point), tiny(0.5)
        nudges = step * directions.T.astype(object)
        return np.array([_floats((residual(point + nudge) - now) / step) for nudge in nudges]).T


def _advance(residual: Residual, point: Value, step: Value) -> tuple[Value, Value]:
    """Take the step, shortened to stay near the point and inside the domain. Return the point and its residual."""
    step = step / max(1, largest(step) / (4 + 4 * largest(point)))
    for _ in range(6):
        try:
            return point - step, residual(point - step)
        except Undefined:
            step = step / 2
    raise Infeasible

"""Moving a point onto equations and into inequalities, by the Gauss-Newton method.

Residuals are exact and the Jacobian is in floats, so each step near the solution gains a dozen digits.
"""

from collections.abc import Callable

import numpy as np

from derive.formula.numeric import matrices
from derive.formula.numeric.reals import ONE, ZERO, Infeasible, Undefined, Value, largest, tiny, working

Residual = Callable[[Value], Value]

_ROUGH_BITS = 112


def project(residual: Residual, start: Value) -> Value:
    """A nearby vector at which the residual vanishes, to nearly the precision in force."""
    with working(_ROUGH_BITS):
        rough, inverse = _iterate(residual, start, None)
    point, _ = _iterate(residual, rough, inverse)
    return np.where(abs(point) < tiny(0.85), ZERO, point)


def _iterate(residual: Residual, point: Value, inverse: Value) -> tuple[Value, Value]:
    """The solution, and the pseudoinverse of a Jacobian near it, which is kept for as long as it serves."""
    now, patience = residual(point), 15
    while (error := largest(now)) > tiny(0.9):
        if inverse is None:
            inverse = np.linalg.pinv(_jacobian(residual, point), rcond=1e-10)
        point, now = _advance(residual, point, (inverse @ _floats(now)).astype(object) * ONE)
        gain = largest(now) / error
        patience -= 3 if gain > 0.9 else 1 if gain > 0.2 else 0
        if patience < 0:
            raise Infeasible
        if gain > 1e-9 and largest(now) > tiny(0.9):
            inverse = None
    return point, inverse


def _floats(values: Value) -> Value:
    if largest(values) > 1e100:
        raise Infeasible
    return values.astype(float)


def _jacobian(residual: Residual, point: Value) -> Value:
    with working(_ROUGH_BITS):
        now, step = residual(point), tiny(0.5)
        nudges = step * matrices.identity(len(point))
        return np.array([_floats((residual(point + nudge) - now) / step) for nudge in nudges]).T


def _advance(residual: Residual, point: Value, step: Value) -> tuple[Value, Value]:
    """Take the step, or as much of it as stays near and inside the domain."""
    step = step / max(1, largest(step) / (4 + 4 * largest(point)))
    for _ in range(6):
        try:
            return point - step, residual(point - step)
        except Undefined:
            step = step / 2
    raise Infeasible

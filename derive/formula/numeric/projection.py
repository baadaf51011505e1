"""Moving a point onto equations and into inequalities, by the Gauss-Newton method.

Residuals are exact and the Jacobian is in floats, so each step near the solution gains a dozen digits.
"""

from collections.abc import Callable

import numpy as np

from derive.formula.numeric.reals import Infeasible, Undefined, Value, array, largest, real, tiny

Residual = Callable[[Value], Value]

_STEPS = 60


def project(residual: Residual, start: Value) -> Value:
    """A nearby vector at which the residual vanishes, to nearly the precision in force."""
    point, now, tolerance = start, residual(start), tiny(0.95)
    inverse, stalls = None, 0
    for _ in range(_STEPS):
        error = largest(now)
        if error < tolerance:
            return np.where(abs(point) < tiny(0.85), real(0), point)
        if inverse is None:
            inverse = np.linalg.pinv(_jacobian(residual, point, now), rcond=1e-10)
        point, now = _advance(residual, point, array([real(entry) for entry in inverse @ _floats(now)]))
        stalls += largest(now) > error / 5
        if stalls > 14:
            break
        if largest(now) > 1e-10 * error:
            inverse = None
    raise Infeasible


def _floats(values: Value) -> Value:
    if largest(values) > 1e100:
        raise Infeasible
    return values.astype(float)


def _jacobian(residual: Residual, point: Value, now: Value) -> Value:
    step = real(2**-80)
    columns = []
    for position in range(len(point)):
        moved = point.copy()
        moved[position] += step
        columns.append(_floats((residual(moved) - now) / step))
    return np.array(columns).T


def _advance(residual: Residual, point: Value, step: Value) -> tuple[Value, Value]:
    """Take the step, or as much of it as stays near and inside the domain."""
    step = step / max(1, largest(step) / (4 + 4 * largest(point)))
    for _ in range(6):
        try:
            return point - step, residual(point - step)
        except Undefined:
            step = step / 2
    raise Infeasible

"""SciPy's L-BFGS-B, for problems with too many variables for a Hessian at every step."""

from typing import Any

import numpy as np

from derive.arrays import Vector
from derive.optimize.solvers.task import Budget, Task

MEMORY = 20  # pairs of steps and changes in the gradient


def lbfgs(task: Task, budget: Budget, limit: int) -> Vector:
    """Run L-BFGS-B until it stalls or has made `limit` iterations, and return the point reached."""
    from scipy import optimize  # slow to import

    theta, first = task.start, task.problem.value(task.start)

    def evaluate(point: Vector) -> tuple[float, Vector]:
        """Return the value and gradient; outside the domain a high value, since nan would end the line search."""
        value, gradient = task.problem.value_and_gradient(point)
        if np.isfinite(value) and np.isfinite(gradient).all():
            return value, gradient
        return first + abs(first) + 1, np.zeros_like(point)

    def note(intermediate_result: Any) -> None:
        budget.note(intermediate_result.fun)
        if budget.is_spent:
            raise StopIteration

    if budget.is_spent:
        return theta
    is_bounded = np.isfinite([task.bounds.lower, task.bounds.upper]).any()
    found: Vector = optimize.minimize(
        evaluate,
        theta,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(task.bounds.lower, task.bounds.upper) if is_bounded else None,
        callback=note,
        options={"maxcor": MEMORY, "maxiter": limit, "maxfun": 5 * limit, "maxls": 50, "ftol": 0, "gtol": 0},
    ).x
    return found if task.problem.value(found) <= first else theta

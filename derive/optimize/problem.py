"""The interface of a problem for the solvers: a function of one flat float64 vector, to be minimised."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from derive.arrays import Array, Vector


@dataclass(frozen=True)
class Bounds:
    """lower ≤ θ ≤ upper, entry by entry, with ±inf where there is no bound."""

    lower: Vector
    upper: Vector


class Point(NamedTuple):
    theta: Vector
    value: float
    gradient: Vector


class Problem(Protocol):
    """A function with its derivatives. Outside its domain the value is nan or inf; nothing is raised or printed."""

    def value(self, theta: Vector) -> float: ...

    def value_and_gradient(self, theta: Vector) -> tuple[float, Vector]: ...

    def hessian(self, theta: Vector) -> Array: ...


@dataclass(frozen=True)
class Mapped:
    """A problem in other variables u, with θ = basis @ u for a sparse basis."""

    problem: Problem
    basis: Any

    def value(self, theta: Vector) -> float:
        return self.problem.value(self.basis @ theta)

    def value_and_gradient(self, theta: Vector) -> tuple[float, Vector]:
        value, gradient = self.problem.value_and_gradient(self.basis @ theta)
        return value, gradient @ self.basis

    def hessian(self, theta: Vector) -> Array:
        return np.asarray(self.basis.T @ self.problem.hessian(self.basis @ theta) @ self.basis)

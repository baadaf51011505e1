"""Hessian approximations (metrics) for Newton's method. Each turns a gradient into a step.

Here a point has the whole loss as its value, and the gradient of all but the L1 penalty.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf, sqrt

import numpy as np

from derive.arrays import Array, Vector
from derive.optimize.linear.activeset import SLACK, sparse_step
from derive.optimize.problem import Point

_MEMORY = 20  # steps that a quasi-Newton model learns from
_NOISY_EIGENVALUE = 1e-11  # an eigenvalue of a Hessian with unit diagonal that is mostly rounding error below this
_FLOOR = 1e-14
_WELL_CONDITIONED = 1e4  # a condition number up to which one solve keeps about twelve digits


class Metric(ABC):
    diagonal: Vector  # of the Hessian
    condition = inf  # a bound on the norm of the Hessian's inverse, once that is scaled to a unit diagonal
    flat: Array | None = None  # the Hessian's null space at that scale, if it was resolved from the data

    @abstractmethod
    def step(self, point: Point) -> Vector: ...

    @abstractmethod
    def learn(self, old: Point, new: Point) -> None: ...

    @abstractmethod
    def is_sure(self, point: Point, tolerance: float) -> bool:
        """Return whether a predicted gain below the tolerance proves that the point is near the minimum."""

    def moved(self, theta: Vector, step: Vector) -> Vector:
        """Return the point after a step."""
        return theta + step

    def covers(self, point: Point) -> bool:
        """Return whether the metric can move every parameter that has a nonzero slope."""
        return True

    def minimum(self, point: Point) -> Point | None:
        """Return the minimum of the quadratic with this Hessian, if one step finds it to about twelve digits."""
        return None

    def hessian_among(self, among: Array) -> Array | None:
        """Return the rows and columns of these parameters, if the metric has them."""
        return None


def steepest_slope(point: Point, l1: Vector | None) -> Vector:
    """Return the minimum-norm subgradient, which vanishes at a minimum."""
    if l1 is None:
        return point.gradient
    at_zero = np.sign(point.gradient) * np.maximum(abs(point.gradient) - SLACK * l1, 0)
    return np.where(point.theta == 0, at_zero, point.gradient + l1 * np.sign(point.theta))


def slope_along(step: Vector, point: Point, l1: Vector | None, leaving: bool = False) -> float:
    """Return the directional derivative. A parameter at the kink of its L1 penalty counts only if `leaving`."""
    if l1 is None:
        return float(point.gradient.dot(step))
    signs = np.sign(np.where(point.theta == 0, step * leaving, point.theta))
    return float(np.where((signs == 0) & (l1 > 0), 0, point.gradient + l1 * signs).dot(step))


def _inverse_root(matrix: Array) -> tuple[Array, float]:
    """R with RRᵀ = A⁻¹, for A with a unit diagonal, and an estimate of the norm of A⁻¹."""
    with suppress(np.linalg.LinAlgError):
        root = np.linalg.inv(np.linalg.cholesky(matrix)).T
        if (trace := float(np.vdot(root, root))) < 1 / _NOISY_EIGENVALUE:
            return root, trace
    values, vectors = np.linalg.eigh(np.nan_to_num(matrix, posinf=0, neginf=0))
    values = np.maximum(values, _FLOOR)
    return vectors / np.sqrt(values), float(1 / values[0])


class _Secants:
    """The last few secant pairs of L-BFGS: the step s, the change y in the gradient, and s·y."""

    def __init__(self, count: int) -> None:
        self.kept: deque[tuple[Vector, Vector, float]] = deque(maxlen=count)

    def add(self, step: Vector, change: Vector) -> None:
        if (curvature := float(step.dot(change))) > 0:
            self.kept.append((step, change, curvature))

    def corrected(self, vector: Vector, inverse: Callable[[Vector], Vector]) -> Vector:
        """The two-loop recursion (Nocedal and Wright, Numerical Optimization, algorithm 7.4)."""
        weights = []
        for step, change, curvature in reversed(self.kept):
            weights.append(step.dot(vector) / curvature)
            vector = vector - change * weights[-1]
        vector = inverse(vector)
        for step, change, curvature in self.kept:
            vector += step * (weights.pop() - change.dot(vector) / curvature)
        return vector


class QuasiNewton(Metric):
    """Limited-memory BFGS on top of a factored Hessian."""

    def __init__(self, hessian: Array, in_basis: Callable[[Array], Array] | None = None) -> None:
        """`in_basis` computes BᵀHB afresh from the data. It resolves what rounding hides in H, as a QR would."""
        self._hessian, self.diagonal = hessian, abs(hessian.diagonal())
        self._secants = _Secants(_MEMORY)
        scale = np.sqrt(np.where(self.diagonal > 0, self.diagonal, inf))[:, None]
        root, self.condition = _inverse_root(hessian / scale / scale.T)
        self._is_resolved = self.condition < 1 / _NOISY_EIGENVALUE
        if in_basis and not self._is_resolved:
            values, vectors = np.linalg.eigh(in_basis(root / scale))
            kept = values > _NOISY_EIGENVALUE  # the rest are combinations of columns that vanish
            flat = self.flat = np.linalg.qr(root @ vectors[:, ~kept])[0]
            root, self._is_resolved = root @ vectors[:, kept] / np.sqrt(values[kept]), True
            root -= flat @ (flat.T @ root)  # or rounding error would pick among the minimisers
        self._root = root / scale

    def step(self, point: Point) -> Vector:
        return self._secants.corrected(-point.gradient, lambda vector: self._root.dot(vector.dot(self._root)))

    def learn(self, old: Point, new: Point) -> None:
        self._secants.add(new.theta - old.theta, new.gradient - old.gradient)

    def is_sure(self, point: Point, tolerance: float) -> bool:
        return self._is_resolved

    def minimum(self, point: Point) -> Point | None:
        if self.condition > _WELL_CONDITIONED:
            return None
        step = self.step(point)
        return Point(point.theta + step, point.value + float(point.gradient.dot(step)) / 2, np.zeros(len(step)))

    def hessian_among(self, among: Array) -> Array | None:
        return self._hessian.take(among, 0).take(among, 1)


class Diagonal(Metric):
    """Limited-memory BFGS on top of the Hessian's diagonal. Under an L1 penalty a step stays in one orthant."""

    def __init__(self, diagonal: Vector, l1: Vector | None, l2: Vector, previous: Metric | None) -> None:
        self.diagonal, self._l1, self._l2 = diagonal, l1, l2
        self._inverse = 1 / np.where(diagonal > 0, diagonal, inf)
        self._secants: _Secants = previous._secants if isinstance(previous, Diagonal) else _Secants(_MEMORY // 2)

    def step(self, point: Point) -> Vector:
        slope, inverse = steepest_slope(point, self._l1), self._inverse
        if self._secants.kept:
            _, change, curvature = self._secants.kept[-1]
            inverse = inverse * (curvature / (change @ (inverse * change) or curvature))
        step = self._secants.corrected(-slope, lambda vector: inverse * vector)
        if self._l1 is not None:
            step[(point.theta == 0) & (self._l1 > 0) & (step * slope >= 0)] = 0
        return step

    def moved(self, theta: Vector, step: Vector) -> Vector:
        new = theta + step
        return new if self._l1 is None else np.where((self._l1 > 0) & (new * theta < 0), 0, new)

    def learn(self, old: Point, new: Point) -> None:
        change = new.gradient - old.gradient
        if self._l1 is not None:  # parameters that stay at zero say nothing about the others
            change[(old.theta == 0) & (new.theta == 0)] = 0
        self._secants.add(new.theta - old.theta, change)

    def is_sure(self, point: Point, tolerance: float) -> bool:
        """Bound the remaining gain by the L2 penalty. A few unpenalised parameters, such as biases, hide little."""
        slope, ridged = steepest_slope(point, self._l1), self._l2 > 0
        return bool(ridged.mean() >= 0.9 and slope[ridged] @ (slope[ridged] / self._l2[ridged]) <= tolerance)


class Proximal(Metric):
    """Proximal Newton: the Hessian on a working set, with the exact L1 penalty. Other parameters stay at zero."""

    def __init__(self, hessian: Array, among: Array, l1: Vector) -> None:
        self._hessian, self._among, self._l1 = hessian, among, l1
        self.diagonal = np.zeros(len(l1))
        self.diagonal[among] = hessian.diagonal()

    def step(self, point: Point) -> Vector:
        among, step = self._among, np.zeros(len(point.theta))
        if not self._is_stationary(point):
            step[among] = sparse_step(self._hessian, point.gradient[among], point.theta[among], self._l1[among])
        return step

    def learn(self, old: Point, new: Point) -> None:
        """Do nothing: a stale Hessian is replaced, not updated."""

    def covers(self, point: Point) -> bool:
        return len(self._among) == len(self._l1) or not np.delete(steepest_slope(point, self._l1), self._among).any()

    def is_sure(self, point: Point, tolerance: float) -> bool:
        return self.covers(point)

    def minimum(self, point: Point) -> Point | None:
        if len(self._among) < len(self._l1):
            return None
        step = sparse_step(self._hessian, point.gradient, point.theta, self._l1)
        theta, gradient = point.theta + step, point.gradient + self._hessian.dot(step)
        gain = float(self._l1.dot(abs(point.theta) - abs(theta)) - step.dot(point.gradient + gradient) / 2)
        last = Point(theta, point.value - gain, gradient)
        is_level = abs(steepest_slope(last, self._l1)) <= np.sqrt(self.diagonal) * (1e-10 * sqrt(abs(gain)))
        return last if is_level.all() else None

    def hessian_among(self, among: Array) -> Array | None:
        places = np.searchsorted(self._among, among)
        is_covered = (self._among.take(places, mode="clip") == among).all()
        return self._hessian.take(places, 0).take(places, 1) if is_covered else None

    def _is_stationary(self, point: Point) -> bool:
        return not np.count_nonzero(abs(steepest_slope(point, self._l1)) > (SLACK - 1) * self._l1)

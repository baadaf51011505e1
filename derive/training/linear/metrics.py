"""Models of the loss around a point. Each turns a gradient into a step, from more or less of the Hessian."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Protocol

import numpy as np

from derive.training.linear.activeset import SLACK, sparse_step
from derive.training.linear.search import Point
from derive.training.problem import Array, Vector

_MEMORY = 20  # steps that a quasi-Newton model learns from
_DOUBTFUL = 1e-11  # an eigenvalue of a Hessian with unit diagonal that is mostly rounding error below this
_FLOOR = 1e-14


class Metric(Protocol):
    diagonal: Vector  # of the Hessian
    condition: float  # about how much a step magnifies rounding errors; inf if that is not known

    def step(self, point: Point) -> Vector: ...

    def moved(self, theta: Vector, step: Vector) -> Vector:
        """Where a step leads."""

    def learn(self, old: Point, new: Point) -> None: ...

    def covers(self, point: Point) -> bool:
        """Whether it can move every parameter that has a slope."""

    def is_sure(self, point: Point, tolerance: float) -> bool:
        """Whether a step that gains less than the tolerance proves that little more is to be had."""


def steepest_slope(point: Point, l1: Vector | None) -> Vector:
    """The smallest subgradient, which vanishes at a minimum."""
    if l1 is None:
        return point.gradient
    at_zero = np.sign(point.gradient) * np.maximum(abs(point.gradient) - SLACK * l1, 0)
    return np.where(point.theta == 0, at_zero, point.gradient + l1 * np.sign(point.theta))


def slope_along(step: Vector, point: Point, l1: Vector | None, leaving: bool = False) -> float:
    """The derivative along a step. A parameter at the kink of its penalty counts only if it is leaving."""
    if l1 is None:
        return float(point.gradient @ step)
    signs = np.sign(np.where(point.theta == 0, step * leaving, point.theta))
    return float(np.where((signs == 0) & (l1 > 0), 0, point.gradient + l1 * signs) @ step)


def _inverse_root(matrix: Array) -> tuple[Array, float]:
    """R with RRᵀ = A⁻¹, for A with a unit diagonal, and an estimate of the norm of A⁻¹."""
    with suppress(np.linalg.LinAlgError):
        root = np.linalg.inv(np.linalg.cholesky(matrix)).T
        if (trace := float(np.vdot(root, root))) < 1 / _DOUBTFUL:
            return root, trace
    values, vectors = np.linalg.eigh(np.nan_to_num(matrix, posinf=0, neginf=0))
    values = np.maximum(values, _FLOOR)
    return vectors / np.sqrt(values), float(1 / values[0])


class QuasiNewton:
    """Limited-memory BFGS on top of a factored Hessian."""

    def __init__(self, hessian: Array, in_basis: Callable[[Array], Array] | None = None) -> None:
        """`in_basis` computes BᵀHB afresh from the data. It resolves what rounding hides in H, as a QR would."""
        self.diagonal: Vector = abs(hessian.diagonal())
        self._pairs: deque[tuple[Vector, Vector, float]] = deque(maxlen=_MEMORY)
        scale = np.sqrt(np.where(self.diagonal > 0, self.diagonal, inf))
        root, self.condition = _inverse_root(hessian / scale / scale[:, None])
        self._is_resolved = self.condition < 1 / _DOUBTFUL
        if in_basis and not self._is_resolved:
            values, vectors = np.linalg.eigh(in_basis(root / scale[:, None]))
            kept = values > _DOUBTFUL  # the rest are combinations of columns that vanish
            flat = np.linalg.qr(root @ vectors[:, ~kept])[0]
            root, self._is_resolved = root @ vectors[:, kept] / np.sqrt(values[kept]), True
            root -= flat @ (flat.T @ root)  # or rounding error would pick among the minimisers
        self._root = root / scale[:, None]

    def step(self, point: Point) -> Vector:
        return self._corrected(-point.gradient, lambda vector: self._root @ (vector @ self._root))

    def moved(self, theta: Vector, step: Vector) -> Vector:
        return theta + step

    def learn(self, old: Point, new: Point) -> None:
        step, change = new.theta - old.theta, new.gradient - old.gradient
        if (curvature := float(step @ change)) > 0:
            self._pairs.append((step, change, curvature))

    def covers(self, point: Point) -> bool:
        return True

    def is_sure(self, point: Point, tolerance: float) -> bool:
        return self._is_resolved

    def _corrected(self, vector: Vector, inverse: Callable[[Vector], Vector]) -> Vector:
        """The two-loop recursion (Nocedal and Wright, Numerical Optimization, algorithm 7.4)."""
        weights = []
        for step, change, curvature in reversed(self._pairs):
            weights.append(step @ vector / curvature)
            vector = vector - weights[-1] * change
        vector = inverse(vector)
        for (step, change, curvature), weight in zip(self._pairs, reversed(weights), strict=True):
            vector += (weight - change @ vector / curvature) * step
        return vector


class Diagonal(QuasiNewton):
    """Limited-memory BFGS on top of the Hessian's diagonal. Under an L1 penalty it keeps to one orthant a step."""

    condition = inf

    def __init__(self, diagonal: Vector, l1: Vector | None, l2: Vector, previous: Metric | None) -> None:
        self.diagonal, self._l1, self._l2 = diagonal, l1, l2
        self._inverse = 1 / np.where(diagonal > 0, diagonal, inf)
        self._pairs = previous._pairs if isinstance(previous, Diagonal) else deque(maxlen=_MEMORY // 2)

    def step(self, point: Point) -> Vector:
        slope = steepest_slope(point, self._l1)
        inverse = self._inverse
        if self._pairs:
            _, change, curvature = self._pairs[-1]
            inverse = inverse * (curvature / (change @ (inverse * change) or curvature))
        step = self._corrected(-slope, inverse.__mul__)
        if self._l1 is not None:
            step[(point.theta == 0) & (self._l1 > 0) & (step * slope >= 0)] = 0
        return step

    def moved(self, theta: Vector, step: Vector) -> Vector:
        new = theta + step
        return new if self._l1 is None else np.where((self._l1 > 0) & (new * theta < 0), 0, new)

    def learn(self, old: Point, new: Point) -> None:
        if self._l1 is not None:  # parameters that stay at zero say nothing about the others
            new = new._replace(gradient=np.where((old.theta == 0) & (new.theta == 0), old.gradient, new.gradient))
        super().learn(old, new)

    def is_sure(self, point: Point, tolerance: float) -> bool:
        """A squared penalty bounds the gain. A few parameters without one, such as biases, cannot hide much."""
        slope, ridged = steepest_slope(point, self._l1), self._l2 > 0
        return bool(ridged.mean() >= 0.9 and slope[ridged] @ (slope[ridged] / self._l2[ridged]) <= tolerance)


class Proximal:
    """The Hessian among a working set of parameters, beside the L1 penalty as it is. The others stay at zero."""

    condition = inf

    def __init__(self, hessian: Array, among: Array, l1: Vector) -> None:
        self._hessian, self._among, self._l1 = hessian, among, l1
        self.diagonal = np.zeros_like(l1)
        self.diagonal[among] = hessian.diagonal()

    def step(self, point: Point) -> Vector:
        among, step = self._among, np.zeros_like(point.theta)
        if (abs(steepest_slope(point, self._l1)) > (SLACK - 1) * self._l1).any():
            step[among] = sparse_step(self._hessian, point.gradient[among], point.theta[among], self._l1[among])
        return step

    def moved(self, theta: Vector, step: Vector) -> Vector:
        return theta + step

    def learn(self, old: Point, new: Point) -> None:
        """Nothing: a stale Hessian is replaced."""

    def covers(self, point: Point) -> bool:
        return len(self._among) == len(self._l1) or not np.delete(steepest_slope(point, self._l1), self._among).any()

    def is_sure(self, point: Point, tolerance: float) -> bool:
        return self.covers(point)

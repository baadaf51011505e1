"""The quadratic model of a loss at a point, in the eigenvectors of its Hessian.

The variables are scaled so that the Hessian's rows have size 1, which makes every test independent of units.
Variables that a bound holds in place are left out. For many variables the model covers a Krylov subspace only.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import norm

from derive.arrays import Array, Vector
from derive.optimize.problem import Point, Problem
from derive.optimize.solvers.task import Task

LARGEST_DENSE = 1500  # variables
KRYLOV_SIZE = 80
FLAT = 1e-14  # relative to the largest curvature
TINY = float(np.finfo(float).tiny)


@dataclass(frozen=True)
class Model:
    theta: Vector
    value: float
    directions: Array  # one column for each eigenvector, in the original variables
    curvatures: Vector  # ascending
    slopes: Vector
    size: float  # of θ, in the scaled variables
    jitter: Vector  # how much each slope can change, if each variable changes by its own size
    scale: Vector  # of each variable, which makes the directions orthonormal

    @property
    def is_complete(self) -> bool:
        """Whether it covers every direction. If not, `gap` is only a lower bound."""
        return self.theta.size <= LARGEST_DENSE

    @cached_property
    def tolerance(self) -> float:
        """The smallest change in the loss that exceeds rounding error, in the loss itself or in its terms."""
        return 1e-11 * abs(self.value) + float(np.square(3e-8 * self.size))

    @cached_property
    def _positive_curvatures(self) -> Vector:
        """The absolute curvatures. A zero is replaced by what limits the step to the size of the parameters."""
        held = np.abs(self.slopes) * np.abs(self.directions).max(axis=0) / max(1, np.abs(self.theta).max())
        return np.where(np.abs(self.curvatures) > self._floor, np.abs(self.curvatures), np.maximum(self._floor, held))

    @cached_property
    def _floor(self) -> float:
        return float(FLAT * np.abs(self.curvatures).max(initial=0)) or TINY

    @cached_property
    def is_flat(self) -> Array:
        return np.abs(self.curvatures) <= 1e4 * self._floor

    @cached_property
    def gap(self) -> float:
        """The decrease in the loss that the model predicts at its minimum."""
        return float(self.slopes @ (self.slopes / self._positive_curvatures)) / 2

    def is_stationary(self, slack: float = 0) -> bool:
        """Return whether the predicted decrease is within rounding error, as is each slope that contributes to it."""
        excess = np.maximum(np.abs(self.slopes) - 1e-11 * self.jitter, 0)
        is_level = excess @ (excess / self._positive_curvatures) / 2 <= 1e-11 * abs(self.value) + slack
        return bool(is_level and self.gap <= self.tolerance + slack < np.inf)

    @cached_property
    def _descent_slopes(self) -> Vector:
        """The negated slopes, without the rounding errors that would send a step along a flat valley."""
        is_noise = self.is_flat & (np.abs(self.slopes) <= FLAT * (self.jitter + np.sqrt(abs(self.value))))
        return np.where(is_noise, 0, -self.slopes)

    @cached_property
    def length(self) -> float:
        """The length of the full Newton step, in the scaled variables."""
        return float(norm(self._descent_slopes / self._positive_curvatures, check_finite=False))

    def step(self, radius: float = np.inf) -> Vector:
        """The best step within the radius. Negative curvature counts as positive, so that saddles repel."""
        shifted = self._positive_curvatures
        for _ in range(12):  # Newton's method on 1/length; see Moré and Sorensen, 1983
            length = norm(self._descent_slopes / shifted, check_finite=False)
            if length <= 1.2 * radius:
                break
            shifted = shifted + (length / radius - 1) / ((self._descent_slopes / shifted / length) ** 2 / shifted).sum()
        return self.directions @ (self._descent_slopes / shifted)


def model_at(task: Task, theta: Vector) -> Model | None:
    """Return the quadratic model at a point, or None if the loss or its derivatives are not finite there."""
    value, gradient = task.problem.value_and_gradient(theta)
    free = task.free(Point(theta, value, gradient))
    if not (np.isfinite(value) and np.isfinite(gradient[free]).all()):
        return None
    if theta.size <= LARGEST_DENSE:
        spectrum = _scaled_spectrum(task.problem.hessian(theta)[free][:, free], np.abs(theta[free]))
    else:
        spectrum = _sketched_spectrum(*krylov(task.problem, theta, gradient, free), np.abs(theta[free]))
    if spectrum is None:
        return None
    curvatures, vectors, size, spread, own_scale = spectrum
    directions, scale = np.zeros((theta.size, len(curvatures))), np.ones(theta.size)
    directions[free], scale[free] = vectors, own_scale
    return Model(theta, value, directions, curvatures, gradient[free] @ vectors, size, spread @ np.abs(vectors), scale)


class _Spectrum(NamedTuple):
    curvatures: Vector
    vectors: Array
    size: float
    spread: Vector  # |H| |θ|
    scale: Vector | float = 1.0


def _scaled_spectrum(hessian: Array, magnitudes: Vector) -> _Spectrum | None:
    if not np.isfinite(hessian).all():
        return None
    scale = _equilibrated(hessian)
    curvatures, vectors = np.linalg.eigh(hessian / scale / scale[:, None])
    size = norm(np.sqrt(np.abs(hessian.diagonal())) * magnitudes, check_finite=False)
    return _Spectrum(curvatures, vectors / scale[:, None], size, np.abs(hessian) @ magnitudes, scale)


def _sketched_spectrum(basis: Array, hessian: Array, magnitudes: Vector) -> _Spectrum | None:
    """Return the spectrum of the Hessian in a subspace, whose mean curvature stands in for the diagonal."""
    if not np.isfinite(hessian).all():
        return None
    curvatures, vectors = np.linalg.eigh(hessian)
    mean = np.abs(curvatures).sum() / max(1, len(curvatures))
    return _Spectrum(curvatures, basis @ vectors, np.sqrt(mean) * norm(magnitudes), mean * magnitudes)


def _equilibrated(matrix: Array) -> Vector:
    """A scale for each variable. For a positive semidefinite matrix it is the root of the diagonal."""
    sizes = np.abs(matrix)
    scale = np.sqrt(np.where(sizes.diagonal() > 0, sizes.diagonal(), sizes.max(axis=1, initial=0)))
    scale[scale == 0] = 1
    return np.asarray(scale * np.sqrt((sizes / scale / scale[:, None]).max(axis=1, initial=1)))


def krylov(
    problem: Problem, theta: Vector, gradient: Vector, free: Array, size: int = KRYLOV_SIZE
) -> tuple[Array, Array]:
    """Return an orthonormal Krylov basis, started from the gradient and a random vector, and the Hessian in it.

    The two sequences take turns, so each new vector comes from the last but one. Products with the Hessian are
    differences of gradients.
    """
    random = np.random.default_rng(0)
    spacing, direction = 1e-7 * (np.abs(theta).max() or 1), np.zeros(theta.size)
    basis, images = np.zeros((2, min(size, free.sum()), free.sum()))
    seeds = (gradient[free], np.zeros(free.sum()))  # the second becomes random
    for k in range(len(basis)):
        vector = images[k - 2] if k >= len(seeds) else seeds[k]
        vector = vector / (norm(vector, check_finite=False) or 1) + 1e-12 * random.standard_normal(vector.size)
        for _ in range(2):  # once is not enough when little of the vector is new
            vector = vector - basis.T @ (basis @ vector)
        direction[free] = basis[k] = vector / norm(vector, check_finite=False)
        images[k] = (problem.value_and_gradient(theta + spacing * direction)[1] - gradient)[free] / spacing
    matrix = basis @ images.T
    return basis.T, (matrix + matrix.T) / 2

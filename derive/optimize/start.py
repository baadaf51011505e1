"""Starting points: zero, moved inside the domain, or a small random point if zero is stationary by symmetry."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite

import numpy as np

from derive.arrays import Array, Vector
from derive.errors import DeriveError
from derive.formula.objective import Objective
from derive.optimize.domain import ParameterDomain
from derive.optimize.lowered_problem import is_convex
from derive.optimize.problem import Bounds, Problem


class NoStartError(DeriveError):
    """The loss has no finite value at any start that was tried."""


@dataclass(frozen=True)
class Starts:
    """The starting points for the parameters that the user did not give one."""

    domain: ParameterDomain
    given: Mapping[str, Array]

    def first(self, objective: Objective, problem: Problem, seed: int) -> tuple[Vector, bool]:
        """The default start, and whether it is random."""
        if len(self.given) == len(objective.parameters) and isfinite(problem.value(self._at(0))):
            return self._at(0), False
        for level in (0, 1):
            theta = self._at(level)
            value, gradient = problem.value_and_gradient(theta)
            if isfinite(value) and not np.count_nonzero(np.isinf(gradient)):
                if not self._is_symmetric_point(objective, gradient):
                    return theta, False
                break
        rising = self._with_given(np.linspace(0, 1, self.domain.layout.size))  # thresholds must be in order
        for random in (self.random(seed), self.random(seed, level=1), self.domain.project(rising)):
            if isfinite(problem.value(random)):
                return random, True
        where = "the given start" if self.given else "zero, nor at the other starts tried"
        raise NoStartError(f"the loss is not finite at {where}; check the data, and pass a start inside its domain")

    def random(self, seed: int, level: float = 0) -> Vector:
        """Return a random start. A matrix is scaled by its width, so that a layer shrinks its inputs."""
        generator, layout = np.random.default_rng(seed), self.domain.layout
        noise = generator.standard_normal(layout.size)
        for name, shape in layout.shapes.items():
            spread = shape[-1] ** -0.6 if len(shape) > 1 else 0.25
            noise[layout.slices[name]] *= 0 if name in self.given or name in self.domain.square else spread
        centre, bounds = self._at(level), self.domain.bounds
        noise *= np.minimum(1, (bounds.upper - bounds.lower) / 10)
        return self.domain.project(centre + np.where(centre + noise < bounds.lower, -noise, noise))

    def _at(self, level: float) -> Vector:
        """Return the start with each entry at `level` or a step inside its bounds. An invertible matrix is I."""
        layout = self.domain.layout
        theta = np.full(layout.size, float(level))
        for name in self.domain.square:
            *_, rows, columns = layout.shapes[name]
            layout.split(theta)[name][...] = np.eye(rows, columns)
        if self.domain.is_restricted:
            theta = _moved_inside(theta, self.domain.bounds, avoids_edge=level > 0)
        return self._with_given(theta)

    def _with_given(self, theta: Vector) -> Vector:
        for name, values in self.given.items():
            theta[self.domain.layout.slices[name]] = values.ravel()
        return theta

    def _is_symmetric_point(self, objective: Objective, gradient: Vector) -> bool:
        """Whether symmetry makes the gradient vanish, for all parameters or for a whole array."""
        parts = [gradient[part] for name, part in self.domain.layout.slices.items() if name not in self.given]
        still = [part for part in parts if not np.count_nonzero(abs(part) > 0)]  # nan is no slope either
        is_symmetric = 0 < len(still) == len(parts) or any(part.size > 1 for part in still)
        return is_symmetric and not is_convex(objective)


def _moved_inside(theta: Vector, bounds: Bounds, avoids_edge: bool) -> Vector:
    lower, upper = bounds.lower, bounds.upper
    must_move = (theta <= lower) | (theta >= upper) if avoids_edge else (theta < lower) | (theta > upper)
    nearest = np.clip(theta, lower, upper)
    step = np.minimum((upper - lower) / 2, np.maximum(1, np.abs(nearest)))
    return np.where(must_move, nearest + np.where(nearest == lower, step, -step), theta)

"""Where a fit starts: at zero, moved inside the domain, or at a small random point where zero is a trap."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from derive.errors import DeriveError
from derive.formula.objective import Objective
from derive.training.domain import Domain
from derive.training.problem import Array, Problem, Vector


@dataclass(frozen=True)
class Starts:
    """The starting points for the parameters that the user did not give one."""

    domain: Domain
    given: Mapping[str, Array]

    def first(self, objective: Objective, problem: Problem, seed: int) -> tuple[Vector, bool]:
        """The default start, and whether it is random."""
        if len(self.given) == len(objective.parameters) and np.isfinite(problem.value(self._at(0))):
            return self._at(0), False
        for level in (0, 1):
            theta = self._at(level)
            value, gradient = problem.value_and_gradient(theta)
            if np.isfinite(value) and not np.isinf(gradient).any():
                if not self._is_trap(objective, gradient):
                    return theta, False
                break
        for random in (self.random(seed), self.random(seed, level=1)):
            if np.isfinite(problem.value(random)):
                return random, True
        where = "the given start" if self.given else "zero, nor at the other starts tried"
        raise DeriveError(f"the loss is not finite at {where}; check the data, and pass a start inside its domain")

    def random(self, seed: int, level: float = 0) -> Vector:
        """A matrix is scaled by its number of columns, so that a layer's outputs are smaller than its inputs."""
        generator, layout = np.random.default_rng(seed), self.domain.layout
        noise = layout.flatten(
            generator.standard_normal(shape) * (shape[-1] ** -0.6 if len(shape) > 1 else 0.25)
            * (name not in self.given and name not in self.domain.square)
            for name, shape in layout.shapes.items()
        )  # fmt: skip
        centre, bounds = self._at(level), self.domain.bounds
        noise *= np.minimum(1, (bounds.upper - bounds.lower) / 10)
        return self.domain.project(centre + np.where(centre + noise < bounds.lower, -noise, noise))

    def _at(self, level: float) -> Vector:
        """Every entry at the level, or a step inside its bounds. A matrix that must not be singular is the identity."""
        layout, lower, upper = self.domain.layout, self.domain.bounds.lower, self.domain.bounds.upper
        theta = np.full(layout.size, float(level))
        for name in self.domain.square:
            *_, rows, columns = layout.shapes[name]
            layout.split(theta)[name][...] = np.eye(rows, columns)
        if self.domain.is_restricted:
            is_outside = (theta < lower) | (theta > upper) | (level > 0) & ((theta == lower) | (theta == upper))
            nearest = np.clip(theta, lower, upper)
            step = np.minimum((upper - lower) / 2, np.maximum(1, np.abs(nearest)))
            theta = np.where(is_outside, nearest + np.where(nearest == lower, step, -step), theta)
        for name, values in self.given.items():
            theta[layout.slices[name]] = values.ravel()
        return theta

    def _is_trap(self, objective: Objective, gradient: Vector) -> bool:
        """Whether symmetry makes the gradient vanish, for all parameters or for a whole array."""
        parts = [part for name, part in self.domain.layout.slices.items() if name not in self.given]
        is_still = [not (np.abs(gradient[part]) > 0).any() for part in parts]
        is_array = [part.stop - part.start > 1 for part in parts]
        return bool(parts) and (all(is_still) or any(map(min, is_still, is_array))) and start_matters(objective)


def start_matters(objective: Objective) -> bool:
    """Whether another start may lead to a better optimum."""
    from derive.calculus.convexity import is_convex

    return not is_convex(objective)

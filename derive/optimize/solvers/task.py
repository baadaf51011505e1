"""What the general solvers are given: a problem in a box, and a budget of iterations."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from derive.arrays import Array, Layout, Vector
from derive.optimize.fit import Options, Run
from derive.optimize.problem import Bounds, Point, Problem

MOST_ITERATIONS = 30_000

# What it means when a loss is flat on one side of a point and rises on the other. A smooth loss is still falling,
# by less than rounding. One made of polynomial pieces is truly flat. With other kinks it can be either.
Texture = Literal["smooth", "polynomial pieces", "kinked"]


@dataclass(frozen=True)
class Task:
    problem: Problem
    bounds: Bounds
    start: Vector
    texture: Texture

    def clip(self, theta: Vector) -> Vector:
        return np.minimum(np.maximum(theta, self.bounds.lower), self.bounds.upper)

    def free(self, point: Point) -> Array:
        """Return the mask of the variables that are not held by an active bound."""
        (theta, _, gradient), lower, upper = point, self.bounds.lower, self.bounds.upper
        is_held: Array = (theta <= lower) & (gradient > 0) | (theta >= upper) & (gradient < 0) | (lower == upper)
        return ~is_held


def reach(theta: Vector) -> Vector:
    """Return the typical distance that each parameter may move."""
    return np.abs(theta) + (np.abs(theta).mean() or 1)


class Budget:
    """The iteration limit of one fit, shared by the solvers that run in turn."""

    def __init__(self, run: Run) -> None:
        self._run, self._counter = run, run.iterations(MOST_ITERATIONS)
        self.is_spent = next(self._counter, None) is None

    @classmethod
    def aside(cls) -> "Budget":
        """Return a separate budget for inner iterations, which the fit's history does not show."""
        return cls(Run(Layout({}), Options()))

    def is_crawling(self, own: int) -> bool:
        """Return whether a solver that has made `own` iterations gained almost nothing in the last hundred."""
        history = self._run.history
        return own > 100 and history[-100].value - history[-1].value < 1e-4 * abs(history[-1].value)

    def note(self, value: float) -> None:
        """Count an iteration that ended at this value."""
        self._run.record(value)
        self.is_spent = next(self._counter, None) is None

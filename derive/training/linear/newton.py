"""Newton's method with a line search, for a differentiable row loss beside any L1 penalty.

The Hessian comes from the `Ladder` and is kept, with BFGS corrections, while progress is fast. On a quadratic this is a
direct solve with iterative refinement. The stopping rule is the Newton decrement, which no scaling of X changes.
"""

from collections.abc import Callable, Iterable
from enum import Enum
from math import inf

import numpy as np

from derive.training.linear.asymptotes import has_run_off, levels_off
from derive.training.linear.ladder import Ladder, Rung
from derive.training.linear.metrics import slope_along, steepest_slope
from derive.training.linear.rowsum import RowSum
from derive.training.linear.search import Point, line_search
from derive.training.problem import Vector

TOLERANCE = 1e-12  # of the decrement, relative to the loss
_BOUND = 1e-9  # the same for a proved bound on what is left to gain, and where rounding bars further progress
_PATIENCE = 5  # iterations


class Ending(Enum):
    OPTIMUM = "converged to the minimum"
    NO_MINIMUM = (
        "the loss has no minimum: it keeps falling as the parameters grow, as it does when the classes are "
        "separable; add a penalty"
    )
    STALLED = "stopped where no step lowers the loss, though the gradient is not zero; check the scale of the data"
    LIMIT = "stopped at the iteration limit before reaching the minimum; allow more epochs"


class Newton:
    """One minimisation. `point` is the best so far, and `decrement` twice what the last model hoped to gain."""

    def __init__(self, problem: RowSum, start: Point, ladder: Ladder, tolerance: float = TOLERANCE) -> None:
        self.problem, self.point, self.ladder = problem, start, ladder
        self.decrement = self._stride = inf
        self._first, self._l1 = start.value, problem.penalty.l1
        self._tolerance = tolerance / 1000 if problem.is_quadratic and self._l1 is None else tolerance
        self._patience = _PATIENCE if tolerance <= _BOUND and not problem.is_quadratic else 0
        ladder.begin(problem, start)

    def run(self, iterations: Iterable[int], record: Callable[[float], None] = lambda _: None) -> Ending:
        for _ in iterations:
            ending = self._iterate()
            record(self.point.value)
            if ending:
                return ending
        return Ending.LIMIT

    def _iterate(self) -> Ending | None:
        ladder, size, last = self.ladder, abs(self.point.value), self.decrement
        step = self._proposal()
        is_slow, is_near = self.decrement > 0.1 * last, last < 1e-6 * size
        if ladder.refreshes(self.point, is_slow, is_near):
            step = self._proposal()
        if not np.isfinite(self.decrement + ladder.metric.diagonal.max()):
            return Ending.STALLED
        if self._needs_no_refinement():
            self.point = Point(self.point.theta + step, self.point.value - self.decrement / 2, 0 * step)
            return Ending.OPTIMUM
        if is_slow and self._has_no_minimum(step):
            return Ending.NO_MINIMUM
        noise, bound = self._noise(), max(self._tolerance, _BOUND) * size
        # A constant term makes the loss large, but not its fall; so go on while that is cheap.
        enough = self._tolerance * (size if is_slow else min(size, 1e3 * abs(self._first - self.point.value)))
        is_steady, is_spent = is_near and not is_slow, self.decrement <= 1e-5 * enough + noise
        if self.decrement <= enough + noise and (is_steady or is_spent or self._has_waited()):
            if ladder.metric.is_sure(self.point, bound + noise):
                return self._finish(step, is_steady)
            if ladder.rung > Rung.DIAGONAL or is_spent:
                return None if self._climbs() else self._finish(step)
        if self._advances(step) or self._climbs():
            return None if abs(self.point.theta).max() < 1e200 else Ending.NO_MINIMUM
        return self._finish(step) if self.decrement <= bound + 1e4 * noise else Ending.STALLED

    def _proposal(self) -> Vector:
        step = self.ladder.metric.step(self.point)
        self.decrement = abs(slope_along(step, self.point, self._l1, leaving=True))
        return step

    def _needs_no_refinement(self) -> bool:
        """Whether one step solves a quadratic, and gives its value, to about twelve digits."""
        is_exact = self.problem.is_quadratic and self.ladder.rung is Rung.EXACT
        return is_exact and self.ladder.metric.condition < 1e4 and self.decrement < 1.99 * self.point.value

    def _has_no_minimum(self, step: Vector) -> bool:
        """Look along θ if the loss falls towards zero, and along an exact Newton step that gains little."""
        size = abs(self.point.value)
        if size < 1e-4 * abs(self._first) and levels_off(self.problem, self.point, self.point.theta):
            return True
        is_settled = self.ladder.is_exact and 1e-14 * size < self.decrement < 1e-7 * size
        return is_settled and levels_off(self.problem, self.point, step)

    def _noise(self) -> float:
        """The decrement that rounding the parameters and the gradient would cause."""
        theta = self.point.theta
        return float((1e-30 * self.ladder.metric.diagonal * theta) @ theta) + 1e-28 * abs(self.point.value)

    def _has_waited(self) -> bool:
        """Unless progress is steady, a small decrement may be a pause at a sharp bend. A few more steps will tell."""
        self._patience -= 1
        return self._patience < 0 or self.ladder.rung < Rung.EXACT

    def _climbs(self) -> bool:
        if climbs := self.ladder.climbs(self.point):
            self.decrement = inf
        return climbs

    def _advances(self, step: Vector) -> bool:
        old, ladder = self.point, self.ladder

        def along(length: float) -> tuple[Point, float]:
            ladder.passes += 1
            point = self.problem.at(ladder.metric.moved(old.theta, length * step))
            return point, slope_along(step, point, self._l1)

        is_far = self.decrement > 1e-4 * abs(old.value) or self.problem.loss.is_piecewise
        flatness = None if self._l1 is not None else 0.3 if is_far and ladder.rung > Rung.DIAGONAL else 0.9
        share = self._stride / (abs(step).max() or 1)  # a step that dwarfs the last one runs along a flat piece
        new = line_search(along, old.value, -self.decrement, flatness, share if 0 < share < 1e-3 else 1)
        if new is not None:
            self.point, self._stride = new, float(abs(new.theta - old.theta).max())
            ladder.learn(old, new)
        return new is not None

    def _finish(self, step: Vector, is_steady: bool = False) -> Ending:
        """Take the last small step, without a pass if the model has earned that trust."""
        problem, point = self.problem, self.point
        if self._has_endless_slope() or (self.ladder.rung is Rung.DIAGONAL and has_run_off(problem, point)):
            return Ending.NO_MINIMUM
        theta, slack = self.ladder.metric.moved(point.theta, step), TOLERANCE * abs(point.value)
        is_trusted = problem.is_quadratic or (is_steady and not problem.loss.is_piecewise and self.decrement <= slack)
        last = point._replace(theta=theta) if is_trusted or not step.any() else problem.at(theta)
        if last.value <= point.value + slack:
            self.point = last
        return Ending.OPTIMUM

    def _has_endless_slope(self) -> bool:
        """Whether a slope remains that no step follows, because nothing curves along it."""
        diagonal, allowed = self.ladder.metric.diagonal, 1e-3 * abs(self.point.value) + 1e12 * self._noise()
        unopposed = steepest_slope(self.point._replace(theta=0 * diagonal), self._l1)
        is_steep = abs(unopposed) > np.sqrt(diagonal) * np.sqrt(allowed)
        return bool(is_steep[(diagonal == 0) | self.problem.is_quadratic].any())

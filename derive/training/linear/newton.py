"""Newton's method with a line search, for a differentiable row loss beside any L1 penalty.

The Hessian comes from the `Ladder` and is kept, with BFGS corrections, while progress is fast. On a quadratic this is a
direct solve with iterative refinement. The stopping rule is the Newton decrement, which no scaling of X changes.
"""

from collections.abc import Callable, Iterable
from enum import Enum
from math import inf

import numpy as np

from derive.training.linear.ladder import Ladder, Rung
from derive.training.linear.metrics import Metric, steepest_slope
from derive.training.linear.rowsum import RowSum
from derive.training.linear.search import ROUNDING, Point, line_search
from derive.training.problem import Vector

TOLERANCE = 1e-12  # of the decrement, relative to the loss
_BOUND = 1e-9  # the same for a proved bound on what is left to gain, and where rounding bars further progress
_PATIENCE = 5  # iterations
_FAR = 1000  # steps, at which a loss that has levelled off is taken to have no minimum


class Ending(Enum):
    OPTIMUM = "converged to the minimum"
    NO_MINIMUM = (
        "the loss has no minimum: it keeps falling as the parameters grow, as it does when the classes are "
        "separable; add a penalty"
    )
    STALLED = "stopped where no step lowers the loss, though the gradient is not zero; check the scale of the data"
    LIMIT = "stopped at the iteration limit before reaching the minimum; allow more epochs"


class Newton:
    """One minimisation. `point` is the best so far."""

    def __init__(self, problem: RowSum, start: Point, ladder: Ladder, tolerance: float = TOLERANCE) -> None:
        self.problem, self.point, self._ladder, self._first = problem, start, ladder, start.value
        self._tolerance = tolerance / 1000 if problem.is_quadratic and problem.penalty.l1 is None else tolerance
        self.decrement = self._stride = inf
        self._patience = _PATIENCE if tolerance <= _BOUND and not problem.is_quadratic else 0
        self._build(ladder.affordable(problem, start))

    def run(self, iterations: Iterable[int], record: Callable[[float], None] = lambda _: None) -> Ending:
        for _ in iterations:
            ending = self._iterate()
            record(self.point.value)
            if ending:
                return ending
        return Ending.LIMIT

    def _iterate(self) -> Ending | None:
        step, decrement = self._proposal()
        is_slow = decrement > 0.1 * self.decrement
        if self._refreshes(is_slow):
            step, decrement = self._proposal()
        is_steady = not is_slow and self.decrement < 1e-6 * abs(self.point.value)
        self.decrement = decrement
        if not np.isfinite(decrement + self._metric.diagonal.max()):
            return Ending.STALLED
        if self._is_direct(decrement):
            self.point = Point(self.point.theta + step, self.point.value - decrement / 2, 0 * step)
            return Ending.OPTIMUM
        if is_slow and self._has_no_minimum(step, decrement):
            return Ending.NO_MINIMUM
        size, noise = abs(self.point.value), self._noise()
        # A constant term makes the loss large, but not its fall; so go on while that is cheap.
        enough = self._tolerance * (size if is_slow else min(size, 1e3 * abs(self._first - self.point.value)))
        bound = max(self._tolerance, _BOUND) * size
        if decrement <= enough + noise and (is_steady or decrement <= 1e-6 * enough + noise or self._has_waited()):
            if self._metric.is_sure(self.point, bound + noise):
                return self._finish(step, is_trusted=is_steady and not self.problem.loss.is_piecewise)
            if self.rung > Rung.DIAGONAL or decrement <= 1e-5 * enough + noise:
                return None if self._climbs() else self._finish(step)
        if self._advances(step, decrement) or self._climbs():
            return None if abs(self.point.theta).max(initial=0) < 1e200 else Ending.NO_MINIMUM
        return self._finish(step) if decrement <= bound + 1e4 * noise else Ending.STALLED

    def _is_direct(self, decrement: float) -> bool:
        """Whether one step solves a quadratic to about twelve digits, and so needs no refinement."""
        is_accurate = self.rung is Rung.EXACT and self._metric.condition < 1e4 and decrement < 1.99 * self.point.value
        return self.problem.is_quadratic and is_accurate

    def _has_waited(self) -> bool:
        """Unless progress is steady, a small decrement may be a pause at a sharp bend. A few more steps will tell."""
        self._patience -= 1
        return self._patience < 0 or self.rung < Rung.EXACT

    def _build(self, rung: Rung, previous: Metric | None = None) -> None:
        self._metric = self._ladder.metric(self.problem, self.point, rung, previous)
        self.rung, self._age = rung, 0  # the age counts steps
        self._cost = self._ladder.cost(self.problem, self.point, rung)

    def _proposal(self) -> tuple[Vector, float]:
        step = self._metric.step(self.point)
        return step, abs(self._slope(self.point, step, leaving=True))

    def _slope(self, point: Point, step: Vector, leaving: bool = False) -> float:
        """The derivative along a step. A parameter at the kink of its penalty counts only if it is leaving."""
        l1 = self.problem.penalty.l1
        if l1 is None:
            return float(point.gradient @ step)
        signs = np.sign(np.where(point.theta == 0, step * leaving, point.theta))
        return float(np.where((signs == 0) & (l1 > 0), 0, point.gradient + l1 * signs) @ step)

    def _noise(self) -> float:
        """The decrement that rounding the parameters and the gradient would cause."""
        theta = self.point.theta
        return float((1e-30 * self._metric.diagonal * theta) @ theta) + 1e-28 * abs(self.point.value)

    def _refreshes(self, is_slow: bool) -> bool:
        """Replace the metric if a better or a newer one is worth its cost."""
        if not self._age:
            return False
        is_partial = self.rung > Rung.DIAGONAL and not self._metric.covers(self.point)
        learns = self.problem.penalty.l1 is None or self.problem.is_quadratic
        if not (is_slow or is_partial or (self._cost <= 5 and not learns)):
            return False
        rung = self._ladder.affordable(self.problem, self.point)
        rung = rung if is_partial else max(rung, self.rung)
        is_near = self.decrement < 1e-6 * abs(self.point.value)
        is_urgent = rung is Rung.EXACT and (is_near or not learns or self.problem.loss.is_piecewise)
        is_stale = not self.problem.is_quadratic and (is_urgent or self._age >= self._cost / 2)
        if refreshes := rung != self.rung or is_stale or is_partial:
            self._build(rung, self._metric)
        return refreshes

    def _climbs(self) -> bool:
        """Take the exact Hessian at this point, unless it is in use already or too large."""
        is_fresh = not self._age or self.problem.is_quadratic
        if self.rung is Rung.EXACT and is_fresh and self._metric.covers(self.point):
            return False
        if self._ladder.cost(self.problem, self.point, Rung.EXACT) == inf:
            return False
        self.decrement = inf
        self._build(Rung.EXACT)
        return True

    def _advances(self, step: Vector, decrement: float) -> bool:
        old = self.point

        def along(length: float) -> tuple[Point, float]:
            point = self._at(self._metric.moved(old.theta, length * step))
            return point, self._slope(point, step)

        is_far = decrement > 1e-4 * abs(old.value) or self.problem.loss.is_piecewise
        flatness = 0.3 if is_far and self.rung > Rung.DIAGONAL else 0.9
        share = self._stride / (abs(step).max() or 1)  # a step that dwarfs the last one runs along a flat piece
        length = share if 0 < share < 1e-3 else 1
        new = line_search(along, old.value, -decrement, flatness if self.problem.penalty.l1 is None else None, length)
        if new is not None:
            self.point, self._age, self._stride = new, self._age + 1, float(abs(new.theta - old.theta).max())
            self._metric.learn(old, new)
        return new is not None

    def _finish(self, step: Vector, is_trusted: bool = False) -> Ending:
        """Take the last small step. A slope along which nothing curves, and which no step follows, never ends."""
        point, diagonal = self.point, self._metric.diagonal
        slope = abs(steepest_slope(point, self.problem.penalty.l1))
        allowed = 1e-3 * abs(point.value) + 1e12 * self._noise()
        if (slope > np.sqrt(diagonal) * np.sqrt(allowed))[(diagonal == 0) | self.problem.is_quadratic].any():
            return Ending.NO_MINIMUM
        if self.rung is Rung.DIAGONAL and self._has_run_off():
            return Ending.NO_MINIMUM
        theta = self._metric.moved(point.theta, step)
        is_trusted = (is_trusted and self.decrement <= TOLERANCE * abs(point.value)) or self.problem.is_quadratic
        last = point._replace(theta=theta) if is_trusted or not step.any() else self._at(theta)
        if last.value <= point.value + TOLERANCE * abs(point.value):
            self.point = last
        return Ending.OPTIMUM

    def _has_no_minimum(self, step: Vector, decrement: float) -> bool:
        """Whether the loss levels off far away: along θ if it falls towards zero, or along a step that gains little."""
        size = abs(self.point.value)
        if self.problem.loss.is_piecewise:
            return False
        if size < 1e-4 * abs(self._first) and self._levels_off(self.point.theta):
            return True
        is_settled = self.rung is Rung.EXACT and not self._age and 1e-14 * size < decrement < 1e-7 * size
        return is_settled and self._levels_off(step)

    def _has_run_off(self) -> bool:
        """The same without a Hessian: whether parameters that have lost their curvature can go on growing."""
        problem, (theta, value, _) = self.problem, self.point
        if problem.loss.is_piecewise or problem.penalty.l1 is not None or problem.penalty.l2.all():
            return False
        is_flat = problem.diagonal(theta, 0) < 1e-6 * problem.diagonal(0 * theta, 0)
        return bool(is_flat.any()) and self._at(theta + _FAR * theta * is_flat).value <= value + ROUNDING * abs(value)

    def _levels_off(self, direction: Vector) -> bool:
        far = self._at(self.point.theta + _FAR * direction)
        fall, slope = self.point.value - far.value, _FAR * self._slope(far, direction)
        return fall > 0 and -0.01 * fall <= slope <= min(0.01 * fall, 1e-9 * abs(far.value))

    def _at(self, theta: Vector) -> Point:
        self._ladder.passes += 1
        return self.problem.at(theta)

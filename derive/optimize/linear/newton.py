"""Newton's method with a line search, for a differentiable row loss beside any L1 penalty.

The Hessian comes from the `HessianPolicy` and is kept, with BFGS corrections, while progress is fast. On a quadratic
this is a direct solve with iterative refinement. The stopping rule is the Newton decrement, which no scaling of X
changes.
"""

from collections.abc import Callable, Iterable
from math import inf, isfinite

from derive.arrays import Vector
from derive.optimize.fit import Outcome
from derive.optimize.line_search import Trial, line_search
from derive.optimize.linear.asymptotes import has_endless_slope, has_run_off, levels_off
from derive.optimize.linear.hessian_policy import HessianPolicy, Rung
from derive.optimize.linear.metrics import slope_along
from derive.optimize.problem import Point

TOLERANCE = 1e-12  # of the decrement, relative to the loss
_BOUND = 1e-9  # the same for a proved bound on what is left to gain, and where rounding bars further progress
_PATIENCE = 5  # iterations
_SURPRISE = 100  # a factor by which a decrement or a step misses what the model foretold


class Newton:
    """One minimisation. `point` is the best so far, and `decrement` twice what the last model hoped to gain."""

    def __init__(self, policy: HessianPolicy, start: Point, tolerance: float = TOLERANCE) -> None:
        self.policy, self.problem, self.point = policy, policy.problem, start
        self.decrement = self._stride = inf
        self._first, self._l1 = start.value, self.problem.penalty.l1
        self._tolerance = tolerance / 1000 if self.problem.is_quadratic and self._l1 is None else tolerance
        self._patience = _PATIENCE if tolerance <= _BOUND and not self.problem.is_quadratic else 0
        self._calm = 0  # iterations in a row whose decrement was within the tolerance
        self._stumbles = 0  # steps of the exact Hessian that were far too long
        self._is_erratic = False  # the curvature has changed abruptly, so that no fall in the decrement is trusted

    def run(self, iterations: Iterable[int], record: Callable[[float], None] = lambda _: None) -> Outcome:
        for _ in iterations:
            outcome = Outcome.OPTIMUM if self._solves_directly() else self._iterate()
            record(self.point.value)
            if outcome:
                return outcome
        return Outcome.UNFINISHED

    @property
    def _is_wary(self) -> bool:
        """Whether a surprise is the loss's doing and not the metric's, and the tolerance tight enough to mind it."""
        return self.policy.rung is Rung.EXACT and self._patience > 0

    def _solves_directly(self) -> bool:
        """Go to the minimum of a quadratic, unless it needs refining or most digits of its value have cancelled."""
        if not (self.problem.is_quadratic and self.policy.is_convex and self.policy.rung is Rung.EXACT):
            return False
        last = self.policy.metric.minimum(self.point)
        if last is None or not 0.005 * abs(self.point.value) < abs(last.value) < inf:
            return False
        self.point = last
        return True

    def _iterate(self) -> Outcome | None:
        policy, size, last = self.policy, abs(self.point.value), self.decrement
        step = self._proposal()
        self._is_erratic |= self._is_wary and self.decrement > _SURPRISE * last
        is_slow, is_near = self._is_erratic or self.decrement > 0.1 * last, last < 1e-6 * size
        if policy.refreshes(self.point, is_slow, is_near):
            step = self._proposal()
        noise = self._noise()
        if not isfinite(self.decrement + noise):
            return Outcome.SHORT
        if is_slow and self._has_no_minimum(step):
            return Outcome.NO_OPTIMUM
        bound = max(self._tolerance, _BOUND) * size
        # A constant term makes the loss large, but not its fall; so go on while that is cheap.
        enough = self._tolerance * (size if is_slow else min(size, 1e3 * abs(self._first - self.point.value)))
        is_steady, is_spent = is_near and not is_slow, self.decrement <= 1e-5 * enough + noise
        self._calm = self._calm + 1 if self.decrement <= enough + noise else 0
        if self._calm and policy.damping and self._climbs():
            return None
        if self._calm and (is_steady or is_spent or self._has_waited()):
            if policy.metric.is_sure(self.point, bound + noise):
                return self._finish(step, noise, is_steady)
            if policy.rung > Rung.DIAGONAL or is_spent:
                return None if self._climbs() else self._finish(step, noise)
        if self._advances(step):
            return None if self._stride < 1e200 else Outcome.NO_OPTIMUM
        if self._climbs():
            return None
        return self._finish(step, noise) if self.decrement <= bound + 1e4 * noise else Outcome.SHORT

    def _proposal(self) -> Vector:
        step = self.policy.metric.step(self.point)
        self.decrement = abs(slope_along(step, self.point, self._l1, leaving=True))
        return step

    def _has_no_minimum(self, step: Vector) -> bool:
        """Look along θ if the loss falls towards zero, and along an exact Newton step that gains little."""
        size = abs(self.point.value)
        if size < 1e-4 * abs(self._first) and levels_off(self.problem, self.point, self.point.theta):
            return True
        is_settled = self.policy.is_exact and 1e-14 * size < self.decrement < 1e-7 * size
        return is_settled and levels_off(self.problem, self.point, step)

    def _noise(self) -> float:
        """The decrement that rounding the parameters and the gradient would cause."""
        errors = 1e-15 * self.point.theta
        return float((self.policy.metric.diagonal * errors).dot(errors)) + 1e-28 * abs(self.point.value)

    def _has_waited(self) -> bool:
        """Unless progress is steady, a small decrement may be a pause at a sharp bend. A few more steps will tell."""
        return self._calm > self._patience or self.policy.rung < Rung.EXACT

    def _climbs(self) -> bool:
        if climbs := self.policy.climbs(self.point):
            self.decrement = inf
        return climbs

    def _advances(self, step: Vector) -> bool:
        old, policy = self.point, self.policy

        def along(length: float) -> Trial:
            policy.passes += 1
            point = self.problem.at(policy.metric.moved(old.theta, step if length == 1 else length * step))
            return Trial(length, point, slope_along(step, point, self._l1))

        reach = float(abs(step).max())
        share = self._stride / (reach or 1)  # a step that dwarfs the last one runs along a flat piece
        found = line_search(along, Trial(0, old, -self.decrement), share if 0 < share < 1e-3 else 1, self._flatness())
        if found is None:
            return False
        self.point, self._stride = found.point, found.length * reach
        policy.learn(old, found.point)
        if found.length < 1 / _SURPRISE and self._is_wary:
            self._stumble()
        return True

    def _stumble(self) -> None:
        """Once is a poor start. More often, the loss bends sharply between flat stretches, and damping smooths it."""
        self._stumbles += 1
        if self._stumbles == 2:
            self._is_erratic, self.policy.damping = True, 1.0

    def _flatness(self) -> float | None:
        """A careful search pays where a dear metric is far from the truth."""
        if self._l1 is not None:
            return None
        is_far = self.decrement > 1e-4 * abs(self.point.value) or self.problem.loss.is_piecewise
        return 0.3 if is_far and self.policy.rung > Rung.DIAGONAL else 0.9

    def _finish(self, step: Vector, noise: float, is_steady: bool = False) -> Outcome:
        """Take the last small step, without a pass if the model has earned that trust."""
        problem, point, metric = self.problem, self.point, self.policy.metric
        if has_endless_slope(problem, point, metric.diagonal, noise):
            return Outcome.NO_OPTIMUM
        if self.policy.rung is Rung.DIAGONAL and has_run_off(problem, point):
            return Outcome.NO_OPTIMUM
        theta, slack = metric.moved(point.theta, step), TOLERANCE * abs(point.value)
        is_trusted = problem.is_quadratic or (is_steady and not problem.loss.is_piecewise and self.decrement <= slack)
        last = Point(theta, point.value, point.gradient) if is_trusted or not step.any() else problem.at(theta)
        if last.value <= point.value + slack:
            self.point = last
        return Outcome.OPTIMUM

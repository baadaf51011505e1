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
from derive.optimize.linear.hessian_policy import HessianLevel, HessianPolicy
from derive.optimize.linear.metrics import slope_along
from derive.optimize.problem import Point

TOLERANCE = 1e-12  # of the decrement, relative to the loss
_BOUND = 1e-9  # the same for a proved bound on what is left to gain, and where rounding bars further progress
_PATIENCE = 5  # iterations
_MODEL_ERROR = 100  # a factor by which a decrement or a step differs from the model's prediction


class Newton:
    """One minimisation. `point` is the best so far, and `decrement` twice the gain that the last model predicted."""

    def __init__(self, policy: HessianPolicy, start: Point, tolerance: float = TOLERANCE) -> None:
        self.policy, self.problem, self.point = policy, policy.problem, start
        self.decrement = self._last_step_size = inf
        self._initial_value, self._l1 = start.value, self.problem.penalty.l1
        self._tolerance = tolerance / 1000 if self.problem.is_quadratic and self._l1 is None else tolerance
        self._patience = _PATIENCE if tolerance <= _BOUND and not self.problem.is_quadratic else 0
        self._small_decrements = 0  # iterations in a row whose decrement was within the tolerance
        self._overshoots = 0  # steps of the exact Hessian that were far too long
        self._has_curvature_jumps = False  # if so, no fall in the decrement is trusted

    def run(self, iterations: Iterable[int], record: Callable[[float], None] = lambda _: None) -> Outcome:
        for _ in iterations:
            outcome = Outcome.OPTIMUM if self._solve_directly() else self._iterate()
            record(self.point.value)
            if outcome:
                return outcome
        return Outcome.UNFINISHED

    @property
    def _monitors_model(self) -> bool:
        """Whether poor predictions matter: the Hessian is exact, so the loss causes them, and the tolerance tight."""
        return self.policy.level is HessianLevel.EXACT and self._patience > 0

    def _solve_directly(self) -> bool:
        """Jump to the minimum of a quadratic. Return False if it needs refining, or its value cancels too much."""
        if not (self.problem.is_quadratic and self.policy.is_convex and self.policy.level is HessianLevel.EXACT):
            return False
        last = self.policy.metric.minimum(self.point)
        if last is None or not 0.005 * abs(self.point.value) < abs(last.value) < inf:
            return False
        self.point = last
        return True

    def _iterate(self) -> Outcome | None:
        policy, size, last = self.policy, abs(self.point.value), self.decrement
        step = self._newton_step()
        self._has_curvature_jumps |= self._monitors_model and self.decrement > _MODEL_ERROR * last
        is_slow, is_near = self._has_curvature_jumps or self.decrement > 0.1 * last, last < 1e-6 * size
        if policy.refresh(self.point, is_slow, is_near):
            step = self._newton_step()
        noise = self._noise()
        if not isfinite(self.decrement + noise):
            return Outcome.SHORT
        if is_slow and self._has_no_minimum(step):
            return Outcome.NO_OPTIMUM
        bound = max(self._tolerance, _BOUND) * size
        # A constant term makes the loss large, but not its fall; so go on while that is cheap.
        enough = self._tolerance * (size if is_slow else min(size, 1e3 * abs(self._initial_value - self.point.value)))
        is_steady, is_spent = is_near and not is_slow, self.decrement <= 1e-5 * enough + noise
        self._small_decrements = self._small_decrements + 1 if self.decrement <= enough + noise else 0
        if self._small_decrements and policy.damping and self._upgrade_hessian():
            return None
        if self._small_decrements and (is_steady or is_spent or self._is_patience_spent()):
            if policy.metric.is_sure(self.point, bound + noise):
                return self._finish(step, noise, is_steady)
            if policy.level > HessianLevel.DIAGONAL or is_spent:
                return None if self._upgrade_hessian() else self._finish(step, noise)
        if self._line_search(step):
            return None if self._last_step_size < 1e200 else Outcome.NO_OPTIMUM
        if self._upgrade_hessian():
            return None
        return self._finish(step, noise) if self.decrement <= bound + 1e4 * noise else Outcome.SHORT

    def _newton_step(self) -> Vector:
        step = self.policy.metric.step(self.point)
        self.decrement = abs(slope_along(step, self.point, self._l1, leaving=True))
        return step

    def _has_no_minimum(self, step: Vector) -> bool:
        """Test for an asymptote: along θ if the loss nears zero, and along an exact Newton step that gains little."""
        size = abs(self.point.value)
        if size < 1e-4 * abs(self._initial_value) and levels_off(self.problem, self.point, self.point.theta):
            return True
        is_settled = self.policy.is_exact and 1e-14 * size < self.decrement < 1e-7 * size
        return is_settled and levels_off(self.problem, self.point, step)

    def _noise(self) -> float:
        """The decrement that rounding the parameters and the gradient would cause."""
        errors = 1e-15 * self.point.theta
        return float((self.policy.metric.diagonal * errors).dot(errors)) + 1e-28 * abs(self.point.value)

    def _is_patience_spent(self) -> bool:
        """Return whether the decrement has stayed small for long enough not to be a pause at a sharp bend."""
        return self._small_decrements > self._patience or self.policy.level < HessianLevel.EXACT

    def _upgrade_hessian(self) -> bool:
        if upgraded := self.policy.upgrade_to_exact(self.point):
            self.decrement = inf
        return upgraded

    def _line_search(self, step: Vector) -> bool:
        old, policy = self.point, self.policy

        def along(length: float) -> Trial:
            policy.passes += 1
            point = self.problem.at(policy.metric.moved(old.theta, step if length == 1 else length * step))
            return Trial(length, point, slope_along(step, point, self._l1))

        reach = float(abs(step).max())
        share = self._last_step_size / (reach or 1)  # a step that dwarfs the last one runs along a flat piece
        found = line_search(along, Trial(0, old, -self.decrement), share if 0 < share < 1e-3 else 1, self._flatness())
        if found is None:
            return False
        self.point, self._last_step_size = found.point, found.length * reach
        policy.learn(old, found.point)
        if found.length < 1 / _MODEL_ERROR and self._monitors_model:
            self._note_overshoot()
        return True

    def _note_overshoot(self) -> None:
        """Count a step that was far too long, and turn on damping at the second.

        One may be due to a poor start. More mean that the loss bends sharply between flat regions.
        """
        self._overshoots += 1
        if self._overshoots == 2:
            self._has_curvature_jumps, self.policy.damping = True, 1.0

    def _flatness(self) -> float | None:
        """Return the line search's bound on the slope. It is tight where a costly Hessian models the loss poorly."""
        if self._l1 is not None:
            return None
        is_far = self.decrement > 1e-4 * abs(self.point.value) or self.problem.loss.is_piecewise
        return 0.3 if is_far and self.policy.level > HessianLevel.DIAGONAL else 0.9

    def _finish(self, step: Vector, noise: float, is_steady: bool = False) -> Outcome:
        """Rule out asymptotes, then take the last small step, without a pass if the model has been accurate."""
        problem, point, metric = self.problem, self.point, self.policy.metric
        if has_endless_slope(problem, point, metric.diagonal, noise):
            return Outcome.NO_OPTIMUM
        if self.policy.level is HessianLevel.DIAGONAL and has_run_off(problem, point):
            return Outcome.NO_OPTIMUM
        theta, slack = metric.moved(point.theta, step), TOLERANCE * abs(point.value)
        is_trusted = problem.is_quadratic or (is_steady and not problem.loss.is_piecewise and self.decrement <= slack)
        last = Point(theta, point.value, point.gradient) if is_trusted or not step.any() else problem.at(theta)
        if last.value <= point.value + slack:
            self.point = last
        return Outcome.OPTIMUM

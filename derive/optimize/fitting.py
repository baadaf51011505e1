"""Run one fit: by the fast path if the loss has linear scores, and otherwise by the general solvers."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from derive.arrays import Array, Vector
from derive.binding.bind import Binding
from derive.binding.signature import signature
from derive.errors import DeriveError
from derive.formula.nodes import Formula
from derive.latex.printer import text
from derive.optimize.domain import ParameterDomain
from derive.optimize.fit import DESCENTS, Fit, Options, Outcome, Run
from derive.optimize.knots import moves_an_outlying_kink
from derive.optimize.linear import LinearProblem, recognise
from derive.optimize.log_product import as_written, negative_logarithm
from derive.optimize.lowered_problem import LoweredProblem, is_convex
from derive.optimize.plateau import flat_moves, is_exact_fit, is_saturated
from derive.optimize.problem import Problem
from derive.optimize.runaway import runs_to_edge, runs_to_infinity, runs_to_singularity
from derive.optimize.solvers.augmented_lagrangian import Constrained
from derive.optimize.solvers.choice import Minimiser
from derive.optimize.solvers.descent import Descent
from derive.optimize.solvers.kink_removal import texture
from derive.optimize.solvers.rows import RowProblem
from derive.optimize.solvers.task import Budget, Task
from derive.optimize.start import NoStartError, Starts

RESTARTS = 5
RESTART_WORK = 2 * 10**6  # iterations × parameters × entries of the data


class Compiled:
    """A loss with all its sizes known. Nothing is derived or compiled before it is needed."""

    def __init__(self, binding: Binding) -> None:
        self.binding, self.objective = binding, binding.signature.objective

    @cached_property
    def problem(self) -> Problem:
        return self._fast or self._general

    @cached_property
    def _fast(self) -> LinearProblem | None:
        return recognise(self.binding)

    @cached_property
    def _general(self) -> LoweredProblem:
        return LoweredProblem(self.objective, self.binding.dense(), self.binding.layout)

    def with_body(self, body: Formula) -> "Compiled":
        """Return another loss of the same parameters, on the same data."""
        return Compiled(replace(self.binding, signature=signature(replace(self.objective, body=body))))

    @np.errstate(all="ignore")
    def fit(self, given: Mapping[str, Array], options: Options) -> Fit:
        is_literal = options.rate or options.min_change  # these speak of the loss as it is written
        if not is_literal and (logarithm := negative_logarithm(self.objective)):
            with suppress(NoStartError):  # the product may be negative there
                return as_written(self.with_body(logarithm).fit(given, options))
        fit = self._fit(given, options)
        if fit.message == Outcome.NO_OPTIMUM.value and self._fast and self._fast.has_separable_form():
            return replace(fit, message=Outcome.SEPARATION.value)
        return fit

    def _fit(self, given: Mapping[str, Array], options: Options) -> Fit:
        domain = ParameterDomain(self.binding)
        starts = Starts(domain, given)
        start, is_random = starts.first(self.objective, self.problem, options.seed)
        domain.require(start)
        run = Run(self.binding.layout, options)
        if options.solver in DESCENTS:
            return self._descend(domain, start, run)
        is_free = options.solver != "lbfgs" and not domain.is_restricted
        if is_free and self._fast and (fit := self._fast.solve(start, run)):
            is_global = fit.solver == "multipliers" or self._fast.is_convex
            fit = fit if is_global else self._unless_on_plateau(fit, domain)
            return fit if options.solver == "auto" else replace(fit, solver=options.solver)
        fit = self._minimise(domain, start, options)
        is_doubtful = is_random or not (fit.converged or given or is_convex(self.objective))
        return self._restarted(fit, starts, options) if is_doubtful and options.epochs is None else fit

    def _restarted(self, fit: Fit, starts: Starts, options: Options) -> Fit:
        """Return the best of the fit and a few random restarts, until an optimum is confirmed or work runs out.

        An optimum is confirmed by being found twice, or by a loss of zero.
        """
        entries = sum(map(np.size, self.binding.values.values()))
        spent, margin, values = fit.iterations, 1e-9 * abs(fit.history[0].value), [0.0, fit.value]
        for attempt in range(1, RESTARTS + 1):
            is_confirmed = fit.converged and sum(abs(value - fit.value) <= margin for value in values) > 1
            if is_confirmed or spent * self.binding.layout.size * entries > RESTART_WORK:
                break
            other = self._minimise(starts.domain, starts.random(options.seed + attempt), options)
            spent, values = spent + other.iterations, [*values, other.value]
            if starts.domain.couplings and other.converged != fit.converged:  # breaking them can lower the loss
                fit = other if other.converged else fit
            elif other.value < fit.value + (margin if other.converged > fit.converged else -margin):
                fit = other
        return fit

    def _descend(self, domain: ParameterDomain, start: Vector, run: Run) -> Fit:
        if domain.couplings:
            raise DeriveError(f"{run.options.solver} cannot honour {text(domain.couplings[0])}; use the default solver")
        is_batch = run.options.solver == "gd"
        problem = self._fast.for_many_epochs() if self._fast and is_batch else self.problem
        task = Task(domain.symmetrised(domain.guarded(problem)), domain.bounds, start, texture(self.objective))
        rows = None if is_batch else (self._fast or RowProblem(self._general, start))
        descent = Descent(task, run, domain.project, rows)
        fit = self._unless_on_plateau(descent.fit(), domain, descent.shift)
        objection = fit.converged and self._objection(self.binding.layout.flatten(fit.params.values()), domain)
        return fit.rejected(objection) if objection else fit

    def _minimise(self, domain: ParameterDomain, start: Vector, options: Options) -> Fit:
        run = Run(self.binding.layout, options)
        run.record(self.problem.value(start))
        minimiser = Minimiser(self.objective, self.problem, domain, lambda: self._general.values, options.solver)
        solver = Constrained(minimiser) if domain.couplings else minimiser
        theta, outcome, method, shift = solver.minimise(start, Budget(run))
        objection = self._objection(theta, domain, outcome)
        message = objection or f"{outcome.value} at iteration {run.steps}"
        value = self.problem.value(theta)
        fit = run.finish(theta, value, solver=method, converged=not objection, message=message, shift=shift)
        return self._unless_on_plateau(fit, domain, shift)

    def _unless_on_plateau(self, fit: Fit, domain: ParameterDomain, shift: Vector | None = None) -> Fit:
        """Return the fit, rejected if the loss is flat there only by saturation, or by a kink outside the data."""
        if not fit.converged:
            return fit
        theta = self.binding.layout.flatten(fit.params.values())
        moves = flat_moves(self.problem, domain.project, theta, shift)
        if (not moves and shift is None) or (self._fast.is_convex if self._fast else is_convex(self.objective)):
            return fit
        if is_exact_fit(self.objective, fit.value, fit.history[0].value):
            return fit
        is_plateau = any(is_saturated(self._general, theta, move) for move in moves) or (
            shift is not None and moves_an_outlying_kink(self._general, theta, shift)
        )
        return fit.rejected(Outcome.PLATEAU.value) if is_plateau else fit

    def _objection(self, theta: Vector, domain: ParameterDomain, outcome: Outcome = Outcome.OPTIMUM) -> str | None:
        """Return why the point is not an optimum inside the domain, with advice, or None if it is one."""
        may_level_off = outcome in (Outcome.OPTIMUM, Outcome.SHORT) and texture(self.objective) != "polynomial pieces"
        for fact, edge in domain.open_edges():
            if not (theta - edge).all() or (may_level_off and runs_to_edge(self.problem, theta, edge)):
                advice = "allow equality, or add a penalty"
                return f"found no optimum with {text(fact)}: the loss improves up to the edge; {advice}"
        is_unbounded = np.isinf(np.where(theta > 0, domain.bounds.upper, domain.bounds.lower))
        if may_level_off and not domain.couplings and runs_to_infinity(self.problem, theta, is_unbounded):
            return str(Outcome.NO_OPTIMUM.value)
        if may_level_off and runs_to_singularity(self.problem, theta):
            return str(Outcome.SINGULARITY.value)
        if outcome is not Outcome.OPTIMUM:
            return str(outcome.value)
        try:
            domain.require(theta)
        except DeriveError as error:
            return f"the optimum lies outside the domain: {error}"
        return None

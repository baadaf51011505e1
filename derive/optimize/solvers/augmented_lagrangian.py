"""Equality and inequality constraints on the parameters, by the augmented Lagrangian method.

Each stage minimises the loss plus ½ρ‖c + u‖² for a constraint c = 0, or ½ρ‖max(c + u, 0)‖² for c ≤ 0, and then adds
c to the shift u. Where a stage ends at a minimum that leaves u as it was, that is a minimum under the constraints
(Nocedal and Wright, Numerical Optimization, chapter 17).
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from derive.arrays import Array, Vector
from derive.binding.signature import signature
from derive.formula import nodes as n
from derive.formula.nodes import Compare, Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import fresh, names
from derive.optimize.fit import Ending, Outcome
from derive.optimize.lowered_problem import LoweredProblem
from derive.optimize.solvers.choice import Minimiser, Result
from derive.optimize.solvers.task import Budget, reach

TOLERANCE = 1e-11  # of a constraint, relative to the size of its terms
_STAGES = 30
_FAILURES = 3  # stages that end at no minimum


class _Term(NamedTuple):
    relation: str
    excess: Formula  # c
    shift: Symbol
    rho: Symbol

    @property
    def penalty(self) -> Formula:
        shifted = self.excess + self.shift
        shifted = shifted if self.relation == "=" else n.call("relu", shifted)
        return self.rho * (n.Dot(shifted, shifted) if shifted.shape else shifted**2) / 2


def _terms(objective: Objective, couplings: Iterable[Compare]) -> Iterator[_Term]:
    taken = names(objective.body, *objective.parameters, *objective.facts)
    for fact in couplings:
        excess = fact.right - fact.left if ">" in fact.relation else fact.left - fact.right
        term = _Term(fact.relation, excess, fresh(taken, "u", excess.shape), fresh(taken, "r"))
        taken |= {term.shift.name, term.rho.name}
        yield term


class _Constraint:
    """One constraint with its shift u and penalty parameter ρ, chosen so that the penalty varies by about `scale`."""

    def __init__(self, term: _Term, data: LoweredProblem, theta: Vector, scale: float) -> None:
        self.term, self._data, self._excess = term, data, data.compiled(term.excess)
        self._size, self._violation = self._sensitivity(theta, reach(theta)), np.inf
        self.shift = np.zeros(self._at(theta).shape)
        self.rho = 10 * scale / (self._size**2 or 1)

    @property
    def is_on_open_edge(self) -> bool:
        return self.term.relation in ("<", ">") and bool(self.shift.any())

    def increase_rho(self, factor: float) -> None:
        """Multiply ρ by the factor, keeping the multiplier ρu unchanged."""
        self.rho, self.shift = self.rho * factor, self.shift / factor

    def adjust(self, theta: Vector) -> bool:
        """Update the multiplier after a stage. Return whether the constraint is met."""
        excess = self._at(theta)
        change = excess if self.term.relation == "=" else np.maximum(excess, -self.shift)
        violation, noise = np.abs(change).max(), 1e-14 * np.abs(self.shift).max() + 1e-24 * self._size
        is_met = violation <= TOLERANCE * self._sensitivity(theta, np.abs(theta)) + noise
        self.shift = self.shift + change
        if not is_met and violation > 0.1 * self._violation:
            self.increase_rho(10)
        self._violation = violation
        return bool(is_met)

    def _at(self, theta: Vector) -> Array:
        return np.asarray(self._excess(self._data.at(theta))[0], dtype=np.float64)

    def _sensitivity(self, theta: Vector, span: Vector) -> float:
        return _variation(self._at, theta, 1e-3 * span) / 1e-3


class Constrained:
    """A minimiser that also honours the constraints that couple parameters. The start may be infeasible."""

    def __init__(self, inner: Minimiser) -> None:
        self._inner, self._loss, domain = inner, inner.problem.value, inner.domain
        self._terms = list(_terms(inner.objective, domain.couplings))
        self._penalty = n.add(term.penalty for term in self._terms)
        # Derivatives are simplified by the facts, and the stages visit points where the couplings do not hold.
        facts = (*signature(inner.objective).assumptions, *domain.facts)
        self._data = LoweredProblem(replace(inner.objective, facts=facts), inner.values(), domain.layout)

    def minimise(self, start: Vector, budget: Budget) -> Result:
        """Minimise from `start`, and if that fails, from a feasible point.

        The feasible point is found first, since only there can the constraints be scaled against the loss.
        """
        feasible = self._stage(self._penalty, self._constraints(start, 1), start).theta
        scale = _variation(self._loss, feasible, reach(feasible)) or _variation(self._loss, start, reach(start)) or 1
        theta, outcome, shift = self._outer_loop(start, self._constraints(feasible, scale), budget)
        if outcome is not Outcome.OPTIMUM and not budget.is_spent and np.isfinite(self._loss(feasible)):
            theta, outcome, shift = self._outer_loop(feasible, self._constraints(feasible, 100 * scale), budget)
        return Result(theta, outcome, "multipliers", shift)

    def _outer_loop(self, start: Vector, constraints: list[_Constraint], budget: Budget) -> Ending:
        body, theta, failures = self._data.objective.body + self._penalty, start, 0
        for _ in range(_STAGES):
            if budget.is_spent:
                return Ending(theta, Outcome.UNFINISHED)
            # The barrier that keeps a matrix definite cannot start from the edge, where the last stage may have ended.
            found, outcome, _, shift = self._stage(body, constraints, start if self._inner.domain.definite else theta)
            failures += outcome is not Outcome.OPTIMUM
            if failures == _FAILURES:
                return Ending(theta, outcome)
            if outcome in (Outcome.NO_OPTIMUM, Outcome.UNDEFINED):  # the penalty may be too weak to hold the loss
                for constraint in constraints:
                    constraint.increase_rho(100)
                continue
            theta = found
            budget.note(self._loss(theta))
            unmet = [constraint for constraint in constraints if not constraint.adjust(theta)]
            if not unmet:
                is_on_edge = any(constraint.is_on_open_edge for constraint in constraints)
                return Ending(theta, Outcome.EDGE if is_on_edge else outcome, shift)
        return Ending(theta, Outcome.INFEASIBLE)

    def _constraints(self, theta: Vector, scale: float) -> list[_Constraint]:
        return [_Constraint(term, self._data, theta, scale) for term in self._terms]

    def _stage(self, body: Formula, constraints: list[_Constraint], start: Vector) -> Result:
        objective, values = replace(self._data.objective, body=body), dict(self._data.values)
        for constraint in constraints:
            term = constraint.term
            values |= {term.shift.name: constraint.shift, term.rho.name: np.float64(constraint.rho)}
        problem = LoweredProblem(objective, values, self._data.layout)
        minimiser = replace(self._inner, objective=objective, problem=problem, values=lambda: values)
        return minimiser.minimise(start, Budget.aside())


def _variation(function: Callable[[Vector], Any], theta: Vector, span: Vector) -> float:
    """The largest finite change over a few moves within the span."""
    shares = np.random.default_rng(0).uniform(-1, 1, theta.size)
    changes = [np.abs(function(theta + share * span) - function(theta)) for share in (1, shares, -shares)]
    return float(np.nan_to_num(changes, posinf=0).max())

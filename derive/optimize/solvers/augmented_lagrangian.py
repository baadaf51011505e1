"""Equations and inequalities among the parameters, by the method of multipliers.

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
    stiffness: Symbol

    @property
    def penalty(self) -> Formula:
        strain = self.excess + self.shift
        strain = strain if self.relation == "=" else n.call("relu", strain)
        return self.stiffness * (n.Dot(strain, strain) if strain.shape else strain**2) / 2


def _terms(objective: Objective, constraints: Iterable[Compare]) -> Iterator[_Term]:
    taken = names(objective.body, *objective.parameters, *objective.facts)
    for fact in constraints:
        excess = fact.right - fact.left if ">" in fact.relation else fact.left - fact.right
        term = _Term(fact.relation, excess, fresh(taken, "u", excess.shape), fresh(taken, "r"))
        taken |= {term.shift.name, term.stiffness.name}
        yield term


class _Spring:
    """One constraint, with the state of its penalty. Around `theta`, that changes about as much as `scale`."""

    def __init__(self, term: _Term, data: LoweredProblem, theta: Vector, scale: float) -> None:
        self.term, self._data, self._excess = term, data, data.compiled(term.excess)
        self._size, self._miss = self._sensitivity(theta, reach(theta)), np.inf
        self.shift = np.zeros(self._at(theta).shape)
        self.stiffness = 10 * scale / (self._size**2 or 1)

    @property
    def is_on_open_edge(self) -> bool:
        return self.term.relation in ("<", ">") and bool(self.shift.any())

    def stiffen(self, factor: float) -> None:
        """The multiplier, which is the stiffness times the shift, stays."""
        self.stiffness, self.shift = self.stiffness * factor, self.shift / factor

    def adjust(self, theta: Vector) -> bool:
        """Move the multiplier after a stage, and say whether the constraint is met."""
        excess = self._at(theta)
        change = excess if self.term.relation == "=" else np.maximum(excess, -self.shift)
        miss, noise = np.abs(change).max(), 1e-14 * np.abs(self.shift).max() + 1e-24 * self._size
        is_met = miss <= TOLERANCE * self._sensitivity(theta, np.abs(theta)) + noise
        self.shift = self.shift + change
        if not is_met and miss > 0.1 * self._miss:
            self.stiffen(10)
        self._miss = miss
        return bool(is_met)

    def _at(self, theta: Vector) -> Array:
        return np.asarray(self._excess(self._data.at(theta))[0], dtype=np.float64)

    def _sensitivity(self, theta: Vector, span: Vector) -> float:
        return _variation(self._at, theta, 1e-3 * span) / 1e-3


class Constrained:
    """A minimiser that honours the domain's couplings as well. The start need not meet them."""

    def __init__(self, inner: Minimiser) -> None:
        self._inner, self._loss, domain = inner, inner.problem.value, inner.domain
        self._terms = list(_terms(inner.objective, domain.couplings))
        self._penalty = n.add(term.penalty for term in self._terms)
        # Derivatives are simplified by the facts, and the stages visit points where the couplings do not hold.
        facts = (*signature(inner.objective).assumptions, *domain.facts)
        self._data = LoweredProblem(replace(inner.objective, facts=facts), inner.values(), domain.layout)

    def minimise(self, start: Vector, budget: Budget) -> Result:
        """Only where the constraints hold can their size be compared with the loss's. That is a second start too."""
        feasible = self._stage(self._penalty, self._springs(start, 1), start).theta
        scale = _variation(self._loss, feasible, reach(feasible)) or _variation(self._loss, start, reach(start)) or 1
        theta, outcome, shift = self._follow(start, self._springs(feasible, scale), budget)
        if outcome is not Outcome.OPTIMUM and not budget.is_spent and np.isfinite(self._loss(feasible)):
            theta, outcome, shift = self._follow(feasible, self._springs(feasible, 100 * scale), budget)
        return Result(theta, outcome, "multipliers", shift)

    def _follow(self, start: Vector, springs: list[_Spring], budget: Budget) -> Ending:
        body, theta, failures = self._data.objective.body + self._penalty, start, 0
        for _ in range(_STAGES):
            if budget.is_spent:
                return Ending(theta, Outcome.UNFINISHED)
            # The barrier that keeps a matrix definite cannot start from the edge, where the last stage may have ended.
            found, outcome, _, shift = self._stage(body, springs, start if self._inner.domain.definite else theta)
            failures += outcome is not Outcome.OPTIMUM
            if failures == _FAILURES:
                return Ending(theta, outcome)
            if outcome in (Outcome.NO_OPTIMUM, Outcome.UNDEFINED):  # the penalty may be too weak to hold the loss
                for spring in springs:
                    spring.stiffen(100)
                continue
            theta = found
            budget.note(self._loss(theta))
            unmet = [spring for spring in springs if not spring.adjust(theta)]
            if not unmet:
                is_on_edge = any(spring.is_on_open_edge for spring in springs)
                return Ending(theta, Outcome.EDGE if is_on_edge else outcome, shift)
        return Ending(theta, Outcome.INFEASIBLE)

    def _springs(self, theta: Vector, scale: float) -> list[_Spring]:
        return [_Spring(term, self._data, theta, scale) for term in self._terms]

    def _stage(self, body: Formula, springs: list[_Spring], start: Vector) -> Result:
        objective, values = replace(self._data.objective, body=body), dict(self._data.values)
        for spring in springs:
            values |= {spring.term.shift.name: spring.shift, spring.term.stiffness.name: np.float64(spring.stiffness)}
        problem = LoweredProblem(objective, values, self._data.layout)
        minimiser = replace(self._inner, objective=objective, problem=problem, values=lambda: values)
        return minimiser.minimise(start, Budget.aside())


def _variation(function: Callable[[Vector], Any], theta: Vector, span: Vector) -> float:
    """The largest finite change over a few moves within the span."""
    shares = np.random.default_rng(0).uniform(-1, 1, theta.size)
    changes = [np.abs(function(theta + share * span) - function(theta)) for share in (1, shares, -shares)]
    return float(np.nan_to_num(changes, posinf=0).max())

"""The stated domain of the parameters: bounds, symmetry, definiteness, and equations and inequalities among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from derive.arrays import Array, Vector
from derive.binding.bind import Binding
from derive.binding.validation import QUALITIES, require
from derive.codegen.calculator import computed
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.implications import MIRRORED, defining_equation, mirrored
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import conjuncts, free, root
from derive.latex.printer import text
from derive.optimize.problem import Bounds, Mapped, Problem

_DEFINITE = ("positive definite", "positive semidefinite")


class ParameterDomain:
    """The feasible set of the flat parameter vector. A strict bound is kept as the nearest float inside it."""

    def __init__(self, binding: Binding) -> None:
        self._binding, self.layout = binding, binding.layout
        size = self.layout.size
        self.bounds = Bounds(np.full(size, -np.inf), np.full(size, np.inf))
        self.definite: list[tuple[str, str]] = []  # matrices, each with its kind of definiteness
        self.square: list[str] = []  # matrices that must have full rank, and so cannot start at zero
        self.couplings: list[n.Compare] = []  # the constraints that are not simple bounds
        self.facts: list[Formula] = []  # the others
        self._edges: list[tuple[Formula, Array, Array]] = []  # strict bounds: the fact, positions and limits
        self._twins = np.arange(size)  # for each entry, the one that symmetry ties it to
        self.is_restricted = bool(binding.signature.constraints)
        if self.is_restricted:
            self._restrict(binding.signature.constraints)

    @cached_property
    def independent(self) -> Array:
        """The positions of the free entries: all but those below the diagonal of a symmetric matrix."""
        return np.flatnonzero(self._twins >= np.arange(self.layout.size))

    @cached_property
    def basis(self) -> Any:
        """The sparse matrix that takes the independent entries to all."""
        rows = np.arange(self.layout.size)
        columns = np.searchsorted(self.independent, np.minimum(rows, self._twins))
        return sparse.csr_array((np.ones(rows.size), (rows, columns)))

    def project(self, theta: Vector) -> Vector:
        """The nearest point that has the symmetry and lies within the bounds."""
        if not self.is_restricted:
            return theta
        return np.clip(theta / 2 + theta[self._twins] / 2, self.bounds.lower, self.bounds.upper)

    def is_definite(self, theta: Vector) -> bool:
        matrices = self.layout.split(theta)
        return bool(np.isfinite(theta).all()) and all(QUALITIES[kind](matrices[name]) for name, kind in self.definite)

    def guarded(self, problem: Problem) -> Problem:
        """The problem, with an infinite value wherever a matrix is not definite as stated."""
        return _Guarded(problem, self) if self.definite else problem

    def reduced(self, problem: Problem) -> Problem:
        """The guarded problem, in the independent entries."""
        return Mapped(self.guarded(problem), self.basis) if self._has_twins else self.guarded(problem)

    def expanded(self, independent: Vector) -> Vector:
        return self.basis @ independent if self._has_twins else independent

    def symmetrised(self, problem: Problem) -> Problem:
        """Return the problem with each matrix that is stated to be symmetric replaced by (A + Aᵀ)/2."""
        if not self._has_twins:
            return problem
        return Mapped(problem, (self.basis / self.basis.sum(axis=0)) @ self.basis.T)

    def require(self, theta: Vector) -> None:
        """Raise unless the point meets the constraints, apart from the couplings."""
        values = {**self._binding.values, **self.layout.split(theta)}
        for fact in self.facts:
            require(fact, values, self._binding.signature.conventions)

    def open_edges(self) -> Iterator[tuple[Formula, Vector]]:
        """Yield each strict inequality with its limit for every entry, which is infinite where it sets none."""
        for fact, positions, limits in self._edges:
            edge = np.full(self.layout.size, np.inf)
            edge[positions] = limits
            yield fact, edge

    @property
    def _has_twins(self) -> bool:
        return self.independent.size < self.layout.size

    def _restrict(self, facts: tuple[Formula, ...]) -> None:
        for fact in conjuncts(facts):
            if self._is_fixed(fact):
                self.facts.append(fact)
            elif coupling := self._as_coupling(fact):
                self.couplings.append(coupling)
            else:
                self._impose(fact)
                self.facts.append(fact)
        lower, upper = self.bounds.lower, self.bounds.upper
        self.bounds = Bounds(np.maximum(lower, lower[self._twins]), np.minimum(upper, upper[self._twins]))
        if (self.bounds.lower > self.bounds.upper).any():
            raise DeriveError(f"no value of the parameters meets {', '.join(map(text, facts))}")

    def _as_coupling(self, fact: Formula) -> n.Compare | None:
        match fact:
            case n.Compare(relation) if relation != "!=" and not self._as_bounds(fact):
                return fact
            case n.Has(subject, "unit") if len(subject.shape) != 1:
                return None
        return defining_equation(fact)

    def _as_bounds(self, fact: Formula) -> list[n.Compare]:
        """The fact as comparisons of a part of a parameter, on the left, with a limit; none if it has another form."""
        match fact:
            case n.Compare(_, left, _) if self._is_fixed(left):
                return self._as_bounds(mirrored(fact))
            case n.Compare(_, part, limit) if self._is_part(part) and self._is_fixed(limit):
                return [fact]
            case n.Compare("<" | "<=" as relation, n.Call("abs", (part,)), limit):
                bounds = [n.Compare(relation, part, limit), n.Compare(MIRRORED[relation], part, -limit)]
                return bounds if self._is_part(part) and self._is_fixed(limit) else []
        return []

    def _impose(self, fact: Formula) -> None:
        match fact:
            case n.Compare("!=") | n.Has(quality="random"):
                pass  # true almost everywhere, and tested at the end
            case n.Compare():
                for bound in self._as_bounds(fact):
                    self._bound(fact, bound.left, bound.relation, bound.right)
            case n.Has(Symbol(name), "invertible" | "full rank"):
                self.square.append(name)
            case n.Has(Symbol() as matrix, "diagonal"):
                positions = self._positions(matrix)
                outside = positions[..., np.eye(*positions.shape[-2:]) == 0]
                self.bounds.lower[outside] = self.bounds.upper[outside] = 0
            case n.Has(Symbol(name) as matrix, quality) if quality in ("symmetric", *_DEFINITE):
                self._twins[self._positions(matrix)] = self._positions(matrix).mT
                if quality in _DEFINITE:
                    self.definite.append((name, quality))
                    self.square.append(name)
            case _:
                raise DeriveError(
                    f"fit cannot honour {text(fact)}: it handles equations, inequalities, and symmetric, diagonal, "
                    "orthogonal or positive definite matrices; write the parameter so that this holds, or add a penalty"
                )

    def _bound(self, fact: Formula, part: Formula, relation: str, limit: Formula) -> None:
        positions = self._positions(part)
        limits = np.asarray(self._computed(limit, {}), dtype=np.float64)
        if relation in ("<", ">"):
            limits = np.where(np.isinf(limits), limits, np.nextafter(limits, np.inf if relation == ">" else -np.inf))
            self._edges.append((fact, positions, limits))
        if "<" not in relation:
            self.bounds.lower[positions] = np.maximum(self.bounds.lower[positions], limits)
        if ">" not in relation:
            self.bounds.upper[positions] = np.minimum(self.bounds.upper[positions], limits)

    def _positions(self, part: Formula) -> Array:
        """Where the entries of a parameter, or of a part of one, lie in the flat vector."""
        return np.asarray(self._computed(part, self.layout.split(np.arange(self.layout.size * 1.0))), dtype=np.intp)

    def _computed(self, formula: Formula, parameters: dict[str, Any]) -> Any:
        return computed(formula, {**self._binding.values, **parameters}, self._binding.signature.conventions)

    def _is_part(self, formula: Formula) -> bool:
        """Whether it is a parameter, or some entries of one."""
        if isinstance(formula, n.Array):
            return self._is_part(formula.body)
        return root(formula) in self._binding.signature.objective.parameters

    def _is_fixed(self, formula: Formula) -> bool:
        return self.layout.shapes.keys().isdisjoint(free(formula))


@dataclass(frozen=True)
class _Guarded:
    problem: Problem
    domain: ParameterDomain

    def value(self, theta: Vector) -> float:
        return self.problem.value(theta) if self.domain.is_definite(theta[: self.domain.layout.size]) else np.inf

    def value_and_gradient(self, theta: Vector) -> tuple[float, Vector]:
        value, gradient = self.problem.value_and_gradient(theta)
        return value if self.domain.is_definite(theta[: self.domain.layout.size]) else np.inf, gradient

    def hessian(self, theta: Vector) -> Array:
        return self.problem.hessian(theta)

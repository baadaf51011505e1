"""The context of a convexity proof: the variables, a direction for each, the facts, and the names in use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from derive.analysis.degree import degree
from derive.analysis.signs import Signs, index_facts
from derive.errors import LimitError
from derive.formula import nodes as n
from derive.formula.entries import written_out
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import free, fresh, rebuild, unfold

MAX_ATTEMPTS = 200  # terms that fail, pieces and long derivatives, in one proof

_DIRECTION_LETTERS = ("abcdghpq", "avucdgpq", "VUBCDGPQ")  # for a scalar, a vector and a matrix


@dataclass(frozen=True)
class ProofContext:
    directions: Mapping[str, Symbol]  # by the name of the symbol that moves along it
    signs: Signs
    taken: set[str]
    attempts: Iterator[int]  # those that are left
    goals: dict[object, Any] = field(default_factory=dict)  # each with its proof, or None if it failed or is under way
    depth: int = 0

    @staticmethod
    def of(variables: Sequence[Symbol], signs: Signs, names: set[str], attempts: int = MAX_ATTEMPTS) -> ProofContext:
        taken = {spelling for name in names for spelling in (name, name.swapcase())}
        return ProofContext({}, signs, taken, iter(range(attempts))).anew(variables)

    def anew(self, variables: Sequence[Symbol]) -> ProofContext:
        """Return a context with these variables instead, and without the facts about the former ones.

        A symmetric matrix moves along symmetric directions only.
        """
        names = {variable.name for variable in variables}
        former = self.directions.keys() - names
        self.taken.update(names)
        scope, directions = self.keeping(lambda fact: former.isdisjoint(free(fact))), {}
        for variable in variables:
            direction = self.introduce(_DIRECTION_LETTERS[min(len(variable.shape), 2)], variable.shape)
            directions[variable.name] = direction
            if scope.signs.holds(n.Has(variable, "symmetric")):
                scope = scope.assuming(n.Has(direction, "symmetric"))
        return replace(scope, directions=directions, goals={})

    def introduce(self, letters: str, axes: n.Shape = ()) -> Symbol:
        """Return a symbol with an unused name, and reserve that name."""
        symbol = fresh(self.taken, letters, axes)
        self.taken.update((symbol.name, symbol.name.swapcase()))
        return symbol

    def assuming(self, *facts: Formula) -> ProofContext:
        return replace(self, signs=self.signs.assuming(*facts))

    def keeping(self, is_kept: Callable[[Formula], bool]) -> ProofContext:
        """Return the context with only the facts that satisfy `is_kept`."""
        return replace(self, signs=Signs(filter(is_kept, self.signs.facts)))

    def within(self, binders: Sequence[n.Binder], body: Formula) -> ProofContext:
        return self.assuming(*(fact for binder in binders for fact in index_facts(binder, body)))

    def over(self, variables: Sequence[Symbol]) -> ProofContext:
        """Return a context with the same facts, in which only these scalars vary."""
        return replace(self, directions={variable.name: variable for variable in variables})

    def spend(self, count: int = 1) -> None:
        """Use up attempts. Raise LimitError when none are left."""
        if len(list(islice(self.attempts, count))) < count:
            raise LimitError("the search for a proof takes too many attempts")

    def varies(self, formula: Formula) -> bool:
        return not self.directions.keys().isdisjoint(free(formula))

    def is_affine(self, formula: Formula) -> bool:
        return self.degree(formula) <= 1

    def degree(self, formula: Formula) -> float:
        """Return a bound on the degree as a polynomial in the variables, or ∞ if it may be no polynomial."""
        return degree(formula, frozenset(self.directions))

    def leading(self, formula: Formula) -> Formula:
        """Return the terms of highest degree of a polynomial, with each direction in place of its symbol.

        For an affine formula that is its change along the direction, and for a quadratic half its second derivative.
        """
        if not self.varies(formula):
            return formula
        if isinstance(formula, Symbol):
            return self.directions[formula.name]
        if (body := opened(formula)) is not formula and self.degree(body) == self.degree(formula):
            return self.leading(body)
        if not isinstance(formula, n.Add | n.Grid):
            return rebuild(formula, self.leading)
        top = self.degree(formula)
        return rebuild(formula, lambda part: self.leading(part) if self.degree(part) == top else n.zeros(part.shape))


def opened(formula: Formula) -> Formula:
    """Expand the outermost definition, or write out an entry of an array. Return any other formula itself."""
    match formula:
        case n.Entry(n.Named() | n.Apply() as whole, indices) if unfold(whole) is not whole:
            return opened(n.Entry(unfold(whole), indices))
        case n.Entry() if not formula.shape:
            return written_out(formula)
    return unfold(formula)

"""What a proof works with: the symbols that vary, a direction for each, the facts, and the names still free."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from math import inf
from typing import Any

from derive.analysis.signs import Signs, index_facts
from derive.errors import LimitError
from derive.formula import nodes as n
from derive.formula.entries import written_out
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import children, free, fresh, rebuild, unfold

MAX_ATTEMPTS = 200  # terms that fail, pieces and long derivatives, in one proof

_LINEAR = (n.Add, n.Neg, n.Transpose, n.Trace, n.Diag, n.Grid, n.Filled)
_PRODUCTS = (n.Mul, n.MatMul, n.Dot)
_DIRECTION_LETTERS = ("abcdghpq", "avucdgpq", "VUBCDGPQ")  # for a scalar, a vector and a matrix


@dataclass(frozen=True)
class ProofContext:
    directions: Mapping[str, Symbol]  # by the name of the symbol that moves along it
    signs: Signs
    taken: set[str]
    attempts: Iterator[int]  # those that are left
    degrees: dict[Formula, float] = field(default_factory=dict)
    goals: dict[object, Any] = field(default_factory=dict)  # each with its proof, or None if it failed or is under way
    depth: int = 0

    @staticmethod
    def of(variables: Sequence[Symbol], signs: Signs, names: set[str], attempts: int = MAX_ATTEMPTS) -> ProofContext:
        taken = {spelling for name in names for spelling in (name, name.swapcase())}
        return ProofContext({}, signs, taken, iter(range(attempts))).anew(variables)

    def anew(self, variables: Sequence[Symbol]) -> ProofContext:
        """The scope in which these symbols vary instead, with no fact about those that did.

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
        return replace(scope, directions=directions, degrees={}, goals={})

    def introduce(self, letters: str, axes: n.Shape = ()) -> Symbol:
        """A new name, which is taken from now on."""
        symbol = fresh(self.taken, letters, axes)
        self.taken.update((symbol.name, symbol.name.swapcase()))
        return symbol

    def assuming(self, *facts: Formula) -> ProofContext:
        return replace(self, signs=self.signs.assuming(*facts))

    def keeping(self, is_kept: Callable[[Formula], bool]) -> ProofContext:
        """With only some of the facts."""
        return replace(self, signs=Signs(filter(is_kept, self.signs.facts)))

    def within(self, binders: Sequence[n.Binder], body: Formula) -> ProofContext:
        return self.assuming(*(fact for binder in binders for fact in index_facts(binder, body)))

    def over(self, variables: Sequence[Symbol]) -> ProofContext:
        """The scope in which only these scalars vary."""
        return replace(self, directions={variable.name: variable for variable in variables}, degrees={})

    def spend(self, count: int = 1) -> None:
        if len(list(islice(self.attempts, count))) < count:
            raise LimitError("the search for a proof takes too many attempts")

    def varies(self, formula: Formula) -> bool:
        return not self.directions.keys().isdisjoint(free(formula))

    def is_affine(self, formula: Formula) -> bool:
        return self.degree(formula) <= 1

    def degree(self, formula: Formula) -> float:
        """The degree as a polynomial in what varies, as written; ∞ if it is none."""
        if formula not in self.degrees:
            self.degrees[formula] = self._degree(formula) if self.varies(formula) else 0
        return self.degrees[formula]

    def _degree(self, formula: Formula) -> float:
        match formula:
            case Symbol():
                return 1
            case n.Named() | n.Apply() if unfold(formula) is not formula:
                return self.degree(unfold(formula))
            case n.Entry(part) | n.Sum(part) | n.Array(part) | n.Div(part):
                return inf if any(map(self.varies, children(formula)[1:])) else self.degree(part)
            case n.Pow(n.Norm(part, n.TWO), n.TWO) | n.Pow(part, n.TWO):
                return 2 * self.degree(part)
        if isinstance(formula, _LINEAR):
            return max(map(self.degree, children(formula)))
        return sum(map(self.degree, children(formula))) if isinstance(formula, _PRODUCTS) else inf

    def leading(self, formula: Formula) -> Formula:
        """The terms of highest degree of a polynomial, with each direction in place of its symbol.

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
        return rebuild(formula, lambda part: self.leading(part) if self.degree(part) == top else _zero(part.shape))


def _zero(shape: n.Shape) -> Formula:
    return n.Filled(n.ZERO, shape) if shape else n.ZERO


def opened(formula: Formula) -> Formula:
    """One definition opened, or one entry taken; the formula itself if there is neither."""
    match formula:
        case n.Entry(n.Named() | n.Apply() as whole, indices) if unfold(whole) is not whole:
            return opened(n.Entry(unfold(whole), indices))
        case n.Entry() if not formula.shape:
            return written_out(formula)
    return unfold(formula)

"""Scalar algebra by SymPy on any formula: what is not elementary goes in as a real symbol, and comes back as it was."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

import sympy as sp

from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.implications import MIRRORED
from derive.formula.nodes import Formula
from derive.formula.symbolic.scalars import Expr, read_scalar, write_scalar
from derive.formula.tree import root

SIGNS: dict[n.Relation, str] = {  # SymPy's assumptions, the strongest first
    ">": "positive",
    "<": "negative",
    ">=": "nonnegative",
    "<=": "nonpositive",
    "!=": "nonzero",
}


class Algebra:
    """One set of stand-in symbols, shared by all that is written and read through it.

    algebra = Algebra(facts); algebra.read(sympy.factor(algebra.write(formula)))

    A symbol carries the sign that the facts state. `opaque` picks elementary formulas to leave alone as well.
    """

    def __init__(self, facts: Iterable[Formula] = (), opaque: Callable[[Formula], bool] = lambda _: False) -> None:
        self.formulas: dict[Expr, Formula] = {}  # what each symbol stands for
        self._written: dict[Formula, Expr] = {}
        self._bounds = list(_bounds(facts))
        self._opaque = opaque

    def write(self, formula: Formula) -> Expr:
        if formula not in self._written:
            expr = None if self._opaque(formula) else write_scalar(formula, self.write)
            self._written[formula] = self._stand_in(formula) if expr is None else expr
        return self._written[formula]

    def read(self, expr: Expr) -> Formula:
        """Convert an expression back to a formula. What no formula can hold, such as i, raises `DeriveError`."""
        formula = self.formulas.get(expr) or read_scalar(expr, self.read)
        if formula is None:
            raise DeriveError(f"{expr} is not a real elementary expression")
        return formula

    def _stand_in(self, formula: Formula) -> Expr:
        name = formula.name if isinstance(formula, n.Symbol) and not formula.axes else f"_{len(self.formulas):03}"
        sign = next(self._signs_stated(formula), None)
        symbol = sp.Symbol(name, real=True, **({sign: True} if sign else {}))
        self.formulas[symbol] = formula
        return symbol

    def _signs_stated(self, formula: Formula) -> Iterator[str]:
        """Return the signs that the facts state for the formula, or for the array that it is an entry of."""
        for subject, relation, bound in self._bounds:
            if subject in (formula, root(formula)):
                if bound == 0:
                    yield SIGNS[relation]
                elif relation in ((">", ">=") if bound > 0 else ("<", "<=")):
                    yield "positive" if bound > 0 else "negative"


def _bounds(facts: Iterable[Formula]) -> Iterator[tuple[Formula, n.Relation, Fraction]]:
    """Yield each fact that compares something with a number, with the number on the right."""
    for fact in facts:
        match fact:
            case n.Compare(relation, subject, n.Number(bound)) if relation != "=":
                yield subject, relation, bound
            case n.Compare(relation, n.Number(bound), subject) if relation != "=":
                yield subject, MIRRORED[relation], bound

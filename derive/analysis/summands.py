"""Split a scalar formula into the terms that it adds up, by linearity: through signs, constant factors and Σ signs.

The caller says what varies. Anything else counts as a constant.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key
from derive.formula.entries import entry
from derive.formula.nodes import ONE, ZERO, Formula, Range, Symbol
from derive.formula.tree import free, rebind, substitute, transform, unfold, walk

Predicate = Callable[[Formula], bool]


class Summand(NamedTuple):
    """The term Σ … Σ c₁ c₂ … core, for constant factors cᵢ. `sums` are outermost first, and their bodies are unused."""

    core: Formula
    factors: tuple[Formula, ...] = ()
    sums: tuple[n.Sum, ...] = ()

    @property
    def formula(self) -> Formula:
        return self.around(self.core)

    def around(self, core: Formula) -> Formula:
        """Return the term with another core. Each factor stands outside the sums on whose index it does not depend."""
        factors = self.factors
        for binder in reversed(self.sums):
            inside = [factor for factor in factors if binder.index.name in free(factor)]
            factors = tuple(factor for factor in factors if factor not in inside)
            core = replace(binder, body=n.multiply([*inside, core]))
        return n.multiply([*factors, core])

    def split(self, varies: Predicate, is_atom: Predicate) -> Iterator["Summand"]:
        """Yield terms that add up to this one. No core is a sum or has a constant factor, unless it is an atom.

        A constant is split only into its top-level terms. The logarithm of a product over an index is split as the sum
        of the logarithms, which assumes that the factors are positive. The condition of a sum may vary, so a term can
        vary although its core does not.
        """
        core, factors, sums = self
        match core:
            case _ if is_atom(core):
                parts = []
            case n.Add(terms):
                parts = [Summand(term, factors, sums) for term in terms]
            case n.Call("log", (n.Product(body, index, axis, where),)):
                parts = [Summand(n.Sum(n.call("log", body), index, axis, where), factors, sums)]
            case n.Sum() if varies(core):
                outside = (*factors, *sums, *(binder.index for binder in sums))
                core = rebind(core, {name for part in outside for name in free(part)})
                parts = [Summand(core.body, factors, (*sums, replace(core, body=ZERO)))]
            case _:
                varying, constants = _constant_factors(core, varies) if varies(core) else (core, ())
                parts = [Summand(varying, (*factors, *constants), sums)] if varying != core else []
        if not parts:
            yield self
        for part in parts:
            yield from part.split(varies, is_atom)

    def at_row(self, rows: Range, index: Symbol) -> Formula | None:
        """Return what the row at `index` adds to the term, if the core is a sum over the rows, and otherwise None."""
        match self.core:
            case n.Sum(body, own, axis, where) if axis == rows:
                return self.around(substitute(n.Cases((body, ZERO), (where,)) if where else body, {own.name: index}))
        return None


def summands(formula: Formula, varies: Predicate, rows: Range | None = None) -> Iterator[Summand]:
    """Yield terms that add up to the formula. A sum over `rows` is left whole, as the core of its term."""
    return Summand(formula).split(varies, lambda part: isinstance(part, n.Sum) and part.range == rows)


def varying_terms(formula: Formula, varies: Predicate, rows: Range) -> Formula:
    """Return the formula without its constant terms, but for those inside a sum over the rows."""
    return n.add(filter(varies, (term.formula for term in summands(formula, varies, rows))))


def row_term(formula: Formula, varies: Predicate, rows: Range, index: Symbol) -> Formula | None:
    """Return ℓⱼ at j = `index` if the formula is a sum over rows, Σⱼ ℓⱼ plus a constant, and otherwise None."""
    found = [term.at_row(rows, index) for term in summands(formula, varies, rows) if varies(term.formula)]
    return unified(n.add(filter(None, found)))[0] if found and all(found) else None


def reads_other_rows(formula: Formula, rows: Range) -> bool:
    """Return whether a formula in index notation has a sum, a product or an extremum over the rows."""
    return any(
        isinstance(part, n.Binder) and not isinstance(part, n.Array) and part.range == rows for part in walk(formula)
    )


def unified(*formulas: Formula) -> list[Formula]:
    """Return the formulas with one spelling for all sums that differ only in the name of their index."""
    first: dict[Formula, Formula] = {}

    def spelled(part: Formula) -> Formula:
        return first.setdefault(key(part), part) if isinstance(part, n.Binder) else part

    return [transform(formula, spelled) for formula in formulas]


def written_out(formula: Formula) -> Formula:
    """Return the formula in index notation, with its definitions unfolded and no index named like a free symbol."""
    opened = transform(formula, lambda part: unfold(part) if isinstance(part, n.Named | n.Apply) else part)
    return transform(entry(opened), lambda part: rebind(part, free(formula)) if isinstance(part, n.Binder) else part)


def _constant_factors(formula: Formula, varies: Predicate) -> tuple[Formula, tuple[Formula, ...]]:
    """Return the product of the factors that vary, and the constant factors."""
    match formula:
        case _ if not varies(formula):
            return ONE, () if formula == ONE else (formula,)
        case n.Neg(operand):
            varying, constants = _constant_factors(operand, varies)
            return varying, (-ONE, *constants)
        case n.Mul(factors):
            parts = [_constant_factors(factor, varies) for factor in factors]
            return n.multiply(own for own, _ in parts if own != ONE), tuple(c for _, own in parts for c in own)
        case n.Div(numerator, denominator):
            (top, above), (bottom, below) = _constant_factors(numerator, varies), _constant_factors(denominator, varies)
            return top if bottom == ONE else top / bottom, (*above, *(1 / factor for factor in below))
    return formula, ()

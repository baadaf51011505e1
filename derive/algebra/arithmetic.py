"""The scalar arithmetic of a formula: what its top reaches without passing a Σ, an array or a name."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import prod

from derive.algebra.monomials import Monomial
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import cached_on_node, key
from derive.formula.entries import ENTRYWISE
from derive.formula.nodes import ONE, Formula
from derive.formula.tree import children, free, rebuild, unfold


@cached_on_node
def extent(formula: Formula) -> int:
    """A bound on the number of nodes once every definition is opened, which may be exponential in what is written."""
    if isinstance(formula, n.Apply):
        return extent(formula.function) * max(map(extent, formula.arguments), default=1)
    return 1 + sum(map(extent, children(formula)))


def scalar_parts(formula: Formula) -> Iterator[Formula]:
    """The formula and all that scalar arithmetic builds it from, outermost first."""
    yield formula
    if isinstance(formula, ENTRYWISE):
        for child in children(formula):
            yield from scalar_parts(child)


def replaced(formula: Formula, parts: Mapping[Formula, Formula]) -> Formula:
    """The formula with some of its scalar parts replaced, in whatever order their terms and factors are written."""
    keyed = {key(part): new for part, new in parts.items()}

    def visit(part: Formula) -> Formula:
        return keyed.get(key(part)) or (rebuild(part, visit) if isinstance(part, ENTRYWISE) else part)

    return visit(formula)


def unfolded(formula: Formula) -> Formula:
    """The formula with every definition opened that stands in its scalar arithmetic."""
    if (opened := unfold(formula)) != formula:
        return unfolded(opened)
    arithmetic = isinstance(formula, n.Add | n.Neg | n.Mul | n.Div | n.Pow | n.Call)
    return rebuild(formula, unfolded) if arithmetic else formula


def linear(formula: Formula) -> dict[Formula, Fraction]:
    """The formula as a sum of rational multiples of other formulas, of which 1 may be one."""
    match formula:
        case n.Number(value):
            return {ONE: value} if value else {}
        case n.Neg(operand):
            return {term: -count for term, count in linear(operand).items()}
        case n.Add(terms):
            total: dict[Formula, Fraction] = {}
            for term, count in (pair for part in terms for pair in linear(part).items()):
                total[term] = total.get(term, 0) + count
            return {term: count for term, count in total.items() if count}
        case n.Div(numerator, denominator) if below := rational(denominator):
            return {term: count / below for term, count in linear(numerator).items()}
        case n.Mul(parts):
            others = [part for part in parts if rational(part) is None]
            scale = prod(value for value in map(rational, parts) if value is not None)
            if len(others) < len(parts):
                return {term: count * scale for term, count in linear(n.multiply(others)).items() if scale}
    return {formula: Fraction(1)}


def rational(formula: Formula) -> Fraction | None:
    """The value of a number such as 2, −1/2 or 3 − 1."""
    parts = {formula: Fraction(1)} if free(formula) else linear(formula)
    return parts.get(ONE, Fraction(0)) if parts.keys() <= {ONE} else None


def signed(value: Fraction | int) -> Formula:
    """The number, with its minus written as one."""
    return Monomial(Fraction(value)).formula

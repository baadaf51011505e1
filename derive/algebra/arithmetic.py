"""Walk and rewrite the entrywise operations at the top of a formula, without entering a Σ, an array or a name."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from derive.algebra.monomials import Monomial
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import cached_on_node, key
from derive.formula.entries import ENTRYWISE
from derive.formula.nodes import Formula
from derive.formula.tree import children, rebuild, unfold


@cached_on_node
def extent(formula: Formula) -> int:
    """Return a bound on the number of nodes with all definitions unfolded. It may be exponential in the text."""
    if isinstance(formula, n.Apply):
        return extent(formula.function) * max(map(extent, formula.arguments), default=1)
    return 1 + sum(map(extent, children(formula)))


def scalar_parts(formula: Formula) -> Iterator[Formula]:
    """Yield the formula and, recursively, the operands of its entrywise operations, outermost first."""
    yield formula
    if isinstance(formula, ENTRYWISE):
        for child in children(formula):
            yield from scalar_parts(child)


def replaced(formula: Formula, parts: Mapping[Formula, Formula]) -> Formula:
    """Return the formula with some of its `scalar_parts` replaced. They match up to the order of terms and factors."""
    keyed = {key(part): new for part, new in parts.items()}

    def visit(part: Formula) -> Formula:
        return keyed.get(key(part)) or (rebuild(part, visit) if isinstance(part, ENTRYWISE) else part)

    return visit(formula)


def unfolded(formula: Formula) -> Formula:
    """Return the formula with the definitions unfolded that are operands of its arithmetic or its function calls."""
    if (opened := unfold(formula)) != formula:
        return unfolded(opened)
    arithmetic = isinstance(formula, n.Add | n.Neg | n.Mul | n.Div | n.Pow | n.Call)
    return rebuild(formula, unfolded) if arithmetic else formula


def signed(value: Fraction | int) -> Formula:
    """Return the number as a formula: a negative one is the negation of its magnitude."""
    return Monomial(Fraction(value)).formula

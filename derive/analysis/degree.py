"""The degree of a formula as a polynomial, and its degree of homogeneity. Both are read off the formula as written."""

from collections.abc import Sequence
from functools import lru_cache
from math import inf

from derive.algebra.tidy import is_zero, tidy
from derive.analysis.kinks import alternatives, pieces_of, switch_of
from derive.formula import nodes as n
from derive.formula.entries import written_out
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import ONE, ZERO, Formula
from derive.formula.shapes import length
from derive.formula.tree import children, free, unfold

_LINEAR = (n.Add, n.Neg, n.Transpose, n.Trace, n.Diag, n.Grid, n.Filled)
_PRODUCTS = (n.Mul, n.MatMul, n.Dot)


@lru_cache(maxsize=4096)
def degree(formula: Formula, variables: frozenset[str], piecewise: bool = False) -> float:
    """Return an upper bound on the degree as a polynomial in the variables, or ∞ if it may be no polynomial.

    With `piecewise`, the formula may have kinks and cases, and the bound holds for each piece.
    """
    if variables.isdisjoint(free(formula)):
        return 0

    def of(part: Formula) -> float:
        return degree(part, variables, piecewise)

    match formula:
        case n.Symbol():
            return 1
        case n.Named() | n.Apply() if unfold(formula) is not formula:
            return of(unfold(formula))
        case n.Entry(part) | n.Sum(part) | n.Array(part) | n.Div(part):
            return of(part) if _only_first_varies(formula, variables) else inf
        case n.Pow(n.Norm(part, n.TWO), n.TWO):
            return 2 * of(part)
        case n.Pow(base, n.Number(power)) if power.denominator == 1 and power > 0:
            return int(power) * of(base)
    if isinstance(formula, _LINEAR):
        return max(map(of, children(formula)))
    if isinstance(formula, _PRODUCTS):
        return sum(map(of, children(formula)))
    return max(map(of, alternatives(formula)), default=inf) if piecewise else inf


@lru_cache(maxsize=4096)
def homogeneity(formula: Formula, variables: frozenset[str]) -> Formula | None:
    """Return the d for which f(s x) = sᵈ f(x) for all s > 0, where x stands for the variables; None if none is found.

    A comparison has degree 0 if scaling keeps its truth.
    """
    if variables.isdisjoint(free(formula)):
        return ZERO
    if (body := unfold(formula)) is not formula:
        return homogeneity(body, variables)
    if (pieces := pieces_of(formula)) and (switch := switch_of(formula)):
        return homogeneity(switch, variables) and _common_homogeneity(pieces, variables)
    match formula:
        case n.Symbol():
            return ONE
        case n.Entry() if not formula.shape and (entry := written_out(formula)) is not formula:
            return homogeneity(entry, variables)
        case n.Call(name, arguments) if expansion := FUNCTIONS[name].expansion:
            return homogeneity(expansion(*arguments), variables)
        case n.Add(terms):
            return _common_homogeneity(terms, variables)
        case n.Compare(_, left, right):
            return _common_homogeneity((left, right), variables) and ZERO
        case n.Cases(values, conditions) if all(homogeneity(condition, variables) for condition in conditions):
            return _common_homogeneity(values, variables)
    degrees = [own for part in children(formula) if (own := homogeneity(part, variables))]
    if len(degrees) < len(children(formula)):
        return None
    match formula:
        case n.Mul() | n.MatMul() | n.Dot():
            return tidy(n.add(degrees))
        case n.Div():
            return tidy(degrees[0] - degrees[1])
        case _ if not _only_first_varies(formula, variables):
            return None
        case n.Entry() | n.Neg() | n.Transpose() | n.Trace() | n.Norm() | n.Indicator():
            return degrees[0]
        case n.Sum(_, index) | n.Array(_, index) if index.name not in free(degrees[0]):
            return degrees[0]
        case n.Product(_, index, axis, where):
            return tidy(n.Sum(degrees[0], index, axis, where))
        case n.Pow(_, exponent) if not exponent.shape:
            return tidy(degrees[0] * exponent)
        case n.Det(matrix) if matrix.shape:
            return tidy(degrees[0] * length(matrix.shape[0]))
    return None


def _common_homogeneity(parts: Sequence[Formula], variables: frozenset[str]) -> Formula | None:
    """Return the degree that all the parts share. Zero is homogeneous of every degree."""
    first, *rest = [homogeneity(part, variables) for part in parts if part not in (ZERO, -ZERO)] or [ZERO]
    return first if first and all(own and is_zero(tidy(own - first)) for own in rest) else None


def _only_first_varies(formula: Formula, variables: frozenset[str]) -> bool:
    return all(variables.isdisjoint(free(part)) for part in children(formula)[1:])

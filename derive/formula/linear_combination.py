"""The terms of a sum, as they are written or with like terms collected.

Sizes (shapes.py) and monomials (algebra/monomials.py) build on these. To split a sum through symbolic factors and Σ
signs as well, see analysis/summands.py.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import prod

from derive.formula import nodes as n
from derive.formula.nodes import ONE, Formula
from derive.formula.tree import free


def signed_terms(formula: Formula, sign: int = 1) -> Iterator[tuple[int, Formula]]:
    """Yield the sign, ±1, and the formula of each term in reading order. Brackets after a + or a − are opened."""
    match formula:
        case n.Add(terms):
            for term in terms:
                yield from signed_terms(term, sign)
        case n.Neg(operand):
            yield from signed_terms(operand, -sign)
        case _:
            yield sign, formula


def linear(formula: Formula) -> dict[Formula, Fraction]:
    """Return the formula as a linear combination: the rational coefficient of each term, with 1 for the constant term.

    Numbers are multiplied out, and like terms are collected. No coefficient is 0.
    """
    total: dict[Formula, Fraction] = {}
    for sign, whole in signed_terms(formula):
        for term, count in _distributed(whole).items():
            count = count if sign > 0 else -count
            total[term] = total[term] + count if term in total else count
    return {term: count for term, count in total.items() if count}


def _distributed(term: Formula) -> dict[Formula, Fraction]:
    """Return one term as a linear combination, by multiplying out its numeric factors."""
    match term:
        case n.Number(value):
            return {ONE: value}
        case n.Div(numerator, denominator) if below := rational(denominator):
            return {part: count / below for part, count in linear(numerator).items()}
        case n.Mul(factors):
            others = [factor for factor in factors if rational(factor) is None]
            scale = prod(value for value in map(rational, factors) if value is not None)
            if len(others) < len(factors):
                return {part: count * scale for part, count in linear(n.multiply(others)).items()}
    return {term: Fraction(1)}


def rational(formula: Formula) -> Fraction | None:
    """Return the value of a rational constant such as 2, −1/2 or 3 − 1, and None for any other formula."""
    parts = {formula: Fraction(1)} if free(formula) else linear(formula)
    return parts.get(ONE, Fraction(0)) if parts.keys() <= {ONE} else None

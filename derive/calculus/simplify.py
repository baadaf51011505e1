"""A shorter formula with the same value, wherever the formula is defined and the facts hold."""

from collections.abc import Sequence

from derive.calculus.deltas import contract, known_ranges
from derive.calculus.tidy import tidy
from derive.formula.nodes import Formula


def simplify(formula: Formula, facts: Sequence[Formula] = ()) -> Formula:
    return contract(tidy(formula), known_ranges(formula, facts))

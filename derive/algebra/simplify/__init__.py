"""A shorter formula with the same value, wherever the formula is defined and the facts hold."""

from collections.abc import Sequence

from derive.algebra.simplify.by_facts import assuming
from derive.algebra.simplify.collect import collect
from derive.algebra.simplify.deltas import contract, known_ranges
from derive.algebra.tidy import tidy
from derive.formula.nodes import Formula


def simplify(formula: Formula, facts: Sequence[Formula] = ()) -> Formula:
    """Tidy up, contract deltas, use the facts, and collect terms. Derivatives and definitions stay as they are."""
    return collect(assuming(contract(tidy(formula), known_ranges(formula, facts)), facts))

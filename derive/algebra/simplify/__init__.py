"""Simplification for display: a shorter formula with the same value, where it is defined and the facts hold.

There are two simplifiers because their aims conflict. This one keeps the author's names, notation and grouping, and
rewrites only to shorten, so that a reader recognises each step; equal formulas may therefore come out different.
`algebra.normal` expands everything into a canonical form, which can prove equality but is unfit to be shown.
"""

from collections.abc import Sequence

from derive.algebra.simplify.by_facts import assuming
from derive.algebra.simplify.collect import collect
from derive.algebra.simplify.deltas import contract, known_ranges
from derive.algebra.tidy import tidy
from derive.formula.nodes import Formula


def simplify(formula: Formula, facts: Sequence[Formula] = ()) -> Formula:
    """Tidy up, contract deltas, use the facts, and collect terms. Derivatives and definitions stay as they are."""
    return collect(assuming(contract(tidy(formula), known_ranges(formula, facts)), facts))

"""Proofs of equality, for every size, by a normal form.

The difference of the two sides becomes a polynomial over atoms: entries, canonically labelled sums, and functions with
normalised arguments. If it is 0, the sides are equal wherever both are defined. Anything else proves nothing.
Sizes are at least 1, and derivatives must have been worked out.
"""

from collections.abc import Iterable
from contextvars import Context

from derive.algebra.normal.known_facts import ask_for_signs, assume, entries, ranges
from derive.algebra.normal.polynomials import CURRENT, NoProof, Work, work
from derive.algebra.normal.quotients import vanishes
from derive.algebra.normal.translation import BoundValues
from derive.analysis.facts import Facts
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import free, names

BUDGET = 200_000  # steps of work in one attempt


def equal(left: Formula, right: Formula, facts: Iterable[Formula] = (), budget: int = BUDGET) -> bool:
    """Whether the two formulas are proved equal under the facts. False means only that no proof was found.

    A free index takes its range from a `Member` fact, or from its use as a subscript.
    """
    if left == right:
        return True
    if left.shape and right.shape and left.shape != right.shape:
        return False
    difference = n.Add((left, -right))
    relevant = Facts(fact for fact in facts if not names(difference).isdisjoint(free(fact)))
    numeric = any(not free(axis.last) for axis in ranges([difference]))
    attempts = (Work(budget, explicit) for explicit in ((True, False) if numeric else (False,)))
    return any(Context().run(_proves, difference, relevant, attempt) for attempt in attempts)


def _proves(difference: Formula, facts: Facts, attempt: Work) -> bool:
    """Normalise the difference; again if that taught something about the domain, and again if the analysis does."""
    CURRENT.set(attempt)
    try:
        assume(facts, difference)
        known = dict(attempt.signs), dict(attempt.limits)
        if _is_zero(difference):
            return True
        if known != (attempt.signs, attempt.limits) and _is_zero(difference):
            return True
        return ask_for_signs(facts) and _is_zero(difference)
    except (NoProof, ZeroDivisionError, RecursionError):
        return False


def _is_zero(difference: Formula) -> bool:
    work().memory.clear()  # it may have been filled when less was known
    return all(vanishes(poly) for _, poly in entries(difference, BoundValues()))

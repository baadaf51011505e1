"""The index of facts: what is assumed about a subject, either in so many words or by implication.

What follows from the way a formula is built is answered on top of it, by `signs` and `semidefinite`.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from derive.formula import nodes as n
from derive.formula.implications import implied_qualities
from derive.formula.nodes import Formula
from derive.formula.tree import conjuncts


class Facts(tuple[Formula, ...]):
    """The stated facts in their order, without repeats and with each "and" taken apart."""

    def __new__(cls, facts: Iterable[Formula] = ()) -> Facts:
        return facts if isinstance(facts, Facts) else super().__new__(cls, dict.fromkeys(conjuncts(facts)))

    def has(self, subject: Formula, quality: n.Quality) -> bool:
        return (subject, quality) in self.qualities

    @cached_property
    def qualities(self) -> set[tuple[Formula, n.Quality]]:
        """Each subject with each quality that is stated or implied."""
        return {(each.subject, each.quality) for fact in self for each in implied_qualities(fact)}

    @cached_property
    def listed(self) -> dict[Formula, tuple[Formula, ...]]:
        """The values listed for each subject, as in y ∈ {0, 1}. Of several lists, the shortest is kept."""
        found: dict[Formula, tuple[Formula, ...]] = {}
        for fact in self:
            if isinstance(fact, n.Member) and isinstance(fact.values, tuple):
                found[fact.subject] = min(found.get(fact.subject, fact.values), fact.values, key=len)
        return found

    @cached_property
    def ranges(self) -> list[tuple[Formula, n.Range]]:
        """Each subject with each range of integers that it is stated to lie in, as in k ∈ {1, ..., K}."""
        members = (fact for fact in self if isinstance(fact, n.Member))
        return [(fact.subject, fact.values) for fact in members if isinstance(fact.values, n.Range)]

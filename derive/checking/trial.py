"""Put one relation to the test, on every reasonable reading. This says whether it holds, not whether it should."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Literal

from derive.calculus.differentiate import work_out
from derive.calculus.normal import equal
from derive.errors import DeriveError, ShapeError
from derive.formula import nodes as n
from derive.formula.compare import Evidence, holds, weigh
from derive.formula.nodes import Compare, Formula
from derive.formula.tree import bound, children, free, sizes, transform, walk
from derive.latex.context import Context
from derive.latex.printer import latex, text
from derive.latex.search import Reading, Search
from derive.latex.syntax import Syntax

WORK = 600_000  # arithmetic operations for one reading
MOST_READINGS = 8
MOST_NODES_TO_PROVE = 600


@dataclass(frozen=True)
class Trial:
    outcome: Literal["holds", "fails", "clashes", "apart", "undecided"]
    reason: str
    reading: Reading
    search: Search

    @property
    def claim(self) -> Compare:
        assert isinstance(self.reading.formula, Compare)
        return self.reading.formula

    @cached_property
    def evidence(self) -> Evidence:
        """With a counterexample made small, which takes time."""
        return weigh(self.claim, self.reading.facts)

    @cached_property
    def is_proved(self) -> bool:
        sides = self.claim.left, self.claim.right
        if self.claim.relation != "=" or sum(1 for _ in walk(*sides)) > MOST_NODES_TO_PROVE:
            return False
        with suppress(DeriveError):
            left, right = (steps[-1].formula if (steps := work_out(side)) else side for side in sides)
            in_range = [n.Member(free(self.claim)[name], axis) for name, axis in indices_in(self.claim).items()]
            return equal(left, right, (*self.reading.facts, *in_range))
        return False


def put_to_test(relation: Syntax, context: Context, premises: Sequence[Syntax] = (), thorough: bool = True) -> Trial:
    """The first reading that holds, or else what is the matter with the most natural one."""
    search = Search([relation, *premises], context.assume(*premises), lambda r: [r.value(relation)])
    if premises and not any(each.kind in ("big", "derivative") for root in (relation, *premises) for each in root.nodes):
        search.survey.running, search.survey.indexed = set(), {}  # x_k is one unknown, not a sequence
    best = search.best
    if best.error:
        return Trial("clashes" if isinstance(best.error, ShapeError) else "undecided", best.error.reason, best, search)
    assert isinstance(best.formula, Compare)
    if not premises and not _may_cancel(best.formula):
        return Trial("apart", "an unknown function stands on one side only", best, search)
    first = _weighed(_with_opaque_values(best) if premises else best, search)
    if first.outcome == "holds" or premises or not thorough:
        return first
    seen = {best.formula}
    for reading in islice(_variants(search), MOST_READINGS):
        if reading.formula not in seen:
            seen.add(reading.formula)
            other = Trial("holds", "it holds at high precision at random points", reading, search)
            if not _is_vacuous(other, first) and holds(other.claim, reading.facts, WORK / 2):
                return other
    return first


def unknown(formula: Formula) -> set[str]:
    """The functions in it that have no definition."""
    return {part.name for part in walk(formula) if isinstance(part, n.Function) and part.body is None}


def _may_cancel(claim: Compare) -> bool:
    """Whether each function that stands on one side only stands there twice, or under a derivative."""
    lonely = unknown(claim.left) ^ unknown(claim.right)
    counts: Counter[str] = Counter()
    for part in walk(claim):
        counts.update(name for child in children(part) if isinstance(child, n.Apply) for name in unknown(child.function))
        if isinstance(part, n.Derivative | n.Limit):
            lonely -= unknown(part) if isinstance(part, n.Limit) or unknown(part.body) != lonely else set()
    return all(counts[name] > 1 for name in lonely)


def _weighed(reading: Reading, search: Search) -> Trial:
    assert isinstance(reading.formula, Compare)
    evidence = weigh(reading.formula, reading.facts, shrink=False, work=WORK)
    return Trial(evidence.outcome, evidence.reason, reading, search)


def _variants(search: Search) -> Iterator[Reading]:
    best = search.best
    if (summed := _with_implied_sums(best.formula)) != best.formula:
        yield replace(best, raw=(summed,))
    yield from search.others()


def _with_opaque_values(reading: Reading) -> Reading:
    """Rearranging an equation treats f(a) and f′(a) as mere numbers, and solving for numbers is quick."""
    parts = list(walk(reading.formula, *reading.facts))
    if any(isinstance(part, n.Derivative) or (bound(part) and not isinstance(part, n.Function)) for part in parts):
        return reading

    def opaque(part: Formula) -> Formula:
        is_value = isinstance(part, n.Apply) and part.function.body is None and not part.shape
        return n.Symbol(text(part), (), n.Look(latex(part))) if is_value else part

    facts = [transform(fact, opaque) for fact in reading.facts]
    return replace(reading, run=replace(reading.run, facts=facts), raw=(transform(reading.formula, opaque),))


def _is_vacuous(other: Trial, first: Trial) -> bool:
    """A reading that only holds because it takes vectors or matrices for numbers is no reading of the claim."""
    ranks = {name: len(symbol.shape) for name, symbol in free(other.claim).items()}
    return not set(other.reading.run.doubts) <= set(first.reading.run.doubts) or other.reading.run.penalty > first.reading.run.penalty + 2 or any(
        ranks.get(name) == 0 and symbol.shape for name, symbol in free(first.claim).items()
    )


def indices_in(formula: Formula) -> dict[str, n.Range]:
    """The free indices, each with an axis that it runs along."""
    entries = [part for part in walk(formula) if isinstance(part, n.Entry)]
    pairs = [pair for entry in entries for pair in zip(entry.indices, entry.base.shape, strict=False)]
    loose = free(formula).keys() - sizes(formula).keys()
    return {index.name: axis for index, axis in pairs if isinstance(index, n.Symbol) and index.name in loose}


def _with_implied_sums(claim: Formula) -> Formula:
    """Einstein's convention: an index on one side only, repeated within a term, is summed over."""

    def count(part: Formula, name: str) -> int:
        if isinstance(part, n.Entry):
            return sum(isinstance(index, n.Symbol) and index.name == name for index in part.indices)
        counts = [count(child, name) for child in children(part) if name in free(child)]
        return max(counts, default=0) if isinstance(part, n.Add) else sum(counts)

    def summed(side: Formula, other: Formula) -> Formula:
        if isinstance(side, n.Add):
            return n.Add(tuple(summed(term, other) for term in side.terms))
        for name, axis in indices_in(side).items():
            if count(side, name) == 2 and (name not in free(other) or count(other, name) == 2):
                side = n.Sum(side, free(side)[name], axis)
        return side

    assert isinstance(claim, Compare)
    return Compare(claim.relation, summed(claim.left, claim.right), summed(claim.right, claim.left))

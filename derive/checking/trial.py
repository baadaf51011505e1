"""Test one relation on every reasonable reading. This finds whether it holds, not whether it was meant to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Literal

from derive.algebra.normal import equal
from derive.calculus.differentiate import work_out
from derive.checking.guesses import guesses
from derive.checking.predicates import indices_in, is_constant, may_be_an_identity, with_implied_sums
from derive.errors import DeriveError, ShapeError
from derive.evaluate.compare import Evidence, holds, weigh
from derive.formula import nodes as n
from derive.formula.nodes import Compare, Formula
from derive.formula.tree import bound, free, substitute, transform, walk
from derive.latex.context import Context
from derive.latex.printer import latex, text
from derive.latex.search import Reading, Search
from derive.latex.syntax import Syntax, node

WORK = 300_000  # arithmetic operations for one reading
WORK_TO_CONFIRM_A_PROOF = 20_000_000
MOST_READINGS = 4
HASTY_ATTEMPTS = 12  # at a reading, where a confirmation is all that is sought
MOST_NODES_TO_PROVE = 600
MOST_NODES_IN_A_FACT = 20
_AT_RANDOM = "it holds at high precision at random points"


@dataclass(frozen=True)
class Trial:
    """The outcome of testing a relation on one reading.

    "apart" means that an unknown function on one side only keeps the relation from being an identity. "guessed" means
    that it holds as read, but only thanks to a guess.
    """

    outcome: Literal["holds", "guessed", "fails", "clashes", "apart", "undecided"]
    reason: str
    reading: Reading
    search: Search
    remark: str = ""  # says how it was read, if that was not the most natural way
    others: tuple["Trial", ...] = ()  # on the readings without its guesses

    @property
    def claim(self) -> Compare:
        return _claim(self.reading)

    @property
    def stated(self) -> Syntax:
        return self.search.roots.parts[0]

    @property
    def premises(self) -> tuple[Syntax, ...]:
        return self.search.roots.parts[1:]

    @cached_property
    def evidence(self) -> Evidence:
        """The result of the numerical test with its counterexample shrunk, which takes time."""
        return weigh(self.claim, self.reading.facts)

    @cached_property
    def rival(self) -> "Trial | None":
        """Another reasonable reading, on which the relation holds."""
        for reading in islice(_variants(self.search), MOST_READINGS):
            if not _is_strained(reading, self.reading) and holds(_claim(reading), reading.facts, WORK / 2):
                return Trial("holds", _AT_RANDOM, reading, self.search, f"read as {text(reading.formula)}, ")
        return None

    @cached_property
    def is_proved(self) -> bool:
        claim = self.claim
        if claim.relation == "=" and sum(1 for _ in walk(claim)) <= MOST_NODES_TO_PROVE:
            with suppress(DeriveError):
                left, right = (
                    steps[-1].formula if (steps := work_out(side)) else side for side in (claim.left, claim.right)
                )
                in_range = [n.Member(free(claim)[name], axis) for name, axis in indices_in(claim).items()]
                facts = [fact for fact in self.reading.facts if sum(1 for _ in walk(fact)) <= MOST_NODES_IN_A_FACT]
                return equal(left, right, (*facts, *in_range)) and all(other.is_proved for other in self.others)
        return False


def put_to_test(relation: Syntax, context: Context, premises: Sequence[Syntax] = (), thorough: bool = True) -> Trial:
    """Return the trial of the first reading that holds, or else that of the most natural reading."""
    search = Search([relation, *premises], context.assume(*premises), lambda r: [r.value(relation)])
    if premises and not any(each.kind in ("big", "derivative") for each in node("row", relation, *premises).nodes):
        search.usage.running, search.usage.indexed = set(), {}  # x_k is one unknown, not a sequence
    search.budget = search.budget if thorough else HASTY_ATTEMPTS
    best = search.best
    if best.error:
        return Trial("clashes" if isinstance(best.error, ShapeError) else "undecided", best.error.reason, best, search)
    if not premises and not may_be_an_identity(_claim(best)):
        return Trial("apart", "it depends on a function that has no definition", best, search)
    first = _weighed(_with_opaque_values(best) if premises else best, search)
    if first.outcome == "holds":
        return _unless_guessed(first)
    if premises or not thorough or not (rival := first.rival):
        return first
    if numbers := flattened(rival, first):
        return replace(first, outcome="guessed", reason=f"it holds if {numbers[0]} is a number")
    return _unless_guessed(rival)


def inside_bounds(trial: Trial, bounded: Context) -> Trial | None:
    """Repeat a trial under further bounds. Return None unless they are on scalars and leave the reading unchanged."""
    search = Search([trial.stated], bounded, lambda r: [r.value(trial.stated)])
    search.budget = HASTY_ATTEMPTS
    best = search.best
    if not best.works or any(fact.shape for fact in set(best.facts) - set(trial.reading.facts)):
        return None
    inside = put_to_test(trial.stated, bounded, thorough=False)
    return inside if inside.claim == trial.claim else None


def as_a_root(solution: Syntax, equation: Syntax, context: Context) -> Trial | None:
    """Substitute a solution x = ... into an equation. Return the trial if it then holds, and otherwise None."""
    search = Search([solution, equation], context)
    if not search.best.works:
        return None
    match search.best.formulas:
        case Compare("=", n.Symbol(name), value), Compare() as general if name in free(general):
            trial = _weighed(replace(search.best, raw=(substitute(general, {name: value}),)), search)
            return trial if trial.outcome == "holds" and not any(guesses(search.best, search)) else None
    return None


def _claim(reading: Reading) -> Compare:
    assert isinstance(reading.formula, Compare)
    return reading.formula


def _is_costly_to_satisfy(fact: Formula) -> bool:
    """Whether a fact is an equation or a quality of a defined name, which is costly to satisfy when sampling.

    Such facts are left out at first: an identity that holds without them also holds with them.
    """
    is_bound = isinstance(fact, Compare) and fact.relation != "="
    return not is_bound and any(isinstance(part, n.Named) for part in walk(fact))


def _weighed(reading: Reading, search: Search) -> Trial:
    plain = [fact for fact in reading.facts if not _is_costly_to_satisfy(fact)]
    if len(plain) < len(reading.facts) and _claim(reading).relation == "=" and holds(_claim(reading), plain, WORK):
        return Trial("holds", _AT_RANDOM, reading, search)
    evidence = weigh(_claim(reading), reading.facts, shrink=False, work=WORK)
    trial = Trial(evidence.outcome, evidence.reason, reading, search)
    if trial.outcome == "undecided" and evidence.is_exhausted and trial.is_proved:
        evidence = weigh(trial.claim, reading.facts, shrink=False, work=WORK_TO_CONFIRM_A_PROOF)
        return replace(trial, outcome=evidence.outcome, reason=evidence.reason)
    return trial


def _unless_guessed(trial: Trial) -> Trial:
    """Change the outcome to "guessed" unless the trial also holds without each guess, and not only as 0 = 0."""
    reading, search, others = trial.reading, trial.search, []
    for guess in guesses(reading, search):
        other = search.attempt({**reading.run.fixed, **guess.alternative}) if guess.alternative else None
        retrial = _weighed(other, search) if other and other.works else None
        if not retrial or retrial.outcome != "holds":
            rest = ", and could not be tested otherwise" if retrial and retrial.outcome == "undecided" else ""
            return replace(trial, outcome="guessed", reason=f"it holds if {guess.assumption}{rest}")
        others.append(retrial)
    if (reading.run.doubts or trial.remark) and all(_is_vacuous(each.reading) for each in (trial, *others)):
        doubt = next(iter(reading.run.doubts), "it may be meant otherwise")
        return replace(trial, outcome="guessed", reason=f"both sides are zero as read, but {doubt}")
    return replace(trial, others=tuple(others)) if others else trial


def _is_vacuous(reading: Reading) -> bool:
    """Whether both sides are identically zero, though neither is written as a constant."""
    claim = _claim(reading)
    if claim.relation != "=" or is_constant(claim.left) or is_constant(claim.right):
        return False
    return holds(Compare("=", claim.right, n.ZERO), reading.facts, WORK)


def _variants(search: Search) -> Iterator[Reading]:
    best = search.best
    seen = {(best.formula, best.facts)}
    for reading in chain([replace(best, raw=(with_implied_sums(_claim(best)),))], search.others()):
        if (reading.formula, reading.facts) not in seen:
            seen.add((reading.formula, reading.facts))
            yield reading


def _with_opaque_values(reading: Reading) -> Reading:
    """Replace values of unknown functions, such as f(a) and f′(a), by symbols.

    Rearranging an equation treats them as mere numbers, and solving for numbers is quick.
    """
    parts = list(walk(reading.formula, *reading.facts))
    if any(isinstance(part, n.Derivative) or (bound(part) and not isinstance(part, n.Function)) for part in parts):
        return reading

    def opaque(part: Formula) -> Formula:
        is_value = isinstance(part, n.Apply) and part.function.body is None and not part.shape
        return n.Symbol(text(part), (), n.Look(latex(part))) if is_value else part

    facts = [transform(fact, opaque) for fact in reading.facts]
    return replace(reading, run=replace(reading.run, facts=facts), raw=(transform(reading.formula, opaque),))


def _is_strained(other: Reading, first: Reading) -> bool:
    ours, theirs = first.run, other.run
    return not set(theirs.doubts) <= set(ours.doubts) or theirs.penalty > ours.penalty + 2


def flattened(other: Trial, first: Trial) -> list[str]:
    """Return the names that are arrays in the reading of `first` and scalars in that of `other`."""
    symbols = free(other.claim)
    return [name for name, each in free(first.claim).items() if each.shape and not symbols.get(name, each).shape]

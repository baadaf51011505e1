"""Numerical evidence for or against an equation or inequality.

"holds" means that the claim was true at every sampled point inside the facts at which both sides are defined,
and, of an inequality, that a search found no violation. "fails" always comes with a counterexample. Anything else is
"undecided", with the reason.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Literal

from derive.errors import DeriveError, LimitError
from derive.evaluate.counterexample import Counterexample, described, is_vacuous, shrunk
from derive.evaluate.coverage import lacks_a_side
from derive.evaluate.decimals import is_rounded, is_within_rounding
from derive.evaluate.numeric.draws import REGIONS, Style
from derive.evaluate.numeric.environment import Environment
from derive.evaluate.numeric.reals import MAX_WORK, Budget, Exhausted, Infeasible, Undefined, Unsettled, working
from derive.evaluate.residual import Doubtful, Observation, Residual
from derive.evaluate.sample import Sampler
from derive.evaluate.violations import find_violation
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Compare, Formula
from derive.formula.tree import free, walk

_FEWEST_POINTS = 3
_MOST_REFUTATIONS = 4
_MOST_REFUSALS = 12  # draws that miss the facts before any point is found
_MOST_UNSETTLED = 3  # for each point that was judged
_ALLOWANCE = 5_000  # the work after which no more points are tried than are needed
_SHRINKING_WORK = 100_000


@dataclass(frozen=True)
class Evidence:
    outcome: Literal["holds", "fails", "undecided"]
    reason: str
    counterexample: Counterexample | None = None
    sometimes: bool = False  # it fails, yet held at other points: on one branch, for one sign, or where i = j
    is_exhausted: bool = False  # it is undecided for want of work


def weigh(claim: Compare, facts: Sequence[Formula] = (), shrink: bool = True, work: float = MAX_WORK) -> Evidence:
    """Test a claim within `work` operations. Without `shrink`, a counterexample is left as large as it was found."""
    try:
        evidence = _weigh(Experiment(claim, facts, Budget(work)), shrink)
        if evidence.outcome == "holds" and _bounds_a_mean(claim):
            uneven = _weigh(Experiment(claim, facts, Budget(work), weighted=True), shrink)
            return uneven if uneven.outcome == "fails" else evidence
        return evidence
    except DeriveError as error:
        return Evidence("undecided", str(error))


def holds(claim: Compare, facts: Sequence[Formula] = (), work: float = MAX_WORK) -> bool:
    """Return whether `weigh` would say "holds". It is quicker, since it gives up at the first doubt."""
    with suppress(DeriveError):
        experiment = Experiment(claim, facts, Budget(work), confirm=False)
        if all(seen.holds for seen in experiment.observations()) and experiment.is_complete:
            return not _bounds_a_mean(claim) or weigh(claim, facts, shrink=False, work=work).outcome == "holds"
    return False


def _bounds_a_mean(claim: Compare) -> bool:
    """Return whether the claim is an inequality with an expectation.

    It may fail only for a rare event, which a few equally likely outcomes do not have.
    """
    is_averaged = any(isinstance(part, n.Expectation) and part.over for part in walk(claim))
    return is_averaged and claim.relation not in ("=", "!=")


def _weigh(experiment: "Experiment", shrink: bool) -> Evidence:
    held, refutations = 0, []
    work = experiment.allowance * (8 if shrink else 1)  # to learn whether a failing claim ever holds
    for seen in experiment.observations():
        held += seen.holds
        if not seen.holds:
            refutations.append(seen)
        if refutations and (held or len(refutations) >= _MOST_REFUTATIONS or experiment.spent > work):
            break
    sampler, residual = experiment.sampler, experiment.residual
    if not refutations:
        if not experiment.is_complete:
            return Evidence("undecided", experiment.doubt or experiment.obstacle, is_exhausted=experiment.is_exhausted)
        return Evidence("holds", "it holds at high precision" + ("" if sampler.determined else " at random points"))
    seen = refutations[0]
    if sampler.determined and residual.relation == "=":
        sampler.program.budget.left = MAX_WORK
        with working(seen.bits):
            if is_rounded(sampler.formulas, sampler.program, seen.point):
                return Evidence("holds", "it holds to the decimals written")
            if is_within_rounding(sampler.formulas, sampler.program, seen.point):
                return Evidence("undecided", "it holds only if the decimals that it starts from are rounded")
    if shrink and not sampler.determined:
        sampler.program.budget.left = _SHRINKING_WORK
        seen = shrunk(seen, sampler, residual)
    sampler.program.budget.left = _SHRINKING_WORK
    reason = "it holds at some points but not at others" if held else "it fails at each point tried"
    return Evidence("fails", reason, described(seen, sampler), sometimes=bool(held))


class Experiment:
    """A claim observed at a series of points: more of them if it is cheap or has branches."""

    def __init__(
        self, claim: Compare, facts: Sequence[Formula], budget: Budget, confirm: bool = True, weighted: bool = False
    ) -> None:
        self.sampler = Sampler((claim.left, claim.right), facts, budget, weighted=weighted)
        self.residual = Residual(claim.relation, self.sampler.formulas, self.sampler.program)
        self.points = self._refusals = self._unsettled = 0
        self.obstacle = "too few points were found at which both sides are defined"
        self.is_exhausted = False
        self.doubt = ""  # what forbids a confirmation, however many points agree
        self._budget, self._work, self._confirm = budget, budget.left, confirm
        self._patience = self._share = max(budget.left / 30, _SHRINKING_WORK)  # for attempts that lead to nothing
        parts = list(walk(claim.left, claim.right))
        self._branches = claim.relation != "=" or any(map(_branches, parts))
        self.allowance = _ALLOWANCE * (6 if self._branches else 1)
        self._ties = claim.relation != "=" or any(isinstance(p, Compare) and p.relation in ("=", "!=") for p in parts)
        literals = {abs(part.value) for part in parts if isinstance(part, n.Number)}
        self._thresholds = sorted(float(3 * x) for x in literals if 1e-9 < x < 0.1 or 5 < x < 1e9)

    @property
    def spent(self) -> float:
        return self._work - self._budget.left

    @property
    def is_complete(self) -> bool:
        """Whether enough points were judged to confirm the claim.

        Where most points cannot be judged, the rest may be degenerate, as a = 0 is for the limit of sin ax.
        """
        if self.doubt or self._unsettled > _MOST_UNSETTLED * self.points:
            return False
        return self.points >= (1 if self.sampler.determined else _FEWEST_POINTS)

    def observations(self) -> Iterator[Observation]:
        """Yield observations at random points. If an inequality holds at them all, search for a violation."""
        found = []
        for seen in self._at_random():
            found.append(seen)
            yield seen
        if self.sampler.determined or not self.is_complete or not all(seen.holds for seen in found):
            return
        if self.residual.relation == "=" and lacks_a_side(self.sampler, self.residual.bits):
            self.doubt = "one side has no value at some points that the assumptions allow"
        elif self.residual.relation not in ("=", "!="):
            yield from find_violation(self.sampler, self.residual, [seen.point for seen in found])

    def _at_random(self) -> Iterator[Observation]:
        fewest, most = (12, 120 if self.residual.is_strict else 48) if self._branches else (4, 12)
        misses = 0
        for turn in range(1 if self.sampler.determined else most):
            enough = fewest if self.spent < 10 * self.allowance else _FEWEST_POINTS
            if (self.points >= enough and self.spent > self.allowance) or misses > 1 + 2 * self.points:
                return
            found = self._observe(turn)
            self.points, misses = self.points + bool(found), misses + (not found)
            yield from found

    def suspect(self) -> Environment:
        """Return a point at which the claim fails, or else any point: the sides may never be comparable."""
        return next((seen.point for seen in self.observations() if not seen.holds), None) or self.sampler.draw(Style())

    def _observe(self, turn: int) -> list[Observation]:
        """Return the observations at one point where the claim is defined; none if no such point is found."""
        for style in islice(self._styles(turn), 1 if self.sampler.determined else 24):
            start, point = self._budget.left, None
            if self._patience < 0 or (not self.points and self._refusals > _MOST_REFUSALS):
                break
            with self._noting_obstacles():
                with self._budget.limited(2 * self._share):
                    self._budget.spend(200)
                    point = self.sampler.draw(style)
                if not is_vacuous(self.residual, point) and (found := self._observe_indices(point, turn)):
                    self._patience = self._share
                    self.sampler.parities.record(point)
                    return found
            # A point outside the domain is a smaller setback than facts that could not be met.
            self._refusals += point is None
            self._patience -= (start - self._budget.left) / (1 if point is None else 8)
        return []

    def _observe_indices(self, point: Environment, turn: int) -> list[Observation]:
        """Observe the claim for every value of the free indices at the first point, if cheap, and for two later.

        The first gap is confirmed at a precision that outlasts terms such as 1 + e⁻ᶻ, whose z grows in later turns.
        """
        found: list[Observation] = []
        start = self._budget.left
        lowest = 1024 if self.sampler.determined else 256 * (self.points == 1)
        for indices in self.sampler.index_choices(point, 2 if self.points else 25):
            highest = (512 if turn < 2 else 4096) if self._confirm else 0
            with self._noting_obstacles():
                found.append(self.residual.observe(point, indices, lowest, highest))
                self._confirm &= found[-1].holds
            costly = start - self._budget.left > 3 * _ALLOWANCE
            if (found and not found[-1].holds and self.spent > self.allowance) or (len(found) > 2 and costly):
                break
        return found

    def _styles(self, turn: int) -> Iterator[Style]:
        """Yield ways to draw: general position, then regions where logarithms, roots and determinants are defined."""
        if self._ties and (turn % 3 == 2 or (self.residual.is_strict and turn > 24)):
            yield from [Style(palette=(0, 1, 1, -1, -1, 2), size=3 if turn % 4 == 1 else 2)] * 3
        scales = self._scales(turn)
        if turn % 3 == 0 < turn:
            yield Style(scales=scales, extreme=True)
        yield Style(scales=scales)
        for attempt, region in enumerate(cycle(REGIONS)):
            yield Style(region, share=0.6 if attempt < 2 else 1, scales=scales)
            if attempt % 5 == 1:
                yield Style(scales=scales)

    def _scales(self, turn: int) -> tuple[float, ...]:
        """Return the magnitudes to draw from. They spread in later turns, and pass each threshold of a branch."""
        if turn < 2:
            return (1,)
        if self._branches and self._thresholds and turn % 2:
            return (self._thresholds[turn // 2 % len(self._thresholds)],)
        return (1, 1, 0.25, 3, 10) if self._branches else (1, 0.25, 3)

    @contextmanager
    def _noting_obstacles(self) -> Iterator[None]:
        try:
            yield
        except (LimitError, Infeasible) as error:
            self.obstacle, self.is_exhausted = str(error), isinstance(error, Exhausted)
        except Doubtful as error:
            self.doubt = f"the evaluator cannot tell: {error}"
        except Unsettled as error:
            self._unsettled += 1
            self.obstacle = f"the evaluator cannot tell: {error}"
        except Undefined as error:
            self.obstacle = f"a side has no value at the points tried: {error}"


def _branches(part: Formula) -> bool:
    """Return whether the operation may follow different formulas in different regions, or for even and odd n."""
    match part:
        case n.Call(name):
            return FUNCTIONS[name].kink is not None or FUNCTIONS[name].principal
        case n.Norm(_, order):
            return order != n.TWO
        case n.Pow(n.Neg(), exponent):
            return bool(free(exponent))
    return isinstance(part, n.Cases | n.Indicator | n.Maximum | n.Minimum)

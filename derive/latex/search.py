"""Best-first search for the cheapest reading of a formula.

Each attempt elaborates the syntax with some choices fixed. A poor reading blames names for its penalties, and the next
attempts change the choices about those names. The costs are in `elaborate/costs.py`.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush, nsmallest
from itertools import count
from math import inf
from typing import Any, NamedTuple

from derive.errors import NotationError, ShapeError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.shapes import length
from derive.formula.tree import free, resize, walk
from derive.latex.context import Context, Declaration, hint
from derive.latex.elaborate import costs, expectations
from derive.latex.elaborate.assumptions import assume
from derive.latex.elaborate.dispatch import elaborate
from derive.latex.elaborate.reader import Outbid, Rank, Reader, Run
from derive.latex.elaborate.usage import Usage
from derive.latex.printer import Letters, text
from derive.latex.printer.operator_notation import extent
from derive.latex.syntax import Span, Syntax, node


class Effort(NamedTuple):
    attempts: int
    steps: int
    patience: int  # how many readings to improve on in vain before settling for the best; thrice that if none works


_FOR_A_LOSS, _FOR_A_DOCUMENT = Effort(3000, 100_000, 12), Effort(40, 6_000, 2)
_LEAST_FOR_OTHERS = 20  # attempts


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to read a formula, with the assumptions that bear on it. If `error` is set, it does not work."""

    run: Run
    raw: tuple[Formula, ...] = ()
    failure: NotationError | None = None

    @cached_property
    def cost(self) -> float:
        return self.run.cost + costs.FAILURE * bool(self.failure)

    @property
    def works(self) -> bool:
        return not self.failure and not self.run.faults

    @property
    def is_good(self) -> bool:
        return not self.failure and self.run.penalty <= costs.TOLERABLE

    @property
    def demerit(self) -> tuple[bool, float]:
        return not self.works, self.cost

    def beats(self, other: "Reading") -> bool:
        return self.demerit < other.demerit

    @property
    def is_misfit(self) -> bool:
        """Whether the first shape error is between shapes that the author declared, and so is the author's own."""
        run = self.run
        if self.failure or not run.faults:
            return False
        operands = run.faults[0].operands
        symbols = {name: each for operand in operands for name, each in free(operand).items()}
        stated = {name for name in run.context.declarations if Reader(run).declarations(name)}
        functions = {part.name for part in walk(*operands) if isinstance(part, n.Function) and not part.body}
        arrays = {name for name, each in symbols.items() if each.shape or name[0].isupper()} - run.usage.sizes
        return functions <= stated and arrays <= run.declared and bool(arrays or all(each.shape for each in operands))

    @property
    def formula(self) -> Formula:
        return self.formulas[0]

    @cached_property
    def formulas(self) -> tuple[Formula, ...]:
        return tuple(map(self.sized, self.raw))

    @cached_property
    def facts(self) -> tuple[Formula, ...]:
        return tuple(dict.fromkeys(map(self.sized, self.run.facts)))

    @property
    def shapes(self) -> list[Declaration]:
        """A hint of the rank chosen for each name that had no declaration, for reading later formulas."""
        chosen = [(key, choice.taken) for key, choice in self.run.choices.items() if isinstance(key, Rank)]
        are_capitals = all(rank < 2 or key.name[0].isupper() for key, rank in chosen)
        is_natural = self.run.penalty <= costs.TOLERABLE and are_capitals
        return [hint(key.name, key.indices, key.bold, rank) for key, rank in chosen if is_natural]

    def sized(self, formula: Formula) -> Formula:
        return resize(formula, self.run.sizes.known)

    @cached_property
    def error(self) -> NotationError | None:
        if self.failure or not self.run.faults:
            return self.failure
        fault = self.run.faults[0]
        operands = [self.sized(operand) for operand in fault.operands]
        shapes = [(text(operand), described(operand.shape)) for operand in operands]
        error = ShapeError(fault.reason.format(*(f"{name} ({shape})" for name, shape in shapes)), fault.span)
        error.shapes = dict(shapes)
        return error


def described(shape: n.Shape) -> str:
    if not shape:
        return "a number"
    return extent(shape if shape[1:] else (*shape, n.SINGLE), Letters(*map(length, shape))).text.replace("×", " × ")


class Search:
    """A search for the readings of `roots`, which `build` elaborates. With `strict`, they are the text of a loss."""

    def __init__(
        self,
        roots: Sequence[Syntax],
        context: Context,
        build: Callable[[Reader], Sequence[Formula]] | None = None,
        strict: bool = False,
    ) -> None:
        self.context, self.strict = context, strict
        self.build = build or (lambda r: [r.value(root) for root in roots])
        self.usage = Usage(roots, context)
        self.roots = node("row", *roots)
        self.tried: set[frozenset[tuple[Hashable, Any]]] = set()
        self.is_cut_short = False  # its effort ran out while the readings still improved
        self._frontier: list[tuple[float, int, Reading]] = []
        self._turns = count(1)  # break ties on the frontier
        self._dead_end: Span | None = None  # where the first reading fails, if it does
        self.budget, self.steps, self._patience = _FOR_A_LOSS if strict else _FOR_A_DOCUMENT

    @cached_property
    def best(self) -> Reading:
        first = self.attempt({})
        best = self._improved(first)
        return first if not best.works and first.is_misfit else best

    def others(self) -> Iterator[Reading]:
        """Yield the other reasonable readings, likeliest first. Each differs from the best in one choice.

        In a document, other shapes are left out: what fails for numbers fails for arrays too.
        """
        best = self.best
        self.budget = max(self.budget, _LEAST_FOR_OTHERS)
        if self.strict:  # a tie must not go unseen because the search was long
            self.budget, self.steps, _ = _FOR_A_LOSS
        dearest = best.cost + costs.SLACK
        for extra, key, option in _departures(best.run):
            if extra > (best.run.penalty if self.strict else costs.SLACK) or self._is_spent:
                return
            if self.strict or not isinstance(key, Rank):
                reading = self._below(-inf, {**best.run.fixed, key: option})
                if reading and reading.works and reading.cost <= dearest:
                    yield reading

    @property
    def _is_spent(self) -> bool:
        return self.budget <= 0 or self.steps <= 0

    def _improved(self, start: Reading) -> Reading:
        """Return the best reading found by changing, in turn, each blamed choice of the cheapest open reading."""
        best, idle = start, 0
        self._frontier = [(start.cost, 0, start)]
        self._dead_end = start.failure.span if start.failure else None
        while self._frontier and not best.is_good and idle < self._patience * (1 if best.works else 3):
            if self._is_spent:
                self.is_cut_short = idle <= 1
                break
            improve = self._with_all_gains if self.strict else self._with_first_gain
            better = improve(heappop(self._frontier)[2], best)
            best, idle = better, idle + 1 if better is best else 0
        return best

    def _with_first_gain(self, reading: Reading, best: Reading) -> Reading:
        """Try the changes to a reading until one gains much, and put off the rest. Return the best reading so far."""
        for other in filter(None, map(self._explored, self._changes(reading))):
            if other.beats(best):
                best = other
                if best.run.penalty < reading.run.penalty - costs.LARGE_GAIN:
                    heappush(self._frontier, (reading.cost, -next(self._turns), reading))
                    break
        return best

    def _with_all_gains(self, reading: Reading, best: Reading) -> Reading:
        """Try every change to a reading, then greedily combine those that help. Return the best reading so far."""
        others = filter(None, map(self._explored, self._changes(reading)))
        gains = sorted((other for other in others if other.beats(best)), key=lambda other: other.demerit)
        best = gains[0] if gains else best
        for gain in gains[1:]:
            both = None if self._is_spent else self._explored({**gain.run.fixed, **best.run.fixed})
            best = both if both and both.beats(best) else best
        return best

    def _explored(self, fixed: Mapping[Hashable, Any]) -> Reading | None:
        """Attempt a reading. Add it to the frontier unless it fails where the first did, or costs too much."""
        cheapest = nsmallest(self._patience + 1, self._frontier)
        reading = self._below(cheapest[-1][0] if len(cheapest) > self._patience else inf, fixed)
        if reading and not (reading.failure and reading.failure.span == self._dead_end):
            heappush(self._frontier, (reading.cost, next(self._turns), reading))
        return reading

    def _changes(self, reading: Reading) -> Iterator[Mapping[Hashable, Any]]:
        """Yield the untried ways to change one blamed choice that cost less than they could save."""
        run = reading.run
        for extra, key, option in _departures(run):
            if extra > (costs.SLACK if reading.failure else run.penalty) or self._is_spent:
                return
            fixed = {**run.fixed, key: option}
            if run.choices[key].about in run.blamed and frozenset(fixed.items()) not in self.tried:
                yield fixed

    def _below(self, ceiling: float, fixed: Mapping[Hashable, Any]) -> Reading | None:
        """Attempt a reading. Return None if it meets a shape error at a cost above the ceiling."""
        try:
            return self.attempt(fixed, ceiling)
        except Outbid:
            return None

    def attempt(self, fixed: Mapping[Hashable, Any], ceiling: float = inf) -> Reading:
        self.tried.add(frozenset(fixed.items()))
        self.budget -= 1
        run = Run(elaborate, self.context, self.usage, fixed, self.strict, ceiling)
        try:
            formulas = tuple(self.build(Reader(run)))
            run.ceiling = inf  # a fault in an assumption may yet be taken back
            assume(run)
            formulas = expectations.settle(Reader(run), formulas)
            self._settle(run)
        except NotationError as error:
            return Reading(run, failure=error)
        finally:
            self.steps -= run.steps
        return Reading(run, formulas)

    def _settle(self, run: Run) -> None:
        """Fix the sizes that are still open."""
        parameters = [each for name in sorted(run.parameters) for each in run.arrays.get(name, {}).values()]
        taken = {*self.usage.mentions, *self.usage.sizes, *run.arrays, *run.letters}
        bounds = run.sizes.settle(taken, [axis for each in parameters for axis in each.shape], self.roots.span)
        run.facts += bounds
        run.mixes_sizes = any(not free(bound).keys() <= self.roots.names for bound in bounds)


def _departures(run: Run) -> list[tuple[float, Hashable, Any]]:
    """Return each option that was not taken as (extra cost, key of its choice, option), cheapest first."""
    departures = [
        (cost - choice.costs[choice.taken], key, option)
        for key, choice in run.choices.items()
        for option, cost in choice.costs.items()
        if option != choice.taken
    ]
    return sorted(departures, key=lambda departure: departure[0])

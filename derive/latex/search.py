"""Find the readings of a formula, cheapest first, by trying again the choices that a poor reading blames."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush
from typing import Any

from derive.errors import NotationError, ShapeError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.shapes import length
from derive.formula.tree import free, resize, walk
from derive.latex.conditions import quantified
from derive.latex.context import Context, Declaration, hint
from derive.latex.elaborate import elaborate
from derive.latex.printer import text
from derive.latex.reader import FAULT, Rank, Reader, Run
from derive.latex.survey import Survey
from derive.latex.syntax import Syntax, node, spellings

TOLERABLE = 0.65  # a penalty that is not worth a search
PATIENCE = 2  # how many readings to improve on in vain before settling for the best
SLACK = 3.0  # how much dearer than the best a reading may be and still be reasonable


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to read a formula, with the assumptions that bear on it. If `error` is set, it does not work."""

    run: Run
    raw: tuple[Formula, ...] = ()
    failure: NotationError | None = None

    @cached_property
    def cost(self) -> float:
        return self.run.cost + 100 * FAULT * bool(self.failure)

    @property
    def works(self) -> bool:
        return not self.failure and not self.run.faults

    @property
    def is_misfit(self) -> bool:
        """Its first fault is between shapes that the author stated."""
        run = self.run
        if self.failure or not run.faults:
            return False
        operands = run.faults[0].operands
        symbols = {name: each for operand in operands for name, each in free(operand).items()}
        stated = {
            name for name, declarations in run.context.declarations.items() if any(each.firm for each in declarations)
        }
        functions = {part.name for part in walk(*operands) if isinstance(part, n.Function) and not part.body}
        arrays = {name for name, each in symbols.items() if each.shape or name[0].isupper()} - run.survey.sizes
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
        """The rank that it settled on for each name that had none stated."""
        chosen = [(key, choice.taken) for key, choice in self.run.choices.items() if isinstance(key, Rank)]
        is_natural = self.run.penalty <= TOLERABLE and all(rank < 2 or key.name[0].isupper() for key, rank in chosen)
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
    sizes = [text(length(axis)) for axis in shape]
    return "a number" if not sizes else " × ".join(sizes + ["1"] * (len(sizes) == 1))


class Search:
    """`build` elaborates the `roots`. With `strict`, they are the text of a loss."""

    def __init__(
        self,
        roots: Sequence[Syntax],
        context: Context,
        build: Callable[[Reader], Sequence[Formula]] | None = None,
        strict: bool = False,
    ) -> None:
        self.context, self.strict = context, strict
        self.build = build or (lambda r: [r.value(root) for root in roots])
        self.survey = Survey(roots, context)
        self.roots = node("row", *roots)
        self.tried: set[frozenset[tuple[Hashable, Any]]] = set()
        self.budget = 3000 if strict else 40
        self.steps = 1_000_000 if strict else 6_000

    @cached_property
    def best(self) -> Reading:
        first = self.attempt({})
        best = self._improved(first, PATIENCE * (6 if self.strict else 1))
        return first if not best.works and first.is_misfit else best

    def others(self) -> Iterator[Reading]:
        """The other reasonable readings, likeliest first: each departs from the best in one choice.

        In a document, other shapes are left out: what fails for numbers fails for arrays too.
        """
        best = self.best
        self.budget = max(self.budget, 20)
        departures = [
            (cost - choice.costs[choice.taken], key, option)
            for key, choice in best.run.choices.items()
            for option, cost in choice.costs.items()
            if option != choice.taken and (self.strict or not isinstance(key, Rank))
        ]
        for extra, key, option in sorted(departures, key=lambda departure: departure[0]):
            if extra > (best.run.penalty if self.strict else SLACK) or self.budget <= 0 or self.steps <= 0:
                return
            reading = self.attempt({**best.run.fixed, key: option})
            if reading.works and reading.cost <= best.cost + SLACK:
                yield reading

    def _improved(self, start: Reading, patience: int) -> Reading:
        best, frontier, idle = start, [(start.cost, 0, start)], 0
        while (
            frontier and idle < patience * (1 if best.works else 3) and (best.run.penalty > TOLERABLE or best.failure)
        ):
            idle += 1
            reading = heappop(frontier)[2]
            for other in self._neighbours(reading):
                heappush(frontier, (other.cost, len(self.tried), other))
                if (not other.works, other.cost) < (not best.works, best.cost):
                    best, idle = other, 0
                    if not self.strict and best.run.penalty < reading.run.penalty - 1:
                        heappush(frontier, (reading.cost, -len(self.tried), reading))
                        break
        return best

    def _neighbours(self, reading: Reading) -> Iterator[Reading]:
        """The readings with one blamed choice changed, the cheapest change first."""
        run, allowance = reading.run, SLACK if reading.failure else reading.run.penalty
        changes = [
            (cost - choice.costs[choice.taken], {**run.fixed, key: option})
            for key, choice in run.choices.items()
            for option, cost in choice.costs.items()
            if option != choice.taken and (reading.failure or choice.about in run.blamed)
        ]
        for extra, fixed in sorted(changes, key=lambda change: change[0]):
            if extra <= allowance and self.budget > 0 < self.steps and frozenset(fixed.items()) not in self.tried:
                yield self.attempt(fixed)

    def attempt(self, fixed: Mapping[Hashable, Any]) -> Reading:
        self.tried.add(frozenset(fixed.items()))
        self.budget -= 1
        run = Run(elaborate, self.context, self.survey, fixed, self.strict)
        try:
            formulas = tuple(self.build(Reader(run)))
            _assume(run)
            features = [
                axis
                for name in sorted(run.parameters)
                for each in run.arrays.get(name, {}).values()
                for axis in each.shape
            ]
            bounds = list(
                run.sizes.settle({*self.survey.mentions, *self.survey.sizes, *run.arrays, *run.letters}, features)
            )
            run.facts += bounds
            if any(not free(bound).keys() <= self.roots.names for bound in bounds):
                run.doubts.append("its sums and its symbols' shapes name different sizes")
        except NotationError as error:
            return Reading(run, failure=error)
        except RecursionError:
            return Reading(run, failure=NotationError("a name or a size is defined in terms of itself"))
        finally:
            self.steps -= run.steps
        return Reading(run, formulas)


def _assume(run: Run) -> None:
    """Read the assumptions about the symbols in use, and about those that they bring in."""
    pending = list(run.context.assumptions)
    while True:
        in_use = {*run.arrays, *run.survey.mentions, *(definition.head.text for definition in run.used)}
        relevant = [each for each in pending if run.strict or _bears_on(each, in_use)]
        if not relevant:
            return
        pending = [each for each in pending if each not in relevant]
        for assumption in relevant:
            _read_assumption(run, assumption)


def _bears_on(assumption: Syntax, in_use: set[str]) -> bool:
    """x ≠ c says nothing about x alone."""
    if assumption.text == "!=":
        return assumption.names <= in_use
    names = [each for each in assumption.nodes if each.kind == "name"]
    indices = {letter for each in names for script in each.parts for letter in script.names}
    return not in_use.isdisjoint({text for each in names for text in spellings(each)} - indices)


def _read_assumption(run: Run, assumption: Syntax) -> None:
    """In a document, an assumption that cannot be read here is left out, and that is noted as a doubt."""
    faults, penalty, needs = len(run.faults), run.penalty, len(run.sizes.needs)
    try:
        fact = quantified(Reader(run), assumption)
    except NotationError:
        if run.strict:
            raise
        fact = None
    run.sizes.needs[needs:] = [need for need in run.sizes.needs[needs:] if not isinstance(need[2], n.Number)]
    if fact is None or (len(run.faults) > faults and not run.strict):
        del run.faults[faults:]
        run.penalty = min(run.penalty, penalty + 1)
        run.doubts += ["an assumption about its symbols could not be read"] * (assumption.kind != "quality")
        return
    if isinstance(fact, n.Member) and isinstance(fact.values, n.Range):
        for other in run.facts:
            if isinstance(other, n.Member) and other.subject == fact.subject and isinstance(other.values, n.Range):
                run.sizes.cover(other.values, fact.values.first, fact.values.last)
    run.facts += [fact] * bool(free(fact) or run.strict)

"""Telling a derivation as a lecturer would: short chains, sub-results first, and the author's own names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.algebra.simplify.by_facts import assuming
from derive.algebra.simplify.collect import collect
from derive.algebra.simplify.deltas import Ranges, contract, known_ranges
from derive.algebra.tidy import tidy
from derive.calculus.derivation import Block, Chain, Step, say
from derive.calculus.differentiate import SURVIVING_TERM, move, pending, replaced, steps, subject
from derive.calculus.narration.condensing import condensed
from derive.calculus.narration.folding import Names
from derive.calculus.narration.lettering import Alphabet
from derive.calculus.narration.minus import with_sign_inside
from derive.calculus.rulebook import Stage, depends
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import definitions
from derive.formula.entries import component
from derive.formula.nodes import Derivative, Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free, root, substitute, unfold

MOST_ROWS = 12
_ROWS_FOR_A_DEFINITION = 7  # a chain with fewer to spare gets the derivative of a name as a sub-result


class SubResult(NamedTuple):
    """A derivative that holds for all values of its blanks."""

    blanks: tuple[Symbol, ...]
    value: Formula

    def at(self, actual: Sequence[Formula]) -> Formula:
        return substitute(self.value, {blank.name: own for blank, own in zip(self.blanks, actual, strict=True)})


def indices_of(entry: Formula) -> tuple[Symbol, ...]:
    """The letters of a typical entry."""
    return tuple(index for index in _subscripts(entry) if isinstance(index, Symbol))


def _subscripts(entry: Formula) -> tuple[Formula, ...]:
    return tuple(filter(None, entry.indices)) if isinstance(entry, n.Entry) else ()


class Narrator:
    """Writes the blocks of one section. It can go on from the names and sub-results of an earlier one."""

    def __init__(self, objective: Objective, earlier: Narrator | None = None, rows: int = MOST_ROWS) -> None:
        self.objective, self.rows = objective, rows
        self.blocks: list[Block] = []
        added: list[n.Named] = earlier.names.introduced if earlier else []
        text = n.Add((objective.body, *objective.parameters, *objective.definitions, *added))
        self.alphabet: Alphabet = Alphabet(objective.named, text, *objective.facts)
        self.names: Names = Names(self.alphabet, objective, added)
        self._known: dict[object, SubResult] = dict(earlier._known) if earlier else {}
        # A derivative leaves the set that an assumption on a parameter describes, so only the others may be used.
        varying = {parameter.name for parameter in objective.parameters}
        self._facts = [fact for fact in objective.facts if varying.isdisjoint(free(fact))]

    def entry(self, array: Formula, *beside: Formula) -> Formula:
        """A typical entry, such as wₖ."""
        return component(array, self.alphabet.indices(array, beside))

    def tell(self, *blocks: Block) -> None:
        """Add the blocks, after the definitions of the names that are new."""
        self.blocks += [*self.names.news, *blocks]
        self.names.news.clear()

    def chain(self, start: Formula, rows: Sequence[Step], *remark: str | Formula) -> Formula:
        """Tell a chain, and return its end."""
        shown = [Step(row.rule, self.alphabet.relabel(row.formula, free(start))) for row in condensed(rows, self.rows)]
        self.tell(say(*remark), Chain(start, tuple(shown)))
        return shown[-1].formula

    def derive(self, start: Formula, opening: Sequence[Step], *remark: str | Formula) -> Formula:
        """Tell the chain that goes on from its opening steps until no derivative is left, and return its end."""
        ranges = known_ranges(n.Add((start, opening[-1].formula)), self.objective.facts)
        rows = list(opening)
        while pending(rows[-1].formula):
            rows += self._advance(rows, ranges)
        rows += self._polished(rows[-1].formula, ranges)
        rows.append(Step("Sign taken inside", with_sign_inside(rows[-1].formula)))
        rows.append(Step("One-hot labels", self.names.one_hot(rows[-1].formula, ranges)))
        return self.chain(start, rows, *remark)

    def _advance(self, rows: list[Step], ranges: Ranges) -> list[Step]:
        """First the operations, then the author's functions, then the names, and last the entries."""
        formula = rows[-1].formula
        if not all(map(_can_wait, pending(formula))):
            return list(steps(formula, ranges, _can_wait))
        if functions := [part for part in pending(formula) if isinstance(part, n.Apply)]:
            return self._with_sub_results(formula, functions, ranges)
        polishing = list(self._polished(formula, ranges))
        formula = polishing[-1].formula
        names = list(filter(_is_sub_result, pending(formula)))
        if not names:
            return [*polishing, *steps(formula, ranges, _is_sub_result)]
        if len(names) == 1 and self._fits_inline(names[0], rows + polishing):
            return [*polishing, *steps(formula, ranges, lambda part: part != names[0])]
        return polishing + self._with_sub_results(formula, names, ranges)

    def _polished(self, formula: Formula, ranges: Ranges) -> Iterator[Step]:
        """Names may let terms be collected, and collecting may bring out what has a name."""
        formula = tidy(formula)
        for _ in range(2):
            for step in self.names.fold(formula):
                formula = step.formula
                yield step
            yield Step("Assumptions", formula := assuming(formula, self._facts))
            yield Step(SURVIVING_TERM, formula := contract(formula, ranges))
            if collect(formula) == formula:
                return
            yield Step("Collect terms", formula := collect(formula))

    def _fits_inline(self, part: Formula, rows: list[Step]) -> bool:
        """Whether the derivative of a name is new, needs no other name, is needed only here, and there is room."""
        if not isinstance(part, Derivative) or (root(part.body), root(part.variable)) in self._known:
            return False
        varying = {named for named in definitions(part.body) if depends(named, part.variable)}
        if len(varying - {root(part.variable)}) > 1:
            return False
        if any(root(part.body) in definitions(other) for other in pending(rows[-1].formula) if other != part):
            return False
        return len(condensed(rows, self.rows)) + _ROWS_FOR_A_DEFINITION <= self.rows

    def _with_sub_results(self, formula: Formula, waiting: Sequence[Formula], ranges: Ranges) -> list[Step]:
        formula = tidy(replaced(formula, {part: self._sub_result(part) for part in waiting}))
        first, *others = {subject(part.body if isinstance(part, Derivative) else part) for part in waiting}
        rule = "Derivatives found above" if others else f"Derivative of {first}"
        return [Step(rule, formula), Step(SURVIVING_TERM, contract(formula, ranges))]

    def _sub_result(self, part: Formula) -> Formula:
        """The derivative of a name or of the author's function, from a chain of its own that is told once."""
        if isinstance(part, n.Apply):
            if (part.function, part.partials) not in self._known:
                self._known[part.function, part.partials] = self._of_function(part)
            return self._known[part.function, part.partials].at(part.arguments)
        assert isinstance(part, Derivative)
        topic = (root(part.body), root(part.variable))
        if topic not in self._known:
            self._known[topic] = self._of_name(root(part.body), part.variable)
        return self._known[topic].at(_subscripts(part.body) + _subscripts(part.variable))

    def _of_name(self, named: Formula, variable: Formula) -> SubResult:
        assert isinstance(named, n.Named)
        if len(set(indices_of(variable))) != len(root(variable).shape):
            variable = self.entry(root(variable), named)
        entry = self.entry(named, variable)
        body = component(named.body, indices_of(entry))
        opening = Step(f"Definition of {subject(named)}", Derivative(body, variable))
        value = self.derive(Derivative(entry, variable), [opening], "We will need the derivative of ", entry, ":")
        return SubResult(indices_of(entry) + indices_of(variable), value)

    def _of_function(self, application: n.Apply) -> SubResult:
        function = application.function
        (own,) = function.parameters
        blank = own if self.alphabet.is_free(own.name) else self.alphabet.spare("tuvsc")
        plain = n.Apply(function, (blank,))
        body = unfold(plain)
        for _ in application.partials:
            body = Derivative(body, blank)
        start = n.Apply(function, (blank,), application.partials)
        opening = Step(f"Definition of {subject(function)}", body)
        return SubResult((blank,), self.derive(start, [opening], "We will need the derivative of ", plain, ":"))


def _can_wait(part: Formula) -> bool:
    return _is_sub_result(part) or move(part).stage is Stage.ENTRIES


def _is_sub_result(part: Formula) -> bool:
    """Whether it is the derivative of a defined name, or of the author's function of one number."""
    match part:
        case n.Apply(n.Function(_, (parameter,))):
            return not parameter.shape and not part.shape
        case Derivative(n.Named() | n.Entry(n.Named()) as name, variable) if not part.shape:
            return root(name) != root(variable) and depends(name, variable)
    return False

"""Differentiate a loss one level of definitions at a time, and simplify before each level is opened.

Opening every definition at once, as `differentiate.work_out` does, gives an equal formula. But its terms no longer
cancel or collect, so it is longer, slower, and loses digits in the tails.
"""

from collections.abc import Iterable, Iterator, Sequence

from derive.algebra.simplify.by_facts import assuming
from derive.algebra.simplify.collect import collect
from derive.algebra.simplify.deltas import Ranges, contract, known_ranges
from derive.algebra.simplify.minus import with_sign_inside
from derive.algebra.tidy import tidy
from derive.calculus.derivation import Step
from derive.calculus.differentiate import SURVIVING_TERM, move, pending, replaced, steps, subject
from derive.calculus.folding import Folding, NameShares
from derive.calculus.reverse_accumulation import SubResult, indices_of
from derive.calculus.rulebook import Stage, depends
from derive.formula import nodes as n
from derive.formula.entries import component, new_indices
from derive.formula.nodes import Derivative, Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import fresh, names, root, unfold


class Differentiator:
    """Works out derivatives for one objective, and remembers those of its definitions.

    Results are folded into the names that `earlier` formulas use. The `Narrator` extends this class: it
    chooses the letters, and tells each calculation.
    """

    def __init__(self, objective: Objective, earlier: Iterable[Formula], name_shares: NameShares) -> None:
        self.objective, self._folding = objective, Folding(objective, earlier, name_shares)
        self._known: dict[object, SubResult] = {}
        # A derivative leaves the set that an assumption on a parameter describes, so only the others may be used.
        self._facts = [fact for fact in objective.facts if fact not in objective.constraints]

    def entry(self, array: Formula, *beside: Formula) -> Formula:
        """Return a typical entry, such as wₖ, with indices that neither the loss nor the formulas beside it use."""
        taken = map(Symbol, names(self.objective.body, *self.objective.facts, array, *beside))
        return component(array, new_indices(len(array.shape), *taken))

    def derive(self, start: Formula, opening: Sequence[Step]) -> Formula:
        """Return the value of the derivative `start`, given the first steps of its calculation."""
        return self._calculation(start, opening)[-1].formula

    def _calculation(self, start: Formula, opening: Sequence[Step]) -> list[Step]:
        """Return the opening steps from `start`, continued until no derivative is left."""
        ranges = self._ranges(start, opening)
        rows = list(opening)
        while pending(rows[-1].formula):
            rows += self._advance(rows, ranges)
        rows += self._polished(rows[-1].formula, ranges)
        return [*rows, Step("Sign taken inside", with_sign_inside(rows[-1].formula))]

    def _ranges(self, start: Formula, opening: Sequence[Step]) -> Ranges:
        return known_ranges(n.Add((start, opening[-1].formula)), self.objective.facts)

    def _aside(self, start: Formula, opening: Step, about: Formula) -> Formula:
        """Work out the derivative of a definition, which is `about` a name or a function."""
        return self.derive(start, [opening])

    def _fits_inline(self, part: Formula, rows: list[Step]) -> bool:
        """Return whether to open a definition in place, rather than work out its derivative aside."""
        return False

    def _blank(self, parameter: Symbol) -> Symbol:
        """Return the variable in which to state the derivative of a function of this parameter."""
        return fresh(names(self.objective.body))

    def _advance(self, rows: list[Step], ranges: Ranges) -> list[Step]:
        """Return the next steps. The order is operations, the author's functions, defined names, and entries."""
        formula = rows[-1].formula
        if not all(map(_can_wait, pending(formula))):
            return list(steps(formula, ranges, _can_wait))
        if functions := [part for part in pending(formula) if isinstance(part, n.Apply)]:
            return self._with_sub_results(formula, functions, ranges)
        polishing = list(self._polished(formula, ranges))
        formula = polishing[-1].formula
        waiting = list(filter(_is_sub_result, pending(formula)))
        if not waiting:
            return [*polishing, *steps(formula, ranges, _is_sub_result)]
        if len(waiting) == 1 and self._fits_inline(waiting[0], rows + polishing):
            return [*polishing, *steps(formula, ranges, lambda part: part != waiting[0])]
        return polishing + self._with_sub_results(formula, waiting, ranges)

    def _polished(self, formula: Formula, ranges: Ranges) -> Iterator[Step]:
        """Yield steps that simplify. Folding lets terms be collected and vice versa, so there are two rounds."""
        formula = tidy(formula)
        for _ in range(2):
            for step in self._folding.fold(formula):
                formula = step.formula
                yield step
            yield Step("Assumptions", formula := assuming(formula, self._facts))
            yield Step(SURVIVING_TERM, formula := contract(formula, ranges))
            if collect(formula) == formula:
                return
            yield Step("Collect terms", formula := collect(formula))

    def _with_sub_results(self, formula: Formula, waiting: Sequence[Formula], ranges: Ranges) -> list[Step]:
        formula = tidy(replaced(formula, {part: self._sub_result(part) for part in waiting}))
        first, *others = {subject(part.body if isinstance(part, Derivative) else part) for part in waiting}
        rule = "Derivatives found above" if others else f"Derivative of {first}"
        return [Step(rule, formula), Step(SURVIVING_TERM, contract(formula, ranges))]

    def _sub_result(self, part: Formula) -> Formula:
        """Return the derivative of a name or of the author's function, which is worked out only once."""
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
        value = self._aside(Derivative(entry, variable), opening, entry)
        return SubResult(indices_of(entry) + indices_of(variable), value)

    def _of_function(self, application: n.Apply) -> SubResult:
        function = application.function
        (own,) = function.parameters
        blank = self._blank(own)
        plain = n.Apply(function, (blank,))
        body = unfold(plain)
        for _ in application.partials:
            body = Derivative(body, blank)
        start = n.Apply(function, (blank,), application.partials)
        opening = Step(f"Definition of {subject(function)}", body)
        return SubResult((blank,), self._aside(start, opening, plain))


def _can_wait(part: Formula) -> bool:
    return _is_sub_result(part) or move(part).stage is Stage.ENTRIES


def _is_sub_result(part: Formula) -> bool:
    """Return whether it is the derivative of a defined name, or of the author's function of one number."""
    match part:
        case n.Apply(n.Function(_, (parameter,))):
            return not parameter.shape and not part.shape
        case Derivative(n.Named() | n.Entry(n.Named()) as name, variable) if not part.shape:
            return root(name) != root(variable) and depends(name, variable)
    return False


def _subscripts(entry: Formula) -> tuple[Formula, ...]:
    return tuple(filter(None, entry.indices)) if isinstance(entry, n.Entry) else ()

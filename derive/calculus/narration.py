"""Telling a derivation as a lecturer would: short chains, sub-results first, and the author's own names."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from derive.calculus.collect import collect
from derive.calculus.deltas import Ranges, contract, known_ranges
from derive.calculus.derivation import Block, Chain, Step, say
from derive.calculus.differentiate import pending, replaced, steps, subject
from derive.calculus.entries import component, nest
from derive.calculus.folding import Names
from derive.calculus.lettering import Alphabet
from derive.calculus.likeness import definitions, key, seen
from derive.calculus.matrix_form import matrix_form
from derive.calculus.rules import depends
from derive.calculus.simplify import assuming, is_symmetric
from derive.calculus.tidy import tidy
from derive.formula import nodes as n
from derive.formula.context import Objective
from derive.formula.nodes import Derivative, Formula, Symbol
from derive.formula.tree import free, root, substitute, walk

MOST_ROWS = 12
_ROWS_FOR_A_DEFINITION = 5  # a chain with fewer to spare gets the derivative of a name as a sub-result
_ROUTINE = ("Simplify", "Constant multiple", "Sum rule", "Derivative of an entry", "Collect terms")
_MOST_NAMES = 3  # of rules beside one row
_LONGEST_GRID = 6


def indices_of(entry: Formula) -> tuple[Symbol, ...]:
    return tuple(index for index in entry.indices if isinstance(index, Symbol)) if isinstance(entry, n.Entry) else ()


class Narrator:
    """Writes the blocks of one section. It can go on from the names and sub-results of an earlier one."""

    def __init__(self, objective: Objective, earlier: "Narrator | None" = None, rows: int = MOST_ROWS) -> None:
        self.objective, self.rows = objective, rows
        self.blocks: list[Block] = []
        added = earlier.names.introduced if earlier else []
        text = (objective.named, *objective.parameters, *objective.definitions, *added)
        self.alphabet = Alphabet(*text, *objective.facts)
        functions = [part for part in walk(*text) if isinstance(part, n.Function)]
        self.names = Names(self.alphabet, [*functions, *definitions(n.Add((objective.body, *text[1:])))])
        self.names.introduced += added
        self._lemmas: dict[object, tuple[tuple[Symbol, ...], Formula]] = dict(earlier._lemmas) if earlier else {}
        varying = {parameter.name for parameter in objective.parameters}
        self._fixed = [fact for fact in objective.facts if varying.isdisjoint(free(fact))]

    def entry(self, array: Formula, *beside: Formula) -> Formula:
        """A typical entry, such as wₖ."""
        return component(array, self.alphabet.indices(array, beside))

    def tell(self, *blocks: Block) -> None:
        self.blocks += [*self.names.news, *blocks]
        self.names.news.clear()

    def derive(self, start: Formula, opening: Sequence[Step], *remark: str | Formula) -> Formula:
        """Tell the chain that goes on from its opening steps until no derivative is left, and return its end."""
        ranges = known_ranges(n.Add((start, opening[-1].formula)), self.objective.facts)
        rows = list(opening)
        inline: set[Formula] = set()
        while True:
            rows += steps(
                rows[-1].formula, ranges, lambda part: _is_sub_result(part) and part not in inline, shown=True
            )
            rows += self._polished(rows[-1].formula, ranges)
            waiting = pending(rows[-1].formula)
            if not waiting:
                break
            if len(waiting) == 1 and self._fits_inline(waiting[0], len(_condensed(rows, self.rows))):
                inline.add(waiting[0])
                continue
            subjects = dict.fromkeys(subject(part.body if isinstance(part, Derivative) else part) for part in waiting)
            formula = tidy(replaced(rows[-1].formula, {part: self._sub_result(part) for part in waiting}))
            rows.append(Step(f"Derivative of {' and '.join(subjects)}", formula))
            rows.append(Step("The one surviving term", contract(formula, ranges)))
        rows.append(Step("One-hot labels", self.names.one_hot(rows[-1].formula, ranges)))
        return self.chain(start, rows, *remark)

    def chain(self, start: Formula, rows: Sequence[Step], *remark: str | Formula) -> Formula:
        outer = free(start)
        shown = [Step(row.rule, self.alphabet.relabel(row.formula, outer)) for row in _condensed(rows, self.rows)]
        self.tell(*([say(*remark)] if remark else []), Chain(start, tuple(shown)))
        return shown[-1].formula

    def _polished(self, formula: Formula, ranges: Ranges) -> Iterator[Step]:
        formula = tidy(formula)
        for _ in range(2):
            for step in self.names.fold(formula):
                formula = step.formula
                yield step
            yield Step("Assumptions", formula := assuming(formula, self._fixed))
            yield Step("The one surviving term", formula := contract(formula, ranges))
            if collect(formula) == formula:
                return
            yield Step("Collect terms", formula := collect(formula))

    def _fits_inline(self, part: Formula, rows: int) -> bool:
        if not isinstance(part, Derivative) or (root(part.body), root(part.variable)) in self._lemmas:
            return False
        varying = [named for named in definitions(part.body) if depends(named, part.variable)]
        return len(set(varying) - {root(part.variable)}) == 1 and rows + _ROWS_FOR_A_DEFINITION <= self.rows

    def _sub_result(self, part: Formula) -> Formula:
        """The derivative of a name or of the author's function, from a chain of its own that is told once."""
        if isinstance(part, n.Apply):
            topic: object = (part.function, part.partials)
            actual: Sequence[Formula | None] = part.arguments
        else:
            assert isinstance(part, Derivative)
            topic = (root(part.body), root(part.variable))
            actual = [index for side in (part.body, part.variable) for index in getattr(side, "indices", ())]
        if topic not in self._lemmas:
            self._lemmas[topic] = self._of_function(part) if isinstance(part, n.Apply) else self._of_name(part)
        blanks, result = self._lemmas[topic]
        return substitute(result, {blank.name: value for blank, value in zip(blanks, actual, strict=True) if value})

    def _of_name(self, part: Derivative) -> tuple[tuple[Symbol, ...], Formula]:
        named, variable = root(part.body), part.variable
        assert isinstance(named, n.Named)
        typical = self.entry(root(variable), named)
        if len(set(indices_of(variable))) != len(typical.shape) + len(root(variable).shape):
            variable = typical
        entry = self.entry(named, variable)
        opening = Step(
            f"Definition of {subject(named)}", Derivative(component(named.body, indices_of(entry)), variable)
        )
        result = self.derive(Derivative(entry, variable), [opening], "We need the derivative of ", entry, ":")
        return indices_of(entry) + indices_of(variable), result

    def _of_function(self, part: n.Apply) -> tuple[tuple[Symbol, ...], Formula]:
        (own,) = part.function.parameters
        blank = own if self.alphabet.is_free(own.name) else self.alphabet.spare("tuvsc")
        body = substitute(part.function.body or own, {own.name: blank})
        for _ in part.partials:
            body = Derivative(body, blank)
        start, opening = n.Apply(part.function, (blank,), part.partials), Step(f"Definition of {subject(part)}", body)
        return (blank,), self.derive(
            start, [opening], "We need the derivative of ", n.Apply(part.function, (blank,)), ":"
        )

    def assemble(self, value: Formula, variables: Sequence[Formula]) -> Formula:
        """The whole array of derivatives by the variables' arrays, from the value of a typical one."""
        start: Formula = self.objective.named
        whole = start
        for variable in variables:
            start, whole = Derivative(start, variable), Derivative(whole, root(variable))
        indices = [index for variable in variables for index in indices_of(variable)]
        symmetric = [variable for variable in variables if is_symmetric(root(variable), self.objective.facts)]
        if symmetric:
            value = self._symmetrised(start, value, symmetric)
            whole = (whole + n.Transpose(whole)) / 2 if len(indices) == 2 else whole
        rows = list(self._forms(value, indices, whole.shape))
        if not rows or (not indices and key(rows[-1].formula) == key(value)):
            return nest(n.Array, value, indices, whole.shape)
        return self.chain(whole, rows, "In vector form:" if len(indices) == 1 else "In matrix form:")

    def _symmetrised(self, start: Formula, value: Formula, variables: Sequence[Formula]) -> Formula:
        for variable in variables:
            i, j = indices_of(variable)
            start, value = ((part + substitute(part, {i.name: j, j.name: i})) / 2 for part in (start, value))
        value = collect(assuming(tidy(value), self.objective.facts))
        remark = ("Since ", root(variables[0]), " stays symmetric, only the symmetric part counts:")
        return self.chain(start, [Step("Symmetry", value)], *remark)

    def _forms(self, value: Formula, indices: Sequence[Symbol], axes: n.Shape) -> Iterator[Step]:
        own = {axis for parameter in self.objective.parameters for axis in parameter.shape}
        by_rows = matrix_form(
            value, indices, axes, kept=lambda axis: self.alphabet.is_habitual(axis) and axis not in own
        )
        whole = matrix_form(value, indices, axes, self.names.shorthand) if indices else by_rows
        if by_rows and not any(isinstance(part, n.Entry) and None in part.indices for part in seen(by_rows)):
            yield Step("Stack the entries" if by_rows != whole else "Matrix form", by_rows)
        if whole:
            yield Step("Matrix form", whole)
            yield Step("Assumptions", assuming(whole, self.objective.facts))
        elif grid := _grid(value, indices, axes):
            yield Step("Entry by entry", grid)


def _grid(value: Formula, indices: Sequence[Symbol], axes: n.Shape) -> Formula | None:
    """A small array of known size, written out."""
    ends = [
        (axis.first.value, axis.last.value)
        for axis in axes
        if isinstance(axis.first, n.Number) and isinstance(axis.last, n.Number)
    ]
    if not 0 < len(ends) == len(axes) <= 2 or not all(first == 1 < last <= _LONGEST_GRID for first, last in ends):
        return None
    rows, columns = ([*(range(1, int(last) + 1) for _, last in ends), [1]])[:2]

    def cell(*place: int) -> Formula:
        return collect(tidy(substitute(value, {i.name: n.lift(k) for i, k in zip(indices, place, strict=False)})))

    return n.Grid(tuple(tuple(cell(row, column) for column in columns) for row in rows))


def _is_sub_result(part: Formula) -> bool:
    """Whether it is the derivative of a defined name, or of the author's function of one number."""
    match part:
        case n.Apply(n.Function(_, (parameter,))):
            return not parameter.shape and not part.shape
        case Derivative(n.Named() | n.Entry(n.Named()) as name, variable) if not part.shape:
            return root(name) != root(variable) and depends(name, variable)
    return False


def _condensed(rows: Sequence[Step], most: int) -> list[Step]:
    """At most so many rows, each a change. Routine steps are the first to share a row with the next."""
    changes = [
        row for row, before in zip(rows, [None, *rows], strict=False) if not before or row.formula != before.formula
    ]
    groups = [[*run][-1:] for _, run in groupby(changes, key=lambda row: row.rule)]
    while len(groups) > most:
        costs = [(_weight(groups[k]) + _weight(groups[k + 1]) / 2, k) for k in range(1, len(groups) - 1)]
        _, k = min(costs)
        groups[k : k + 2] = [groups[k] + groups[k + 1]]
    return [Step(_title(group), group[-1].formula) for group in groups]


def _weight(group: list[Step]) -> int:
    return sum(1 if row.rule in _ROUTINE else 3 for row in group)


def _title(group: list[Step]) -> str:
    rules = list(dict.fromkeys(row.rule for row in group))
    if len(rules) > 2:
        rules = [rule for rule in rules if rule not in _ROUTINE] or rules
    if len(rules) > _MOST_NAMES:
        return "Rules of differentiation"
    return ", ".join([rules[0], *(rule if "'" in rule else rule[0].lower() + rule[1:] for rule in rules[1:])])

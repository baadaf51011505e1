"""What a document says, in order, with its formulas typeset. Each format only lays an outline out.

An outline stands alone: it introduces every array, name and assumption that it uses.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

from derive.calculus.derivation import Block, Chain, Derivation, Remark, Statement, listed
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import F, free, unfold, walk
from derive.latex.printer import Letters, head, sides, typeset
from derive.latex.printer.boxes import EQUALS, Box, Level, bound, operator
from derive.latex.printer.operator_notation import CUSTOMARY, REALS, RELATIONS, member

Prose = tuple[str | Box, ...]


@dataclass(frozen=True)
class Heading:
    title: str


@dataclass(frozen=True)
class Paragraph:
    parts: Prose


@dataclass(frozen=True)
class Row:
    relation: Box
    formula: Box
    rule: Prose = ()


@dataclass(frozen=True)
class Display:
    start: Box
    rows: tuple[Row, ...] = ()


Item = Heading | Paragraph | Display
_BECOMES = operator(r"\leftarrow", " ← ")
_WIDEST_INLINE = 30  # em
_T = n.Symbol("t")
_CUSTOMARY_DEFINITIONS = {
    "sigmoid": ("logistic function", 1 / (1 + n.call("exp", -_T))),
    "normcdf": ("standard normal distribution function", n.call("erfc", -(_T / n.call("sqrt", 2))) / 2),
    "normpdf": ("standard normal density", n.call("exp", -(_T**2 / 2)) / n.call("sqrt", 2 * n.Constant("pi"))),
}


def outline(derivations: Sequence[Derivation], objective: Objective | None = None) -> list[Item]:
    """The objective with all that its text says, then a section for each derivation."""
    formulas = [formula for derivation in derivations for formula in _formulas(derivation.blocks)]
    if objective:
        formulas += [objective.named, *objective.parameters, *objective.definitions, *objective.facts]
    variable, *others = objective.parameters if objective else (None,)
    writer = _OutlineWriter(Letters(*formulas, variable=None if others else variable))
    items = list(writer.opening(objective)) if objective else []
    if objective and not derivations and (conventions := _conventions(objective)):
        items += writer.paragraph("Here ", *conventions, ".")
    for name in dict.fromkeys(part.name for part in walk(*formulas) if isinstance(part, n.Call)):
        if name in CUSTOMARY and writer.letters.is_free(CUSTOMARY[name]):
            words, body = _CUSTOMARY_DEFINITIONS[name]
            items += [*writer.paragraph(f"The {words} is"), writer.equation(n.call(name, _T), body)]
    for derivation in derivations:
        items += writer.section(derivation)
    return items


def is_unknown(objective: Objective) -> bool:
    """Whether the objective is an unknown function, for which the text gave only a left side."""
    return isinstance(objective.body, n.Apply) and objective.body.function.body is None


def _conventions(objective: Objective) -> list[str | Formula]:
    """Return phrases that explain the conventional notation in the objective, such as π, I and δ."""
    meanings: dict[str, tuple[str | Formula, ...]] = {}
    for part in walk(objective.body, *objective.definitions, *objective.facts):
        match part:
            case n.Constant("pi" | "e" as name):
                meanings[name] = (part, f" is the number, about {math.pi if name == 'pi' else math.e:.3f}")
            case n.Identity():
                meanings["I"] = (part, " is the identity matrix")
            case n.Delta():
                meanings["delta"] = (part, " is the Kronecker delta")
            case n.Call("gamma"):
                meanings["gamma"] = (n.call("gamma", _T), " is the gamma function")
            case n.Call() if len(part.shape) == 2:
                meanings[part.name] = (part, " is taken entry by entry")
    return [word for meaning in meanings.values() for word in ("; ", *meaning)][1:]


def _quantified(fact: Formula) -> tuple[str | Formula, ...]:
    """Reword a comparison of arrays, written by their entries, as one of an entry: uₜ ≥ 0 for 2 ≤ t ≤ T."""
    scope: list[str | Formula] = []
    while isinstance(fact, n.Compare) and (arrays := [s for s in (fact.left, fact.right) if isinstance(s, n.Array)]):
        index, axis = arrays[0].index, arrays[0].range
        sides = (unfold(n.Entry(side, (index,))) if side.shape else side for side in (fact.left, fact.right))
        fact = n.Compare(fact.relation, *sides)
        scope += [", " if scope else " for ", index, " from ", axis.first, " to ", axis.last]
    match fact:
        case n.Compare(relation, n.Cases((gap, n.Number() | n.Neg(n.Number())), (condition,)), n.ZERO) if scope:
            return n.Compare(relation, gap, n.ZERO), *scope, " with ", condition
    return fact, *scope


def _formulas(blocks: Iterable[Block]) -> Iterator[Formula]:
    for block in blocks:
        match block:
            case Chain(start, steps):
                yield from (start, *(step.formula for step in steps))
            case Statement(formula, becomes):
                yield from filter(None, (formula, becomes))
            case Remark(parts):
                yield from (part for part in parts if isinstance(part, Formula))


def _definitions(formulas: Iterable[Formula]) -> list[n.Named | n.Function]:
    return [part for part in walk(*formulas) if isinstance(part, n.Named | n.Function) and part.body is not None]


def _opens_in_prose(array: n.Symbol, blocks: Iterable[Block]) -> bool:
    """Whether an array first appears on its own in a sentence, where its shape can be given."""
    uses = ((block, formula) for block in blocks for formula in _formulas([block]) if array.name in free(formula))
    block, formula = next(uses)
    return isinstance(block, Remark) and formula == array


def _without_leading_punctuation(prose: Prose) -> Prose:
    """Strip leading punctuation, so that prose after a display does not start with a comma or a full stop."""
    match prose:
        case (str(first), *rest):
            words = first.lstrip(" .,;:")
            return (words, *rest) if words else _without_leading_punctuation(tuple(rest))
    return prose


def _entrywise(fact: Formula, indices: Mapping[n.Range, n.Symbol]) -> Formula:
    """Restate a condition on an array for one entry, with the usual index of each axis: yⱼ > 0 for y > 0."""

    def entry(array: Formula) -> Formula:
        chosen = tuple(dict.fromkeys(indices[axis] for axis in array.shape if axis in indices))
        return n.Entry(array, chosen) if chosen and len(chosen) == len(array.shape) else array

    match fact:
        case n.Member(subject, values):
            return n.Member(entry(subject), values)
        case n.Compare(relation, left, right) if relation not in ("=", "!=") and not (left.shape and right.shape):
            return n.Compare(relation, entry(left), entry(right))
    return fact


class _OutlineWriter:
    """Writes items one after another, and remembers what has been introduced."""

    def __init__(self, letters: Letters) -> None:
        self.letters = letters
        self._introduced: set[Formula] = set()
        self._defined: dict[str, n.Named | n.Function] = {}  # by the name that a rule calls them
        self._subject = ""  # the objective's name, which may come back as a function
        self._indices: dict[n.Range, n.Symbol] = {}

    def opening(self, objective: Objective) -> Iterator[Item]:
        yield Heading("The loss" if objective.data else "The function")
        definitions = self._introduce([*objective.definitions, *_definitions([objective.body])])
        used = (symbol for part in (*definitions, *objective.facts) for symbol in free(part).values())
        symbols = [*objective.parameters, *objective.data.values(), *(s for s in used if s.name not in objective.sizes)]
        self._introduce([objective.named])
        self._subject = objective.name
        binders = [part for part in walk(objective.body) if isinstance(part, n.Binder)]
        self._indices = {binder.range: binder.index for binder in reversed(binders)}
        shapes = self._shapes(self._introduce(symbols))
        if is_unknown(objective):
            yield from self.paragraph("For ", *shapes, ", let ", head(objective), " be a smooth function.")
        else:
            yield from self.paragraph("For ", *shapes, ", let")
            yield self.equation(head(objective), objective.body)
        if definitions:
            yield from self.paragraph("where")
            yield from (self.equation(*sides(definition)) for definition in definitions)
        if objective.facts:
            parts = [(part,) if isinstance(part, str) else _quantified(part) for part in listed(objective.facts)]
            yield from self.paragraph("Assume ", *chain.from_iterable(parts), ".")
        for symbol, value in objective.defaults:
            yield from self.paragraph("The default value of ", symbol, " is ", value, ".")

    def section(self, derivation: Derivation) -> Iterator[Item]:
        yield Heading(derivation.title)
        formulas = list(_formulas(derivation.blocks))
        statements = [block for block in derivation.blocks if isinstance(block, Statement) and not block.becomes]
        self._introduce(statement.formula for statement in statements)
        arrays = self._introduce(symbol for formula in formulas for symbol in free(formula).values() if symbol.shape)
        in_prose = [array for array in arrays if _opens_in_prose(array, derivation.blocks)]
        if others := [array for array in arrays if array not in in_prose]:
            yield from self.paragraph("Let ", *self._shapes(others), ".")
        if definitions := self._introduce(d for d in reversed(_definitions(formulas)) if d.name != self._subject):
            yield from self.paragraph("Define")
            yield from (self.equation(*sides(definition)) for definition in definitions)

        def declared(part: str | Formula) -> str | Formula | Box:
            if not isinstance(part, n.Symbol) or part not in in_prose:
                return part
            in_prose.remove(part)
            return member(part, REALS, self.letters)

        for block in derivation.blocks:
            if isinstance(block, Remark):
                yield from self.paragraph(*map(declared, block.parts))
            else:
                yield self._display(block)

    def paragraph(self, *parts: str | Formula | Box) -> Iterator[Item]:
        """Prose, interrupted by a display wherever a formula is too wide to stand in a line of it."""
        prose = (self._inline(part) if isinstance(part, Formula) else part for part in parts)
        for wide, run in groupby(prose, key=lambda part: isinstance(part, Box) and part.width > _WIDEST_INLINE):
            if wide:
                yield from (Display(box) for box in run if isinstance(box, Box))
            elif sentence := _without_leading_punctuation(tuple(run)):
                yield Paragraph(sentence)

    def _inline(self, formula: Formula) -> Box:
        return typeset(_entrywise(formula, self._indices), self.letters)

    def equation(self, left: Formula, right: Formula, relation: Box = EQUALS) -> Display:
        return Display(typeset(left, self.letters), (Row(relation, typeset(right, self.letters)),))

    def _introduce(self, meanings: Iterable[F]) -> list[F]:
        """Mark the symbols and definitions as introduced, and return those that were not already."""
        new = [meaning for meaning in dict.fromkeys(meanings) if meaning not in self._introduced]
        self._introduced.update(new)
        self._defined |= {part.name.rstrip("_"): part for part in new if isinstance(part, n.Named | n.Function)}
        return new

    def _shapes(self, symbols: Iterable[Formula]) -> list[str | Box]:
        return listed([member(symbol, REALS, self.letters) for symbol in symbols])

    def _display(self, block: Chain | Statement) -> Display:
        match block:
            case Chain():
                return self._chain(block)
            case Statement(formula, Formula() as becomes):
                return self.equation(formula, becomes, _BECOMES)
            case Statement(n.Named() | n.Function(body=Formula()) as meaning):
                return self.equation(*sides(meaning))
            case Statement(n.Compare(relation, left, right)):
                return self.equation(left, right, RELATIONS[relation])
        return Display(typeset(block.formula, self.letters))

    def _rule(self, rule: str) -> Prose:
        """Split a rule's name into words, typesetting a Python name as in "Definition of y_hat" with its letter."""
        words = re.findall(r"\w+|\W", rule)
        prose: list[str | Box] = [*words]
        for k, word in enumerate(words[2:], start=2):
            if word in self._defined and words[k - 2] in ("of", "for"):
                prose[k] = self.letters.name(self._defined[word])
        return tuple(prose)

    def _chain(self, chain: Chain) -> Display:
        """Lay out a chain of steps, with no row for a step that changes nothing on the page."""
        start = last = typeset(chain.start, self.letters)
        rows = []
        for step in chain.steps:
            box = bound(typeset(step.formula, self.letters), Level.SUM)
            if box.latex != last.latex or step.relation != "=":
                rows.append(Row(RELATIONS[step.relation], box, self._rule(step.rule)))
            last = box
        return Display(start, tuple(rows))

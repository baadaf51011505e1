"""The state of elaboration. A `Run` is one attempt at a reading; a `Reader` is its view from one place in the syntax.

Wherever notation is ambiguous a run chooses the cheapest option, unless the search has fixed another. What reads
badly adds a penalty and names the symbols to blame, so that the search knows which choices to try again.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, NamedTuple, TypeVar

from derive.errors import NotationError
from derive.formula.nodes import Formula, Function, Named, Range, Symbol
from derive.formula.tree import free, fresh
from derive.latex.context import Context, Declaration, Definition
from derive.latex.elaborate import costs
from derive.latex.elaborate.depth import Depth, TooDeep
from derive.latex.elaborate.size_inference import Sizes
from derive.latex.elaborate.usage import Usage
from derive.latex.syntax import Span, Syntax

T = TypeVar("T", bound=Hashable)
MAX_STEPS = 50_000
MAX_NESTED_DEFINITIONS = 25


class Rank(NamedTuple):
    """The key of the choice whether a name, written with so many indices, is a scalar, a vector or a matrix."""

    name: str
    indices: int
    bold: bool


class Choice(NamedTuple):
    taken: Any
    costs: Mapping[Any, float]
    about: str  # the name that it concerns, or "" if it concerns the formula's structure


class Guess(NamedTuple):
    """An assumption that a reading makes, and the choices that give a reading without it, if there are any."""

    assumption: str  # completes "it holds if ..."
    alternative: Mapping[Hashable, Any] | None = None


class Law(NamedTuple):
    """The distribution of an expectation, as far as the notation tells one from another."""

    marks: tuple[str, ...]  # the words and accents on the sign
    scripts: tuple[Syntax, ...]
    condition: tuple[Syntax, ...]  # from the bar on
    values: tuple[Formula, ...]  # of the parameters in these


@dataclass(frozen=True)
class Fault:
    """A shape error. The reason has a {} for each operand."""

    reason: str
    span: Span
    operands: tuple[Formula, ...]
    is_inherited: bool  # it lies in a definition that the formula uses


class Outbid(Exception):
    """Abandons a run that has a shape error and costs more than its ceiling."""


@dataclass
class Run:
    elaborate: Callable[["Reader", Syntax], Formula]
    context: Context
    usage: Usage
    fixed: Mapping[Hashable, Any]
    strict: bool  # a loss: nothing may be unknown, and a name has one shape
    ceiling: float = inf  # the cost at which a run with a fault is given up
    sizes: Sizes = field(default_factory=Sizes)
    choices: dict[Hashable, Choice] = field(default_factory=dict)
    penalty: float = 0.0
    blamed: set[str] = field(default_factory=set)
    faults: list[Fault] = field(default_factory=list)
    facts: list[Formula] = field(default_factory=list)  # those that the notation itself implies
    stated: dict[Syntax, Formula] = field(default_factory=dict)  # the assumptions, as they were read
    ambiguities: list[NotationError] = field(default_factory=list)  # guesses that a loss may not rest on
    doubts: list[str] = field(default_factory=list)  # guesses that forbid calling the formula wrong
    guesses: dict[str, Guess] = field(default_factory=dict)  # those that stand in the way of confirming it
    remarks: list[str] = field(default_factory=list)  # conventions that a confirmation must mention
    law: Law | None = None
    arrays: dict[str, dict[int, Symbol]] = field(default_factory=dict)  # by name and rank
    axes: dict[tuple[str, int], Range] = field(default_factory=dict)  # by name and place from the end
    declared: set[str] = field(default_factory=set)
    meanings: dict[Definition, Named | Function] = field(default_factory=dict)
    precedents: dict[Hashable, Any] = field(default_factory=dict)  # how a name was first used
    open_axes: list[Range] = field(default_factory=list)  # of the sums without bounds
    used: dict[Definition, None] = field(default_factory=dict)
    parameters: set[str] = field(default_factory=set)
    departures: list[tuple[Formula, Formula]] = field(default_factory=list)  # terms among dots, and what would fit
    letters: set[str] = field(default_factory=set)  # of the bound symbols
    implied: dict[str, bool] = field(default_factory=dict)  # y in dy/dx, and whether it is known to be a function
    mixes_sizes: bool = False  # a sum runs to another size than the axis that it indexes
    steps: int = 0
    depth: Depth = field(default_factory=Depth)

    @property
    def cost(self) -> float:
        return round(self.penalty + sum(choice.costs[choice.taken] for choice in self.choices.values()), 6)


def written_name(symbol: str) -> str:
    """Strip the rank suffix from a symbol's name. A name used at two ranks is two symbols, such as x and x__2."""
    return symbol.partition("__")[0]


@dataclass(frozen=True)
class Reader:
    run: Run
    within: Definition | None = None
    bound: Mapping[str, Formula] = field(default_factory=dict)
    ranges: Mapping[str, Range] = field(default_factory=dict)  # of the bound indices
    reach: tuple[Formula, ...] = ()  # the indices on enclosing brackets
    opened: tuple[str, ...] = ()  # the definitions being read
    callers: frozenset[str] = frozenset()  # names that share the blame, as a function's arguments do

    @property
    def usage(self) -> Usage:
        return self.run.usage

    @property
    def unreached(self) -> "Reader":
        """This reader without the indices of enclosing brackets, which do not apply to an exponent or a size."""
        return replace(self, reach=()) if self.reach else self

    def opening(self, name: str) -> "Reader":
        return replace(self, opened=(*self.opened, name))

    def value(self, syntax: Syntax) -> Formula:
        """Elaborate a node. If that fails, blame the names in it."""
        self.run.steps += 1
        if self.run.steps > MAX_STEPS or len(self.opened) > MAX_NESTED_DEFINITIONS:
            raise syntax.error("the formula and its definitions are too large or too deeply nested")
        try:
            with self.run.depth.enter(syntax):
                value = self.run.elaborate(self, syntax)
            self.run.depth.check(syntax, value)
        except NotationError as error:
            if not isinstance(error, TooDeep):  # no other choice would help, so the search must not try them
                self.run.blamed |= syntax.names | self.callers | {""}
            raise
        return value

    def scalar(self, syntax: Syntax) -> Formula:
        if syntax.kind == "relation":
            raise syntax.error("a condition stands where a number is needed")
        with self.run.depth.enter(syntax):
            value = self.value(syntax)
        if value.shape:
            self.fault("{} stands where a number is needed", syntax, value)
        return value

    def choose(self, key: Hashable, options: Mapping[T, float], about: str = "") -> T:
        """Return the option that the search has fixed, or else the cheapest. It is the same for each use of the key."""
        choices = self.run.choices
        if key not in choices or choices[key].taken not in options:
            fixed = self.run.fixed.get(key)
            taken = fixed if key in self.run.fixed and fixed in options else min(options, key=options.__getitem__)
            choices[key] = Choice(taken, options, about)
        return choices[key].taken  # type: ignore[no-any-return]

    def prefer(self, key: Hashable, likely: bool, cost: float, about: str = "") -> bool:
        """Choose between True and False. `likely` is free, and the other answer has the cost."""
        return self.choose(key, {likely: 0, not likely: cost}, about)

    def doubt(self, reason: str) -> None:
        self.run.doubts.append(reason)

    def ambiguous(self, reason: str, syntax: Syntax) -> None:
        """Note notation with two common meanings. It is an error if it stands in the best reading of a loss."""
        self.run.ambiguities.append(syntax.error(reason))

    def guess(self, assumption: str, alternative: Mapping[Hashable, Any] | None = None) -> None:
        self.run.guesses[assumption] = Guess(assumption, alternative)

    def penalise(self, cost: float, syntax: Syntax, *operands: Formula) -> None:
        self.run.penalty += cost
        symbols = {written_name(name) for operand in operands for name in free(operand)}
        self.run.blamed |= symbols | syntax.names | self.callers | {""}

    def fault(self, reason: str, syntax: Syntax, *operands: Formula) -> None:
        self.penalise(costs.FURTHER_FAULT if self.run.faults else costs.FAULT, syntax, *operands)
        self.run.faults.append(Fault(reason, syntax.span, operands, bool(self.opened)))
        if self.run.cost > self.run.ceiling:
            raise Outbid

    def equate(self, left: Iterable[Range], right: Iterable[Range]) -> bool:
        """Unify two shapes, and return whether that succeeded."""
        left, right = tuple(left), tuple(right)
        return len(left) == len(right) and all(map(self.run.sizes.equate, left, right))

    def axis(self, name: str, place: int) -> Range:
        if (name, place) not in self.run.axes:
            self.run.axes[name, place] = self.run.sizes.unknown()
        return self.run.axes[name, place]

    def definition(self, name: str) -> Definition | None:
        return None if name in self.opened or name in self.bound else self.run.context.lookup(name, self.within)

    def declarations(self, name: str) -> list[Declaration]:
        """Return the declarations of a name that the author stated, without the hints."""
        return [each for each in self.run.context.declarations.get(name, ()) if each.firm]

    def knows(self, name: str) -> bool:
        return name in self.bound or bool(self.definition(name)) or self.run.context.knows(name)

    def binding(self, letter: Syntax, axis: Range | None = None) -> tuple["Reader", Symbol]:
        """Return the reader inside a binder, and the bound symbol, renamed to avoid capture."""
        outer = [value for name, value in self.bound.items() if name != letter.text]
        taken = {name for value in (*outer, *self.reach) for name in free(value)}
        symbol = Symbol(letter.text, (), letter.look)
        if letter.text in taken:
            symbol = fresh({*taken, *self.usage.mentions})
        self.run.letters.add(symbol.name)
        ranges = self.ranges
        if axis:
            self.usage.running.add(letter.text)
            ranges = {**ranges, symbol.name: axis}
        return replace(self, bound={**self.bound, letter.text: symbol}, ranges=ranges), symbol

    def letting(self, values: Mapping[str, Formula]) -> "Reader":
        return replace(self, bound={**self.bound, **values})

    def inside(self, definition: Definition, bound: Mapping[str, Formula], callers: Iterable[str] = ()) -> "Reader":
        """Return the reader for the body of a definition. Its own name is hidden there, so no cycle is followed."""
        self.run.used[definition] = None
        opened = (*self.opened, definition.head.text)
        ranges = self.ranges if bound else {}
        return Reader(self.run, definition, bound, ranges, (), opened, self.callers | set(callers))

"""What is in force at one point of a document, and how it fades as the document goes on.

General knowledge (definitions, shapes, signs) bears on every formula. Particular knowledge (x = 3, a solution, an
equation) is tried only on a formula that fails without it, so that it cannot hide an error in a general claim.
Time is counted in displays.
"""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from derive.documents import Position
from derive.latex.context import Context, Declaration, Definition
from derive.latex.declarations import learn
from derive.latex.elaborate.usage import Usage
from derive.latex.parsing.statements import Statement
from derive.latex.read import sound
from derive.latex.syntax import INDEX_LETTERS, ZERO, Syntax, node, primed

T = TypeVar("T")

HEADING = 5  # how many displays a heading counts as
PROSE = 1000  # how many characters of prose count as one display
FRESH = 2  # what is no older than this has just been said
SOLVED = 4  # a derivative is set to zero and solved within this time
RECENT = 8  # a definition that nothing has confirmed for longer may be out of date
FORGOTTEN = 12  # what is said about a name that goes unmentioned for longer lapses
LAST_HINT = 24  # an old shape is a preference until then
LAST_CHANCE = 36  # an old definition is tried until then
MOST_PREMISES = 8


@dataclass(frozen=True)
class Premise:
    relation: Syntax
    origin: Position
    time: int


@dataclass
class Scope:
    context: Context = field(default_factory=Context)
    bindings: dict[str, Definition] = field(default_factory=dict)  # particular values
    shelved: dict[str, Definition] = field(default_factory=dict)  # definitions that may be out of date
    premises: list[Premise] = field(default_factory=list)  # equations that were stated, the latest last
    slopes: dict[str, Premise] = field(default_factory=dict)  # by variable: the last derivative by it, set to zero
    vague: set[str] = field(default_factory=set)  # names of which the text says more than could be read
    unread: set[str] = field(default_factory=set)  # names with a definition that could not be read
    # The record of the document so far, which copies share:
    mentioned: dict[str, int] = field(default_factory=dict)  # when each name last stood in a formula
    confirmed: dict[Definition, int] = field(default_factory=dict)  # when each was made, or last borne out
    declared: dict[str, int] = field(default_factory=dict)  # when each shape was last stated or borne out
    stated: dict[str, int] = field(default_factory=dict)  # when each shape was last stated
    supposed: dict[Syntax, int] = field(default_factory=dict)  # when each bound was stated
    variables: set[str] = field(default_factory=set)  # names that have been arguments, or differentiated by
    sigmoids: dict[str, Syntax] = field(default_factory=dict)  # the names that the prose gives the logistic function
    pinned: set[str] = field(default_factory=set)  # names in the author's hints, which never lapse

    def copy(self) -> "Scope":
        """Return a copy for what holds in one formula only. It shares the record of the document so far."""
        return replace(
            self,
            bindings=dict(self.bindings),
            shelved=dict(self.shelved),
            premises=list(self.premises),
            slopes=dict(self.slopes),
            vague=set(self.vague),
            unread=set(self.unread),
        )

    @property
    def bare(self) -> Context:
        """The context without definitions and assumptions, so that each defined name is a symbol of its own."""
        return replace(self.context, definitions={}, assumptions=())

    @property
    def shapeless(self) -> Context:
        """The context with sizes erased: each declaration is only a hint of the symbol's rank."""
        declarations = {
            name: tuple(Declaration(each.head, (None,) * len(each.axes), firm=False) for each in stated)
            for name, stated in self.context.declarations.items()
        }
        return replace(self.context, declarations=declarations)

    @property
    def particular(self) -> Context:
        return replace(self.context, definitions={**self.shelved, **self.context.definitions, **self.bindings})

    # Time

    @property
    def time(self) -> int:
        return self.context.time

    def age(self, record: Mapping[T, int], key: T) -> int:
        return self.time - record.get(key, self.time)

    def is_recent(self, definition: Definition, age: int = RECENT) -> bool:
        return definition.head.text in self.pinned or self.age(self.confirmed, definition) <= age

    def is_fresh(self, name: str) -> bool:
        """Whether a name's shape has just been stated or confirmed."""
        return name in self.pinned or (self.age(self.declared, name) <= FRESH and self.age(self.stated, name) <= RECENT)

    def advance(self, displays: int) -> None:
        if displays:
            self.context = replace(self.context, time=self.time + displays)
            self._lapse()
            self._shelve()
            self.context = self.softened(FORGOTTEN)

    def _lapse(self) -> None:
        """Drop old equations, bounds between names, and what was said of names that have gone out of use."""
        lapsed = {name for name in self.mentioned if self.age(self.mentioned, name) > FORGOTTEN} - self.pinned
        for name in lapsed:
            del self.mentioned[name]
        self.vague -= lapsed
        self.unread -= lapsed
        self.premises = [premise for premise in self.premises if self.time - premise.time <= FORGOTTEN]
        self.slopes = {name: slope for name, slope in self.slopes.items() if self.time - slope.time <= SOLVED}
        self.retract(lambda each: not lapsed.isdisjoint(_subjects(each)))
        self.retract(lambda each: _relates_names(each) and self.age(self.supposed, each) > FRESH)

    def _shelve(self) -> None:
        definitions = self.context.definitions
        old = {name: each for name, each in definitions.items() if not self.is_recent(each)}
        self.shelved = {name: each for name, each in (self.shelved | old).items() if self.is_recent(each, LAST_CHANCE)}
        self.bindings = {name: each for name, each in self.bindings.items() if self.is_recent(each)}
        self.context = replace(self.context, definitions={k: each for k, each in definitions.items() if k not in old})

    def softened(self, age: int) -> Context:
        """Return the context with shapes last confirmed more than `age` ago made hints, and the oldest dropped."""
        declarations = dict(self.context.declarations)
        for name in self.context.declarations.keys() - self.pinned:
            since = self.time - self.declared.setdefault(name, self.time)
            if since > LAST_HINT:
                del declarations[name]
            elif since > age:
                declarations[name] = tuple(replace(each, firm=False) for each in declarations[name])
        return replace(self.context, declarations=declarations)

    def mention(self, sides: Iterable[Syntax]) -> None:
        usage = Usage(sides, self.particular)
        self.mentioned |= dict.fromkeys(usage.labels, self.time)
        self.variables |= usage.variables.keys()

    def confirm(self, definitions: Iterable[Definition], names: Iterable[str]) -> None:
        """Mark these definitions and shapes as recent, since a formula that relies on them has made sense."""
        self.confirmed |= dict.fromkeys(definitions, self.time)
        self.declared |= dict.fromkeys(names, self.time)
        for definition in [each for each in self.shelved.values() if self.is_recent(each)]:
            self.context = self.context.define(self.shelved.pop(definition.head.text))

    def renew(self, relations: Container[Syntax]) -> None:
        """Mark these premises as recent, since something has just been derived from them."""
        self.premises = [
            replace(each, time=self.time) if each.relation in relations else each for each in self.premises
        ]

    # Learning

    def give(self, latex: str, origin: Position | None = None) -> None:
        """Take the author's hint as true."""
        for statement in sound(latex, by_line=True):
            if not statement.relations:
                raise statement.sides[0].error("this states nothing; a relation such as = or > is missing")
            self.context = learn(self.context, statement, origin)
            self.pinned |= Usage(statement.sides, Context()).labels

    def remember(self, shapes: Iterable[Declaration]) -> None:
        """Keep the shapes that a reading found, as hints for the next."""
        for shape in shapes:
            known = self.context.declarations.get(shape.head.text, ())
            is_array = len(shape.axes) > len(shape.head.parts)
            if (known or is_array) and not any(each.firm for each in known):
                self.context = self.context.declare(shape)
                self.declared[shape.head.text] = self.time

    def define(self, definition: Definition, is_particular: bool = False) -> None:
        """Record a definition. A constant, or a value for a variable or an index, is always particular knowledge."""
        name = definition.head.text
        is_constant = definition.body.names <= {"pi", "e", *self.bindings}
        is_particular |= name in self.variables or name in INDEX_LETTERS
        if name in self.particular.definitions or name in self.unread:
            self.forget(name)
        if self.age(self.declared, name) > FRESH:
            self.context = replace(self.context, declarations={**self.context.declarations, name: ()})
        self.retract(lambda each: name in each.names and _relates_names(each))
        if is_constant or (is_particular and definition.parameters is None):
            self.bindings[name] = definition
        else:
            self.context = self.context.define(definition)
            self.variables |= {parameter.text for parameter in definition.parameters or ()}
        self.confirmed[definition] = self.mentioned[name] = self.time

    def suppose(self, left: Syntax, relation: str, right: Syntax, origin: Position) -> None:
        """Assume a relation.

        A bound between names or numbers is general knowledge, and replaces older bounds on the same names. Any other
        relation is a premise.
        """
        if relation == "!=":
            left, right = primed(left), primed(right)  # in k ≠ k′, the prime is part of the name
        stated = node("relation", left, right, text=relation)
        if relation != "=" and _is_simple(left) and _is_simple(right):
            self.retract(lambda each: self._supersedes(stated, each))
            before = self.context.assumptions
            self.context = learn(self.context, Statement((left, right), (relation,)))
            self.supposed |= {each: self.time for each in self.context.assumptions if each not in before}
        else:
            others = [each for each in self.premises if each.relation.parts[0] != left]
            self.premises = [*others, Premise(stated, origin, self.time)][-MOST_PREMISES:]

    def set_to_zero(self, variable: str, slope: Syntax, origin: Position) -> None:
        self.slopes[variable] = Premise(node("relation", slope, ZERO, text="="), origin, self.time)

    def _supersedes(self, bound: Syntax, earlier: Syntax) -> bool:
        is_older = self.age(self.supposed, earlier) > 0
        return set(earlier.parts) == set(bound.parts) or (is_older and earlier.names == bound.names)

    # Unlearning

    def retract(self, is_void: Callable[[Syntax], bool]) -> None:
        kept = tuple(each for each in self.context.assumptions if not is_void(each))
        self.context = replace(self.context, assumptions=kept)

    def forget(self, name: str) -> None:
        self.context = self.context.forget(name)
        self.bindings.pop(name, None)
        self.shelved.pop(name, None)
        self.slopes.pop(name, None)
        self.sigmoids.pop(name, None)
        self.unread.discard(name)
        self.premises = [premise for premise in self.premises if name not in premise.relation.names]

    def lose(self, name: str) -> None:
        """Record that a name has been given a definition that cannot be read."""
        if name in self.particular.definitions:
            self.forget(name)
        self.unread.add(name)


def _is_simple(side: Syntax) -> bool:
    parts = side.parts if side.is_bracket(",") or side.kind == "negative" else (side,)
    return all(part.kind in ("name", "number") for part in parts)


def _subjects(assumption: Syntax) -> frozenset[str]:
    return assumption.names - INDEX_LETTERS or assumption.names


def _relates_names(assumption: Syntax) -> bool:
    return len(_subjects(assumption)) > 1

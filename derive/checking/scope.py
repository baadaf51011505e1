"""What is in force at one point of a document, and how that changes and fades as the document goes on.

General knowledge (definitions, shapes, signs) bears on every formula. Particular knowledge (x = 3, a solution, an
equation) is tried only on a formula that fails without it, so that it cannot hide an error in a general claim.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from derive.checking.prose import Description
from derive.documents import Position
from derive.errors import NotationError
from derive.latex.context import (
    INDEX_LETTERS,
    ONE,
    ZERO,
    Axis,
    Context,
    Declaration,
    Definition,
    as_head,
    listed,
    quality,
    signature,
)
from derive.latex.declarations import declared_by, learn
from derive.latex.read import sound
from derive.latex.statements import Statement, statements
from derive.latex.survey import Survey
from derive.latex.syntax import Syntax, node

HEADING = 5  # how many displays a heading counts as
PROSE = 1000  # how many characters of prose count as one display
FRESH = 2
RECENT = 8  # a definition that nothing has confirmed for this many displays may be out of date
FORGOTTEN = 12  # what is said about a name that goes unmentioned this long lapses
MOST_PREMISES = 8
_SQUARE = {"square", "symmetric", "positive definite", "positive semidefinite", "invertible"}
_RANKS = {"random variable": 0, "scalar": 0, "integer": 0, "vector": 1, "ones vector": 1, "row vector": 2, "matrix": 2}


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
    time: int = 0  # displays so far
    mentioned: dict[str, int] = field(default_factory=dict)
    confirmed: dict[Definition, int] = field(default_factory=dict)
    declared: dict[str, int] = field(default_factory=dict)  # when each shape was last stated or borne out
    stated: dict[str, int] = field(default_factory=dict)  # when each shape was last stated
    supposed: dict[Syntax, int] = field(default_factory=dict)  # when each bound was stated
    vague: set[str] = field(default_factory=set)  # names of which the text says more than could be read
    unread: set[str] = field(default_factory=set)  # names with a definition that could not be read
    variables: set[str] = field(default_factory=set)
    pinned: set[str] = field(default_factory=set)  # names in the author's hints, which never lapse

    def copy(self) -> "Scope":
        """For what holds in one formula only."""
        return replace(
            self,
            bindings=dict(self.bindings),
            shelved=dict(self.shelved),
            premises=list(self.premises),
            vague=set(self.vague),
            unread=set(self.unread),
        )

    def advance(self, displays: int) -> None:
        if not displays:
            return
        self.time += displays
        lapsed = {name for name, time in self.mentioned.items() if self.time - time > FORGOTTEN} - self.pinned
        self.premises = [premise for premise in self.premises if self.time - premise.time <= FORGOTTEN]
        for name in lapsed:
            del self.mentioned[name]
            self.vague.discard(name)
            self.unread.discard(name)
            assumptions = tuple(each for each in self.context.assumptions if name not in _subjects(each))
            self.context = replace(self.context, assumptions=assumptions)
        passing = {
            each for each, time in self.supposed.items() if self.time - time > FRESH and len(_subjects(each)) > 1
        }
        self.context = replace(
            self.context, assumptions=tuple(each for each in self.context.assumptions if each not in passing)
        )
        old = {name: each for name, each in self.context.definitions.items() if not self.is_recent(each)}
        current = {name: each for name, each in self.context.definitions.items() if name not in old}
        self.bindings = {name: each for name, each in self.bindings.items() if self.is_recent(each)}
        self.shelved = {
            name: each for name, each in (self.shelved | old).items() if self.is_recent(each, 3 * FORGOTTEN)
        }
        self.context = replace(self.softened(FORGOTTEN), definitions=current, time=self.time)

    def softened(self, age: int) -> Context:
        """The context, with shapes that were last borne out longer ago than this taken as mere hints."""
        declarations = dict(self.context.declarations)
        for name, stated in self.context.declarations.items():
            is_old = self.time - self.declared.setdefault(name, self.time) > age and name not in self.pinned
            if self.time - self.declared[name] > 2 * FORGOTTEN and name not in self.pinned:
                del declarations[name]
            elif is_old and any(each.firm for each in stated):
                declarations[name] = tuple(replace(each, firm=False) for each in stated)
        return replace(self.context, declarations=declarations)

    def confirm(self, definitions: Iterable[Definition], names: Iterable[str]) -> None:
        """Note that a formula which relies on these has turned out to make sense."""
        self.confirmed |= dict.fromkeys(definitions, self.time)
        self.declared |= dict.fromkeys(names, self.time)
        for definition in [each for each in self.shelved.values() if self.is_recent(each)]:
            self.context = self.context.define(self.shelved.pop(definition.head.text))

    def remember(self, shapes: Iterable[Declaration]) -> None:
        """Keep the shapes that a reading found, as hints for the next."""
        for shape in shapes:
            stated = self.context.declarations.get(shape.head.text, ())
            if not any(each.firm for each in stated) and (stated or len(shape.axes) > len(shape.head.parts)):
                self.context = self.context.declare(shape)
                self.declared[shape.head.text] = self.time

    @property
    def bare(self) -> Context:
        """Shapes alone: each defined name is a symbol of its own, and nothing is assumed."""
        return Context({}, self.context.declarations, self.context.functions, (), self.time)

    def mention(self, sides: Iterable[Syntax]) -> None:
        survey = Survey(sides, self.particular)
        self.mentioned |= dict.fromkeys(survey.labels, self.time)
        self.variables |= survey.variables.keys()

    def is_fresh(self, name: str) -> bool:
        """Whether a name's shape has just been stated or borne out."""
        is_fresh = self.time - self.declared.get(name, self.time) <= FRESH
        return name in self.pinned or (is_fresh and self.time - self.stated.get(name, self.time) <= RECENT)

    def is_recent(self, definition: Definition, age: int = RECENT) -> bool:
        return definition.head.text in self.pinned or self.time - self.confirmed.get(definition, self.time) <= age

    @property
    def particular(self) -> Context:
        return replace(self.context, definitions={**self.shelved, **self.context.definitions, **self.bindings})

    def give(self, latex: str, origin: Position | None = None) -> None:
        """Take the author's hint as true."""
        for statement in sound(latex, by_line=True):
            if not statement.relations:
                raise statement.sides[0].error("this states nothing; a relation such as = or > is missing")
            self.context = learn(self.context, statement, origin)
            self.pinned |= {name for side in statement.sides for name in Survey([side], Context()).labels}

    def define(self, definition: Definition, is_particular: bool = False) -> None:
        name = definition.head.text
        has_symbols = any(each not in self.bindings for each in definition.body.names - {"pi", "e"})
        is_value = not has_symbols or name in self.variables or name in INDEX_LETTERS
        if name in self.particular.definitions or name in self.unread:
            self.forget(name)
        if self.time - self.declared.get(name, self.time) > 2:
            self.context = replace(self.context, declarations={**self.context.declarations, name: ()})
        shared = tuple(each for each in self.context.assumptions if name not in each.names or len(_subjects(each)) < 2)
        self.context = replace(self.context, assumptions=shared)
        if not has_symbols or (definition.parameters is None and (is_particular or is_value)):
            self.bindings[name] = definition
        else:
            self.context = self.context.define(definition)
            self.variables |= {parameter.text for parameter in definition.parameters or ()}
        self.confirmed[definition] = self.mentioned[name] = self.time

    def forget(self, name: str) -> None:
        self.context = self.context.forget(name)
        self.bindings.pop(name, None)
        self.shelved.pop(name, None)
        self.unread -= {name}
        self.premises = [premise for premise in self.premises if name not in premise.relation.names]

    def lose(self, name: str) -> None:
        """The name has been given a meaning that cannot be read."""
        if name in self.particular.definitions:
            self.forget(name)
        self.unread.add(name)

    def suppose(self, left: Syntax, relation: str, right: Syntax, origin: Position) -> None:
        """A bound on a name is general, and replaces the bounds on the same side; any other relation is a premise."""
        stated = node("relation", left, right, text=relation)
        if relation != "=" and all(_is_simple(side) for side in (left, right)):
            others = tuple(each for each in self.context.assumptions if not self._supersedes(stated, each))
            self.context = learn(replace(self.context, assumptions=others), Statement((left, right), (relation,)))
            self.supposed |= {each: self.time for each in self.context.assumptions if each not in others}
        else:
            kept = [each for each in self.premises if each.relation.parts[0] != left]
            self.premises = [*kept[1 - MOST_PREMISES :], Premise(stated, origin, self.time)]

    def _supersedes(self, bound: Syntax, earlier: Syntax) -> bool:
        is_older = self.supposed.get(earlier, self.time) < self.time
        return set(earlier.parts) == set(bound.parts) or (is_older and earlier.names == bound.names)

    def declare(self, statement: Statement) -> bool:
        """Learn a statement if it is a declaration. A new shape for a name ends its old definition."""
        try:
            declared = declared_by(self.context, statement)
        except NotationError:
            return False
        if declared is None:
            return False
        for name, declarations in declared.declarations.items():
            old = self.context.declarations.get(name, ())
            if declarations is not old:
                self.declared[name] = self.stated[name] = self.time
            if declarations is not old and statement.relations[0] != "=" and self._is_reused(name, old, declarations):
                self.forget(name)
        subjects = {each.text for each in listed(statement.sides[0])}
        for name in {*subjects, *statement.sides[-1].names} if r"\in" in statement.relations else ():
            definition = self.particular.definitions.get(name)
            if definition and definition.body.names and not self.is_recent(definition, FRESH):
                self.forget(name)  # a letter that now names a size, or a new symbol
        older = [each for each in self.context.assumptions if each.text == r"\in" and each.parts[0].text in subjects]
        self.context = replace(
            self.context, assumptions=tuple(each for each in self.context.assumptions if each not in older)
        )
        self.context = declared_by(self.context, statement) or declared
        return True

    def _is_reused(self, name: str, old: tuple[Declaration, ...], new: tuple[Declaration, ...]) -> bool:
        definition = self.particular.definitions.get(name)
        is_reshaped = any(len(each.head.parts) == len(new[-1].head.parts) and each.axes != new[-1].axes for each in old)
        return self.time - self.confirmed.get(definition, self.time) > 1 if definition else is_reshaped

    def describe(self, subject: Syntax, description: Description) -> None:
        """Learn what the prose says of a name."""
        target, arguments = signature(subject) or (subject, None)
        head = as_head(target, INDEX_LETTERS)
        if head is None:
            return
        name, kind = head.text, description.kind
        self.vague = self.vague | {name} if description.unread else self.vague - {name}
        if kind == "sigmoid" and name not in self.particular.definitions:
            parameter, body = statements(r"z = \frac{1}{1 + e^{-z}}")[0].sides
            self.bindings[name] = Definition(head.holding(), (parameter,), body, Context())
            self.confirm([self.bindings[name]], ())
        elif kind == "function":
            definition = self.particular.definitions.get(name)
            if definition and self.time - self.confirmed.get(definition, self.time) > 2:
                self.forget(name)
            if name not in self.context.definitions:
                self.context = self.context.declare_function(name, arguments or ())
        elif kind in _RANKS and not arguments:
            self._shape(head, kind, description.sizes)
        stated = self.context.declarations.get(name, ())
        if description.qualities & _SQUARE and any(len(set(each.axes)) > 1 for each in stated if not each.head.parts):
            self.context = self.context.declare(Declaration(head, (None, None)))  # it was m × n: this is another matrix
        qualities = description.qualities | {"random"} if kind == "random variable" else description.qualities
        for each in sorted(qualities | ({"integer"} if kind == "integer" else set())) if not arguments else ():
            if each in ("positive", "nonnegative"):
                self.context = self.context.assume(
                    node("relation", head, ZERO, text=">" if each == "positive" else ">=")
                )
            else:
                self.context = self.context.assume(quality(head, each))

    def _shape(self, head: Syntax, kind: str, sizes: tuple[str, ...]) -> None:
        ends = [
            found[0].sides[0] for size in sizes if (found := statements(size)) and found[0].sides[0].kind != "error"
        ]
        stated = [each for each in self.context.declarations.get(head.text, ()) if each.firm]
        if len(ends) == 2 and ends[1] == ONE:
            ends, kind = ends[:1], "vector"
        rank = 2 if len(ends) == 2 else _RANKS[kind]
        axes: list[Axis] = [(ONE, end) for end in ends] if len(ends) == rank else [None] * rank
        if kind == "row vector" and len(ends) < 2:
            axes = [(ONE, ONE), (ONE, ends[0]) if ends else None]
        if ends or all(len(each.axes) - len(each.head.parts) != rank for each in stated):
            declaration = Declaration(head, (None,) * len(head.parts) + tuple(axes), firm=kind != "integer")
            self.context = self.context.declare(declaration)
            self.declared[head.text] = self.stated[head.text] = self.time


def _is_simple(side: Syntax) -> bool:
    parts = side.parts if side.is_bracket(",") or side.kind == "negative" else (side,)
    return all(part.kind in ("name", "number") for part in parts)


def _subjects(assumption: Syntax) -> set[str]:
    return {each.text for each in assumption.nodes if each.kind == "name"} - INDEX_LETTERS or set(assumption.names)

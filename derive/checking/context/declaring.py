"""Add to a scope what a declaration, a "where" clause or a phrase of the prose says about a name."""

from collections.abc import Sequence
from dataclasses import replace

from derive.checking.context.phrases import Kind
from derive.checking.context.prose import Description
from derive.checking.context.randomness import note_law
from derive.checking.context.scope import FRESH, Scope
from derive.checking.roles import COMPARISONS
from derive.documents import Position
from derive.errors import NotationError
from derive.latex.context import Axis, Declaration, as_head, listed, parameters_in, quality, signature
from derive.latex.declarations import declared_by
from derive.latex.elaborate.usage import Usage
from derive.latex.parsing.statements import Statement, statements
from derive.latex.search import Search
from derive.latex.syntax import EMPTY, INDEX_LETTERS, ONE, ZERO, Syntax, node

_RANKS = {"random variable": 0, "scalar": 0, "integer": 0, "vector": 1, "ones vector": 1, "row vector": 2, "matrix": 2}
_IMPLIED_QUALITIES = {"random variable": {"random"}, "integer": {"integer"}}
_SQUARE = {"square", "symmetric", "positive definite", "positive semidefinite", "invertible"}
_SIGNS = {"positive": ">", "nonnegative": ">="}
_PARITIES = {"even": ">", "odd": "<"}  # the sign of (-1)ⁿ


def declare(scope: Scope, statement: Statement) -> bool:
    """Record a statement if it is a declaration, and return whether it is. A new shape ends a name's definition."""
    if statement.relations == ("=",) and (found := signature(statement.sides[1])) and found[0] == statement.sides[0]:
        _declare_function(scope, found[0].text, found[1])  # y = y(x)
        return True
    try:
        declared = declared_by(scope.context, statement)
    except NotationError:
        return False
    if declared is None:
        return False
    for name, new in declared.declarations.items():
        if new is not (old := scope.context.declarations.get(name, ())):
            scope.declared[name] = scope.stated[name] = scope.time
            if statement.relations[0] != "=" and _is_reused(scope, name, old, new[-1]):
                scope.forget(name)
    subjects = {each.text for each in listed(statement.sides[0])}
    if r"\in" in statement.relations:
        for name in subjects | statement.sides[-1].names:  # a letter that now names a new symbol, or a size
            definition = scope.particular.definitions.get(name)
            if definition and definition.body.names and not scope.is_recent(definition, FRESH):
                scope.forget(name)
    scope.retract(lambda each: each.text == r"\in" and each.parts[0].text in subjects)
    scope.context = declared_by(scope.context, statement) or declared
    return True


def _is_reused(scope: Scope, name: str, old: Sequence[Declaration], new: Declaration) -> bool:
    if definition := scope.particular.definitions.get(name):
        return scope.age(scope.confirmed, definition) > 1
    return any(len(each.head.parts) == len(new.head.parts) and each.axes != new.axes for each in old)


def bring_forward(scope: Scope, later: Statement, origin: Position, about: Statement) -> None:
    """Record a condition or a definition that comes after the statement that it is `about`."""
    if not later.relations or any(side.kind == "error" for side in later.sides) or declare(scope, later):
        return
    definition = scope.context.read_definition(later.sides[0], later.sides[1], origin)
    if definition and later.relations[0] in ("=", ":="):
        if definition.head.text != about.sides[0].text and not Search([definition.body], scope.context).best.failure:
            scope.define(definition)
        return
    for left, relation, right in zip(later.sides, later.relations, later.sides[1:], strict=False):
        if relation == r"\sim":
            note_law(scope, left, right)
        elif relation in COMPARISONS:
            scope.suppose(left, relation, right, origin)


def subjects_of(formula: Sequence[Statement]) -> list[Syntax]:
    """The names that the words around an inline formula may be about."""
    first = [subject for statement in formula for subject in listed(statement.sides[0])]
    bounded = [side for each in formula if each.relations[:1] in ((">",), (">=",)) for side in each.sides[1:]]
    return [subject for subject in first + bounded if subject.kind == "name" or signature(subject)]


def describe(scope: Scope, subject: Syntax, description: Description) -> None:
    """Record what the prose says of a name, or of a function and its arguments."""
    target, arguments = signature(subject) or (subject, ())
    if (head := as_head(target, INDEX_LETTERS)) is None:
        return
    name, kind = head.text, description.kind
    scope.vague = scope.vague | {name} if description.unread else scope.vague - {name}
    if kind == "sigmoid":
        scope.sigmoids[name] = head.holding()
    elif kind == "function":
        _declare_function(scope, name, arguments)
    elif kind and kind in _RANKS and not arguments:
        _declare_shape(scope, head, kind, description.sizes)
    elif kind and _RANKS.get(kind):
        _declare_function(scope, name, arguments)
        _declare_shape(scope, head, kind, description.sizes)
        if description.unread or description.qualities - {"square"}:  # no quality can be assumed of a function
            scope.unread.add(name)
    if kind == "ones vector":
        scope.context = scope.context.assume(node("relation", head, node("bracket", ONE, text=r"\{"), text=r"\in"))
    if not arguments:
        _assume(scope, head, description.qualities | _IMPLIED_QUALITIES.get(kind or "", set()))


def describe_capitals(scope: Scope, statement: Statement, description: Description) -> None:
    """Apply a phrase that names no symbol, such as "for square matrices", to the undeclared capitals."""
    usage, context = Usage(statement.sides, scope.context), scope.context
    taken = {"I", "T", *usage.sizes, *context.definitions, *context.functions}
    letters = {each.text: each for side in statement.sides for each in side.nodes if each.is_letter}
    for name in sorted(letters.keys() & usage.whole - taken):
        if name[0].isupper() and not any(each.firm for each in context.declarations.get(name, ())):
            describe(scope, letters[name], description)


def declare_dependence(scope: Scope, subject: Syntax, variables: Sequence[str]) -> None:
    """Record that a name depends on the variables, which are given as LaTeX."""
    arguments = parameters_in([item for side in _parsed(variables) for item in listed(side)])
    name, context = subject.text, scope.context
    if subject.kind != "name" or not arguments or any(each.text == name for each in arguments):
        return
    if name in context.functions:
        scope.context = context.declare_function(name, arguments)
    else:  # after "a depends on t", a(x + 1) is still a product
        scope.context = replace(context, dependences={**context.dependences, name: arguments})


def declare_norm(scope: Scope, subscript: str) -> None:
    """Record which norm is meant by bars without a subscript."""
    scope.context = replace(scope.context, norm=next(iter(_parsed([subscript])), EMPTY))


def _parsed(formulas: Sequence[str]) -> list[Syntax]:
    """The first side of each formula that can be read."""
    sides = [found[0].sides[0] for formula in formulas if (found := statements(formula))]
    return [side for side in sides if side.kind != "error"]


def _declare_function(scope: Scope, name: str, arguments: tuple[Syntax, ...]) -> None:
    definition = scope.particular.definitions.get(name)
    if definition and scope.age(scope.confirmed, definition) > FRESH:
        scope.forget(name)
    if name not in scope.context.definitions:
        scope.context = scope.context.declare_function(name, arguments)


def _declare_shape(scope: Scope, head: Syntax, kind: Kind, sizes: Sequence[str]) -> None:
    """Record a shape that the prose gives. Without sizes, it does not replace a declared shape of the same rank."""
    ends = _parsed(sizes)
    axes = _axes(kind, ends)
    stated = [each for each in scope.context.declarations.get(head.text, ()) if each.firm]
    if ends or all(len(each.axes) - len(each.head.parts) != len(axes) for each in stated):
        declaration = Declaration(head, (None,) * len(head.parts) + axes, firm=kind != "integer")
        scope.context = scope.context.declare(declaration)
        scope.declared[head.text] = scope.stated[head.text] = scope.time


def _axes(kind: Kind, ends: Sequence[Syntax]) -> tuple[Axis, ...]:
    match kind, ends:
        case _, [rows, columns]:
            return ((ONE, rows),) if columns == ONE else ((ONE, rows), (ONE, columns))
        case "row vector", _:
            return (ONE, ONE), (ONE, ends[0]) if ends else None
        case _, [length] if _RANKS[kind] == 1:
            return ((ONE, length),)
    return (None,) * _RANKS[kind]


def _assume(scope: Scope, head: Syntax, qualities: frozenset[str]) -> None:
    stated = [each for each in scope.context.declarations.get(head.text, ()) if not each.head.parts]
    if qualities & _SQUARE and any(len(set(each.axes)) > 1 for each in stated):
        scope.context = scope.context.declare(Declaration(head, (None, None)))  # it was m × n: this is another matrix
    if len(parities := qualities & _PARITIES.keys()) == 1 and not scope.context.is_function(head.text):
        _assume_parity(scope, head, *parities)
    for each in sorted(qualities - parities):
        fact = node("relation", head, ZERO, text=_SIGNS[each]) if each in _SIGNS else quality(head, each)
        scope.context = scope.context.assume(fact)


def _assume_parity(scope: Scope, head: Syntax, parity: str) -> None:
    """Assume that a name is even or odd. This replaces the other parity, since authors take the cases in turn."""
    sign = node("power", node("bracket", node("negative", ONE), text="("), head)
    scope.retract(lambda each: each.parts[0] == sign)
    scope.context = scope.context.assume(quality(head, "integer"), node("relation", sign, ZERO, text=_PARITIES[parity]))

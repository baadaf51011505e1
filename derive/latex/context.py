"""What the text around a formula has established: definitions, declarations and assumptions.

All of it is kept as syntax and read again with each formula that uses it, since use may settle a shape.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from derive.formula.nodes import Look
from derive.latex.ellipsis import has_dots, series
from derive.latex.statements import Statement
from derive.latex.syntax import EMPTY, Syntax, bare, factors, labelled, node, primed, subscripts, unbound

ONE, ZERO = Syntax("number", "1"), Syntax("number", "0")
LOOKAHEAD = 6
INDEX_LETTERS = frozenset("ijklmnt")
Axis = tuple[Syntax, Syntax] | None  # the first and the last index, if they are known
_QUALITIES = {r"\succ": "positive definite", r"\succeq": "positive semidefinite"}


@dataclass(frozen=True, eq=False)
class Definition:
    """head = body, or head(parameters) = body. The head's parts are the indices that range over the body."""

    head: Syntax
    parameters: tuple[Syntax, ...] | None
    body: Syntax
    context: "Context"  # as it stood at the definition
    origin: object = None  # where it stands, for whoever cites it

    def reaches(self, later: "Definition") -> bool:
        """Whether a name that is undefined here takes that later definition, as it does a trailing "where"."""
        return later.context.time - self.context.time <= LOOKAHEAD


@dataclass(frozen=True)
class Declaration:
    """The shape of a name: first an axis for each index of the head, then those of the head's value."""

    head: Syntax
    axes: tuple[Axis, ...]
    firm: bool = True  # stated by the author, and still in force; else only a hint


@dataclass(frozen=True)
class Context:
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    declarations: Mapping[str, tuple[Declaration, ...]] = field(default_factory=dict)
    functions: Mapping[str, tuple[Syntax, ...]] = field(default_factory=dict)  # unknown ones, with their arguments
    assumptions: tuple[Syntax, ...] = ()  # relations, and nodes of kind "quality"
    time: int = 0  # how many displays of a document have gone by

    def lookup(self, name: str, within: Definition | None) -> Definition | None:
        """The definition that stood where `within` was written, or else one that soon followed it."""
        if within and name in within.context.definitions:
            return within.context.definitions[name]
        found = self.definitions.get(name)
        return found if found and (not within or within.reaches(found)) else None

    def knows(self, name: str) -> bool:
        return name in self.definitions or name in self.declarations or name in self.functions

    def forget(self, name: str) -> "Context":
        """Drop a name's meaning, and the assumptions about it."""
        return Context(
            {key: value for key, value in self.definitions.items() if key != name},
            {key: value for key, value in self.declarations.items() if key != name},
            {key: value for key, value in self.functions.items() if key != name},
            tuple(assumption for assumption in self.assumptions if name not in assumption.names),
            self.time,
        )

    def define(self, definition: Definition) -> "Context":
        name = definition.head.text
        base = self.forget(name) if name in self.definitions else self
        return replace(base, definitions={**base.definitions, name: definition})

    def declare(self, declaration: Declaration) -> "Context":
        head = declaration.head
        kept = [old for old in self.declarations.get(head.text, ()) if len(old.head.parts) != len(head.parts)]
        return replace(self, declarations={**self.declarations, head.text: (*kept, declaration)})

    def declare_function(self, name: str, arguments: tuple[Syntax, ...] = ()) -> "Context":
        return replace(self, functions={**self.functions, name: arguments or self.functions.get(name, ())})

    def assume(self, *assumptions: Syntax) -> "Context":
        return replace(self, assumptions=tuple(dict.fromkeys((*self.assumptions, *assumptions))))

    def learn(self, statement: Statement, origin: object = None) -> "Context":
        """Take a statement as true: as a declaration or a definition if it has that form, else as an assumption."""
        if (declared := self.read_declaration(statement)) is not None:
            return declared
        context = self
        for left, relation, right in zip(statement.sides, statement.relations, statement.sides[1:], strict=False):
            definition = self.read_definition(left, right, origin) if relation in ("=", ":=") else None
            if definition and left is statement.sides[0]:
                context = context.define(definition)
            else:
                pairs = [(subject, other) for subject in listed(left) for other in listed(right)]
                context = context.assume(*(node("relation", *pair, text=relation.lstrip(":")) for pair in pairs))
        return context

    def read_definition(self, left: Syntax, right: Syntax, origin: object = None) -> Definition | None:
        """The definition that left = right would be, if left is a name, or a function of names, that right lacks."""
        target, arguments = signature(left) or (left, None)
        head = as_head(target, {found.text for found in unbound(right)} & (subscripts(right) | INDEX_LETTERS))
        if head is None or right.is_bracket(","):
            return None
        if any(found.text == head.text and not found.parts for found in unbound(right)) and not head.parts:
            return None
        if head.text in right.names and (head.parts or arguments is None) and not _is_eulers(head, right):
            return None
        for parameter in arguments or ():
            right = _unindexed(right, parameter) if parameter.parts else right
        parameters = arguments and tuple(_unindexed(parameter, parameter) for parameter in arguments)
        return Definition(head, parameters, right, self, origin)

    def read_declaration(self, statement: Statement) -> "Context | None":
        """x ∈ ℝⁿ, y ∈ {0, 1}, A ≻ 0, f: ℝⁿ → ℝ, j = 1, ..., M, or a name set to the list of its own entries."""
        match statement.relations, statement.sides:
            case ((":", r"\to"), (Syntax("name") as function, _, target)):
                space = _space(target)
                context = self.declare_function(function.text)
                return context.declare(Declaration(function, space[0])) if space else context
            case ((r"\succ" | r"\succeq" as relation,), (subjects, Syntax("number", "0"))):
                return self.assume(*(quality(subject, _QUALITIES[relation]) for subject in listed(subjects)))
            case ((r"\in",), (subjects, space)):
                return self._membership(subjects, space)
            case (("=", r"\in"), (subject, _, space)):
                return self.learn(Statement(statement.sides[:2], ("=",)))._membership(subject, space)
            case (("=",), (Syntax("name") as index, Syntax("bracket", ",") as values)) if has_dots(values.parts):
                return self._membership(index, replace(values, text=r"\{"))
            case (("=",), (Syntax("product", parts=(whole, _)) as applied, entries)) if (
                found := signature(applied)
            ) and (axes := _own_entries(whole, _without(entries, applied.parts[1]))):
                return self.forget(whole.text).declare(Declaration(whole, axes)).declare_function(whole.text, found[1])
            case (("=" | ":=",), (Syntax("name") as whole, entries)) if axes := _own_entries(whole, entries):
                head = as_head(whole, INDEX_LETTERS) or whole
                return self.forget(head.text).declare(
                    Declaration(head, (None,) * len(head.parts) + axes, None not in axes)
                )
        return None

    def _membership(self, subjects: Syntax, space: Syntax) -> "Context":
        context, found = self, _space(space)
        items = listed(subjects)
        family = series(items, frozenset()) if has_dots(items) else None
        for subject in [family.term] if family else items:
            target, arguments = signature(subject) or (subject, None)
            head = as_head(target, INDEX_LETTERS | {"p", "q", "r", "s", "c", "u"})
            if head and found:
                leading = ((family.first, family.last),) if family else (None,) * len(head.parts)
                context = context.declare(Declaration(head, leading + found[0]))
                context = context.declare_function(head.text, arguments) if arguments else context
            if not arguments:
                context = context.assume(*_conditions(subject, found[1] if found else space))
        return context


def hint(name: str, indices: int, bold: bool, rank: int) -> Declaration:
    """That a name, written with so many indices, is likely of this rank."""
    head = Syntax("name", name, (EMPTY,) * indices, look=Look(name, font="mathbf" * bold))
    return Declaration(head, (None,) * (indices + rank), firm=False)


def listed(side: Syntax) -> tuple[Syntax, ...]:
    return side.parts if side.is_bracket(",") else (side,)


def quality(subject: Syntax, text: str) -> Syntax:
    return node("quality", subject, text=text)


def signature(syntax: Syntax) -> tuple[Syntax, tuple[Syntax, ...]] | None:
    """f(x, y) or f(x_1, ..., x_n), as the function and its parameters."""
    match syntax:
        case Syntax("product", parts=(Syntax("name") as function, Syntax("bracket", "(" | "[", items))):
            if has_dots(items):
                whole = {item.text: item.holding() for item in items if item.kind == "name"}
                return (function, tuple(whole.values())) if whole else None
            names = [as_head(item, INDEX_LETTERS) for item in items if not item.is_sign(";", "|")]
            found = tuple(name for name in names if name)
            if found and len(found) == len(names) == len({name.text for name in found}):
                return function, found
    return None


def as_head(syntax: Syntax, ranging: "frozenset[str] | set[str]") -> Syntax | None:
    """A name that keeps those of its indices that are distinct `ranging` letters; the others become part of it."""
    syntax = primed(syntax)
    if syntax.kind != "name" or any(index.kind == "sign" for index in syntax.parts):
        return None
    while syntax.parts:
        letters = {index.text for index in syntax.parts if index.is_letter and index.text in ranging}
        if len(letters) == len(syntax.parts):
            break
        syntax = labelled(syntax)
    return syntax


def _unindexed(syntax: Syntax, parameter: Syntax) -> Syntax:
    """In f(x_i) = ..., the whole of x_i is the parameter, and x_{ik} its entry."""
    count = len(parameter.parts)
    if count and syntax.kind == "name" and (syntax.text, syntax.parts[:count]) == (parameter.text, parameter.parts):
        label = parameter
        while label.parts:
            label = labelled(label)
        return replace(label, parts=syntax.parts[count:], span=syntax.span)
    return syntax.holding(*(_unindexed(part, parameter) for part in syntax.parts))


def _is_eulers(head: Syntax, body: Syntax) -> bool:
    """In e_j = y_j - e^{z_j}, the second e is another one."""
    return head.text == "e" and all(found.is_letter for found in body.nodes if found.text == "e")


def _space(syntax: Syntax) -> tuple[tuple[Axis, ...], Syntax] | None:
    """The axes of ℝ^{m × n} or {0, 1}^n, and the set that each entry lies in."""
    base, *exponent = syntax.parts if syntax.kind == "power" else (syntax,)
    letter = base.look.letter.removeprefix(r"\mathbb").removeprefix(r"\mathcal").strip("{}")
    if not (letter in ("R", "N", "Z", "S") or (exponent and base.kind == "bracket")):
        return None
    if base.look.raised:
        base, exponent = base.holding(*base.parts[1:]), [base.parts[0]]
    sizes: list[list[Syntax]] = [[]] if exponent else []
    for factor in factors(bare(exponent[0])) if exponent else ():
        if factor.is_sign("+"):
            return (), base.holding(factor)
        if factor.is_sign(r"\times", "*") or (factor.text == "x" and sizes[-1]):
            sizes.append([])
        else:
            sizes[-1].append(factor)
    axes = tuple((ONE, bare(size[0] if len(size) == 1 else node("product", *size))) for size in sizes if size)
    if letter == "S":
        return (axes[:1] * 2, base) if axes and base.look.letter != "S" else None
    while len(axes) in (1, 2) and axes[-1] == (ONE, ONE):
        axes = axes[:-1]
    return axes, base


def _conditions(subject: Syntax, space: Syntax) -> Iterator[Syntax]:
    """What it says about a subject that each of its entries lies in a set."""
    letter = space.look.letter.strip("}")[-1:] if space.kind == "name" else ""
    marks = [mark.text for part in space.parts for mark in part.nodes]
    if letter == "S":
        yield quality(subject, {0: "symmetric", 1: "positive semidefinite"}.get(len(marks), "positive definite"))
    elif letter in ("R", "N", "Z"):
        if letter != "R":
            yield quality(subject, "integer")
        if marks or letter == "N":
            yield node("relation", subject, ZERO, text=">=" if ">=" in marks else ">")
    elif space.is_bracket("(", "[", "(]", "[)") and len(space.parts) == 2:
        for end, closed, relation in zip(
            space.parts, ("[" in space.text, space.text in ("[", "(]")), "><", strict=True
        ):
            if not any(part.is_sign(r"\infty") for part in end.nodes):
                yield node("relation", subject, end, text=relation + "=" * closed)
    else:
        yield node("relation", subject, space, text=r"\in")


def _without(syntax: Syntax, arguments: Syntax) -> Syntax:
    """(φ_0(x), ..., φ_n(x)) without each (x)."""
    if syntax.kind == "product" and syntax.parts[1:] == (arguments,):
        return syntax.parts[0]
    return syntax.holding(*(_without(part, arguments) for part in syntax.parts))


def _own_entries(whole: Syntax, entries: Syntax) -> tuple[Axis, ...]:
    """The axes of w = (w_0, ..., w_n)ᵀ or A = [a_11 a_12; a_21 a_22], which say no more than the shape."""
    entries = entries.parts[0] if entries.kind == "power" else entries
    rows = [row.parts for row in entries.parts] if entries.kind == "matrix" else [entries.parts]
    cells = [cell for row in rows for cell in row if not cell.is_sign("...") and cell.kind != "empty"]
    if entries.kind not in ("matrix", "bracket") or len(cells) < 2 or len(set(cells)) < len(cells):
        return ()
    if not all(cell.kind == "name" and cell.parts and cell.text.lower() == whole.text.lower() for cell in cells):
        return ()
    first, last = (tuple(cell.parts[len(whole.parts) :]) for cell in (cells[0], cells[-1]))
    if len(rows) > 1 and len(rows[0]) > 1:
        dotted = any(has_dots(row) for row in rows)
        ends = last if dotted else tuple(Syntax("number", str(len(items))) for items in (rows, rows[0]))
        in_order = dotted or [cell.parts for cell in cells] == sorted((cell.parts for cell in cells), key=repr)
        return tuple((ONE, end) for end in ends) if len(ends) == 2 and in_order else ()
    is_vector = len(first) == len(last) == 1 and whole.text == cells[0].text and whole.text.islower()
    if not is_vector or first[0].kind != "number":
        return ()
    return ((first[0], last[0]) if first[0] in (ZERO, ONE) else None,)

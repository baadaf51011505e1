"""What the text around a formula has established: definitions, declarations and assumptions.

All of it is kept as syntax and read again with each formula that uses it, since use may settle a shape.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from derive.formula.nodes import Look
from derive.latex.ellipsis import has_dots
from derive.latex.syntax import EMPTY, INDEX_LETTERS, TWO, Syntax, node, primed, rewritten, subscripts, unbound

LOOKAHEAD = 6  # displays
Axis = tuple[Syntax, Syntax] | None  # the first and the last index, if they are known


@dataclass(frozen=True, eq=False)
class Definition:
    """head = body, or head(parameters) = body. The head's parts are the indices that range over the body."""

    head: Syntax
    parameters: tuple[Syntax, ...] | None
    body: Syntax
    context: "Context"  # as it stood at the definition
    origin: object = None  # where it stands, for whoever cites it
    squared: frozenset[str] = frozenset()  # the parameters whose squares are the arguments, as σ is in f(μ, σ²)
    bars: tuple[int, ...] = ()  # how many parameters stand before each bar, as in f(x | θ)

    def reaches(self, later: "Definition") -> bool:
        """Return whether a name that is undefined here may take the later definition, as after "where"."""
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
    dependences: Mapping[str, tuple[Syntax, ...]] = field(default_factory=dict)  # of names that are not called
    norm: Syntax | None = None  # the subscript that ‖·‖ is said to have; `EMPTY` for a norm that is not supported

    def lookup(self, name: str, within: Definition | None) -> Definition | None:
        """Return the definition in force where `within` was written, or else one that soon followed it."""
        if within and name in within.context.definitions:
            return within.context.definitions[name]
        found = self.definitions.get(name)
        return found if found and (not within or within.reaches(found)) else None

    def knows(self, name: str) -> bool:
        return name in self.definitions or name in self.declarations or name in self.functions

    def having(self, quality: str) -> set[str]:
        """Return the names that are assumed to have the quality, such as "random"."""
        return {each.parts[0].text for each in self.assumptions if (each.kind, each.text) == ("quality", quality)}

    def is_function(self, name: str) -> bool:
        return name in self.functions or (name in self.definitions and bool(self.definitions[name].parameters))

    def depends_on(self, name: str) -> set[str]:
        """Return the variables that a name is said to be a function of, directly or through others."""
        found, arguments = {name}, {**self.functions, **self.dependences}
        while new := {each.text for known in found for each in arguments.get(known, ())} - found:
            found |= new
        return found - {name}

    def arguments_beside(self, variable: str) -> set[str]:
        """Return all the arguments of the functions that have this variable as an argument."""
        lists = [*self.functions.values(), *(each.parameters or () for each in self.definitions.values())]
        spelled = [{each.text for each in arguments} for arguments in lists]
        return {name for arguments in spelled if variable in arguments for name in arguments}

    def forget(self, name: str) -> "Context":
        """Drop a name's meaning, and the assumptions about it."""
        return replace(
            self,
            definitions={key: value for key, value in self.definitions.items() if key != name},
            declarations={key: value for key, value in self.declarations.items() if key != name},
            functions={key: value for key, value in self.functions.items() if key != name},
            dependences={key: value for key, value in self.dependences.items() if key != name},
            assumptions=tuple(assumption for assumption in self.assumptions if name not in assumption.names),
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

    def read_definition(self, left: Syntax, right: Syntax, origin: object = None) -> Definition | None:
        """Return left = right as a definition, or None unless left is a name or f(x, y) that right does not use."""
        target, arguments = signature(left) or (left, None)
        head = as_head(target, {found.text for found in unbound(right)} & (subscripts(right) | INDEX_LETTERS))
        if head is None or right.is_bracket(","):
            return None
        if _is_circular(head, right, is_function=arguments is not None):
            return None
        for parameter in arguments or ():
            right = unindexed(right, parameter)
        parameters = arguments and tuple(unindexed(parameter, parameter) for parameter in arguments)
        squared = frozenset(each.parts[0].text for each in left.nodes if is_variance(each))
        return Definition(head, parameters, right, self, origin, squared, bars_in(left.parts[1]) if arguments else ())


def hint(name: str, indices: int, bold: bool, rank: int) -> Declaration:
    """Return a soft declaration: the name, written with so many indices, probably has this rank."""
    head = Syntax("name", name, (EMPTY,) * indices, look=Look(name, font="mathbf" * bold))
    return Declaration(head, (None,) * (indices + rank), firm=False)


def listed(side: Syntax) -> tuple[Syntax, ...]:
    return side.parts if side.is_bracket(",") else (side,)


def quality(subject: Syntax, text: str) -> Syntax:
    return node("quality", subject, text=text)


def signature(syntax: Syntax) -> tuple[Syntax, tuple[Syntax, ...]] | None:
    """Split f(x, y) or f(x_1, ..., x_n) into the function and its parameters. Return None for anything else."""
    match syntax:
        case Syntax("product", parts=(Syntax("name") as function, Syntax("bracket", "(", items))):
            if function.text != "E_bb" and (parameters := parameters_in(items)):
                return function, parameters
    return None


def parameters_in(items: Sequence[Syntax]) -> tuple[Syntax, ...]:
    """Return the items as parameters if they are distinct names, else (). x_1, ..., x_n gives the one array x."""
    if has_dots(items):
        return tuple({item.text: item.holding() for item in items if item.kind == "name"}.values())
    items = [item.parts[0] if is_variance(item) else item for item in items if not item.is_sign(";", "|")]
    heads = [as_head(item, INDEX_LETTERS) for item in items]
    distinct = {head.text: head for head in heads if head}
    return tuple(distinct.values()) if len(distinct) == len(heads) else ()


def bars_in(bracket: Syntax) -> tuple[int, ...]:
    """Return how many arguments stand before each bar, as in f(x | θ)."""
    items = [item for item in bracket.parts if not item.is_sign(";")]
    return tuple(place for place, item in enumerate(items) if item.is_sign("|", "‖"))


def is_variance(syntax: Syntax) -> bool:
    return syntax.kind == "power" and syntax.parts[0].look.letter == r"\sigma" and syntax.parts[1] == TWO


def as_head(syntax: Syntax, ranging: Collection[str]) -> Syntax | None:
    """Return a name as the left side of a definition, or None if it cannot be one.

    Indices that are distinct `ranging` letters stay indices. The others become part of the name.
    """
    syntax = primed(syntax)
    if syntax.kind != "name" or any(index.kind == "sign" for index in syntax.parts):
        return None
    while syntax.parts:
        letters = {index.text for index in syntax.parts if index.is_letter and index.text in ranging}
        if len(letters) == len(syntax.parts):
            break
        syntax = syntax.label
    return syntax


def unindexed(syntax: Syntax, parameter: Syntax) -> Syntax:
    """Fold a parameter's indices into its name throughout: in f(x_i) = ..., x_i is one name and x_{ik} its entry."""
    count, label = len(parameter.parts), parameter
    while label.parts:
        label = label.label

    def relabelled(each: Syntax) -> Syntax | None:
        is_use = each.kind == "name" and (each.text, each.parts[:count]) == (parameter.text, parameter.parts)
        return replace(label, parts=each.parts[count:], span=each.span) if is_use else None

    return rewritten(syntax, relabelled) if count else syntax


def _is_circular(head: Syntax, body: Syntax, is_function: bool) -> bool:
    """Return whether the body uses the name that it defines.

    f(x) = f_1(x) + f_2(x) does not. Nor do F = ‖A‖_F and e_j = y_j - e^{z_j}, where the letter means something else.
    """
    body = rewritten(body, lambda each: each.parts[0] if each.kind == "index" and each.parts[0].text == "‖" else None)
    if not head.parts and any(found.text == head.text and not found.parts for found in unbound(body)):
        return True
    is_eulers = head.text == "e" and all(found.is_letter for found in body.nodes if found.text == "e")
    return head.text in body.names and bool(head.parts or not is_function) and not is_eulers

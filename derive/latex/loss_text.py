"""The statements of a loss, sorted into its name, parameters, body, defaults and the rest."""

import re
from dataclasses import dataclass

from derive.formula.nodes import Look
from derive.latex.context import Context, Declaration, Definition, as_head, signature
from derive.latex.declarations import declared_by, learn
from derive.latex.ellipsis import has_dots, series
from derive.latex.read import sound
from derive.latex.statements import Statement
from derive.latex.syntax import EMPTY, Syntax, core, factors, name, node, subscripts

_DELIMITERS = re.compile(r"\$|(?<!\\)\\[\[\]()]")


@dataclass(frozen=True)
class LossText:
    head: Syntax
    parameters: tuple[Syntax, ...]
    body: Syntax  # `EMPTY` for an unknown function
    defaults: tuple[Definition, ...]  # the constants that are set to a number
    context: Context


def sort_out(source: str) -> LossText:
    first, *rest = sound(_DELIMITERS.sub(lambda found: " " * len(found[0]), source), by_line=True)
    head, written, body = _first_statement(first)
    parameters = _parameters(written)
    context = Context()
    if has_dots(written):
        listed = series(written, frozenset())
        context = context.declare(Declaration(listed.term.holding(), ((listed.first, listed.last),)))
    indices = {letter for statement in (first, *rest) for side in statement.sides for letter in subscripts(side)}
    defaults: dict[str, Definition] = {}
    for statement in (each for each in rest if not _is_about_an_index(each, indices)):
        taken = {*(parameter.text for parameter in parameters), *context.definitions, *defaults}
        definition = _definition(statement, context, taken)
        if definition and definition.parameters is None and definition.body.names <= {"pi", "e"}:
            defaults[definition.head.text] = definition
        else:
            context = learn(context, statement)
    for known in (*parameters, *(default.head for default in defaults.values())):
        is_labelled = bool(known.look.sub or known.look.sup) or known.text in defaults
        if is_labelled and not context.knows(known.text):
            context = context.declare(Declaration(known, (), firm=False))
    return LossText(head, parameters, body, tuple(defaults.values()), context)


def _first_statement(first: Statement) -> tuple[Syntax, tuple[Syntax, ...], Syntax]:
    """L(w, b) = ..., or min_{w, b} ... In L(w; X, y), what follows the semicolon is data."""
    left, *others = first.sides
    if len(others) > 1:
        raise others[1].error("a loss has one right side; put further statements after a semicolon")
    if left.kind == "big" and left.text == "min" and not others:
        below = left.parts[0]
        return name(Look("L")), below.parts if below.is_bracket("") else (below,), left.parts[2]
    if left.kind == "sum" and left.parts[0].text == "min" and not others:
        head, written, term = _first_statement(Statement(left.parts[:1], ()))
        return head, written, node("sum", term, *left.parts[1:])
    head, *brackets = factors(left)
    is_call = core(head).kind == "name" and len(brackets) == 1 and brackets[0].is_bracket("(", "[")
    if not is_call or not brackets[0].parts or first.relations[:1] not in ((), ("=",), (":=",)):
        raise left.error(r"a loss starts with its name and parameters, as in L(\mathbf{w}) = ...")
    items = brackets[0].parts
    end = next((k for k, item in enumerate(items) if item.is_sign(";", "|")), len(items))
    return as_head(core(head), set()) or head, items[:end], others[0] if others else EMPTY


def _parameters(written: tuple[Syntax, ...]) -> tuple[Syntax, ...]:
    if has_dots(written) and (
        found := signature(node("product", name(Look("f")), node("bracket", *written, text="(")))
    ):
        return found[1]
    parameters: dict[str, Syntax] = {}
    for item in written:
        parameter = as_head(item, set())
        if parameter is None:
            raise item.error(r"a parameter must be a name; for \sigma^2, say, write v and assume v > 0")
        if parameters.setdefault(parameter.text, parameter) is not parameter:
            raise item.error(f"two parameters would both be {parameter.text} in Python")
    return tuple(parameters.values())


def _is_about_an_index(statement: Statement, indices: set[str]) -> bool:
    """∀j and j = 1, ..., M only repeat what the sums say."""
    subject = statement.sides[0]
    is_range = has_dots(statement.sides[-1].parts) or not statement.relations
    return subject.is_letter and subject.text in indices and is_range


def _definition(statement: Statement, context: Context, taken: set[str]) -> Definition | None:
    left, right = statement.sides[0], statement.sides[-1]
    if not statement.relations:
        raise left.error("this states nothing; a relation such as = or > is missing")
    if statement.relations not in (("=",), (":=",)) or declared_by(context, statement):
        return None
    definition = context.read_definition(left, right)
    if definition and definition.head.text in taken:
        raise left.error(f"{definition.head.text} is defined twice, or is a parameter")
    if not definition and left.kind == "name" and core(right) != left:
        raise left.error(f"{left.text} is defined in terms of itself")
    return definition

"""The kinds of = that can be told from identities by their form alone."""

from derive.documents import Position
from derive.latex.context import INDEX_LETTERS, Context, Definition
from derive.latex.survey import Survey
from derive.latex.syntax import Syntax, bare, binds, core, subscripts

COMPARISONS = ("=", "<", "<=", ">", ">=", "!=")
STATEMENTS = {
    r"\approx": "an approximation", r"\propto": "a proportion", r"\leftarrow": "an update", r"\sim": "a distribution",
    ":=": "a definition", "=:": "a definition",
}  # fmt: skip
_OPTIMA = ("min", "max", "argmin", "argmax", "inf", "sup")
_UNSPECIFIED = {"const", "constant", "Const", "cst", "constants", "O_cal"}


def definition_in(left: Syntax, right: Syntax, context: Context, origin: Position) -> Definition | None:
    """The definition that the link has the form of, unless its name is a constant or its body leads back to it."""
    definition = context.read_definition(left, right, origin)
    if definition is None or (name := definition.head.text) in context.definitions or name in context.functions:
        return definition
    is_constant = (name in ("e", "pi") and right.names <= {"n", "k"}) or name in ("I", "I_n")
    is_circular = name not in right.names and name in Survey([right], context).mentions
    return None if is_constant or is_circular else definition


def is_update(left: Syntax, right: Syntax) -> bool:
    """w = w - ηg, or m_t = βm_{t-1} + g_t."""
    uses = [each for each in right.nodes if each.kind == "name" and each.text == left.text]
    return left.kind == "name" and any(right.kind == "sum" or each.parts != left.parts for each in uses)


def is_open_ended(side: Syntax) -> bool:
    """It ends in O(h²), a constant that is not given, or dots."""
    for term in side.parts[1:] if side.kind == "sum" else ():
        term = term.parts[0] if term.kind == "negative" else term
        head = core(term.parts[0] if term.kind == "product" else term)
        is_order = head.text in ("O", "o") and term.kind == "product" and core(term.parts[1]).is_bracket("(")
        if is_order or head.text in _UNSPECIFIED:
            return True
    return (side.kind == "sum" and side.parts[-1].is_sign("...")) or bare(side).text in _UNSPECIFIED


def objectives(left: Syntax, right: Syntax) -> tuple[Syntax, Syntax] | None:
    """The f and g of argmin_w f = argmin_w g, which holds if they are equal, and may hold if they are not."""
    if left.kind != "big" or (left.kind, left.text, left.parts[:2]) != (right.kind, right.text, right.parts[:2]):
        return None
    bodies = left.parts[2], right.parts[2]
    if left.text == "arg":
        return objectives(*bodies) or bodies
    is_over_an_index = not set(binds(left)).isdisjoint(subscripts(bodies[0]) & INDEX_LETTERS)
    return bodies if left.text in _OPTIMA and not is_over_an_index else None

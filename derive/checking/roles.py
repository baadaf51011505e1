"""Recognise the uses of = that are not identities, by their form alone: definitions, updates and optima."""

from dataclasses import replace

from derive.checking.context.scope import FRESH, Scope
from derive.documents import Position
from derive.latex.context import Context, Definition, is_variance
from derive.latex.elaborate.usage import Usage
from derive.latex.syntax import INDEX_LETTERS, Syntax, bare, binds, factors, node, one, subscripts, unsigned

COMPARISONS = ("=", "<", "<=", ">", ">=", "!=")
STATEMENTS = {
    r"\approx": "an approximation", r"\propto": "a proportion", r"\leftarrow": "an update", r"\sim": "a distribution",
    ":=": "a definition", "=:": "a definition",
}  # fmt: skip
_OPERATORS, _RANDOM_VARIABLES = {"E", "V", "P", "D"}, {"X", "Y", "Z", "U", "S", "T"}
_OPTIMA = ("min", "max", "argmin", "argmax", "inf", "sup")


def definition_in(left: Syntax, right: Syntax, scope: Scope, origin: Position) -> Definition | None:
    """Read a link as a definition. Return None if it is not one, would define a constant, or is circular."""
    context = scope.context
    definition = context.read_definition(left, right, origin) or _implicit(left, right, context, origin)
    if definition and _is_a_moment(definition):
        return None
    if definition is None or (name := definition.head.text) in context.definitions or name in context.functions:
        return definition
    is_constant = (name in ("e", "pi") and right.names <= {"n", "k"}) or name in ("I", "I_n")
    fresh = {text: each for text, each in scope.bindings.items() if scope.is_recent(each, FRESH) and text != name}
    reached = Usage([right], replace(context, definitions={**context.definitions, **fresh})).labels
    is_circular = name in reached - Usage([right], Context()).labels
    return None if is_constant or is_circular else definition


def _is_a_moment(definition: Definition) -> bool:
    """Whether it is like E(X) = μ, which gives one value of an operator and is no formula in X."""
    arguments = {parameter.text for parameter in definition.parameters or ()}
    is_random = bool(arguments) and arguments <= _RANDOM_VARIABLES
    return definition.head.text in _OPERATORS and is_random and arguments.isdisjoint(definition.body.names)


def _implicit(left: Syntax, right: Syntax, context: Context, origin: Position) -> Definition | None:
    """Read an implicit definition: of a function by its logarithm, as for a density, or of σ by its square."""
    first, *rest = factors(unsigned(left))
    if first.kind == "word" and first.text in ("log", "ln") and not first.parts and rest:
        target = bare(one("product", rest))
        exponent = node("negative", right) if left.kind == "negative" else right
        body = node("product", Syntax("word", "exp"), node("bracket", exponent, text="("))
        is_conventional = target.kind == "product"
    elif is_variance(left):
        target, body, is_conventional = left.parts[0], node("root", right), True
    else:
        return None
    definition = context.read_definition(target, body, origin) if is_conventional and right.kind != "error" else None
    return definition if definition and definition.head.text not in right.names else None


def is_update(left: Syntax, right: Syntax) -> bool:
    """Whether the link is an update or a recurrence, such as w = w - ηg or m_t = βm_{t-1} + g_t."""
    uses = [each for each in right.nodes if each.kind == "name" and each.text == left.text]
    return left.kind == "name" and any(right.kind == "sum" or each.parts != left.parts for each in uses)


def objectives(left: Syntax, right: Syntax) -> tuple[Syntax, Syntax] | None:
    """Return the f and g of argmin_w f = argmin_w g, or None. f = g is sufficient for the link, but not necessary."""
    if left.kind != "big" or (left.kind, left.text, left.parts[:2]) != (right.kind, right.text, right.parts[:2]):
        return None
    bodies = left.parts[2], right.parts[2]
    if left.text == "arg":
        return objectives(*bodies) or bodies
    is_over_an_index = not set(binds(left)).isdisjoint(subscripts(bodies[0]) & INDEX_LETTERS)
    return bodies if left.text in _OPTIMA and not is_over_an_index else None

"""Relations, and the qualities that a subject may be said to have."""

from typing import cast, get_args

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import root
from derive.latex.elaborate import typed
from derive.latex.elaborate.reader import Reader
from derive.latex.ellipsis import has_dots
from derive.latex.syntax import EMPTY, ONE, Syntax, last_factor, node, one, terms, with_last_factor

_OF_SQUARES = ("square", "symmetric", "positive definite", "positive semidefinite", "diagonal", "invertible")


def relation(r: Reader, syntax: Syntax, *sides: Syntax) -> Formula:
    if syntax.text in ("and", "or"):
        return n.Logic("and" if syntax.text == "and" else "or", tuple(map(r.value, sides)))
    if syntax.text == "=" and (integral := next(filter(_is_indefinite, syntax.nodes), None)):
        sides = tuple(_differentiated(side, integral.parts[3]) for side in sides)
    if syntax.text in get_args(n.Relation):
        return typed.compare(r, syntax, cast(n.Relation, syntax.text), *map(r.value, sides))
    subject, space = sides
    if syntax.text == r"\in" and space.kind == "range":
        return _label(r, r.value(subject), n.Range(*map(r.scalar, space.parts)))
    if syntax.text != r"\in" or not space.is_bracket(r"\{", "[") or not space.parts:
        raise syntax.error(f"this use of {syntax.text} is not supported")
    if has_dots(space.parts) or space.text == "[":
        r.usage.sizes |= space.parts[-1].names
        first = space.parts[0] if space.parts[1:] else ONE
        return n.Member(r.value(subject), n.Range(r.scalar(first), r.scalar(space.parts[-1])))
    values = members(r, space)
    return n.Member(r.value(subject), values)


def _label(r: Reader, subject: Formula, classes: n.Range) -> Formula:
    """Return the fact that a label lies in a range, and make that range the axis that the label indexes."""
    for fact in r.run.facts:
        if isinstance(fact, n.Member) and fact.subject == root(subject) and isinstance(fact.values, n.Range):
            r.equate([fact.values], [classes])
    return n.Member(subject, classes)


def members(r: Reader, listed: Syntax) -> tuple[Formula, ...]:
    """Return the numbers in a set such as {0, 1} or {±1}."""
    values: list[Formula] = []
    for item in listed.parts:
        if item.kind == "either sign":
            values += [-r.scalar(item.parts[0]), r.scalar(item.parts[0])]
        else:
            values.append(r.scalar(item))
    return tuple(map(_folded, values))


def in_subset(r: Reader, relation: Syntax, subset: Syntax) -> Formula:
    """Read i ∈ S as S_i = 1 and i ∉ S as S_i = 0, where the array S holds 1 for each member and 0 elsewhere."""
    subject = relation.parts[0]
    indices = subject.parts if subject.kind == "bracket" else (subject,)
    mark = r.scalar(subset.holding(*subset.parts, *indices))
    r.run.facts.append(n.Member(root(mark), (n.ZERO, n.ONE)))
    return n.Compare("=", mark, n.ONE if relation.text == r"\in" else n.ZERO)


def _folded(value: Formula) -> Formula:
    match value:
        case n.Neg(n.Number(number)):
            return n.Number(-number)
    return value


def _is_indefinite(syntax: Syntax) -> bool:
    return syntax.text == "int" and syntax.parts[:2] == (EMPTY, EMPTY)


def _differentiated(side: Syntax, variable: Syntax) -> Syntax:
    """Differentiate one side of an equation between indefinite integrals, which hold only up to a constant."""
    integrals = [term for term in terms(side) if _is_indefinite(last_factor(term))]
    derived = [with_last_factor(term, node("bracket", last_factor(term).parts[2], text="(")) for term in integrals]
    if others := [term for term in terms(side) if term not in integrals]:
        derived.append(node("derivative", one("sum", others), variable))
    return one("sum", derived)


def quality(r: Reader, syntax: Syntax, subject: Formula) -> Formula:
    if syntax.text in _OF_SQUARES or (syntax.text == "orthogonal" and subject.shape):
        typed.square(r, syntax, subject)
    if syntax.text == "square":
        return n.Compare("=", n.ONE, n.ONE)
    return n.Has(subject, cast(n.Quality, syntax.text))

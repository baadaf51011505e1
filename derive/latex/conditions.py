"""Relations and assumptions."""

from typing import cast, get_args

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.latex import algebra
from derive.latex.ellipsis import has_dots
from derive.latex.reader import Reader
from derive.latex.syntax import EMPTY, Syntax, last_factor, node, one, subscripts, unbound, with_last_factor

_OF_SQUARES = ("square", "symmetric", "positive definite", "positive semidefinite", "diagonal", "invertible")


def relation(r: Reader, syntax: Syntax, *sides: Syntax) -> Formula:
    if syntax.text in ("and", "or"):
        return n.Logic("and" if syntax.text == "and" else "or", tuple(map(r.value, sides)))
    indefinite = [each for each in syntax.nodes if each.text == "int" and each.parts[:2] == (EMPTY, EMPTY)]
    if indefinite and syntax.text == "=":
        sides = tuple(_differentiated(side, indefinite[0].parts[3]) for side in sides)
    if syntax.text in get_args(n.Relation):
        return algebra.compare(r, syntax, cast(n.Relation, syntax.text), *map(r.value, sides))
    subject, space = sides
    if syntax.text != r"\in" or not space.is_bracket(r"\{", "[") or not space.parts:
        raise syntax.error(f"this use of {syntax.text} is not supported")
    if has_dots(space.parts) or space.text == "[":
        r.survey.sizes |= space.parts[-1].names
        return n.Member(
            r.value(subject), n.Range(r.scalar(space.parts[0]) if space.parts[1:] else n.ONE, r.scalar(space.parts[-1]))
        )
    signed = [(item.parts[0], (-1, 1)) if item.kind == "either sign" else (item, (1,)) for item in space.parts]
    values = [r.scalar(item) if sign > 0 else -r.scalar(item) for item, signs in signed for sign in signs]
    folded = [
        n.Number(-v.operand.value) if isinstance(v, n.Neg) and isinstance(v.operand, n.Number) else v for v in values
    ]
    return n.Member(r.value(subject), tuple(folded))


def _differentiated(side: Syntax, variable: Syntax) -> Syntax:
    """Antiderivatives are equal if their derivatives are."""
    terms = side.parts if side.kind == "sum" else (side,)
    integrals = [
        term for term in terms if (last := last_factor(term)).text == "int" and last.parts[:2] == (EMPTY, EMPTY)
    ]
    integrands = [with_last_factor(term, node("bracket", last_factor(term).parts[2], text="(")) for term in integrals]
    others = [term for term in terms if term not in integrals]
    return one("sum", integrands + [node("derivative", one("sum", others), variable) for _ in others[:1]])


def quality(r: Reader, syntax: Syntax, subject: Formula) -> Formula:
    if syntax.text in _OF_SQUARES or (syntax.text == "orthogonal" and subject.shape):
        algebra.square(r, syntax, subject)
    if syntax.text == "square":
        return n.Compare("=", n.ONE, n.ONE)
    return n.Has(subject, cast(n.Quality, syntax.text))


def quantified(r: Reader, syntax: Syntax) -> Formula:
    """An assumption, as a statement about whole arrays: y_j > 0 holds for each j."""
    letters = {each.text: each for each in unbound(syntax) if each.is_letter and each.text in subscripts(syntax)}
    binders_: list[tuple[n.Symbol, n.Range]] = []
    for text, letter in letters.items():
        if text in r.survey.running and text not in r.survey.sizes:
            r, symbol = r.binding(letter, axis := r.run.sizes.unknown())
            binders_.append((symbol, axis))

    def whole(side: Formula) -> Formula:
        for symbol, axis in reversed(binders_) if not isinstance(side, n.Number) else ():
            is_last_index = isinstance(side, n.Entry) and side.indices[-1] == symbol and symbol not in side.indices[:-1]
            if isinstance(side, n.Entry) and is_last_index and None not in side.indices:
                side = n.Entry(side.base, side.indices[:-1]) if side.indices[1:] else side.base
            else:
                side = n.Array(side, symbol, axis)
        return side

    match fact := r.value(syntax):
        case n.Compare("=", left, n.Transpose(right)) | n.Compare("=", n.Transpose(left), right) if left == right:
            return n.Has(left, "symmetric")
        case n.Compare(relation, left, right):
            return n.Compare(relation, whole(left), whole(right))
        case n.Member(subject, values):
            return n.Member(whole(subject), values)
        case n.Has(subject, "integer" | "random" as quality):
            return n.Has(whole(subject), quality)
    return fact

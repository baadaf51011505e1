"""Select the earlier equations that are relevant to a link."""

from collections.abc import Iterator
from dataclasses import replace

from derive.checking.context.scope import FRESH, Premise, Scope
from derive.latex.context import Context, signature
from derive.latex.elaborate.usage import Usage
from derive.latex.syntax import ZERO, Syntax, core, factors, name, node, unsigned

_MOST_AT_ONCE = 3
_DERIVATIVES = ("derivative", "nabla", "prime")


def unknowns(syntax: Syntax, context: Context) -> set[str]:
    """Return the free symbols of an expression, with definitions expanded."""
    usage = Usage([syntax], context)
    return set(usage.mentions) - context.definitions.keys() - usage.running - usage.sizes - {"T", "I", "e"}


def related(stated: Syntax, scope: Scope) -> list[Syntax]:
    """Return the latest premises in the symbols of this link. One with over two symbols may bring one new symbol."""
    ours, found = unknowns(stated, scope.particular), []
    for premise in reversed(scope.premises):
        theirs = unknowns(premise.relation, scope.particular)
        most_new = 1 if len(theirs) > 2 else 0
        if theirs & ours and len(theirs - ours) <= most_new and not _is_stationarity(premise.relation):
            found.append(premise.relation)
    return found[:_MOST_AT_ONCE]


def recent_bounds(stated: Syntax, scope: Scope) -> list[Syntax]:
    """Return the inequalities that were just stated and that have only symbols of this link."""
    bounds = [each.relation for each in scope.premises if each.relation.text != "=" and scope.time - each.time <= FRESH]
    return [each for each in bounds if set() < unknowns(each, scope.context) <= unknowns(stated, scope.context)]


def _is_stationarity(relation: Syntax) -> bool:
    """Whether a relation sets a derivative to zero. As a premise, ∇L = 0 would make any gradient right."""
    return _differentiates(relation) and relation.parts[1] == ZERO


def _differentiates(syntax: Syntax) -> bool:
    return any(each.kind in _DERIVATIVES for each in syntax.nodes)


def to_be_solved(stated: Syntax, scope: Scope) -> Iterator[tuple[Premise, Syntax]]:
    """The equations that a link may rearrange or solve, each with the link as it reads in that equation's symbols.

    One is the equation just before, if it is in the very same symbols. The others set a recent derivative to zero, if
    the link has the variable, or an estimate of it such as ŵ or w*, on its left side.
    """
    if stated.text != "=":
        return
    context = scope.context
    for premise in scope.premises[-1:]:
        if scope.time - premise.time <= 1 and premise.relation.text == "=":
            theirs = unknowns(premise.relation, context)
            if theirs and unknowns(plain := _without_marks(stated, theirs), context) == theirs:
                yield premise, plain
                return
    for variable, slope in reversed(scope.slopes.items()):
        theirs = unknowns(slope.relation, context)
        plain = _without_marks(stated, theirs)
        is_announced = plain != stated or slope.relation.parts[0].kind != "derivative"  # by a mark, or by the work
        is_about_it = variable in plain.parts[0].names and not _differentiates(plain)
        if is_about_it and is_announced and unknowns(plain, context) <= theirs:
            yield slope, plain


def _without_marks(syntax: Syntax, symbols: set[str]) -> Syntax:
    """Replace each estimate or optimum of one of the symbols, such as ŵ, w* or w_ML, by that symbol."""
    if syntax.kind != "name":
        return syntax.holding(*(_without_marks(part, symbols) for part in syntax.parts)) if syntax.parts else syntax
    symbol = unmarked(syntax)
    return symbol if symbol.text in symbols and syntax.text not in symbols - {symbol.text} else syntax


def unmarked(estimate: Syntax) -> Syntax:
    """Return a name without its hat, its star or a word in its subscript."""
    look = estimate.look
    has_label = len(estimate.parts) > 1 and all(part.text.isupper() for part in estimate.parts)
    sub = "" if look.sub.startswith(r"\mathrm") or (len(look.sub) > 1 and look.sub.isupper()) else look.sub
    plain = replace(look, accent=look.accent.removeprefix("hat"), sub=sub, sup=look.sup.removeprefix("*"))
    return name(plain, estimate.span, () if has_label else estimate.parts)


def differentiated_by(side: Syntax) -> str | None:
    """Return the variable if the side is a first derivative (∂L/∂w, ∇_w L, ∇L(w) or f′(x)), and otherwise None."""
    first, *rest = factors(unsigned(side))
    variables = first.parts[1:] if first.kind == "derivative" else first.parts if first.kind == "nabla" else ()
    if first.kind == "prime" and first.text == "1":
        rest.insert(0, first.parts[0])
    if first.kind in _DERIVATIVES and not variables and (function := signature(node("product", *rest))):
        variables = function[1]
    return core(variables[0]).text if len(variables) == 1 else None

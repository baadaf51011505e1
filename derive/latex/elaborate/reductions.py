"""Sums, products, maxima and minima: over indices, over the values in a set, or term by term."""

from derive.formula import nodes as n
from derive.formula.entries import conjunction
from derive.formula.nodes import Formula, Look
from derive.formula.tree import fresh
from derive.latex.context import unindexed
from derive.latex.elaborate import conditions, symbols, typed
from derive.latex.elaborate.reader import Reader
from derive.latex.elaborate.sum_limits import Index, Limits
from derive.latex.ellipsis import has_dots
from derive.latex.syntax import EMPTY, INDEX_LETTERS, Syntax, factors, listed_in, name, node, primed, subscripts

_Binders = list[tuple[n.Symbol, n.Range]]
REDUCTIONS: dict[str, type[n.Binder]] = {"sum": n.Sum, "prod": n.Product, "max": n.Maximum, "min": n.Minimum}


def read_reduction(r: Reader, syntax: Syntax) -> Formula:
    below, above, body = syntax.parts
    subject, space = below.parts if below.text == r"\in" else (below, EMPTY)
    if above is EMPTY and subject.is_letter and _is_spelled_out(space) and subject.text not in subscripts(body):
        return _term_by_term(r, syntax, subject, space)
    members = [primed(each) for each in (subject.parts if subject.is_bracket("(") else listed_in(subject))]
    is_named = space.kind in ("empty", "name", "product")
    is_named &= space.names.isdisjoint(r.bound) or space.text in r.usage.subsets
    is_over_a_set = syntax.text in ("sum", "prod") and above is EMPTY and is_named
    if is_over_a_set and space.kind == "name" and (index := _shared_index(r, members)):
        return _over_indices(r, syntax.holding(below.holding(index, space), above, body))
    if is_over_a_set and members and all(_is_a_value(r, member, body) for member in members):
        return _over_values(r, syntax, members, space)
    return _over_indices(r, syntax)


def _term(r: Reader, syntax: Syntax, body: Syntax) -> Formula:
    value = r.value(body)
    if value.shape and syntax.text != "sum":
        r.fault(f"the terms of this {syntax.text} must be numbers, not {{}}", syntax, value)
    return value


def _is_spelled_out(space: Syntax) -> bool:
    return space.is_bracket(r"\{") and not has_dots(space.parts) and not space.names and len(space.nodes) > 2


def _term_by_term(r: Reader, syntax: Syntax, letter: Syntax, space: Syntax) -> Formula:
    """Expand a reduction over a listed set: Σ_{y ∈ {0, 1}} f(y) is f(0) + f(1)."""
    values = dict.fromkeys(conditions.members(r, space))
    terms = [_term(r.letting({letter.text: value}), syntax, syntax.parts[2]) for value in values]
    if syntax.text in ("max", "min"):
        return typed.extreme(r, syntax, terms)
    return typed.plus(r, syntax, terms) if syntax.text == "sum" else n.multiply(terms)


def _shared_index(r: Reader, members: list[Syntax]) -> Syntax | None:
    """Return the index that all the members have, such as the i of (x_i, y_i) ∈ D, or None."""
    match list({member.parts if member.kind == "name" else () for member in members}):
        case [(index,)] if index.is_letter and index.text not in r.bound:
            return index
    return None


def _is_a_value(r: Reader, member: Syntax, body: Syntax) -> bool:
    """Return whether the bound name ranges over values, as the z of Σ_z p(z) does, rather than over indices."""
    is_used = any(each.text == member.text for each in map(primed, body.nodes))
    is_index = member.text in subscripts(body) or (member.text in INDEX_LETTERS and not member.bold)
    return member.kind == "name" and is_used and not is_index and not (r.run.strict and member.text in r.run.parameters)


def _over_values(r: Reader, syntax: Syntax, members: list[Syntax], space: Syntax) -> Formula:
    """Read Σ_{(x, y) ∈ D} f(x, y) as Σ_i f(x_i, y_i). Without a set, as in Σ_{x, y}, each name has its own index."""
    body, inside = syntax.parts[2], r
    binders: _Binders = []
    is_subset = space.text in r.usage.subsets  # as the C_k of x ∈ C_k is
    is_all = space.kind == "name" and not is_subset
    for member in members:
        if space is EMPTY or not binders:
            axis = n.upto(symbols.size(r.unreached, space)) if is_all else r.run.sizes.unknown()
            letter = name(Look(fresh({*r.usage.mentions, *inside.bound}).name))
            inside, index = inside.binding(letter, axis)
            binders.append((index, axis))
        source = None if is_subset else space
        if r.run.precedents.setdefault((member.text, "runs over"), source) != source:
            raise member.error(f"{member.look.letter} runs over two sets; write the sums with indices")
        body, member = unindexed(body, member), unindexed(member, member)
        values = symbols.symbol(r, member, symbols.item_rank(r, member) + 1, is_family=True)
        inside = inside.letting({member.text: typed.index(inside, syntax, values, [index])})
    r.doubt(f"nothing says which values {members[0].look.letter} takes")
    value = _term(inside, syntax, body)
    where = _test(inside, node("relation", letter, space, text=r"\in")) if is_subset else None
    return _nested(syntax, value, binders, where)


def _nested(syntax: Syntax, term: Formula, binders: _Binders, where: Formula | None) -> Formula:
    """Wrap the term in one reduction for each index. The condition `where` goes on the innermost."""
    for index, axis in reversed(binders):
        term, where = REDUCTIONS[syntax.text](term, index, axis, where), None
    return term


def _test(r: Reader, condition: Syntax) -> Formula:
    """Read a condition under a sum. For subsets, (i, j) ∈ Ω is Ω_ij = 1, and j ∈ N(i) is N_ij = 1."""
    _, space = condition.parts
    subset, *arguments = factors(space)
    if condition.text not in (r"\in", r"\notin") or subset.text not in r.usage.subsets:
        return r.value(condition)
    if arguments and not (len(arguments) == 1 and arguments[0].is_bracket("(")):
        raise space.error("this set is not supported")
    indices = arguments[0].parts if arguments else ()
    test = conditions.in_subset(r, condition, subset.holding(*subset.parts, *indices))
    r.doubt(f"nothing says what {subset.text} holds")
    return test


def _over_indices(r: Reader, syntax: Syntax) -> Formula:
    limits = Limits(r, syntax)
    body, inside, binders = syntax.parts[2], r, []
    for index in limits.indices.values():
        first = inside.unreached.scalar(index.first) if index.first is not EMPTY else n.ONE
        if index.space is not EMPTY:
            axis = n.upto(symbols.size(inside.unreached, index.space))
            r.doubt(f"nothing says what {index.space.text} holds")
        elif index.last is not EMPTY:
            axis = n.Range(first, symbols.size(inside.unreached, index.last))
        else:
            axis = r.run.sizes.unknown()
            r.run.sizes.cover(axis)
            r.run.open_axes.append(axis)
            if first != n.ONE:
                limits.conditions.append(node("relation", index.letter, index.first, text=">="))
        if index.letter.text not in subscripts(body):
            _refuse_without_data(r, syntax, index, limits)
        inside, symbol = inside.binding(index.letter, axis)
        binders.append((symbol, axis))
    value = _term(inside, syntax, body)
    tests = tuple(_test(inside, condition) for condition in limits.conditions)
    where = conjunction(*tests)
    return _nested(syntax, value, binders, where)


def _refuse_without_data(r: Reader, syntax: Syntax, index: Index, limits: Limits) -> None:
    """For an index that is no subscript, raise an error if it has no bound, or if x^i and y^i seem to mean indices."""
    letter = index.letter.look.letter
    is_marked = any(each.names & r.usage.subsets.keys() for each in limits.conditions)
    if index.last is EMPTY and not is_marked and index.letter.text not in subscripts(node("row", *limits.conditions)):
        raise syntax.error(f"nothing says what {letter} runs over")
    powers = [each for each in syntax.parts[2].nodes if each.kind == "power" and each.parts[1] == index.letter]
    data = {each.parts[0].text for each in powers if each.parts[0].kind == "name"} - r.run.parameters
    if r.run.strict and len(data) > 1 and data & {"x", "y"}:
        raise powers[0].error(f"write ^{{({letter})}} if this is an index, or put brackets around the base of a power")

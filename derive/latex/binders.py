"""Notation that binds a symbol: sums and products, lists with dots, limits, integrals and evaluation bars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import free, substitute
from derive.latex import algebra, arrays, names
from derive.latex.context import ONE
from derive.latex.ellipsis import Series, has_dots, series
from derive.latex.reader import Reader
from derive.latex.syntax import EMPTY, Syntax, factors, node, primed, subscripts, unbound

AS_WRITTEN = "terms that break a pattern count as written"  # a choice that only the checker reverses
_BINDERS: dict[str, type[n.Binder]] = {"sum": n.Sum, "prod": n.Product, "max": n.Maximum, "min": n.Minimum}


@dataclass
class _Index:
    letter: Syntax
    first: Syntax = EMPTY
    last: Syntax = EMPTY


def read_big(r: Reader, syntax: Syntax) -> Formula:
    below, above, body = syntax.parts[:3]
    match syntax.text, below:
        case text, _ if text in _BINDERS:
            return _reduction(r, syntax)
        case "lim", Syntax("relation", r"\to", (Syntax("name", parts=()) as letter, point)):
            side = point.parts[1].text if point.kind == "power" and point.parts[1].is_sign("+", "-") else ""
            inside, variable = r.binding(letter)
            target = r.scalar(point.parts[0] if side else point)
            return n.Limit(inside.value(body), variable, target, "+" if side == "+" else "-" if side else "")
        case "int", _ if syntax.parts[3].is_letter:
            inside, variable = r.binding(syntax.parts[3])
            if below is EMPTY or above is EMPTY:
                raise syntax.error("an integral without both limits has no single value")
            return n.Integral(inside.value(body), variable, r.scalar(below), r.scalar(above))
        case "at", _:
            return evaluated(r, body, below, above)
    raise syntax.error(f"this {syntax.text} cannot be evaluated")


def evaluated(r: Reader, body: Syntax, below: Syntax, above: Syntax) -> Formula:
    """f|_{x = a}, or F|_a^b for the difference between two ends."""
    settings = below.parts if below.is_bracket("") else (below,)
    value = r.value(body)
    if above is not EMPTY and below.kind != "relation":
        letter = next(
            (found for key in "xtuyz" for found in body.nodes if found.is_letter and found.text == key), EMPTY
        )
        settings = (node("relation", letter, below, text="="),)
    if not all(setting.kind == "relation" and setting.text == "=" for setting in settings):
        raise below.error("say where to evaluate, as in |_{x = 0}")

    def at(points: Sequence[Syntax]) -> Formula:
        variables = [r.value(setting.parts[0]) for setting in settings]
        values = tuple(r.value(point.parts[1] if point.kind == "relation" else point) for point in points)
        symbols = tuple(variable for variable in variables if isinstance(variable, n.Symbol))
        if len(symbols) != len(values):
            raise below.error("only a free symbol can be given a value here")
        for symbol, point in zip(symbols, values, strict=True):
            algebra.compare(r, below, "=", symbol, point)
        return n.At(value, symbols, values)

    return at(settings) if above is EMPTY else at([above]) - at(settings)


def _reduction(r: Reader, syntax: Syntax) -> Formula:
    indices, conditions = _indices(r, syntax)
    body, inside, binders = syntax.parts[2], r, []
    for index in indices:
        if index.last is EMPTY and index.letter.text not in subscripts(body):
            raise syntax.error(f"nothing says what {index.letter.look.letter} runs over")
        plain = replace(inside, reach=())
        first = plain.scalar(index.first) if index.first is not EMPTY else n.ONE
        axis = n.Range(first, arrays.size(plain, index.last)) if index.last is not EMPTY else r.run.sizes.unknown()
        if index.last is EMPTY:
            r.run.sizes.cover(axis, None, None)
            conditions += [node("relation", index.letter, index.first, text=">=")] * (first != n.ONE)
        inside, symbol = inside.binding(index.letter, axis)
        binders.append((symbol, axis))
    value = inside.value(body)
    tests = tuple(inside.value(condition) for condition in conditions)
    where = n.Logic("and", tests) if len(tests) > 1 else tests[0] if tests else None
    if value.shape and syntax.text != "sum":
        r.fault(f"the terms of this {syntax.text} must be numbers, not {{}}", syntax, value)
    for symbol, axis in reversed(binders):
        value, where = _BINDERS[syntax.text](value, symbol, axis, where), None
    return value


def _indices(r: Reader, syntax: Syntax) -> tuple[list[_Index], list[Syntax]]:
    """The indices and the restrictions in what is written under and over a Σ."""
    below, above, body = syntax.parts
    running = subscripts(body) - r.bound.keys()
    found: dict[str, _Index] = {}
    conditions: list[Syntax] = []
    items = list(_conjuncts(below))
    for before, item in zip([EMPTY, *items], items, strict=False):
        left, right = map(primed, item.parts) if item.kind == "relation" else (primed(item), EMPTY)
        if before.is_sign("...") and found:
            list(found.values())[-1].last = item
        elif item.text == "=" and left.is_letter and left.text not in found:
            found[left.text] = _Index(left)
            for index in found.values():
                index.first = right if index.first is EMPTY else index.first
        elif item.kind != "relation":
            found |= {letter.text: _Index(letter) for letter in map(primed, factors(item)) if letter.is_letter}
        elif item.text == "<=" and right.is_letter and left.kind == "number":
            found[right.text] = _Index(right, left)
        elif item.text == "<=" and left.text in found and not right.names & (running | r.bound.keys()):
            above = right
        else:
            fresh = [left] * (not found) + [right] * (right.text in running and _is_summed_too(r, right, syntax))
            found |= {letter.text: _Index(letter) for letter in fresh if letter.is_letter and letter.text not in found}
            conditions.append(item)
    if not found:
        letters = {each.text: each for each in unbound(body) if each.text in running & r.survey.running}
        if len(letters) != 1:
            raise syntax.error("say which index this runs over")
        found = {text: _Index(letter, below) for text, letter in letters.items()}
    for index in found.values():
        index.last = index.last if above is EMPTY else above.parts[1] if above.kind == "relation" else above
    return list(found.values()), [each for each in conditions if not _is_whole_range(r, each, list(found.values()))]


def _conjuncts(syntax: Syntax) -> Iterator[Syntax]:
    if syntax.is_bracket("") or (syntax.kind, syntax.text) == ("relation", "and"):
        for part in syntax.parts:
            yield from _conjuncts(part)
    elif syntax is not EMPTY:
        yield syntax


def _is_summed_too(r: Reader, letter: Syntax, syntax: Syntax) -> bool:
    """In Σ_{i<j}, j is likely summed over too if it stands nowhere else."""
    is_only_here = r.survey.mentions[letter.text] == sum(each.text == letter.text for each in syntax.nodes)
    return r.choose(("pairs", syntax.span), {is_only_here: 0, not is_only_here: 0.5})


def _is_whole_range(r: Reader, condition: Syntax, indices: list[_Index]) -> bool:
    """i ∈ [n] and i ∈ {1, ..., n} give an index its range. So does i ∈ S, as 1, ..., |S|, if there is no other set."""
    index = next((each for each in indices if condition.text == r"\in" and each.letter == condition.parts[0]), None)
    if index is None or index.last is not EMPTY:
        return False
    space = condition.parts[1]
    if space.is_letter and r.run.meanings.setdefault("the set", space.text) == space.text:
        r.run.doubts.append(f"nothing says what {space.text} holds")
        index.last = space
    elif space.is_bracket("[", r"\{") and (len(space.parts) == 1 or has_dots(space.parts)):
        index.first, index.last = space.parts[0] if space.parts[1:] else ONE, space.parts[-1]
    return index.last is not EMPTY


def dotted_sum(r: Reader, items: Sequence[Syntax], binder: type[n.Binder] = n.Sum) -> list[Formula]:
    """The terms of a_1 + ... + a_n. A written term that breaks the pattern replaces the one that fits it."""
    found, whole = _dotted(r, items, binder)
    terms = [*(r.value(term) for term in found.before), whole]
    for place, term in found.exceptions:
        if binder is not n.Sum:
            raise term.error("this factor breaks the pattern behind the dots")
        _, written, fitting = _departure(r, whole, place, term)
        terms += [written, -fitting]
    return terms


def dotted_list(r: Reader, items: Sequence[Syntax]) -> list[Formula]:
    """The blocks of (a_1, ..., a_n): any items before the pattern starts, then the array of the rest."""
    found, array = _dotted(r, items, n.Array)
    if found.exceptions:
        positions, written, _ = zip(*(_departure(r, array, *each) for each in found.exceptions), strict=True)
        conditions = tuple(n.Compare("=", array.index, position) for position in positions)
        values = algebra.entrywise(r, found.term, [*written, array.body])
        array = replace(array, body=n.Cases(values, conditions))
    return [*(r.value(item) for item in found.before), array]


def _departure(r: Reader, binder: n.Binder, place: Syntax, term: Syntax) -> tuple[Formula, Formula, Formula]:
    """Where a term breaks the pattern, what is written there, and what would fit."""
    position = names.indices_of(r, [place])[0] or n.ONE
    r.run.facts += [n.Compare("<=", position, binder.range.last)]
    r.run.facts += [n.Member(position, binder.range)] * bool(free(position))
    r.run.departures.append((r.value(term), substitute(binder.body, {binder.index.name: position})))
    return position, *r.run.departures[-1]


def _dotted(r: Reader, items: Sequence[Syntax], binder: type[n.Binder]) -> tuple[Series, n.Binder]:
    found = series(items, frozenset([*r.bound, *r.survey.mentions]))
    if found.exceptions and not r.choose(AS_WRITTEN, {True: 0, False: 100}):
        found = replace(found, exceptions=())
    plain = replace(r, reach=())
    axis = n.Range(plain.scalar(found.first), arrays.size(plain, found.last))
    inside, index = r.binding(found.index, axis)
    return found, binder(inside.value(found.term), index, axis)

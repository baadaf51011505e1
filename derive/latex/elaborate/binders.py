"""Notation that binds a symbol: lists with dots, limits, integrals and evaluation bars."""

from collections.abc import Sequence
from dataclasses import replace

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import free, substitute
from derive.latex.elaborate import costs, names, symbols, typed
from derive.latex.elaborate.reader import Reader
from derive.latex.ellipsis import Series, series
from derive.latex.syntax import EMPTY, Syntax, listed_in, node

AS_WRITTEN = "terms that break a pattern count as written"  # a choice that only the checker reverses


def read_big(r: Reader, syntax: Syntax) -> Formula:
    below, above, body = syntax.parts[:3]
    match syntax.text, below:
        case "lim", Syntax("relation", r"\to", (Syntax("name", parts=()) as letter, point)):
            return _limit(r, body, letter, point)
        case "int", _ if syntax.parts[3].is_letter:
            inside, variable = r.binding(syntax.parts[3])
            return n.Integral(inside.value(body), variable, *_ends(r, syntax))
        case "at", _:
            return evaluated(r, body, below, above)
    raise syntax.error(f"this {syntax.text} cannot be evaluated")


def _ends(r: Reader, integral: Syntax) -> tuple[Formula, Formula]:
    below, above, _, variable = integral.parts
    if below.text == "R_bb" and below.is_letter and above is EMPTY and not variable.bold:
        return -n.Constant("infinity"), n.Constant("infinity")
    if below is EMPTY or above is EMPTY:
        raise integral.error("an integral without both limits has no single value")
    first, last = (end.parts[1] if end.text == "=" and end.parts[0] == variable else end for end in (below, above))
    return r.scalar(first), r.scalar(last)


def _limit(r: Reader, body: Syntax, letter: Syntax, point: Syntax) -> Formula:
    inside, variable = r.binding(letter)
    match point:
        case Syntax("power", parts=(target, Syntax("sign", "+" | "-" as side))):
            return n.Limit(inside.value(body), variable, r.scalar(target), "+" if side == "+" else "-")
    return n.Limit(inside.value(body), variable, r.scalar(point))


def evaluated(r: Reader, body: Syntax, below: Syntax, above: Syntax) -> Formula:
    """Read an evaluation bar: f|_{x = a}, or F|_a^b for the difference between two ends."""
    settings = listed_in(below)
    value = r.value(body)
    if above is not EMPTY and below.kind != "relation":
        letters = {each.text: each for each in reversed(body.nodes) if each.is_letter}
        letter = next((letters[usual] for usual in "xtuyz" if usual in letters), EMPTY)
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
            typed.compare(r, below, "=", symbol, point)
        return n.At(value, symbols, values)

    return at(settings) if above is EMPTY else at([above]) - at(settings)


def dotted_sum(r: Reader, items: Sequence[Syntax], binder: type[n.Binder] = n.Sum) -> list[Formula]:
    """Return the terms of a_1 + ... + a_n. A written term that breaks the pattern replaces the one that fits it."""
    found, whole = _dotted(r, items, binder)
    terms = [*map(r.value, found.before), whole, *map(r.value, found.after)]
    for place, term in found.exceptions:
        if binder is not n.Sum:
            raise term.error("this factor breaks the pattern behind the dots")
        _, written, fitting = _departure(r, whole, place, term)
        terms += [written, -fitting]
    return terms


def dotted_list(r: Reader, items: Sequence[Syntax]) -> list[Formula]:
    """Return the blocks of (a_1, ..., a_n): the array that the pattern makes, and any items before and after it."""
    found, array = _dotted(r, items, n.Array)
    if found.exceptions:
        positions, written, _ = zip(*(_departure(r, array, *each) for each in found.exceptions), strict=True)
        conditions = tuple(n.Compare("=", array.index, position) for position in positions)
        values = typed.entrywise(r, found.term, [*written, array.body])
        array = replace(array, body=n.Cases(values, conditions))
    return [*map(r.value, found.before), array, *map(r.value, found.after)]


def _departure(r: Reader, binder: n.Binder, place: Syntax, term: Syntax) -> tuple[Formula, Formula, Formula]:
    """For a term that breaks the pattern, return its position, its value, and the value that would fit."""
    position = names.indices_of(r, [place])[0] or n.ONE
    r.run.facts.append(n.Compare("<=", position, binder.range.last))
    if free(position):
        r.run.facts.append(n.Member(position, binder.range))
    r.run.departures.append((r.value(term), substitute(binder.body, {binder.index.name: position})))
    return position, *r.run.departures[-1]


def _dotted(r: Reader, items: Sequence[Syntax], binder: type[n.Binder]) -> tuple[Series, n.Binder]:
    found = series(items, frozenset([*r.bound, *r.usage.mentions]))
    if found.exceptions and not r.prefer(AS_WRITTEN, True, costs.PATTERN_OVER_WRITTEN_TERM):
        found = replace(found, exceptions=())
    axis = n.Range(r.unreached.scalar(found.first), symbols.size(r.unreached, found.last))
    inside, index = r.binding(found.index, axis)
    return found, binder(inside.value(found.term), index, axis)

"""The notation of what binds a variable: sums, arrays, derivatives, limits and integrals."""

from dataclasses import replace
from itertools import groupby

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import walk
from derive.latex.printer import boxes as b
from derive.latex.printer.boxes import Box, Level, bound, fenced, glyph, joined, lowered, raised, row
from derive.latex.printer.letters import Letters
from derive.latex.printer.typeset import applied, is_name, listed, notation, typeset

_SIGNS = {
    n.Sum: glyph(r"\sum", "Σ"),
    n.Product: glyph(r"\prod", "Π"),
    n.Maximum: glyph(r"\max", "max"),
    n.Minimum: glyph(r"\min", "min"),
}
_PARTIAL, _NABLA = glyph(r"\partial", "∂"), Box(r"\nabla", "∇", 0.85)
_AFTER_SIGN = replace(b.SPACE, opening=None)


def _prefixed(sign: Box, operand: Box) -> Box:
    return row(sign, _AFTER_SIGN, bound(operand, Level.OPEN), level=Level.OPEN)


def _with_range(formula: n.Binder, base: Box, letters: Letters) -> Box:
    """Attach a binder's limits to the base. In text, an index over a whole axis stands alone: Σⱼ."""
    index, first, last = (typeset(part, letters) for part in (formula.index, formula.range.first, formula.range.last))
    restriction = [typeset(formula.where, letters)] if formula.where else []
    below = joined(b.COMMA, [row(index, Box("=", "=", 0.8), first), *restriction])
    box = raised(lowered(base, below), last) if isinstance(formula, n.Array) else b.big_operator(base, below, last)
    entries = (part for part in walk(formula.body) if isinstance(part, n.Entry))
    axes = (pair for entry in entries for pair in zip(entry.indices, entry.base.shape, strict=False))
    if (formula.index, formula.range) in axes and formula.range.first == n.ONE and not restriction:
        return box.reading(lowered(base, index).text)
    return box


@notation.register
def _reduction(formula: n.Sum | n.Product | n.Maximum | n.Minimum, letters: Letters) -> Box:
    return _prefixed(_with_range(formula, _SIGNS[type(formula)], letters), typeset(formula.body, letters))


@notation.register
def _array(formula: n.Array, letters: Letters) -> Box:
    return _with_range(formula, fenced(typeset(formula.body, letters), "["), letters)


def _repeated(box: Box, times: int) -> Box:
    return raised(box, glyph(str(times))) if times > 1 else box


def _leibniz(body: Box | None, variables: list[Formula], letters: Letters) -> Box:
    """Typeset ∂²E/∂b∂a, with the variables in the order given. Without a body, typeset the operator alone."""
    runs = [_repeated(typeset(variable, letters), len(list(run))) for variable, run in groupby(variables)]
    sign = glyph("d") if set(variables) == {letters.variable} and letters.is_free("d") else _PARTIAL
    above = row(_repeated(sign, len(variables)), *([_AFTER_SIGN.reading(""), body] if body else []))
    below = joined(b.THIN_SPACE.reading(""), (row(sign, _AFTER_SIGN.reading(""), run) for run in runs), Level.ATOM)
    return replace(b.stacked(above, below), pieces=())


@notation.register
def _derivative(formula: n.Derivative, letters: Letters) -> Box:
    body, variables = formula.body, [formula.variable]
    while isinstance(body, n.Derivative) and (body.variable == formula.variable or not formula.shape):
        variables.append(body.variable)
        body = body.body
    operand = typeset(body, letters)
    if formula.variable.shape and not body.shape:
        sign = lowered(_repeated(_NABLA, len(variables)).at(Level.ATOM), typeset(formula.variable, letters))
    elif is_name(body) or (isinstance(body, n.Apply) and not body.partials):
        return _leibniz(operand, variables, letters)
    else:
        sign = _leibniz(None, variables, letters)
    return _prefixed(sign, operand if isinstance(body, n.Binder | n.Derivative) else bound(operand, Level.RAISED))


@notation.register
def _application(formula: n.Apply, letters: Letters) -> Box:
    function, order = formula.function, len(formula.partials)
    variables = {argument for argument in formula.arguments if isinstance(argument, n.Symbol) and not argument.shape}
    if order and len(variables) == len(formula.arguments) > 1:
        by = [formula.arguments[position] for position in reversed(formula.partials)]
        return _leibniz(typeset(replace(formula, partials=()), letters), by, letters)
    head = letters.name(function, rank=min(len(function.shape), 1))
    if order and len(function.parameters) > 1:
        signs = [lowered(_PARTIAL, glyph(str(position + 1))) for position in reversed(formula.partials)]
        head = joined(_AFTER_SIGN.reading(""), [*signs, head])
    elif order and function.parameters[0].shape:
        head = row(_repeated(_NABLA, order), _AFTER_SIGN.reading(""), head)
    elif order > 3:
        head = raised(head, fenced(glyph(str(order))))
    elif order:
        head = row(bound(head, Level.LOWERED), glyph("'" * order, "′″‴"[order - 1]))
    return applied(head, formula.arguments, letters)


@notation.register
def _evaluation(formula: n.At, letters: Letters) -> Box:
    body = bound(typeset(formula.body, letters), Level.OPEN)
    bar = Box(rf"\left. {body.latex} \right|", f"{bound(body, Level.ATOM).text}|", body.width + 0.8, tall=body.tall)
    point = (n.Compare("=", *pair) for pair in zip(formula.variables, formula.values, strict=True))
    return lowered(bar, listed(point, letters)).at(Level.OPEN)


@notation.register
def _limit(formula: n.Limit, letters: Letters) -> Box:
    point = typeset(formula.point, letters)
    if formula.side:
        point = raised(point, glyph(formula.side, formula.side.replace("-", "−")))
    approach = row(typeset(formula.variable, letters), b.operator(r"\to", "→"), point)
    return _prefixed(b.big_operator(glyph(r"\lim", "lim"), approach), typeset(formula.body, letters))


@notation.register
def _integral(formula: n.Integral, letters: Letters) -> Box:
    sign = Box(r"\int", "∫", 1.1, tall=True)
    sign = raised(lowered(sign, typeset(formula.lower, letters)), typeset(formula.upper, letters))
    body = bound(typeset(formula.body, letters), Level.PRODUCT)
    return _prefixed(sign, row(body, Box(r" \, d", " d", 0.7), typeset(formula.variable, letters)))


@notation.register
def _expectation(formula: n.Expectation, letters: Letters) -> Box:
    return row(Box(r"\mathbb{E}", "𝔼", 0.7), fenced(typeset(formula.body, letters), "["))

"""From a formula to a box: the notation for each node, with the fewest brackets that leave one reading."""

import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from functools import singledispatch

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Meaning
from derive.latex.printer import boxes as b
from derive.latex.printer.boxes import Box, Level, bound, fenced, glyph, joined, lowered, raised, row
from derive.latex.printer.letters import Letters, subscript

_NEGATIVE = Box("-", "−", 0.8)
_CDOT, _HADAMARD = b.operator(r"\cdot", "·"), b.operator(r"\odot", " ⊙ ")


def typeset(formula: Formula, letters: Letters) -> Box:
    """Return the box of a formula. It is cached by identity, since equal formulas may look different."""
    if id(formula) not in letters.boxes:
        letters.boxes[id(formula)] = formula, notation(formula, letters)
    return letters.boxes[id(formula)][1]


@singledispatch
def notation(formula: Formula, letters: Letters) -> Box:
    raise NotImplementedError(f"no notation for {type(formula).__name__}")


def listed(formulas: Iterable[Formula], letters: Letters) -> Box:
    return joined(b.COMMA, (typeset(formula, letters) for formula in formulas))


def applied(head: Box, arguments: Iterable[Formula], letters: Letters) -> Box:
    return row(head, fenced(listed(arguments, letters)))


def is_name(formula: Formula) -> bool:
    return is_name(formula.base) if isinstance(formula, n.Entry) else isinstance(formula, Meaning)


# Names and numbers


@notation.register
def _name(formula: n.Symbol | n.Named | n.Function, letters: Letters) -> Box:
    return letters.name(formula, rank=len(formula.shape))


@notation.register
def _entry(formula: n.Entry, letters: Letters) -> Box:
    indices = [glyph(":") if index is None else typeset(index, letters) for index in formula.indices]
    if isinstance(formula.base, Meaning):
        return letters.name(formula.base, indices, len(formula.shape))
    return lowered(fenced(typeset(formula.base, letters)), subscript(indices))


@notation.register
def _number(formula: n.Number, letters: Letters) -> Box:
    value = formula.value
    if value < 0:
        return row(_NEGATIVE, typeset(replace(formula, value=-value), letters), level=Level.SUM)
    if (scaled := value * 10**formula.places).denominator == 1:
        digits = f"{Decimal(scaled.numerator):f}".zfill(formula.places + 1)  # str() refuses very long integers
        return glyph(f"{digits[: -formula.places]}.{digits[-formula.places :]}" if formula.places else digits)
    return b.stacked(*(typeset(n.lift(part), letters) for part in value.as_integer_ratio()))


@notation.register
def _constant(formula: n.Constant, letters: Letters) -> Box:
    if formula.name == "e":
        return glyph("e") if letters.is_free("e") else typeset(n.call("exp", 1), letters)
    return glyph(r"\pi", "π") if formula.name == "pi" else Box(r"\infty", "∞", 1)


# Sums and products


def _negated(term: Formula) -> Formula | None:
    """Return the term without its leading minus sign, or None if it has none."""
    match term:
        case n.Neg(operand):
            return operand
        case n.Number(value) if value < 0:
            return replace(term, value=-value)
        case n.Mul((first, *rest)) | n.MatMul((first, *rest)) if (positive := _negated(first)) is not None:
            return type(term)((positive, *rest))
    return None


@notation.register
def _sum(formula: n.Add, letters: Letters) -> Box:
    first, *rest = formula.terms
    parts = [bound(typeset(first, letters), Level.OPEN if isinstance(first, n.Add) else Level.SUM)]
    for term in rest:
        positive = _negated(term)
        parts += [b.MINUS if positive else b.PLUS, bound(typeset(positive or term, letters), Level.OPEN)]
    return row(*parts, level=Level.SUM)


@notation.register
def _negation(formula: n.Neg, letters: Letters) -> Box:
    return row(_NEGATIVE, bound(typeset(formula.operand, letters), Level.OPEN), level=Level.SUM)


def factor(box: Box, last: bool) -> Box:
    """Parenthesise a factor where needed. Only the last may be open to the right, as Σⱼ aⱼ is."""
    if box.level < (Level.OPEN if last else Level.PRODUCT):
        return fenced(box)
    ambiguous = box.level == Level.FRACTION and not last and "/" in box.text
    return box.reading(f"({box.text})") if ambiguous else box


def _gap(left: Box, right: Box, matrices: bool) -> Box:
    """Return the separator of two factors: a dot before a number, a thin space beside a word, else a plain space."""
    if left.latex == "1" or re.match(r"[0-9]|\\frac\{[0-9]+\}\{[0-9]+\}", right.latex):
        return _CDOT.reading(" · ")
    space = b.THIN_SPACE if any(box.latex.startswith(r"\mathrm") for box in (left, right)) else b.SPACE
    return space.reading(_text_gap(left, right, matrices))


def _text_gap(left: Box, right: Box, matrices: bool) -> str:
    """Return the separator in Unicode: none in XᵀX, 2xy and 3(x − 1), and a space in eⱼ xⱼₖ and x log(x)."""
    if right.text[0] in "0123456789":
        return " · "
    if right.text[0] == "(":
        return "" if matrices or left.latex.isdigit() or left.text[0] + left.text[-1] == "()" else " "
    plain = all(
        re.fullmatch(r"[^(_ /]+|\(.*", box.text) and not re.match("[A-Za-z]{2}", box.text) for box in (left, right)
    )
    return "" if plain and (matrices or left.latex.isdigit() or (len(left.text) == 1 and not left.tall)) else " "


@notation.register
def _product(formula: n.Mul | n.MatMul, letters: Letters) -> Box:
    if (positive := _negated(formula)) is not None:
        return typeset(n.Neg(positive), letters)
    entrywise = isinstance(formula, n.Mul)
    parts: list[Box] = []
    arrays = 0
    for place, operand in enumerate(formula.factors, 1):
        last, box = place == len(formula.factors), typeset(operand, letters)
        multiple = entrywise and last and not arrays and isinstance(operand, n.MatMul | n.Dot)
        nested = box.level == Level.PRODUCT or (not entrywise and isinstance(operand, n.Pow))
        box = fenced(box) if nested and not multiple else factor(box, last)
        if parts:
            parts.append(_HADAMARD if entrywise and arrays and operand.shape else _gap(parts[-1], box, not entrywise))
        parts.append(box)
        arrays += bool(operand.shape)
    return row(*parts, level=min(parts[-1].level, Level.PRODUCT))


def infix(sign: Box, operands: Iterable[Formula], letters: Letters) -> Box:
    boxes = (factor(bound(typeset(operand, letters), Level.FRACTION), last=False) for operand in operands)
    return joined(sign, boxes, Level.PRODUCT)


@notation.register
def _dot(formula: n.Dot, letters: Letters) -> Box:
    if len(formula.left.shape) > 1:
        return fenced(listed((formula.left, formula.right), letters), "⟨")
    return infix(_CDOT, (formula.left, formula.right), letters)


@notation.register
def _quotient(formula: n.Div, letters: Letters) -> Box:
    if formula.denominator.shape:
        return infix(b.operator(r"\oslash", " ⊘ "), (formula.numerator, formula.denominator), letters)
    return b.stacked(typeset(formula.numerator, letters), typeset(formula.denominator, letters))


def exponent(formula: Formula, letters: Letters) -> Box:
    """Typeset a formula as a superscript, where a fraction takes a slash."""
    match formula:
        case n.Number(value, 0) if value.denominator != 1:
            return row(typeset(n.lift(value.numerator), letters), glyph(f"/{value.denominator}"))
        case n.Div(numerator, denominator) if not denominator.shape:
            return b.slashed(typeset(numerator, letters), typeset(denominator, letters))
        case n.Neg(n.Div() | n.Number() as operand) if not _negated(operand):
            return row(_NEGATIVE, exponent(operand, letters))
    return typeset(formula, letters)


@notation.register
def _power(formula: n.Pow, letters: Letters) -> Box:
    power = exponent(formula.exponent, letters)
    if formula.shape:
        power = row(glyph(r"\odot", "⊙"), bound(power, Level.OPEN))
    base = typeset(formula.base, letters)
    match formula.base:
        case n.Call("log" | "exp", (inner,)) | n.Trace(inner) | n.Det(inner) if not is_name(inner):
            base = fenced(base)  # authors also write log(1 + t)² for the logarithm of the square
    return raised(base, power)

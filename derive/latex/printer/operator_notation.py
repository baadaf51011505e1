"""The notation of functions, matrices and conditions."""

from dataclasses import replace

from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.shapes import length
from derive.latex.printer import boxes as b
from derive.latex.printer.boxes import Box, Level, bound, fenced, glyph, joined, lowered, raised, row, word
from derive.latex.printer.letters import Letters, subscript, written
from derive.latex.printer.typeset import applied, exponent, infix, listed, notation, typeset

CUSTOMARY = {"sigmoid": r"\sigma", "normcdf": r"\Phi", "normpdf": r"\varphi"}  # letters that a document must define
RELATIONS = {
    "=": b.EQUALS,
    "!=": b.operator(r"\neq", " ≠ "),
    "<": b.operator("<", " < "),
    "<=": b.operator(r"\leq", " ≤ "),
    ">": b.operator(">", " > "),
    ">=": b.operator(r"\geq", " ≥ "),
}
IN = b.operator(r"\in", " ∈ ")
REALS = Box(r"\mathbb{R}", "ℝ", 0.75)
_BUILT_INTO_LATEX = {
    "exp", "log", "sin", "cos", "tan", "cot", "sec", "csc", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh",
    "max", "min", "det",
}  # fmt: skip
_FENCED = {"abs": "|", "floor": "⌊", "ceiling": "⌈"}
_OPAQUE = {"exponential": "expm", "logarithm": "logm", "singular values": "svdvals", "eigenvalues": "eigvals"}
_TOP = glyph(r"\top", "⊤")
_ONE = Box(r"\mathbf{1}", "𝟙", 0.6)


def operator_name(name: str) -> Box:
    """Typeset a function's name upright. GitHub refuses \\operatorname, so \\mathrm is used."""
    return glyph(f"\\{name}" if name in _BUILT_INTO_LATEX else rf"\mathrm{{{name}}}", name)


def extent(shape: n.Shape, letters: Letters) -> Box:
    """Typeset a shape, as in M × N."""
    lengths = [typeset(length(axis), letters) for axis in shape]
    return lengths[0] if len(lengths) == 1 else joined(b.TIMES, (bound(box, Level.OPEN) for box in lengths))


# Functions


@notation.register
def _call(formula: n.Call, letters: Letters) -> Box:
    name, (first, *others) = formula.name, formula.arguments
    matrix = len(formula.shape) > 1  # |A| and √A would mean something else
    if name in _FENCED and not (matrix and name == "abs"):
        return fenced(typeset(first, letters), _FENCED[name])
    if name == "sqrt" and not matrix:
        return _root(typeset(first, letters))
    if name == "factorial":
        return row(bound(typeset(first, letters), Level.LOWERED), glyph("!"), level=Level.FRACTION)
    if name == "binomial":
        top, bottom = typeset(first, letters), typeset(others[0], letters)
        latex = rf"\binom{{{top.latex}}}{{{bottom.latex}}}"
        return Box(latex, f"binomial({top.text}, {bottom.text})", max(top.width, bottom.width) + 1.6, tall=True)
    box = applied(_function_name(name, letters), formula.arguments, letters)
    if name == "exp" and not formula.shape and letters.is_free("e"):
        power = exponent(first, letters)
        if not power.tall and power.width < 8:
            return raised(glyph("e"), power).reading(box.text)
    return box


def _root(radicand: Box) -> Box:
    halved = raised(radicand, glyph("1/2"))
    text = "√" + bound(radicand, Level.LOWERED).text
    return Box(rf"\sqrt{{{radicand.latex}}}", text, radicand.width + 1.1, Level.RAISED, radicand.tall, (halved,))


def _function_name(name: str, letters: Letters) -> Box:
    """Typeset a function's first spelling that does not clash with a letter of the author's."""
    for spelling in filter(None, (CUSTOMARY.get(name), *FUNCTIONS[name].spellings)):
        if not spelling.startswith("\\"):
            return operator_name(spelling)
        if letters.is_free(spelling):
            return written(spelling)
    return operator_name(name)


# Vectors and matrices


@notation.register
def _transpose(formula: n.Transpose, letters: Letters) -> Box:
    if isinstance(formula.operand, n.Inverse):
        return raised(typeset(formula.operand.operand, letters), glyph(r"-\top", "−⊤"))
    return raised(typeset(formula.operand, letters), _TOP)


@notation.register
def _inverse(formula: n.Inverse, letters: Letters) -> Box:
    return raised(typeset(formula.operand, letters), glyph("-1", "−1"))


@notation.register
def _matrix_function(formula: n.Trace | n.Det | n.Diag, letters: Letters) -> Box:
    name = "tr" if isinstance(formula, n.Trace) else type(formula).__name__.lower()
    return applied(operator_name(name), [formula.operand], letters)


@notation.register
def _norm(formula: n.Norm, letters: Letters) -> Box:
    box, matrix = fenced(typeset(formula.operand, letters), "‖"), len(formula.operand.shape) > 1
    if formula.order == n.TWO:
        return lowered(box, glyph("F")) if matrix else box
    return lowered(box, subscript([typeset(formula.order, letters)] * (1 + matrix)))


@notation.register
def _opaque(formula: n.Opaque, letters: Letters) -> Box:
    match formula.name, formula.arguments:
        case "pseudoinverse", (matrix,):
            return raised(typeset(matrix, letters), glyph("+"))
        case "power", (matrix, power):
            return raised(typeset(matrix, letters), exponent(power, letters))
        case "kronecker", operands:
            return infix(b.operator(r"\otimes", " ⊗ "), operands, letters)
    return applied(operator_name(_OPAQUE.get(formula.name, formula.name)), formula.arguments, letters)


@notation.register
def _identity(formula: n.Identity, letters: Letters) -> Box:
    letter = glyph("I") if letters.is_free("I") else Box(r"\mathbb{I}", "𝕀", 0.5)
    return lowered(letter, extent((formula.range,), letters)).reading(letter.text)


@notation.register
def _filled(formula: n.Filled, letters: Letters) -> Box:
    if not formula.axes:
        return typeset(formula.value, letters)
    if formula.value not in (n.ZERO, n.ONE):
        return typeset(n.Mul((formula.value, replace(formula, value=n.ONE))), letters)
    digit = _ONE if formula.value == n.ONE else Box(r"\mathbf{0}", "0", 0.6)
    return lowered(digit, extent(formula.axes, letters)).reading(digit.text)


@notation.register
def _grid(formula: n.Grid, letters: Letters) -> Box:
    rows = [[typeset(cell, letters) for cell in cells] for cells in formula.rows]
    text = "; ".join(", ".join(cell.text for cell in cells) for cells in rows)
    return b.table("bmatrix", rows, f"[{text}]")


@notation.register
def _delta(formula: n.Delta, letters: Letters) -> Box:
    if not letters.is_free(r"\delta"):
        return typeset(n.Indicator(n.Compare("=", formula.left, formula.right)), letters)
    return lowered(written(r"\delta"), subscript([typeset(formula.left, letters), typeset(formula.right, letters)]))


# Conditions


def related(left: Box, relation: Box, right: Box) -> Box:
    return row(bound(left, Level.SUM), relation, bound(right, Level.SUM), level=Level.RELATION)


@notation.register
def _comparison(formula: n.Compare, letters: Letters) -> Box:
    return related(typeset(formula.left, letters), RELATIONS[formula.relation], typeset(formula.right, letters))


@notation.register
def _logic(formula: n.Logic, letters: Letters) -> Box:
    connective = b.operator(rf"\l{formula.connective}", f" {formula.connective} ")
    return joined(connective, (bound(typeset(part, letters), Level.RELATION) for part in formula.operands), Level.LOGIC)


def member(subject: n.Formula, numbers: Box, letters: Letters) -> Box:
    """Typeset the claim that each entry of the subject lies in a set of numbers: y ∈ {0, 1}ᴹ."""
    space = raised(numbers, extent(subject.shape, letters)) if subject.shape else numbers
    return related(typeset(subject, letters), IN, space)


@notation.register
def _membership(formula: n.Member, letters: Letters) -> Box:
    if isinstance(formula.values, n.Range):
        first, last = typeset(formula.values.first, letters), typeset(formula.values.last, letters)
        values = joined(b.COMMA, [first, Box(r"\dots", "…", 1.4), last])
    else:
        values = listed(formula.values, letters)
    return member(formula.subject, fenced(values, "{"), letters)


@notation.register
def _quality(formula: n.Has, letters: Letters) -> Box:
    subject = formula.subject
    match formula.quality:
        case "symmetric":
            return typeset(n.Compare("=", subject, n.Transpose(subject)), letters)
        case "unit":
            return typeset(n.Compare("=", n.Norm(subject, n.TWO), n.ONE), letters)
        case "orthonormal columns":
            return typeset(n.Compare("=", n.Transpose(subject) @ subject, n.Identity(subject.shape[-1])), letters)
        case "integer":
            return member(subject, Box(r"\mathbb{Z}", "ℤ", 0.7), letters)
        case "positive definite":
            return related(typeset(subject, letters), b.operator(r"\succ", " ≻ "), glyph("0"))
        case "positive semidefinite":
            return related(typeset(subject, letters), b.operator(r"\succeq", " ⪰ "), glyph("0"))
    verb = "has" if formula.quality == "full rank" else "is"
    return row(typeset(subject, letters), word(f" {verb} {formula.quality}"), level=Level.RELATION)


@notation.register
def _indicator(formula: n.Indicator, letters: Letters) -> Box:
    return row(_ONE, fenced(typeset(formula.condition, letters), "["))


@notation.register
def _cases(formula: n.Cases, letters: Letters) -> Box:
    conditions = [row(word("if "), typeset(condition, letters)) for condition in formula.conditions]
    values = [typeset(value, letters) for value in formula.values]
    rows = list(zip(values, [*conditions, word("otherwise")], strict=False))
    text = "; ".join(f"{value.text} {condition.text}" for value, condition in rows)
    return b.table("cases", rows, f"{{{text}}}").at(Level.OPEN)

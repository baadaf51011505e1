"""Boxes, the unit of typesetting. A box holds the same mathematics twice, as LaTeX and as one line of Unicode.

It also knows how tightly it binds, roughly how wide TeX will set it, and the pieces that it may be broken into.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum


class Level(IntEnum):
    """Precedence: how tightly a box binds."""

    LOGIC = 0
    RELATION = 1
    SUM = 2  # a + b, and −a
    OPEN = 3  # Σⱼ aⱼ, which would swallow a factor to its right
    PRODUCT = 4
    FRACTION = 5  # closed in LaTeX, but a/b in text
    RAISED = 6  # has a superscript
    LOWERED = 7  # has a subscript
    ATOM = 8


@dataclass(frozen=True)
class Box:
    latex: str
    text: str
    width: float  # in em, rather too much than too little
    level: Level = Level.ATOM
    tall: bool = False
    pieces: tuple["Box", ...] = ()  # the same LaTeX in parts, each of which can stand on a line of its own
    opening: "Box | None" = None  # for an operator: its form at the start of a line, if a line may break before it

    def at(self, level: Level) -> "Box":
        return replace(self, level=level)

    def reading(self, text: str) -> "Box":
        """Return the same box with another Unicode form."""
        return replace(self, text=text)


SCRIPT_SCALE = 0.8
_SUBSCRIPTS = dict(zip("0123456789+−=()aehijklmnoprstuvxβγρφχ", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦᵧᵨᵩᵪ", strict=True))
_SUPERSCRIPTS = dict(zip("0123456789+−()×dijklmnptDHKLMNP⊤⊙*′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ˣᵈⁱʲᵏˡᵐⁿᵖᵗᴰᴴᴷᴸᴹᴺᴾᵀ°*′", strict=True))
_VULGAR = {"1/2": "½", "1/3": "⅓", "1/4": "¼"}
_FENCES = {
    "(": ("(", ")", "()"),
    "[": ("[", "]", "[]"),
    "{": (r"\{", r"\}", "{}"),
    "|": (r"\lvert", r"\rvert", "||"),
    "‖": (r"\lVert", r"\rVert", "‖‖"),
    "⌊": (r"\lfloor", r"\rfloor", "⌊⌋"),
    "⌈": (r"\lceil", r"\rceil", "⌈⌉"),
    "⟨": (r"\langle", r"\rangle", "⟨⟩"),
}


def glyph(latex: str, text: str | None = None) -> Box:
    """Return a box of letters, digits or a sign, with a width estimated from its Unicode form."""
    text = latex if text is None else text
    return Box(latex, text, sum(1.05 if c in "MW" else 0.85 if c.isupper() or c in "mw" else 0.56 for c in text))


def operator(latex: str, text: str) -> Box:
    """Return a binary operator or a relation, before which a line may break."""
    return Box(f" {latex} ", text, 1.35, opening=Box(f"{latex} ", text, 1.35))


def word(text: str) -> Box:
    """Return upright words within a formula. The text is not escaped, so it must not come from a user."""
    return Box(rf"\text{{{text}}}", text, 0.5 * len(text))


PLUS, MINUS, EQUALS = operator("+", " + "), operator("-", " − "), operator("=", " = ")
TIMES = operator(r"\times", "×")
SPACE = Box(" ", " ", 0.17, opening=TIMES.opening)
THIN_SPACE = replace(SPACE, latex=r" \, ")
COMMA = Box(", ", ", ", 0.45)


def concatenate(parts: Iterable[str]) -> str:
    """Join pieces of LaTeX, with a space where a command would run into a letter."""
    whole = ""
    for part in parts:
        whole += " " + part if part[:1].isalnum() and re.search(r"\\[A-Za-z]+$", whole[-24:]) else part
    return whole


def row(*boxes: Box, level: Level = Level.ATOM) -> Box:
    latex, text = concatenate(box.latex for box in boxes), "".join(box.text for box in boxes)
    return Box(latex, text, sum(box.width for box in boxes), level, any(box.tall for box in boxes), boxes)


def joined(separator: Box, boxes: Iterable[Box], level: Level = Level.RELATION) -> Box:
    parts = [part for box in boxes for part in (separator, box)][1:]
    return parts[0] if len(parts) == 1 else row(*parts, level=level)


def fenced(box: Box, fence: str = "(") -> Box:
    left, right, text = _FENCES[fence]

    def between(opener: str, closer: str, width: float) -> Box:
        return row(Box(opener, text[0], width), box, Box(closer, text[1], width))

    if not box.tall:
        return between(f"{left} ", f" {right}", 0.5) if left[-1].isalpha() else between(left, right, 0.4)
    breakable = between(rf"\biggl{left} ", rf" \biggr{right}", 0.8)  # \left and \right cannot span lines
    whole = replace(between(rf"\left{left} ", rf" \right{right}", 0.95), pieces=breakable.pieces)
    is_table = box.latex.startswith(r"\begin") and not box.pieces  # its text has brackets of its own
    return whole.reading(box.text) if is_table and fence == "(" else whole


def bound(box: Box, level: Level) -> Box:
    """Parenthesise the box if its precedence is below `level`."""
    return box if box.level >= level else fenced(box)


def _script(box: Box, mark: str, small: dict[str, str]) -> Box:
    bare = re.sub(r"( (?:and|or) )| ", r"\1", box.text)
    if all(character in small for character in bare):
        text = "".join(small[character] for character in bare)
    elif len(bare) == 1 or (mark == "^" and re.fullmatch(r"\([^()]*\)", bare)):
        text = mark + bare
    else:
        text = mark + (f"({box.text})" if mark == "^" else f"{{{bare}}}")
    simple = len(box.latex) == 1 or box.latex == r"\top"
    return Box(mark + (box.latex if simple else f"{{{box.latex}}}"), text, SCRIPT_SCALE * box.width + 0.1)


def lowered(base: Box, script: Box) -> Box:
    return row(bound(base, Level.ATOM), _script(script, "_", _SUBSCRIPTS), level=Level.LOWERED)


def raised(base: Box, script: Box) -> Box:
    return row(bound(base, Level.LOWERED), _script(script, "^", _SUPERSCRIPTS), level=Level.RAISED)


def big_operator(sign: Box, below: Box, above: Box | None = None) -> Box:
    """Typeset a sign such as Σ with its limits, which TeX stacks."""
    box = lowered(sign, below) if above is None else raised(lowered(sign, below), above)
    width = max(1.5, sign.width, *(SCRIPT_SCALE * limit.width for limit in (below, above) if limit))
    return Box(box.latex, box.text, width + 0.2, tall=True)


def slashed(numerator: Box, denominator: Box) -> Box:
    parts = bound(numerator, Level.RAISED), operator("/", "/"), bound(denominator, Level.RAISED)
    return row(*parts, level=Level.OPEN)


def stacked(numerator: Box, denominator: Box) -> Box:
    """Typeset a fraction. In text, or when too wide for a line, it is written with a slash."""
    linear = slashed(numerator, denominator)
    latex = rf"\frac{{{numerator.latex}}}{{{denominator.latex}}}"
    width = max(numerator.width, denominator.width) + 0.4
    return Box(latex, _VULGAR.get(linear.text, linear.text), width, Level.FRACTION, True, (fenced(linear),))


def table(environment: str, rows: Sequence[Sequence[Box]], text: str) -> Box:
    cells = r" \\ ".join(" & ".join(cell.latex for cell in cells) for cells in rows)
    width = sum(max(cell.width for cell in column) + 1 for column in zip(*rows, strict=True)) + 0.8
    return Box(rf"\begin{{{environment}}} {cells} \end{{{environment}}}", text, width, tall=True)

"""Names as the author wrote them. One array x is X as a matrix, bold as a vector and plain as an entry."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from derive.formula import tree
from derive.formula.nodes import Formula, Look
from derive.formula.objective import Meaning
from derive.latex.alphabet import COMMANDS, GREEK
from derive.latex.printer.boxes import Box, Level, fenced, glyph, joined, lowered, raised, row

_SIGNS = {r"\ast": "*", r"\star": "*", r"\prime": "′", r"\max": "max", r"\min": "min", r"\_": "_", "'": "′", "-": "−"}
_TEXTS = GREEK | _SIGNS | {r"\perp": "⊥"}
_ACCENTS = {
    "hat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "breve": "\u0306", "dot": "\u0307", "ddot": "\u0308",
    "check": "\u030c",
}  # fmt: skip


def written(latex: str) -> Box:
    """Return the box of a letter or a label, given its LaTeX."""
    return glyph(latex, re.sub(r"\\[A-Za-z]+|\\.|[{}' -]", lambda token: _TEXTS.get(token[0], ""), latex))


def _spelled(name: str) -> str:
    """Return a part of a Python name as LaTeX, without characters that could act as markup."""
    if f"\\{name}" in GREEK:
        return f"\\{name}"
    if name in COMMANDS:
        return COMMANDS[name]
    safe = re.sub(r"[^A-Za-z0-9,]", "", name) or "?"
    return rf"\mathrm{{{safe}}}" if re.search("[A-Za-z]{2}", safe) else safe


def look_of(meaning: Meaning) -> Look:
    """Return how the author wrote a name, or else the look that its Python name suggests: y_hat, b_1, lambda_."""
    if meaning.look:
        return meaning.look
    stem, *parts = re.findall(r"[^\W\d_]+|\d+", meaning.name) or [""]
    accent = next((part for part in parts if part in _ACCENTS), "")
    return Look(_spelled(stem), accent, ",".join(_spelled(part) for part in parts if part != accent))


def _identity(look: Look) -> tuple[str, ...]:
    return written(look.letter).text, look.accent, look.sub, look.sup


def _decorated(command: str, box: Box) -> Box:
    text = unicodedata.normalize("NFC", box.text + _ACCENTS.get(command, ""))
    return Box(rf"\{command}{{{box.latex}}}", text, box.width * 1.1)


class Letters:
    """The names in use in some formulas, which the printer's own notation must keep clear of.

    Without `capitals`, a matrix x stays a bold x, and so reads back under its own name. `variable` is the only
    variable of a function of one number: derivatives by it are written with d.
    """

    def __init__(self, *formulas: Formula, capitals: bool = True, variable: Formula | None = None) -> None:
        self._capitals, self.variable = capitals, variable
        self.boxes: dict[int, tuple[Formula, Box]] = {}  # those set so far, by the identity of their formulas
        parts = [owner for part in tree.walk(*formulas) for owner in (part, *tree.bound(part))]
        meanings = [part for part in (*parts, *tree.sizes(*formulas).values()) if isinstance(part, Meaning)]
        self._taken = {_identity(look_of(meaning)) for meaning in meanings}

    def is_free(self, letter: str) -> bool:
        return _identity(Look(letter)) not in self._taken

    def name(self, meaning: Meaning, indices: Sequence[Box] = (), rank: int = 0) -> Box:
        """Typeset a name with its indices. `rank` is the rank of what they select, and decides the typeface."""
        look = look_of(meaning)
        box, above = self._letter(look, rank), written(look.sup) if look.sup else None
        if indices and look.raised and not above:
            above, indices = fenced(indices[0]), indices[1:]
        if look.sub:
            box = lowered(box, written(look.sub))
        elif indices:
            box, indices = lowered(box, subscript(indices)), ()
        if above:
            primes = glyph("'" * len(above.text), above.text)
            box = row(box, primes, level=Level.RAISED) if set(above.text) == {"′"} else raised(box, above)
        return lowered(box, subscript(indices)) if indices else box

    def _letter(self, look: Look, rank: int) -> Box:
        box = written(look.letter)
        capital = COMMANDS.get(box.text.upper(), look.letter.upper() if len(look.letter) == 1 else look.letter)
        if rank > 1 and self._capitals and _identity(replace(look, letter=capital)) not in self._taken:
            box = written(capital)
        elif rank == 1 or (rank > 1 and (look.font or not box.text.isupper())):
            box = _bold(box, look.font)
        for accent in reversed(re.findall("|".join(_ACCENTS), look.accent)):
            box = _decorated(accent, box)
        return box


def _bold(letter: Box, font: str) -> Box:
    if font in ("vec", "boldsymbol"):
        return _decorated(font, letter)
    if letter.latex in GREEK:
        return _decorated("boldsymbol", letter)
    return _decorated("mathbf", letter) if len(letter.latex) == 1 else letter


def subscript(indices: Sequence[Box]) -> Box:
    """Join indices: single letters side by side, and anything else with commas."""
    letters = all(len(index.text) == 1 and index.text.isalpha() for index in indices)
    return row(*indices) if letters else joined(glyph(","), indices)

"""LaTeX to tokens. What only affects appearance is dropped, and each sign gets one spelling."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import NamedTuple

from derive.errors import NotationError
from derive.latex.parsing import vocabulary as v

MAX_LENGTH = 50_000


class Token(NamedTuple):
    kind: str  # number, letter, word, text, begin, end or sign
    text: str
    start: int
    end: int
    side: str = ""  # "left" or "right" for a bar that says which it is; "none" for the unseen bracket of \right.
    inside: bool = False  # it stands within brackets or an environment; set with the layout

    @property
    def nesting(self) -> int:
        """1 if it opens a bracket or an environment, and -1 if it closes one."""
        return (self.text in v.CLOSERS or self.kind == "begin") - (self.text in v.CLOSING or self.kind == "end")

    def error(self, reason: str) -> NotationError:
        return NotationError(reason, (self.start, self.end))


_Piece = tuple[str, str]  # the kind and the text of a token
_SPACE = r"%[^\n]*|[^\S\n]+|[\u200b\ufeff]|\\(?:m?kern|[hm]skip)\s*-?[\d.]+\s*[a-z]{2}"
_SPACE += r"|\\bbox\[[^\]]*\]|\\tag\s+\d+|\\rule(?:\[[^\]]*\])?\{[^{}]*\}\{[^{}]*\}"
_OPTIONS = r"(?:\s*\[(?:[^\[\]{}]|\{(?:[^{}]|\{[^{}]*\})*+\})*+\])*+"
_SPACE += rf"|\\begin\{{empheq\}}{_OPTIONS}\s*\{{[^{{}}]*\}}|\\end\{{empheq\}}"
_SIZE = r"\\(?:m?(?P<side>left|right)|middle|[bB]igg?[lrm]?)(?![A-Za-z])\s*"
_TOKEN = re.compile(
    rf"(?P<space>{_SPACE})|(?:{_SIZE}(?P<unseen>\.)?)?(?(unseen)|(?:"
    r"""\\(?P<edge>begin|end)\s*\{(?P<environment>[A-Za-z]+)\*?\}(?:(?<=x\*\}|ed\}|ay\})\[[rlctb]\])?
    |(?P<row>\\\\\*?(?:\[[-\d.]+\s*[a-z]{2}\])?)
    |(?P<gap>(?:(?:~|\\[ ;])\s*){3,})
    |(?P<dots>\.(?:\ ?\.)+)
    |(?P<grouped>(?<![_^a-z])[1-9][0-9]{0,2}(?:(?:\\,[0-9]{3})+|(?:\{,\}[0-9]{3}){2,}|\{,\}000|(?:\ 000)+)(?![0-9]))
    |(?P<comma>[0-9]+\{,\}(?![0-9]{3}(?![0-9]))[0-9]+)
    |(?P<percent>[0-9]+(?:\.[0-9]+)?)(?:\s|\\,)*\\%
    |(?P<number>(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE]-?[0-9]{1,3}(?![0-9.]*\s*[_^]))?)
    |(?P<product>(?:(?<=[\w})\]])\.|(?<=[\w})\]]\ )\.\ )(?=[A-Za-z(]|\\(?:frac|math|vec|bold|left|sum)))
    |(?P<abbreviation>(?:i\.e|e\.g|s\.t)\.)
    |(?P<letters>[A-Za-z]+)
    |(?P<raised>[²³¹⁰⁴-⁹⁻]+|ᵀ)|(?P<lowered>[₀-₉ᵢⱼₖ]+)
    |(?P<script>[\u0400-\u04ff]{2,}|[\u3040-\u9fff\uac00-\ud7af]+)
    |(?P<sign>\\not\s*(?:=|\\(?:in|sim|approx|equiv)\b)|(?<![_^])[+-]=
    |\\(?:operatorname|tag|[hv]space)\*|\\[A-Za-z]+|\\.|[<>:]=|=:|(?<=\s)(?:<<|>>)(?=\s)|.)
    ))""",
    re.VERBOSE | re.DOTALL,
)
_SIGNS = {"row": v.ROW, "gap": r"\quad", "dots": "...", "product": r"\cdot"}
_ARGUMENT = re.compile(r"(?:\[(?:rgb|RGB|HTML|gray)\])?\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*+)\}")
_BOX_OPTIONS = re.compile(f"({_OPTIONS})")
_BOXED_FORMULA = re.compile(r"\s*\{\s*(?P<opener>\$|\\\()(?:[^$\\]|\\[^()])*+(?P<closer>\$|\\\))\s*\}")
_BOLD_FORMULA = re.compile(r"\s*\\boldmath\s*\$([^$]*)\$\s*")
_STACKING = (r"\overset", r"\underset")
_OLD_WORD = re.compile(r"\s*([A-Za-z]{2,})")
_PRONOUNCEABLE = re.compile(r"[A-Z]?(?=[a-z]*[aeiou])[a-z]{4,}|[A-Z](?=[a-z]*[aeiou])[a-z]{3}")
_QUALITY = re.compile("is (symmetric|positive (?:semi)?definite|diagonal|invertible|orthogonal)[.,]?")


def tokenize(source: str, words: Collection[str] = ()) -> list[Token]:
    """Split LaTeX into tokens. `words` are names of several letters, which would otherwise read as products."""
    if len(source) > MAX_LENGTH:
        raise NotationError(f"the formula is longer than the limit of {MAX_LENGTH:,} characters")
    return _with_angles(_without_stray_braces(list(_Scanner(source, words))))


def outermost(tokens: list[Token]) -> Iterator[tuple[int, Token]]:
    """Yield the tokens outside all brackets, with their positions. The bracket that closes a group is among them."""
    depths = accumulate(token.nesting for token in tokens)
    return (pair for pair, depth in zip(enumerate(tokens), depths, strict=True) if depth <= 0)


class _Scanner:
    def __init__(self, source: str, words: Collection[str] = ()) -> None:
        self.source, self.words, self.position = source, words, 0
        self.has_sided_bars = r"\rvert" in source  # some authors write \lvert on both sides
        self.delimiters: set[int] = set()  # where the formulas in boxes open and close

    def __iter__(self) -> Iterator[Token]:
        while found := _TOKEN.match(self.source, self.position):
            self.position = found.end()
            if found.lastgroup == "letters":
                yield from self._letters(found["letters"], found.start("letters"))
            elif found.lastgroup != "space" and found.start() not in self.delimiters:
                side = self._side(found)
                for kind, text in self._pieces(found):
                    yield Token(kind, text, found.start(), self.position, side)

    def _side(self, found: re.Match[str]) -> str:
        if found["unseen"]:
            return "none"
        return found["side"] or {r"\lvert": "left", r"\rvert": "right"}.get(found[0], "") * self.has_sided_bars

    def _letters(self, run: str, start: int) -> list[Token]:
        """Return a run of letters as one word if it is known or pronounceable, and else as single letters."""
        is_applied = self.source[self.position : self.position + 6].lstrip().startswith(("(", "[", "\\"))
        is_known = run in self.words or run in v.QUANTITIES or (run in v.OPERATORS and (len(run) > 2 or is_applied))
        if is_known or _PRONOUNCEABLE.fullmatch(run) or run in ("and", "if", "for"):
            return [Token("text" if run in v.CONNECTIVES else "word", run, start, self.position)]
        return [Token("letter", letter, place, place + 1) for place, letter in enumerate(run, start)]

    def _pieces(self, found: re.Match[str]) -> list[_Piece]:
        group = found.lastgroup or "sign"
        text = found[group]
        match group:
            case "sign":
                return self._sign(text if text.startswith("\\ ") else text.replace(" ", ""))
            case "number" | "grouped" | "comma" | "percent":
                return [("number", _digits(group, text))]
            case "unseen":
                return [("sign", r"\}")] if found["side"] == "right" else []
            case "environment":
                return [(found["edge"], text)]
            case "abbreviation" | "script":
                return [("text", text)]
            case "raised" | "lowered":
                plain = r"\top" if text == "ᵀ" else unicodedata.normalize("NFKC", text)
                return _scanned(("^" if group == "raised" else "_") + f"{{{plain}}}")
        return [("sign", _SIGNS[group])]

    def _sign(self, written: str) -> list[_Piece]:
        text = v.MAIN_SPELLING.get(written, written)
        if text == r"\rm" and (word := self._take(_OLD_WORD)):
            return [("word", word)]
        if text in v.UNSEEN:
            return []
        if (text in v.UNSEEN_WITH_ARGUMENT or written.startswith(r"\hspace")) and self._take(_ARGUMENT) is not None:
            return []
        if text in v.BOXES:
            return self._box(text)
        if text in v.CANCELS:
            return self._cancelled(text)
        if text in v.COUNTERS and self._take(_ARGUMENT) and self._take(_ARGUMENT):
            return []
        if text in v.REFERENCES and (label := self._take(_ARGUMENT)):  # it stands for a formula that is not at hand
            return [("word", "eq" + "".join(filter(str.isalnum, label)))]
        if text in v.TEXT or text in v.UPRIGHT:
            return self._upright(text)
        if text in v.NAMES or (text[1:] in v.OPERATORS and text not in v.WITH_BRACES):
            return [("word", text[1:])]
        if len(text) == 1 and not text.isascii() and (styled := _styled(text)):
            return _scanned(styled)
        return [("letter" if text in v.LETTERS or text == "d" else "sign", text)]

    def _box(self, command: str) -> list[_Piece]:
        """Pass over all but the content of a box, which is then read as a group. A frame may also hold words."""
        for _ in range(v.BOXES[command]):
            self._take(_BOX_OPTIONS)
            self._take(_ARGUMENT)
        self._take(_BOX_OPTIONS)
        if formula := _BOXED_FORMULA.match(self.source, self.position):
            self.delimiters |= {formula.start("opener"), formula.start("closer")}
            return []
        argument = _ARGUMENT.match(self.source, self.position)
        is_text = argument and ("$" in argument[1] or (command == r"\fbox" and "=" not in argument[1]))
        return self._upright(r"\text") if is_text else []

    def _cancelled(self, command: str) -> list[_Piece]:
        """Scan \\cancel. A term that is struck out still counts, and a relation that is struck out is not asserted."""
        argument = _ARGUMENT.match(self.source, self.position)
        if argument and argument[1].strip() == "=":
            self.position = argument.end()
            return [("sign", "!=")]
        is_statement = argument and re.match(r"[^{}(\[]*(\{[^{}]*\}[^{}(\[]*)*=", argument[1])
        return [("sign", command)] if is_statement else []

    def _take(self, pattern: re.Pattern[str]) -> str | None:
        if not (found := pattern.match(self.source, self.position)):
            return None
        self.position = found.end()
        return found[1]

    def _upright(self, command: str) -> list[_Piece]:
        """Consume an upright argument and return its tokens. If it is a formula, leave it to be scanned as usual."""
        argument = _ARGUMENT.match(self.source, self.position)
        if not argument or (pieces := _upright(command, argument[1])) is None:
            return []
        self.position = argument.end()
        return pieces


def _scanned(source: str) -> list[_Piece]:
    return [(token.kind, token.text) for token in _Scanner(source)]


def _styled(character: str) -> str:
    """Return LaTeX for a Unicode letter in a font or with an accent, such as 𝐰, ℝ or ŷ, and else ""."""
    plain, described = unicodedata.normalize("NFKD", character)[0], unicodedata.name(character, "")
    command = next((command for word, command in v.UNICODE_STYLES.items() if word in described), None)
    return f"{command} {plain}" if command is not None and plain != character and plain.isalpha() else ""


def _digits(group: str, text: str) -> str:
    """Return a number in plain decimal digits: 1\\,000 is 1000, 0{,}5 is 0.5, and 25\\% is 0.25."""
    if group == "percent":
        return f"{Decimal(text + 'e-2'):f}"
    return text.replace("{,}", "." if group == "comma" else "").replace(r"\,", "").replace(" ", "")


def _upright(command: str, content: str) -> list[_Piece] | None:
    """Return the tokens of upright type, which holds a name or words. Return None if it holds a formula."""
    if bold := _BOLD_FORMULA.fullmatch(content):
        plain = bold[1].replace(r"\displaystyle", "").strip()
        return _scanned(plain if plain.startswith(r"\boldsymbol") else rf"\boldsymbol{{{plain}}}")
    if "$" in content and command in v.TEXT:
        pieces: list[_Piece] = []
        for place, part in enumerate(content.split("$")):
            pieces += _scanned(part) if place % 2 else _upright(command, f" {part}") or []
        return pieces
    spaced = re.sub(r"\\[,;! ]|~", " ", content).replace(r"\_", "_")
    bare = re.sub(r"\\(small|footnotesize|scriptsize)|(?<=const)\.", "", spaced).strip()
    if not bare:
        return []
    if bare.isdecimal() and bare.isascii():
        return [("number", bare)]
    if re.fullmatch("[A-Za-z]", bare):
        font = r"\mathbb" if bare == "E" else r"\mathbf" if command == r"\textbf" else ""
        return [("sign", font), ("letter", bare)] if font else [("letter", bare)]
    if stated := _QUALITY.fullmatch(bare):
        return [("sign", r"\is"), ("word", stated[1])]
    if (joined := bare.replace(" ", "")) in v.OPERATORS:
        return [("word", joined)]
    is_tight = spaced == bare or "const" in bare
    if is_tight and re.fullmatch("[A-Za-z][A-Za-z0-9]+", bare) and bare.lower() not in v.CONNECTIVES:
        return [("word", bare)]
    return [("text", bare)] if command in v.TEXT or bare in v.CONNECTIVES else None


def _with_angles(tokens: list[Token]) -> list[Token]:
    """Turn <a, b> into angle brackets where < and > cannot be relations, since one of them lacks an operand."""
    texts = ["", *(token.text for token in tokens), ""]
    signs = [place for place, text in enumerate(texts) if text in ("<", ">", ",", "=", v.ROW)]
    for left, comma, right in zip(signs, signs[1:], signs[2:], strict=False):
        lacks_left = texts[left - 1] in ("", "=", "(", "+", "-", "{", "&")
        lacks_right = texts[right + 1] in ("", "=", ")", "+", "}", "^", v.ROW)
        if (texts[left], texts[comma], texts[right]) == ("<", ",", ">") and (lacks_left or lacks_right):
            tokens[left - 1] = tokens[left - 1]._replace(text=r"\langle")
            tokens[right - 1] = tokens[right - 1]._replace(text=r"\rangle")
    return tokens


def _without_stray_braces(tokens: list[Token]) -> list[Token]:
    """Drop the braces that group nothing. TeX accepts them, and they cannot be seen."""
    braces: list[tuple[int, list[int]]] = []  # each open brace, and the bracket that it stands in
    brackets: list[int] = []
    arguments = set()  # the places where an argument may open
    dropped = set()
    for place, token in enumerate(tokens):
        if token.text in ("^", "_", r"\frac", r"\sqrt", *_STACKING):
            arguments.add(place + 1)
        elif token.text == "(":
            brackets.append(place)
        elif token.text == ")":
            del brackets[-1:]
        elif token.text == "{":
            braces.append((place, brackets[-1:]))
        elif token.text == "}" and braces:
            opening, around = braces.pop()
            if opening and tokens[opening - 1].text in (r"\frac", *_STACKING):
                arguments.add(place + 1)
            straddles = around != brackets[-1:]  # as in {(a})
            if opening not in arguments and (straddles or _is_no_operand(tokens, opening + 1, place)):
                dropped |= {opening, place}
                tokens[opening + 1] = tokens[opening + 1]._replace(start=tokens[opening].start)
                tokens[place - 1] = tokens[place - 1]._replace(end=token.end)
    return [token for place, token in enumerate(tokens) if place not in dropped]


def _is_no_operand(tokens: list[Token], start: int, end: int) -> bool:
    """Return whether braces hold only a script (X{^T}), a sign (a {=} b), or an operator and its limits."""
    first = tokens[start].text
    if first in (r"\sum", r"\prod", r"\int", "arg", *v.LIMITS):
        outer = [token.text for _, token in outermost(tokens[start:end])]
        return all(before in ("_", "^") or text in ("_", "^", *v.LIMITS) for before, text in pairwise(outer))
    return first in ("^", "_", "'") or (end == start + 1 and first in ("+", "-", "=", r"\cdot", r"\times"))

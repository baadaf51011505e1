"""LaTeX to tokens. What only affects appearance is dropped, and each sign gets one spelling."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from derive.errors import NotationError
from derive.formula.functions import FUNCTIONS

MAX_LENGTH = 50_000


class Token(NamedTuple):
    kind: str  # number, letter, word, text, begin, end or sign
    text: str
    start: int
    end: int
    side: str = ""  # "left" or "right", for a bar that says which it is


def _commands(names: str) -> set[str]:
    return {"\\" + name for name in names.split()}


_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi
    psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"""
LETTERS = _commands(_GREEK + " varepsilon vartheta varphi varrho varsigma varkappa ell hbar")
OPERATORS = {spelling for function in FUNCTIONS.values() for spelling in function.spellings if spelling[0] != "\\"}
OPERATORS |= {"tr", "Tr", "trace", "det", "logdet", "diag", "Diag", "rank", "vec", "softmax", "logsumexp", "lg"}
OPERATORS |= {"Var", "var", "Cov", "cov", "argmin", "argmax", "lim", "sup", "inf", "arg"}
CONNECTIVES = {"where", "with", "and", "or", "if", "for", "when", "otherwise", "else", "so", "then", "since", "s.t."}

_UNSEEN = _commands(
    """, ; : ! > displaystyle textstyle scriptstyle limits nolimits nonumber notag mathop mathrel mathbin mathord rm it
    sf thinspace enspace allowbreak strut boxed small large hfill qedhere space smash cancel bcancel middle tiny
    scriptsize footnotesize normalsize Large LARGE huge scriptscriptstyle"""
) | {"\\ ", "\\\n", "~"}
_UNSEEN_WITH_ARGUMENT = _commands("label tag tag* color textcolor hphantom phantom vphantom vspace")
_SIZING = re.compile(r"\\(?:left|right|[bB]igg?[lrm]?)$")
_UPRIGHT = _commands("mathrm operatorname operatorname* mathit mathsf mathtt")
_TEXT = _commands("text textrm textit textsf texttt textnormal textup textbf textsc mbox hbox intertext")
_SPELLINGS = {
    "<=": r"\le \leq \leqslant \leqq ≤ ⩽", ">=": r"\ge \geq \geqslant \geqq ≥ ⩾", "<": r"\lt", ">": r"\gt",
    "!=": r"\ne \neq \not= ≠", ":=": r"\coloneqq \triangleq \doteq \equiv \defeq ≔ ≡", "=:": r"\eqqcolon",
    r"\approx": r"\simeq \cong \approxeq ≈", r"\leftarrow": r"\gets \longleftarrow ←", r"\in": "∈", r"\propto": "∝",
    r"\to": r"\rightarrow \longrightarrow \mapsto →", r"\succ": "≻", r"\succeq": r"\succcurlyeq ⪰",
    r"\implies": r"\Rightarrow \Longrightarrow \Leftrightarrow \Longleftrightarrow \iff \therefore \Downarrow ⇒ ⇔",
    "-": "− –", r"\cdot": "· ⋅ ∙", r"\times": "×", "*": r"\ast \star ∗", r"\odot": r"\circ ⊙ ∘", "/": r"\div ÷",
    "|": r"\vert \lvert \rvert \mid ∣", "‖": r"\| \Vert \lVert \rVert \parallel ∥", "'": "′ ’", ":": r"\colon",
    "[": r"\lbrack", "]": r"\rbrack", r"\{": r"\lbrace", r"\}": r"\rbrace", r"\langle": "⟨", r"\rangle": "⟩",
    "...": r"\dots \hdots \ldots \cdots \vdots \ddots \dotsb \dotsc \dotsm … ⋯", r"\quad": r"\qquad \hspace \hspace*",
    r"\frac": r"\dfrac \tfrac \cfrac \nicefrac", r"\binom": r"\dbinom \tbinom", r"\top": r"\intercal ⊤ ᵀ",
    r"\partial": "∂", r"\nabla": r"∇ \triangledown \bigtriangledown", r"\sum": "∑", r"\prod": "∏", r"\int": "∫",
    r"\infty": "∞", r"\sqrt": "√", r"\pm": r"\mp ±", r"\hat": r"\widehat", r"\tilde": r"\widetilde",
    r"\bar": r"\overline", r"\vec": r"\overrightarrow", r"\boldsymbol": r"\bm \pmb \mathbfit \bold \symbf",
    r"\mathbb": r"\mathds \mathbbm \Bbb", r"\mathcal": r"\mathscr", "\\\\": r"\cr \newline", r"\ell": "ℓ",
    r"\ll": r"\lesssim", r"\gg": r"\gtrsim", r"\emptyset": r"\varnothing", r"\setminus": r"\backslash",
    r"\land": r"\wedge", r"\lor": r"\vee", r"\overset": r"\stackrel", r"\epsilon": "ϵ", r"\phi": "ϕ",
    r"\dagger": r"\dag †", "d": r"\d \dd",
}  # fmt: skip
_CANONICAL = {other: spelling for spelling, others in _SPELLINGS.items() for other in others.split()}
_CANONICAL |= {
    unicodedata.lookup(f"GREEK {'CAPITAL' if name[0].isupper() else 'SMALL'} LETTER {name.replace('mbda', 'mda')}"): (
        "\\" + name
    )
    for name in _GREEK.split()
}
_TOKEN = re.compile(
    r"""(?P<space>%[^\n]*|[^\S\n]+|[\u200b\ufeff])
    |\\(?P<edge>begin|end)\s*\{(?P<environment>[A-Za-z]+)\*?\}
    |(?P<row>\\\\\*?(?:\[[-\d.]+\s*[a-z]{2}\])?)
    |(?P<gap>(?:(?:~|\\[ ;])\s*){3,})
    |(?P<dots>\.(?:\ ?\.)+)
    |(?P<number>(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE]-?[0-9]{1,3}(?![0-9.]*\s*[_^]))?)
    |(?P<product>(?:(?<=[\w})\]])\.|(?<=[\w})\]]\ )\.\ )(?=[A-Za-z(]|\\(?:frac|math|vec|bold|left|sum)))
    |(?P<abbreviation>(?:i\.e|e\.g|s\.t)\.)
    |(?P<letters>[A-Za-z]+)
    |(?P<raised>[²³¹⁰⁴-⁹]+)|(?P<lowered>[₀-₉ᵢⱼₖ]+)
    |\\not\s*=|\\(?:operatorname|tag|hspace)\*|\\[A-Za-z]+|\\.|<=|>=|:=|=:|.""",
    re.VERBOSE | re.DOTALL,
)
_ARGUMENT = re.compile(r"\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*+)\}")
_OLD_WORD = re.compile(r"\s*([A-Za-z]{2,})")
_PRONOUNCEABLE = re.compile(r"[A-Z]?(?=[a-z]*[aeiou])[a-z]{4,}|[A-Z](?=[a-z]*[aeiou])[a-z]{3}")


def tokenize(source: str, words: Collection[str] = ()) -> list[Token]:
    """The tokens of a formula. `words` are names of several letters, which would otherwise read as products."""
    if len(source) > MAX_LENGTH:
        raise NotationError(f"the formula is longer than the limit of {MAX_LENGTH:,} characters")
    return _angled(_uncrossed(list(_scan(source, words))))


def _scan(source: str, words: Collection[str]) -> Iterator[Token]:
    position, side, sized = 0, "", None
    while match := _TOKEN.match(source, position):
        start, position = match.span()
        text = _CANONICAL.get(written := match[0].replace(" ", "") or " ", match[0])
        argument = _ARGUMENT.match(source, position) if written[0] == "\\" else None
        if match["space"] or text in _UNSEEN:
            if text == r"\rm" and (word := _OLD_WORD.match(source, position)):
                position = word.end()
                yield Token("word", word[1], start, position)
            continue
        if _SIZING.match(text):
            side = {r"\left": "left", r"\right": "right"}.get(text, "")
            sized = start
            continue
        start, sized = start if sized is None else sized, None
        if argument and (text in _UNSEEN_WITH_ARGUMENT or written.startswith(r"\hspace")):
            position = argument.end()
        elif argument and (text in _TEXT or text in _UPRIGHT):
            if (token := _upright(text, argument[1], start, argument.end())) is not None:
                position = argument.end()
                yield from token
        elif text in _UPRIGHT:
            continue
        elif match["edge"]:
            yield Token(match["edge"], match["environment"], start, position)
        elif match["number"]:
            yield Token("number", text, start, position)
        elif match["product"] and not side:
            yield Token("sign", r"\cdot", start, position)
        elif match["abbreviation"]:
            yield Token("text", text, start, position)
        elif match["letters"] or text == "d":
            yield from _letters(text, start, words, source[position : position + 6].lstrip())
        elif match["raised"] or match["lowered"]:
            plain = unicodedata.normalize("NFKC", text)
            inner = [token._replace(start=start, end=position) for token in _scan(plain, ())]
            signs = [Token("sign", sign, start, position) for sign in ("^" if match["raised"] else "_", "{", "}")]
            yield from (*signs[:2], *inner, signs[2])
        elif text == r"\top" and written == "ᵀ":
            yield from (Token("sign", sign, start, position) for sign in ("^", text))
        elif text[1:] in OPERATORS and text not in (r"\vec", r"\sqrt"):
            yield Token("word", text[1:], start, position)
        elif text == "." and side:
            yield from [Token("sign", r"\}", start, position, "none")] if side == "right" else []
        else:
            text = "\\\\" if match["row"] else "..." if match["dots"] else r"\quad" if match["gap"] else text
            if written[1:] in ("lvert", "rvert") and r"\rvert" in source:
                side = "left" if written[1] == "l" else "right"
            yield Token("letter" if text in LETTERS else "sign", text, start, position, side)
        side = ""


def _upright(command: str, content: str, start: int, end: int) -> list[Token] | None:
    """Upright type holds a name, or words between formulas. None if it holds maths, to be read as usual."""
    name = re.sub(r"\\[,;! ]|~", " ", content).replace(r"\_", "_")
    bare = re.sub(r"\\(small|footnotesize|scriptsize)|(?<=const)\.", "", name).strip()
    if not bare:
        return []
    if bare.isdecimal() and bare.isascii():
        return [Token("number", bare, start, end)]
    if "$" in content and command in _TEXT:
        parts = [
            _scan(part, ()) if k % 2 else _upright(command, f" {part}", start, end)
            for k, part in enumerate(content.split("$"))
        ]
        return [token._replace(start=start, end=end) for part in parts for token in part or ()]
    if re.fullmatch("[A-Za-z]", bare):
        font = r"\mathbb" if bare == "E" else r"\mathbf" if command == r"\textbf" else ""
        return [Token("sign", font, start, end)] * bool(font) + [Token("letter", bare, start, end)]
    if stated := re.fullmatch("is (symmetric|positive (?:semi)?definite|diagonal|invertible|orthogonal)[.,]?", bare):
        return [Token("sign", r"\is", start, end), Token("word", stated[1], start, end)]
    if (joined := bare.replace(" ", "")) in OPERATORS:
        return [Token("word", joined, start, end)]
    if (
        re.fullmatch("[A-Za-z][A-Za-z0-9]+", bare)
        and (name == bare or "const" in bare)
        and bare.lower() not in CONNECTIVES
    ):
        return [Token("word", bare, start, end)]
    return [Token("text", bare, start, end)] if command in _TEXT or bare in CONNECTIVES else None


def _letters(run: str, start: int, words: Collection[str], following: str) -> Iterator[Token]:
    """A run of letters is a product, unless it is a known word or could be nothing else."""
    known = run in words or (run in OPERATORS and (len(run) > 2 or following.startswith(("(", "[", "\\"))))
    if known or _PRONOUNCEABLE.fullmatch(run) or run in ("where", "and", "if", "for"):
        yield Token("text" if run in CONNECTIVES else "word", run, start, start + len(run))
    else:
        yield from (Token("letter", letter, start + k, start + k + 1) for k, letter in enumerate(run))


def _angled(tokens: list[Token]) -> list[Token]:
    """<a, b> is an inner product where < and > cannot be relations, since one of them lacks an operand."""
    signs = [k for k, token in enumerate(tokens) if token.text in ("<", ">", ",", "=", "\\\\")]
    for left, comma, right in zip(signs, signs[1:], signs[2:], strict=False):
        if (tokens[left].text, tokens[comma].text, tokens[right].text) == ("<", ",", ">"):
            before, after = (
                "".join(t.text for t in tokens[left - 1 : left]),
                "".join(t.text for t in tokens[right + 1 : right + 2]),
            )
            if before in ("", "=", "(", "+", "-", "{", "&") or after in ("", "=", ")", "+", "}", "^", "\\\\"):
                tokens[left], tokens[right] = (
                    tokens[left]._replace(text=r"\langle"),
                    tokens[right]._replace(text=r"\rangle"),
                )
    return tokens


def _uncrossed(tokens: list[Token]) -> list[Token]:
    """Drop braces that straddle a bracket, as in {(a}): they are invisible, and TeX accepts them."""
    braces: list[tuple[int, tuple[int, ...]]] = []
    brackets: list[int] = []
    dropped = set()
    for position, token in enumerate(tokens):
        if token.text == "(":
            brackets.append(position)
        elif token.text == ")" and brackets:
            brackets.pop()
        elif token.text == "{":
            braces.append((position, tuple(brackets[-1:])))
        elif token.text == "}" and braces:
            opening, around = braces.pop()
            is_argument = opening > 0 and tokens[opening - 1].text in ("^", "_", "}", r"\frac", r"\sqrt")
            if around != tuple(brackets[-1:]) and not is_argument:
                dropped |= {opening, position}
    return [token for position, token in enumerate(tokens) if position not in dropped]

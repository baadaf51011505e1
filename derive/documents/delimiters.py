"""Find where formulas begin and end: dollars, brackets and the amsmath environments.

The search for a closing delimiter stops at the next opening one of its kind, so that the time stays linear and one
unclosed formula does not take the next with it.
"""

import re
from typing import NamedTuple

from derive.documents.tex.standard import MATH_ENVIRONMENTS, TEXT_BOX

OPENING = rf"\\begin\s?\{{(?P<environment>{MATH_ENVIRONMENTS})\}}|\\[(\[]|\$\$?"
ESCAPE = r"\\[\\$]"

_BRACKETS = {"\\(": "\\)", "\\[": "\\]", "\\\\(": "\\\\)", "\\\\[": "\\\\]"}
_ARGUMENT = r"(?:\[[^\[\]]{0,80}\]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}+\}){0,400}+\})"
_BOX = rf"(?:\\[a-z]*(?:color|scale|raise|resize|par)box{_ARGUMENT}{{1,4}}|{TEXT_BOX}\s*{_ARGUMENT})"
# Up to the next dollar of the paragraph that is not inside \text{...} or a box, with no code span on the way
_INLINE = re.compile(rf"(?:{_BOX}|\\.|[^$`\\\n]|\n(?![ \t]*\n))++(?=\$)", re.DOTALL)
_NOT_WORDS = re.compile(r"\\[A-Za-z]+|\{[^{}]*\}|%.*")
_LINE_START = re.compile(r"(?:\A|\n)[ \t>]*\Z")
_LINE_END = re.compile(r"[ \t.,;]*(?:\n|\Z)")


class Enclosed(NamedTuple):
    """The span `start:end` of a formula. Its closing delimiter ends at `after`."""

    start: int
    end: int
    after: int
    display: bool


def enclosed(opening: re.Match[str], limit: int) -> Enclosed | None:
    """The formula that a match of `OPENING` begins, if it closes before `limit`."""
    text, opener, start = opening.string, opening[0], opening.end()
    if opener == "$" and (body := _INLINE.match(text, start, limit)):
        return Enclosed(start, body.end(), body.end() + 1, _stands_alone(opening, body.end() + 1))
    if opener == "$" and not _stands_alone(opening, start):
        return None  # only a dollar on a line of its own may reach past a blank line
    environment = opening["environment"]
    closer = rf"\\end\s?\{{{re.escape(environment)}\}}" if environment else re.escape(_BRACKETS.get(opener, opener))
    pattern = re.compile(rf"(?:(?!{closer}|{re.escape(opener)})\\?.)*+({closer})", re.DOTALL)
    body = pattern.match(text, start, limit)
    if not body or (re.search(r"\n[ \t]*\n", body[0]) and _has_words(body[0], 4)):
        return None
    if environment:
        return Enclosed(opening.start(), body.end(), body.end(), environment != "math")
    display = opener.endswith("[") or (opener == "$$" and "=" in body[0]) or _stands_alone(opening, body.end())
    return Enclosed(start, body.start(1), body.end(), display)


def is_money(text: str, found: Enclosed) -> bool:
    """Whether a pair of single dollars is two currency signs in running text, as in "$5 and $10"."""
    body, digit_follows = text[found.start : found.end], text[found.after : found.after + 1].isdigit()
    is_amount = body.lstrip()[:1].isdigit()
    if is_amount and digit_follows:
        return True
    is_ragged = digit_follows or body != body.strip()
    has_signs = re.search(r"[\\^_=]", body) is not None
    return is_ragged and not found.display and _has_words(body, 1) and (is_amount or not has_signs)


def _has_words(latex: str, count: int) -> bool:
    """Whether `count` consecutive words occur outside any command."""
    word = r"(?<!\S)[^\W\d_]{2,}+[,.:]?(?:\s++|\Z)"
    return re.search(f"(?:{word}){{{count}}}", _NOT_WORDS.sub("#", latex)) is not None


def _stands_alone(opening: re.Match[str], after: int) -> bool:
    text, start = opening.string, opening.start()
    return bool(_LINE_END.match(text, after) and _LINE_START.search(text, max(0, start - 80), start))

"""Find the formulas in running text, in one pass from left to right: whatever opens first wins."""

import html
import re
from collections.abc import Generator, Iterator

from derive.documents.delimiters import ESCAPE, OPENING, enclosed, is_money
from derive.documents.inputs import Inputs
from derive.documents.latex_reader import LatexReader
from derive.documents.pieces import Math, Piece, Prose, hints_in
from derive.documents.source import MASK, Source, mask
from derive.documents.tex.definitions import DEFINERS
from derive.documents.tex.macros import Macros

_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}+\}){0,400}+\}){0,2000}+\}"  # it may span lines
_LANDMARK = re.compile(
    r"<!--(?P<comment>(?s:(?!<!--|-->).)*+)-->|^%(?P<remark>(?!%).*)"  # comments of HTML and MyST
    r"|(?:\$|\{math\})`(?P<quoted>[^`]+)`\$?"  # inline maths of GitHub and MyST
    r"|(?P<ticks>`++)(?:(?:[^`\n]|\n(?![ \t]*\n)|(?!(?P=ticks)(?!`))`++)*+(?P=ticks))?"  # a code span
    r"|<script type=.math/tex(?P<mode>; ?mode=display)?.>(?P<script>(?s:(?!</?script).)*+)</script>"  # kramdown's maths
    r"|\]\([^()\s]*\)\{[^{}\n]*?fig-alt=\"[^\"\n]*\""  # the text that stands in for a picture in Quarto
    r"|\]\([^()\s]*\)|^\[[^]^\n]*\]: *(?:(?:#|<>) .*|[^\s$]*/\S*)"  # the target of a link, which may serve as a comment
    r"|\\begin\{comment\}(?s:(?!\\(?:begin|end)\{comment).)*+\\end\{comment\}"
    r"|\{/\*(?s:(?!\{/\*|\*/).)*+\*/\}"  # a comment of MDX
    r"|<(?P<tag>pre|code|script|style)\b(?s:(?!</?(?P=tag)\b).)*+</(?P=tag)>"  # code in HTML
    r"|<https?:[^\s<>]*>|<\w+ [\w-]+=\"[^<>]*>"  # a link, or the attributes of a tag
    r"|\{% ?(?P<liquid>highlight|comment)(?s:(?!\{%).)*+\{% ?end(?P=liquid) ?%\}"  # code and comments in Jekyll
    r"|(?:^|(?<=^ )|(?<=^  ))"
    rf"(?P<definition>(?:{'|'.join(map(re.escape, DEFINERS))})\b(?:{_BRACED}|.)*+)"  # a bare definition, as in Pandoc
    rf"|(?P<opening>\\\\[(\[](?!\d+[a-z]{{2}}\])|{OPENING})|(?P<escape>{ESCAPE}|\\`)",  # mdBook doubles the backslash
    re.MULTILINE,
)
_WITHOUT_PERCENT_COMMENTS = (".qmd", ".rmd", ".ipynb", ".mdx")
_FIRST_CHARACTER = re.compile(r"[<%$`{\\\[\]]")
_MARKUP = re.compile(r"^[ \t]*>[ >]*|\]\([^()\s]*\)|</?[A-Za-z][^<>]*>|[*\[]|(?<!\w)_+|_++(?!\w)", re.MULTILINE)
_HTML = re.compile(r"&(?:amp|lt|gt|nbsp);|<br ?/?>")
# Some sites have Markdown take one backslash before MathJax sees the formula.
_HAS_DOUBLED_BACKSLASHES = re.compile(r"(?<!\\)\\\\(?:,|\{[^{}]*\\\\\}|(?:begin|frac|left|sum|mathbf)\b)|\A\s*\\\\\|")
_DOUBLED_BACKSLASH = re.compile(r"\\\\(?=[\\{}|,;!A-Za-z])")
_ITEM = re.compile(r"\n[ \t]*(?:[-*+]|\d+\.) ")


class Scanner:
    """Splits running text into pieces. With `is_quoted`, the text is in a string whose backslashes are doubled."""

    def __init__(self, source: Source, macros: Macros, is_quoted: bool = False) -> None:
        self._source, self._macros, self._text, self._is_quoted = source, macros, source.text, is_quoted

    def span(self, start: int, end: int) -> Iterator[Piece]:
        return self.running_text(start, end, end)

    def running_text(self, offset: int, end: int, limit: int) -> Generator[Piece, None, int]:
        """Read what opens before `end` and closes before `limit`. Returns the offset reached."""
        while offset < end and (match := self._landmark(offset, end, limit)):
            yield Prose(_words(self._text[offset : match.start()]))
            offset = yield from self._piece(match, limit)
        yield Prose(_words(self._text[offset:end]))
        return max(offset, end)

    def _landmark(self, offset: int, end: int, limit: int) -> re.Match[str] | None:
        for start in _FIRST_CHARACTER.finditer(self._text, offset, end):
            reach = len(self._text) if start[0] == "<" else limit  # a comment may hold a fence
            if match := _LANDMARK.match(self._text, start.start(), reach):
                return match
        return None

    def _piece(self, match: re.Match[str], limit: int) -> Generator[Piece, None, int]:
        if comment := match["comment"] or match["remark"]:
            hints = hints_in(comment, self._source.position(match.start()))
            yield from hints
            if match["remark"] and not hints and self._source.file.lower().endswith(_WITHOUT_PERCENT_COMMENTS):
                return match.start() + 1
        elif match["quoted"]:
            yield from self.formula(*match.span("quoted"), display=False)
        elif match["definition"]:
            yield from LatexReader(self._macros, Inputs(None)).read(self._source, *match.span("definition"))
        elif match["script"]:
            yield from self.formula(*match.span("script"), display=bool(match["mode"]))
        elif match["opening"]:
            found = enclosed(match, limit)
            if found and not (match[0] == "$" and is_money(self._text, found)):
                yield from self.formula(found.start, found.end, found.display)
                return found.after
            if match[0] == "$$" or match["environment"]:
                yield Math.refused(self._source, *match.span(), f"{match[0]} is never closed")
            else:
                yield Prose(match[0])
        return match.end()

    def formula(self, start: int, end: int, display: bool) -> Iterator[Math]:
        """Expand a formula, after masking its comments, Markdown's escapes and the marks of an enclosing quote."""
        line = self._source.lines[self._source.position(start).line - 1]
        quotes = re.findall(r"^[ >]*", line[:80])[0].count(">")
        not_tex = rf"(?<![\\\d])(?<!\d )%.*|(?<!\\)\\(?=[_*])|(?<=\n)(?: *>){{0,{quotes}}}"
        text = _HTML.sub(_unescaped, self._text[start:end])
        if self._is_quoted or _HAS_DOUBLED_BACKSLASHES.search(text):
            text = _DOUBLED_BACKSLASH.sub(lambda _: MASK + "\\", text)
        return self._macros.formula(self._source, re.sub(not_tex, mask, text), start, display)


def _unescaped(markup: re.Match[str]) -> str:
    return (html.unescape(markup[0]) if markup[0][0] == "&" else " ").ljust(len(markup[0]), MASK)


def _words(markdown: str) -> str:
    return _MARKUP.sub("", _ITEM.sub("\n\n", markdown))

"""Read reStructuredText, with Sphinx's additions, and with dollars in a paragraph that has no math role.

docutils finds the formulas. It keeps no columns, so each is then looked up in the source, from where the last ended.
It also refuses directives and options that it does not know, so each directive is passed through it as a comment, and
its content is parsed on its own.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from docutils import nodes
from docutils.frontend import get_default_settings
from docutils.parsers.rst import Parser
from docutils.utils import new_document

from derive.documents.directives import is_code
from derive.documents.inputs import Inputs
from derive.documents.latex_reader import LatexReader
from derive.documents.pieces import Heading, Math, Piece, Prose, hints_in, in_heading
from derive.documents.running_text import Scanner
from derive.documents.source import MASK, MAX_CHARACTERS, Source, mask
from derive.documents.tex.macros import Macros
from derive.errors import LimitError

MAX_PARAGRAPH = 10_000  # docutils takes quadratic time within one

_PARAGRAPH = re.compile(r"\S.*(?:\n[ \t]*+\S.*)*")
_MARKER = re.compile(r"(?<![^\s|])(\.\. +\w[\w:.+-]*? ?:):(?!\S)")  # its last colon becomes a semicolon
_DIRECTIVE = re.compile(r"(?P<name>\w[\w:.+-]*?) ?:;(?P<head>.*(?:\n.+)*)(?P<content>(?s:.*))")
_OPTION = re.compile(r"^\s*:(?P<name>[\w-]+):(?!\S)(?P<value>.*(?:\n +\S.*)*)", re.MULTILINE)
_TYPESET_OPTIONS = ("caption", "title", "subtitle", "header")
_NEXT_LINE_OF_CELL = r"(?![^\s|]).*\n(?:[ |]*\n)*+.*?(?<![^\s|])"
_ROLE = re.compile(r"(?::(?P<before>[\w-]+):)?`(?P<text>[^`]+)`(?::(?P<after>[\w-]+):)?")


def read_rst(source: Source, macros: Macros, inputs: Inputs) -> Iterator[Piece]:
    text = _PARAGRAPH.sub(lambda match: match[0] if len(match[0]) <= MAX_PARAGRAPH else "", source.text)
    yield from RstReader(source, macros, inputs).read(text)
    for match in _PARAGRAPH.finditer(source.text):
        if len(match[0]) > MAX_PARAGRAPH:
            problem = f"this paragraph is longer than the limit of {MAX_PARAGRAPH:,} characters"
            yield Math.refused(source, match.start(), match.start() + 1, problem)


@cache
def _settings() -> Any:
    settings = get_default_settings(Parser)
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    settings.line_length_limit = MAX_CHARACTERS
    return settings


class RstReader:
    """Reads text that stands in the source from `offset` on, perhaps with another indentation."""

    def __init__(self, source: Source, macros: Macros, inputs: Inputs, offset: int = 0) -> None:
        self._source, self._macros, self._inputs, self._offset = source, macros, inputs, offset
        self._text = _MARKER.sub(r"\1;", source.text)
        self._math_roles = {"math"}  # "" is the default role

    def read(self, text: str) -> Iterator[Piece]:
        document = new_document(self._source.file, _settings())
        try:
            Parser().parse(_MARKER.sub(r"\1;", text), document)
            yield from self._walk(document, level=0)
        except RecursionError:
            raise LimitError(f"{self._source.file} is nested too deeply") from None

    def _walk(self, node: nodes.Node, level: int) -> Iterator[Piece]:
        match node:
            case nodes.math():
                yield from self._formula(node.astext(), display=False)
            case nodes.title_reference() | nodes.problematic() if latex := self._in_math_role(node.rawsource):
                yield from self._formula(latex, display=False)
            case nodes.comment() if directive := _DIRECTIVE.fullmatch(node.astext()):
                yield from self._directive(*directive.groups())
            case nodes.comment():
                yield from hints_in(node.astext(), self._source.position(self._locate(node.astext())[0][0]))
            case nodes.literal() | nodes.literal_block() | nodes.doctest_block():
                self._locate(node.astext())
            case nodes.title():
                yield Heading(level, node.astext())
                yield from in_heading(self._inline(node, level))
            case nodes.paragraph() | nodes.term() | nodes.line():
                yield from self._inline(node, level)
                yield Prose("\n\n")
            case nodes.Text():
                yield Prose(node.astext())
            case nodes.row():  # its cells stand side by side
                top = bottom = self._offset
                for cell in node.children:
                    self._offset = top
                    yield from self._walk(cell, level)
                    bottom = max(bottom, self._offset)
                self._offset = bottom
            case nodes.system_message():
                pass
            case _:
                for child in node.children:
                    yield from self._walk(child, level + isinstance(node, nodes.section))

    def _inline(self, node: nodes.TextElement, level: int) -> Iterator[Piece]:
        if "$" in node.rawsource and not node.next_node(nodes.math):
            words = self._locate(node.rawsource)
            yield from Scanner(self._source, self._macros).span(words[0][0], words[-1][1])
        else:
            for child in node.children:
                yield from self._walk(child, level)

    def _in_math_role(self, written: str) -> str:
        role = _ROLE.fullmatch(written)
        return role["text"] if role and (role["before"] or role["after"] or "") in self._math_roles else ""

    def _directive(self, name: str, head: str, content: str) -> Iterator[Piece]:
        """Read a directive. `head` holds its argument and options, or its first paragraph if it has neither."""
        start, end = self._locate(name, before=r"\.\. +", after=" ?:;")[0]
        options = {option["name"]: option["value"] for option in _OPTION.finditer(head)}
        argument = _OPTION.sub("", head).strip()
        match name.lower():
            case "math":
                for latex in filter(str.strip, re.split(r"\n\s*\n", f"{argument}\n{content}")):
                    yield from self._formula(latex, display=True)
            case "default-role":
                self._math_roles = self._math_roles - {""} | ({""} if argument in self._math_roles else set())
            case "role":
                self._math_roles.update(re.findall(r"([\w-]+) *\(math\)", argument))
            case "raw" if "latex" in argument.split():
                words = self._locate(content)
                yield from LatexReader(self._macros, self._inputs).read(self._source, words[0][0], words[-1][1])
            case "include" if not options:
                yield from self._inputs.page(argument, self._read_page, self._source, start, end)
            case _:
                fields = [options[option] for option in _TYPESET_OPTIONS if option in options]
                parts = fields if is_code(name) else [argument, *fields, content]
                yield from self.read("\n\n".join(part.strip(" ") for part in parts))
                if is_code(name):
                    self._locate(content)

    def _read_page(self, page: Source) -> Iterator[Piece]:
        return read_rst(page, self._macros, self._inputs)

    def _formula(self, latex: str, display: bool) -> Iterator[Piece]:
        words = self._locate(latex, *((r"(?:(?<=:;)|^|\||(?<=  ))[ \t]*+", r"(?![^\s|])") if display else ("`", "`")))
        if words[0][0] == words[-1][1]:
            place = min(self._offset, len(self._text) - 1)
            yield Math.refused(self._source, place, place + 1, "a formula after this place cannot be located")
            return
        start, text = words[0][0], ""
        for first, last in words:  # between them may stand the other cells of a table
            text += re.sub(r"\S", MASK, self._text[start + len(text) : first]) + self._text[first:last]
        yield from self._macros.formula(self._source, re.sub(r"(?<!\\)%.*", mask, text), start, display)

    def _locate(self, text: str, before: str = "", after: str = "") -> list[tuple[int, int]]:
        """The spans of the lines of `text` in the source, at the next place where they follow each other."""
        lines = [r"[ \t]+".join(map(re.escape, line.split())) for line in text.split("\n") if line.strip()]
        for gap, resume in (r"\s+", 0), (_NEXT_LINE_OF_CELL, 1):
            pattern = re.compile(before + gap.join(f"({line})" for line in lines or [""]) + after, re.MULTILINE)
            if match := pattern.search(self._text, self._offset):
                self._offset = match.end(resume)
            if match := match or pattern.search(self._text):
                return [match.span(line) for line in range(1, pattern.groups + 1)]
        return [(self._offset, self._offset)]

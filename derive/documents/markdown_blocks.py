"""Find the blocks of Markdown that are not running text: headings, code, math fences, directives and front matter."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.colon_fence import colon_fence_plugin

from derive.documents.delimiters import OPENING
from derive.documents.directives import is_code
from derive.documents.metadata import parsed, typeset_fields
from derive.documents.source import Source

MAX_DIRECTIVE_DEPTH = 8

_PARSER = MarkdownIt().disable("inline").use(colon_fence_plugin)
_FRONT_MATTER = re.compile(r"\s*^---[ \t]*\n(?![ \t]*\n)(?P<yaml>(?:.*\n)*?)(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
# Footnotes, definitions, Pandoc's lists and the boxes of MkDocs indent their content as a list item does.
_CONTAINER = re.compile(
    r"^([ >]*)(?:\[\^[^]\s]+\]:|[:~](?= )|\(?(?:[a-zA-Z#]|[ivxIVX]+|\d+|@[\w-]*)\)(?= )|(?:[a-z#]|[ivx]+)\.(?= )"
    r"|[A-Z]+\.(?=  )|:[\w -]+:(?= )|!!!|\?\?\?\+?|===(?= \"))[ \t]*",
    re.MULTILINE,
)
_DIRECTIVE = re.compile(r"[`~: >]*\{(?P<name>[A-Za-z][\w:+-]*)(?:[ ,][^}\n]*)?\}")
_MATH = re.compile(r"math$|\{math\}|\{\.math\b")
_RAW_LATEX = re.compile(r"\{=(la)?tex\}|\{raw\} (la)?tex")
_HIDDEN = re.compile(r"\{?\.?hidden\}?$|\{\.content-hidden\}")
_OPTIONS = re.compile(r"(?:\s*^[ \t>]*:[\w-]+:.*|\s*^ *---\n(?: *\w.*\n)* *---)*", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t>]*\n")
_CAPTION = re.compile(
    r"(?:^[ >]*:(?:caption|title|header):|^#\| *\w+-(?:sub)?cap:|\bfig\.cap *=) *(\"[^\"\n]*\"|.*)", re.MULTILINE
)
_INCLUDE = re.compile(r"\{include\} +(\S+)\s*\Z|\{r\b.*\bchild *= *[\"']([^\"']+)[\"'].*\s*\Z")
_SHORTCODE = re.compile(r"^\{\{< *include +\"?([^\s\">]+)\"? *>\}\}", re.MULTILINE)


class Block(NamedTuple):
    kind: str  # code, indented, math, field, metadata, hidden, latex, rst, include, or h1 to h6
    start: int
    end: int
    text: str = ""  # a heading's title, a file's name, or reStructuredText without its indentation


def blocks(source: Source, has_front_matter: bool) -> Iterator[Block]:
    """Yield the blocks of a source. Text between two rules at the top is front matter only if it is a YAML mapping."""
    text = source.text
    front = _FRONT_MATTER.match(text) if has_front_matter else None
    if front and (metadata := parsed(front["yaml"])):
        start = front.start("yaml")
        yield Block("metadata", 0, start, front["yaml"])
        fields = (Block("field", start + first, start + last) for first, last in sorted(set(typeset_fields(metadata))))
        yield from _within_code(start, front.end(), fields)
        text = "\n" * front[0].count("\n") + text[front.end() :]
    yield from _blocks(source, text, 0, 0)


def _blocks(source: Source, text: str, first_line: int, depth: int) -> Iterator[Block]:
    tokens = _PARSER.parse(_CONTAINER.sub(_as_bullet, text))
    for index, token in enumerate(tokens):
        first, last = (min(first_line + line, len(source.lines)) for line in token.map or (0, 0))
        start, end = source.line_starts[first], source.line_starts[last] - 1
        if token.type == "heading_open" and not _is_formula_row(token.markup, tokens[index + 1].content):
            yield Block(token.tag, start, end, tokens[index + 1].content)
        elif token.type == "code_block" and not source.file.endswith(".mdx"):
            yield Block("indented", start, end)
        elif token.type == "paragraph_open":
            yield from (
                Block("include", *each.span(), each[1]) for each in _SHORTCODE.finditer(source.text, start, end)
            )
        elif token.type.endswith("fence"):
            yield from _fence(source, token, first, end, depth)


def _as_bullet(container: re.Match[str]) -> str:
    return container[1] + "- ".ljust(min(4, len(container[0]) - len(container[1])))


def _is_formula_row(markup: str, title: str) -> bool:
    """Whether a supposed heading is the start of a formula, in which a lone = or - looks like an underline."""
    return markup in ("=", "-") and re.search(OPENING, title) is not None


def _fence(source: Source, token: Token, line: int, end: int, depth: int) -> Iterator[Block]:
    info, text, start = token.info.strip(), source.text, source.line_starts[line]
    lines = source.line_starts[line + 1 : line + 2 + token.content.count("\n")]
    top, bottom = lines[0] - 1, min(end, lines[-1] - 1)  # the ends of the opening line and of the content
    directive = _DIRECTIVE.match(info)
    argument = top - len(text[start:top].partition("}")[2]) if directive else top
    body = top + len(_OPTIONS.findall(text[top:bottom])[0])  # where the options end
    if _MATH.match(info):
        inside = [Block("math", argument, top)] if body > top else []
        inside += _equations(text, body if body > top else argument, bottom, bool(directive))
    elif _RAW_LATEX.match(info):
        inside = [Block("latex", top, bottom)]
    elif _HIDDEN.match(info):
        inside = [Block("hidden", top, bottom)]
    elif included := _INCLUDE.match(f"{info} {token.content}"):
        inside = [Block("include", start, top, included[1] or included[2])]
    elif info.startswith("{eval-rst}"):
        inside = [Block("rst", top, bottom, dedent(text[top:bottom]))]
    elif is_code(directive["name"]) if directive else token.type == "fence":
        inside = _captions(text, start, bottom) if directive else []
    else:
        yield Block("code", start, argument if directive else start)
        yield from _within_code(top, body, _captions(text, top, body))
        content = _blocks(source, token.content, line + 1, depth + 1) if depth < MAX_DIRECTIVE_DEPTH else ()
        yield from (block for block in content if block.start >= body)
        yield Block("code", bottom, end)
        return
    yield from _within_code(start, end, inside)


def _equations(text: str, start: int, end: int, is_directive: bool) -> list[Block]:
    """Return the equations of a math fence. Those of a directive are split at blank lines, as Sphinx does."""
    is_parted = is_directive and r"\begin" not in text[start:end]
    cuts = [gap.start() for gap in _BLANK_LINE.finditer(text, start, end)] if is_parted else []
    return [Block("math", *span) for span in pairwise([start, *cuts, end])]


def _captions(text: str, start: int, end: int) -> list[Block]:
    return [Block("field", *caption.span(1)) for caption in _CAPTION.finditer(text, start, end)]


def _within_code(start: int, end: int, inside: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks `inside`, and code blocks for the rest of the range from `start` to `end`."""
    for block in inside:
        yield from (Block("code", start, block.start), block)
        start = block.end
    yield Block("code", start, end)

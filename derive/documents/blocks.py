"""Find the blocks of Markdown that are not running text: headings, code, math fences, directives and front matter."""

import re
from collections.abc import Iterator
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
    r"|[A-Z]+\.(?=  )|!!!|\?\?\?\+?|===(?= \"))[ \t]*",
    re.MULTILINE,
)
_DIRECTIVE = re.compile(r"[`~: >]*\{(?P<name>[A-Za-z][\w:+-]*)(?:[ ,][^}\n]*)?\}")
_MATH = re.compile(r"math$|\{math\}|\{\.math\b")
_RAW_LATEX = re.compile(r"\{=(la)?tex\}|\{raw\} (la)?tex")
_HIDDEN = re.compile(r"\{?\.?hidden\}?$|\{\.content-hidden\}")
_OPTIONS = re.compile(r"(?:\s*^[ \t>]*:[\w-]+:.*|\s*^---\n(?:\w.*\n)*---)*", re.MULTILINE)
_CAPTION = re.compile(r"(?:^[ >]*:caption:|^#\| *\w+-(?:sub)?cap:|\bfig\.cap *=) *(\"[^\"\n]*\"|.*)", re.MULTILINE)
_INCLUDE = re.compile(r"\{include\} +(\S+)\s*\Z|\{r\b.*\bchild *= *[\"']([^\"']+)[\"'].*\s*\Z")
_SHORTCODE = re.compile(r"^\{\{< *include +\"?([^\s\">]+)\"? *>\}\}", re.MULTILINE)


class Block(NamedTuple):
    kind: str  # code, indented, math, field, metadata, hidden, latex, rst, include, or h1 to h6
    start: int
    end: int
    text: str = ""  # a heading's title, a file's name, or reStructuredText without its indentation


def blocks(source: Source, has_front_matter: bool) -> Iterator[Block]:
    """Text between two rules at the top is front matter only if it is a YAML mapping."""
    text = source.text
    front = _FRONT_MATTER.match(text) if has_front_matter else None
    if front and (metadata := parsed(front["yaml"])):
        start = front.start("yaml")
        yield Block("metadata", 0, start, front["yaml"])
        fields = ((start + first, start + last) for first, last in typeset_fields(metadata))
        yield from _code(start, front.end(), sorted(set(fields)))
        text = "\n" * front[0].count("\n") + text[front.end() :]
    yield from _blocks(source, text, 0, 0)


def _blocks(source: Source, text: str, first_line: int, depth: int) -> Iterator[Block]:
    tokens = _PARSER.parse(_CONTAINER.sub(r"\1-   ", text))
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


def _is_formula_row(markup: str, title: str) -> bool:
    """A lone = or - within a formula looks like the underline of a heading."""
    return markup in ("=", "-") and re.search(OPENING, title) is not None


def _fence(source: Source, token: Token, line: int, end: int, depth: int) -> Iterator[Block]:
    info, text, start = token.info.strip(), source.text, source.line_starts[line]
    lines = source.line_starts[line + 1 : line + 2 + token.content.count("\n")]
    top, bottom = lines[0] - 1, min(end, lines[-1] - 1)  # the ends of the opening line and of the content
    directive = _DIRECTIVE.match(info)
    argument = top - len(text[start:top].partition("}")[2]) if directive else top
    if _MATH.match(info):
        options = _OPTIONS.findall(text[top:bottom])[0]
        inside = [Block("math", argument, top), Block("code", top, top + len(options))] if options else []
        inside.append(Block("math", top + len(options) if options else argument, bottom))
    elif _RAW_LATEX.match(info):
        inside = [Block("latex", top, bottom)]
    elif _HIDDEN.match(info):
        inside = [Block("hidden", top, bottom)]
    elif included := _INCLUDE.match(f"{info} {token.content}"):
        inside = [Block("include", start, top, included[1] or included[2])]
    elif info.startswith("{eval-rst}"):
        inside = [Block("rst", top, bottom, token.content)]
    elif not is_code(directive["name"]) if directive else token.type == "colon_fence":
        yield Block("code", start, argument if directive else start)
        if depth < MAX_DIRECTIVE_DEPTH:
            yield from _blocks(source, token.content, line + 1, depth + 1)
        yield Block("code", bottom, end)
        return
    else:
        captions = _CAPTION.finditer(text, start, bottom) if directive else ()
        yield from _code(start, end, [caption.span(1) for caption in captions])
        return
    yield from (Block("code", start, inside[0].start), *inside, Block("code", inside[-1].end, end))


def _code(start: int, end: int, fields: list[tuple[int, int]]) -> Iterator[Block]:
    """Code, but for some fields that are typeset."""
    for first, last in fields:
        yield from (Block("code", start, first), Block("field", first, last))
        start = last
    yield Block("code", start, end)

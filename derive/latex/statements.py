"""Split a display, or the text of a loss, into statements: chains of sides joined by relations."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from derive.errors import NotationError
from derive.latex.parser import CLOSERS, RELATIONS, TIMES, parse
from derive.latex.syntax import Span, Syntax
from derive.latex.tokens import Token, tokenize

_LAYOUTS = {"aligned", "align", "alignat", "alignedat", "flalign", "equation", "split", "gather", "gathered"}
_LAYOUTS |= {"eqnarray", "multline", "multlined", "displaymath", "array", "cases", "subequations", "dmath"}
_JOINERS = {"+", "-", r"\pm", *TIMES, *RELATIONS}
_SEPARATORS = {";", ",", ".", r"\implies", r"\forall", r"\because", r"\exists"}
MAX_RELATIONS = 500
_HEAD = re.compile(r"\s*([A-Z]{3,})\s*(?:\([^()=]*\)\s*)?&?\s*=")


@dataclass(frozen=True)
class Statement:
    """sides[0] relations[0] sides[1] ... A side that cannot be parsed is a node of kind "error", with the reason."""

    sides: tuple[Syntax, ...]
    relations: tuple[str, ...]
    lead: str = ""  # what stands before it: words such as "where" or "if", or a sign such as \implies

    @property
    def span(self) -> Span:
        return self.sides[0].span[0], self.sides[-1].span[1]


def statements(source: str, words: Collection[str] = (), by_line: bool = False) -> list[Statement]:
    """The statements in order. With `by_line`, a line break counts as the end of a row."""
    if source.count("=") > MAX_RELATIONS:
        raise NotationError(f"the formula has more than the limit of {MAX_RELATIONS} equals signs")
    head = _HEAD.match(source)
    tokens = _without_layout(tokenize(source, {*words, head[1]} if head else words))
    tokens = [
        token._replace(text="\\\\") if token.text == "\n" else token
        for token in tokens
        if by_line or token.text != "\n"
    ]
    return list(_lists_joined([_statement(lead, run) for lead, run in _runs(_depths(_without_remarks(tokens)))]))


def _without_layout(tokens: list[Token]) -> list[Token]:
    """Drop the environments that only lay out rows, and the marks written over relations."""
    kept: list[Token] = []
    dropped: list[bool] = []
    position = 0
    while position < len(tokens):
        token = tokens[position]
        position += 1
        if token.kind == "begin":
            inside = any(other.text not in ("\n", "{", r"\{") for other in kept[-1:])
            is_matrix = token.text in ("array", "cases") and (inside or not _is_system(tokens[position:]))
            dropped.append(token.text in _LAYOUTS and not is_matrix and not (inside and kept[-1].text == r"\{"))
            if kept and kept[-1].text == r"\{" and _is_system(tokens[position:]) and not _follows_equals(kept[:-1]):
                dropped[-1] = True  # a brace around a system of equations
                kept.pop()
            if dropped[-1] and token.text in ("array", "alignat", "alignedat"):
                position = _after_group(tokens, position)
            if dropped[-1]:
                continue
        elif token.kind == "end" and dropped and dropped.pop():
            continue
        elif token.text in (r"\overset", r"\underset"):
            after = _after_group(tokens, position)
            under = [other for other in tokens[after : _after_group(tokens, after)] if other.text not in ("{", "}")]
            if len(under) == 1 and under[0].text in RELATIONS:
                mark = {other.text for other in tokens[position:after]}
                token = (
                    under[0]._replace(text=":=") if mark & {"def", "!", "set", r"\Delta", r"\triangle"} else under[0]
                )
                position = _after_group(tokens, after)
        kept.append(token)
    return kept


def _is_system(tokens: list[Token]) -> bool:
    """Whether the rows that follow are equations, rather than cells or cases."""
    end = next((k for k, token in enumerate(tokens) if token.kind == "end"), len(tokens))
    first = next((k for k, token in enumerate(tokens[:end]) if token.text in RELATIONS), None)
    return first is not None and (tokens[first].text == "=" or all(token.text != "&" for token in tokens[: first - 1]))


def _follows_equals(tokens: list[Token]) -> bool:
    return any(token.text in RELATIONS for token in tokens[-1:])


def _without_remarks(tokens: list[Token]) -> list[Token]:
    """Drop the rows that hold nothing but a remark, if the next row goes on with the formula."""
    rows = [list(row) for is_break, row in groupby(tokens, key=lambda token: token.text == "\\\\")]
    seen = [[token for token in row if token.text not in ("&", r"\quad")] for row in rows]
    kept: list[Token] = []
    for k, row in enumerate(rows):
        goes_on = any(token.text in _JOINERS for later in seen[k + 2 : k + 3] for token in later[:1])
        is_remark = all(token.kind in ("text", "word") or token.start == seen[k][0].start for token in seen[k])
        if not (goes_on and is_remark and all(token.kind in ("text", "word") for token in seen[k][:1])):
            kept += row
    return kept


def _after_group(tokens: list[Token], position: int) -> int:
    depth = 0
    for end in range(position, len(tokens)):
        depth += {"{": 1, "}": -1}.get(tokens[end].text, 0)
        if depth <= 0:
            return end + 1
    return len(tokens)


def _depths(tokens: list[Token]) -> list[tuple[Token, bool]]:
    """Each token, and whether it is outside all brackets. Rows that break inside a bracket are joined."""
    marked: list[tuple[Token, bool]] = []
    opened: list[Token] = []
    for position, token in enumerate(tokens):
        if token.side == "none" and not (opened and opened[-1].text == r"\{" and marked[-1][0].kind == "end"):
            continue
        if token.text == r"\hline" and not opened:
            continue
        if token.text in CLOSERS or token.kind == "begin":
            opened.append(token)
        elif opened and (token.text in CLOSERS.values() or token.kind == "end"):
            opened.pop()
        elif opened and token.text in ("&", "\\\\") and not any(other.kind == "begin" for other in opened):
            if opened[-1].text != "{" or token.text == "&" or token.end - token.start == 1:
                continue
        elif token.text == "\\\\" and token.end - token.start == 1 and opened:
            continue
        if token.text == "}" and marked and marked[-1][0].text == "{" and tokens[position - 2].text not in "_^":
            marked.pop()
            continue
        marked.append((token, not opened))
    return marked


def _runs(marked: list[tuple[Token, bool]]) -> Iterator[tuple[str, list[tuple[Token, bool]]]]:
    """The tokens of each statement, after the separator that leads to it."""
    run: list[tuple[Token, bool]] = []
    lead, aside = "", False
    for position, (token, outside) in enumerate(marked):
        is_break = outside and token.text in ("\\\\", "&", r"\quad")
        is_separator = outside and (token.text in _SEPARATORS or token.kind == "text")
        if not is_break and not is_separator:
            run += [] if aside else [(token, outside)]
            continue
        row = _rest_of_row(marked, position + 1)
        later = _next_row(marked, position + 1)
        if run and token.text != "\\\\" and later and later[0].text in RELATIONS and _is_annotation(token, row, run):
            aside = True
        elif token.text == "\\\\":
            aside = False
        is_stray = token.text == "," and [other.text for other in row[:2]] == ["&", "="]
        if aside or is_stray or (is_break and _continues(token, run, row)):
            continue
        if run:
            yield lead, run
        lead = token.text if is_separator and (run or token.text not in ",;.") else "" if run else lead
        run = []
    if run:
        yield lead, run


def _rest_of_row(marked: list[tuple[Token, bool]], start: int) -> list[Token]:
    """The tokens outside brackets up to the end of the row, and the first one inside."""
    row: list[Token] = []
    for position in range(start, len(marked)):
        token, outside = marked[position]
        if outside and token.text in ("\\\\", ";"):
            break
        if outside or not row:
            row.append(token)
    return row


def _next_row(marked: list[tuple[Token, bool]], start: int) -> list[Token]:
    ends = (k for k in range(start, len(marked)) if marked[k][1] and marked[k][0].text == "\\\\")
    return [token for token in _rest_of_row(marked, next(ends, len(marked)) + 1) if token.text not in ("&", r"\quad")]


def _is_annotation(token: Token, row: list[Token], run: list[tuple[Token, bool]]) -> bool:
    """A remark at the end of a row, in a chain that goes on in the next."""
    seen = [other for other in row if other.text not in ("&", r"\quad")]
    complete = run[-1][0].text not in _JOINERS and any(outside and other.text in RELATIONS for other, outside in run)
    return complete and (token.kind == "text" or not seen or seen[0].text not in _JOINERS)


def _continues(gap: Token, run: list[tuple[Token, bool]], row: list[Token]) -> bool:
    """Whether the statement goes on after a line break, an alignment mark or a wide space."""
    seen = [token for token in row if token.text not in ("&", r"\quad")]
    if not run or not seen or run[-1][0].text in _JOINERS or seen[0].text in RELATIONS:
        return bool(run)
    relation = next((k for k, token in enumerate(row) if token.text in RELATIONS), None)
    if not any(outside and token.text in RELATIONS for token, outside in run):
        return gap.text != "\\\\" or relation is None or seen[0].text in _JOINERS
    if seen[0].text in _JOINERS:
        return relation is None or seen[0].text != "-" or row[0].text != "-"
    return gap.text == "\\\\" and relation is None and seen[0].kind != "text" and seen[0].text != "..."


def _statement(lead: str, run: list[tuple[Token, bool]]) -> Statement:
    sides: list[list[Token]] = [[]]
    relations: list[str] = []
    for token, outside in run:
        if not (outside and (token.text in RELATIONS or token.text == ":")):
            sides[-1].append(token)
        elif sides[-1] or not relations:
            relations.append(token.text)
            sides.append([])
        elif relations[-1] == ":":
            relations[-1] += token.text
    if relations and not sides[-1] and len(sides) > 2:  # the relation is repeated at the start of the next display
        del sides[-1], relations[-1]
    edges = (run[0][0].start, run[-1][0].end)
    return Statement(tuple(_side(tokens, edges) for tokens in sides), tuple(relations), lead)


def _side(tokens: list[Token], edges: Span) -> Syntax:
    if not tokens:
        return Syntax("error", "a side of the relation is missing", (Syntax("empty", span=edges),), edges)
    span = (tokens[0].start, tokens[-1].end)
    try:
        return replace(parse(tokens), span=span)
    except NotationError as error:
        return Syntax("error", error.reason, (Syntax("empty", span=error.span),), span)


def _lists_joined(found: list[Statement]) -> Iterator[Statement]:
    """Commas join as well as separate: in "x, y > 0" and in "i = 1, ..., n", a side is a list."""
    position = 0
    while position < len(found):
        statement, end = found[position], position + 1
        while end < len(found) and found[end].lead == "," and not found[end].relations:
            end += 1
        items = [statement.sides[-1], *(other.sides[0] for other in found[position + 1 : end])]
        shares = end < len(found) and found[end].lead == "," and all(item.kind in ("name", "sign") for item in items)
        if not statement.relations and shares:
            last = found[end]
            yield Statement((_listed([*items, last.sides[0]]), *last.sides[1:]), last.relations, statement.lead)
            position = end + 1
        elif statement.relations and len(items) > 1 and not (shares and items[1].kind == "name"):
            if all(item.kind == "name" for item in items[1:]) and end < len(found) and found[end].lead == ",":
                yield statement
                position += 1
                continue
            yield replace(statement, sides=(*statement.sides[:-1], _listed(items)))
            position = end
        else:
            yield statement
            position += 1


def _listed(items: list[Syntax]) -> Syntax:
    return Syntax("bracket", ",", tuple(items), (items[0].span[0], items[-1].span[1]))

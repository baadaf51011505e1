"""Split a display, or the text of a loss, into statements: chains of sides joined by relations."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from derive.errors import NotationError
from derive.latex.parsing.layout import JOINERS, unlaid, visible
from derive.latex.parsing.parser import parse
from derive.latex.parsing.tokens import Token, tokenize
from derive.latex.parsing.vocabulary import CONNECTIVES, GAPS, RELATIONS, ROW, TIMES
from derive.latex.parsing.wrappers import buried_relation, is_equation_in_a_font
from derive.latex.syntax import Span, Syntax, node

MAX_RELATIONS = 500
_SEPARATORS = {";", ",", ".", r"\implies", r"\forall", r"\because", r"\exists"}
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

    @property
    def whole(self) -> Syntax:
        """All the sides under one node, for searching."""
        return node("row", *self.sides)


def statements(source: str, words: Collection[str] = (), by_line: bool = False) -> list[Statement]:
    """Parse a text into statements, in order. With `by_line`, a line break counts as the end of a row."""
    if source.count("=") > MAX_RELATIONS:
        raise NotationError(f"the formula has more than the limit of {MAX_RELATIONS} equals signs")
    head = _HEAD.match(source)
    tokens = unlaid(tokenize(source, {*words, head[1]} if head else words), by_line)
    return list(_lists_joined([_statement(lead, run) for lead, run in _runs(tokens)]))


def _runs(tokens: list[Token]) -> Iterator[tuple[str, list[Token]]]:
    """Yield the tokens of each statement, with the separator or the words that precede it."""
    run: list[Token] = []
    lead, in_remark = "", False
    for place, token in enumerate(tokens):
        is_gap = token.text in (ROW, *GAPS)
        if token.inside or not (is_gap or _is_separator(token, run, tokens, place + 1)):
            if not in_remark:
                run.append(token)
            continue
        row = _rest_of_row(tokens, place + 1)
        if token.text == ROW:
            in_remark = False
        elif run and not in_remark:
            in_remark = _begins_remark(token, run, row) and _next_row_goes_on(tokens, place)
        is_stray_comma = token.text == "," and [other.text for other in row[:2]] == ["&", "="]
        if in_remark or is_stray_comma or (is_gap and _continues(token, run, row)):
            continue
        if run:
            yield lead, run
        if not is_gap and (run or token.text not in ",;."):
            lead = token.text
        elif run:
            lead = ""
        run = []
    if run:
        yield lead, run


def _is_separator(token: Token, run: list[Token], tokens: list[Token], after: int) -> bool:
    """Return whether a token separates statements. Words do, unless they are an operand or a side."""
    if token.kind != "text":
        return token.text in _SEPARATORS
    if token.text.lower() in CONNECTIVES or not token.text[0].isalpha():
        return True
    following = next((other.text for other in islice(tokens, after, None) if other.text not in GAPS), ROW)
    if run:
        return run[-1].text not in JOINERS or following not in (*JOINERS, *_SEPARATORS, ROW)
    return following not in (*RELATIONS, *TIMES, "+")


def _has_relation(run: list[Token]) -> bool:
    return any(token.text in RELATIONS and not token.inside for token in run)


def _rest_of_row(tokens: list[Token], start: int) -> list[Token]:
    """Return the tokens outside brackets up to the end of the row. The very first token may be inside one."""
    row: list[Token] = []
    for place in range(start, len(tokens)):
        token = tokens[place]
        if not token.inside and token.text in (ROW, ";"):
            break
        if not token.inside or not row:
            row.append(token)
    return row


def _next_row_goes_on(tokens: list[Token], start: int) -> bool:
    ends = (place for place in range(start, len(tokens)) if tokens[place].text == ROW and not tokens[place].inside)
    row = visible(_rest_of_row(tokens, next(ends, len(tokens)) + 1))
    return bool(row) and row[0].text in RELATIONS


def _begins_remark(token: Token, run: list[Token], row: list[Token]) -> bool:
    """Return whether the statement is complete before this token, and nothing later on the row continues it."""
    seen = visible(row)
    joins_on = token.kind != "text" and bool(seen) and seen[0].text in JOINERS
    return not joins_on and run[-1].text not in JOINERS and _has_relation(run)


def _continues(gap: Token, run: list[Token], row: list[Token]) -> bool:
    """Return whether the statement goes on after a line break, an alignment mark or a wide space."""
    seen = visible(row)
    if not run or not seen or run[-1].text in JOINERS or seen[0].text in RELATIONS:
        return bool(run)
    row_has_relation = any(token.text in RELATIONS for token in row)
    if not _has_relation(run):
        return gap.text != ROW or not row_has_relation or seen[0].text in JOINERS
    if seen[0].text in JOINERS:
        return not row_has_relation or row[0].text != "-"
    return gap.text == ROW and not row_has_relation and seen[0].kind != "text" and seen[0].text != "..."


def _statement(lead: str, run: list[Token]) -> Statement:
    sides: list[list[Token]] = [[]]
    relations: list[str] = []
    for token in run:
        if token.inside or (token.text not in RELATIONS and token.text != ":"):
            sides[-1].append(token)
        elif sides[-1] or not relations:
            relations.append(token.text)
            sides.append([])
        elif relations[-1] == ":":
            relations[-1] += token.text
    if not sides[-1] and (len(sides) > 2 or relations == [":"]):  # the next display goes on from here
        del sides[-1], relations[-1]
    edges = (run[0].start, run[-1].end)
    parsed = tuple(_side(tokens, edges) for tokens in sides)
    if not relations and is_equation_in_a_font(run):
        parsed = (_error("a font over a whole equation may mark vectors or be emphasis", edges, edges),)
    if not relations and parsed[0].kind == "error" and (place := buried_relation(run)):
        return _unread(parsed[0], run[place], lead)
    return Statement(parsed, tuple(relations), lead)


def _unread(error: Syntax, sign: Token, lead: str) -> Statement:
    """Return an equation whose sides are errors, so that it is reported as unchecked and is not lost."""
    start, end = error.span
    return Statement((error.at((start, sign.start)), error.at((sign.end, end))), (sign.text,), lead)


def _side(tokens: list[Token], edges: Span) -> Syntax:
    if not tokens:
        return _error("a side of the relation is missing", edges, edges)
    span = (tokens[0].start, tokens[-1].end)
    try:
        return parse(tokens).at(span)
    except NotationError as error:
        return _error(error.reason, error.span, span)


def _error(reason: str, fault: Span, span: Span) -> Syntax:
    return Syntax("error", reason, (Syntax("empty", span=fault),), span)


def _lists_joined(found: list[Statement]) -> Iterator[Statement]:
    """Rejoin the lists that were split at commas, such as the sides of "x, y > 0" and "i = 1, ..., n"."""
    place = 0
    while place < len(found):
        joined, place = _joined(found, place)
        yield joined


def _joined(found: list[Statement], start: int) -> tuple[Statement, int]:
    """Return the statement at `start` with the list items that belong to it, and the position of the next."""
    statement, end = found[start], start + 1
    while end < len(found) and found[end].lead == "," and not found[end].relations:
        end += 1
    items = [other.sides[0] for other in found[start + 1 : end]]
    following = found[end] if end < len(found) and found[end].lead == "," else None
    last = statement.sides[-1]
    are_subjects = following is not None and all(item.kind in ("name", "sign") for item in (last, *items))
    if following and are_subjects and not statement.relations:
        subjects = _listed([last, *items, following.sides[0]])
        return Statement((subjects, *following.sides[1:]), following.relations, statement.lead), end + 1
    if not statement.relations or not items:
        return statement, start + 1
    if following and items[0].kind == "name" and (are_subjects or all(item.kind == "name" for item in items)):
        return statement, start + 1
    return replace(statement, sides=(*statement.sides[:-1], _listed([last, *items]))), end


def _listed(items: list[Syntax]) -> Syntax:
    return Syntax("bracket", ",", tuple(items), (items[0].span[0], items[-1].span[1]))

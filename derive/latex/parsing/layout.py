"""Take the layout out of a display: environments that only align, marks over relations, and remarks."""

from collections.abc import Iterator
from itertools import groupby, islice

from derive.latex.parsing.tokens import Token, outermost
from derive.latex.parsing.vocabulary import GAPS, RELATIONS, ROW, TIMES
from derive.latex.parsing.wrappers import unwrapped

JOINERS = {"+", "-", r"\pm", *TIMES, *RELATIONS}
_LAYOUTS = {"aligned", "align", "alignat", "alignedat", "flalign", "equation", "split", "gather", "gathered"}
_LAYOUTS |= {"eqnarray", "multline", "multlined", "displaymath", "array", "cases", "subequations", "dmath", "math"}
_LAYOUTS |= {"IEEEeqnarray", "rcases", "empheq", "xalignat", "xxalignat"}
_WITH_COLUMNS = ("array", "alignat", "alignedat", "IEEEeqnarray", "xalignat", "xxalignat")
_DEFINING = {"def", "!", "set", r"\Delta", r"\triangle"}


def unlaid(tokens: list[Token], by_line: bool) -> list[Token]:
    """Return the tokens without layout, each marked if it is `inside` brackets. With `by_line`, a line ends a row."""
    tokens = _without_layouts(list(_without_marks(tokens)))
    lines = (token._replace(text=ROW) if token.text == "\n" else token for token in tokens)
    tokens = list(lines) if by_line else [token for token in tokens if token.text != "\n"]
    return _nested(_without_remarks(unwrapped(tokens)))


def visible(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if token.text not in GAPS]


def _after_group(tokens: list[Token], start: int) -> int:
    depth = 0
    for place in range(start, len(tokens)):
        depth += {"{": 1, "}": -1}.get(tokens[place].text, 0)
        if depth <= 0:
            return place + 1
    return len(tokens)


def _without_marks(tokens: list[Token]) -> Iterator[Token]:
    """Drop what is written over or under a relation. A "def" or Δ there turns the relation into :=."""
    place = 0
    while place < len(tokens):
        token, place = tokens[place], place + 1
        if token.text in (r"\overset", r"\underset"):
            middle = _after_group(tokens, place)
            end = _after_group(tokens, middle)
            base = [each for each in tokens[middle:end] if each.text not in ("{", "}")]
            if len(base) == 1 and base[0].text in (*RELATIONS, r"\implies"):
                defines = any(mark.text in _DEFINING for mark in tokens[place:middle])
                token, place = base[0]._replace(text=":=") if defines else base[0], end
        elif token.text in (r"\xrightarrow", r"\xlongequal"):
            token = token._replace(text=r"\to" if token.text == r"\xrightarrow" else "=")
            if place < len(tokens) and tokens[place].text == "[":
                place += 1 + next(outermost(tokens[place:]), (0,))[0]
            place = _after_group(tokens, place)
        yield token


def _without_layouts(tokens: list[Token]) -> list[Token]:
    """Drop the environments that only lay out rows, and a brace around a system of equations."""
    kept: list[Token] = []
    dropped: list[bool] = []  # for each environment that is open
    place = 0
    while place < len(tokens):
        token, place = tokens[place], place + 1
        if token.kind == "begin":
            before = ["", "", *(each.text for each in kept[-2:])]
            is_braced = before[-1] == r"\{" and before[-2] not in RELATIONS and _is_system(tokens, place)
            dropped.append(is_braced or _is_layout(token.text, before[-1], tokens, place))
            if is_braced:
                kept.pop()
            if not dropped[-1]:
                kept.append(token)
            elif token.text in _WITH_COLUMNS:
                place = _after_group(tokens, place)
        elif not (token.kind == "end" and dropped and dropped.pop()):
            kept.append(token)
    return kept


def _is_layout(environment: str, before: str, tokens: list[Token], start: int) -> bool:
    if environment in ("array", "cases", "matrix"):
        return before in ("", "\n", "{", r"\{") and _is_system(tokens, start)
    return environment in _LAYOUTS


def _is_system(tokens: list[Token], start: int) -> bool:
    """Return whether the rows from here are equations, rather than cells or cases."""
    for place in range(start, len(tokens)):
        if tokens[place].kind == "end":
            break
        if tokens[place].text in RELATIONS:
            return tokens[place].text == "=" or all(token.text != "&" for token in tokens[start : place - 1])
    return False


def _without_remarks(tokens: list[Token]) -> list[Token]:
    """Drop the rows that hold nothing but a remark, if the next row goes on with the formula."""
    rows = [list(row) for _, row in groupby(tokens, key=lambda token: token.text == ROW)]  # a break is a row too
    kept: list[Token] = []
    for row, following in zip(rows, [*rows[2:], [], []], strict=False):
        goes_on = any(token.text in JOINERS for token in visible(following)[:1])
        if not (goes_on and _is_remark(visible(row))):
            kept += row
    return kept


def _is_remark(row: list[Token]) -> bool:
    """Return whether a row is only words, with any formulas inside its first \\text."""
    if not row or row[0].kind not in ("text", "word"):
        return not row
    return all(token.kind in ("text", "word") or token.start == row[0].start for token in row)


def _nested(tokens: list[Token]) -> list[Token]:
    """Mark what is inside brackets. Rows that break inside a bracket are joined, and empty braces dropped."""
    kept: list[Token] = []
    opened: list[Token] = []
    for place, token in enumerate(tokens):
        if _is_decoration(token, opened, kept):
            continue
        if token.nesting > 0:
            opened.append(token)
        elif token.nesting < 0:
            del opened[-1:]
        elif opened and token.text in ("&", ROW) and _is_mere_break(token, opened):
            continue
        if token.text == "}" and kept and kept[-1].text == "{" and tokens[place - 2].text not in ("_", "^"):
            kept.pop()
        else:
            kept.append(token._replace(inside=True) if opened else token)
    return _with_asides_opened(kept)


def _is_decoration(token: Token, opened: list[Token], before: list[Token]) -> bool:
    """Return whether a token is a rule or a brace around rows, or a \\right. that does not close cases."""
    if not opened:
        return token.text == r"\hline" or (token.text == r"\}" and token.side in ("right", "none"))
    return token.side == "none" and not (opened[-1].text == r"\{" and before[-1].kind == "end")


def _is_mere_break(token: Token, opened: list[Token]) -> bool:
    """Return whether a break inside brackets is only layout: it separates no cells and no lines of a \\substack."""
    if token.text == ROW and token.end - token.start == 1:  # the end of a line of the source
        return True
    return not any(other.kind == "begin" for other in opened) and (token.text == "&" or opened[-1].text != "{")


def _with_asides_opened(tokens: list[Token]) -> list[Token]:
    """Unwrap a bracket set apart at the end of a row if it holds a condition, as "(x > 0)" does; drop a remark."""
    kept: list[Token] = []
    place, has_relation = 0, False
    while place < len(tokens):
        has_relation |= tokens[place].text in RELATIONS and not tokens[place].inside
        end = _aside_end(tokens, place) if has_relation else None
        inner = tokens[place + 1 : end - 1] if end else []
        outside = dict(outermost(inner))
        if end and any(token.text in RELATIONS for token in outside.values()):
            kept += [token._replace(inside=k not in outside) for k, token in enumerate(inner)]
            place = end
        elif end and any(token.kind == "text" for token in inner):
            place = end
        else:
            kept.append(tokens[place])
            place += 1
    return kept


def _aside_end(tokens: list[Token], start: int) -> int | None:
    """Return the end of a bracket that opens here, if it follows an operand and a gap and ends its row."""
    if tokens[start].nesting <= 0 or tokens[start - 1].text not in GAPS or tokens[start - 1].inside:
        return None
    before = next(tokens[place].text for place in reversed(range(start)) if tokens[place].text not in GAPS)
    end = next((place + 1 for place in range(start, len(tokens)) if not tokens[place].inside), None)
    after = next((token.text for token in islice(tokens, end, None) if token.text not in (*GAPS, ",", ".")), ROW)
    return end if before not in JOINERS and before != ROW and after == ROW else None

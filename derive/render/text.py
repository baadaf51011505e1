"""An outline as Unicode text for a terminal."""

from collections.abc import Iterable, Iterator
from textwrap import fill

from derive.render.breaking import columns, text_lines
from derive.render.outline import Display, Heading, Item, Paragraph, Prose

_MARGIN = "  "
_GAP = 3
_UNBREAKABLE = "\N{NO-BREAK SPACE}"


def text(items: Iterable[Item], width: int = 100) -> str:
    return "\n\n".join(_item(item, max(width, 40)) for item in items) + "\n"


def _item(item: Item, width: int) -> str:
    match item:
        case Heading(title):
            return f"{title}\n{'─' * min(columns(title), width)}"
        case Paragraph(parts):
            prose = "".join(part if isinstance(part, str) else _kept_whole(part.text, width) for part in parts)
            return fill(prose, width, break_long_words=False, break_on_hyphens=False).replace(_UNBREAKABLE, " ")
        case Display():
            return "\n".join(_MARGIN + line for line in _display(item, width - len(_MARGIN)))


def _kept_whole(formula: str, width: int) -> str:
    return formula.replace(" ", _UNBREAKABLE) if len(formula) < width // 2 else formula


def _plain(prose: Prose) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in prose)


def _display(display: Display, width: int) -> Iterator[str]:
    """Yield the lines of a display, one row a step. A long left side gets its own line, unless all fits on one."""
    start, rows = display.start.text, display.rows
    rules = [f"[{_plain(row.rule)}]" if row.rule else "" for row in rows]
    short = len(rows) == 1 and columns(start + rows[0].formula.text + rules[0]) + 8 <= width
    if not rows or (columns(start) > width // 5 and not short):
        yield from text_lines(start, width)
        start = " "
    indent = " " * columns(start)
    bodies = []
    for place, row in enumerate(rows):
        first, *rest = text_lines(row.formula.text, width - len(indent) - 5)
        bodies.append([(indent if place else start) + row.relation.text + first, *(f"{indent}     {r}" for r in rest)])
    yield from _annotated(bodies, rules, width)


def _annotated(bodies: list[list[str]], rules: list[str], width: int) -> Iterator[str]:
    """Add the rule names in a column to the right. A name goes below a row that reaches into that column."""
    limit = max(0, width - max(map(columns, rules), default=0))
    column = min(limit, max((columns(body[-1]) + _GAP for body in bodies), default=0))
    for (*lines, last), rule in zip(bodies, rules, strict=True):
        if rule and columns(last) + _GAP > column:
            lines, last = [*lines, last], ""
        yield from lines
        yield (last + " " * (column - columns(last)) + rule).rstrip()

"""An outline as Unicode text for a terminal."""

from collections.abc import Iterable, Iterator
from textwrap import fill

from derive.render.breaking import columns, text_lines
from derive.render.outline import Display, Heading, Item, Paragraph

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


def _display(display: Display, width: int) -> Iterator[str]:
    """One row a step, with the rules in a column to the right; below a row that reaches into that column."""
    start = display.start.text
    if not display.rows or columns(start) > width // 5:
        if len(display.rows) != 1 or columns(start + display.rows[0].formula.text + display.rows[0].rule) + 8 > width:
            yield from text_lines(start, width)
            start = " "
    indent = " " * columns(start)
    bodies = []
    for place, row in enumerate(display.rows):
        first, *rest = text_lines(row.formula.text, width - len(indent) - 5)
        bodies.append([(indent if place else start) + row.relation.text + first, *(f"{indent}     {r}" for r in rest)])
    limit = width - max((len(row.rule) + 2 for row in display.rows), default=0)
    ends = [columns(body[-1]) + _GAP for body in bodies]
    column = max((end for end in ends if end <= limit), default=max(limit, 0))
    for row, body, end in zip(display.rows, bodies, ends, strict=True):
        if row.rule and end <= column:
            body[-1] += " " * (column - end + _GAP) + f"[{row.rule}]"
        elif row.rule:
            body.append(" " * column + f"[{row.rule}]")
        yield from body

"""A display as the rows of an amsmath alignment, which the Markdown and the LaTeX formats share."""

from collections.abc import Callable
from textwrap import wrap

from derive.latex.printer.boxes import Box
from derive.render.breaking import box_lines
from derive.render.outline import Display

_CHARACTER = 0.52  # em
_GUTTER = 3.5  # the relation, and the space before the rule's name
_INDENT = 3


def aligned_rows(display: Display, room: float, escape: Callable[[str], str], fit: Callable[[Box, float], str]) -> str:
    """Rules stand beside the rows where all fit, else above them. `fit` writes a line that has so much room."""

    def lines(box: Box, width: float) -> str:
        return " \\\\\n&\\qquad ".join(fit(line, width) for line in box_lines(box, width))

    start, rows = display.start, display.rows
    widest = max((row.formula.width for row in rows), default=0)
    needed = widest + _GUTTER + _CHARACTER * max((len(row.rule) for row in rows), default=0)
    beside = needed <= room
    leads = bool(rows) and start.width + needed <= room
    written = [] if leads else ["&" + lines(start, room - _INDENT)]
    for row in rows:
        if not beside:
            written += [rf"&\qquad \text{{{escape(line)}}}" for line in wrap(row.rule, int((room - 8) / _CHARACTER))]
        left = f"{start.latex} " if leads and not written else ""
        rule = rf" && \text{{{escape(row.rule)}}}" if beside and row.rule else ""
        written.append(f"{left}&{row.relation.latex.lstrip()}{lines(row.formula, room - _INDENT)}{rule}")
    return " \\\\\n".join(written)


def one_line(display: Display, room: float) -> str | None:
    """The display without an alignment, if it needs none."""
    boxes = [display.start, *(box for row in display.rows for box in (row.relation, row.formula))]
    simple = len(display.rows) < 2 and not any(row.rule for row in display.rows)
    return "".join(box.latex for box in boxes) if simple and sum(box.width for box in boxes) <= room else None

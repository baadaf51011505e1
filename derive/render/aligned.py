"""A display as the rows of an amsmath alignment, which the Markdown and the LaTeX formats share."""

from collections.abc import Callable
from textwrap import wrap

from derive.latex.printer.boxes import NOTHING, Box
from derive.render.breaking import box_lines
from derive.render.outline import Display

_CHARACTER = 0.52  # em
_GUTTER = 3.5  # the relation, and the space before the rule's name
_INDENT = 3


def aligned_rows(display: Display, room: float, escape: Callable[[str], str], fit: Callable[[Box, float], str]) -> str:
    """Rules stand beside the rows where all fit, else above them. `fit` writes a line that has so much room."""

    def lines(box: Box, width: float) -> str:
        return " \\\\\n&\\qquad ".join(fit(line, width) for line in box_lines(box, width))

    def label(words: str, subject: Box) -> str:
        return rf"\text{{{escape(words)}{f'${subject.latex}$' * bool(subject.latex)}}}"

    start, rows = display.start, display.rows
    widest = max((row.formula.width for row in rows), default=0)
    needed = widest + _GUTTER + max((_CHARACTER * len(row.rule) + row.subject.width for row in rows), default=0)
    beside = needed <= room
    leads = bool(rows) and start.width + needed <= room
    written = [] if leads else ["&" + lines(start, room - _INDENT)]
    for row in rows:
        if row.rule and not beside:
            *full, last = wrap(row.rule, int(room * 0.7 / _CHARACTER), drop_whitespace=False)
            written += [rf"&\qquad {text}" for text in (*(label(w, NOTHING) for w in full), label(last, row.subject))]
        left = f"{start.latex} " if leads and not written else ""
        rule = f" && {label(row.rule, row.subject)}" if beside and row.rule else ""
        written.append(f"{left}&{row.relation.latex.lstrip()}{lines(row.formula, room - _INDENT)}{rule}")
    return " \\\\\n".join(written)


def one_line(display: Display, room: float) -> str | None:
    """The display without an alignment, if it needs none."""
    boxes = [display.start, *(box for row in display.rows for box in (row.relation, row.formula))]
    simple = len(display.rows) < 2 and not any(row.rule for row in display.rows)
    return "".join(box.latex for box in boxes) if simple and sum(box.width for box in boxes) <= room else None

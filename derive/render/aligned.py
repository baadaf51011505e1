"""A display as the rows of an amsmath alignment, which the Markdown and the LaTeX formats share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from textwrap import wrap

from derive.latex.printer.boxes import NOTHING, Box
from derive.render.breaking import box_lines
from derive.render.outline import Display, Row

# Widths, in em
_CHARACTER = 0.52
_GUTTER = 3.5  # the relation, and the space before the rule's name
_INDENT = 3
_SHORT_START = 5


@dataclass(frozen=True)
class Page:
    """What a format allows."""

    room: float  # em
    escape: Callable[[str], str]  # for words inside a formula
    shrink: str = "{latex}"  # a line that is wider than its room and cannot be broken
    tie: str = r"\\"  # the end of a row that must stay with the next

    def one_line(self, display: Display) -> str | None:
        """The display without an alignment, if it needs none."""
        boxes = [display.start, *(box for row in display.rows for box in (row.relation, row.formula))]
        simple = len(display.rows) < 2 and not any(row.rule for row in display.rows)
        return "".join(box.latex for box in boxes) if simple and sum(box.width for box in boxes) <= self.room else None

    def aligned(self, display: Display) -> str:
        """Rules stand beside the rows where all fit, else above them."""
        start, rows = display.start, display.rows
        widest = max((row.formula.width for row in rows), default=0)
        needed = widest + _GUTTER + max((_CHARACTER * len(row.rule) + row.subject.width for row in rows), default=0)
        beside = needed <= self.room
        leads = bool(rows) and start.width <= (self.room - needed if beside else _SHORT_START)
        room = self.room - _INDENT - start.width * leads
        written = [] if leads else [f"&{self._lines(start, room)} {self.tie}"]
        for place, row in enumerate(rows):
            left = f"{start.latex} " if leads and not place else ""
            rule = f" && {self._label(row.rule, row.subject)}" if beside and row.rule else ""
            written += () if beside else self._above(row)
            written.append(rf"{left}&{row.relation.latex.lstrip()}{self._lines(row.formula, room)}{rule} \\")
        return "\n".join(written).rpartition(" ")[0]

    def _lines(self, box: Box, room: float) -> str:
        lines = box_lines(box, room)
        fitted = (
            self.shrink.format(latex=line.latex, room=room) if line.width > room else line.latex for line in lines
        )
        return " \\\\\n&\\qquad ".join(fitted)

    def _above(self, row: Row) -> Iterator[str]:
        lines = wrap(row.rule, int(self.room * 0.6 / _CHARACTER), drop_whitespace=False)
        for place, words in enumerate(lines, 1):
            label = self._label(words, row.subject, ":") if place == len(lines) else self._label(words)
            yield rf"&\quad {label} {self.tie}"

    def _label(self, words: str, subject: Box = NOTHING, end: str = "") -> str:
        inline = f"${subject.latex}$" if subject.latex else ""
        return rf"\text{{{self.escape(words)}{inline}{end}}}"

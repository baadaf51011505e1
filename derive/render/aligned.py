"""A display as the rows of an amsmath alignment, which the Markdown and the LaTeX formats share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from derive.latex.printer.boxes import Box
from derive.render.breaking import box_lines, spans
from derive.render.outline import Display, Prose

# Widths, in em
_CHARACTER = 0.52
_GUTTER = 3.5  # the relation, and the space before the rule's name
_INDENT = 3
_SHORT_START = 5


@dataclass(frozen=True)
class Page:
    """The width and the escaping rules of an output format, and the layout of displays within them."""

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
        """Return the rows of the alignment. Rule names go beside the rows if all fit, and otherwise above them."""
        start, rows = display.start, display.rows
        widest = max((row.formula.width for row in rows), default=0)
        needed = widest + _GUTTER + max((_width(row.rule) for row in rows), default=0)
        beside = needed <= self.room
        leads = bool(rows) and start.width <= (self.room - needed if beside else _SHORT_START)
        room = self.room - _INDENT - (start.width if leads else 0)
        written = [] if leads else [f"&{self._lines(start, room)} {self.tie}"]
        for place, row in enumerate(rows):
            left = f"{start.latex} " if leads and not place else ""
            rule = f" && {self._label(row.rule)}" if beside and row.rule else ""
            if row.rule and not beside:
                written += self._above(row.rule)
            written.append(rf"{left}&{row.relation.latex.lstrip()}{self._lines(row.formula, room)}{rule} \\")
        return "\n".join(written).rpartition(" ")[0]  # the last row ends in no line break

    def _lines(self, box: Box, room: float) -> str:
        fitted = (self._fitted(line, room) for line in box_lines(box, room))
        return " \\\\\n&\\qquad ".join(fitted)

    def _fitted(self, line: Box, room: float) -> str:
        return self.shrink.format(latex=line.latex, room=room) if line.width > room else line.latex

    def _above(self, rule: Prose) -> Iterator[str]:
        parts = (*rule, ":")
        costs = [0 if part == " " else None for part in parts]
        for span in spans([_width([part]) for part in parts], costs, 0.7 * self.room):
            yield rf"&\quad {self._label(parts[span])} {self.tie}"

    def _label(self, rule: Prose) -> str:
        words = (self.escape(part) if isinstance(part, str) else f"${part.latex}$" for part in rule)
        return rf"\text{{{''.join(words)}}}"


def _width(prose: Iterable[str | Box]) -> float:
    return sum(_CHARACTER * len(part) if isinstance(part, str) else part.width for part in prose)

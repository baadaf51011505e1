"""Text in which commas, tabs, semicolons or bars separate the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bs4.dammit import UnicodeDammit

from derive.errors import DeriveError
from derive.models.tables.cells import cleaned
from derive.models.tables.slips import LIKE_A_NUMBER
from derive.models.tables.sources import Grid, Row, head_of

_SEPARATORS = "\t;,|"


class Delimited(Grid):
    def __init__(self, path: Path, encoding: str | None) -> None:
        super().__init__(path)
        content = self._as_utf8(encoding)
        csv.field_size_limit(max(csv.field_size_limit(), min(len(content), 2**31 - 1)))
        heads = {separator: head_of(_rows(_lines(content), separator)) for separator in _SEPARATORS}
        self._separator = max(heads, key=lambda separator: _regularity(heads[separator]))
        self._read_header(heads[self._separator])
        if self._separator == ";":
            self.doubtful = _doubtful(heads[";"])
        if self._separator == ",":
            self._excess_advice = "; is there a decimal comma, or a comma in unquoted text?"
        self._read_body(self._body(content))

    def _as_utf8(self, encoding: str | None) -> bytes:
        content = self.path.read_bytes()
        decoded = UnicodeDammit(content, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"])
        text, used = decoded.unicode_markup, decoded.original_encoding
        if text is None or "\0" in text[: text.find("\n")] or decoded.contains_replacement_characters:
            raise DeriveError(f"{self.path} is not text in a known encoding; name it with --encoding")
        if used and not used.startswith("utf-") and used != (encoding or "").lower():
            self.notes.append(f"{self.path} is read as {used}; if that is wrong, name the encoding with --encoding")
        return text.encode()

    def _body(self, content: bytes) -> Iterator[list[str]]:
        """Yield the rows below the header. Only spaces may follow a closing quote, or a stray one could hide rows."""
        lines = _lines(re.sub(rf'" +(?=[{self._separator}\r\n]|$)'.encode(), b'"', content))
        number = len(list(islice(_rows(lines, self._separator), self.header)))
        try:
            for cells in _rows(lines, self._separator, strict=True):
                number += 1
                yield cells
        except csv.Error as error:
            raise DeriveError(f"cannot read {self.path}, row {number + 1}: {error}; is a quote left open?") from None

    def _checked(self, row: Row) -> list[str]:
        """Check the row, and note a quoted cell that looks like several rows joined by stray quotes."""
        cells = super()._checked(row)
        for cell in cells:
            if "\n" in cell and cell.count(self._separator) >= (breaks := cell.count("\n")) * (len(cells) - 1):
                self.notes.append(
                    f"row {row.number} has quotes around {breaks + 1} lines that look like rows; they are one cell"
                )
        return cells


def _lines(content: bytes) -> Iterator[str]:
    """Iterate over the lines, with universal newlines. `io.StringIO` would take four bytes a character."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")


def _rows(lines: Iterator[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _regularity(head: list[Row]) -> tuple[int, int]:
    """Score a separator: how many rows have the commonest number of cells above one, and that number.

    A single name above only numbers is one column, even if those have decimal commas.
    """
    if head and len(head[0].cells) == 1 and all(LIKE_A_NUMBER.fullmatch(",".join(row.cells)) for row in head[1:]):
        return 0, 0
    widths = Counter(len(row.cells) for row in head if len(row.cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _doubtful(head: list[Row]) -> dict[int, Row]:
    """Return, by column, a row with an ambiguous number such as 1.234 in a semicolon-separated file.

    The point may be a thousands separator, unless another number shows that it is the decimal mark.
    """
    doubtful: dict[int, Row] = {}
    for row in head:
        for k, cell in enumerate(map(cleaned, row.cells)):
            if re.fullmatch(r"[+−-]?[1-9]\d{0,2}\.\d{3}", cell):
                doubtful.setdefault(k, row)
            elif re.fullmatch(r"[+−-]?\d*\.\d+", cell):
                return {}
    return doubtful

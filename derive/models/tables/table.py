"""`Table`: columns as numbers or as class labels, with a message for each cell that is neither."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from derive.arrays import Array
from derive.binding.data import first_false
from derive.errors import DeriveError
from derive.models.columns import positions
from derive.models.tables import cells
from derive.models.tables.cells import cleaned
from derive.models.tables.slips import LIKE_A_NUMBER, UNCLEAR_MARK, doubtful_labels, ends_in_total
from derive.models.tables.sources import Source

_ENTRY = re.compile(  # as `data.place` words it
    r"(?P<symbol>\w+) is \S+(?P<place> in row (?P<row>\d+)(?:, column (?P<column>\d+))? \(counting from 0\))"
)
_UNCLEAR = (
    "{!r:.60} has a decimal comma or a thousands separator; name the decimal mark with --decimal , or --decimal ."
)
_IF_A_CLASS = "; if it is a class, pass --classes"


class Table:
    """`names` are the column names, and `notes` say what was left out. `decimal` is the decimal mark, if known."""

    def __init__(
        self,
        path: str | PathLike[str],
        decimal: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self.path, self.decimal = Path(path), decimal
        with self._reading():
            self._source = _opened(self.path, decimal, sheet, encoding)
        self.names, self.notes = self._source.names, self._source.notes

    def __repr__(self) -> str:
        return f"Table({str(self.path)!r})"

    @property
    def blanks(self) -> dict[int, bool]:
        """For each blank row, by its position among all rows below the header, whether it has any cells."""
        return {number - self._source.header - 1: has_cells for number, has_cells in self._source.blanks.items()}

    def others(self, used: Sequence[str]) -> list[str]:
        """Return the named columns that are neither in `used` nor a data frame's index."""
        index = [name for name in self._source.index if name not in used]
        self.notes += [f"column {k} has no name, and is left out" for k, name in enumerate(self.names, 1) if not name]
        self.notes += [f"column {name!r} is the index that pandas stored, and is left out" for name in index]
        left_out = {"", *used, *index}
        return [name for name in self.names if name not in left_out]

    def numbers(self, columns: Sequence[str], advice: str = "") -> Array:
        """Return the columns as a finite matrix. `advice` ends the error for a column with no number at all."""
        arrays = []
        for name, column in zip(columns, self._numeric(columns), strict=True):
            with self._reading(name):
                arrays.append(cells.numbers_or_truths(column, self.decimal))
        values = np.array(arrays).T
        if (place := first_false(np.isfinite(values))) is not None:
            row, k = place
            self._refuse_number(columns[k], row, advice if np.isnan(values[:, k]).all() else "")
        return values

    def target(self, column: str, is_classes: bool = False) -> Array:
        """Return the column as integers, floats or text. Suspicious text is refused unless `is_classes`.

        Classes that differ only as text, such as 3.1 and 3.10, are text.
        """
        with self._reading(column):
            distinct, rows = cells.distinct(*self._numeric([column]))
            values = cells.numbers(distinct, self.decimal)
        if np.isfinite(values).all() and not (is_classes and len(set(cells.texts(distinct))) > len(set(values))):
            return (values.astype(np.int64) if abs(values).max() < 2**53 and (values % 1 == 0).all() else values)[rows]
        texts: Array = cells.texts(distinct)[rows]
        labels = list(dict.fromkeys(texts.tolist()))
        if "" in labels:
            self._refuse(column, int(np.argmax(texts == "")), self._source.empty_cell)
        if is_classes:
            return texts
        if np.isfinite(values).any() or any(map(LIKE_A_NUMBER.fullmatch, labels)):
            self._refuse_number(column, int(np.argmin(np.isfinite(values)[rows])), _IF_A_CLASS)
        for label, doubt in doubtful_labels(labels, len(texts)):
            self._refuse(column, int(np.argmax(texts == label)), doubt + _IF_A_CLASS)
        return texts

    def spellings(self, column: str, values: Array) -> dict[Any, str]:
        """Map each value of the column's `target` to its text. Raise if a number is spelled in two ways."""
        distinct, rows = cells.distinct(*self._columns([column]))
        firsts = np.unique(rows, return_index=True)[1]
        spelled: dict[Any, str] = {}
        for row, value, text in zip(firsts.tolist(), values[firsts].tolist(), cells.texts(distinct), strict=True):
            if (first := spelled.setdefault(value, text)) != text:
                self._refuse(column, row, f"{text!r:.60} looks like another spelling of {first!r:.60}{_IF_A_CLASS}")
        return spelled

    def refuse_totals(self, *arrays: Array) -> None:
        """Raise if the last row is the sum of those above it, in all these columns of numbers."""
        numbers = [array.astype(float, copy=False) for array in arrays if array.dtype != object]
        if numbers and all(map(ends_in_total, numbers)):
            self._refuse(None, len(numbers[0]) - 1, "it is the total of the rows above; delete it, or move it up")

    def refuse_numeric_header(self) -> None:
        """Raise if the header looks like the first row of data. pandas names the columns of an array 0, 1, 2, ..."""
        names = list(filter(None, self.names))
        is_numeric = all(map(LIKE_A_NUMBER.fullmatch, names)) and names != list(map(str, range(len(names))))
        if self._source.header and is_numeric:
            raise DeriveError(
                f"{self.path}, row {self._source.header}: it holds numbers; add a header of names above it"
            )

    @contextmanager
    def locating(self, columns: Mapping[str, Sequence[str]]) -> Iterator[None]:
        """Restate an error about a prediction, or an entry of one of these symbols, with its place in the table."""
        try:
            yield
        except DeriveError as error:
            entry = _ENTRY.search(str(error))
            if entry is None or entry["symbol"] not in {*columns, "prediction"}:
                raise
            names = columns.get(entry["symbol"])
            column = names[int(entry["column"] or 0)] if names else None
            self._refuse(column, int(entry["row"]), str(error).replace(entry["place"], ""))

    def _positions(self, columns: Sequence[str]) -> list[int]:
        try:
            return positions(list(map(cleaned, columns)), self.names)
        except DeriveError as error:
            raise DeriveError(f"{self.path}: {error}") from None

    def _numeric(self, columns: Sequence[str]) -> list[Any]:
        """Return the cells of these columns. Raise if the decimal mark of one is ambiguous."""
        for name, k in zip(columns, self._positions(columns), strict=True):
            if self.decimal is None and (row := self._source.doubtful.get(k)):
                raise DeriveError(f"{self.path}, row {row.number}, column {name!r}: {_UNCLEAR.format(row.cells[k])}")
        return self._columns(columns)

    def _columns(self, columns: Sequence[str]) -> list[Any]:
        with self._reading():
            arrays = self._source.columns(self._positions(columns))
        if not len(arrays[0]):
            raise DeriveError(f"{self.path} has no rows below its header")
        return arrays

    def _refuse_number(self, column: str, row: int, advice: str) -> NoReturn:
        (cell,) = cells.texts(self._columns([column])[0].slice(row, 1))
        if self.decimal is None and UNCLEAR_MARK.fullmatch(cell):
            self._refuse(column, row, _UNCLEAR.format(cell))
        self._refuse(column, row, f"{cell!r:.60} is not a finite number{advice}" if cell else self._source.empty_cell)

    def _refuse(self, column: str | None, row: int, cause: str) -> NoReturn:
        within = "" if column is None else f", column {column!r}"
        raise DeriveError(f"{self.path}, row {self._source.row_number(row)}{within}: {cause}")

    @contextmanager
    def _reading(self, column: str | None = None) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            within = "" if column is None else f", column {column!r}"
            cause = getattr(error, "strerror", None) or str(error).strip()
            raise DeriveError(f"cannot read {self.path}{within}: {cause:.300}") from error


def _opened(path: Path, decimal: str | None, sheet: str | None, encoding: str | None) -> Source:
    """Open the file as the format that its first bytes show, importing only that format's library."""
    if not path.is_file():
        cause = "it is not a regular file" if path.exists() else "there is no such file"
        raise DeriveError(f"cannot read {path}: {cause}")
    with path.open("rb") as file:
        signature = file.read(4)
    if not signature:
        raise DeriveError(f"{path} is empty")
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from derive.models.tables.workbook import Workbook

        return Workbook(path, sheet, decimal)
    if sheet is not None:
        raise DeriveError(f"{path} is not a workbook, so it has no sheet {sheet!r}")
    if signature == b"PAR1":
        from derive.models.tables.parquet import Parquet

        return Parquet(path)
    from derive.models.tables.delimited import Delimited

    return Delimited(path, encoding)

"""`Table`: columns as numbers or as class labels, with a message for each cell that is neither."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import duckdb
import numpy as np

from derive.errors import DeriveError
from derive.training.data import first_false
from derive.training.model.columns import position
from derive.training.problem import Array
from derive.training.tables.sources import Parquet, open_source

_SPACES = " \t\r\n\u00a0\u202f\u200b\ufeff"
_LIKE_A_NUMBER = re.compile(r"['($€£¥+−–\s-]*[.,]?\d[\d.,'’\s/:-]*([eE][+-]?\d+)?[\s%)€$£-]*")
_DECIMAL_COMMA = re.compile(r"[+−-]?[\d.]*,\d+([eE][+-]?\d+)?")
_MISSING = re.compile(r"#.*[!?]|#?n/?a|nan|null|[?.–—-]+", re.IGNORECASE)


class Table:
    """`names` are the column names, and `notes` say what was left out. `decimal` is the decimal mark."""

    def __init__(self, path: str | PathLike[str], decimal: str = ".") -> None:
        self.path, self.decimal = Path(path), decimal
        with self._reading():
            self._source = open_source(self.path)
        self.names, self.notes = self._source.names, self._source.notes

    def __repr__(self) -> str:
        return f"Table({str(self.path)!r})"

    def others(self, used: Sequence[str]) -> list[str]:
        """The named columns that are not among these."""
        self.notes += [f"column {k} has no name, and is left out" for k, name in enumerate(self.names, 1) if not name]
        return [name for name in self.names if name and name not in used]

    def numbers(self, columns: Sequence[str]) -> Array:
        """A matrix of finite numbers."""
        values = self._numbers(columns)
        if (place := first_false(np.isfinite(values))) is not None:
            self._refuse_number(columns[place[1]], place[0], is_text=bool(np.isnan(values[:, place[1]]).all()))
        return values

    def target(self, column: str, is_classes: bool = False) -> Array:
        """Numbers, whole ones as integers, or else text. Text that hints at a slip is refused unless `is_classes`."""
        values = self._numbers([column], truth=False)[:, 0]
        if np.isfinite(values).all():
            return values.astype(np.int64) if (values % 1 == 0).all() and abs(values).max() < 2**53 else values
        cells = self._texts(column)
        labels = dict.fromkeys(cells.tolist())
        if "" in labels:
            self._refuse(column, int(np.argmax(cells == "")), "the cell is empty")
        if not is_classes:
            if np.isfinite(values).any() or any(map(_LIKE_A_NUMBER.fullmatch, labels)):
                self._refuse_number(
                    column, int(np.argmin(np.isfinite(values))), advice="; if it is a class, pass --classes"
                )
            for label, doubt in _doubts(list(labels), len(cells)):
                self._refuse(column, int(np.argmax(cells == label)), f"{doubt}; if it is a class, pass --classes")
        return cells

    def _numbers(self, columns: Sequence[str], truth: bool = True) -> Array:
        """NaN where a cell is no number. With `truth`, TRUE and FALSE are 1 and 0."""
        return np.array(self._select([self._as_number(self._column(name), truth) for name in columns])).T

    def _texts(self, column: str) -> Array:
        return self._select([f"coalesce({_trimmed(self._column(column))}, '')"])[0]

    def _column(self, name: str) -> str:
        try:
            return f"c{position(name, self.names)}"
        except DeriveError as error:
            raise DeriveError(f"{self.path}: {error}") from None

    def _as_number(self, column: str, truth: bool) -> str:
        cleaned = f"replace({_trimmed(column)}, '−', '-')"
        if self.decimal == "," and not isinstance(self._source, Parquet):
            readings = [f"TRY_CAST(translate({cleaned}, ',.', '.,') AS DOUBLE)"]
        else:
            readings = [f"TRY_CAST({cell} AS DOUBLE)" for cell in (column, cleaned)]
        readings += [f"CASE lower({cleaned}) WHEN 'true' THEN 1 WHEN 'false' THEN 0 END"] * truth
        return f"coalesce({', '.join(readings)}, 'nan'::DOUBLE)"

    def _select(self, expressions: Sequence[str]) -> list[Any]:
        listed = ", ".join(f"{expression} AS v{k}" for k, expression in enumerate(expressions))
        with self._reading():
            try:
                arrays = list(self._source.query(f"SELECT {listed} {self._source.rows}").fetchnumpy().values())
            except duckdb.Error:
                self._source.diagnose()
                raise
        if not len(arrays[0]):
            raise DeriveError(f"{self.path} has no rows below its header")
        return arrays

    def _refuse_number(self, column: str, row: int, is_text: bool = False, advice: str = "") -> NoReturn:
        cell = self._texts(column)[row]
        if not cell:
            self._refuse(column, row, "the cell is empty")
        if self.decimal == "." and _DECIMAL_COMMA.fullmatch(cell):
            self._refuse(
                column,
                row,
                f"{cell!r:.60} has a decimal comma or a thousands separator; for the first, pass --decimal ,",
            )
        advice += "; to leave a column out, list the others with --features" * is_text
        self._refuse(column, row, f"{cell!r:.60} is not a finite number{advice}")

    def _refuse(self, column: str, row: int, cause: str) -> NoReturn:
        raise DeriveError(f"{self.path}, row {self._source.row_number(row)}, column {column!r}: {cause}")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            cause = " ".join(str(error).split("\n\n")[0].splitlines()[:3])
            raise DeriveError(f"cannot read {self.path}: {cause:.300}") from error


def _trimmed(column: str) -> str:
    return f"trim({column}::VARCHAR, '{_SPACES}')"


def _doubts(labels: list[str], rows: int) -> Iterator[tuple[str, str]]:
    """Labels that are more likely slips than classes."""
    spellings: dict[str, str] = {}
    for label in labels:
        if _MISSING.fullmatch(label) and len(labels) > 2:
            yield label, f"{label!r} looks like a missing value"
        if (first := spellings.setdefault(" ".join(label.casefold().split()), label)) != label:
            yield label, f"{label!r:.60} looks like another spelling of {first!r:.60}"
    if len(labels) > max(20, rows / 2):
        yield labels[0], f"{labels[0]!r:.60} is one of {len(labels):,} different texts in {rows:,} rows"

"""The two kinds of file. Each gives its column names, a query for its rows, and the place of a row for messages."""

import csv
import glob
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from derive.errors import DeriveError

_SEPARATORS = "\t;,|"
_HEAD = 200  # rows that the separator and the header are judged by
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}

Record = tuple[int, list[str]]  # a row's number as a spreadsheet shows it, and its cells


class Source:
    """In `rows`, the columns are called c0, c1, ..., so that no name from the file enters a query."""

    names: list[str]
    rows: str

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []  # what was left out
        self._database = duckdb.connect(config=_SETTINGS)
        self._database.execute("SET enable_progress_bar = false")

    def query(self, sql: str) -> Any:
        """DuckDB takes a path as a pattern or a URL, unless it is escaped and absolute."""
        return self._database.execute(sql, {"path": glob.escape(str(self.path.absolute()))})

    def row_number(self, position: int) -> int:
        return position + 1

    def diagnose(self) -> None:
        """Raise a clearer error than DuckDB's, if there is one."""


class Parquet(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        reader = "read_parquet($path, hive_partitioning = false)"
        self.names = [name.strip() for name, *_ in self.query(f"FROM {reader} LIMIT 0").description]
        self.rows = f"FROM {reader} AS t({', '.join(f'c{k}' for k in range(len(self.names)))})"


class Delimited(Source):
    """DuckDB is told the layout, since its own guess skips rows that do not fit, without a word."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        heads = {separator: list(islice(self._records(separator), _HEAD)) for separator in _SEPARATORS}
        self._separator = max(heads, key=lambda separator: _regularity(heads[separator]))
        head = heads[self._separator]
        if not head:
            raise DeriveError(f"{path} is empty")
        self._header, cells = _header(head)
        self.names = [cell.strip() for cell in cells]
        self.notes += [f"row {row} stands above the header, and is left out" for row, _ in head if row < self._header]
        columns = [f"c{k}" for k in range(len(cells))]
        self.rows = f"""
            FROM read_csv(
                $path, auto_detect = false, hive_partitioning = false, compression = 'none', header = true,
                skip = {self._header - 1}, delim = '{self._separator}', quote = '"', escape = '"',
                columns = {dict.fromkeys(columns, "VARCHAR")}
            ) WHERE {" OR ".join(f"trim({column}) <> ''" for column in columns)}"""

    def row_number(self, position: int) -> int:
        return next(islice(self._body(), position, None), (position + self._header + 1, []))[0]

    def diagnose(self) -> None:
        for row, cells in self._body():
            if len(cells) != len(self.names):
                is_split = self._separator == "," and len(cells) > len(self.names)
                raise DeriveError(
                    f"{self.path}, row {row}: it has {len(cells)} cell{'s' * (len(cells) > 1)}, but the header has "
                    f"{len(self.names)}" + "; is there a decimal comma, or a comma in unquoted text?" * is_split
                )

    def _body(self) -> Iterator[Record]:
        return (record for record in self._records(self._separator) if record[0] > self._header)

    def _records(self, separator: str) -> Iterator[Record]:
        """The rows that are not blank."""
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            rows = enumerate(csv.reader(file, delimiter=separator), 1)
            try:
                yield from (record for record in rows if _filled(record))
            except UnicodeDecodeError:
                raise DeriveError(f'{self.path} is not UTF-8 text; save it as "CSV UTF-8" or as Parquet') from None
            except csv.Error as error:
                raise DeriveError(f"cannot read {self.path}: {error}; is a quote left open?") from None


def open_source(path: Path) -> Source:
    if not path.is_file():
        raise DeriveError(
            f"cannot read {path}: {'it is not a regular file' if path.exists() else 'there is no such file'}"
        )
    with path.open("rb") as file:
        return Parquet(path) if file.read(4) == b"PAR1" else Delimited(path)


def _filled(record: Record) -> int:
    return sum(bool(cell.strip()) for cell in record[1])


def _regularity(head: list[Record]) -> tuple[int, int]:
    """How many rows have the commonest number of cells above one, and that number."""
    widths = Counter(len(cells) for _, cells in head if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header(head: list[Record]) -> Record:
    """The first row that is about as full as most rows are; a title is not."""
    usual = Counter(map(_filled, head[1:] or head)).most_common(1)[0][0]
    return next(record for record in head if _filled(record) >= max(min(usual, 2), (usual + 1) // 2))

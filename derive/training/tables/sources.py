"""The two kinds of file. Each gives its column names, a query for its rows, and the place of a row for messages."""

import csv
import glob
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from derive.errors import DeriveError

SPACES = " \t\r\n\u00a0\u202f\u200b\ufeff"
_SEPARATORS = "\t;,|"
_HEAD = 200  # rows that the separator and the header are judged by
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "disabled_optimizers": "common_subexpressions",  # it would clean every cell, not only those that need it
}

Record = tuple[int, list[str]]  # a row's number as a spreadsheet shows it, and its cells


class Source:
    """In `rows`, the columns are called c0, c1, ..., so that no name from the file enters a query."""

    names: list[str]
    rows: str

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []  # what was left out
        self.doubtful: dict[int, Record] = {}  # by column, a row in which the decimal mark is unclear
        self._database = duckdb.connect(config=_SETTINGS)
        self._database.execute("SET enable_progress_bar = false")

    def query(self, sql: str) -> Any:
        """DuckDB takes a path as a pattern or a URL, unless it is escaped and absolute."""
        return self._database.execute(sql, {"path": glob.escape(str(self.path.absolute()))})

    def row_number(self, position: int) -> int:
        return position + 1

    def diagnose(self) -> None:
        """Raise a clearer error than DuckDB's, if there is one."""

    def account_for(self, count: int) -> None:
        """Make sure that `count` rows are all that the file has."""


class Parquet(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        reader = "read_parquet($path, hive_partitioning = false)"
        columns = self.query(f"DESCRIBE FROM {reader}").fetchall()
        self.names = [cleaned(name) for name, *_ in columns]
        cells = [f"#{k + 1}{'::VARCHAR' * (kind == 'BOOLEAN')} AS c{k}" for k, (_, kind, *_) in enumerate(columns)]
        self.rows = f"FROM (SELECT {', '.join(cells)} FROM {reader})"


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
        self.names = list(map(cleaned, cells))
        self._above = [row for row, _ in head if row < self._header]
        self.notes += [f"row {row} stands above the header, and is left out" for row in self._above]
        self.doubtful = _doubtful(head) if self._separator == ";" else {}
        columns = [f"c{k}" for k in range(len(cells))]
        self.rows = f"""
            FROM read_csv(
                $path, auto_detect = false, hive_partitioning = false, compression = 'none', header = true,
                skip = {self._header - 1}, delim = '{self._separator}', quote = '"', escape = '"',
                columns = {dict.fromkeys(columns, "VARCHAR")}
            ) WHERE {" OR ".join(f"trim({column}) <> ''" for column in columns)}"""

    def row_number(self, position: int) -> int:
        return next(islice(self._body(), position, None), (position + self._header + 1, []))[0]

    def account_for(self, count: int) -> None:
        """Unless each line gave a row, read them again. A stray pair of quotes makes one cell of several rows."""
        with self.path.open(encoding="latin-1") as file:
            if sum(line != "\n" for line in file) == len(self._above) + 1 + count:
                return
        for row, cells in self._body():
            count -= 1
            for cell in cells:
                if (breaks := len(cell.splitlines()) - 1) > 0 and cell.count(self._separator) >= breaks * (
                    len(cells) - 1
                ):
                    self.notes.append(
                        f"row {row} has quotes around {breaks + 1} lines that look like rows; they are one cell"
                    )
        if count:
            raise DeriveError(f"{self.path} can be split into rows in more than one way; look for a stray quote")

    def diagnose(self) -> None:
        for row, cells in self._records(self._separator, blank=True):
            if row > self._header and len(cells) not in (0, len(self.names)):
                is_split = self._separator == "," and len(cells) > len(self.names)
                raise DeriveError(
                    f"{self.path}, row {row}: it has {len(cells)} cell{'s' * (len(cells) > 1)}, but the header has "
                    f"{len(self.names)}" + "; is there a decimal comma, or a comma in unquoted text?" * is_split
                )
        with self.path.open(encoding="utf-8") as file:
            deque(file, maxlen=0)
            if isinstance(file.newlines, tuple):
                raise DeriveError(f"{self.path} mixes Windows and Unix line ends; save it again with one kind")

    def _body(self) -> Iterator[Record]:
        return (record for record in self._records(self._separator) if record[0] > self._header)

    def _records(self, separator: str, blank: bool = False) -> Iterator[Record]:
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            rows = enumerate(csv.reader(file, delimiter=separator), 1)
            try:
                yield from (record for record in rows if blank or _filled(record))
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


def cleaned(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip(SPACES))


def _doubtful(head: list[Record]) -> dict[int, Record]:
    """Where semicolons part cells, 1.234 may be over a thousand, unless some number shows that points are decimal."""
    dotted = [(k, record) for record in head for k, cell in enumerate(record[1]) if re.fullmatch(r"-?\d*\.\d+", cell)]
    is_grouped = all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", record[1][k]) for k, record in dotted)
    return dict(reversed(dotted)) if is_grouped else {}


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

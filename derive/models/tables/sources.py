"""The interface of a table file: column names, columns of cells, and row numbers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from derive.errors import DeriveError
from derive.models.tables.cells import SPACES, cleaned

HEAD = 200  # rows that the layout is judged by
_BATCH = 1000  # rows that are held as Python strings at a time


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]


class Source(ABC):
    names: list[str]
    empty_cell = "the cell is empty"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []  # what was left out or assumed
        self.index: list[str] = []  # the columns that label the rows
        self.doubtful: dict[int, Row] = {}  # by column, a row in which the decimal mark is unclear
        self.header = 0  # the number of the header's row
        self.blanks: dict[int, bool] = {}  # for each blank row among the data, by number, whether it has any cells

    @abstractmethod
    def columns(self, positions: Sequence[int]) -> list[Any]:
        """An Arrow array for each of these columns, without the blank rows."""

    def row_number(self, position: int) -> int:
        numbers = self.header + 1 + np.arange(position + 1 + len(self.blanks))
        return int(np.setdiff1d(numbers, list(self.blanks))[position])


class Grid(Source):
    """Rows of text, as a spreadsheet shows them: titles perhaps, then a header, then the data."""

    _excess_advice = ""  # for a row with too many cells

    def columns(self, positions: Sequence[int]) -> list[Any]:
        return [pa.chunked_array(self._chunks[k], pa.string()) for k in positions]

    def _read_header(self, head: list[Row]) -> None:
        """Find the header: the first row with about the usual number of filled cells, which a title lacks."""
        if not head:
            raise DeriveError(f"{self.path} is empty")
        filled = [len(row.cells) - row.cells.count("") for row in head]
        usual = Counter(filled[1:] or filled).most_common(1)[0][0]
        least = max(min(usual, 2), (usual + 1) // 2)
        k = next(k for k, count in enumerate(filled) if count >= least)
        self.header, self.names = head[k].number, list(map(cleaned, head[k].cells))
        self.notes += [f"row {title.number} stands above the header, and is left out" for title in head[:k]]

    def _read_body(self, rows: Iterable[list[str]]) -> None:
        self._chunks: list[list[Any]] = [[] for _ in self.names]
        filled = self._filled(rows)
        while cells := list(chain.from_iterable(islice(filled, _BATCH))):  # a list of rows would busy the collector
            for k, chunks in enumerate(self._chunks):
                chunks.append(pa.array(cells[k :: len(self.names)], pa.string()))

    def _filled(self, rows: Iterable[list[str]]) -> Iterator[list[str]]:
        width, last = len(self.names), 0
        for number, cells in enumerate(rows, self.header + 1):
            text = "".join(cells)
            if not text.strip(SPACES):
                self.blanks[number] = len(cells) >= min(width, 2)
            else:
                yield cells if len(cells) == width and "\n" not in text else self._checked(Row(number, cells))
                last = number
        self.blanks = {number: has_cells for number, has_cells in self.blanks.items() if number < last}

    def _checked(self, row: Row) -> list[str]:
        """Return one cell per column for an irregular row (wrong width, or a line break), or raise."""
        width = len(self.names)
        has_more = any(map(cleaned, row.cells[width:]))
        if len(row.cells) < width or has_more:
            found = f"it has {len(row.cells)} cell{'s' * (len(row.cells) > 1)}, but the header has {width}"
            raise DeriveError(f"{self.path}, row {row.number}: {found}{self._excess_advice * has_more}")
        return row.cells[:width]


def head_of(rows: Iterable[list[str]]) -> list[Row]:
    """The first rows that are not blank."""
    filled = (Row(number, cells) for number, cells in enumerate(rows, 1) if "".join(cells).strip(SPACES))
    return list(islice(filled, HEAD))

"""CSV in which no text becomes a spreadsheet formula."""

import csv
import io
from collections.abc import Sequence

from derive.training.problem import Array

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_csv(names: Sequence[str], columns: Sequence[Array]) -> str:
    """Numbers are written at full precision."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_inert, names))
    writer.writerows(zip(*map(_cells, columns), strict=True))
    return output.getvalue()


def _cells(column: Array) -> list[object]:
    cells = column.tolist()
    if column.dtype.kind != "U":
        return list(cells)
    return list(map({cell: _inert(cell) for cell in set(cells)}.__getitem__, cells))


def _inert(text: str) -> str:
    """A leading apostrophe makes a spreadsheet take the cell as text. A carriage return would start a new row."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text

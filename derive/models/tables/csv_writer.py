"""Write CSV, escaping text that a spreadsheet would run as a formula."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from itertools import islice

from derive.arrays import Array
from derive.models.tables.cells import NUMBER

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_csv(names: Sequence[str], columns: Sequence[Array], blanks: Mapping[int, bool] | None = None) -> str:
    """Return the CSV text, at full precision. `blanks` are a `Table`'s blank rows, kept so that rows line up.

    A blank line and a row of empty cells are kept apart, since most libraries skip the one and read the other.
    """
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_escaped, names))
    rows, written = zip(*map(_cells, columns), strict=True), 0
    for position, has_cells in (blanks or {}).items():
        writer.writerows(islice(rows, position - written))
        writer.writerow([""] * len(columns) * has_cells)
        written = position + 1
    writer.writerows(rows)
    return output.getvalue()


def _cells(column: Array) -> list[object]:
    cells = column.tolist()
    if column.dtype.kind != "U":
        return list(cells)
    return list(map({cell: _escaped(cell) for cell in set(cells)}.__getitem__, cells))


def _escaped(text: str) -> str:
    """Escape a would-be formula with an apostrophe, and replace carriage returns, which would start a row."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) and not re.fullmatch(NUMBER, text.replace(",", "."))
    return f"'{text}" if is_formula else text

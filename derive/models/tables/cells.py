"""Read a column of cells, which is an Arrow array, as numbers or as text."""

import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from derive.arrays import Array

SPACES = " \t\r\n\u00a0\u202f\u200b\ufeff"
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"


def cleaned(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip(SPACES))


def distinct(column: Any) -> tuple[Any, Array]:
    """Return the distinct cells in order of first appearance, and each row's index into them."""
    encoded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def spelled(number: float) -> str:
    """Format a number as a spreadsheet does, but with every digit. Zero has no sign."""
    return repr(number + 0.0).removesuffix(".0")


def texts(column: Any) -> Array:
    is_float = pa.types.is_floating(column.type)
    cells = column.cast(pa.float64() if is_float else pa.string()).to_pylist()
    return np.array(["" if cell is None else (spelled if is_float else cleaned)(cell) for cell in cells], dtype=object)


def numbers(column: Any, decimal: str | None) -> Array:
    """Parse the cells as floats, with NaN for a non-number. The decimal mark applies to cells stored as text."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return _floats(column)
    decimal = None if pa.types.is_decimal(column.type) else decimal
    column = column.cast(pa.string())
    with suppress(pa.ArrowInvalid):  # most columns need no cleaning, which takes several times as long
        return _floats(_with_point(column, decimal))
    column = pc.replace_substring(pc.utf8_trim(column, SPACES), "−", "-")
    column = _with_point(_ungrouped(column, decimal) if decimal else column, decimal)
    return _floats(pc.if_else(pc.match_substring_regex(column, f"^{NUMBER}$"), column, None))


def numbers_or_truths(column: Any, decimal: str | None) -> Array:
    """Like `numbers`, with 1 and 0 for TRUE and FALSE."""
    values = numbers(column, decimal)
    if not np.isnan(values).any():
        return values
    words = pc.utf8_lower(pc.utf8_trim(column.cast(pa.string()), SPACES))
    return np.where(np.isnan(values), _floats(pc.index_in(words, pa.array(["false", "true"]))), values)


def _floats(column: Any) -> Array:
    return np.asarray(column.cast(pa.float64(), safe=False))


def _ungrouped(column: Any, decimal: str) -> Any:
    """Remove thousands separators from the numbers that have one before every three digits."""
    separator = f"[{'.' if decimal == ',' else ','} \u00a0\u202f]"
    is_grouped = pc.match_substring_regex(column, rf"^[+-]?[1-9]\d?\d?({separator}\d\d\d)+([{decimal}]\d*)?$")
    return pc.if_else(is_grouped, pc.replace_substring_regex(column, separator, ""), column)


def _with_point(column: Any, decimal: str | None) -> Any:
    """If the decimal mark is a comma, turn it into a point, and make cells that hold a point unparsable."""
    return pc.replace_substring(pc.replace_substring(column, ".", "?"), ",", ".") if decimal == "," else column

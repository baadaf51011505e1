"""Select the columns of a table for a model's symbols. Unnamed columns are identified by position."""

from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
from scipy import sparse

from derive.binding.data import as_numbers, check_aligned, is_arrow, without_index
from derive.errors import DeriveError
from derive.formula.nodes import Symbol

Columns = Sequence[str] | range


def header(table: Any) -> list[str] | None:
    """The column names of a data frame, an Arrow table or a mapping, unless they are just 0, 1, 2, ..."""
    keys = _keys(without_index(table))
    return None if set(keys) == set(range(len(keys))) else list(map(str, keys))


def _keys(table: Any) -> list[Any]:
    if _is_mapping(table):
        return list(table)
    if is_arrow(table):
        return list(table.column_names)
    return list(getattr(table, "columns", ())) if hasattr(type(table), "shape") else []


def _is_mapping(table: Any) -> bool:
    """Return whether it is a mapping of columns. SciPy's DOK matrices are dictionaries too, and do not count."""
    return isinstance(table, Mapping) and not sparse.issparse(table)


def columns_of(given: Any, values: Any) -> Columns:
    """The names of a frame or a series, or else the positions of its `values`."""
    if names := header(given):
        return names
    if hasattr(given, "to_frame") and isinstance(name := given.name, str) and name:
        return [name]
    return range(width(values))


def width(values: Any) -> int:
    """The number of columns."""
    return int(values.shape[1]) if values.ndim > 1 else 1


def selected(table: Any, columns: Sequence[str]) -> Any:
    """The named columns of a data frame, an Arrow table or a mapping, side by side."""
    every = _keys(table)
    keys = [every[k] for k in positions(columns, list(map(str, every)))]
    if not _is_mapping(table) and not is_arrow(table) and (block := np.asarray(table[keys])).dtype.kind in "biuf":
        return block
    parts = {f"column {key!r}": table[key] for key in keys}
    check_aligned(parts)
    arrays = [as_numbers(name, part, 1) for name, part in parts.items()]
    if len({len(array) for array in arrays}) > 1:
        raise DeriveError(f"the columns {', '.join(columns)} differ in length")
    return np.array(arrays).T


def positions(columns: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the position of each column among the names. Raise if one is missing or repeated."""
    counts, places = Counter(names), {name: k for k, name in enumerate(names)}
    for column in columns:
        if not counts[column]:
            raise DeriveError(_missing(column, names))
        if counts[column] > 1:
            raise DeriveError(f"{counts[column]} columns are named {column!r}")
    return [places[column] for column in columns]


def _missing(column: str, names: Sequence[str]) -> str:
    folded = {name.casefold(): name for name in names if name}
    near = "".join(f"did you mean {folded[match]!r}? " for match in get_close_matches(column.casefold(), folded, n=1))
    listed = ", ".join(map(repr, names[:20])) + ", ..." * (len(names) > 20)
    return f"there is no column {column!r}; {near}the columns are {listed}"


def as_rows(symbol: Symbol, given: Any) -> Any:
    """Convert to an array of the symbol's rank, with one row per sample."""
    given = without_index(given)
    values = selected(given, list(map(str, _keys(given)))) if _is_mapping(given) or is_arrow(given) else given
    shape: Sequence[int] = getattr(values, "shape", ())
    if len(symbol.axes) == 1 and len(shape) == 2 and shape[1] != 1:
        raise DeriveError(f"{symbol.name} is one number a row in this loss, so it takes one column, not {shape[1]}")
    return as_numbers(symbol.name, values, len(symbol.axes))

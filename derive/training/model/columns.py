"""The columns that a model's symbols stand for. Columns without names go by their positions."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from derive.errors import DeriveError
from derive.formula.nodes import Symbol
from derive.training.data import as_numbers

Columns = Sequence[str] | range


def header(table: Any) -> list[str] | None:
    """The column names of a data frame or a mapping, if they are all text."""
    names = list(table if isinstance(table, Mapping) else getattr(table, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def columns_of(given: Any, values: Any) -> Columns:
    """The names of a frame or a series, or else the positions of its `values`."""
    name = getattr(given, "name", None) if hasattr(given, "to_frame") else None
    return header(given) or (
        [name] if name and isinstance(name, str) else range(values.shape[1] if values.ndim > 1 else 1)
    )


def selected(table: Any, columns: Sequence[str]) -> Any:
    """The named columns of a data frame or a mapping, side by side."""
    names = header(table) or []
    for column in columns:
        position(column, names)
    arrays = [as_numbers(f"column {column!r}", table[column], 1) for column in columns]
    if len({len(array) for array in arrays}) > 1:
        raise DeriveError(f"the columns {', '.join(columns)} differ in length")
    return np.array(arrays).T


def position(column: str, names: Sequence[str]) -> int:
    """Where the name stands. The message for a missing one offers a near miss."""
    if (count := names.count(column)) > 1:
        raise DeriveError(f"{count} columns are named {column!r}")
    if not count:
        folded = {name.casefold(): name for name in names if name}
        near = "".join(
            f"did you mean {folded[match]!r}? " for match in get_close_matches(column.casefold(), folded, n=1)
        )
        listed = ", ".join(map(repr, names[:20])) + ", ..." * (len(names) > 20)
        raise DeriveError(f"there is no column {column!r}; {near}the columns are {listed}")
    return names.index(column)


def as_rows(symbol: Symbol, given: Any) -> Any:
    """Numbers with a row for each sample, in the symbol's rank."""
    values = selected(given, list(given)) if isinstance(given, Mapping) else given
    shape: Sequence[int] = getattr(values, "shape", ())
    if len(symbol.axes) == 1 and len(shape) == 2 and shape[1] != 1:
        raise DeriveError(f"{symbol.name} is one number a row in this loss, so it takes one column, not {shape[1]}")
    return as_numbers(symbol.name, values, len(symbol.axes))

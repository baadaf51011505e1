"""Convert and validate the user's arrays, without copying the large ones."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from math import isfinite, prod
from typing import Any

import numpy as np
from scipy import sparse

from derive.arrays import Array
from derive.errors import DeriveError, LimitError

MOST_GATHERED = 2**28  # entries of a sparse or Dask array that the general path makes dense
BLOCK = 2**16  # entries that are searched at a time


def is_lazy(values: Any) -> bool:
    return hasattr(values, "chunks") and hasattr(values, "__dask_graph__")


def _is_compact(values: Any) -> bool:
    """Whether it is a sparse or a Dask array, which holds fewer numbers than its shape says."""
    return not isinstance(values, np.ndarray) and (is_lazy(values) or sparse.issparse(values))


def _has_sparse_blocks(values: Any) -> bool:
    return is_lazy(values) and sparse.issparse(values._meta)


def is_arrow(table: Any) -> bool:
    return hasattr(table, "column_names") and hasattr(table, "schema")


def stored_index(schema: Any) -> list[str]:
    """The columns of an Arrow schema in which pandas stored a frame's index."""
    described = (schema.pandas_metadata or {}).get("index_columns", ())
    return [name for name in schema.names if name in described]


def without_index(table: Any) -> Any:
    """Drop pandas' stored index from an Arrow table. Anything else is returned as it is."""
    return table.drop_columns(stored_index(table.schema)) if is_arrow(table) else table


def with_known_shape(values: Any) -> Any:
    """Count the rows of a Dask array that does not know them, as after a filter. This takes one pass.

    Empty blocks are dropped, since Dask cannot search them for a minimum.
    """
    if not is_lazy(values) or not np.isnan(values.size):
        return values
    counted = values.copy().compute_chunk_sizes()
    return counted.rechunk({0: tuple(filter(None, counted.chunks[0]))}) if counted.size else counted


def as_numbers(name: str, given: Any, rank: int) -> Any:
    """Convert to a real array of this rank. A vector is accepted as a single column, and vice versa."""
    values: Any = with_known_shape(given) if _is_compact(given) else _as_array(name, without_index(given))
    if values.dtype.kind not in "biuf":
        raise DeriveError(f"{name} must hold real numbers, not {values.dtype}")
    if sparse.issparse(values) or _has_sparse_blocks(values):
        is_matrix = values.ndim == 2 and (rank == 2 or values.shape[1] != 1)
        values = _compressed(values) if is_matrix else as_dense(name, values)
    if values.ndim == 1 and rank == 2:
        values = values.reshape(-1, 1)
    elif values.ndim == rank + 1 and values.shape[-1] == 1:
        values = values[..., 0]
    if values.ndim != rank:
        expected = ("a number", "a vector", "a matrix")[rank] if rank < 3 else f"an array with {rank} axes"
        found = f"has shape {values.shape}" if values.ndim else "is a number"
        raise DeriveError(f"{name} should be {expected}, but {found}")
    if 0 in values.shape:
        raise DeriveError(f"{name} is empty: it has shape {values.shape}")
    if rank > 1:
        return values
    return values.astype(np.float64) if is_lazy(values) else as_dense(name, values)[()]


def _compressed(matrix: Any) -> Any:
    """Convert a sparse matrix to CSR unless it is CSC, and sparse Dask blocks to CSR: other formats have no slices."""
    if is_lazy(matrix):
        return matrix.map_blocks(sparse.csr_array, meta=sparse.csr_array((0, 0), dtype=matrix.dtype))
    return matrix if matrix.format == "csc" else matrix.tocsr()


def _as_array(name: str, given: Any) -> Array:
    if np.ma.is_masked(given):
        raise DeriveError(f"{name} has a masked entry{place(np.argwhere(given.mask)[0])}")
    try:
        values = np.asarray(given)
    except ValueError:
        raise DeriveError(f"the rows of {name} differ in length") from None
    if values.dtype.kind not in "OUS":
        return values
    with suppress(TypeError, ValueError, OverflowError):
        if not any(isinstance(cell, str) and "_" in cell for cell in values.flat):
            return values.astype(np.float64)
    position = next(position for position, cell in np.ndenumerate(values) if not _is_number(cell))
    raise DeriveError(
        f"{name} has {values.item(position)!r:.40}{place(position)}, which is not a floating-point number"
    )


def _is_number(cell: Any) -> bool:
    """Return whether the cell is a number. Python reads the text 1_12 as 112, but in data it is a label."""
    try:
        float(cell)
    except (TypeError, ValueError, OverflowError):
        return False
    return not (isinstance(cell, str) and "_" in cell)


def as_dense(name: str, values: Any) -> Array:
    """The array in memory, in float64."""
    if not _is_compact(values):
        return np.asarray(values, dtype=np.float64)
    if prod(values.shape) > MOST_GATHERED:
        raise LimitError(
            f"{name} would have to be held in memory in full, with more than {MOST_GATHERED:,} entries; only a loss "
            "that sums a function of linear scores over rows trains on sparse or Dask arrays of this size"
        )
    values = values.compute() if is_lazy(values) else values
    return np.asarray(values.toarray() if sparse.issparse(values) else values, dtype=np.float64)


def check_aligned(
    data: Mapping[str, Any], axes: Mapping[str, Sequence[Hashable]] | None = None, *, only_order: bool = False
) -> None:
    """Raise if pairing pandas objects by position would contradict their indexes.

    All the data share their first axis, unless `axes` lists the axes of each. The same labels in another order are
    always refused. Labels that partly overlap are refused too, unless one side is just 0, 1, 2, ... or `only_order` is
    set: scikit-learn's splits turn such a default index into any subset of it.
    """
    indexes = defaultdict(list)
    for name, given in data.items():
        values: Any = next(iter(given.values()), None) if isinstance(given, Mapping) else given  # any one column
        if hasattr(values, "iloc") and not hasattr(values, "__dask_graph__"):
            for axis, index in zip(axes.get(name, ()) if axes else ["rows"], values.axes, strict=False):
                indexes[axis].append((name, index.to_flat_index()))
    for shared in indexes.values():
        for (first, ours), (second, theirs) in combinations(shared, 2):
            if _contradict(ours, theirs, only_order):
                k = next(k for k, (one, other) in enumerate(zip(ours, theirs, strict=True)) if repr(one) != repr(other))
                raise DeriveError(
                    f"the indexes of {first} and {second} differ: at position {k}, {first} has {ours.tolist()[k]!r} "
                    f"and {second} has {theirs.tolist()[k]!r}; align them with .loc or .reindex, or pass .to_numpy() "
                    "to pair them by position"
                )


def _contradict(ours: Any, theirs: Any, only_order: bool) -> bool:
    if len(ours) != len(theirs) or ours.equals(theirs) or ours.astype(object).equals(theirs.astype(object)):
        return False
    shared = ours.isin(theirs)
    if shared.all() and theirs.isin(ours).all():
        return True
    is_default = any(index.tolist() == list(range(len(index))) for index in (ours, theirs))
    return bool(shared.any()) and not (only_order or is_default)


@np.errstate(all="ignore")
def check_finite(name: str, values: Any) -> None:
    """Raise at the first entry that is nan or infinite, in one pass and with no temporary of the array's size."""
    if values.dtype.kind != "f" or (not _has_sparse_blocks(values) and isfinite(values.sum())):
        return
    for position, value in _not_finite(values):
        raise DeriveError(f"{name} has {'NaN' if np.isnan(value) else value}{place(position)}")


def _not_finite(values: Any) -> Iterator[tuple[Sequence[int], float]]:
    if sparse.issparse(values):
        entries = values.tocoo()
        for k in np.flatnonzero(~np.isfinite(entries.data)):
            yield [axis[k] for axis in entries.coords], entries.data[k]
    elif _has_sparse_blocks(values):
        blocks = values.rechunk({1: -1})
        for start, block in zip(np.cumsum((0, *blocks.chunks[0])), blocks.blocks, strict=False):
            yield from (((start + row, column), value) for (row, column), value in _not_finite(block.compute()))
    elif values.ndim == 0 or is_lazy(values):
        if (position := first_false(np.isfinite(values))) is not None:
            yield position, float(values[position])
    else:
        step = max(1, BLOCK * len(values) // values.size)
        for start in range(0, len(values), step):
            if position := first_false(np.isfinite(block := values[start : start + step])):
                yield (start + position[0], *position[1:]), block[position]


def first_false(holds: Any) -> tuple[int, ...] | None:
    """The position of the first entry that is false, if any."""
    if np.all(holds):
        return None
    return tuple(map(int, np.unravel_index(int(np.argmin(holds)), np.shape(holds))))


def place(position: Sequence[int] | Array) -> str:
    """Format a position for a message, counted from 0 as in Python."""
    if len(position) > 2:
        return f" at {tuple(map(int, position))}"
    words = ", ".join(f"{word} {k}" for word, k in zip(("row", "column"), position, strict=False))
    return words and f" in {words} (counting from 0)"

"""The data, cut into blocks of rows that are views of the user's arrays, and passes over them on a thread pool.

The cuts depend on the data alone, and results are added in order, so no result depends on the number of threads.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Any, TypeVar

import numpy as np

from derive.arrays import Array
from derive.optimize.linear.threads import allowed_threads, single_threaded_blas

T = TypeVar("T")
Columns = tuple[Array, ...]

TILE = 2**16  # entries that stay in a core's own cache
_SMALLEST, _LARGEST = 2**19, 2**22  # entries in a block
_ROW = 8  # what a row costs beyond its entries, counted in entries


@dataclass(frozen=True)
class Block:
    """Some rows of X, dense or SciPy sparse, with the other data that each row has."""

    features: Any
    columns: Columns
    multiplicity: Array | None = None  # in a sample, how many rows each one stands for

    def __len__(self) -> int:
        return int(self.features.shape[0])

    @property
    def layout(self) -> str:
        return "dense" if isinstance(self.features, np.ndarray) else str(self.features.format)

    def __getitem__(self, rows: slice) -> "Block":
        features = _csr_view(self.features, rows) if self.layout == "csr" else self.features[rows]
        multiplicity = None if self.multiplicity is None else self.multiplicity[rows]
        return Block(features, tuple(column[rows] for column in self.columns), multiplicity)

    def cut(self, height: int) -> Iterator["Block"]:
        if len(self) <= height:
            return iter([self])
        return (self[start : start + height] for start in range(0, len(self), height))

    def tiles(self, width: int) -> Iterator["Block"]:
        """Yield float64 tiles that are small enough to copy, for work that needs `width` numbers per row."""
        if self.layout == "dense":
            return map(_native, self.cut(max(TILE // width, 256)))
        # Each slice of a CSC matrix takes a scan of all of it.
        return map(_native, self.cut(max(len(self) // 16, 16 * TILE * len(self) // (self.features.size + 1), 256)))


class Rows:
    """All the rows, in memory or mapped into it. `entries` counts the numbers that X stores."""

    def __init__(self, blocks: list[Block], threads: int = 1) -> None:
        self.blocks, self.threads = blocks, threads
        self.count = sum(map(len, blocks))
        self.entries = sum(block.features.size for block in blocks)
        self.is_dense = all(block.layout == "dense" for block in blocks)

    def each(self, work: Callable[[Block], T]) -> Iterable[T]:
        """The result for each block, in order."""
        if self.threads == 1:
            return map(work, self.blocks)
        return _pool(os.getpid(), self.threads).map(work, self.blocks)

    def total(self, work: Callable[[Block], Array]) -> Array:
        with self.exclusive():
            return reduce(np.add, self.each(work))

    def with_columns(self, work: Callable[[Block], Columns]) -> "Rows":
        """Return the same features, with each block's columns replaced by `work(block)`."""
        with self.exclusive():
            pairs = zip(self.blocks, self.each(work), strict=True)
            return Rows([replace(block, columns=columns) for block, columns in pairs], self.threads)

    def fold(self, work: Callable[[Block, T], T], state: T) -> T:
        """Reduce over the blocks in order, passing the state from each to the next."""
        return reduce(lambda state, block: work(block, state), self.blocks, state)

    def exclusive(self) -> AbstractContextManager[object]:
        """Keep BLAS from starting threads that compete with ours."""
        return nullcontext() if self.threads == 1 else single_threaded_blas()


def rows_of(whole: Block, threads: int | None = None) -> Rows:
    """Split a block for as many threads as BLAS may use, which `threadpoolctl` and `OMP_NUM_THREADS` can limit."""
    work = whole.features.size + _ROW * len(whole)
    size = max(min(max(work // 8, _SMALLEST), _LARGEST), _ROW * whole.features.shape[1])
    if work <= size or whole.layout == "csc":
        return Rows([whole])
    height = -(-len(whole) // (2 * -(-work // (2 * size))))  # an even number of equal blocks
    threads = threads or allowed_threads()
    return Rows(list(whole.cut(height + -height % 256)), threads)


def stacked(blocks: list[Block]) -> Block:
    """One block with copies of the rows of several dense samples."""
    features = np.concatenate([block.features for block in blocks], dtype=np.float64)
    columns = tuple(map(np.concatenate, zip(*(block.columns for block in blocks), strict=True)))
    return Block(features, columns, np.concatenate([np.asarray(block.multiplicity) for block in blocks]))


def _native(block: Block) -> Block:
    """Return the block as aligned float64, for BLAS. A sparse one is copied, since SciPy sorts entries in place."""
    features = block.features
    if block.layout != "dense":
        return replace(block, features=features.copy().astype(np.float64, copy=False))
    is_native = features.dtype == np.float64 and features.flags.aligned
    return block if is_native else replace(block, features=features.astype(np.float64))


def _csr_view(matrix: Any, rows: slice) -> Any:
    from scipy.sparse import csr_array

    start, stop, _ = rows.indices(matrix.shape[0])
    offsets = matrix.indptr[start : stop + 1]
    # SciPy copies a small view of a large array. A memoryview hides the large one.
    parts = (np.asarray(memoryview(array[offsets[0] : offsets[-1]])) for array in (matrix.data, matrix.indices))
    return csr_array((*parts, offsets - offsets[0]), shape=(stop - start, matrix.shape[1]))


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Return this process's thread pool. It is cached by process because threads do not survive a fork."""
    return ThreadPoolExecutor(threads, thread_name_prefix=f"derive-{process}")

"""Passes over the blocks of a Dask array, on whichever scheduler Dask is set to use.

X stays where Dask keeps or makes it. A pass sends the coefficients out and brings one small result for each block
back. Dask recomputes what a lost worker held.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from functools import partial
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np

from derive.optimize.linear.blocks import Block, Columns, Rows
from derive.optimize.linear.threads import single_threaded_blas

T = TypeVar("T")

_BATCH = 4  # blocks in one task: all must be in memory at once, and a worker may have put some on disk


class DaskRows(Rows):
    def __init__(self, features: Any, columns: Sequence[Any]) -> None:
        super().__init__([])
        self.count, self.entries = features.shape[0], features.size
        self.is_dense = isinstance(features._meta, np.ndarray)
        heights = tuple(height for height in features.chunks[0] if height)
        self._features, *parts = (_by_rows(array, heights) for array in (features, *columns))
        own = zip(*parts, strict=True) if parts else [()] * len(heights)
        self._columns = dask.persist(*(dask.delayed(_in_memory)(*row) for row in own))
        self._batches = _batches([features.dask.get(block.key) for block in self._features])

    def each(self, work: Callable[[Block], T]) -> Iterable[T]:
        task = _task(_on_blocks, work)
        tasks = [task(*(self._features[k] for k in ks), *(self._columns[k] for k in ks)) for ks in self._batches]
        results: dict[int, T] = {}
        for batch, found in zip(self._batches, dask.compute(*tasks), strict=True):
            results.update(zip(batch, found, strict=True))
        return [results[k] for k in sorted(results)]

    def with_columns(self, work: Callable[[Block], Columns]) -> Rows:
        rows = copy(self)
        rows._columns = dask.persist(*map(_task(_on_block, work), self._features, self._columns))
        return rows

    def fold(self, work: Callable[[Block, T], T], state: T) -> T:
        for features, columns in zip(self._features, self._columns, strict=True):  # in turn, so as to hold one block
            state = _task(_on_block, work)(features, columns, state).compute()
        return state

    def exclusive(self) -> AbstractContextManager[object]:
        return single_threaded_blas()


def _by_rows(array: Any, heights: tuple[int, ...]) -> list[Any]:
    return list(da.asarray(array).rechunk((heights, *array.shape[1:])).to_delayed().ravel())


def _batches(futures: list[Any]) -> list[list[int]]:
    """Group the blocks into tasks. A task costs milliseconds, so each thread takes several that its worker holds.

    `futures` holds what the graph has for each block. Unless a cluster holds them all, each gets a task of its own.
    """
    alone = [[k] for k in range(len(futures))]
    if not all(hasattr(future, "client") and future.done() for future in futures):
        return alone
    client = futures[0].client
    holders, held = client.who_has(futures), defaultdict(list)
    for k, future in enumerate(futures):
        held[min(holders[future.key], default=None)].append(k)
    threads = client.nthreads()
    if held.keys() != threads.keys():  # Dask should be free to move some to an idle worker
        return alone
    shares = (own[first :: threads[worker]] for worker, own in held.items() for first in range(threads[worker]))
    return [share[start : start + _BATCH] for share in shares for start in range(0, len(share), _BATCH)]


def _in_memory(*columns: Any) -> Columns:
    return tuple(map(np.ascontiguousarray, columns))


def _task(runner: Callable[..., object], work: Callable[..., object]) -> Any:
    return dask.delayed(partial(runner, work), name="derive-pass", pure=False)


def _on_block(work: Callable[..., T], features: Any, columns: Columns, *state: object) -> T:
    return work(Block(features, columns), *state)


def _on_blocks(work: Callable[[Block], T], *parts: Any) -> list[T]:
    """Apply `work` to each block. `parts` is all features, then all columns: Dask is slow to traverse lists."""
    count = len(parts) // 2
    return list(map(work, map(Block, parts[:count], parts[count:])))

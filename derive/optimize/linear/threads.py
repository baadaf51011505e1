"""Hold BLAS to one thread while any fit runs threads of its own.

The limit is process-wide, so the fits share one: the first to enter sets it, and the last to leave lifts it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from derive.cores import usable_cores


class _SharedLimit:
    def __init__(self) -> None:
        self._lock, self._holders = Lock(), 0
        self._lowered: dict[Any, int] = {}  # each library that the limit changed, with the threads that it had

    def allowed_threads(self) -> int:
        """Return how many threads BLAS may use apart from this limit, and at most one for each usable core."""
        with self._lock:
            counts = [self._lowered.get(library, library.num_threads) for library in _libraries()]
        return min(max(counts, default=usable_cores()), usable_cores())

    @contextmanager
    def held(self) -> Iterator[None]:
        """Limit BLAS to one thread. A library already at one is left alone, as another package may soon restore it."""
        try:
            with self._lock:
                self._holders += 1
                if self._holders == 1:
                    self._lowered = {library: count for library in _libraries() if (count := library.num_threads) > 1}
                    for library in self._lowered:
                        library.set_num_threads(1)
            yield
        finally:
            with self._lock:
                self._holders -= 1
                while self._lowered and not self._holders:
                    library, count = self._lowered.popitem()
                    library.set_num_threads(count)


@cache
def _libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController  # only large data needs it

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


_LIMIT = _SharedLimit()
allowed_threads, single_threaded_blas = _LIMIT.allowed_threads, _LIMIT.held

"""Detect changes to arrays after they were bound, without copying or reading all of a dense matrix."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from derive.arrays import Array
from derive.errors import DeriveError

_SMALL = 2**12  # entries up to which an array is compared in full
_SAMPLE = 251  # entries that are compared of a larger one


class Watch:
    """Holds the caller's arrays, and a fingerprint of each."""

    def __init__(self, *sources: Mapping[str, Any]) -> None:
        watched = {id(each): (name, each) for data in sources for name, each in data.items() if _is_mutable(each)}
        self._prints = [(name, each, _fingerprint(each)) for name, each in watched.values()]
        self.is_exact = all(_is_small(each) for _, each in watched.values())

    def check(self) -> None:
        for name, values, before in self._prints:
            if _fingerprint(values) != before:
                raise DeriveError(f"{name} has changed since the loss was compiled; compile it again, or pass a copy")


def _is_mutable(values: Any) -> bool:
    """Return whether the caller can still change the bound array. Lists, text and other formats are copied."""
    is_array = values.format in ("csr", "csc") if sparse.issparse(values) else isinstance(values, np.ndarray)
    return is_array and values.dtype.kind in "biuf" and values.dtype.itemsize <= 8


def _is_small(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.size <= _SMALL


def _fingerprint(values: Any) -> bytes:
    """Return all the bytes of a small array, or a sample of a larger one, plus a checksum if it is a vector.

    A sparse matrix has only the checksum, since SciPy may sort its entries in place.
    """
    if not isinstance(values, np.ndarray):
        return _checksum(values.data)
    if values.size <= _SMALL:
        return values.tobytes()
    sample = values.flat[:: values.size // _SAMPLE | 1].tobytes()
    return sample + _checksum(values) if values.size == len(values) else sample


def _checksum(entries: Array) -> bytes:
    return bytes(entries.view(f"u{entries.itemsize}").sum(dtype=np.uint64).tobytes())

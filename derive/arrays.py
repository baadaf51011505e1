"""Array types, and the layout of several parameters in one flat vector."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Layout:
    """Where each parameter lies in the flat vector: in the order of the left side, each in C order."""

    shapes: Mapping[str, tuple[int, ...]]

    @cached_property
    def slices(self) -> dict[str, slice]:
        ends = [0, *accumulate(map(prod, self.shapes.values()))]
        return {name: slice(ends[k], ends[k + 1]) for k, name in enumerate(self.shapes)}

    @cached_property
    def size(self) -> int:
        return sum(map(prod, self.shapes.values()))

    def flatten(self, arrays: Iterable[ArrayLike]) -> Vector:
        """A new vector that holds one array for each parameter."""
        return np.concatenate(list(arrays), axis=None, dtype=np.float64)

    def split(self, theta: Array) -> dict[str, Any]:
        """Views of the vector by name. A scalar parameter is a NumPy float."""
        return {name: theta[part].reshape(self.shapes[name])[()] for name, part in self.slices.items()}

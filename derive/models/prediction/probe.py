"""Numerical tests of a loss's shape that need no data: every sum has one term, and every symbol a generic value."""

from collections.abc import Collection, Hashable, Mapping

import numpy as np

from derive.arrays import Array
from derive.codegen.calculator import computed
from derive.formula import nodes as n
from derive.formula.entries import ENTRYWISE
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import free, rebuild, walk

POINTS = 64
_COUNT, _POINT = Symbol("count"), Symbol("point")


class Probe:
    """Computes the scalar formulas of a loss at the same seeded points.

    Most values lie between 0 and 1, some above 2, and some above every number that the loss writes. So some points
    suit any probability, scale or shape, and lie beyond any threshold.
    """

    def __init__(self, loss: Formula) -> None:
        self.largest = float(max(abs(part.value) for part in walk(loss, n.TWO) if isinstance(part, n.Number)))
        self._random = np.random.default_rng(0)
        self._symbols: dict[Hashable, Symbol] = {}
        self._owners: dict[str, str | None] = {}  # the name in the loss that each stands for
        self._values: dict[str, Array] = {}

    def __call__(self, formula: Formula, given: Mapping[str, Array] | None = None) -> Array:
        """Return the value at each point, along the last axis. `given` replaces the values of some symbols."""
        scalar, given = self._scalar(formula), given or {}
        names = [name for name in free(scalar) if name != _POINT.name]
        arrays = [given.get(self._owners[name] or "", self._values[name]) for name in names]
        shape = np.broadcast_shapes((POINTS,), *map(np.shape, given.values()))
        values = {name: np.broadcast_to(array, shape).ravel() for name, array in zip(names, arrays, strict=True)}
        flat = computed(n.Array(scalar, _POINT, n.upto(_COUNT)), {**values, _COUNT.name: int(np.prod(shape))})
        return np.reshape(flat, shape)

    def redrawn(self, names: Collection[str]) -> dict[str, Array]:
        """Return new random values for these symbols."""
        return {name: self._drawn() for name in sorted(names)}

    def _drawn(self) -> Array:
        floors = self._random.choice([0, 2, self.largest], POINTS, p=[0.7, 0.15, 0.15])
        return np.asarray(floors + self._random.uniform(0.2, 0.9, POINTS))

    def _scalar(self, formula: Formula) -> Formula:
        match formula:
            case n.Binder(body):
                return self._scalar(body)
            case n.Entry(Symbol(name), indices):
                return self._stand_in((name, *(index for index in indices if isinstance(index, n.Number))), name)
            case Symbol(name):
                return self._stand_in(name, name)
            case _ if isinstance(formula, (*ENTRYWISE, n.Delta, n.Number, n.Constant)):
                return rebuild(formula, self._scalar)
        return self._stand_in(formula, None)

    def _stand_in(self, identity: Hashable, owner: str | None) -> Formula:
        if identity not in self._symbols:
            symbol = self._symbols[identity] = Symbol(f"v_{len(self._symbols)}", (n.upto(_COUNT),))
            self._owners[symbol.name], self._values[symbol.name] = owner, self._drawn()
        return n.Entry(self._symbols[identity], (_POINT,))


def agree(left: Array, right: Array) -> Array:
    """Return where two computed values are equal up to rounding, or both undefined."""
    return np.isclose(left, right, rtol=1e-7, atol=1e-9, equal_nan=True)

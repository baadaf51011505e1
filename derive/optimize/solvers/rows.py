"""Stochastic gradient descent on any loss that is a sum over rows plus a penalty.

The loss is derived once more, with its sums over a batch of rows while M keeps its value. An empty batch then
leaves the penalty, and a batch of one row adds that row's term.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from derive.arrays import Array, Vector
from derive.binding.signature import signature
from derive.errors import DeriveError
from derive.formula.nodes import Range, upto
from derive.formula.tree import fresh, names, resize
from derive.optimize.lowered_problem import LoweredProblem, gradients

_NOT_A_SUM = "sgd needs a loss that is a sum over the rows of the data plus a penalty; use gd for this one"


class RowProblem(LoweredProblem):
    """A problem that can also sweep over its rows."""

    def __init__(self, whole: LoweredProblem, start: Vector) -> None:
        super().__init__(whole.objective, whole.values, whole.layout)
        asked = signature(self.objective)
        axes = {symbol.shape[0] for symbol in asked.required.values() if symbol.shape}
        axes -= {axis for parameter in self.objective.parameters for axis in parameter.shape}
        axes -= {axis for symbol in asked.required.values() for axis in symbol.shape[1:]}
        if len(axes) != 1:
            raise DeriveError(_NOT_A_SUM)
        (samples,), size = axes, fresh(names(self.objective.body, *self.objective.parameters), "mb")

        def shorten(axis: Range) -> Range:
            return upto(size) if axis == samples else axis

        batched = replace(self.objective, body=resize(self.objective.body, shorten))
        self._size = size.name
        self._tables = [name for name, symbol in asked.required.items() if symbol.shape[:1] == (samples,)]
        self.rows = len(self.values[self._tables[0]])
        self._batch_value, self._batch_gradient = self.compiled(batched.body), self.compiled(*gradients(batched))
        self._check_additive(start + 0.01 * np.random.default_rng(0).random(start.size))

    def sweep(self, theta: Vector, rate: float, order: Array | None) -> Vector:
        """Return θ after one step for each row, down the gradient of its term plus 1/M of the penalty."""
        rows: Iterable[int] = range(self.rows) if order is None else order
        for row in rows:
            gradient = self.layout.flatten(self._batch_gradient(self._batch(theta, row, 1)))
            penalty = self.layout.flatten(self._batch_gradient(self._batch(theta, 0, 0)))
            theta = theta - rate * (gradient - penalty + penalty / self.rows)
        return theta

    def _batch(self, theta: Vector, first: int, count: int) -> dict[str, Any]:
        batch = {name: self.values[name][first : first + count] for name in self._tables}
        return {**self.at(theta), **batch, self._size: np.int64(count)}

    def _check_additive(self, theta: Vector) -> None:
        """Raise unless the batches of one row add up to the loss.

        This tests the compiled batches, and not the formula as `summands.row_term` does. Batches are wrong for some
        sums over rows, such as Σⱼ γʲ ℓⱼ, and right for some losses that show no such sum, such as rᵀ diag(s) r.
        """
        try:
            penalty = self._batch_value(self._batch(theta, 0, 0))[0]
            terms = [self._batch_value(self._batch(theta, row, 1))[0] - penalty for row in range(self.rows)]
        except (ValueError, IndexError):  # a maximum over no rows, or a row that reads another
            raise DeriveError(_NOT_A_SUM) from None
        error = abs(penalty + sum(terms) - self.value(theta))
        if not error <= 1e-9 * (abs(penalty) + np.abs(terms).sum()):
            raise DeriveError(_NOT_A_SUM)

"""A sum over rows plus a penalty, as a function of the flat vector of parameters."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from derive.training.linear import passes
from derive.training.linear.blocks import Rows, rows_of, stacked
from derive.training.linear.penalty import Penalty
from derive.training.linear.search import Point
from derive.training.problem import Array, Vector

_ROWS_A_COLUMN, _FEWEST_ROWS = 200, 5000  # in a sample
_LARGEST_SAMPLE = 2**22  # entries
_LARGEST_DIAGONAL = 2000  # parameters up to which a general penalty's Hessian is formed for its diagonal


class Embedding:
    """Where the parameters stand among the K × (N + 1) coefficients of the scores."""

    def __init__(self, numbers: Array, size: int) -> None:
        """`numbers` holds the coefficients at θ = (1, 2, 3, ...)."""
        self.shape, self.size = numbers.shape, size
        self.places = np.flatnonzero(numbers)
        self.slots = abs(numbers.ravel()[self.places]).astype(np.intp) - 1
        self.signs = np.sign(numbers.ravel()[self.places])

    def coefficients(self, theta: Vector) -> Array:
        result = np.zeros(self.shape)
        result.ravel()[self.places] = self.signs * theta[self.slots]
        return result

    def by_parameter(self, by_coefficient: Array) -> Vector:
        result = np.zeros(self.size)
        result[self.slots] = self.signs * by_coefficient.ravel()[self.places]
        return result


@dataclass(frozen=True)
class RowSum:
    loss: passes.RowLoss
    data: Rows
    embedding: Embedding
    penalty: Penalty
    is_dense: bool

    @property
    def rows(self) -> int:
        return self.data.count

    @property
    def is_quadratic(self) -> bool:
        """Apart from an L1 penalty."""
        return self.loss.is_quadratic and self.penalty.is_quadratic

    @np.errstate(all="ignore")
    def at(self, theta: Vector) -> Point:
        sums = self.data.total(partial(self.loss.sweep, self.embedding.coefficients(theta)))
        value, gradient = self.penalty.value_and_gradient(theta)
        return Point(theta, value + float(sums[-1]), gradient + self.embedding.by_parameter(sums))

    def hessian(self, theta: Vector, damping: float = 0.0) -> Array:
        return self.hessian_among(np.arange(len(theta)), theta, damping)

    def hessian_among(self, among: Array, theta: Vector, damping: float) -> Array:
        """The rows and columns for some of the parameters, in ascending order. Only their features are read."""
        embedding, width = self.embedding, self.embedding.shape[1]
        result = self.penalty.hessian(theta, among)
        positions = np.full(len(theta), -1)
        positions[among] = np.arange(len(among))
        chosen = positions[embedding.slots] >= 0
        scores, columns = np.divmod(embedding.places[chosen], width)
        is_read = np.zeros(width, bool)
        is_read[columns] = is_read[-1] = True
        read = np.flatnonzero(is_read)
        whole = self._hessian(theta, damping, None if len(read) == width else read[:-1])
        source = scores * len(read) + np.searchsorted(read, columns)
        target, signs = positions[embedding.slots[chosen]], embedding.signs[chosen]
        result[target[:, None], target] += whole[source][:, source] * signs * signs[:, None]
        return result

    def hessian_in_basis(self, basis: Array, theta: Vector, damping: float) -> Array:
        """BᵀHB, from the features times B. For one score only."""
        view = np.stack([self.embedding.coefficients(column)[0] for column in basis.T], axis=1)
        penalty = basis.T @ self.penalty.hessian(theta, np.arange(len(theta))) @ basis
        return self._hessian(theta, damping, view)[:-1, :-1] + penalty  # type: ignore[no-any-return]

    def diagonal(self, theta: Vector, damping: float) -> Vector:
        """A positive stand-in for the diagonal of the Hessian."""
        sums = self.data.total(partial(passes.diagonal, self.loss, self.embedding.coefficients(theta), damping))
        rest = self.penalty.rest
        others = 0.0 if rest is None else rest.hessian(theta).diagonal() if len(theta) <= _LARGEST_DIAGONAL else 1.0
        return abs(self.embedding.by_parameter(sums)) + abs(self.penalty.l2 + others)

    def sample(self) -> "RowSum | None":
        """An estimate of this sum from a small share of the rows, in memory, if so few can give one."""
        width = self.embedding.shape[1]
        count = min(max(_ROWS_A_COLUMN * width, _FEWEST_ROWS), self.rows // 16, _LARGEST_SAMPLE // width)
        if not self.is_dense or count < max(10 * width, _FEWEST_ROWS // 4):
            return None
        with self.data.exclusive():
            whole = stacked(list(self.data.each(partial(passes.sample, count / self.rows))))
        return replace(self, data=rows_of(whole, self.data.threads))

    def _hessian(self, theta: Vector, damping: float, view: Array | None) -> Array:
        return self.data.total(partial(passes.hessian, self.loss, self.embedding.coefficients(theta), damping, view))

"""A sum over rows plus a penalty, as a function of the flat vector of parameters."""

from functools import partial

import numpy as np

from derive.arrays import Array, Vector
from derive.optimize.linear import passes
from derive.optimize.linear.blocks import TILE, Block, Rows, rows_of, stacked
from derive.optimize.linear.penalty import Penalty
from derive.optimize.problem import Point

_ROWS_A_COLUMN, _FEWEST_ROWS = 200, 5000  # in a sample
_LARGEST_SAMPLE = 2**22  # entries


class Embedding:
    """The map from the parameters to the K × (N + 1) coefficients of the scores."""

    def __init__(self, numbers: Array, size: int) -> None:
        """`numbers` holds the coefficients at θ = (1, 2, 3, ...)."""
        self.shape, self.size = numbers.shape, size
        used = np.flatnonzero(numbers)
        slots = abs(numbers.ravel()[used]).astype(np.intp) - 1
        self.has_bias = bool(numbers[:, -1].any())
        self.is_one_to_one = np.bincount(slots).max() == 1
        self.places, self.signs = np.zeros(size, np.intp), np.zeros(size)  # the sign is 0 if it stands nowhere
        self.places[slots], self.signs[slots] = used, np.sign(numbers.ravel()[used])
        self.is_plain = np.array_equal(numbers, np.append(np.arange(size) + 1, 0)[None])  # the one score is θ · x

    def coefficients(self, theta: Vector) -> Array:
        return np.bincount(self.places, self.signs * theta, self.shape[0] * self.shape[1]).reshape(self.shape)

    def by_parameter(self, by_coefficient: Array) -> Vector:
        return self.signs * by_coefficient.take(self.places)


class RowSum:
    """The sum of the row losses plus the penalty. Gradients and `is_quadratic` leave out the L1 penalty."""

    def __init__(self, loss: passes.RowLoss, data: Rows, embedding: Embedding, penalty: Penalty) -> None:
        self.loss, self.data, self.embedding, self.penalty = loss, data, embedding, penalty
        self.is_quadratic = loss.is_quadratic and penalty.is_quadratic

    def over(self, loss: passes.RowLoss, data: Rows) -> "RowSum":
        """Return the sum of another loss over other data, with the same parameters and penalty."""
        return row_sum(loss, data, self.embedding, self.penalty)

    @np.errstate(all="ignore")
    def at(self, theta: Vector) -> Point:
        sums = self.data.total(partial(self.loss.sweep, self.embedding.coefficients(theta)))
        return self.penalty.added_to(theta, float(sums[-1]), self.embedding.by_parameter(sums))

    def hessian(self, theta: Vector, damping: float | None = None, among: Array | None = None) -> Array:
        """Return the Hessian, or its submatrix `among` some parameters, for which only their features are read."""
        among = np.arange(len(theta)) if among is None else among
        places, signs, width = self.embedding.places[among], self.embedding.signs[among], self.embedding.shape[1]
        view = None
        if len(among) < len(theta):
            scores, columns = np.divmod(places, width)
            read = np.union1d(columns, width - 1)
            places, view = scores * len(read) + np.searchsorted(read, columns), read[:-1]
        rows = self._hessian(theta, damping, view).take(places, 0).take(places, 1) * signs * signs[:, None]
        return self.penalty.added_to_hessian(rows, theta, among)

    def hessian_in_basis(self, basis: Array, theta: Vector, damping: float | None = None) -> Array:
        """BᵀHB, from the features times B. For one score only."""
        view = np.stack([self.embedding.coefficients(column)[0] for column in basis.T], axis=1)
        among = np.flatnonzero(basis.any(axis=1))
        penalty = (
            basis[among].T @ self.penalty.added_to_hessian(np.zeros((len(among),) * 2), theta, among) @ basis[among]
        )
        return self._hessian(theta, damping, view)[:-1, :-1] + penalty  # type: ignore[no-any-return]

    def diagonal(self, theta: Vector, damping: float | None = None) -> Vector:
        """Return a positive approximation of the Hessian's diagonal."""
        sums = self.data.total(partial(passes.diagonal, self.loss, self.embedding.coefficients(theta), damping))
        return abs(self.embedding.by_parameter(sums)) + abs(self.penalty.diagonal(theta))

    def sample(self) -> "RowSum | None":
        """Return an estimate of this sum from a sample of the rows, in memory; None if they are few or sparse."""
        width = self.embedding.shape[1]
        count = min(max(_ROWS_A_COLUMN * width, _FEWEST_ROWS), self.data.count // 16, _LARGEST_SAMPLE // width)
        if not self.data.is_dense or count < max(10 * width, _FEWEST_ROWS // 4):
            return None
        with self.data.exclusive():
            whole = stacked(list(self.data.each(partial(passes.sample, count / self.data.count))))
        return self.over(self.loss, rows_of(whole, self.data.threads))

    def _hessian(self, theta: Vector, damping: float | None, view: Array | None) -> Array:
        coefficients, bias = self.embedding.coefficients(theta), self.embedding.has_bias
        return self.data.total(partial(passes.hessian, self.loss, coefficients, damping, view, bias))


class _SmallSum(RowSum):
    """A `RowSum` of one score on rows that fit in cache. Call overhead dominates, so the scores are simply Dθ."""

    def __init__(self, loss: passes.RowLoss, data: Rows, embedding: Embedding, penalty: Penalty) -> None:
        super().__init__(loss, data, embedding, penalty)
        (block,) = data.blocks
        self._columns, self._design = block.columns, _design(block, embedding)

    @np.errstate(all="ignore")
    def at(self, theta: Vector) -> Point:
        values, slopes = self.loss.derivatives(self._design.dot(theta), self._columns, "slope")
        return self.penalty.added_to(theta, float(values.sum()), slopes.dot(self._design))

    @np.errstate(all="ignore")
    def hessian(self, theta: Vector, damping: float | None = None, among: Array | None = None) -> Array:
        values, slopes, bends = self.loss.derivatives(self._design.dot(theta), self._columns, "hessian")
        among = np.arange(len(theta)) if among is None else among
        design = self._design if len(among) == len(theta) else self._design[:, among]
        weights = bends if damping is None else passes.damped(values, slopes, bends, damping)
        return self.penalty.added_to_hessian(passes.gram(design, weights), theta, among)


def row_sum(loss: passes.RowLoss, data: Rows, embedding: Embedding, penalty: Penalty) -> RowSum:
    is_whole = len(data.blocks) == 1 and data.blocks[0].multiplicity is None
    is_small = data.is_dense and data.count * embedding.size <= TILE and not loss.is_large
    return (_SmallSum if is_whole and is_small and loss.has_one_score else RowSum)(loss, data, embedding, penalty)


def _design(block: Block, embedding: Embedding) -> Array:
    """For each row, the derivatives of its score by the parameters."""
    features = np.asarray(block.features, dtype=np.float64)
    if embedding.is_plain:
        return features
    design: Array = np.column_stack([features, np.ones(len(features))])[:, embedding.places]
    return design * embedding.signs

"""Fast epochs of gradient descent: batch descent on a quadratic, and online (stochastic) descent."""

from dataclasses import dataclass

import numpy as np

from derive.arrays import Array, Vector
from derive.optimize.linear.blocks import Block
from derive.optimize.linear.penalty import Penalty
from derive.optimize.linear.rowloss import DerivedLoss
from derive.optimize.linear.rowsum import Embedding, RowSum
from derive.optimize.problem import Point

_BATCH = 2**20  # entries that are copied at once, or that come between two chances for Ctrl-C


class Quadratic:
    """A quadratic loss from its Hessian and one point, so that an evaluation costs N² and reads no data."""

    def __init__(self, problem: RowSum, anchor: Point) -> None:
        self._problem, self._anchor, self._hessian = problem, anchor, problem.hessian(anchor.theta)

    def value(self, theta: Vector) -> float:
        return self.value_and_gradient(theta)[0]

    @np.errstate(all="ignore")
    def value_and_gradient(self, theta: Vector) -> tuple[float, Vector]:
        anchor, step = self._anchor, theta - self._anchor.theta
        gradient = anchor.gradient + self._hessian @ step
        value = anchor.value + float((anchor.gradient + gradient) @ step) / 2
        if abs(value) < 1e-4 * abs(anchor.value):  # too many of its digits have cancelled
            _, value, gradient = self._anchor = self._problem.at(theta.copy())
        return value, gradient

    def hessian(self, theta: Vector) -> Vector:
        return self._hessian


@dataclass(frozen=True)
class Online:
    """θ ← θ − rate·∇(ℓⱼ + P/M), row by row."""

    loss: DerivedLoss
    embedding: Embedding
    penalty: Penalty
    rows: int
    rate: float

    def through(self, block: Block, theta: Vector, order: Array | None = None) -> Vector:
        is_plain = self.penalty.rest is None and self.embedding.signs.all()
        is_native = block.layout == "dense" and block.features.dtype in (np.float64, np.float32)
        order = np.arange(len(block)) if order is None else order
        if not (self.loss.is_large and is_plain and self.loss.kernel()):
            return self._interpreted(block, theta, order)
        height = max(_BATCH // block.features.shape[1], 1)
        for start in range(0, len(order), height):
            rows = order[start : start + height]
            part = (block, rows) if is_native else (_gathered(block, rows), np.arange(len(rows)))
            theta = self._compiled(*part, theta)
        return theta

    def _compiled(self, block: Block, order: Array, theta: Vector) -> Vector:
        from derive.optimize.linear import kernels

        embedding, penalty, ones = self.embedding, self.penalty, np.ones_like(theta)
        l1 = 0 * ones if penalty.l1 is None else penalty.l1
        shares = (ones, l1 / self.rows, penalty.l2 / self.rows)
        coefficients, signs = embedding.coefficients(theta)[0], embedding.coefficients(ones)[0]
        state = coefficients, *(signs * embedding.coefficients(share)[0] for share in shares)
        kernels.descend(self.loss.kernel(), self.loss.constants, block, order, self.rate, state)
        return embedding.by_parameter(coefficients)

    @np.errstate(all="ignore")
    def _interpreted(self, block: Block, theta: Vector, order: Array) -> Vector:
        embedding, penalty = self.embedding, self.penalty
        is_penalised = penalty.rest is not None or penalty.l1 is not None or penalty.l2.any()
        for rows in np.array_split(order, 1 + len(order) * block.features.shape[1] // _BATCH):
            part = _gathered(block, rows)
            for j, x in enumerate(np.column_stack([part.features, np.ones(len(rows))])):
                scores = embedding.coefficients(theta) @ x
                slopes = self.loss.by_scores(scores[None], tuple(c[j : j + 1] for c in part.columns), "slope")[1]
                gradient = embedding.by_parameter(slopes.T * x)
                if is_penalised:
                    gradient += penalty.with_l1(penalty.added_to(theta, 0.0, 0 * theta)) / self.rows
                theta = theta - self.rate * gradient
        return theta


def _gathered(block: Block, rows: Array) -> Block:
    """A dense copy of a few rows."""
    features = block.features[rows] if block.layout == "dense" else block.features[rows].toarray()
    return Block(features.astype(np.float64, copy=False), tuple(column[rows] for column in block.columns))

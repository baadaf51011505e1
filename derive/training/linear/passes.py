"""What a pass computes on one block, with NumPy and BLAS on tiles that stay in cache.

`coefficients` has a row for each of the K scores: N weights, then a bias. Derivatives are by its entries, in C order.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from derive.training.linear.blocks import Block, Columns, stacked
from derive.training.problem import Array

Order = Literal["slope", "diagonal", "hessian"]


class RowLoss(ABC):
    """The loss of each row as a function of its scores."""

    @property
    def is_piecewise(self) -> bool:
        """Whether it consists of linear and quadratic pieces."""
        return True

    @property
    def is_quadratic(self) -> bool:
        return False

    @abstractmethod
    def derivatives(self, scores: Array, columns: Columns, order: Order) -> Sequence[Array]:
        """For m × K scores: m values, m × K slopes and, if asked for, m Hessians or their diagonals."""

    @np.errstate(all="ignore")
    def sweep(self, coefficients: Array, block: Block) -> Array:
        """The gradient, followed by the value."""
        result = np.zeros(coefficients.size + 1)
        gradient = result[:-1].reshape(coefficients.shape)
        for tile in pieces(block, coefficients):
            values, slopes = _derivatives(self, coefficients, tile, "slope")
            result[-1] += values.sum()
            gradient[:, :-1] += slopes.T @ tile.features
            gradient[:, -1] += slopes.sum(axis=0)
        return result


def scores_of(block: Block, coefficients: Array) -> Array:
    """m × K. If dense, it is stored score by score, so that a sum over the scores adds long vectors."""
    if block.layout != "dense":
        return np.asfortranarray(block.features @ coefficients[:, :-1].T + coefficients[:, -1])
    scores: Array = coefficients[:, :-1] @ block.features.T
    scores += coefficients[:, -1:]
    return scores.T


def pieces(block: Block, coefficients: Array) -> Iterable[Block]:
    """Cut for products with X, which copy a dense block of another type but never a sparse one."""
    return block.tiles(sum(coefficients.shape) // 2 + 1) if block.layout == "dense" else [block]


@np.errstate(all="ignore")
def diagonal(loss: RowLoss, coefficients: Array, damping: float, block: Block) -> Array:
    """The diagonal of the Hessian, with each row's curvature made positive."""
    result = np.zeros(coefficients.shape)
    for tile in block.tiles(coefficients.shape[1] + len(coefficients)):
        values, slopes, bends = _derivatives(loss, coefficients, tile, "diagonal")
        bends = abs(bends) + damping * _typical_curvature(values, slopes, bends)
        result[:, :-1] += bends.T @ _squared(tile)
        result[:, -1] += bends.sum(axis=0)
    return result.ravel()


@np.errstate(all="ignore")
def hessian(loss: RowLoss, coefficients: Array, damping: float, view: Array | None, block: Block) -> Array:
    """Σⱼ Hⱼ ⊗ (xⱼ, 1)(xⱼ, 1)ᵀ, where `damping` times a typical curvature is added to each row's Hessian Hⱼ.

    A `view` puts other features in place of x: a vector picks some columns, and a matrix B gives Bᵀ(x, 1).
    """
    count = len(coefficients)
    width = coefficients.shape[1] if view is None else view.shape[-1] + 1
    result = np.zeros((count, width, count, width))
    for tile in block.tiles(width + count**2):
        values, slopes, bends = _derivatives(loss, coefficients, tile, "hessian")
        if damping:
            bends = bends + np.eye(count) * (damping * _typical_curvature(values, slopes, bends.diagonal(0, 1, 2)))
        features = _viewed(tile.features, view)
        for first in range(count):
            for second in range(first, count):
                _add_gram(result[first, :, second], features, bends[:, first, second])
                result[second, :, first] = result[first, :, second]
    return result.reshape(count * width, -1)


@np.errstate(all="ignore")
def sample(rate: float, block: Block) -> Block:
    """About `rate` of some dense rows, each with its multiplicity, so that their loss estimates that of all.

    A row is likelier the more it holds of some column's sum of squares, which keeps outliers and rare indicators in.
    """
    random = np.random.default_rng(len(block))
    width = block.features.shape[1]
    column_squares, seen, parts = np.zeros(width), 0, []
    for tile in block.tiles(width):
        squares = _squared(tile)
        column_squares += np.ones(len(tile)) @ squares
        seen += len(tile)
        prominence = squares @ np.where(column_squares > 0, seen / width / column_squares, 0)
        chance = np.minimum(rate * (1 + prominence) / 2, 1)
        kept = np.flatnonzero(random.random(len(tile)) < chance)
        parts.append(Block(tile.features[kept], tuple(column[kept] for column in tile.columns), 1 / chance[kept]))
    return stacked(parts)


def _derivatives(loss: RowLoss, coefficients: Array, tile: Block, order: Order) -> Sequence[Array]:
    scores = scores_of(tile, coefficients) if coefficients.any() else np.zeros((len(coefficients), len(tile))).T
    results = loss.derivatives(scores, tile.columns, order)
    return results if tile.multiplicity is None else tuple((part.T * tile.multiplicity).T for part in results)


def _typical_curvature(values: Array, slopes: Array, bends: Array) -> float:
    """The mean curvature, plus that of a parabola with these values and slopes, which is there even if all is flat."""
    steepness, height = abs(slopes).mean(), abs(values).mean()
    return float(abs(bends).mean() + (steepness * (steepness / height) if height else steepness))


def _squared(tile: Block) -> Any:
    return np.square(tile.features, dtype=np.float64) if tile.layout == "dense" else tile.features.power(2, np.float64)


def _viewed(features: Any, view: Array | None) -> Any:
    if view is not None:
        features = features[:, view] if view.ndim == 1 else features @ view[:-1] + view[-1]
    return features.astype(np.float64, copy=False)


def _add_gram(result: Array, features: Any, weights: Array) -> None:
    """Add Σⱼ hⱼ (xⱼ, 1)(xⱼ, 1)ᵀ. BLAS halves the work of a product of a matrix with its own transpose."""
    low, high = weights.min(), weights.max()
    if not isinstance(features, np.ndarray):
        result[:-1, :-1] += (features.T @ features.multiply(weights[:, None])).toarray()
    elif low == high:
        result[:-1, :-1] += low * (features.T @ features)
    elif low >= 0 or high <= 0:
        scaled = features * np.sqrt(abs(weights))[:, None]
        result[:-1, :-1] += np.sign(low + high) * (scaled.T @ scaled)
    else:
        result[:-1, :-1] += features.T @ (features * weights[:, None])
    result[-1, :-1] += np.ascontiguousarray(weights) @ features
    result[:-1, -1] = result[-1, :-1]
    result[-1, -1] += weights.sum()

"""What a pass computes on one block, with NumPy and BLAS on tiles that stay in cache.

`coefficients` has a row for each of the K scores: N weights, then a bias. Derivatives are by its entries, in C order.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import isfinite
from typing import Any, Literal

import numpy as np

from derive.arrays import Array
from derive.optimize.linear.blocks import TILE, Block, Columns

Order = Literal["slope", "diagonal", "hessian"]

_TRACE = 1e-10


class RowLoss(ABC):
    """The loss of each row as a function of its scores."""

    has_one_score: bool
    is_piecewise: bool  # it consists of linear and quadratic pieces
    is_quadratic: bool
    is_large = False  # its passes go through a Numba kernel

    @abstractmethod
    def derivatives(self, scores: Array, columns: Columns, order: Order) -> Sequence[Array]:
        """For m × K scores: m values, m × K slopes and, if asked for, m Hessians or their diagonals.

        With one score, there are no axes of length K.
        """

    def by_scores(self, scores: Array, columns: Columns, order: Order) -> Sequence[Array]:
        """The derivatives, with the axes of length K even where K is 1."""
        if not self.has_one_score:
            return self.derivatives(scores, columns, order)
        values, slopes, *curvatures = self.derivatives(scores[:, 0], columns, order)
        shape = (-1, 1, 1) if order == "hessian" else (-1, 1)
        return values, slopes[:, None], *(part.reshape(shape) for part in curvatures)

    @np.errstate(all="ignore")
    def sweep(self, coefficients: Array, block: Block) -> Array:
        """Return the gradient summed over the block, followed by the value, as one vector."""
        result = np.zeros(coefficients.size + 1)
        gradient = result[:-1].reshape(coefficients.shape)
        for tile in pieces(block, coefficients):
            values, slopes = _derivatives(self, coefficients, tile, "slope")
            result[-1] += values.sum()
            gradient[:, :-1] += slopes.T @ tile.features
            gradient[:, -1] += slopes.sum(axis=0)
        return result


def scores_of(block: Block, coefficients: Array) -> Array:
    """Return the m × K scores. If dense, they are in Fortran order, so that a sum over scores adds long vectors."""
    if block.layout != "dense":
        return np.asfortranarray(block.features @ coefficients[:, :-1].T + coefficients[:, -1])
    scores: Array = coefficients[:, :-1] @ block.features.T
    scores += coefficients[:, -1:]
    return scores.T


def pieces(block: Block, coefficients: Array) -> Iterable[Block]:
    """Split a block into tiles for products with X. A sparse one stays whole: slicing costs more than the product."""
    return block.tiles(sum(coefficients.shape) // 2 + 1) if block.layout == "dense" else [block]


@np.errstate(all="ignore")
def diagonal(loss: RowLoss, coefficients: Array, damping: float | None, block: Block) -> Array:
    """The diagonal of the Hessian, with each row's curvature made positive."""
    result = np.zeros(coefficients.shape)
    for tile in block.tiles(coefficients.shape[1] + len(coefficients)):
        values, slopes, curvatures = _derivatives(loss, coefficients, tile, "diagonal")
        curvatures = abs(curvatures) if damping is None else damped(values, slopes, abs(curvatures), damping)
        result[:, :-1] += curvatures.T @ _squared(tile)
        result[:, -1] += curvatures.sum(axis=0)
    return result.ravel()


@np.errstate(all="ignore")
def hessian(
    loss: RowLoss, coefficients: Array, damping: float | None, view: Array | None, bias: bool, block: Block
) -> Array:
    """Σⱼ Hⱼ ⊗ (xⱼ, 1)(xⱼ, 1)ᵀ, where each row's Hessian Hⱼ is `damped` unless the damping is None.

    A `view` puts other features in place of x: a vector picks some columns, and a matrix B gives Bᵀ(x, 1).
    Without a `bias`, the entries for the 1 may be left at zero.
    """
    count = len(coefficients)
    width = coefficients.shape[1] if view is None else view.shape[-1] + 1
    first, second = _pairs(count)
    grams: Array = np.zeros((len(first), width, width))
    for tile in block.tiles((width + count**2) // 3 + 1):
        values, slopes, curvatures = _derivatives(loss, coefficients, tile, "hessian")
        weights = curvatures.transpose(1, 2, 0)[first, second].astype(np.float64, copy=False)
        if damping is not None:
            weights[~np.isfinite(weights)] = 0
            weights[first == second] = damped(values, slopes, weights[first == second].T, damping).T
        features = _projected(tile.features, view)
        if tile.layout == "dense" and len(weights) > max(2, width // 3):
            _add_grams(grams, features, weights)
        else:
            for result, own in zip(grams, weights, strict=True):
                result[:-1, :-1] += gram(features, own)
                if bias:
                    result[-1] += np.append(own @ features, own.sum())
                    result[:, -1] = result[-1]
    if count == 1:
        return grams.reshape(width, width)
    result = np.empty((count, count, width, width))
    result[first, second] = result[second, first] = grams
    return result.transpose(0, 2, 1, 3).reshape(count * width, -1)


@np.errstate(all="ignore")
def sample(rate: float, block: Block) -> Block:
    """Draw an importance sample of about `rate` of the dense rows, weighted so that its loss estimates the total.

    A row is likelier the more it holds of some column's sum of squares, which keeps outliers and rare indicators in.
    """
    width = block.features.shape[1]
    column_squares, seen, parts = np.zeros(width), 0, []
    scratch = np.empty_like(block.features[: 2 * TILE // width + 1], dtype=np.float64, subok=False)
    for tile in block.cut(len(scratch)):
        squares = np.square(tile.features, out=scratch[: len(tile)], dtype=np.float64)
        column_squares += np.ones(len(tile)) @ squares
        seen += len(tile)
        parts.append(squares @ np.where(column_squares > 0, seen / width / column_squares, 0))
    prominence = np.concatenate(parts)  # 1 for a typical row
    chance = np.fmin(rate * (0.5 + prominence * (0.4 + 0.1 * prominence)), 1)
    kept = np.flatnonzero(np.random.default_rng(len(block)).random(len(block)) < chance)
    return Block(block.features[kept], tuple(column[kept] for column in block.columns), 1 / chance[kept])


_pairs = lru_cache(maxsize=16)(np.triu_indices)


def _derivatives(loss: RowLoss, coefficients: Array, tile: Block, order: Order) -> Sequence[Array]:
    scores = scores_of(tile, coefficients) if coefficients.any() else np.zeros((len(coefficients), len(tile))).T
    results = loss.by_scores(scores, tile.columns, order)
    return results if tile.multiplicity is None else tuple((part.T * tile.multiplicity).T for part in results)


def damped(values: Array, slopes: Array, curvatures: Array, damping: float) -> Array:
    """Return the curvatures along each score, raised so that flat pieces do not make the Hessian singular.

    A parabola with a row's value and slope has a curvature even where the loss has none. Each row gets the share
    `damping` of its own, as in reweighted least squares, and a trace of a typical one. A curvature that is not finite,
    as at the tip of |r|^1.5, counts as 0.
    """
    bending, steepness, height = abs(curvatures).sum(), abs(slopes).sum(), abs(values).sum()
    if not isfinite(bending):
        curvatures = np.where(np.isfinite(curvatures), curvatures, 0.0)
        bending = abs(curvatures).sum()
    if damping and height:
        curvatures = (
            curvatures + damping * slopes * (slopes.T / np.maximum(abs(values), _TRACE * height / len(values))).T
        )
    typical = float(bending + (steepness * (steepness / height) if height else steepness)) / slopes.size
    return curvatures + _TRACE * typical


def _squared(tile: Block) -> Any:
    return np.square(tile.features) if tile.layout == "dense" else tile.features.power(2)


def _projected(features: Any, view: Array | None) -> Any:
    if view is None:
        return features
    return features[:, view] if view.ndim == 1 else features @ view[:-1] + view[-1]


def gram(features: Any, weights: Array) -> Any:
    """Σⱼ hⱼ xⱼxⱼᵀ. BLAS halves the work of a product of a matrix with its own transpose."""
    if not isinstance(features, np.ndarray):
        return (features.T @ features.multiply(weights[:, None])).toarray()
    low, high = weights.min(), weights.max()
    if low == high:
        return low * (features.T @ features)
    if low < 0:
        return features.T @ (features * weights[:, None])
    scaled = features * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


def _add_grams(results: Array, features: Array, weights: Array) -> None:
    """Add Σⱼ hⱼ (xⱼ, 1)(xⱼ, 1)ᵀ for many rows h of weights, which share each product of two columns."""
    columns = np.vstack([features.T, np.ones(len(features))]).copy(order="C")
    if not np.ptp(weights, axis=1).any():  # as where all scores are zero
        results += np.multiply.outer(weights[:, 0], columns @ columns.T)
        return
    for k, column in enumerate(columns):
        results[:, k, k:] += weights @ (columns[k:] * column).T
        results[:, k:, k] = results[:, k, k:]

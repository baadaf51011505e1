"""What generated code calls, beyond NumPy and SciPy. `derive export` copies the functions that it needs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, special

from derive.training.problem import Array


def softplus(z: Array) -> Any:
    """log(1 + e^z), without overflow."""
    return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))


def logcosh(z: Array) -> Any:
    """log cosh z, without overflow, and accurate near 0."""
    size = np.abs(z)
    near = np.minimum(size, 20)
    return np.log1p(2 * np.sinh(near / 2) ** 2) + (size - near)


def mills(z: Array) -> Any:
    """The normal density over the normal distribution function, accurate in both tails."""
    return np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))


def logsumexp(z: Array, axis: int | tuple[int, ...] | None = None) -> Any:
    """log of the sum of e^z, without overflow."""
    top = z.max(axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0)
    return np.log(np.exp(z - top).sum(axis)) + top.squeeze(axis)


def gather(values: Array, *positions: Array) -> Any:
    """The entries at the positions. One that is out of range, which the formula ignores, reads the nearest entry."""
    index = np.ravel_multi_index([np.asarray(position, dtype=np.intp) for position in positions], values.shape, "clip")
    return values.take(index)


def scatter(values: Array, positions: Array, size: int) -> Any:
    """For each position below `size`, the sum of the rows that have it."""
    sums = np.zeros((size, *values.shape[1:]))
    inside = (positions >= 0) & (positions < size) & (positions % 1 == 0)
    np.add.at(sums, positions[inside].astype(np.intp), values[inside])
    return sums


def contract(subscripts: str, *operands: Array) -> Any:
    """A sum of products, taken pair by pair if it is large enough to repay the planning."""
    is_large = max(operand.size for operand in operands) > 500
    return np.einsum(subscripts, *operands, optimize=is_large and ("greedy", 2**62))


def inv(matrix: Array) -> Any:
    """The inverse, or nan if there is none."""
    return solve(matrix, np.eye(matrix.shape[-1]))


def solve(matrix: Array, right: Array) -> Any:
    """The inverse of the matrix times the right side, or nan if there is no inverse."""
    try:
        return np.linalg.solve(matrix, right)
    except np.linalg.LinAlgError:
        return matrix @ right * np.nan


# Each comes after those that it calls.
HELPERS: tuple[Callable[..., Any], ...] = (softplus, logcosh, mills, logsumexp, gather, scatter, contract, solve, inv)
NAMESPACE = {"np": np, "linalg": linalg, "special": special} | {helper.__name__: helper for helper in HELPERS}

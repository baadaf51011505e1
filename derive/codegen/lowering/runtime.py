"""What generated code calls, beyond NumPy and SciPy. `derive export` copies the functions that it needs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, special

from derive.arrays import Array


def softplus(z: Array) -> Any:
    """log(1 + e^z), without overflow."""
    return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))


def log_softplus(z: Array, value: Array) -> Any:
    """The logarithm of the value of softplus at z, which is z where that value would underflow."""
    return np.log(np.maximum(value, np.exp(-40))) + np.minimum(z + 40, 0)


def log_gumbel(z: Array) -> Any:
    """log(1 − exp(−e^z)), which is z where e^z would underflow."""
    return np.log(-np.expm1(-np.exp(np.clip(z, -40, 40)))) + np.minimum(z + 40, 0)


def logcosh(z: Array) -> Any:
    """log cosh z, without overflow, and accurate near 0."""
    size = np.abs(z)
    near = np.minimum(size, 20)
    return np.log1p(2 * np.sinh(near / 2) ** 2) + (size - near)


def mills(z: Array) -> Any:
    """The normal density over the normal distribution function, accurate in both tails."""
    return np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))


def gaussian_over(z: Array, own: Array, top: Array) -> Any:
    """exp(−z²/2 − top), given own = log Φ(z) ≤ top. Mills' ratio is dearer, and keeps the digits far in a tail."""
    if np.all(top > -100):
        return np.exp(-0.5 * z * z - top)
    return np.sqrt(2 * np.pi) * mills(z) * np.exp(own - top)


def largest(z: Array, axis: int | tuple[int, ...] | None = None) -> Any:
    """What to subtract from exponents so that none overflows: their maximum, or 0 if that is not finite."""
    top = (np.asfortranarray(z) if z.shape[-1] < 16 else z).max(axis)  # NumPy is slow along short rows
    return np.where(np.isfinite(top), top, 0)


def running_largest(order: Array, counts: Array, z: Array) -> Any:
    """For each count, `largest` of that many exponents, taken in the order."""
    top = np.append(0, np.maximum.accumulate(z[order]))[counts]
    return np.where(np.isfinite(top), top, 0)


def running_sum(order: Array, counts: Array, values: Array, inner: Array, outer: Array) -> Any:
    """For each count, the sum of values · exp(inner + outer) over that many columns, taken in the order."""
    values, inner = values[..., order], inner[order]
    tops = np.maximum.accumulate(np.maximum(inner, -1e300))
    sums, scales = np.zeros((*values.shape[:-1], len(order) + 1)), np.full(len(order) + 1, -np.inf)
    stops = 1 + np.flatnonzero(np.diff(tops // 300, append=np.inf))  # so that no stretch underflows at its own scale
    for start, stop in zip([0, *stops], stops, strict=False):
        scale = scales[start + 1 : stop + 1] = tops[stop - 1]
        terms = values[..., start:stop] * np.exp(inner[start:stop] - scale)
        sums[..., start + 1 : stop + 1] = terms.cumsum(-1) + sums[..., [start]] * np.exp(scales[start] - scale)
    return sums[..., counts] * np.exp(scales[counts] + outer)


def raised(base: Array, exponent: int) -> Any:
    """A whole power by repeated squaring, which is many times faster than NumPy's."""
    if exponent == 1:
        return 1.0 * base
    half = raised(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def only(condition: Array, values: Array) -> Any:
    """The values where the condition holds, and 0 elsewhere. Multiplying bits clears nan too, and never branches."""
    return (np.asarray(values, dtype=np.float64).view(np.int64) * condition).view(np.float64)


def gather(values: Array, *positions: Array) -> Any:
    """The entries or rows at the positions. One that is out of range, which the formula ignores, reads the nearest."""
    leading, rest = values.shape[: len(positions)], values.shape[len(positions) :]
    index = np.ravel_multi_index([np.asarray(position, dtype=np.intp) for position in positions], leading, "clip")
    return values.reshape(-1, *rest).take(index, axis=0)


def scatter(values: Array, positions: Array, size: int) -> Any:
    """For each position below `size`, the sum of the rows that have it."""
    inside = (positions >= 0) & (positions < size) & (positions == np.floor(positions))
    width = np.prod(values.shape[1:], dtype=np.intp)
    places = np.where(inside, positions, size).astype(np.intp)[:, None] * width + np.arange(width)
    sums = np.bincount(places.ravel(), values.ravel(), minlength=size * width)
    return sums[: size * width].reshape(size, *values.shape[1:])


def distances(left: Array, right: Array) -> Any:
    """The squared distance from each row of one matrix to each row of another."""
    from scipy.spatial.distance import cdist  # slow to import, and seldom needed

    return cdist(left, right, "sqeuclidean")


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
HELPERS: tuple[Callable[..., Any], ...] = (
    softplus, log_softplus, log_gumbel, logcosh, mills, gaussian_over, largest, running_largest, running_sum, raised,
    only, gather, scatter, distances, contract, solve, inv,
)  # fmt: skip
NAMESPACE = {"np": np, "linalg": linalg, "special": special} | {helper.__name__: helper for helper in HELPERS}

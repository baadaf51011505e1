"""Linear algebra on arrays of high-precision numbers."""

from collections.abc import Callable
from typing import Any

import gmpy2
import numpy as np
from mpmath import mp

from derive.errors import DeriveError
from derive.evaluate.numeric import reals
from derive.evaluate.numeric.reals import ONE, ZERO, Undefined, Value, array, entries, entrywise, largest, real, tiny


def matrix(value: Value) -> Value:
    """A vector as a column, and a scalar as 1 × 1."""
    value = np.asarray(value, dtype=object)
    if value.ndim > 2:
        raise DeriveError("an array with more than two axes is used as a matrix")
    return value.reshape((*value.shape, 1, 1)[:2])


def squeezed(value: Value, rank: int) -> Value:
    """The reverse of `matrix`."""
    return value.reshape(value.shape[:rank])[()]


def square(value: Value) -> Value:
    value = matrix(value)
    if value.shape[0] != value.shape[1]:
        raise Undefined("a matrix is not square")
    return value


def identity(size: int) -> Value:
    return diagonal(np.full(size, ONE, dtype=object))


def diagonal(value: Value) -> Value:
    if np.ndim(value) != 1:
        return value.diagonal() if np.ndim(value) else value
    return np.where(np.eye(len(value), dtype=bool), value, ZERO)


def diagonal_part(value: Value) -> Value:
    return np.where(np.equal(*np.indices(matrix(value).shape)), value, ZERO) if np.ndim(value) == 2 else value


def product(*factors: Value) -> Value:
    result = matrix(factors[0])
    for factor in map(matrix, factors[1:]):
        if result.shape[1] != factor.shape[0]:
            raise DeriveError(f"matrices of shapes {result.shape} and {factor.shape} cannot be multiplied")
        result = result.dot(factor)
    return result


def blocks(rows: list[list[Value]]) -> Value:
    try:
        return np.block([[matrix(cell) for cell in row] for row in rows])
    except ValueError:
        raise DeriveError("the blocks of a matrix do not fit") from None


def norm(value: Value, order: Value) -> Value:
    if order == reals.INFINITY:
        return largest(value)
    if order == 0:
        return sum((ONE for entry in entries(value) if entry), ZERO)
    total = sum((abs(entry) ** order for entry in entries(value)), ZERO)
    return gmpy2.sqrt(total) if order == 2 else reals.power(total, 1 / order)


def _eliminate(value: Value, columns: int) -> tuple[Value, list[Value]]:
    """Gauss-Jordan elimination on the leading columns: the reduced matrix, and the pivots, negated at each swap."""
    rows = value.copy()
    pivots: list[Value] = []
    negligible = tiny(0.75) * largest(value[:, :columns])
    for column in range(columns):
        top = len(pivots)
        best = max(range(top, len(rows)), key=lambda row: abs(rows[row, column]), default=None)
        if best is None or abs(rows[best, column]) <= negligible:
            continue
        pivots.append(rows[best, column] if best == top else -rows[best, column])
        leading = rows[best] / rows[best, column]
        rows[best] = rows[top]
        rows -= np.outer(rows[:, column], leading)
        rows[top] = leading
    return rows, pivots


def rank(value: Value) -> int:
    return len(_eliminate(matrix(value), matrix(value).shape[1])[1])


def determinant(value: Value) -> Value:
    value = square(value)
    _, pivots = _eliminate(value, len(value))
    return np.prod(array([ONE, *pivots])) if len(pivots) == len(value) else ZERO


def inverse(value: Value) -> Value:
    value = square(value)
    reduced, pivots = _eliminate(np.hstack([value, identity(len(value))]), len(value))
    if len(pivots) < len(value):
        raise Undefined("a matrix is singular")
    return reduced[:, len(value) :]


def _pseudoinverse(value: Value) -> Value:
    """A⁺ = Rᵀ (Cᵀ C)⁻¹ Cᵀ, where the rows of R are a basis for those of A, and C = A Rᵀ."""
    value = matrix(value)
    reduced, pivots = _eliminate(value, value.shape[1])
    if not pivots:
        return value.T
    basis = reduced[: len(pivots)].T
    image = product(value, basis)
    return product(basis, inverse(product(image.T, image)), image.T)


def _power(value: Value, exponent: Value) -> Value:
    value = square(value)
    if np.ndim(exponent):
        raise Undefined("an exponent that is not a scalar")
    if not gmpy2.is_integer(exponent):
        if not has("symmetric", value):
            raise Undefined("a fractional power of a matrix that is not symmetric")
        spectrum, vectors = (_from_mpmath(part) for part in _in_mpmath(mp.eigsy, value))
        return product(vectors * spectrum.T**exponent, vectors.T)
    base = value if exponent >= 0 else inverse(value)
    return np.linalg.matrix_power(base, abs(reals.integer(exponent))) + ZERO


def _in_mpmath(function: Callable[..., Any], value: Value, **options: bool) -> Any:
    with mp.workprec(reals.bits()):
        return function(mp.matrix(entrywise(reals.to_mpmath, matrix(value)).tolist()), **options)


def _from_mpmath(value: Any) -> Value:
    return entrywise(real, array(value.tolist()))


def _eigenvalues(value: Value) -> Value:
    if has("symmetric", square(value)):
        return _descending(_from_mpmath(_in_mpmath(mp.eigsy, value, eigvals_only=True)))
    spectrum = _in_mpmath(mp.eig, value, right=False)
    if any(abs(real(root.imag)) > tiny(0.5) for root in spectrum):
        raise Undefined("an eigenvalue is not real")
    return _descending(array([real(root.real) for root in spectrum]))


def _descending(value: Value) -> Value:
    return array(sorted(entries(value), reverse=True))


def _exponential(value: Value) -> Value:
    gmpy2.exp(largest(value))  # overflows where the series would be too long
    return _from_mpmath(_in_mpmath(mp.expm, square(value)))


def _logarithm(value: Value) -> Value:
    """The principal logarithm, which is real unless an eigenvalue is 0 or negative."""
    value = square(value)
    if rank(value) < len(value):
        raise Undefined("a singular matrix has no logarithm")
    spectrum = np.linalg.eigvals((value / largest(value)).astype(float))
    if any(abs(np.angle(spectrum)) > np.pi - 1e-3):  # rounding moves a repeated eigenvalue off the axis
        raise Undefined("a matrix with a negative eigenvalue has no principal logarithm")
    return _from_mpmath(_in_mpmath(mp.logm, value).apply(mp.re))


OPAQUE: dict[str, Callable[..., Value]] = {
    "pseudoinverse": _pseudoinverse,
    "power": _power,
    "exponential": _exponential,
    "logarithm": _logarithm,
    "rank": lambda value: real(rank(value)),
    "kronecker": lambda left, right: np.kron(matrix(left), matrix(right)),
    "vec": lambda value: matrix(value).T.ravel(),
    "singular values": lambda value: _descending(_from_mpmath(_in_mpmath(mp.svd_r, value, compute_uv=False))),
    "eigenvalues": _eigenvalues,
}


def defect(quality: str, value: Value) -> Value:
    """Return the residual of the equation in a quality, such as A − Aᵀ for symmetry. It is zero where that holds."""
    if quality in ("symmetric", "positive definite", "positive semidefinite"):
        return square(value) - square(value).T
    if quality in ("orthogonal", "orthonormal columns"):
        value = square(value) if quality == "orthogonal" else matrix(value)
        return product(value.T, value) - identity(value.shape[1])
    if quality == "diagonal":
        return value - diagonal_part(value)
    return norm(value, 2 * ONE) - 1 if quality == "unit" else array([])


def curvatures(value: Value) -> list[Value]:
    """Return the values of the quadratic form along its principal axes, which are found in floats."""
    value = square(value)
    _, axes = np.linalg.eigh(((value + value.T) / (largest(value) or ONE)).astype(float))
    return [axis.dot(value).dot(axis) for axis in axes.T.astype(object)]


def has(quality: str, value: Value) -> bool:
    rounding = tiny(0.75) * (1 + largest(value))
    if largest(defect(quality, value)) > rounding:
        return False
    if quality in ("positive definite", "positive semidefinite"):
        shift = rounding if quality == "positive semidefinite" else -rounding
        return _is_definite(square(value) + shift * identity(len(square(value))))
    if quality in ("invertible", "full rank"):
        return bool(rank(value) == (max if quality == "invertible" else min)(matrix(value).shape))
    return quality != "integer" or all(map(gmpy2.is_integer, entries(value)))


def _is_definite(value: Value) -> bool:
    """Whether a symmetric matrix is positive definite: each Schur complement starts with a positive entry."""
    while len(value) and value[0, 0] > 0:
        value = value[1:, 1:] - np.outer(value[1:, 0], value[0, 1:]) / value[0, 0]
    return not len(value)

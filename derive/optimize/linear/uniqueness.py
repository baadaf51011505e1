"""Test whether the minimum of a sum over rows is unique. It is not with collinear columns, or on a flat piece.

The solver's last Hessian settles most cases at no further cost.
"""

import numpy as np

from derive.arrays import Array, Vector
from derive.optimize.linear.hessian_policy import HessianLevel, HessianPolicy
from derive.optimize.linear.rowsum import RowSum
from derive.optimize.problem import Point

_LARGEST = 4000  # parameters in a dense Hessian
_NEAR_ZERO = 1e-8  # an eigenvalue of a Hessian with unit diagonal that may stand for zero
_NULL = 1e-22  # the same for a curvature that is computed afresh from the data
_MOST_TRIED = 8  # directions, one by one, where kinks may block some


def level_shift(problem: RowSum, policy: HessianPolicy, point: Point) -> Vector | None:
    """Return a direction along which the loss stays minimal, if any. `policy` may be of the smoothed loss."""
    if policy.problem is problem and _is_well_conditioned(policy, point):
        return None
    among = _unpenalised(problem, point)
    if not len(among):
        return None
    if len(among) > _LARGEST:
        return _evident_shift(policy.problem, point.theta, among)
    basis = _null_space(policy, point.theta, among)
    if not basis.size:
        return None
    mixed = basis @ np.random.default_rng(0).standard_normal(basis.shape[1])
    if problem.penalty.l1 is None and policy.problem is problem:
        return mixed
    if _is_level(problem, point, mixed):
        return mixed
    flat = [direction for direction in _echelon(basis).T[:_MOST_TRIED] if _is_level(problem, point, direction)]
    return np.abs(flat).sum(axis=0) if flat else None


def _is_well_conditioned(policy: HessianPolicy, point: Point) -> bool:
    """Return whether the solver's Hessian is far from singular, other than by the damping of flat pieces."""
    problem, metric = policy.problem, policy.metric
    if not metric.condition < 1 / _NEAR_ZERO:
        return False
    if problem.is_quadratic or not problem.loss.is_piecewise:
        return True
    natural = abs(point.value) / (point.theta.dot(point.theta) or 1)  # at a loss of 0, every row may have left its bend
    return bool(1e-6 * max(metric.diagonal.max(), natural) < metric.diagonal.min() < 1e12 * natural)


def _unpenalised(problem: RowSum, point: Point) -> Array:
    """Return the parameters that neither a squared penalty nor the kink of an L1 penalty holds in place."""
    is_free, l1 = problem.penalty.l2 <= 0, problem.penalty.l1
    if l1 is not None:
        is_free &= (point.theta != 0) | (abs(point.gradient) >= (1 - 1e-7) * l1)
    return is_free.nonzero()[0]


def _evident_shift(problem: RowSum, theta: Vector, among: Array) -> Vector:
    """Find a flat direction without a Hessian: parameters of zero curvature, or all if they outnumber the scores."""
    shift, is_wide = np.zeros(len(theta)), len(among) > problem.data.count * problem.embedding.shape[0]
    shift[among] = is_wide or problem.diagonal(theta)[among] == 0
    return shift


def _null_space(policy: HessianPolicy, theta: Vector, among: Array) -> Array:
    """Return a basis of the directions without curvature."""
    problem, metric = policy.problem, policy.metric
    is_current = problem.is_quadratic or not problem.loss.is_piecewise  # other pieces may hold by now
    if is_current and metric.flat is not None:
        return _unscaled(metric.flat, _scale(metric.diagonal))
    hessian = metric.hessian_among(among) if is_current else None
    if hessian is None or (policy.level is HessianLevel.SAMPLE and _is_sample_singular(policy, hessian, among)):
        hessian = problem.hessian(theta, among=among)
    scale, vectors = _near_null_vectors(hessian)
    basis = np.zeros((len(theta), vectors.shape[1]))
    if not vectors.size:
        return basis
    basis[among] = vectors / scale
    if problem.embedding.shape[0] == 1:  # the Hessian cannot tell a poor condition from a singularity
        values, turn = np.linalg.eigh(problem.hessian_in_basis(basis, theta))
        vectors = vectors @ turn[:, abs(values) <= _NULL + 1e-14 * abs(values).max()]
    basis = np.zeros((len(theta), vectors.shape[1]))
    basis[among] = _unscaled(vectors, scale)
    return basis


def _unscaled(vectors: Array, scale: Array) -> Array:
    """Convert orthonormal vectors to the parameters' own units, zeroing the entries that are rounding error."""
    return np.where(np.linalg.norm(vectors, axis=1, keepdims=True) > 1e-7, vectors / scale, 0)


def _is_sample_singular(policy: HessianPolicy, hessian: Array, among: Array) -> bool:
    """Return whether a sample of the rows leaves directions flat, beyond those that shift all scores of a row alike."""
    count = policy.problem.embedding.shape[0]
    return bool(_near_null_vectors(hessian)[1].shape[1] > (len(among) // count if count > 1 else 0))


def _near_null_vectors(hessian: Array) -> tuple[Array, Array]:
    """Return the scale that gives the Hessian a unit diagonal, and then the eigenvectors of its tiny eigenvalues."""
    scale = _scale(abs(hessian.diagonal()))
    scaled = hessian / scale / scale.T
    scaled.flat[:: len(scaled) + 1] -= _NEAR_ZERO
    try:
        np.linalg.cholesky(scaled)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(np.nan_to_num(scaled, posinf=0, neginf=0))
        return scale, vectors[:, abs(values + _NEAR_ZERO) <= _NEAR_ZERO]
    return scale, scaled[:, :0]


def _scale(diagonal: Vector) -> Array:
    return np.sqrt(np.where(diagonal > 0, diagonal, 1))[:, None]


def _echelon(basis: Array) -> Array:
    """Return a basis of the same space in which each vector moves few parameters."""
    from scipy.linalg import qr

    pivots = qr(basis.T, mode="r", pivoting=True)[1][: basis.shape[1]]
    reduced = np.linalg.solve(basis[pivots].T, basis.T).T
    return np.where(abs(reduced) > 1e-9, reduced, 0)


def _is_level(problem: RowSum, point: Point, direction: Vector) -> bool:
    """Return whether the loss is constant for a short distance along the direction or its opposite."""
    unit = direction / abs(direction).max() * (abs(point.theta[direction != 0]).max() or 1)
    highest = point.value + 1e-13 * abs(point.value)
    moves = (sign * distance * unit for distance in (1e-2, 1e-4, 1e-6) for sign in (1, -1))
    return any(problem.at(point.theta + move).value <= highest for move in moves)

"""Sums of squares: find the residuals in a loss, derive their Jacobian, and solve with it.

Working with the Jacobian, and not with the Hessian, keeps the digits that squaring its condition number would lose.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from derive.analysis.summands import Summand
from derive.arrays import Array, Vector
from derive.calculus.differentiate import derivative
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free, names, reserve, unfold
from derive.optimize.lowered_problem import LoweredProblem
from derive.optimize.solvers.task import Budget, Task

LARGEST_JACOBIAN = 10**7  # entries
MOST_EVALUATIONS = 5000
WORK = 5 * 10**8  # in all, at rows × columns² for each evaluation; Newton's method takes over from there


@dataclass(frozen=True)
class Residual:
    """A scalar formula in some indices, each with its range."""

    body: Formula
    indices: tuple[tuple[Symbol, n.Range], ...] = ()

    def array(self) -> Formula:
        formula = self.body
        for index, axis in reversed(self.indices):
            formula = n.Array(formula, index, axis)
        return formula

    def spread(self, formula: Formula, *avoid: Formula) -> "Residual":
        """Return an entry of the formula as a residual, with a fresh index for each axis appended to these indices."""
        taken = names(self.array(), formula, *avoid)
        added = [(reserve(taken), axis) for axis in formula.shape]
        body = n.Entry(formula, tuple(index for index, _ in added)) if added else formula
        return Residual(body, (*self.indices, *added))

    def by(self, parameter: Symbol) -> Formula:
        """The Jacobian, with the parameter's axes last."""
        variable = self.spread(parameter)
        return Residual(derivative(self.body, variable.body), variable.indices).array()


@lru_cache(maxsize=256)
def residuals(objective: Objective) -> tuple[Residual, ...]:
    """Return formulas whose squares add up to the loss, up to a constant; () if it is not a sum of squares."""

    def is_atom(part: Formula) -> bool:
        return not objective.varies(part) or _square_root(part) is not None

    def find(whole: Summand) -> Iterator[Residual | None]:
        for core, factors, sums in whole.split(objective.varies, is_atom):
            if not objective.varies(core):
                continue
            if (root := _square_root(core)) is None:
                yield from find(Summand(opened, factors, sums)) if (opened := unfold(core)) != core else [None]
            elif any(a.index.name in free(b.range.first + b.range.last) for a, b in combinations(sums, 2)):
                yield None  # the residuals of a triangular sum form no array
            else:
                weight = n.multiply([*factors, *(n.Indicator(own.where) for own in sums if own.where)])
                residual = Residual(weight, tuple((own.index, own.range) for own in sums)).spread(root)
                yield Residual(n.call("sqrt", weight) * residual.body, residual.indices)

    found = list(find(Summand(objective.body)))
    return () if None in found else tuple(filter(None, found))


def _square_root(formula: Formula) -> Formula | None:
    """r, if the formula is the sum of the squares of r's entries."""
    match formula:
        case n.Pow(n.Norm(root, n.TWO) | n.Call("abs", (root,)) | root, n.TWO):
            return root
        case n.Dot(root, other) | n.Mul((root, other)) | n.MatMul((n.Transpose(root), other)) if root == other:
            return root
    return None


@lru_cache(maxsize=256)
def _jacobians(objective: Objective) -> tuple[Formula, ...]:
    return tuple(residual.by(parameter) for residual in residuals(objective) for parameter in objective.parameters)


class Squares:
    """The residuals of a loss and their Jacobian, as functions of the flat parameters."""

    def __init__(self, problem: LoweredProblem) -> None:
        self._problem = problem
        self._residuals = problem.compiled(*(residual.array() for residual in residuals(problem.objective)))

    def residuals(self, theta: Vector) -> Vector:
        return np.concatenate(self._residuals(self._problem.at(theta)), axis=None, dtype=np.float64)

    def jacobian(self, theta: Vector) -> Array:
        blocks = iter(self._problem.compiled(*_jacobians(self._problem.objective))(self._problem.at(theta)))
        widths = [part.stop - part.start for part in self._problem.layout.slices.values()]
        rows = [[np.reshape(next(blocks), (-1, width)) for width in widths] for _ in residuals(self._problem.objective)]
        return np.vstack([np.hstack(row, dtype=np.float64) for row in rows])

    def suits(self, theta: Vector) -> bool:
        """Return whether no weight is negative and the Jacobian is small enough to factorise."""
        values = self.residuals(theta)
        return bool(values.size * theta.size <= LARGEST_JACOBIAN and np.isfinite(values).all())

    def is_linear(self) -> bool:
        return not any(map(self._problem.objective.varies, _jacobians(self._problem.objective)))


def solve_directly(squares: Squares, theta: Vector) -> Vector:
    """Linear least squares by the singular values of the scaled Jacobian, refined once."""
    jacobian = squares.jacobian(theta)
    scale = np.abs(jacobian).max(axis=0)
    scale[scale == 0] = 1
    for _ in range(2):
        theta = theta - np.linalg.lstsq(jacobian / scale, squares.residuals(theta))[0] / scale
    return theta


def trust_region(squares: Squares, task: Task, budget: Budget) -> Vector:
    """SciPy's Gauss-Newton trust region, with tolerances at the level of rounding."""
    from scipy import optimize  # slow to import

    visited: list[Vector] = []
    theta, values = task.start, squares.residuals(task.start)
    unit = np.abs(values).max() or 1

    def jacobian(point: Vector) -> Array:
        """Return the scaled Jacobian and count an iteration: SciPy calls this once at each accepted point."""
        matrix = squares.jacobian(point) / unit
        if not np.isfinite(matrix).all():
            raise StopIteration
        if visited:
            budget.note(task.problem.value(point))
        visited.append(point.copy())
        if budget.is_spent or budget.is_crawling(len(visited)):
            raise StopIteration
        return matrix

    with suppress(StopIteration):
        optimize.least_squares(
            lambda point: squares.residuals(point) / unit,
            theta,
            jacobian,
            bounds=(task.bounds.lower, task.bounds.upper),
            ftol=1e-15,
            xtol=1e-15,
            gtol=None,
            max_nfev=min(MOST_EVALUATIONS, max(100, WORK // (values.size * theta.size**2))),
        )
    return visited[-1] if visited else theta

"""Symmetry and semidefiniteness of matrices, from sums, nonnegative multiples, inverses and congruences Bᵀ C B."""

from collections.abc import Sequence
from typing import Protocol

import sympy as sp

from derive.algebra.arithmetic import rational
from derive.analysis.intervals import NONNEGATIVE, POSITIVE, REALS, Interval
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import children

_DEFINITE: tuple[n.Quality, ...] = ("positive definite", "positive semidefinite")


class Knowledge(Protocol):
    """The facts, and what they say about the signs of scalars."""

    facts: tuple[Formula, ...]

    def is_always(self, formula: Formula, relation: n.Relation) -> bool: ...


def chain(formula: Formula) -> tuple[list[Formula], list[Formula]]:
    """A product of matrices and vectors as its scalar factors and the others. A transpose is taken factor by factor."""
    match formula:
        case n.Neg(operand):
            scalars, matrices = chain(operand)
            return [-n.ONE, *scalars], matrices
        case n.Div(numerator, denominator) if not denominator.shape:
            scalars, matrices = chain(numerator)
            return [*scalars, 1 / denominator], matrices
        case n.Mul(factors) if len(arrays := [factor for factor in factors if factor.shape]) == 1:
            scalars, matrices = chain(arrays[0])
            return [*(factor for factor in factors if not factor.shape), *scalars], matrices
        case n.Dot(left, right):
            return chain(n.MatMul((n.Transpose(left), right)))
        case n.MatMul(factors):
            parts = [chain(factor) for factor in factors]
            return [scalar for part in parts for scalar in part[0]], [matrix for part in parts for matrix in part[1]]
        case n.Transpose(operand):
            scalars, matrices = chain(operand)
            return scalars, [transposed(matrix) for matrix in reversed(matrices)]
    return [], [formula]


def transposed(matrix: Formula) -> Formula:
    return matrix.operand if isinstance(matrix, n.Transpose) else n.Transpose(matrix)


def congruence(matrices: Sequence[Formula], signs: Knowledge) -> tuple[Sequence[Formula], Sequence[Formula]]:
    """The factors of B and of C, with B as long as possible, where the product is Bᵀ C B."""
    depth = 0
    while 2 * depth + 1 < len(matrices) and _mirror(matrices[depth], matrices[-1 - depth], signs):
        depth += 1
    return matrices[len(matrices) - depth :], matrices[depth : len(matrices) - depth]


def _mirror(left: Formula, right: Formula, signs: Knowledge) -> bool:
    return left == transposed(right) or (left == right and is_symmetric(left, signs))


def is_symmetric(matrix: Formula, signs: Knowledge) -> bool:
    if any(n.Has(matrix, quality) in signs.facts for quality in ("symmetric", "diagonal", *_DEFINITE)):
        return True
    match matrix:
        case n.Named(_, part) | n.Inverse(part) | n.Transpose(part):
            return is_symmetric(part, signs)
        case n.Add(terms):
            return all(
                is_symmetric(term, signs) or terms.count(transposed(term)) == terms.count(term) for term in terms
            )
        case n.Sum(body):
            return is_symmetric(body, signs)
        case n.Grid(rows):
            return rows == tuple(zip(*rows, strict=True)) and not any(cell.shape for row in rows for cell in row)
        case n.Identity() | n.Diag():
            return len(matrix.shape) == 2
    matrices = chain(matrix)[1]
    middle = congruence(matrices, signs)[1]
    return matrices != [matrix] and (not middle or (len(middle) == 1 and is_symmetric(middle[0], signs)))


def is_semidefinite(matrix: Formula, signs: Knowledge, strictly: bool = False) -> bool:
    """Whether the matrix is symmetric with no negative eigenvalue or, if `strictly`, with positive ones only."""
    relation: n.Relation = ">" if strictly else ">="
    if any(n.Has(matrix, quality) in signs.facts for quality in (_DEFINITE[:1] if strictly else _DEFINITE)):
        return True
    match matrix:
        case n.Named(_, part) | n.Transpose(part):
            return is_semidefinite(part, signs, strictly)
        case n.Inverse(part):
            return is_semidefinite(part, signs)
        case n.Add(terms):
            each = all(is_semidefinite(term, signs) for term in terms)
            return each and any(is_semidefinite(term, signs, strictly) for term in terms)
        case n.Sum(body):
            return not strictly and is_semidefinite(body, signs)
        case n.Identity():
            return True
        case n.Grid(rows) if is_symmetric(matrix, signs) and None not in map(rational, children(matrix)):
            numbers = sp.Matrix([list(map(rational, row)) for row in rows])
            return bool(numbers.is_positive_definite if strictly else numbers.is_positive_semidefinite)
        case n.Diag(entries) if len(entries.shape) == 1:
            return signs.is_always(entries, relation)
        case _ if n.Has(matrix, "diagonal") in signs.facts:
            return not strictly and signs.is_always(matrix, ">=")
    scalars, matrices = chain(matrix)
    if matrices == [matrix] or not signs.is_always(n.multiply(scalars), relation):
        return False
    if strictly:
        return len(matrices) == 1 and is_semidefinite(matrices[0], signs, strictly)
    return _is_gram(matrices, signs)


def _is_gram(matrices: Sequence[Formula], signs: Knowledge) -> bool:
    middle = congruence(matrices, signs)[1]
    return not middle or (len(middle) == 1 and is_semidefinite(middle[0], signs))


def is_square(formula: Formula, signs: Knowledge) -> bool:
    """Whether an inner product or a trace is ≥ 0 as uᵀ C u is, or the trace of two semidefinite matrices."""
    scalars, matrices = chain(formula.operand if isinstance(formula, n.Trace) else formula)
    if formula.shape or not signs.is_always(n.multiply(scalars), ">="):
        return False
    if isinstance(formula, n.MatMul):
        return _is_gram(matrices, signs)
    turns = [matrices[start:] + matrices[:start] for start in range(len(matrices))]
    halves = ((turn[:cut], turn[cut:]) for turn in turns for cut in range(len(turn)))
    return any(_is_gram(left, signs) and _is_gram(right, signs) for left, right in halves)


def side(matrix: Formula, signs: Knowledge) -> Interval:
    """Where the eigenvalues lie, and with them the determinant and the diagonal."""
    if not is_semidefinite(matrix, signs):
        return REALS
    return POSITIVE if is_semidefinite(matrix, signs, strictly=True) else NONNEGATIVE

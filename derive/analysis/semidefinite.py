"""Symmetry and semidefiniteness of matrices, from sums, nonnegative multiples, inverses and congruences Bᵀ C B."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import sympy as sp

from derive.analysis.facts import Facts
from derive.analysis.intervals import NONNEGATIVE, POSITIVE, REALS, Interval
from derive.formula import nodes as n
from derive.formula.linear_combination import rational
from derive.formula.nodes import Formula
from derive.formula.tree import children


class Knowledge(Protocol):
    """The facts, and what they say about the signs of scalars."""

    facts: Facts

    def is_always(self, formula: Formula, relation: n.Relation) -> bool: ...


def chain(formula: Formula) -> tuple[list[Formula], list[Formula]]:
    """Split a matrix product into its scalar factors and its other factors, with transposes taken factor by factor."""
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


def congruence(
    matrices: Sequence[Formula], facts: Iterable[Formula] = ()
) -> tuple[Sequence[Formula], Sequence[Formula]]:
    """Write the product as Bᵀ C B with B as long as possible, and return the factors of B and those of C."""
    depth = 0
    while 2 * depth + 1 < len(matrices) and _are_transposes(matrices[depth], matrices[-1 - depth], facts):
        depth += 1
    return matrices[len(matrices) - depth :], matrices[depth : len(matrices) - depth]


def _are_transposes(left: Formula, right: Formula, facts: Iterable[Formula]) -> bool:
    return left == transposed(right) or (left == right and is_symmetric(left, facts))


def is_symmetric(matrix: Formula, facts: Iterable[Formula]) -> bool:
    """Whether the matrix is symmetric, by the facts or by the way in which it is built."""
    facts = Facts(facts)
    if facts.has(matrix, "symmetric"):
        return True
    if len(matrix.shape) != 2:
        return False
    parts = [part for part in children(matrix) if part.shape]
    match matrix:
        case n.Named() | n.Inverse() | n.Transpose() | n.Neg() | n.Mul() | n.Div() | n.Sum():
            return all(is_symmetric(part, facts) for part in parts)
        case n.Add():
            return all(
                is_symmetric(part, facts) or parts.count(transposed(part)) == parts.count(part) for part in parts
            )
        case n.Grid(rows):
            return rows == tuple(zip(*rows, strict=True)) and not parts
        case n.MatMul():
            middle = congruence(chain(matrix)[1], facts)[1]
            return len(middle) <= 1 and all(is_symmetric(part, facts) for part in middle)
    return isinstance(matrix, n.Identity | n.Diag)


def is_semidefinite(matrix: Formula, signs: Knowledge, strictly: bool = False) -> bool:
    """Whether the matrix is symmetric with no negative eigenvalue or, if `strictly`, with positive ones only."""
    relation: n.Relation = ">" if strictly else ">="
    if signs.facts.has(matrix, "positive definite" if strictly else "positive semidefinite"):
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
        case n.Grid(rows) if is_symmetric(matrix, signs.facts) and None not in map(rational, children(matrix)):
            numbers = sp.Matrix([list(map(rational, row)) for row in rows])
            return bool(numbers.is_positive_definite if strictly else numbers.is_positive_semidefinite)
        case n.Diag(entries) if len(entries.shape) == 1:
            return signs.is_always(entries, relation)
        case _ if signs.facts.has(matrix, "diagonal"):
            return not strictly and signs.is_always(matrix, ">=")
    scalars, matrices = chain(matrix)
    if matrices == [matrix] or not signs.is_always(n.multiply(scalars), relation):
        return False
    if strictly:
        return len(matrices) == 1 and is_semidefinite(matrices[0], signs, strictly)
    return _is_gram(matrices, signs)


def _is_gram(matrices: Sequence[Formula], signs: Knowledge) -> bool:
    """Whether the product is Bᵀ B, or Bᵀ C B with C positive semidefinite."""
    middle = congruence(matrices, signs.facts)[1]
    return not middle or (len(middle) == 1 and is_semidefinite(middle[0], signs))


def is_nonnegative_form(formula: Formula, signs: Knowledge) -> bool:
    """Whether an inner product or a trace is ≥ 0 because it is uᵀ C u or tr(C D), with C and D semidefinite."""
    scalars, matrices = chain(formula.operand if isinstance(formula, n.Trace) else formula)
    if formula.shape or not signs.is_always(n.multiply(scalars), ">="):
        return False
    if isinstance(formula, n.MatMul):
        return _is_gram(matrices, signs)
    turns = [matrices[start:] + matrices[:start] for start in range(len(matrices))]
    halves = ((turn[:cut], turn[cut:]) for turn in turns for cut in range(len(turn)))
    return any(_is_gram(left, signs) and _is_gram(right, signs) for left, right in halves)


def eigenvalue_sign(matrix: Formula, signs: Knowledge) -> Interval:
    """Return a half-line, or all reals, that holds the eigenvalues, the determinant and the diagonal entries."""
    if not is_semidefinite(matrix, signs):
        return REALS
    return POSITIVE if is_semidefinite(matrix, signs, strictly=True) else NONNEGATIVE

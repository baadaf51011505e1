"""Identities for inverses and determinants, applied to a formula before it becomes a polynomial."""

from derive.algebra.normal.polynomials import work
from derive.formula import nodes as n
from derive.formula.nodes import Formula


def is_square(matrix: Formula) -> bool:
    return len(matrix.shape) == 2 and matrix.shape[0] == matrix.shape[1]


def inverse_by_parts(matrix: Formula) -> Formula | None:
    """Return the inverse in terms of the parts of the matrix, as in (AB)⁻¹ = B⁻¹A⁻¹, or None if no rule applies."""
    match matrix:
        case n.Named(_, body):
            return n.Inverse(body)
        case n.Inverse(operand):
            return operand
        case n.Transpose(operand):
            return n.Transpose(n.Inverse(operand))
        case n.MatMul(factors) if all(map(is_square, factors)):
            return n.MatMul(tuple(map(n.Inverse, reversed(factors))))
        case n.Mul((scalar, *rest)) if not scalar.shape:
            return n.Inverse(n.multiply(rest)) / scalar
        case n.Symbol(name) if (name, "orthogonal") in work().qualities:
            return n.Transpose(matrix)
    return None


def determinant_by_parts(matrix: Formula) -> Formula | None:
    """Return the determinant in terms of the parts of the matrix, as in |AB| = |A| |B|, or None if no rule applies."""
    match matrix:
        case n.Named(_, operand) | n.Transpose(operand):
            return n.Det(operand)
        case n.Inverse(operand):
            return 1 / n.Det(operand)
        case n.MatMul(factors) if all(map(is_square, factors)):
            return n.multiply(map(n.Det, factors))
    return None

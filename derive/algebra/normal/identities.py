"""Identities that are applied to a formula before it becomes a polynomial."""

from collections.abc import Callable

from derive.algebra.normal.polynomials import work
from derive.formula import nodes as n
from derive.formula.functions import PI
from derive.formula.nodes import Formula, call

IN_OTHER_TERMS: dict[str, Callable[..., Formula]] = {
    "sqrt": lambda z: z ** n.Div(n.ONE, n.TWO),
    "tan": lambda z: call("sin", z) / call("cos", z),
    "cot": lambda z: call("cos", z) / call("sin", z),
    "sec": lambda z: 1 / call("cos", z),
    "csc": lambda z: 1 / call("sin", z),
    "arccos": lambda z: PI / 2 - call("arcsin", z),
    "sinh": lambda z: (call("exp", z) - call("exp", -z)) / 2,
    "cosh": lambda z: (call("exp", z) + call("exp", -z)) / 2,
    "tanh": lambda z: call("sinh", z) / call("cosh", z),
    "sech": lambda z: 1 / call("cosh", z),
    "arsinh": lambda z: call("log", z + call("sqrt", 1 + z**2)),
    "artanh": lambda z: (call("log", 1 + z) - call("log", 1 - z)) / 2,
    "sigmoid": lambda z: 1 / (1 + call("exp", -z)),
    "softplus": lambda z: call("log", 1 + call("exp", z)),
    "erfc": lambda z: 1 - call("erf", z),
    "normcdf": lambda z: (1 + call("erf", z / call("sqrt", 2))) / 2,
    "normpdf": lambda z: call("exp", -(z**2) / 2) / call("sqrt", 2 * PI),
    "factorial": lambda z: call("gamma", z + 1),
    "relu": lambda z: call("max", z, 0),
    "max": lambda a, b: (a + b + call("abs", a - b)) / 2,
    "min": lambda a, b: (a + b - call("abs", a - b)) / 2,
}


def is_square(matrix: Formula) -> bool:
    return len(matrix.shape) == 2 and matrix.shape[0] == matrix.shape[1]


def inverse_by_parts(matrix: Formula) -> Formula | None:
    """The inverse of a matrix, if it can be had from those of its parts."""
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
    """The determinant of a matrix, if it can be had from those of its parts."""
    match matrix:
        case n.Named(_, operand) | n.Transpose(operand):
            return n.Det(operand)
        case n.Inverse(operand):
            return 1 / n.Det(operand)
        case n.MatMul(factors) if all(map(is_square, factors)):
            return n.multiply(map(n.Det, factors))
    return None

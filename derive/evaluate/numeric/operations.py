"""The nodes whose value is a plain function of the values of their children."""

import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from derive.errors import DeriveError
from derive.evaluate.numeric import linear_algebra
from derive.evaluate.numeric.reals import ONE, ZERO, Budget, Value, difference, elementary, entries, entrywise, power
from derive.formula import nodes as n

Operation = Callable[..., Value]

RELATIONS = {
    "=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def operation(formula: n.Formula, budget: Budget) -> Operation:
    """Return the function that computes a node's value from the values of `tree.children(formula)`, in order."""
    if scalar := _on_numbers(formula, budget):
        return partial(entrywise, scalar) if formula.shape else scalar
    function = _on_arrays(formula)
    growth = 1.5 if isinstance(formula, n.MatMul | n.Inverse | n.Det | n.Has) else 1

    def run(*values: Value) -> Value:
        budget.spend(sum(getattr(value, "size", 1) ** growth for value in values))
        return function(*values)

    return run


def _on_numbers(formula: n.Formula, budget: Budget) -> Operation | None:
    match formula:
        case n.Neg():
            return operator.neg
        case n.Div():
            return operator.truediv
        case n.Pow(_, exponent):
            return operator.pow if isinstance(exponent, n.Number) else power
        case n.Call(name):
            return elementary(name, budget)
        case n.Delta():
            return lambda left, right: ONE if left == right else ZERO
        case n.Indicator():
            return lambda condition: ONE if condition else ZERO
        case n.Compare(relation):
            return lambda left, right: RELATIONS[relation](difference(left, right), 0)
        case n.Logic(connective):
            return lambda *conditions: (all if connective == "and" else any)(conditions)
        case n.Member(_, n.Range()):
            return lambda value, first, last: value.is_integer() and first <= value <= last
        case n.Member():
            return lambda value, *listed: not all(difference(value, other) for other in listed)
    return None


def _on_arrays(formula: n.Formula) -> Operation:
    rank = len(formula.shape)
    match formula:
        case n.MatMul():
            return lambda *factors: linear_algebra.squeezed(linear_algebra.product(*factors), rank)
        case n.Transpose():
            return lambda value: linear_algebra.squeezed(linear_algebra.matrix(value).T, rank)
        case n.Inverse():
            return lambda value: linear_algebra.squeezed(linear_algebra.inverse(value), rank)
        case n.Grid(rows):
            return lambda *cells: linear_algebra.squeezed(linear_algebra.blocks(_in_rows(cells, rows)), rank)
        case n.Dot():
            return _dot
        case n.Trace():
            return lambda value: sum(np.diagonal(linear_algebra.square(value)), ZERO)
        case n.Det():
            return linear_algebra.determinant
        case n.Diag():
            return linear_algebra.diagonal
        case n.Norm():
            return linear_algebra.norm
        case n.Has(_, quality):
            return partial(linear_algebra.has, quality)
    raise DeriveError(f"a {type(formula).__name__.lower()} has no value on its own")


def _in_rows(cells: tuple[Value, ...], rows: tuple[tuple[n.Formula, ...], ...]) -> list[list[Value]]:
    supply = iter(cells)
    return [[next(supply) for _ in row] for row in rows]


def _dot(left: Value, right: Value) -> Value:
    left, right = entries(left), entries(right)
    if len(left) != len(right):
        raise DeriveError(f"a dot product joins {len(left)} entries with {len(right)}")
    return sum(map(operator.mul, left, right), ZERO)

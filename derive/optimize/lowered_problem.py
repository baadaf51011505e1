"""Any loss as a `Problem`, through the derived formulas and `lambdify`. Each formula is compiled at its first use."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from derive.analysis.kinks import is_length
from derive.arrays import Array, Layout, Vector
from derive.binding.signature import signature
from derive.calculus.trained_derivatives import gradient_arrays, hessian_arrays
from derive.codegen.calculator import Calculator, calculator
from derive.codegen.tails import for_derivatives, for_values, resolved
from derive.errors import LimitError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import rebuild, transform

LARGEST_HESSIAN = 20_000  # rows


@lru_cache(maxsize=256)
def gradients(objective: Objective) -> tuple[Formula, ...]:
    return with_flat_norms(gradient_arrays(objective))


@lru_cache(maxsize=256)
def hessian_blocks(objective: Objective) -> tuple[Formula, ...]:
    return with_flat_norms(hessian_arrays(objective))


@lru_cache(maxsize=256)
def is_convex(objective: Objective) -> bool:
    from derive.calculus import convexity  # slow to import, and many fits never ask

    return convexity.is_convex(objective)


@lru_cache(maxsize=512)
def _for_tails(derivatives: Callable[[Objective], tuple[Formula, ...]], objective: Objective) -> tuple[Formula, ...]:
    """Return the derivatives in the form that keeps their digits far in a tail."""
    return tuple(map(resolved, derivatives(replace(objective, body=for_derivatives(objective.body)))))


def with_flat_norms(derivatives: Iterable[Formula]) -> tuple[Formula, ...]:
    """Return the derivatives with 0 for a division by a norm that is 0. A norm then has slope 0 there, as |z| has."""
    return tuple(transform(derivative, _flat_at_zero) for derivative in derivatives)


def _flat_at_zero(part: Formula) -> Formula:
    def guarded(divisor: Formula) -> Formula:
        if is_length(divisor):
            return n.Cases((divisor, n.Constant("infinity")), (n.Compare(">", divisor, n.ZERO),))
        return rebuild(divisor, guarded) if isinstance(divisor, n.Mul | n.Pow) else divisor

    return n.Div(part.numerator, guarded(part.denominator)) if isinstance(part, n.Div) else part


def check_hessian_size(size: int) -> None:
    if size > LARGEST_HESSIAN:
        raise LimitError(f"the Hessian would have {size:,} rows, and the limit is {LARGEST_HESSIAN:,}")


class LoweredProblem:
    """`values` holds the sizes, the constants and the data, dense and in float64."""

    def __init__(self, objective: Objective, values: Mapping[str, Any], layout: Layout) -> None:
        self.objective, self.values, self.layout = objective, values, layout

    def value(self, theta: Vector) -> float:
        return float(self._value(self.at(theta))[0])

    def value_and_gradient(self, theta: Vector) -> tuple[float, Vector]:
        value, *parts = self._value_and_gradient(self.at(theta))
        return float(value), self.layout.flatten(parts)

    def hessian(self, theta: Vector) -> Array:
        check_hessian_size(theta.size)
        matrix = np.empty((theta.size, theta.size))
        places = combinations_with_replacement(self.layout.slices.values(), 2)
        for (rows, columns), block in zip(places, self._hessian(self.at(theta)), strict=True):
            matrix[rows, columns] = np.reshape(block, (rows.stop - rows.start, -1))
            matrix[columns, rows] = matrix[rows, columns].T
        return matrix

    def at(self, theta: Vector) -> dict[str, Any]:
        """Return the value of every symbol, with the parameters taken from theta."""
        return {**self.values, **self.layout.split(theta)}

    def compiled(self, *formulas: Formula) -> Calculator:
        return calculator(formulas, signature(self.objective).conventions)

    @cached_property
    def _value(self) -> Calculator:
        return self.compiled(for_values(self.objective.body))

    @cached_property
    def _value_and_gradient(self) -> Calculator:
        return self.compiled(for_values(self.objective.body), *_for_tails(gradients, self.objective))

    @cached_property
    def _hessian(self) -> Calculator:
        return self.compiled(*_for_tails(hessian_blocks, self.objective))

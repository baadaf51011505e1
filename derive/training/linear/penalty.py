"""The part of a loss that reads no row, as c + Σᵢ l1ᵢ|θᵢ| + ½ Σᵢ l2ᵢ θᵢ² + rest(θ)."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from derive.calculus.monomials import monomial
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import free, root
from derive.training.calculator import Calculator, calculator
from derive.training.general import LoweredProblem, gradients
from derive.training.linear import pieces
from derive.training.linear.summands import replaced_within, summands
from derive.training.problem import Array, Layout, Vector
from derive.training.signature import signature


class _Parts(NamedTuple):
    constant: Calculator
    l1: Calculator | None
    l2: Calculator | None
    rest: Objective | None
    is_quadratic: bool
    is_smooth: bool


class Penalty:
    """`l1` is None if there is no such term. `is_quadratic` and `is_smooth` speak of the others."""

    def __init__(self, objective: Objective, formula: Formula, values: Mapping[str, Any], layout: Layout) -> None:
        parts = _parts(objective, formula)
        self.is_quadratic, self.is_smooth = parts.is_quadratic, parts.is_smooth
        self._constant = float(parts.constant(values)[0])
        l1, self.l2 = (layout.flatten(part(values)) if part else np.zeros(layout.size) for part in (parts.l1, parts.l2))
        self.l1 = l1 if l1.any() else None
        self.rest = LoweredProblem(parts.rest, values, layout) if parts.rest else None

    def value_and_gradient(self, theta: Vector) -> tuple[float, Vector]:
        """The whole value, and the gradient of all but the L1 term."""
        gradient = self.l2 * theta
        value = self._constant + float(gradient @ theta / 2 + (0 if self.l1 is None else self.l1 @ abs(theta)))
        if self.rest is None:
            return value, gradient
        own, slopes = self.rest.value_and_gradient(theta)
        return value + own, gradient + slopes

    def with_l1(self, theta: Vector, gradient: Vector) -> Vector:
        """The gradient with that of the L1 term, which is 0 at its kink."""
        return gradient if self.l1 is None else gradient + self.l1 * np.sign(theta)

    def added_to(self, hessian: Array, theta: Vector, among: Array) -> Array:
        """Add the penalty's Hessian among some parameters, in place."""
        hessian.flat[:: len(among) + 1] += self.l2[among]
        if self.rest is not None:
            hessian += self.rest.hessian(theta)[among][:, among]
        return hessian


@lru_cache(maxsize=256)
def _parts(objective: Objective, formula: Formula) -> _Parts:
    """With θᵢ in place of |θᵢ|, or of ½θᵢ², the terms of that kind are linear, and their gradient is the weights."""
    parameters = {parameter.name for parameter in objective.parameters}

    def varies(part: Formula) -> bool:
        return not parameters.isdisjoint(free(part))

    def linearised(term: Formula, power: int) -> Formula | None:
        varying, factor = monomial(term).parted(varies)
        match varying.powers:
            case [(n.Call("abs", (entry,)), own)] | [(entry, 2 as own)] if own == power:
                is_entry = isinstance(root(entry), n.Symbol) and not any(map(varies, getattr(entry, "indices", ())))
                return power * factor.formula * entry if is_entry else None
        return None

    constant, l1, l2, rest = [], [], [], []
    for term in summands(formula, varies):
        if not varies(term):
            constant.append(term)
        elif absolute := replaced_within(term, varies, lambda part: linearised(part, 1)):
            l1.append(absolute)
        elif square := replaced_within(term, varies, lambda part: linearised(part, 2)):
            l2.append(square)
        else:
            rest.append(term)
    conventions, other = signature(objective).conventions, n.add(rest)

    def weights(terms: list[Formula]) -> Calculator | None:
        return calculator(gradients(replace(objective, body=n.add(terms))), conventions) if terms else None

    is_smooth = not pieces.switches(other, parameters)
    return _Parts(
        calculator((n.add(constant),), conventions),
        weights(l1),
        weights(l2),
        replace(objective, body=other) if rest else None,
        is_smooth and pieces.degree(other, parameters) <= 2,
        is_smooth,
    )

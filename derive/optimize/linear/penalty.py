"""The part of a loss that reads no row, as c + Σᵢ l1ᵢ|θᵢ| + ½ Σᵢ l2ᵢ θᵢ² + rest(θ)."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from derive.algebra.monomials import monomial
from derive.analysis.degree import degree
from derive.analysis.kinks import kinks
from derive.analysis.summands import summands
from derive.arrays import Array, Layout, Vector
from derive.binding.signature import Signature
from derive.codegen.calculator import Calculator, calculator
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import root
from derive.optimize.lowered_problem import LoweredProblem, gradients
from derive.optimize.problem import Point

_LARGEST_DIAGONAL = 2000  # parameters up to which a Hessian is formed for its diagonal


class _Parts(NamedTuple):
    weights: Calculator  # c, then l1 and l2 for each parameter
    rest: Objective | None
    is_quadratic: bool
    is_smooth: bool


class Penalty:
    """A penalty bound to data. `l1` is None without an L1 term, which `is_quadratic` and `is_smooth` ignore."""

    def __init__(self, asked: Signature, formula: Formula, values: Mapping[str, Any], layout: Layout) -> None:
        parts = _parts(asked, formula)
        self.is_quadratic, self.is_smooth = parts.is_quadratic, parts.is_smooth
        weights = layout.flatten(parts.weights(values))
        self._constant, l1, self.l2 = float(weights[0]), weights[1 : layout.size + 1], weights[layout.size + 1 :]
        self.l1 = l1 if np.count_nonzero(l1) else None
        self.rest = LoweredProblem(parts.rest, values, layout) if parts.rest else None

    def added_to(self, theta: Vector, value: float, gradient: Vector) -> Point:
        """Add the whole penalty to a value, and all but its L1 term to a gradient."""
        slopes = self.l2 * theta
        value += self._constant + float(slopes.dot(theta)) / 2
        if self.l1 is not None:
            value += float(self.l1.dot(abs(theta)))
        if self.rest is not None:
            own, others = self.rest.value_and_gradient(theta)
            value, slopes = value + own, slopes + others
        return Point(theta, value, gradient + slopes)

    def with_l1(self, point: Point) -> Vector:
        """Return a copy of the gradient with the L1 term's subgradient added, which is taken as 0 at the kink."""
        return point.gradient.copy() if self.l1 is None else point.gradient + self.l1 * np.sign(point.theta)

    def diagonal(self, theta: Vector) -> Vector:
        """Return the diagonal of the Hessian. With many parameters, that of `rest` is approximated by 1."""
        if self.rest is None:
            return self.l2
        return self.l2 + (self.rest.hessian(theta).diagonal() if len(theta) <= _LARGEST_DIAGONAL else 1.0)

    def added_to_hessian(self, hessian: Array, theta: Vector, among: Array) -> Array:
        """Add the penalty's Hessian among some parameters, in place."""
        hessian.flat[:: len(among) + 1] += self.l2[among]
        if self.rest is not None:
            hessian += self.rest.hessian(theta)[among][:, among]
        return hessian


@lru_cache(maxsize=256)
def _parts(asked: Signature, formula: Formula) -> _Parts:
    """Split the penalty into its constant, L1 and L2 terms and the rest.

    With θᵢ in place of |θᵢ|, or of ½θᵢ², the terms of that kind are linear, and their gradient is the weights.
    """
    objective, varies = asked.objective, asked.objective.varies
    parameters = {parameter.name for parameter in objective.parameters}

    def linearised(core: Formula, power: int) -> Formula | None:
        varying, factor = monomial(core).parted(varies)
        match varying.powers:
            case [(n.Call("abs", (entry,)), own)] | [(entry, 2 as own)] if own == power:
                is_entry = isinstance(root(entry), n.Symbol) and not any(map(varies, getattr(entry, "indices", ())))
                return power * factor.formula * entry if is_entry else None
        return None

    constant, l1, l2, rest = [], [], [], []
    for term in summands(formula, varies):
        if not varies(term.formula):
            constant.append(term.formula)
        elif any(map(varies, term.sums)):  # as in a sum over the positive weights
            rest.append(term.formula)
        elif absolute := linearised(term.core, 1):
            l1.append(term.around(absolute))
        elif square := linearised(term.core, 2):
            l2.append(term.around(square))
        else:
            rest.append(term.formula)

    def weights(terms: list[Formula]) -> Iterable[Formula]:
        if terms:
            return gradients(replace(objective, body=n.add(terms)))
        return (n.zeros(p.shape) for p in objective.parameters)

    other = n.add(rest)
    is_smooth = not kinks(other, parameters)
    return _Parts(
        calculator((n.add(constant), *weights(l1), *weights(l2)), asked.conventions),
        replace(objective, body=other) if rest else None,
        is_quadratic=is_smooth and degree(other, frozenset(parameters), piecewise=True) <= 2,
        is_smooth=is_smooth,
    )

"""Turn a loss with kinks into a smooth one: exactly where the kink is |θ|, and otherwise in the limit."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from math import nan
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from derive.analysis.kinks import as_dot_product, carriers, is_kink
from derive.arrays import Array, Vector
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free, fresh, names, root, transform, walk
from derive.optimize.problem import Bounds
from derive.optimize.solvers.task import Texture


@lru_cache(maxsize=256)
def texture(objective: Objective) -> Texture:
    variables = carriers(objective)
    parts = [part for part in walk(_without_norms(objective.body)) if variables & free(part).keys()]

    def is_curved(part: Formula) -> bool:
        match part:
            case n.Div(denominator=denominator):
                return not variables.isdisjoint(free(denominator))
            case n.Pow(exponent=n.Number(value)):
                return value < 0 or value.denominator > 1
            case n.Call("sqrt"):
                return True
        return isinstance(part, n.Pow | n.Call | n.Inverse) and not is_kink(part)

    if not any(map(is_kink, parts)):
        return "smooth"
    return "kinked" if any(map(is_curved, parts)) else "polynomial pieces"


def _without_norms(body: Formula) -> Formula:
    """The formula with each squared norm as a dot product, and each 1-norm as a sum of absolute values."""

    def rewrite(part: Formula) -> Formula:
        match part:
            case n.Norm(operand, n.ONE):
                return _over_entries(n.Sum, operand)
            case n.Norm(operand, n.Constant("infinity")):
                return _over_entries(n.Maximum, operand)
        return as_dot_product(part)

    return transform(body, rewrite)


def _over_entries(binder: type[n.Binder], operand: Formula) -> Formula:
    """The sum or the maximum of the absolute values."""
    if not operand.shape:
        return n.call("abs", operand)
    index = fresh(names(operand))
    entry = n.Entry(operand, (index,))
    if isinstance(operand, n.Entry) and None not in operand.indices:
        entry = n.Entry(operand.base, (*operand.indices, index))
    return binder(_over_entries(binder, entry), index, operand.shape[0])


@lru_cache(maxsize=256)
def with_magnitudes(objective: Objective) -> tuple[Objective, tuple[str, ...]]:
    """The loss with a further parameter in the place of each |θ|, and the parameters that this concerns."""
    taken, magnitudes = names(objective.body, *objective.parameters), dict[Symbol, Symbol]()

    def moved(operand: Formula) -> Formula:
        if isinstance(operand, n.Entry):
            return n.Entry(moved(operand.base), operand.indices)
        assert isinstance(operand, Symbol)
        if operand not in magnitudes:
            magnitudes[operand] = fresh(taken, "abcuv", operand.shape)
            taken.add(magnitudes[operand].name)
        return magnitudes[operand]

    def rewrite(part: Formula) -> Formula:
        match part:
            case n.Call("abs", (operand,)) if root(operand) in objective.parameters:
                return moved(operand)
        return part

    body = transform(_without_norms(objective.body), rewrite)
    extended = replace(objective, parameters=(*objective.parameters, *magnitudes.values()), body=body)
    return extended, tuple(parameter.name for parameter in magnitudes)


class Split(NamedTuple):
    """A point and its bounds in new variables, with the sparse matrices that take those to θ and to |θ|."""

    start: Vector
    bounds: Bounds
    signed: Any
    unsigned: Any


def split_signs(theta: Vector, bounds: Bounds, chosen: Array) -> Split:
    """Write the chosen variables as p − q with p, q ≥ 0 and |θ| = p + q, so that a bound holds each at exactly zero."""
    identity = sparse.eye_array(theta.size, format="csc")

    def parts(positive: Vector, negative: Vector) -> Vector:
        return np.concatenate([np.where(chosen, np.maximum(positive, 0), positive), np.maximum(-negative, 0)[chosen]])

    signed, unsigned = (sparse.hstack([identity, sign * identity[:, chosen]], format="csr") for sign in (-1, 1))
    box = Bounds(parts(bounds.lower, bounds.upper), parts(bounds.upper, bounds.lower))
    return Split(parts(theta, theta), box, signed, unsigned)


class Rounded(NamedTuple):
    objective: Objective
    width: str  # the name of that constant


@lru_cache(maxsize=256)
def rounded(objective: Objective) -> Rounded | None:
    """The loss with its kinks rounded off over a width; None if it has none that can be.

    The edge of the semidefinite matrices is rounded off likewise, by a barrier.
    """
    variables, width = carriers(objective), fresh(names(objective.body, *objective.parameters), "ab")

    def magnitude(square: Formula) -> Formula:
        return n.call("sqrt", square + width**2)

    def rewrite(part: Formula) -> Formula:
        match part:
            case _ if variables.isdisjoint(free(part)):
                return part
            case n.Call("abs", (z,)):
                return magnitude(z**2)
            case n.Call("relu", (z,)):
                return (z + magnitude(z**2)) / 2
            case n.Call("max" | "min" as name, (a, b)):
                return (a + b + (1 if name == "max" else -1) * magnitude((a - b) ** 2)) / 2
            case n.Norm(z, n.TWO):
                return magnitude(n.Dot(z, z) if z.shape else z**2)
            case n.Call("sqrt", (square,)):
                return magnitude(square)
            case n.Maximum(body, index, axis, where) | n.Minimum(body, index, axis, where):
                softness = width if isinstance(part, n.Maximum) else -width
                return softness * n.call("log", n.Sum(n.call("exp", body / softness), index, axis, where))
        return part

    plain = transform(_without_norms(objective.body), lambda part: _as_hinges(part, variables))
    matrices = [f.subject for f in objective.facts if isinstance(f, n.Has) and f.quality == "positive semidefinite"]
    barriers = [width * (n.Trace(m) - n.call("log", n.Det(m))) for m in matrices if m in objective.parameters]
    body = n.add([transform(plain, rewrite), *barriers])
    return Rounded(replace(objective, body=body), width.name) if width.name in free(body) else None


def _as_hinges(formula: Formula, variables: Collection[str]) -> Formula:
    """f(r) = f(1) max(r, 0) + f(−1) max(−r, 0), if f is a multiple of r on each side of 0, as r (τ − [r < 0]) is."""
    if not isinstance(formula, n.Cases | n.Mul) or formula.shape:
        return formula
    test = next((part for part in walk(formula) if isinstance(part, n.Compare) and part.right == n.ZERO), None)
    if test is None or _order(formula, test.left, variables) != 1:
        return formula

    def at(value: int) -> Formula:
        return transform(formula, lambda part: n.lift(value) if part == test.left else part)

    return at(1) * n.call("relu", test.left) + at(-1) * n.call("relu", -test.left)


def _order(formula: Formula, r: Formula, variables: Collection[str]) -> float:
    """The k for which scaling r by c > 0 scales the formula by cᵏ; nan if there is none, or if more than r varies."""
    match formula:
        case _ if formula == r:
            return 1
        case _ if free(formula).keys().isdisjoint(variables):
            return 0
        case n.Compare(_, left, n.ZERO) if left == r:
            return 0
        case n.Neg(operand) | n.Indicator(operand):
            return _order(operand, r, variables)
        case n.Mul(factors):
            return sum(_order(factor, r, variables) for factor in factors)
        case n.Cases(_, conditions) if any(_order(condition, r, variables) != 0 for condition in conditions):
            return nan
        case n.Add(parts) | n.Cases(parts):
            orders = {_order(part, r, variables) for part in parts if part != n.ZERO}
            return orders.pop() if len(orders) == 1 else nan
    return nan

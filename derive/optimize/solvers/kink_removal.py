"""Turn a loss with kinks into a smooth one: exactly where the kink is |θ|, and otherwise in the limit."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from derive.algebra.arithmetic import replaced, scalar_parts
from derive.analysis.degree import homogeneity
from derive.analysis.kinks import as_dot_product, carriers, is_kink, is_piecewise
from derive.arrays import Array, Vector
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free, fresh, names, reserve, root, substitute, transform, walk
from derive.optimize.problem import Bounds
from derive.optimize.solvers.task import Texture


@lru_cache(maxsize=256)
def texture(objective: Objective) -> Texture:
    """Return whether the loss is smooth, piecewise polynomial, or has kinks between other curves."""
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
    """Return the formula with each squared norm as a dot product, and each 1-norm as a sum of absolute values."""

    def rewrite(part: Formula) -> Formula:
        match part:
            case n.Norm(operand, n.ONE):
                return _over_entries(n.Sum, operand)
            case n.Norm(operand, n.Constant("infinity")):
                return _over_entries(n.Maximum, operand)
        return as_dot_product(part)

    return transform(body, rewrite)


def _over_entries(binder: type[n.Binder], operand: Formula) -> Formula:
    """Return the sum or the maximum of the absolute values of the entries."""
    if not operand.shape:
        return n.call("abs", operand)
    index = fresh(names(operand))
    entry = n.Entry(operand, (index,))
    if isinstance(operand, n.Entry) and None not in operand.indices:
        entry = n.Entry(operand.base, (*operand.indices, index))
    return binder(_over_entries(binder, entry), index, operand.shape[0])


@lru_cache(maxsize=256)
def with_magnitudes(objective: Objective) -> tuple[Objective, tuple[str, ...]]:
    """Return the loss with a new parameter in place of each |θ|, and the names of those parameters θ."""
    taken, magnitudes = names(objective.body, *objective.parameters), dict[Symbol, Symbol]()

    def moved(operand: Formula) -> Formula:
        if isinstance(operand, n.Entry):
            return n.Entry(moved(operand.base), operand.indices)
        assert isinstance(operand, Symbol)
        if operand not in magnitudes:
            magnitudes[operand] = reserve(taken, "abcuv", operand.shape)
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
    width: str  # the name of the constant that sets the width


@lru_cache(maxsize=256)
def rounded(objective: Objective) -> Rounded | None:
    """Return the loss with its kinks smoothed over a width, as |z| is by √(z² + width²); None if none can be.

    The edge of the semidefinite matrices is smoothed likewise, by a log-determinant barrier.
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
    body = n.add([transform(_with_absolute_values(plain, variables), rewrite), *barriers])
    return Rounded(replace(objective, body=body), width.name) if width.name in free(body) else None


def _as_hinges(formula: Formula, variables: Collection[str]) -> Formula:
    """f(r) = f(1) max(r, 0) + f(−1) max(−r, 0), if f is a multiple of r on each side of 0, as r (τ − [r < 0]) is."""
    if not isinstance(formula, n.Cases | n.Mul) or formula.shape:
        return formula
    tests = (part for part in scalar_parts(formula) if isinstance(part, n.Compare) and part.right == n.ZERO)
    if (test := next(tests, None)) is None or free(test).keys().isdisjoint(variables):
        return formula
    r = fresh({*names(formula), *variables})
    f = replaced(formula, {test.left: r})
    if not free(f).keys().isdisjoint(variables) or homogeneity(f, frozenset({r.name})) != n.ONE:
        return formula
    right, left = (substitute(f, {r.name: n.lift(sign)}) for sign in (1, -1))
    return right * n.call("relu", test.left) + left * n.call("relu", -test.left)


def _with_absolute_values(formula: Formula, variables: Collection[str]) -> Formula:
    """Expand each function with a kink in the variables, until only absolute values are left."""

    def expanded(part: Formula) -> Formula:
        if not isinstance(part, n.Call) or not is_piecewise(part) or free(part).keys().isdisjoint(variables):
            return part
        expansion = FUNCTIONS[part.name].expansion
        return transform(expansion(*part.arguments), expanded) if expansion else part

    return transform(formula, expanded)

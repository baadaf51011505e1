"""Turn a loss with kinks into a smooth one: exactly where the kink is |θ|, and otherwise in the limit."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy import sparse

from derive.calculus.kinks import as_dot_product, carriers, is_kink, is_length
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free, fresh, names, root, transform, walk
from derive.training.problem import Array, Bounds, Vector
from derive.training.solvers.task import Texture


@lru_cache(maxsize=256)
def texture(objective: Objective) -> Texture:
    variables = carriers(objective)
    parts = [part for part in walk(_without_norms(objective.body)) if variables & free(part).keys()]

    def is_curved(part: Formula) -> bool:
        match part:
            case n.Div(denominator=denominator):
                return not variables.isdisjoint(free(denominator))
            case n.Pow(exponent=n.Number(value)):
                return value < 0
        return isinstance(part, n.Pow | n.Call | n.Inverse) and not is_kink(part)

    return "smooth" if not any(map(is_kink, parts)) else "kinked" if any(map(is_curved, parts)) else "polynomial pieces"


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


def split_signs(theta: Vector, bounds: Bounds, chosen: Array) -> tuple[Vector, Bounds, Array, Array]:
    """Write the chosen variables as p − q with p, q ≥ 0, so that a bound holds each at exactly zero.

    Gives the point and the bounds in the new variables, and the matrices that take them to θ and to |θ| = p + q.
    """
    identity = sparse.eye_array(theta.size, format="csc")

    def parts(positive: Vector, negative: Vector) -> Vector:
        return np.concatenate([np.where(chosen, np.maximum(positive, 0), positive), np.maximum(-negative, 0)[chosen]])

    signed, unsigned = (sparse.hstack([identity, sign * identity[:, chosen]], format="csr") for sign in (-1, 1))
    box = Bounds(parts(bounds.lower, bounds.upper), parts(bounds.upper, bounds.lower))
    return parts(theta, theta), box, signed, unsigned


@lru_cache(maxsize=256)
def rounded(objective: Objective) -> tuple[Objective, str]:
    """The loss with its kinks rounded off over a width, and the name of that constant.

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
            case n.Call("sqrt", (square,)) if is_length(part):
                return magnitude(square)
            case n.Maximum(body, index, axis, where) | n.Minimum(body, index, axis, where):
                softness = width if isinstance(part, n.Maximum) else -width
                return softness * n.call("log", n.Sum(n.call("exp", body / softness), index, axis, where))
        return part

    matrices = [f.subject for f in objective.facts if isinstance(f, n.Has) and f.quality == "positive semidefinite"]
    barriers = [width * (n.Trace(m) - n.call("log", n.Det(m))) for m in matrices if m in objective.parameters]
    body = n.add([transform(_without_norms(objective.body), rewrite), *barriers])
    return replace(objective, body=body), width.name

"""Tell a plateau from a flat optimum.

The loss does not change along some direction on both. At a flat optimum that is due to a symmetry, or to a parameter
that the data never reach. On a plateau it is due to a function that has saturated or underflowed, as e^−x² does far
from 0, or to a branch that no row takes. So the same move is tried on the loss with its saturation taken out.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from math import isfinite

import numpy as np

from derive.analysis.kinks import carriers
from derive.analysis.signs import Signs
from derive.arrays import Vector
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import free, fresh, names, transform
from derive.optimize.lowered_problem import LoweredProblem
from derive.optimize.problem import Problem

_MOVE = 0.03  # relative to the size of each parameter
_ROUNDING = 1e-11  # of a value, relative
_TEMPERATURES = 10.0 ** np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64])


def flat_moves(
    problem: Problem, project: Callable[[Vector], Vector], theta: Vector, shift: Vector | None
) -> list[Vector]:
    """Return moves that leave the loss as it is: of the parameters that have no slope nearby, and along the shift."""
    move = _MOVE * np.where(theta == 0, 1, theta) * np.random.default_rng(0).uniform(0.5, 1, theta.size)
    value, slopes = problem.value(theta), problem.value_and_gradient(project(theta + 0.1 * move))[1]
    tolerance = _ROUNDING * abs(value)
    moves = [np.where(np.abs(slopes * move) <= tolerance, move, 0)]
    if shift is not None and shift.any():
        moves.append(shift * np.abs(move[shift != 0]).max() / np.abs(shift).max())

    pairs = ([project(theta + sign * move) - theta for sign in (1, -1)] for move in moves if move.any())
    flat = (pair for pair in pairs if all(abs(problem.value(theta + move) - value) <= tolerance for move in pair))
    return [move for pair in flat for move in pair if move.any()]


def is_saturated(problem: LoweredProblem, theta: Vector, move: Vector) -> bool:
    """Return whether a move that leaves the loss unchanged changes it at some higher temperature."""
    objective, temperature = _tempered(problem.objective)
    for level in _TEMPERATURES if objective != problem.objective else ():
        tempered = LoweredProblem(objective, {**problem.values, temperature: level}, problem.layout)
        here, before, there, after = (tempered.value(theta + share * move) for share in (0, 0.999, 1, 1.001))
        is_smooth = 10 * abs(before - 2 * there + after) < abs(after - before) < 0.1 * abs(there - here)  # not rounding
        if is_smooth and abs(there - here) > 100 * _ROUNDING * abs(here):
            return True
    return False


def is_exact_fit(objective: Objective, value: float, first: float) -> bool:
    """Return whether a loss that cannot be negative has fallen from `first` to zero, up to rounding."""
    return value < 1e-20 * first and Signs.about(objective).is_always(objective.body, ">=")


@lru_cache(maxsize=256)
def _tempered(objective: Objective) -> tuple[Objective, str]:
    """Return the loss with its saturation taken out, and the name of its temperature T.

    Exponentials and logarithms take the base e^(1/T), which keeps the symmetries that rest on their laws, such as
    softmax's shift. Other bounded functions are stretched by T, and a choice between branches becomes a blend of them.
    """
    variables, t = carriers(objective), fresh(names(objective.body, *objective.parameters), "T")

    def varies(formula: Formula) -> bool:
        return not variables.isdisjoint(free(formula))

    def blend(branches: tuple[Formula, ...]) -> Formula:
        total = 2 ** len(branches) - 1
        return n.add(2**k * branch / total for k, branch in enumerate(branches))

    def temper(part: Formula) -> Formula:
        match part:
            case _ if not varies(part):
                return part
            case n.Call("log", (z,)):
                return t * part
            case n.Call("softplus", (z,)):
                return t * n.call("softplus", z / t)
            case n.Call(name, arguments) if FUNCTIONS[name].kink and FUNCTIONS[name].slope:
                return blend(arguments)
            case n.Call(name, (z,)) if _saturates(name):
                return n.call(name, z / t)
            case n.Pow(base, exponent) if free(exponent):
                return n.Pow(base, exponent / t)
            case n.Product(body):
                return replace(part, body=n.Pow(n.call("abs", body), 1 / t))
            case n.Maximum(body, index, axis, where) | n.Minimum(body, index, axis, where):
                return n.Sum(body, index, axis, where) / n.Sum(n.ONE, index, axis, where)
            case n.Cases(branches, conditions) if any(map(varies, conditions)):
                return blend(branches)
            case n.Indicator(n.Compare(_, left, right)):
                return left - right
        return part

    return replace(objective, body=transform(objective.body, temper)), t.name


def _saturates(name: str) -> bool:
    """Return whether the function is smooth and positive or monotone, and has a bound to level off at."""
    function = FUNCTIONS[name]
    is_bounded = any(map(isfinite, function.values)) and function.domain == (-np.inf, np.inf)
    return is_bounded and not function.kink and bool(function.slope or function.positive)

"""The Hessian of a loss, rule by rule."""

from derive.calculus.derivation import Chain, Derivation
from derive.calculus.differentiate import work_out
from derive.calculus.gradient import gradient
from derive.formula.context import Objective
from derive.formula.nodes import Derivative


def hessian(objective: Objective) -> Derivation:
    slopes, parameters = gradient(objective).results, objective.parameters
    starts = [Derivative(slope, other) for k, slope in enumerate(slopes) for other in parameters[k:]]
    chains = tuple(Chain(start, work_out(start)) for start in starts)
    return Derivation("Hessian", chains, tuple(chain.result for chain in chains))

"""The gradient of a loss, rule by rule."""

from derive.calculus.derivation import Chain, Derivation
from derive.calculus.differentiate import work_out
from derive.formula.context import Objective
from derive.formula.nodes import Derivative


def gradient(objective: Objective) -> Derivation:
    starts = [Derivative(objective.named, parameter) for parameter in objective.parameters]
    chains = tuple(Chain(start, work_out(start)) for start in starts)
    return Derivation("Gradient", chains, tuple(chain.result for chain in chains))

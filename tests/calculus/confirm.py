"""The evaluator, which knows no rule of differentiation, as the witness of derivations."""

from itertools import combinations_with_replacement, pairwise

from derive.calculus.derivation import Chain
from derive.calculus.gradient import gradient
from derive.calculus.hessian import hessian
from derive.formula import nodes as n
from derive.formula.compare import weigh
from derive.latex.printer import text


def confirm(left, right, facts=()):
    assert left.shape == right.shape, f"{text(left)} and {text(right)} differ in shape"
    evidence = weigh(n.Compare("=", left, right), facts, shrink=False)
    assert evidence.outcome == "holds", f"{text(left)} = {text(right)}: {evidence.reason}"


def chains(derivation):
    return [block for block in derivation.blocks if isinstance(block, Chain)]


def confirm_rows(derivation, facts=()):
    for chain in chains(derivation):
        for before, after in pairwise([chain.start, *(step.formula for step in chain.steps)]):
            confirm(before, after, facts)


def confirm_gradient(objective):
    for parameter, result in zip(objective.parameters, gradient(objective).results, strict=True):
        confirm(n.Derivative(objective.body, parameter), result, objective.facts)


def confirm_hessian(objective):
    """Against the derivative of the gradient, which is quicker than a second difference."""
    slopes = list(zip(gradient(objective).results, objective.parameters, strict=True))
    pairs = combinations_with_replacement(slopes, 2)
    for ((slope, _), (_, parameter)), block in zip(pairs, hessian(objective).results, strict=True):
        confirm(n.Derivative(slope, parameter), block, objective.facts)

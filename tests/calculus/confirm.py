"""The evaluator, which knows no rule of differentiation, as the witness of derivations."""

from itertools import combinations_with_replacement, cycle

import numpy as np

from derive.calculus.derivation import Chain
from derive.calculus.gradient import gradient
from derive.calculus.hessian import hessian
from derive.evaluate.evaluator import evaluate
from derive.formula import nodes as n
from derive.formula.tree import sizes
from derive.latex.printer import text
from tests.points import samples


def confirm(first, *others, facts=(), points=1):
    """The formulas agree at random points inside the facts. Sizes are small, to keep nested differences quick."""
    small = [n.Compare("=", size, n.lift(k)) for size, k in zip(sizes(first, *others).values(), cycle((3, 2, 2)))]
    for point in samples(first, *others, facts=[*facts, *small], count=points):
        expected = np.array(evaluate(first, point, bits=96), dtype=float)
        for other in others:
            assert other.shape == first.shape, f"{text(first)} and {text(other)} differ in shape"
            found = np.array(evaluate(other, point, bits=96), dtype=float)
            assert np.allclose(found, expected, rtol=1e-7, atol=1e-9), f"{text(first)} is not {text(other)}"


def assert_read(formulas, expected):
    """The formulas print as expected, however the printer spaces them."""
    found = list(map(text, formulas))
    assert [line.replace(" ", "") for line in found] == [line.replace(" ", "") for line in expected], found


def chains(derivation):
    return [block for block in derivation.blocks if isinstance(block, Chain)]


def confirm_rows(derivation, facts=()):
    for chain in chains(derivation):
        confirm(chain.start, *(step.formula for step in chain.steps), facts=facts, points=2 - bool(chain.start.shape))


def confirm_gradient(objective):
    for parameter, result in zip(objective.parameters, gradient(objective).results, strict=True):
        confirm(n.Derivative(objective.body, parameter), result, facts=objective.facts)


def confirm_hessian(objective):
    """Against the derivative of the gradient, which is quicker than a second difference."""
    pairs = combinations_with_replacement(zip(gradient(objective).results, objective.parameters, strict=True), 2)
    for ((slope, _), (_, parameter)), block in zip(pairs, hessian(objective).results, strict=True):
        confirm(n.Derivative(slope, parameter), block, facts=objective.facts)

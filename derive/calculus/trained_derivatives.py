"""The gradient and Hessian of a loss for training: the calculation behind a shown derivation, with nothing told."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement

from derive.algebra.simplify.by_facts import assuming
from derive.algebra.simplify.matrix_form import matrix_form
from derive.calculus.derivation import Step
from derive.calculus.differentiator import Differentiator
from derive.calculus.reverse_accumulation import accumulate, chain_rule, indices_of
from derive.calculus.whole_arrays import as_grid, is_compact, symmetric_part
from derive.formula import nodes as n
from derive.formula.entries import nest
from derive.formula.nodes import Derivative, Formula
from derive.formula.objective import Objective
from derive.formula.tree import root


@lru_cache(maxsize=64)
def gradient_arrays(objective: Objective) -> tuple[Formula, ...]:
    """Return one formula for each parameter, of that parameter's shape."""
    return tuple(_array(objective, slope, [variable]) for variable, slope in _slopes(objective))


def hessian_arrays(objective: Objective) -> tuple[Formula, ...]:
    """Return the blocks (p, q) for p ≤ q in row order, each with the axes of p and then those of q."""
    differentiator, blocks = Differentiator(objective, gradient_arrays(objective), _named), []
    for (variable, slope), (second, _) in combinations_with_replacement(_slopes(objective), 2):
        other = differentiator.entry(root(second), variable, slope)
        start = Derivative(Derivative(objective.named, variable), other)
        value = differentiator.derive(start, [Step("The gradient", Derivative(slope, other))])
        blocks.append(_array(objective, value, [variable, other]))
    return tuple(blocks)


@lru_cache(maxsize=64)
def _slopes(objective: Objective) -> list[tuple[Formula, Formula]]:
    """Return a typical entry of each parameter, with the derivative of the loss by it."""
    differentiator, loss = Differentiator(objective, (), _named), objective.named
    entry, derive = differentiator.entry, differentiator.derive
    adjoints = accumulate(objective, entry, derive, _named)
    variables = map(entry, objective.parameters)
    return [(v, derive(Derivative(loss, v), chain_rule(loss, v, adjoints, entry))) for v in variables]


def _named(array: Formula, *_: object) -> n.Named:
    """Name an array, so that it is differentiated and computed once. Names with different bodies are distinct."""
    return n.Named("g", array)


def _array(objective: Objective, value: Formula, variables: Sequence[Formula]) -> Formula:
    """Return the array of which `value` is the entry. Matrix notation takes common factors out of its sums."""
    value = symmetric_part(value, variables, objective.facts)
    indices = [index for variable in variables for index in indices_of(variable)]
    axes = tuple(axis for variable in variables for axis in root(variable).shape)
    form = matrix_form(value, indices, axes, _named if indices else None)
    if form and is_compact(form):
        return assuming(form, objective.facts)
    return as_grid(value, indices, axes) or nest(n.Array, value, indices, axes)

"""Find the breakpoints (knots) of a piecewise quadratic function of one variable."""

from collections.abc import Iterator
from itertools import islice, product

from derive.analysis.degree import degree
from derive.analysis.kinks import alternatives, switches
from derive.calculus.differentiate import derivative
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula, Symbol
from derive.formula.tree import children, free, rebuild, substitute, walk

_MOST_BRANCHES = 16


def breakpoints(formula: Formula, variable: Symbol) -> tuple[Formula, ...] | None:
    """Return points that include every kink and jump; None unless pieces are quadratic and switches are linear."""
    variables = frozenset({variable.name})
    if degree(formula, variables, piecewise=True) > 2 or any(isinstance(p, n.Binder | n.Apply) for p in walk(formula)):
        return None
    varying = (switch for switch in switches(formula) if variable.name in free(switch))
    every = (branch for switch in varying for branch in _branches(switch, variable))
    lines = list(islice(every, _MOST_BRANCHES + 1))
    if len(lines) > _MOST_BRANCHES or any(degree(line, variables) > 1 for line in lines):
        return None
    sloped = [(line, slope) for line in lines if (slope := derivative(line, variable)) != ZERO]
    return tuple(dict.fromkeys(-substitute(line, {variable.name: ZERO}) / slope for line, slope in sloped))


def _branches(formula: Formula, variable: Symbol) -> Iterator[Formula]:
    """Yield formulas without a switch, one of which equals the formula at each point."""
    if variable.name not in free(formula):
        yield formula
    elif choices := alternatives(formula):
        for choice in choices:
            yield from _branches(choice, variable)
    else:
        for chosen in product(*(islice(_branches(child, variable), _MOST_BRANCHES + 1) for child in children(formula))):
            yield rebuild(formula, dict(zip(children(formula), chosen, strict=True)).__getitem__)

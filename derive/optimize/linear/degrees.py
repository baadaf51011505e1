"""Where a formula switches from one piece to another, and the degree of its pieces as polynomials."""

from collections.abc import Collection, Iterator
from itertools import islice, product
from math import inf

from derive.analysis.kinks import is_length
from derive.calculus.differentiate import derivative
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import ONE, ZERO, Formula, Symbol
from derive.formula.tree import children, free, rebuild, substitute, walk

_MOST_BRANCHES = 16


def switches(formula: Formula, variables: Collection[str]) -> list[Formula]:
    """Formulas that vanish wherever a kink or a jump may lie."""
    found = []
    for part in walk(formula):
        match part:
            case n.Call(name, arguments) if kink := FUNCTIONS[name].kink:
                found.append(kink(*arguments))
            case n.Compare(_, left, right):
                found.append(left - right)
            case n.Maximum(body) | n.Minimum(body):
                found.append(body)
            case _ if is_length(part):
                found.append(part)
    return [switch for switch in found if not free(switch).keys().isdisjoint(variables)]


def degree(formula: Formula, variables: Collection[str]) -> float:
    """A bound on the degree of each piece in the variables; inf if one may be no polynomial."""
    if free(formula).keys().isdisjoint(variables):
        return 0
    match formula:
        case n.Symbol():
            return 1
        case n.Add() | n.Neg() | n.Entry() | n.Sum():
            return max(degree(child, variables) for child in children(formula))
        case n.Mul(factors):
            return sum(degree(factor, variables) for factor in factors)
        case n.Div(numerator, denominator) if free(denominator).keys().isdisjoint(variables):
            return degree(numerator, variables)
        case n.Pow(base, n.Number(power)) if power.denominator == 1 and power > 0:
            return degree(base, variables) * int(power)
    return max((degree(choice, variables) for choice in _choices(formula)), default=inf)


def knots(formula: Formula, variable: Symbol) -> tuple[Formula, ...] | None:
    """Points that include all the switches of a function of one variable, if its pieces are at most quadratic."""
    variables = {variable.name}
    if degree(formula, variables) > 2 or any(isinstance(part, n.Binder) for part in walk(formula)):
        return None
    every = (branch for switch in switches(formula, variables) for branch in _branches(switch, variable))
    lines = list(islice(every, _MOST_BRANCHES + 1))
    if len(lines) > _MOST_BRANCHES or any(degree(line, variables) > 1 for line in lines):
        return None
    sloped = [(line, slope) for line in lines if (slope := derivative(line, variable)) != ZERO]
    return tuple(dict.fromkeys(-substitute(line, {variable.name: ZERO}) / slope for line, slope in sloped))


def _choices(formula: Formula) -> tuple[Formula, ...]:
    """The formulas between which the outermost operation switches."""
    match formula:
        case n.Cases(values) | n.Call("max" | "min", values):
            return values
        case n.Call("abs", (inner,)):
            return inner, -inner
        case n.Call("relu", (inner,)):
            return inner, ZERO
        case n.Call("sign"):
            return ONE, -ONE
        case n.Indicator():
            return ONE, ZERO
    return ()


def _branches(formula: Formula, variable: Symbol) -> Iterator[Formula]:
    """Formulas without a switch, one of which equals the formula at each point."""
    if variable.name not in free(formula):
        yield formula
    elif choices := _choices(formula):
        for choice in choices:
            yield from _branches(choice, variable)
    else:
        for chosen in product(*(islice(_branches(child, variable), _MOST_BRANCHES + 1) for child in children(formula))):
            yield rebuild(formula, dict(zip(children(formula), chosen, strict=True)).__getitem__)

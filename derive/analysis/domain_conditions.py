"""What must hold for a formula to have a value. Each need is a comparison with 0, by >, ≥ or ≠."""

from collections.abc import Callable, Iterator
from functools import cache
from math import inf

import sympy as sp

from derive.algebra.arithmetic import rational
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import ONE, ZERO, Formula
from derive.formula.tree import walk

QUOTIENTS: dict[str, Callable[[Formula], n.Div]] = {
    "tan": lambda z: n.Div(n.call("sin", z), n.call("cos", z)),
    "cot": lambda z: n.Div(n.call("cos", z), n.call("sin", z)),
    "sec": lambda z: n.Div(ONE, n.call("cos", z)),
    "csc": lambda z: n.Div(ONE, n.call("sin", z)),
}


def domain_conditions(formula: Formula) -> list[n.Compare]:
    """Those of every part of a formula without cases."""
    return [need for part in walk(formula) for need in own_domain_conditions(part)]


def own_domain_conditions(operation: Formula) -> Iterator[n.Compare]:
    """Those of the outermost operation. An odd root of a negative number is taken as real."""
    match operation:
        case n.Div(_, denominator):
            yield n.Compare("!=", denominator, ZERO)
        case n.Pow(base, exponent):
            power = rational(exponent)
            if power is None or power.denominator % 2 == 0:
                yield n.Compare(">=", base, ZERO)
            if power is not None and power < 0:
                yield n.Compare("!=", base, ZERO)
        case n.Call(name, (argument,)) if name in QUOTIENTS:
            yield from own_domain_conditions(QUOTIENTS[name](argument))
        case n.Call(name, (argument,)):
            low, high = FUNCTIONS[name].domain
            if low != -inf:
                yield n.Compare(_reach(name, int(low)), argument + int(-low) if low else argument, ZERO)
            if high != inf:
                yield n.Compare(_reach(name, int(high)), int(high) - argument, ZERO)


@cache
def _reach(name: str, end: int) -> n.Relation:
    """Whether the end of the domain belongs to it."""
    return ">=" if FUNCTIONS[name].symbolic(sp.Integer(end)).is_finite else ">"

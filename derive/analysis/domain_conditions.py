"""The conditions under which a formula is defined. Each is a comparison with 0, by >, ≥ or ≠."""

from collections.abc import Iterator
from functools import cache
from math import inf

import sympy as sp

from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.linear_combination import rational
from derive.formula.nodes import ZERO, Formula
from derive.formula.tree import walk


def domain_conditions(formula: Formula) -> list[n.Compare]:
    """Return the conditions under which the formula is defined. It must not contain `Cases`."""
    return [condition for part in walk(formula) for condition in own_domain_conditions(part)]


def own_domain_conditions(operation: Formula) -> Iterator[n.Compare]:
    """Yield the conditions that the outermost operation sets. An odd root of a negative number is taken as real."""
    match operation:
        case n.Div(_, denominator):
            yield n.Compare("!=", denominator, ZERO)
        case n.Pow(base, exponent):
            power = rational(exponent)
            if power is None or power.denominator % 2 == 0:
                yield n.Compare(">=", base, ZERO)
            if power is not None and power < 0:
                yield n.Compare("!=", base, ZERO)
        case n.Call(name, (argument,)) if not FUNCTIONS[name].continuous and (quotient := FUNCTIONS[name].expansion):
            yield from own_domain_conditions(quotient(argument))
        case n.Call(name, (argument,)):
            low, high = FUNCTIONS[name].domain
            if low != -inf:
                yield n.Compare(_relation_at(name, int(low)), argument + int(-low) if low else argument, ZERO)
            if high != inf:
                yield n.Compare(_relation_at(name, int(high)), int(high) - argument, ZERO)


@cache
def _relation_at(name: str, end: int) -> n.Relation:
    """Return ≥ if this end of the function's domain belongs to the domain, else >."""
    return ">=" if FUNCTIONS[name].symbolic(sp.Integer(end)).is_finite else ">"

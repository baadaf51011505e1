"""The sign of a polynomial in s and eˢ, such as eˢ − 1 − s, from its derivatives at 0."""

from collections.abc import Sequence
from functools import reduce
from itertools import permutations
from operator import or_

import sympy as sp

from derive.analysis.factoring import Polynomial
from derive.analysis.intervals import POSITIVE, REALS, Interval, point


def exponential_sign(polynomial: Polynomial, ranges: Sequence[Interval]) -> Interval:
    """Return the sign of a polynomial in s and eᶜˢ, as a half-line or all reals, while s stays in its range."""
    symbols = polynomial.ring.symbols
    used = [position for position, degree in enumerate(polynomial.degrees()) if degree > 0]
    for s, power in permutations(used) if len(used) == 2 else ():
        if isinstance(symbols[power], sp.exp) and (rate := symbols[power].exp / symbols[s]).is_Rational:
            starts = _starts(polynomial, s, power, rate)
            halves = {-1: -POSITIVE, 1: POSITIVE}
            signs = [_beyond_zero(starts, side) for side, half in halves.items() if not (ranges[s] & half).is_empty]
            at_zero = [] if (ranges[s] & point(0)).is_empty else [point(starts[0])]
            return reduce(or_, signs + at_zero or [REALS])
    return REALS


def _starts(polynomial: Polynomial, s: int, power: int, rate: sp.Rational) -> list[int]:
    """Return the signs at s = 0 of the polynomial and its derivatives. Dividing each by eˢ makes the list finite."""
    ring, signs = polynomial.ring, []
    variable, exponential = ring.gens[s], ring.gens[power]
    while polynomial:
        polynomial //= exponential ** polynomial.tail_degree(power)
        signs.append(int(sp.sign(polynomial.subs([(variable, 0), (exponential, 1)]).as_expr())))
        polynomial = polynomial.diff(variable) + ring(rate) * exponential * polynomial.diff(exponential)
    return signs


def _beyond_zero(starts: Sequence[int], side: int) -> Interval:
    """Return the sign on one side of 0: a function that starts at or above 0 and rises from there is positive."""
    signs = {start * side**order for order, start in enumerate(starts)} - {0}
    return point(signs.pop()) * POSITIVE if len(signs) == 1 else REALS

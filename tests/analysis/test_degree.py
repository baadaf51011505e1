"""Degrees and kinks."""

from math import inf

import pytest

from derive.analysis.degree import degree, homogeneity
from derive.analysis.kinks import kinks
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Symbol, call

x, c, w = Symbol("x"), Symbol("c"), Symbol("w", (n.upto(Symbol("N")),))
VARIABLES = frozenset("xw")
NEGATIVE = n.Compare("<", x, ZERO)


@pytest.mark.parametrize(
    ("formula", "whole", "of_pieces", "scaling", "is_kinked"),
    [
        (call("abs", c), 0, 0, 0, False),
        (c * x**3, 3, 3, 3, False),
        (n.Dot(w, w) + x, 2, 2, None, False),
        (n.Norm(w, n.TWO) ** 2, 2, 2, 2, False),
        (n.Norm(w, n.ONE) + 1, inf, inf, None, True),
        (n.Named("e", x / c) * x, 2, 2, 2, False),
        (c / x, inf, inf, -1, False),
        (call("exp", x), inf, inf, None, False),
        (call("sqrt", x**2), inf, inf, 1, True),
        (call("max", 0, x) ** 2, inf, 2, 2, True),
        (call("max", 1, x), inf, 1, None, True),
        (call("sign", x - 1), inf, 0, None, True),
        (x * (c - n.Indicator(NEGATIVE)), inf, 1, 1, True),
        (n.Cases((ZERO, x**2), (NEGATIVE,)), inf, 2, 2, True),
        (n.Cases((x, 2 * x), (n.Compare("<", x, c),)), inf, 1, None, True),
        (n.Cases((x, 2 * x), (n.Compare("<", c, ZERO),)), inf, 1, 1, False),
    ],
)
def test_degrees_and_kinks(formula, whole, of_pieces, scaling, is_kinked):
    assert (degree(formula, VARIABLES), degree(formula, VARIABLES, piecewise=True)) == (whole, of_pieces)
    expected = None if scaling is None else n.lift(scaling) if scaling >= 0 else -n.lift(-scaling)
    assert homogeneity(formula, VARIABLES) == expected
    assert bool(kinks(formula, VARIABLES)) == is_kinked

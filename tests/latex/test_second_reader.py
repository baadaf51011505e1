"""latex2sympy2, an independent reader, agrees on scalar formulas without indices, but for the differences listed."""

import math

import pytest
from latex2sympy2 import LatexCalculator

from derive import Loss
from derive.evaluate.evaluator import evaluate
from derive.latex.read import read
from tests.latex.typed import formula

POINT = {"x": 0.75, "y": -1.25, "z": 2.5}


def ours(text):
    return float(evaluate(read(text).formula, POINT))


def theirs(text):
    expression = LatexCalculator().latex2sympy(text)
    return float(expression.evalf(30, subs={symbol: POINT[symbol.name] for symbol in expression.free_symbols}))


@pytest.mark.parametrize("seed", range(60))
def test_both_readers_agree(seed):
    text = formula(seed)
    assert ours(text) == pytest.approx(theirs(text), rel=1e-9), text


@pytest.mark.parametrize(
    ("text", "our_value", "their_value"),
    [
        (r"\log z", math.log(2.5), math.log10(2.5)),
        ("x/y z", 0.75 / -1.25 * 2.5, 0.75 / (-1.25 * 2.5)),
        (r"\sin z/2", math.sin(2.5) / 2, math.sin(2.5 / 2)),
        ("z^23", 2.5**23, 2.5**2 * 3),
        ("1e-3", 0.001, math.e - 3),
    ],
)
def test_known_differences(text, our_value, their_value):
    assert (ours(text), theirs(text)) == pytest.approx((our_value, their_value))


def test_its_result_makes_a_loss():
    expression = LatexCalculator().latex2sympy(r"\ln(1 + e^{x y})")
    gradient = Loss.from_sympy(expression, ["x", "y"]).compile().gradient(0, 3)
    assert gradient == pytest.approx((1.5, 0))

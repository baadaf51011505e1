from contextlib import suppress
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from derive.analysis.intervals import NONNEGATIVE, POSITIVE, REALS, Interval, point
from derive.analysis.signs import Signs
from derive.errors import DeriveError
from derive.evaluate.evaluator import evaluate
from derive.formula import nodes as n
from derive.latex.read import read
from tests.calculus.convexity import generated

MATRICES = r"A \in \mathbb{R}^{N \times N}; B \in \mathbb{R}^{N \times N}; \mathbf{u} \in \mathbb{R}^N"


def is_proved(claim, given):
    reading = read(claim, given)
    return Signs(reading.facts).holds(reading.formula)


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (r"1 - \frac{e^z}{1 + e^z} > 0", ""),
        (r"1 - \tanh^2 z > 0", ""),
        (r"x^2 - x + 1 > 0", ""),
        (r"x^2 + x y + y^2 \geq 0", ""),
        (r"\frac{1}{\sqrt{1 + x^2}} - \frac{x^2}{(1 + x^2)^{3/2}} > 0", ""),
        (r"(p - 1) (2 - p) > 0", "1 < p < 2"),
        (r"\frac{1}{b - a} > 0", "a < b"),
        (r"t > 0", r"t \geq d; d > 0"),
        (r"\log x > 0", "x > 1"),
        (r"\pi > 3", ""),
        (r"e^x - 1 - x \geq 0", ""),
        (r"\cos 2x > 0", r"-\pi/4 < x < \pi/4"),
        (r"\tan x < 0", "2 < x < 3"),
        (r"x e^x - 1 > 0", "e^x > 1 / x; x > 0"),
        (r"y^2 > 0", r"y \in \{-1, 1\}"),
        (r"y p + (1 - y)(1 - p) > 0", r"y \in \{0, 1\}; 0 < p < 1"),
        (r"\sum_{k=1}^{3} k e^{x_k} > 0", ""),
        (r"\mathbf{u}^\top B^\top A B \mathbf{u} \geq 0", MATRICES + r"; A \succeq 0"),
        (r"\operatorname{tr}(A B) \geq 0", MATRICES + r"; A \succeq 0; B \succ 0"),
        (r"\det(A^{-1} + B^\top B) > 0", MATRICES + r"; A \succ 0"),
    ],
)
def test_true_signs_are_proved(claim, given):
    assert is_proved(claim, given)


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (r"x^2 > 0", ""),
        (r"e^x - 1 - x > 0", ""),
        (r"e^x - 1 - 2x \geq 0", "x > 0"),
        (r"\max(0, -x) - \max(0, 1 - x) > 0", "x > 0"),
        (r"\sin x > 0", r"0 < x \leq \pi"),
        (r"x^2 - 3 x + 1 \geq 0", ""),
        (r"x^2 + 3 x y + y^2 \geq 0", ""),
        (r"x (1 - x) > 0", r"0 < x \leq 1"),
        (r"\log x > 0", r"x \geq 1"),
        (r"x^p \geq 0", "p > 1"),
        (r"\sum_{k=0}^{3} k x_k^2 > 0", ""),
        (r"\mathbf{u}^\top A \mathbf{u} \geq 0", MATRICES + r"; A = A^\top"),
        (r"\operatorname{tr}(A A) \geq 0", MATRICES),
        (r"\operatorname{tr}(A B) \geq 0", MATRICES + r"; A \succeq 0; B = B^\top"),
        (r"\det(B^\top B) > 0", MATRICES),
    ],
)
def test_false_signs_are_not(claim, given):
    assert not is_proved(claim, given)


def test_open_and_closed_ends_are_kept_apart():
    assert POSITIVE * NONNEGATIVE == NONNEGATIVE
    assert point(0) * REALS == point(0)
    assert NONNEGATIVE.reciprocal() == POSITIVE
    assert Interval.closed(-2, 1) ** 2 == Interval.closed(0, 4)
    assert Interval.closed(-2, 1).reciprocal() == REALS


def test_bounds_hold_the_values_of_random_formulas():
    x, y, bounded = generated.x, generated.y, 0
    signs = Signs([n.Compare(">", x, n.ZERO), n.Compare(">=", y, -n.ONE), n.Compare("<=", y, n.TWO), *generated.FACTS])
    for seed in range(80):
        formula = generated.formula(Random(seed), 3, (x, y))
        bounds = signs.interval(formula) & signs.factored(formula)[1]
        bounded += bounds != REALS
        for left, right in product((Fraction(1, 8), 1, 5), (-1, 0, Fraction(1, 2), 2)):
            with suppress(DeriveError):
                value = evaluate(formula, {"x": left, "y": right, "c": -2, "p": 3})
                assert float(bounds.low) - 1e-12 <= value <= float(bounds.high) + 1e-12
                assert value != 0 or not bounds.is_always("!=")
    assert bounded > 30

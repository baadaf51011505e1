import pytest

from derive.checking.hypotheses import rescue
from derive.formula import nodes as n
from derive.latex.read import read

SQUARE = r"A \in \mathbb{R}^{n \times n}; B \in \mathbb{R}^{n \times n}; v \in \mathbb{R}^n; p \in \mathbb{R}^n"


def rescued(text, given=SQUARE):
    reading = read(text, given)
    return rescue(reading.formula, reading.facts)


@pytest.mark.parametrize(
    ("text", "name", "quality"),
    [
        (r"\nabla_v (v^\top A v + p^\top B v) = 2 A v + B^\top p", "A", "symmetric"),
        (r"\|A v\| = \|v\|", "A", "orthogonal"),
        (r"v^\top A v \geq 0", "A", "positive definite"),
        (r"(v v^\top)(v v^\top) p = v v^\top p", "v", "unit"),
        (r"\det A = \prod_{i=1}^n A_{ii}", "A", "diagonal"),
        (r"\sin(\pi k) = 0", "k", "integer"),
    ],
)
def test_only_the_quality_that_is_needed_is_named(text, name, quality):
    (fact,) = rescued(text)
    assert (fact.subject.name, fact.quality) == (name, quality)


def test_positive():
    assert rescued(r"\sqrt{x^2} + y = x + y") == (n.Compare(">", n.Symbol("x"), n.ZERO),)


def test_sums_to_one():
    (fact,) = rescued(r"\sum_{i=1}^n (v_i + c) p_i = c + p^\top v")
    assert isinstance(fact.left, n.Sum)
    assert fact.right == n.ONE


def test_commuting():
    assert rescued("(A + B)^2 = A^2 + 2AB + B^2") == (read("AB = BA", SQUARE).formula,)


def test_uncorrelated():
    (fact,) = rescued(r"\mathbb{E}[3XY] = 3 \mathbb{E}[X] \mathbb{E}[Y]", "")
    assert isinstance(fact.left, n.Expectation)


@pytest.mark.parametrize("text", [r"\nabla_v (v^\top A v) = A v", "(x + y)^2 = x^2 + y^2", r"\frac{d}{dx} x^2 = x"])
def test_a_plain_error_has_no_rescue(text):
    assert rescued(text) is None

"""The terms of a sum add up to it, and their cores hold all that varies."""

import numpy as np
import pytest

from derive.analysis.summands import row_term, summands, written_out
from derive.codegen.calculator import computed
from derive.formula import nodes as n
from derive.formula.shapes import collected
from derive.formula.tree import free
from derive.latex.loss.reading import read_loss

VALUES = {"a": 0.7, "y": np.array([1.0, 2.0, 4.0]), "M": 3}
M, ROW = n.Symbol("M"), n.Symbol("r")


def value(formula):
    return float(computed(formula, VALUES))


@pytest.mark.parametrize(
    ("text", "cores"),
    [
        (r"-(a^2 - \frac{3 (e^a + 1)}{2})", [0.49, np.exp(0.7), 1]),
        (r"\frac{2 a (-e^a)}{5 \sin a}", [0.7 * np.exp(0.7) / np.sin(0.7)]),
        (r"\sum_{j=1}^M y_j \sum_{k=1}^j y_k (a - a^2) / M", [0.7, 0.49]),
    ],
)
def test_the_terms_add_up(text, cores):
    loss = read_loss(f"L(a) = {text}")
    terms = list(summands(loss.body, loss.varies))
    assert [value(term.core) for term in terms] == pytest.approx(cores)
    assert sum(value(term.formula) for term in terms) == pytest.approx(value(loss.body))


@pytest.mark.parametrize(
    ("text", "is_sum"),
    [
        (r"7 - \frac{1}{M} \sum_{j=1}^M (y_j - a)^2 + \sum_{j=1}^M a y_j", True),
        (r"\log \prod_{j=1}^M (a + y_j)", True),
        (r"\log \sum_{j=1}^M e^{a y_j}", False),
        (r"a \sum_{j=1}^M (y_j - a)^2", False),
    ],
)
def test_a_sum_over_rows(text, is_sum):
    loss = read_loss(f"L(a) = {text}")
    term = row_term(written_out(loss.body), loss.varies, n.upto(M), ROW)
    assert (term is not None) == is_sum
    if term:
        assert "r" in free(term)
        assert value(n.Sum(term, ROW, n.upto(M))) == pytest.approx(value(loss.body) - 7 * text.startswith("7"))


def test_a_sum_does_not_capture_a_factor():
    a, j = n.Symbol("a"), n.Symbol("j")
    (term,) = summands(j * n.Sum(j * a, j, n.upto(M)), lambda part: "a" in free(part))
    assert computed(term.formula, {"a": 1.0, "j": 10.0, "M": 3}) == 60


def test_equal_sizes_are_identical_and_keep_one_denominator():
    assert collected(M * 2 - (M - 1)) == M + 1
    assert collected(M / 3 + n.ONE / 3) == collected((1 + M) / 3) == (M + 1) / 3

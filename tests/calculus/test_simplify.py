import pytest

from derive.calculus.simplify import simplify
from derive.formula import nodes as n
from derive.latex.printer import text
from derive.latex.read import read
from tests import formulas
from tests.calculus.confirm import confirm
from tests.formulas import COLUMNS, A, s, u, w

i, k = n.Symbol("i"), n.Symbol("k")


@pytest.mark.parametrize(
    ("latex", "given", "expected"),
    [
        (r"1 \cdot x + 0 \cdot y - (-2) x", "", "3x"),
        (r"\frac{x^3 y}{2 x y}", "", "½ x²"),
        (r"\frac{x - y}{y - x}", "", "−1"),
        (r"(x - y)^3 + (y - x)^3", "", "0"),
        (r"\frac{x^p}{x}", "", "xᵖ⁻¹"),
        (r"\sqrt{x} \sqrt{x} + \log 1", "", "x"),
        (r"p (1 - p) (\frac{y}{p} - \frac{1 - y}{1 - p})", "", "y − p"),
        (r"\sum_{i=1}^N c x_i - c \sum_{j=1}^N x_j", "", "0"),
        (r"\sum_{i=1}^N c", "", "N c"),
        (r"y^2 x", r"y \in \{-1, 1\}", "x"),
        (r"y^3 x", r"y \in \{0, 1\}", "x y"),
        (r"A^\top x + A x", r"A \in \mathbb{R}^{N \times N}; x \in \mathbb{R}^N; A = A^\top", "2 Ax"),
    ],
)
def test_shorter_forms(latex, given, expected):
    reading = read(latex, given)
    assert text(simplify(reading.formula, reading.facts)) == expected


@pytest.mark.parametrize("formula", [n.call("sqrt", s**2), n.ONE / 0, n.lift(9) ** 9**9])
def test_what_would_be_wrong_or_huge_is_left_alone(formula):
    assert simplify(formula) == formula


def test_arrays_keep_their_shape():
    assert simplify(w - w) == n.Filled(n.ZERO, w.shape)
    assert simplify(w / w) == n.Filled(n.ONE, w.shape)
    assert simplify((0 * A) @ u).shape == u.shape


def test_a_delta_is_contracted_only_inside_the_range():
    picked = n.Sum(n.Delta(i, k) * n.Entry(w, (i,)), i, COLUMNS)
    assert isinstance(simplify(picked), n.Sum)
    assert simplify(picked, [n.Member(k, COLUMNS)]) == n.Entry(w, (k,))
    assert text(simplify(picked, [n.Member(k, n.Range(n.ZERO, formulas.N))])) == "{wₖ if k ≥ 1; 0 otherwise}"


@pytest.mark.parametrize("seed", range(25))
def test_the_value_is_kept(seed):
    for formula in (formulas.scalar(seed, 4, kinks=True), formulas.indexed(seed), formulas.matrix(seed, 3)):
        confirm(formula, simplify(formula))

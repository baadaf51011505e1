import pytest

from derive.algebra.simplify import simplify
from derive.formula import nodes as n
from derive.latex.read import read
from tests import formulas
from tests.calculus.confirm import assert_read, confirm
from tests.formulas import COLUMNS, A, s, u, w

i, k = n.Symbol("i"), n.Symbol("k")


SHORTER = {
    r"1 \cdot x + 0 \cdot y - (-2) x": "3x",
    r"\frac{x^3 y}{2 x y}": "½ x²",
    r"\frac{x - y}{y - x}": "−1",
    r"(x - y)^3 + (y - x)^3": "0",
    r"\frac{x^p}{x}": "xᵖ⁻¹",
    r"a x^{p - 1} + b x^p": "xᵖ⁻¹ (a + bx)",
    r"\frac{1}{x + y^2 / x}": "x/(x² + y²)",
    r"y (2a - 2b)": "2y (a − b)",
    r"p (c (\frac{1}{p} + a) + b)": "c (1 + ap) + bp",
    r"\sqrt{x} \sqrt{x} + \log 1": "x",
    r"x^p \sqrt{x^2}": "xᵖ √(x²)",
    r"p (1 - p) (\frac{y}{p} - \frac{1 - y}{1 - p})": "y − p",
    r"\sum_{i=1}^N c x_i - c \sum_{j=1}^N x_j": "0",
    r"\sum_{i=1}^N c": "N c",
}


@pytest.mark.parametrize(("latex", "expected"), SHORTER.items())
def test_shorter_forms(latex, expected):
    assert_read([simplify(read(latex).formula)], [expected])


def test_facts_are_used():
    assert simplify(s**2, [n.Member(s, (-n.ONE, n.ONE))]) == n.ONE
    assert simplify(s**3, [n.Member(s, (n.ZERO, n.ONE))]) == s
    assert simplify(n.Transpose(A) @ w + A @ w, [n.Has(A, "symmetric")]) == 2 * (A @ w)


@pytest.mark.parametrize("formula", [n.call("sqrt", s**2), n.ONE / 0, n.lift(9) ** 9**9])
def test_what_would_be_wrong_or_huge_is_left_alone(formula):
    assert simplify(formula) == formula


def test_a_matrix_plus_its_transpose_needs_no_transposing():
    assert simplify(n.Transpose(n.Inverse(A + n.Transpose(A)))) == simplify(n.Inverse(A + n.Transpose(A)))


def test_arrays_keep_their_shape():
    assert simplify(w - w) == n.Filled(n.ZERO, w.shape)
    assert simplify(w / w) == n.Filled(n.ONE, w.shape)
    assert simplify((0 * A) @ u).shape == u.shape


def test_a_delta_is_contracted_only_inside_the_range():
    picked = n.Sum(n.Delta(i, k) * n.Entry(w, (i,)), i, COLUMNS)
    assert isinstance(simplify(picked), n.Sum)
    assert simplify(picked, [n.Member(k, COLUMNS)]) == n.Entry(w, (k,))
    assert_read([simplify(picked, [n.Member(k, n.Range(n.ZERO, formulas.N))])], ["{wₖ if k ≥ 1; 0 otherwise}"])


@pytest.mark.parametrize("seed", range(25))
def test_the_value_is_kept(seed):
    for formula in (formulas.scalar(seed, 4, kinks=True), formulas.indexed(seed), formulas.matrix(seed, 3)):
        confirm(formula, simplify(formula))

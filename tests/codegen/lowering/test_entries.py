"""Lowered code agrees with the evaluator, which shares none of its machinery."""

import numpy as np
import pytest

from derive import Loss
from derive.codegen.calculator import calculator, inputs
from derive.codegen.lowering import lower
from derive.errors import DeriveError, LimitError
from derive.evaluate.evaluator import evaluate
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Symbol, call
from derive.latex.read import read
from tests import formulas

GIVEN = (
    r"A \in \mathbb{R}^{N \times N}; B \in \mathbb{R}^{N \times N}; X \in \mathbb{R}^{M \times N};"
    r"w \in \mathbb{R}^N; u \in \mathbb{R}^N; y \in \mathbb{R}^M"
)
random = np.random.default_rng(0)
VALUES = {
    "M": 4, "N": 3, "s": np.float64(0.7), "t": np.float64(-0.4), "y": random.normal(size=4),
    "w": random.normal(size=3), "u": random.normal(size=3), "X": random.normal(size=(4, 3)),
    "A": random.normal(size=(3, 3)) + 2 * np.eye(3), "B": random.normal(size=(3, 3)) + 2 * np.eye(3),
}  # fmt: skip


def assert_agrees(formula):
    values = {name: VALUES[name] for name in inputs(formula)}
    expected = np.array(evaluate(formula, values), dtype=float)
    found = calculator((formula,))(values)[0]
    assert np.shape(found) == expected.shape
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["scalar", "indexed", "vector", "matrix", "matrix_scalar"])
def test_random_formulas(kind, seed):
    assert_agrees(getattr(formulas, kind)(seed))


@pytest.mark.parametrize(
    "text",
    [
        r"\sum_{k=1}^{N-1} (w_{k+1} - w_k)^2",
        r"\sum_{k=2}^{N} k \, w_{k-1} X_{1,k}",
        r"w_1 w_N + A_{2,3} + \sum_{k=1}^{N} A_{k,k} w_{N+1-k}",
        r"\sum_{i=1}^{M} \sum_{j \neq i} \frac{y_i}{y_i - y_j}",
        r"\sum_{i=1}^{M} \sum_{j=i+1}^{M} y_i^2 y_j",
        r"\sum_{i=1}^{M} \log \sum_{j=1}^{i} e^{y_j}",
        r"\sum_{k=0}^{70} 2^k s^k + \sum_{j=1}^{M} s",
        r"\sum_{i=1}^{N} \sum_{k=1}^{N} \delta_{i,k+1} A_{ik}",
        r"\prod_{k=1}^{N} w_k + \max_j y_j - \min_j y_j + \log \prod_{j=1}^{M} (1 + y_j^2)",
        r"\|w\|_1 + \|u\|_\infty + \|w\|_3 + \|A\|_F",
        r"\sum_j \begin{cases} \log y_j & y_j > 0 \\ y_j^2 & \text{otherwise} \end{cases}",
        r"\operatorname{tr}(X A^{-1} X^\top) + \det(A B) + \log |\det(-A)|",
        r"X^\top (\operatorname{diag}(y) - y y^\top) X",
        r"\operatorname{diag}(A) + A^{-1} w + A^{-\top} (w \odot u)",
        r"\sum_j \det(A + y_j I)",
        r"\begin{bmatrix} s & 1 \\ t & s t \end{bmatrix}",
        r"\begin{bmatrix} A & w \\ u^\top & s \end{bmatrix}",
        r"\operatorname{softmax}(A w)",
        r"\sum_{j=1}^{M} \sum_{i=1}^{N} \sin \sum_{k=1}^{N} (2 X_{jk} - A_{ik} + w_k - y_j)^2",
        r"\sum_{j=1}^{M} \sum_{i=1}^{N} \sin \sum_{k=1}^{N} (X_{jk} - y_j A_{ik})^2",
        r"\sum_{j=1}^{M} (y_j - s)^7 + \sum_{j=1}^{M} (s - y_j)^{-3} + \sum_{k=1}^{N} k^{30} w_k / 3^{30}",
        r"\sum_{j=1}^{M} [y_j > 0] \log y_j",
        r"\sum_{i=1}^{N} \sum_{k=1}^{N} X_{N+1-i,k} A_{ki}",
        r"\operatorname{diag}(X^\top X)",
        r"X^+ y",
        r"\frac{\partial}{\partial w} (w^\top A \tanh(w))",
        r"\left. \frac{d}{ds} \sin(s^2) \right|_{s = s t}",
        r"\frac{d}{ds} \sin(s^2)",
        r"\binom{5}{2} s + \log \binom{7}{s} + \frac{1}{\Gamma(s)}",
    ],
)
def test_notation(text):
    assert_agrees(read(text, GIVEN).formula)


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - {"polygamma"}))
def test_every_elementary_function(name):
    assert_agrees(call(name, *[formulas.s, formulas.s**2][: FUNCTIONS[name].arity]))


@pytest.mark.parametrize(
    ("term", "expected"),
    [(r"(1 + h_j - \sin(w x_j))^2", 3), (r"(w + \cos \frac{h_j}{\sin(w x_j)})", 6 + 3 * np.cos(1))],
)
def test_a_name_that_cancels_against_its_definition_still_counts_its_rows(term, expected):
    trainer = Loss(rf"L(w) = \sum_j {term}; h_j = \sin(w x_j)").compile(x=[1, 2, 3])
    assert trainer.value(2) == pytest.approx(expected)


def test_a_matrix_that_is_written_out_takes_one_product():
    loss = Loss(r"L(a) = \sum_j \|\begin{bmatrix} \cos a & 1 \\ \sin a & a \end{bmatrix} x_j - y_j\|^2")
    program = calculator((loss.objective.body,)).program
    assert str((program.assignments, program.results)).count("matmul") == 1


def test_a_name_from_the_text_is_never_code():
    symbols = [Symbol("np"), Symbol("lambda"), Symbol("print(1)"), Symbol("print_1_")]
    total = call("exp", symbols[0]) + symbols[1] + 2 * symbols[2] + 3 * symbols[3]
    assert all(argument.name.isidentifier() for argument in lower([total], symbols).arguments)
    assert calculator((total,))({symbol.name: k for k, symbol in enumerate(symbols)}) == [1 + 1 + 4 + 9]


def test_what_has_no_closed_form_is_refused():
    with pytest.raises(DeriveError, match="integral cannot be compiled"):
        calculator((read(r"\int_0^s t \, dt").formula,))


@pytest.mark.parametrize("text", ["9^{9^{9^9}} s", r"\sum_{k=1}^{10^{12}} s^k"])
def test_huge_numbers_are_refused_at_once(text):
    with pytest.raises(LimitError):
        calculator((read(text).formula,))

"""The standard table of matrix calculus. Each gradient comes out in matrix form, with the value that tables give."""

import pytest

from derive.calculus.gradient import gradient
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import kinds, size
from derive.formula.objective import Objective
from derive.latex.read import read
from tests.calculus.confirm import confirm

SHAPES = (
    r"a, b, x \in \mathbb{R}^N; c \in \mathbb{R}^M; A, B, C, X \in \mathbb{R}^{N \times N};"
    r"D, W \in \mathbb{R}^{M \times N}; S \in \mathbb{R}^{N \times N}; S = S^\top; t \in \mathbb{R}"
)
BY_VECTOR = {
    r"a^\top x": "a",
    r"x^\top a": "a",
    r"x^\top x": "2x",
    r"b^\top A x": r"A^\top b",
    r"x^\top A x": r"(A + A^\top) x",
    r"x^\top S x": "2 S x",
    r"\frac{1}{2} x^\top S x - b^\top x": "S x - b",
    r"(x - a)^\top S (x - a)": "2 S (x - a)",
    r"(a^\top x)^2": r"2 (a^\top x) a",
    r"(a^\top x) (b^\top x)": r"(b^\top x) a + (a^\top x) b",
    r"\|x\|^2": "2x",
    r"\|x\|": r"\frac{x}{\|x\|}",
    r"\|x - a\|": r"\frac{x - a}{\|x - a\|}",
    r"\|x\|_1": r"\operatorname{sign}(x)",
    r"\|D x - c\|^2": r"2 D^\top (D x - c)",
    r"(D x)^\top (D x)": r"2 D^\top D x",
    r"\exp(a^\top x)": r"\exp(a^\top x) a",
    r"\log(1 + x^\top x)": r"\frac{2x}{1 + x^\top x}",
    r"a^\top (x \odot x)": r"2 a \odot x",
    r"c^\top \tanh(D x)": r"D^\top (c \odot (1 - \tanh(D x) \odot \tanh(D x)))",
    r"a^\top \operatorname{diag}(x) b": r"a \odot b",
    r"\operatorname{tr}(A \operatorname{diag}(x))": r"\operatorname{diag}(A)",
    r"\frac{x^\top S x}{x^\top x}": r"\frac{2}{x^\top x} (S x - \frac{x^\top S x}{x^\top x} x)",
}
BY_MATRIX = {
    r"a^\top X b": r"a b^\top",
    r"a^\top X^\top b": r"b a^\top",
    r"a^\top X^\top X b": r"X a b^\top + X b a^\top",
    r"\operatorname{tr}(X)": "I_N",
    r"\operatorname{tr}(A X)": r"A^\top",
    r"\operatorname{tr}(A X^\top)": "A",
    r"\operatorname{tr}(A X B)": r"A^\top B^\top",
    r"\operatorname{tr}(A X^\top B)": "B A",
    r"\operatorname{tr}(X^2)": r"2 X^\top",
    r"\operatorname{tr}(X^3)": r"3 X^\top X^\top",
    r"\operatorname{tr}(X^\top X)": "2X",
    r"\operatorname{tr}(X^\top A X)": r"(A + A^\top) X",
    r"\operatorname{tr}(X A X^\top)": r"X (A + A^\top)",
    r"\operatorname{tr}(A X B X)": r"A^\top X^\top B^\top + B^\top X^\top A^\top",
    r"\operatorname{tr}(A X B X^\top C)": r"A^\top C^\top X B^\top + C A X B",
    r"\operatorname{tr}(X^{-1})": r"-X^{-\top} X^{-\top}",
    r"\operatorname{tr}(A X^{-1} B)": r"-X^{-\top} A^\top B^\top X^{-\top}",
    r"\operatorname{tr}(X^\top X) + \operatorname{tr}(A^\top X)": "2X + A",
    r"a^\top X^{-1} b": r"-X^{-\top} a b^\top X^{-\top}",
    r"\det X": r"\det(X) X^{-\top}",
    r"\det(X^{-1})": r"-\det(X^{-1}) X^{-\top}",
    r"\det(A X B)": r"\det(A X B) A^\top (A X B)^{-\top} B^\top",
    r"\log |\det X|": r"X^{-\top}",
    r"\log \det(X^\top X)": r"2 X (X^\top X)^{-1}",
    r"\|X\|_F^2": "2X",
    r"\|X\|_F": r"\frac{X}{\|X\|_F}",
    r"\|A X B - C\|_F^2": r"2 A^\top (A X B - C) B^\top",
    r"\|A \odot (X - B)\|_F^2": r"2 A \odot A \odot (X - B)",
}
BY_NUMBER = {
    r"\operatorname{tr}(t A)": r"\operatorname{tr}(A)",
    r"\det(A + t B)": r"\det(A + t B) \operatorname{tr}((A + t B)^{-1} B)",
    r"a^\top (A + t B)^{-1} b": r"-a^\top (A + t B)^{-1} B (A + t B)^{-1} b",
}
TABLE = [
    (variable, *row)
    for variable, rows in {
        "x": BY_VECTOR,
        "X": BY_MATRIX,
        "t": BY_NUMBER,
        "W": {r"\|W a - c\|^2": r"2 (W a - c) a^\top"},
    }.items()
    for row in rows.items()
]


@pytest.mark.parametrize(("variable", "function", "expected"), TABLE)
def test_identity(variable, function, expected):
    parameter, body, tabled = (read(latex, SHAPES) for latex in (variable, function, expected))
    (result,) = gradient(Objective("f", (parameter.formula,), body.formula, body.facts)).results
    confirm(tabled.formula, result, facts=body.facts)
    assert kinds(result).isdisjoint((n.Array, n.Sum, n.Entry))
    assert size(result) <= size(tabled.formula) + 4

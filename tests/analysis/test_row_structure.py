"""The fast path is taken for what the formula is, and computes what the general path does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from derive.analysis.row_structure import find_structure
from derive.binding.bind import bind
from derive.codegen.calculator import calculator
from derive.formula.nodes import ZERO, Symbol
from derive.latex.loss.reading import read_loss
from derive.optimize.linear import recognise
from derive.optimize.lowered_problem import LoweredProblem

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(30, 4)), RANDOM.normal(size=30)
SIGNS, CLASSES, POSITIVE = np.sign(Y), np.arange(30) % 3, RANDOM.uniform(0.5, 2, 30)
DOT = r"\mathbf{w} \cdot \mathbf{x}_j"

RECOGNISED = {
    "matrix style": (r"L(\mathbf{w}) = \|X\mathbf{w} - \mathbf{y}\|^2", {"X": X, "y": Y}),
    "a product of residuals": (
        r"L(\beta) = (y - X\beta)^\top (y - X\beta) + \lambda \beta^\top \beta; X \in \mathbb{R}^{n \times p}",
        {"X": X, "y": Y, "lambda_": 2},
    ),
    "samples in columns": (
        r"L(\mathbf{w}) = \|X^\top \mathbf{w} - \mathbf{y}\|^2; X \in \mathbb{R}^{N \times M}",
        {"X": X.T, "y": Y},
    ),
    "a weighted mean with a bias": (
        rf"L(\mathbf{{w}}, b) = \frac{{1}}{{\sum_{{j=1}}^M s_j}} \sum_{{j=1}}^M s_j (y_j - {DOT} - b)^2",
        {"x": X, "y": Y, "s": POSITIVE},
    ),
    "a subtracted bias": (
        rf"L(b, \mathbf{{w}}) = \|\mathbf{{w}}\|^2 + C \sum_{{j=1}}^M \max(0, 1 - y_j ({DOT} - b))",
        {"x": X, "y": SIGNS, "C": 3},
    ),
    "a bias among the weights": (
        r"L(w) = \sum_{j=1}^M (y_j - w_0 - \sum_{i=1}^N w_i x_{ji})^2 + \sum_{i=1}^N (|w_i| + 3 w_i^2)",
        {"x": X, "y": Y},
    ),
    "two sums and a function": (
        rf"L(\mathbf{{w}}) = -\sum_{{j=1}}^M y_j \log \sigma({DOT}) - \sum_{{j=1}}^M (1 - y_j) \log(1 - \sigma({DOT}));"
        r"\sigma(t) = \frac{1}{1 + e^{-t}}",
        {"x": X, "y": Y > 0},
    ),
    "an offset and a constant": (
        rf"L(\mathbf{{w}}) = \sum_{{j=1}}^M (e^{{z_j}} - y_j z_j + \log y_j!); z_j = {DOT} + \log t_j",
        {"x": X, "y": CLASSES, "t": POSITIVE},
    ),
    "a penalty in each row": (
        rf"L(\mathbf{{w}}) = \frac{{1}}{{M}} \sum_{{j=1}}^M (\log(1 + e^{{-y_j {DOT}}}) + \|\mathbf{{w}}\|^2)",
        {"x": X, "y": SIGNS},
    ),
    "forgetting": (rf"L(\mathbf{{w}}) = \sum_{{j=1}}^M g^{{M - j}} (y_j - {DOT})^2", {"x": X, "y": Y, "g": 0.9}),
    "a general penalty": (
        rf"L(\mathbf{{w}}) = \sum_{{j=1}}^M (y_j - {DOT})^2 + \sum_{{i=2}}^N (w_i - w_{{i-1}})^2 + 7",
        {"x": X, "y": Y},
    ),
    "a penalty on the positive weights": (
        rf"L(\mathbf{{w}}) = \sum_{{j=1}}^M (y_j - {DOT})^2 + \sum_{{i: w_i > 0}} (w_i^2 + 1)",
        {"x": X, "y": Y},
    ),
    "a variance": (
        rf"L(\mathbf{{w}}, s) = M s + e^{{-s}} \sum_{{j=1}}^M (y_j - {DOT})^2",
        {"x": X, "y": Y},
    ),
    "two scores": (
        rf"L(\mathbf{{w}}, \mathbf{{v}}) = \sum_{{j=1}}^M ((y_j - {DOT})^2 e^{{-u_j}} + u_j);"
        r"u_j = \mathbf{v} \cdot \mathbf{x}_j",
        {"x": X, "y": Y},
    ),
    "softmax": ("softmax", {"x": X, "y": CLASSES}),
    "one-hot softmax with biases": (
        r"L(W, b) = -\sum_{j=1}^M \sum_{k=1}^K y_{jk} \log \frac{e^{z_{jk}}}{\sum_{l=1}^K e^{z_{jl}}};"
        r"z_{jk} = \sum_{i=1}^N x_{ji} W_{ik} + b_k",
        {"x": X, "y": np.eye(3)[CLASSES]},
    ),
    "several outputs": (
        r"L(W) = \|XW - Y\|_F^2 + \|W\|_F^2; X \in \mathbb{R}^{M \times N}; W \in \mathbb{R}^{N \times K}",
        {"X": X, "Y": X[:, :2] ** 2},
    ),
    "huber": ("huber", {"x": X, "y": Y}),
}

OTHERS = {
    "a root of the sum": rf"L(\mathbf{{w}}) = \sqrt{{\sum_{{j=1}}^M (y_j - {DOT})^2}}",
    "weights outside the score": r"L(w) = \sum_{j=1}^M (y_j - \sum_{i=1}^N w_i^2 x_{ji})^2",
    "a normalised score": rf"L(\mathbf{{w}}) = \sum_{{j=1}}^M ({DOT} / \|\mathbf{{w}}\| - y_j)^2",
    "pairs of rows": rf"L(\mathbf{{w}}) = \sum_{{j=1}}^M \sum_{{k=1}}^M ({DOT} - \mathbf{{w}} \cdot \mathbf{{x}}_k)^2",
    "some of the rows": rf"L(\mathbf{{w}}) = \sum_{{j=2}}^M (y_j - {DOT})^2",
    "a weight for each row": r"L(P) = \operatorname{tr}(SP) - \log \det P; P \succ 0",
    "a network": "mlp",
}


@pytest.mark.parametrize("name", RECOGNISED)
def test_equals_the_general_path(name):
    text, data = RECOGNISED[name]
    objective = read_loss(text)
    binding = bind(objective, data)
    fast, general = recognise(binding), LoweredProblem(objective, binding.dense(), binding.layout)
    theta = np.random.default_rng(1).normal(size=binding.layout.size) / 2
    assert_allclose(fast.value(theta), general.value(theta), rtol=1e-12)
    assert_allclose(fast.value_and_gradient(theta)[1], general.value_and_gradient(theta)[1], atol=1e-10)
    assert_allclose(fast.hessian(theta), general.hessian(theta), atol=1e-10)


@pytest.mark.parametrize("name", OTHERS)
def test_other_losses_are_left_alone(name):
    assert find_structure(read_loss(OTHERS[name])) is None


def test_the_score_is_a_formula():
    structure = find_structure(read_loss(RECOGNISED["a subtracted bias"][0]))
    values = {"x": X, "w": np.arange(4.0), "b": 2.0, "M": 30, "N": 4, structure.index.name: 3}
    assert structure.parts[0].bias == -Symbol("b")
    assert_allclose(calculator(structure.scores)(values), [X[2] @ np.arange(4) - 2])
    assert find_structure(read_loss("logistic")).parts[0].bias == ZERO

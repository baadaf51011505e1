"""No intermediate has two sample axes, and shared work is done once."""

import tracemalloc

import numpy as np
import pytest
import sympy as sp

from derive import Loss
from derive.codegen.calculator import Conventions, calculator
from derive.latex.read import read
from derive.optimize.lowered_problem import gradients

ROWS = 4000  # a square array would take 128 MB
GIVEN = r"X \in \mathbb{R}^{M \times N}; v \in \mathbb{R}^M; w \in \mathbb{R}^N"
random = np.random.default_rng(0)
X, v, w = random.normal(size=(ROWS, 3)), random.normal(size=ROWS), random.normal(size=3)


def within_a_megabyte(compute):
    compute()
    tracemalloc.start()
    result = compute()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**20
    return result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"X^\top \operatorname{diag}(v) X", X.T * v @ X),
        (r"X^\top (\operatorname{diag}(v) - v v^\top) X", X.T * v @ X - np.outer(v @ X, v @ X)),
        (r"X X^\top v", X @ (v @ X)),
        (r"X^\top X X^\top X", X.T @ X @ (X.T @ X)),
        (r"\operatorname{tr}(X X^\top X X^\top)", ((X.T @ X) ** 2).sum()),
        (r"\sum_{i=1}^M \sum_{j=1}^M v_i v_j \sum_{k=1}^N X_{ik} X_{jk}", ((v @ X) ** 2).sum()),
        (r"(I - v v^\top) X w", X @ w - v * (v @ X @ w)),
    ],
)
def test_products_take_a_cheap_order(text, expected):
    compute = calculator((read(text, GIVEN).formula,), Conventions(rows=frozenset("M")))
    (found,) = within_a_megabyte(lambda: compute({"X": X, "v": v, "w": w, "M": ROWS, "N": 3}))
    np.testing.assert_allclose(found, expected)


def test_a_trace_is_summed_after_its_products():
    formula = read(r"\operatorname{tr}(W^\top A A W)", r"A \in \mathbb{R}^{N \times N}; W \in \mathbb{R}^{N \times K}")
    compute, A, W = calculator((formula.formula,)), random.normal(size=(500, 500)), X[:500]
    (found,) = within_a_megabyte(lambda: compute({"A": A, "W": W, "N": 500, "K": 3}))
    assert found == pytest.approx(np.trace(W.T @ A @ A @ W))


def test_the_gradient_of_differences_is_linear_in_size():
    trainer = Loss(r"f(v) = \frac{1}{2} \sum_{k=1}^{N-1} (v_{k+1} - v_k)^2; v \in \mathbb{R}^N").compile()
    found = within_a_megabyte(lambda: trainer.gradient(v))
    np.testing.assert_allclose(found, -np.diff(np.diff(v), prepend=0, append=0), atol=1e-12)


def test_the_gradient_by_labelled_entries_is_a_scatter():
    labels = random.permutation(ROWS) // 2
    trainer = Loss(r"L(a) = \sum_j e^{a_{u_j}} y_j; u_j \in \{1, \dots, K\}").compile(u=labels, y=v)
    found = within_a_megabyte(lambda: trainer.gradient(np.zeros(ROWS // 2)))
    np.testing.assert_allclose(found, np.bincount(labels, v))


def test_the_gradient_by_labelled_rows():
    labels, loss = (
        np.arange(ROWS) % 7,
        r"L(C) = \sum_{j=1}^M \sum_{k=1}^N (x_{jk} - C_{u_j, k})^2; u_j \in \{1, \dots, K\}",
    )
    expected = [2 * (1 - X[labels == k]).sum(axis=0) for k in range(7)]
    np.testing.assert_allclose(Loss(loss).compile(u=labels, x=X).gradient(np.ones((7, 3))), expected)


def test_distances_need_no_third_axis_and_do_not_cancel():
    points, centres = 1e8 + random.normal(size=(100, 100)), 1e8 + random.normal(size=(50, 100))
    trainer = Loss(r"L(c) = \sum_{j=1}^M \min_{i=1}^K \sum_{k=1}^N (x_{jk} - c_{ik})^2").compile(x=points)
    expected = ((points[:, None] - centres) ** 2).sum(axis=2).min(axis=1).sum()
    assert within_a_megabyte(lambda: trainer.value(centres)) == pytest.approx(expected, rel=1e-12)


def test_value_and_gradient_share_the_scores():
    objective = Loss("logistic").objective
    program = calculator((objective.body, *gradients(objective))).program
    lines = [*(value for _, value in program.assignments), *program.results]
    assert sum(str(part.func) == "matmul" for line in lines for part in sp.preorder_traversal(line)) == 2

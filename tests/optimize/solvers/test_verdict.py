"""`converged` is true at a minimum, and nowhere else."""

import numpy as np
import pytest

from derive import Loss
from derive.optimize import fitting

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("text", "start", "value"),
    [
        ("f(x) = x^4", 3, 0),
        ("f(x) = (x - 1)^4 + 5", None, 5),
        (r"f(x) = \cos x", 0, -1),
        (r"f(x) = x \log x", None, -1 / np.e),
        (r"f(x) = \log \cosh(x - 1000)", None, 0),
        ("f(x) = e^x - x", 700, 1),
        ("f(x) = x^2 - |x|", 0, -0.25),
        (r"f(x) = \max(0, 1 - x)", None, 0),
        ("f(x, y) = x^3 - 3x + y^2", (2, 1), -2),
        ("f(x, y) = x^2 - y^2 + y^4", (1, 0), -0.25),
        (r"f(x, y) = \frac{x^6}{1 + y^2}", (1, 1), 0),
        ("f(x, y) = (x + y - 1)^2", None, 0),
        ("f(x, y) = (1 - x)^2 + 100 (y - x^2)^2", (-1.2, 1), 0),
    ],
)
def test_a_minimum_is_reached(text, start, value):
    fit = Loss(text).compile().fit(start=start)
    assert fit.converged, fit.message
    assert fit.value == pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "f(x) = e^x",
        "f(x) = 1 + e^x",
        "f(x) = x",
        "f(x) = x^3",
        r"f(x) = -\log x",
        r"f(x) = \sqrt{1 + x^2} + x",
        r"f(x) = x - \sqrt{x^2 - 1}; x > 1",
        r"f(x) = \frac{1}{1 + x^2}",
        "f(x, y) = x y",
        r"f(x, y) = \frac{1}{1 + x^2 + 4 y^2} - 1",
        r"f(x, y) = \sqrt{4 + (x + y)^2} - x - y",
        "f(x, y) = e^{x / y}",
        "f(x, y) = e^{x + y} + (x - y)^2",
        r"f(x, y) = \log(e^x + e^y)",
    ],
)
def test_no_minimum_is_reported_as_such(text):
    fit = Loss(text).compile().fit()
    assert not fit.converged
    assert "no optimum" in fit.message


@pytest.mark.parametrize("solver", ["newton", "lbfgs"])
def test_classes_that_are_partly_separable(solver, monkeypatch):
    x = np.array([[1, 0], [1, 0], [1, 0], [1, 1], [1, 1]]) @ [[1, 2], [3, -1]]
    assert "separable" in Loss("logistic").compile(x=x, y=[0, 1, 0, 1, 1]).fit(solver).message
    monkeypatch.setattr(fitting, "recognise", lambda _: None)  # the general solvers see no rows, and so no classes
    fit = Loss("logistic").compile(x=x, y=[0, 1, 0, 1, 1]).fit(solver)
    assert not fit.converged
    assert "no optimum" in fit.message


def test_a_likelihood_that_is_unbounded_on_one_row():
    loss = Loss(r"L(m, s) = \sum_j (\frac{(y_j - m)^2}{2 s^2} + \log s); s > 0")
    assert not loss.compile(y=[2]).fit().converged


def test_a_fit_from_an_exact_solution_has_converged():
    t = np.linspace(0, 1, 9)
    trainer = Loss(r"S(a, b) = \sum_j (y_j - a e^{b t_j})^2").compile(t=t, y=0.3 * np.exp(t / 3))
    assert trainer.fit(start=trainer.fit().params).converged


@pytest.mark.parametrize(
    "text",
    [
        r"L(q) = \sum_k (p_k \log(p_k / q_k) - p_k + q_k); q_k > 0",
        r"L(z) = \sum_k p_k (\log p_k - z_k) + \log \sum_k e^{z_k}",
        r"L(x) = \sum_k (\cosh(x_k - p_k) - 1)",
    ],
)
def test_a_minimum_at_which_the_terms_cancel(text):
    for p in np.random.default_rng(0).dirichlet(np.ones(4), size=8):
        fit = Loss(text).compile(p=p).fit()
        assert fit.converged, fit.message
        assert fit.value == pytest.approx(0, abs=1e-14)


def test_a_tail_behind_a_kink_is_not_taken_for_a_flat_minimum():
    assert not Loss(r"f(x) = \min(1, e^{-x})").compile().fit(start=1).converged


def test_the_limit_on_iterations():
    fit = Loss("f(x, y) = (1 - x)^2 + 100 (y - x^2)^2").compile().fit(start=(-1.2, 1), epochs=3)
    assert (fit.converged, fit.iterations) == (False, 3)
    assert "limit" in fit.message


def test_a_tail_whose_digits_cancel_is_no_optimum():
    assert not Loss(r"f(x) = \sqrt{a^2 + x^2} - x").compile(a=2).fit().converged

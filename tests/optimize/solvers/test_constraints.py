"""Equations and inequalities among the parameters, against optima that are known independently."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize
from sklearn.svm import SVC

from derive import DeriveError, Loss

pytestmark = pytest.mark.filterwarnings("error")
random = np.random.default_rng(0)
X = random.normal(size=(30, 4))
C = X.T @ X
DISC = r"f(x, y) = x + y; x^2 + y^2 \leq r^2"


def fitted(text, maximize=False, **data):
    fit = Loss(text).compile(**data).fit(maximize=maximize)
    assert (fit.solver, fit.converged) == ("multipliers", True), fit.message
    return fit


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_constraints_at_any_scale(scale):
    weights = np.linalg.solve(C, np.ones(4))
    found = fitted(r"L(w) = w^\top C w; \sum_k w_k = 1", C=scale * C).params["w"]
    assert_allclose(found, weights / weights.sum(), rtol=1e-9)
    assert fitted(DISC, r=scale).value == pytest.approx(-scale * 2**0.5, rel=1e-9)


def test_the_distribution_of_most_entropy():
    text = r"H(p) = -\sum_k p_k \log p_k; \sum_k p_k = 1; \sum_k v_k p_k = 4.5; p_k > 0"
    faces = np.arange(1, 7)
    ratio = optimize.brentq(lambda ratio: (faces - 4.5) @ ratio**faces, 1, 2)
    assert_allclose(fitted(text, True, v=faces).params["p"], ratio**faces / (ratio**faces).sum(), rtol=1e-8)


def test_a_hard_margin():
    text = r"L(\mathbf{w}, b) = \|\mathbf{w}\|^2; y_j (\mathbf{w} \cdot \mathbf{x}_j + b) \geq 1"
    y = np.sign(X[:, 0] - X[:, 1])
    assert_allclose(fitted(text, x=X, y=y).params["w"], SVC(C=1e6, kernel="linear", tol=1e-9).fit(X, y).coef_[0], 1e-4)
    assert "no point" in Loss(text).compile(x=X, y=np.sign(np.sin(np.arange(1, 31)))).fit().message


def test_a_unit_vector():
    found = fitted(r"L(w) = w^\top C w; w^\top w = 1", True, C=C).params["w"]
    assert_allclose(abs(found), abs(np.linalg.eigh(C)[1][:, -1]), atol=1e-8)


def test_a_first_stage_may_collapse():
    found = fitted(r"A(r, h) = 2 \pi r^2 + 2 \pi r h; \pi r^2 h = 1000; r > 0; h > 0").params
    assert_allclose([found["r"], found["h"] / 2], (500 / np.pi) ** (1 / 3), rtol=1e-8)


@pytest.mark.parametrize(("centre", "converged"), [(1, False), (-1, True)])
def test_a_strict_inequality_has_no_optimum_on_its_edge(centre, converged):
    assert Loss("L(a, b) = (a - c)^2 + b^2; a < b").compile(c=centre).fit().converged == converged


def test_descent_never_ignores_a_constraint():
    with pytest.raises(DeriveError, match="cannot honour"):
        Loss(DISC).compile(r=1).fit("gd")

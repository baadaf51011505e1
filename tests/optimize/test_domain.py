import numpy as np
import pytest
from scipy import optimize, stats

from derive import DeriveError, Loss

random = np.random.default_rng(1)
X = random.normal(size=(30, 3)) @ random.normal(size=(3, 3))
Y = X @ [1, -1, 0.5] + random.standard_t(3, size=30)


def test_a_positive_scale():
    loss = Loss(
        r"L(\mu, \sigma) = \sum_j (\frac{5}{2} \log(1 + \frac{(y_j - \mu)^2}{4 \sigma^2}) + \log \sigma); \sigma > 0"
    )
    fit = loss.compile(y=Y).fit()
    assert fit.converged
    np.testing.assert_allclose(list(fit.params.values()), stats.t.fit(Y, fdf=4)[1:], atol=1e-3)


def test_an_interval():
    fit = Loss(r"L(p) = -3 \log p - \log(1 - p); 0 < p < 1").compile().fit()
    assert fit.params["p"] == pytest.approx(0.75)
    assert fit.history[0].value == pytest.approx(4 * np.log(2))


def test_a_closed_bound_is_met_exactly():
    fit = Loss(r"L(w) = \|X w - y\|^2; w \geq 0").compile(X=X, y=Y).fit()
    expected = optimize.nnls(X, Y)[0]
    assert fit.converged
    assert 0 in expected
    np.testing.assert_allclose(fit.params["w"], expected, rtol=1e-9)


def test_a_bound_on_one_entry():
    fit = Loss(r"f(w) = \|w - c\|^2; w \in \mathbb{R}^N; w_2 \leq 1").compile(c=[3, 3, 3]).fit()
    np.testing.assert_allclose(fit.params["w"], [3, 1, 3])


def test_an_open_bound_has_no_optimum_on_it():
    fit = Loss("f(x) = (x + 1)^2; x > 0").compile().fit()
    assert not fit.converged
    assert "x > 0" in fit.message


def test_a_gaussian_in_mean_and_precision():
    loss = Loss(r"L(\mu, P) = \sum_{j=1}^M (x_j - \mu)^\top P (x_j - \mu) - M \log \det P; P \succ 0")
    fit = loss.compile(x=X).fit()
    assert fit.converged
    np.testing.assert_allclose(fit.params["mu"], X.mean(axis=0))
    np.testing.assert_allclose(fit.params["P"], np.linalg.inv(np.cov(X.T, bias=True)))


@pytest.mark.parametrize("solver", ["auto", "gd"])
def test_the_nearest_symmetric_matrix(solver):
    fit = Loss(r"f(A) = \|A - B\|_F^2; A = A^\top").compile(B=X[:3]).fit(solver)
    assert fit.converged
    np.testing.assert_allclose(fit.params["A"], (X[:3] + X[:3].T) / 2)


def test_the_nearest_semidefinite_matrix():
    target = X[:3] + X[:3].T
    values, vectors = np.linalg.eigh(target)
    fit = Loss(r"f(A) = \|A - B\|_F^2; A \succeq 0").compile(B=target).fit()
    assert values.min() < 0
    assert fit.converged
    np.testing.assert_allclose(fit.params["A"], vectors * values.clip(0) @ vectors.T, atol=1e-7)


@pytest.mark.parametrize(
    ("text", "start", "message"),
    [
        (r"f(x) = x^2; x \in \{1, 2\}", None, "cannot honour"),
        (r"f(x) = x^2; x > 2; x < 1", None, "no value of the parameters"),
        (r"f(x) = x^2; x > 2", 1, "but x is 1"),
    ],
)
def test_a_constraint_is_never_ignored(text, start, message):
    with pytest.raises(DeriveError, match=message):
        Loss(text).compile().fit(start=start)

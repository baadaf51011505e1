"""The quick epochs follow the textbook rules."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from derive import Loss
from derive.optimize.linear import linear_problem
from derive.optimize.linear.rowsum import RowSum

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(60, 5)), RANDOM.normal(size=60)
NET = (
    r"L(\mathbf{w}, b) = \frac{1}{2} \sum_{j=1}^M (y_j - \mathbf{w} \cdot \mathbf{x}_j + b)^2"
    r" + \|\mathbf{w}\|^2 + 3 \|\mathbf{w}\|_1"
)


@pytest.mark.parametrize("y", [Y, X @ np.arange(5.0)], ids=["noisy", "exact"])
def test_batch_descent_on_a_quadratic_hardly_reads_the_data(y, monkeypatch):
    passes, at = [], RowSum.at
    monkeypatch.setattr(RowSum, "at", lambda self, theta: passes.append(theta) or at(self, theta))
    fit = Loss("adaline").compile(x=X, d=y).fit(solver="gd", rate=0.002, epochs=100)
    w = np.zeros(5)
    for epoch in fit.history:
        assert_allclose(epoch.params["w"], w, atol=1e-12)
        assert_allclose(epoch.value, np.sum((y - X @ w) ** 2) / 2, rtol=1e-10)
        w = w + 0.002 * (y - X @ w) @ X
    assert len(passes) < 6


@pytest.mark.parametrize("large", [0, np.inf], ids=["compiled", "interpreted"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shuffle", [False, True])
def test_online_descent(large, layout, shuffle, monkeypatch):
    monkeypatch.setattr(linear_problem, "LARGE", large)
    fit = Loss(NET).compile(x=layout(X), y=Y).fit(solver="sgd", rate=0.01, epochs=3, shuffle=shuffle, seed=4)
    w, b, random = np.zeros(5), 0.0, np.random.default_rng(4)
    for epoch in fit.history[1:]:
        for j in random.permutation(60) if shuffle else range(60):
            error = Y[j] - w @ X[j] + b
            w, b = w + 0.01 * (error * X[j] - (2 * w + 3 * np.sign(w)) / 60), b - 0.01 * error
        assert_allclose([*epoch.params["w"], epoch.params["b"]], [*w, b], atol=1e-12)

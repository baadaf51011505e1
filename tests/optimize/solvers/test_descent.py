"""gd and sgd are the textbook rules: hand-written NumPy gives the same weights at every epoch."""

import re

import numpy as np
import pytest

from derive import DeriveError, Loss
from derive.optimize import fitting

random = np.random.default_rng(0)
X = random.normal(size=(20, 3)) * [1, 3, 0.5]
D = X @ [1, -2, 3] + random.normal(size=20)


@pytest.fixture(params=["fast", "general"])
def either_path(request, monkeypatch):
    if request.param == "general":
        monkeypatch.setattr(fitting, "recognise", lambda *_: None)


def weights(fit):
    return [epoch.params["w"] for epoch in fit.history]


def test_batch_adaline(either_path):
    expected = [np.array([0.1, 0.2, 0.3])]
    for _ in range(50):
        expected.append(expected[-1] + 0.002 * (D - X @ expected[-1]) @ X)
    fit = Loss("adaline").compile(x=X, d=D).fit(solver="gd", rate=0.002, epochs=50, start={"w": expected[0]})
    np.testing.assert_allclose(weights(fit), expected, rtol=0, atol=1e-10)
    np.testing.assert_allclose([epoch.value for epoch in fit.history], [((D - X @ w) ** 2).sum() / 2 for w in expected])
    assert fit.finished
    assert not fit.converged


@pytest.mark.parametrize(
    ("text", "scale", "penalty"),
    [
        ("adaline", 1, 0),
        (r"L(w) = \frac{1}{2M} \sum_{j=1}^M (d_j - w \cdot x_j)^2 + 2 \|w\|^2", 1 / 20, 4),
        (r"L(w) = \frac{1}{2} \|d - X w\|^2 + \|w\|^2", 1, 2),
    ],
)
def test_online_rule_takes_each_row_and_its_share_of_the_penalty(either_path, text, scale, penalty):
    expected = [w := np.zeros(3)]
    for _ in range(8):
        for x, d in zip(X, D, strict=True):
            w = w + 0.01 * (scale * (d - w @ x) * x - penalty * w / 20)
        expected.append(w)
    fit = Loss(text).compile(x=X, d=D).fit(solver="sgd", rate=0.01, epochs=8)
    np.testing.assert_allclose(weights(fit), expected, rtol=0, atol=1e-10)


def test_the_default_solver_reaches_least_squares(either_path):
    fit = Loss("adaline").compile(x=X * [1e4, 1, 1e-4], d=D).fit()
    np.testing.assert_allclose(fit.params["w"] * [1e4, 1, 1e-4], np.linalg.lstsq(X, D)[0], rtol=1e-10)
    assert fit.converged


def test_shuffling_is_seeded():
    trainer = Loss("adaline").compile(x=X, d=D)
    values = [trainer.fit("sgd", rate=0.01, epochs=2, shuffle=True, seed=seed).value for seed in (0, 0, 1)]
    assert values[0] == values[1] != values[2]


def test_sgd_refuses_rows_that_interact():
    with pytest.raises(DeriveError, match="sum over the rows"):
        Loss(r"L(w) = \log \sum_j e^{w \cdot x_j}").compile(x=X).fit("sgd", rate=0.1, epochs=1)


@pytest.mark.parametrize(("solver", "epochs"), [("gd", 5), ("gd", 2000), ("sgd", 5)])
def test_divergence_names_a_rate_that_works(solver, epochs):
    trainer = Loss("adaline").compile(x=X, d=D)
    fit = trainer.fit(solver, rate=1, epochs=epochs)
    assert not fit.converged
    assert not fit.finished
    rate = float(re.search(r"diverged.*try rate ([\d.e-]+),", fit.message)[1])
    assert rate < 2 / np.linalg.eigvalsh(X.T @ X).max()
    assert trainer.fit(solver, rate=rate, epochs=5).value < trainer.value([0, 0, 0])


def test_both_stopping_rules():
    trainer = Loss("f(x) = x^2").compile()  # at this rate x halves, and f falls by 3/4 of itself
    assert trainer.fit("gd", rate=0.25, start=8, min_step=0.3).params["x"] == 0.25
    assert trainer.fit("gd", rate=0.25, start=8, min_change=1).params["x"] == 0.5


def test_descent_stays_in_the_basin_where_it_starts():
    trainer = Loss("f(x) = x^4 - 3x^2 + x").compile()
    fits = [trainer.fit("gd", start=start) for start in (-2, 2)]
    np.testing.assert_allclose([fit.params["x"] for fit in fits], sorted(np.roots([4, 0, -6, 1]))[::2], rtol=1e-6)
    assert all(fit.converged for fit in fits)


@pytest.mark.parametrize(("text", "start"), [("f(x) = e^x", 0), ("f(x) = x^3", 0), ("f(x, y) = x^2 - y^2", (1, 0))])
def test_a_vanishing_gradient_is_not_convergence(text, start):
    assert not Loss(text).compile().fit("gd", rate=0.4, epochs=300, start=start).converged


def test_descent_is_projected_onto_bounds():
    fit = Loss(r"f(x) = (x + 1)^2; x \geq 0").compile().fit("gd", rate=0.1, epochs=20, start=1)
    assert (fit.params["x"], fit.converged) == (0, True)
    assert not Loss("f(x) = (x + 1)^2; x > 0").compile().fit("gd", rate=0.1, epochs=20, start=1).converged

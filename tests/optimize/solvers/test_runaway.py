"""Parameters that run to infinity or to an open edge, where rounding hides that the loss still falls."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from derive import Loss

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("size", ["r", "(1/r)", "e^r"])
def test_a_negative_binomial_has_an_optimum_only_for_overdispersed_counts(size):
    row = r"\log\Gamma(y_i + R) - \log\Gamma(R) - \log y_i! + R \log\frac{R}{R + m} + y_i \log\frac{m}{R + m}"
    loss = Loss(rf"L(m, r) = -\sum_i ({row.replace('R', size)}); m > 0; r > 0")
    for seed in (5, 23, 32, 34):
        random = np.random.default_rng(seed)
        for y in (random.binomial(6, 0.5, 100), random.negative_binomial(20, 0.8, 100)):
            fit = loss.compile(y=y).fit()
            assert fit.converged == (y.var() > y.mean()), (seed, fit.params)


def test_students_t_has_no_optimum_for_light_tails():
    loss = Loss(r"""
        L(m, s, \nu) = -\sum_i (\log\Gamma(\frac{\nu + 1}{2}) - \log\Gamma(\nu / 2) - \frac12 \log\nu - \log s
            - \frac{\nu + 1}{2} \log(1 + \frac{(y_i - m)^2}{\nu s^2})); s > 0; \nu > 0
    """)
    assert "no optimum" in loss.compile(y=np.linspace(0, 1, 100)).fit().message
    assert loss.compile(y=np.random.default_rng(0).standard_t(4, 100)).fit().converged


@pytest.mark.parametrize("domain", ["p_i > 0", r"p_i \geq 0", ""])
def test_bradley_terry_has_an_optimum_only_if_the_wins_are_strongly_connected(domain):
    """Ford's condition, 1957."""
    loss = Loss(r"L(p) = \prod_{i \neq j} (\frac{p_i}{p_i + p_j})^{n_{ij}}; " + domain)
    random = np.random.default_rng(0)
    tables = [random.integers(1, 4, (4, 4)) * (1 - np.eye(4)) for _ in range(4)]
    for undefeated, wins in enumerate(tables):
        wins[undefeated:, :undefeated] = 0
    for wins in (*tables, np.array([[0, 3, 2], [0, 0, 2], [0, 1, 0]])):
        fit = loss.compile(n=wins).fit(maximize=True)
        assert fit.converged == (connected_components(wins, connection="strong")[0] == 1), fit.params


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("f(x) = (x - 10^{-7})^2 + 100; x > 0", 1),
        (r"f(x) = (\log x - 25)^2 + 100; x > 0", 1),
        (r"f(x, y) = (\frac{x}{y} - 2)^2 + 1; x > 0; y > 0", (1e6, 1e6)),
        (r"f(x, y) = (\frac{x}{y} - 2)^2 + 1; x > 0; y > 0", (1e-6, 1e-6)),
        (r"f(x) = -\frac{\sin x}{x}", 1),
        ("f(x) = (e^{(x - 5000) / 100} - 1)^2 + 1", 5010),
        (r"f(x) = 10^{-9} (x - 5000)^2 - \cos(x - 5000)", 5000.1),
        (r"f(x) = \max(0, 5000 - x)^2 + 1", 0),
    ],
)
def test_a_remote_optimum_has_converged(text, start):
    fit = Loss(text).compile().fit(start=start)
    assert fit.converged, fit.message

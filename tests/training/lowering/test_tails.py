"""Likelihoods of double exponentials and of normal intervals keep their digits far out, against mpmath."""

import numpy as np
import pytest
from mpmath import mp

from derive import Loss
from derive.training import fitting
from derive.training.linear import problem

pytestmark = pytest.mark.filterwarnings("error")


def log_sum(a, b, sign=1):
    """log(eᵃ ± eᵇ) for a ≥ b. mpmath would take for ever over the exponential of a huge gap."""
    if a - b > 1e4:
        return a
    return a + (mp.log1p(mp.exp(b - a)) if sign > 0 else mp.log(-mp.expm1(b - a)))


def normal_mass(low, high):
    return mp.ncdf(high) - mp.ncdf(low) if low < 0 else mp.ncdf(-low) - mp.ncdf(-high)


# Each is the logarithm of one row's likelihood, at a score z and a datum c > 0.
ROWS = {
    r"1 - e^{-c_j e^{z_j}}": lambda z, c: log_sum(0, -c * mp.exp(z), -1),
    r"F(z_j) - F(z_j - c_j)": lambda z, c: log_sum(-mp.exp(z - c), -mp.exp(z), -1),
    r"\exp(\exp(z_j - c_j)) - 1": lambda z, c: log_sum(mp.exp(z - c), 0, -1),
    r"\frac{1}{4} e^{-e^{z_j}} + \frac{3}{4} e^{-e^{z_j - c_j}}": lambda z, c: log_sum(
        *sorted([mp.log(0.25) - mp.exp(z), mp.log(0.75) - mp.exp(z - c)], reverse=True)
    ),
    r"\log(1 + e^{z_j + c_j})": lambda z, c: mp.log(mp.log1p(mp.exp(z + c))),
    r"\frac{e^{-(z_j - 1)^2 / 2}}{\Phi(c_j - z_j) - \Phi(-z_j)}": lambda z, c: (
        -((z - 1) ** 2) / 2 - mp.log(normal_mass(-z, c - z))
    ),
}


def trainer_of(row, c):
    distribution = r"; F(t) = 1 - \exp(-\exp(t))" * ("F" in row)
    return Loss(rf"L(w) = \sum_j \log({row}); z_j = w \cdot x_j{distribution}").compile(x=np.ones((len(c), 1)), c=c)


def by_differences(row, z, c):
    with mp.workdps(80):
        z, c, step = mp.mpf(z), mp.mpf(c), mp.mpf(10) ** -20
        low, middle, high = (ROWS[row](z + k * step, c) for k in (-1, 0, 1))
        return np.array([middle, (high - low) / (2 * step), (low - 2 * middle + high) / step**2], dtype=float)


@pytest.mark.parametrize("path", ["linear", "general"])
@pytest.mark.parametrize("row", ROWS)
def test_value_gradient_and_hessian_at_random_far_scores(row, path, monkeypatch):
    if path == "general":
        monkeypatch.setattr(fitting, "recognise", lambda _: None)
    random = np.random.default_rng(0)
    c = random.uniform(0.2, 3)
    trainer = trainer_of(row, [c])
    for z in (-800, *random.uniform(-700, 700, 6), *random.normal(0, 20, 6)):
        found = [trainer.value([z]), trainer.gradient([z])[0], trainer.hessian([z])[0, 0]]
        np.testing.assert_allclose(found, by_differences(row, z, c), rtol=1e-8, atol=1e-9, err_msg=f"z = {z}")


def test_the_compiled_kernel_agrees(monkeypatch):
    monkeypatch.setattr(problem, "LARGE", 1)
    rows = [next(iter(ROWS)), *list(ROWS)[-2:]]
    text = " + ".join(rf"\log({row})" for row in rows)
    trainer = Loss(rf"L(w) = \sum_j ({text}); z_j = w \cdot x_j").compile(x=np.ones((2, 1)), c=[2, 2])
    for z in (-800, -30, 0.5, 30, 600):
        value, gradient = trainer.value_and_gradient([z])
        np.testing.assert_allclose(
            [value, *gradient], 2 * sum(by_differences(row, z, 2) for row in rows)[:2], rtol=1e-9
        )
    (compiled,) = trainer._compiled.values()
    assert compiled.problem.loss.kernel() is not None

"""Likelihoods of double exponentials and of normal intervals keep their digits far out, against mpmath."""

import numpy as np
import pytest
from mpmath import mp
from scipy import special

from derive import Loss
from derive.codegen import vectormath
from derive.codegen.lowering import runtime
from derive.optimize import fitting
from derive.optimize.linear import kernels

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


@np.errstate(all="ignore")
def test_the_kernels_functions_agree_with_numpys():
    def tails(module):
        log_gumbel, log_softplus, gaussian_over = module.log_gumbel, module.log_softplus, module.gaussian_over
        return lambda z, soft, own: (log_gumbel(z), log_softplus(z, soft), gaussian_over(z, own, own + 1))

    compiled = kernels.compiled(tails(vectormath))
    for z in (-800.0, -41.0, -25.0, -3.0, 0.5, 30.0, 800.0):
        arguments = z, np.logaddexp(0, z), special.log_ndtr(z)
        np.testing.assert_allclose(compiled(*arguments), tails(runtime)(*arguments), rtol=1e-12, atol=1e-15)


def test_an_exposure_of_zero_has_no_say_in_the_derivatives():
    loss = Loss(r"L(a, b) = \sum_j (y_j - \frac{1 - e^{-t_j e^a}}{1 - e^{-e^b}})^2")
    with_zero, without = loss.compile(t=[0, 2], y=[1, 2]), loss.compile(t=[2], y=[2])
    np.testing.assert_allclose(with_zero.hessian(0.3, 0.7), without.hessian(0.3, 0.7), equal_nan=False)

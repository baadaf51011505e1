"""Value, gradient and Hessian stay accurate far out, however the loss is spelled."""

import numpy as np
import pytest
from mpmath import mp

from derive import Loss

pytestmark = pytest.mark.filterwarnings("error")


def softplus(z):
    return mp.log(1 + mp.exp(z))


def sigmoid(z):
    return 1 / (1 + mp.exp(-z))


SPELLINGS = {
    r"\log(1 + e^z)": softplus,
    r"\log(e^{z} + e^{-2z})": lambda z: mp.log(mp.exp(z) + mp.exp(-2 * z)),
    r"-\log(1 - p); p = \frac{1}{1 + e^{-z}}": softplus,
    r"-\log(1 - \frac{e^z}{1 + e^z})": softplus,
    r"-0.3 \log \sigma(z) - 0.7 \log(1 - \sigma(z)); \sigma(t) = (1 + \exp(-t))^{-1}": lambda z: (
        softplus(z) - 3 * z / 10
    ),
    r"-\log \frac{1 - \tanh(z/2)}{2}": softplus,
    r"(\frac{e^z}{1 + e^z} - 1)^2": lambda z: sigmoid(-z) ** 2,
    r"-(1 - p)^{3/2} \log p; p = \frac{1}{1 + e^{-z}}": lambda z: sigmoid(-z) ** 1.5 * softplus(-z),
    r"\log \cosh z": lambda z: mp.log(mp.cosh(z)),
    r"\frac{e^z - e^{-z}}{e^z + e^{-z}}": mp.tanh,
    r"-\log \Phi(z)": lambda z: -mp.log(mp.ncdf(z)),
    r"-\log(1 - \Phi(z))": lambda z: -mp.log(mp.ncdf(-z)),
    r"\log(1 + \operatorname{erf}(z))": lambda z: mp.log(mp.erfc(-z)),
    r"\log \frac{\Gamma(z + 900)}{\Gamma(z + 901)}": lambda z: -mp.log(z + 900),
    r"\log(c e^z + (1 - c) e^{-z}); c = 1/4": lambda z: mp.log(mp.exp(z) / 4 + 3 * mp.exp(-z) / 4),
    r"\log \sum_{k=1}^{3} e^{k z}": lambda z: mp.log(sum(mp.exp(k * z) for k in (1, 2, 3))),
    r"\frac{\sum_{k=1}^{3} k e^{k z}}{\sum_{k=1}^{3} e^{k z}}": lambda z: (
        sum(k * mp.exp(k * z) for k in (1, 2, 3)) / sum(mp.exp(k * z) for k in (1, 2, 3))
    ),
    r"\log \prod_{k=1}^{2} \frac{1}{1 + e^{k z}}": lambda z: -softplus(z) - softplus(2 * z),
    r"\log(\sigma(z + 1) - \sigma(z)); \sigma(t) = \frac{1}{1 + e^{-t}}": lambda z: (
        -softplus(z) - softplus(-z - 1) + mp.log(1 - 1 / mp.e)
    ),
    r"\log(c e^z + (1 - c) e^{-z}); c = 0": lambda z: -z,
}


@pytest.mark.parametrize("text", SPELLINGS)
def test_scores_of_800(text):
    trainer = Loss(f"f(z) = {text}").compile()
    for z in (-800, -30, 0.5, 30, 800):
        with mp.workdps(40):
            expected = [float(part) for part in mp.diffs(SPELLINGS[text], mp.mpf(z), 2)]
        found = [trainer.value(z), trainer.gradient(z), trainer.hessian(z)[0, 0]]
        np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-11)


def between(a, b):
    return mp.ncdf(b) - mp.ncdf(a) if a < 0 else mp.ncdf(-a) - mp.ncdf(-b)


TAILS = {
    r"\log(1 - c - (1 - c) p); p = \frac{1}{1 + e^{-z}}; c = 1/4": lambda z: mp.log(0.75) - softplus(z),
    r"\log(1 - p + p e^{-2z}); p = \frac{1}{1 + e^{-z}}": lambda z: -z,
    r"\log(c p + (1 - c) (1 - p)); p = \frac{1}{1 + e^{-z}}; c = 1": lambda z: -softplus(-z),
    r"\log \frac{e^{z^2}}{\Phi(z + 1) - \Phi(z)}": lambda z: z**2 - mp.log(between(z, z + 1)),
    r"\log(\Phi(z + 1) - \Phi(z))": lambda z: mp.log(between(z, z + 1)),
    r"\log(1 - \Phi(z - 1) - \Phi(-z))": lambda z: mp.log(between(z - 1, z)),
    r"\log(\operatorname{erf}(z + 1) - \operatorname{erf}(z))": lambda z: mp.log(
        2 * between(2**0.5 * z, 2**0.5 * (z + 1))
    ),
    r"\log(1 - \prod_{k=1}^2 \frac{1}{1 + e^{k z}})": lambda z: mp.log(1 - sigmoid(-z) * sigmoid(-2 * z)),
    r"\log(1 - p); p = 1 - e^{-e^{z/4}}": lambda z: -mp.exp(z / 4),
    r"\log(e^{-e^{z/4}} - e^{-2 e^{z/4}})": lambda z: mp.log(mp.exp(-mp.exp(z / 4)) - mp.exp(-2 * mp.exp(z / 4))),
}


@pytest.mark.parametrize("text", TAILS)
def test_differences_of_probabilities_in_both_tails(text):
    trainer = Loss(f"f(z) = {text}").compile()
    for z in (-40, -9, 0.5, 9, 40):
        with mp.workdps(60):
            expected = [float(part) for part in mp.diffs(TAILS[text], mp.mpf(z), 1)]
        np.testing.assert_allclose(trainer.value_and_gradient(z), expected, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("curve", [r"\frac{t_j^h}{c^h + t_j^h}", r"1 - \frac{1}{1 + (t_j/c)^h}", r"h \sqrt{c t_j}"])
def test_a_dose_of_zero_has_no_say_in_the_derivatives(curve):
    loss = Loss(rf"L(c, h) = \sum_j (y_j - ({curve}))^2")
    with_zero, without = loss.compile(t=[0, 1, 3], y=[1, 2, 3]), loss.compile(t=[1, 3], y=[2, 3])
    np.testing.assert_allclose(with_zero.gradient(2, 0.7), without.gradient(2, 0.7), equal_nan=False)
    np.testing.assert_allclose(with_zero.hessian(2, 0.7), without.hessian(2, 0.7), equal_nan=False)


def test_softmax_written_as_a_ratio():
    loss = Loss(r"L(z) = -\sum_{k=1}^K y_k \log p_k; p_k = \frac{e^{z_k}}{\sum_{l=1}^K e^{z_l}}")
    trainer, z = loss.compile(y=[0, 1, 0]), [800, -800, 800]
    assert trainer.value(z) == pytest.approx(1600 + np.log(2))
    np.testing.assert_allclose(trainer.gradient(z), [0.5, -1, 0.5])
    np.testing.assert_allclose(trainer.hessian(z), [[0.25, 0, -0.25], [0, 0, 0], [-0.25, 0, 0.25]], atol=1e-12)


def test_log_determinant_beyond_the_range_of_floats():
    trainer = Loss(r"f(A) = \log \det A").compile()
    assert trainer.value(1e100 * np.eye(5)) == pytest.approx(500 * np.log(10))
    np.testing.assert_allclose(trainer.gradient(1e100 * np.eye(5)), 1e-100 * np.eye(5))


def test_a_product_of_many_probabilities():
    trainer = Loss(r"L(p) = -\log \prod_j p^{y_j} (1 - p)^{1 - y_j}").compile(y=np.arange(4000) % 2)
    assert trainer.value_and_gradient(0.5) == pytest.approx((4000 * np.log(2), 0))


def test_x_log_x_at_zero():
    assert Loss(r"f(x) = \sum_k x_k \log x_k").compile().value([0, 1, 2]) == pytest.approx(2 * np.log(2))
    deviance = Loss(r"D(b) = \sum_j (y_j \log \frac{y_j}{e^b} - y_j + e^b)").compile(y=[0, 2])
    assert deviance.value_and_gradient(0) == pytest.approx((2 * np.log(2), 0))


def test_a_mixture_with_softmax_weights_and_an_outlier():
    loss = Loss(r"L(a) = -\sum_j \log \sum_k \frac{e^{a_k}}{\sum_l e^{a_l}} \frac{1}{s_k} e^{-(y_j - m_k)^2}")
    trainer = loss.compile(y=[-50, 60, 70], m=[0, 1], s=[1, 2])
    np.testing.assert_allclose(trainer.gradient([0, 0]), [0.5, -0.5])


def test_a_double_exponential_far_out():
    assert Loss(r"f(z) = e^{-e^z}").compile().value_and_gradient(800) == (0, 0)
    assert Loss(r"f(z) = (1 - z e^{-z e^{z}})^2").compile().value_and_gradient(800) == (1, 0)


def test_a_term_of_weight_zero_does_not_set_the_scale():
    trainer = Loss(r"L(g, z) = -\sum_j \log([y_j = 0] e^g + e^{y_j z - e^z})").compile(y=[2])
    value, gradient = trainer.value_and_gradient(0, 9)
    np.testing.assert_allclose([value, *gradient], [np.exp(9) - 18, 0, np.exp(9) - 2])

"""A likelihood gives the same model as a product and as a sum of logarithms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from derive import Model

random = np.random.default_rng(0)
X = random.normal(size=(60, 2))
Z = X @ [0.5, -0.3] + 1
SIGMOID = r"; \sigma(u) = \frac{1}{1 + e^{-u}}"


@pytest.mark.parametrize(
    ("head", "factor", "logarithm", "rest", "y"),
    [
        ("L(w)", r"\frac{e^{y_i z_i} e^{-e^{z_i}}}{y_i!}", "y_i z_i - e^{z_i}", "", random.poisson(np.exp(Z))),
        ("L(w, s)", r"\frac{1}{s} e^{-(y_i - z_i)^2 / (2 s^2)}", r"-\log s - (y_i - z_i)^2 / (2 s^2)", "; s > 0",
         Z + 30 + random.normal(size=60)),
        ("L(w)", r"\sigma(z_i)^{y_i} (1 - \sigma(z_i))^{1 - y_i}", r"y_i z_i + \log \sigma(-z_i)", SIGMOID,
         np.where(random.logistic(size=60) < Z, "yes", "no")),
        ("L(w)", r"e^{-(y_i - \hat{y}_i)^2}", r"-(y_i - \hat{y}_i)^2", r"; \hat{y}_i = z_i", Z + 30),
    ],
    ids=["poisson", "gaussian", "logistic", "defined"],
)  # fmt: skip
def test_a_product_gets_the_intercept_of_its_logarithm(head, factor, logarithm, rest, y, tmp_path):
    rest, weights = r"; z_i = w^\top x_i" + rest, np.arange(60) % 3
    expected = Model.train(rf"{head} = -\sum_i ({logarithm}){rest}", X, y, sample_weight=weights)
    for sign in ("", "-"):
        loss = rf"{head} = {sign}\prod_i {factor}{rest}"
        Model.train(loss, X, y, maximize=not sign, sample_weight=weights).save(tmp_path / "model.json")
        model = Model.load(tmp_path / "model.json")
        assert_allclose(model.coefficients[1], expected.params["b"], atol=1e-5)
        method = Model.predict_proba if model.labels else Model.predict
        assert_allclose(method(model, X), method(expected, X), atol=1e-5)

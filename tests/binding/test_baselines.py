"""A label that is compared with an index over 1, ..., K may be 0 in the rows of a baseline class."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from derive import DeriveError, Loss, Model
from derive.codegen.export import export

CHOSEN = r"\sum_{k=1}^K \mathbf{1}[y_i = k] B_k^\top x_i"
MULTINOMIAL = r"L(B) = \sum_i (\log(1 + \sum_{k=1}^K e^{B_k^\top x_i}) - " + CHOSEN + ")"
TREATMENT = r"L(m, a) = \sum_i (y_i - \hat{y}_i)^2; \hat{y}_i = m + \sum_{k=1}^%s a_k \mathbf{1}[g_i = k]"
random = np.random.default_rng(0)
X = random.normal(size=(60, 2))
Y = np.digitize(X[:, 0] + random.logistic(size=60), [-1, 1])


def reference(**options):
    return LogisticRegression(C=np.inf, tol=1e-10, **options).fit(X, Y).predict_proba(X)


def test_a_size_or_a_start_shows_the_baseline():
    expected, loss = log_loss(Y, reference(fit_intercept=False), normalize=False), Loss(MULTINOMIAL)
    for fit in (loss.compile(x=X, y=Y, K=2).fit(), loss.compile(x=X, y=Y).fit(start=np.zeros((2, 2)))):
        assert fit.value == pytest.approx(expected)
    module = {}
    exec(export(loss.objective), module)
    assert module["value"](fit.params["B"], x=X, y=Y) == pytest.approx(expected)


@pytest.mark.parametrize("options", [{"constants": {"K": 2}}, {"start": np.zeros((2, 2))}])
def test_a_model_of_a_baseline_class(options, tmp_path):
    Model.train(MULTINOMIAL, X, np.take(["a", "b", "c"], Y), **options).save(tmp_path / "model.json")
    assert_allclose(Model.load(tmp_path / "model.json").predict_proba(X), reference(), atol=1e-5)


def test_where_the_size_is_open_the_error_asks():
    for fit in (Loss(MULTINOMIAL).compile(x=X, y=Y).fit, lambda: Model.train(MULTINOMIAL, X, Y)):
        with pytest.raises(DeriveError, match=r"y_j \\in \\\{0, \\dots, K\\\} for a baseline"):
            fit()


def test_a_softmax_has_no_baseline():
    softmax = Loss(MULTINOMIAL.replace("1 + ", ""))
    assert softmax.compile(x=X, y=Y).binding.layout.shapes == {"B": (3, 2)}
    with pytest.raises(DeriveError, match="from 0 to 1"):
        softmax.compile(x=X, y=Y, K=2)


@pytest.mark.parametrize(("count", "last"), [(2, "2"), (3, "3"), (4, "K")])
def test_treatment_coding_keeps_its_baseline_for_new_rows(count, last):
    g, y, start = np.arange(60) % (count + 1), X[:, 0], {"a": np.zeros(count)}
    means, trainer = np.bincount(g, y) / np.bincount(g), Loss(TREATMENT % last).compile(y=y, g=g)
    params = trainer.fit(start=start).params
    assert_allclose(params["a"], means[1:] - means[0], atol=1e-6)
    assert_allclose(trainer.evaluate("y_hat", params, g=[0, 1]), means[:2], atol=1e-6)
    model = Model.train(TREATMENT % last, None, y, bind={"g": g}, start=start)
    assert_allclose(model.predict(g=[0, 1]), means[:2], atol=1e-6)
    with pytest.raises(DeriveError, match=f"g is {count + 1}"):
        model.predict(g=[count + 1])

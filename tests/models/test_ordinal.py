"""An ordinal loss takes its classes in their own order."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit

from derive import DeriveError, Model
from derive.cli import main
from derive.estimators import LossClassifier

SCORE = r"; z_i = w^\top x_i; \sigma(u) = \frac{1}{1 + e^{-u}}"
CUMULATIVE = (
    r"L(w, a, c) = -\sum_i (\mathbf{1}[y_i = 0] \log \sigma(a - z_i) + \mathbf{1}[y_i = 2] \log \sigma(z_i - c)"
    r" + \mathbf{1}[y_i = 1] \log(\sigma(c - z_i) - \sigma(a - z_i)))" + SCORE
)
DECLARED = CUMULATIVE + r"; y_i \in \{0, 1, 2\}"
ADJACENT = (
    r"L(w, a) = \sum_i (\log \sum_{k=1}^K e^{a_k + k w^\top x_i}"
    r" - \sum_{k=1}^K \mathbf{1}[y_i = k] (a_k + k w^\top x_i))"
)
ORDER, START = ["low", "mid", "high"], {"a": -1, "c": 1}
random = np.random.default_rng(0)
X = random.normal(size=(80, 2))
Y = np.digitize(X @ [1, -1] + random.logistic(size=80), [-1, 1])
TEXT = np.take(ORDER, Y)


def probabilities(theta):
    return np.diff(expit(theta[2:] - (X @ theta[:2])[:, None]), prepend=0, append=1)


BEST = minimize(lambda theta: -np.log(probabilities(theta)[range(80), Y]).sum(), [1, -1, -1, 1]).x


@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (TEXT, ORDER),
        (pd.Series(pd.Categorical(TEXT, ["none", *ORDER], ordered=True)), None),
        (pd.DataFrame({"y": pd.Categorical(TEXT, ORDER, ordered=True)}), None),
        (pl.Series(TEXT.tolist(), dtype=pl.Enum(ORDER)), None),
        (pa.chunked_array([pa.DictionaryArray.from_arrays(Y, ORDER, ordered=True)]), None),
    ],
    ids=["labels", "series", "frame", "polars", "arrow"],
)
def test_the_declared_order_is_used(y, labels, tmp_path):
    Model.train(DECLARED, X, y, labels=labels, start=START, intercept=False).save(tmp_path / "model.json")
    model = Model.load(tmp_path / "model.json")
    assert list(model.labels) == ORDER
    assert_allclose(model.predict_proba(X), probabilities(BEST), atol=1e-4)


@pytest.mark.parametrize("loss", [DECLARED, ADJACENT])
def test_text_without_an_order_is_refused(loss):
    with pytest.raises(DeriveError, match=r"order of the classes high, low, mid.*labels="):
        Model.train(loss, X, TEXT)


@pytest.mark.parametrize("loss", ["softmax", "logistic", ADJACENT.replace("k w", "w_k")])
def test_any_other_loss_sorts_its_classes(loss):
    assert list(Model.train(loss, X, TEXT, labels=ORDER).labels) == sorted(ORDER)


def test_an_estimator_fits_in_order_and_reports_sorted_classes():
    estimator = LossClassifier(DECLARED).fit(X, pd.Series(pd.Categorical(TEXT, ORDER, ordered=True)))
    assert estimator.classes_.tolist() == sorted(ORDER)
    assert_allclose(estimator.predict_proba(X), probabilities(BEST)[:, [2, 0, 1]], atol=1e-4)


@pytest.mark.parametrize("order", [ORDER, [5, 3, 9]])
def test_the_command_line_takes_the_order(order, tmp_path):
    table, saved = str(tmp_path / "table.csv"), str(tmp_path / "model.json")
    pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "y": np.take(order, Y)}).to_csv(table, index=False)
    assert main(["train", DECLARED, table, "--target", "y", "--labels", ",".join(map(str, order)), "-o", saved]) == 0
    model = Model.load(saved)
    assert list(model.labels) == order
    assert_allclose(model.predict_proba(X), probabilities(BEST), atol=1e-4)


@pytest.mark.parametrize("first", [0, 1])
def test_the_numbers_that_the_target_is_equated_with_are_its_classes(first):
    estimator = LossClassifier(CUMULATIVE).fit(X, Y + first)
    assert_allclose(estimator.predict_proba(X), probabilities(BEST), atol=1e-4)
    assert Model.train(CUMULATIVE, X, Y + first).labels == (first, first + 1, first + 2)


def test_a_class_that_the_loss_does_not_name():
    loss = r"L(u, v) = \sum_i (\log(1 + e^{u^\top x_i} + e^{v^\top x_i})"
    loss += r" - \mathbf{1}[y_i = 1] u^\top x_i - \mathbf{1}[y_i = 2] v^\top x_i)"
    assert_allclose(Model.train(loss, X, Y).predict_proba(X), Model.train("softmax", X, Y).predict_proba(X), atol=1e-4)
    with pytest.raises(DeriveError, match="declare a number for each"):
        Model.train(loss, X, TEXT)


def test_a_loss_that_names_two_classes_fits_each_of_three_against_the_rest():
    loss = r"L(w) = -\sum_i (\mathbf{1}[y_i = 1] \log \sigma(z_i) + \mathbf{1}[y_i = -1] \log \sigma(-z_i))" + SCORE
    assert_allclose(Model.train(loss, X, TEXT).params["w"], Model.train("logistic", X, TEXT).params["w"], atol=1e-5)

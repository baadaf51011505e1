"""A saved model predicts identically, and a damaged one is refused."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from derive import DeriveError, Model

VERSION_1 = Path(__file__).with_name("version-1.json")
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 2))
CLASSES = RANDOM.integers(3, size=60)


@pytest.mark.parametrize(
    ("loss", "y", "constants"),
    [
        ("ridge", X[:, 0] ** 3, {"lambda_": 0.1}),
        ("logistic", CLASSES, {}),
        ("softmax", np.array(["é", "=b", "c"])[CLASSES], {}),
        ("adaline", CLASSES > 0, {}),
        ("mlp", np.tanh(X), {"H": 2}),
    ],
)
def test_round_trip(tmp_path, loss, y, constants):
    model = Model.train(loss, X, y, constants=constants, epochs=10)
    model.save(tmp_path / "model.json")
    loaded = Model.load(tmp_path / "model.json")
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert repr(loaded) == repr(model)
    for name, values in model.params.items():
        assert_array_equal(loaded.params[name], values)


def test_version_1_still_loads():
    model, flowers = Model.load(VERSION_1), [[7.0, 3.2, 4.7, 1.4], [6.3, 3.3, 6.0, 2.5]]
    assert model.predict(flowers).tolist() == ["versicolor", "virginica"]
    expected = np.dot(flowers, [-0.392119, -0.615101, 0.768529, 1.365689]) - 1.837278
    assert_allclose(model.decision_function(flowers), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3.*upgrade"),
        ({"format": "other"}, "not a model"),
        ({"loss": "L(w) = (w"}, "damaged"),
        ({"loss": None}, '"loss" is missing'),
        ({"target": "q"}, "no symbol q"),
        ({"features": "d"}, "damaged"),
        ({"features": None, "columns": {"d": 1}}, '"columns" does not match'),
        ({"columns": {"x": ["a"], "d": 1}}, "shape"),
        ({"columns": {"x": [1, 2, 3, 4], "d": 1}}, "list of names"),
        ({"columns": {"x": 10**9, "d": 1}}, "damaged"),
        ({"constants": {"k": 1}}, "no constant k"),
        ({"labels": ["a"]}, '"labels" must'),
        ({"labels": [["a"], ["b"]]}, '"labels" must'),
        ({"labels": ["a", "b", "c"]}, "a row for each label"),
        ({"codes": None}, "codes"),
        ({"codes": [1, 1]}, "codes"),
        ({"intercept": False}, "parameters should be w"),
        ({"parameters": {"w": [1, 2, 3], "b": 0}}, "shape"),
        ({"parameters": {"w": [1, 2, 3, 4], "b": [0]}}, "shapes"),
        ({"parameters": {"w": [1, 2, 3, "4"], "b": 0}}, "w must hold numbers"),
        ({"parameters": {"w": [1, 2, 3, 4], "b": float("nan")}}, "b has NaN"),
    ],
)
def test_a_damaged_field(tmp_path, change, message):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(DeriveError, match=message):
        Model.load(tmp_path / "model.json")


@pytest.mark.parametrize("text", ["", VERSION_1.read_text()[:200], "[" * 100_000, "[1]"], ids=len)
def test_a_file_that_is_no_model(tmp_path, text):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(DeriveError, match="model"):
        Model.load(tmp_path / "model.json")


@pytest.fixture(scope="module")
def grouped():
    loss = r"L(w, a) = \sum_j (y_j - \hat{y}_j)^2; \hat{y}_j = w^\top x_j + a_{g_j}"
    return Model.train(loss, X, X[:, 0] + CLASSES, bind={"g": 2 * CLASSES + 1})


def test_loading_reads_no_latex(tmp_path, grouped):
    grouped.save(tmp_path / "model.json")
    record = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(record | {"loss": r"\unreadable{"}))
    for model in (Model.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(grouped))):
        assert_allclose(model.predict([[1, 5], [2, 0]], g=[3, 5]), [2, 4], atol=1e-6)
        with pytest.raises(DeriveError, match=r"g is 2 in row 1.*no training row"):
            model.predict([[1, 5], [2, 0]], g=[3, 2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formulas": None}, '"formulas" is missing'),
        ({"formulas": [["symbol", "w", [], None]]}, "last node"),
        ({"formulas": [["negate", 0]]}, "node 0 .* malformed"),
        ({"target": "w"}, '"columns" does not match'),
        ({"features": "y"}, '"columns" does not match'),
        ({"columns": {"x": 2, "y": 1}}, "no value for g"),
        ({"labels_from": {}}, '"labels_from" does not match'),
        ({"labels_from": {"g": "one"}}, "whole number"),
        ({"unidentified": {"w": [2]}}, '"unidentified" must'),
        ({"groups": {"g": [[1]]}}, '"groups" must'),
        ({"parameters": {"w": [1, 2, 3], "a": [0] * 5}}, "shape"),
    ],
)
def test_a_damaged_field_of_version_2(tmp_path, grouped, change, message):
    grouped.save(tmp_path / "model.json")
    (tmp_path / "model.json").write_text(json.dumps(json.loads((tmp_path / "model.json").read_text()) | change))
    with pytest.raises(DeriveError, match=f"damaged: .*{message}"):
        Model.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("loss", "y"),
    [
        (r"L(w) = \sum_j (e^{w^\top x_j} - y_j w^\top x_j)", CLASSES),
        (r"L(w) = -\sum_j \log \Phi(y_j w^\top x_j)", CLASSES),
        ("hinge", CLASSES > 0),
    ],
)
def test_loading_derives_no_prediction(tmp_path, monkeypatch, loss, y):
    model = Model.train(loss, X, y)
    model.save(tmp_path / "model.json")
    monkeypatch.delattr("derive.models.fitted.ClassLosses")
    monkeypatch.delattr("derive.models.design.find_prediction")
    loaded = pickle.loads(pickle.dumps(Model.load(tmp_path / "model.json")))
    method = "predict_proba" if model.has_probabilities else "predict"
    assert_array_equal(getattr(loaded, method)(X), getattr(model, method)(X))


def test_a_model_keeps_its_unidentified_columns_and_why_it_cannot_predict(tmp_path):
    Model.train("logistic", X[:, [0, 1, 1]], CLASSES).save(tmp_path / "model.json")
    assert "not identified: column 1, column 2." in repr(Model.load(tmp_path / "model.json"))
    Model.train(r"L(w) = \sum_j (y_j w^\top x_j - \sin y_j)^4 y_j^2", X, X[:, 0]).save(tmp_path / "model.json")
    with pytest.raises(DeriveError, match="must say what it predicts"):
        Model.load(tmp_path / "model.json").predict(X)

"""The estimators keep scikit-learn's conventions, and agree with its own estimators."""

import importlib
import pickle
import sys

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from derive import DeriveError
from derive.estimators import Adaline, LossClassifier, LossRegressor

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(90, 3))
Y = X @ [1, -1, 0] + 1 + RANDOM.logistic(size=90)
TWO, THREE = np.where(Y > 0, "yes", "no"), np.array(["a", "b", "c"])[np.digitize(Y, [0, 2])]
NO_SINGLE_OPTIMUM = {
    f"check_sample_weight_equivalence_on_{kind}_data": "15 rows of 30 columns give many optima, or none"
    for kind in ("dense", "sparse")
}


@pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::sklearn.exceptions.SkipTestWarning"
)
@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        (Adaline(), {}),
        (LossRegressor(), {}),
        (LossRegressor("ridge", lambda_=2), {}),
        (LossClassifier("squared-hinge"), {}),
        (LossClassifier(), NO_SINGLE_OPTIMUM),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator, expected):
    results = check_estimator(estimator, expected_failed_checks=expected, on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


@pytest.mark.parametrize("constant", [{"lambda_": 2}, {"constants": {"lambda": 2}}])
def test_ridge_with_weights(constant):
    weights = np.linspace(0, 3, 90)
    ours, theirs = (each.fit(X, Y, weights) for each in (LossRegressor("ridge", **constant), Ridge(2)))
    assert_allclose(ours.coef_, theirs.coef_, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_)


@pytest.mark.parametrize(("loss", "y"), [("logistic", TWO), ("softmax", THREE)])
def test_probabilities(loss, y):
    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(X, y)
    assert_allclose(LossClassifier(loss).fit(X, y).predict_proba(X), theirs.predict_proba(X), atol=1e-6)
    assert hasattr(LossClassifier(loss), "predict_proba")
    assert not hasattr(LossClassifier("hinge"), "predict_proba")


def test_a_grid_over_a_constant_in_a_pipeline():
    def search(estimator, name):
        return GridSearchCV(make_pipeline(StandardScaler(), estimator), {name: [0.1, 5, 500]}, cv=3).fit(X, Y)

    ours, theirs = search(LossRegressor("ridge"), "lossregressor__lambda_"), search(Ridge(), "ridge__alpha")
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert_allclose(pickle.loads(pickle.dumps(ours)).predict(X), theirs.predict(X))


@pytest.mark.parametrize("library", [pd, pl])
def test_frames(library):
    frame = library.DataFrame({"p": X[:, 0], "q": X[:, 1], "r": X[:, 2], "kind": THREE})
    fitted = LossClassifier().fit(frame[["p", "q", "r"]], frame["kind"])
    expected = LossClassifier().fit(sparse.csc_array(X), THREE).predict(X)
    assert_array_equal(fitted.predict(frame[["p", "q", "r"]]), expected)
    assert_array_equal(fitted.model_.predict(frame[["kind", "r", "q", "p"]]), expected)
    assert fitted.model_.columns["y"] == ["kind"]


@pytest.mark.parametrize(
    ("estimator", "y", "method"),
    [(LossRegressor, Y, "predict"), (LossClassifier, THREE, "predict_proba"), (Adaline, TWO, "predict")],
)
def test_dask_arrays_are_never_gathered(estimator, y, method, monkeypatch):
    def gather(array, *arguments, **options):
        assert array.shape != X.shape
        return original(array, *arguments, **options)

    original, x, weights = da.Array.__array__, da.from_array(X, chunks=(50, 2)), 1 + np.arange(90) % 2
    monkeypatch.setattr(da.Array, "__array__", gather)
    lazy = getattr(estimator().fit(x, da.from_array(y, chunks=40), da.from_array(weights)), method)(x)
    expected = getattr(estimator().fit(X, y, weights), method)(X)
    assert lazy.shape == expected.shape
    assert lazy.compute().ravel().tolist() == pytest.approx(expected.ravel().tolist())


def test_partial_fit_is_the_widrow_hoff_rule():
    w, adaline = np.zeros(4), Adaline(rate=0.01)
    for x, label in zip(np.column_stack([X, np.ones(90)]), TWO, strict=True):
        w += 0.01 * ((1 if label == "yes" else -1) - w @ x) * x
    for rows in np.split(np.arange(90), [1, 40]):
        adaline.partial_fit(X[rows], TWO[rows], classes=["yes", "no"])
    for fitted in (adaline, Adaline(solver="sgd", rate=0.01, epochs=1).fit(X, TWO)):
        assert_allclose([*fitted.coef_[0], *fitted.intercept_], w)
    with pytest.raises(ValueError, match="'maybe', which is not one of the classes"):
        adaline.partial_fit(X[:1], ["maybe"])


def test_a_diverging_rate_warns():
    with pytest.warns(ConvergenceWarning, match="try rate"):
        Adaline(solver="gd", rate=1, epochs=10).fit(X, TWO)


@pytest.mark.parametrize("kind", [DeriveError, ValueError])
def test_a_fault_is_an_error_of_both_libraries(kind):
    with pytest.raises(kind, match="no constant lamda"):
        LossRegressor("ridge").set_params(lamda=1).fit(X, Y)
    with pytest.raises(kind, match="has 2 features"):
        LossRegressor().fit(X, Y).predict(X[:, :2])


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "derive.estimators")
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    with pytest.raises(ImportError, match="pip install scikit-learn"):
        importlib.import_module("derive.estimators")

"""The containers of other libraries give the model that their numbers give, or an error."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from derive import DeriveError, Loss, Model
from derive.estimators import LossRegressor

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(30, 3)) * (RANDOM.random((30, 3)) < 0.7)
Y = X @ [1, -2, 3] + RANDOM.normal(size=30)
DESIGN = np.column_stack([X, np.ones(30)])
FITTED = DESIGN @ np.linalg.lstsq(DESIGN, Y)[0]
FRAME = pd.DataFrame(X, RANDOM.permutation(99)[:30], ["a", "b", "c"])
CURVE = r"L(w) = \sum_{j=1}^M (y_j - \hat{y}_j)^2; \hat{y}_j = \tanh(w^\top x_j)"
EXPOSED = r"L(w) = \sum_{j=1}^M (y_j - \hat{y}_j)^2; \hat{y}_j = t_j w^\top x_j"


def filtered(values):
    """A Dask array of unknown chunk sizes, one of which turns out to be 0."""
    padded = da.from_array(np.concatenate([values[:10], values]), chunks=10)
    return padded[da.arange(40, chunks=10) >= 10]


ARRAYS = {
    **{
        f"{kind}_{flavour}": getattr(sparse, f"{kind}_{flavour}")
        for kind in ("bsr", "coo", "csc", "csr", "dia", "dok", "lil")
        for flavour in ("array", "matrix")
    },
    "unknown chunks": filtered,
    "csr blocks": lambda x: da.from_array(x, (12, -1)).map_blocks(sparse.csr_matrix),
    "coo tiles": lambda x: da.from_array(x, (12, 2)).map_blocks(sparse.coo_array),
}
TABLES = {
    "arrow": pa.Table.from_pandas,
    "batch": pa.RecordBatch.from_pandas,
    "polars": pl.from_pandas,
    "columns": dict,
}


@pytest.mark.parametrize("kind", ARRAYS)
def test_arrays(kind):
    x = ARRAYS[kind](X)
    assert_allclose(np.asarray(Model.train("adaline", x, Y).predict(x)), FITTED)
    assert_allclose(np.asarray(LossRegressor().fit(x, Y).predict(x)), FITTED)
    w = np.array([0.1, 0.2, -0.3])
    assert_allclose(Loss(CURVE).compile(x=x, y=Y).value(w), ((Y - np.tanh(X @ w)) ** 2).sum())
    spoilt = X.copy()
    spoilt[17, 2] = np.nan
    with pytest.raises(DeriveError, match="NaN in row 17, column 2"):
        Model.train("adaline", ARRAYS[kind](spoilt), Y)


@pytest.mark.parametrize("make", [filtered, sparse.coo_array, lambda y: sparse.dok_array(y[:, None]), pa.array])
def test_targets_and_weights(make):
    assert_allclose(Model.train("adaline", X, make(Y), sample_weight=make(np.full(30, 2.0))).predict(X), FITTED)


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("seed", range(3))
def test_columns_are_matched_by_name(kind, seed):
    table, shuffled = TABLES[kind](FRAME), FRAME.assign(note="text").sample(frac=1, axis=1, random_state=seed)
    model = Model.train("adaline", table, Y)
    assert model.columns["x"] == ["a", "b", "c"]
    assert_allclose(model.predict(TABLES[kind](shuffled)), FITTED)


@pytest.mark.parametrize("first", ["a", 2019, ("a", "b")])
def test_names_that_are_not_all_text(first):
    frame = FRAME.set_axis([first, 2020, 2021], axis=1)
    assert_allclose(Model.train("adaline", frame, Y).predict(frame.iloc[:, ::-1]), FITTED)


def test_the_index_in_an_arrow_table_is_no_data():
    assert_allclose(Loss("adaline").compile(x=pa.table(FRAME), d=Y).fit().params["w"], np.linalg.lstsq(X, Y)[0])


def test_an_estimator_checks_the_names_of_an_arrow_table():
    estimator = LossRegressor().fit(pa.table(FRAME), Y)
    assert_allclose(estimator.predict(FRAME), FITTED)
    with pytest.raises(DeriveError, match="feature names"):
        estimator.predict(pa.table(FRAME.iloc[:, ::-1]))


def test_text_with_an_underscore_is_no_number():
    with pytest.raises(DeriveError, match="'1_12' in row 1"):
        Model.train("adaline", pd.DataFrame({"x": ["1", "1_12"]}), [1, 2])


INDEXES = [
    pd.RangeIndex(30),
    pd.Index([f"id{k}" for k in range(30)]),
    pd.date_range("2020-01-01", periods=30),
    pd.MultiIndex.from_product([range(10), ["u", "v", "w"]]),
    pd.Index(np.arange(30) // 2),
]
CALLS = {
    "target": lambda x, s: Model.train("adaline", x, s),
    "weights": lambda x, s: Model.train("adaline", x, Y, sample_weight=abs(s)),
    "bound": lambda x, s: Model.train(EXPOSED, x, Y, bind={"t": s}),
    "predict": lambda x, s: Model.train(EXPOSED, X, Y, bind={"t": Y}).predict(x, t=s),
    "columns": lambda x, s: Model.train("adaline", {"a": x.a, "s": s}, Y),
    "columns and target": lambda x, s: Model.train("adaline", dict(x), s),
    "compile": lambda x, s: Loss("adaline").compile(x=x, d=s),
    "estimator": lambda x, s: LossRegressor().fit(x, s),
    "estimator's weights": lambda x, s: LossRegressor().fit(x, Y, abs(s)),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("seed", range(len(INDEXES)))
def test_the_same_labels_in_another_order_are_refused(call, seed):
    x, series = FRAME.set_axis(INDEXES[seed]), pd.Series(Y, INDEXES[seed])
    CALLS[call](x, series)
    with pytest.raises(DeriveError, match=r"indexes of .* differ"):
        CALLS[call](x, series.sample(frac=1, random_state=seed))


def test_indexes_that_partly_overlap():
    x, y = FRAME.reset_index(drop=True), pd.Series(Y, FRAME.index)
    assert_allclose(Model.train("adaline", x, y).predict(x), FITTED)
    assert_allclose(cross_val_score(LossRegressor(), x, y, cv=3), cross_val_score(LossRegressor(), X, Y, cv=3))
    with pytest.raises(DeriveError, match="at position 3"):
        Model.train("adaline", FRAME.drop(FRAME.index[3]), y.drop(y.index[9]))


def test_compile_compares_each_shared_axis():
    loss = Loss(r"L(w) = \sum_{j=1}^M (y_j - \sum_{k=1}^N w_k x_{jk})^2 + \sum_{k=1}^N c_k w_k^2")
    costs = pd.Series({"a": 1, "b": 2, "c": 3})
    assert_allclose(loss.compile(x=FRAME, y=Y, c=costs).value([0, 0, 1]), ((Y - X[:, 2]) ** 2).sum() + 3)
    with pytest.raises(DeriveError, match="indexes of x and c differ"):
        loss.compile(x=FRAME, y=Y, c=costs[::-1])


@pytest.mark.parametrize("copy", [lambda each: each, clone, lambda each: pickle.loads(pickle.dumps(each))])
def test_an_estimators_constants_are_attributes(copy):
    estimator = LossRegressor("ridge", lambda_=1, fit_intercept=False)
    estimator.lambda_ += 6
    estimator = copy(estimator)
    assert estimator.lambda_ == estimator.get_params()["lambda_"] == 7
    with pytest.raises(NotFittedError):
        _ = estimator.coef_
    assert_allclose(estimator.fit(X, Y).coef_, np.linalg.solve(X.T @ X + 7 * np.eye(3), X.T @ Y))

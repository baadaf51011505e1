import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from derive import DeriveError, Loss
from derive.binding.bind import bind

X = np.array([[1, 2], [3, 5], [4, -1]])
Y = np.array([1, 0, 1])
CURVE = r"L(w) = \sum_j (y_j - \sin(w_1 x_{j1}) - w_2 x_{j2})^2; w \in \mathbb{R}^2; x \in \mathbb{R}^{M \times 2}"


def read_only(array):
    array = array.astype(np.float32)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, read_only, pd.DataFrame, pl.DataFrame, sparse.csr_matrix, da.from_array]
)
def test_every_kind_of_table_gives_the_same_value(convert):
    expected = ((Y - np.sin(X[:, 0] / 2) - 2 * X[:, 1]) ** 2).sum()
    assert Loss(CURVE).compile(x=convert(X), y=pd.Series(Y)).value([0.5, 2]) == pytest.approx(expected, rel=1e-14)


def test_a_large_matrix_is_neither_copied_nor_matched_by_a_temporary(tmp_path):
    features = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, (2000, 1000))
    objective = Loss("logistic").objective
    bind(objective, {"x": X, "y": Y})
    tracemalloc.start()
    binding = bind(objective, {"x": features, "y": np.zeros(2000)})
    binding.check_finite()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.shares_memory(binding.values["x"], features)
    assert peak < features.nbytes / 20


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, da.from_array])
def test_nan_in_a_large_matrix_is_found(convert):
    features = np.ones((400, 300))
    features[317, 21] = np.nan
    with pytest.raises(DeriveError, match="x has NaN in row 317, column 21"):
        bind(Loss("ridge").objective, {"x": convert(features), "y": np.ones(400)}).check_finite()


def test_names_and_defaults():
    ridge = Loss("ridge")
    assert ridge.compile(X=X, y=Y).value([0, 1]) == 0.5 * (1 + 25 + 4) + 0.5
    assert ridge.compile(x=X, y=Y[:, None], lambda_=3).value(w=[0, 1]) == 0.5 * (1 + 25 + 4) + 1.5
    assert Loss(r"f(a) = \sum_{j=1}^M (a - y_j)^2 + c a; c = 1/M").compile(y=[3, 3]).value(3) == 1.5


def test_sizes_come_from_names_starts_arguments_and_labels():
    sphere = Loss(r"f(x) = \|x\|^2; x \in \mathbb{R}^N")
    assert sphere.compile(N=3).fit().params["x"].shape == (3,)
    assert sphere.compile().fit(start=[1, 2]).params["x"].shape == (2,)
    trainer = sphere.compile()
    assert (trainer.value([1, 2]), trainer.value([1, 2, 3])) == (5, 14)
    softmax = Loss("softmax").compile(x=X, y=[0, 2, 1])
    assert softmax.binding.layout.shapes == {"W": (3, 2)}
    assert softmax.value(np.zeros((5, 2))) == pytest.approx(3 * np.log(5))


def test_an_axis_that_starts_at_zero():
    trainer = Loss(r"L(w) = \sum_{j=1}^M (y_j - w_0 - \sum_{k=1}^N w_k x_{jk})^2").compile(x=X, y=Y)
    assert trainer.value([1, 0, 1]) == ((Y - 1 - X[:, 1]) ** 2).sum()


@pytest.mark.parametrize(
    ("loss", "data", "message"),
    [
        ("ridge", {"x": X}, r"no value for y; it takes .*x \(M × N\)"),
        ("ridge", {"x": X, "y": Y, "lamda": 1}, "no symbol lamda; did you mean lambda_"),
        ("ridge", {"x": X, "y": Y, "w": [0, 0]}, "w is a parameter"),
        ("ridge", {"x": X, "X": X, "y": Y}, "x is given twice"),
        ("ridge", {"x": X, "y": [1, 2]}, r"has shape .*, but should be M.*M = \d since"),
        ("ridge", {"x": X, "y": Y, "N": 5}, "N = 5 since it was passed"),
        ("ridge", {"x": X, "y": X}, r"y should be a vector, but has shape \(3, 2\)"),
        ("ridge", {"x": [[1, 2], [3]], "y": Y}, "rows of x differ in length"),
        ("ridge", {"x": np.zeros((0, 2)), "y": []}, "is empty"),
        ("ridge", {"x": X, "y": [1, "two", 3]}, "y has 'two' in row 1"),
        ("ridge", {"x": X, "y": [1, None, 3]}, "y has NaN in row 1"),
        ("ridge", {"x": X, "y": np.ma.masked_equal(Y, 0)}, "masked entry in row 1"),
        ("ridge", {"x": X * 1j, "y": Y}, "real numbers"),
        ("ridge", {"x": np.where(X == 5, np.inf, X), "y": Y}, "x has inf in row 1, column 1"),
        ("ridge", {"x": X, "y": Y, "lambda_": -1}, "λ ≥ 0, but lambda_ is -1"),
        ("hinge", {"x": X, "y": Y}, "but y is 0 in row 1"),
        ("hinge", {"x": X, "y": da.from_array(Y)}, "but y is 0 in row 1"),
        ("softmax", {"x": X, "y": [0, 1, 3], "K": 3}, "y is 3 in row 2.* from 0 to 2"),
        ("softmax", {"x": X, "y": [0, 0.5, 1]}, "whole number"),
        ("mlp", {"x": X, "y": Y}, "no data fixes H"),
        ("mlp", {"x": X, "y": Y, "H": 2.5}, "H is a size"),
        ("mlp", {"x": X, "y": Y, "H": 10**12}, "more than 100,000,000"),
        (r"f(x) = x^\top A x; A \succ 0", {"A": [[1, 2], [2, 1]]}, "not so for the given A"),
        (r"f(x) = \|A x\|^2; A \geq 0", {"A": sparse.csr_array(X)}, "A is -1"),
        (r"f(x) = \sum_{k=1}^{N} (x_{k+1} - y_k)^2; x \in \mathbb{R}^N", {"y": Y}, "runs outside"),
    ],
)
def test_bad_data_is_refused_with_its_place(loss, data, message):
    with pytest.raises(DeriveError, match=message):
        Loss(loss).compile(**data).fit()

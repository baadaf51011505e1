"""Models agree with hand-written NumPy, however the loss is written."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, ndtr, softmax

from derive import DeriveError, Loss, Model

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(80, 3))
SCORE = X @ [1, -1, 0.5] + 0.7
Y = SCORE + 0.1 * RANDOM.normal(size=80)
TWO = np.where(SCORE + RANDOM.logistic(size=80) > 0, "yes", "no")
THREE = np.array(["a", "b", "c"])[np.digitize(SCORE + RANDOM.logistic(size=80), [0, 1.5])]
WITH_ONES = np.column_stack([X, np.ones(80)])

CURVE = r"L(a, b) = \sum_j (y_j - \hat{y}_j)^2; \hat{y}_j = a e^{b t_j}"
CROSS_ENTROPY = (
    r"J(\mathbf{w}) = -\frac{1}{m} \sum_{i=1}^m (y_i \log p_i + (1 - y_i) \log(1 - p_i));"
    r"p_i = \frac{1}{1 + e^{-\mathbf{w} \cdot \mathbf{x}_i}}"
)
EXPOSURE = r"L(\mathbf{w}) = \sum_j (\hat{y}_j - y_j \log \hat{y}_j); \hat{y}_j = t_j e^{\mathbf{w} \cdot \mathbf{x}_j}"
MEAN_RIDGE = r"L(\mathbf{w}) = \frac{1}{M} \sum_{j=1}^M (y_j - \mathbf{w} \cdot \mathbf{x}_j)^2 + \|\mathbf{w}\|^2"
SEVERAL = r"L(W) = \|X W - Y\|_F^2; X \in \mathbb{R}^{M \times N}; W \in \mathbb{R}^{N \times K}"


def least_squares(y):
    return WITH_ONES @ np.linalg.lstsq(WITH_ONES, y)[0]


def scores(model):
    return X @ model.params["w"].T + model.params["b"]


@pytest.mark.parametrize(
    ("loss", "adds_intercept"),
    [
        ("adaline", True),
        (r"L(\mathbf{v}) = \|A \mathbf{v} - \mathbf{b}\|^2", True),
        (r"L(\mathbf{w}) = \|X^\top \mathbf{w} - \mathbf{y}\|^2; X \in \mathbb{R}^{N \times M}", True),
        (r"L(\mathbf{w}) = \|\hat{\mathbf{y}} - \mathbf{y}\|^2; \hat{\mathbf{y}} = X \mathbf{w}", True),
        (r"L(\mathbf{w}) = \sqrt{\sum_j (y_j - \mathbf{w} \cdot \mathbf{x}_j)^2}", True),
        (r"L(\mathbf{w}, s) = \sum_{j=1}^M (y_j - \mathbf{w} \cdot \mathbf{x}_j)^2 / s + M \log s; s > 0", True),
        (r"L(\mathbf{w}) = \sum_j (y_j + \mathbf{w} \cdot \mathbf{x}_j)^2", True),
        (r"L(\mathbf{w}, c) = \sum_j (y_j - \mathbf{w} \cdot \mathbf{x}_j - c)^2", False),
        (r"L(\mathbf{w}) = \sum_{j=1}^M (y_j - w_0 - \sum_{k=1}^N w_k x_{jk})^2", False),
    ],
)
def test_least_squares_in_any_notation(loss, adds_intercept):
    model = Model.train(loss, X, Y)
    assert model.has_intercept == adds_intercept
    assert_allclose(model.predict(X), least_squares(Y), atol=1e-6)


def test_the_intercept_is_not_penalised():
    model, centred = Model.train(Loss("ridge"), X, Y + 100, constants={"lambda": 7}), X - X.mean(axis=0)
    assert_allclose(model.params["w"], np.linalg.solve(centred.T @ centred + 7 * np.eye(3), centred.T @ Y))
    assert_allclose(model.predict(X).mean(), Y.mean() + 100)


def test_without_an_intercept():
    assert_allclose(Model.train("adaline", X, Y, intercept=False).predict(X), X @ np.linalg.lstsq(X, Y)[0])


def test_several_targets_get_an_intercept_each():
    y = np.column_stack([Y, Y**2])
    assert_allclose(Model.train(SEVERAL, X, y).predict(X), least_squares(y))


def test_poisson_predicts_a_mean_count():
    counts = RANDOM.poisson(np.exp(SCORE / 2))
    model = Model.train("poisson", X, counts)
    assert_allclose(model.predict(sparse.csr_array(X)), np.exp(scores(model)))
    assert_allclose(model.predict(X).sum(), counts.sum())


def test_further_data_enters_the_prediction():
    frame = pd.DataFrame(X, columns=list("abc")).assign(years=np.linspace(1, 3, 80))
    model = Model.train(EXPOSURE, frame[list("abc")], np.exp(SCORE) * frame.years, bind={"t": frame.years})
    assert_allclose(model.predict(frame[frame.columns[::-1]]), np.exp(SCORE) * frame.years)
    assert_allclose(model.predict(X, t=np.ones(80)), np.exp(SCORE))
    with pytest.raises(DeriveError, match="also needs t"):
        model.predict(X)
    with pytest.raises(DeriveError, match="no column 'years'; did you mean 'Years'"):
        model.predict(frame.rename(columns={"years": "Years"}))


def test_one_feature_a_row():
    t = np.linspace(0, 1, 20)
    assert_allclose(Model.train(CURVE, t, 2 * np.exp(-t)).predict([2]), [2 * np.exp(-2)])
    assert_allclose(Model.train(r"L(a, b) = \sum_j (y_j - a x_j - b)^2", t, 3 * t + 1).predict([2]), [7])


def test_a_loss_that_does_not_say_what_it_predicts():
    model = Model.train(r"L(a) = \sum_j (y_j^2 e^{-a x_j} + a x_j)", [0, 1], [1, np.e])
    assert_allclose(model.params["a"], 2)
    with pytest.raises(DeriveError, match=r"definition such as \\hat\{y\}_j"):
        model.predict([1])


@pytest.mark.parametrize(
    ("loss", "codes", "link"),
    [
        ("logistic", (0, 1), expit),
        (CROSS_ENTROPY, (0, 1), expit),
        (r"L(\mathbf{w}) = \sum_j \log(1 + e^{y_j \mathbf{w} \cdot \mathbf{x}_j})", (-1, 1), lambda z: expit(-z)),
        (r"L(\mathbf{w}) = -\sum_j \log \Phi(y_j \mathbf{w} \cdot \mathbf{x}_j)", (-1, 1), ndtr),
    ],
)
def test_a_likelihood_gives_probabilities(loss, codes, link):
    model = Model.train(loss, X, TWO)
    chance = link(scores(model))
    assert (model.labels, model.coding.codes) == (("no", "yes"), codes)
    assert_allclose(model.predict_proba(X), np.column_stack([1 - chance, chance]), atol=1e-12)
    assert_array_equal(model.predict(X), np.where(chance > 0.5, "yes", "no"))
    assert_allclose(model.predict_proba(1e4 * X).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("loss", "codes"),
    [
        (r"L(a, b) = \sum_j \log(1 + e^{-y_j (a x_j + b)})", (-1, 1)),
        (r"L(a, b) = -\sum_j (y_j \log p_j + (1 - y_j) \log(1 - p_j)); p_j = 1 / (1 + e^{-a x_j - b})", (0, 1)),
    ],
)
def test_a_likelihood_of_one_feature(loss, codes):
    model = Model.train(loss, SCORE, TWO)
    assert model.coding.codes == codes
    assert_allclose(model.predict_proba(SCORE), Model.train("logistic", SCORE, TWO).predict_proba(SCORE), atol=1e-7)
    assert_array_equal(model.predict(SCORE), np.where(model.params["a"] * SCORE + model.params["b"] > 0, "yes", "no"))


def test_a_network_under_cross_entropy_is_a_likelihood():
    loss = (
        r"L(W, \mathbf{v}, c) = -\sum_j (y_j \log \hat{y}_j + (1 - y_j) \log(1 - \hat{y}_j));"
        r"\hat{y}_j = \operatorname{sigmoid}(\mathbf{v} \cdot \tanh(W \mathbf{x}_j) + c); W \in \mathbb{R}^{2 \times N}"
    )
    model = Model.train(loss, X, TWO, epochs=5)
    w, v, c = model.params.values()
    assert model.coding.codes == (0, 1)
    assert_allclose(model.predict_proba(X)[:, 1], expit(np.tanh(X @ w.T) @ v + c))


def test_one_vs_rest_probabilities_are_scaled_to_one():
    model = Model.train("logistic", X, THREE)
    chances = expit(scores(model))
    assert_allclose(model.predict_proba(X), chances / chances.sum(axis=1, keepdims=True))


def test_a_maximised_multiple_of_a_likelihood():
    model = Model.train(
        r"L(\mathbf{w}) = -3 \sum_j \log(1 + e^{-y_j \mathbf{w} \cdot \mathbf{x}_j})", X, TWO, maximize=True
    )
    assert_allclose(model.predict_proba(X)[:, 1], expit(scores(model)))
    assert_array_equal(model.predict(X), Model.train("logistic", X, TWO).predict(X))


def test_a_sigmoid_is_not_asked_to_reach_minus_one():
    loss = r"L(\mathbf{w}) = \sum_j (y_j - \hat{y}_j)^2; \hat{y}_j = \frac{1}{1 + e^{-\mathbf{w} \cdot \mathbf{x}_j}}"
    model = Model.train(loss, X, TWO)
    assert model.coding.codes == (0, 1)
    assert_array_equal(model.predict(X), np.where(scores(model) > 0, "yes", "no"))


def test_softmax_probabilities():
    model = Model.train("softmax", X, THREE)
    chances = softmax(X @ model.params["W"].T + model.params["b"], axis=1)
    assert_allclose(model.predict_proba(X), chances)
    assert_allclose(chances.sum(axis=0), np.unique(THREE, return_counts=True)[1])
    assert_array_equal(model.predict(X), np.array(["a", "b", "c"])[chances.argmax(axis=1)])


@pytest.mark.parametrize(
    "loss", ["adaline", r"L(\mathbf{w}) = \sum_j (y_j - \mathbf{w} \cdot \mathbf{x}_j)^2; y_j \in \{1, 5\}"]
)
def test_two_classes_part_midway_between_their_codes(loss):
    model = Model.train(loss, X, TWO)
    assert_array_equal(model.predict(X), np.where(least_squares(1.0 * (TWO == "yes")) > 0.5, "yes", "no"))
    with pytest.raises(DeriveError, match="no probabilities"):
        model.predict_proba(X)


def test_a_score_that_speaks_against_the_second_class():
    reversed_hinge = (
        r"L(\mathbf{w}) = \sum_j \max(0, 1 + y_j \mathbf{w} \cdot \mathbf{x}_j)^2 + \frac12 \|\mathbf{w}\|^2"
    )
    assert_array_equal(Model.train(reversed_hinge, X, TWO).predict(X), Model.train("squared-hinge", X, TWO).predict(X))


@pytest.mark.parametrize("loss", ["adaline", SEVERAL])
def test_three_classes_by_one_fit_or_one_column_each(loss):
    classes = np.array(["a", "b", "c"])
    expected = classes[least_squares(1.0 * (THREE[:, None] == classes)).argmax(axis=1)]
    assert_array_equal(Model.train(loss, X, THREE).predict(X), expected)


def test_a_network_learns_xor():
    x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    assert Model.train("mlp", x, y, constants={"H": 3}).predict(x).tolist() == y


@pytest.mark.parametrize(("loss", "y"), [(MEAN_RIDGE, Y), ("logistic", THREE), ("huber", 20 * Y)])
def test_a_weight_counts_as_repeated_rows(loss, y):
    counts = np.arange(80) % 4
    weighted, repeated = (
        Model.train(loss, X, y, sample_weight=counts),
        Model.train(loss, X.repeat(counts, 0), y.repeat(counts)),
    )
    assert_allclose(scores(weighted), scores(repeated), atol=1e-6)


@pytest.mark.parametrize(
    ("loss", "y", "options", "message"),
    [
        ("logistic", Y, {}, "continuous"),
        ("logistic", ["a"] * 80, {}, "only one class"),
        ("logistic", np.array(["a", None] * 40), {}, "missing values"),
        ("ridge", [[1], [1, 2]], {}, "differ in length"),
        ("ridge", np.ma.masked_greater(Y, 1), {}, "masked"),
        ("ridge", Y, {"constants": {"alpha": 1}}, "no constant alpha; it has lambda_"),
        ("ridge", Y, {"sample_weight": -np.ones(80)}, "negative in row 0"),
        ("ridge", Y, {"sample_weight": np.ones(3)}, "3 entries for 80 rows"),
        (
            r"L(\mathbf{w}) = \max_j |y_j - \mathbf{w} \cdot \mathbf{x}_j|",
            Y,
            {"sample_weight": np.ones(80)},
            "only in sums",
        ),
        (EXPOSURE, Y, {}, "--bind t=COLUMN"),
        (CURVE, Y, {}, "one column, not 3"),
        ("f(x) = x^2", Y, {}, "no data"),
    ],
)
def test_refusals(loss, y, options, message):
    with pytest.raises(DeriveError, match=message):
        Model.train(loss, X, y, **options)


@pytest.mark.parametrize(("x", "message"), [(X[:, :2], "3 columns of x, not 2"), ([[0, np.inf, 0]], "row 0, column 1")])
def test_refusals_to_predict(x, message):
    with pytest.raises(DeriveError, match=message):
        Model.train("logistic", X, TWO).predict(x)


def test_display_and_pickling():
    model = Model.train("logistic", {"<b>": X[:, 0], "two\nlines": X[:, 1]}, TWO)
    assert "&lt;b&gt;" in model._repr_html_()
    assert [line.split()[0] for line in repr(model).splitlines()[1:4]] == ["<b>", r"two\nlines", "intercept"]
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X[:, :2]), model.predict(X[:, :2]))

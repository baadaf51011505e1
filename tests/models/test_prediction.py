"""Predictions are on the target's scale: generated losses against NumPy and SciPy's distributions."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import expit, ndtr, softmax

from derive import DeriveError, Model
from derive.models.assessment import assessment
from derive.models.design import design

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(0, 1, (60, 2))
T = RANDOM.integers(1, 6, 60) * 1.0
PARAMS = {"w": np.array([0.3, -0.2]), "b": 0.4, "s": 1.7}
Z, S = X @ PARAMS["w"] + PARAMS["b"], PARAMS["s"]
LATENT = X @ [4, -3] + RANDOM.logistic(size=60)
TWO, THREE = np.where(LATENT > 0, "yes", "no"), np.array(["a", "b", "c"])[np.digitize(LATENT, [-0.5, 1.5])]
SCORE = r"z_j = \mathbf{w} \cdot \mathbf{x}_j"
ASKS = r"definition such as \\hat\{y\}_j"


def drawn(count, *choices):
    """A seeded sample of the combinations, in which every choice occurs."""
    random = np.random.default_rng(count)
    columns = [random.permutation(np.resize(np.arange(len(each)), count)) for each in choices]
    return [[each[k] for each, k in zip(choices, row, strict=True)] for row in zip(*columns, strict=True)]


def predicted(term, *statements, maximize=False):
    """The prediction at PARAMS. The term may read a further parameter s, and further data t."""
    has_scale, bound = "{s}" in term, {"t": T} if "t_j" in term + "".join(statements) else {}
    head = r"L(\mathbf{w}, s)" if has_scale else r"L(\mathbf{w})"
    text = "; ".join([rf"{head} = {'-' * maximize} \sum_j \left({term}\right)", SCORE, *statements])
    plan = design(text, bound, target="y", maximize=maximize)
    return plan.prediction({each.name: PARAMS[each.name] for each in plan.objective.parameters}, {"x": X, **bound})


CURVES = [("z_j", Z), ("e^{z_j}", np.exp(Z)), (r"\frac{1}{1 + e^{-z_j}}", expit(Z)), ("t_j z_j^2", T * Z**2)]
RESIDUALS = [
    ("y_j - f_j", lambda f: f),
    (r"f_j - \log y_j", np.exp),
    (r"\sqrt{y_j} - f_j", np.square),
    (r"\log(1 + y_j) - f_j", np.expm1),
    (r"\frac{y_j - f_j}{y_j}", lambda f: f),
    (r"1 - y_j / f_j", lambda f: f),
    (r"\log(y_j / f_j)", lambda f: f),
    (r"\log \frac{y_j}{1 - y_j} - f_j", expit),
    (r"\frac{y_j - 3}{2} + f_j", lambda f: 3 - 2 * f),
]
PENALTIES = [
    "r_j^2",
    "t_j |r_j|",
    r"\log \cosh r_j",
    r"\max(0.9 r_j, -0.1 r_j)",
    r"\max(0, |r_j| - 0.5)",
    r"1 - e^{-r_j^2}",
    r"\begin{cases} r_j^2 & r_j > 0 \\ 3 r_j^2 & \text{otherwise} \end{cases}",
]


@pytest.mark.parametrize(("curve", "residual", "penalty", "maximize"), drawn(14, CURVES, RESIDUALS, PENALTIES, [0, 1]))
def test_a_loss_of_residuals_predicts_its_curve(curve, residual, penalty, maximize):
    found = predicted(penalty, f"r_j = {residual[0]}", f"f_j = {curve[0]}", maximize=maximize)
    assert_allclose(found, residual[1](curve[1]))


# A link takes the score into (0, 1) here, which suits every family's parameter m.
LINKS = [("z_j", Z), ("e^{-z_j}", np.exp(-Z)), ("z_j^2", Z**2), (r"\Phi(z_j)", ndtr(Z))]
FAMILIES = [  # the negative log-likelihood, the terms of it that may be left out, and the law
    (r"t_j m_j - y_j \log m_j", r"+ \log(y_j!) - y_j \log t_j", lambda m: stats.poisson(T * m)),
    (r"-\log(m_j^{y_j} e^{-m_j} / y_j!)", "", stats.poisson),
    (r"-\log(m_j e^{-m_j y_j})", "", lambda m: stats.expon(scale=1 / m)),
    (r"y_j / m_j + {s} \log m_j + \log \Gamma(s) - s \log y_j", r"+ \log y_j", lambda m: stats.gamma(S, scale=m)),
    (r"\frac{s (y_j - m_j)^2}{2 m_j^2 y_j} - \frac12 \log {s}", r"+ \frac32 \log y_j",
     lambda m: stats.invgauss(m / S, scale=S)),
    (r"-y_j \log m_j - (t_j - y_j) \log(1 - m_j)", r"- \log \binom{t_j}{y_j}", lambda m: stats.binom(T, m)),
    (r"-t_j (y_j \log m_j + (1 - y_j) \log(1 - m_j))", "", stats.bernoulli),
    (r"\log \Gamma({s}) - \log \Gamma(y_j + s) - s \log m_j - y_j \log(1 - m_j)", r"+ \log(y_j!)",
     lambda m: stats.nbinom(S, m)),
    (r"-\log m_j - (y_j - 1) \log(1 - m_j)", "", stats.geom),
    (r"\frac{(y_j - m_j)^2}{2 s^2 m_j^2} + \log({s} m_j)", r"+ \log \sqrt{2 \pi}", lambda m: stats.norm(m, S * m)),
    (r"\frac{(y_j - m_j)^2}{2 s^2} + \log {s} + \log \Phi(m_j / s)", "",
     lambda m: stats.truncnorm(-m / S, np.inf, m, S)),
    (r"\frac52 \log(1 + \frac{(y_j - m_j)^2}{4 s^2}) + \log {s}", "+ 1", lambda m: stats.t(4, m, S)),
    (r"|y_j - m_j| / s + \log {s}", r"+ \log 2", lambda m: stats.laplace(m, S)),
]  # fmt: skip


@pytest.mark.parametrize(("family", "link", "is_whole", "maximize"), drawn(20, FAMILIES, LINKS, [0, 1], [0, 1]))
def test_a_likelihood_predicts_its_mean(family, link, is_whole, maximize):
    term, rest, law = family
    assert_allclose(predicted(term + rest * is_whole, f"m_j = {link[0]}", maximize=maximize), law(link[1]).mean())


@pytest.mark.parametrize(
    "term",
    [
        r"\frac{e^{(2 - p) z_j}}{2 - p} - y_j \frac{e^{(1 - p) z_j}}{1 - p}",
        r"m_j - y_j + \begin{cases} y_j \log(y_j / m_j) & y_j > 0 \\ 0 & \text{otherwise} \end{cases}",
        r"\frac{|y_j - m_j|}{|y_j| + |m_j|}",
        r"\max(0, |y_j - m_j| - 500)",
    ],
)
def test_deviances_divergences_and_wide_tubes(term):
    assert_allclose(predicted(term.replace("m_j", "e^{z_j}"), *["p = 1.5"] * ("2 - p" in term)), np.exp(Z))


@pytest.mark.parametrize(
    "term",
    [
        r"\frac{(\log y_j - z_j)^2}{2 s^2} + \log {s}",
        r"(y_j / m_j)^{s} - s \log(y_j / m_j) - \log s",
        r"\frac{y_j - z_j}{s} + e^{-(y_j - z_j) / s} + \log s",
        r"4 \log(m_j + y_j) - 3 \log m_j",
        r"\log \Gamma(m_j) - \log \Gamma(m_j + {s}) + \log \Gamma(s) - m_j \log y_j - s \log(1 - y_j)",
        r"-\log({s} \cdot \mathbb{1}[y_j = 0] + (1 - s) e^{-m_j} m_j^{y_j} / y_j!)",
        r"t_j (\frac{(y_j - z_j)^2}{2 s^2} + \log {s}) - (1 - t_j) \log \Phi(-z_j / s)",
        r"\log \sum_k \mathbb{1}[y_k \geq y_j] m_k - z_j",
    ],
    ids=["log-normal", "Weibull", "Gumbel", "Lomax", "beta", "zero-inflated", "Tobit", "Cox"],
)
def test_a_mean_that_cannot_be_derived_is_asked_for(term):
    with pytest.raises(DeriveError, match=ASKS):
        predicted(term, *["m_j = e^{z_j}"] * ("m_" in term))


def test_a_censored_row_is_not_predicted_to_be_zero():
    events = 1.0 * (T > 1)
    model = Model.train(rf"L(\mathbf{{w}}) = \sum_j (y_j e^{{z_j}} - d_j z_j); {SCORE}", X, T, bind={"d": events})
    with pytest.raises(DeriveError, match="censored"):
        model.predict(X, d=events)


def test_a_hatted_score_is_taken_to_the_target_s_scale_unless_the_loss_does_not_use_it():
    assert_allclose(predicted(r"e^{\hat{y}_j} - y_j \hat{y}_j", r"\hat{y}_j = z_j"), np.exp(Z))
    assert_allclose(predicted(r"e^{z_j} - y_j z_j", r"\hat{y}_j = z_j"), Z)


def test_a_rate_without_a_score():
    model = Model.train(r"L(r) = \sum_j (r x_j - y_j \log r); r > 0", T, T[::-1] + 1)
    assert_allclose(model.predict([2]), [2 * (T + 1).sum() / T.sum()], rtol=1e-6)


def test_the_printed_model_and_its_errors_are_on_the_target_s_scale():
    y = np.exp(Z + 0.1 * np.cos(T))
    model = Model.train(rf"L(\mathbf{{w}}) = \sum_j (\log y_j - z_j)^2; {SCORE}", X, y)
    ones = np.column_stack([X, np.ones(60)])
    expected = np.exp(ones @ np.linalg.lstsq(ones, np.log(y))[0])
    assert_allclose(model.predict(sparse.csr_array(X)), expected)
    assert "Prediction: ŷⱼ = exp(w·xⱼ + b), the fitted curve, which need not be the mean." in repr(model)
    assert f"RMSE    {np.sqrt(np.mean((y - expected) ** 2)):.6g}" in assessment(model, {"x": X}, y)


def test_a_printed_model_names_the_columns_that_are_not_identified():
    frame = pd.DataFrame({"size": X[:, 0], "red": 1.0 * (T > 2), "blue": 1.0 * (T <= 2)})
    assert "not unique, so these are not identified: red, blue, intercept." in repr(Model.train("adaline", frame, Z))
    assert "not unique" not in repr(Model.train("adaline", frame[["size", "red"]], Z))


def check_agreement(model, chances, **inputs):
    merits, labels = model.decision_function(X, **inputs), np.array(model.labels)
    assert_allclose(model.predict_proba(X, **inputs), chances, atol=1e-7)
    assert_array_equal(model.predict(X, **inputs), labels[chances.argmax(axis=1)])
    assert_array_equal(merits.argmax(axis=1) if merits.ndim > 1 else merits > 0, chances.argmax(axis=1))


def scores(model):
    return X @ model.params["w"].T + model.params.get("b", 0)


CHANCES = [
    (r"\frac{1}{1 + e^{z_j}}", lambda z: expit(-z)),
    (r"\Phi(z_j)", ndtr),
    (r"1 - e^{-e^{z_j}}", lambda z: -np.expm1(-np.exp(z))),
]


@pytest.mark.parametrize(
    ("chance", "weights", "y"), drawn(4, CHANCES, list(product(["", "3"], ["", "t_j"])), [TWO, THREE])
)
def test_classes_follow_probabilities(chance, weights, y):
    term = rf"{weights[1]} \cdot " * bool(weights[1]) + rf"({weights[0]} y_j \log p_j + (1 - y_j) \log(1 - p_j))"
    loss = rf"L(\mathbf{{w}}) = -\sum_j {term}; p_j = {chance[0]}; {SCORE}"
    model = Model.train(loss, X, y, bind={"t": T} if weights[1] else {}, epochs=4)
    p = chance[1](scores(model))
    check_agreement(model, np.column_stack([1 - p, p]) if p.ndim == 1 else p / p.sum(axis=1, keepdims=True))


def test_ordered_classes():
    loss = (
        r"L(\mathbf{w}, a, c) = -\sum_j "
        r"(\mathbb{1}[y_j = 1] \log \Phi(a - z_j) + \mathbb{1}[y_j = 3] \log \Phi(z_j - c)"
        rf"+ \mathbb{{1}}[y_j = 2] \log(\Phi(c - z_j) - \Phi(a - z_j))); y_j \in \{{1, 2, 3\}}; {SCORE}"
    )
    options = {"intercept": False, "start": {"a": -1, "c": 1}, "solver": "lbfgs", "epochs": 4}
    model = Model.train(loss, X, THREE, labels=["a", "b", "c"], **options)
    cuts = [-np.inf, model.params["a"], model.params["c"], np.inf]
    check_agreement(model, np.diff(ndtr(cuts - scores(model)[:, None])))
    assert_allclose(model.predict_proba(1e3 * (X - 0.5)).sum(axis=1), 1)


def test_a_softmax_of_negated_scores():
    loss = r"L(W) = \sum_j (\log \sum_{k=1}^K e^{-z_{jk}} + z_{j, y_j}); \mathbf{z}_j = W \mathbf{x}_j"
    model = Model.train(loss, X, THREE, epochs=4)
    check_agreement(model, softmax(-X @ model.params["W"].T - model.params["b"], axis=1))


def test_a_margin_keeps_its_offset_and_its_sign():
    loss = rf"L(\mathbf{{w}}) = \log \sum_j e^{{y_j (z_j + t_j)}}; y_j \in \{{-1, 1\}}; {SCORE}"
    model = Model.train(loss, X, TWO, bind={"t": T - 3}, epochs=4)
    assert_allclose(model.decision_function(X, t=T - 3), -(scores(model) + T - 3))


def test_a_score_on_the_scale_of_the_codes_parts_them_midway():
    loss = rf"L(\mathbf{{w}}) = \sum_j (z_j^2 - 2 y_j z_j); y_j \in \{{0, 1\}}; {SCORE}"
    assert_array_equal(Model.train(loss, X, TWO).predict(X), Model.train("adaline", X, TWO).predict(X))


def test_a_narrow_margin_is_no_likelihood():
    model = Model.train(rf"L(\mathbf{{w}}) = \sum_j \max(0, 0.1 - y_j z_j)^2; {SCORE}", X, TWO, epochs=1)
    assert not model.has_probabilities


def test_a_likelihood_written_as_a_product():
    loss = rf"L(\mathbf{{w}}) = \prod_j m_j^{{y_j}} e^{{-m_j}} / y_j!; m_j = e^{{z_j}}; {SCORE}"
    model = Model.train(loss, X, T, maximize=True, epochs=2)
    assert_allclose(model.predict(X), np.exp(scores(model)))

"""Each solver reaches the optimum that an independent library finds, and says so only then."""

from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
import sympy
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression
from sklearn.svm import SVC, LinearSVC

from derive import Loss

SCORE = r"(\mathbf{w} \cdot \mathbf{x}_j + b)"
RIDGE, L1 = r" + \frac{1}{2} \|\mathbf{w}\|^2", r" + \lambda \|\mathbf{w}\|_1"
LOGISTIC = rf"\log(1 + e^{{-y_j {SCORE}}})"


def with_bias(row, penalty=""):
    return Loss(rf"L(\mathbf{{w}}, b) = \sum_{{j=1}}^M {row}{penalty}")


def regression(rows=200, columns=6, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    return x, x[:, :3] @ [1, -2, 0.5] + 1 + random.logistic(size=rows)


def solved(trainer, solver):
    fit = trainer.fit()
    assert (fit.converged, fit.solver) == (True, solver), fit.message
    assert_allclose(fit.value, trainer.value(**fit.params), rtol=1e-11)
    return fit


def least_deviations(x, y, above, below, l1=0.0, slack=0.0):
    """The least Σ above·(r − slack)₊ + below·(−r − slack)₊ + l1·‖w‖₁, with a free bias, as a linear program."""
    (rows, columns), one = x.shape, np.ones((len(x), 1))
    design, unit = np.hstack([x, -x, one, -one]), sparse.eye(rows)
    costs = np.concatenate([np.full(2 * columns, l1), [0, 0], np.full(rows, above), np.full(rows, below)])
    limits = sparse.bmat([[-design, -unit, None], [design, None, -unit]])
    return linprog(costs, limits, np.concatenate([slack - y, slack + y])).fun


def test_longley_to_ten_digits():
    data = sm.datasets.longley.load()
    x, y = sm.add_constant(np.asarray(data.exog)), np.asarray(data.endog)
    exact = sympy.Matrix([[Fraction(str(cell)) for cell in row] for row in np.column_stack([x, y]).tolist()])
    certified = (exact[:, :-1].T * exact[:, :-1]).solve(exact[:, :-1].T * exact[:, -1])
    fit = solved(Loss("adaline").compile(x=x, d=y), "direct")
    assert_allclose(fit.params["w"], np.array(certified, float).ravel(), rtol=1e-10)


@pytest.mark.parametrize("kind", ["collinear", "wide", "timestamps", "powers", "exact", "tiny and huge", "sparse"])
def test_least_squares_on_hard_columns(kind):
    x, y = regression()
    reference = x = {
        "collinear": np.column_stack([x, x[:, 0] + x[:, 1], 0 * y]),
        "wide": regression(columns=205)[0],
        "timestamps": np.column_stack([x[:, 1:], np.ones(200), 1e9 + x[:, 0]]),
        "powers": np.vander(np.linspace(-9, -3, 200), 11),
        "tiny and huge": x * np.logspace(-100, 100, 6),
    }.get(kind, x)
    y = x @ np.arange(6) if kind == "exact" else y
    reference = reference / np.maximum(abs(reference).max(axis=0), 1e-300)
    least = np.sum((reference @ np.linalg.lstsq(reference, y, rcond=1e-14)[0] - y) ** 2) / 2
    fit = Loss("adaline").compile(x=sparse.csr_array(x) if kind == "sparse" else x, d=y).fit()
    assert fit.converged
    assert_allclose(fit.value, least, rtol=1e-7, atol=1e-15)


@pytest.mark.parametrize("name", ["logistic", "poisson", "gamma"])
@pytest.mark.parametrize("rows", [300, 30_000])
def test_generalised_linear_models_match_statsmodels(name, rows):
    random = np.random.default_rng(1)
    x = np.column_stack([np.ones(rows), random.standard_t(3, (rows, 3)), np.arange(rows) < 25])
    z = np.clip(x @ [0.5, 0.3, -0.2, 0.1, 0.5], -4, 4)
    y, family = {
        "logistic": (random.random(rows) < expit(z), sm.families.Binomial()),
        "poisson": (random.poisson(1000 * np.exp(z)), sm.families.Poisson()),
        "gamma": (random.gamma(2, 1e6 * np.exp(z)), sm.families.Gamma(sm.families.links.Log())),
    }[name]
    order, scales = np.argsort(y), np.logspace(-4, 4, 5)
    fit = solved(Loss(name).compile(x=x[order] * scales, y=y[order]), "newton")
    peer = sm.GLM(y * 1.0, x, family).fit(method="newton", start_params=np.round(fit.params["w"] * scales, 1), disp=0)
    assert_allclose(fit.params["w"] * scales, peer.params, atol=2e-6)


def test_undeclared_weights_are_seen_to_be_positive():
    x, y = regression()
    weights = np.linspace(0, 2, 200)
    fit = solved(with_bias(f"s_j {LOGISTIC}", RIDGE).compile(x=x, y=np.sign(y), s=weights), "newton")
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(x, y > 0, weights)
    assert_allclose([*fit.params["w"], fit.params["b"]], [*peer.coef_[0], *peer.intercept_], atol=1e-8)


def test_softmax_has_a_flat_direction():
    x, y = regression()
    labels = np.digitize(y, [0, 2])
    trainer = Loss("softmax").compile(x=x, y=labels)
    peer = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cg", tol=1e-12).fit(x, labels)
    assert_allclose(solved(trainer, "newton").params["W"], peer.coef_, atol=1e-5)


@pytest.mark.parametrize("l1", [0, 0.3])
def test_wide_sparse_logistic(l1):
    x = sparse.random_array((600, 5000), density=0.004, rng=np.random.default_rng(2), format="csr")
    y = np.sign(x @ np.random.default_rng(3).normal(size=5000))
    text = r"L(\mathbf{w}) = \sum_{j=1}^M \log(1 + e^{-y_j \mathbf{w} \cdot \mathbf{x}_j})" + (L1 if l1 else RIDGE)
    trainer = Loss(text).compile(x=x, y=y, **({"lambda_": l1} if l1 else {}))
    peer = LogisticRegression(C=1 / (l1 or 1), l1_ratio=1 if l1 else 0, solver="liblinear", fit_intercept=False)
    best = trainer.value(peer.set_params(tol=1e-7, max_iter=1000, random_state=0).fit(x, y).coef_[0])
    assert_allclose(solved(trainer, "proximal-newton" if l1 else "newton").value, best, rtol=1e-9)


@pytest.mark.parametrize(("rows", "columns", "l1"), [(200, 6, 30), (200, 6, 1e4), (40, 200, 3), (21_000, 8, 900)])
def test_lasso_has_exact_zeros(rows, columns, l1):
    x, y = regression(rows, columns)
    weights = solved(Loss("lasso").compile(x=x, y=y, lambda_=l1), "proximal-newton").params["w"]
    peer = Lasso(l1 / rows, fit_intercept=False, tol=1e-12, max_iter=10**5).fit(x, y).coef_
    assert_allclose(weights, peer, atol=1e-6)
    assert ((weights == 0) == (peer == 0)).all()


def test_elastic_net_leaves_the_bias_free():
    x, y = regression()
    fit = solved(
        with_bias(rf"\frac{{1}}{{2}} (y_j - {SCORE})^2", RIDGE + L1).compile(x=x, y=y, lambda_=49), "proximal-newton"
    )
    peer = ElasticNet(50 / 200, l1_ratio=49 / 50, tol=1e-14).fit(x, y)
    assert_allclose([*fit.params["w"], fit.params["b"]], [*peer.coef_, peer.intercept_], atol=1e-9)


def test_l1_with_a_loss_that_is_not_convex():
    x, y = regression()
    trainer = with_bias(rf"\log(1 + (y_j - {SCORE})^2)", L1).compile(x=x, y=y, lambda_=15)
    fit = solved(trainer, "proximal-newton")
    weights, slopes = fit.params["w"], trainer.gradient(**fit.params)[0]
    assert 0 < np.count_nonzero(weights) < 6
    assert (abs(slopes) <= np.where(weights == 0, 15, 1e-5)).all()
    assert "local" in fit.message


@pytest.mark.parametrize("scale", [1, 1e6])
@pytest.mark.parametrize(
    ("row", "program"),
    [
        ("|r_j|", (1, 1)),
        (r"\max(0.9 r_j, -0.1 r_j)", (0.9, 0.1)),
        (r"\begin{cases} 0.2 r_j & r_j \geq 0 \\ -0.8 r_j & \text{otherwise} \end{cases}", (0.2, 0.8)),
        (r"\max(0, |r_j| - 0.5)", (1, 1, 0, 0.5)),
        (r"|r_j| + 9 \|\mathbf{w}\|_1", (1, 1, 9)),
    ],
)
def test_piecewise_linear_losses_match_a_linear_program(row, program, scale):
    x, y = regression()
    fit = solved(with_bias(row, f"; r_j = y_j - {SCORE}").compile(x=x, y=scale * y), "multipliers")
    assert_allclose(fit.value, least_deviations(x, scale * y, *program), rtol=1e-9)


def test_support_vector_machines():
    x, y = regression()
    hinge = with_bias(rf"\max(0, 1 - y_j {SCORE})", RIDGE).compile(x=x, y=np.sign(y))
    fit, peer = solved(hinge, "multipliers"), SVC(kernel="linear", tol=1e-10).fit(x, y > 0)
    assert fit.value <= hinge.value(peer.coef_[0], peer.intercept_[0])
    assert_allclose(fit.params["w"], peer.coef_[0], atol=1e-4)
    fit = solved(Loss("squared-hinge").compile(x=x, y=np.sign(y)), "newton")
    assert_allclose(fit.params["w"], LinearSVC(fit_intercept=False, tol=1e-12).fit(x, y > 0).coef_[0], atol=1e-7)


@pytest.mark.parametrize("name", ["huber", "logcosh"])
@pytest.mark.parametrize("scale", [1, 1e6])
def test_robust_losses_with_residuals_in_their_linear_part(name, scale):
    x, y = regression()
    trainer = Loss(name).compile(x=x, y=scale * y)
    assert abs(trainer.gradient(solved(trainer, "newton").params["w"])).max() < 0.02  # each row adds about 1


@pytest.mark.parametrize("name", ["huber", "logcosh"])
@pytest.mark.parametrize("scale", [1e6, 1e8])
def test_a_sharp_bend_is_not_taken_for_the_minimum(name, scale):
    x, y = regression(300, 60, seed=2)
    fit = solved(Loss(name).compile(x=np.column_stack([x, np.ones(300)]), y=scale * y), "newton")
    assert fit.value < least_deviations(x, scale * y, 1, 1)  # since each row's loss is below |r|
    assert fit.iterations < 150


def test_newton_by_name_handles_a_kink():
    x, y = regression()
    trainer = Loss("lasso").compile(x=x, y=y, lambda_=30)
    fit = trainer.fit("newton")
    assert (fit.solver, fit.converged, fit.value) == ("newton", True, trainer.fit().value)


def test_the_perceptron_criterion_is_least_at_zero():
    x, y = regression(60)
    assert solved(with_bias(rf"\max(0, -y_j {SCORE})").compile(x=x, y=np.sign(y)), "multipliers").value < 1e-12


def test_a_maximum_is_called_one():
    x, y = regression()
    assert "maximum" in with_bias(f"-(y_j - {SCORE})^2").compile(x=x, y=y).fit(maximize=True).message


@pytest.mark.parametrize("kind", ["complete", "one indicator", "many rows", "wide"])
def test_separable_classes_have_no_minimum(kind):
    x, y = regression(*{"many rows": (40_000, 6), "wide": (30, 4100)}.get(kind, ()))
    if kind == "complete":
        y = x[:, 0] - x[:, 1]
    x = np.column_stack([x, np.cumsum(y > 0) * (y > 0) == 3]) if kind != "complete" else x
    fit = Loss("logistic").compile(x=x, y=y > 0).fit()
    assert not fit.converged
    assert "separable" in fit.message


def test_one_separating_column_among_too_many_for_a_hessian():
    rows = np.arange(3 * 4100)
    x = sparse.csr_array((np.ones(len(rows)), (rows, rows // 3)))
    assert Loss("logistic").compile(x=x, y=rows % 3 == 0).fit().converged
    assert "separable" in Loss("logistic").compile(x=x, y=(rows % 3 == 0) | (rows < 3)).fit().message


@pytest.mark.parametrize("name", ["hinge", "squared-hinge"])
def test_separable_classes_have_a_margin(name):
    x, _ = regression()
    fit = Loss(name).compile(x=x, y=np.sign(x[:, 0]), lambda_=0).fit()
    assert fit.converged
    assert fit.value < 1e-9


def test_a_linear_loss_has_no_minimum():
    x, y = regression()
    assert not with_bias(f"y_j {SCORE}").compile(x=x, y=y).fit().converged


@pytest.mark.parametrize("name", ["logistic", "quantile"])
def test_an_iteration_limit_is_reported(name):
    x, y = regression()
    fit = Loss(name).compile(x=x, y=y > 0).fit(epochs=2)
    assert (fit.converged, fit.iterations) == (False, 2)
    assert "limit" in fit.message


def test_a_group_penalty_is_not_taken_for_smooth():
    x, y = regression()
    text = r"L(w) = \sum_{j=1}^M (y_j - \sum_{i=1}^N w_i x_{ji})^2 + 50 \sqrt{\sum_{i=1}^N w_i^2}"
    trainer = Loss(text).compile(x=x, y=y)
    fit = trainer.fit()
    assert fit.converged
    assert abs(trainer.gradient(fit.params["w"])).max() < 1e-3

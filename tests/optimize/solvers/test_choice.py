"""Each structure reaches an optimum that is known independently."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize
from sklearn.covariance import graphical_lasso
from sklearn.linear_model import Lasso

from derive import Loss
from derive.optimize import fitting

pytestmark = pytest.mark.filterwarnings("error")
random = np.random.default_rng(0)
X = random.normal(size=(40, 5))
Y = X @ [1, 0, -1, 0, 0.5] + random.normal(size=40)


@pytest.fixture(autouse=True)
def general_path(monkeypatch):
    monkeypatch.setattr(fitting, "recognise", lambda *_: None)


def fitted(text, solver, start=None, **data):
    fit = Loss(text).compile(**data).fit(start=start)
    assert (fit.solver, fit.converged) == (solver, True), fit.message
    return fit


def test_longley_to_ten_digits():
    data = sm.datasets.longley.load_pandas()
    certified = [
        -3482258.63459582, 15.0618722713733, -0.358191792925910e-1, -2.02022980381683, -1.03322686717359,
        -0.511041056535807e-1, 1829.15146461355,
    ]  # fmt: skip
    fit = fitted("adaline", "direct", x=sm.add_constant(data.exog), d=data.endog)
    np.testing.assert_allclose(fit.params["w"], certified, rtol=1e-10)


@pytest.mark.parametrize(("x", "y"), [(1e150, 1), (1e-150, 1), (1, 1e150), (1, 1e-150)])
def test_extreme_scales(x, y):
    fit = fitted("adaline", "direct", x=X * x, d=Y * y)
    np.testing.assert_allclose(fit.params["w"] * x / y, np.linalg.lstsq(X, Y)[0])


def test_one_row_and_collinear_columns():
    assert fitted("adaline", "direct", x=[[1, 2]], d=[3]).value == pytest.approx(0)
    fit = fitted("logcosh", "newton", x=X[:, [0, 0, 2]], y=Y)
    assert fit.value == pytest.approx(fitted("logcosh", "newton", x=X[:, [0, 2]], y=Y).value)


def test_a_weighted_curve_fit():
    t, s = np.linspace(0, 5, 40), 1 + X[:, 0] ** 2
    y = 200 * (1 - np.exp(-0.5 * t)) + Y
    fit = fitted(r"S(a, b) = \sum_j \frac{(y_j - a (1 - e^{-b t_j}))^2}{s_j^2}", "trust-region", (1, 1), t=t, y=y, s=s)
    expected, _ = optimize.curve_fit(lambda t, a, b: a * (1 - np.exp(-b * t)), t, y, (200, 0.5), sigma=s)
    np.testing.assert_allclose(list(fit.params.values()), expected, rtol=1e-6)


def test_probit():
    fit = fitted(r"L(w) = -\sum_j \log \Phi(y_j w \cdot x_j)", "newton", x=X, y=np.sign(Y))
    np.testing.assert_allclose(fit.params["w"], sm.Probit(Y > 0, X).fit(disp=0, tol=1e-12).params)


def test_an_l1_penalty_gives_exact_zeros():
    found = fitted("lasso", "active-set", x=X, y=Y, lambda_=20).params["w"]
    expected = Lasso(alpha=20 / 40, fit_intercept=False, tol=1e-14).fit(X, Y).coef_
    assert 0 in expected
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_an_l1_penalty_on_a_definite_matrix():
    text = r"L(P) = \operatorname{tr}(S P) - \log \det P + 0.1 \sum_i \sum_{k \neq i} |P_{ik}|; P \succ 0"
    _, expected = graphical_lasso(np.cov(X.T), 0.1, tol=1e-10, enet_tol=1e-12)
    assert 0 in expected
    np.testing.assert_allclose(fitted(text, "active-set", S=np.cov(X.T)).params["P"], expected, rtol=1e-6)


def test_other_kinks_are_rounded_and_sharpened():
    ones = np.ones((40, 1))
    program = optimize.linprog([0] * 5 + [1], np.block([[X, -ones], [-X, -ones]]), np.r_[Y, -Y], bounds=(None, None))
    assert fitted(r"L(w) = \|X w - y\|_\infty", "smoothing", X=X, y=Y).value == pytest.approx(program.fun, rel=1e-8)


def test_a_norm_penalty_removes_a_whole_group():
    fit = fitted(r"L(u, v) = \|u - a\|^2 + \|v - b\|^2 + 2 \|u\| + 2 \|v\|", "smoothing", a=[3, 4], b=[0.3, 0.4])
    np.testing.assert_allclose(np.r_[fit.params["u"], fit.params["v"]], [2.4, 3.2, 0, 0], rtol=1e-7)


def test_a_factorisation_leaves_zero():
    text = r"L(U, V) = \|X - U V\|_F^2; U \in \mathbb{R}^{M \times K}; V \in \mathbb{R}^{K \times N}"
    fit = fitted(text, "trust-region", X=X[:8], K=2)
    assert fit.value == pytest.approx((np.linalg.svdvals(X[:8])[2:] ** 2).sum())


@pytest.mark.parametrize("hidden", [2, 4])
def test_a_network_learns_xor(hidden):
    trainer = Loss("mlp").compile(x=[[0, 0], [0, 1], [1, 0], [1, 1]], y=[0, 1, 1, 0], H=hidden)
    np.testing.assert_allclose(trainer.evaluate("y_hat", trainer.fit().params)[:, 0], [0, 1, 1, 0], atol=1e-8)


def test_a_network_with_960_inputs_4_hidden_units_and_30_outputs():
    bends = np.linspace(-1, 1, 40)
    images = np.exp(-20 * (np.linspace(-1, 1, 32) - np.outer(bends, np.linspace(0, 1, 30))[..., None]) ** 2)
    images, steering = images.reshape(40, 960), np.exp(-20 * (np.linspace(-1, 1, 30) - bends[:, None]) ** 2)
    best = (np.linalg.svdvals(steering - steering.mean(axis=0))[4:] ** 2).sum() / 2  # with outputs of rank 4
    fit = Loss("mlp").compile(x=images, y=steering, H=4).fit(epochs=200)
    assert fit.solver == "lbfgs"
    assert fit.value < 1.25 * best


def test_many_variables_are_verified_without_a_hessian():
    c = np.linspace(1, 3, 2000)
    fit = fitted(r"f(x) = \sum_k (e^{x_k} - c_k x_k)", "lbfgs", c=c)
    np.testing.assert_allclose(fit.params["x"], np.log(c), atol=1e-9)


@pytest.mark.parametrize("length", [r"\|W_j\|", r"\sqrt{\sum_k W_{jk}^2}"])
def test_group_lasso_from_zero(length):
    y = np.array([[3, 4], [0.3, 0.4]])
    text = rf"L(W) = \frac{{1}}{{2}} \|W - Y\|_F^2 + \sum_j {length}"
    np.testing.assert_array_equal(Loss(text).compile(Y=y).gradient(0 * y), -y)
    np.testing.assert_allclose(fitted(text, "smoothing", Y=y).params["W"], [[2.4, 3.2], [0, 0]], atol=1e-6)


def test_a_mixture_leaves_its_symmetric_start():
    text = r"L(p, a, b) = -\sum_i \log(p e^{-(x_i - a)^2 / 2} + (1 - p) e^{-(x_i - b)^2 / 2}); 0 < p < 1"
    found = fitted(text, "newton", x=[-4.5, -3.5, 5, 6, 7]).params
    assert sorted([found["a"], found["b"]]) == pytest.approx([-4, 6])


@pytest.mark.parametrize("size", [5, 50])
def test_a_rayleigh_quotient_has_a_ray_of_optima(size):
    a = np.cov(np.random.default_rng(0).normal(size=(size, 2 * size)))
    found = fitted(r"R(w) = -\frac{w^\top A w}{w^\top w}", "newton", A=a).params["w"]
    np.testing.assert_allclose(abs(found) / np.linalg.norm(found), abs(np.linalg.eigh(a)[1][:, -1]), atol=1e-9)
    assert found @ found == pytest.approx(size, rel=1e-4)  # as at the start


def test_a_cosine_from_an_axis():
    found = fitted(r"L(w) = 1 - \frac{w \cdot a}{\|w\| \|a\|}", "newton", start=[1, 0, 0], a=[1, 2, 2]).params["w"]
    np.testing.assert_allclose(found / found[0], [1, 2, 2], rtol=1e-12)


def test_each_row_of_a_cosine_loss_has_its_own_scale():
    found = fitted(r"L(W) = -\sum_j \frac{W_j \cdot x_j}{\|W_j\|}; W \in \mathbb{R}^{M \times N}", "newton", x=X[:3])
    assert found.value == pytest.approx(-np.linalg.norm(X[:3], axis=1).sum(), rel=1e-14)


@pytest.mark.parametrize(
    "row",
    [
        r"\max(0.3 r_j, -0.7 r_j)",
        "r_j (0.3 - [r_j < 0])",
        r"\begin{cases} 0.3 r_j & r_j \geq 0 \\ -0.7 r_j & \text{otherwise} \end{cases}",
    ],
)
def test_a_quantile_loss_however_it_is_written(row):
    text = rf"L(w) = \sum_j {row}; r_j = y_j - w \cdot x_j"
    costs, limits = [0] * 5 + [0.3] * 40 + [0.7] * 40, [(None, None)] * 5 + [(0, None)] * 80
    program = optimize.linprog(costs, A_eq=np.hstack([X, np.eye(40), -np.eye(40)]), b_eq=Y, bounds=limits)
    assert fitted(text, "smoothing", x=X, y=Y).value == pytest.approx(program.fun, rel=1e-10)
    exact = 1e5 * np.arange(1, 6)
    np.testing.assert_allclose(fitted(text, "smoothing", x=X, y=X @ exact).params["w"], exact, rtol=1e-13)


def test_the_root_of_a_mean_square_at_an_exact_fit():
    text = r"L(w) = \sqrt{\frac{1}{M} \sum_{j=1}^M (y_j - w \cdot x_j)^2}"
    assert fitted(text, "smoothing", x=X, y=X.sum(axis=1)).value < 1e-14

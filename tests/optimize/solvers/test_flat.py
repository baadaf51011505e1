"""Where the loss is flat: plateaus, degenerate saddles, optima that are not unique, and products that underflow."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import null_space

from derive import Loss

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "text",
    [
        "f(x, y) = 1 - e^{-(x - c)^2} + y^2",
        "f(x, y) = 1 - 2^{-(x - y - c)^2} + (x + y)^2",
        r"f(x, y) = \min(1, (x - c)^2) + y^2; y \geq 0",
        r"f(x, y) = \begin{cases} (x - c)^2 & |x - c| < 1 \\ 1 & \text{otherwise} \end{cases} + y^2",
    ],
)
def test_a_distant_well_is_found_or_the_fit_has_not_converged(text):
    loss, random = Loss(text), np.random.default_rng(0)
    for c in 10 ** random.uniform(1.5, 6, 3) * [1, -1, 1]:
        for solver in ("auto", "gd"):
            fit = loss.compile(c=c).fit(solver, start=random.random(2))
            assert not fit.converged or fit.value < 1e-9, (c, solver)
    assert "plateau" in loss.compile(c=1e6).fit(start=(1, 1)).message
    assert loss.compile(c=1e3).fit(start=(1e3 + 0.1, 0) if "x + y" not in text else (500.1, -500)).converged


def test_a_plateau_under_an_l1_penalty():
    x = np.random.default_rng(0).normal(size=(30, 2))
    loss = Loss(r"L(w, b) = \sum_j (1 - \exp(-(y_j - w \cdot x_j - b)^2)) + \|w\|_1")
    assert "plateau" in loss.compile(x=x, y=1000 + x[:, 0]).fit().message


def test_a_curved_valley_is_followed_out_of_a_degenerate_saddle():
    """Along the valley the loss is 5 + b t⁴ + t⁶, whose least value is 5 + 4b³/27 for b < 0."""
    loss, random = Loss("f(x, y) = 5 + (y - a (x - c)^2)^2 + b (x - c)^4 + (x - c)^6"), np.random.default_rng(0)
    for sign in (1, -1) * 4:
        a, b, c = random.uniform(2, 5), sign * random.uniform(0.1, 2), random.integers(-3, 4)
        trainer = loss.compile(a=a, b=b, c=c)
        fit = trainer.fit(start=(c, 0))
        assert (fit.converged, fit.unidentified) == (True, {})
        assert fit.value == pytest.approx(5 + 4 * min(b, 0) ** 3 / 27, abs=1e-12)
        assert trainer.fit("gd", start=(c, 0)).converged == (b > 0)


@pytest.mark.parametrize(
    ("text", "start"),
    [("f(x, y) = x^4 + y^4 - 2.01 x^2 y^2 + x^6 + y^6", (0, 0)), ("f(a, b, c, d) = (a b c d - 1)^2 - 1", (0, 0, 0, 0))],
)
def test_a_saddle_without_any_curvature_is_left(text, start):
    assert Loss(text).compile().fit(start=start).value < 0


@pytest.mark.parametrize(
    ("row", "solver"),
    [
        (r"(y_j - w \cdot x_j)^2", "auto"),
        (r"(y_j - w \cdot x_j)^2", "lbfgs"),
        (r"\log \cosh(y_j - w \cdot x_j)", "auto"),
        (r"|y_j - w \cdot x_j|", "auto"),
        (r"\log(1 + (y_j - w \cdot x_j)^2)", "auto"),
    ],
)
def test_the_unidentified_weights_are_those_in_the_null_space_of_the_design(row, solver):
    loss, random = Loss(rf"L(w) = \sum_j {row}"), np.random.default_rng(0)
    for sources in (None, 0, 1, 2, 3):  # the columns that the last is made of; of none, it is zero
        x = random.normal(size=(41, 6))
        if sources is not None:
            x[:, -1] = x[:, random.choice(5, sources, replace=False)] @ random.uniform(1, 2, sources)
        expected = (abs(null_space(x)) > 1e-9).any(axis=1)
        fit = loss.compile(x=x * 10 ** random.uniform(-2, 2, 6), y=random.normal(size=41)).fit(solver)
        assert fit.converged, fit.message
        assert_array_equal(fit.unidentified.get("w", np.zeros(6, bool)), expected)
        assert ("not unique" in fit.message) == ("w[5]" in fit.message) == expected.any()


def test_a_poor_condition_or_a_ridge_leaves_the_optimum_unique():
    t = np.linspace(50, 60, 40)
    assert not Loss("adaline").compile(x=np.vander(t, 5), d=np.sin(t)).fit().unidentified
    assert not Loss("ridge").compile(x=np.column_stack([t, t]), y=t).fit().unidentified


def test_twin_columns_share_their_lasso_weight_in_any_way():
    x = np.random.default_rng(0).normal(size=(30, 3))
    fit = Loss("lasso").compile(x=x[:, [0, 1, 2, 1, 2]], y=x @ [1, 2, 0]).fit()
    assert fit.unidentified["w"].tolist() == [False, True, False, True, False]


@pytest.mark.parametrize(
    ("text", "data", "names"),
    [
        (r"S(a, b, c) = \sum_j (y_j - a b t_j - c)^2", {"t": [1, 2, 3], "y": [1, 3, 4]}, "a b"),
        ("f(x, y) = (x^2 + y^2 - 1)^2 + 3", {}, "x y"),
        ("f(x, y, z) = (x + y)^2 + (z - 1)^2; x + y + z = 3", {}, "x y"),
        (r"R(w) = \frac{w^\top A w}{w^\top w}", {"A": [[2, 1], [1, 3]]}, "w"),
        (r"L(m) = \sum_j |y_j - m|", {"y": [1, 2, 3, 7]}, "m"),
        (r"L(m) = \sum_j |y_j - m|", {"y": [1, 2, 7]}, ""),
        ("squared-hinge", {"x": [[1, 2], [-1, 1], [3, 1]], "y": [1, -1, 1], "lambda_": 0}, "w"),
        ("f(x, y) = (x + y)^2 + (x - y - 1)^4 + 2", {}, ""),
    ],
)
def test_a_flat_optimum_has_converged(text, data, names):
    fit = Loss(text).compile(**data).fit()
    assert (fit.converged, list(fit.unidentified)) == (True, names.split())


def test_the_shift_of_a_softmax_is_no_plateau_even_beside_underflow():
    loss = Loss(r"L(a, b) = \sum_j (\log(e^a + e^b) - \log(e^{a - y_j^2} + e^{b - (y_j - 100)^2}))")
    fit = loss.compile(y=[-1, 0, 1, 99, 101]).fit()
    assert (fit.converged, list(fit.unidentified)) == (True, ["a", "b"])


@pytest.mark.parametrize(
    ("text", "estimate"),
    [
        (r"L(a) = \prod_i \frac{a^{x_i} e^{-a}}{x_i!}", np.mean),
        (r"L(a) = \prod_i f(x_i); f(t) = a e^{-a t}; a > 0", lambda x: 1 / x.mean()),
        (r"L(a) = \prod_i a (1 - a)^{x_i}; 0 < a < 1", lambda x: 1 / (1 + x.mean())),
        (r"L(a) = (2 \pi a)^{-n/2} \exp(-\frac{1}{2a} \sum_{i=1}^n x_i^2); a > 0", lambda x: np.mean(x**2)),
    ],
)
def test_a_product_has_the_closed_form_maximum_at_any_length(text, estimate):
    loss, random = Loss(text), np.random.default_rng(0)
    for rows in (3, 300, 30_000):
        x = 1 + random.poisson(random.uniform(1, 20), rows)
        trainer = loss.compile(x=x)
        fit = trainer.fit(maximize=True)
        assert fit.converged, fit.message
        assert_allclose(fit.params["a"], estimate(x), rtol=1e-9)
        if rows == 3:
            assert_allclose([fit.value, fit.history[-1].value], trainer.value(**fit.params), rtol=1e-9)


def test_a_product_that_is_negative_at_the_start_is_fitted_as_written():
    fit = Loss("f(x) = x e^{-x^2}").compile().fit(start=-0.1, maximize=True)
    assert (fit.converged, fit.params["x"]) == (True, pytest.approx(0.5**0.5))


def test_only_separable_classes_are_called_so():
    random = np.random.default_rng(0)
    for _ in range(3):
        x = np.column_stack([np.ones(30), random.permutation(30) < 8, random.normal(size=30)])
        classes, counts = x @ random.normal(size=3), (1 - x[:, 1]) * random.integers(1, 5, 30)
        assert "separable" in Loss("logistic").compile(x=x, y=classes > np.median(classes)).fit().message
        for loss in ("poisson", r"L(w) = \sum_j y_j w \cdot x_j"):
            message = Loss(loss).compile(x=x, y=counts).fit().message
            assert ("no optimum" in message, "separable" in message) == (True, False)

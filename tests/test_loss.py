import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

import derive
from derive import DeriveError, Loss

x, y = sp.symbols("x y")
CUBIC = Loss("f(x, y) = x^3 - 3x + x y^2")
BIASED = Loss(r"L(\mathbf{w}, b) = \frac{1}{2} \sum_{j=1}^M (\mathbf{w} \cdot \mathbf{x}_j + b - y_j)^2")


def plain(expression):
    """Without assumptions on its symbols."""
    return expression.xreplace({symbol: sp.Symbol(symbol.name) for symbol in expression.free_symbols}).expand()


def test_the_package_offers_its_curated_names():
    assert all(getattr(derive, name).__name__ == name for name in derive.__all__)
    assert not hasattr(derive, "Adaline")


def test_a_derivation_ends_in_its_result():
    derivation = Loss("adaline").gradient()
    assert "−Σⱼ eⱼ xⱼₖ" in [str(step.formula) for step in derivation.steps]
    assert "Sum rule" in [step.rule for step in derivation.steps]
    assert derivation.steps[-1].formula == derivation.result
    assert (str(derivation.result), derivation.result.latex()) == ("−Xᵀe", r"-X^\top \mathbf{e}")


def test_scalar_parameters_give_sympy_matrices():
    function = x**3 - 3 * x + x * y**2
    assert plain(CUBIC.to_sympy()) == function
    assert list(plain(CUBIC.gradient().result.to_sympy())) == [function.diff(x), function.diff(y)]
    assert plain(CUBIC.hessian().result.to_sympy()) == sp.hessian(function, (x, y))


def test_blocks_by_position_or_name():
    gradient, hessian = BIASED.gradient().result, BIASED.hessian().result
    assert list(gradient) == [gradient["w"], gradient["b"]] == [gradient[0], gradient[1]]
    assert [str(hessian[key]) for key in ("w", ("b", "b"))] == ["XᵀX", "M"]
    assert hessian["b", "w"] == hessian["w", "b"] == hessian[1]
    with pytest.raises(DeriveError, match="no parameter v"):
        gradient["v"]


@pytest.mark.parametrize(
    "at", [{"x": 0.5, "y": 2}, {x: sp.Rational(1, 2), y: "2"}, (Fraction(1, 2), np.int64(2)), np.array([0.5, 2])]
)
def test_a_point_in_any_form(at):
    assert list(CUBIC.gradient(at).result.to_sympy()) == [sp.Rational(7, 4), 2]


def test_a_point_may_hold_data():
    at = {"w": "1, 0", "x": "1, 2; 3, 4", "d": [0, 0]}
    assert list(Loss("adaline").gradient(at).result.to_sympy()) == [10, 14]


@pytest.mark.parametrize("at", [{"x": np.nan}, {"x": None}, {"x": []}, {"z": 1}, {"x": [1, 2]}, (1, 2, 3), {"x": "1+"}])
def test_a_bad_point(at):
    with pytest.raises(DeriveError):
        CUBIC.gradient(at)


@pytest.mark.parametrize(("text", "cause"), [("f(x) = |x|", "kink"), (r"f(x) = \log(x - 1)", "no value")])
def test_no_gradient_is_claimed_where_there_is_none(text, cause):
    with pytest.raises(DeriveError, match=cause):
        Loss(text).gradient(0)


def test_directional_convexity_and_stationary_points():
    assert CUBIC.directional(direction=(3, 4), at={"x": 0, "y": 0}).result.to_sympy() == sp.Rational(-9, 5)
    assert (Loss("ridge").convexity().verdict, CUBIC.convexity().verdict) == ("convex", "not convex")
    points = Loss("f(x) = x^3 - 3x").stationary_points()
    assert [(point.at, point.kind) for point in points] == [({"x": -1}, "maximum"), ({"x": 1}, "minimum")]
    assert repr(CUBIC.classify((1, 0))) == "minimum at x = 1, y = 0"
    assert Loss("f(x) = e^x").stationary_points() == []


def test_from_sympy_has_a_text_that_means_the_same():
    w, data = sp.MatrixSymbol("w", 2, 1), sp.MatrixSymbol("x", 3, 2)
    weight = sp.Symbol("lambda", positive=True)
    loss = Loss.from_sympy(weight * sp.Trace(w.T * data.T * data * w), [w])
    for same in (loss, Loss(loss.text)):
        assert same.compile(x=np.ones((3, 2)), lambda_=2).value([1, 2]) == pytest.approx(54)


def test_a_loss_pickles():
    for loss in (Loss("huber"), Loss.from_sympy(x**2, x)):
        again = pickle.loads(pickle.dumps(loss))
        assert (again, again.text, str(again)) == (loss, loss.text, str(loss))


def test_jupyter_gets_plain_dollars():
    for shown in (CUBIC, CUBIC.gradient(), CUBIC.convexity(), CUBIC.classify((1, 0))):
        assert "$$" in shown._repr_markdown_()
        assert "`" not in shown._repr_markdown_()
    assert CUBIC.hessian().result._repr_latex_().startswith(r"$\displaystyle \begin{bmatrix}")


def test_only_text_is_a_loss():
    with pytest.raises(DeriveError, match="from_sympy"):
        Loss(x**2)


def test_a_witness_with_labels_compiles():
    loss = Loss(r"L(w) = \sum_j \sin(w_{y_j}); y_j \in \{1, \dots, K\}")
    witness = loss.convexity().witness
    trainer = loss.compile(**witness.data)
    values = [trainer.value(**point) for point in (witness.first, witness.second, witness.midpoint)]
    assert values == pytest.approx(witness.values)


def test_names_reach_sympy_in_matrix_style():
    rows, columns = sp.symbols("M N")
    matrix, d, w = sp.MatrixSymbol("x", rows, columns), sp.MatrixSymbol("d", rows, 1), sp.MatrixSymbol("w", columns, 1)
    assert Loss("adaline").gradient().result.to_sympy().expand() == (matrix.T * (matrix * w - d)).expand()


def test_the_gradient_of_a_network_in_sympy():
    values = {"x": [[1, 2]], "y": [[3]], "W_1": [[0.1, 0.2], [0.3, -0.4]], "b_1": [0, 1], "W_2": [[2, -1]], "b_2": [1]}
    slope = Loss("mlp").gradient().result["W_1"].to_sympy()
    sizes = dict(zip(sp.symbols("M N H K"), (1, 2, 2, 1), strict=True))
    entry = slope.subs(sizes)[1, 1].doit()
    entry = entry.xreplace({symbol: sp.ImmutableMatrix(values[symbol.name]) for symbol in entry.atoms(sp.MatrixSymbol)})
    expected = Loss("mlp").compile(x=values.pop("x"), y=values.pop("y")).gradient(**values)[0][1, 1]
    assert float(entry.doit()) == pytest.approx(expected)


def test_one_variable_is_differentiated_with_d():
    assert "d²f/dx²" in str(Loss("f(x) = a x^3").hessian())
    assert "∂f/∂x" in str(Loss("f(x) = d x^3").gradient())
    assert "∂f/∂x" in str(CUBIC.gradient())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            r"J(w) = -\sum_i (y_i \log h(x_i) + (1 - y_i) \log(1 - h(x_i))); h(x) = g(w^T x); g(z) = 1/(1 + e^{-z})",
            "Xᵀ(g(Xw) − y)",
        ),
        (r"L(S) = \sum_i x_i^\top S^{-1} x_i; S \succ 0", "−S⁻¹XᵀXS⁻¹"),
    ],
)
def test_textbook_forms(text, expected):
    assert str(Loss(text).gradient().result).replace(" ", "") == expected.replace(" ", "")


def test_limits_give_a_value_or_none():
    sinc, kinked = Loss(r"f(x) = \frac{\sin x}{x}"), Loss("f(x) = |x|")
    assert [sinc.limit(at).result.to_sympy() for at in (0, r"\infty", -sp.oo)] == [1, 0, 0]
    assert (sinc.continuity(0).result, kinked.continuity(0).result.to_sympy()) == (None, 0)
    assert kinked.from_definition(0).result is None
    assert Loss("f(x) = x^3").from_definition().result.to_sympy() == 3 * x**2
    with pytest.raises(DeriveError, match="one number"):
        CUBIC.limit(0)


def test_a_jump_is_refused_beside_a_kink_that_is_elsewhere():
    with pytest.raises(DeriveError, match="kink"):
        Loss(r"f(x) = \lfloor x \rfloor + |x|").gradient(at=1)


def test_points_may_be_arrays_without_axes_or_infinite_floats():
    assert Loss("f(x) = (x - 1)^2").classify(np.array(1.0)).kind == "minimum"
    assert str(Loss("f(x) = 1 / x").limit(float("inf")).result) == "0"


def test_a_direction_or_a_single_number_may_be_given_by_name():
    surface, curve = Loss("f(x, y) = x^2 y"), Loss("f(x) = 1/x")
    assert str(surface.directional(direction={"y": 4, "x": 3}, at=[1, 1]).result) == "2"
    assert [str(curve.limit(at).result) for at in (1, [1], {"x": 1})] == ["1"] * 3
    with pytest.raises(DeriveError, match="one value for each of x, y"):
        surface.directional(direction={"x": 1})


def test_a_binomial_coefficient_has_a_gradient():
    trainer = Loss(r"L(r, k) = \log \binom{r + 5}{k}").compile()
    slopes = [(trainer.value(2.5 + a, 1.5 + b) - trainer.value(2.5 - a, 1.5 - b)) / 2e-6 for a, b in np.eye(2) / 1e6]
    assert trainer.gradient(2.5, 1.5) == pytest.approx(slopes)

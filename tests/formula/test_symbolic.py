import numpy as np
import pytest
import sympy as sp
from latex2sympy2 import LatexCalculator

from derive.calculus.gradient import gradient
from derive.errors import DeriveError, LimitError
from derive.evaluate.evaluator import evaluate
from derive.formula import nodes as n
from derive.formula.symbolic import Algebra, from_sympy, objective_from_sympy, to_sympy
from derive.latex.loss.reading import read_loss
from derive.latex.read import read
from tests import formulas

x, y = sp.symbols("x y")
i, j, M, N = sp.symbols("i j M N", integer=True)
a, w = sp.IndexedBase("a"), sp.IndexedBase("w")
VALUES = {
    "M": 3, "N": 2, "s": 0.7, "t": -1.3, "w": [0.5, -1], "u": [2, 0.25], "y": [1, 0, -2],
    "A": [[2, 1], [-1, 3]], "B": [[1, 4], [0.5, -1]], "X": [[1, 2], [-1, 0.5], [0, 3]],
}  # fmt: skip


def number_of(expr, values):
    """Substitute as a user would: sizes first, then arrays."""
    expr = expr.subs({sp.Symbol(name): value for name, value in values.items() if not np.ndim(value)})
    expr = expr.subs({own: sp.Matrix(values[own.name]) for own in expr.atoms(sp.MatrixSymbol)})
    expr = expr.subs({own: sp.Array(values[own.name]) for own in expr.atoms(sp.IndexedBase)})
    return np.array((expr.as_explicit() if isinstance(expr, sp.MatrixExpr) else expr).doit().evalf(), float).squeeze()


@pytest.mark.parametrize("generator", [formulas.scalar, formulas.indexed, formulas.vector, formulas.matrix_scalar])
@pytest.mark.parametrize("seed", range(5))
def test_values_survive_the_way_there_and_back(generator, seed):
    formula = generator(seed, 2)
    expected = np.array(evaluate(formula, VALUES), float)
    assert np.allclose(number_of(to_sympy(formula), VALUES), expected)
    assert np.allclose(np.array(evaluate(from_sympy(to_sympy(formula)), VALUES), float), expected)


def test_a_gradient_compares_with_plain_symbols():
    slopes = gradient(read_loss(r"f(x, y) = x^2 \sin y")).results
    assert list(map(to_sympy, slopes)) == [2 * x * sp.sin(y), x**2 * sp.cos(y)]


def test_a_gradient_over_symbolic_sizes_can_be_evaluated():
    (slope,) = gradient(read_loss("logistic")).results
    rows, weights, labels = np.array(VALUES["X"]), np.array(VALUES["w"]), np.array([1, 0, 1])
    found = number_of(to_sympy(slope), {**VALUES, "x": VALUES["X"], "y": [1, 0, 1]})
    assert np.allclose(found, rows.T @ (1 / (1 + np.exp(-rows @ weights)) - labels))


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (sp.Sum(w[i] ** 2, (i, 0, N - 1)), 14),
        (sp.Sum(i * w[i], (i, 0, N - 1)), 8),
        (sp.Sum(i * w[i], (i, 1, N)), 14),
        (w[0] + sp.Sum(w[i] ** 2, (i, 1, N)), 14),
        (sp.Sum((w[i + 1] - w[i]) ** 2, (i, 1, N - 1)), 2),
        (sp.Sum(w[i] * w[j], (j, 0, i), (i, 0, N - 1)), 25),
        (sp.Product(w[i], (i, 0, 2)), 6),
        (w[0] * w[2], 3),
    ],
)
def test_an_array_keeps_its_own_origin(expr, expected):
    assert evaluate(from_sympy(expr), {"w": [1, 2, 3]}) == expected


@pytest.mark.parametrize(
    "expr",
    [
        sp.Piecewise((x**2, (x < 1) & (y > 0)), (-x, ~(y > 3)), (0, True)),
        sp.Max(x, y, 1) - sp.Abs(x) / sp.Min(y, 5) ** 2,
        0.1 * x - sp.Heaviside(x) + sp.loggamma(y) * sp.pi / sp.sqrt(y),
    ],
)
@pytest.mark.parametrize("point", [{"x": -1.5, "y": 2}, {"x": 3, "y": 0.5}])
def test_scalar_functions(expr, point):
    assert float(evaluate(from_sympy(expr), point)) == pytest.approx(float(expr.subs(point)))


def test_what_latex2sympy2_returns():
    expr = LatexCalculator().latex2sympy(r"\lambda x_{12}^2 + \log(y) - \frac{1}{2} \ln y")
    value = evaluate(from_sympy(expr), {"lambda_": 2, "x_12": 3, "y": 100})
    assert float(value) == pytest.approx(20 - np.log(10))


def test_assumptions_become_facts():
    scale = sp.Symbol("s", positive=True)
    objective = objective_from_sympy(sp.Sum((a[j] - x) ** 2, (j, 0, M - 1)) / scale, [x, "s"])
    assert objective.facts == (n.Compare(">", n.Symbol("s"), n.ZERO),)
    assert (list(objective.data), list(objective.sizes)) == (["a"], ["M"])


@pytest.mark.parametrize(
    ("expr", "params", "message"),
    [
        ("x**2", [x], "expected a SymPy expression"),
        (sp.I * x, [x], "ImaginaryUnit"),
        (sp.besselj(0, x), [x], "besselj"),
        (sp.Symbol("a; b") * x, [x], "must be a letter"),
        (sp.Symbol("x", real=True) + x, [x], "both named x"),
        (sp.Sum(w[i], (i, 1, N)) + sp.Sum(w[i], (i, 1, M)), [w], "give its IndexedBase a shape"),
        (sp.Sum(w[i - 1], (i, 0, N)), [w], "negative subscript"),
        (sp.MatrixSymbol("A", 2, 2), ["A"], "scalar"),
        (x, [x + 1], "a parameter must be"),
        (x, [x, x], "only once"),
    ],
)
def test_anything_else_is_an_error(expr, params, message):
    with pytest.raises(DeriveError, match=message):
        objective_from_sympy(expr, params)


def test_the_partials_of_an_unknown_function_of_a_vector_do_not_vanish():
    objective = read_loss(r"f(\mathbf{x})")
    (vector,) = objective.parameters
    second = to_sympy(n.Derivative(n.Derivative(objective.body, vector), vector))
    assert str(second[0, 1].doit()) == "f_x_x(x, 0, 1)"


def test_a_huge_power_is_refused():
    with pytest.raises(LimitError):
        to_sympy(read("9^{9^{9^9}}").formula)


def test_algebra_leaves_what_is_not_elementary_alone():
    dot = n.Dot(formulas.w, formulas.u)
    algebra = Algebra([n.Compare(">", formulas.s, n.ZERO)])
    assert algebra.read(sp.factor(algebra.write(dot**2 + 2 * dot + 1))) == (dot + 1) ** 2
    assert algebra.read(algebra.write(n.call("abs", formulas.s * dot))) == formulas.s * n.call("abs", dot)

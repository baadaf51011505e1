import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
from mpmath import mp

from derive.errors import DeriveError, LimitError
from derive.evaluate.evaluator import Divergent, Undefined, evaluate
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.latex.read import read
from tests.formulas import COLUMNS, ROWS, A, N, X, s, t, u, w, y

i, j = n.Symbol("i"), n.Symbol("j")
RANDOM = np.random.default_rng(0)
a, x, v, d = RANDOM.normal(size=(3, 3)), RANDOM.normal(size=(4, 3)), RANDOM.normal(size=3), RANDOM.normal(size=4)
VALUES = {"A": a, "X": x, "w": v, "u": [1, 2, Fraction(1, 2)], "y": d, "s": 0.5, "t": -2, "j": 2}
GRAM = n.Transpose(X) @ X
SQUARE = (COLUMNS, COLUMNS)
ERRORS = n.Named("e", n.Array(n.Entry(y, (j,)) - n.Dot(w, n.Entry(X, (j,))), j, ROWS))
COST = n.Sum(n.Entry(ERRORS, (j,)) ** 2, j, ROWS) / 2


def at(base, *indices):
    return n.Entry(base, tuple(index if index is None else n.lift(index) for index in indices))


def value(text, **values):
    return evaluate(read(text).formula, values)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (n.Transpose(w) @ A @ w, v @ a @ v),
        (w @ n.Transpose(y), np.outer(v, d)),
        (n.Transpose(w), v[None]),
        (s * w * w - n.call("tanh", w) / t, v**2 / 2 + np.tanh(v) / 2),
        (n.Inverse(A), np.linalg.inv(a)),
        (n.Det(A), np.linalg.det(a)),
        (n.Det(w @ n.Transpose(u)), 0),
        (n.Trace(A + n.Identity(COLUMNS)), np.trace(a) + 3),
        (n.Diag(n.Diag(A)), np.diag(np.diag(a))),
        (n.Dot(A, A), np.sum(a * a)),
        (n.Norm(X, n.TWO), np.linalg.norm(x)),
        (n.Norm(w, n.ONE) + n.Norm(w, n.Constant("infinity")), abs(v).sum() + abs(v).max()),
        (at(X, None, j), x[:, 1]),
        (n.Grid(((n.Filled(n.ONE, (ROWS,)), X),)), np.c_[np.ones(4), x]),
        (n.Grid(((w,), (s,))), np.r_[v, 0.5]),
        (n.Grid(((A, w), (n.Transpose(w), t))), np.block([[a, v[:, None]], [v, -2]])),
        (n.Sum(at(w, i), i, COLUMNS, n.Compare("!=", i, j)), v[0] + v[2]),
        (n.Sum(n.Sum(at(A, i, j), j, n.Range(i + 1, N)), i, COLUMNS), np.triu(a, 1).sum()),
        (n.Sum(w, i, n.Range(n.ONE, n.ZERO)), np.zeros(3)),
        (n.Product(at(w, i), i, COLUMNS), v.prod()),
        (n.Maximum(at(X, i), i, ROWS), x.max(axis=0)),
        (n.Minimum(at(w, i), i, COLUMNS), v.min()),
        (n.Sum(n.Delta(i, j) * at(w, i + 1), i, COLUMNS), v[2]),
        (at(n.Array(at(w, i) - at(w, i - 1), i, COLUMNS), 3), v[2] - v[1]),
        (n.Indicator(n.Logic("or", (n.Compare(">", u, n.ONE), n.Member(u, n.upto(1))))), [1, 1, 0]),
        (n.Cases((w, s), (n.Compare(">", w, n.ZERO),)), np.where(v > 0, v, 0.5)),
        (n.Cases((n.call("log", t), s), (n.Compare(">", t, n.ZERO),)), 0.5),
        (n.At(s - t, (s, t), (t, s)), -2.5),
        (n.Opaque("pseudoinverse", (y @ n.Transpose(w),), (COLUMNS, ROWS)), np.linalg.pinv(np.outer(d, v))),
        (n.Opaque("power", (A, t), SQUARE), np.linalg.inv(a @ a)),
        (n.Opaque("power", (GRAM, s), SQUARE), scipy.linalg.sqrtm(x.T @ x)),
        (n.Opaque("exponential", (A,), SQUARE), scipy.linalg.expm(a)),
        (n.Opaque("logarithm", (GRAM + A - n.Transpose(A),), SQUARE), scipy.linalg.logm(x.T @ x + a - a.T)),
        (n.Opaque("logarithm", (n.Opaque("exponential", (A,), SQUARE),), SQUARE), a),
        (n.Opaque("rank", (X @ n.Transpose(X),), ()), 3),
        (n.Opaque("kronecker", (A, w), (n.upto(N * N), COLUMNS)), np.kron(a, v[:, None])),
        (n.Opaque("vec", (A,), (n.upto(N * N),)), a.T.ravel()),
        (n.Opaque("singular values", (n.Transpose(X),), (COLUMNS,)), np.linalg.svd(x, compute_uv=False)),
        (n.Opaque("eigenvalues", (GRAM,), (COLUMNS,)), np.linalg.eigvalsh(x.T @ x)[::-1]),
        (n.Derivative(COST, w), x.T @ (x @ v - d)),
        (n.Derivative(n.Derivative(COST, w), at(w, j)), (x.T @ x)[1]),
        (n.Derivative(X @ w, w), x),
        (n.Derivative(COST, at(X, j)), -(d - x @ v)[1] * v),
        (n.Derivative(COST, ERRORS), d - x @ v),
        (n.Derivative(n.Derivative(COST, w), at(ERRORS, j)), -x[1]),
        (n.Derivative(n.call("log", n.Det(A) ** 2), A), 2 * np.linalg.inv(a).T),
        (n.Apply(n.Function("g", (s,), s**3), (w,), (0, 0)), 6 * v),
        (n.Apply(n.Function("g", (u, s), s * n.Dot(u, u)), (w, t), (0, 1)), 2 * v),
        (n.Integral(s * w, s, n.ZERO, n.TWO), 2 * v),
        (n.Limit(n.call("sin", s * w) / s, s, n.ZERO), v),
    ],
)
def test_agrees_with_numpy(formula, expected):
    np.testing.assert_allclose(np.array(evaluate(formula, VALUES), dtype=float), expected, atol=1e-10, strict=False)
    assert np.shape(evaluate(formula, VALUES)) == np.shape(expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_agrees_with_sympy(name):
    function = FUNCTIONS[name]
    arguments = (2, 0.75)[-function.arity :]
    result = evaluate(n.call(name, *map(Fraction, arguments)), {})
    assert float(result) == pytest.approx(float(function.symbolic(*arguments)))


def test_a_fourth_derivative_keeps_fifty_digits():
    formula = n.call("exp", 2 * s)
    for _ in range(4):
        formula = n.Derivative(formula, s)
    with mp.workdps(60):
        assert abs(evaluate(formula, VALUES) - 16 * mp.e) < 1e-50


@pytest.mark.parametrize(
    ("text", "point", "expected"),
    [
        (r"\frac{d}{dx} \log(1 + e^x)", 800, 1),
        (r"\frac{d}{dx} x^2", 1e150, 2e150),
        (r"\frac{d}{dx} (10^{30} x + 10^{40} x^2)", 0, 1e30),
        (r"\frac{d}{dx} (x |x|)", 0, 0),
        (r"\lim_{h \to 0} (h \log h + x)", 1, 1),
        (r"\lim_{h \to 0} \frac{x}{h^2}", -1, -math.inf),
        (r"\sum_{k=1}^\infty \frac{x}{k^2}", 6, math.pi**2),
        (r"\int_0^\infty \frac{x}{1 + e^t} dt", 1, math.log(2)),
        (r"\int_{-1}^x |t| dt", 2, 2.5),
    ],
)
def test_closed_forms(text, point, expected):
    assert float(value(text, x=point)) == pytest.approx(expected, rel=1e-12, abs=1e-20)


def test_an_axis_may_start_at_zero():
    weights = n.Symbol("w", (n.Range(n.ZERO, N),))
    assert evaluate(at(weights, 0) + 10 * at(weights, N) + 100 * N, {"w": [1, 2, 3]}) == 231


def test_an_unknown_function_sees_its_arguments_flattened():
    whole, apart = n.Function("f", (u,)), n.Function("f", (s, t, i))
    entries = tuple(at(w, k) for k in (1, 2, 3))
    assert evaluate(n.Apply(whole, (w,)), VALUES) == evaluate(n.Apply(apart, entries), VALUES)
    assert evaluate(n.Apply(whole, (w,), (0,)), VALUES)[1] == evaluate(n.Apply(apart, entries, (1,)), VALUES)
    assert evaluate(n.Apply(whole, (w,)), VALUES) != evaluate(n.Apply(n.Function("g", (u,)), (w,)), VALUES)


def test_a_law_follows_the_argument_of_a_function():
    variance = n.Function("Var", (s,), n.Expectation((s - n.Expectation(s, (s,))) ** 2, (s,)))
    assert evaluate(n.Apply(variance, (3 * s + t,)), {"s outcomes": [1, 3], "s": 0, "t": 5}) == 9


@pytest.mark.parametrize(
    "formula",
    [
        n.call("log", t),
        n.call("log", t + 2),
        n.call("arcsin", t),
        n.call("factorial", t),
        n.call("cot", t + 2),
        t**s,
        w / (t + 2),
        at(w, 0),
        at(w, 4),
        at(w, s + 1),
        n.Inverse(w @ n.Transpose(u)),
        n.Opaque("logarithm", (w @ n.Transpose(w),), SQUARE),
        n.Opaque("logarithm", (-GRAM,), SQUARE),
        n.Cases((s,), (n.Compare(">", t, s),)),
        n.Derivative(n.call("abs", t + 2), t),
        n.Derivative(n.call("sign", t + 2), t),
        n.Derivative(n.Derivative(n.call("relu", t + 2) ** 2, t), t),
        n.Derivative(n.call("sqrt", t + 2), t),
        n.Integral(n.call("exp", s), s, n.ZERO, n.Constant("infinity")),
    ],
)
def test_undefined(formula):
    with pytest.raises(Undefined):
        evaluate(formula, VALUES)


def test_arrays_that_do_not_fit_are_refused():
    with pytest.raises(DeriveError, match="different shapes"):
        evaluate(w + y, VALUES)


def test_a_limit_with_two_different_sides_diverges():
    with pytest.raises(Divergent):
        value(r"\lim_{x \to 0} \frac{1}{x}")


@pytest.mark.parametrize(
    "text",
    [
        "9^{9^{9^9}}",
        "(10^9)!",
        r"\sum_{k=1}^{10^{12}} k",
        r"\sum_{k=1}^{10^5} \sum_{l=1}^{10^5} k l",
        r"\exp(\exp(\exp(x)))",
        r"\sin(2^{2^{30}})",
        r"\binom{10^9}{10^8}",
    ],
)
def test_work_is_limited(text):
    with pytest.raises(LimitError):
        value(text, x=5)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"w": v}, "no value is given for A"),
        ({"w": d, "A": a}, "shape"),
        ({"w": a, "A": a}, "axes"),
        ({"w": ["one", 2, 3], "A": a}, "not a number"),
    ],
)
def test_bad_values_are_named(values, message):
    with pytest.raises(DeriveError, match=message):
        evaluate(A @ w, values)

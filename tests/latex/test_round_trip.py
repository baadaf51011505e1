"""Reading what was printed gives an equal formula, as the evaluator judges."""

import pytest

from derive.calculus.gradient import gradient
from derive.evaluate.compare import weigh
from derive.formula import nodes as n
from derive.formula.tree import free
from derive.latex.printer import Letters, latex
from derive.latex.printer.operator_notation import REALS, member
from derive.latex.read import read
from tests import formulas
from tests.latex.test_printer import A, M, N, a, b, c, d, j, k, v, w, w_k

GENERATORS = [formulas.scalar, formulas.indexed, formulas.vector, formulas.matrix, formulas.matrix_scalar]
ROWS, COLUMNS = n.upto(M), n.upto(N)
x = formulas.X
x_jk = n.Entry(x, (j, k))
RARE = [
    A**2,
    1 / (1 + w**2),
    w / v,
    n.TWO**w,
    n.call("sqrt", A * A),
    n.call("abs", A),
    n.call("exp", A),
    n.call("abs", n.call("abs", a) - b * n.call("abs", c)),
    n.call("factorial", M + 1) * n.call("binomial", M + 2, 2),
    n.call("gamma", M) * n.call("floor", b),
    n.Dot(A, n.Transpose(A)),
    n.Dot(w, v) * n.Dot(w, w) * v,
    n.Norm(A, n.ONE),
    n.Norm(w, n.Constant("infinity")),
    n.Transpose(n.Filled(n.ONE, (ROWS,))) @ x,
    n.Trace(n.Identity(COLUMNS)),
    n.Grid(((a, b), (c, -a))),
    n.Array(n.Array(x_jk * w_k, k, COLUMNS), j, ROWS),
    n.Sum(n.Entry(x @ w, (j,)) * n.Entry(d, (j,)), j, ROWS),
    n.Sum(n.Sum(w_k, k, COLUMNS, n.Compare("!=", k, j)), j, COLUMNS),
    n.Sum(n.Sum(n.Delta(j, k) * w_k, k, COLUMNS), j, COLUMNS),
    n.Sum(n.Entry(x, (None, k)) * w_k, k, COLUMNS),
    n.Sum(n.Sum(n.Entry(n.Symbol("W_1", x.axes), (j, k)), k, COLUMNS), j, ROWS),
    n.Maximum(w_k, k, COLUMNS) * a,
    n.Indicator(n.Logic("and", (n.Compare(">", a, b), n.Compare("<=", b, c)))) * a,
    n.Cases((a, b), (n.Compare("<", a, b),)) * c,
    n.Derivative(n.Derivative(n.Dot(w, w) ** 2, w), w),
    n.Derivative(a * b, a) * a,
    n.At(n.Derivative(a**3, a), (a,), (b,)),
    n.Integral(a + b, a, n.ZERO, c),
    n.Limit(n.call("sin", a) / a, a, n.ZERO),
]


def assert_reads_back(formula):
    letters = Letters(formula)
    given = [member(symbol, REALS, letters).latex for symbol in free(formula).values() if symbol.shape]
    if letters.is_free(r"\sigma"):
        given.append(r"\sigma(z) = \frac{1}{1 + e^{-z}}")
    again = read(latex(formula), "; ".join(given)).formula
    assert again.shape == formula.shape
    assert again == formula or weigh(n.Compare("=", formula, again), shrink=False).outcome == "holds"


@pytest.mark.parametrize("generate", GENERATORS)
@pytest.mark.parametrize("seed", range(20))
def test_random_formulas(generate, seed):
    assert_reads_back(generate(seed, 3))


@pytest.mark.parametrize("seed", range(10))
def test_derived_formulas(seed):
    assert_reads_back(gradient(formulas.objective(seed, kinks=True)).results[0])


@pytest.mark.parametrize("formula", RARE, ids=latex)
def test_rare_notation(formula):
    assert_reads_back(formula)

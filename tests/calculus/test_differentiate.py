import pytest

from derive.calculus.differentiate import derivative, work_out
from derive.errors import DeriveError, LimitError
from derive.evaluate.evaluator import evaluate
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.tree import walk
from derive.latex.read import read
from tests import formulas
from tests.calculus.confirm import assert_read, confirm
from tests.formulas import COLUMNS, A, s, t, u, w

i, k = n.Symbol("i"), n.Symbol("k")
GIVEN = r"w, u \in \mathbb{R}^N; A, B \in \mathbb{R}^{N \times N}"


def confirm_steps(formula, facts=(), points=2):
    steps = work_out(formula)
    assert not any(isinstance(part, n.Derivative) for part in walk(steps[-1].formula))
    confirm(formula, *(step.formula for step in steps), facts=facts, points=points)


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\frac{\partial}{\partial w_i} \sum_{i=1}^N w_i^2", "2wᵢ"),
        (r"\frac{\partial}{\partial A_{ij}} \log \det A", "(A⁻¹)ⱼᵢ"),
        (r"\frac{d}{dz} \frac{d}{dz} (-|z|)", "0"),
        (r"\frac{d}{dz} \max(0, z)", "𝟙[z > 0]"),
        (r"\frac{d}{dx} x^n", "n xⁿ⁻¹"),
    ],
)
def test_last_step(latex, expected):
    assert_read([work_out(read(latex, GIVEN).formula)[-1].formula], [expected])


def test_a_formula_without_derivatives_takes_no_step():
    assert work_out(s * t) == ()


def test_one_rule_at_all_its_places_is_one_step():
    steps = work_out(n.Derivative(s**2 + s**3 + s**4, s))
    assert [step.rule for step in steps] == ["Sum rule", "Power rule"]


@pytest.mark.parametrize(
    "latex",
    [
        r"\prod_{i=1}^N (1 + w_i u_i)",
        r"\log \prod_{i=1}^N e^{w_i} (1 + w_i^2)^{u_i}",
        r"\max_i w_i u_i + \min_i w_i^3",
        r"\sum_{i=1}^N \sum_{j \neq i} w_i \sin w_j",
        r"\sum_{i=1}^N \sum_{j=1}^{i-1} w_i^2 w_j",
        r"\sum_{i=1}^{N-1} (w_{i+1} - w_i^2)^2",
        r"\sum_{i=1}^N w_i w_{N+1-i} u_i",
        r"w_1 w_N + \|w\|_3 + \|w\|_\infty",
        r"\operatorname{softmax}(A w)",
        r"\det(\operatorname{diag}(w) + A) (A + w w^\top)^{-1} u",
        r"\begin{bmatrix} w \\ u \end{bmatrix}^\top \begin{bmatrix} A w \\ w \odot w \end{bmatrix}",
        r"\begin{bmatrix} w_1 w_2 \\ \sin w_1 \end{bmatrix}",
        r"1 + \begin{cases} w^\top w & w_1 > 0 \\ u^\top w & \text{otherwise} \end{cases}",
    ],
)
def test_every_step_by_a_whole_vector(latex):
    reading = read(latex, GIVEN)
    confirm_steps(n.Derivative(reading.formula, w), reading.facts, points=1)


@pytest.mark.parametrize("name", [name for name, function in FUNCTIONS.items() if function.arity == 1])
def test_the_table_of_functions(name):
    whole = n.Derivative(n.call(name, s * s), s)
    assert evaluate(derivative(whole.body, s), {"s": 0.75}) == pytest.approx(evaluate(whole, {"s": 0.75}))


def test_unknown_functions_get_the_chain_rule():
    f, g = n.Function("f", (s, t)), n.Function("g", (u,))
    confirm_steps(n.Derivative(n.Derivative(n.Apply(f, (s * t, s**2)), s), t))
    confirm_steps(n.Derivative(n.Apply(g, (A @ w,)), w))


def test_the_authors_function_may_use_the_variable_itself():
    f = n.Function("f", (t,), s * n.call("sin", t))
    confirm_steps(n.Derivative(n.Apply(f, (s**2,)), s))
    confirm_steps(n.Apply(f, (w,), (0, 0)))


def test_by_a_defined_name():
    z = n.Named("z", A @ w)
    confirm_steps(n.Derivative(n.Dot(n.call("tanh", z), w), z))


def test_at_a_point_and_under_an_integral():
    confirm_steps(n.Derivative(n.At(n.Derivative(t**3 * s, t), (t,), (s**2,)), s))
    confirm_steps(n.Derivative(n.Integral(s * t**2, t, s, s**2), s), points=1)


def test_a_derivative_inside_a_definition_is_worked_out():
    slope = n.Named("g", n.Derivative(s**3, s))
    confirm_steps(n.Derivative(slope**2, s))


def test_an_index_of_the_variable_is_not_captured():
    body = n.Sum(n.Sum(n.Entry(A, (i, k)) * n.Entry(w, (i,)) ** 2 * n.Entry(w, (k,)), k, COLUMNS), i, COLUMNS)
    confirm_steps(n.Derivative(n.Derivative(body, n.Entry(w, (k,))), n.Entry(w, (i,))), points=4)


@pytest.mark.parametrize(
    ("body", "variable", "named"),
    [
        (n.Trace(n.Opaque("exponential", (A,), A.shape)), A, "exponential"),
        (n.Sum(i, i, n.upto(k)), k, "sum"),
        (n.Integral(n.Indicator(n.Compare("<", t, s)), t, n.ZERO, n.ONE), s, "integral"),
    ],
)
def test_where_no_rule_fits_the_error_names_the_part(body, variable, named):
    with pytest.raises(DeriveError, match=named):
        derivative(1 + body, variable)


def test_a_derivative_that_explodes_is_refused():
    body = s
    for _ in range(18):
        body = n.call("sin", body) * n.call("cos", body)
    with pytest.raises(LimitError):
        derivative(body, s)


@pytest.mark.parametrize("seed", range(20))
def test_random_steps(seed):
    confirm_steps(n.Derivative(formulas.scalar(seed, kinks=True), s), points=1)
    body = (formulas.indexed, formulas.matrix_scalar)[seed % 2](seed)
    confirm(n.Derivative(body, w), derivative(body, w))

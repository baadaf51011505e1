"""Notation of real documents means the same as its plainer spelling, and what is not known stays an error."""

import pytest

from derive.errors import NotationError
from derive.evaluate.compare import weigh
from derive.formula import nodes as n
from derive.latex.parsing.statements import statements
from derive.latex.printer import text
from derive.latex.read import read


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (r"\abs*{x} + \abs[\big]{y} + \envert{z}", "|x| + |y| + |z|"),
        (r"\norm{x}_1", r"\|x\|_1"),
        (r"\qty(a + b)^2 + \del{a} \sbr{b + c}", "(a + b)^2 + a (b + c)"),
        (r"\floor{x} + \ceil{x}", r"\lfloor x \rfloor + \lceil x \rceil"),
        (r"\pd[2]{f}{x}", r"\frac{\partial^2 f}{\partial x^2}"),
        (r"\od{}{x} x^2", r"\frac{d}{dx} x^2"),
        (r"\pdv{f}{x,y}", r"\pdv{f}{x}{y}"),
        (r"\eval{x^2}_0^1", r"\left. x^2 \right|_0^1"),
        (r"\braket{u|A|v}", r"\mathbf{u}^\top A \mathbf{v}"),
        (r"\braket{u}{v} + \langle u | v \rangle", r"\mathbf{u}^\top \mathbf{v} + \mathbf{u}^\top \mathbf{v}"),
        (r"\ket{u} \bra{v}", r"\mathbf{u} \mathbf{v}^\top"),
        (r"\mathbf{a}{^T} \mathbf{b} {+} c", r"\mathbf{a}^T \mathbf{b} + c"),
        (r"\iint_0^1 x y \, dx \, dy", r"\int_0^1 \int_0^1 x y \, dx \, dy"),
        (r"\sum_{k=1}^n h[k] x[k + 1]", r"\sum_{k=1}^n h_k x_{k+1}"),
        (r"\Pi_{i=1}^n x_i", r"\prod_{i=1}^n x_i"),
        (r"\frac{\text{true positives}}{n}", r"\frac{\mathrm{truepositives}}{n}"),
        (r"2 \begin{cases} 1, x > 0 \\ 0, x < 0 \end{cases}", r"2 \begin{cases} 1 & x > 0 \\ 0 & x < 0 \end{cases}"),
        (r"{\max}_i x_i + \mathop{\sum}_{i=1}^n x_i", r"\max_i x_i + \sum_{i=1}^n x_i"),
        (r"{\displaystyle \sum_{i=1 \atop i \ne j}^n} x_i", r"\sum_{i=1, i \ne j}^n x_i"),
        (r"\sum_{i=1..n-1} x_i + \sum_{i=1:n} x_i", r"\sum_{i=1}^{n-1} x_i + \sum_{i=1}^n x_i"),
        (r"\int_0^1 dx \, x^2 + \int_{x=0}^1 \frac{x dx}{1 + x}", r"\int_0^1 x^2 dx + \int_0^1 \frac{x}{1 + x} dx"),
        (r"\int_{\mathbb{R}} e^{-x^2} dx", r"\int_{-\infty}^{\infty} e^{-x^2} dx"),
        (r"\begin{pmatrix*}[r] a & b \end{pmatrix*}", r"\begin{pmatrix} a & b \end{pmatrix}"),
        (r"x^{(i)T} w + A_{i \cdot} \cdot w", r"(x^{(i)})^T w + A_{i,:} \cdot w"),
        (r"\partial_{xy} (x^2 y)", r"\pdv{x,y} (x^2 y)"),
        (r"{\partial y}/{\partial x} + \frac{-\partial y}{\partial x}", r"\pdv{y}{x} + (-\pdv{y}{x})"),
        (r"\frac{\delta}{\delta x} x^2", r"\frac{d}{dx} x^2"),
        (r"\mathbb{V}[X]", r"\mathrm{Var}(X)"),
        (r"a - \cancel{b - c}", "a - b - c"),
        (r"\textcolor[rgb]{1,0,0}{a} \mkern-2mu b \sin 90^\circ", r"a b \sin\frac{90 \pi}{180}"),
        (r"x_1 + \dots + x_n + b", r"\sum_{i=1}^n x_i + b"),
        ("ŷ + 𝐰 · 𝐱 + 𝜃", r"\hat{y} + \mathbf{w} \cdot \mathbf{x} + \theta"),
        (r"\begin{bmatrix} | & | \\ a & b \\ | & | \end{bmatrix}", r"\begin{bmatrix} a & b \end{bmatrix}"),
        (r"\log{p} q + \abs{a} b", r"\log(p) q + |a| b"),
    ],
)  # fmt: skip
def test_spellings(written, plain):
    assert read(written).formula == read(plain).formula


@pytest.mark.parametrize(
    ("claim", "outcome"),
    [
        (r"\sum_z (f(z) + g(z)) = \sum_z f(z) + \sum_z g(z)", "holds"),
        (r"\sum_{x \in A} \sum_{y \in B} f(x) g(y) = \left(\sum_{x \in A} f(x)\right) \sum_{y \in B} g(y)", "holds"),
        (r"\sum_{x \in S} |x| = \sum_{x \in S} x", "fails"),
        (r"\sum_{i \in S} x_i + \sum_{i \notin S} x_i = \sum_i x_i", "holds"),
        (r"\sum_{i \in A} x_i = \sum_{i \in B} x_i", "fails"),
        (r"\sum_{j<i} x_i x_j + \sum_{j>i} x_i x_j + \sum_i x_i^2 = \left(\sum_i x_i\right)^2", "holds"),
    ],
)
def test_sums_over_sets_hold_for_every_set_or_fail(claim, outcome):
    reading = read(claim)
    assert isinstance(reading.formula, n.Compare)
    assert weigh(reading.formula, reading.facts, shrink=False).outcome == outcome


@pytest.mark.parametrize(
    ("source", "relations"),
    [
        (r"a = b \quad (x > 0)", [("=",), (">",)]),
        (r"a &= b & (\text{by the chain rule}) \\ &= c & (\text{since } x > 0)", [("=", "="), (">",)]),
        (r"\text{relative error} = a / b", [("=",)]),
        (r"\left. \begin{aligned} a &= b \\ c &= d \end{aligned} \right\} \Rightarrow e = f", [("=",)] * 3),
        (r"\begin{matrix} a = b \\ c = d \end{matrix}", [("=",)] * 2),
        (r"w -= \eta g, \quad x^+= y \xrightarrow[n]{p} \frac{\# \text{hits}}{n}", [(r"\leftarrow",), ("=", r"\to")]),
        (r"y \mid x \sim N(0, 1)", [(r"\sim",)]),
        (r"\setcounter{equation}{3} a = b 其中 b > 0", [("=",), (">",)]),
    ],
)
def test_remarks_and_conditions(source, relations):
    found = statements(source)
    assert [statement.relations for statement in found] == relations
    assert all(side.kind != "error" for statement in found for side in statement.sides)


def test_a_raised_number_on_a_function_is_a_derivative():
    assert read("f^{(2)}(a)", "f(x) = x^3").formula == read("f''(a)", "f(x) = x^3").formula


@pytest.mark.parametrize(
    "source",
    [r"\ket{0}", r"\int_0^1 x", r"\pm 1", r"\|X\|_*", r"\sum_k k", r"\sum_{t=1}^n x_{1:t}", r"\langle x, y \rangle_A"],
)
def test_what_has_no_single_meaning_is_refused(source):
    with pytest.raises(NotationError):
        read(source)


@pytest.mark.parametrize(("source", "shown"), [(r"\phi^{(t)}", "φ⁽ᵗ⁾"), (r"\sum_{s=1}^n x^{(s)}", "Σₛ x^(s)")])
def test_a_raised_index_has_one_pair_of_brackets(source, shown):
    assert text(read(source).formula) == shown

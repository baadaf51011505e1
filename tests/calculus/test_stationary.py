import pytest
import sympy as sp

from derive.calculus.derivation import Remark
from derive.calculus.stationary import classify, stationary_points
from derive.errors import DeriveError
from derive.evaluate.compare import weigh
from derive.formula import nodes as n
from derive.formula.symbolic import gateway
from derive.latex.loss.reading import read_loss
from tests.calculus.confirm import chains

x, y, a, b = sp.symbols("x y a b")


def search(text):
    return stationary_points(read_loss(text))


def summary(found):
    return [(*point.at.values(), point.kind) for point in found]


def prose(found):
    remarks = [block for block in found.derivation.blocks if isinstance(block, Remark)]
    return " ".join(part for remark in remarks for part in remark.parts if isinstance(part, str))


def assert_confirmed(found, facts=()):
    for chain in chains(found.derivation):
        for step in chain.steps:
            assert weigh(n.Compare(step.relation, chain.start, step.formula), facts).outcome == "holds", step


ISOLATED = {
    r"f(x) = 100 + 9x^2 + x^3 + x^4/40": [
        (-15 - 3 * sp.sqrt(5), "minimum"), (-15 + 3 * sp.sqrt(5), "maximum"), (0, "minimum"),
    ],
    r"f(x) = 1 - x^4": [(0, "maximum")],
    r"f(x) = x^5": [(0, "inflection")],
    r"f(x) = x^6/6 - x^2/2 + x": [(sp.CRootOf(x**5 - x + 1, 0), "minimum")],
    r"f(x) = x e^{-x}": [(1, "maximum")],
    r"f(x) = x + 1/x; x > 0": [(1, "minimum")],
    r"f(x) = x^3; x \geq 0": [(0, "minimum")],
    r"f(x) = x^3 / x": [],
    r"f(x) = e^x": [],
    r"f(x) = \frac{\log x}{x}": [(sp.E, "maximum")],
    r"f(x) = \max(x, |x|) + (x - 1)^2": [(sp.S.Half, "minimum")],
    r"f(x, y) = x \log x + y \log y + (1 - x - y) \log(1 - x - y)": [(sp.S(1) / 3, sp.S(1) / 3, "minimum")],
    r"f(x) = x |x|": [(0, "inflection")],
    r"f(x) = a x^2 + b x; a > 0": [(-b / (2 * a), "minimum")],
    r"f(x) = a x^2 + b x": [(-b / (2 * a), "undecided")],
    r"f(x, y) = x^3 + y^3 - 3 x y": [(0, 0, "saddle"), (1, 1, "minimum")],
    r"f(x, y) = x y \log(y - 1)": [(0, 2, "saddle")],
    r"f(x, y) = x y - x^2 - y^2": [(0, 0, "maximum")],
    r"f(x, y) = x^4 + y^4": [(0, 0, "minimum")],
    r"f(x, y) = x^2 - y^4": [(0, 0, "saddle")],
    r"f(x, y) = (y - x^2)(y - 2x^2)": [(0, 0, "undecided")],
    r"f(x, y, z) = x^2 + y^2 - z^2 + x y z": [(0, 0, 0, "saddle")],
    r"f(\mathbf{x}) = x_1^2 + x_2^2 - 2 x_1; \mathbf{x} \in \mathbb{R}^2": [(sp.Matrix([1, 0]), "minimum")],
}  # fmt: skip


@pytest.mark.parametrize("text", ISOLATED)
def test_isolated_points_need_no_worker(text, monkeypatch):
    monkeypatch.delattr(gateway, "attempt")
    found = search(text)
    assert summary(found) == ISOLATED[text]
    assert found.complete and ("no stationary point" in prose(found)) == (not found)
    assert_confirmed(found, read_loss(text).facts)


def test_roots_without_radicals_are_all_found():
    found = search(r"f(x, y) = (x^2 + y - 11)^2 + (x + y^2 - 7)^2")
    assert sorted(point.kind for point in found) == ["maximum", *["minimum"] * 4, *["saddle"] * 4]
    assert [float(value) for value in found[0].at.values()] == pytest.approx([-3.779310, -3.283186])


def test_curves():
    (line,) = search(r"f(x, y) = (x + y - 1)^2")
    assert (line.nature, line.kind, line.at["x"] + line.at["y"]) == ("family", "minimum", 1)
    circle, centre = search(r"f(x, y) = (x^2 + y^2 - 1)^2")
    assert (circle.kind, circle.conditions) == ("minimum", (sp.Eq(x**2 + y**2 - 1, 0),))
    assert summary([centre]) == [(0, 0, "maximum")]


def test_periodic_families():
    found = search(r"f(x) = \sin x")
    assert [(sp.sin(point.at["x"].expand()), point.kind) for point in found] == [(1, "maximum"), (-1, "minimum")]
    assert "periodic family" in prose(found)
    assert [point.kind for point in search(r"f(x) = \tan x - 2x")] == ["minimum", "maximum"]
    assert summary(search(r"f(x) = \cos x; 0 < x \leq 2 \pi")) == [(sp.pi, "minimum"), (2 * sp.pi, "maximum")]


def test_a_family_holds_only_real_points_of_the_domain():
    assert not search(r"f(x) = \cos x \tan x")
    top = search(r"f(x) = \sin e^x")[0]
    (k,) = top.at["x"].free_symbols
    assert [bool(sp.And(*top.conditions).subs(k, value)) for value in (-1, 0)] == [False, True]


def test_likelihoods_are_solved_in_terms_of_sums_of_the_data():
    (point,) = search(r"L(\mu, v) = \sum_{i=1}^n \left( \log v + \frac{(x_i - \mu)^2}{v} \right)")
    data = sp.Array([1, 2, 6])
    values = [value.subs("n", 3).doit() for value in point.at.values()]
    values = [value.replace(sp.Indexed, lambda _, i: data[i]) for value in values]
    assert (values, point.kind) == ([3, sp.Rational(14, 3)], "minimum")


def test_many_kinks_on_one_line_make_few_pieces():
    assert summary(search("f(x) = " + " + ".join(f"|x - {k}|" for k in range(1, 10)))) == [(5, "minimum")]


def test_a_quadratic_of_any_size_carries_its_curvature_and_its_domain():
    (point,) = search(r"f(w) = -\|w - a\|^2; \|w\| \leq 1; \|w\|_\infty \leq 1")
    assert (point.kind, len(point.conditions)) == ("maximum", 1)


def test_the_solution_of_normal_equations_needs_a_regular_matrix():
    (point,) = search(r"f(w) = \|Xw - y\|^2")
    assert [type(condition) for condition in point.conditions] == [sp.Ne]


def test_kinks():
    found = search(r"f(x) = |x^2 - 1|")
    assert summary(found) == [(0, "maximum"), (-1, "minimum"), (1, "minimum")]
    assert [point.nature for point in found] == ["point", "kink", "kink"]
    assert not (slanted := search(r"f(x) = |x| + 2x")) and "kink" in prose(slanted)
    assert (0, 0, "minimum") in summary(search(r"f(x, y) = |x| + |y|"))


def test_a_flat_piece_and_a_point_that_may_not_exist_carry_their_conditions():
    assert search(r"f(x) = \max(0, x)")[0].conditions == (-x > 0,)
    found = search(r"f(x) = x^3 - 3 a x")
    assert summary(found) == [(-sp.sqrt(a), "maximum"), (sp.sqrt(a), "minimum")]
    assert found[0].conditions == (a > 0,) and "not examined" in prose(found)


@pytest.mark.parametrize(
    "text", [r"f(x) = x^2 + \sin x", r"f(x) = \lfloor x \rfloor", "f(x) = x^{1000} - x", "logistic", "f(x, y)"]
)
def test_what_is_not_solved_does_not_look_complete(text):
    found = search(text)
    assert not found.complete and found[-1].kind == "undecided" and "not be solved" in prose(found)


def test_normal_equations():
    found = search("adaline")
    rows, targets = sp.Matrix([[1, 0], [1, 1], [1, 3]]), sp.Matrix([1, 2, 2])
    weights = found[0].at["w"].subs({"M": 3, "N": 2})
    weights = weights.subs({own: {"x": rows, "d": targets}[own.name] for own in weights.atoms(sp.MatrixSymbol)})
    assert weights.doit() == rows.solve_least_squares(targets)
    assert found[0].kind == "minimum" and "normal equations" in prose(found)
    assert "normal equations" not in prose(search("lasso"))


@pytest.mark.parametrize(
    ("text", "at", "kind"),
    [
        (r"f(x) = x^2", {"x": 1}, "not stationary"),
        (r"f(x) = \cos x", {"x": sp.pi}, "minimum"),
        (r"f(x) = a x^2", {"x": 0, "a": -0.5}, "maximum"),
        (r"f(x) = x^2 + a x", {"x": 0}, "undecided"),
        (r"f(x) = x^2 + \lfloor x \rfloor", {"x": 0}, "not stationary"),
        (r"f(x) = -|x|", {"x": 0}, "maximum"),
        (r"f(x, y) = x^3 - 3 x y^2", {"x": 0, "y": 0}, "saddle"),
        (r"f(\mathbf{w}) = \|\mathbf{w}\|^2", {"w": [0, 0, 0]}, "minimum"),
        ("adaline", {"w": [1, 2], "x": [[1, 0], [0, 1], [1, 1]], "d": [1, 2, 3]}, "minimum"),
    ],
)
def test_classify(text, at, kind):
    point = classify(read_loss(text), at)
    assert point.kind == kind
    assert_confirmed(point)


@pytest.mark.parametrize(
    ("text", "at", "message"),
    [
        (r"f(x) = \log x", {"x": -1}, "outside the domain"),
        (r"f(x) = x^2; x > 1", {"x": 0}, "outside the domain"),
        (r"f(x, y) = x y", {"x": 0}, "value for y"),
        (r"f(x) = x^2", {"x": [1, 2]}, "shape"),
        (r"f(x) = x^2", {"x": 0, "z": 1}, "no symbol z"),
        (r"f(x) = a x^2; a > 0", {"x": 0, "a": -1}, "breaks an assumption"),
        (r"f(x) = x^2; x \in \{1, 2\}", {"x": 0}, "separate values"),
        ("adaline", {"w": [1, 2]}, "values to its data"),
    ],
)
def test_bad_points(text, at, message):
    with pytest.raises(DeriveError, match=message):
        classify(read_loss(text), at)

"""Every statement of a loss is a definition that is used, a declaration, a constraint that holds, or an error."""

import random

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from derive import DeriveError, Loss
from derive.errors import NotationError

normal = np.random.default_rng(0).normal
X, y, A = normal(size=(12, 4)), normal(size=12), normal(size=(4, 4))
LEADS = ["; ", r" \text{ subject to } ", r" \quad \text{s.t.} \quad ", "\n", r" \text{ where } ", ", "]
LETTERS = {"w": "w", "u": "u", "a": "a", r"\beta": "beta", r"\theta": "theta", r"\pi": "pi"}


def entries(chance):
    """Some of four entries, from 0, and a template that states a relation of just those."""
    first = chance.randint(1, 3)
    last, index = chance.randint(first + 1, 4), chance.choice("jkst")
    span, tail = range(first - 1, last), range(first - 1, 4)
    return chance.choice([
        ([first - 1], f"NAME_{first} REL"),
        ([first - 1, last - 1], f"NAME_{first} REL, NAME_{{{last}}} REL"),
        (span, rf"NAME_{index} REL, \quad {index} = {first}, \dots, {last}"),
        (span, rf"NAME_{index} REL \text{{ for }} {first} \leq {index} \leq {last}"),
        (span, rf"NAME_{index} REL \quad \forall {index} \in \{{{first}, \dots, {last}\}}"),
        (span, rf"\forall {index} \in \{{{first}, \dots, {last}\}}: NAME_{index} REL"),
        (tail, rf"NAME_{index} REL \text{{ if }} {index} \geq {first}"),
        ([first - 1, last - 1], rf"NAME_{index} REL \text{{ for }} {index} \in \{{{first}, {last}\}}"),
        (range(4), rf"NAME_{index} REL \text{{ for all }} {index}"),
    ])  # fmt: skip


@pytest.mark.parametrize("seed", range(30))
def test_a_constraint_on_entries_holds_for_just_those(seed):
    chance = random.Random(seed)
    (letter, name), (chosen, template) = chance.choice(list(LETTERS.items())), entries(chance)
    relation, low, high = chance.choice([("= 1", 1, 1 + 1e-13), (r"\geq 1", 1, np.inf), (r"\leq -1", -np.inf, -1)])
    opening = chance.choice([f"L({letter}) = ", rf"\min_{{{letter}}} "])
    text = rf"{opening}\|X{letter} - y\|^2{chance.choice(LEADS)}" + template.replace("NAME", letter)
    fit = Loss(text.replace("REL", relation)).compile(X=X, y=y).fit()
    bounds = np.full((2, 4), [[-np.inf], [np.inf]])
    bounds[:, list(chosen)] = [[low], [high]]
    assert fit.converged
    np.testing.assert_allclose(fit.params[name], lsq_linear(X, y, tuple(bounds), "bvls").x, atol=1e-6)


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("W_{ii} = 0", A - np.diag(np.diag(A))),
        (r"W_{ij} = 0 \text{ for } i > j", np.triu(A)),
        (r"w_{ij} \geq 0, i \neq j", np.where(np.eye(4), A, np.maximum(A, 0))),
        ("W_{ij} = W_{ji}", (A + A.T) / 2),
    ],
)
def test_a_constraint_on_the_entries_of_a_matrix(constraint, expected):
    fit = Loss(rf"L(W) = \|W - A\|_F^2; {constraint}").compile(A=A).fit()
    np.testing.assert_allclose(fit.params["W"], expected, atol=1e-7)


@pytest.mark.parametrize(
    ("constraints", "data", "expected"),
    [
        (r"w_i \geq c_i \ \forall i, c_i \in [0, 1]", {"c": [0.5] * 4}, [0.5, 0.5, 3, 0.5]),
        (r"w_i \geq 0 \text{ for all } i, \quad \sum_i w_i = 1", {}, [0, 0, 1, 0]),
        (r"w_i \geq 0, i = 1, \dots, k", {"k": 2}, [0, 0, 3, -1]),
        (r"w_i \geq 0 \text{ for } i \leq k", {"k": 2}, [0, 0, 3, -1]),
        (r"w_i \geq 0, i = 1, \dots, k; k = 1", {}, [0, -2, 3, -1]),
        (r"\sum_{i=1}^k w_i \geq 0, k = 1, \dots, n", {}, [0.5, -0.5, 3, -1]),
        (r"w_n = w_f \text{ where } w_f \text{ is the goal}", {"w_f": 7}, [-1, -2, 3, 7]),
        ("w_i = w_{n+1-i}", {}, [-1, 0.5, 0.5, -1]),
    ],
)
def test_constraints_as_papers_list_them(constraints, data, expected):
    loss = Loss(rf"\min_w \sum_{{i=1}}^n (y_i - w_i)^2 \text{{ s.t. }} {constraints}")
    np.testing.assert_allclose(loss.compile(y=[-1, -2, 3, -1], **data).fit().params["w"], expected, atol=1e-7)
    assert loss.convexity().verdict == "convex"


@pytest.mark.parametrize("constraint", ["w_0 = 0", "w_5 = 0", r"w_i \geq 0, i = 2, \dots, 9"])
def test_a_constraint_may_not_reach_outside_its_array(constraint):
    with pytest.raises(DeriveError, match="outside its array"):
        Loss(rf"L(w) = \sum_{{i=1}}^n (y_i - w_i)^2; {constraint}").compile(y=y[:4])


def test_an_equation_after_subject_to_is_a_constraint():
    fit = Loss(r"\min_x \|x\|^2 \text{ s.t. } b = Ax").compile(A=A[:2], b=y[:2]).fit()
    np.testing.assert_allclose(fit.params["x"], np.linalg.pinv(A[:2]) @ y[:2], atol=1e-7)


def test_a_recurrence_among_parameters_is_a_constraint():
    text = r"\min_x \sum_{t=1}^T (x_t - y_t)^2 \text{ s.t. } x_{t+1} = 2 x_t, t = 1, \dots, T - 1"
    powers = 2.0 ** np.arange(4)
    np.testing.assert_allclose(Loss(text).compile(y=y[:4]).fit().params["x"], powers * (powers @ y[:4]) / 85, atol=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_a_bound_reaches_a_name_with_any_subscript(seed):
    chance = random.Random(seed)
    letter, label = chance.choice([r"\beta", r"\sigma", "c"]), chance.choice("tnkmfp12")
    bound = chance.choice([r"\geq 3", r"\in [3, 9]"])
    text = rf"L(a, {letter}_{label}) = \sum_i (y_i - a - {letter}_{label} x_i)^2; {letter}_{label} {bound}"
    fit = Loss(text).compile(x=X[:, 0], y=y).fit()
    assert list(fit.params.values()) == pytest.approx([np.mean(y - 3 * X[:, 0]), 3])


@pytest.mark.parametrize("names", ["W, H", "a, b", r"\alpha, \beta", "b_1, b_2"])
def test_a_bound_under_min_is_on_each_of_like_names(names):
    first, second = names.split(", ")
    fit = Loss(rf"\min_{{{names} \geq 0}} ({first} + 1)^2 + ({second} + 2)^2").compile().fit()
    assert list(fit.params.values()) == [0, 0]


@pytest.mark.parametrize("seed", range(8))
def test_a_defined_square_is_differentiated_through(seed):
    chance = random.Random(seed)
    s = chance.choice([r"\sigma", "s", r"\tau", r"\hat{\sigma}"]) + chance.choice(["", "_i"])
    data = "x_i^2" if s.endswith("_i") else r"\sum_j x_j^2"
    text = rf"L(a) = \sum_i (y_i^2 / {s}^2 + \log {s}){chance.choice(LEADS[:1] + LEADS[3:])}{s}^2 = 1 + a^2 {data}"
    squares = X[:, 0] ** 2 if s.endswith("_i") else (X[:, 0] ** 2).sum()
    variance = 1 + 4 * squares
    expected = ((0.5 / variance - y**2 / variance**2) * 4 * squares).sum()
    assert Loss(text).compile(x=X[:, 0], y=y).gradient(2) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        (r"L(u) = \sum_{t=1}^T (x_t^2 + u_t^2); x_{t+1} = x_t + u_t", "x_{t+1}", "recurrence"),
        (r"L(w) = \sum_i r_i^2; r_i = y_i - w; r_1 = 0", "r_1", "only a part"),
        (r"L(w) = \sum_i (m_i - y_i \log m_i); \log m_i = w x_i", r"\log m_i", "solve this"),
        (r"L(w) = \sum_i (m_i - y_i \log m_i); w x_i = m_i", "m_i", "solve this"),
        (r"L(x) = \|x\|_1; b = Ax", "b", "subject to"),
        (r"L(w) = w^2; \lambda = 1", r"\lambda", "does not use"),
        ("L(w) = w^2; f(z) = z^2", "f", "does not use"),
        (r"L(w) = \|w\|^2; W \geq 0", r"W \geq 0", "does not have"),
        (r"L(w) = \|w\|^2; w_p \geq 1", r"w_p \geq 1", "does not have"),
        (r"L(w) = \|w\|^2; w_i = 1 \text{ for odd } i", r"\text{ for odd }", "restrict"),
        (r"L(w) = \|w\|^2; w_i \geq 0, w_i \leq 1 \text{ for } i < 3", "i < 3", "one statement or several"),
        (r"L(w) = \sum_j w_j^2 + w_2; w_2 = 1", "w_2", "may be an entry"),
        (r"L(w) = \sum_i (y_i - w)^2, i = 2, \dots, n", r"i = 2, \dots, n", "under the sum"),
        (r"L(w) = \sum_i r_i^2; r_i = y_i - w \text{ if } y_i > 0", "y_i > 0", "cases"),
        (r"L(w) = \|w\|^2; w_j \geq 1, j = 2, 4, \dots, n", r"2, 4, \dots, n", "steps of 1"),
        (r"L(w) = w^2; w > 1 \text{ or } w < -1", r"\text{ or }", "hold at once"),
        (r"L(w) = \|w\|^2 \text{ with positive entries}", r"\text{ with positive entries}", "restrict"),
        (r"\min_{w, \xi \geq 0} w^2 + \xi", r"\xi \geq 0", "may hold for w"),
        (r"L(w) = \sigma_2 \sigma^2; \sigma^2 = w", r"\sigma_2", "rename"),
        (r"L(\mathbf{w}) = \|\mathbf{w} \ast \mathbf{x}\|^2", r"\mathbf{w} \ast \mathbf{x}", "convolution"),
        (r"L(h) = \|y - h * x\|^2", "h * x", "convolution"),
        (r"L(\pi) = \pi / \sqrt{2\pi}", r"\pi", "another letter"),
        ("L(b, e) = e + e^{-b}", "e", "Euler"),
        (r"L(w) = 1\frac{1}{2} w", r"1\frac{1}{2}", "mixed number"),
        (r"L(A) = \operatorname{tr}(A \log A); A \succ 0", r"\log", "whole matrix"),
        (r"L(t) = \|e^{tA} x - y\|^2", "e", "whole matrix"),
    ],
)
def test_what_would_be_dropped_or_guessed_is_an_error(text, place, cause):
    with pytest.raises(NotationError) as caught:
        Loss(text)
    assert text[slice(*caught.value.span)] == place and cause in caught.value.reason


@pytest.mark.parametrize("seed", range(12))
def test_mixture_weights_may_have_any_letter(seed):
    chance = random.Random(seed)
    letter = r"\pi" if seed % 3 else chance.choice([r"\alpha", r"\phi", r"\omega"])
    scale, factor = chance.choice(
        [
            (r"\sqrt{2\pi}", np.sqrt(2 * np.pi)),
            (r"\sqrt{\pi}", np.sqrt(np.pi)),
            (r"\pi", np.pi),
            (r"2\pi^2", 2 * np.pi**2),
        ]
    )
    text = rf"L({letter}, \mu) = \sum_{{k=1}}^K \frac{{{letter}_k}}{{{scale}}} e^{{-\mu_k}} + \|{letter}\|^2"
    expected = A[0] @ np.exp(-A[1]) / factor + A[0] @ A[0]
    assert Loss(text).compile().value(A[0], A[1]) == pytest.approx(expected)


@pytest.mark.parametrize(("values", "g"), [("0, 1, 2", [0, 0, 1]), ("2, 3, 4", [2, 2, 3]), (r"1, \dots, 3", [0, 0, 1])])
def test_listed_labels_give_the_axis_its_range(values, g):
    trainer = Loss(rf"L(m) = \sum_j (y_j - m_{{g_j}})^2; g_j \in \{{{values}\}}").compile(y=[1, 3, 7], g=g)
    np.testing.assert_allclose(trainer.fit().params["m"], [2, 7, 0])


def test_a_pi_with_bounds_is_data():
    assert Loss(r"f(x) = \pi x + (1 - \pi) x^2; 0 < \pi < 1").compile(pi=0.25).value(2) == 3.5


def test_a_function_of_the_author_acts_on_each_entry_of_a_square_matrix():
    loss = Loss(r"L(A) = \|f(A)\|_F^2; f(z) = \exp(z); A \in \mathbb{R}^{n \times n}")
    assert loss.compile().value(A) == pytest.approx(np.exp(2 * A).sum())


def test_ones_are_transposed_by_a_plain_t():
    fit = Loss(r"L(w) = \|w - a\|^2; \mathbf{1}^T w = 0").compile(a=y).fit()
    np.testing.assert_allclose(fit.params["w"], y - y.mean(), atol=1e-8)


def test_the_printed_reading_says_what_was_left_to_custom():
    printed = " ".join(str(Loss(r"L(W) = e \|\log(XW)\|_F^2 + \pi; W_{ij} \geq 0, i \neq j")).split())
    assert all(words in printed for words in ("about 2.718", "about 3.142", "entry by entry", "with i ≠ j"))


def test_a_derivation_honours_its_constraints():
    loss = Loss(r"\min_{x, y} x^2 + y^2 \text{ s.t. } x + y = 1")
    with pytest.raises(DeriveError, match="Lagrange"):
        loss.stationary_points()
    assert "projected back" in " ".join(loss.gradient().text().split())


@pytest.mark.parametrize("constraint", [r"|x| \geq 1", "x^2 = 1", r"x \in \{-1, 1\}", r"x \neq 0"])
def test_nothing_is_convex_on_a_domain_in_pieces(constraint):
    found = Loss(f"f(x) = x^2; {constraint}").convexity()
    assert (found.verdict, found.strict) == ("unknown", False) and "several local minima" in " ".join(
        found.text().split()
    )

"""What the text states about parity, dependence, shapes and norms bears on the verdict."""

from random import Random

import pytest

from derive import check_text

CONFIRMED = ("proved", "tested")


def verdicts(text):
    return [claim.verdict for claim in check_text(text).claims]


def last(text):
    return verdicts(text)[-1]


@pytest.mark.parametrize("seed", range(12))
def test_a_sign_is_confirmed_just_if_it_is_right_for_the_stated_parity(seed):
    random = Random(seed)
    letter, odd, shift, sign = (
        random.choice("nmkp"),
        random.randrange(2),
        random.randrange(1, 4),
        random.choice([1, -1]),
    )
    phrase = random.choice(["For {1} ${0}$,", "Let ${0}$ be an {1} integer.", "When ${0}$ is {1}, we have"])
    text = phrase.format(letter, ["even", "odd"][odd]) + f" $$(-1)^{{{letter} + {shift}}} = {sign}$$"
    assert (last(text) in CONFIRMED) == ((-1) ** (odd + shift) == sign)


@pytest.mark.parametrize(
    "text",
    [
        r"For even $n$, $$(-1)^n = 1$$ and for odd $n$, $$(-1)^n = -1$$",
        r"We have $(-1)^n = 1$ for even $n$ and $(-1)^n = -1$ for odd $n$.",
        r"When $n$ is odd, $$\frac{d}{dx}(-x)^n = -nx^{n-1}$$",
    ],
)
def test_each_case_has_its_own_parity(text):
    assert set(verdicts(text)) <= set(CONFIRMED)


def test_a_parity_inside_the_formula_silences_the_alarm():
    assert last(r"$$(-1)^n = 1 \quad \text{for even } n$$") != "wrong"
    assert last(r"$$(-1)^n = 1$$") == "wrong"


DEPENDENCES = [
    "Let ${y}$ be a function of ${x}$.",
    "Let ${y} = {y}({x})$.",
    "The mass ${y}$ varies with time ${x}$.",
    "Suppose ${y}$ and $q$ are smooth functions of $r$ and ${x}$.",
    "Here ${y}$ depends on $r$, and $r$ depends on ${x}$.",
]


@pytest.mark.parametrize("seed", range(10))
def test_a_function_is_not_differentiated_as_a_constant(seed):
    y, x = Random(seed).sample("muvxyzt", 2)
    line = rf" $$\frac{{d}}{{d{x}}}({x} {y}) = {y}"
    stated = DEPENDENCES[seed % len(DEPENDENCES)].format(x=x, y=y)
    assert last(stated + line + "$$") not in CONFIRMED
    assert last(stated + line + rf" + {x} \frac{{d{y}}}{{d{x}}}$$") in CONFIRMED
    assert last(f"Here ${y}$ never depends on ${x}$." + line + "$$") in CONFIRMED


def test_a_total_differential_moves_every_coordinate():
    assert last("$$d(xy) = y dx$$") == "unchecked"
    assert last("Let $a$ be a function of $x$. $$d(ax) = a dx$$") == "unchecked"
    assert last("$$d(xy) = y dx + x dy$$") == last("$$d(ax) = a dx$$") == "proved"


def test_a_partial_derivative_holds_the_other_arguments_fixed():
    assert last(r"Let $f(x, y) = y^2$. $$\frac{\partial f}{\partial x} = 0$$") == "proved"
    line = r"$$\frac{\partial}{\partial x} x^2 + \frac{\partial}{\partial x} y^2 = 2x$$"
    assert last("Let $f(x, y) = x^2 + y^2$. " + line) == "proved"
    assert last(line) == "unchecked"


@pytest.mark.parametrize(
    ("stated", "false", "true"),
    [
        (r"Let $A(t)$ and $B(t)$ be $n \times n$ matrices.", "A(t)B(t) = B(t)A(t)", r"\det(A(t)B(t)) = \det(B(t)A(t))"),
        ("Let $A(t)$ be a matrix.", r"\frac{d}{dt}A(t)^2 = 2A(t)A'(t)", r"\frac{d}{dt}A(t)^2 = A(t)A'(t) + A'(t)A(t)"),
        ("For square matrices,", "e^{A+B} = e^A e^B", "(A+B)^2 = A^2 + AB + BA + B^2"),
        ("For symmetric matrices,", "AB = BA", r"(AB)^\top = BA"),
    ],
)
def test_a_stated_shape_is_kept(stated, false, true):
    assert last(f"{stated} $${false}$$") not in CONFIRMED
    assert last(f"{stated} $${true}$$") in CONFIRMED


@pytest.mark.parametrize(
    "text",
    [
        r"Let $A(t)$ be a symmetric matrix. $$\frac{d}{dt} x^\top A(t)^\top y = x^\top A'(t) y$$",
        r"Let $u(t)$ be a unit vector. $$\frac{d}{dt} \frac{u(t)}{\|u(t)\|} = u'(t)$$",
        r"For commuting matrices, $$(A+B)^2 = A^2 + 2AB + B^2$$",
    ],
)
def test_a_quality_that_cannot_be_assumed_silences_the_alarm(text):
    assert last(text) != "wrong"


NORMS = {
    r"$\ell_1$": r"\sum_i |x_i|",
    "L1": r"\sum_i |x_i|",
    "Euclidean": r"\sqrt{x^\top x}",
    "$2$": r"\sqrt{x^\top x}",
    "max": r"\max_i |x_i|",
    r"$L^\infty$": r"\max_i |x_i|",
    "nuclear": None,
}


@pytest.mark.parametrize("named", NORMS)
def test_plain_bars_are_the_norm_that_the_text_names(named):
    phrases = [r"Let $\|\cdot\|$ denote the @ norm. Then #", "In the @ norm, #", r"# where $\|\cdot\|$ is the @-norm."]
    for phrase, value in zip(Random(named).sample(phrases, 3), sorted(filter(None, set(NORMS.values()))), strict=True):
        text = phrase.replace("@", named).replace("#", rf"$$\|x\| = {value}$$")
        assert (last(text) in CONFIRMED) == (value == NORMS[named]), text


def test_the_frobenius_norm_is_no_guess_once_it_is_named():
    line = r"$$\nabla_W \|XW - Y\|^2 = 2X^\top(XW - Y)$$"
    assert last("With the Frobenius norm, " + line) == "proved"
    assert last("With the Frobenius norm, " + line.replace("2X", "X")) == "wrong"


def test_a_norm_that_is_mentioned_in_passing_does_not_last():
    assert last(r"The $\ell_1$ norm gives sparsity. Recall that $$\|x\|^2 = x^\top x$$") == "proved"


def test_a_total_derivative_does_not_hold_the_other_arguments_fixed():
    assert last(r"Let $f(x, y) = x y$. $$\frac{d}{dx} y^2 = 0$$") == "unchecked"


@pytest.mark.parametrize(("i", "j"), [("i", "j"), ("k", "k'"), ("j", "k"), ("l", "i")])
def test_two_indices_may_be_equal_unless_the_text_says_otherwise(i, j):
    line = rf"$$\frac{{\partial}}{{\partial x_{i}}}(x_{i} x_{{{j}}}) = x_{{{j}}}"
    assert last(line + "$$") not in (*CONFIRMED, "wrong")
    assert last(line + rf" + \delta_{{{i}{j}}} x_{i}$$") in CONFIRMED
    assert last(rf"For ${i} \neq {j}$, " + line + "$$") in CONFIRMED


def test_a_calculation_that_goes_on_to_another_number_is_wrong():
    assert verdicts("$$1 + 1 = 2 = 3$$") == ["proved", "wrong"]
    assert verdicts("$$2 = 3$$") == ["given"]


@pytest.mark.parametrize(
    "line", [r"\langle x^2 \rangle = \langle x \rangle^2", r"\langle xy \rangle = \langle x \rangle \langle y \rangle"]
)
def test_angle_brackets_do_more_than_group(line):
    assert last(f"$${line}$$") == "unchecked"


def test_a_name_that_depends_on_another_is_still_a_factor():
    assert last(r"The step $a$ depends on $t$. $$\frac{d}{dx} a(x^2 + 1) = 2ax$$") == "proved"

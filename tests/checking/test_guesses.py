"""A false link is not confirmed because of a guess, whichever letters it uses, and its true twin still is."""

import re
from random import Random

import numpy as np
import pytest

from derive import check_text

CONFIRMED = ("proved", "tested")
CAPITALS = [*"ABCDHKLMNQRSTUVWXYZ"]
SMALL = [*"abcdeghkmnrstuvwxyz", r"\epsilon", r"\theta", r"\xi", r"\eta"]
PLAIN = [*"abcsuvwxyz", r"\theta", r"\phi"]


def last(text):
    return check_text(text if "$" in text else f"$${text}$$").claims[-1]


def lettered(template, letters):
    """The template with its placeholders #0, #1, ... filled in."""
    return re.sub(r"#(\d) ?", lambda found: letters[int(found[1])] + " ", template)


def mean(values):
    return values.mean()


def cov(x, y):
    return np.cov(x, y, bias=True)[0, 1]


MOMENTS = [
    (r"\mathbb{E}[#0^2]", lambda x, y: mean(x**2)),
    (r"\mathbb{E}[#0]^2", lambda x, y: mean(x) ** 2),
    (r"\mathrm{Var}(#0) + E[#0]^2", lambda x, y: x.var() + mean(x) ** 2),
], [
    (r"E[#0 #1]", lambda x, y: mean(x * y)),
    (r"E[#0] E[#1]", lambda x, y: mean(x) * mean(y)),
    (r"\mathrm{Cov}(#0, #1) + E[#1] E[#0]", lambda x, y: cov(x, y) + mean(x) * mean(y)),
], [
    (r"\mathrm{Var}(#0 + #1)", lambda x, y: (x + y).var()),
    (r"\mathrm{Var}(#0)", lambda x, y: x.var()),
    (r"\mathrm{Var}(#0) + \mathrm{Var}(#1) + 2 \mathrm{Cov}(#0, #1)", lambda x, y: x.var() + y.var() + 2 * cov(x, y)),
]  # fmt: skip


@pytest.mark.parametrize("seed", range(24))
def test_moments_are_confirmed_just_if_they_agree_on_a_sample(seed):
    random = Random(seed)
    (left, of_left), (right, of_right) = random.sample(random.choice(MOMENTS), 2)
    letters = random.sample(random.choice((CAPITALS, SMALL)), 2)
    opening = random.choice(("", "Let $#0$ be a random variable. "))
    sample = np.random.default_rng(seed).normal(size=(2, 7))
    claim = last(lettered(f"{opening}$${left} = {right}$$", letters))
    assert (claim.verdict in CONFIRMED) == np.isclose(of_left(*sample), of_right(*sample))


LAWS = [
    r"\mathbb{E}[@]", r"\mathbb{E}_{p}[@]", r"\mathbb{E}_{q}[@]", r"\mathbb{E}_{X \sim p}[@]", r"\mathbb{E}^{Q}[@]",
    r"\mathbb{E}[@ \mid Y]", r"\mathbb{E}[@ \mid Y = 0]", r"\mathbb{E}[@ \mid Y = 1]", r"\mathbb{E}[@; \theta]",
    r"\mathbb{E}_{\mathrm{data}}[@]", r"\hat{\mathbb{E}}[@]", r"\underset{X \sim q}{\mathbb{E}}[@]",
]  # fmt: skip


@pytest.mark.parametrize("law", LAWS)
def test_a_measure_or_a_condition_is_not_dropped(law):
    other = Random(law).choice([each for each in LAWS if each != law])
    left = law.replace("@", "2X + 1")
    assert last(f"{left} = 2 {law.replace('@', 'X')} + 1").verdict in CONFIRMED
    assert last(f"{left} = 2 {other.replace('@', 'X')} + 1").verdict == "unchecked"


# Each link holds with the first filling. With the second it is false, but holds if something is guessed or dropped.
TWINS = [
    (r"\nabla_#0 E?[#0^2 #1] = E?[2 #0 #1]", "", r"_{#1 \sim p_#0}"),
    (r"\mathrm{Var}(X + ?) = \mathrm{Var}(X)", "1", "W(0)"),
    (r"Let $? \sim N(0, 1)$. $$E[#0 #1] = #0 E[#1]$$", "#1", "#0, #1"),
    (r"$$Y = 2X + ?$$ $$\mathrm{Var}(Y) = 4 \mathrm{Var}(X)$$", "1", "#0"),
    (r"\nabla_#0 p_#0(#1) = ? p_#0(#1) \nabla_#0 \log p_#0(#1)", "", "3"),
    (r"\frac{\partial}{\partial #0} (#0 + #1^2) = 1 + ? \frac{\partial}{\partial #0} #1^2", "", "3"),
    (r"For a constant $?$, $$\frac{d}{d #0} #1^2 = 0$$", "#1", "#2"),
    (r"For a constant $?$, $$\mathrm{Var}(#0 + #1) = \mathrm{Var}(#0)$$", "#1", "#2"),
    (r"\mathrm{Var}(#0 \mid #1) = ?", r"E[#0^2 \mid #1] - E[#0 \mid #1]^2", r"\mathrm{Cov}(#0, #1)"),
    (r"2 #0_{ii'} = #0_{ii'} + #0_{?}", "ii'", "i'i"),
    (r"\frac{\partial}{\partial #0_{k'}} \sum_{k=1}^n #0_k^2 = ? #0_{k'}", "2", "0"),
    (r"2 P(#0 > #1) = P(#0 > #1) + P(#0 ? #1)", ">", "<"),
    (r"2 p(#0_i = 1 \mid #1) = p(#0_i = 1 \mid #1) + p(#0_? = 1 \mid #1)", "i", "j"),
    (r"$$H(#0, #1) = #0 #1$$ $$2 H(#0 ? #1) = 2 #0 #1$$", ",", r"\mid"),
    (r"2 #2(#0) = ?", "#2(#0) + #2(#0)", "#2(2 #0)"),
    (r"\int_0^1 #0 \, d? = \frac12", "#0", "#0(#1)"),
    (r"#0^\top #1 = ?", r"#1^\top #0", r"#0 #1^\top"),
    (r"\nabla_#0 \|M #0 - #1\|^2 = 2 ?", r"M^\top (M #0 - #1)", "(M #0 - #1) M"),
    (r"Let $M$ be $m \times n$. $$\det(?) = \det(M^\top M)$$", r"M^\top M I", "M M"),
]  # fmt: skip


@pytest.mark.parametrize(("template", "right", "wrong"), TWINS)
def test_a_guess_confirms_nothing(template, right, wrong):
    letters = Random(template).sample(PLAIN, 3)
    holding, failing = (last(lettered(template.replace("?", filling), letters)) for filling in (right, wrong))
    assert holding.verdict in CONFIRMED
    assert failing.verdict not in CONFIRMED


@pytest.mark.parametrize(
    ("formula", "reading"),
    [
        (r"\|A\|_2^2 = \operatorname{tr}(A^\top A)", "Frobenius"),
        (r"\|A\|^2 = \sum_{i,j} A_{ij}^2", "Frobenius"),
        (r"\|A\|_1 = \sum_{i,j} |A_{ij}|", "entries"),
        (r"\|A\|_1 = \max_j \sum_i |A_{ij}|", "operator norm"),
        (r"\|A\|_\infty = \max_i \sum_j |A_{ij}|", "operator norm"),
    ],
)
def test_an_ambiguous_norm_is_unchecked_with_the_reading_that_holds(formula, reading):
    claim = last(rf"Let $A \in \mathbb{{R}}^{{m \times n}}$. $${formula}$$")
    assert claim.verdict == "unchecked"
    assert reading in claim.reason


def test_what_holds_for_either_norm_is_confirmed():
    assert last(r"Let $A \in \mathbb{R}^{m \times n}$. $$\|-2A\|_1 = 2 \|A\|_1$$").verdict in CONFIRMED


def test_a_confirmation_names_what_it_takes_as_constant():
    assert last(r"\mathrm{Var}(aR + b) = a^2 \mathrm{Var}(R)").reason.startswith("with a, b constant")


@pytest.mark.parametrize(
    ("formula", "given"),
    [
        (r"\tan\phi \leq 100\phi", [r"0 < \phi < \pi/2"]),
        (r"\frac{x^2 - 1}{x - 1} = x + 1", ["x = 1"]),
        (r"A^{-1} A = I", [r"A \in \mathbb{R}^{2 \times 2}", r"\det A = 0"]),
        (r"\log(1 + u) \geq u - 4u^2, \quad u > -1", []),
    ],
)
def test_no_premise_is_dropped_or_reread_to_confirm_a_link(formula, given):
    assert not any(claim.verdict in CONFIRMED for claim in check_text(f"$${formula}$$", given=given).claims)


def test_a_name_for_a_mean_raises_no_alarm():
    assert not check_text(r"$$c = E(RS) - E(R) \mu_S - E(S) \mu_R + \mu_R \mu_S = E(RS) - \mu_R \mu_S$$").failed


def test_a_shape_that_was_stated_earlier_is_not_dropped():
    text = r"Let $A \in \mathbb{R}^{m \times n}$." + "$$1 + 1 = 2$$ " * 3 + r"$$\det(A^\top A) = \det(A)^2$$"
    assert last(text).verdict == "unchecked"


def test_a_link_is_tested_inside_a_bound_that_was_just_stated():
    assert last(r"Suppose $x^2 > 10^6$. Then $$\min(x^2, 10^6) + 0 = x^2$$").verdict not in CONFIRMED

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

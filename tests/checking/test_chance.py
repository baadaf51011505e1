"""What the text says about a name decides whether it is random, and what a law depends on."""

from random import Random

import pytest

from derive import check_text

CONFIRMED = ("proved", "tested")
LETTERS = [*"abcsuvwz", r"\theta", r"\phi", r"\alpha"]
SHIFT = r" $$\mathrm{Var}(X + #) = \mathrm{Var}(X)$$"
SLOPE = r"$$\frac{d}{d #} E[# X] = E[X]$$"

# The link holds with the first filling, and is false in general with the second.
TWINS = [
    (r"Let $?$ be a random variable. $$E[\sum_{i=1}^N X_i] = \sum_{i=1}^N E[X_i]$$", "X_i", "N"),
    (r"Let $x \sim p?$. $$\nabla_# E[f(x, #)] = E[\nabla_# f(x, #)]$$", "", "_#"),
    (r"Let $X \sim N(?, 1)$. " + SLOPE, r"\mu", "#"),
    (r"Let $X$ have mean $?$. " + SLOPE, r"\mu", "#"),
    (SLOPE + r" where $X \sim N(?, 1)$.", r"\mu", "#"),
    (r"We add ? $#$ to the signal $X$." + SHIFT, "a constant", "random noise"),
    (r"The weight $#$ is ?. $$E[# X] = # E[X]$$", "fixed", "a function of $X$"),
    (r"Let $X$ have ? $#$." + SHIFT, "mean", "measurement error"),
    (r"Let $# \in \mathbb{R}$. Let $y?. $$\mathrm{Var}(y + #) = \mathrm{Var}(y)$$", r" \sim p$", r" \in \mathbb{R}$"),
    (r"Let $y \sim ?$. $$\mathrm{Var}(y + #) = \mathrm{Var}(y)$$", "N(#, 1)", r"p(y \mid #)"),
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("template", "right", "wrong"), TWINS)
def test_the_text_decides_what_is_constant(template, right, wrong, seed):
    letter = Random(f"{seed}{template}").choice(LETTERS) + " "

    def verdict(filling):
        claims = check_text(template.replace("?", filling).replace("#", letter)).claims
        return next(claim.verdict for claim in claims if claim.relation == "=")

    assert verdict(right) in CONFIRMED
    assert verdict(wrong) == "unchecked"


def test_a_true_derivative_of_a_measure_is_not_wrong():
    text = r"Let $X \sim N(\theta, 1)$. $$\frac{d}{d\theta} E[\theta X] = E[X] + \theta$$"
    assert check_text(text).claims[-1].verdict == "unchecked"

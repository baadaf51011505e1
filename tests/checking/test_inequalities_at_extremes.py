"""An inequality is confirmed at its sharp constant and not below it, even if only special points tell them apart."""

from random import Random

import pytest

from derive import check_text


def is_confirmed(text):
    return check_text(text).claims[-1].verdict in ("proved", "tested")


@pytest.mark.parametrize("seed", range(3))
def test_a_bound_that_fails_only_near_the_identity(seed):
    size = Random(seed).randint(6, 12)
    text = rf"Let $A \in \mathbb{{R}}^{{{size} \times {size}}}$. $$\mathrm{{tr}}(A)^2 \le ? \|A\|_F^2$$"
    assert is_confirmed(text.replace("?", str(size)))
    assert not is_confirmed(text.replace("?", str(size - 1)))


@pytest.mark.parametrize("seed", range(3))
def test_a_bound_that_fails_only_for_a_rare_event(seed):
    """An event of probability p has E[X²] / E[X]² = 1 / p."""
    random = Random(seed)
    opening, factor = f"Let $X {random.choice(('>', '>='))} 0$. ", random.randint(200, 9000)
    assert is_confirmed(opening + r"$$E[X]^2 \le E[X^2]$$")
    assert not is_confirmed(opening + rf"$$E[X^2] \le {factor} E[X]^2$$")


@pytest.mark.parametrize(
    "formula", [r"\|A + B\| \le \|A\| + \|B\|", r"\|A B^\top\| \le \|A\| \|B\|", r"\|Ax\|_2 \le \|A\|_2 \|x\|_2"]
)
def test_what_holds_for_both_the_frobenius_and_the_spectral_norm(formula):
    assert is_confirmed(rf"Let $A, B \in \mathbb{{R}}^{{m \times n}}$ and $x \in \mathbb{{R}}^n$. $${formula}$$")

"""A reading that makes a false link trivial confirms nothing."""

import pytest

from derive import check_text


@pytest.mark.parametrize(
    "text",
    [
        r"$$\overline{x^2} = \overline{x}^2$$",
        r"$$\widehat{f^3} - \hat{f}^3 = 0$$",
        r"$$\overline{A^{-1}} = \bar{A}^{-1}$$",
        r"Let $A \in \mathbb{R}^{n \times n}$. $$(e^A)_{ij} = e^{A_{ij}}$$",
    ],
)
def test_an_operation_is_not_moved_inside(text):
    assert check_text(text).claims[-1].verdict == "unchecked"


@pytest.mark.parametrize(("sign", "verdict"), [("-", "proved"), ("+", "unchecked")])
def test_braces_do_not_confirm_a_sign_both_ways(sign, verdict):
    assert check_text(rf"$$(a - b) c - d = ac - \underbrace{{bc {sign} d}}_{{x}}$$").claims[-1].verdict == verdict


def test_an_estimated_variance_is_one_quantity():
    assert check_text(r"$$2 \hat{\sigma^2} = \hat{\sigma}^2 + \hat{\sigma^2}$$").claims[-1].verdict == "proved"

"""The evaluator alone, on claims whose truth is known by construction."""

from random import Random

import pytest

from derive.evaluate.compare import holds, weigh
from derive.latex.read import read
from tests.checking import claims


def weighed(text, *premises):
    reading = read(text, "; ".join(premises))
    return weigh(reading.formula, reading.facts, shrink=False, work=300_000)


@pytest.mark.parametrize(
    ("generate", "count", "decided"),
    [
        (claims.premises, 16, 1),
        (claims.parity, 16, 1),
        (claims.limits, 24, 0.6),
        (claims.decimals, 60, 1),
        (claims.precision, 24, 0.25),
    ],
)
def test_no_false_claim_holds_and_no_true_one_fails(generate, count, decided):
    drawn = [generate(Random(seed)) for seed in range(count)]
    assert [(false, given) for _, false, *given in drawn if weighed(false, *given).outcome == "holds"] == []
    outcomes = [(weighed(true, *given).outcome, true) for true, _, *given in drawn]
    assert [true for outcome, true in outcomes if outcome == "fails"] == []
    assert sum(outcome == "holds" for outcome, _ in outcomes) >= decided * count


@pytest.mark.parametrize(
    ("text", "given"),
    [
        (r"x^2 - 2001 x + 1001000 \geq 0", ""),
        (r"\log(1 + x) \geq x - x^2", ""),
        (r"\sum_{k=1}^n \frac{1}{k^2} \leq 1.64", ""),
        (r"\sin t \geq 0.64 t", r"0 \leq t \leq \pi / 2"),
        (r"a^2 + b^2 + c^2 \geq 1.01 (a b + b c + c a)", ""),
        (r"\|v\|_1 \leq 3 \|v\|_2", r"v \in \mathbb{R}^d"),
        (r"u^\top v \leq 0.99 \|u\| \|v\|", r"u, v \in \mathbb{R}^d"),
        (r"x + y \geq -1.41", r"x^2 + y^2 \leq 1"),
        (r"\max(x, 1) = x", "x > 0.99"),
        (r"\sum_{k=1}^n \min(k, 10) = n (n + 1) / 2", ""),
        (r"e^x |x - 300| = e^x (300 - x)", "x > 0.1"),
        (r"x + 10^{-100} = x", ""),
        (r"\tanh x = 1", "x > 1000"),
        (r"\frac{d}{dx} x^3 > 0", ""),
        (r"(-1)^{(m - 1) (n - 1)} = 1", ""),
        (r"\cos(10^{-200}) \geq 1", ""),
        (r"\sin \pi > 0", ""),
        (r"\sin \pi < 0", ""),
        (r"\lim_{n \to \infty} r^n = 0", "r > 0"),
        (r"\frac{1}{370} = 2.8 \times 10^{-3}", ""),
    ],
)
def test_a_violation_is_found(text, given):
    reading = read(text, given)
    assert weighed(text, given).outcome == "fails"
    assert not holds(reading.formula, reading.facts)


@pytest.mark.parametrize(
    ("text", "given", "reason"),
    [
        (r"\log(x^2) = 2 \log x", r"x \neq 0", "no value at some points"),
        (r"\sum_{k=0}^\infty q^k = \frac{1}{1 - q}", "-2 < q < 2", "no value at some points"),
        (r"\sum_{k=0}^\infty \cos(k \pi / 2) = 1", "", "cannot tell"),
        (r"\tanh(10^6) < 1", "", "cannot tell"),
        (r"\tanh x = 1", "x > 10^6", "cannot tell"),
        (r"\lim_{x \to \infty} \sin(a x) = 0", "", "cannot tell"),
        (r"0.33 + 0.33 = 0.67", "", "starts from are rounded"),
    ],
)
def test_the_reason_for_no_verdict(text, given, reason):
    evidence = weighed(text, given)
    assert evidence.outcome == "undecided"
    assert reason in evidence.reason


@pytest.mark.parametrize(
    "text",
    [
        r"\frac{1}{370} = 2.7 \times 10^{-3}",
        r"\frac{e}{1 + e} = \frac{2.718}{3.718}",
        r"\frac{1}{3} \begin{pmatrix} 1 \\ -2 \\ 3 \end{pmatrix} = \begin{pmatrix} 0.33 \\ -0.67 \\ 1 \end{pmatrix}",
        r"\int_0^1 e^{-x^2} dx = 0.7468",
        r"e^{-10} = 4.54e-5",
        r"2^{79} = 6.04e23",
        r"\frac{365!}{342! \cdot 365^{23}} = 0.4927",
    ],
)
def test_parts_and_entries_may_be_rounded(text):
    assert "decimals written" in weighed(text).reason


@pytest.mark.parametrize(
    ("text", "given"),
    [
        (r"\frac{d}{dx} \tanh x > 0", ""),
        (r"\sqrt{x + 1} - \sqrt{x} < \frac{1}{2 \sqrt{x}}", "x > 0"),
        (r"\frac{1}{1 + e^{-z}} > 1 - e^{-z}", ""),
        (r"\lim_{p \to \infty} (a^p + b^p)^{1/p} = \max(a, b)", "a > 0; b > 0"),
    ],
)
def test_extreme_numbers_refute_no_true_claim(text, given):
    assert weighed(text, given).outcome == "holds"

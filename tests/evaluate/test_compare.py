import json
import os
import subprocess
import sys

import numpy as np
import pytest

from derive import Loss
from derive.evaluate.compare import holds, weigh
from derive.evaluate.evaluator import evaluate
from derive.formula import nodes as n
from derive.latex.read import read
from tests import formulas

SQUARE = r"A \in \mathbb{R}^{n \times n}; B \in \mathbb{R}^{n \times n}; v \in \mathbb{R}^n"
ADALINE = r"e_j = d_j - \sum_{i=1}^N w_i x_{ji}; E = \frac{1}{2} \sum_{j=1}^M e_j^2"


def weighed(text, given="", **options):
    reading = read(text, given)
    return weigh(reading.formula, reading.facts, **options)


TRUE = [
    (r"\frac{\partial}{\partial w_i} \sum_{i=1}^n w_i^2 = 2 w_i", ""),
    (
        r"\nabla_v (\operatorname{tr}(v^\top v) + \operatorname{tr}(a^\top v)) = 2v + a",
        SQUARE + r"; a \in \mathbb{R}^n",
    ),
    (r"\nabla_A \log\det A = A^{-\top}", SQUARE),
    (r"\sum_{j=1}^3 x_j = x_1 + x_2 + x_3", ""),
    (r"\frac{\partial E}{\partial w_k} = -\sum_{j=1}^M e_j x_{jk}", ADALINE),
    (r"\frac{\partial E}{\partial e_j} = e_j", ADALINE),
    (r"\frac{\partial^2 E}{\partial w_k \partial w_l} = \sum_{j=1}^M x_{jk} x_{jl}", ADALINE),
    (r"\frac{d}{dx} f(g(x)) = f'(g(x)) g'(x)", ""),
    (r"f''(x) = \lim_{h \to 0} \frac{f(x+h) + f(x-h) - 2f(x)}{h^2}", ""),
    (r"\frac{d}{dx} x^n = n x^{n-1}", ""),
    (r"\frac{d}{dx} |x| = \operatorname{sign}(x)", ""),
    (r"\sin^2 x + \cos^2 x - 1 = 0", ""),
    (r"\log(1 + e^{100 x}) - 100 x = \log(1 + e^{-100 x})", ""),
    (r"\log \prod_{i=1}^n x_i = \sum_{i=1}^n \log x_i", ""),
    (r"\sum_{i=1}^n (\log p_i + \log(1 - p_i)) = \sum_{i=1}^n \log(p_i - p_i^2)", ""),
    (r"\sum_{i=1}^n i = \frac{n(n+1)}{2}", ""),
    (r"\sum_{i=1}^n x_i = \sum_{i=1}^k x_i + \sum_{i=k+1}^n x_i", r"x \in \mathbb{R}^n"),
    (r"\sum_{i=m}^n 1 = n - m + 1", ""),
    (r"\sum_{j=1, j \neq i}^n 1 = n - 1", ""),
    (r"\sum_{k=1}^n \delta_{ik} x_k = x_i", ""),
    (r"\binom{n}{k} = \frac{n!}{k! (n-k)!}", ""),
    (r"\sum_{k=0}^\infty x^k = \frac{1}{1 - x}", ""),
    (r"\sum_{k=0}^\infty \frac{x^k}{k!} = e^x", ""),
    (r"\lim_{n \to \infty} (1 + x/n)^n = e^x", ""),
    (r"\lim_{x \to \infty} x^2 e^{-x} = 0", ""),
    (r"\lim_{x \to 0^+} \log x = -\infty", ""),
    (r"\int_{-\infty}^{\infty} e^{-a x^2} dx = \sqrt{\pi / a}", "a > 0"),
    (r"\int_{-\infty}^{\infty} e^{-(x - m)^2 / (2 s^2)} dx = s \sqrt{2 \pi}", "s > 0"),
    (r"\int_{-\infty}^\infty e^{-(x - 100)^2} dx = \sqrt{\pi}", ""),
    (r"\int_a^b f'(x) dx = f(b) - f(a)", ""),
    (r"\frac{d}{dx} \int_0^x \sin(t^2) dt = \sin(x^2)", ""),
    (r"\int_0^1 \int_0^1 x y \, dx \, dy = \frac{1}{4}", ""),
    (r"\mathbb{E}[(X - \mathbb{E}[X])^2] = \mathbb{E}[X^2] - \mathbb{E}[X]^2", ""),
    (r"\mathbb{E}[X^2] = \mu^2 + \sigma^2", r"\mathbb{E}[X - \mu] = 0; \mathbb{E}[(X - \mu)^2] = \sigma^2"),
    (r"(-1)^{2n} = 1", r"n \in \mathbb{Z}"),
    (r"\ln 2 = 0.693", ""),
    (r"\sqrt{3} = 1.7320", ""),
    (r"x^2 = 9", "x = 3"),
    (r"y^2 = 1", r"y \in \{-1, 1\}"),
    (r"\nabla_v (v^\top A v) = 2 A v", SQUARE + r"; A = A^\top"),
    (r"\|A v\| = \|v\|", SQUARE + r"; A^\top A = I"),
    (r"v = A^{-1} b", SQUARE + r"; b \in \mathbb{R}^n; A v - b = 0"),
    (r"w = (X^T X)^{-1} X^T y", r"X \in \mathbb{R}^{m \times n}; w \in \mathbb{R}^n; X^T (X w - y) = 0"),
    (r"A^2 v = \lambda^2 v", SQUARE + r"; A v = \lambda v"),
    (r"\sum_{i=1}^n (x_i + c) p_i = c + \sum_{i=1}^n p_i x_i", r"\sum_{i=1}^n p_i = 1; p_i > 0"),
    (r"v^\top A v > 0", SQUARE + r"; A \succ 0"),
    (r"v^\top A^\top A v \geq 0", SQUARE),
    (r"\frac{1}{1 + e^{-x}} < 1", ""),
    (r"\frac{e^{z_i}}{\sum_{j=1}^n e^{z_j}} < 1", ""),
    (r"\log(1 + e^{5000 x}) - 5000 x = \log(1 + e^{-5000 x})", ""),
    (r"\log x \leq x - 1", ""),
    (r"x - \lambda g > x", r"g < 0; \lambda > 0"),
    (r"\max(x, y) = x", "x > y + 100"),
]

FALSE = [
    (r"\frac{1}{3^{40}} = \frac{1}{3^{41}}", ""),
    (r"1 + 10^{-100} = 1", ""),
    (r"x + 10^{-50} = x", ""),
    (r"a_{ij} - a_{ji} = 0", ""),
    (r"\sum_{j=1}^3 x_j = 3 x_j", ""),
    (r"\operatorname{tr}(A)^3 - 3\operatorname{tr}(A)\operatorname{tr}(A^2) + 2\operatorname{tr}(A^3) = 0", SQUARE),
    (r"\frac{\partial E}{\partial w_k} = \sum_{j=1}^M e_j x_{jk}", ADALINE),
    (r"\frac{\partial^2}{\partial w_k \partial w_l} \sum_{i=1}^n w_i^2 = 0", ""),
    (r"\frac{\partial^2}{\partial w_k \partial w_l} \sum_{i=1}^n w_i^2 = 2", ""),
    (r"\frac{d}{dx} f(g(x)) = f'(g(x))", ""),
    (r"f''(x) = \lim_{h \to 0} \frac{f(x+h) + f(x-h) - 2f(x)}{h}", ""),
    (r"\frac{\partial f(x, y)}{\partial x} = \lim_{h \to 0} \frac{f(x+h, y) - f(x, u)}{h}", ""),
    (r"\lim_{x \to 0} \frac{|x|}{x} = 1", ""),
    (r"\sqrt{x^2} = x", ""),
    (r"\max(x, 500) = 500", ""),
    (r"\sum_{i=1}^n \log x_i + |y| = \log \prod_{i=1}^n x_i + y", ""),
    (r"\int_{-\pi}^{\pi} \cos(t)^2 dt = \frac{\pi}{2}", ""),
    (r"\mathbb{E}[X^2] = \mathbb{E}[X]^2", ""),
    (r"\ln 2 = 0.695", ""),
    (r"0.1 + 0.2 = 0.4", ""),
    (r"AB = BA", SQUARE),
    (r"\det A = 1", SQUARE + r"; A^\top A = I"),
    (r"v = A b", SQUARE + r"; b \in \mathbb{R}^n; A v - b = 0"),
    (r"(a^\top v)^2 > 0", SQUARE + r"; a \in \mathbb{R}^n"),
    (r"v^\top X^\top X v > 0", r"X \in \mathbb{R}^{m \times n}; v \in \mathbb{R}^n"),
    (r"\det(X^\top X) = 0", r"X \in \mathbb{R}^{m \times n}"),
    (r"x - \lambda g > x", "g < 0"),
    (r"x = 2", "x^2 = 4"),
]


@pytest.mark.parametrize(("text", "given"), TRUE)
def test_true_claims_hold(text, given):
    evidence = weighed(text, given)
    assert evidence.outcome == "holds", evidence


@pytest.mark.parametrize(("text", "given"), FALSE)
def test_false_claims_fail_at_a_small_point(text, given):
    evidence = weighed(text, given)
    assert evidence.outcome == "fails", evidence
    example = evidence.counterexample
    json.dumps([example.values, example.left, example.right], allow_nan=False)
    assert all(np.size(value) <= 9 for value in example.values.values())


@pytest.mark.parametrize(
    ("text", "given", "reason"),
    [
        (r"\log(-1 - x^2) = 0", "", "no value"),
        (r"x = 1", "x^2 < 0", "assumptions"),
        (r"9^{9^{9^9}} = 1", "", "outside"),
        (r"\sum_{k=1}^{10^{12}} k x = 1", "", "terms"),
        (r"\int_0^1 \frac{1}{x} dx = 50", "", "settle"),
        (r"\operatorname{sign}(\sin \pi) = 0", "", "jump"),
        (r"\lim_{x \to 0} \sin(1/x) = 0", "", "settle"),
    ],
)
def test_what_cannot_be_evaluated_is_undecided(text, given, reason):
    evidence = weighed(text, given)
    assert evidence.outcome == "undecided"
    assert reason in evidence.reason


def test_a_counterexample_is_small_and_can_be_replayed():
    claim = read(r"\frac{\partial E}{\partial w_k} = \sum_{j=1}^M e_j x_{jk}", ADALINE).formula
    example = weigh(claim).counterexample
    assert example.values["M"] == example.values["N"] == 1
    assert {entry for value in example.values.values() for entry in np.ravel(value)} <= {0, 1, 2, -1}
    assert float(evaluate(claim.left, example.values)) == pytest.approx(example.left)
    assert float(evaluate(claim.right, example.values)) == example.right == -example.left != 0


def test_an_unknown_function_is_reported_as_a_polynomial():
    example = weighed(r"\frac{d}{dx} f(2x) = f'(2x)").counterexample
    head, body = example.values["f"].split(" = ")
    slope = Loss(f"{head} = {body}").gradient(at=[2 * example.values["x"]]).result.to_sympy()
    assert (2 * slope, slope) == (example.left, example.right)


def test_a_claim_that_holds_on_one_branch_says_so():
    assert weighed("|x| = x").sometimes
    assert not weighed("x + 1 = x").sometimes


def test_rounding_is_reported():
    assert "decimals" in weighed(r"\ln 2 = 0.693").reason
    assert "decimals" not in weighed(r"\frac{1}{4} = 0.25").reason


def test_a_row_meets_a_column_and_zero_meets_an_array():
    w, y = formulas.w, formulas.y
    assert weigh(n.Compare("=", n.Transpose(w), w)).outcome == "holds"
    assert weigh(n.Compare("=", w - w, n.ZERO)).outcome == "holds"
    assert "shapes" in weigh(n.Compare("=", w, y)).reason


def test_facts_about_other_symbols_are_ignored():
    impossible = n.Compare("<", n.Dot(formulas.u, formulas.u), n.ZERO)
    assert weigh(n.Compare("=", formulas.w + formulas.w, 2 * formulas.w), [impossible]).outcome == "holds"


def test_the_evidence_is_the_same_in_every_process():
    code = (
        "from tests.formulas import *; from derive.evaluate.compare import holds, weigh;"
        "print(weigh(n.Compare('=', indexed(1), s), [n.Compare('=', n.Dot(w, u), s * t)], shrink=False))"
    )
    root = os.path.dirname(os.path.dirname(formulas.__file__))
    runs = [
        subprocess.check_output([sys.executable, "-c", code], env={**os.environ, "PYTHONHASHSEED": seed}, cwd=root)
        for seed in "12"
    ]
    assert runs[0] == runs[1]


def identities(seed):
    """Pairs of equal formulas, made of random parts."""
    a, b = formulas.scalar(seed, kinks=True), formulas.indexed(seed, 1)
    p, q, s = formulas.matrix(seed, 1), formulas.matrix(seed + 1000, 1), formulas.s
    yield (a + b) ** 2, a**2 + 2 * a * b + b**2
    yield n.call("log", 1 + n.call("exp", n.call("sin", a))), n.call("softplus", n.call("sin", a))
    yield n.Derivative(a * s, s), a + s * n.Derivative(a, s)
    yield n.Trace(p @ q) - n.Trace(q @ p), n.ZERO
    yield n.Det(p @ q), n.Det(p) * n.Det(q)


@pytest.mark.parametrize("seed", range(10))
def test_true_identities_hold_and_disturbed_ones_fail(seed):
    for left, right in identities(seed):
        assert weigh(n.Compare("=", left, right)).outcome == "holds"
        disturbed = n.Compare("=", left, right + formulas.t / 10**9)
        assert weigh(disturbed, shrink=False).outcome == "fails"
        assert not holds(disturbed)

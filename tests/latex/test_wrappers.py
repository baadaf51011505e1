"""A relation in a box, a colour or a brace is the same claim as without it."""

import random

import pytest

from derive import check_text

WRAPPERS = [
    r"\boxed{@}", r"\fbox{$@$}", r"\colorbox{yellow}{\(\displaystyle @\)}", r"\fcolorbox{red}{white}{$@$}",
    r"{\color{red} @}", r"\textcolor{blue}{@}", r"\bbox[5px]{@}", r"\underbrace{@}_{\text{main}}", r"\underline{@}",
    r"\tcbhighmath[colback=red]{@}", r"\resizebox{\linewidth}{!}{$@$}", r"\begin{aligned}@\end{aligned}",
]  # fmt: skip


def verdicts(latex):
    return [claim.verdict for claim in check_text(latex, kind="latex").claims]


def test_wrappers_change_no_verdict():
    rng = random.Random(0)
    for _ in range(60):
        a, b, error = rng.randrange(2, 9), rng.randrange(2, 9), rng.randrange(2)
        latex = rf"{a} \cdot {b} = {a * b + error}"
        for wrapper in rng.sample(WRAPPERS, 2):
            latex = wrapper.replace("@", latex) if "box{" not in latex or "$" not in wrapper else latex
        latex = rng.choice(["@", "@.", r"\implies @", r"\text{so } @ \tag{1}"]).replace("@", latex)
        assert verdicts(rf"\[{latex}\]") == ["wrong" if error else "proved"], latex


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\begin{empheq}[box=\fbox]{align} 1+1 &= 3 \end{empheq}", ["wrong"]),
        (r"\begin{align} 2+2 &= 4 \\ \Aboxed{1+1 &= 3} \end{align}", ["proved", "wrong"]),
        (r"so $\colorbox{red}{$\frac{4}{2} = 3$}$", ["wrong"]),
        (r"\[1+1 \boxed{= 3}\]", ["wrong"]),
        (r"\[2\boxed{1+1} = 4\]", ["proved"]),
        (r"\[1+1 \cancel{=} 3\]", ["tested"]),
        (r"\[\cancel{1+1=3}\]", ["unchecked"]),
        (r"\[\mybox{1+1=3}\]", ["unchecked"]),
        (r"\[\mathbf{Ax=b}\]", ["unchecked"]),
        (r"\[\sum_{i=1}^n P(X=i)\]", []),
    ],
)
def test_verdicts(latex, expected):
    assert verdicts(latex) == expected

import subprocess
import sys

import pytest

from derive.calculus.convexity import convexity, is_convex
from derive.calculus.derivation import Remark
from derive.latex.loss.reading import read_loss
from derive.latex.printer import text
from tests.calculus.convexity.catalogue import ROWS, SCORE, over_rows


def prose(source):
    blocks = convexity(read_loss(source)).derivation.blocks
    remarks = (block.parts for block in blocks if isinstance(block, Remark))
    return " ".join("".join(part if isinstance(part, str) else text(part) for part in parts) for parts in remarks)


def test_least_squares_gets_the_textbook_proof():
    *_, squares, sign = convexity(read_loss("adaline")).derivation.steps
    assert text(squares.formula) == "Σⱼ (a·xⱼ)²"
    assert (sign.relation, text(sign.formula)) == (">=", "0")
    assert "a minimum is unique, exactly when" in prose("adaline")
    assert "when X has full column rank" in prose("adaline")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (rf"L(\mathbf{{w}}, b) = {ROWS} ({SCORE} + b - y_j)^2", "X, beside a column of ones, has full column rank"),
        (r"L(\mathbf{w}) = \|X \mathbf{w} - \mathbf{y}\|^2", "when X has full column rank"),
        ("lasso", "if X has full column rank"),
        ("ridge", "If λ is positive, the convexity is strict"),
        ("huber", "The proof assumes δ > 0."),
        (r"f(x) = x \log x", "The domain, where x > 0,"),
        (r"f(x) = -\log(1 - x^2)", "by the concavity of"),
        (over_rows(r"-\log z_j + z_j"), "The domain, where z > 0,"),
        (rf"f(\mathbf{{w}}) = -{ROWS} \log(1 - {SCORE})", "for every j"),
        (r"f(x) = \lambda x^2; \lambda = 2", "The proof assumes λ = 2."),
        (over_rows(r"s_j (y_j - z_j)^2"), "It would be convex under the assumption s ≥ 0."),
        (r"f(\mathbf{x}) = \mathbf{x}^\top A \mathbf{x}", "It would be convex under the assumption A ⪰ 0."),
        (r"f(x) = x^3", "It would be convex under the assumption x ≥ 0."),
    ],
)
def test_the_prose_says_what_the_verdict_rests_on(source, words):
    assert words in prose(source)


def test_an_assumption_that_the_proof_does_not_need_is_not_listed():
    assert "assumes" not in prose("logistic")


def test_a_default_that_may_be_overridden_does_not_convince_the_trainer():
    assert not is_convex(read_loss(r"f(x) = \lambda x^2; \lambda = 2"))


def test_each_parameter_is_judged_alone():
    verdicts = {"W_1": "not convex", "b_1": "not convex", "W_2": "convex", "b_2": "convex"}
    assert convexity(read_loss("mlp")).by_parameter == verdicts
    assert convexity(read_loss("f(x, y) = x y")).by_parameter == {"x": "convex", "y": "convex"}


def test_a_witness_has_small_plain_numbers():
    witness = convexity(read_loss(over_rows(r"s_j (y_j - z_j)^2"))).witness
    assert (witness.data["M"], witness.data["N"], witness.data["s"]) == (1, 1, [-1])
    assert all(type(w) is int and abs(w) <= 3 for w in witness.first["w"] + witness.second["w"])


def test_an_unknown_verdict_names_what_is_in_the_way():
    found = convexity(read_loss(r"f(x, y) = y^2 + x^2 \cos x; 0 < x < \frac{1}{2}"))
    assert found.verdict == "unknown"
    assert "cos(x)" in text(found.obstacle)
    assert "y" not in text(found.obstacle)


@pytest.mark.parametrize("source", [r"f(\mathbf{x})", r"f(x) = (x + 1)^{200} - x^{199}", r"f(x) = \frac{x^2}{0}"])
def test_what_is_out_of_reach_is_unknown(source):
    assert convexity(read_loss(source)).verdict == "unknown"


def test_a_proof_needs_no_numerical_library():
    script = """
import sys
from derive.calculus.convexity import convexity
from derive.latex.loss.reading import read_loss
convexity(read_loss("adaline")), convexity(read_loss("logistic"))
print({"numpy", "scipy"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_definitions_that_open_to_an_exponential_size_are_left_alone():
    layers = "; ".join(rf"a_{{{k}}} = a_{{{k - 1}}}^2 + \sin(a_{{{k - 1}}})" for k in range(2, 26))
    assert not is_convex(read_loss(f"f(x) = a_{{25}}; a_{{1}} = x^2; {layers}"))

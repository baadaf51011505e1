"""No text crashes the reader or the checker. DERIVE_FUZZ sets the number of examples, for a longer run."""

import os
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from derive import DeriveError, check_text
from derive.checking.walk import DEFECT
from derive.latex.loss.reading import read_loss

ATOMS = [
    "x", "y", "w", "A", "B", "X", "n", "i", "j", "e", "d", "f", "I", "T", "0", "1", "2", "0.5", "12", r"\pi",
    r"\lambda", r"\sigma", r"\mathbf{x}", r"\mathbf{w}", r"\mathbf{1}", r"\hat{y}", "x_i", "x_j", "w_k", "w_0",
    "x_{ij}", "a_{12}", r"\mathbf{x}_j", "x^{(i)}", "W^{(1)}", "A_{:,j}", "x_{i+1}", "y_{y_i}", r"\delta_{ij}",
    r"\infty", r"\dots", "dx", "f'", r"\Phi",
]  # fmt: skip
UNARY = [
    "(@)", "-@", "|@|", r"\|@\|", r"\|@\|_1", "(@)^T", "@^2", "@^{-1}", "(@)_j", "(@)'", "@!", "f(@)", "f'(@)",
    r"\sigma(@)", r"\log @", r"\exp(@)", "e^{@}", r"\sqrt{@}", r"\sum_i @", r"\sum_{j=1}^n @", r"\sum_{j \neq i} @",
    r"\prod_{k=0}^{n-1} @", r"\max_i @", r"\nabla @", r"\nabla_w @", r"\nabla^2 @", r"\frac{\partial @}{\partial w_k}",
    r"\frac{d}{dx} @", r"\det @", r"\mathrm{tr}(@)", r"\mathrm{diag}(@)", r"\mathrm{softmax}(@)", r"\mathbb{E}[@]",
    r"\mathrm{Var}(@)", r"\lim_{x \to 0} @", r"\int_0^1 @ dx", r"\int @ dx", r"\mathbf{1}[@ > 0]", "d(@)",
    r"\left. @ \right|_{x=0}", "[@]_{i=1}^n", "p(@ | y)", "{@}",
]  # fmt: skip
BINARY = [
    "@ + #", "@ - #", "@ #", r"@ \cdot #", r"@ \odot #", r"@ \otimes #", "@ / #", r"\frac{@}{#}", "@^{#}", "@_{#}",
    r"\max(@, #)", r"\langle @, # \rangle", "(@, #)", r"@ + \dots + #", r"(@, \dots, #)", r"\binom{@}{#}",
    r"\frac{\partial @}{\partial #}", r"\begin{pmatrix} @ & # \\ # & @ \end{pmatrix}",
    r"\begin{cases} @ & x > 0 \\ # & \text{otherwise} \end{cases}", "f(@, #)",
]  # fmt: skip
DEBRIS = [
    "(", ")", "{", "}", "[", "]", "|", r"\|", "_", "^", "'", ",", ";", "&", "\\\\", "=", "<", r"\in", r"\to", r"\frac",
    r"\sum", r"\left", r"\right", r"\begin{cases}", r"\end{cases}", r"\text{if}", r"\quad", "%", ".",
]  # fmt: skip
STATEMENTS = [
    "@ = #", "@ = # = @", r"@ \le #", "f(x) = @", "z_j = @", "A = @", "n = @", r"@ \in \mathbb{R}^{#}",
    r"@ \in \{#, 1\}", "@ > 0", r"A \succ 0", r"X \in \mathbb{R}^{n \times d}", r"@ \implies #", "= @",
]  # fmt: skip


def filled(templates, parts):
    return st.builds(
        lambda template, a, b: template.replace("#", b).replace("@", a), st.sampled_from(templates), parts, parts
    )


expressions = st.recursive(st.sampled_from(ATOMS), lambda parts: filled(UNARY + BINARY, parts), max_leaves=8)
damaged = st.lists(expressions | st.sampled_from(DEBRIS) | st.text(max_size=2), max_size=6).map(" ".join)
statements = filled(STATEMENTS, expressions) | filled(STATEMENTS, damaged)
examples = int(os.environ.get("DERIVE_FUZZ", "0"))
fuzzing = settings(
    max_examples=examples or 60,
    derandomize=not examples,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


@fuzzing
@given(expressions | damaged, st.lists(statements, max_size=2))
def test_a_loss_is_read_or_refused(body, rest):
    with suppress(DeriveError):
        assert read_loss("; ".join([f"L(w) = {body}", *rest])).body.shape == ()


@fuzzing
@given(st.lists(statements, min_size=1, max_size=3))
def test_every_wrong_claim_has_a_counterexample(displays):
    report = check_text("".join(f"$$\n{display}\n$$\n\n" for display in displays))
    assert all(claim.counterexample for claim in report.claims if claim.verdict == "wrong")
    assert not any(claim.reason.startswith(DEFECT) for claim in report.claims)
    assert report.text() and report.json() and report.html()


@pytest.mark.parametrize(
    "body",
    [
        r"p(\int_0^1 d(\infty) dx | y)",
        r"\frac 0.5 w",
        r"[\frac{\partial f'}{\partial w_k}]_{i=1}^n; w \in \mathbb{R}^{\frac{\partial a}{\partial w_k}}",
    ],
)
def test_odd_losses_are_refused_with_a_message(body):
    with pytest.raises(DeriveError):
        read_loss(f"L(w) = {body}")


@pytest.mark.parametrize(
    "text", [r"$$A \succ 0$$ $$d(d) = x_{i+1} = d(d)$$", r"$$i = x_{ij}$$ $$\sum_{j \neq i} \mathbf{x}_j = \|i\|_1$$"]
)
def test_odd_documents_are_no_defect(text):
    assert not any(claim.reason.startswith(DEFECT) for claim in check_text(text).claims)


def test_a_size_in_terms_of_itself_is_refused():
    with pytest.raises(DeriveError):
        read_loss(r"L(w) = \mathrm{tr}((x^{(i)}, f'))!; x \in \mathbb{R}^{x_{i+1}}; 12 \le x_{i+1}")

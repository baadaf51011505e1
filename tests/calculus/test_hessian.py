import pytest

from derive.calculus.derivation import Remark
from derive.calculus.hessian import hessian
from derive.formula import nodes as n
from derive.formula.objective import Objective
from derive.formula.tree import substitute
from derive.latex.loss.reading import read_loss
from derive.latex.printer import text
from derive.losses import texts
from tests import formulas
from tests.calculus.confirm import assert_read, chains, confirm, confirm_hessian, confirm_rows
from tests.calculus.models import GAUSSIAN, MODELS


def test_adaline_goes_from_entries_to_the_gram_matrix():
    by_entry, whole = chains(hessian(read_loss("adaline")))
    assert_read([by_entry.result], ["Σⱼ xⱼₖ xⱼₗ"])
    assert [text(step.formula) for step in whole.steps] == ["Σⱼ xⱼxⱼᵀ", "XᵀX"]


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("ridge", ["XᵀX + λ I"]),
        ("logistic", ["Xᵀ diag(σ(z) ⊙ (1 − σ(z))) X"]),
        ("poisson", ["Xᵀ diag(ŷ) X"]),
        (MODELS["cross-entropy"], ["Xᵀ diag(p ⊙ (1 − p)) X"]),
        (MODELS["weighted mean with a bias"], ["(2/M) Xᵀ diag(c) X", "(2/M) Xᵀc", "(2/M) Σⱼ cⱼ"]),
        (r"f(\mathbf{x}) = \log \sum_{i=1}^N e^{x_i}", ["diag(p) − ppᵀ"]),
        (r"f(\mathbf{x}) = \mathbf{x}^\top A \mathbf{x}", ["A + Aᵀ"]),
        (r"f(x) = \sqrt{1 + x^2}", ["1/(1 + x²)^(3/2)"]),
        (MODELS["ranking"], ["(A − B)ᵀ diag(exp(−(A − B)w))(A − B)"]),
        (MODELS["Gaussian process"], ["2yᵀK⁻¹K⁻¹K⁻¹y − tr(K⁻¹K⁻¹)"]),
        ("f(x) = x^n", ["n (n − 1) xⁿ⁻²"]),
        (r"f(x) = \log(1 + |x|)", ["−1/(1 + |x|)²"]),
        (r"f(x) = (x \operatorname{sign}(c))^2", ["2 sign(c)²"]),
        ("f(x, y) = x^3 + y^2", ["6x", "0", "2"]),
        (r"f(\mathbf{x})", ["∇²f(x)"]),
    ],
)
def test_results_are_what_a_textbook_prints(loss, expected):
    assert_read(hessian(read_loss(loss)).results, expected)


@pytest.mark.parametrize(("loss", "warns"), [("f(z) = -|z|", True), ("huber", True), ("f(z) = |c| z^2", False)])
def test_kinks_are_mentioned(loss, warns):
    last = hessian(read_loss(loss)).blocks[-1]
    assert (isinstance(last, Remark) and "kinks" in last.parts[0]) == warns


def test_huber_counts_the_small_residuals_and_has_no_dirac_delta():
    (result,) = hessian(read_loss("huber")).results
    transposed, diagonal, data = result.factors
    assert (text(transposed), text(diagonal.operand.body.body), text(data)) == ("Xᵀ", "𝟙[|rⱼ| ≤ δ]", "X")


@pytest.mark.parametrize("loss", [*texts(), *MODELS.values()], ids=[*texts(), *MODELS])
def test_the_evaluator_confirms_every_block(loss):
    confirm_hessian(read_loss(loss))


@pytest.mark.parametrize("loss", ["adaline", "logistic", "huber", "softmax", MODELS["curve"], MODELS["two variables"]])
def test_the_evaluator_confirms_every_row(loss):
    objective = read_loss(loss)
    confirm_rows(hessian(objective), objective.facts)


def test_among_many_parameters_a_block_that_is_plainly_zero_has_no_chain():
    objective = read_loss(r"f(a, b, c, \mathbf{w}) = a^2 b + c^2 + \|\mathbf{w}\|^2")
    assert len(chains(hessian(objective))) == 5  # four blocks, and the matrix form of the last
    confirm_hessian(objective)


def test_blocks_of_a_symmetric_matrix_are_those_of_its_symmetric_part():
    objective = read_loss(GAUSSIAN)
    mean, precision = objective.parameters
    body = substitute(objective.body, {precision.name: (precision + n.Transpose(precision)) / 2})
    for (p, q), block in zip(
        [(mean, mean), (mean, precision), (precision, precision)], hessian(objective).results, strict=True
    ):
        confirm(n.Derivative(n.Derivative(body, p), q), block, facts=objective.facts)


@pytest.mark.parametrize("seed", range(1, 9))
def test_random_losses(seed):
    confirm_hessian(formulas.objective(seed))
    confirm_hessian(Objective("f", (formulas.s, formulas.t), formulas.scalar(seed, kinks=True)))

from functools import cache, reduce

import pytest

from derive.calculus.derivation import Chain, Statement
from derive.calculus.gradient import gradient
from derive.calculus.hessian import hessian
from derive.calculus.narration import MOST_ROWS
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import definitions
from derive.formula.objective import Objective
from derive.formula.tree import names, walk
from derive.latex.loss.reading import read_loss
from derive.latex.printer import latex, text
from derive.losses import texts
from tests import formulas
from tests.calculus.confirm import assert_read, chains, confirm, confirm_gradient, confirm_rows
from tests.calculus.models import GAUSSIAN, MODELS, SKIP_CONNECTION

LOSSES = {name: name for name in texts()} | MODELS | {"Gaussian": GAUSSIAN, "skip connection": SKIP_CONNECTION}


@cache
def loss(name):
    return read_loss(LOSSES[name])


def rows(chain):
    return [(step.rule, text(step.formula)) for step in chain.steps]


def test_adaline_reads_like_a_textbook():
    by_entry, whole = chains(gradient(loss("adaline")))
    assert_read([by_entry.start], ["∂E/∂wₖ"])
    assert rows(by_entry)[1:] == [
        ("Constant multiple", "½ ∂/∂wₖ Σⱼ eⱼ²"),
        ("Sum rule", "½ Σⱼ ∂/∂wₖ eⱼ²"),
        ("Power and chain rule", "½ Σⱼ 2eⱼ ∂eⱼ/∂wₖ"),
        ("Simplify", "Σⱼ eⱼ ∂eⱼ/∂wₖ"),
        ("Definition of e", "Σⱼ eⱼ ∂/∂wₖ (dⱼ − w·xⱼ)"),
        ("Sum rule", "−Σⱼ eⱼ ∂/∂wₖ (w·xⱼ)"),
        ("Dot product written out", "−Σⱼ eⱼ ∂/∂wₖ Σᵢ wᵢ xⱼᵢ"),
        ("Derivative of an entry", "−Σⱼ eⱼ Σᵢ xⱼᵢ δᵢₖ"),
        ("The one surviving term", "−Σⱼ eⱼ xⱼₖ"),
    ]
    assert rows(whole) == [("Stack the entries", "−Σⱼ eⱼ xⱼ"), ("Matrix form", "−Xᵀe")]


def test_the_section_ends_with_the_learning_rule():
    update = gradient(loss("adaline")).blocks[-1]
    assert_read([update.formula, update.becomes], ["w", "w + η Xᵀe"])


def test_new_letters_avoid_the_authors():
    derivation = gradient(read_loss(r"E(\mathbf{w}) = \eta \sum_{i=1}^M (y_i - k \mathbf{w} \cdot \mathbf{x}_i)^2"))
    assert_read([chains(derivation)[0].start], ["∂E/∂wₗ"])
    assert "alpha" in names(derivation.blocks[-1].becomes)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ridge", ["Xᵀ(Xw − y) + λ w"]),
        ("lasso", ["Xᵀ(Xw − y) + λ sign(w)"]),
        ("logistic", ["Xᵀ(σ(z) − y)"]),
        ("poisson", ["Xᵀ(ŷ − y)"]),
        ("logcosh", ["−Xᵀ tanh(r)"]),
        ("softmax", ["(P − Y)ᵀX"]),
        ("soft labels", ["(P − Y)ᵀX"]),
        ("cross-entropy", ["Xᵀ(p − y)"]),
        ("likelihood", ["Xᵀ(p − y)"]),
        ("generalised least squares", ["2XᵀC(Xw − y)"]),
        ("factorisation", ["(UVᵀ − R)V", "(UVᵀ − R)ᵀU"]),
        ("Gaussian", ["−Λ Σⱼ (xⱼ − μ)", "½ Σⱼ (xⱼ − μ)(xⱼ − μ)ᵀ − (M/2) Λ⁻¹"]),
        ("Weibull", ["M log(s) + Σⱼ (xⱼ/s)ᵏ log(xⱼ/s)", "(k (M − Σⱼ (xⱼ/s)ᵏ))/s"]),
        ("Rayleigh", ["(2/(xᵀx))(Ax − ((xᵀAx)/(xᵀx)) x)"]),
        ("two-way table", ["(P − Y)𝟙", "Σᵢ (pᵢ − yᵢ)"]),
        ("group lasso", ["Xᵀ(XW − Y) + λ diag(g) W"]),
        ("focal", ["−Xᵀ(y ⊙ (1 − p)^(⊙γ) ⊙ (1 − p − γ log(p) ⊙ p))"]),
        ("unknown", ["∇f(x)"]),
    ],
)
def test_results_are_what_a_textbook_prints(name, expected):
    assert_read(gradient(loss(name)).results, expected)


def test_a_network_is_backpropagated_through_shared_error_signals():
    derivation = gradient(loss("mlp"))
    signals = [b.formula for b in derivation.blocks if isinstance(b, Statement) and not b.becomes]
    assert [signal.name for signal in signals] == ["delta_2", "delta_1"]
    assert signals[0] in definitions(signals[1])
    assert [list(definitions(result))[-1] for result in derivation.results[:2]] == [signals[1]] * 2
    assert_read([derivation.results[0]], ["(Δ⁽¹⁾)ᵀX"])


@pytest.mark.parametrize("name", LOSSES)
def test_the_evaluator_confirms_every_row_and_result(name):
    confirm_rows(gradient(loss(name)), loss(name).facts)
    if name != "Gaussian":
        confirm_gradient(loss(name))


@pytest.mark.parametrize("name", LOSSES)
def test_chains_are_short_and_clean_and_use_no_name_before_its_definition(name):
    objective = loss(name)
    known = {*definitions(objective.named), *objective.definitions}
    second = hessian(objective).blocks if len(objective.parameters) < 3 else ()
    for block in gradient(objective).blocks + second:
        if isinstance(block, Statement) and not block.becomes:
            assert block.formula.name not in names(*known, *objective.facts)
            known.add(block.formula)
        elif isinstance(block, Chain):
            assert len(block.steps) <= MOST_ROWS
            for formula in (step.formula for step in block.steps):
                assert known.issuperset(definitions(formula))
                assert all(len(part.index.name) == 1 for part in walk(formula) if isinstance(part, n.Binder))
            last = latex(block.result)
            assert "+ -" not in last and r"1 \cdot" not in last


def test_the_gradient_by_a_symmetric_matrix_is_the_symmetric_part():
    objective = read_loss(r"f(A) = \operatorname{tr}(A B A C); A = A^\top")
    free = n.Derivative(objective.body, objective.parameters[0])
    confirm((free + n.Transpose(free)) / 2, *gradient(objective).results, facts=objective.facts)


def test_a_minus_stays_outside_a_pair_of_equal_differences():
    objective = read_loss(
        r"f(S) = \sum_{j=1}^M (\mathbf{x}_j - \mathbf{m})^\top S^{-1} (\mathbf{x}_j - \mathbf{m}); S \succ 0"
    )
    assert_read(gradient(objective).results, ["−S⁻¹ Σⱼ (xⱼ − m)(xⱼ − m)ᵀS⁻¹"])


def test_a_name_that_is_needed_twice_is_differentiated_once():
    rules = [step.rule for step in gradient(loss("Gaussian process")).steps]
    assert sum("efinition of K" in rule for rule in rules) == 1


def test_no_name_is_introduced_for_a_form_that_is_not_shown():
    objective = read_loss(
        r"f(\mathbf{w}) = \sum_{j=1}^M \log(1 + (\mathbf{w} \cdot \mathbf{x}_j)^2) + \sum_{i=2}^N w_i w_{i-1}"
    )
    assert [block for block in gradient(objective).blocks if isinstance(block, Statement) and not block.becomes] == []


def test_a_chain_of_very_long_rows_has_few():
    nested = reduce(lambda inner, k: rf"\sin({k} y {inner} + x)", range(2, 7), "x")
    first, *_ = chains(hessian(read_loss(f"f(x, y) = {nested}")))
    assert 3 <= len(first.steps) < 6


def test_equal_objectives_keep_their_own_look():
    bold, arrow = (read_loss(rf"f({w}) = \|{w}\|^2") for w in (r"\mathbf{w}", r"\vec{w}"))
    assert gradient(bold) is gradient(bold)
    assert r"\vec" in latex(gradient(arrow).results[0])


@pytest.mark.parametrize("seed", range(24))
def test_random_losses(seed):
    confirm_gradient(formulas.objective(seed, kinks=seed % 4 == 0))


@pytest.mark.parametrize("seed", range(12))
def test_random_functions_of_a_matrix_and_a_vector(seed):
    confirm_gradient(Objective("f", (formulas.A, formulas.w), formulas.matrix_scalar(seed)))

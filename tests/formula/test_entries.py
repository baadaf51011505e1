import pytest

from derive.formula import nodes as n
from derive.formula.alpha_equivalence import kinds
from derive.formula.entries import entry, nest
from tests import formulas
from tests.calculus.confirm import confirm
from tests.formulas import A, B, s, u, w

INDICES = (n.Symbol("i"), n.Symbol("j"))


def confirm_entries(formula):
    indices = INDICES[: len(formula.shape)]
    confirm(formula, nest(n.Array, entry(formula, indices), indices, formula.shape))


@pytest.mark.parametrize("seed", range(15))
def test_random_arrays_and_scalars(seed):
    for formula in (formulas.matrix(seed), formulas.vector(seed), formulas.matrix_scalar(seed)):
        confirm_entries(formula)


@pytest.mark.parametrize(
    "formula",
    [
        n.Transpose(w) @ A,
        n.Grid(((A, w), (n.Transpose(u), s))),
        n.Grid(((s, n.ONE), (n.TWO, -s))),
        n.Diag(A @ B),
        n.Entry(A @ B, (None, n.TWO)),
        n.Norm(A, n.ONE) + n.Norm(w, n.Constant("infinity")) + n.Norm(w, n.lift(3)),
    ],
)
def test_rows_blocks_columns_and_norms(formula):
    confirm_entries(formula)


def test_no_index_is_named_like_a_size():
    tall = n.Symbol("X", (n.upto(n.Symbol("k")), n.upto(n.Symbol("l"))))
    confirm_entries(tall @ n.Inverse(n.Transpose(tall) @ tall) @ n.Transpose(tall) @ tall)


def test_nested_products_become_sums():
    assert kinds(entry(n.call("sin", n.Dot(w, A @ u)) + n.Trace(A))).isdisjoint((n.Dot, n.MatMul, n.Trace))

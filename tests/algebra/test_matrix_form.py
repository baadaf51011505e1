import pytest

from derive.algebra.simplify.matrix_form import matrix_form
from derive.formula import nodes as n
from derive.formula.entries import entry
from derive.latex.read import read
from tests import formulas
from tests.calculus.confirm import assert_read, confirm

INDICES = (n.Symbol("i"), n.Symbol("k"))
GIVEN = r"u, v \in \mathbb{R}^N; A, B \in \mathbb{R}^{N \times N}"


@pytest.mark.parametrize(
    ("latex", "rank", "expected"),
    [
        (r"\sum_{j=1}^N A_{ji} v_j", 1, "Aᵀv"),
        (r"\sum_{j=1}^N A_{ij} v_j B_{kj}", 2, "A diag(v) Bᵀ"),
        (r"u_i A_{ik} B_{ik}", 2, "diag(u) (A ⊙ B)"),
        (r"u_i v_k", 2, "uvᵀ"),
        (r"A_{ii} \sin u_i", 1, "sin(u) ⊙ diag(A)"),
        (r"\sum_{i=1}^N \sum_{j=1}^N A_{ij} B_{ji}", 0, "tr(AB)"),
        (r"\sum_{i=1}^N \sum_{j=1}^N u_i A_{ij} v_j", 0, "uᵀAv"),
    ],
)
def test_paths_cycles_and_diagonals(latex, rank, expected):
    formula = read(latex, GIVEN).formula
    form = matrix_form(formula, INDICES[:rank], (formulas.COLUMNS,) * rank)
    assert_read([form], [expected])


def test_a_shifted_index_has_no_matrix_form():
    shifted = n.Entry(formulas.w, (INDICES[0] - 1,))
    assert matrix_form(shifted, INDICES[:1], formulas.w.shape) is None


@pytest.mark.parametrize("seed", range(30))
def test_it_undoes_taking_entries(seed):
    for formula in (formulas.matrix(seed), formulas.vector(seed)):
        indices = INDICES[: len(formula.shape)]
        confirm(formula, matrix_form(entry(formula, indices), indices, formula.shape))

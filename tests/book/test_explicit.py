import pytest
import sympy as sp

from derivations.explicit import worked
from derive.errors import DeriveError
from derive.formula.symbolic import from_sympy, to_sympy
from derive.latex.read import read
from tests import formulas
from tests.calculus.confirm import confirm_rows

A, B = sp.Matrix([[1, 2, 0], [3, sp.Symbol("a"), -1]]), sp.Matrix([[2, 1], [0, -4], [5, 1]])
WRITTEN = f"A = {sp.latex(A, mat_delim='', mat_str='bmatrix')}; B = {sp.latex(B, mat_delim='', mat_str='bmatrix')}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A + A", A + A),
        ("A B", A * B),
        (r"3 A^\top - B", 3 * A.T - B),
        (r"(A B)^{-1}", (A * B).inv()),
        (r"\operatorname{tr}(B A) + 1", (B * A).trace() + 1),
    ],
)
def test_results_are_those_of_sympy(text, expected):
    derivation = worked(read(text, WRITTEN).formula)
    assert sp.Matrix([to_sympy(derivation.results[0]) - expected]).applyfunc(sp.cancel).is_zero_matrix
    confirm_rows(derivation)


def test_one_operation_a_step():
    rules = [step.rule for step in worked(2 * from_sympy(B) - from_sympy(B)).steps]
    assert rules == ["Multiply each entry", "Simplify", "Subtract entry by entry", "Simplify"]


def test_sizes_must_be_known():
    with pytest.raises(DeriveError, match="known size"):
        worked(formulas.A @ formulas.B)

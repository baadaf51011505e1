import pytest

from derive.algebra.normal import equal
from derive.analysis.facts import Facts
from derive.analysis.semidefinite import is_symmetric
from derive.analysis.signs import Signs
from derive.evaluate.numeric.symbol_domains import domains
from derive.formula import nodes as n
from tests.formulas import COLUMNS, A, B, X, s, t, u, w

GRAM = n.Transpose(A) @ n.Diag(w) @ A
I = n.Identity(COLUMNS)  # noqa: E741


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        (
            n.Has(A, "positive definite"),
            {"positive definite", "positive semidefinite", "symmetric", "invertible", "full rank"},
        ),
        (n.Has(A, "positive semidefinite"), {"positive semidefinite", "symmetric"}),
        (n.Has(A, "diagonal"), {"diagonal", "symmetric"}),
        (n.Has(A, "orthogonal"), {"orthogonal", "orthonormal columns", "invertible", "full rank"}),
        (n.Compare("=", A, n.Transpose(A)), {"symmetric"}),
        (n.Compare("=", n.Transpose(A), A), {"symmetric"}),
        (n.Compare("=", n.Transpose(A) @ A, I), {"orthonormal columns", "full rank"}),
        (n.Compare("=", A, n.Transpose(B)), set()),
    ],
)
def test_the_analysis_and_the_sampler_draw_the_same_conclusions(fact, expected):
    assert Facts([fact]).qualities == {(A, quality) for quality in expected}
    assert domains([A], [fact])["A"].qualities == expected
    assert all(Signs([fact]).holds(n.Has(A, quality)) for quality in expected)


def test_a_conjunction_is_taken_apart_but_a_disjunction_is_not():
    both = n.Has(A, "symmetric"), n.Has(B, "symmetric")
    assert Facts([n.Logic("and", both), both[0]]) == both
    assert not Facts([n.Logic("or", both)]).has(A, "symmetric")


def test_listed_values_and_ranges():
    facts = Facts([n.Member(s, (n.ZERO, n.ONE)), n.Member(s, (n.ZERO, n.ONE, n.TWO)), n.Member(t, COLUMNS)])
    assert facts.listed == {s: (n.ZERO, n.ONE)}
    assert facts.ranges == [(t, COLUMNS)]


@pytest.mark.parametrize(
    "matrix", [n.Inverse(s * GRAM + I), B + n.Transpose(B), GRAM * I, I / (1 + GRAM), n.Transpose(X) @ X, -GRAM / s]
)
def test_symmetry_follows_from_how_a_matrix_is_built(matrix):
    assert is_symmetric(matrix, [])


@pytest.mark.parametrize(
    "matrix",
    [
        GRAM + A,
        A @ A,
        GRAM @ n.Diag(u),
        w @ n.Transpose(u),
        A - n.Transpose(A),
        A + A + n.Transpose(A),
        GRAM * A,
        s * u,
    ],
)
def test_other_matrices_are_not_taken_for_symmetric(matrix):
    assert not is_symmetric(matrix, [])


@pytest.mark.parametrize(
    "fact", [n.Compare("=", A, n.Transpose(A)), n.Has(A, "positive definite"), n.Has(A, "diagonal")]
)
def test_every_user_of_symmetry_knows_every_way_to_state_it(fact):
    assert is_symmetric(n.Transpose(B) @ A @ B, [fact])
    assert Signs([fact]).holds(n.Compare(">=", n.Trace(A @ A), n.ZERO))
    assert equal(A @ u, n.Transpose(A) @ u, [fact])

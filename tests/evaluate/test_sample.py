import numpy as np
import pytest

from derive.evaluate.evaluator import Undefined, evaluate
from derive.formula import nodes as n
from tests.formulas import COLUMNS, A, B, M, N, X, s, t, u, w, y
from tests.points import samples


def points(*facts, formulas=(A, B, X, w, u, y, s, t), count=4):
    for point in samples(*formulas, facts=facts, count=count):
        yield {name: np.array(value, dtype=float) for name, value in point.items()}


def is_symmetric(a):
    return np.allclose(a, a.T)


QUALITIES = {
    "symmetric": is_symmetric,
    "positive definite": lambda a: is_symmetric(a) and np.linalg.eigvalsh(a).min() > 0,
    "positive semidefinite": lambda a: is_symmetric(a) and np.linalg.eigvalsh(a).min() > -1e-12,
    "diagonal": lambda a: np.allclose(a, np.diag(np.diag(a))),
    "invertible": lambda a: abs(np.linalg.det(a)) > 1e-9,
    "full rank": lambda a: np.linalg.matrix_rank(a) == len(a),
    "orthogonal": lambda a: np.allclose(a @ a.T, np.eye(len(a))),
    "orthonormal columns": lambda a: np.allclose(a.T @ a, np.eye(len(a))),
    "unit": lambda a: np.isclose(np.linalg.norm(a), 1),
}


@pytest.mark.parametrize("quality", QUALITIES)
def test_a_quality_of_a_symbol(quality):
    assert all(QUALITIES[quality](point["A"]) for point in points(n.Has(A, quality)))


@pytest.mark.parametrize("quality", QUALITIES)
def test_a_quality_of_a_defined_name(quality):
    fact = n.Has(n.Named("C", A + B), quality)
    assert all(QUALITIES[quality](point["A"] + point["B"]) for point in points(fact, count=2))


def test_sizes_are_distinct_and_at_least_three():
    assert all(3 <= point["M"] != point["N"] >= 3 for point in points(count=20))


def test_sizes_obey_facts_and_literal_indices():
    assert all(point["M"] < point["N"] for point in points(n.Compare("<", M, N)))
    assert all(point["M"] == 2 * point["N"] for point in points(n.Compare("=", M, 2 * N)))
    assert all(point["M"] > 50 for point in points(n.Compare(">", M, n.lift(50)), formulas=[y]))
    assert all(point["M"] > point["N"] for point in points(n.Has(X, "orthonormal columns")))
    assert all(point["N"] >= 9 for point in points(formulas=[n.Entry(w, (n.lift(9),))]))


def test_indices_and_labels_are_in_range():
    for point in points(formulas=[n.Entry(w, (n.Entry(y, (s,)),))], count=10):
        assert point["s"] in range(1, int(point["M"]) + 1)
        assert set(point["y"]) <= set(range(1, int(point["N"]) + 1))


def test_members_bounds_and_integers():
    narrow = n.Logic("and", (n.Compare(">", s, n.lift(99) / 100), n.Compare("<", s, n.ONE)))
    facts = n.Member(y, (n.lift(-1), n.ONE)), narrow, n.Has(t, "integer"), n.Compare(">", t, n.lift(40))
    for point in points(*facts, n.Compare(">", X @ w, n.ZERO)):
        assert set(point["y"]) <= {-1, 1}
        assert 0.99 < point["s"] < 1
        assert point["t"] > 40 and point["t"] % 1 == 0
        assert np.all(point["X"] @ point["w"] > 0)


def test_equations_are_met_to_high_precision():
    total = n.Sum(n.Entry(w, (s,)), s, COLUMNS)
    facts = n.Compare("=", total, n.ONE), n.Compare(">", w, n.ZERO), n.Compare("=", A @ w, t * w)
    for point in samples(A @ w, facts=facts):
        assert abs(evaluate(total - 1, point)) < 1e-50
        assert evaluate(n.Norm(A @ w - t * w, n.TWO), point) < 1e-50
        assert min(point["w"]) > 0


def test_impossible_facts_are_reported():
    with pytest.raises(Undefined, match="assumptions"):
        samples(s, facts=[n.Compare("<", s, t), n.Compare("<", t, s)], count=1)


def test_the_seed_chooses_the_points():
    assert samples(s) == samples(s) != samples(s, seed=1)

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from derivations.separability import MAX_POINTS, separability
from derive import check_text
from derive.errors import DeriveError, LimitError
from derive.render.markdown import markdown
from derive.render.outline import outline

SQUARE = list(product((-1, 1), repeat=2))


def is_separable(points, labels):
    """Whether the evidence, checked here in exact arithmetic, shows separation or overlap."""
    found = separability(points, labels)
    exact = np.array([[Fraction(str(x)) for x in point] for point in points])
    if found.separable:
        assert all((found.weights[0] + exact @ found.weights[1:]) * np.array(labels) > 0)
        return True
    for mixture, label in zip(found.certificate, (1, -1), strict=True):
        assert sum(mixture.values()) == 1
        assert all(share > 0 and labels[j] == label for j, share in mixture.items())
    above, below = (sum(share * exact[j] for j, share in mixture.items()) for mixture in found.certificate)
    assert list(above) == list(below)
    return False


@pytest.mark.parametrize(("inputs", "count"), [(1, 4), (2, 14), (3, 104)])
def test_counts_the_threshold_functions(inputs, count):
    corners = list(product((0, 1), repeat=inputs))
    assert sum(is_separable(corners, labels) for labels in product((-1, 1), repeat=len(corners))) == count


@pytest.mark.parametrize("seed", range(20))
def test_agrees_with_linear_programming(seed):
    rng = np.random.default_rng(seed)
    points, labels = rng.normal(size=(9, 1 + seed % 5)).round(2), rng.choice([-1, 1], 9)
    signed = labels[:, None] * np.column_stack([np.ones(9), points])
    feasible = linprog(np.zeros(signed.shape[1]), -signed, -np.ones(9), bounds=(None, None)).success
    assert is_separable(points, labels) == feasible


def test_and_gets_small_whole_weights():
    assert separability(SQUARE, [-1, -1, -1, 1]).weights == (-1, 1, 1)


def test_xor_gets_the_midpoints_of_the_diagonals():
    half = Fraction(1, 2)
    assert separability(SQUARE, [-1, 1, 1, -1]).certificate == ({1: half, 2: half}, {0: half, 3: half})


def test_tells_touching_from_nearly_touching():
    ends = [(0.1, 0.1), (0.3, 0.5)]
    assert not is_separable([*ends, (0.2, 0.3)], [1, 1, -1])
    assert is_separable([*ends, (0.2, Fraction(3, 10) + Fraction(1, 10**25))], [1, 1, -1])
    assert not is_separable([(2,), (2,)], [1, -1])


@pytest.mark.parametrize("labels", [[-1, -1, -1, 1], [-1, 1, 1, -1]])
def test_the_checker_confirms_each_step(labels):
    derivation = separability(SQUARE, labels).derivation
    counts = check_text(markdown(outline([derivation]))).counts
    assert counts["proved"] + counts["tested"] == len(derivation.steps)


@pytest.mark.parametrize(
    ("points", "labels", "message"),
    [
        ([], [], "some points"),
        ([1, 2], [1, -1], "rows of numbers"),
        ([[1], [1, 2]], [1, -1], "same number"),
        ([[1], [2]], [1], "one label"),
        ([[1], [2]], [0, 1], "1 or -1"),
        ([[1], [float("nan")]], [1, -1], "point 1 has the coordinate nan"),
        ([["1"]], [1], "not a finite number"),
    ],
)
def test_refuses_bad_input(points, labels, message):
    with pytest.raises(DeriveError, match=message):
        separability(points, labels)


@pytest.mark.parametrize("points", [[[0]] * (MAX_POINTS + 1), [[0] * 50], [[1e-300]]])
def test_refuses_input_past_the_limits(points):
    with pytest.raises(LimitError):
        separability(points, [1] * len(points))

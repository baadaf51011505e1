from random import Random

import pytest

from derive.calculus.gradient import gradient
from derive.calculus.reverse_accumulation import layers
from derive.calculus.trained_derivatives import gradient_arrays
from derive.formula import nodes as n
from derive.formula.objective import Objective
from derive.latex.loss.reading import read_loss
from tests.calculus.confirm import confirm, confirm_rows
from tests.formulas import COLUMNS, A, combination, s, u, w

i, k = n.Symbol("i"), n.Symbol("k")


def network(seed):
    """Names that each use the parameters and any of the names before them, and a loss that may use them all."""
    random = Random(seed)
    vectors = [w, u]

    def leaf():
        own, other = (n.Entry(random.choice(vectors), (index,)) for index in (i, k))
        where = random.choice((None, n.Compare("!=", k, i)))
        return random.choice((own, own, s * own, n.Sum(n.Entry(A, (i, k)) * other, k, COLUMNS, where)))

    for name in "abc":
        vectors.append(n.Named(name, n.Array(combination(random, 1, leaf), i, COLUMNS)))
    body = n.Sum(n.call("sin", n.Entry(vectors[-1], (i,))) * combination(random, 1, leaf), i, COLUMNS)
    return Objective("L", (w, A, s), body)


@pytest.mark.parametrize("seed", range(6))
def test_random_networks_with_skipped_layers(seed):
    confirm_rows(gradient(network(seed)))


@pytest.mark.parametrize("seed", range(6))
def test_the_trained_gradient_of_random_networks(seed):
    objective = network(seed)
    for parameter, result in zip(objective.parameters, gradient_arrays(objective), strict=True):
        confirm(n.Derivative(objective.body, parameter), result)


def test_only_layers_or_many_parameters_are_worth_going_back_through():
    assert [named.name for named in layers(read_loss("mlp"))] == ["a", "h", "y_hat"]
    assert layers(read_loss("logistic")) == []

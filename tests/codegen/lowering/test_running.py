"""Sums over risk sets are found by sorting, and agree with sums over all pairs."""

import operator
import tracemalloc

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from derive import Loss
from derive.codegen.export import export

pytestmark = pytest.mark.filterwarnings("error")

SCORE = r"z_j = \mathbf{w} \cdot \mathbf{x}_j"
COX = [
    rf"L(\mathbf{{w}}) = \sum_i d_i (\log \sum_{{j: t_j \geq t_i}} e^{{z_j}} - z_i); {SCORE}",
    rf"L(\mathbf{{w}}) = -\sum_{{i: d_i = 1}} \log \frac{{e^{{z_i}}}}{{\sum_j [t_i \leq t_j] e^{{z_j}}}}; {SCORE}",
]


def patients(count, width=2):
    random = np.random.default_rng(0)
    return {"x": random.normal(size=(count, width)), "t": random.integers(9, size=count), "d": np.arange(count) % 3 > 0}


def by_pairs(w, x, t, d):
    scores = np.where(t >= t[:, None], x @ w, -np.inf)
    shares = softmax(scores, axis=1)
    means = shares @ x
    hessian = x.T * (d @ shares) @ x - means.T * d @ means
    return d @ (logsumexp(scores, axis=1) - x @ w), d @ (means - x), hessian


@pytest.mark.parametrize("text", COX)
def test_cox_loss_with_ties_and_scores_far_apart(text):
    data, module = patients(30), {}
    loss = Loss(text)
    trainer = loss.compile(**data)
    exec(export(loss.objective), module)
    for scale in (1, 200, -2000):
        w = scale * np.array([1, -0.5])
        for name, expected in zip(("value", "gradient", "hessian"), by_pairs(w, **data), strict=True):
            np.testing.assert_allclose(getattr(trainer, name)(w), expected, atol=1e-9)
            np.testing.assert_allclose(module[name](w, **data), expected, atol=1e-9)


@pytest.mark.parametrize(("sign", "holds"), [("<", operator.lt), (r"\leq", operator.le), (">", operator.gt)])
def test_sets_may_be_empty(sign, holds):
    t, u, y = np.array([2, 1, 2, 3]), np.array([0, 2, 2, 5]), np.array([1.0, -2, 4, 8])
    trainer = Loss(rf"L(a) = \sum_i (a - \sum_{{j: t_j {sign} u_i}} y_j)^2").compile(t=t, u=u, y=y)
    assert trainer.value(1) == pytest.approx(((1 - holds(t, u[:, None]) @ y) ** 2).sum())


@pytest.mark.parametrize("text", COX)
def test_no_array_holds_all_pairs_or_a_matrix_for_each_row(text):
    trainer, w = Loss(text).compile(**patients(1000, 20)), np.ones(20)
    trainer.hessian(w), trainer.gradient(w)
    tracemalloc.start()
    trainer.hessian(w), trainer.gradient(w)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**21

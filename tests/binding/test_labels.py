"""Labels count by one rule in every notation and on every path, and no class is invented or lost."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from derive import DeriveError, Loss, Model
from derive.codegen.export import export
from derive.estimators import LossRegressor

EFFECTS = [
    r"\mu_{g_j}",
    r"\sum_{k=1}^K \mathbf{1}[g_j = k] \mu_k",
    r"\sum_{k=1}^K \delta_{k, g_j} \mu_k",
    r"\sum_{k=1}^K (1 - \mathbf{1}[k \neq g_j]) \mu_k",
    r"\sum_{k=1}^K m(g_j, k) \mu_k; m(u, v) = \mathbf{1}[u = v]",
]
DECLARED = r"; g_j \in \{1, \dots, K\}"
PAIRS = r"L(s) = \sum_m \log(1 + e^{s_{b_m} - s_{a_m}})"


def means(effect=EFFECTS[0], rest=""):
    return rf"L(\mu) = \sum_j (y_j - \hat{{y}}_j)^2; \hat{{y}}_j = {effect}{rest}"


def exported(loss):
    namespace = {}
    exec(export(Loss(loss).objective), namespace)
    return namespace


@pytest.mark.parametrize("declaration", ["", DECLARED])
@pytest.mark.parametrize("effect", EFFECTS)
def test_group_means_from_either_origin(effect, declaration):
    random, loss = np.random.default_rng(len(effect)), means(effect, declaration)
    module = exported(loss)
    for origin in (0, 1, 0, 1):
        count = random.integers(3, 7)
        groups, y = random.permutation(np.arange(20) % count), random.normal(size=20)
        expected = np.bincount(groups, y) / np.bincount(groups)
        size = {"K": count} if "K" in loss and random.random() < 0.5 else {}
        trainer, labels = Loss(loss).compile(y=y, g=groups + origin, **size), groups + origin
        params = trainer.fit().params
        assert_allclose(params["mu"], expected, atol=1e-6)
        assert_allclose(module["train"](g=labels, y=y, **size), expected, atol=1e-5)
        assert module["value"](expected, g=labels, y=y) == pytest.approx(((y - expected[groups]) ** 2).sum())
        assert_allclose(trainer.evaluate("y_hat", params, g=[1 + origin]), expected[1], atol=1e-6)
        model = Model.train(loss, None, y, bind={"g": labels}, constants=size)
        assert_allclose(model.predict(g=[1 + origin]), expected[1], atol=1e-6)
        for outside in (origin - 1, origin + count):
            with pytest.raises(DeriveError, match=f"g is {outside} in row 0"):
                model.predict(g=[outside])


@pytest.mark.parametrize("effect", EFFECTS[:2])
def test_where_both_origins_fit_the_error_asks(effect):
    loss, data, mu = means(effect, DECLARED), {"y": [0, 0], "g": [1, 2]}, np.array([1, 2, 3])
    with pytest.raises(DeriveError, match=r"may count from 0 or from 1.*labels_from=0"):
        Loss(loss).compile(**data, K=3)
    with pytest.raises(ValueError, match="say which with labels_from"):
        exported(loss)["value"](mu, **data)
    for origin, expected in ((0, 4 + 9), (1, 1 + 4)):
        assert Loss(loss).compile(**data, K=3, labels_from=origin).value(mu) == expected
        assert exported(loss)["value"](mu, **data, labels_from=origin) == expected


def test_labels_of_one_range_share_their_origin_and_size():
    expected = np.log1p(np.exp([2 - 1, 4 - 2])).sum()
    for origin in (0, 1):
        trainer = Loss(PAIRS).compile(a=np.add([0, 1], origin), b=np.add([1, 2], origin))
        assert trainer.binding.layout.shapes == {"s": (3,)}
        assert trainer.value([1, 2, 4]) == pytest.approx(expected)


def test_a_label_that_is_compared_with_another_counts_as_that_does():
    loss = Loss(r"L(\mu) = \sum_j \mathbf{1}[g_j = h_j] \mu_{g_j}")
    assert loss.compile(g=[0, 1, 1], h=[0, 1, 0]).value([1, 10]) == 11


def test_data_that_are_ordered_against_an_index():
    steps = r"\sum_{k=1}^K \mathbf{1}[g_j \geq k] \mu_k"
    assert Loss(means(steps)).compile(y=[0, 0, 0], g=[0, 1.5, 7], K=2).value([1, 2]) == 1 + 9
    assert Loss(means(steps, DECLARED)).compile(y=[0, 0], g=[0, 1]).value([1, 2]) == 1 + 9


def test_a_baseline_class():
    dummies = r"\sum_{k=2}^K \mathbf{1}[g_j = k] \mu_k"
    assert Loss(means(dummies)).compile(y=[0, 0, 0], g=[1, 2, 3]).value([9, 2, 3]) == 13
    assert Loss(means(dummies, DECLARED)).compile(y=[0, 0, 0], g=[0, 1, 2]).value([9, 2, 3]) == 13
    assert Loss(means(EFFECTS[1], r"; g_j \in \{0, 1, 2\}")).compile(y=[0, 0, 0], g=[0, 1, 2], K=2).value([2, 3]) == 13


@pytest.mark.parametrize(
    ("loss", "data", "message"),
    [
        (means(r"\sum_{k=1}^{K-1} \mathbf{1}[g_j = k] \mu_k"), {"g": [0, 1, 2]}, "declare its range"),
        (means(EFFECTS[1]), {"g": [0, 1, 2], "K": 2}, "g is 2 in row 2.* from 0 to 1"),
        (means(EFFECTS[1]), {"g": [1, 2, 3], "K": 2}, "g is 3 in row 2.* from 1 to 2"),
        (means(r"\sum_{k=1}^{K-1} \mathbf{1}[g_j > k] \mu_k"), {"g": [0, 1, 2], "K": 3}, "declare its range"),
        (means(rest=r"; g_j \in \{0, \dots, K - 1\}"), {"g": [1, 2, 3]}, "may count from 0 or from 1"),
        (means(), {"g": [-1, 1, 2]}, "g is -1 in row 0"),
        (means(), {"g": [0, 1, 2], "labels_from": 1}, "g is 0 in row 0"),
        (means(), {"g": [0, 1, 2], "labels_from": 0.5}, "must be a whole number"),
        (means(), {"g": [0, 1, 2], "labels_from": {"y": 0}}, "names y, but the labels are g"),
        ("ridge", {"x": [1, 2, 3], "labels_from": 0}, "no data of this loss is an index"),
    ],
)
def test_labels_that_do_not_fit(loss, data, message):
    with pytest.raises(DeriveError, match=message):
        Loss(loss).compile(y=[1, 2, 3], **data)


def test_an_unseen_group_is_refused_unless_a_penalty_determines_it():
    penalised = r"L(\mu) = \sum_j (y_j - \hat{y}_j)^2 + \lambda \|\mu\|^2; \hat{y}_j = \mu_{g_j}"
    data = {"y": [2, 6], "g": [1, 3]}
    trainer = Loss(penalised).compile(**data, lambda_=1)
    assert_allclose(trainer.evaluate("y_hat", trainer.fit().params, g=[2, 3]), [0, 3], atol=1e-6)
    for trainer in (Loss(penalised).compile(**data, lambda_=0), *(Loss(means(e)).compile(**data) for e in EFFECTS[:2])):
        with pytest.raises(DeriveError, match=r"g is 2 in row 1.*no training row"):
            trainer.evaluate("y_hat", {"mu": [2, 0, 6]}, g=[3, 2])


def test_a_group_of_weight_zero_is_unseen_and_a_refit_keeps_origin_and_groups():
    first = Model.train(means(), None, [1, 2, 3], bind={"g": [0, 1, 2]}, sample_weight=[1, 1, 0])
    with pytest.raises(DeriveError, match="no training row"):
        first.predict(g=[2])
    second = Model.train(means(), None, [5, 7], bind={"g": [1, 2]}, start=first)
    assert_allclose(second.predict(g=[0, 1, 2]), [1, 5, 7], atol=1e-6)


def test_a_bound_label_is_numbered_as_the_target_of_its_range():
    loss = r"L(T) = \sum_j (\log \sum_{k=1}^K e^{T_{p_j, k}} - T_{p_j, y_j}) + \|T\|_F^2; T \in \mathbb{R}^{K \times K}"
    model = Model.train(loss, None, [0, 1, 2], bind={"p": [1, 2, 2]})
    assert_allclose(model.params["T"][0], 0, atol=1e-6)
    assert model.params["T"][1].argmax() == 0


def test_finding_the_groups_does_not_read_the_features():
    x = da.from_array(np.eye(3).repeat(2, axis=0), (3, 3)).map_blocks(sparse.csr_matrix)
    assert Model.train("softmax", x, [0, 1, 1, 2, 2, 0], epochs=1).groups == {}


def test_a_model_invents_no_class():
    with pytest.raises(DeriveError, match="3 classes, and the target only 2"):
        Model.train("softmax", [[1], [2]], [1, 3], constants={"K": 3})


@pytest.mark.parametrize(
    "loss",
    [
        r"L(w) = \sum_j \max(0, 1 - y_j w^\top x_j) + \|w\|^2",
        r"L(w, b) = \frac{1}{n} \sum_{i=1}^n \log(1 + \exp(-y_i (w \cdot x_i + b)))",
        r"L(w) = \sum_j e^{-m_j}; m_j = \sum_k y_j w_k x_{jk}",
        r"L(w) = \|\mathbf{1} - y \odot (X w)\|^2",
    ],
)
def test_a_margin_loss_takes_any_two_values_as_minus_one_and_one(loss):
    random = np.random.default_rng(len(loss))
    x = random.normal(size=(40, 2))
    is_high = x[:, 0] + random.normal(size=40) > 0
    signed = Model.train(loss, x, 2 * is_high - 1)
    for values in ([0, 1], [1, 2], [0.0, 1.0]):
        model = Model.train(loss, x, np.take(values, is_high))
        assert_allclose(model.params["w"], signed.params["w"])
        assert model.predict([[-9, 0], [9, 0]]).tolist() == values
    with pytest.raises(DeriveError, match="needs a classifier"):
        LossRegressor(loss).fit(x, is_high * 1)


def test_a_margin_loss_that_is_written_for_zero_and_one():
    x, y = np.arange(8.0), [0, 0, 1, 0, 1, 0, 1, 1]
    models = [Model.train(rf"L(w) = \sum_j e^{{-{sign} w^\top x_j}}", x, y) for sign in ("y_j", "(2 y_j - 1)")]
    assert [model.coding.codes for model in models] == [(-1, 1), (0, 1)]
    assert_allclose(*(model.decision_function(x) for model in models))


def test_a_continuous_target_may_multiply_the_score():
    returns = np.random.default_rng(0).normal(size=20)
    assert Model.train(r"L(w) = \sum_j e^{-y_j w^\top x_j}", np.arange(20.0), returns).labels is None

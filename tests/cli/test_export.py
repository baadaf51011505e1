"""The exported module runs without derive, and agrees with the trainer."""

import ast
import runpy
import subprocess
import sys

import numpy as np
import pytest

from derive import Loss
from derive.cli import main
from derive.codegen.export.python import docstring

pytestmark = pytest.mark.filterwarnings("error")
random = np.random.default_rng(0)
X = random.normal(size=(30, 3))
Y = X @ [1, -1, 0] + 2 * random.normal(size=30)
GAUSSIAN = r"L(\mu, P) = \sum_{j=1}^M (x_j - \mu)^\top P (x_j - \mu) - M \log \det P; P \succ 0"


@pytest.fixture
def exported(tmp_path):
    def export(loss):
        assert main(["export", loss, "-o", str(tmp_path / "trainer.py")]) == 0
        return runpy.run_path(str(tmp_path / "trainer.py"))

    return export


@pytest.mark.parametrize(
    ("loss", "data", "start"),
    [
        ("logistic", {"x": X * [100, 1, 0.01], "y": 1.0 * (Y > 0)}, None),
        ("lasso", {"x": X, "y": Y, "lambda_": 15}, None),
        ("hinge", {"x": X, "y": np.sign(Y)}, None),
        ("softmax", {"x": X, "y": np.arange(30) % 3}, None),
        (GAUSSIAN, {"x": X}, (np.zeros(3), np.eye(3))),
        (r"L(w) = \sum_{j=1}^M (y_j - w_0 - \sum_{k=1}^N w_k x_{jk})^2", {"x": X, "y": Y}, None),
        (r"f(x) = \log \cosh(x - 2)", {}, None),
    ],
)
def test_it_agrees_with_the_trainer(exported, loss, data, start):
    module, trainer = exported(loss), Loss(loss).compile(**data)
    fit = trainer.fit()
    point = [part + 0.01 for part in fit.params.values()]
    for name in ("value", "gradient", "hessian"):
        found, expected = module[name](*point, **data), getattr(trainer, name)(*point)
        for mine, theirs in zip(found, expected, strict=True) if isinstance(found, tuple) else [(found, expected)]:
            np.testing.assert_allclose(mine * 1.0, theirs, rtol=1e-9, atol=1e-11, strict=True)
    trained = module["train"](**data, start=start)
    assert trainer.value(*trained if len(point) > 1 else [trained]) == pytest.approx(fit.value, rel=1e-9)


def test_it_runs_where_derive_cannot_be_imported(exported, tmp_path):
    exported("mlp")
    script = (
        "import sys; sys.modules['derive'] = sys.modules['sympy'] = None; import numpy as np, trainer;"
        "x, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0], [1], [1], [0]]);"
        "found = trainer.train(x, y, H=4); print(trainer.value(*found, x, y), len(trainer.hessian(*found, x, y)))"
    )
    value, size = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert (float(value), size) == (pytest.approx(0), "17")


def test_training_stops_soon_after_the_minimum(exported):
    train, calls = exported("adaline")["train"], []
    value = train.__globals__["value"]
    train.__globals__["value"] = lambda *arguments: calls.append(1) or value(*arguments)
    np.testing.assert_allclose(train(X, Y), np.linalg.lstsq(X, Y)[0])
    assert len(calls) < 50


def test_small_integers_and_lists_count_as_floats(exported):
    module, x = exported("adaline"), np.full((3, 1), 200, dtype=np.uint8)
    assert module["hessian"]([0], x, [1, 1, 1]) == [[3 * 200**2]]
    assert module["train"](x.tolist(), [1, 1, 1]) == pytest.approx([1 / 200])


def test_distances_bring_their_import(exported):
    module = exported(r"L(c) = \sum_{j=1}^M \sum_{i=1}^K \exp(-\sum_{k=1}^N (x_{jk} - c_{ik})^2)")
    assert module["value"](X[:2], X) == pytest.approx(np.exp(-((X[:, None] - X[:2]) ** 2).sum(axis=2)).sum())


def test_it_warns_when_there_is_no_minimum(exported):
    with pytest.warns(UserWarning, match="without bound"):
        exported("f(x) = 3x")["train"]()


def test_the_formulas_stand_in_the_docstrings(exported):
    assert "eⱼ = dⱼ − w·xⱼ" in exported("adaline")["gradient"].__doc__


def test_text_cannot_leave_a_docstring():
    text = '""" + str(1 / 0) + """ \\'
    assert ast.literal_eval(docstring([text])) == text

"""The derivatives that are trained equal those that are shown, and need no narration."""

import subprocess
import sys

import pytest

from derive.calculus.gradient import gradient
from derive.calculus.hessian import hessian
from derive.calculus.trained_derivatives import gradient_arrays, hessian_arrays
from derive.latex.loss.reading import read_loss
from tests.calculus.confirm import confirm
from tests.calculus.models import GAUSSIAN, MODELS

LOSSES = {**MODELS, "Gaussian": GAUSSIAN, "network": "mlp", "softmax": "softmax"}


@pytest.mark.parametrize("name", LOSSES)
def test_they_equal_the_shown_results(name):
    objective = read_loss(LOSSES[name])
    shown = (*gradient(objective).results, *hessian(objective).results)
    for expected, found in zip(shown, (*gradient_arrays(objective), *hessian_arrays(objective)), strict=True):
        if found != expected:
            confirm(expected, found, facts=objective.facts)


def test_training_imports_no_narration():
    code = r"""
import sys, derive
trainer = derive.Loss(r"L(a, b) = \sum_j (y_j - a e^{b x_j})^2").compile(x=[0, 1, 2], y=[1, 2, 4])
trainer.fit(), trainer.hessian(1, 1)
assert "derive.calculus.trained_derivatives" in sys.modules and "derive.calculus.narration" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

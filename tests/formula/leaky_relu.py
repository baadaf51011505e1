"""Add one record to the table of functions, and use the function everywhere. `test_functions` runs this script.

It needs a process of its own, since the reader takes its vocabulary from the table when it is imported.
"""

import numpy as np
import pytest
import sympy as sp

import derive
from derive.formula.functions import FUNCTIONS, Elementary, Pieces
from derive.formula.nodes import ZERO, Compare, Indicator, call

FUNCTIONS["leaky"] = Elementary(
    "leaky", ("leaky",), lambda z: max(z, z / 4), lambda z: sp.Max(z, z / 4),
    lambda z: ((1 + 3 * Indicator(Compare(">", z, ZERO))) / 4,), slope="increasing", curvature="convex",
    kink=lambda z: z, pieces=lambda z: Pieces(z, z / 4, ZERO), expansion=lambda z: call("max", z, z / 4),
)  # fmt: skip


def loss(text):
    return derive.Loss(text.replace("leaky", r"\operatorname{leaky}"))


def verdict(claim):
    (checked,) = derive.check_text(f"$${claim}$$".replace("leaky", r"\operatorname{leaky}")).claims
    return checked.verdict


# It parses, prints and differentiates.
square = loss("f(x) = leaky(x)^2")
assert "leaky(x)" in str(square)
assert [square.gradient([x]).result.to_sympy() for x in (3, -8)] == [6, -1]

# The evaluator refutes a claim about it, and the normal form proves one.
assert verdict("leaky(x) + leaky(-x) = |x|") == "wrong"
assert verdict("leaky(x) - leaky(-x) = 5x/4") == "proved"

# Convexity follows from its curvature, or else from its pieces.
assert loss(r"f(x, y) = leaky(x^2 + y)").convexity().verdict == "convex"
assert square.convexity().strict
assert square.classify([0]).kind == "minimum"

# It compiles. leaky(r) − r/2 is the loss of the quantile 1/3, whose minimum lies at a kink.
y = np.array([1.0, 2, 4, 8, 16, 32, 64])
trainer = loss(r"L(m) = \sum_{j=1}^M (leaky(m - y_j) - (m - y_j)/2)").compile(y=y)
assert trainer.value(0) == pytest.approx(y.sum() / 4)
assert trainer.gradient(3) == pytest.approx(2 / 2 - 5 / 4)
fit = trainer.fit()
assert fit.converged and fit.params["m"] == pytest.approx(4)

# Inside another function the kink has to be smoothed.
fit = loss(r"f(a, b) = e^{leaky(a - b) - (a - b)/2} + (a + b - 2)^2").compile().fit()
assert fit.converged and [fit.params["a"], fit.params["b"]] == pytest.approx([1, 1], abs=1e-5)

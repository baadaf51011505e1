"""Every pass handles every type of node: it gives the right result, or it is listed here as refusing that node."""

import numpy as np
import pytest
import sympy as sp

from derive import DeriveError
from derive.algebra.normal import equal
from derive.algebra.simplify import simplify
from derive.algebra.tidy import tidy
from derive.analysis.signs import Signs
from derive.calculus.differentiate import derivative
from derive.codegen.calculator import computed
from derive.evaluate.evaluator import evaluate
from derive.formula import nodes as n
from derive.formula.entries import entry
from derive.formula.serialization import deserialize, serialize
from derive.formula.symbolic import to_sympy
from derive.formula.tree import substitute, walk
from derive.latex.printer import latex, text
from tests.nodes import HOLDING, POINT, t


def value(formula, **changes):
    return float(evaluate(formula, POINT | changes))


def keeps_the_value(rewrite):
    return lambda formula: value(rewrite(formula)) == pytest.approx(value(formula))


def differentiates(formula):
    quotient = (value(formula, t=0.75 + 1e-5) - value(formula, t=0.75 - 1e-5)) / 2e-5
    return value(derivative(formula, t)) == pytest.approx(quotient, rel=1e-6)


def normalises(formula):
    if not equal(formula + formula, 2 * formula):
        raise DeriveError("no proof was found")
    return not equal(formula, formula + 1)


def bounds(formula):
    return not Signs().is_always(formula, "<" if value(formula) > 0 else ">")


PASSES = {
    "print": lambda formula: latex(formula) and text(formula),
    "serialize": lambda formula: deserialize(serialize(formula), n.Formula) == formula,
    "substitute": lambda formula: value(substitute(formula, {"t": t / 2}), t=1.5) == pytest.approx(value(formula)),
    "entries": keeps_the_value(entry),
    "tidy": keeps_the_value(tidy),
    "simplify": keeps_the_value(simplify),
    "normal form": normalises,
    "signs": bounds,
    "differentiate": differentiates,
    "sympy": lambda formula: isinstance(to_sympy(formula), sp.Basic),
    "compile": lambda formula: np.isclose(computed(formula, POINT), value(formula)),
}
REFUSED = {
    "normal form": {n.Apply, n.Has},  # the sample of `Apply` is a derivative, which is worked out first
    "differentiate": {n.Opaque, n.Limit},
    "sympy": {n.Maximum, n.Minimum, n.Opaque, n.Has, n.Expectation},
    "compile": {n.Has, n.Limit, n.Integral, n.Expectation},
}


def subclasses(kind):
    return {kind} | {each for child in kind.__subclasses__() for each in subclasses(child)}


def test_there_is_a_sample_of_every_node():
    kinds = {kind for kind in subclasses(n.Formula) if kind.__module__ == n.__name__} - {n.Formula, n.Binder}
    assert HOLDING.keys() == kinds
    assert all(kind in map(type, walk(formula)) for kind, formula in HOLDING.items())


@pytest.mark.parametrize("kind", HOLDING, ids=lambda kind: kind.__name__)
@pytest.mark.parametrize("name", PASSES)
def test_a_pass_handles_a_node(name, kind):
    if kind in REFUSED.get(name, ()):
        with pytest.raises(DeriveError):
            PASSES[name](HOLDING[kind])
    else:
        assert PASSES[name](HOLDING[kind])

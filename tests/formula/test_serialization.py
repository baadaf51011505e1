"""Every formula survives JSON, and malformed rows are refused."""

import json
from dataclasses import fields, is_dataclass
from fractions import Fraction

import pytest

from derive import DeriveError, losses
from derive.formula import nodes as n
from derive.formula.objective import Objective
from derive.formula.serialization import FORMULAS, deserialize, serialize
from derive.formula.tree import walk
from derive.latex.loss.reading import read_loss

AXIS = n.upto(n.Symbol("N"))
t, j = n.Symbol("t", look=n.Look(r"\theta", "hat", "1", "(2)", "mathbf", True)), n.Symbol("j")
v, A = n.Symbol("v", (AXIS,)), n.Symbol("A", (AXIS, AXIS))
TEST, TERM = n.Compare("!=", j, n.TWO), n.Entry(v, (j,))
SAMPLES = [
    n.Number(Fraction(-(10**30), 7), 3), n.Constant("pi"), n.Named("e", t - 1, n.Look("e")), t * t / 2, t**2,
    n.Apply(n.Function("f", (t,), n.call("max", t, 0)), (j,)),
    n.Apply(n.Function("g", (v,), None, (AXIS,)), (v,), (0,)),
    n.Entry(A, (None, j)), n.Sum(TERM, j, AXIS, TEST), n.Product(TERM, j, AXIS), n.Maximum(TERM, j, AXIS),
    n.Minimum(TERM, j, AXIS), n.Array(TERM, j, AXIS), n.Delta(j, n.ONE), n.Grid(((t, j), (j, t))),
    n.Filled(t, (AXIS,)), n.Identity(AXIS), A @ v, n.Dot(v, v), n.Transpose(A), n.Inverse(A), n.Trace(A), n.Det(A),
    n.Diag(v), n.Norm(v, n.ONE), n.Opaque("rank", (A,), ()), n.Logic("or", (TEST, TEST)), n.Member(v, AXIS),
    n.Member(v, (n.ZERO, n.ONE)), n.Has(A, "symmetric"), n.Indicator(TEST), n.Cases((t, j), (TEST,)),
    n.Derivative(t**2, t), n.At(t, (t,), (j,)), n.Limit(t, t, n.ZERO, "+"), n.Integral(t, t, n.ZERO, n.ONE),
    n.Expectation(t, (t,)),
]  # fmt: skip


def every_field(value):
    """Equality ignores looks and decimal places."""
    if is_dataclass(value):
        return type(value), [every_field(getattr(value, field.name)) for field in fields(value)]
    return tuple(map(every_field, value)) if isinstance(value, tuple) else value


def subclasses(kind):
    return {kind} | {each for child in kind.__subclasses__() for each in subclasses(child)}


def test_the_vocabulary_and_the_samples_cover_every_node_and_field():
    formulas = {kind for kind in subclasses(n.Formula) if kind.__module__ == n.__name__} - {n.Formula, n.Binder}
    assert {type(part) for part in walk(*SAMPLES)} == formulas
    for kind, names in FORMULAS.values():
        assert set(names.split()) == {field.name for field in fields(kind)}


@pytest.mark.parametrize("value", [*SAMPLES, *map(read_loss, losses.texts())], ids=lambda value: type(value).__name__)
def test_round_trip(value):
    rows = json.loads(json.dumps(serialize(value)))
    assert every_field(deserialize(rows, type(value))) == every_field(value)


def test_a_shared_subtree_is_stored_once():
    formula = n.Symbol("t")
    for _ in range(100):
        formula = n.Div(formula, formula)
    assert serialize(formula) == [["symbol", "t", [], None], *(["divide", k, k] for k in range(100))]


@pytest.mark.parametrize(
    "row",
    [
        5, [], [["add"]], ["Symbol", "t", [], None], ["negate"], ["negate", 1], ["negate", -1], ["negate", False],
        ["negate", None], ["add", 0], ["number", [1, 0], 0], ["number", [1], 0], ["number", 0.5, 0],
        ["call", "open", [0]], ["call", "exp", [0, 0]], ["entry", 0, [0]], ["identity", 0], ["matrix product", []],
        ["cases", [0], [0, 0]], ["symbol", 5, [], None], ["block matrix", [[]]], ["constant", "tau"],
    ],
    ids=str,
)  # fmt: skip
def test_a_malformed_row(row):
    with pytest.raises(DeriveError, match="node 1 of the formulas is malformed"):
        deserialize([["symbol", "t", [], None], row], n.Formula)


@pytest.mark.parametrize("rows", [[], serialize(t)])
def test_the_last_row_is_of_the_expected_class(rows):
    with pytest.raises(DeriveError, match="last node"):
        deserialize(rows, Objective)

from pathlib import Path
from random import Random

import pytest

from derive.algebra.normal import equal
from derive.calculus.differentiate import derivative, work_out
from derive.evaluate.compare import weigh
from derive.evaluate.evaluator import Undefined, evaluate
from derive.formula import nodes as n
from derive.formula.entries import entry
from derive.formula.tree import transform
from derive.latex.read import read
from tests import formulas

# Each row: a claim and, after " | ", what is given.
TRUE, FALSE = (
    (Path(__file__).parent / "claims" / name).read_text() for name in ("identities.txt", "near_identities.txt")
)


def claim_of(row):
    text, _, given = row.partition(" | ")
    reading = read(text, given)
    return reading.formula, reading.facts


def proves(row):
    claim, facts = claim_of(row)
    left, right = (steps[-1].formula if (steps := work_out(side)) else side for side in (claim.left, claim.right))
    return equal(left, right, facts)


@pytest.mark.parametrize("row", TRUE.splitlines())
def test_identities_are_proved(row):
    assert proves(row)


@pytest.mark.parametrize("row", FALSE.splitlines())
def test_near_identities_are_not_proved(row):
    assert not proves(row)


@pytest.mark.parametrize("seed", range(20))
def test_matrix_and_index_style_agree(seed):
    formula = formulas.matrix_scalar(seed)
    assert equal(formula, entry(formula))


@pytest.mark.parametrize("seed", range(15))
def test_mixed_partials_commute(seed):
    f, s, t = formulas.scalar(seed, 2), formulas.s, formulas.t
    assert equal(derivative(derivative(f, s), t), derivative(derivative(f, t), s))


def mutated(formula, random):
    """A small change that may or may not keep the value."""

    def change(part):
        if random.random() > 0.25:
            return part
        match part:
            case n.MatMul(factors):
                return n.MatMul(factors[::-1]) if len({factor.shape for factor in factors}) == 1 else part
            case n.Symbol("A" | "B"):
                return n.Transpose(part)
            case n.Entry(n.Symbol("A") as base, indices):
                return n.Entry(base, indices[::-1])
            case n.Call(name, (argument,)) if not part.shape:
                return random.choice([n.call(name, -argument), n.call("sqrt", part**2), n.call("abs", part)])
            case n.Sum(body, index, axis):
                return n.Sum(body, index, n.Range(n.TWO, axis.last))
        return part

    return transform(formula, change)


@pytest.mark.parametrize("generator", [formulas.indexed, formulas.matrix_scalar, formulas.scalar])
def test_no_changed_formula_is_proved_unless_it_holds(generator):
    proved = 0
    for seed in range(40):
        left = generator(seed, 2)
        right = mutated(left, Random(seed))
        if left != right and equal(left, right):
            proved += 1
            assert weigh(n.Compare("=", left, right)).outcome != "fails", seed
    assert proved


def rough(random, depth):
    """A function of s and t with kinks, jumps, poles and conditions that hide them."""
    if not depth:
        return random.choice([formulas.s, formulas.s, formulas.t, n.ONE, n.ZERO, -formulas.s, formulas.s - 1])
    a, b = rough(random, depth - 1), rough(random, random.randrange(depth))
    condition = n.Compare(random.choice(["=", "!=", ">", ">="]), b, n.ZERO)
    calls = [n.call(name, a) for name in ("abs", "sign", "sqrt", "log", "exp", "relu")]
    guarded = [n.Cases((value, rough(random, 0)), (condition,)) for value in (a, a / b, n.call("log", b))]
    return random.choice([a + b, a - b, a * b, a * b, a / b, a**2, a**b, n.Indicator(condition), *calls, *guarded])


def values_of(formula):
    for s in (-2, -1, 0, 0.5, 1, 3):
        for t in (-1, 0, 0.5, 2):
            try:
                yield evaluate(formula, {"s": s, "t": t})
            except Undefined:
                yield None


def test_proofs_hold_at_kinks_and_poles_too():
    random = Random(0)
    plain = [n.ZERO, n.ONE, formulas.s, -formulas.s, n.call("abs", formulas.s), n.call("sign", formulas.s)]
    pairs = [(left, right) for left in (rough(random, 2) for _ in range(150)) for right in plain if equal(left, right)]
    assert len(pairs) > 30
    for left, right in pairs:
        both = [(a, b) for a, b in zip(values_of(left), values_of(right), strict=True) if None not in (a, b)]
        assert all(abs(a - b) < 1e-30 for a, b in both), (left, right)


@pytest.mark.parametrize("row", [r"(a + b + c + d)^{500} = 1", r"9^{9^{9^9}} = 1", r"(10^9)! = 1", r"\sin(10^9 x) = 0"])
def test_the_budget_ends_a_huge_expansion(row):
    assert not proves(row)


def test_a_fact_about_a_free_symbol_does_not_sign_an_index_of_the_same_name():
    k = n.Symbol("k")
    facts, size = [n.Compare(">", k, n.ZERO)], n.call("abs", n.call("arctan", k))
    assert equal(size, n.call("arctan", k), facts)
    each, total = (n.Sum(body, k, n.Range(-formulas.N, n.ZERO)) for body in (size, n.call("arctan", k)))
    assert not equal(each, total, facts)
    assert not equal(n.call("abs", total), total, facts)


def test_a_sign_that_holds_only_under_a_condition_is_not_used_elsewhere():
    s = formulas.s
    guarded = n.Cases((n.call("abs", n.call("sqrt", s) ** 2), n.ZERO), (n.Compare(">", s, n.ZERO),))
    assert not equal(guarded + n.call("abs", s), guarded + s)


def test_a_formula_proved_equal_to_its_absolute_value_is_never_negative():
    random = Random(1)
    proved = [each for each in (rough(random, 3) for _ in range(100)) if equal(n.call("abs", each), each)]
    assert len(proved) > 30
    assert all(value >= 0 for each in proved for value in values_of(each) if value is not None)

"""Checks of a verdict that rest on the evaluator alone."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np

from derive.calculus.derivation import Chain, Remark
from derive.errors import DeriveError
from derive.evaluate.compare import weigh
from derive.evaluate.evaluator import evaluate
from derive.formula import nodes as n
from derive.formula.tree import free, walk
from tests.points import samples


def premises(objective, derivation):
    """The facts, and the conditions that the prose states, each for every value of the loss's indices."""
    parts = [part for block in derivation.blocks if isinstance(block, Remark) for part in block.parts]
    conditions = [part for part in parts if isinstance(part, n.Compare | n.Has)]
    for binder in (part for part in walk(objective.body) if isinstance(part, n.Sum)):
        indexed = [fact for fact in conditions if binder.index.name in free(fact)]
        conditions += [replace(fact, left=n.Array(fact.left, binder.index, binder.range)) for fact in indexed]
    return (*objective.facts, *(n.Compare(">=", size, n.ONE) for size in objective.sizes.values()), *conditions)


def outcomes(objective, derivation):
    """For each printed step, its rule and what the evaluator makes of it."""
    facts = premises(objective, derivation)
    for chain in (block for block in derivation.blocks if isinstance(block, Chain)):
        for before, step in zip((chain.start, *(step.formula for step in chain.steps)), chain.steps, strict=False):
            yield step.rule, weigh(n.Compare(step.relation, before, step.formula), facts, shrink=False).outcome


def assert_chord_fails(objective, witness):
    decimal = np.frompyfunc(lambda number: Fraction(str(number)), 1, 1)
    points = [{**witness.data, **point} for point in (witness.first, witness.second, witness.midpoint)]
    points = [{name: decimal(value) for name, value in point.items()} for point in points]
    first, second, middle = values = [evaluate(objective.body, point) for point in points]
    assert middle > (first + second) / 2
    assert np.allclose(np.array(values, dtype=float), witness.values)
    assert all(np.all(evaluate(fact, point)) for fact in objective.facts for point in points)
    for name, value in witness.midpoint.items():
        assert np.allclose(2 * np.array(value), np.add(witness.first[name], witness.second[name]))


def worst_rise(objective, seed, chords=30):
    """How far the graph rises above random chords, as a share of its values. The parameters must be free of facts."""
    random, worst = Random(seed), -np.inf
    for point in samples(objective.body, *objective.parameters, facts=objective.facts, seed=seed):
        for _ in range(chords // 3):
            scale = random.choice((0.1, 1, 4))
            draw = np.vectorize(lambda _, scale=scale: round(random.gauss(0, scale) * 1024) / 1024)
            a, b = ({p.name: draw(point[p.name]) for p in objective.parameters} for _ in range(2))
            middle = {name: (a[name] + b[name]) / 2 for name in a}
            with suppress(DeriveError):
                left, right, centre = (evaluate(objective.body, {**point, **end}) for end in (a, b, middle))
                worst = max(worst, float((centre - (left + right) / 2) / (1 + abs(left) + abs(right))))
    return worst

import pytest

from derive.calculus.convexity import convexity, is_convex
from derive.calculus.convexity.witness import find_witness
from derive.latex.loss.reading import read_loss
from tests import formulas
from tests.calculus.convexity import generated
from tests.calculus.convexity.catalogue import CONVEX, NOT_CONVEX, STRICTLY_CONVEX
from tests.calculus.convexity.evidence import assert_chord_fails, outcomes, worst_rise


@pytest.mark.parametrize("text", STRICTLY_CONVEX + CONVEX)
def test_a_convex_loss_is_proved_and_every_step_holds(text):
    objective = read_loss(text)
    found = convexity(objective)
    assert (found.verdict, found.strict, found.witness) == ("convex", text in STRICTLY_CONVEX, None)
    assert [rule for rule, outcome in outcomes(objective, found.derivation) if outcome != "holds"] == []


@pytest.mark.parametrize("text", NOT_CONVEX)
def test_a_loss_that_is_not_convex_gets_a_chord_that_fails(text):
    objective = read_loss(text)
    found = convexity(objective)
    assert found.verdict == "not convex"
    assert_chord_fails(objective, found.witness)
    assert [outcome for _, outcome in outcomes(objective, found.derivation)] == ["holds"]


def test_no_random_chord_refutes_a_proof():
    objectives = [*map(generated.loss, range(60)), *(formulas.objective(seed, 1, kinks=True) for seed in range(10))]
    proved = list(filter(is_convex, objectives))
    assert len(proved) > 15
    assert [objective for seed, objective in enumerate(proved) if worst_rise(objective, seed, 18) > 1e-12] == []


def test_every_witness_of_a_random_loss_fails():
    objectives = [objective for seed in range(16) if not is_convex(objective := generated.loss(seed, 2))]
    witnesses = [(objective, find_witness(objective, objective.parameters)) for objective in objectives]
    assert sum(witness is not None for _, witness in witnesses) > 5
    for objective, witness in witnesses:
        if witness:
            assert_chord_fails(objective, witness)

"""The gradient of a loss: by a typical entry of each parameter, then as a whole, then as a learning rule."""

from collections.abc import Callable, Iterator
from functools import lru_cache, wraps
from typing import NamedTuple, TypeVar

from derive.algebra.tidy import tidy
from derive.analysis.kinks import has_kinks
from derive.analysis.semidefinite import is_symmetric
from derive.calculus.derivation import Block, Derivation, Statement, Step, say
from derive.calculus.narration import Narrator, assemble, backpropagate, fit_one_display, is_short
from derive.calculus.reverse_accumulation import chain_rule
from derive.formula import nodes as n
from derive.formula.nodes import Derivative, Formula
from derive.formula.objective import Objective

T = TypeVar("T")
_RATES = ("eta", "alpha", "gamma", "rho", "kappa", "tau")


class Slopes(NamedTuple):
    """The gradient, with what the Hessian needs to go on from it."""

    derivation: Derivation
    narrator: Narrator
    entries: tuple[tuple[Formula, Formula], ...]  # a typical entry of each parameter, and the derivative by it


def per_objective(compute: Callable[[Objective], T]) -> Callable[[Objective], T]:
    """Cache results by the identity of the objective, since equal objectives may be written differently."""
    cached = lru_cache(maxsize=64)(lambda objective, _: compute(objective))
    return wraps(compute)(lambda objective: cached(objective, id(objective)))


def gradient(objective: Objective) -> Derivation:
    """Return the shown derivation. Its `results` hold one formula for each parameter, of that parameter's shape."""
    return slopes(objective).derivation


@per_objective
def slopes(objective: Objective) -> Slopes:
    narrator = Narrator(objective)
    adjoints = backpropagate(narrator)
    entries, results = [], []
    for parameter in objective.parameters:
        variable = narrator.entry(parameter)
        words = "Differentiate by one entry, " if parameter.shape else "Differentiate by "
        opening = chain_rule(objective.named, variable, adjoints, narrator.entry)
        value = narrator.derive(Derivative(objective.named, variable), opening, words, variable, ":")
        entries.append((variable, value))
        results.append(assemble(narrator, value, [variable]))
    if fit_one_display(results):
        start = n.Grid(tuple((Derivative(objective.named, parameter),) for parameter in objective.parameters))
        narrator.chain(start, [Step("Entry by entry", n.Grid(tuple((result,) for result in results)))], "Together:")
    if has_kinks(objective):
        narrator.tell(say("At a kink or a jump there is no derivative; the formula takes a slope by convention there."))
    narrator.tell(*_learning_rule(narrator, entries, results))
    return Slopes(Derivation("Gradient", tuple(narrator.blocks), tuple(results)), narrator, tuple(entries))


def _learning_rule(
    narrator: Narrator, entries: list[tuple[Formula, Formula]], results: list[Formula]
) -> Iterator[Block]:
    objective = narrator.objective
    rate = n.Symbol(narrator.alphabet.take(*_RATES))
    ending = "steps together" if results[1:] else "step"
    yield say("Gradient descent, with a learning rate ", n.Compare(">", rate, n.ZERO), f", repeats the {ending}")
    for parameter, (variable, value), result in zip(objective.parameters, entries, results, strict=True):
        subject, slope = (variable, value) if isinstance(result, n.Array) else (parameter, result)
        if not is_short(slope) and not is_symmetric(parameter, objective.facts):
            slope = Derivative(objective.named, subject)
        yield Statement(subject, becomes=tidy(subject - rate * slope))
    if any(not (isinstance(fact, n.Has) and fact.quality == "symmetric") for fact in objective.constraints):
        yield say("A step that leaves the stated domain must be projected back onto it.")

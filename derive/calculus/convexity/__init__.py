"""Whether a loss is convex, jointly in its parameters, on its domain and for all data that meet its facts.

"convex" comes with a proof, and "not convex" with a chord below the graph. Anything else is "unknown".
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Literal

from derive.analysis.signs import Signs
from derive.calculus.convexity.account import proof_of, refutation_of
from derive.calculus.convexity.prover import Certificate, certify
from derive.calculus.convexity.strictness import is_strict, strictness
from derive.calculus.derivation import Block, Derivation, Remark, listed, say
from derive.formula import nodes as n
from derive.formula.nodes import ONE, ZERO, Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free

if TYPE_CHECKING:
    from derive.calculus.convexity.witness import Witness

__all__ = ["Convexity", "convexity", "is_convex"]

MAX_REMEDIES = 8  # assumptions that are tried
REMEDY_ATTEMPTS = 12  # for the proof under each

Verdict = Literal["convex", "not convex", "unknown"]


@dataclass(frozen=True)
class Convexity:
    verdict: Verdict
    derivation: Derivation
    by_parameter: Mapping[str, Verdict]  # in each parameter while the others are held
    strict: bool = False  # shown strictly convex for all data that meet the facts
    witness: Witness | None = None
    obstacle: Formula | None = None  # what stood in the way of a proof


def is_convex(objective: Objective) -> bool:
    """Return whether convexity is proved, without relying on default values. No counterexample is sought."""
    return _is_proved(certify(objective, objective.parameters))


def _is_proved(found: Certificate | Formula) -> bool:
    return isinstance(found, Certificate) and not found.dropped


def convexity(objective: Objective) -> Convexity:
    """Prove or refute convexity, with steps. A constant with only a default, as in λ = 0.1, takes that value."""
    described = {name for fact in objective.facts for name in free(fact)}
    given = (n.Compare("=", symbol, value) for symbol, value in objective.defaults if symbol.name not in described)
    objective = replace(objective, facts=(*objective.facts, *given))
    found = certify(objective, objective.parameters)
    if not isinstance(found, Certificate):
        return _unproved(objective, found)
    if found.dropped:
        return _on_a_larger_set(objective, found)
    derivation = Derivation("Convexity", tuple(proof_of(*_with_needed_facts(objective, found))))
    return Convexity("convex", derivation, {p.name: "convex" for p in objective.parameters}, is_strict(found))


def _on_a_larger_set(objective: Objective, certificate: Certificate) -> Convexity:
    """Report a loss that is convex only without some constraints: x² is, but under |x| ≥ 1 it has two minima."""
    dropped, name = listed(certificate.dropped), objective.named
    blocks = (
        say("Without the constraint ", *dropped, ", the function ", name, " is convex."),
        say("But the points that meet it are not shown to form a convex set, so there may be several local minima."),
    )
    verdicts: dict[str, Verdict] = {
        parameter.name: "convex" if _is_proved(certify(objective, [parameter])) else "unknown"
        for parameter in objective.parameters
    }
    return Convexity("unknown", Derivation("Convexity", blocks), verdicts, obstacle=certificate.dropped[0])


def _unproved(objective: Objective, obstacle: Formula) -> Convexity:
    """Search for a counterexample: along each parameter alone first, since such a chord is the simplest."""
    from derive.calculus.convexity.witness import find_witness  # which loads NumPy, as no proof does

    parameters, witness = objective.parameters, None
    verdicts: dict[Symbol, Verdict] = {}
    for parameter in parameters:
        if len(parameters) > 1 and _is_proved(certify(objective, [parameter])):
            verdicts[parameter] = "convex"
        else:
            chord = find_witness(objective, [parameter])
            verdicts[parameter], witness = _verdict(chord), witness or chord
    if witness is None and len(parameters) > 1:
        witness = find_witness(objective, parameters)
    finding = refutation_of(objective, witness) if witness else [_undecided(objective, obstacle)]
    blocks: list[Block] = [*finding, *_each_alone(verdicts), *_remedy(objective, obstacle, witness)]
    by_name = {parameter.name: verdict for parameter, verdict in verdicts.items()}
    return Convexity(_verdict(witness), Derivation("Convexity", tuple(blocks)), by_name, False, witness, obstacle)


def _verdict(witness: Witness | None) -> Verdict:
    return "not convex" if witness else "unknown"


def _with_needed_facts(objective: Objective, certificate: Certificate) -> tuple[Objective, Certificate]:
    """Drop the assumptions about data that the proof does not need. Return that objective and its proof."""
    for fact in objective.facts:
        if not certificate.scope.varies(fact):
            fewer = replace(objective, facts=tuple(other for other in objective.facts if other != fact))
            found = certify(fewer, objective.parameters)
            if isinstance(found, Certificate) and _findings(found) == _findings(certificate):
                objective, certificate = fewer, found
    return objective, certificate


def _findings(certificate: Certificate) -> object:
    return certificate.limits, list(strictness(certificate, ZERO))


def _undecided(objective: Objective, obstacle: Formula) -> Remark:
    lead = "Whether ", objective.named, " is convex is unknown: no rule gets past "
    return say(*lead, obstacle, ", and no chord that was tried fails.")


def _each_alone(verdicts: Mapping[Symbol, Verdict]) -> Iterator[Remark]:
    if len(verdicts) > 1:
        parts: list[str | Formula] = ["In each parameter alone, with the others held, it is"]
        for k, verdict in enumerate(dict.fromkeys(verdicts.values())):
            group = [parameter for parameter, own in verdicts.items() if own == verdict]
            parts += [f"{';' * (k > 0)} {verdict.replace('unknown', 'undecided')} in ", *listed(group)]
        yield say(*parts, ".")


def _remedy(objective: Objective, obstacle: Formula, witness: Witness | None) -> Iterator[Remark]:
    """Suggest one further assumption under which there would be a proof, if one is found."""
    signs = Signs.about(objective)
    options = (facts for facts in _assumptions(objective, obstacle) if not all(map(signs.holds, facts)))
    new = (facts for facts in options if not (witness and witness.meets(facts)))
    for facts in islice(new, MAX_REMEDIES):
        narrowed = replace(objective, facts=(*objective.facts, *facts))
        if _is_proved(certify(narrowed, objective.parameters, REMEDY_ATTEMPTS)):
            yield say("It would be convex under the assumption ", *listed(facts), ".")
            return


def _assumptions(objective: Objective, obstacle: Formula) -> Iterator[Sequence[Formula]]:
    """Yield assumptions to try: the usual ones on each symbol of the obstacle, then nonnegative data."""
    data = objective.data
    for symbol in (*data.values(), *objective.parameters):
        if symbol.name in free(obstacle):
            yield from _usual_assumptions(symbol, symbol.name in data)
    yield [n.Compare(">=", symbol, ZERO) for symbol in data.values() if len(symbol.shape) < 2]


def _usual_assumptions(symbol: Symbol, is_data: bool) -> Iterator[Sequence[Formula]]:
    if len(symbol.shape) == 2 and symbol.shape[0] == symbol.shape[1]:
        yield from ([n.Has(symbol, "positive semidefinite")], [n.Has(symbol, "positive definite")])
    if len(symbol.shape) < 2 or is_data:
        yield from ([n.Compare(">=", symbol, ZERO)], [n.Compare(">", symbol, ZERO)])
    if len(symbol.shape) < 2 and is_data:
        yield from ([n.Compare(">=", symbol, ZERO), n.Compare("<=", symbol, ONE)], [n.Compare(">=", symbol, ONE)])

"""Take out kinks that cancel, as those of max(z, 0) + log(1 + e^−|z|) do.

Left in, they would make the derivatives wrong where z = 0, since each kink has its own convention there.
"""

from dataclasses import replace
from functools import lru_cache

from derive.analysis.domain_conditions import domain_conditions
from derive.analysis.kinks import may_jump, pieces_of
from derive.analysis.signs import Signs
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import transform, walk


def without_idle_kinks(objective: Objective) -> Objective:
    """Return an equal loss without the kinks that cancel."""
    body = _smoothed_throughout(objective.body)
    return objective if body == objective.body else replace(objective, body=body)


@lru_cache(maxsize=256)
def _smoothed_throughout(body: Formula) -> Formula:
    return transform(body, _smoothed)


def _smoothed(part: Formula) -> Formula:
    """Return a sum as one smooth formula, if it is the same on both sides of an absolute value in an exponent."""
    if not isinstance(part, n.Add) or sum(any(map(pieces_of, walk(term))) for term in part.terms) < 2:
        return part
    if any(map(may_jump, walk(part))):
        return part
    exponentials = _calls(part, "exp")
    switches = [call.arguments[0] for call in _calls(n.add(exponentials), "abs")]
    return next(filter(None, (_common_branch(part, switch) for switch in switches)), part)


def _calls(formula: Formula, name: str) -> list[n.Call]:
    return [part for part in walk(formula) if isinstance(part, n.Call) and part.name == name]


def _common_branch(total: Formula, switch: Formula) -> Formula | None:
    from derive.algebra.normal import equal
    from derive.calculus.branches import branch  # few losses come this far, and the imports are slow

    def on_side(sign: int) -> Formula:
        return branch(total, lambda each: sign if equal(each, switch) else -sign if equal(each, -switch) else None)

    upper, lower = on_side(1), on_side(-1)
    is_defined = all(Signs().holds(need) for need in domain_conditions(upper))
    return upper if is_defined and equal(upper, lower) else None

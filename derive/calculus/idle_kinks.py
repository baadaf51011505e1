"""Take out kinks that cancel, as those of max(z, 0) + log(1 + e^−|z|) do.

Left in, they would make the derivatives wrong where z = 0, since each kink has its own convention there.
"""

from dataclasses import replace
from functools import lru_cache

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import transform, walk

_CONTINUOUS = ("abs", "max", "min", "relu")


def without_idle_kinks(objective: Objective) -> Objective:
    body = _smoothed_throughout(objective.body)
    return objective if body == objective.body else replace(objective, body=body)


@lru_cache(maxsize=256)
def _smoothed_throughout(body: Formula) -> Formula:
    return transform(body, _smoothed)


def _smoothed(part: Formula) -> Formula:
    """A sum as its one branch, if the two sides of an absolute value in it give the same."""
    if not isinstance(part, n.Add) or sum(bool(_calls(term, *_CONTINUOUS)) for term in part.terms) < 2:
        return part
    if _calls(part, "sign") or any(isinstance(each, n.Compare) for each in walk(part)):
        return part
    exponentials = _calls(part, "exp")
    switches = [call.arguments[0] for call in _calls(n.add(exponentials), "abs")]
    return next(filter(None, (_common_branch(part, switch) for switch in switches)), part)


def _calls(formula: Formula, *names: str) -> list[n.Call]:
    return [part for part in walk(formula) if isinstance(part, n.Call) and part.name in names]


def _common_branch(total: Formula, switch: Formula) -> Formula | None:
    from derive.algebra.normal import equal
    from derive.analysis.domain_conditions import domain_conditions
    from derive.analysis.signs import Signs
    from derive.calculus.branches import branch  # few losses come this far, and the imports are slow

    def on_side(sign: int) -> Formula:
        return branch(total, lambda each: sign if equal(each, switch) else -sign if equal(each, -switch) else None)

    upper, lower = on_side(1), on_side(-1)
    is_defined = all(Signs().holds(need) for need in domain_conditions(upper))
    return upper if is_defined and equal(upper, lower) else None

"""Test whether both sides of an equation are defined throughout the region that its premises describe."""

from contextlib import suppress

from derive.errors import LimitError
from derive.evaluate.numeric.draws import Style
from derive.evaluate.numeric.environment import Environment
from derive.evaluate.numeric.reals import Undefined, Unsettled, working
from derive.evaluate.sample import Sampler
from derive.formula.nodes import Compare, Formula
from derive.formula.tree import free

_WORK = 100_000
_STYLES = (Style(extreme=True), Style(scales=(1, 10)), Style(extreme=True), Style(scales=(100,))) * 3


def lacks_a_side(sampler: Sampler, bits: int) -> bool:
    """Whether the facts bound every symbol, and yet allow a point at which only one side is defined.

    With a symbol left unbounded, the equation is taken to be meant only where it is defined.
    """
    if not _is_bounded(sampler):
        return False
    sampler.program.budget.left = _WORK
    for style in _STYLES:
        with suppress(Undefined, LimitError):
            point = sampler.draw(style)
            if len({_has_value(side, sampler, point, bits) for side in sampler.formulas}) > 1:
                return True
    return False


def _is_bounded(sampler: Sampler) -> bool:
    bounds = [fact for fact in sampler.facts if isinstance(fact, Compare) and fact.relation != "="]
    bounded = {name for fact in bounds for name in free(fact) if not sampler.domains[name].discrete}
    used = {name for side in sampler.formulas for name in free(side)} - set(sampler.sizes)
    return bool(used) and used <= bounded and not sampler.functions


def _has_value(side: Formula, sampler: Sampler, point: Environment, bits: int) -> bool:
    try:
        with working(bits):
            sampler.program.value(side, point)
    except Unsettled:
        raise
    except Undefined:
        return False
    return True

"""Random points inside some facts, at which to evaluate formulas."""

from contextlib import suppress
from itertools import islice

from derive.evaluate.numeric.draws import Style
from derive.evaluate.numeric.reals import Infeasible, Undefined
from derive.evaluate.sample import Sampler


def samples(*formulas, facts=(), count=3, seed=0):
    """Mappings by name, for `evaluate`. Raises `Undefined` if the facts cannot be met."""
    sampler = Sampler(formulas, facts, seed=seed)

    def attempts():
        for _ in range(30 * count):
            with suppress(Undefined):
                yield sampler.draw(Style())

    if len(found := list(islice(attempts(), count))) < count:
        raise Infeasible
    return found

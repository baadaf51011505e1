"""Find a plateau that is due to a kink outside the data, such as the knot of a broken stick.

All rows then take one branch, so other parameters can make up for a move of the kink, until it meets the first row.
A true symmetry leaves each kink where it is: at most it scales the argument, as in a network of ReLU units.
"""

from functools import cache, lru_cache

import numpy as np

from derive.analysis.kinks import switch_of
from derive.arrays import Array, Vector
from derive.binding.signature import signature
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import children, free, unfold
from derive.optimize.lowered_problem import LoweredProblem


def moves_an_outlying_kink(problem: LoweredProblem, theta: Vector, shift: Vector) -> bool:
    """Return whether the shift to an equally good point moves a kink that has all rows on one side."""
    for switch, axis in _row_switches(problem.objective):
        here, there = (problem.compiled(switch)(problem.at(point))[0] for point in (theta, theta + shift))
        if _is_outlying_and_moved(np.moveaxis(here, axis, 0), np.moveaxis(there - here, axis, 0)).any():
            return True
    return False


def _is_outlying_and_moved(switch: Array, change: Array) -> Array:
    """Return, for each switch, whether it has one sign in all rows and the change moves its zero.

    Both arrays have the rows on their first axis. A change in proportion to the switch leaves its zero in place.
    """
    is_outlying = (switch > 0).all(axis=0) | (switch < 0).all(axis=0)
    centred = switch - switch.mean(axis=0)
    scaling = (centred * change).sum(axis=0) / np.square(centred).sum(axis=0)
    move, spread = np.abs(change - scaling * switch).max(axis=0), np.ptp(switch, axis=0)
    return np.asarray(is_outlying & (spread > 0) & (move > 1e-2 * np.abs(change).max(axis=0) + 1e-8 * spread))


@lru_cache(maxsize=256)
def _row_switches(objective: Objective) -> list[tuple[Formula, int]]:
    """Return the arrays whose signs choose a branch for each row, each with its axis of rows."""
    rows = signature(objective).conventions.rows

    @cache
    def within(part: Formula) -> frozenset[Formula]:
        if not objective.varies(part):
            return frozenset()
        if (opened := unfold(part)) != part:
            return within(opened)
        found = frozenset[Formula]().union(*map(within, children(part)))
        match part:
            case n.Binder(_, index, axis, None):
                return frozenset(n.Array(z, index, axis) if index.name in free(z) else z for z in found)
            case n.Binder(index=index):
                return frozenset(z for z in found if index.name not in free(z))
        return found | {switch} if (switch := switch_of(part)) else found

    def is_rectangular(switch: Formula) -> bool:
        return all(
            free(end).keys() <= signature(objective).sizes.keys() for a in switch.shape for end in (a.first, a.last)
        )

    switches = filter(is_rectangular, within(objective.body))
    return [(z, k) for z in switches for k, axis in enumerate(z.shape) if not rows.isdisjoint(free(axis.last))]

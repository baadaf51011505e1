"""Select the smooth branch of a piecewise formula, given the sign of each switch (see `analysis.kinks`).

The formula must be spelled out: it has no definitions, and its sums are written term by term.
"""

from collections.abc import Callable
from itertools import zip_longest
from operator import eq, ge, gt, le, lt, ne

from derive.analysis.domain_conditions import domain_conditions
from derive.analysis.kinks import is_extremum, is_piecewise, pieces_of, switch_of, switches
from derive.calculus.exact import Exact, Point, is_real, neat, put_in, spelled_out
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.linear_combination import rational
from derive.formula.nodes import ZERO, Formula
from derive.formula.objective import Objective
from derive.formula.tree import rebuild, substitute, walk

UNDEFINED = n.Div(ZERO, ZERO)  # the branch on which no case holds

Side = Callable[[Formula], int | None]  # the sign of a switch, or None to leave it

_HOLDS = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


def may_hold(relation: n.Relation, sign: int | None) -> bool:
    """Return whether a number of this sign, which may be unknown, can stand in the relation to 0."""
    return sign is None or bool(_HOLDS[relation](sign, 0))


def branch(formula: Formula, side: Side) -> Formula:
    """Return the formula where each switch has the given sign. An odd root of a negative number is real."""
    if isinstance(formula, n.Cases):
        for value, condition in zip_longest(formula.values, formula.conditions):
            holds = condition is None or _truth(condition, side)
            if holds is None:
                return formula
            if holds:
                return branch(value, side)
        return UNDEFINED
    if isinstance(formula, n.Indicator):
        return formula if (holds := _truth(formula.condition, side)) is None else n.lift(int(holds))
    match formula := rebuild(formula, lambda part: branch(part, side)):
        case n.Call() if (pieces := pieces_of(formula)) and (switch := switch_of(formula)):
            return {1: pieces.above, -1: pieces.below, 0: pieces.at, None: formula}[side(switch)]
        case n.Pow(base, exponent) if (power := rational(exponent)) and power.denominator % 2 and power.denominator > 1:
            if side(base) == -1:
                return -((-base) ** exponent) if power.numerator % 2 else (-base) ** exponent
    return formula


def _truth(condition: Formula, side: Side) -> bool | None:
    match condition:
        case n.Compare(relation, left, right):
            sign = side(branch(left if right == ZERO else left - right, side))
            return None if sign is None else may_hold(relation, sign)
        case n.Logic(connective, operands):
            truths = [_truth(operand, side) for operand in operands]
            return None if None in truths else all(truths) if connective == "and" else any(truths)
    return None


def is_smooth_inside(formula: Formula) -> bool:
    """Return whether the formula has no kinks or cases, and so is smooth in the interior of its domain."""
    return not any(is_piecewise(part) or is_extremum(part) for part in walk(formula))


def value_at(formula: Formula, at: dict[str, Formula]) -> Formula | None:
    """Return the exact value at the point, or None if the formula is undefined or not real there."""
    exact = Exact()
    chosen = branch(substitute(spelled_out(formula), at), exact.sign_of)
    if not all(may_hold(need.relation, exact.sign_of(need.left)) for need in domain_conditions(chosen)):
        return None
    value = exact.write(chosen)
    return exact.read(neat(value)) if is_real(value) else None


def is_smooth_at(objective: Objective, point: Point) -> bool:
    """Return False at a kink or at the edge of the domain. Raise DeriveError if the loss has no value there."""
    body, exact, signs = put_in(objective.body, point), Exact(), []
    if not value_at(body, {}):
        raise DeriveError(f"{objective.name} has no value at this point")

    def side(switch: Formula) -> int | None:
        signs.append(exact.sign_of(switch))
        return signs[-1]

    smooth = branch(body, side)
    for edge in (*(need.left for need in domain_conditions(smooth)), *switches(smooth)):
        side(edge)
    return 0 not in signs and (bool(signs) or is_smooth_inside(body))

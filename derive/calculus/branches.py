"""The smooth branches of a spelled-out formula with kinks, jumps or cases.

A switch is a formula whose sign decides a branch: z for |z|, a - b for max(a, b) or for a condition a < b.
"""

from collections.abc import Callable
from itertools import zip_longest
from operator import eq, ge, gt, le, lt, ne

from derive.algebra.arithmetic import rational
from derive.analysis.domain_conditions import domain_conditions
from derive.calculus.exact import Exact, Point, is_real, neat, put_in, spelled_out
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import ONE, ZERO, Formula
from derive.formula.objective import Objective
from derive.formula.tree import rebuild, substitute, walk

UNDEFINED = n.Div(ZERO, ZERO)  # the branch on which no case holds

Side = Callable[[Formula], int | None]  # the sign of a switch, or None to leave it

_HOLDS = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_BRANCH: dict[str, Callable[..., Formula]] = {
    "abs": lambda sign, z: z if sign >= 0 else -z,
    "relu": lambda sign, z: z if sign > 0 else ZERO,
    "max": lambda sign, a, b: a if sign >= 0 else b,
    "min": lambda sign, a, b: b if sign >= 0 else a,
    "sign": lambda sign, _: n.lift(sign) if sign >= 0 else -ONE,
}


def switches(formula: Formula) -> list[Formula]:
    """Those of the functions from the table in it."""
    return list(filter(None, map(_switch_of, walk(formula))))


def _switch_of(operation: Formula) -> Formula | None:
    if isinstance(operation, n.Call) and (kink := FUNCTIONS[operation.name].kink):
        return kink(*operation.arguments)
    return None


def may_hold(relation: n.Relation, sign: int | None) -> bool:
    """Whether a number of this sign, which may be unknown, can stand in the relation to 0."""
    return sign is None or bool(_HOLDS[relation](sign, 0))


def branch(formula: Formula, side: Side) -> Formula:
    """The formula where each switch has the given sign. An odd root of a negative number is taken as real."""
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
        case n.Call(name, arguments) if name in _BRANCH and (switch := _switch_of(formula)):
            return formula if (sign := side(switch)) is None else _BRANCH[name](sign, *arguments)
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
    """Whether it has no kink or case left, and so is smooth wherever its needs hold strictly."""
    rough = (n.Cases, n.Indicator, n.Maximum, n.Minimum)
    return not any(
        isinstance(part, rough) or _switch_of(part) or (isinstance(part, n.Norm) and part.order != n.TWO)
        for part in walk(formula)
    )


def value_at(formula: Formula, at: dict[str, Formula]) -> Formula | None:
    """The exact value, if there is one."""
    exact = Exact()
    chosen = branch(substitute(spelled_out(formula), at), exact.sign_of)
    if not all(may_hold(need.relation, exact.sign_of(need.left)) for need in domain_conditions(chosen)):
        return None
    value = exact.write(chosen)
    return exact.read(neat(value)) if is_real(value) else None


def is_smooth_at(objective: Objective, point: Point) -> bool:
    """False if the point is at a kink or at the edge of the domain."""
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

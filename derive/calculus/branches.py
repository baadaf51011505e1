"""The smooth branches of a spelled-out formula with kinks, jumps or cases.

A switch is a formula whose sign decides a branch: z for |z|, a - b for max(a, b) or for a condition a < b.
"""

from collections.abc import Callable, Iterator
from operator import eq, ge, gt, le, lt, ne

from derive.calculus.arithmetic import rational
from derive.calculus.exact import Exact, Point, is_real, neat, put_in, spelled_out
from derive.errors import DeriveError, LimitError
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import ONE, ZERO, Formula
from derive.formula.objective import Objective
from derive.formula.tree import rebuild, substitute, walk

MAX_BRANCHES = 64

Side = Callable[[Formula], int | None]  # the sign of a switch, or None to leave it

HOLDS = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_BRANCH: dict[str, Callable[..., Formula]] = {
    "abs": lambda sign, z: z if sign >= 0 else -z,
    "relu": lambda sign, z: z if sign > 0 else ZERO,
    "max": lambda sign, a, b: a if sign >= 0 else b,
    "min": lambda sign, a, b: b if sign >= 0 else a,
    "sign": lambda sign, _: n.lift(sign) if sign >= 0 else -ONE,
}


def branch(formula: Formula, side: Side) -> Formula:
    """The formula where each switch has the given sign. An odd root of a negative number is taken as real."""
    if isinstance(formula, n.Cases):
        for value, condition in zip(formula.values, [*formula.conditions, None], strict=False):
            if (holds := _truth(condition, side) if condition else True) is not False:
                return branch(value, side) if holds else formula
        return n.Div(ZERO, ZERO)
    if isinstance(formula, n.Indicator):
        return formula if (holds := _truth(formula.condition, side)) is None else n.lift(int(holds))
    match formula := rebuild(formula, lambda part: branch(part, side)):
        case n.Call(name, arguments) if name in _BRANCH and (kink := FUNCTIONS[name].kink):
            return formula if (sign := side(kink(*arguments))) is None else _BRANCH[name](sign, *arguments)
        case n.Pow(base, exponent) if (power := rational(exponent)) and power.denominator % 2 and power.denominator > 1:
            if side(base) == -1:
                return -((-base) ** exponent) if power.numerator % 2 else (-base) ** exponent
    return formula


def _truth(condition: Formula, side: Side) -> bool | None:
    match condition:
        case n.Compare(relation, left, right):
            sign = side(branch(left if right == ZERO else left - right, side))
            return None if sign is None else bool(HOLDS[relation](sign, 0))
        case n.Logic(connective, operands):
            truths = [_truth(operand, side) for operand in operands]
            return None if None in truths else all(truths) if connective == "and" else any(truths)
    return None


def branches(formula: Formula, varies: Callable[[Formula], bool]) -> Iterator[tuple[dict[Formula, int], Formula]]:
    """Each choice of a sign, not 0, for the switches that vary, with the formula that holds there."""
    pending: list[dict[Formula, int]] = [{}]
    for _ in range(2 * MAX_BRANCHES):
        if not pending:
            return
        chosen, undecided = pending.pop(), list[Formula]()

        def side(switch: Formula, chosen: dict[Formula, int] = chosen, met: list[Formula] = undecided) -> int | None:
            met.extend([switch] if switch not in chosen and varies(switch) else [])
            return chosen.get(switch)

        smooth = branch(formula, side)
        pending += [{**chosen, switch: sign} for switch in undecided[:1] for sign in (1, -1)]
        if not undecided:
            yield chosen, smooth
    raise LimitError(f"the function has more than {MAX_BRANCHES} smooth pieces")


def needs(formula: Formula) -> list[n.Compare]:
    """What must hold, in comparison with 0, for a formula without cases to have a value."""
    found = []
    for part in walk(formula):
        match part:
            case n.Div(_, denominator):
                found.append(n.Compare("!=", denominator, ZERO))
            case n.Pow(base, exponent) if (power := rational(exponent)) is not None:
                found += [n.Compare(">=", base, ZERO)] * (power.denominator % 2 == 0)
                found += [n.Compare("!=", base, ZERO)] * (power < 0)
            case n.Pow(base, _):
                found.append(n.Compare(">=", base, ZERO))
            case n.Call(name, (argument,)):
                low, high = FUNCTIONS[name].domain
                found += [n.Compare(">=", argument - int(low) if low else argument, ZERO)] if low > -2 else []
                found += [n.Compare(">=", int(high) - argument, ZERO)] if high < 2 else []
                found += [n.Compare("!=", argument, ZERO)] * (name == "log")
    return found


def is_smooth_inside(formula: Formula) -> bool:
    """Whether it has no kink or case left, and so is smooth wherever its needs hold strictly."""
    rough = (n.Cases, n.Indicator, n.Maximum, n.Minimum)
    return not any(
        isinstance(part, rough)
        or (isinstance(part, n.Call) and FUNCTIONS[part.name].kink)
        or (isinstance(part, n.Norm) and part.order != n.TWO)
        for part in walk(formula)
    )


def value_at(formula: Formula, at: dict[str, Formula]) -> Formula | None:
    """The exact value, if there is one."""
    exact = Exact()
    chosen = branch(substitute(spelled_out(formula), at), lambda switch: exact.sign(exact.write(switch)))
    signs = [(need.relation, exact.sign(exact.write(need.left))) for need in needs(chosen)]
    if any(sign is not None and not HOLDS[relation](sign, 0) for relation, sign in signs):
        return None
    return exact.read(neat(exact.write(chosen))) if is_real(exact.write(chosen)) else None


def is_smooth_at(objective: Objective, point: Point) -> bool:
    """False if the point is at a kink or at the edge of the domain."""
    body, exact, signs = put_in(objective.body, point), Exact(), []
    if not value_at(body, {}):
        raise DeriveError(f"{objective.name} has no value at this point")

    def side(switch: Formula) -> int | None:
        signs.append(exact.sign(exact.write(switch)))
        return signs[-1]

    for need in needs(branch(body, side)):
        side(need.left)
    return 0 not in signs and (bool(signs) or is_smooth_inside(body))

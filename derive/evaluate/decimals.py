"""Test equations between numbers that hold only up to rounding. Call these functions inside `reals.working`."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from derive.evaluate.numeric.closures import Program
from derive.evaluate.numeric.environment import Environment
from derive.evaluate.numeric.reals import ZERO, Undefined, Value, difference, paired
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import bound, children, rebuild, transform


def is_rounded(sides: Sequence[Formula], program: Program, point: Environment) -> bool:
    """Whether one side is the other with its value, or the values of some parts, rounded or truncated."""

    def gives(exact: Formula, written: Formula) -> bool:
        with suppress(Undefined):
            value, stated = (program.value(side, point) for side in (exact, written))
            above = program.value(_raised(written, _decimals(written)), point) if _is_literal(written) else stated
            if all(map(_rounds_to, *paired(value, stated), paired(value, above)[1])):
                return True
        parts = zip(children(exact), children(written), strict=False)
        return _is_alike(exact, written) and all(a == b if _is_literal(a) else gives(a, b) for a, b in parts)

    return any(_decimals(written) and gives(exact, written) for exact, written in (sides, sides[::-1]))


def is_within_rounding(sides: Sequence[Formula], program: Program, point: Environment) -> bool:
    """Whether rounded inputs could explain the gap. An input with one digit, such as 0.5 or 0.01, counts as exact."""
    with suppress(Undefined):
        values = [program.value(side, point) for side in sides]
        gaps = abs(paired(*values)[0] - paired(*values)[1])
        inputs, results = 0 * gaps, 0 * gaps
        for side, value in zip(sides, values, strict=True):
            for number in _decimals(side):
                change = abs(paired(program.value(_raised(side, [number]), point) - value, gaps)[0])
                if _is_literal(side):
                    results = results + change
                elif abs(number.value) * 10**number.places >= 10:
                    inputs = inputs + change
        return any(inputs) and all(gaps <= inputs / 2 + results)
    return False


def _rounds_to(value: Value, stated: Value, above: Value) -> bool:
    """Whether `value` rounds or truncates to `stated`. `above` is one unit in the last place further from 0."""
    if above == stated:
        return not difference(value, stated)
    if not stated:
        return bool(difference(abs(value), abs(above)) < 0)
    sign = 1 if stated > 0 else -1
    return bool(sign * difference(value, stated - (above - stated) / 2) >= ZERO > sign * difference(value, above))


def _is_literal(formula: Formula) -> bool:
    """Whether it is a number or an array of numbers as results are written: 0.25, −2.5 × 10⁻³, 25.0/100."""
    match formula:
        case n.Mul((mantissa, scale)) | n.Div(mantissa, scale):
            return _is_literal(mantissa) and _is_power_of_ten(scale)
        case n.Neg() | n.Grid() | n.Transpose():
            return all(map(_is_literal, children(formula)))
    return isinstance(formula, n.Number)


def _is_power_of_ten(formula: Formula) -> bool:
    base = formula.base if isinstance(formula, n.Pow) else formula
    return isinstance(base, n.Number) and str(base.value).rstrip("0") == "1" and not _decimals(formula)


def _is_alike(one: Formula, other: Formula) -> bool:
    """Whether two formulas have the same outermost operation, and it binds no symbol."""
    parts = iter(children(other))
    is_same_kind = type(one) is type(other) is not n.Apply and 0 < len(children(one)) == len(children(other))
    return is_same_kind and not bound(one) and rebuild(one, lambda _: next(parts)) == other


def _decimals(formula: Formula) -> list[n.Number]:
    """Return each occurrence of a decimal number, including repeats of one value."""
    found: list[n.Number] = []

    def collect(part: Formula) -> Formula:
        if isinstance(part, n.Number) and part.places:
            found.append(part)
        return part

    transform(formula, collect)
    return found


def _raised(formula: Formula, decimals: list[n.Number]) -> Formula:
    """The formula with these decimals one unit in the last place further from 0."""
    units = {id(number): Fraction(-1 if number.value < 0 else 1, 10**number.places) for number in decimals}
    return transform(formula, lambda part: part + units[id(part)] if id(part) in units else part)

"""Arithmetic, elementary functions and conditions, to and from SymPy, one node at a time.

Each direction takes the function that converts the operands, and returns None for any other kind of node.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from itertools import count
from typing import Any

import sympy as sp

from derive.errors import DeriveError, LimitError
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Formula

Expr = Any  # SymPy has no usable annotations

MAX_BITS = 100_000  # of a power that SymPy would work out on construction
MAX_FACTORIAL = 5_000

_CONSTANTS: dict[Any, Expr] = {"pi": sp.pi, "e": sp.E, "infinity": sp.oo}
_RELATIONS: dict[n.Relation, Expr] = {"=": sp.Eq, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
_CONSTANT_NAMES = {constant: name for name, constant in _CONSTANTS.items()}
_RELATION_NAMES = {relation: name for name, relation in _RELATIONS.items()}
_FUNCTION_NAMES = {function.symbolic: name for name, function in FUNCTIONS.items()}
_SPELLED_OUT: dict[Expr, Callable[..., Formula]] = {
    sp.loggamma: lambda z: n.call("log", n.call("gamma", z)),
    sp.coth: lambda z: 1 / n.call("tanh", z),
    sp.csch: lambda z: 1 / n.call("sinh", z),
    sp.acosh: lambda z: n.call("log", z + n.call("sqrt", z**2 - 1)),
    sp.Heaviside: lambda z, middle: n.Cases(
        (n.ZERO, n.ONE, middle), (n.Compare("<", z, n.ZERO), n.Compare(">", z, n.ZERO))
    ),
    sp.KroneckerDelta: n.Delta,
    sp.And: lambda *operands: n.Logic("and", operands),
    sp.Or: lambda *operands: n.Logic("or", operands),
}


def write_scalar(formula: Formula, write: Callable[[Formula], Expr]) -> Expr | None:
    match formula:
        case n.Number(value):
            return sp.Rational(value.numerator, value.denominator)
        case n.Constant(name):
            return _CONSTANTS[name]
        case n.Add(terms):
            return sp.Add(*map(write, terms))
        case n.Neg(operand):
            return -write(operand)
        case n.Mul(factors):
            return sp.Mul(*map(write, factors))
        case n.Div(numerator, denominator):
            return write(numerator) / write(denominator)
        case n.Pow(base, exponent):
            return _power(write(base), write(exponent))
        case n.Call(name, arguments):
            return _call(name, [write(argument) for argument in arguments])
        case n.Delta(left, right):
            return sp.KroneckerDelta(write(left), write(right))
        case n.Indicator(condition):
            return sp.Piecewise((1, write(condition)), (0, True))
        case n.Cases(values, conditions):
            return sp.Piecewise(*zip(map(write, values), [*map(write, conditions), True], strict=False))
    return _write_condition(formula, write)


def _write_condition(formula: Formula, write: Callable[[Formula], Expr]) -> Expr | None:
    match formula:
        case n.Compare(relation, left, right):
            return _of_reals(_RELATIONS[relation], [write(left), write(right)])
        case n.Logic(connective, operands):
            return (sp.And if connective == "and" else sp.Or)(*map(write, operands))
        case n.Member(subject, n.Range(first, last)):
            value = write(subject)
            return sp.And(write(first) <= value, value <= write(last), sp.Eq(value, sp.floor(value)))
        case n.Member(subject, tuple(values)):
            return sp.Or(*(sp.Eq(write(subject), write(value)) for value in values))
    return None


def _power(base: Expr, exponent: Expr) -> Expr:
    bits = max((max(abs(part.p), part.q).bit_length() - 1 for part in base.atoms(sp.Rational)), default=0)
    if exponent.is_Rational and not base.is_Add and bits * abs(exponent) > MAX_BITS:
        raise LimitError(f"a power has more than {MAX_BITS:,} bits")
    return base**exponent


def _call(name: str, arguments: list[Expr]) -> Expr:
    counts = name in ("factorial", "gamma", "binomial", "polygamma")
    if counts and any(argument.is_Rational and abs(argument) > MAX_FACTORIAL for argument in arguments):
        raise LimitError(f"the argument of {name} is above {MAX_FACTORIAL:,}")
    return _of_reals(FUNCTIONS[name].symbolic, arguments)


def _of_reals(function: Callable[..., Expr], arguments: list[Expr]) -> Expr:
    try:
        return function(*arguments)
    except (TypeError, ValueError):
        raise DeriveError(f"one of {', '.join(map(str, arguments))} is not a real number") from None


def read_scalar(expr: Expr, read: Callable[[Expr], Formula]) -> Formula | None:
    if expr in _CONSTANT_NAMES:
        return n.Constant(_CONSTANT_NAMES[expr])
    if expr.is_Number:
        return _read_number(expr)
    if expr.is_Add:
        terms = expr.as_ordered_terms()
        if terms[0].could_extract_minus_sign():
            terms.sort(key=lambda term: term.could_extract_minus_sign())
        return n.add(map(read, terms))
    if expr.is_Mul or (expr.is_Pow and expr.exp.is_Rational and expr.exp < 0):
        return _read_product(expr, read)
    if expr.is_Pow:
        return n.call("sqrt", read(expr.base)) if expr.exp == sp.S.Half else read(expr.base) ** read(expr.exp)
    if isinstance(expr, sp.Piecewise):
        values = tuple(read(value) for value, _ in expr.args)
        conditions = tuple(read(condition) for _, condition in expr.args if condition is not sp.true)
        indicates = values == (n.ONE, n.ZERO) and len(conditions) == 1
        return n.Indicator(conditions[0]) if indicates else n.Cases(values, conditions)
    if isinstance(expr, sp.Max | sp.Min):
        return reduce(lambda a, b: n.call(_FUNCTION_NAMES[expr.func], a, b), map(read, expr.args))
    if isinstance(expr, sp.log) and len(expr.args) == 2:
        return n.call("log", read(expr.args[0])) / n.call("log", read(expr.args[1]))
    if isinstance(expr, sp.Not | sp.ITE):
        return read(expr.to_nnf())
    if expr.func in _RELATION_NAMES:
        return n.Compare(_RELATION_NAMES[expr.func], read(expr.lhs), read(expr.rhs))
    if expr.func in _FUNCTION_NAMES:
        return n.call(_FUNCTION_NAMES[expr.func], *map(read, expr.args))
    if expr.func in _SPELLED_OUT:
        return _SPELLED_OUT[expr.func](*map(read, expr.args))
    return None


def _read_number(number: Expr) -> Formula | None:
    if number is sp.nan:
        return None
    if number.is_extended_negative:
        size = n.Constant("infinity") if number.is_infinite else _read_number(-number)
        return size and -size
    if number.is_Rational:
        return n.Number(Fraction(number.p, number.q))
    return decimal(Fraction(repr(float(number)) if number._prec == 53 else str(number)))  # as it was typed


def decimal(value: Fraction) -> Formula:
    """Return a number that prints as a decimal. It must have finitely many."""
    size = n.Number(abs(value), next(places for places in count() if 10**places % value.denominator == 0))
    return -size if value < 0 else size


def _read_product(expr: Expr, read: Callable[[Expr], Formula]) -> Formula:
    """Convert a product to a signed quotient: the factors with positive powers over those with negative ones."""
    above, below, negative = [], [], False
    for factor in expr.as_ordered_factors():
        if factor.is_Number and factor.is_extended_negative:
            factor, negative = -factor, not negative
        if factor.is_Rational:
            above.append(sp.Integer(factor.p))
            below.append(sp.Integer(factor.q))
        elif factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
            below.append(factor.base if factor.exp == -1 else sp.Pow(factor.base, -factor.exp, evaluate=False))
        else:
            above.append(factor)
    top, bottom = (n.multiply(read(part) for part in side if part != 1) for side in (above, below))
    size = top if bottom == n.ONE else top / bottom
    return -size if negative else size

"""A scalar formula as a quotient of irreducible factors, and the sign of one such factor.

Exponentials, roots and whatever else is not rational become generators of a field of rational functions, so that
e²ᶻ is the square of eᶻ. The work is bounded: past `MAX_TERMS` or `MAX_DEGREE`, a `LimitError` is raised.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import chain, starmap
from math import inf, prod
from operator import add, mul, truediv
from typing import Any

import sympy as sp

from derive.analysis.intervals import NONNEGATIVE, POSITIVE, REALS, Interval
from derive.errors import LimitError
from derive.formula.symbolic.scalars import Expr

MAX_TERMS = 60
MAX_DEGREE = 24
MAX_GENERATORS = 8

Polynomial = Any  # an element of one of SymPy's sparse rings, whose symbols are expressions
_HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh, sp.sech)


@lru_cache(maxsize=512)
def factors(expr: Expr) -> list[tuple[Polynomial, int]]:
    """Factor `expr` into (polynomial, exponent) pairs, a constant first. They equal it wherever it is defined."""
    if expr.has(*_HYPERBOLIC):
        expr = expr.rewrite(_HYPERBOLIC, sp.exp)
    quotient = _as_quotient(expr)
    if any(generator.is_Pow for generator in quotient.field.symbols):
        quotient = _as_quotient(quotient.as_expr())  # the squares of square roots have now collapsed
    (top, above), (bottom, below) = quotient.numer.factor_list(), quotient.denom.factor_list()
    return [(quotient.numer.ring(top / bottom), 1), *above, *((factor, -power) for factor, power in below)]


def _powers(expr: Expr) -> list[tuple[Expr, Expr, Expr]]:
    """A power as a product of (base, u, c), each standing for base^(c u) with c rational."""
    base, exponent = expr.as_base_exp()
    return [(base, *reversed(term.as_coeff_Mul(rational=True))) for term in sp.Add.make_args(sp.expand_mul(exponent))]


def _leaves(expr: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    """Yield the powers (base, u, c) in the expression that need a generator of the field."""
    if expr.is_Add or expr.is_Mul:
        for operand in expr.args:
            yield from _leaves(operand)
    elif not expr.is_Rational:
        for base, unit, count in _powers(expr):
            if unit == 1 and (base.is_Add or base.is_Mul):
                yield from _leaves(base)
            if unit != 1 or not count.is_Integer or not (base.is_Add or base.is_Mul or base.is_Rational):
                yield base, unit, count


def _as_quotient(expr: Expr) -> Any:
    """Convert the expression to an element of a field of rational functions."""
    counts: dict[tuple[Expr, Expr], list[Expr]] = defaultdict(list)
    for base, unit, count in _leaves(expr):
        counts[base, unit] += [count, sp.S.One] if unit == 1 else [count]
    steps = {key: abs(reduce(sp.Rational.gcd, values)) for key, values in counts.items()}
    symbols = {(base, unit): base ** (unit * step) for (base, unit), step in steps.items()}
    if len(symbols) > MAX_GENERATORS or any(symbol.is_Rational for symbol in symbols.values()):
        raise LimitError("the formula has too many parts to factor")
    field = sp.field(list(dict.fromkeys(symbols.values())) or [sp.pi], sp.QQ)[0]  # a field needs some generator
    generators = dict(zip(field.symbols, field.gens, strict=True))

    def power(base: Expr, unit: Expr, count: Expr) -> Any:
        whole = field.one
        if unit == 1 and (base.is_Add or base.is_Mul or base.is_Rational):
            whole, count = _raised(convert(base), count // 1), count % 1
        return whole * _raised(generators[symbols[base, unit]], count / steps[base, unit]) if count else whole

    def convert(part: Expr) -> Any:
        if part.is_Rational:
            return field(part)
        if part.is_Add:
            return _combined(add, map(convert, part.args))
        return _combined(mul, map(convert, part.args) if part.is_Mul else starmap(power, _powers(part)))

    return _bounded(convert(expr))


def _raised(base: Any, count: Expr) -> Any:
    if abs(count) > MAX_DEGREE or (count < 0 and not base):
        raise LimitError("a power is too high to factor")
    return _combined(mul if count > 0 else truediv, [base.field.one, *[base] * abs(count)])


def _combined(operation: Callable[[Any, Any], Any], operands: Iterable[Any]) -> Any:
    """The operation applied from left to right, given up as soon as the result grows too long."""
    return reduce(lambda left, right: _bounded(operation(left, right)), operands)


def _bounded(quotient: Any) -> Any:
    for side in (quotient.numer, quotient.denom):
        if len(side) > MAX_TERMS or max(map(sum, side), default=0) > MAX_DEGREE:
            raise LimitError("the formula is too long to factor")
    return quotient


def polynomial_sign(polynomial: Polynomial, ranges: Sequence[Interval]) -> Interval:
    """Return the sign of the polynomial, as a half-line or all reals, while each generator stays in its range."""
    used = _used(polynomial)
    if len(used) == 1:
        return _sign_between_roots(polynomial, used[0], ranges[used[0]])
    parabolas = (_sign_by_discriminant(polynomial, k, ranges) for k in used if polynomial.degree(k) == 2)
    return next((sign for sign in chain([_sign_of_terms(polynomial, ranges)], parabolas) if sign != REALS), REALS)


def _sign_by_discriminant(polynomial: Polynomial, position: int, ranges: Sequence[Interval]) -> Interval:
    """a s² + b s + c has the sign of a, where 4 a c ≥ b²."""
    c, b, a = (polynomial.coeff_wrt(position, k) for k in range(3))
    lead, gap = (_sign_of_terms(part, ranges) for part in (a, 4 * a * c - b**2))
    return lead * gap if lead.is_always("!=") and gap.is_always(">=") else REALS


def _used(polynomial: Polynomial) -> list[int]:
    return [position for position, degree in enumerate(polynomial.degrees()) if degree > 0]


def _sign_of_terms(polynomial: Polynomial, ranges: Sequence[Interval]) -> Interval:
    """Return the sign that all terms share, after a substitution that makes each bounded generator nonnegative."""
    used = _used(polynomial)
    if len(polynomial) * prod(polynomial.degree(k) + 1 for k in used) > MAX_TERMS**2:
        return REALS
    for position in used:
        polynomial = _over_half_line(polynomial, position, ranges[position])
    if any(powers[k] % 2 for powers in polynomial for k in used if ranges[k] == REALS):
        return REALS
    open_ended = [k for k in used if ranges[k] != REALS and ranges[k].low_open and ranges[k].high_open]
    reaches_end = any(abs(ranges[k].high - ranges[k].low) != inf and not ranges[k].high_open for k in used)
    never_zero = any(all(k in open_ended for k in used if powers[k]) for powers in polynomial) and not reaches_end
    size = POSITIVE if never_zero else NONNEGATIVE
    signs = {coefficient > 0 for coefficient in polynomial.values()}
    if len(signs) > 1:
        return REALS
    return -size if False in signs else size


def _over_half_line(polynomial: Polynomial, position: int, span: Interval) -> Polynomial:
    """Substitute for a generator so that it runs from 0 to ∞, keeping the sign. An unbounded one stays as it is."""
    s, degree = polynomial.ring.gens[position], polynomial.degree(position)
    low, high = (sp.QQ(*end.as_integer_ratio()) if isinstance(end, Fraction) else None for end in (span.low, span.high))
    if low is None:
        return polynomial if high is None else polynomial.compose(s, high - s)
    if high is None:
        return polynomial.compose(s, s + low)
    parts = (
        polynomial.coeff_wrt(position, k) * (low + high * s) ** k * (1 + s) ** (degree - k) for k in range(degree + 1)
    )
    return sum(parts, polynomial.ring.zero)


def _sign_between_roots(polynomial: Polynomial, position: int, span: Interval) -> Interval:
    """An irreducible polynomial in one generator keeps its sign unless a root lies inside the range."""
    curve = sp.Poly.from_dict({powers[position]: value for powers, value in polynomial.items()}, sp.Dummy())
    low, high = (sp.Rational(end) if isinstance(end, Fraction) else None for end in (span.low, span.high))
    if curve.degree() == 1 or curve.count_roots(low, high):
        return REALS
    return POSITIVE if curve.eval(low if low is not None else high or 0) > 0 else -POSITIVE

"""Elementary functions of polynomials, in terms of a few kinds of atom.

Every kink and condition is written with "sign" and "zero", which is 1 where its argument is 0. "log" stands for
log |u|, which is log u wherever that is defined and splits over any product. Only "exp" and "root" take fractional
exponents.
"""

from collections.abc import Callable
from fractions import Fraction
from math import ceil, floor
from typing import Any

import sympy as sp

from derive.algebra.normal.bounds import NONNEGATIVE, NONPOSITIVE, POSITIVE, is_integer, signs
from derive.algebra.normal.polynomials import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    Poly,
    Rational,
    added,
    cached_per_proof,
    constant,
    merge,
    multiplied,
    raw,
    rewrites,
    settle,
)
from derive.algebra.normal.quotients import factorise, has_switch, whole_power

PI = "π"
_MAX_SHIFT = 3  # the largest c for which the sign of i + c is expressed by that of i


@cached_per_proof
def sign(poly: Poly) -> Poly:
    possible = signs(poly)
    if len(sides := possible - {0}) < 2:
        return (1 - zero(poly)) * sum(sides)
    scale, factors = factorise(poly)
    if factors != ((poly, 1),):
        return multiplied([sign(constant(scale)), *(sign(factor) ** (2 - times % 2) for factor, times in factors)])
    if poly.atom and poly.atom.kind == "sign":
        return poly
    if is_integer(poly) and 0 < abs(int(poly.offset)) <= _MAX_SHIFT:
        step = 1 if poly.offset > 0 else -1
        return sign(poly - step) + (zero(poly - step) + zero(poly)) * step
    return Atom("sign", poly).poly


@cached_per_proof
def zero(poly: Poly) -> Poly:
    if not poly or 0 not in signs(poly):
        return ZERO if poly else ONE
    _, factors = factorise(poly)
    if factors != ((poly, 1),):
        return 1 - multiplied(1 - zero(factor) for factor, times in factors if times > 0)
    if (atom := poly.atom) and atom.kind in ("sign", "root"):
        return zero(atom.args[0])
    return 1 - poly if atom and atom.kind in ("zero", "member") else Atom("zero", poly).poly


def positive(poly: Poly) -> Poly:
    """1 where the polynomial is above 0, else 0."""
    return (1 - zero(poly) + sign(poly)).over(2)


def absolute(poly: Poly) -> Poly:
    return poly if signs(poly) <= NONNEGATIVE else -poly if signs(poly) <= NONPOSITIVE else poly * sign(poly)


@rewrites("sign")
def sign_squared(atom: Atom, exponent: int, rest: Monomial) -> Poly | None:
    if exponent == 1:
        return None
    return (atom.poly if exponent % 2 else 1 - zero(atom.args[0])).times(rest)


@rewrites("zero", "member")
def idempotent(atom: Atom, exponent: int, rest: Monomial) -> Poly | None:
    return None if exponent == 1 else settle(merge(rest, ((atom, 1),)))


def power(base: Poly, exponent: Poly | Rational) -> Poly:
    exponent = constant(exponent)
    if exponent.number is None and has_switch(base):  # it may be 0 on a whole region, where 0ⁿ⁻¹ is not 0ⁿ/0
        return Atom("power", base, exponent).poly
    number = exponent.offset
    fixed = whole_power(base, number) if isinstance(number, int) else _root(base, number)
    if not (varying := exponent - number):
        return fixed
    scale, factors = factorise(base)
    inside = multiplied(power(f, times) for f, times in factors if signs(f) != POSITIVE) * (1 if scale > 0 else -1)
    outside = added([log(constant(scale)), *(log(f) * times for f, times in factors if signs(f) == POSITIVE)])
    unknown = (
        settle(((Atom("power", inside, raw(m).over(c.denominator)), c.numerator),)) for m, c in varying if inside != ONE
    )
    return multiplied([fixed, exp(varying * outside), *unknown])


def _root(base: Poly, exponent: Fraction) -> Poly:
    """Raise the base to a fractional power, factor by factor.

    An even root keeps together the factors of unknown sign, whose product is not negative. An odd root is real.
    """
    if not base and exponent > 0:
        return ZERO
    scale, factors = factorise(base)
    result = multiplied(_radical(constant(prime), times * exponent) for prime, times in _primes(scale))
    radicand = constant(1 if scale > 0 else -1)
    for factor, times in factors:
        if exponent.denominator % 2 == 0 and times % 2 and not signs(factor) <= NONNEGATIVE:
            kept = -1 if signs(factor) <= NONPOSITIVE else factor
            radicand, times = radicand * kept, times - (kept != -1)
        result *= _radical(factor if times * exponent % 2 == 0 else absolute(factor), times * exponent)
    if exponent.denominator % 2:
        return result * sign(base) if exponent.numerator % 2 else result
    if radicand == -ONE:
        raise ZeroDivisionError
    return result * _radical(radicand, exponent)


def _radical(base: Poly, exponent: Any) -> Poly:
    if base == ONE or not exponent:
        return ONE
    atom = base.atom if base.atom and base.atom.kind in ("exp", "root") else Atom("root", base)
    return settle(merge((), ((atom, exponent),)))


@rewrites("root")
def whole_part(atom: Atom, exponent: Fraction, rest: Monomial) -> Poly | None:
    whole = floor(exponent)
    return whole_power(atom.args[0], whole).times(merge(rest, ((atom, exponent - whole),))) if whole else None


def _primes(number: Rational) -> list[tuple[int, int]]:
    """Factor |number| into (prime, exponent) pairs. A very large numerator or denominator is left whole."""
    parts = ((abs(number.numerator), 1), (number.denominator, -1))
    factored = ((sp.factorint(part) if part < 2**48 else {part: 1}, side) for part, side in parts)
    return [(int(prime), int(times) * side) for factors, side in factored for prime, times in factors.items()]


def exp(poly: Poly) -> Poly:
    def of_term(monomial: Monomial, weight: Rational) -> Poly:
        if (atom := raw(monomial).atom) and atom.kind == "log":
            return power(absolute(atom.args[0]), weight)
        return settle(((Atom("exp", raw(monomial)), weight),))

    return multiplied(of_term(*term) for term in poly)


@cached_per_proof
def log(poly: Poly) -> Poly:
    scale, factors = factorise(poly)
    numbers = [Atom("log", constant(prime)).poly * times for prime, times in _primes(scale)]
    return added([*numbers, *(_log_of_factor(factor) * times for factor, times in factors)])


def _log_of_factor(factor: Poly) -> Poly:
    if len(factor) > 1:
        return Atom("log", factor).poly
    return added(LOGARITHMS.get(atom.kind, _plain_log)(atom) * exponent for atom, exponent in factor[0][0])


def _plain_log(atom: Atom) -> Poly:
    return Atom("log", raw([(atom, 1)])).poly


LOGARITHMS: dict[str, Callable[[Atom], Poly]] = {
    "exp": lambda atom: atom.args[0],
    "root": lambda atom: log(atom.args[0]),
    "power": lambda atom: log(atom.args[0]) * atom.args[1],
    "over": lambda atom: -log(atom.args[0]),
    "sign": lambda _: ZERO,
}


def cos_and_sin(angle: Poly) -> tuple[Poly, Poly]:
    """Expand cos and sin of the angle by the addition theorems, until each argument is one monomial."""
    cos, sin = ONE, ZERO
    for monomial, weight in angle:
        unit, times = raw(monomial).over(weight.denominator), weight.numerator
        if monomial == ((Atom("symbol", PI), 1),) and weight.denominator <= 2:
            c, s, times = ZERO, ONE, int(2 * weight) % 4
        else:
            c, s = Atom("cos", unit).poly, Atom("sin", unit).poly * (1 if times > 0 else -1)
        for _ in range(abs(times)):
            cos, sin = cos * c - sin * s, sin * c + cos * s
    return cos, sin


@rewrites("sin")
def pythagoras(atom: Atom, exponent: int, rest: Monomial) -> Poly | None:
    if exponent < 2:
        return None
    return (1 - Atom("cos", *atom.args).poly ** 2).times(merge(rest, ((atom, exponent - 2),)))


def gamma(poly: Poly) -> Poly:
    """Reduce Γ by Γ(z + 1) = z Γ(z), until the constant term of its argument lies in (0, 1]."""
    steps = ceil(poly.offset) - 1
    start = poly - steps
    rising = multiplied(start + k for k in range(steps))
    falling = multiplied(whole_power(start - k, -1) for k in range(1, 1 - steps))
    return rising * falling * (ONE if start == ONE else Atom("gamma", start).poly)


def odd(name: str, poly: Poly) -> Poly:
    """Apply an odd function, of which only f(-u) = -f(u) is used."""
    if not poly:
        return ZERO
    return Atom("odd", name, poly).poly if poly.lead[1] > 0 else -odd(name, -poly)

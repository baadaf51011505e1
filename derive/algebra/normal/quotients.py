"""Rational functions. The atom "over" is 1/B for an irreducible monic B, and no numerator keeps a multiple of B.

A pole raises `ZeroDivisionError`.
"""

from collections import Counter
from fractions import Fraction
from math import lcm
from typing import Any

import sympy as sp

from derive.algebra.normal.polynomials import (
    Atom,
    Monomial,
    Poly,
    Rational,
    added,
    cached_per_proof,
    constant,
    divides,
    gathered,
    merge,
    multiplied,
    raw,
    rewrites,
    settle,
    spend,
    without,
)

SWITCHES = ("sign", "zero", "member")  # atoms that are constant by pieces
_MAX_TERMS, _MAX_ATOMS, _MAX_DEGREE = 30, 6, 12  # of a polynomial that SymPy is asked to factor

Factors = tuple[tuple[Poly, Any], ...]


def whole_power(base: Poly, exponent: int) -> Poly:
    if exponent >= 0:
        return base**exponent
    scale, factors = factorise(base)
    return (multiplied(_factor_power(factor, -times) for factor, times in factors) * (1 / Fraction(scale))) ** -exponent


def _factor_power(factor: Poly, exponent: Any) -> Poly:
    if len(factor) == 1:
        return settle(merge((), tuple((atom, own * exponent) for atom, own in factor[0][0])))
    return factor**exponent if exponent > 0 else settle(((Atom("over", factor), -exponent),))


@cached_per_proof
def factorise(poly: Poly) -> tuple[Rational, Factors]:
    """Factor into a number and (monic factor, exponent) pairs. Only exponentials and roots get fractional exponents."""
    if not poly:
        raise ZeroDivisionError
    hides_poles = (len(poly) > 1 and has_switch(poly)) or any(atom.kind == "power" for atom in poly.atoms)
    if hides_poles and _denominator(poly):  # xⁿ/x, or 1/x under a condition, may have a value where x is 0
        return poly.lead[1], ((poly.monic, 1),)
    numerator, denominators = _cleared(poly)
    if not numerator:
        raise ZeroDivisionError
    least = ((atom, min(dict(monomial).get(atom, 0) for monomial, _ in numerator)) for atom in numerator.atoms)
    content = tuple(pair for pair in least if pair[1])
    rest = gathered((merge(monomial, content, -1), weight) for monomial, weight in numerator)
    factors: Counter[Poly] = Counter(dict(_irreducible(rest.monic)))
    factors.subtract(denominators)
    for atom, exponent in content:
        # xⁿ need not be real where x²ⁿ is, so such a power stays whole
        own, times = (exponent, 1) if atom.kind == "power" else (1, exponent)
        factors[raw([(atom, own)])] += times
    return rest.lead[1], tuple(pair for pair in factors.items() if pair[1])


def _cleared(poly: Poly) -> tuple[Poly, Counter[Poly]]:
    """Clear denominators: return a numerator without "over" atoms, and each denominator with its exponent."""
    denominators: Counter[Poly] = Counter()
    while atom := next((atom for atom in reversed(poly.atoms) if atom.kind == "over"), None):
        most = denominators[atom.args[0]] = max(dict(monomial).get(atom, 0) for monomial, _ in poly)
        poly = added((atom.args[0] ** (most - dict(m).get(atom, 0))).times(without(m, atom)) * c for m, c in poly)
    return poly, denominators


def _irreducible(poly: Poly) -> list[tuple[Poly, int]]:
    """The factors of a monic polynomial whose terms have no atom in common."""
    atoms = poly.atoms
    columns = [[dict(monomial).get(atom, 0) for monomial, _ in poly] for atom in atoms]
    units = [lcm(*(exponent.denominator for exponent in column)) for column in columns]
    degrees = [[int(exponent * unit) for exponent in column] for column, unit in zip(columns, units, strict=True)]
    if not atoms:
        return []
    large = len(poly) > _MAX_TERMS or len(atoms) > _MAX_ATOMS or max(map(max, degrees)) > _MAX_DEGREE
    if large or any(sum(column) == 1 for column in degrees):
        return [(poly, 1)]
    spend(20 * len(poly) * len(atoms))
    terms = dict(zip(zip(*degrees, strict=True), (sp.Rational(weight) for _, weight in poly), strict=True))
    _, factors = sp.Poly.from_dict(terms, sp.symbols(f"t:{len(atoms)}"), domain=sp.QQ).factor_list()

    def monomial(powers: tuple[int, ...]) -> Monomial:
        return merge((), tuple(zip(atoms, map(Fraction, powers, units), strict=True)))

    return [(gathered((monomial(m), Fraction(c.p, c.q)) for m, c in f.terms()).monic, times) for f, times in factors]


@rewrites("over")
def divide_out(atom: Atom, exponent: int, rest: Monomial) -> Poly | None:
    """With B = t + r, t/B = 1 - r/B: for the leading term t, or for the only term free of an atom that divides."""
    (divisor,) = atom.args
    if exponent < 0:
        return (divisor**-exponent).times(rest)  # type: ignore[no-any-return]
    pivot = divisor.atoms[0]
    candidates = [divisor.lead]
    for below, power in rest:
        if power < 0 and (below == pivot or (below.kind != "exp" and divisor.offset)):
            others = [term for term in divisor if below not in dict(term[0])]
            candidates += others if len(others) == 1 else []
    for term, weight in candidates:
        if divides(tuple(pair for pair in term if pair[0] == pivot or pair[0].kind != "exp"), rest):
            quotient = merge(merge(rest, term, -1), ((atom, exponent - 1),))
            remainder = Poly(pair for pair in divisor if pair[0] != term).times(merge(quotient, ((atom, 1),)))
            return (settle(quotient) - remainder).over(weight)
    return None


@rewrites("over")
def split_fractions(atom: Atom, exponent: int, rest: Monomial) -> Poly | None:
    """1/(AB) = (1/A - 1/B)/(B - A), where B - A is a number."""
    for other, power in rest:
        if other.kind == "over" and power > 0 and (gap := (other.args[0] - atom.args[0]).number):
            whole = merge(rest, ((atom, exponent),))
            return (settle(merge(whole, ((other, -1),))) - settle(merge(whole, ((atom, -1),)))).over(gap)
    return None


def has_switch(poly: Poly) -> bool:
    return any(atom.kind in SWITCHES for atom in poly.atoms)


def _denominator(poly: Poly) -> list[Atom]:
    return [atom for m, _ in poly for atom, power in m if atom.kind == "over" or (power < 0 and atom.kind != "exp")]


def vanishes(poly: Poly) -> bool:
    """Whether it is 0 over a common denominator. Each piece is cleared alone, as a denominator may be 0 on another."""
    pieces: dict[Monomial, list[tuple[Monomial, Rational]]] = {}
    for monomial, weight in poly:
        switches = tuple(pair for pair in monomial if pair[0].kind in SWITCHES)
        pieces.setdefault(switches, []).append((merge(monomial, switches, -1), weight))
    for terms in pieces.values():
        numerator, _ = _cleared(gathered(terms))
        for atom in sorted(set(_denominator(numerator))):
            numerator = numerator.times(((atom, -min(dict(m).get(atom, 0) for m, _ in numerator or constant(1))),))
        if numerator:
            return False
    return True

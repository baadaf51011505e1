"""A formula as a sum of monomials: a rational coefficient times powers of bases. Nothing is multiplied out.

Reading a formula into monomials and writing it back gathers numbers, powers and like terms, and otherwise keeps
the author's order.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

from derive.formula import nodes as n
from derive.formula.alpha_equivalence import cached_on_node, functions, key
from derive.formula.linear_combination import signed_terms
from derive.formula.nodes import ONE, Formula
from derive.formula.tree import free

UNIT, HALF = Fraction(1), Fraction(1, 2)
MOST_BITS = 4096  # a larger power of a number stays a power
_TRAILING = 3  # bases of this rank or more follow a fraction instead of standing in its numerator


class Power(NamedTuple):
    base: Formula
    exponent: Fraction | int = 1  # whole ones are mostly ints, which are far quicker

    @property
    def formula(self) -> Formula:
        base = led_by_plus(self.base)
        if self.exponent == 1:
            return base
        return n.call("sqrt", base) if self.exponent == HALF else n.Pow(base, n.lift(self.exponent))


class Monomial(NamedTuple):
    coefficient: Fraction = UNIT
    powers: tuple[Power, ...] = ()

    @property
    def formula(self) -> Formula:
        top, bottom = self.coefficient.numerator, self.coefficient.denominator
        if not top:
            return n.ZERO
        magnitude = _quotient(abs(top), bottom, _ordered(self.powers))
        return n.Neg(magnitude) if top < 0 else magnitude

    @property
    def brackets(self) -> list[Power]:
        """The factors that are sums of terms."""
        return [power for power in self.powers if isinstance(power.base, n.Add) and power.exponent == 1]

    def scaled(self, factor: Fraction | int) -> Monomial:
        return Monomial(self.coefficient * factor, self.powers)

    def raised(self, exponent: int) -> Monomial:
        powers = tuple(Power(base, own * exponent) for base, own in self.powers)
        return product([Monomial(self.coefficient**exponent, powers)])

    def parted(self, wanted: Callable[[Formula], bool]) -> tuple[Monomial, Monomial]:
        """Return two factors: the powers of the wanted bases, and the other powers with the coefficient."""
        chosen = tuple(power for power in self.powers if wanted(power.base))
        return Monomial(UNIT, chosen), Monomial(self.coefficient, tuple(p for p in self.powers if p not in chosen))

    def without(self, power: Power) -> Monomial:
        return Monomial(self.coefficient, tuple(own for own in self.powers if own is not power))

    def with_factor(self, old: Power, new: Power) -> Monomial:
        return Monomial(self.coefficient, tuple(new if own is old else own for own in self.powers))

    def multiplied_out(self, bracket: Power) -> list[Monomial]:
        """Distribute over one bracket: return the terms c a and c b of c (a + b)."""
        return [product([self.without(bracket), part]) for part in monomials(bracket.base)]


@cached_on_node
def monomial(formula: Formula) -> Monomial:
    """Return the formula as one monomial, in which a sum of terms is a single base."""
    match formula:
        case n.Number(value):
            return Monomial(value)
        case n.Neg(operand):
            return monomial(operand).scaled(-1)
        case n.Mul(factors):
            return product(map(monomial, factors))
        case n.Div(numerator, denominator) if monomial(denominator).coefficient:
            return product([monomial(numerator), monomial(denominator).raised(-1)])
        case n.Pow(base, exponent) if not monomial(exponent).powers:
            return _power(base, monomial(exponent).coefficient) or Monomial(UNIT, (Power(formula),))
        case n.Call("sqrt", (base,)):
            return Monomial(UNIT, (Power(base, HALF),))
        case n.Filled(value, axes) if value != ONE:
            return product([monomial(value), monomial(n.Filled(ONE, axes))])
        case n.Add(parts) if all(isinstance(part, n.Neg) for part in parts):
            return monomial(negated(formula)).scaled(-1)
    return Monomial(UNIT, (Power(formula),))


def _power(base: Formula, exponent: Fraction | int) -> Monomial | None:
    if exponent.denominator > 1:
        return Monomial() if base == ONE else Monomial(UNIT, (Power(base, exponent),))
    number = monomial(base).coefficient
    bits = max(abs(number.numerator), number.denominator).bit_length() - 1
    if bits * abs(exponent.numerator) > MOST_BITS or (not number and exponent < 0):
        return None
    return monomial(base).raised(int(exponent))


def product(factors: Iterable[Monomial]) -> Monomial:
    """Return the product, with the exponents of equal bases added."""
    coefficient = UNIT
    powers: list[Power] = []
    for factor in factors:
        coefficient = coefficient if factor.coefficient is UNIT else coefficient * factor.coefficient
        powers += factor.powers
    types = [type(base) for base, _ in powers]
    gathered: dict[Formula, Power] = {}
    for power in powers:
        name = key(power.base) if types.count(type(power.base)) > 1 else power.base
        if name not in gathered and _may_turn(power) and any(isinstance(other, n.Add) for other in gathered):
            opposite = key(negated(power.base))
            if opposite in gathered:
                name, coefficient = opposite, -coefficient if power.exponent % 2 else coefficient
        known = gathered.get(name)
        gathered[name] = Power(known.base, known.exponent + power.exponent) if known else power
    return _settled(coefficient, [power for power in gathered.values() if power.exponent])


def _may_turn(power: Power) -> bool:
    """Return whether (a − b)ⁿ = ±(b − a)ⁿ applies."""
    return isinstance(power.base, n.Add) and power.exponent.denominator == 1


def _settled(coefficient: Fraction, powers: list[Power]) -> Monomial:
    """Return the monomial with (ab)ⁿ expanded where n has become whole, and with δⁿ = δ for bases that are 0 or 1."""
    for position, (base, exponent) in enumerate(powers):
        if isinstance(base, n.Delta | n.Indicator | n.Filled) and exponent > 1:
            powers[position] = Power(base)
        elif exponent.denominator == 1 and _is_compound(base) and (opened := _power(base, exponent)):
            return product([Monomial(coefficient, (*powers[:position], *powers[position + 1 :])), opened])
    if any(isinstance(base, n.Filled) for base, _ in powers) and sum(bool(base.shape) for base, _ in powers) > 1:
        powers = [power for power in powers if not isinstance(power.base, n.Filled)]
    return Monomial(coefficient, tuple(powers) if coefficient else ())


def _is_compound(base: Formula) -> bool:
    return monomial(base) != (UNIT, ((base, 1),))


@cached_on_node
def monomials(formula: Formula) -> tuple[Monomial, ...]:
    """Return the terms of the formula as monomials, in reading order. Like terms stay apart."""
    parts = ((sign, part) for sign, term in signed_terms(formula) for part in opened(monomial(term)))
    return tuple(part if sign > 0 else part.scaled(-1) for sign, part in parts)


def opened(term: Monomial) -> tuple[Monomial, ...]:
    """Return the terms of ±(a + b), or else the term itself."""
    match term:
        case (1 | -1, (Power(n.Add() as inner, 1),)):
            return tuple(part.scaled(term.coefficient) for part in monomials(inner))
    return (term,)


def like_terms(terms: Iterable[Monomial]) -> list[Monomial]:
    """Collect like terms and drop zeros. Each term keeps the place of its first occurrence."""
    parts = [part for whole in terms for part in opened(whole) if part.coefficient]
    if len(parts) < 2:
        return parts
    outlines = Counter(map(_outline, parts))
    gathered: dict[object, Monomial] = {}
    for position, term in enumerate(parts):
        name = frozenset(map(_unsigned, term.powers)) if outlines[_outline(term)] > 1 else position
        if known := gathered.get(name):
            term = Monomial(known.coefficient + _sign(known) * _sign(term) * term.coefficient, known.powers)
        gathered[name] = term
    kept = [term for term in gathered.values() if term.coefficient]
    return kept if all(opened(term)[0] is term for term in kept) else like_terms(kept)


def _outline(term: Monomial) -> frozenset[tuple[type, Fraction | int]]:
    """Return a cheap fingerprint that like terms share, so that most terms need no canonical key."""
    return frozenset((type(base), exponent) for base, exponent in term.powers)


def _unsigned(power: Power) -> Power:
    """Return a canonical key that is the same for (a − b)ⁿ and (b − a)ⁿ."""
    bases = [power.base, negated(power.base)] if _may_turn(power) else [power.base]
    return Power(min(map(key, bases), key=hash), power.exponent)


def _sign(term: Monomial) -> int:
    """Return the sign, ±1, by which the product of the powers differs from that of their `_unsigned` keys."""
    turned = [power for power in term.powers if power.exponent % 2 == 1 and _unsigned(power).base != key(power.base)]
    return -1 if len(turned) % 2 else 1


def total(terms: Iterable[Monomial]) -> Formula:
    return n.add(term.formula for term in like_terms(terms))


@cached_on_node
def negated(formula: Formula) -> Formula:
    return total(term.scaled(-1) for term in monomials(formula))


def _quotient(top: int, bottom: int, powers: list[Power]) -> Formula:
    """Return top/bottom times the powers. Sums, matrices and derivatives stand after the fraction."""
    below = [Power(base, -exponent).formula for base, exponent in powers if exponent < 0]
    above = [power for power in powers if power.exponent > 0]
    over_arrays = any(factor.shape for factor in below)
    light = [power.formula for power in above if over_arrays or _rank(power.base) < _TRAILING]
    trailing = [power.formula for power in above[len(light) :]]
    if below or (bottom > 1 and _reads_as_numerator(light)):
        return n.multiply([n.Div(_times(top, light), _times(bottom, below)), *trailing])
    return _times(Fraction(top, bottom) if bottom > 1 else top, light + trailing)


def _reads_as_numerator(factors: list[Formula]) -> bool:
    """Return whether the factors go above the fraction bar, as in π/2 and M/2, and not after it, as in ½ x²."""
    types = set(map(type, factors))
    return n.Constant in types or types == {n.Symbol}


def _times(number: Fraction | int, factors: list[Formula]) -> Formula:
    return n.multiply(factors if number == 1 else [n.lift(number), *factors])


@cached_on_node
def led_by_plus(base: Formula) -> Formula:
    """Return a sum that starts with a minus with its positive terms first: p − y for −y + p."""
    if not isinstance(base, n.Add) or not isinstance(base.terms[0], n.Neg):
        return base
    return n.Add(tuple(sorted(base.terms, key=lambda term: isinstance(term, n.Neg))))


def _ordered(powers: tuple[Power, ...]) -> list[Power]:
    """Sort factors by rank and then as written. Letters, and the entries of one array, go in alphabetical order.

    A bracket that has come down from an exponent follows the constants: n (n − 1) xⁿ⁻².
    """
    if len(powers) < 2:
        return list(powers)
    first: dict[Formula | None, int] = {}
    in_exponents = {name for base, _ in powers if isinstance(base, n.Pow) for name in free(base.exponent)}

    def place(power: Power) -> tuple[float, int, list[str]]:
        family, spelling = _family(power.base)
        rank = 0.5 if _is_bracket_of(power.base, in_exponents) else _rank(power.base)
        return rank, first.setdefault(family, len(first)), spelling

    return sorted(powers, key=place)


def _is_bracket_of(base: Formula, letters: set[str]) -> bool:
    return isinstance(base, n.Add) and not base.shape and free(base).keys() <= letters and not functions(base)


@cached_on_node
def _family(base: Formula) -> tuple[Formula | None, list[str]]:
    """Return the group of factors within which the base is sorted alphabetically, and its sort key there."""
    match base:
        case n.Symbol(name, ()):
            return None, [name]
        case n.Entry(array, indices):
            return array, [index.name if isinstance(index, n.Symbol) else repr(index) for index in indices]
    return base, []


@cached_on_node
def _rank(base: Formula) -> int:
    """Return a factor's place in a product: constants, then functions, brackets, sums, matrices and derivatives."""
    match base:
        case n.Derivative():
            return 7
        case _ if base.shape:
            return 6
        case n.Binder():
            return 5
        case n.Entry(n.Named(), (_, _, *_)) | n.Cases():
            return _TRAILING
        case n.Entry(_, (_, _, *_)) | n.Delta():
            return _TRAILING + 1
        case n.Add() | n.Indicator():
            return 2
        case n.Number() | n.Constant() | n.Symbol() | n.Named():
            return 0
    return 1

"""The signs that a polynomial can take, from its terms, the ranges of its indices and what the proof has learned.

This is only the bookkeeping that polynomials need. The sign of a formula is a question for `analysis.signs`, whose
answers `known_facts.ask_for_signs` records here.
"""

from typing import Any

from derive.algebra.normal.polynomials import Atom, Monomial, Poly, cached_per_proof, raw, spend, work

SignSet = frozenset[int]
ANY, POSITIVE, NEGATIVE = frozenset({-1, 0, 1}), frozenset({1}), frozenset({-1})
NONNEGATIVE, NONPOSITIVE, NONZERO = ANY - NEGATIVE, ANY - POSITIVE, POSITIVE | NEGATIVE
LOWER, UPPER = -1, 1
_DEPTH = 5  # of bounds that are themselves bounded


def learn(poly: Poly, possible: SignSet) -> None:
    """Record that the polynomial takes only these signs."""
    if poly.number is None:
        known = work().signs
        known[poly.monic] = known.get(poly.monic, ANY) & _scaled(possible, poly.lead[1])


def limit(atom: Atom, side: int) -> tuple[Poly, bool] | None:
    """Return the lower or upper bound of an atom and whether it is strict, or None if there is none."""
    if atom.kind == "index":
        return atom.args[side == UPPER], False
    return work().limits.get((atom, side)) or work().limits.get((atom.name, side))


def is_integer(poly: Poly) -> bool:
    def whole(atom: Atom) -> bool:
        return atom.kind == "index" or not work().integers.isdisjoint((atom, atom.name))

    return all(isinstance(c, int) and all(whole(atom) and power > 0 for atom, power in m) for m, c in poly)


def at_least(larger: Poly, smaller: Poly | int) -> bool:
    return signs(larger - smaller) <= NONNEGATIVE


@cached_per_proof
def signs(poly: Poly) -> SignSet:
    if (number := poly.number) is not None:
        return _scaled(POSITIVE, number)
    learned = _scaled(work().signs.get(poly.monic, ANY), poly.lead[1])
    return learned & _from_below(poly, _DEPTH) & _scaled(_from_below(-poly, _DEPTH), -1)


def _from_below(poly: Poly, depth: int) -> SignSet:
    """Return POSITIVE or NONNEGATIVE if every term is so after linear terms are replaced by their bounds, else ANY."""
    spend(len(poly))
    each = [_scaled(_of_monomial(monomial), weight) for monomial, weight in poly]
    found = ANY if any(-1 in possible for possible in each) else POSITIVE if POSITIVE in each else NONNEGATIVE
    linear = [(atom, weight) for monomial, weight in poly if (atom := raw(monomial).atom)]
    linear.sort(key=lambda term: (term[0].name, "size") in work().qualities)  # an index may be bounded by a size
    for atom, weight in linear if depth and found != POSITIVE else ():
        if bound := limit(atom, LOWER if weight > 0 else UPPER):
            lowest = _from_below(poly + (bound[0] - raw([(atom, 1)])) * weight, depth - 1)
            return found & (POSITIVE if bound[1] and lowest != ANY else lowest)
    return found


def _of_monomial(monomial: Monomial) -> SignSet:
    result = POSITIVE
    for atom, exponent in monomial:
        even = exponent % 2 == 0 and atom.kind != "power"
        result = frozenset(a * (b * b if even else b) for a in result for b in _of_atom(atom))
    return result


@cached_per_proof
def _of_atom(atom: Atom) -> SignSet:
    possible = work().signs.get(raw([(atom, 1)]), ANY)
    parts: tuple[Any, ...] = (atom.kind, *atom.args)
    match parts:
        case "exp", _:
            return POSITIVE
        case "log", argument if argument.number:
            return POSITIVE
        case "zero" | "member", *_:
            return possible & NONNEGATIVE
        case "root", radicand:
            return possible & (POSITIVE if signs(radicand) == POSITIVE else NONNEGATIVE)
        case "over", divisor:
            return signs(divisor) - {0} or ANY
        case "power", base, _ if signs(base) <= NONNEGATIVE:
            return possible & NONNEGATIVE
        case "sum", indices, body if len(signs(body) - {0}) == 1:
            filled = all(at_least(index.args[1], index.args[0]) for index in indices)
            return possible & (signs(body) if filled else signs(body) | {0})
    for side in (LOWER, UPPER):
        if (bound := limit(atom, side)) and (end := bound[0].number) is not None and end * side <= 0:
            possible -= {side, 0} if end or bound[1] else {side}
    return possible


def _scaled(possible: SignSet, number: Any) -> SignSet:
    return frozenset(sign * ((number > 0) - (number < 0)) for sign in possible)

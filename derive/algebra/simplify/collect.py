"""Collect terms: shorten a formula by taking out common factors, or by expanding where terms then cancel.

Each rewriting is only a candidate: it is kept if the formula gets smaller.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import gcd, lcm

from derive.algebra.monomials import Monomial, Power, led_by_plus, like_terms, monomial, monomials, product, total
from derive.algebra.tidy import tidy, times
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import AS_WRITTEN, cached_on_node, key, kinds, occupied, size, visit, with_index
from derive.formula.implications import MIRRORED
from derive.formula.nodes import Formula
from derive.formula.tree import rebuild

LARGEST = 200  # nodes; a longer formula gains nothing from being a little shorter
MOST_TERMS = 16  # of a product that is multiplied out
Terms = Sequence[Monomial]


@cached_on_node
def collect(formula: Formula) -> Formula:
    """Return the shortest equal form that is found. The input must be tidy, and so is the result."""
    if isinstance(formula, (n.Symbol, n.Entry, *AS_WRITTEN)):
        return formula
    formula = tidy(rebuild(formula, collect))
    if isinstance(formula, n.Sum | n.Call | n.Cases):
        return rebuild(formula, led_by_plus)
    if isinstance(formula, n.Compare):
        return min(formula, _against_zero(formula), key=size)
    if not isinstance(formula, n.Add | n.Mul | n.Div | n.Neg) or formula.shape or size(formula) > LARGEST:
        return formula
    terms = like_terms(_with_number_in_front(_cancelled(term)) for term in monomials(formula))
    if terms != list(monomials(formula)):
        return collect(tidy(total(terms)))
    candidates = [formula, _factored(terms)]
    if n.Div in kinds(formula) and (cleared := visit(formula, _cleared)) is not formula:
        candidates.insert(0, tidy(cleared))
    if (expanded := _expanded(terms)) is not terms:
        candidates.append(_factored(expanded))
    if (aligned := _aligned(terms)) != terms:
        candidates.append(tidy(_factored(aligned)))
    return min(candidates, key=size)


def _cleared(formula: Formula) -> Formula:
    """Clear a nested denominator: r/(1 + r²/ν) = ν r/(ν + r²)"""
    if not isinstance(formula, n.Div):
        return formula
    for base, exponent in monomial(formula).powers:
        if isinstance(base, n.Add) and exponent < 0 and exponent.denominator == 1:
            inner = [Power(own, -power) for term in monomials(base) for own, power in term.powers if power < 0]
            if len(inner) == 1 and isinstance(inner[0].base, n.Symbol):
                scale = Monomial(powers=tuple(inner))
                whole = total(product([term, scale]) for term in monomials(base))
                return formula * (whole / (base * scale.formula)) ** exponent
    return formula


def _against_zero(condition: n.Compare) -> Formula:
    """Rewrite a comparison as one with 0: τ r > (τ − 1) r becomes r > 0."""
    gap = monomial(total(_expanded(monomials(condition.left - condition.right))))
    relation = MIRRORED[condition.relation] if gap.coefficient < 0 else condition.relation
    return n.Compare(relation, Monomial(powers=gap.powers).formula, n.ZERO) if gap.powers else condition


def _cancelled(term: Monomial) -> Monomial:
    """p (y/p − 1) = y − p, which also holds where p has rounded to 0."""
    for bracket in term.brackets:
        below = set(_denominators(bracket.base))
        moved = tuple(power for power in term.powers if key(power.base) in below and power.exponent > 0)
        if moved:
            inside = total(product([part, Monomial(powers=moved)]) for part in monomials(bracket.base))
            rest = tuple(power for power in term.powers if power is not bracket and power not in moved)
            return product([Monomial(term.coefficient, rest), monomial(inside)])
    return term


def _denominators(bracket: Formula) -> Iterator[Formula]:
    """Yield the keys of the denominators in a sum's terms, including those of nested sums."""
    for term in monomials(bracket):
        yield from (key(base) for base, exponent in term.powers if exponent < 0)
        for inner in term.brackets:
            yield from _denominators(inner.base)


def _with_number_in_front(term: Monomial) -> Monomial:
    """Take the numeric content out of each bracket: c (2a − 2b) = 2c (a − b)"""
    for bracket in term.brackets:
        parts = monomials(bracket.base)
        number, *others = {abs(part.coefficient) for part in parts}
        if not others and number not in (0, 1):
            smaller = Power(total(part.scaled(1 / number) for part in parts))
            term = term.with_factor(bracket, smaller).scaled(number)
    return term


def _expanded(terms: Terms) -> Terms:
    """Expand the brackets, if the terms stay few and some then combine. A polynomial is sorted by degree."""
    done: list[Monomial] = []
    waiting = list(reversed(terms))
    while waiting:
        term = waiting.pop()
        if term.brackets:
            waiting += reversed(term.multiplied_out(term.brackets[0]))
        else:
            done.append(term)
        if len(done) + len(waiting) > MOST_TERMS:
            return terms
    gathered = like_terms(done)
    if all(isinstance(base, n.Symbol) for term in gathered for base, _ in term.powers):
        gathered.sort(key=lambda term: -sum(exponent for _, exponent in term.powers))
    return gathered if len(gathered) < len(done) else terms


def _aligned(terms: Terms) -> Terms:
    """Write xᵖ as x xᵖ⁻¹ if xᵖ⁻¹ is the lowest such power in the terms, so that it can be factored out."""
    powers = [base for term in terms for base, count in term.powers if isinstance(base, n.Pow) and count == 1]

    def lowered(power: Power) -> Monomial:
        base = power.base
        if not isinstance(base, n.Pow) or power.exponent != 1:
            return Monomial(powers=(power,))
        gaps = {other: tidy(base.exponent - other.exponent) for other in powers if key(other.base) == key(base.base)}
        whole = {other: gap.value for other, gap in gaps.items() if isinstance(gap, n.Number) and gap.value % 1 == 0}
        lowest = max(whole, key=whole.__getitem__)
        return product([monomial(lowest), monomial(base.base ** whole[lowest])])

    if len(powers) < 2:
        return terms
    return [product([Monomial(term.coefficient), *map(lowered, term.powers)]) for term in terms]


def _factored(terms: Terms) -> Formula:
    """Return the shortest form of the sum, with common factors taken out of all its terms or of groups of them."""
    terms = _with_sums_merged(terms)
    if len(terms) < 2:
        return total(terms)
    candidates = [total(terms), _grouped(terms)]
    for common in dict.fromkeys((_common(terms), _common(terms, denominators=True))):
        if common.powers:
            rest = _divided(terms, common)
            forms = dict.fromkeys((tuple(_with_sums_merged(rest)), tuple(_expanded(rest))))
            inside = min(map(_grouped, forms), key=size)
            candidates.insert(1, times(common.formula, inside))
    return min(candidates, key=size)


def _common(terms: Terms, denominators: bool = False) -> Monomial:
    """Return the greatest common factor; with `denominators`, over the common denominator of the brackets."""
    tables = [{key(base): exponent for base, exponent in term.powers} for term in terms]
    powers = []
    for name, base in {key(base): base for term in terms for base, _ in term.powers}.items():
        exponents = [table.get(name, 0) for table in tables]
        if min(exponents) > 0 or (denominators and isinstance(base, n.Add) and min(exponents) < 0):
            powers.append(Power(base, min(exponents)))
        elif max(exponents) < 0:
            powers.append(Power(base, max(exponents)))
    numbers = [term.coefficient for term in terms]
    content = Fraction(gcd(*(c.numerator for c in numbers)), lcm(*(c.denominator for c in numbers)))
    return Monomial(content if content in map(abs, numbers) else Fraction(1), tuple(powers))


def _divided(terms: Terms, divisor: Monomial) -> list[Monomial]:
    reciprocal = divisor.raised(-1)
    return like_terms(product([term, reciprocal]) for term in terms)


def _grouped(terms: Terms) -> Formula:
    """Factor by grouping: repeatedly bracket the terms that share the factor that saves the most nodes."""
    holders: dict[Power, list[Monomial]] = {}
    for term in terms:
        for base, exponent in term.powers:
            holders.setdefault(Power(key(base), exponent), []).append(term)
    savings = {
        power: size(power.base) * (len(group) - 1) for power, group in holders.items() if len(group) < len(terms)
    }
    if max(savings.values(), default=0) <= 1:  # the cost of a bracket
        return total(terms)
    group = holders[max(savings, key=savings.__getitem__)]
    common = _common(group)
    bracket = product([common, monomial(_grouped(_divided(group, common)))])
    return _grouped([bracket if term is group[0] else term for term in terms if term is group[0] or term not in group])


def _with_sums_merged(terms: Terms) -> list[Monomial]:
    """Σⱼ aⱼ xⱼ + Σᵢ bᵢ xᵢ = Σⱼ (aⱼ + bⱼ) xⱼ, where the summands have a factor in common."""
    merged: list[Monomial] = []
    for term in terms:
        for position, earlier in enumerate(merged):
            if (both := _one_sum(earlier, term)) is not None:
                merged[position] = both
                break
        else:
            merged.append(term)
    return like_terms(merged)


def _one_sum(first: Monomial, second: Monomial) -> Monomial | None:
    match _scaled_sum(first), _scaled_sum(second):
        case (a, left), (b, right) if left.range == right.range and left.index.name not in occupied(a, b, right):
            right = with_index(right, left.index)
            if key(left.where or n.ONE) == key(right.where or n.ONE) and _share_a_factor(left.body, right.body):
                return monomial(tidy(replace(left, body=collect(tidy(a * left.body + b * right.body)))))
    return None


def _scaled_sum(term: Monomial) -> tuple[Formula, n.Sum] | None:
    """Split the term as c Σⱼ fⱼ. c must hold no entry or δ, which would give the summand more axes."""
    match [power for power in term.powers if isinstance(power.base, n.Sum) and power.exponent == 1]:
        case [Power(n.Sum() as whole) as power]:
            rest = term.without(power)
            if all(kinds(base).isdisjoint((n.Entry, n.Delta)) for base, _ in rest.powers):
                return rest.formula, whole
    return None


def _share_a_factor(first: Formula, second: Formula) -> bool:
    one, other = monomial(first), monomial(second)
    return len(product([one, other]).powers) < len(one.powers) + len(other.powers)

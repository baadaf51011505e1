"""Shortening a formula by taking out common factors, or by multiplying out where terms then cancel.

Each rewriting is only a candidate: it is kept if the formula gets smaller.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import gcd, lcm

from derive.calculus.likeness import key, kinds, remembered, size, with_index
from derive.calculus.monomials import Monomial, Power, like_terms, monomial, monomials, product, total
from derive.calculus.tidy import tidy, times
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import free, rebuild

MOST_TERMS = 24  # of a product that is multiplied out
Terms = Sequence[Monomial]
_MIRRORED: dict[n.Relation, n.Relation] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}


@remembered
def collect(formula: Formula) -> Formula:
    """The shortest form found of a tidy formula."""
    if isinstance(formula, n.Symbol | n.Named | n.Function | n.Derivative | n.Entry):
        return formula
    formula = tidy(rebuild(formula, collect))
    if isinstance(formula, n.Compare):
        return min(formula, _against_zero(formula), key=size)
    if not isinstance(formula, n.Add | n.Mul | n.Div | n.Neg) or formula.shape:
        return formula
    terms = monomials(formula)
    expanded = _expanded(terms)
    candidates = [formula, _factored(terms)]
    if expanded != list(terms):
        candidates += [total(expanded), _factored(expanded)]
    return min(candidates, key=size)


def _against_zero(condition: n.Compare) -> Formula:
    """τ r > (τ − 1) r is r > 0."""
    gap = monomial(total(_expanded(monomials(condition.left - condition.right))))
    relation = _MIRRORED[condition.relation] if gap.coefficient < 0 else condition.relation
    return n.Compare(relation, Monomial(powers=gap.powers).formula, n.ZERO) if gap.powers else condition


def _expanded(terms: Terms) -> list[Monomial]:
    """Brackets multiplied out, those with fractions first so that they cancel; unchanged if that is too long."""
    done: list[Monomial] = []
    waiting = list(reversed(terms))
    while waiting:
        term = waiting.pop()
        brackets = [power for power in term.powers if isinstance(power.base, n.Add) and power.exponent == 1]
        if not brackets:
            done.append(term)
            continue
        bracket = max(brackets, key=lambda power: any(map(_has_denominator, monomials(power.base))))
        waiting += [product([term.without(bracket), part]) for part in reversed(monomials(bracket.base))]
        if len(done) + len(waiting) > MOST_TERMS:
            return list(terms)
    return like_terms(done)


def _has_denominator(term: Monomial) -> bool:
    return any(power.exponent < 0 for power in term.powers)


def _factored(terms: Terms) -> Formula:
    """The sum with what all terms share in front, and the terms that share more in brackets."""
    terms = _with_sums_merged(terms)
    if len(terms) < 2:
        return total(terms)
    candidates = [total(terms), _grouped(terms)]
    for common in dict.fromkeys((_common(terms, False), _common(terms, True))):
        if common != Monomial():
            rest = _divided(terms, common)
            inside = min(_grouped(_with_sums_merged(rest)), _grouped(_expanded(rest)), key=size)
            candidates.insert(1, times(common.formula, inside))
    return min(candidates, key=size)


def _common(terms: Terms, denominators: bool) -> Monomial:
    """The factors that all terms have; with `denominators`, over the common denominator of their brackets."""
    tables = [{key(base): exponent for base, exponent in term.powers} for term in terms]
    powers = []
    for name, base in {key(base): base for term in terms for base, _ in term.powers}.items():
        exponents = [table.get(name, Fraction(0)) for table in tables]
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
    """The sum, with the terms that share its heaviest repeated factor in one bracket."""
    holders: dict[Power, list[Monomial]] = {}
    for term in terms:
        for base, exponent in term.powers:
            holders.setdefault(Power(key(base), exponent), []).append(term)
    shared = [power for power, group in holders.items() if 1 < len(group) < len(terms)]
    if not shared:
        return total(terms)
    group = holders[max(shared, key=lambda power: size(power.base) * (len(holders[power]) - 1))]
    common = _common(group, False)
    bracket = product([common, monomial(_grouped(_divided(group, common)))])
    regrouped = [bracket if term is group[0] else term for term in terms if term is group[0] or term not in group]
    return min(total(terms), _grouped(regrouped), key=size)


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
    sums = [[p for p in term.powers if isinstance(p.base, n.Sum) and p.exponent == 1] for term in (first, second)]
    if [len(found) for found in sums] != [1, 1]:
        return None
    left, right = (found[0].base for found in sums)
    assert isinstance(left, n.Sum) and isinstance(right, n.Sum)
    outside = [first.without(sums[0][0]).formula, second.without(sums[1][0]).formula]
    if left.range != right.range or left.index.name in free(n.Add((*outside, right))):
        return None
    if any(n.Entry in kinds(factor) or n.Delta in kinds(factor) for factor in outside):
        return None  # inside the sum, they would give its summand more axes
    right = with_index(right, left.index)
    if right.where != left.where or not _common([monomial(left.body), monomial(right.body)], False).powers:
        return None
    summand = collect(tidy(outside[0] * left.body + outside[1] * right.body))
    return monomial(tidy(replace(left, body=summand)))

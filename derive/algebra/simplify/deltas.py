"""Contracting Kronecker deltas: Σᵢ δᵢₖ fᵢ = fₖ, the one surviving term.

That needs k to be a whole number in the range of the sum. Where it may lie outside, a condition guards the term;
where it is not known to be an index at all, the sum is left standing.
"""

from collections.abc import Iterable
from dataclasses import replace

from derive.algebra.monomials import Monomial, Power, monomial, monomials, total
from derive.algebra.tidy import tidy
from derive.analysis.facts import Facts
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import cached_on_node, kinds, occupied, written
from derive.formula.entries import conjunction
from derive.formula.nodes import Formula, Range
from derive.formula.tree import bound, free, rebind, rebuild, root, substitute

Ranges = frozenset[tuple[Formula, Range]]  # indices and arrays of labels, each with a range that holds its values


def known_ranges(formula: Formula, facts: Iterable[Formula] = ()) -> Ranges:
    """Return the ranges that the facts state, and those implied by use: a subscript lies within its axis."""
    return _used_ranges(formula).union(Facts(facts).ranges)


@cached_on_node
def _used_ranges(formula: Formula) -> Ranges:
    if isinstance(formula, n.Cases):
        return frozenset()
    parts = (formula.body,) if isinstance(formula, n.Named) else written(formula)
    found = frozenset().union(*map(_used_ranges, parts))
    if isinstance(formula, n.Entry):
        pairs = zip(formula.indices, formula.base.shape, strict=False)
        found |= {(root(index), axis) for index, axis in pairs if isinstance(index, n.Symbol | n.Number | n.Entry)}
    if isinstance(formula, n.Binder) and formula.where:  # it may be what keeps an index on the axis
        found = frozenset(pair for pair in found if pair[0].shape or pair[0] not in free(formula.where).values())
    return _unbound(found, formula)


def _unbound(ranges: Ranges, binder: Formula) -> Ranges:
    hidden = bound(binder)
    return frozenset(pair for pair in ranges if pair[0] not in hidden) if hidden else ranges


def _within(ranges: Ranges, binder: Formula) -> Ranges:
    own = {(binder.index, binder.range)} if isinstance(binder, n.Binder) else set()
    return _unbound(ranges, binder) | own


def contract(formula: Formula, ranges: Ranges) -> Formula:
    """Return the tidy formula with Kronecker deltas contracted. `ranges` says where the free indices lie."""
    if n.Sum not in kinds(formula) or not _equated(formula):
        return formula
    inner = _within(ranges, formula)
    formula = rebuild(formula, lambda part: contract(part, inner))
    contracted = _contract_sum(formula, ranges) if isinstance(formula, n.Sum) else None
    return tidy(formula) if contracted is None else contract(tidy(contracted), ranges)


@cached_on_node
def _equated(formula: Formula) -> frozenset[Formula]:
    """Return the factors that occur on either side of a delta in the formula."""
    match formula:
        case n.Delta(left, right) | n.Indicator(n.Compare("=", left, right)):
            return frozenset(base for term in monomials(left - right) for base, _ in term.powers)
        case n.Derivative():
            return frozenset()
    return frozenset().union(*map(_equated, written(formula)))


def _contract_sum(whole: n.Sum, ranges: Ranges) -> Formula | None:
    """Contract the deltas on the sum's index. Return None if there is none to contract."""
    terms = monomials(tidy(whole.body))
    results = [_contract_term(term, whole, ranges) for term in terms]
    if not any(results):
        return None
    others = total(term for term, result in zip(terms, results, strict=True) if result is None)
    return n.add([*filter(None, results), replace(whole, body=others)])


def _contract_term(term: Monomial, whole: n.Sum, ranges: Ranges) -> Formula | None:
    """Return the sum of one term, if a delta in it fixes the index; otherwise None."""
    candidates = [p for p in term.powers if p.exponent == 1 and whole.index in _equated(p.base)]
    for power in sorted(candidates, key=lambda power: not isinstance(power.base, n.Delta)):
        if result := _contract_factor(power, term, whole, ranges):
            return result
    return None


def _contract_factor(power: Power, term: Monomial, whole: n.Sum, ranges: Ranges) -> Formula | None:
    rest, index = term.without(power).formula, whole.index
    match power.base:
        case n.Delta(left, right) | n.Indicator(n.Compare("=", left, right)):
            values = (tidy(index - gap) for gap in (left - right, right - left))
            value = next((value for value in values if index.name not in free(value)), None)
            return value and _term_at(replace(whole, body=rest), value, ranges)
        case n.Add(parts):
            return _contract_sum(replace(whole, body=n.add(rest * part for part in parts)), ranges)
        case n.Sum() as inner if index.name not in free(inner.range.first - inner.range.last):
            inner = rebind(inner, occupied(whole, rest, index))
            where = conjunction(whole.where, inner.where)
            swapped = _contract_sum(replace(whole, body=rest * inner.body, where=where), _within(ranges, inner))
            return swapped and replace(inner, body=swapped, where=None)
        case n.Cases((value, n.ZERO), (guard,)):
            return _contract_sum(replace(whole, body=rest * value, where=conjunction(whole.where, guard)), ranges)
    return None


def _term_at(whole: n.Sum, value: Formula, ranges: Ranges) -> Formula | None:
    """Return the summand at this index value, guarded if that may be out of range; None if it may be no integer."""
    if not all(_is_whole(term, ranges) for term in monomials(value)):
        return None
    shift = total(term for term in monomials(value) if not term.powers) if free(value) else n.ZERO
    anchor, first, last = (tidy(part - shift) for part in (value, whole.range.first, whole.range.last))
    spans = [Range(anchor, anchor), *(axis for subject, axis in ranges if subject == root(anchor))]
    lower = None if any(_at_most(first, span.first) for span in spans) else n.Compare(">=", anchor, first)
    upper = None if any(_at_most(span.last, last) for span in spans) else n.Compare("<=", anchor, last)
    condition = conjunction(lower, upper, whole.where)
    term = n.Cases((whole.body, n.ZERO), (condition,)) if condition else whole.body
    return substitute(term, {whole.index.name: tidy(anchor + shift)})


def _is_whole(term: Monomial, ranges: Ranges) -> bool:
    """Return whether the term is an integer multiple of indices, labels and sizes."""
    known = {part for subject, axis in ranges for part in (subject, axis.last)}
    return term.coefficient.denominator == 1 and all(root(base) in known and power == 1 for base, power in term.powers)


def _at_most(left: Formula, right: Formula) -> bool:
    gap = monomial(tidy(right - left)) if left != right else Monomial()
    return not gap.powers and gap.coefficient >= 0

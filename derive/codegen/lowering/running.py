"""Sums and maxima over the rows j with tⱼ ≤ uᵢ, such as a risk set: by sorting, with no array over i and j."""

from collections.abc import Collection, Sequence

import sympy as sp
from sympy.core.symbol import Str

from derive.codegen.lowering.broadcasting import array, dense, result_of
from derive.codegen.lowering.terms import Label, Term, labels_of, mask, operation, where

argsort = operation("argsort")
searchsorted = operation("searchsorted")
running_largest = operation("running_largest")
running_sum = operation("running_sum")


def as_running_sum(product: Term, summed: Collection[Label], kept: Sequence[Label]) -> Term | None:
    """Return Σⱼ [tⱼ ≤ uᵢ] exp(aᵢ + bⱼ) vⱼ as a cumulative sum, or None if the product has another form."""
    if len(summed) != 1 or not kept:
        return None
    (j,), (i, *others) = summed, kept
    paired, values = sp.sift(sp.Mul.make_args(product), lambda factor: i in labels_of(factor), binary=True)
    if not all(isinstance(factor, mask | sp.exp) for factor in paired):
        return None
    conditions = {factor.args[0] for factor in paired if isinstance(factor, mask)}
    exponent = sp.Add(*(factor.args[0] for factor in paired if isinstance(factor, sp.exp)))
    for term in filter(_is_restricted, sp.Add.make_args(exponent)):
        conditions.add(term.args[0])
        exponent += term.args[1] - term
    outer, inner = exponent.as_independent(j, as_Add=True)
    ranks = _ranks(sp.And(*conditions), i, j)
    if not ranks or labels_of(outer) - {i} or labels_of(inner) - {j}:
        return None
    sums = running_sum(*ranks, array(sp.Mul(*values), [*others, j]), array(inner, [j]), array(outer, [i]))
    return array(result_of(sums, [*others, i]), kept)


def as_running_largest(term: Term, spent: Collection[Label], kept: Sequence[Label]) -> Term | None:
    """Return the largest bⱼ with tⱼ ≤ uᵢ."""
    if not (_is_restricted(term) and len(spent) == len(kept) == 1):
        return None
    (j,), (i,), (condition, exponent, _) = spent, kept, term.args
    ranks = _ranks(condition, i, j)
    return running_largest(*ranks, dense(exponent)) if ranks and labels_of(exponent) == {j} else None


def _is_restricted(exponent: Term) -> bool:
    return isinstance(exponent, where) and exponent.args[2] is -sp.oo


def _ranks(condition: Term, i: Label, j: Label) -> tuple[Term, Term] | None:
    """Return an order of the rows j, and for each row i how many of the first ones meet the condition."""
    if not (i.long and j.long and isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge)):
        return None
    side = Str(repr("left" if isinstance(condition, sp.Lt | sp.Gt) else "right"))
    for key, limit in ((condition.lts, condition.gts), (-condition.gts, -condition.lts)):
        if labels_of(key) == {j} and labels_of(limit) == {i}:
            order = argsort(dense(key))
            return order, searchsorted(dense(key), dense(limit), side, order)
    return None

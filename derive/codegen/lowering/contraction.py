"""Sums over labels, as matrix products where possible, in an order that keeps every intermediate small."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from string import ascii_letters

import sympy as sp
from sympy.core.symbol import Str

from derive.codegen.lowering.broadcasting import array, dense, result_of, settled
from derive.codegen.lowering.running import as_running_largest, as_running_sum
from derive.codegen.lowering.terms import (
    Label,
    Reduction,
    Term,
    entry,
    is_covered,
    labels_of,
    mask,
    masked,
    operation,
    ordered,
    without,
)

inverse = operation("inv")
matmul = operation("matmul")
solve = operation("solve")
einsum = operation("einsum")
contract = operation("contract")  # an einsum that is planned as matrix products
distances = operation("distances")
reduction = operation("reduce")  # reduce(name, array, *axes)
scatter = operation("scatter")

Labels = frozenset[Label]


def total(term: Term, labels: Collection[Label]) -> Term:
    """Return Σ term over the labels. A large inner sum is merged in, since another order may avoid its array."""
    for factor in sp.Mul.make_args(term):
        bare = factor.args[0] if isinstance(factor, settled) else factor
        if labels_of(bare) & set(labels) and _is_bulky(bare) and (inner := reduced(bare, "sum")):
            return total(without(term, factor) * inner[0], [*labels, *inner[1]])
    return _total(term, frozenset(labels))


def _is_bulky(factor: Term) -> bool:
    """Return whether the factor has two axes over the rows, or holds for each row a matrix summed over rows."""
    own, source = labels_of(factor), source_of(factor, "sum")
    spent = source.spent if source and len(own) > 2 and any(label.long for label in own) else ()
    return sum(label.long for label in (*own, *spent)) > 1


def _total(term: Term, summed: Labels) -> Term:
    if not summed or term == 0:
        return term
    factors = sp.Mul.make_args(term)
    for factor in factors:
        if solution := _solved_delta(factor, summed):
            label, position = solution
            survivor = without(term, factor).xreplace({label: position})
            return _total(_within(position, label) * survivor, summed - {label})
    for factor in factors:
        if factor.is_Add and _gains_by_expanding(factor, summed):
            return sp.Add(*(total(part * without(term, factor), summed) for part in _collected(factor, summed)))
    label = min(ordered(summed), key=lambda label: _cost(label, factors))
    inside, outside = sp.sift(factors, lambda factor: label in labels_of(factor), binary=True)
    if not inside:
        count = label.extent if label.extent.is_nonnegative else sp.Max(0, label.extent)
        return count * _total(term, summed - {label})
    product, rest = sp.Mul(*inside), sp.Mul(*outside)
    finished = summed & labels_of(product) - labels_of(rest)
    return _total(rest * _contract(product, finished), summed - finished)


def reduce(name: str, term: Term, labels: Collection[Label]) -> Term:
    """Reduce the term over the labels, by the method of NumPy or the function of `runtime` that has this name."""
    axes = ordered(labels_of(term) | set(labels))
    kept = tuple(label for label in axes if label not in labels)
    along = sorted(map(axes.index, labels)) if kept else []
    running = as_running_largest(term, labels, kept) if name == "largest" else None
    call = running or reduction(Str(name), array(term, axes), *along)
    return with_source(call, Reduction(name, term, kept, ordered(labels)))


def source_of(term: Term, name: str) -> Reduction | None:
    """Return the reduction of that name that the term is an entry of, if any."""
    source = term.args[0].source if isinstance(term, entry) else None
    return source if source and source.name == name else None


def reduced(term: Term, name: str) -> tuple[Term, Sequence[Label]] | None:
    """If the term is an entry of such a reduction, return the reduced term and fresh labels for its reduced axes."""
    source = source_of(term, name)
    if source is None:
        return None
    fresh = [Label(label.extent, label.long) for label in source.spent]
    return source.term.xreplace(dict(zip(source.kept + source.spent, (*term.args[1:], *fresh), strict=True))), fresh


def with_source(call: Term, source: Reduction) -> Term:
    """Return an entry of the array that the call gives, which `reduced` can take apart again."""
    result = result_of(call, source.kept)
    result.args[0].source = source
    return result


def _solved_delta(factor: Term, summed: Labels) -> tuple[Label, Term] | None:
    """If the factor is δ(k, p) with k summed, return k and p, the one position that survives."""
    if not (isinstance(factor, mask) and isinstance(factor.args[0], sp.Eq)):
        return None
    difference = factor.args[0].lhs - factor.args[0].rhs
    for label in reversed(ordered(summed & labels_of(difference))):
        for position in (label - difference, label + difference):
            if label not in labels_of(position):
                return label, position
    return None


def _within(position: Term, label: Label) -> Term:
    if isinstance(position, Label) and (position.extent - label.extent).is_nonpositive:
        return sp.S.One
    condition = sp.And(position >= 0, position < label.extent)
    return masked(condition if position.is_integer else condition & sp.Eq(position, sp.floor(position)))


def _gains_by_expanding(terms: Term, summed: Labels) -> bool:
    """Return whether the terms, summed one by one, avoid an outer product or become matrix products."""

    def is_contraction(part: Term) -> bool:
        shapes = {labels_of(factor) for factor in sp.Mul.make_args(part) if labels_of(factor) & summed}
        return len(shapes) > 1

    if not labels_of(terms) & summed or (len(summed) == 1 and labels_of(terms) == summed):
        return False
    return not is_covered(terms) or any(map(is_contraction, terms.args))


def _collected(terms: Term, summed: Labels) -> Sequence[Term]:
    """Return the terms, with those that can share a contraction put together: aⱼ xⱼₖ + bⱼ xⱼₖ = (aⱼ + bⱼ) xⱼₖ."""
    weights = defaultdict(list)
    for part in terms.args:
        wide = [factor for factor in sp.Mul.make_args(part) if len(summed) > 1 or not labels_of(factor) <= summed]
        weights[sp.Mul(*wide)].append(without(part, *wide))
    return [shared * sp.Add(*parts) for shared, parts in weights.items()]


def _cost(label: Label, factors: Sequence[Term]) -> tuple[int, int]:
    """Return how many long axes, and how many axes in all, the sum over this label leaves."""
    left = frozenset().union(*(own for own in map(labels_of, factors) if label in own)) - {label}
    return sum(other.long for other in left), len(left)


def _contract(product: Term, summed: Labels) -> Term:
    """Return Σ product as one array call. Each factor has one of the summed labels."""
    kept = ordered(labels_of(product) - summed)
    if (inner := reduced(product, "sum")) and _is_entrywise(inner[0]):  # a sum of sums is one pass
        product, summed = inner[0], summed.union(inner[1])
    operands = _operands(product)
    call = (
        _as_scatter(product, summed, kept)
        or as_running_sum(product, summed, kept)
        or _as_distances(product, summed, kept)
        or _as_matmul(operands, summed, kept)
        or _as_einsum(operands, kept)
    )
    return with_source(call, Reduction("sum", product, kept, ordered(summed)))


def _is_entrywise(product: Term) -> bool:
    """Return whether all factors have the same axes, so that the product makes nothing larger."""
    return is_covered(product) and len(set(map(labels_of, sp.Mul.make_args(product)))) == 1


def _operands(product: Term) -> list[Term]:
    """Return the operands of a contraction. Until two remain, a factor joins another that has all its axes."""
    groups: dict[Labels, Term] = defaultdict(lambda: sp.S.One)
    for factor in sp.Mul.make_args(product):
        groups[labels_of(factor)] *= factor
    if len(groups) == 1:
        return _halves(product)
    for own in sorted(groups, key=len):
        hosts = [other for other in groups if own < other]
        is_guard = groups[own].has(mask) and not all(isinstance(groups[host], entry) for host in hosts)
        if hosts and (len(groups) > 2 or is_guard):
            groups[min(hosts, key=lambda host: (isinstance(groups[host], entry), len(host)))] *= groups.pop(own)
    return list(groups.values())


def _halves(product: Term) -> list[Term]:
    """Split a product in two, so that its last multiplication is fused with the sum. A masked one stays whole."""
    if product.is_Pow and product.exp == 2:
        return [product.base, product.base]
    return list(product.as_two_terms()) if product.is_Mul and not product.has(mask) else [product]


def _as_distances(product: Term, summed: Labels, kept: Sequence[Label]) -> Term | None:
    """Return Σₖ (aᵢₖ − bⱼₖ)² with no array over i, j and k, or None if the product has another form."""
    if not (product.is_Pow and product.exp == 2 and len(summed) == 1 and len(kept) == 2):
        return None
    i, j = kept
    left, right = product.base.as_independent(j, as_Add=True)
    if i in labels_of(right):
        return None
    left, right = (-left, right) if left.could_extract_minus_sign() else (left, -right)
    return distances(array(left, [i, *summed]), array(right, [j, *summed]))


def _as_scatter(product: Term, summed: Labels, kept: Sequence[Label]) -> Term | None:
    """Σⱼ δ(k, uⱼ) vⱼ adds each vⱼ to its place, without a table of every j against every k."""
    for factor in sp.Mul.make_args(product):
        if solution := _solved_delta(factor, frozenset(kept)):
            (label, position), rest = solution, without(product, factor)
            if len(summed) == 1 and labels_of(position) == summed and label not in labels_of(rest):
                others = [other for other in kept if other != label]
                sums = scatter(array(rest, [*summed, *others]), dense(position), label.extent)
                return array(result_of(sums, [label, *others]), kept)
    return None


def _as_matmul(operands: Sequence[Term], summed: Labels, kept: Sequence[Label]) -> Term | None:
    free = [labels_of(operand) - summed for operand in operands]
    if len(operands) != 2 or len(summed) != 1 or max(map(len, free)) > 1 or free[0] & free[1]:
        return None
    left, right = reversed(operands) if free[1].intersection(kept[:1]) else operands
    matrix = array(left, [*(labels_of(left) - summed), *summed])
    columns = array(right, [*summed, *(labels_of(right) - summed)])
    if isinstance(definition := getattr(matrix, "definition", None), inverse):
        return solve(definition.args[0], columns)
    return matmul(matrix, columns)


def _as_einsum(operands: Sequence[Term], kept: Sequence[Label]) -> Term:
    own = [ordered(labels_of(operand)) for operand in operands]
    if len(operands) == 1 and not kept:  # NumPy's own sum is the most accurate, but is slow along a single axis
        return reduction(Str("sum"), dense(operands[0]))
    letters = dict(zip(ordered(labels_of(sp.Tuple(*operands))), ascii_letters[8:], strict=False))

    def spelled(labels: Sequence[Label]) -> str:
        return "".join(letters[label] for label in labels)

    subscripts = Str(repr(f"{','.join(map(spelled, own))}->{spelled(kept)}"))
    is_one_pass = len(letters) == max(map(len, own))
    return (einsum if is_one_pass else contract)(subscripts, *map(dense, operands))

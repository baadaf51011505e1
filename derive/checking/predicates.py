"""Syntactic predicates and queries on formulas, for the checker."""

from collections import Counter

from derive.analysis.kinks import is_piecewise
from derive.formula import nodes as n
from derive.formula.nodes import Compare, Formula
from derive.formula.tree import children, free, sizes, unknown_functions, walk
from derive.latex.elaborate.reader import written_name


def symbols(formula: Formula) -> set[str]:
    """Return the names of the free symbols. A name used at two ranks counts once."""
    return set(map(written_name, free(formula)))


def unknown(formula: Formula) -> set[str]:
    """Return the names of the functions that have no definition."""
    return set(unknown_functions(formula))


def indices_in(formula: Formula) -> dict[str, n.Range]:
    """Return the free indices, each with an axis that it runs along."""
    entries = [part for part in walk(formula) if isinstance(part, n.Entry)]
    pairs = [pair for entry in entries for pair in zip(entry.indices, entry.base.shape, strict=False)]
    loose = free(formula).keys() - sizes(formula).keys()
    return {index.name: axis for index, axis in pairs if isinstance(index, n.Symbol) and index.name in loose}


def is_literal(side: Formula) -> bool:
    """Return whether the side is a literal number or array, as in the code 0 = (1, 0, 0) or the absurdity 0 = 1."""
    return all(isinstance(part, n.Number | n.Neg | n.Grid | n.Transpose) for part in walk(side))


def is_constant(side: Formula) -> bool:
    return not symbols(side) and not unknown(side) and not is_worked(side)


def has_branches(side: Formula) -> bool:
    return any(map(is_piecewise, walk(side)))


def is_worked(side: Formula) -> bool:
    """Return whether the side has a derivative, limit or integral to work out, outside any definition."""
    if isinstance(side, n.Limit | n.Integral) or (_is_derivative(side) and not _is_opaque(side)):
        return True
    return not isinstance(side, n.Named | n.Function) and any(map(is_worked, children(side)))


def _is_derivative(part: Formula) -> bool:
    return isinstance(part, n.Derivative) or (isinstance(part, n.Apply) and bool(part.partials))


def _is_opaque(part: Formula) -> bool:
    """Return whether the part is an unknown function or a derivative of one, such as f′(x)."""
    match part:
        case n.Derivative(inner) | n.Named(_, inner) | n.Entry(inner):
            return _is_opaque(inner)
    return isinstance(part, n.Apply) and not part.function.body and not any(map(unknown, part.arguments))


def states_a_rule(claim: Compare) -> bool:
    """Return whether the claim is a rule of differentiation for unknown functions, such as (fg)′ = f′g + fg′."""
    left, right = (
        {name for part in walk(side) if _is_derivative(part) for name in unknown(part)}
        for side in (claim.left, claim.right)
    )
    is_compound = isinstance(claim.left, n.Derivative) and sum(isinstance(p, n.Apply) for p in walk(claim.left)) > 1
    is_by_a_name = any(isinstance(part, n.Derivative) and unknown(part.variable) for part in walk(claim))
    return is_compound and not is_by_a_name and left == right == unknown(claim)


def may_be_an_identity(claim: Compare) -> bool:
    """Return whether the claim could hold for every choice of its unknown functions and distributions.

    A function on one side only must be able to cancel: it occurs twice, or under a derivative or a limit.
    A mean that equals a side without its random symbols, as in E[X] = 1/λ, describes their distribution instead.
    """
    for side, other in ((claim.left, claim.right), (claim.right, claim.left)):
        if isinstance(side, n.Expectation) and side.over and symbols(other) - symbols(side):
            return not symbols(other).isdisjoint(symbol.name for symbol in side.over)
    lonely = unknown(claim.left) ^ unknown(claim.right)
    uses: Counter[str] = Counter()
    for part in walk(claim):
        uses.update(child.function.name for child in children(part) if isinstance(child, n.Apply))
        if isinstance(part, n.Limit) or (isinstance(part, n.Derivative) and unknown(part.body) != lonely):
            lonely -= unknown(part)
    return all(uses[name] > 1 for name in lonely)


def with_implied_sums(claim: Compare) -> Compare:
    """Return the claim under Einstein's convention: an index that is repeated within a term is summed over."""

    def count(part: Formula, name: str) -> int:
        if isinstance(part, n.Entry):
            return sum(isinstance(index, n.Symbol) and index.name == name for index in part.indices)
        counts = [count(child, name) for child in children(part) if name in free(child)]
        return max(counts, default=0) if isinstance(part, n.Add) else sum(counts)

    def summed(side: Formula, other: Formula) -> Formula:
        if isinstance(side, n.Add):
            return n.Add(tuple(summed(term, other) for term in side.terms))
        for name, axis in indices_in(side).items():
            if count(side, name) == 2 and (name not in free(other) or count(other, name) == 2):
                side = n.Sum(side, free(side)[name], axis)
        return side

    return Compare(claim.relation, summed(claim.left, claim.right), summed(claim.right, claim.left))

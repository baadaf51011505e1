"""Using the facts of a text to shorten a formula."""

from collections.abc import Iterator, Sequence

from derive.algebra.simplify.deltas import known_ranges
from derive.algebra.simplify.patterns import Pattern, rewritten
from derive.algebra.tidy import tidy
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import kinds, visit
from derive.formula.nodes import ONE, ZERO, Formula
from derive.formula.tree import children, root

_SYMMETRIC: tuple[n.Quality, ...] = ("symmetric", "positive definite", "positive semidefinite", "diagonal")


def is_symmetric(matrix: Formula, facts: Sequence[Formula]) -> bool:
    """Whether the facts say so, or the way in which it is built."""
    stated = [n.Compare("=", matrix, n.Transpose(matrix)), *(n.Has(matrix, quality) for quality in _SYMMETRIC)]
    if any(fact in facts for fact in stated):
        return True
    match matrix:
        case n.Identity() | n.Diag(n.Formula(shape=(_,))):
            return True
        case n.Named() | n.Inverse() | n.Add() | n.Neg() | n.Mul() | n.Div():
            return all(is_symmetric(part, facts) for part in children(matrix) if part.shape)
        case n.MatMul(factors):
            return all(_mirror(left, right, facts) for left, right in zip(factors, reversed(factors), strict=True))
    return False


def _mirror(left: Formula, right: Formula, facts: Sequence[Formula]) -> bool:
    """Whether each is the transpose of the other."""
    return is_symmetric(left, facts) if left == right else left == n.Transpose(right) or right == n.Transpose(left)


def assuming(formula: Formula, facts: Sequence[Formula]) -> Formula:
    """Use symmetry, labels that are 0 and 1 or ±1, and sums whose value is stated."""
    if not facts and n.Inverse not in kinds(formula):
        return formula
    labels = {
        fact.subject: set(map(tidy, fact.values))
        for fact in facts
        if isinstance(fact, n.Member) and isinstance(fact.values, tuple)
    }

    def used(part: Formula) -> Formula:
        match part:
            case n.Transpose(matrix) if is_symmetric(matrix, facts):
                return matrix
            case n.Entry(matrix, (n.Symbol() as i, n.Symbol() as j)) if i.name > j.name and is_symmetric(matrix, facts):
                return n.Entry(matrix, (j, i))
            case n.Pow(base, n.Number(power)) if root(base) in labels and power > 0 and power.denominator == 1:
                if labels[root(base)] <= {ZERO, ONE}:
                    return base
                if labels[root(base)] <= {-ONE, ONE}:
                    return base ** (power % 2)
        return part

    formula = tidy(visit(formula, used))
    for pattern in _stated_sums(facts):
        formula = rewritten(formula, pattern)
    return formula


def _stated_sums(facts: Sequence[Formula]) -> Iterator[Pattern]:
    """Σₖ yⱼₖ = 1, for every j."""
    for fact in facts:
        match fact:
            case n.Compare("=", body, n.Number(value) as total) if value:
                axes = {}
                while isinstance(body, n.Array):
                    axes[body.index], body = body.range, body.body
                if isinstance(body, n.Sum) and axes.items() <= known_ranges(body):
                    yield Pattern("Assumptions", tuple(axes), tidy(body), total)

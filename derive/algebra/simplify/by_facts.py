"""Using the facts of a text to shorten a formula."""

from collections.abc import Iterator, Sequence

from derive.algebra.simplify.deltas import known_ranges
from derive.algebra.simplify.patterns import Pattern, rewritten
from derive.algebra.tidy import tidy
from derive.analysis.facts import Facts
from derive.analysis.semidefinite import is_symmetric
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import kinds, visit
from derive.formula.nodes import ONE, ZERO, Formula
from derive.formula.tree import root


def assuming(formula: Formula, facts: Sequence[Formula]) -> Formula:
    """Return the formula, shortened by symmetry, by labels that are 0 and 1 or ±1, and by sums of a stated value."""
    if not facts and n.Inverse not in kinds(formula):
        return formula
    facts = Facts(facts)
    labels = {subject: set(map(tidy, values)) for subject, values in facts.listed.items()}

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
    """Yield a rewrite rule for each fact such as "Σₖ yⱼₖ = 1 for every j"."""
    for fact in facts:
        match fact:
            case n.Compare("=", body, n.Number(value) as total) if value:
                axes = {}
                while isinstance(body, n.Array):
                    axes[body.index], body = body.range, body.body
                if isinstance(body, n.Sum) and axes.items() <= known_ranges(body):
                    yield Pattern("Assumptions", tuple(axes), tidy(body), total)

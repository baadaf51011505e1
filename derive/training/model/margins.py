"""Recognise a margin loss, in which the score is multiplied by the sign of the class: by y, or by 2y − 1."""

from fractions import Fraction
from functools import lru_cache

from derive.calculus.monomials import monomials
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.tree import children, free, root, transform
from derive.training.linear.summands import written_out
from derive.training.model.design import Design
from derive.training.model.likelihood import admits


@lru_cache(maxsize=128)
def margin_codes(design: Design) -> tuple[int, int] | None:
    """Return the targets of the two classes if it is a margin loss: halfway between them, the features drop out."""
    if design.roles.features is None or design.is_vector:
        return None
    body, features = written_out(design.written.body), design.roles.features.name
    for codes in ((-1, 1), (0, 1)):
        if features not in free(_at_target(body, design.roles.target, n.Number(Fraction(sum(codes), 2)))):
            return codes if admits(design, codes[0]) else None
    return None


def _at_target(body: Formula, target: Formula, value: Formula) -> Formula:
    """Return the formula with the value for each entry of the target, and 0 for whatever then vanishes."""

    def folded(part: Formula) -> Formula:
        match part:
            case n.Mul() | n.Neg() if ZERO in children(part):
                return ZERO
            case n.Sum(inner) | n.Div(inner) if inner == ZERO:
                return ZERO
            case n.Add() if _cancels(part):
                return ZERO
        return value if root(part) == target and not part.shape else part

    return transform(body, folded)


def _cancels(total: Formula) -> bool:
    """Return whether the terms are numbers that add up to 0."""
    if free(total):
        return False
    terms = monomials(total)
    return not any(term.powers for term in terms) and sum(term.coefficient for term in terms) == 0

"""Recognise a margin loss, in which the target multiplies the score, so that a target of 0 teaches nothing."""

from functools import lru_cache

from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.tree import children, free, root, transform
from derive.training.linear.summands import written_out
from derive.training.model.design import Design


@lru_cache(maxsize=128)
def is_margin_loss(design: Design) -> bool:
    """Return whether the features drop out of the loss where the target is 0."""
    roles = design.roles

    def with_zero_target(part: Formula) -> Formula:
        match part:
            case n.Mul() | n.Neg() if ZERO in children(part):
                return ZERO
            case n.Sum(inner) | n.Div(inner) if inner == ZERO:
                return ZERO
            case n.Add(terms) if set(terms) == {ZERO}:
                return ZERO
        return ZERO if root(part) == roles.target and not part.shape else part

    body = written_out(design.written.body)
    return roles.features is not None and roles.features.name not in free(transform(body, with_zero_target))

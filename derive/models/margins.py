"""Recognise a margin loss, in which the score is multiplied by the sign of the class: by y, or by 2y − 1."""

from fractions import Fraction
from functools import lru_cache

from derive.analysis.summands import written_out
from derive.analysis.vanishing import folded
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import free, root, transform
from derive.models.design import Design
from derive.models.prediction.likelihood import admits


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
    return transform(body, lambda part: value if root(part) == target and not part.shape else folded(part))

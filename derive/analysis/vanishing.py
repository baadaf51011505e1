"""Find what is left of a loss when some of its factors are 0, as in a row whose label matches no class."""

from derive.algebra.monomials import like_terms, monomials
from derive.analysis.summands import written_out
from derive.formula import nodes as n
from derive.formula.nodes import ONE, ZERO, Formula, Range, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import children, free, root, transform, walk


def folded(part: Formula) -> Formula:
    """Return the number that a 0 among its operands makes of the part, or else the part."""
    match part:
        case n.Mul() | n.Neg() if ZERO in children(part):
            return ZERO
        case n.Sum(inner) | n.Div(inner) if inner == ZERO:
            return ZERO
        case n.Add() if not free(part) and not like_terms(monomials(part)):
            return ZERO
        case n.Pow(_, exponent) if exponent == ZERO:
            return ONE
    return part


def admits_baseline(objective: Objective, label: Symbol, axis: Range) -> bool:
    """Return whether a label that is only compared with an index over 1, ..., K may be 0, for a class beside those.

    Such a row must still bear on the fit, and no sum over the K classes may normalise the loss, as in a softmax.
    """
    parts = list(walk(_loss(objective)))
    entries = (part for part in walk(*parts, objective.body, *objective.definitions) if isinstance(part, n.Entry))
    is_index = any(label == root(index) for entry in entries for index in entry.indices if index)
    if axis.first != n.ONE or is_index or any(label.name in free(fact) for fact in objective.facts):
        return False
    for part in parts:
        match part:
            case n.Call("log", (n.Sum() as total,)) | n.Div(_, n.Sum() as total) if total.range == axis:
                if label.name not in free(total) and objective.varies(total):
                    return False
    return fits_unmatched_rows(objective, label)


def fits_unmatched_rows(objective: Objective, label: Symbol) -> bool:
    """Return whether a row still depends on the parameters if its label equals nothing that it is compared with."""

    def is_relation(condition: Formula | None, relation: str) -> bool:
        is_such = isinstance(condition, n.Compare) and condition.relation == relation
        return bool(condition and is_such and label in map(root, children(condition)))

    def unmatched(part: Formula) -> Formula:
        match part:
            case n.Delta() if label in map(root, children(part)):
                return ZERO
            case n.Indicator(condition) | n.Binder(where=condition) if is_relation(condition, "="):
                return ZERO
            case n.Indicator(condition) if is_relation(condition, "!="):
                return ONE
            case n.Cases(values, conditions) if all(is_relation(each, "=") for each in conditions):
                return values[-1] if len(values) > len(conditions) else ZERO
        return folded(part)

    rest = transform(_loss(objective), unmatched)
    over_rows = (part for part in walk(rest) if isinstance(part, n.Binder) and part.range in label.axes)
    return any(map(objective.varies, over_rows))


def _loss(objective: Objective) -> Formula:
    """Return the body and the scalar definitions as one sum. When a part is evaluated, the loss is among the latter."""
    named = (each for each in objective.definitions if isinstance(each, n.Named))
    return n.add(written_out(each) for each in (objective.body, *named) if not each.shape)

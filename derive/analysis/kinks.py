"""Find the kinks and jumps of a formula: the operations at which it may have no derivative.

A switch is a formula whose sign selects a branch: z for |z|, and a − b for max(a, b) or for the condition a < b.
"""

from collections.abc import Collection

from derive.analysis.signs import Signs
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS, Pieces
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import free, transform, walk


def kinks(formula: Formula, variables: Collection[str]) -> list[Formula]:
    """Return the operations in the formula at which it may not be differentiable by the variables."""
    parts = walk(transform(formula, as_dot_product))
    return [part for part in parts if not free(part).keys().isdisjoint(variables) and is_kink(part)]


def has_kinks(objective: Objective) -> bool:
    """Return whether the loss may fail to be differentiable at some values of its parameters."""
    return bool(kinks(objective.body, carriers(objective)))


def carriers(objective: Objective) -> set[str]:
    """Return the names of the parameters, and of the arguments of the author's functions, which may stand for them."""
    arguments = [symbol for part in walk(objective.body) if isinstance(part, n.Function) for symbol in part.parameters]
    return {symbol.name for symbol in (*objective.parameters, *arguments)}


def is_kink(operation: Formula) -> bool:
    """Return whether the outermost operation may cause a kink or a jump."""
    return switch_of(operation) is not None or is_extremum(operation) or is_length(operation)


def switch_of(operation: Formula) -> Formula | None:
    """Return the formula that vanishes where a function or a comparison changes its branch, or None if it has none."""
    match operation:
        case n.Call(name, arguments) if kink := FUNCTIONS[name].kink:
            return kink(*arguments)
        case n.Compare(_, left, right):
            return left - right
    return None


def switches(formula: Formula) -> list[Formula]:
    """Return the switches of all operations in the formula, outermost first."""
    return list(filter(None, map(switch_of, walk(formula))))


def pieces_of(operation: Formula) -> Pieces | None:
    """Return the values of a function for each sign of its switch, or None if its record gives none."""
    if isinstance(operation, n.Call) and (pieces := FUNCTIONS[operation.name].pieces):
        return pieces(*operation.arguments)
    return None


def alternatives(operation: Formula) -> tuple[Formula, ...]:
    """Return the formulas between which a piecewise operation switches; none if it is smooth or has infinitely many."""
    match operation:
        case n.Cases(values):
            return values
        case n.Indicator():
            return n.ONE, n.ZERO
    return (pieces.above, pieces.below) if (pieces := pieces_of(operation)) else ()


def is_piecewise(operation: Formula) -> bool:
    """Return whether the operation is a definition by cases, an indicator, or a function with a kink or a jump."""
    if isinstance(operation, n.Call):
        return FUNCTIONS[operation.name].kink is not None
    return isinstance(operation, n.Cases | n.Indicator)


def may_jump(operation: Formula) -> bool:
    """Return whether the operation may be discontinuous where its switch changes sign."""
    if isinstance(operation, n.Call):
        return pieces_of(operation) is not None and not FUNCTIONS[operation.name].continuous
    return isinstance(operation, n.Compare)


def is_extremum(operation: Formula) -> bool:
    """Return whether the operation is a maximum or minimum over an index, or a norm other than the Euclidean."""
    return isinstance(operation, n.Maximum | n.Minimum) or (isinstance(operation, n.Norm) and operation.order != n.TWO)


def is_length(operation: Formula) -> bool:
    """Return whether the operation is a norm, or the root of what can be 0 but never less, as √(x² + y²) is."""
    match operation:
        case n.Call("sqrt", (square,)):
            bounds = Signs().interval(square)
            return bounds.is_always(">=") and not bounds.is_always(">")
    return isinstance(operation, n.Norm)


def as_dot_product(formula: Formula) -> Formula:
    """‖u‖² = u · u, which has no kink."""
    match formula:
        case n.Pow(n.Norm(operand, n.TWO), n.TWO):
            return n.Dot(operand, operand) if operand.shape else operand**2
    return formula

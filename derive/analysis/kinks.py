"""The operations at which a formula may have no derivative."""

from derive.analysis.signs import Signs
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import free, transform, walk


def has_kinks(objective: Objective) -> bool:
    """Whether the loss follows different formulas in different regions of its parameters."""
    variables = carriers(objective)
    parts = walk(transform(objective.body, as_dot_product))
    return any(not variables.isdisjoint(free(part)) and is_kink(part) for part in parts)


def carriers(objective: Objective) -> set[str]:
    """The names that can carry a parameter: its own, and those of the arguments of the author's functions."""
    arguments = [symbol for part in walk(objective.body) if isinstance(part, n.Function) for symbol in part.parameters]
    return {symbol.name for symbol in (*objective.parameters, *arguments)}


def is_kink(formula: Formula) -> bool:
    if isinstance(formula, n.Call) and FUNCTIONS[formula.name].kink:
        return True
    return isinstance(formula, n.Compare | n.Maximum | n.Minimum) or is_length(formula)


def is_length(formula: Formula) -> bool:
    """Whether it is a norm, or the root of what can be 0 but never less, as √(x² + y²) is."""
    match formula:
        case n.Call("sqrt", (square,)):
            bounds = Signs().interval(square)
            return bounds.is_always(">=") and not bounds.is_always(">")
    return isinstance(formula, n.Norm)


def as_dot_product(formula: Formula) -> Formula:
    """‖u‖² = u · u, which has no kink."""
    match formula:
        case n.Pow(n.Norm(operand, n.TWO), n.TWO):
            return n.Dot(operand, operand) if operand.shape else operand**2
    return formula

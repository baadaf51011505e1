"""Formulas as LaTeX and as Unicode text. Reading the LaTeX gives an equal formula."""

from derive.formula.nodes import Apply, Array, Compare, Entry, Formula, Function, Named
from derive.formula.objective import Objective
from derive.latex.printer import binder_notation  # noqa: F401  (it registers its nodes)
from derive.latex.printer.letters import Letters
from derive.latex.printer.operator_notation import REALS, member
from derive.latex.printer.typeset import typeset

__all__ = ["Letters", "head", "latex", "sides", "source", "text", "typeset"]

_CONSTANTS = ("e", "pi")  # a symbol of such a name must be declared


def latex(formula: Formula, letters: Letters | None = None) -> str:
    """Return the formula as LaTeX. `letters` are the names in use around it; by default, its own."""
    return typeset(formula, letters or Letters(formula)).latex


def text(formula: Formula, letters: Letters | None = None) -> str:
    """Return the formula as one line of Unicode for a terminal or a message, such as −Σⱼ eⱼ xⱼₖ."""
    return typeset(formula, letters or Letters(formula)).text


def head(objective: Objective) -> Formula:
    """Return the left side of a loss, such as E(w)."""
    return Apply(Function(objective.name, objective.parameters, look=objective.look), objective.parameters)


def sides(definition: Named | Function) -> tuple[Formula, Formula]:
    """Return the two sides of a definition, entry by entry if that is how it was given."""
    if isinstance(definition, Function):
        return Apply(definition, definition.parameters), definition.body or definition
    body, indices = definition.body, []
    while isinstance(body, Array):
        indices.append(body.index)
        body = body.body
    return Entry(definition, tuple(indices)) if indices else definition, body


def source(objective: Objective) -> str:
    """Return the LaTeX of a loss that has no definitions, with its shapes and assumptions."""
    definition = Compare("=", head(objective), objective.body)
    letters = Letters(definition, capitals=False)
    symbols = (*objective.parameters, *objective.data.values())
    shapes = [member(symbol, REALS, letters).latex for symbol in symbols if symbol.shape or symbol.name in _CONSTANTS]
    return "; ".join([latex(definition, letters), *shapes, *(latex(fact, letters) for fact in objective.facts)])

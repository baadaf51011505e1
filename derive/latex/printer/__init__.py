"""Formulas as LaTeX and as Unicode text. Reading the LaTeX gives an equal formula."""

from derive.formula.nodes import Formula
from derive.latex.printer import binders, operators  # noqa: F401  (they register their nodes)
from derive.latex.printer.letters import Letters
from derive.latex.printer.typeset import typeset

__all__ = ["Letters", "latex", "text", "typeset"]


def latex(formula: Formula, letters: Letters | None = None) -> str:
    """`letters` are the names in use around the formula; by default, its own."""
    return typeset(formula, letters or Letters(formula)).latex


def text(formula: Formula, letters: Letters | None = None) -> str:
    """One line for a terminal or a message, such as −Σⱼ eⱼ xⱼₖ."""
    return typeset(formula, letters or Letters(formula)).text

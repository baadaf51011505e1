"""The typed formula tree, and what can be done with it without calculus or LaTeX."""

from derive.formula import shapes  # noqa: F401  (it registers the rules of `Formula.shape`)

"""To and from SymPy: whole formulas for users, and `Algebra` for passes that let SymPy do their scalar algebra."""

from derive.formula.symbolic.exporting import to_sympy
from derive.formula.symbolic.importing import from_sympy, objective_from_sympy
from derive.formula.symbolic.scalar_algebra import Algebra

__all__ = ["Algebra", "from_sympy", "objective_from_sympy", "to_sympy"]

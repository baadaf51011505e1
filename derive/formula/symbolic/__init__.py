"""To and from SymPy: whole formulas for users, and `Algebra` for passes that let SymPy do their scalar algebra."""

from derive.formula.symbolic.algebra import Algebra
from derive.formula.symbolic.reading import from_sympy, objective_from_sympy
from derive.formula.symbolic.writing import to_sympy

__all__ = ["Algebra", "from_sympy", "objective_from_sympy", "to_sympy"]

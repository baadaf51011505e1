"""Lower formulas to one list of assignments, which `lambdify`, Numba and `derive export` all print.

formula ─▶ formula.entries ─▶ scalar_terms ─▶ broadcasting ─▶ program
                               ▲       ▲
                            stable   contraction
"""

from derive.codegen.lowering.program import Program, lower

__all__ = ["Program", "lower"]

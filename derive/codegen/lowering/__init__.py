"""Lower formulas to one list of assignments, which `lambdify`, Numba and `derive export` all print.

formula ─▶ entries ─▶ scalar terms ─▶ arrays ─▶ program
                       ▲       ▲
                    stable   contraction
"""

from derive.codegen.lowering.program import Program, lower

__all__ = ["Program", "lower"]

"""The fast path, for a loss that sums over rows a function of linear scores, plus a penalty.

`linear_problem.recognise` takes the structure from `analysis.row_structure` and builds a `RowSum` of a row loss
(`rowloss`) and a `penalty`. `solver_choice` minimises it by `newton` (with `hessian_policy` and `metrics`) or by
`multipliers`. The data are held in `blocks` or on a `cluster`, and `passes` or `kernels` compute on each block.
"""

from derive.optimize.linear.linear_problem import LinearProblem, recognise

__all__ = ["LinearProblem", "recognise"]

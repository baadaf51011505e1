"""The fast path, for a loss that sums over rows a function of linear scores, plus a penalty.

objective ─▶ structure ─▶ rowloss, penalty ─▶ rowsum ─▶ solvers ─▶ newton (ladder, metrics), kinks
                                                │
                          blocks or cluster ─▶ passes or kernels
"""

from derive.optimize.linear.linear_problem import LinearProblem, recognise

__all__ = ["LinearProblem", "recognise"]

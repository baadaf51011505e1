"""Find the optimum of a loss with its data bound: starts, solvers, and the verdict on a fit."""

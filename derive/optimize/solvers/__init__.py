"""Solvers for any loss. However a point was found, `verdict.examine` alone decides whether it is a minimum.

constraints ─▶ choice ─▶ squares, lbfgs or smoothing (kinks) ─▶ newton ─▶ verdict, on a model

`descent` and `rows` hold the textbook rules, gd and sgd.
"""

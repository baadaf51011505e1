"""Solvers for any loss. However a point was found, `verdict.examine` decides whether it is a minimum.

`augmented_lagrangian` turns constraints into penalties. `choice` then runs `squares`, `lbfgs` or `smoothing` (with
`kink_removal`), and finishes with Newton's method in `trust_region`. `verdict` and `valleys` judge the result on a
`quadratic_model`. `descent` and `rows` implement gd and sgd.
"""

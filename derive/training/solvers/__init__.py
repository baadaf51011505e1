"""Solvers for any loss. However a point was found, `verdict.examine` alone decides whether it is a minimum."""

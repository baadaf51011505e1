"""Rewriting without calculus: the tidy form, simplification, matrix form and the normal form."""

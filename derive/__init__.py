"""Derive, check and train losses written in LaTeX."""

"""Reading and printing formulas in LaTeX."""

"""Formulas as array code: lowering, vectorised elementary functions, and exported modules."""

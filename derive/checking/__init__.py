"""Check the formulas of a document."""

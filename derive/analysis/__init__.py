"""Questions about a formula: its facts, signs, symmetry, kinks, degree, terms and row structure."""

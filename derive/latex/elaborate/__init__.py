"""Elaboration: from syntax and a context to a typed formula, with a cost for each choice of meaning."""

"""A short book whose mathematics derive writes. `python -m derivations` regenerates it."""

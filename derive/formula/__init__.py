"""The typed formula tree, and what can be done with it without calculus or LaTeX."""

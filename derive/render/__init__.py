"""Derivations as text, Markdown and LaTeX: `outline` decides what is said, and each format lays that out."""

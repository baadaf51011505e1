"""Run TeX as far as macros go: tokens, definitions, groups, conditionals and expansion."""

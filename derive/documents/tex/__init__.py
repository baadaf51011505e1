"""A partial TeX interpreter: tokens, definitions, groups, conditionals and macro expansion.

It is written by hand because the checker needs three things that no library gives together. Macros must be run, and not
only parsed: they can hide the delimiters of a formula, and decide how the text after them splits into arguments. Every
character of the result must keep its span in the source, so that a diagnostic can underline it. And what cannot be run,
such as a conditional of an unknown package, must mark just the formulas that depend on it as unreadable, without
stopping the run or guessing a branch.
"""

"""Fitting the steps of a calculation into a few rows. Routine steps are the first to share a row with the next."""

from collections.abc import Sequence
from itertools import pairwise

from derive.calculus.derivation import Step
from derive.calculus.differentiate import SURVIVING_TERM
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import seen, size

_ROUTINE = ("Simplify", "Constant multiple", "Sum rule", "Derivative of an entry", "Collect terms", "Sign taken inside")
_MOST_RULES = 3  # named beside one row
_LONGEST_CHAIN = 2000  # nodes, or about two pages; nobody follows more
_FEWEST_ROWS = 3


def condensed(steps: Sequence[Step], most: int) -> list[Step]:
    """Merge the steps into at most `most` rows, each a change, with the same last formula."""
    changes = [steps[0], *(step for before, step in pairwise(steps) if step.formula != before.formula)]
    rows = [[changes[0]]]
    for before, step in pairwise(changes):
        if _is_thicket(before, step):
            rows[-1] = [Step("The one term that varies", step.formula)]
        elif step.rule == before.rule:
            rows[-1][-1] = step
        else:
            rows.append([step])
    while len(rows) > most or _is_too_long(rows):
        k = min(range(1, len(rows) - 1), key=lambda k: 2 * _weight(rows[k]) + _weight(rows[k + 1]))
        rows[k : k + 2] = [rows[k] + rows[k + 1]]
    return [Step(_title(row), row[-1].formula) for row in rows]


def _is_too_long(rows: list[list[Step]]) -> bool:
    return len(rows) > _FEWEST_ROWS and sum(size(row[-1].formula) for row in rows) > _LONGEST_CHAIN


def _is_thicket(step: Step, after: Step) -> bool:
    """Return whether the step shows several Kronecker deltas that the next step removes anyway."""
    if step.rule not in _ROUTINE or after.rule != SURVIVING_TERM:
        return False
    return sum(isinstance(part, n.Delta) for part in seen(step.formula)) > 1


def _weight(row: list[Step]) -> int:
    return sum(1 if step.rule in _ROUTINE else 3 for step in row)


def _title(row: list[Step]) -> str:
    rules = list(dict.fromkeys(step.rule for step in row))
    if len(rules) > 2:
        rules = [rule for rule in rules if rule not in _ROUTINE] or rules
    if len(rules) > _MOST_RULES:
        return "Rules of differentiation"
    # Only a name at the very end is typeset, so one such as y_hat cannot stand before it.
    first, *rest = (*(rule.split(" of ")[0] if "_" in rule else rule for rule in rules[:-1]), rules[-1])
    return ", ".join([first, *(rule if "'" in rule else rule[0].lower() + rule[1:] for rule in rest)])

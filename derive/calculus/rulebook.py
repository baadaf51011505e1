"""The type of a differentiation rule, and the helpers that rules are written with."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from derive.formula import nodes as n
from derive.formula.alpha_equivalence import B, definitions, occupied
from derive.formula.nodes import ONE, ZERO, Derivative, Formula
from derive.formula.tree import free, rebind, root

Rewrite = Callable[[Formula, Formula], Formula | None]


class Stage(IntEnum):
    """All rules of one stage are exhausted before the next begins."""

    OPERATIONS = 0
    DEFINITIONS = 1
    ENTRIES = 2


@dataclass(frozen=True)
class Rule:
    name: str  # {} stands for the name of the function or definition at hand
    rewrite: Rewrite
    stage: Stage


class Rulebook(list[Rule]):
    """Rules in the order in which they are tried."""

    def add(self, name: str, stage: Stage = Stage.OPERATIONS) -> Callable[[Rewrite], Rewrite]:
        def register(rewrite: Rewrite) -> Rewrite:
            self.append(Rule(name, rewrite, stage))
            return rewrite

        return register


def depends(formula: Formula, variable: Formula) -> bool:
    """Whether the formula mentions the symbol or the defined name that the variable belongs to."""
    whole = root(variable)
    return whole.name in free(formula) if isinstance(whole, n.Symbol) else whole in definitions(formula)


def d(body: Formula, variable: Formula) -> Formula:
    """Return ∂body/∂variable for scalars, with the trivial ∂c/∂x = 0 and ∂x/∂x = 1 evaluated at once."""
    return ONE if body == variable else Derivative(body, variable) if depends(body, variable) else ZERO


def apart(binder: B, variable: Formula) -> B:
    """Rename the binder's index if necessary, so that it does not capture an index of the variable."""
    return rebind(binder, occupied(variable))


def is_fixed(binder: n.Binder, variable: Formula) -> bool:
    """Return whether the range is independent of the variable, and the variable's definition lacks the index."""
    moves = depends(binder.range.first, variable) or depends(binder.range.last, variable)
    return not moves and binder.index.name not in free(root(variable))

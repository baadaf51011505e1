"""The limit on nesting, which keeps elaboration and the passes over its result within Python's recursion limit."""

from typing import Self

from derive.errors import NotationError
from derive.formula.nodes import Formula
from derive.formula.tree import children
from derive.latex.syntax import Syntax

MAX_LEVELS = 150  # a level takes about five of Python's 1,000 frames


class TooDeep(NotationError):
    """The limits on brackets, factors and definitions may each be met, and the whole still be too deep."""


class Depth:
    """Counts the levels around the place being read. Each `with depth.enter(syntax)` adds one."""

    def __init__(self) -> None:
        self.levels = 0

    def enter(self, syntax: Syntax) -> Self:
        self.check(syntax)
        return self

    def check(self, syntax: Syntax, value: Formula | None = None) -> None:
        """Raise `TooDeep` at `syntax` if the levels around it and the height of its value exceed the limit."""
        if self.levels + (_height(value) if value else 1) > MAX_LEVELS:
            raise TooDeep(f"with its definitions, this nests deeper than the limit of {MAX_LEVELS} levels", syntax.span)

    def __enter__(self) -> None:
        self.levels += 1

    def __exit__(self, *_: object) -> None:
        self.levels -= 1


def _height(formula: Formula) -> int:
    """Return the number of nodes on the longest path to a leaf. It uses no recursion, so any formula is safe."""
    pending = [] if "_height" in formula.__dict__ else [formula]
    while pending:
        below = children(pending[-1])
        if unmeasured := [child for child in below if "_height" not in child.__dict__]:
            pending += unmeasured
        else:
            pending.pop().__dict__["_height"] = 1 + max([child.__dict__["_height"] for child in below], default=0)
    return formula.__dict__["_height"]  # type: ignore[no-any-return]

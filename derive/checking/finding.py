"""A verdict on one link, and what is known of the link's place in the text."""

from dataclasses import dataclass
from typing import Any

from derive.checking.claim import Verdict
from derive.checking.context.phrases import Cue
from derive.formula.nodes import Symbol
from derive.latex.context import Definition
from derive.latex.printer import text
from derive.latex.syntax import Syntax


@dataclass(frozen=True)
class Setting:
    display: bool
    insisted: bool  # the user asked about this very formula
    marked: bool  # as wrong on purpose
    cues: frozenset[Cue]  # how the words around it present it
    prose: str  # the words nearby
    rewrites: bool = False  # it goes on from the row or the link before
    follows_a_proof: bool = False  # the link before it holds

    @property
    def is_disclaimed(self) -> bool:
        return not self.cues.isdisjoint(("denied", "approximate"))

    @property
    def is_step(self) -> bool:
        """Whether the link may be a step of an argument, rather than a remark in passing."""
        return self.display or self.rewrites


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str
    counterexample: dict[str, Any] | None = None
    suggestion: str | None = None
    used: tuple[Definition, ...] = ()
    is_mended: bool = False  # the suggestion is one small edit, which shows that an identity was meant

    @property
    def holds(self) -> bool:
        return self.verdict in ("proved", "tested")


def shown(name: Syntax) -> str:
    """Return a name as plain text, for use in a message."""
    return text(Symbol(name.text, (), name.label.look if name.parts else name.look))


EQUATION = Finding("given", "an equation or a condition, not an identity")

"""A verdict on one link, and what is known of the link's place in the text."""

from dataclasses import dataclass
from typing import Any

from derive.checking.report import Verdict
from derive.latex.context import Definition


@dataclass(frozen=True)
class Setting:
    rewrites: bool = False  # it goes on from the row or the link before
    insisted: bool = False  # the user asked about this very formula
    display: bool = True
    cues: frozenset[str] = frozenset()  # how the words around it present it
    prose: str = ""  # the words nearby


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str
    counterexample: dict[str, Any] | None = None
    suggestion: str | None = None
    used: tuple[Definition, ...] = ()

    @property
    def holds(self) -> bool:
        return self.verdict in ("proved", "tested")


EQUATION = Finding("given", "an equation or a condition, not an identity")

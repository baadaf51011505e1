"""What a document is made of, whatever its format."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, cast

from derive.documents.source import Position, Source

HintKind = Literal["given", "ignore", "wrong"]

_HINT = re.compile(r"\s*derive:\s*(given|ignore|wrong)\b:?(.*)", re.DOTALL)


@dataclass(frozen=True)
class Prose:
    """Words without their markup. A blank line separates paragraphs."""

    text: str


@dataclass(frozen=True)
class Heading:
    level: int
    title: str


@dataclass(frozen=True)
class Hint:
    """A comment such as `derive: given A = A^\\top`. `text` is what follows the kind."""

    kind: HintKind
    text: str
    position: Position


@dataclass(frozen=True)
class Math:
    """A formula. `source` has the author's macros expanded, and keeps an environment but no dollars or brackets.

    A `problem` says why it could not be read; then `source` is not to be trusted. A refused `\\input` is such a piece.
    """

    source: str
    display: bool
    problem: str
    origin: Source = field(repr=False, compare=False)
    starts: Sequence[int] = field(repr=False, compare=False)  # character k of `source` stems from
    ends: Sequence[int] = field(repr=False, compare=False)  # origin.text[starts[k] : ends[k]]

    @classmethod
    def refused(cls, origin: Source, start: int, end: int, problem: str) -> "Math":
        return cls(origin.text[start:end], True, problem, origin, range(start, end), range(start + 1, end + 1))

    def position(self, offset: int = 0) -> Position:
        """Return the source position of a character of `source`. Text from a macro has the position of its call."""
        return self.origin.position(self.starts[offset] if offset < len(self.source) else self.ends[-1])

    def written(self, start: int = 0, end: int | None = None) -> str:
        """`source[start:end]` as the author wrote it."""
        return self.origin.text[slice(*self.extent(start, end))]

    def extent(self, start: int = 0, end: int | None = None) -> tuple[int, int]:
        """The offsets in `origin.text` of `source[start:end]`, without the spaces around it."""
        part = self.source[start:end]
        start += len(part) - len(part.lstrip())
        end = start + len(part.strip())
        return min(self.starts[start:end], default=self.ends[-1]), max(self.ends[start:end], default=self.ends[-1])


Piece = Prose | Heading | Hint | Math


@dataclass(frozen=True)
class Document:
    name: str
    pieces: tuple[Piece, ...]  # in reading order; no two `Prose` are neighbours
    includes: frozenset[Path] = frozenset()  # the other files that it drew on
    only: frozenset[str] | None = None  # the names of the files to report on, if the others are only their context


def in_heading(title: Iterable[Piece]) -> list[Piece]:
    """Return the formulas of a title, each set apart. Its words are dropped: they say nothing of later formulas."""
    return [each for piece in title if not isinstance(piece, Prose) for each in (piece, Prose("\n\n"))]


def hints_in(comment: str, position: Position) -> list[Hint]:
    """The hint that the text of a comment gives, if it is one."""
    match = _HINT.match(comment)
    return [Hint(cast(HintKind, match[1]), match[2].strip(), position)] if match else []

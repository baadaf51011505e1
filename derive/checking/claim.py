"""The record of one link of a chain: its source position and its verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from derive.documents import Math, Position

Verdict = Literal["proved", "tested", "wrong", "given", "unchecked"]

_PUBLIC = ("file", "cell", "line", "column", "end_line", "lhs", "relation", "rhs", "verdict", "reason")
_EVIDENCE = ("counterexample", "suggestion")


@dataclass(frozen=True, kw_only=True)
class Claim(Mapping[str, Any]):
    """One link and its verdict. As a mapping it holds the fields of the JSON report."""

    file: str
    line: int
    column: int
    end_line: int
    cell: int | None = None
    lhs: str
    relation: str = "="
    rhs: str
    verdict: Verdict
    reason: str
    counterexample: Mapping[str, Any] | None = None  # {"values": {name: value}, "left", "right"} or {"shapes"}
    suggestion: str | None = None
    using: tuple[tuple[str, Position], ...] = ()  # each definition used, and where it stands
    intended: bool = False  # marked `derive: wrong`
    display: bool = True
    latex: str = ""  # the link with its macros expanded, to typeset
    excerpt: str = field(default="", repr=False)  # the source lines `line` to `end_line`
    underline: tuple[int, int] = (0, 0)  # offsets in `excerpt`

    @classmethod
    def at(cls, math: Math, row: tuple[int, int], underline: tuple[int, int] | None = None, **fields: Any) -> Self:
        """Build a claim for a span of `math.source`. `underline` is a span within it, by default all of it."""
        origin = math.origin
        start, end = math.extent(*row)
        first, last = origin.position(start), origin.position(max(start, end - 1))
        shift = origin.line_starts[first.line - 1]
        marked_start, marked_end = math.extent(*(underline or row))
        return cls(
            file=first.file,
            cell=first.cell,
            line=first.line,
            column=first.column,
            end_line=last.line,
            display=math.display,
            excerpt="\n".join(origin.lines[first.line - 1 : last.line]),
            underline=(max(start, marked_start) - shift, min(end, marked_end) - shift),
            **fields,
        )

    @property
    def failed(self) -> bool:
        """Whether the claim fails the check: it is wrong and not marked so, or it holds although marked as wrong."""
        return self.verdict in (("proved", "tested") if self.intended else ("wrong",))

    def __iter__(self) -> Iterator[str]:
        optional = ("intended",) if self.intended else ()
        return (name for name in (*_PUBLIC, *_EVIDENCE, *optional) if name != "cell" or self.cell is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> Any:
        if name not in tuple(iter(self)):
            raise KeyError(name)
        return getattr(self, name)

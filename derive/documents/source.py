"""The text of one file or notebook cell, and places in it.

Readers hide what is not to be read by masking it, which keeps every offset valid.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from derive.errors import DeriveError, LimitError

MAX_FILE_BYTES = 100_000_000  # a notebook holds its pictures too
MAX_CHARACTERS = 5_000_000
MASK = "\0"

_ODD_SPACES = re.compile("[\0\u00a0\u2000-\u200b\u202f\u3000\ufeff]")


@dataclass(frozen=True)
class Position:
    """Lines, columns and cells count from 1. In a notebook the line is within the cell."""

    file: str
    line: int
    column: int
    cell: int | None = None


class Source:
    """A text with plain line ends and plain spaces."""

    def __init__(self, text: str, file: str, cell: int | None = None) -> None:
        if len(text) > MAX_CHARACTERS:
            raise LimitError(f"{file} is longer than the limit of {MAX_CHARACTERS:,} characters")
        self.text = _ODD_SPACES.sub(" ", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
        self.file, self.cell = file, cell
        self.lines = self.text.split("\n")
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", self.text)), len(self.text) + 1]

    def position(self, offset: int) -> Position:
        line = bisect_right(self.line_starts, offset)
        return Position(self.file, line, offset - self.line_starts[line - 1] + 1, self.cell)


def mask(match: re.Match[str]) -> str:
    return MASK * len(match[0])


def load(path: Path) -> str:
    """Read a file as UTF-8. A stray byte becomes U+FFFD, so that it can spoil only the formula it stands in."""
    try:
        with path.open("rb") as file:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise LimitError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
            text = file.read(MAX_FILE_BYTES).decode("utf-8-sig", errors="replace")
    except OSError as error:
        raise DeriveError(f"cannot read {path}: {error.strerror}") from error
    if MASK in text:
        raise DeriveError(f"{path} is not UTF-8 text; save it as UTF-8")
    return text

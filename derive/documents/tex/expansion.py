"""Text with its macros expanded, which remembers where each character was written."""

from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator

from derive.documents.pieces import Math
from derive.documents.source import Source
from derive.documents.tex.tex_tokens import HINT, NESTING, Token

_ARITIES = {
    **dict.fromkeys([r"\frac", r"\dfrac", r"\tfrac", r"\binom"], 2),
    **dict.fromkeys([r"\sqrt", r"\hat", r"\widehat", r"\bar", r"\overline", r"\tilde", r"\widetilde", r"\dot"], 1),
}


class Expansion:
    """Expanded text, with the span of the source that each character stems from."""

    def __init__(self, origin: Source) -> None:
        self.origin = origin
        self.characters: list[str] = []
        self.starts, self.ends = array("i"), array("i")
        self.problems: list[tuple[int, str]] = []
        self.hints: deque[tuple[int, int]] = deque()  # the offset of each here, and in the source
        self.stopped_at: Token | None = None
        self._after_command = False
        self._depth = 0
        self._awaited: list[int] = []  # the depth of braces at which each outstanding argument will stand

    @property
    def awaits_argument(self) -> bool:
        return self._awaited[-1:] == [self._depth]

    def add(self, token: Token, problem: str = "") -> None:
        if token.text == HINT:
            self.hints.append((len(self.characters), token.start))
            return
        if token.ignored and "".join(self.characters[-1:]).isdigit():  # it would part the digits of a number
            return
        if problem and not token.is_blank:
            self.problems.append((len(self.characters), problem))
        text = " " + token.text if self._after_command and token.text.isalpha() else token.text
        self.characters += text
        self.starts.extend([token.start] * len(text))
        self.ends.extend([token.end] * len(text))
        self._after_command = text[0] == "\\" and text[-1].isalpha()
        if self.awaits_argument and not text.isspace():
            self._awaited.pop()
        self._depth += NESTING.get(text, 0)
        self._awaited += [self._depth] * _ARITIES.get(text, 0)

    def add_plain(self, run: Token) -> None:
        """Add plain characters of the source that follow another such character."""
        self.characters += run.text
        self.starts.extend(range(run.start, run.end))
        self.ends.extend(range(run.start + 1, run.end + 1))

    def refuse(self, command: Token, length: int, problem: str) -> None:
        """Discard all after the first `length` characters, and add the unexpanded command with its problem."""
        del self.characters[length:], self.starts[length:], self.ends[length:]
        del self.problems[bisect_left(self.problems, (length, "")) :]
        self.add(command, problem)

    def formula(self, start: int, end: int, display: bool) -> Iterator[Math]:
        """Yield the formula in a range of the expanded text, unless that is blank."""
        text = "".join(self.characters[start:end])
        first = bisect_left(self.problems, (start, ""))
        problem = "".join(problem for offset, problem in self.problems[first : first + 1] if offset < end)
        start += len(text) - len(text.lstrip())
        end = start + len(text.strip())
        if start < end:
            yield Math(text.strip(), display, problem, self.origin, self.starts[start:end], self.ends[start:end])

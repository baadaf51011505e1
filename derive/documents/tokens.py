"""TeX's tokens, each with the place where it was written, and how commands take their arguments from them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from derive.documents.source import MASK
from derive.errors import DeriveError

_TOKEN = re.compile(rf"{MASK}*+(\\(?:begin|end)\{{[\w*]+\}}|\\[A-Za-z@]+|\\.|#[#1-9]|.)", re.DOTALL)
NESTING = {"{": 1, "}": -1}


class Token(NamedTuple):
    """A command, a parameter such as #1, or one character. A `final` command is not looked up as a macro."""

    text: str
    start: int
    end: int
    final: bool = False


class Tokens:
    """The tokens of a text that stands at `start` in its source, with room to put some back in front."""

    def __init__(self, text: str, start: int = 0) -> None:
        self._text, self._start = text, start
        self.offset = 0
        self.pending: list[Token] = []
        self.taken = 0
        self.reached = start  # where the furthest argument ends

    def __iter__(self) -> "Tokens":
        return self

    def __next__(self) -> Token:
        self.taken += 1
        if self.pending:
            return self.pending.pop()
        match = _TOKEN.match(self._text, self.offset)
        if not match:
            raise StopIteration
        self.offset = match.end()
        return Token(match[1], self._start + match.start(1), self._start + match.end())

    def push(self, tokens: list[Token]) -> None:
        self.pending += reversed(tokens)

    def accept(self, text: str) -> bool:
        """Take this token if it is the next but for spaces."""
        offset, was_pending = self.offset, bool(self.pending)
        taken = []
        for token in self:
            if token.text == text:
                return True
            taken.append(token)
            if not token.text.isspace():
                break
        if was_pending:
            self.push(taken)
        else:
            self.offset = offset
        return False

    def argument(self) -> list[Token]:
        """One token, or a group with its braces."""
        first = next((token for token in self if not token.text.isspace()), None)
        if first is None or first.text == "}":
            raise DeriveError("an argument is missing")
        self.reached = max(self.reached, first.end)
        return [first, *self.until("}")] if first.text == "{" else [first]

    def group(self) -> list[Token]:
        """An argument without its braces."""
        tokens = self.argument()
        return tokens[1:-1] if len(tokens) > 1 else tokens

    def optional(self) -> list[Token] | None:
        return self.until("]")[:-1] if self.accept("[") else None

    def until(self, closer: str) -> list[Token]:
        """The tokens up to and with the first `closer` that is outside braces."""
        tokens, depth = [], 0
        for token in self:
            tokens.append(token)
            if depth == 0 and token.text == closer:
                self.reached = max(self.reached, token.end)
                return tokens
            depth += NESTING.get(token.text, 0)
        raise DeriveError(f"its {closer} is missing")


def spelling(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens).strip()

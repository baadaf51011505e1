"""The TeX scanner: tokens with their source spans, and the reading of arguments from them.

It is written by hand, for the reasons that `derive.documents.tex` gives: tokens are read on demand and pushed back as
macros expand, and each keeps its span.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from derive.documents.source import MASK
from derive.errors import DeriveError

HINT = "\1"  # stands for a comment that holds a hint, so that the hint is hidden with the text around it
NESTING = {"{": 1, "}": -1}

_TOKEN = re.compile(
    rf"{MASK}*+(\\(?:begin|end)\{{[\w*-]+\}}|(?P<word>\\[A-Za-z@]+)|\\.|#+[1-9]|(?P<space>\s[\s{MASK}]*)|.)", re.DOTALL
)
_PLAIN = re.compile(rf"(?:[ \t]*[^\s\\{{}}$&#{MASK}{HINT}]+)+")


class Token(NamedTuple):
    """A command, a parameter such as #1, a run of white space, or one character."""

    text: str
    start: int
    end: int
    ignored: bool = False  # TeX never sees it, as the space after \alpha; it is kept for the prose
    built: bool = False  # made by \csname, so that it means \relax if it is undefined

    @property
    def is_blank(self) -> bool:
        return self.ignored or self.text.isspace()

    @property
    def key(self) -> str:
        """The token as TeX compares it: white space is one space, or the end of a paragraph."""
        if not self.text.isspace():
            return self.text
        return r"\par" if self.text.count("\n") > 1 else " "


class Tokens:
    """A token stream with pushback, over a text that begins at offset `start` in its source."""

    def __init__(self, text: str, start: int = 0) -> None:
        self._text, self._start = text, start
        self._word_ends: set[int] = set()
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
        text, ignored = match[1], match[1] == HINT
        if match["word"]:
            self._word_ends.add(match.end())
        elif match["space"]:
            text = text.replace(MASK, "")
            follows_comment = match[0][0] == MASK and text[0] == "\n"
            ignored = (follows_comment or self.offset in self._word_ends) and text.count("\n") < 2
        self.offset = match.end()
        return Token(text, self._start + match.start(1), self._start + match.end(), ignored)

    def plain_run(self) -> Token | None:
        """Take the characters that come next in the source and mean nothing to TeX, as one token."""
        if self.pending or not (match := _PLAIN.match(self._text, self.offset)):
            return None
        self.offset = match.end()
        return Token(match[0], self._start + match.start(), self._start + match.end())

    def push(self, tokens: list[Token]) -> None:
        self.pending += reversed(tokens)

    def peek(self, past_spaces: bool = True) -> str:
        """The text of the next token, which is left where it is, or "" at the end."""
        offset, pending = self.offset, len(self.pending)
        taken = []
        for token in self:
            taken.append(token)
            if not (past_spaces and token.is_blank):
                break
        self.offset = offset
        self.push(taken[:pending])
        return taken[-1].text.strip() if taken else ""

    def accept(self, text: str) -> bool:
        """Consume the next token that is not a space if it has this text, and return whether it had."""
        return self.peek() == text and bool(self.single())

    def single(self, past_spaces: bool = True) -> Token:
        """Consume and return the next token that TeX sees."""
        for token in self:
            if not (token.is_blank if past_spaces else token.ignored):
                self.reached = max(self.reached, token.end)
                return token
        raise DeriveError("an argument is missing")

    def group(self) -> list[Token]:
        """Consume an argument: one token, or a group without its braces."""
        first = self.single()
        if first.text == "}":
            raise DeriveError("an argument is missing")
        return self.until("}") if first.text == "{" else [first]

    def word(self) -> list[Token]:
        """Consume the tokens up to the next space or command, as TeX reads a file name."""
        tokens = [self.single()]
        while (text := self.peek(past_spaces=False)) and text not in (HINT, "}") and not is_command(text):
            tokens.append(self.single())
        return tokens

    def optional(self) -> list[Token] | None:
        return self.until("]") if self.accept("[") else None

    def until(self, *delimiter: str) -> list[Token]:
        """Take the tokens up to the first `delimiter` that is outside braces, and drop the delimiter."""
        tokens: list[Token] = []
        seen: list[int] = []  # the places of those that TeX sees
        depth = 0
        for token in self:
            if not token.ignored:
                seen.append(len(tokens))
            tokens.append(token)
            last = seen[-len(delimiter) :]
            if depth == 0 and token.key == delimiter[-1] and tuple(tokens[place].key for place in last) == delimiter:
                self.reached = max(self.reached, token.end)
                return tokens[: last[0]]
            depth += NESTING.get(token.text, 0)
            if depth < 0:
                break
        raise DeriveError(f"its {''.join(delimiter).strip() or 'closing space'} is missing")


def keys(tokens: Iterable[Token]) -> tuple[str, ...]:
    return tuple(token.key for token in tokens if not token.ignored)


def spelling(tokens: Iterable[Token]) -> str:
    return "".join(keys(tokens)).strip()


def is_command(text: str) -> bool:
    return text[:1] == "\\"

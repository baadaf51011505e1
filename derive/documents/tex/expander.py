"""Expand macros and expandable primitives one step at a time, as TeX does before it acts on a token."""

from collections.abc import Callable, Iterator

from derive.documents.tex.meanings import Macro, Meaning, Unknown
from derive.documents.tex.save_stack import SaveStack
from derive.documents.tex.tex_tokens import Token, Tokens
from derive.errors import DeriveError, LimitError

MAX_TOKENS_PER_USE = 50_000

# It takes its arguments from the tokens and puts its result in front of them. It returns False if it cannot act here.
Primitive = Callable[["Expander", Token, Tokens], bool | None]


class Expander:
    def __init__(self, scopes: SaveStack, primitive: Callable[[str], Primitive | None]) -> None:
        self.scopes, self._primitive = scopes, primitive
        # For each open conditional: None while it is tested, "" once it is decided, or else why it cannot be.
        self.branches: list[str | None] = []
        self.doubts = 0  # how often something undecided was met; a result is certain if this did not change meanwhile
        self.command = ""  # the command of the source that is being expanded
        self.room = 0  # how many more tokens it may turn into

    @property
    def doubt(self) -> str:
        """The reason why TeX may never reach the current token, or "" if it surely does."""
        return next(filter(None, self.branches), "")

    @property
    def undecided(self) -> str:
        return f"a condition in {self.command} that cannot be decided"

    def meaning(self, name: str) -> Meaning:
        """Return a command's meaning. A macro that needs unsupported primitives stays unexpanded, like a package's."""
        meaning = self.scopes.meaning(name)
        return name if isinstance(meaning, Macro) and not self._can_run(meaning, {name}) else meaning

    def _can_run(self, macro: Macro, seen: set[str]) -> bool:
        names = macro.internals - seen
        seen |= names
        return all(
            self._can_run(meaning, seen)
            if isinstance(meaning := self.scopes.meaning(name), Macro)
            else name in self.scopes.table or name in (r"\@ifnextchar", r"\if@ifthen")
            for name in names
        )

    def expand(self, token: Token, tokens: Tokens, braced: bool = False) -> bool:
        """Push the expansion of a token that was just consumed, and return whether it has one."""
        meaning = self.meaning(token.text)
        if isinstance(meaning, Macro):
            body = meaning.substitute(token, tokens, self.room)
            opening, closing = (Token(brace, token.start, tokens.reached) for brace in "{}")
            self.produce([opening, *body, closing] if braced else body, tokens)
            return True
        self.doubts += isinstance(meaning, Unknown)
        name = meaning if isinstance(meaning, str) else token.text
        primitive = self._primitive(name)
        return primitive is not None and primitive(self, token._replace(text=name), tokens) is not False

    def produce(self, result: list[Token], tokens: Tokens) -> None:
        self.room -= len(result) + 1
        if self.room < 0:
            raise LimitError(f"it grows past the limit of {MAX_TOKENS_PER_USE:,} tokens; does it use itself?")
        tokens.push(result)

    def next(self, tokens: Tokens) -> Token:
        """The next token that cannot be expanded."""
        for token in self._unexpandable(tokens):
            return token
        raise DeriveError("an argument is missing")

    def fully(self, text: list[Token]) -> list[Token]:
        """Expand all of a text, as `\\edef` does."""
        tokens = Tokens("")
        tokens.push(text)
        return list(self._unexpandable(tokens))

    def _unexpandable(self, tokens: Tokens) -> Iterator[Token]:
        for token in tokens:
            if token.text == r"\noexpand":
                yield tokens.single()
            elif token.text == r"\unexpanded":
                yield from tokens.group()
            elif not token.ignored and not self.expand(token, tokens):
                yield token

    def name(self, tokens: Tokens) -> str:
        """The command that is spelled out up to `\\endcsname`."""
        doubts = self.doubts
        spelled = self.fully(tokens.until(r"\endcsname"))
        name = "\\" + "".join(token.key for token in spelled)
        if doubts != self.doubts or "\\" in name[1:]:
            self.scopes.assign(name, Unknown("a name that cannot be worked out"))
        return name

    def number(self, tokens: Tokens) -> int | None:
        """Read an integer and the space that may end it. Return None if it is not a literal, such as a counter."""
        sign, digits = 1, ""
        for token in self._unexpandable(tokens):
            if token.text in "0123456789" and len(digits) < 10:
                digits += token.text
            elif not digits and token.key in "+- ":
                sign *= -1 if token.text == "-" else 1
            else:
                tokens.push([] if token.key == " " else [token])
                break
        return sign * int(digits) if digits else None

"""Tokens to syntax: the atoms of an expression, which are numbers, names, brackets and commands."""

from dataclasses import replace

from derive.formula.nodes import Look
from derive.latex.parsing import marks, tables
from derive.latex.parsing.commands import COMMANDS, limited
from derive.latex.parsing.grammar import ENDS, Grammar, unexpected
from derive.latex.parsing.tokens import Token
from derive.latex.parsing.vocabulary import CLOSERS, CLOSING, FONTS, LIMITS, OPERATORS
from derive.latex.syntax import EMPTY, Syntax, name, node

_SIGNS = {"...", "*", r"\cdot", r"\odot", r"\partial", r"\top", r"\dagger", r"\prime", r"\infty", r"\emptyset"}


def parse(tokens: list[Token]) -> Syntax:
    """Parse all the tokens as one expression or condition. A bar may follow it, as in y | x ∼ N(0, 1)."""
    parser = _Parser(tokens)
    syntax = parser.condition()
    if parser.next.text == "|" and parser.peek(1).text:
        syntax = node("bracket", syntax, parser.sign(), parser.condition())
    parser.finish()
    return syntax


class _Parser(Grammar):
    def atom(self, alone: bool) -> Syntax:
        if self.next.text in ENDS or self.next.kind == "end":
            raise unexpected(self.next)
        token = self.take()
        match token.kind:
            case "number":
                return Syntax("number", token.text)
            case "letter":
                return name(Look(token.text)) if alone else self._letter(token.text)
            case "word" | "text":
                return self._word(token)
            case "begin":
                return tables.environment(self, token)
        if token.text in ("|", "‖"):
            return self._bars(token)
        if token.text in CLOSERS:
            return self._bracket(token)
        if token.text in COMMANDS:
            return COMMANDS[token.text](self, token)
        if token.text in _SIGNS:
            return Syntax("sign", token.text)
        raise unexpected(token)

    def _letter(self, letter: str) -> Syntax:
        """Parse a letter. Δx is one symbol, and Σ_{i=1} and Π_{i=1} are a sum and a product typed as letters."""
        if letter == r"\Delta" and (self.next.kind == "letter" or self.next.text in FONTS):
            return marks.prefixed(letter, self.argument())
        if letter in (r"\Sigma", r"\Pi") and [self.peek(ahead).text for ahead in (0, 1, 3)] == ["_", "{", "="]:
            return limited(self, "sum" if letter == r"\Sigma" else "prod")
        return name(Look(letter))

    def _word(self, token: Token) -> Syntax:
        if token.kind == "word" and token.text == "arg":
            return node("big", EMPTY, EMPTY, self.primary(), text="arg")
        if token.kind == "word" and token.text in LIMITS and self.next.text == "_":
            return limited(self, token.text)
        is_quality = self.tokens[self.position - 2].text == r"\is"
        if token.kind == "word" and (token.text in OPERATORS or is_quality):
            return Syntax("word", token.text)
        return marks.worded(token)

    def _bracket(self, opener: Token) -> Syntax:
        with self.within(bar="", integrating=False):
            is_cases = opener.text == r"\{" and self.next.kind == "begin"
            items = [replace(self.primary(), text="cases")] if is_cases else self.items()
        if self.accept(CLOSERS[opener.text]):
            return marks.bracket(opener.text, items)
        if opener.text in ("(", "[") and self.next.text in (")", "]") and len(items) == 2:  # an interval
            return marks.bracket(opener.text + self.take().text, items)
        if self.next.text and self.next.text not in CLOSING:
            raise unexpected(self.next)
        raise opener.error(f"this {opener.text} is never closed")

    def _bars(self, opener: Token) -> Syntax:
        is_doubled = opener.text == "|" and self._closes_doubled() and self.accept("|")
        kind = "‖" if is_doubled else opener.text
        with self.within(kind, self.integrating):
            inner = self.sum()
        if kind == "|" and self.accept(r"\rangle"):
            return marks.ket(inner)
        if not self.accept(opener.text) or (is_doubled and not self.accept("|")):
            raise opener.error(f"this {kind} is never closed")
        return node("bracket", inner, text=kind)

    def _closes_doubled(self) -> bool:
        """Tell ||x|| from ||x| - 1|, after the first bar."""
        if self.next.text != "|":
            return False
        later = range(self.position + 1, len(self.tokens))
        closer = next((place for place in later if self.tokens[place].text == "|"), None)
        return closer is not None and self.tokens[closer + 1].text == "|"

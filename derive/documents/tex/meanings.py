"""What a command can mean: a macro, a built-in command or character, or something that depends on a condition."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from derive.documents.tex.tex_tokens import NESTING, Token, Tokens, keys
from derive.errors import DeriveError

_INTERNAL = re.compile(r"\\(\w*@.*|futurelet|mathpalette|setbox|catcode|afterassignment|aftergroup|loop|\w+_\w+:.*)")


@dataclass(frozen=True)
class Parameter:
    """How one argument is taken. By default it is one token or a group."""

    delimiter: tuple[str, ...] = ()  # the tokens that end it
    opener: str = ""  # makes it optional; without a delimiter it is a flag, such as a star
    default: str = ""

    def take(self, tokens: Tokens) -> list[Token] | None:
        """The argument, or None if an optional one is absent."""
        if self.opener and not tokens.accept(self.opener):
            return None
        if self.delimiter:
            return _unbraced(tokens.until(*self.delimiter))
        return [Token(r"\BooleanTrue", tokens.reached - 1, tokens.reached)] if self.opener else tokens.group()


def _unbraced(argument: list[Token]) -> list[Token]:
    """TeX strips the braces from a delimited argument that is one group."""
    seen = [token for token in argument if not token.ignored]
    depths = list(accumulate(NESTING.get(token.text, 0) for token in seen))
    return seen[1:-1] if len(seen) > 1 and all(depths[:-1]) else argument


@dataclass(frozen=True)
class Macro:
    r"""A macro's parameters and replacement text. Two macros are equal if `\ifx` finds them so."""

    body: tuple[Token, ...] = field(compare=False)
    parameters: tuple[Parameter, ...] = ()
    prefix: tuple[str, ...] = ()  # what must follow the name, as the bracket in \def\f(#1)
    sized: bool = False  # a star or a size may follow the name, as in \norm* and \norm[\big]
    certain: bool = field(default=True, compare=False)  # false if TeX may never have come to its definition
    _keys: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_keys", keys(self.body))

    @cached_property
    def assigned(self) -> frozenset[str]:
        """The commands that the body defines, and the conditionals that it sets."""
        text = " ".join([*self._keys, ""])
        flags = (r"\if" + name for name in re.findall(r"\\([\w@]+)(?:true|false) ", text))
        return frozenset([*re.findall(r"\\(?:[gex]?def|let|renewcommand) (?:\{ )?(\\\S+)", text), *flags])

    @cached_property
    def internals(self) -> frozenset[str]:
        """The low-level commands that the body uses and does not define itself."""
        return frozenset(filter(_INTERNAL.fullmatch, self._keys)) - self.assigned

    def substitute(self, name: Token, tokens: Tokens, room: int) -> list[Token]:
        """Consume the arguments and return the body with them filled in, cut off past `room` tokens.

        The body's own tokens get the source span of the whole call.
        """
        tokens.reached = name.end
        if self.sized and not tokens.accept("*"):
            tokens.optional()
        if any(tokens.single(past_spaces=key != " ").key != key for key in self.prefix):
            raise DeriveError(f"it must be followed by {''.join(self.prefix)}")
        arguments = {}
        for number, parameter in enumerate(self.parameters, 1):
            given = parameter.take(tokens)
            default = (token._replace(start=name.start, end=name.end) for token in Tokens(parameter.default))
            arguments[f"#{number}"] = list(default) if given is None else given
        body: list[Token] = []
        for token in self.body:
            text = " " if token.text.isspace() else token.text[token.text.count("#") // 2 :]  # ##1 becomes #1
            body += arguments.get(token.text, [Token(text, name.start, tokens.reached, token.ignored)])
            if len(body) > room:
                break
        return body


@dataclass(frozen=True)
class Unknown:
    """The meaning of a command that the document defines in a way that cannot be followed."""

    reason: str


Meaning = Macro | Unknown | str  # a string names a character, or a command that the document does not define


def template(latex: str) -> Macro:
    """The macro with this body, and as many parameters as it uses."""
    arity = max(map(int, re.findall("#([1-9])", latex)), default=0)
    return Macro(tuple(Tokens(latex)), (Parameter(),) * arity)

"""Decide the tests of TeX's conditionals and of `\\ifthenelse`. A test gives None if it cannot be decided."""

import operator
from collections.abc import Callable

from derive.documents.tex.expander import Expander
from derive.documents.tex.meanings import Meaning
from derive.documents.tex.tex_tokens import Token, Tokens, is_command, keys, spelling

Test = Callable[[Expander, Tokens], bool | None]

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {"<": operator.lt, "=": operator.eq, ">": operator.gt}


def _same_meaning(tex: Expander, tokens: Tokens) -> bool | None:
    pair = tokens.single(past_spaces=False), tokens.single(past_spaces=False)
    if pair[0].key != pair[1].key and any(tex.scopes.is_defined(token.text) is None for token in pair):
        return None
    return _compared_meaning(tex, pair[0]) == _compared_meaning(tex, pair[1])


def _compared_meaning(tex: Expander, token: Token) -> Meaning | None:
    if tex.scopes.is_defined(token.text) is False:
        return r"\relax" if token.built else None
    return tex.scopes.meaning(token.key)


def _same_character(tex: Expander, tokens: Tokens) -> bool | None:
    r"""Decide `\if`, which compares two characters, and to which all unexpandable commands are equal."""
    texts = [tex.meaning(tex.next(tokens).key) for _ in range(2)]
    if not all(isinstance(text, str) and tex.scopes.is_defined(text) for text in texts):
        return None
    return len({"" if is_command(str(text)) else text for text in texts}) == 1


def _comparison(tex: Expander, tokens: Tokens) -> bool | None:
    if (left := tex.number(tokens)) is None:
        return None
    while (sign := tex.next(tokens)).is_blank:
        pass
    right = tex.number(tokens) if sign.text in _COMPARISONS else None
    return None if right is None else _COMPARISONS[sign.text](left, right)


def _is_odd(tex: Expander, tokens: Tokens) -> bool | None:
    return None if (number := tex.number(tokens)) is None else number % 2 == 1


def _ifthen(tex: Expander, tokens: Tokens) -> bool | None:
    r"""Decide the test of `\ifthenelse`, whose terms are joined from left to right, with no precedence."""
    test = _stream(tokens.group())
    outcome = _ifthen_term(tex, test)
    while outcome is not None and test.peek():
        joiner, other = test.single().text.lower(), _ifthen_term(tex, test)
        if other is None or joiner not in (r"\and", r"\or"):
            return None
        outcome = (outcome and other) if joiner == r"\and" else (outcome or other)
    return outcome


def _ifthen_term(tex: Expander, test: Tokens) -> bool | None:
    first = test.single()
    match first.text:
        case r"\not" | r"\NOT":
            return _negation(_ifthen_term(tex, test))
        case r"\(":
            inner = [first._replace(text="{")]
            depth = 1
            while depth := depth + {r"\(": 1, r"\)": -1}.get((token := test.single(False)).text, 0):
                inner.append(token)
            return _ifthen(tex, _stream([*inner, token._replace(text="}")]))
        case r"\boolean":
            flag = str(tex.meaning(r"\if" + spelling(tex.fully(test.group()))))
            return TESTS[flag](tex, test) if flag in (r"\iftrue", r"\iffalse", r"\ifmmode") else None
        case r"\equal":
            left, right = (keys(tex.fully(test.group())) for _ in range(2))
            is_unknown = any(tex.scopes.is_defined(key) is not True for key in left + right)
            return None if left != right and left and right and is_unknown else left == right
        case r"\isempty":
            return not spelling(test.group())
        case r"\isundefined":
            return _negation(tex.scopes.is_defined(spelling(test.group())))
        case r"\isodd":
            return _is_odd(tex, _stream(test.group()))
    test.push([first])
    return _comparison(tex, test)


def _negation(outcome: bool | None) -> bool | None:
    return None if outcome is None else not outcome


def _stream(text: list[Token]) -> Tokens:
    tokens = Tokens("")
    tokens.push(text)
    return tokens


TESTS: dict[str, Test] = {
    r"\iftrue": lambda tex, tokens: True,
    r"\iffalse": lambda tex, tokens: False,
    r"\ifmmode": lambda tex, tokens: tex.scopes.groups[-1].is_math,
    r"\ifdefined": lambda tex, tokens: tex.scopes.is_defined(tokens.single().text),
    r"\ifcsname": lambda tex, tokens: tex.scopes.is_defined(tex.name(tokens)),
    r"\ifx": _same_meaning,
    r"\if": _same_character,
    r"\ifnum": _comparison,
    r"\ifodd": _is_odd,
    r"\if@ifthen": _ifthen,
}

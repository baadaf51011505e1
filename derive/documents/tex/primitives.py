"""TeX's expandable primitives: conditionals, `\\expandafter`, `\\csname` and a few more.

Every branch of a conditional that cannot be decided is read, under the expander's `doubt`.
"""

import re
from functools import partial

from derive.documents.tex.conditionals import TESTS
from derive.documents.tex.expander import Expander, Primitive
from derive.documents.tex.meanings import Macro
from derive.documents.tex.tex_tokens import Token, Tokens, keys, spelling
from derive.errors import DeriveError, LimitError

MAX_OPEN_CONDITIONALS = 200

_CONDITIONAL = re.compile(r"\\@?if(?!f$)[^{]*")
_UNDECIDED = r"\ifundecided"


def primitive(name: str) -> Primitive | None:
    return _PRIMITIVES.get(name) or (_conditional if _CONDITIONAL.fullmatch(name) else None)


def _needs_fi(name: str, tokens: Tokens) -> bool:
    r"""Whether a command is a conditional closed by `\fi`. A package's is, unless its branches follow in braces."""
    if name in TESTS or name in (r"\ifcase", _UNDECIDED):
        return True
    return name.startswith(r"\if") and bool(_CONDITIONAL.fullmatch(name)) and tokens.peek() != "{"


def _conditional(tex: Expander, command: Token, tokens: Tokens, negated: bool = False) -> None:
    if not _needs_fi(command.text, tokens):
        _doubt_arguments(command, tokens)
        return
    if len(tex.branches) >= MAX_OPEN_CONDITIONALS:
        raise LimitError(f"conditionals are nested past the limit of {MAX_OPEN_CONDITIONALS}")
    place, doubts = len(tex.branches), tex.doubts
    tex.branches.append(None)
    if command.text == r"\ifcase":
        case = tex.number(tokens)
    else:
        outcome = TESTS[command.text](tex, tokens) if command.text in TESTS else None
        case = None if outcome is None else 0 if outcome != negated else -1
    if case is None or doubts != tex.doubts:
        tex.branches[place] = tex.undecided
        tex.doubts += 1
        return
    tex.branches[place] = ""
    while case:
        end = _skip(tex, tokens)
        if end == r"\fi":
            tex.branches.pop()
        if len(tex.branches) > place + (end != r"\fi"):
            continue  # it belongs to a conditional that the test left open
        case = case - 1 if end == r"\or" else 0


def _doubt_arguments(command: Token, tokens: Tokens) -> None:
    """Put the groups that follow into a conditional that cannot be decided."""
    branches: list[Token] = []
    while tokens.peek() == "{":
        branches += tokens.group()
    tokens.push([command._replace(text=_UNDECIDED), *branches, command._replace(text=r"\fi")])


def _skip(tex: Expander, tokens: Tokens) -> str:
    """Pass over a branch, with the conditionals within it. Return the command that ends it."""
    depth = 0
    for token in tokens:
        meaning = tex.scopes.table.get(token.text, token.text)
        name = meaning if isinstance(meaning, str) else "" if isinstance(meaning, Macro) else token.text
        if depth == 0 and name in (r"\else", r"\or", r"\fi"):
            return name
        depth += _needs_fi(name, tokens) - (name == r"\fi")
    raise DeriveError(r"its \fi is missing")


def _end_of_branch(tex: Expander, command: Token, tokens: Tokens) -> bool:
    if not tex.branches or tex.branches[-1] is None:
        return False
    end = command.text
    while end != r"\fi" and not tex.branches[-1]:
        end = _skip(tex, tokens)
    if end == r"\fi":
        tex.branches.pop()
    return True


def _unless(tex: Expander, command: Token, tokens: Tokens) -> None:
    test = tokens.single()
    meaning = tex.meaning(test.text)
    _conditional(tex, test._replace(text=meaning) if isinstance(meaning, str) else test, tokens, negated=True)


def _expand_after(tex: Expander, command: Token, tokens: Tokens) -> None:
    first, second = tokens.single(), tokens.single(past_spaces=False)
    if second.text == r"\else" and tex.branches and tex.branches[-1]:  # each branch would pick among what follows
        while _skip(tex, tokens) != r"\fi":
            pass
        tex.branches.pop()
        _doubt_arguments(command, tokens)
        return
    if not tex.expand(second, tokens):
        tokens.push([second])
    tokens.push([first])


def _csname(tex: Expander, command: Token, tokens: Tokens) -> None:
    tokens.push([Token(tex.name(tokens), command.start, max(command.end, tokens.reached), built=True)])


def _environment(tex: Expander, command: Token, tokens: Tokens) -> None:
    """Make one token of `\\begin` and a name that stands apart or comes from a macro."""
    name = spelling(tex.fully(tokens.group()))
    tokens.push([Token(f"{command.text}{{{name}}}", command.start, max(command.end, tokens.reached))])


def _characters(tex: Expander, command: Token, tokens: Tokens, whole_group: bool) -> None:
    r"""Convert tokens to characters, as `\string` and `\detokenize` do. The backslash then starts no command."""
    text = "".join(keys(tokens.group() if whole_group else [tokens.single()])).replace("\\", "⧵")
    tokens.push([command._replace(text=each) for each in text.translate(str.maketrans("{}$", "｛｝＄"))])


def _number(tex: Expander, command: Token, tokens: Tokens) -> bool:
    if (number := tex.number(tokens)) is not None:
        tokens.push([command._replace(text=digit) for digit in str(number)])
    return number is not None


def _if_next(tex: Expander, command: Token, tokens: Tokens) -> None:
    wanted, present, absent = spelling(tokens.group()), tokens.group(), tokens.group()
    tokens.push(present if tex.scopes.meaning(tokens.peek()) == tex.scopes.meaning(wanted) else absent)


def _execute_options(tex: Expander, command: Token, tokens: Tokens) -> None:
    """Run the code that `\\DeclareOption` stored for each option of a list."""
    options = spelling(tex.fully(tokens.group())).split(",")
    declared = (tex.scopes.meaning(rf"\ds@{option.strip()}") for option in options)
    codes = [code.substitute(command, tokens, tex.room) for code in declared if isinstance(code, Macro)]
    tex.produce([token for code in codes for token in code], tokens)


_PRIMITIVES: dict[str, Primitive] = {
    **dict.fromkeys([r"\else", r"\or", r"\fi"], _end_of_branch),
    **dict.fromkeys([r"\begin", r"\end"], _environment),
    r"\unless": _unless,
    r"\expandafter": _expand_after,
    r"\csname": _csname,
    r"\string": partial(_characters, whole_group=False),
    r"\detokenize": partial(_characters, whole_group=True),
    r"\ExecuteOptions": _execute_options,
    r"\number": _number,
    r"\@ifnextchar": _if_next,
}

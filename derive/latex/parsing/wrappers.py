"""Take statements out of the boxes, colours and braces that only draw attention to them."""

from derive.latex.parsing.tokens import Token, outermost
from derive.latex.parsing.vocabulary import FONTS, GAPS, RELATIONS, ROW

_DECORATIONS = {r"\underline", r"\underbrace", r"\overbrace"}
_BOUNDARIES = {ROW, ",", ";", ".", ":", r"\implies", r"\because", r"\forall", *GAPS, *RELATIONS}


def unwrapped(tokens: list[Token]) -> list[Token]:
    """Drop the braces around a relation, unless they make it an argument, a script or a factor.

    A box or a colour has left only its braces by now. A line or a brace drawn along them goes too, with its label.
    """
    closers, holders = _closers(tokens), _holders(tokens)
    kept: list[Token] = []
    dropped: set[int] = set()
    depth = 0
    for place, token in enumerate(tokens):
        opening = place + (token.text in _DECORATIONS)
        if depth == 0 and place not in dropped and opening in closers and opening in holders:
            closing = end = closers[opening]
            while opening > place and _text(tokens, end + 1) in ("_", "^"):
                end = closers.get(end + 2, end + 2)
            before = kept[-1] if kept else None
            after = next((tokens[later] for later in range(end + 1, len(tokens)) if later not in dropped), None)
            is_argument = before is not None and (before.text in ("_", "^") or before.kind == "word")
            starts = _parts(before) or (tokens[opening + 1].text in RELATIONS and not is_argument)
            if starts and (_parts(after) or tokens[closing - 1].text in RELATIONS):
                dropped |= {place, opening, *range(closing, end + 1)}
        if place not in dropped:
            depth += token.nesting
            kept.append(token)
    return kept


def buried_relation(tokens: list[Token]) -> int | None:
    """Return the position of the first equals sign that is in no script and no round, square or curly bracket."""
    hiding: list[bool] = []  # for each open bracket
    for place, token in enumerate(tokens):
        if token.nesting > 0:
            hiding.append(token.text in ("(", "[", r"\{") or _text(tokens, place - 1) in ("_", "^"))
        elif token.nesting < 0:
            del hiding[-1:]
        elif token.text == "=" and not any(hiding):
            return place
    return None


def is_equation_in_a_font(tokens: list[Token]) -> bool:
    is_one_argument = tokens[0].text in FONTS and _closers(tokens).get(1) == len(tokens) - 1
    return is_one_argument and any(token.text == "=" for _, token in outermost(tokens[2:-1]))


def _text(tokens: list[Token], place: int) -> str:
    return tokens[place].text if 0 <= place < len(tokens) else ""


def _parts(token: Token | None) -> bool:
    """Return whether a side or a statement may begin after this token, or end before it."""
    return token is None or token.kind == "text" or token.text in _BOUNDARIES


def _closers(tokens: list[Token]) -> dict[int, int]:
    """Map the position of each opening brace to that of its closing brace."""
    closers, opened = {}, []
    for place, token in enumerate(tokens):
        if token.text == "{":
            opened.append(place)
        elif token.text == "}" and opened:
            closers[opened.pop()] = place
    return closers


def _holders(tokens: list[Token]) -> set[int]:
    """Return the positions of the brackets that hold a relation, directly or within braces that are no script."""
    holders: set[int] = set()
    opened: list[int] = []
    for place, token in enumerate(tokens):
        if token.nesting > 0:
            opened.append(place)
        elif token.nesting < 0 and opened:
            inner = opened.pop()
            if inner in holders and tokens[inner].text == "{" and _text(tokens, inner - 1) not in ("_", "^"):
                holders.update(opened[-1:])
        elif token.text in RELATIONS and _text(tokens, place - 1) not in ("_", "^"):
            holders.update(opened[-1:])
    return holders

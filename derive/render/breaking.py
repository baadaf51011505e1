"""Breaking a long formula into lines: before a plus or minus if possible, and inside as few brackets as possible."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from unicodedata import combining

from derive.latex.printer.boxes import MINUS, PLUS, Box, Level, row

_BETWEEN_FACTORS = 3  # the cost of such a break, where each level of nesting costs 1
_EMPTY_LINE = 4  # the cost of leaving a whole line unused
_UNSPACED = re.compile(r"(?:\([^()]{1,12}\)|[^ ])+ *")
_BETWEEN_BRACKETS = re.compile(r"(?<=\))(?=\()")


def spans(widths: Sequence[float], costs: Sequence[float | None], room: float) -> Iterator[slice]:
    """Yield the slice of items on each line. `costs[k]` is the cost of a break before item k, or None if forbidden."""
    edges = [0, *accumulate(widths)]
    breaks = [(k, cost) for k, cost in enumerate(costs) if k and cost is not None]
    start = following = 0  # the first item of the line, and the position in `breaks` of the first break after it
    while edges[-1] - edges[start] > room and following < len(breaks):
        beyond = bisect_right(breaks, edges[start] + room, lo=following + 1, key=lambda option: edges[option[0]])
        prices = [cost - _EMPTY_LINE * ((edges[k] - edges[start]) / room) for k, cost in breaks[following:beyond]]
        chosen = following + prices.index(min(prices))
        yield slice(start, breaks[chosen][0])
        start, following = breaks[chosen][0], chosen + 1
    yield slice(start, len(widths))


def _breakable_pieces(box: Box, room: float, depth: int = 0) -> Iterator[tuple[Box, float | None]]:
    """Split a box into pieces that fit a line, each with its break cost. A fraction stays whole as long as it can."""
    if box.pieces and box.width > room * (0.85 if len(box.pieces) == 1 else 0.6):
        for piece in box.pieces:
            yield from _breakable_pieces(piece, room, depth + (box.level == Level.SUM))
    elif box.opening:
        yield box, depth + (0 if box in (PLUS, MINUS) else _BETWEEN_FACTORS)
    else:
        yield box, None


def box_lines(box: Box, room: float) -> list[Box]:
    """Lines of LaTeX, each at most `room` em wide unless one piece alone is wider."""
    if box.width <= room:
        return [box]
    pieces, costs = zip(*_breakable_pieces(box, room), strict=True)
    lines = (pieces[span] for span in spans([piece.width for piece in pieces], costs, room - 1.5))
    return [row(first.opening or first, *rest) for first, *rest in lines]


def columns(text: str) -> int:
    return sum(not combining(character) for character in text)


def text_lines(text: str, room: int) -> list[str]:
    """Lines of text, broken at spaces and between brackets, but not inside a short bracket such as (1 − p)."""
    words = [word for run in _UNSPACED.findall(text) for word in _BETWEEN_BRACKETS.split(run)]
    costs, depth = [], 0
    for word in words:
        costs.append(depth + (0 if word in ("+ ", "− ") else _BETWEEN_FACTORS))
        depth += sum(map(word.count, "([{")) - sum(map(word.count, ")]}"))
    return ["".join(words[span]).rstrip() for span in spans([*map(columns, words)], costs, room)]

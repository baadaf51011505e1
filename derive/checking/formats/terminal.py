"""The report for a terminal, in the manner of a compiler's diagnostics."""

import re
from collections.abc import Iterator, Sequence
from unicodedata import east_asian_width

from derive.checking.claim import Claim
from derive.checking.formats.wording import first_line, notes, skipped, summary

WIDTH = 110  # of an excerpt; a longer line is cut around the fault
LEAD = 50
MOST_ROWS = 4  # over which a long fault is wrapped


def render(claims: Sequence[Claim]) -> str:
    errors = [list(_diagnostic(claim)) for claim in claims if claim.failed]
    blocks = [[first_line(claim) for claim in skipped(claims)], *errors, [summary(claims)]]
    return "\n".join("".join(f"{printable(line)}\n" for line in block) for block in blocks if block)


def printable(line: str) -> str:
    """Replace control characters by spaces, so that a document cannot send escape sequences or begin a line."""
    return re.sub("[\0-\x1f\x7f-\x9f\u2028\u2029]", " ", line)


def _diagnostic(claim: Claim) -> Iterator[str]:
    yield first_line(claim)
    start, end = claim.underline
    for number, line in enumerate(claim.excerpt.split("\n") if claim.excerpt else (), claim.line):
        yield from _marked(line, f"{number:>5}", max(start, len(line) - len(line.lstrip())), min(end, len(line)))
        start, end = start - len(line) - 1, end - len(line) - 1
    yield from (f"  {note}" for note in notes(claim))


def _marked(line: str, gutter: str, start: int, end: int) -> Iterator[str]:
    first = max(0, min(start - LEAD, len(line) - WIDTH)) if start < end else 0
    cuts = range(first, max(end, first + 1), WIDTH)[:MOST_ROWS]
    for cut in cuts:
        before, after = "..." * (cut > 0), "..." * (cut + WIDTH < len(line))
        yield f"{gutter} | {before}{line[cut : cut + WIDTH]}{after}"
        gutter = " " * len(gutter)
        if carets := _width(line[max(start, cut) : max(0, min(end, cut + WIDTH))]):
            yield f"{gutter} | {' ' * _width(before + line[cut : max(start, cut)])}{'^' * carets}"


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)

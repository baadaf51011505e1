"""Read one formula from LaTeX."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce

from derive.errors import NotationError
from derive.latex.context import Context
from derive.latex.declarations import learn
from derive.latex.parsing.statements import Statement, statements
from derive.latex.search import Reading, Search
from derive.latex.syntax import node


@contextmanager
def pointing_into(source: str) -> Iterator[None]:
    """Make a notation error show its place in this text."""
    try:
        yield
    except NotationError as error:
        error.source = error.source or source
        raise


def sound(source: str, by_line: bool = False) -> list[Statement]:
    """Parse a text into statements, and raise a `NotationError` for the first that does not parse."""
    found = statements(source, by_line=by_line)
    for side in (side for statement in found for side in statement.sides if side.kind == "error"):
        raise side.parts[0].error(side.text)
    if not found:
        raise NotationError("there is no formula")
    return found


def stating(statement: Statement) -> Statement:
    if not statement.relations:
        raise statement.sides[0].error("this states nothing; a relation such as = or > is missing")
    return statement


def _context_of(given: str) -> Context:
    """Return the context that the given declarations, definitions and assumptions set up."""
    with pointing_into(given):
        return reduce(learn, map(stating, sound(given, by_line=True)), Context()) if given.strip() else Context()


def read(source: str, given: str = "") -> Reading:
    """Return the cheapest reading of an expression, or of a relation between two, in the context `given`."""
    context = _context_of(given)
    with pointing_into(source):
        statement, *more = sound(source)
        if more or len(statement.relations) > 1:
            raise NotationError("one expression or one relation is expected", (more or [statement])[0].span)
        sides, relations = statement.sides, statement.relations
        reading = Search([node("relation", *sides, text=relations[0]) if relations else sides[0]], context).best
        if reading.error:
            raise reading.error
    return reading

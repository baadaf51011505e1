"""Find what qualifies a statement from after it: the conditions that follow it, and the rest of its sentence."""

import re
from collections.abc import Iterator, Sequence

from derive.documents import Math, Piece, Prose
from derive.latex.parsing.statements import Statement

NEARBY = 12  # pieces
_LONGEST_CLAUSE = 2000  # characters
_CONDITION = re.compile(
    r"\b(if|for|when|whenever|provided|given|s\.t|subject to|such that|assuming)\b|\\forall|若|如果"
)
_CLAUSE = re.compile(
    r"[\s,，.]*(其中|([Ww]here|with|for|if|when|[Ii]n which|Here|provided|assuming|wobei|où|donde|где)\b)"
)
_NEXT_CASE = re.compile(r"\b((and|but) (for|if|when)|while|whereas)\b")


def words_near(pieces: Sequence[Piece], index: int) -> str:
    return " ".join(piece.text for piece in pieces[max(0, index - NEARBY) : index + NEARBY] if isinstance(piece, Prose))


def rest_of_sentence(pieces: Sequence[Piece], index: int) -> Iterator[tuple[int, bool]]:
    """Yield the index of each later formula of the sentence, and whether it is in a clause such as "where ..."."""
    is_clause = False
    for later, piece in enumerate(pieces[index + 1 : index + 2 * NEARBY], index + 1):
        if isinstance(piece, Prose):
            is_first = later == index + 1
            is_clause |= is_first and bool(_CLAUSE.match(piece.text))
            is_new = is_first and not is_clause and piece.text.lstrip()[:1].isupper()
            is_new |= not is_clause and bool(_NEXT_CASE.search(piece.text))
            if is_new or re.search(r"[.。!?](\s|$)", piece.text.lstrip(" \n.") if is_first else piece.text):
                return
        elif isinstance(piece, Math) and later > index + 1 and (is_clause or not piece.display):
            if not piece.problem and len(piece.source) < _LONGEST_CLAUSE:
                yield later, is_clause
            if piece.display:
                return
        else:
            return


def qualifies(math: Math, before: Statement, statement: Statement) -> bool:
    """Whether a statement qualifies the one before: it follows a word like "where", or is a short remark on its row."""
    if is_guard(statement) or re.search(r"where|with|其中", statement.lead):
        return True
    is_same_row = "\\\\" not in math.source[before.span[1] : statement.span[0]] and statement.lead != r"\implies"
    is_short = all(len(side.nodes) <= 3 or side.is_bracket(",") for side in statement.sides)
    return is_same_row and (is_short or statement.relations[:1] != ("=",))


def is_guard(statement: Statement) -> bool:
    """Whether a statement follows a word such as "if", and so holds for one statement only."""
    return bool(_CONDITION.search(statement.lead))


def is_one_case(conditions: Sequence[Statement]) -> bool:
    """Whether the conditions pick one case, as "if i = j" does and "for i = 1, ..., n" does not."""
    is_range = any(each.sides[-1].is_bracket(",") or r"\in" in each.relations for each in conditions)
    return bool(conditions) and is_guard(conditions[0]) and not is_range

"""Read a loss as it was read when models were saved in format version 1, which holds only the LaTeX.

Such a text was trained with each statement taken by its form alone, and was not audited: a statement that the loss did
not use was left out, `*` between vectors was entrywise, and so were exp and log of a matrix.
"""

from dataclasses import replace

from derive import losses
from derive.formula.objective import Objective
from derive.latex.ellipsis import has_dots
from derive.latex.loss import best_objective
from derive.latex.loss_text import drafted, sort_out, subject_of
from derive.latex.read import pointing_into
from derive.latex.statements import Statement
from derive.latex.syntax import Syntax, node, subscripts


def read_version_1(text: str) -> Objective:
    """Return the objective that the text of a version 1 model was trained as."""
    source = losses.resolve(text)
    with pointing_into(source):
        draft = drafted(source)
        whole = node("row", *draft.listed, *draft.forms, *(side for each in draft.statements for side in each.sides))
        kept = tuple(each for each in draft.statements if not _is_about_an_index(each, subscripts(whole)))
        draft = replace(draft, listed=tuple(map(subject_of, draft.variables)), statements=kept)
        return best_objective(sort_out(draft.mapped(_respelled)))[0]


def _is_about_an_index(statement: Statement, indices: set[str]) -> bool:
    """∀j and j = 1, ..., M were left out."""
    subject = statement.sides[0]
    is_range = has_dots(statement.sides[-1].parts) or not statement.relations
    return subject.is_letter and subject.text in indices and is_range


def _respelled(syntax: Syntax) -> Syntax | None:
    """Notation that is now read otherwise, in a spelling that has its old meaning."""
    match syntax:
        case Syntax("name") if syntax.look.letter == r"\pi":  # beside an author's own π, every π was the author's
            return replace(syntax, look=replace(syntax.look, letter=r"\varpi"))
        case Syntax("power", parts=(Syntax("number") as base, Syntax("name", "T" | "t") as exponent)):  # 𝟙ᵀ was a power
            return syntax.holding(base, node("bracket", exponent, text="("))
    return None

"""Read a loss as it was read when models were saved in format version 1, which holds only the LaTeX.

Such a text was trained with each statement taken by its form alone, and was not audited: a statement that the loss did
not use was left out, `*` between vectors was entrywise, and so were exp and log of a matrix.
"""

import re
from dataclasses import replace
from functools import partial

from derive import losses
from derive.formula.objective import Objective
from derive.latex.ellipsis import has_dots
from derive.latex.loss.loss_text import drafted, sort_out, subject_of
from derive.latex.loss.reading import best_objective
from derive.latex.parsing.statements import Statement
from derive.latex.read import pointing_into
from derive.latex.syntax import Syntax, name, node, rewritten, subscripts

_RELATION_TO_A_NAME = re.compile(r"(?:[<>]=?|!=)(?=[ )])")


def read_version_1(text: str) -> Objective:
    """Return the objective that the text of a version 1 model was trained as."""
    source = losses.resolve(text)
    with pointing_into(source):
        draft = drafted(source)
        whole = node("row", *draft.listed, *draft.forms, *(each.whole for each in draft.statements))
        kept = tuple(each for each in draft.statements if not _is_about_an_index(each, subscripts(whole)))
        draft = replace(draft, listed=tuple(map(subject_of, draft.variables)), statements=kept)
        return best_objective(sort_out(draft.mapped(partial(_with_old_primes, source)).mapped(_respelled)))[0]


def _is_about_an_index(statement: Statement, indices: set[str]) -> bool:
    """Return whether a statement is like ∀j or j = 1, ..., M, which version 1 ignored."""
    subject = statement.sides[0]
    is_range = has_dots(statement.sides[-1].parts) or not statement.relations
    return subject.is_letter and subject.text in indices and is_range


def _with_old_primes(source: str, syntax: Syntax) -> Syntax | None:
    """Read subscripts as version 1 did: a primed letter was no name, and the ii′ of K_{ii′} was a product."""

    def unjoined(each: Syntax) -> Syntax | None:
        if each.kind != "name" or not each.text.islower() or not (count := each.look.sup.count(r"\prime")):
            return None
        letter = name(replace(each.look, sup=each.look.sup.replace(r"\prime", "")), each.span, each.parts)
        return node("prime", letter, text=str(count))

    indices = tuple(rewritten(part, unjoined) for part in syntax.parts) if syntax.kind == "name" else syntax.parts
    if indices == syntax.parts:
        return None
    is_product = indices[1:] and not syntax.look.raised and "," not in source[indices[0].span[1] : indices[-1].span[0]]
    return syntax.holding(node("product", *indices)) if is_product else syntax.holding(*indices)


def _respelled(syntax: Syntax) -> Syntax | None:
    """Rewrite notation whose meaning has changed into a spelling that still has the old meaning."""
    match syntax:
        case Syntax("name", text) if _RELATION_TO_A_NAME.search(text):  # P(y > k) and P(y = k) were one function
            return replace(syntax, text=_RELATION_TO_A_NAME.sub("", text))
        case Syntax("name") if syntax.look.letter == r"\pi":  # beside an author's own π, every π was the author's
            return replace(syntax, look=replace(syntax.look, letter=r"\varpi"))
        case Syntax("power", parts=(Syntax("number") as base, Syntax("name", "T" | "t") as exponent)):  # 𝟙ᵀ was a power
            return syntax.holding(base, node("bracket", exponent, text="("))
    return None

"""Say what is wrong with a failing link, and suggest LaTeX that fixes it: a new right side, or a whole relation."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from derive.algebra.simplify import simplify
from derive.algebra.simplify.matrix_form import matrix_form
from derive.calculus.differentiate import work_out
from derive.checking.finding import Setting
from derive.checking.predicates import is_literal, is_worked, symbols, unknown
from derive.checking.suggestions.suggest import Edit, Side, mend
from derive.checking.trial import Trial
from derive.errors import DeriveError
from derive.evaluate.compare import holds
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key, size
from derive.formula.implications import MIRRORED
from derive.formula.nodes import Compare, Formula
from derive.formula.tree import free, sizes, unfold, walk
from derive.latex.elaborate.binders import AS_WRITTEN
from derive.latex.printer import latex, text

_LEAST_SIZE_OF_A_SLIP, _LARGEST_SCALE = 5, 6  # nodes


class Remedy(NamedTuple):
    reason: str
    suggestion: str | None
    is_edit: bool = True


def _edit(trial: Trial, side: Side | None) -> Edit | None:
    claim, facts = trial.claim, trial.reading.facts
    if not (edit := mend(claim, facts, side)):
        return None
    if trial.reading.run.mixes_sizes and _ranges(edit.formula) != _ranges(getattr(claim, edit.side)):
        return None  # the text has several letters for one size
    is_a_sibling = key(replace(claim, right=edit.formula)) in map(key, facts)  # of a premise, as a second case is
    return None if is_a_sibling else edit


def _ranges(formula: Formula) -> set[n.Range]:
    return {part.range for part in walk(formula) if isinstance(part, n.Binder)}


def small_edit(trial: Trial, setting: Setting) -> Remedy | None:
    """Find one small change that makes the link an identity. Finding one shows that an identity was meant."""
    claim, facts = trial.claim, trial.reading.facts
    left, right = symbols(claim.left), symbols(claim.right)
    if claim.relation not in ("=", "!=") and setting.display and left == right:
        turned = replace(claim, relation=MIRRORED[claim.relation])
        return Remedy("the inequality points the wrong way", latex(turned)) if holds(turned, facts) else None
    is_near = len(left ^ right) <= 2 or not right or is_worked(claim)
    if not is_near or (is_literal(claim.left) and is_literal(claim.right)):
        return None
    edit = _edit(trial, "right" if trial.premises or setting.follows_a_proof else None)  # they vouch for the left
    if edit is None:
        return None
    is_about_a_name = left == right and isinstance(getattr(claim, edit.side), n.Symbol)
    if is_about_a_name and not (setting.rewrites or setting.insisted or is_worked(claim)):
        return None  # A² = A is a statement about A
    new = replace(claim, right=edit.formula) if edit.side == "right" else replace(claim, left=edit.formula)
    if not unknown(new) == unknown(claim.left) == unknown(claim.right):
        return None  # a relation between different functions is a statement about them
    if sizes(new).keys() - sizes(claim).keys():
        return None
    if symbols(new) < symbols(claim) and size(new) < size(claim) and (unknown(claim) or not setting.rewrites):
        return None  # the symbol that it drops may be what makes the equation true
    return Remedy(edit.sentence, latex(new.right if edit.side == "right" else new))


def on_the_right(trial: Trial) -> Remedy | None:
    """Find one small change of the right side that makes the link hold."""
    edit = _edit(trial, "right")
    return Remedy(edit.sentence, latex(edit.formula)) if edit else None


def pattern_restored(trial: Trial) -> Remedy | None:
    """Correct the terms that break the pattern of an ellipsis, if the link then holds."""
    run = trial.reading.run
    if AS_WRITTEN in run.choices:
        reading = trial.search.attempt({**run.fixed, AS_WRITTEN: False})
        if reading.works and isinstance(new := reading.formula, Compare) and holds(new, reading.facts):
            mended = new.right if new.left == trial.claim.left else new
            written, fitting = (text(trial.reading.sized(term)) for term in run.departures[-1])
            return Remedy(f"{written} breaks the pattern of the other terms, and should be {fitting}", latex(mended))
    return None


def slip(trial: Trial) -> Remedy | None:
    """Correct a new body for a defined name if it is one edit from another form of the old, and so no redefinition.

    A constant factor on the whole is no slip: authors often rescale a loss.
    """
    claim = trial.claim
    old = unfold(claim.left)
    is_comparable = len(symbols(claim)) > 1 and symbols(claim.left) <= symbols(claim.right)
    if not is_comparable or max(size(old), size(claim.right)) < _LEAST_SIZE_OF_A_SLIP:
        return None
    edit = _edit(trial, "right")
    if not edit or not symbols(claim.right) <= symbols(edit.formula) | symbols(claim.left):
        return None  # what it drops is new, as a penalty would be
    if _unscaled(edit.formula) in (_unscaled(old), _unscaled(claim.right)):
        return None
    return Remedy(edit.sentence, latex(edit.formula))


def _unscaled(formula: Formula) -> object:
    match formula:
        case n.Neg(inner) | n.Sum(inner):
            return _unscaled(inner)
        case n.Div(top, bottom) if _is_a_scale(bottom):
            return _unscaled(top)
        case n.Mul(factors) if len(rest := [each for each in factors if not _is_a_scale(each)]) == 1:
            return _unscaled(rest[0])
    return key(formula)


def _is_a_scale(factor: Formula) -> bool:
    """Whether a factor is short and has no arrays, such as ½ or 1/(n − 1)."""
    return size(factor) <= _LARGEST_SCALE and not any(each.shape for each in free(factor).values())


def worked_out(claim: Compare, reason: str) -> Remedy:
    """Return a remedy for the given reason, which suggests the correct value of a derivative on the left, if any."""
    with suppress(DeriveError):
        if not is_worked(claim.right) and (steps := work_out(claim.left)):
            value = simplify(steps[-1].formula)
            return Remedy(reason, latex(matrix_form(value) or value), is_edit=False)
    return Remedy(reason, None, is_edit=False)

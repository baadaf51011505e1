"""Decide whether a failing relation was asserted as an identity, and so is wrong.

Only the structure of the link can show that it was. Prose and doubts can only suppress the alarm.
"""

import re
from itertools import chain

from derive.checking import doubts
from derive.checking.context.scope import Scope
from derive.checking.finding import EQUATION, Finding, Setting
from derive.checking.hypotheses import rescue
from derive.checking.predicates import indices_in, is_constant, is_literal, is_worked, symbols, unknown
from derive.checking.suggestions import mending
from derive.checking.suggestions.mending import Remedy
from derive.checking.trial import Trial
from derive.errors import ShapeError
from derive.formula import nodes as n
from derive.formula.nodes import Compare, Formula
from derive.formula.tree import bound, free, sizes, walk
from derive.latex.printer import text

_NORMALISING = ("unit", "orthogonal", "orthonormal columns")
_UNUSUAL_HYPOTHESES = re.compile("commut|diagonal|mean|cent(er|r)|correlat|independ")


def clash(trial: Trial, scope: Scope, setting: Setting) -> Finding:
    """Return the verdict on a shape mismatch, which is an error if the author has just declared all the shapes."""
    if trial.reading.is_misfit and (setting.insisted or ("denied" not in setting.cues and _is_sure(trial, scope))):
        return misfit(trial)
    return Finding("unchecked", f"{trial.reason}; declaring the shapes would help")


def misfit(trial: Trial, suggestion: str | None = None) -> Finding:
    error = trial.reading.error
    assert isinstance(error, ShapeError)
    return Finding("wrong", error.reason, {"shapes": error.shapes}, suggestion, tuple(trial.reading.run.used))


def _is_sure(trial: Trial, scope: Scope) -> bool:
    """Whether the mismatch lies in this formula, between shapes and definitions that are up to date."""
    run = trial.reading.run
    declared = [name for operand in run.faults[0].operands for name in free(operand) if name in run.declared]
    is_current = all(map(scope.is_fresh, declared)) and all(map(scope.is_recent, run.used))
    return is_current and not (run.faults[0].is_inherited or run.mixes_sizes) and not any(doubts.guesses(trial, scope))


def failure(trial: Trial, scope: Scope, setting: Setting) -> Finding:
    """The verdict on a link that fails on every reading."""
    claim = trial.claim
    if disclaimer := _disclaimer(claim, setting):
        return Finding("given", disclaimer)
    if setting.marked:
        return refuted(trial, mending.small_edit(trial, setting) or mending.worked_out(claim, "it does not hold"))
    if restored := mending.pattern_restored(trial):
        return refuted(trial, restored)
    grounds = _grounds(trial, setting)
    if "assumed" in setting.cues and not setting.insisted and not (grounds and symbols(claim)):
        return EQUATION
    doubt = next(chain(doubts.guesses(trial, scope), doubts.dependences(trial), doubts.substitutions(trial)), "")
    if not doubt and (edit := mending.small_edit(trial, setting)):
        return _unless_rescued(trial, scope, setting, edit)
    if not grounds:
        return EQUATION
    if doubt := doubt or next(doubts.omissions(trial, scope), ""):
        return Finding("unchecked", f"it fails as read, but {doubt}")
    return _unless_rescued(trial, scope, setting, mending.worked_out(claim, grounds))


def refuted(trial: Trial, remedy: Remedy) -> Finding:
    if trial.rival:
        return Finding("unchecked", f"it fails as read, but holds if read as {text(trial.rival.claim)}")
    example = trial.evidence.counterexample
    if example is None:
        return Finding("unchecked", trial.evidence.reason)
    values = {re.sub(r"__(\d)$", r" (of rank \1)", name): value for name, value in example.values.items()}
    shown = {"values": values, "left": example.left, "right": example.right}
    return Finding("wrong", remedy.reason, shown, remedy.suggestion, tuple(trial.reading.run.used), remedy.is_edit)


def _disclaimer(claim: Compare, setting: Setting) -> str:
    if setting.insisted:
        return ""
    if "approximate" in setting.cues and symbols(claim):
        return "the text presents it as an approximation"
    return "it does not hold in general, and the text does not seem to claim so" if "denied" in setting.cues else ""


def _grounds(trial: Trial, setting: Setting) -> str:
    """Return the structural evidence that the link was asserted, as a reason; empty if there is none."""
    claim = trial.claim
    sides = claim.left, claim.right
    if not symbols(claim) and not unknown(claim):
        is_another_case = claim.relation != "=" and trial.reading.run.used and not setting.display
        is_code = all(map(is_literal, sides)) and not (setting.follows_a_proof and claim.relation == "=")
        is_asserted = setting.insisted or not (is_another_case or is_code)
        return "the two sides have different values" if is_asserted else ""
    if claim.relation != "=":
        return "the inequality does not always hold" if setting.insisted else ""
    if setting.rewrites and (index := _loose_index(claim)):
        return f"the index {index} is loose: no sum runs over it, and the other side does not depend on it"
    if any(map(is_worked, sides)):
        is_condition = any(map(is_constant, sides)) and not setting.insisted
        return "" if is_condition else "this is not the value of the derivative, limit or integral"
    if any(map(is_constant, sides)):
        return ""
    if setting.rewrites:
        return "this does not equal the expression before it"
    return "the two sides differ" if setting.insisted and symbols(claim.left) == symbols(claim.right) else ""


def _loose_index(claim: Compare) -> str | None:
    """An index that a sum binds elsewhere, and that is free on one side only."""
    summed = {symbol.name for part in walk(claim) for symbol in bound(part)}
    shared = free(claim.left).keys() & free(claim.right).keys()
    return next((name for name in indices_in(claim) if name in summed - shared), None)


def _unless_rescued(trial: Trial, scope: Scope, setting: Setting, remedy: Remedy) -> Finding:
    """Refute the link, unless it holds under a standard hypothesis that the author may have in mind."""
    hypotheses = rescue(trial.claim, trial.reading.facts)
    if not hypotheses or _repeats(hypotheses, trial.claim):
        return refuted(trial, remedy)
    if remedy.is_edit and _is_far_fetched(hypotheses, trial.claim, setting):
        return refuted(trial, remedy)
    needed = " and ".join(map(text, hypotheses))
    if not _is_ruled_out(hypotheses, trial, scope, setting):
        return Finding("unchecked", f"it holds if {needed}; say so, or add a `derive: given` hint")
    unstated = f"it holds only if {needed}, which is not stated"
    return refuted(trial, remedy if remedy.is_edit else remedy._replace(reason=unstated))


def _repeats(hypotheses: tuple[Formula, ...], claim: Compare) -> bool:
    equations = (each for each in hypotheses if isinstance(each, Compare))
    return any({each.left, each.right} == {claim.left, claim.right} for each in equations)


def _is_far_fetched(hypotheses: tuple[Formula, ...], claim: Compare, setting: Setting) -> bool:
    """Whether the hypotheses are too unlikely to excuse the link.

    They are if they are unusual and the prose nearby does not hint at them, or if they would make a norm or a Gram
    matrix trivial that both sides write out.
    """
    if any(isinstance(part, n.MatMul | n.Expectation) or _is_diagonality(part) for part in walk(*hypotheses)):
        return not _UNUSUAL_HYPOTHESES.search(setting.prose.lower())
    normalised = {each.subject for each in hypotheses if isinstance(each, n.Has) and each.quality in _NORMALISING}
    return bool(normalised & _norm_operands(claim.left) & _norm_operands(claim.right))


def _is_diagonality(part: Formula) -> bool:
    return isinstance(part, n.Has) and part.quality == "diagonal"


def _norm_operands(side: Formula) -> set[Formula]:
    """Return each x that occurs in a side as ‖x‖ or as (xᵀx)⁻¹."""
    found = set()
    for part in walk(side):
        match part:
            case n.Norm(operand) | n.Inverse(n.MatMul((n.Transpose(), operand))):
                found.add(operand)
    return found


def _is_ruled_out(hypotheses: tuple[Formula, ...], trial: Trial, scope: Scope, setting: Setting) -> bool:
    """Whether the symbols' declarations, read in full, lack the hypotheses, and the prose nearby names none."""
    names = {name for hypothesis in hypotheses for name in free(hypothesis)} - sizes(*hypotheses).keys()
    stems = {fact.quality[:6].strip() if isinstance(fact, n.Has) else "positi" for fact in hypotheses}
    is_named = any(re.search(rf"(?<!not )(?<!non-)(?<!necessarily )\b{stem}", setting.prose.lower()) for stem in stems)
    return names <= trial.reading.run.declared and names.isdisjoint(scope.vague) and not is_named

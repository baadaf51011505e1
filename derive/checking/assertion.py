"""Was a failing relation asserted as an identity? Only structure can say yes; prose and doubt can only say no."""

import re
from collections import Counter

from derive.checking import mending
from derive.checking.finding import EQUATION, Finding, Setting
from derive.checking.hypotheses import rescue
from derive.checking.scope import Scope
from derive.checking.traits import (
    has_branches,
    indices_in,
    is_constant,
    is_literal,
    is_worked,
    states_a_rule,
    symbols,
    unknown,
)
from derive.checking.trial import Trial
from derive.errors import ShapeError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import bound, children, free, sizes, walk
from derive.latex.printer import text
from derive.latex.syntax import subscripts

_MOST_PENALTY = 2.4  # a reading that strains the notation more than this raises no alarm


def clash(trial: Trial, scope: Scope, setting: Setting) -> Finding:
    """Shapes that cannot fit are an error if the author has just stated them all."""
    run, error = trial.reading.run, trial.reading.error
    assert isinstance(error, ShapeError)
    fault = run.faults[0]
    is_fresh = all(scope.is_fresh(name) for operand in fault.operands for name in free(operand).keys() & run.declared)
    is_fresh &= all(map(scope.is_recent, run.used)) and not fault.is_inherited
    is_sure = setting.insisted or (is_fresh and "denied" not in setting.cues and not _doubts(trial, scope))
    if trial.reading.is_misfit and is_sure:
        return Finding("wrong", error.reason, {"shapes": error.shapes}, used=tuple(run.used))
    return Finding("unchecked", f"{error.reason}; declaring the shapes would help")


def failure(trial: Trial, scope: Scope, setting: Setting) -> Finding:
    """The verdict on a link that fails on every reading."""
    claim = trial.claim
    if "approximate" in setting.cues and symbols(claim) and not setting.insisted:
        return Finding("given", "the text presents it as an approximation")
    if "denied" in setting.cues and not setting.insisted:
        return Finding("given", "it does not hold in general, and the text does not seem to claim so")
    if "marked" in setting.cues:
        return refuted(trial, *(mending.small_edit(trial, setting) or ("it does not hold", mending.worked_out(claim))))
    if restored := mending.pattern_restored(trial):
        return refuted(trial, *restored)
    grounds = _grounds(trial, setting)
    if "assumed" in setting.cues and not setting.insisted and not (grounds and symbols(claim)):
        return EQUATION
    doubts = _doubts(trial, scope) + _doubts_about_dependence(trial)
    edit = None if doubts else mending.small_edit(trial, setting)
    if not grounds and not edit:
        return EQUATION
    if obstacle := next(iter(doubts), "") or ("" if edit else _obstacle(trial, scope)):
        return Finding("unchecked", f"it fails as read, but {obstacle}")
    reason, suggestion = edit or (grounds, mending.worked_out(claim))
    hypotheses = rescue(claim, trial.reading.facts) or ()
    if hypotheses and not _is_far_fetched(hypotheses, trial, setting, is_mended=bool(edit)):
        needed = " and ".join(map(text, hypotheses))
        if not _is_ruled_out(hypotheses, trial, scope, setting):
            return Finding("unchecked", f"it holds if {needed}; say so, or add a `derive: given` hint")
        reason = reason if edit else f"it holds only if {needed}, which is not stated"
    return refuted(trial, reason, suggestion)


def refuted(trial: Trial, reason: str, suggestion: str | None) -> Finding:
    example = trial.evidence.counterexample
    if example is None:
        return Finding("unchecked", trial.evidence.reason)
    values = {re.sub(r"__(\d)$", r" (of rank \1)", name): value for name, value in example.values.items()}
    shown = {"values": values, "left": example.left, "right": example.right}
    return Finding("wrong", reason, shown, suggestion, tuple(trial.reading.run.used))


def _grounds(trial: Trial, setting: Setting) -> str:
    """Why the structure of the link shows that it was asserted; empty if it does not."""
    claim = trial.claim
    sides = claim.left, claim.right
    if not symbols(claim) and not unknown(claim):
        is_another_case = claim.relation != "=" and trial.reading.run.used and not setting.display
        is_asserted = setting.insisted or not (is_another_case or all(map(is_literal, sides)))
        return "the two sides have different values" if is_asserted else ""
    if claim.relation != "=":
        return "the inequality does not always hold" if setting.insisted else ""
    binders = {symbol.name for part in walk(claim) for symbol in bound(part)}
    loose = [name for name in indices_in(claim) if name in binders and not all(name in free(side) for side in sides)]
    if loose and setting.rewrites:
        return f"the index {loose[0]} is loose: no sum runs over it, and the other side does not depend on it"
    if any(map(is_worked, sides)):
        is_condition = any(map(is_constant, sides)) and not setting.insisted
        return "" if is_condition else "this is not the value of the derivative, limit or integral"
    if any(map(is_constant, sides)):
        return ""
    if setting.rewrites:
        return "this does not equal the expression before it"
    return "the two sides differ" if setting.insisted and symbols(sides[0]) == symbols(sides[1]) else ""


def _doubts(trial: Trial, scope: Scope) -> list[str]:
    """The guesses in the reading, any of which forbids an alarm."""
    run, unread = trial.reading.run, sorted(trial.search.survey.labels & scope.unread)
    doubts = [*run.doubts, *(f"the definition of {name} could not be read" for name in unread)]
    is_imaginary = "i" in run.arrays and "i" in run.survey.whole and "i" not in subscripts(trial.search.roots)
    doubts += ["i may be the imaginary unit"] * is_imaginary
    defined = Counter(name for name, _ in {(definition.head.text, definition.body) for definition in run.used})
    doubts += [f"{name} has had two definitions" for name, count in sorted(defined.items()) if count > 1]
    return doubts + ["the shapes of its symbols had to be guessed"] * (not run.faults and run.penalty > _MOST_PENALTY)


def _doubts_about_dependence(trial: Trial) -> list[str]:
    """Leibniz notation does not say what depends on what, nor what is held fixed."""
    implied = trial.reading.run.implied
    doubts = [f"nothing defines {name}" for name, is_function in implied.items() if len(implied) > 1 or not is_function]
    doubts += [
        f"{text(each.body)} is not written in terms of {text(each.variable)}"
        for each in walk(trial.claim)
        if isinstance(each, n.Derivative) and isinstance(each.variable, n.Named)
        if each.variable not in walk(each.body)
    ]
    taken = [part for part in walk(trial.claim.right) if isinstance(part, n.Derivative)]
    is_nested = any(a.body == b.body and a.variable in walk(*children(b.variable)) for a in taken for b in taken)
    return doubts + ["it does not say what is held fixed"] * (is_nested or _has_tied_parameters(trial))


def _has_tied_parameters(trial: Trial) -> bool:
    """One parameter of a function is defined by another, as in f(x, u) with u = x²."""
    used = trial.reading.run.used
    lists = [{parameter.text for parameter in each.parameters or ()} for each in used]
    return any(each.head.text in names and each.body.names & names for each in used for names in lists)


def _obstacle(trial: Trial, scope: Scope) -> str:
    """What might make the link true after all, when no small edit shows what was meant."""
    claim = trial.claim
    left, right = symbols(claim.left), symbols(claim.right)
    if unknown(claim) and not states_a_rule(claim):
        return f"{min(unknown(claim))} has no definition"
    if stale := [definition for definition in trial.reading.run.used if not scope.is_recent(definition)]:
        return f"the definition of {stale[0].head.text} is far back, and may no longer apply"
    if vague := (symbols(claim) - sizes(claim).keys()) & scope.vague:
        return f"the text says more about {min(vague)} than could be read"
    if claim.relation != "=":
        return ""
    is_dropped = any(isinstance(part, n.Sum) and part.index.name not in free(part.body) for part in walk(claim))
    if not is_dropped and (twice := [name for name in free(claim) if "__" in name]):
        return f"{twice[0].partition('__')[0]} is written both with and without an index"
    if totals := [name for name in sorted(left | right) if {f"{name}_1", f"{name}_2"} <= left | right]:
        return f"nothing says how {totals[0]} is related to its numbered parts"
    extra = right - left if is_worked(claim.left) else left - right if is_worked(claim.right) else left ^ right
    if extra := extra - indices_in(claim).keys() - sizes(claim).keys():
        return f"{min(extra)} stands on one side only and has no definition"
    is_on_a_branch = trial.evidence.sometimes or has_branches(claim.left) > has_branches(claim.right)
    return "it holds in some cases; a condition may be missing" if is_on_a_branch else ""


def _is_far_fetched(hypotheses: tuple[Formula, ...], trial: Trial, setting: Setting, is_mended: bool) -> bool:
    """They only repeat the claim, or they are about products or means while a small edit explains the line."""
    equations = [each for each in hypotheses if isinstance(each, n.Compare)]
    if any({each.left, each.right} == {trial.claim.left, trial.claim.right} for each in equations):
        return True
    is_unusual = any(isinstance(part, n.MatMul | n.Expectation) for part in walk(*equations))
    return is_mended and is_unusual and not re.search("commut|mean|cent(er|r)|correlat|independ", setting.prose.lower())


def _is_ruled_out(hypotheses: tuple[Formula, ...], trial: Trial, scope: Scope, setting: Setting) -> bool:
    """The symbols' declarations were read in full and lack the hypothesis, which the words nearby do not name."""
    names = {name for hypothesis in hypotheses for name in free(hypothesis)} - sizes(*hypotheses).keys()
    words = {fact.quality.split()[0][:6] if isinstance(fact, n.Has) else "positi" for fact in hypotheses}
    is_named = any(re.search(rf"(?<!not )(?<!non-)(?<!necessarily )\b{word}", setting.prose.lower()) for word in words)
    return names <= trial.reading.run.declared and names.isdisjoint(scope.vague) and not is_named

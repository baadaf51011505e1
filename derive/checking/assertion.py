"""Was a failing relation asserted as an identity? Only structure can say yes; prose and doubt can only say no."""

import re
from dataclasses import dataclass, replace
from typing import Any

from derive.calculus.differentiate import work_out
from derive.calculus.likeness import key, size
from derive.calculus.simplify import simplify
from derive.checking.hypotheses import rescue
from derive.checking.report import Verdict
from derive.checking.scope import Scope
from derive.checking.suggest import mend
from derive.checking.trial import Trial, indices_in, unknown
from derive.errors import DeriveError, ShapeError
from derive.formula import nodes as n
from derive.formula.compare import weigh
from derive.formula.nodes import Compare, Formula
from derive.formula.tree import bound, children, free, sizes, unfold, walk
from derive.latex.binders import AS_WRITTEN
from derive.latex.context import Definition
from derive.latex.printer import latex, text

_LEAST_SIZE_OF_A_SLIP = 5
_MOST_PENALTY = 2.4  # a reading that strains the notation more than this raises no alarm
_REVERSED: dict[str, n.Relation] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class Setting:
    """Where a link stands, and how the words around it present it."""

    rewrites: bool = False  # it goes on from the row or the link before
    insisted: bool = False  # the user asked about this very formula
    display: bool = True
    cues: frozenset[str] = frozenset()
    prose: str = ""  # the words nearby


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str
    counterexample: dict[str, Any] | None = None
    suggestion: str | None = None
    used: tuple[Definition, ...] = ()


EQUATION = Finding("given", "an equation or a condition, not an identity")


def clash(trial: Trial, scope: Scope, setting: Setting) -> Finding:
    """Shapes that cannot fit are an error if the author stated them all."""
    run, error = trial.reading.run, trial.reading.error
    assert isinstance(error, ShapeError)
    is_here = not run.faults[0].is_inherited and all(map(scope.is_recent, run.used)) and "denied" not in setting.cues
    is_here &= all(scope.is_fresh(name) for operand in run.faults[0].operands for name in free(operand).keys() & run.declared)
    if not trial.reading.is_misfit or not (setting.insisted or (is_here and not _doubts(trial, scope, implied=False))):
        return Finding("unchecked", f"{error.reason}; declaring the shapes would help")
    return Finding("wrong", error.reason, {"shapes": error.shapes}, used=tuple(run.used))


def _doubts(trial: Trial, scope: Scope, implied: bool = True) -> list[str]:
    """The guesses in the reading, any of which forbids an alarm."""
    run = trial.reading.run
    unread = [f"the definition of {name} could not be read" for name in sorted(trial.search.survey.labels & scope.unread)]
    strained = ["the shapes of its symbols had to be guessed"] * (not run.faults and run.penalty > _MOST_PENALTY)
    return [*run.doubts, *unread, *strained, *[f"nothing defines {min(run.implied, default='')}"] * (implied and bool(run.implied))]


def failure(trial: Trial, scope: Scope, setting: Setting) -> Finding:
    """The verdict on a link that fails on every reading."""
    claim = trial.claim
    if "approximate" in setting.cues and _symbols(claim):
        return Finding("given", "the text presents it as an approximation")
    if "denied" in setting.cues and not setting.insisted:
        return Finding("given", "it does not hold in general, and the text does not seem to claim so")
    if restored := _pattern_restored(trial):
        return refuted(trial, "a written term breaks the pattern of the others", latex(restored.right))
    grounds = _grounds(trial, setting)
    is_supposed = "assumed" in setting.cues and not setting.insisted and not (grounds and _symbols(claim))
    if is_supposed:
        return EQUATION
    doubts = _doubts(trial, scope)
    is_near = len(_symbols(claim.left) ^ _symbols(claim.right)) <= 2 or any(map(_is_worked, (claim.left, claim.right)))
    edit = _edit(trial, setting) if not doubts and (is_near or not _symbols(claim.right)) else None
    if not grounds and not edit:
        return EQUATION
    if obstacle := next(iter(doubts), "") or ("" if edit else _obstacle(trial, scope)):
        return Finding("unchecked", f"it fails as read, but {obstacle}")
    hypotheses = rescue(claim, trial.reading.facts)
    if hypotheses and not any(isinstance(each, Compare) and {each.left, each.right} == {claim.left, claim.right} for each in hypotheses):
        needed = " and ".join(map(text, hypotheses))
        if not _is_ruled_out(hypotheses, trial, scope, setting):
            return Finding("unchecked", f"it holds if {needed}; say so, or add a `derive: given` hint")
        return refuted(trial, f"it holds only if {needed}, which is not stated", edit[1] if edit else _worked(claim))
    return refuted(trial, *(edit or (grounds, _worked(claim))))


def slip(trial: Trial, scope: Scope) -> Finding | None:
    """A new body for a defined name is a slip, not a redefinition, if it is one edit from another form of the old.

    A constant factor on the whole is no slip: authors often rescale a loss.
    """
    claim, run = trial.claim, trial.reading.run
    old = claim.left.body if isinstance(claim.left, n.Named) else unfold(claim.left)
    if len(_symbols(claim)) < 2 or _symbols(claim.left) != _symbols(claim.right) or min(size(old), size(claim.right)) < _LEAST_SIZE_OF_A_SLIP:
        return None
    edit = mend(claim, trial.reading.facts, side="right") if all(map(scope.is_recent, run.used)) else None
    if not edit or run.doubts or _unscaled(edit.formula) in (_unscaled(old), _unscaled(claim.right)):
        return None
    return refuted(trial, edit.sentence, latex(edit.formula))


def _unscaled(formula: Formula) -> object:
    match formula:
        case n.Neg(inner) | n.Sum(inner):
            return _unscaled(inner)
        case n.Div(top, bottom) if not any(each.shape for each in free(bottom).values()) and size(bottom) < 4:
            return _unscaled(top)
        case n.Mul(factors) if len(rest := [each for each in factors if size(each) > 5]) == 1:
            return _unscaled(rest[0])
    return key(formula)


def refuted(trial: Trial, reason: str, suggestion: str | None) -> Finding:
    example = trial.evidence.counterexample
    if example is None:
        return Finding("unchecked", trial.evidence.reason)
    values = {re.sub(r"__\d$", "_all" if name.split("__")[0] in example.values else "", name): value for name, value in example.values.items()}
    shown = {"values": values, "left": example.left, "right": example.right}
    return Finding("wrong", reason, shown, suggestion, tuple(trial.reading.run.used))


def _pattern_restored(trial: Trial) -> Compare | None:
    """The claim with each term among dots made to follow the pattern, if it then holds."""
    if AS_WRITTEN not in trial.reading.run.choices:
        return None
    reading = trial.search.attempt({**trial.reading.run.fixed, AS_WRITTEN: False})
    if not reading.works or not isinstance(reading.formula, Compare):
        return None
    return reading.formula if weigh(reading.formula, reading.facts, shrink=False).outcome == "holds" else None


def _grounds(trial: Trial, setting: Setting) -> str:
    """Why the structure of the link shows that it was asserted; empty if it does not."""
    claim = trial.claim
    sides = claim.left, claim.right
    if not _symbols(claim) and not unknown(claim):
        return "the two sides have different values"
    if claim.relation != "=":
        return "the inequality does not always hold" if setting.insisted and _symbols(sides[0]) else ""
    binders = {symbol.name for part in walk(claim) for symbol in bound(part)}
    for name in sorted(indices_in(claim.left).keys() ^ indices_in(claim.right).keys()):
        if name in binders and setting.rewrites and not all(name in free(side) for side in sides):
            return f"the index {name} is loose: no sum runs over it, and the other side does not depend on it"
    if any(not _symbols(side) and not unknown(side) and not _is_worked(side) for side in sides):
        return "the two sides differ" if setting.insisted and any(map(_is_worked, sides)) else ""
    if any(map(_is_worked, sides)):
        return "this is not the value of the derivative, limit or integral"
    if setting.rewrites:
        return "this does not equal the expression before it"
    return "the two sides differ" if setting.insisted and _symbols(sides[0]) == _symbols(sides[1]) else ""


def _obstacle(trial: Trial, scope: Scope) -> str:
    """What might make the link true after all, when no small edit shows what was meant."""
    claim, run = trial.claim, trial.reading.run
    left, right = _symbols(claim.left), _symbols(claim.right)
    if unknown(claim) and not _states_a_rule(claim):
        return f"{min(unknown(claim))} has no definition"
    if stale := [definition for definition in run.used if not scope.is_recent(definition)]:
        return f"the definition of {stale[0].head.text} is far back, and may no longer apply"
    if vague := ((left | right) - sizes(claim).keys()) & scope.vague:
        return f"the text says more about {min(vague)} than could be read"
    extra = (right - left if _is_worked(claim.left) else left - right if _is_worked(claim.right) else left ^ right)
    if claim.relation != "=":
        return ""
    if twice := [name for name in free(claim) if "__" in name]:
        return f"{twice[0].partition('__')[0]} is written both with and without an index"
    if extra := extra - indices_in(claim).keys() - sizes(claim).keys():
        return f"{min(extra)} stands on one side only and has no definition"
    if trial.evidence.sometimes:
        return "it holds in some cases; a condition may be missing"
    return ""


def _edit(trial: Trial, setting: Setting) -> tuple[str, str] | None:
    """One small change that makes the link an identity: what is wrong, and the LaTeX that mends it."""
    claim, facts = trial.claim, trial.reading.facts
    if claim.relation == "=":
        edit = mend(claim, facts)
        if edit is None:
            return None
        new = replace(claim, **{edit.side: edit.formula})
        if _symbols(new) < _symbols(claim) and size(new) < size(claim) and not (setting.rewrites or _is_worked(claim)):
            return None  # the symbol that it drops may be what makes the equation true
        return edit.sentence, latex(edit.formula if edit.side == "right" else replace(claim, left=edit.formula))
    if claim.relation in _REVERSED and setting.display and _symbols(claim.left) == _symbols(claim.right):
        turned = replace(claim, relation=_REVERSED[claim.relation])
        if weigh(turned, facts, shrink=False).outcome == "holds":
            return "the inequality points the wrong way", latex(turned)
    return None


def _is_ruled_out(hypotheses: tuple[Formula, ...], trial: Trial, scope: Scope, setting: Setting) -> bool:
    """The symbols' declarations were read in full and lack the hypothesis, which the words nearby do not name."""
    names = {name for hypothesis in hypotheses for name in free(hypothesis)} - sizes(*hypotheses).keys()
    words = {fact.quality.split()[0][:6] if isinstance(fact, n.Has) else "positi" for fact in hypotheses}
    is_named = any(re.search(rf"(?<!not )(?<!non-)(?<!necessarily )\b{word}", setting.prose.lower()) for word in words)
    return names <= trial.reading.run.declared and names.isdisjoint(scope.vague) and not is_named


def _worked(claim: Compare) -> str | None:
    """The right value of a derivative on the left."""
    try:
        steps = work_out(claim.left)
        return latex(simplify(steps[-1].formula)) if steps and not _is_worked(claim.right) else None
    except DeriveError:
        return None


def _symbols(formula: Formula) -> set[str]:
    return {name.partition("__")[0] for name in free(formula)}


def _is_worked(side: Formula) -> bool:
    """It holds a derivative, limit or integral as written, not inside a definition."""
    if isinstance(side, n.Limit | n.Integral) or (_is_derivative(side) and not _is_opaque(side)):
        return True
    return not isinstance(side, n.Named | n.Function) and any(map(_is_worked, children(side)))


def _is_derivative(part: Formula) -> bool:
    return isinstance(part, n.Derivative) or (isinstance(part, n.Apply) and bool(part.partials))


def _is_opaque(part: Formula) -> bool:
    """An unknown function or a derivative of one, such as f′(x): there is nothing to work out."""
    match part:
        case n.Derivative(inner) | n.Named(_, inner) | n.Entry(inner):
            return _is_opaque(inner)
    return isinstance(part, n.Apply) and not part.function.body and not any(map(unknown, part.arguments))


def _states_a_rule(claim: Compare) -> bool:
    """It differentiates an expression in unknown functions, in terms of the derivatives of those same functions."""

    def differentiated(side: Formula) -> set[str]:
        parts = [part for part in walk(side) if _is_derivative(part)]
        return {name for part in parts for name in unknown(part)}

    is_compound = isinstance(claim.left, n.Derivative) and sum(isinstance(p, n.Apply) for p in walk(claim.left)) > 1
    is_implied = any(isinstance(part, n.Named) and unknown(part) for part in walk(claim.right))
    return is_compound and not is_implied and differentiated(claim.left) == differentiated(claim.right) == unknown(claim)

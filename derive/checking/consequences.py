"""Judge a link that builds on an earlier line: a new form of a definition, or a solution of an equation."""

from dataclasses import replace
from functools import reduce

from derive.checking import premises
from derive.checking.assertion import refuted
from derive.checking.case import Case
from derive.checking.context.scope import FRESH, RECENT
from derive.checking.conventions import conventions
from derive.checking.doubts import guesses
from derive.checking.finding import Finding
from derive.checking.premises import unknowns
from derive.checking.remainders import is_open_ended, up_to_a_remainder
from derive.checking.suggestions import mending
from derive.checking.trial import Trial, as_a_root, put_to_test
from derive.latex.context import Context, signature
from derive.latex.elaborate.usage import Usage
from derive.latex.syntax import ZERO, Syntax, node


def restatement(case: Case) -> Finding | None:
    """Return the verdict on a new body for a defined name, or None if it is taken for a redefinition."""
    if is_open_ended(case.stated.parts[1]):
        finding = up_to_a_remainder(case)
        return finding if finding.verdict == "wrong" else None
    trial = _restated(case)
    if trial.outcome == "holds":
        return case.confirmed(trial, "with the equations stated before, " if trial.premises else "")
    if trial.outcome != "fails":
        return None
    if case.setting.insisted:
        return replace(case, setting=replace(case.setting, rewrites=True)).error(trial)
    age = RECENT if case.setting.display else FRESH
    is_current = all(case.scope.is_recent(definition, age) for definition in trial.reading.run.used)
    if not is_current or case.setting.cues - {"rearranged", "optimal"} or any(guesses(trial, case.scope)):
        return None
    remedy = mending.on_the_right(trial) if _is_evaluated(case, trial) else mending.slip(trial)
    return refuted(trial, remedy) if remedy else None


def _restated(case: Case) -> Trial:
    stated, context = case.stated, case.scope.particular
    old, new = (unknowns(side, context) for side in stated.parts)
    trial = put_to_test(stated, context, thorough=old == new)
    equations = case.premises() if trial.outcome == "fails" and new <= old else []
    return put_to_test(stated, context, equations) if equations else trial


def _is_evaluated(case: Case, trial: Trial) -> bool:
    """Whether the link evaluates the old body at a solution or a named point, as f(x*) = ... does."""
    old, new = case.stated.parts
    solutions = {each.head.text for each in case.values(trial) if each.body.names and not each.parameters}
    parameters = {name.text for each in trial.reading.run.used for name in each.parameters or ()}
    _, arguments = signature(old) or (old, ())
    points = {each.text for each in arguments} & case.scope.particular.definitions.keys() - parameters
    is_reduced = trial.premises and unknowns(new, case.scope.particular) < unknowns(old, case.scope.particular)
    return bool(is_reduced or ((solutions - Usage([old], Context()).labels) | points) - new.names)


def rearrangement(case: Case) -> Finding | None:
    """Return the verdict on an equation that rearranges or solves an earlier one, or None if there is none."""
    slopes = [slope.relation for slope in case.scope.slopes.values()]
    assumed = conventions(node("row", case.stated, *slopes), case.scope) if slopes else {}
    context = reduce(Context.define, assumed, case.scope.context)
    for premise, plain in premises.to_be_solved(case.stated, replace(case.scope, context=context)):
        is_slope = premise.relation in slopes
        line = premise.origin.line
        source = f"line {line} with the derivative at zero" if is_slope else f"the equation on line {line}"
        if is_slope and (root := as_a_root(plain, premise.relation, context)):
            return case.confirmed(root, f"it makes the derivative from line {line} vanish: ")
        trial = put_to_test(plain, context, [premise.relation])
        if trial.outcome == "holds" and is_slope and plain.parts[1] == ZERO:
            return None  # it sets the derivative to zero, and so is a premise for what follows
        if trial.outcome == "holds":
            return case.confirmed(trial, f"given {source}, ")
        if trial.outcome != "fails" or case.setting.is_disclaimed or any(guesses(trial, case.scope)):
            continue
        is_meant = _is_said_to_solve if is_slope else _is_said_to_follow
        remedy = mending.on_the_right(trial) if is_meant(case, premise.relation) else None
        if remedy and not trial.evidence.sometimes:
            return refuted(trial, remedy._replace(reason=f"it does not follow from {source}: {remedy.reason}"))
    return None


def _is_said_to_solve(case: Case, slope: Syntax) -> bool:
    """Whether the prose presents the link as the solution of `slope`, a derivative set to zero.

    Without such a cue the value may be a root, a step, a constrained optimum or another estimate.
    """
    is_worked_out = slope.parts[0].kind != "derivative"
    is_announced = "optimal" in case.setting.cues or (is_worked_out and "rearranged" in case.setting.cues)
    return is_announced and bool(case.stated.parts[1].names)


def _is_said_to_follow(case: Case, before: Syntax) -> bool:
    """Whether the link is presented as following from `before`, and not as part of a system or a new assumption."""
    setting = case.setting
    is_system = before.parts[1].kind == case.stated.parts[1].kind == "number"
    is_small = len(unknowns(case.stated, case.scope.context)) < 3
    may_be_new = is_system or is_small or "assumed" in setting.cues or not setting.display
    return bool(setting.cues & {"rearranged", "optimal"}) or not may_be_new

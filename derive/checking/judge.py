"""Judge a relation that may be an identity: test it alone, in its scope, and under the equations stated before."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

from derive.checking.assertion import clash, failure, misfit
from derive.checking.case import Case
from derive.checking.consequences import rearrangement
from derive.checking.context.phrases import OTHER_SIGMAS
from derive.checking.context.scope import FRESH
from derive.checking.conventions import conventions
from derive.checking.doubts import guesses
from derive.checking.finding import EQUATION, Finding
from derive.checking.predicates import is_constant, is_worked, symbols
from derive.checking.premises import recent_bounds
from derive.checking.suggestions.mending import small_edit
from derive.checking.trial import Trial, flattened, inside_bounds, put_to_test
from derive.latex.context import Context, Definition
from derive.latex.elaborate.usage import Usage
from derive.latex.syntax import Syntax

_MAX_EXTRA_COST = 3  # a reading under premises that costs this much more than the plain one does not count
_HOLDING = ("holds", "guessed")
_LONG = 18  # nodes
_LOOKING_INSIDE = {"derivative", "nabla", "prime", "index", "lim", "int", "E_bb", "E", "Var", "Cov", "d"}


def confirmation(case: Case, thorough: bool = True) -> Finding | None:
    """Return the verdict if the link holds in general, and otherwise None."""
    trial = _in_general(case, thorough)
    return case.confirmed(trial) if trial.outcome == "holds" else None


def verdict(case: Case) -> Finding:
    setting = case.setting
    if "assumed" in setting.cues and not (setting.is_step or setting.insisted):
        return confirmation(case, thorough=False) or rearrangement(case) or EQUATION
    trial = _in_general(case)
    if trial.outcome == "holds":
        return case.confirmed(trial)
    particular = _in_particular(case)
    if particular and particular.outcome == "holds" and particular.reading.cost < trial.reading.cost + _MAX_EXTRA_COST:
        is_conditional = particular.premises or case.values(particular)
        return case.confirmed(particular, "with the values and equations stated before, " if is_conditional else "")
    if found := _by_convention(case):
        return found
    undecided = Finding("unchecked", trial.reason)
    if particular and particular.outcome == "guessed":
        return Finding("unchecked", particular.reason)
    match trial.outcome:
        case "fails":
            return _failed(case, trial, particular)
        case "apart":
            return rearrangement(case) or _apart(case, particular) or (undecided if setting.rewrites else EQUATION)
        case "clashes" if case.stated.text != "!=":
            return _without_stale_facts(case, trial) or _clashed(case, trial)
        case "guessed":
            return undecided
    return _without_stale_facts(case, trial) or undecided


def _in_general(case: Case, thorough: bool = True) -> Trial:
    """Test the link under general knowledge, and again inside any bounds just stated, which random points may miss."""
    stated, context = case.stated, case.scope.context
    trial = put_to_test(stated, case.scope.bare, thorough=False) if _may_stand_alone(case) else None
    if not (trial and trial.outcome == "holds"):
        trial = put_to_test(stated, context, thorough=thorough)
    if trial.outcome == "holds" and (bounds := recent_bounds(stated, case.scope)):
        return inside_bounds(trial, context.assume(*bounds)) or trial
    return trial


def _may_stand_alone(case: Case) -> bool:
    """Whether to try the link without definitions and assumptions first.

    That is quicker, and is safe if no operator, such as a derivative, looks inside a defined name.
    """
    stated, context = case.stated, case.scope.context
    labels = Usage([stated], Context()).labels
    defined = labels & context.definitions.keys()
    assumptions = [each for each in context.assumptions if labels & each.names and each.kind != "role"]
    has_context = bool(defined or assumptions) and not any(map(_is_bound, assumptions))
    looks_inside = any(each.kind in _LOOKING_INSIDE or each.text in _LOOKING_INSIDE for each in stated.nodes)
    has_context &= labels.isdisjoint(case.scope.pinned)  # a side may have no value where the author's hints hold
    return has_context and not looks_inside and all(defined & stated.names <= side.names for side in stated.parts)


def _is_bound(assumption: Syntax) -> bool:
    """Whether an assumption is a relation other than =, which may pick a region that random points miss."""
    return assumption.kind == "relation" and assumption.text != "="


def _in_particular(case: Case) -> Trial | None:
    """Test the link under particular values and older definitions, then also under the equations stated before."""
    stated, scope = case.stated, case.scope
    is_bound = not Usage([stated], scope.context).labels.isdisjoint(scope.bindings | scope.shelved)
    context = scope.particular if is_bound else scope.context
    trial = put_to_test(stated, context) if is_bound else None
    if not (trial and trial.outcome == "holds") and (equations := case.premises()):
        trial = put_to_test(stated, context, equations)
        if len(equations) > 1 and trial.outcome not in (*_HOLDING, "fails"):  # they may contradict one another
            trial = put_to_test(stated, context, equations[:1])
    return trial


def _by_convention(case: Case) -> Finding | None:
    """Judge the link with its names' conventional meanings. It is refuted only if a small edit then makes it hold."""
    if not (assumed := conventions(case.stated, case.scope)):
        return None
    trial = put_to_test(case.stated, reduce(Context.define, assumed, case.scope.particular))
    condition = f"with {' and '.join(assumed.values())}, "
    if trial.outcome == "holds":
        return case.confirmed(trial, condition)
    error = None if _has_a_rival_meaning(case, assumed) else case.error(trial)
    return replace(error, reason=condition + error.reason) if error and error.is_mended else None


def _has_a_rival_meaning(case: Case, assumed: Iterable[Definition]) -> bool:
    is_sigma_guessed = any(each.parameters and each.head.text not in case.scope.sigmoids for each in assumed)
    return is_sigma_guessed and bool(re.search(OTHER_SIGMAS, case.setting.prose.lower()))


def _without_stale_facts(case: Case, trial: Trial) -> Finding | None:
    """Judge the link without the older shapes and qualities, which may belong to another example."""
    context = case.scope.softened(FRESH)
    if trial.reading.works:
        stated = {name: own for name, own in context.declarations.items() if any(each.firm for each in own)}
        lasting = [each for each in context.assumptions if _is_bound(each) or each.kind == "role"]
        kept = tuple(each for each in context.assumptions if each in lasting or each.names <= case.scope.pinned)
        context = replace(context, declarations=stated, assumptions=kept)
    if context == case.scope.context or (afresh := put_to_test(case.stated, context)).outcome not in _HOLDING:
        return None
    if afresh.outcome == "guessed":
        return Finding("unchecked", afresh.reason)
    if trial.reading.works and (numbers := flattened(afresh, trial)):
        return Finding("unchecked", f"it holds if {numbers[0]} is a number")
    if trial.outcome == "clashes":
        case.lasting.context = case.lasting.softened(FRESH)
        return Finding("unchecked", f"it holds only with other shapes than those stated before: {trial.reason}")
    return case.confirmed(afresh)


def _failed(case: Case, trial: Trial, particular: Trial | None) -> Finding:
    finding = failure(trial, case.scope, case.setting)
    if finding is EQUATION and (solved := rearrangement(case)):
        return solved
    if finding.verdict != "wrong":
        return (_fails_in_particular(case, trial, particular) if particular else None) or finding
    if particular and particular.outcome != "fails" and not finding.suggestion:
        return Finding("unchecked", "it could not be tested under the equations before it")
    return _without_stale_facts(case, trial) or finding


def _apart(case: Case, particular: Trial | None) -> Finding | None:
    """Judge a link with an undefined function on one side by that function's older or particular definition, if any."""
    if not particular or particular.outcome != "fails":
        return None
    finding = failure(particular, case.scope, case.setting)
    return None if finding.verdict == "unchecked" else finding


def _fails_in_particular(case: Case, general: Trial, particular: Trial) -> Finding | None:
    if particular.outcome != "fails":
        return None
    if _is_instance(case, particular, general):
        return case.error(particular)
    error = case.error(particular) if _is_consequence(case, particular) else None
    return error if error and error.is_mended else None


def _is_instance(case: Case, particular: Trial, general: Trial) -> bool:
    """Whether the link was surely meant to use the particular knowledge, as a worked example is."""
    claim, values = general.claim, case.values(particular)
    uses_more = particular.reading.run.used.keys() != general.reading.run.used.keys()
    is_computed = is_constant(claim.left) or is_constant(claim.right)
    is_near = all(case.scope.is_recent(value, FRESH) for value in values)
    return claim.relation == "=" and (uses_more or case.setting.rewrites) and is_near and (is_computed or not values)


def _is_consequence(case: Case, particular: Trial) -> bool:
    """Whether the link is too specific to be one edit from the recent premises by chance.

    It is if it is long, has a derivative, limit or integral, or is about given matrices.
    """
    is_new = all(premise.parts[0] != case.stated.parts[0] for premise in particular.premises)
    is_near = all(case.scope.is_recent(value, FRESH) for value in case.values(particular))
    is_long = case.setting.display and (len(case.stated.nodes) >= _LONG or is_worked(particular.claim))
    is_numeric = not symbols(particular.claim) and all(value.body.kind == "matrix" for value in case.values(particular))
    return case.stated.text == "=" and is_new and is_near and (is_long or is_numeric)


def _clashed(case: Case, trial: Trial) -> Finding:
    """Judge a shape mismatch.

    Even if the shapes are not sure, the link is wrong if it fails without them and a small edit fixes it.
    """
    finding = clash(trial, case.scope, case.setting)
    shapeless = put_to_test(case.stated, case.scope.shapeless, thorough=False)
    if shapeless.outcome != "fails" or case.setting.is_disclaimed or any(guesses(shapeless, case.scope)):
        return finding
    remedy = small_edit(shapeless, case.setting)
    return misfit(trial, remedy.suggestion) if remedy else finding

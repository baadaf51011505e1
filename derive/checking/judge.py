"""The verdict on a relation that may be an identity: tried alone, in its scope, and under what was stated before."""

from dataclasses import dataclass, replace

from derive.checking.assertion import clash, failure, refuted
from derive.checking.finding import EQUATION, Finding, Setting
from derive.checking.mending import slip
from derive.checking.scope import FRESH, Scope
from derive.checking.suggest import mend
from derive.checking.traits import is_constant
from derive.checking.trial import Trial, put_to_test
from derive.latex.context import Context, Definition
from derive.latex.printer import latex
from derive.latex.survey import Survey
from derive.latex.syntax import Syntax

_MOST_PREMISES = 3
_MOST_STRAIN = 2  # how much dearer a reading under premises may be than the plain one
_LOOKING_INSIDE = {"derivative", "nabla", "prime", "index", "lim", "int", "E_bb", "E", "Var", "Cov", "d"}


@dataclass(frozen=True)
class Judge:
    scope: Scope
    lasting: Scope  # learns, with `scope`, which definitions and shapes have been borne out
    setting: Setting

    def confirmation(self, stated: Syntax, thorough: bool = True) -> Finding | None:
        trial = self._trial(stated, thorough)
        return self._confirmed(trial) if trial.outcome == "holds" else None

    def verdict(self, stated: Syntax) -> Finding:
        setting = self.setting
        if "assumed" in setting.cues and not (setting.display or setting.rewrites or setting.insisted):
            return self.confirmation(stated, thorough=False) or EQUATION
        trial = self._trial(stated)
        if trial.outcome == "holds":
            return self._confirmed(trial)
        particular = self._in_particular(stated)
        if (
            particular
            and particular.outcome == "holds"
            and particular.reading.cost < trial.reading.cost + _MOST_STRAIN + 1
        ):
            is_general = particular.search.context.assumptions == self.scope.context.assumptions
            is_general &= not self._values(particular)
            return self._confirmed(particular, "" if is_general else "with the values and equations stated before, ")
        if trial.outcome == "apart" and particular and particular.outcome == "fails":
            trial = particular
        match trial.outcome:
            case "fails":
                return self._failed(stated, trial, particular)
            case "apart":
                return self.rearrangement(stated) or (
                    Finding("unchecked", trial.reason) if setting.rewrites else EQUATION
                )
            case "clashes" if stated.text != "!=":
                return self._afresh(stated, trial) or clash(trial, self.scope, setting)
        return self._afresh(stated, trial) or Finding("unchecked", trial.reason)

    def restatement(self, stated: Syntax) -> Finding | None:
        """The verdict on a new body for a defined name, unless it is a redefinition."""
        context = self.scope.particular
        old, new = (_symbols(side, context) for side in stated.parts)
        trial = put_to_test(stated, context, thorough=old == new)
        if trial.outcome == "holds":
            return self._confirmed(trial)
        if trial.outcome == "fails" and self.setting.insisted:
            found = failure(trial, self.scope, replace(self.setting, rewrites=True))
            return found if found.verdict == "wrong" else None
        is_plain = self.setting.display and self.setting.cues <= {"rearranged"}
        is_plain &= trial.outcome == "fails" and all(map(self.scope.is_recent, trial.reading.run.used))
        return refuted(trial, *remedy) if is_plain and (remedy := slip(trial)) else None

    def rearrangement(self, stated: Syntax) -> Finding | None:
        """An equation in the same symbols as the one just before is checked against it."""
        scope, cues = self.scope, self.setting.cues
        premise = scope.premises[-1] if scope.premises else None
        if not premise or scope.time - premise.time > 1 or not stated.text == premise.relation.text == "=":
            return None
        symbols = _symbols(stated, scope.context)
        if not symbols or symbols != _symbols(premise.relation, scope.context):
            return None
        trial, line = put_to_test(stated, scope.context, [premise.relation]), premise.origin.line
        if trial.outcome == "holds":
            return self._confirmed(trial, f"given the equation on line {line}, ")
        if trial.outcome != "fails" or trial.reading.run.doubts or cues & {"denied", "approximate"}:
            return None
        is_system = premise.relation.parts[1].kind == stated.parts[1].kind == "number"
        may_be_new = is_system or len(symbols) < 3 or "assumed" in cues or not self.setting.display
        edit = None if may_be_new and "rearranged" not in cues else mend(trial.claim, trial.reading.facts, side="right")
        if edit is None or trial.evidence.sometimes:
            return None
        return refuted(trial, f"it does not follow from line {line}: {edit.sentence}", latex(edit.formula))

    def _trial(self, stated: Syntax, thorough: bool = True) -> Trial:
        if self._may_stand_alone(stated):
            alone = put_to_test(stated, self.scope.bare, thorough=False)
            if alone.outcome == "holds":
                return alone
        return put_to_test(stated, self.scope.context, thorough=thorough)

    def _may_stand_alone(self, stated: Syntax) -> bool:
        """Doing without definitions and assumptions is quicker, and safe if nothing looks inside a defined name."""
        context, labels = self.scope.context, Survey([stated], Context()).labels
        defined = labels & context.definitions.keys()
        has_context = bool(defined) or any(labels & assumption.names for assumption in context.assumptions)
        looks_inside = any(each.kind in _LOOKING_INSIDE or each.text in _LOOKING_INSIDE for each in stated.nodes)
        return has_context and not looks_inside and all(defined & stated.names <= side.names for side in stated.parts)

    def _failed(self, stated: Syntax, trial: Trial, particular: Trial | None) -> Finding:
        finding = failure(trial, self.scope, self.setting)
        if finding is EQUATION and (rearranged := self.rearrangement(stated)):
            return rearranged
        if not particular:
            return finding
        if finding.verdict == "wrong":
            is_settled = particular.outcome == "fails" or finding.suggestion
            return (
                finding if is_settled else Finding("unchecked", "it could not be tested under the equations before it")
            )
        adds = particular.reading.run.used.keys() != trial.reading.run.used.keys() or self.setting.rewrites
        is_near = all(self.scope.is_recent(value, FRESH) for value in self._values(particular))
        is_worked_instance = not self._values(particular) or any(
            map(is_constant, (trial.claim.left, trial.claim.right))
        )
        if particular.outcome == "fails" and stated.text == "=" and adds and is_near and is_worked_instance:
            found = failure(particular, self.scope, self.setting)
            return found if found.verdict == "wrong" else finding
        return finding

    def _afresh(self, stated: Syntax, trial: Trial) -> Finding | None:
        """The link without the older shapes and the assumptions, which may belong to another example."""
        context = self.scope.softened(FRESH)
        context = replace(context, assumptions=()) if trial.reading.works else context
        if context == self.scope.context or (afresh := put_to_test(stated, context)).outcome != "holds":
            return None
        self.lasting.context = self.lasting.softened(FRESH) if not trial.reading.works else self.lasting.context
        return self._confirmed(afresh)

    def _in_particular(self, stated: Syntax) -> Trial | None:
        """The link under the values, the older definitions and the equations stated before."""
        scope, premises = self.scope, self._premises(stated)
        is_bound = not Survey([stated], scope.context).labels.isdisjoint(scope.bindings | scope.shelved)
        trial = None
        attempts = [premises[:0]] * is_bound + [premises] * bool(premises) + [premises[:1]] * (len(premises) > 1)
        for chosen in attempts:
            trial = put_to_test(stated, scope.particular if is_bound else scope.context, chosen)
            if trial.outcome == "holds" or (chosen and trial.outcome == "fails"):
                break
        return trial

    def _premises(self, stated: Syntax) -> list[Syntax]:
        """The latest equations in the symbols of this one. ∇L = 0 is left out: it would make any gradient right."""
        ours, found = _symbols(stated, self.scope.particular), []
        for premise in reversed(self.scope.premises) if self.setting.display or self.setting.rewrites else ():
            theirs = _symbols(premise.relation, self.scope.particular)
            is_stationarity = any(each.kind in ("derivative", "nabla", "prime") for each in premise.relation.nodes)
            is_stationarity &= premise.relation.parts[1].text == "0"
            if theirs & ours and len(theirs - ours) <= (len(theirs) > 2) and not is_stationarity:
                found.append(premise.relation)
        return found[:_MOST_PREMISES]

    def _values(self, trial: Trial) -> list[Definition]:
        return [definition for definition in trial.reading.run.used if definition in self.scope.bindings.values()]

    def _confirmed(self, trial: Trial, condition: str = "") -> Finding:
        used, condition = tuple(trial.reading.run.used), condition + trial.remark
        for scope in (self.scope, self.lasting):
            scope.confirm(used, trial.reading.run.declared)
            scope.remember(trial.reading.shapes)
        if trial.is_proved:
            return Finding("proved", condition + "both sides have the same normal form", used=used)
        return Finding("tested", condition + trial.reason, used=used)


def _symbols(syntax: Syntax, context: Context) -> set[str]:
    """The free symbols, seen through definitions."""
    survey = Survey([syntax], context)
    return set(survey.mentions) - context.definitions.keys() - survey.running - survey.sizes - {"T", "I"}

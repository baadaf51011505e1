"""One link to be judged, in its scope and its setting."""

from dataclasses import dataclass

from derive.checking.assertion import failure
from derive.checking.context.scope import Scope
from derive.checking.finding import Finding, Setting
from derive.checking.premises import related
from derive.checking.trial import Trial
from derive.latex.context import Definition
from derive.latex.syntax import Syntax


@dataclass(frozen=True)
class Case:
    stated: Syntax
    scope: Scope
    lasting: Scope  # learns, with `scope`, which definitions and shapes have been borne out
    setting: Setting

    def premises(self) -> list[Syntax]:
        return related(self.stated, self.scope) if self.setting.is_step else []

    def values(self, trial: Trial) -> list[Definition]:
        """Return the particular values, such as x = 3, that a trial used."""
        return [definition for definition in trial.reading.run.used if definition in self.scope.bindings.values()]

    def error(self, trial: Trial) -> Finding | None:
        """Return the verdict on a trial if it is `wrong`, and otherwise None."""
        finding = failure(trial, self.scope, self.setting) if trial.outcome == "fails" else None
        return finding if finding and finding.verdict == "wrong" else None

    def confirmed(self, trial: Trial, condition: str = "") -> Finding:
        """Return the verdict on a trial that holds, and mark the definitions, shapes and premises it used as recent."""
        used, condition = tuple(trial.reading.run.used), condition + trial.remark + "".join(trial.reading.run.remarks)
        for scope in (self.scope, self.lasting):
            scope.confirm(used, trial.reading.run.declared)
            scope.remember(trial.reading.shapes)
            scope.renew(trial.premises)
        if trial.is_proved:
            return Finding("proved", condition + "both sides have the same normal form", used=used)
        return Finding("tested", condition + trial.reason, used=used)

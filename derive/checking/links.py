"""The role of each link in a chain, and what the chain adds to the scope."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from derive.checking import roles
from derive.checking.assertion import clash
from derive.checking.finding import EQUATION, Finding, Setting
from derive.checking.judge import Judge
from derive.checking.scope import Scope
from derive.checking.trial import Trial
from derive.documents import Position
from derive.errors import ShapeError
from derive.latex.context import Definition, hint
from derive.latex.search import Search
from derive.latex.statements import Statement
from derive.latex.survey import Survey
from derive.latex.syntax import Syntax, node, spelled


@dataclass
class Chain:
    """One statement being checked. `local` has the statement's own conditions too; `scope` lives on after it."""

    statement: Statement
    scope: Scope
    local: Scope
    setting: Setting
    origin: Position
    new_rows: frozenset[int] = frozenset()  # the links that begin a row
    learns: bool = True

    @property
    def scopes(self) -> list[Scope]:
        """Those that learn from it."""
        return [self.scope, self.local] if self.learns else [self.local]

    def findings(self) -> Iterator[Finding]:
        sides, relations = self.statement.sides, self.statement.relations
        if not self.setting.insisted and self.scopes[0].declare(self.statement):
            yield from (Finding("given", "a declaration") for _ in relations)
            return
        good, is_equation = sides[0], False
        for k, relation in enumerate(relations):
            left, right = sides[k : k + 2]
            setting = replace(self.setting, rewrites=(k > 0 and not is_equation) or k in self.new_rows)
            judge = Judge(self.local, self.scope, setting)
            finding = self._link(k, left, relation, right, judge)
            if good is not left and relation == "=" and not finding.holds:
                mended = judge.verdict(node("relation", good, right, text="="))
                finding = (
                    replace(mended, reason="it equals the last row before the faulty one") if mended.holds else finding
                )
            good = good if finding.verdict == "wrong" else right
            is_equation |= finding is EQUATION
            yield finding

    def _link(self, k: int, left: Syntax, relation: str, right: Syntax, judge: Judge) -> Finding:
        context = self.local.context
        if (
            k == 0
            and relation in ("=", ":=")
            and (definition := roles.definition_in(left, right, context, self.origin))
        ):
            return self._defining(definition, node("relation", left, right, text=relation), judge)
        is_last = k == len(self.statement.relations) - 1
        reverse = (
            roles.definition_in(right, left, context, self.origin) if is_last and relation in ("=", "=:") else None
        )
        if reverse and self._is_fresh(reverse.head.text, left):
            stated = node("relation", left, right, text="=")
            if found := judge.rearrangement(stated):
                return found
            self._define(reverse, is_particular=reverse.head.text in context.declarations)
            return Finding("given", f"it defines {spelled(reverse.head)}")
        if relation not in roles.COMPARISONS:
            return Finding("given", roles.STATEMENTS.get(relation, "a statement that is not an identity"))
        if errors := [side for side in (left, right) if side.kind == "error"]:
            return Finding("unchecked", errors[0].text)
        if relation == "=" and (roles.is_open_ended(left) or roles.is_open_ended(right)):
            return Finding("given", "it holds up to a constant or a remainder")
        if relation == "=" and (objectives := roles.objectives(left, right)):
            return judge.confirmation(node("relation", *objectives, text="=")) or Finding("given", "it is about optima")
        stated = node("relation", left, right, text=relation)
        if k == 0 and relation == "=" and roles.is_update(left, right) and not judge.setting.insisted:
            return judge.confirmation(stated) or Finding("given", "an update or a recurrence")
        finding = EQUATION if left.is_bracket(",") or right.is_bracket(",") else judge.verdict(stated)
        for scope in self.scopes if finding is EQUATION and "denied" not in judge.setting.cues else ():
            scope.suppose(left, relation, right, self.origin)
        return finding

    def _is_fresh(self, name: str, left: Syntax) -> bool:
        """Whether a name alone on the right is new to the chain, and so is being defined."""
        survey = Survey(self.statement.sides[:-1], self.local.particular)
        is_known = name in self.local.particular.definitions or name in survey.labels | survey.sizes
        return left.kind not in ("name", "error") and not is_known

    def _defining(self, definition: Definition, stated: Syntax, judge: Judge) -> Finding:
        """A link in the form of a definition may also restate one, or solve the equation before it."""
        name, known = definition.head.text, self.local.particular.definitions
        if definition.body.kind == "error":
            self._lose(name)
            return Finding("unchecked", f"the definition of {name} cannot be read: {definition.body.text}")
        if stated.text == "=" and (name in known or stated.parts[0].text in known):
            if restated := judge.restatement(stated):
                return restated
        elif stated.text == "=" and (solved := judge.rearrangement(stated)):
            if solved.holds:
                self._define(definition, is_particular=True)
            return solved
        old = known[name].origin if name in known else None
        search = Search([definition.body], self.local.context.forget(name) if name in known else self.local.context)
        reading = search.best
        if isinstance(reading.error, ShapeError):
            misfit = clash(Trial("clashes", reading.error.reason, reading, search), self.local, judge.setting)
            if misfit.verdict == "wrong":
                self._lose(name)
                return misfit
        if reading.failure:
            self._lose(name)
        else:
            self._define(definition)
        for scope in self.scopes if reading.works else ():
            own = hint(name, len(definition.head.parts), definition.head.bold, len(reading.raw[0].shape))
            scope.confirm((), reading.run.declared)
            scope.remember([*reading.shapes, *([] if definition.parameters else [own])])
        return Finding(
            "given",
            f"it redefines {spelled(definition.head)} from line {old.line}"
            if isinstance(old, Position)
            else f"it defines {spelled(definition.head)}",
        )

    def _define(self, definition: Definition, is_particular: bool = False) -> None:
        for scope in self.scopes:
            scope.define(definition, is_particular)

    def _lose(self, name: str) -> None:
        for scope in self.scopes:
            scope.lose(name)

"""Classify and judge each link of a chain of relations, and add what the chain states to the scope."""

from dataclasses import dataclass, replace
from itertools import takewhile

from derive.checking import premises, roles
from derive.checking.assertion import clash
from derive.checking.case import Case
from derive.checking.consequences import rearrangement, restatement
from derive.checking.context.declaring import declare
from derive.checking.context.randomness import note_law
from derive.checking.context.scope import Scope
from derive.checking.finding import EQUATION, Finding, Setting, shown
from derive.checking.judge import confirmation, verdict
from derive.checking.remainders import is_open_ended, up_to_a_remainder
from derive.checking.trial import Trial
from derive.documents import Position
from derive.errors import ShapeError
from derive.latex.context import Definition, hint
from derive.latex.elaborate.usage import Usage
from derive.latex.parsing.statements import Statement
from derive.latex.search import Reading, Search
from derive.latex.syntax import ZERO, Syntax, node

_ABOUT_OPTIMA = Finding("given", "it is about optima")


@dataclass
class Chain:
    """One statement being checked. `local` also has the statement's own conditions; `scope` outlasts the statement."""

    statement: Statement
    scope: Scope
    local: Scope
    setting: Setting
    origin: Position
    new_rows: frozenset[int]  # the links that begin a row
    learns: bool  # whether what it states outlasts it

    @property
    def scopes(self) -> list[Scope]:
        """The scopes that record what the chain states."""
        return [self.scope, self.local] if self.learns else [self.local]

    def findings(self) -> list[Finding]:
        sides, relations = self.statement.sides, self.statement.relations
        if not self.setting.insisted and declare(self.scopes[0], self.statement):
            return [Finding("given", "a declaration")] * len(relations)
        found: list[Finding] = []
        good, is_equation = sides[0], False
        for k, relation in enumerate(relations):
            left, right = sides[k : k + 2]
            rewrites = (k > 0 and not is_equation) or k in self.new_rows
            setting = replace(self.setting, rewrites=rewrites, follows_a_proof=k > 0 and found[-1].holds)
            stated = node("relation", left, right, text=relation)
            case = Case(stated, self.local, self.scope, setting)
            finding = self._naming(k, case) or self._comparing(k, case)
            is_after_an_error = good is not left and relation == "=" and not finding.holds
            if is_after_an_error and (mended := verdict(replace(case, stated=stated.holding(good, right)))).holds:
                finding = replace(mended, reason="it equals the last row before the faulty one")
            if finding is EQUATION:
                self._suppose(good, relation, right)
            if finding.verdict != "wrong":
                good = right
            is_equation |= finding is EQUATION
            found.append(finding)
        self._conclude(found)
        return found

    def _conclude(self, found: list[Finding]) -> None:
        """Record what the whole chain has shown: the value of a derivative, or an equation between its ends."""
        sides, count = self.statement.sides, len(list(takewhile(lambda finding: finding.holds, found[1:])))
        if set(self.statement.relations[: count + 1]) != {"="} or any(each.verdict == "wrong" for each in found):
            return
        variable = next(filter(None, map(premises.differentiated_by, sides[:2])), None)
        value = sides[count + 1]
        if variable and value != ZERO:
            for scope in self.scopes:
                scope.set_to_zero(variable, value, self.origin)
        elif count and found[0] is EQUATION:
            self._suppose(sides[0], "=", value)

    def _naming(self, k: int, case: Case) -> Finding | None:
        """Return the verdict on a link that defines the chain's first or last side, or None for any other link."""
        stated = case.stated
        left, right = stated.parts
        is_first, is_last = k == 0, k == len(self.statement.relations) - 1
        if is_first and stated.text in ("=", ":="):
            definition = roles.definition_in(left, right, self.local, self.origin)
            if definition:
                return self._defining(definition, case)
        if is_last and stated.text in ("=", "=:") and left.kind not in ("name", "error"):
            definition = roles.definition_in(right, left, self.local, self.origin)
            if definition and self._is_new(definition.head.text):
                return rearrangement(case) or self._naming_the_result(definition)
        return None

    def _is_new(self, name: str) -> bool:
        usage = Usage(self.statement.sides[:-1], self.local.particular)
        return name not in {*self.local.particular.definitions, *usage.labels, *usage.sizes}

    def _naming_the_result(self, definition: Definition) -> Finding:
        is_a_parameter = not definition.body.names.isdisjoint({"E", "E_bb"})  # of a law, as in E[X] = λ
        self._define(definition, is_a_parameter or definition.head.text in self.local.context.declarations)
        return Finding("given", f"it defines {shown(definition.head)}")

    def _comparing(self, k: int, case: Case) -> Finding:
        stated = case.stated
        (left, right), relation = stated.parts, stated.text
        if relation == r"\sim":
            for scope in self.scopes:
                note_law(scope, left, right)
        if relation not in roles.COMPARISONS:
            return Finding("given", roles.STATEMENTS.get(relation, "a statement that is not an identity"))
        if errors := [side for side in stated.parts if side.kind == "error"]:
            return Finding("unchecked", errors[0].text)
        if relation == "=":
            if is_open_ended(left) or is_open_ended(right):
                return up_to_a_remainder(case)
            if objectives := roles.objectives(left, right):
                return confirmation(replace(case, stated=stated.holding(*objectives))) or _ABOUT_OPTIMA
            if k == 0 and roles.is_update(left, right) and not self.setting.insisted:
                return confirmation(case) or Finding("given", "an update or a recurrence")
        return EQUATION if left.is_bracket(",") or right.is_bracket(",") else verdict(case)

    def _defining(self, definition: Definition, case: Case) -> Finding:
        """Judge a link in the form of a definition, which may also restate one or solve the equation before it."""
        name, known = definition.head.text, self.local.particular.definitions
        if definition.body.kind == "error":
            self._lose(name)
            return Finding("unchecked", f"the definition of {name} cannot be read: {definition.body.text}")
        is_known = name in known or case.stated.parts[0].text in known
        if is_known and case.stated.text == "=" and (restated := restatement(case)):
            return restated
        if solved := rearrangement(case):
            if solved.holds:
                self._define(definition, is_particular=True)
                self.scope.slopes.pop(premises.unmarked(definition.head).text, None)  # a later estimate is another one
            return solved
        if misfit := self._learn(definition, case.setting):
            return misfit
        if name in known and isinstance(old := known[name].origin, Position):
            return Finding("given", f"it redefines {shown(definition.head)} from line {old.line}")
        return Finding("given", f"it defines {shown(definition.head)}")

    def _learn(self, definition: Definition, setting: Setting) -> Finding | None:
        """Record a definition, or that its body cannot be read. Return a finding if its shapes cannot fit."""
        name, context = definition.head.text, self.local.context
        search = Search(
            [definition.body], context.forget(name) if name in self.local.particular.definitions else context
        )
        reading = search.best
        if isinstance(reading.error, ShapeError):
            misfit = clash(Trial("clashes", reading.error.reason, reading, search), self.local, setting)
            if misfit.verdict == "wrong":
                self._lose(name)
                return misfit
        if reading.failure:
            self._lose(name)
        else:
            self._define(definition)
        if reading.works:
            self._note(definition, reading)
        return None

    def _note(self, definition: Definition, body: Reading) -> None:
        """Record the shapes in a definition and, for a function, its derivatives, which may later be set to zero."""
        head = definition.head
        own = [] if definition.parameters else [hint(head.text, len(head.parts), head.bold, len(body.raw[0].shape))]
        for scope in self.scopes:
            scope.confirm((), body.run.declared)
            scope.remember([*body.shapes, *own])
            for parameter in definition.parameters or ():
                slope = node("derivative", node("bracket", definition.body, text="("), parameter)
                scope.set_to_zero(parameter.text, slope, self.origin)

    def _define(self, definition: Definition, is_particular: bool = False) -> None:
        for scope in self.scopes:
            scope.define(definition, is_particular)

    def _suppose(self, left: Syntax, relation: str, right: Syntax) -> None:
        for scope in () if "denied" in self.setting.cues else self.scopes:
            scope.suppose(left, relation, right, self.origin)

    def _lose(self, name: str) -> None:
        for scope in self.scopes:
            scope.lose(name)

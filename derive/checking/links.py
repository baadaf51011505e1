"""The verdict on each link of a chain, and what the chain adds to the scope."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from derive.checking.assertion import EQUATION, Finding, Setting, clash, failure, refuted, slip
from derive.checking.scope import FRESH, Premise, Scope
from derive.checking.suggest import mend
from derive.checking.trial import Trial, put_to_test
from derive.documents import Position
from derive.errors import ShapeError
from derive.latex.context import INDEX_LETTERS, Context, Definition, hint
from derive.latex.printer import latex
from derive.latex.search import Search
from derive.latex.statements import Statement
from derive.latex.survey import Survey
from derive.latex.syntax import Syntax, bare, binds, core, node, subscripts

_COMPARISONS = ("=", "<", "<=", ">", ">=", "!=")
_STATED = {
    r"\approx": "an approximation", r"\propto": "a proportion", r"\leftarrow": "an update", r"\sim": "a distribution",
    ":=": "a definition", "=:": "a definition",
}  # fmt: skip
_OPTIMA = ("min", "max", "argmin", "argmax", "inf", "sup")
_UNSPECIFIED = {"const", "constant", "Const", "cst", "constants", "O_cal"}


@dataclass
class Chain:
    """One statement being checked. `local` is the scope with the statement's own conditions; `scope` lives on."""

    statement: Statement
    scope: Scope
    local: Scope
    setting: Setting
    origin: Position
    new_rows: frozenset[int] = frozenset()  # the links that begin a row
    learns: bool = True

    def findings(self) -> Iterator[Finding]:
        statement = self.statement
        if statement.relations[0] != "=" or len(statement.relations) == 1 or statement.relations[1] == r"\in":
            if not self.setting.insisted and self._scopes()[0].declare(statement):
                yield from (Finding("given", "a declaration") for _ in statement.relations)
                return
        good, first_failed = statement.sides[0], False
        for k, relation in enumerate(statement.relations):
            left, right = statement.sides[k : k + 2]
            setting = replace(self.setting, rewrites=(k > 0 and not first_failed) or k in self.new_rows)
            finding = self._link(k, left, relation, right, setting)
            if good is not left and finding.verdict not in ("proved", "tested") and relation == "=":
                mended = self._identity(good, relation, right, setting)
                if mended.verdict in ("proved", "tested"):
                    finding = replace(mended, reason="it equals the last row before the faulty one")
            good = good if finding.verdict == "wrong" else right
            first_failed |= finding is EQUATION
            yield finding

    def _scopes(self) -> list[Scope]:
        return [self.scope, self.local] if self.learns and self.local is not self.scope else [self.local]

    def _link(self, k: int, left: Syntax, relation: str, right: Syntax, setting: Setting) -> Finding:
        is_last = k == len(self.statement.relations) - 1
        definition = self._definition(left, right) if k == 0 and relation in ("=", ":=") else None
        if definition:
            return self._defining(definition, left, relation, right, setting)
        if relation not in _COMPARISONS:
            if relation == "=:" and (reverse := self._definition(right, left)):
                self._define(reverse)
            return Finding("given", _STATED.get(relation, "a statement that is not an identity"))
        if errors := [side for side in (left, right) if side.kind == "error"]:
            return Finding("unchecked", errors[0].text)
        if relation == "=" and (_is_open_ended(left) or _is_open_ended(right)):
            return Finding("given", "it holds up to a constant or a remainder")
        if relation == "=" and (objectives := _objectives(left, right)):
            finding = self._identity(objectives[0], "=", objectives[1], replace(setting, cues=frozenset({"denied"})))
            return finding if finding.verdict in ("proved", "tested") else Finding("given", "a statement about optima")
        if k == 0 and relation == "=" and _is_update(left, right) and not setting.insisted:
            finding = self._identity(left, relation, right, replace(setting, cues=frozenset({"assumed"})), learn=False)
            return finding if finding.verdict in ("proved", "tested") else Finding("given", "an update or a recurrence")
        reverse = self._definition(right, left) if is_last and relation == "=" and right.kind != "number" else None
        if reverse and not self._is_known(reverse) and not _is_a_name(left):
            self._define(reverse, is_particular=reverse.head.text in self.local.context.declarations)
            return Finding("given", f"it defines {reverse.head.text}")
        return self._identity(left, relation, right, setting)

    def _definition(self, left: Syntax, right: Syntax) -> Definition | None:
        """The definition that the link has the form of, unless its name is a constant or its body leads back to it."""
        definition = self.local.context.read_definition(left, right, self.origin)
        if definition is None:
            return None
        name = definition.head.text
        is_constant = (name in ("e", "pi") and not right.names - {"n", "k"}) or name in ("I", "I_n")
        is_circular = name in Survey([right], self.local.context.forget(name)).mentions and name not in right.names
        is_circular &= name not in self.local.context.definitions and self._is_datum_of(name, right)
        return None if (is_constant and not self._is_known(definition)) or is_circular else definition

    def _is_datum_of(self, name: str, right: Syntax) -> bool:
        return name not in self.local.context.functions

    def _is_known(self, definition: Definition) -> bool:
        return definition.head.text in self.local.particular.definitions

    def _defining(self, definition: Definition, left: Syntax, relation: str, right: Syntax, setting: Setting) -> Finding:
        name, old = definition.head.text, self.local.particular.definitions.get(definition.head.text)
        if right.kind == "error":
            for scope in self._scopes():
                scope.forget(name)
                scope.unread.add(name)
            return Finding("unchecked", f"the definition of {name} cannot be read: {right.text}")
        finding = Finding("given", f"it defines {name}")
        if relation == "=" and (old or left.text in self.local.particular.definitions):
            if restated := self._restated(node("relation", left, right, text="="), setting):
                return restated
            if old:
                where = f" from line {old.origin.line}" if isinstance(old.origin, Position) else ""
                finding = Finding("given", f"it redefines {name}{where}")
        elif relation == "=" and (solved := self._rearranged(node("relation", left, right, text="="), setting)):
            self._define(definition, is_particular=True) if solved.verdict != "wrong" else None
            return solved
        context = self.local.context.forget(name) if old else self.local.context
        search = Search([right], context)
        if isinstance(search.best.error, ShapeError):
            found = clash(Trial("clashes", "", search.best, search), self.local, setting)
            finding = found if found.verdict == "wrong" else finding
        if search.best.failure or finding.verdict == "wrong":
            for scope in self._scopes():
                scope.forget(name) if old else None
                scope.unread.add(name)
        else:
            self._define(definition)
            if search.best.works:
                head, rank = definition.head, len(search.best.raw[0].shape)
                own = [hint(name, len(head.parts), head.bold, rank)] * (definition.parameters is None)
                for scope in self._scopes():
                    scope.confirm((), search.best.run.declared)
                    scope.remember([*search.best.shapes, *own])
        return finding

    def _define(self, definition: Definition, is_particular: bool = False) -> None:
        for scope in self._scopes():
            scope.define(definition, is_particular)

    def _restated(self, stated: Syntax, setting: Setting) -> Finding | None:
        """The verdict on a new body for a defined name, unless it is a redefinition."""
        trial = put_to_test(stated, self.local.particular)
        if trial.outcome == "holds":
            return self._confirmed(trial)
        if trial.outcome == "fails" and setting.insisted:
            return refuted(trial, "the two sides differ", None)
        return slip(trial, self.local) if trial.outcome == "fails" and not setting.cues - {"rearranged"} else None

    def _identity(self, left: Syntax, relation: str, right: Syntax, setting: Setting, learn: bool = True) -> Finding:
        stated = node("relation", left, right, text=relation)
        finding = EQUATION if left.is_bracket(",") or right.is_bracket(",") else self._judged(stated, setting)
        if finding is EQUATION and learn and "denied" not in setting.cues:
            for scope in self._scopes():
                scope.suppose(left, relation, right, self.origin)
        return finding

    def _judged(self, stated: Syntax, setting: Setting) -> Finding:
        scope = self.local
        is_condition = "assumed" in setting.cues and not setting.display and len(self.statement.relations) == 1
        if self._may_stand_alone(stated) and (alone := put_to_test(stated, scope.bare, thorough=False)).outcome == "holds":
            return self._confirmed(alone)
        trial = put_to_test(stated, scope.context, thorough=not is_condition)
        if trial.outcome == "holds":
            return self._confirmed(trial)
        if is_condition and not setting.insisted:
            return EQUATION
        particular = self._in_particular(stated)
        if particular and particular.outcome == "holds" and particular.reading.cost < max(trial.reading.cost, 1) + 2:
            is_general = all(each not in scope.bindings.values() for each in particular.reading.run.used)
            is_general &= particular.search.context.assumptions == scope.context.assumptions
            return self._confirmed(particular, "" if is_general else "with the values and equations stated before, ")
        if trial.outcome == "apart" and not (particular and particular.outcome == "fails"):
            unknown = Finding("unchecked", f"it cannot hold for every function: {trial.reason}")
            return self._rearranged(stated, setting) or (unknown if setting.rewrites else EQUATION)
        trial = particular if particular and trial.outcome == "apart" else trial
        if trial.outcome != "fails":
            is_clash = trial.outcome == "clashes" and stated.text != "!="
            finding = clash(trial, scope, setting) if is_clash else Finding("unchecked", trial.reason)
            context = replace(scope.softened(FRESH), assumptions=()) if trial.reading.works else scope.softened(FRESH)
            if context != scope.context and (afresh := put_to_test(stated, context)).outcome == "holds":
                self.scope.context = replace(self.scope.context, declarations=context.declarations)
                return self._confirmed(afresh)
            return finding
        finding = failure(trial, scope, setting)
        if finding is EQUATION and (rearranged := self._rearranged(stated, setting)):
            return rearranged
        if particular and particular.outcome != "fails" and finding.verdict == "wrong" and not finding.suggestion:
            return Finding("unchecked", "it fails in general, and could not be tested under the equations before it")
        if particular and particular.outcome == "fails" and finding.verdict != "wrong":
            used = particular.reading.run.used
            is_near = all(scope.is_recent(each, 2) for each in used if each in scope.bindings.values())
            if is_near and stated.text == "=" and (used.keys() != trial.reading.run.used.keys() or setting.rewrites):
                found = failure(particular, scope, setting)
                return found if found.verdict == "wrong" else finding
        return finding

    def _may_stand_alone(self, stated: Syntax) -> bool:
        """Whether to try the link without its definitions first: that is quicker, and safe if nothing looks inside them."""
        context, labels = self.local.context, Survey([stated], Context()).labels
        looks_inside = any(
            each.kind in ("derivative", "nabla", "prime", "index") or each.text in ("lim", "int", "E_bb", "E", "Var", "Cov", "d")
            for each in stated.nodes
        )
        is_shared = all(name in side.names for side in stated.parts for name in stated.names & context.definitions.keys())
        has_context = bool(labels & context.definitions.keys()) or any(labels & each.names for each in context.assumptions)
        return has_context and is_shared and not looks_inside

    def _bound(self, stated: Syntax) -> bool:
        return not (self.local.bindings | self.local.shelved).keys().isdisjoint(Survey([stated], self.local.context).labels)

    def _premises(self, stated: Syntax) -> list[Premise]:
        """The equations about the symbols of this one, latest first."""
        ours = _symbols(stated, self.local.particular)
        has_derivative = any(each.kind in ("derivative", "nabla") for each in stated.nodes)
        return [
            premise
            for premise in reversed(self.local.premises)
            if (theirs := _symbols(premise.relation, self.local.particular)) & ours
            and len(theirs - ours) <= (len(theirs) > 2)
            and not (has_derivative and premise.relation.parts[1].text == "0" and stated.parts[1].text != "0")
        ]

    def _in_particular(self, stated: Syntax) -> Trial | None:
        """The link under the values and the equations stated before: all of them, or the latest."""
        premises = [premise.relation for premise in self._premises(stated)[:3]]
        attempts = [()] * self._bound(stated) + [premises] * bool(premises) + [premises[:1]] * (len(premises) > 1)
        trial = None
        for chosen in attempts:
            trial = put_to_test(stated, self.local.context if chosen and not self._bound(stated) else self.local.particular, chosen)
            if trial.outcome == "holds" or (chosen and trial.outcome == "fails"):
                break
        return trial

    def _rearranged(self, stated: Syntax, setting: Setting) -> Finding | None:
        """An equation in the same symbols as the one just before is checked against it."""
        scope = self.local
        premise = scope.premises[-1] if scope.premises else None
        if not premise or scope.time - premise.time > 1 or "=" != stated.text or premise.relation.text != "=":
            return None
        ours, theirs = (_symbols(each, scope.context) for each in (stated, premise.relation))
        if ours != theirs or not ours:
            return None
        trial = put_to_test(stated, scope.context, [premise.relation])
        if trial.outcome == "holds":
            return self._confirmed(trial, f"given the equation on line {premise.origin.line}, ")
        is_drawn = self.statement.lead == r"\implies" or "rearranged" in setting.cues
        is_system = premise.relation.parts[1].kind == stated.parts[1].kind == "number" and len(ours) > 1
        if trial.outcome != "fails" or trial.reading.run.doubts or setting.cues & {"denied", "approximate"}:
            return None
        if not is_drawn and (is_system or len(ours) < 3 or "assumed" in setting.cues or not setting.display):
            return None
        edit = mend(trial.claim, trial.reading.facts, side="right")
        if edit is None or trial.evidence.sometimes:
            return None
        return refuted(trial, f"it does not follow from line {premise.origin.line}: {edit.sentence}", latex(edit.formula))

    def _confirmed(self, trial: Trial, condition: str = "") -> Finding:
        used = tuple(trial.reading.run.used)
        for scope in (self.scope, self.local):
            scope.confirm(used, trial.reading.run.declared)
            scope.remember(trial.reading.shapes)
        if trial.is_proved:
            return Finding("proved", condition + "both sides have the same normal form", used=used)
        return Finding("tested", condition + trial.reason, used=used)


def _symbols(syntax: Syntax, context: Context) -> set[str]:
    survey = Survey([syntax], context)
    return set(survey.mentions) - context.definitions.keys() - survey.running - survey.sizes - {"T", "I"}


def _objectives(left: Syntax, right: Syntax) -> tuple[Syntax, Syntax] | None:
    """The f and g of argmin_w f = argmin_w g, which holds if they are equal, and may hold if they are not."""
    if left.kind == right.kind == "big" and left.parts[:2] == right.parts[:2] and left.text == right.text:
        if left.text == "arg":
            return _objectives(left.parts[2], right.parts[2]) or (left.parts[2], right.parts[2])
        if left.text in _OPTIMA and set(binds(left)).isdisjoint(subscripts(left.parts[2]) & INDEX_LETTERS):
            return left.parts[2], right.parts[2]
    return None


def _is_a_name(side: Syntax) -> bool:
    return side.kind == "name"


def _is_update(left: Syntax, right: Syntax) -> bool:
    """w = w - ηg, or m_t = βm_{t-1} + g_t."""
    terms = right.parts if right.kind == "sum" else (right,)
    is_sum = right.kind == "sum" or any(each.text == left.text and each.parts != left.parts for each in right.nodes)
    return left.kind == "name" and is_sum and any(left.text in term.names for term in terms)


def _is_open_ended(side: Syntax) -> bool:
    """It ends in O(h²), a constant that is not given, or dots."""
    for term in side.parts[1:] if side.kind == "sum" else ():
        term = term.parts[0] if term.kind == "negative" else term
        head = core(term.parts[0] if term.kind == "product" else term)
        is_order = head.text in ("O", "o") and term.kind == "product" and core(term.parts[1]).is_bracket("(")
        if is_order or head.text in _UNSPECIFIED:
            return True
    return (side.kind == "sum" and side.parts[-1].is_sign("...")) or bare(side).text in _UNSPECIFIED

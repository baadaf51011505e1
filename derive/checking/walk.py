"""Go through the formulas of a document in order, each with the scope that the text has built up to it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise, takewhile

from derive.checking.claim import Claim
from derive.checking.context import surroundings
from derive.checking.context.declaring import (
    bring_forward,
    declare_dependence,
    declare_norm,
    describe,
    describe_capitals,
    subjects_of,
)
from derive.checking.context.prose import cues, description_of, matrices_meant, norm_named, variables_of
from derive.checking.context.randomness import note_words
from derive.checking.context.scope import HEADING, PROSE, Scope
from derive.checking.finding import Finding, Setting
from derive.checking.links import Chain
from derive.documents import Document, Heading, Hint, Math, Position, Prose
from derive.errors import DeriveError, NotationError
from derive.latex.parsing.statements import Statement, statements
from derive.latex.read import pointing_into
from derive.latex.syntax import Syntax, core

DEFECT = "derive failed on this formula, which is a defect in derive"
_IGNORED = Finding("unchecked", "ignored at the author's request")
_BARS = r"\\\||\\[lr]?Vert|\|\||‖"
_LONE_NORM = re.compile(rf"\s*(\\left)?({_BARS}|\\norm)[^|_=<>]{{,20}}({_BARS}|\}})\s*")  # as in "let ‖·‖ be ..."
_SIGNS = {"<=": r"\leq", ">=": r"\geq", "!=": r"\neq"}


class Walk:
    """One pass over a document that checks its formulas. With `insisted`, each is taken to be asserted."""

    def __init__(self, document: Document, given: str | Iterable[str], insisted: bool = False) -> None:
        self.pieces, self.insisted = document.pieces, insisted
        self.formulas = {index: piece for index, piece in enumerate(self.pieces) if isinstance(piece, Math)}
        self.scope = Scope()
        self.parsed: dict[int, list[Statement]] = {}
        self.acronyms: set[str] = set()  # such as MSE, which is one name once it has stood on a left side
        self.last: Syntax | None = None  # the side that the last display ended with
        for latex in [given] if isinstance(given, str) else given:
            with pointing_into(latex):
                self.scope.give(latex)

    def claims(self) -> Iterator[Claim]:
        hints: set[str] = set()  # for the next formula
        characters = 0  # of prose that has not yet counted as a display
        for index, piece in enumerate(self.pieces):
            match piece:
                case Heading():
                    self.scope.advance(HEADING)
                case Prose(text):
                    displays, characters = divmod(characters + len(text), PROSE)
                    self.scope.advance(displays)
                case Hint("given"):
                    self._give(piece)
                case Hint(kind):
                    hints.add(kind)
                case Math():
                    found = list(self._formula(index, hints))
                    yield from _as_intended(found) if "wrong" in hints else found
                    if found or piece.display:
                        hints.clear()

    def _give(self, hint: Hint) -> None:
        try:
            self.scope.give(hint.text, hint.position)
        except NotationError as error:
            place = f"{hint.position.file}:{hint.position.line}"
            raise DeriveError(f"{place}: the hint cannot be read: {error.reason}") from error

    def _statements(self, index: int) -> list[Statement]:
        if index not in self.parsed:
            math = self.formulas[index]
            if math.problem:
                raise NotationError(math.problem)
            self.parsed[index] = statements(math.source, self.acronyms)
            names = (name for statement in self.parsed[index] for name in statement.sides[0].names)
            self.acronyms.update(name for name in names if name.isupper() and len(name) > 2)
        return self.parsed[index]

    def _formula(self, index: int, hints: set[str]) -> Iterator[Claim]:
        math = self.formulas[index]
        self.scope.advance(math.display)
        if _LONE_NORM.fullmatch(math.source) and (norm := norm_named(self.pieces, index)) is not None:
            declare_norm(self.scope, norm)
        try:
            found = self._statements(index)
        except NotationError as error:
            whole = (0, len(math.source))
            yield Claim.at(math, whole, lhs=math.written()[:200], rhs="", verdict="unchecked", reason=error.reason)
            return
        if math.display and found:
            found[0], self.last = _continued(math, found[0], self.last), found[-1].sides[-1]
        self.scope.mention(side for statement in found for side in statement.sides)
        for k, statement in enumerate(found):
            if statement.relations:
                findings = self._findings(index, k, hints)
                yield from (_claim(math, statement, link, finding) for link, finding in enumerate(findings))
        self._describe(self.scope, index)

    def _findings(self, index: int, k: int, hints: set[str]) -> list[Finding]:
        """Judge the k-th statement of a formula. An internal error gives `unchecked`, so that the report survives."""
        count = len(self.parsed[index][k].relations)
        if "ignore" in hints:
            return [_IGNORED] * count
        try:
            return self._chain(index, k, marked="wrong" in hints).findings()
        except DeriveError as error:
            return [Finding("unchecked", str(error))] * count
        except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
            return [Finding("unchecked", f"{DEFECT} ({type(error).__name__})")] * count

    def _chain(self, index: int, k: int, marked: bool) -> Chain:
        """Build the chain of the k-th statement of a formula, with the conditions and definitions after it in scope."""
        math, found = self.formulas[index], self.parsed[index]
        statement, origin = found[k], math.position(found[k].span[0])
        qualified = takewhile(lambda pair: surroundings.qualifies(math, *pair), pairwise(found[k:]))
        conditions = [after for _, after in qualified]
        local = self.scope.copy()
        for condition in conditions:
            bring_forward(local, condition, origin, statement)
        self._read_rest_of_sentence(local, index, statement)
        if matrices := matrices_meant(self.pieces, index):
            describe_capitals(local, statement, matrices)
        if _has_only_plain_norms(statement) and (norm := norm_named(self.pieces, index)) is not None:
            declare_norm(local, norm)

        prose = surroundings.words_near(self.pieces, index)
        setting = Setting(math.display, self.insisted or marked, marked, cues(self.pieces, index), prose)
        if matrices and matrices.unread:  # as in "for commuting matrices"
            setting = replace(setting, cues=setting.cues | {"assumed"})
        is_passing = marked or surroundings.is_one_case(conditions)
        if k > 0 and surroundings.qualifies(math, found[k - 1], statement):
            setting = replace(setting, cues=setting.cues | {"assumed"}, insisted=False, marked=False)
            is_passing |= surroundings.is_guard(statement)
            local.premises = []  # a condition does not follow from the statement that it qualifies
        if statement.lead == r"\implies":
            setting = replace(setting, cues=setting.cues | {"rearranged"})
        new_rows = frozenset(link for link in range(len(statement.relations)) if _starts_a_row(math, statement, link))
        return Chain(statement, self.scope, local, setting, origin, new_rows, learns=not is_passing)

    def _read_rest_of_sentence(self, local: Scope, index: int, about: Statement) -> None:
        """Record what the rest of a formula's sentence says. Of two descriptions of a name, the nearer one wins."""
        rest = list(surroundings.rest_of_sentence(self.pieces, index))
        for later, is_clause in rest:
            for statement in self._statements(later):
                if is_clause or r"\in" in statement.relations:
                    bring_forward(local, statement, self.formulas[later].position(), about)
        for later, _ in reversed(rest):
            self._describe(local, later)

    def _describe(self, scope: Scope, index: int) -> None:
        """Apply the words around an inline formula to the names that it introduces."""
        found = self.parsed[index]
        if self.formulas[index].display or not (subjects := subjects_of(found)):
            return
        description = description_of(self.pieces, index)
        note_words(scope, subjects, self.pieces[max(0, index - 1)], description)
        if description.kind or description.qualities or any(r"\in" in statement.relations for statement in found):
            for subject in subjects:
                describe(scope, subject, description)
        if variables := variables_of(self.pieces, index):
            for subject in subjects:
                declare_dependence(scope, subject, variables)


def _has_only_plain_norms(statement: Statement) -> bool:
    """Whether the statement has norms and none has a subscript. If one has, the prose may be about that one."""
    nodes = [each for side in statement.sides for each in side.nodes]
    has_a_subscript = any(each.kind == "index" and core(each).is_bracket("‖") for each in nodes)
    return any(each.is_bracket("‖") for each in nodes) and not has_a_subscript


def _as_intended(claims: list[Claim]) -> list[Claim]:
    """Mark the refuted links of a formula with a `wrong` hint as intended, or all its links if none is refuted."""
    is_refuted = any(claim.verdict == "wrong" for claim in claims)
    return [replace(claim, intended=claim.verdict == "wrong" or not is_refuted) for claim in claims]


def _continued(math: Math, first: Statement, last: Syntax | None) -> Statement:
    """If a display starts with a relation such as =, use the last side of the previous display as its left side."""
    start = first.span[0]
    if last and first.relations and math.source[start:].lstrip("& ").startswith(first.relations[0]):
        return replace(first, sides=(replace(last, span=(start, start)), *first.sides[1:]))
    return first


def _starts_a_row(math: Math, statement: Statement, link: int) -> bool:
    left, right = statement.sides[link : link + 2]
    return "\\\\" in math.source[left.span[1] : right.span[0]] or left.span[0] == left.span[1]


def _claim(math: Math, statement: Statement, link: int, finding: Finding) -> Claim:
    left, right = statement.sides[link : link + 2]
    gap = math.source[left.span[1] : right.span[0]]
    start = left.span[1] + gap.rfind("\\\\") + 2 if "\\\\" in gap else left.span[0]
    relation = _SIGNS.get(statement.relations[link], statement.relations[link])
    return Claim.at(
        math,
        (start, right.span[1]),
        right.span,
        lhs=math.written(*left.span) if left.span[1] > left.span[0] else "",
        rhs=math.written(*right.span),
        relation=relation,
        latex=f"{math.source[slice(*left.span)]} {relation} {math.source[slice(*right.span)]}",
        verdict=finding.verdict,
        reason=finding.reason,
        counterexample=finding.counterexample,
        suggestion=finding.suggestion,
        using=tuple((each.head.text, each.origin) for each in finding.used if isinstance(each.origin, Position)),
    )

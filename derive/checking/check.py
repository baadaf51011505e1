"""Check documents: walk their formulas in order, with the scope that the text has built up to each."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise, takewhile

from derive.checking import surroundings
from derive.checking.finding import Finding, Setting
from derive.checking.links import Chain
from derive.checking.prose import cues, describe
from derive.checking.report import Claim, Report
from derive.checking.scope import HEADING, PROSE, Scope
from derive.documents import (
    Document,
    Heading,
    Hint,
    Math,
    Piece,
    Position,
    Prose,
    read_documents,
    read_formula,
    read_text,
)
from derive.errors import DeriveError, NotationError
from derive.latex.context import listed, signature
from derive.latex.read import pointing_into
from derive.latex.statements import Statement, statements
from derive.latex.syntax import Syntax

DEFECT = "derive failed on this formula, which is a defect in derive"
_IGNORED = Finding("unchecked", "ignored at the author's request")
_SIGNS = {"<=": r"\leq", ">=": r"\geq", "!=": r"\neq"}


def check(*paths: str | os.PathLike[str], given: str | Iterable[str] = ()) -> Report:
    """Check files and folders. `given` holds declarations and premises, in LaTeX, for each of them."""
    return Report(tuple(claim for document in read_documents(paths) for claim in _Walk(document, given).claims()))


def check_text(text: str, given: str | Iterable[str] = (), kind: str = "markdown") -> Report:
    """Check a document held in a string. `kind` is markdown, latex, notebook, rst or text."""
    return Report(tuple(_Walk(read_text(text, kind), given).claims()))


def check_formula(latex: str, given: str | Iterable[str] = ()) -> Report:
    """Check one formula, which is taken to be asserted."""
    return Report(tuple(_Walk(read_formula(latex), given, insisted=True).claims()))


class _Walk:
    def __init__(self, document: Document, given: str | Iterable[str], insisted: bool = False) -> None:
        self.pieces: Sequence[Piece] = document.pieces
        self.scope, self.insisted = Scope(), insisted
        self.parsed = cache(self._parse)
        self.words: set[str] = set()
        self.read = 0  # characters of prose that have not yet counted as a display
        self.last: Syntax | None = None  # the side that the last display ended with
        for latex in [given] if isinstance(given, str) else given:
            with pointing_into(latex):
                self.scope.give(latex)

    def math(self, index: int) -> Math:
        piece = self.pieces[index]
        assert isinstance(piece, Math)
        return piece

    def claims(self) -> Iterator[Claim]:
        marks: set[str] = set()
        for index, piece in enumerate(self.pieces):
            if isinstance(piece, Heading):
                self.scope.advance(HEADING)
            elif isinstance(piece, Prose):
                displays, self.read = divmod(self.read + len(piece.text), PROSE)
                self.scope.advance(displays)
            elif isinstance(piece, Hint) and piece.kind == "given":
                self._give(piece)
            elif isinstance(piece, Hint):
                marks.add(piece.kind)
            elif isinstance(piece, Math):
                found = list(self._formula(index, piece, marks))
                if "wrong" in marks:
                    is_refuted = any(claim.verdict == "wrong" for claim in found)
                    found = [replace(claim, intended=claim.verdict == "wrong" or not is_refuted) for claim in found]
                marks = set() if found or piece.display else marks
                yield from found

    def _give(self, hint: Hint) -> None:
        try:
            self.scope.give(hint.text, hint.position)
        except NotationError as error:
            raise DeriveError(
                f"{hint.position.file}:{hint.position.line}: the hint cannot be read: {error.reason}"
            ) from error

    def _parse(self, index: int) -> list[Statement]:
        math = self.math(index)
        if math.problem:
            raise NotationError(math.problem)
        found = statements(math.source, self.words)
        self.words |= {
            name for statement in found for name in statement.sides[0].names if name.isupper() and len(name) > 2
        }
        return found

    def _formula(self, index: int, math: Math, marks: set[str]) -> Iterator[Claim]:
        self.scope.advance(math.display)
        try:
            found = self.parsed(index)
        except NotationError as error:
            whole = (0, len(math.source))
            yield Claim.at(math, whole, lhs=math.written()[:200], rhs="", verdict="unchecked", reason=error.reason)
            return
        found = self._continued(math, found)
        self.scope.mention(side for statement in found for side in statement.sides)
        if "ignore" not in marks and not any(statement.relations for statement in found):
            self._describe(self.scope, index, found)
            return
        insisted, prose = self.insisted or "wrong" in marks, surroundings.words_near(self.pieces, index)
        setting = Setting(
            False, insisted, math.display, cues(self.pieces, index) | ({"marked"} if "wrong" in marks else set()), prose
        )
        for k, statement in enumerate(found):
            findings: Iterable[Finding] = [_IGNORED] * len(statement.relations)
            if statement.relations and "ignore" not in marks:
                findings = self._findings(index, found, k, setting)
            yield from (_claim(math, statement, link, finding) for link, finding in enumerate(findings))
        self._describe(self.scope, index, found)

    def _continued(self, math: Math, found: list[Statement]) -> list[Statement]:
        """A display that starts with = goes on from the one before."""
        if math.display and found:
            first, start = found[0], found[0].span[0]
            if self.last and first.relations and math.source[start:].lstrip("& ").startswith(first.relations[0]):
                found = [replace(first, sides=(replace(self.last, span=(start, start)), *first.sides[1:])), *found[1:]]
            self.last = found[-1].sides[-1]
        return found

    def _findings(self, index: int, found: list[Statement], k: int, setting: Setting) -> list[Finding]:
        """A defect that one formula brings out must not cost the author the report on all the others."""
        try:
            return list(self._chain(index, found, k, setting).findings())
        except (DeriveError, ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
            reason = str(error) if isinstance(error, DeriveError) else f"{DEFECT} ({type(error).__name__})"
            return [Finding("unchecked", reason)] * len(found[k].relations)

    def _chain(self, index: int, found: list[Statement], k: int, setting: Setting) -> Chain:
        """A statement, with the conditions and definitions that follow it brought forward."""
        math, statement, local = self.math(index), found[k], self.scope.copy()
        origin, learns = math.position(statement.span[0]), "marked" not in setting.cues
        pairs = takewhile(lambda pair: surroundings.qualifies(math, *pair), pairwise(found[k:]))
        conditions = [after for _, after in pairs]
        for condition in conditions:
            surroundings.bring_forward(local, condition, origin, statement)
        for later, is_clause in surroundings.rest_of_sentence(self.pieces, index):
            for each in self.parsed(later):
                if is_clause or r"\in" in each.relations:
                    surroundings.bring_forward(local, each, self.math(later).position(), statement)
            self._describe(local, later, self.parsed(later))
        if k > 0 and surroundings.qualifies(math, found[k - 1], statement):
            setting = replace(setting, cues=setting.cues - {"marked"} | {"assumed"}, insisted=False)
            learns &= not surroundings.is_guard(statement)
        if statement.lead == r"\implies":
            setting = replace(setting, cues=setting.cues | {"rearranged"})
        new_rows = frozenset(link for link in range(len(statement.relations)) if _starts_a_row(math, statement, link))
        return Chain(
            statement, self.scope, local, setting, origin, new_rows, learns and not surroundings.is_one_case(conditions)
        )

    def _describe(self, scope: Scope, index: int, found: list[Statement]) -> None:
        """Apply the words around an inline formula to the names that it introduces."""
        subjects = [subject for statement in found for subject in listed(statement.sides[0])]
        subjects += [
            side for statement in found if statement.relations[:1] in ((">",), (">=",)) for side in statement.sides[1:]
        ]
        subjects = [subject for subject in subjects if subject.kind == "name" or signature(subject)]
        if subjects and not self.math(index).display:
            description = describe(self.pieces, index)
            if description.kind or description.qualities or any(r"\in" in statement.relations for statement in found):
                for subject in subjects:
                    scope.describe(subject, description)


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

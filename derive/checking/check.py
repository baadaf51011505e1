"""Check documents: walk their formulas in order, with the scope that the text has built up to each."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from derive.checking.assertion import Finding, Setting
from derive.checking.links import Chain
from derive.checking.prose import cues, describe
from derive.checking.report import Claim, Report
from derive.checking.scope import HEADING, PROSE, Scope
from derive.documents import Document, Heading, Hint, Math, Piece, Position, Prose
from derive.documents import find_documents, read_document, read_formula, read_text
from derive.errors import DeriveError, NotationError
from derive.latex.context import listed, signature
from derive.latex.read import pointing_into
from derive.latex.search import Search
from derive.latex.statements import Statement, statements
from derive.latex.syntax import Syntax

_CONDITION = re.compile(r"\b(if|for|when|whenever|provided|given|s\.t|subject to|such that|assuming)\b|\\forall|若|如果")
_SIGNS = {"<=": r"\leq", ">=": r"\geq", "!=": r"\neq"}
_NEARBY = 12  # pieces


def check(*paths: str | os.PathLike[str], given: str | Iterable[str] = ()) -> Report:
    """Check files and folders. `given` holds declarations and premises, in LaTeX, for each of them."""
    documents = map(read_document, find_documents(paths))
    return Report(tuple(claim for document in documents for claim in _Walk(document, given).claims()))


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
            raise DeriveError(f"{hint.position.file}:{hint.position.line}: the hint cannot be read: {error.reason}") from error

    def _parse(self, index: int) -> list[Statement]:
        math = self.pieces[index]
        assert isinstance(math, Math)
        if math.problem:
            raise NotationError(math.problem)
        found = statements(math.source, self.words)
        self.words |= {name for statement in found for name in statement.sides[0].names if name.isupper() and len(name) > 2}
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
        prose = " ".join(p.text for p in self.pieces[max(0, index - _NEARBY) : index + _NEARBY] if isinstance(p, Prose))
        setting = Setting(False, self.insisted or "wrong" in marks, math.display, cues(self.pieces, index), prose)
        trailing = self._trailing(index)
        for k, statement in enumerate(found):
            if not statement.relations:
                continue
            if "ignore" in marks:
                findings: Iterable[Finding] = [Finding("unchecked", "ignored at the author's request")] * len(statement.relations)
            else:
                findings = self._chain(math, found, k, setting, trailing, learns="wrong" not in marks).findings()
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

    def _chain(
        self, math: Math, found: list[Statement], k: int, setting: Setting, trailing: list[int], learns: bool
    ) -> Chain:
        """A statement, with the conditions and definitions that follow it brought forward."""
        statement, local, origin = found[k], self.scope.copy(), math.position(found[k].span[0])
        is_condition = k > 0 and _is_condition(math, found[k - 1], statement)
        following: list[Statement] = []
        for before, after in zip(found[k:], found[k + 1 :], strict=False):
            if not _is_condition(math, before, after):
                break
            following.append(after)
        for index in trailing:
            self._describe(local, index, self.parsed(index))
        for later in [*following, *(each for index in trailing for each in self.parsed(index))]:
            _suppose(local, later, origin, statement)
        is_case = any(_CONDITION.search(later.lead) and later.relations[:1] != (r"\in",) for later in following[:1])
        is_case &= not any(later.sides[-1].is_bracket(",") for later in following)
        if is_condition:
            setting = replace(setting, cues=setting.cues | {"assumed"}, insisted=False)
        gaps = [math.source[a.span[1] : b.span[0]] for a, b in zip(statement.sides, statement.sides[1:], strict=False)]
        new_rows = frozenset(link for link, gap in enumerate(gaps) if "\\\\" in gap or not statement.sides[link].span[1] - statement.sides[link].span[0])
        is_kept = learns and not is_case and not (is_condition and _CONDITION.search(statement.lead))
        return Chain(statement, self.scope, local, setting, origin, new_rows, is_kept)

    def _trailing(self, index: int) -> list[int]:
        """The formulas in the rest of the sentence, such as those after "where"."""
        found: list[int] = []
        for later, piece in enumerate(self.pieces[index + 1 : index + 2 * _NEARBY], index + 1):
            if isinstance(piece, Prose):
                is_first = later == index + 1
                opens = re.match(r"[\s,，]*([Ww]here|with|for|if|when|[Ii]n which|Here|provided|assuming|wobei|où|donde|где)\b|[\s,，]*其中", piece.text)
                if (is_first and not opens) or re.search(r"[.。!?](\s|$)", piece.text[is_first:]):
                    break
            elif isinstance(piece, Math) and later > index + 1 and not piece.problem and len(piece.source) < 2000:
                found.append(later)
                if piece.display:
                    break
            else:
                break
        return found

    def _describe(self, scope: Scope, index: int, found: list[Statement]) -> None:
        """Apply the words around an inline formula to the names that it introduces."""
        math = self.pieces[index]
        subjects = [subject for statement in found for subject in listed(statement.sides[0])]
        subjects += [side for statement in found if statement.relations[:1] in ((">",), (">=",)) for side in statement.sides[1:]]
        subjects = [subject for subject in subjects if subject.kind == "name" or signature(subject)]
        if subjects and isinstance(math, Math) and not math.display:
            description = describe(self.pieces, index)
            if description.kind or description.qualities or any(r"\in" in statement.relations for statement in found):
                for subject in subjects:
                    scope.describe(subject, description)


def _is_condition(math: Math, before: Statement, statement: Statement) -> bool:
    """It qualifies the statement before: it follows on the same row, or after a word such as "where"."""
    is_same_row = "\\\\" not in math.source[before.span[1] : statement.span[0]]
    is_small = all(len(side.nodes) <= 3 or side.is_bracket(",") for side in statement.sides)
    is_bound = statement.relations[:1] != ("=",) or is_small
    return bool(re.search(r"where|with|其中", statement.lead) or _CONDITION.search(statement.lead)) or (
        is_same_row and is_bound and statement.lead != r"\implies"
    )


def _suppose(scope: Scope, statement: Statement, origin: Position, about: Statement) -> None:
    if not statement.relations or any(side.kind == "error" for side in statement.sides) or scope.declare(statement):
        return
    definition = scope.context.read_definition(*statement.sides[:2], origin)
    if definition and statement.relations[0] in ("=", ":="):
        if definition.head.text != about.sides[0].text and not Search([definition.body], scope.context).best.failure:
            scope.define(definition)
        return
    for left, relation, right in zip(statement.sides, statement.relations, statement.sides[1:], strict=False):
        if relation in ("=", "<", "<=", ">", ">=", "!="):
            scope.suppose(left, relation, right, origin)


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

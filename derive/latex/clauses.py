"""Group the statements of a loss into clauses: each with what qualifies it, as "for t = 2, ..., T" does.

The words and signs between statements count too, since they can make a statement conditional or a constraint.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from derive.errors import NotationError
from derive.latex.ellipsis import has_dots, is_dots
from derive.latex.loss_text import Draft
from derive.latex.parsing.tokens import Token, tokenize
from derive.latex.parsing.vocabulary import ROW
from derive.latex.statements import Statement
from derive.latex.syntax import (
    EMPTY,
    INDEX_LETTERS,
    ONE,
    Syntax,
    binds,
    factors,
    node,
    one,
    rewritten,
    spellings,
    subscripts,
    terms,
    unbound,
)

_SUBJECT_TO = re.compile(r"\b(s\. ?t\b|subject|such that|constrain)", re.IGNORECASE)
_WHERE = re.compile(r"\b(where|with|here)\b", re.IGNORECASE)
_CONDITIONAL = re.compile(r"\b(if|when|whenever)\b", re.IGNORECASE)
_QUANTIFYING = re.compile(r"\bfor\b|\\forall", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\b(or|otherwise|else|unless|except|some)\b|\\exists|\\implies", re.IGNORECASE)
_RESTRICTING = re.compile(
    r"positiv|negativ|symmetric|definite|diagonal|triangular|ortho|invertible|stochastic|simplex|\bunit\b|normali[sz]ed"
    r"|integer|binary|sparse|\brank\b|creasing|monoton|ordered|sorted|bounded|\bsums? to|\bfixed\b",
    re.IGNORECASE,
)


@dataclass
class Clause:
    statement: Statement
    is_constraint: bool = False  # it follows "subject to"
    qualifiers: list[Syntax] = field(default_factory=list)  # index letters, their ranges, and conditions

    @property
    def whole(self) -> Syntax:
        return node("row", *self.statement.sides)


@dataclass(frozen=True)
class _Placed:
    """A statement, with what the text before it says about it."""

    statement: Statement
    sentence: int  # counts semicolons, line breaks, "where" and "subject to"
    words: str
    is_constraint: bool


def clauses(draft: Draft) -> list[Clause]:
    """The loss itself, and then its further statements, apart from those that only qualify another."""
    found = [Clause(Statement(draft.forms, ()))]
    sentences, letters = [0], index_letters(draft)
    waiting: list[Syntax] = []  # qualifiers that stand before their statement
    open_from = 0  # the first clause that no qualifier has followed yet
    placed = list(_placed(draft))

    def qualifies(each: _Placed) -> bool:
        return _is_about_indices(each, letters) or (len(found) > 1 and _is_condition(each, found[-1], letters))

    for (sentence, is_qualifier), run in groupby(placed, lambda each: (each.sentence, qualifies(each))):
        if not is_qualifier:
            for each in run:
                if len(found) > 1 and _CONDITIONAL.search(each.words):
                    raise each.statement.sides[0].error(r"write a definition that has a condition with \begin{cases}")
                found.append(Clause(each.statement, each.is_constraint, waiting))
                sentences.append(sentence)
            waiting = []
            continue
        members = list(run)
        qualifiers = list(_qualifiers([item for each in members for item in _items(each.statement, letters)], letters))
        later = placed[placed.index(members[-1]) + 1 :]
        if sentence != sentences[-1] and later and later[0].sentence == sentence:
            waiting = qualifiers
        else:
            earlier = [found[k] for k in range(open_from, len(found)) if sentences[k] == sentences[-1]]
            _attach(qualifiers, earlier or found[-1:], found, letters)
            open_from = len(found)
    return found


def index_letters(draft: Draft) -> set[str]:
    """The letters in the subscripts of names, unless they have a value, as the τ of ρ_τ and the n of I_n have."""
    whole = node("row", *draft.forms, *(side for statement in draft.statements for side in statement.sides))
    running = {letter for each in whole.nodes if each.kind == "big" for letter in binds(each)}
    bodies = [each.sides[-1] for each in draft.statements if each.sides[0].text not in INDEX_LETTERS]
    stated = [body for body in bodies if not body.is_letter]
    values = _values(node("row", *draft.forms)) | (_values(node("row", *stated)) - running)
    letters = {letter for each in whole.nodes if each.kind == "name" for letter in subscripts(each)} | running
    return letters - values - {parameter.text for parameter in draft.parameters}


def _values(syntax: Syntax) -> set[str]:
    """The letters that stand outside subscripts, and that no sum binds."""
    unindexed = rewritten(syntax, lambda each: EMPTY if each.kind == "name" and each.parts else None)
    return {each.text for each in unbound(unindexed)}


def _placed(draft: Draft) -> Iterator[_Placed]:
    """The further statements. Words that would change the loss, and that cannot be read, are an error."""
    tokens = tokenize(draft.source)
    end, sentence, is_constraint = max(part.span[1] for part in (*draft.listed, *draft.forms)), 0, False
    for statement in (part for whole in draft.statements for part in _parted(whole)):
        if statement.span[1] < end:  # it stands in the list of parameters
            yield _Placed(statement, -1, "", False)
            continue
        between = [token for token in tokens if end <= token.start < statement.span[0]]
        words = " ".join([*(token.text for token in between), statement.lead])
        _refuse_unread(words, between or tokens[-1:])
        is_new = _SUBJECT_TO.search(words) or _WHERE.search(words)
        is_constraint = bool(_SUBJECT_TO.search(words)) if is_new else is_constraint
        sentence += bool(is_new) or any(token.text in (";", "\n", ROW) for token in between)
        yield _Placed(statement, sentence, words, is_constraint)
        end = statement.span[1]
    if rest := [token for token in tokens if token.start >= end and token.kind in ("text", "word")]:
        _refuse_unread(" ".join(token.text for token in rest), rest, _SUBJECT_TO)


def _parted(statement: Statement) -> list[Statement]:
    """In ∀j > 1: w_j ≥ 0, the colon parts two statements."""
    sides, relations = statement.sides, statement.relations
    if ":" not in relations[:-1] or not _QUANTIFYING.search(statement.lead):
        return [statement]
    k = relations.index(":")
    return [Statement(sides[: k + 1], relations[:k], statement.lead), Statement(sides[k + 1 :], relations[k + 1 :])]


def _refuse_unread(words: str, tokens: Sequence[Token], *further: re.Pattern[str]) -> None:
    span = (tokens[0].start, tokens[-1].end)
    if found := _ALTERNATIVE.search(words):
        reason = rf'"{found[0]}" cannot be read: all statements hold at once; write alternatives with \begin{{cases}}'
        raise NotationError(reason, span)
    if any(pattern.search(words) for pattern in (_RESTRICTING, *further)):
        raise NotationError(r"these words may restrict the loss; write them as a formula, or as a % comment", span)


def _is_about_indices(placed: _Placed, letters: set[str]) -> bool:
    """∀j, j = 1, ..., M, i > j and j ∈ S are. An equation such as k = 3 is not, unless "for" or "if" leads to it."""
    statement = placed.statement
    whole = node("row", *statement.sides)
    if not statement.relations and (is_dots(whole) or (placed.words.endswith(",") and whole.parts[0].is_letter)):
        return True  # what a list has after its first comma
    subjects = [each for side in statement.sides[:2] for each in side.nodes if each.kind == "name"]
    if not subjects or subjects[0].text not in letters or not all(each.is_letter for each in subjects):
        return False
    is_equation = statement.relations == ("=",) and statement.sides[0].is_letter and not has_dots(whole.nodes)
    return not is_equation or _is_introduced(placed) or statement.sides[1].is_bracket(",")


def _is_introduced(placed: _Placed) -> bool:
    return bool(_CONDITIONAL.search(placed.words) or _QUANTIFYING.search(placed.words))


def _is_condition(placed: _Placed, previous: Clause, letters: set[str]) -> bool:
    """The x_t > 1 of "u_t ≥ 0 if x_t > 1"."""
    shared = free_indices(node("row", *placed.statement.sides)) & free_indices(previous.whole) & letters
    return bool(shared) and _is_introduced(placed)


def free_indices(syntax: Syntax) -> set[str]:
    """The letters in subscripts that no sum binds."""
    return subscripts(syntax) & {each.text for each in unbound(syntax)}


def _items(statement: Statement, letters: set[str]) -> Iterator[Syntax]:
    """The statement as the items that it would be under a sum."""
    sides, relations = statement.sides, statement.relations
    if not relations:
        yield from sides[0].parts if sides[0].is_bracket("(") else sides
    elif relations == ("=", ":"):
        yield from (node("relation", *sides[:2], text="="), Syntax("sign", "..."), sides[2])
    elif len(relations) == 1 and sides[1].is_bracket(","):
        yield from (node("relation", sides[0], sides[1].parts[0], text=relations[0]), *sides[1].parts[1:])
    elif relations == ("<=", "<=") and sides[1].text in letters and letters.isdisjoint(sides[0].names | sides[2].names):
        yield node("range", sides[1], sides[0], sides[2])
    else:
        yield from (node("relation", *sides[k : k + 2], text=relation) for k, relation in enumerate(relations))


def _qualifiers(items: Sequence[Syntax], letters: set[str]) -> Iterator[Syntax]:
    """Bare letters, conditions, and nodes of kind "range" that hold a letter and its two ends."""
    while items:
        item, items = items[0], items[1:]
        if item.kind != "relation":
            yield item
            continue
        subject, values = item.parts
        if item.text == "=":
            count = next((k for k, each in enumerate(items) if each.kind == "relation" or each.text in letters), None)
            more, items = items[:count], items[count:] if count is not None else ()
            values = node("bracket", *_spread(values), *more, text=r"\{")
        for each in subject.parts if subject.is_bracket(",") else [subject]:
            yield _qualifier(item, each, values)


def _spread(values: Syntax) -> Sequence[Syntax]:
    """1..n - 1 as three items."""
    leading, *shifts = terms(values)
    match factors(leading):
        case first, Syntax("sign", "...") as dots, *rest if rest:
            return first, dots, one("sum", [one("product", rest), *shifts])
    return [values]


def _qualifier(item: Syntax, subject: Syntax, values: Syntax) -> Syntax:
    match item.text, values:
        case r"\in", Syntax("bracket", "[", (last,)):
            return node("range", subject, ONE, last)
        case "=" | r"\in", Syntax("bracket", r"\{", (first, *between, last)) if has_dots(between):
            second = between[0]
            if not is_dots(second) and not (first.text.isdigit() and second.text == str(int(first.text) + 1)):
                raise values.error("a range of indices goes in steps of 1")
            return node("range", subject, first, last)
        case "=", Syntax(parts=(value,)):
            return node("relation", subject, value, text="=")
    return node("relation", subject, values, text=r"\in" if item.text == "=" else item.text)


def _attach(
    qualifiers: Sequence[Syntax], nearest: Sequence[Clause], others: Sequence[Clause], letters: set[str]
) -> None:
    """Give each qualifier to the nearest clauses that have its index, or else to the latest one that has."""
    for qualifier in qualifiers:
        own = {text for each in qualifier.nodes if each.kind == "name" for text in spellings(each)} & letters
        free = [clause for clause in nearest if own & free_indices(clause.whole)]
        mentioning = [clause for clause in others if own & subscripts(clause.whole)]
        if not mentioning:
            raise qualifier.error("this states nothing; a relation such as = or > is missing")
        for clause in free or mentioning[-1:]:
            clause.qualifiers = [*clause.qualifiers, qualifier]

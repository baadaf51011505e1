"""Group the statements of a loss into clauses: each with what qualifies it, as "for t = 2, ..., T" does.

The words and signs between statements count too, since they can make a statement conditional or a constraint.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from derive.errors import NotationError
from derive.latex.context import listed
from derive.latex.ellipsis import has_dots, is_dots, split_at_dots
from derive.latex.loss.loss_text import Draft
from derive.latex.parsing.statements import Statement
from derive.latex.parsing.tokens import Token, tokenize
from derive.latex.parsing.vocabulary import ROW
from derive.latex.syntax import (
    EMPTY,
    INDEX_LETTERS,
    ONE,
    Syntax,
    all_spellings,
    binds,
    node,
    rewritten,
    subscripts,
    unbound,
)

_SUBJECT_TO = re.compile(r"\b(s\. ?t\b|subject|such that|constrain)", re.IGNORECASE)
_WHERE = re.compile(r"\b(where|with|here)\b", re.IGNORECASE)
_CONDITIONAL = re.compile(r"\b(if|when|whenever)\b", re.IGNORECASE)
_QUANTIFYING = re.compile(r"\bfor\b|\\forall", re.IGNORECASE)
_REMARK = re.compile(r"(is|are|denotes?|being|represents?)\b", re.IGNORECASE)
_CONNECTING = {"where", "with", "here", "and", "subject", "to", "such", "that", "s", "t", "if", "when", "whenever"}
_CONNECTING |= {"for", "all", "each", "every", "any"}
_LOGICAL = (r"\exists", r"\implies")
_ALTERNATIVE = re.compile(r"\b(or|otherwise|else|unless|except|some)\b|\\exists|\\implies", re.IGNORECASE)
_RESTRICTING = re.compile(
    r"positiv|negativ|symmetric|definite|diagonal|triangular|ortho|invertible|stochastic|simplex|\bunit\b|normali[sz]ed"
    r"|integer|binary|sparse|\brank\b|creasing|monoton|ordered|sorted|bounded|\bsums? to|\bfixed\b",
    re.IGNORECASE,
)


@dataclass
class Clause:
    """A statement, with what the text around it says about it."""

    statement: Statement
    sentence: int = 0  # counts semicolons, line breaks, "where" and "subject to"
    words: str = ""  # those before it
    is_constraint: bool = False  # it follows "subject to"
    qualifiers: list[Syntax] = field(default_factory=list)  # index letters, their ranges, and conditions


def clauses(draft: Draft) -> list[Clause]:
    """Return the loss and its further statements, with each qualifier attached to the clauses that it restricts."""
    found = [Clause(Statement(draft.forms, ()))]
    letters = _index_letters(draft)
    waiting: list[Syntax] = []  # qualifiers that stand before their statement
    open_from = 0  # the first clause that no qualifier has followed yet
    placed = list(_placed(draft, letters))

    def qualifies(each: Clause) -> bool:
        return _is_about_indices(each, letters) or (len(found) > 1 and _is_condition(each, found[-1], letters))

    for (sentence, is_qualifier), run in groupby(placed, lambda each: (each.sentence, qualifies(each))):
        if not is_qualifier:
            for each in run:
                if len(found) > 1 and _CONDITIONAL.search(each.words):
                    raise each.statement.sides[0].error(r"write a definition that has a condition with \begin{cases}")
                each.qualifiers = waiting
                found.append(each)
            waiting = []
            continue
        members = list(run)
        qualifiers = list(_qualifiers([item for each in members for item in _items(each.statement, letters)], letters))
        later = placed[placed.index(members[-1]) + 1 :]
        if sentence != found[-1].sentence and later and later[0].sentence == sentence:
            waiting = qualifiers
        else:
            earlier = [each for each in found[open_from:] if each.sentence == found[-1].sentence]
            _attach(qualifiers, earlier or found[-1:], found, letters)
            open_from = len(found)
    return found


def _index_letters(draft: Draft) -> set[str]:
    """Return the letters that are indices: those in subscripts, unless they have a value, as the τ of ρ_τ has."""
    whole = node("row", *draft.forms, *(each.whole for each in draft.statements))
    running = {letter for each in whole.find("big") for letter in binds(each)}
    bodies = [each.sides[-1] for each in draft.statements if each.sides[0].text not in INDEX_LETTERS]
    stated = [body for body in bodies if not body.is_letter]
    values = letters_with_values(node("row", *draft.forms)) | (letters_with_values(node("row", *stated)) - running)
    letters = {letter for each in whole.find("name") for letter in subscripts(each)} | running
    quantified = [each for each in draft.statements if has_dots(each.sides[-1].parts) or r"\forall" in each.lead]
    letters |= {each.sides[0].text for each in quantified if each.sides[0].is_letter}
    return letters - values - {parameter.text for parameter in draft.parameters}


def letters_with_values(syntax: Syntax) -> set[str]:
    """Return the letters that occur outside subscripts, and that no sum binds."""
    unindexed = rewritten(syntax, lambda each: EMPTY if each.kind == "name" and each.parts else None)
    return {each.text for each in unbound(unindexed)}


def _placed(draft: Draft, letters: set[str]) -> Iterator[Clause]:
    """Yield a clause for each further statement. Skip a name that is only described, as in "λ is the penalty"."""
    tokens = tokenize(draft.source)
    end, sentence, is_constraint = max(part.span[1] for part in (*draft.listed, *draft.forms)), 0, False
    statements = [part for whole in draft.statements for part in _parted(whole, letters)]
    yield from (Clause(each, sentence=-1) for each in statements if each.span[1] < end)  # among the parameters
    further = [each for each in statements if each.span[1] >= end]
    starts = [end, *(each.span[1] for each in further)]
    stops = [*(each.span[0] for each in further), len(draft.source)]
    gaps = [
        [token for token in tokens if start <= token.start < stop] for start, stop in zip(starts, stops, strict=True)
    ]
    _refuse_unread(gaps[0], is_last=not further)
    for statement, before, after in zip(further, gaps, gaps[1:], strict=False):
        words = " ".join([*(token.text for token in before), statement.lead])
        if _SUBJECT_TO.search(words) or _WHERE.search(words):
            sentence, is_constraint = sentence + 1, bool(_SUBJECT_TO.search(words))
        elif any(token.text in (";", "\n", ROW) for token in before):
            sentence += 1
        _refuse_unread(after, is_last=after is gaps[-1], is_indexed=bool(_free_letters(statement.whole) & letters))
        if statement.relations or not _REMARK.match(_words(after)):
            yield Clause(statement, sentence, words, is_constraint)


def _parted(statement: Statement, letters: set[str]) -> list[Statement]:
    """Split the indices after ∀ from the statement that follows them: ∀j > 1: w_j ≥ 0, or ∀j, λ > 0."""
    sides, relations, lead = statement.sides, statement.relations, statement.lead
    if not _QUANTIFYING.search(lead):
        return [statement]
    if ":" in relations[:-1]:
        k = relations.index(":")
        return [Statement(sides[: k + 1], relations[:k], lead), Statement(sides[k + 1 :], relations[k + 1 :])]
    items = listed(sides[0])
    indices = list(takewhile(lambda item: item.is_letter and item.text in letters, items))
    if len(indices) == len(items) and sides[1:] and sides[1].names & sides[0].names:  # ∀i, j, i ≠ j
        indices.pop()
    if not 0 < len(indices) < len(items):
        return [statement]
    rest = items[len(indices) :]
    subjects = node("bracket", *rest, text=",") if rest[1:] else rest[0]
    return [*(Statement((index,), (), lead) for index in indices), Statement((subjects, *sides[1:]), relations, ",")]


def _words(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens if token.kind in ("text", "word") or token.text in _LOGICAL)


def _refuse_unread(tokens: Sequence[Token], is_last: bool, is_indexed: bool = False) -> None:
    """Refuse words after a statement that may change its meaning. If it has an index, only a remark is safe."""
    if not (words := _words(tokens)):
        return
    span = (tokens[0].start, tokens[-1].end)
    if found := _ALTERNATIVE.search(words):
        reason = rf'"{found[0]}" cannot be read: all statements hold at once; write alternatives with \begin{{cases}}'
        raise NotationError(reason, span)
    is_unknown = is_indexed and not _REMARK.match(words) and set(re.findall(r"\w+", words.lower())) - _CONNECTING
    if is_unknown or _RESTRICTING.search(words) or (is_last and _SUBJECT_TO.search(words)):
        raise NotationError(r"these words may restrict the loss; write them as a formula, or as a % comment", span)


def _is_about_indices(clause: Clause, letters: set[str]) -> bool:
    """Return whether a clause only qualifies indices, as ∀j, j = 1, ..., M, i > j and j ∈ S do.

    An equation such as k = 3 does so only after "for" or "if".
    """
    statement, whole = clause.statement, clause.statement.whole
    if not statement.relations and (is_dots(whole) or (clause.words.endswith(",") and whole.parts[0].is_letter)):
        return True  # what a list has after its first comma
    subjects = [each for side in statement.sides[:2] for each in side.find("name")]
    if not subjects or subjects[0].text not in letters or not all(each.is_letter for each in subjects):
        return False
    is_equation = statement.relations == ("=",) and statement.sides[0].is_letter and not has_dots(whole.nodes)
    return not is_equation or _is_introduced(clause) or statement.sides[1].is_bracket(",")


def _is_introduced(clause: Clause) -> bool:
    return bool(_CONDITIONAL.search(clause.words) or _QUANTIFYING.search(clause.words))


def _is_condition(clause: Clause, previous: Clause, letters: set[str]) -> bool:
    """Return whether a clause is a condition on the previous one, as x_t > 1 is in "u_t ≥ 0 if x_t > 1"."""
    shared = free_indices(clause.statement.whole) & free_indices(previous.statement.whole) & letters
    return bool(shared) and _is_introduced(clause)


def free_indices(syntax: Syntax) -> set[str]:
    """Return the letters in subscripts that no sum binds."""
    return subscripts(syntax) & {each.text for each in unbound(syntax)}


def _free_letters(syntax: Syntax) -> set[str]:
    return {each.text for each in unbound(syntax) if each.is_letter}


def _items(statement: Statement, letters: set[str]) -> Iterator[Syntax]:
    """Yield the statement as the list of items that it would be under a Σ."""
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
    """Yield the items as bare letters, conditions, and nodes of kind "range" that hold a letter and its two ends."""
    while items:
        item, items = items[0], items[1:]
        if item.kind != "relation":
            yield item
            continue
        subject, values = item.parts
        if item.text == "=":
            count = next((k for k, each in enumerate(items) if each.kind == "relation" or each.text in letters), None)
            more, items = items[:count], items[count:] if count is not None else ()
            values = node("bracket", *split_at_dots(values), *more, text=r"\{")
        for each in subject.parts if subject.is_bracket(",") else [subject]:
            yield _qualifier(item, each, values)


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
        own = all_spellings(qualifier) & letters
        free = [clause for clause in nearest if own & _free_letters(clause.statement.whole)]
        mentioning = [clause for clause in others if own & clause.statement.whole.names]
        if not mentioning:
            raise qualifier.error("this states nothing; a relation such as = or > is missing")
        if free[1:] and qualifier.kind == "relation" and qualifier.text != r"\in":
            raise qualifier.error("this may restrict one statement or several; part them with semicolons")
        for clause in free or mentioning[-1:]:
            clause.qualifiers = [*clause.qualifiers, qualifier]

"""What the words around a formula say about it.

Prose may silence an alarm and never raises one, so a phrase that is only half understood is marked `unread`.
Only a few pieces on either side are looked at. In them each formula stands as a numbered mark, ⟦k⟧.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple, cast

from derive.checking import vocabulary
from derive.checking.vocabulary import Cue, Kind
from derive.documents.pieces import Heading, Math, Piece, Prose

REACH_PIECES, REACH_CHARACTERS = 16, 400

_MARK = r"(?:⟦\d+⟧|\d+)"
_SIZE = rf"{_MARK}(?: ?(?:-?by-?|[x×]) ?{_MARK})+|{_MARK}(?:[- ]dim(?:ensional)?|-(?=vector))"
_MEANINGS = [
    ("size", "", _SIZE),
    ("neutral", "", rf"{_MARK}[- ]?th"),
    *(("kind", kind, pattern) for kind, pattern in vocabulary.KINDS.items()),
    *(("quality", quality, pattern) for quality, pattern in vocabulary.QUALITIES.items()),
    ("copula", "", vocabulary.COPULAS),
    ("link", "", vocabulary.LINKS),
    ("article", "", vocabulary.ARTICLES),
    ("negation", "", vocabulary.NEGATIONS),
    ("stop", "", vocabulary.STOPS),
    ("neutral", "", vocabulary.NEUTRAL),
    ("formula", "", r"⟦\d+⟧"),
    ("unknown", "", r"\w+"),
    ("comma", "", ","),
    ("stop", "", r"[.;:!?¶]"),
]
_WORD = re.compile("|".join(rf"((?:{pattern})(?:\b|(?<!\w)))" for _, _, pattern in _MEANINGS))
_SENTENCE_END = re.compile(r"(?<!\b\w\.\w)[.!?](?!\S)|[。！？¶]")
_DESCRIPTIVE = {"size", "neutral", "kind", "quality", "negation", "unknown"}


@dataclass(frozen=True)
class Description:
    kind: Kind | None = None
    sizes: tuple[str, ...] = ()  # LaTeX
    qualities: frozenset[str] = frozenset()  # the keys of `vocabulary.QUALITIES`
    unread: bool = False  # the phrase says more than this

    def __or__(self, other: "Description") -> "Description":
        qualities, unread = self.qualities | other.qualities, self.unread or other.unread
        return Description(self.kind or other.kind, self.sizes or other.sizes, qualities, unread)


class _Word(NamedTuple):
    role: str
    meaning: str
    text: str


class _Surroundings:
    """The lower-case text before and after a formula, within its section. ¶ ends a paragraph or a display."""

    def __init__(self, pieces: Sequence[Piece], index: int) -> None:
        self.formulas: list[str] = []
        earlier = pieces[max(0, index - REACH_PIECES) : index][::-1]
        self.before = "".join(list(self._texts(earlier, slice(-REACH_CHARACTERS, None)))[::-1])
        self.after = "".join(self._texts(pieces[index + 1 : index + REACH_PIECES], slice(REACH_CHARACTERS)))

    def _texts(self, pieces: Iterable[Piece], near: slice) -> Iterator[str]:
        for piece in takewhile(lambda piece: not isinstance(piece, Heading), pieces):
            if isinstance(piece, Prose):
                text = re.sub("[⟦⟧¶]", "", piece.text[near]).replace("’", "'").replace("\n\n", " ¶ ")
                yield re.sub(r"\s+", " ", text.lower())
            elif isinstance(piece, Math):
                yield " ¶ " if piece.display else "-by-".join(map(self._mark, _factors(piece.source)))

    def _mark(self, latex: str) -> str:
        self.formulas.append(latex.strip())
        return f"⟦{len(self.formulas) - 1}⟧"

    def latex(self, marks: str) -> tuple[str, ...]:
        return tuple(self.formulas[int(mark[1:-1])] if "⟦" in mark else mark for mark in re.findall(_MARK, marks))


def describe(pieces: Sequence[Piece], index: int) -> Description:
    """What the phrases before and after an inline formula say that it is, alone or in a list."""
    around, formula = _Surroundings(pieces, index), cast(Math, pieces[index])
    if len(_factors(formula.source)) > 1 or around.after.startswith("-"):
        return Description()  # itself part of a phrase: a size, or the k of k-th
    before, after = _words(around.before)[::-1], _words(around.after)
    earlier, later = _listed(before, around), _listed(after, around)
    leading, trailing = _leading(before[earlier:]), _trailing(after[later:], before[earlier:])
    phrases = [
        phrase
        for phrase, is_shared in ((leading, earlier), (trailing, later))
        if not is_shared or _is_plural(phrase, leads=phrase is leading)
    ]
    description = Description()
    for phrase in phrases:
        description |= _phrase(phrase, around)
    if "orthogonal" in description.qualities and description.kind in ("vector", "row vector", "function"):
        return replace(description, qualities=description.qualities - {"orthogonal"}, unread=True)  # to one another
    return description


def cues(pieces: Sequence[Piece], index: int) -> frozenset[Cue]:
    """How the sentence that leads to a formula presents it. Denials and approximations may also follow it."""
    around, formula = _Surroundings(pieces, index), cast(Math, pieces[index])
    sentence = _SENTENCE_END.split(around.before.rstrip(" ¶.。") if formula.display else around.before)[-1]
    clause = _any(vocabulary.CONSEQUENCES).split(sentence)[-1]
    if formula.display:
        clause = re.sub(r".*⟧[^⟦,]*,(?! *and *$)", "", clause)  # in "if x > 0, …" the condition ends at the comma
    clause += " ⟦"
    rest, *later = _SENTENCE_END.split(around.after.lstrip(" ¶") if formula.display else around.after)
    if formula.display and not _continues(pieces[index + 1 : index + 2]):
        rest, later = "", [rest]
    comment = "".join(text for text in later[:1] if re.match(r" *(this|that|but|however|unfortunately)\b", text))
    whole = f"{sentence} {rest} {comment}"
    scopes = {"assumed": clause, "defined": clause, "rearranged": sentence, "approximate": whole, "denied": whole}
    found = {cue for cue, pattern in vocabulary.CUES.items() if _any(pattern).search(scopes[cue])}
    return frozenset(found | {"assumed"} if _any(vocabulary.SOLVING).search(sentence + " ⟦") else found)


def _any(pattern: str) -> re.Pattern[str]:
    """Whole words, except in Chinese, which has no spaces."""
    letter = r"[^\W\u4e00-\u9fff]"
    return re.compile(rf"(?:(?<!{letter})|(?!{letter})|(?=n't))(?:{pattern})(?:(?!{letter})|(?<!{letter}))")


def _continues(following: Sequence[Piece]) -> bool:
    return any(isinstance(piece, Prose) and not piece.text.lstrip()[:1].isupper() for piece in following)


def _factors(latex: str) -> list[str]:
    """The m and n of a size such as m \\times n. Any other formula is its own one factor."""
    if re.search(r"[=<>:^]|\\in\b|\\math", latex):
        return [latex]
    return re.split(r"\\times(?![a-z])|×", re.sub(r"\\[!,; ]|^\(([^()]*)\)$", r"\1", latex))


def _words(text: str) -> list[_Word]:
    return [_Word(*_MEANINGS[(match.lastindex or 0) - 1][:2], match[0]) for match in _WORD.finditer(text)]


def _listed(words: list[_Word], around: _Surroundings) -> int:
    """How many of the words go on with a list of symbols, as in ", $B$ and $C$"."""
    length = 0
    for count, word in enumerate(words, 1):
        if word.role == "formula" and count > length + 1 and "=" not in around.latex(word.text)[0]:
            length = count
        elif word.text not in (",", "and"):
            break
    return length


def _leading(backwards: list[_Word]) -> list[_Word]:
    """The phrase that ends at the symbol, as in "a symmetric, invertible matrix $A$"."""
    phrase: list[_Word] = []
    for word, previous in zip(backwards, [*backwards[1:], None], strict=False):
        joins_qualities = phrase and word.text in (",", "and") and previous and previous.role == "quality"
        if word.role in _DESCRIPTIVE:
            phrase.insert(0, word)
        elif not joins_qualities:
            break
    return phrase


def _trailing(words: list[_Word], backwards: list[_Word]) -> list[_Word]:
    """The phrase that follows the symbol: after "is", after "write … for", or as a remark such as "of full rank"."""
    texts, previous = [word.text for word in words[:2]], [word.text for word in backwards[:2]]
    if texts[:1] == ["for"] and previous[:1] in (["write"], ["writing"]):
        words = words[1:]
    elif texts in ([",", "a"], [",", "an"]) or previous == ["by", "denote"]:
        pass
    elif not words or words[0].role in ("comma", "article") or texts[0] == "and":
        return []
    elif words[0].role in ("kind", "unknown", "neutral", "size"):
        return [words[0]._replace(role="unknown")]
    return list(takewhile(lambda word: word.role != "stop", words))


def _is_plural(phrase: list[_Word], leads: bool) -> bool:
    nouns = [word.text for word in phrase if word.role == "kind"]
    if leads:
        return bool(nouns) and nouns[-1].endswith("s")
    return (
        bool(phrase)
        and phrase[0].text.split()[0] in ("are", "have")
        or (
            any(word.text in ("be", "denote") for word in phrase[:1])
            and not any(word.text in ("a", "an") for word in phrase[1:2])
            and all(noun.endswith("s") for noun in nouns[:1])
        )
    )


def _phrase(words: list[_Word], around: _Surroundings) -> Description:
    """Read a phrase part by part, for as long as the parts are about the same thing."""
    description = Description()
    for link, part in _parts(words):
        roles = [word.role for word in part]
        if link in (",", "and") and ("copula" in roles or not {"quality", "size", "unknown"} & set(roles[:1])):
            break  # another clause, or the next item of a list
        if link in ("or", "to"):
            return replace(description, qualities=frozenset(), unread=True)
        if "formula" in roles and link and len(part) == 2 and part[0].text in ("size", "length", "dimension"):
            description |= Description(sizes=around.latex(part[1].text))
        elif link in ("", ",", "and") and not description.kind or not {"kind", "unknown", "formula"} & set(roles):
            description |= _part(part, around)
        elif not (part and part[0].text in ("entries", "elements", "components") and roles[1:] == ["formula"]):
            return replace(description, unread=True)
    return description


def _parts(words: list[_Word]) -> list[tuple[str, list[_Word]]]:
    parts: list[tuple[str, list[_Word]]] = [("", [])]
    for word in words:
        if word.role in ("link", "comma"):
            parts.append((word.text, []))
        else:
            parts[-1][1].append(word)
    return [(link, part) for link, part in parts if part]


def _part(words: list[_Word], around: _Surroundings) -> Description:
    """Adjectives and their noun. In "matrix norm" the noun is one that is not known."""
    kind, sizes, qualities, negated = None, (), set(), False
    for word in words:
        if word.role == "kind":
            kind = cast(Kind, word.meaning)
        elif word.role == "size":
            sizes = around.latex(word.text)
        elif word.role == "quality" and not negated:
            qualities.add(word.meaning)
        elif word.role == "unknown" and kind:
            if word.text.endswith(("ing", "ed")):
                break
            kind, sizes, qualities = None, (), set()
        negated = word.role == "negation" or (negated and word.role in ("neutral", "article"))
    unread = any(word.role in ("unknown", "formula") for word in words)
    return Description(kind, sizes, frozenset(qualities), unread)

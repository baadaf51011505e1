"""What the words around a formula say about it.

Prose may silence an alarm and never raises one, so a phrase that is only half understood is marked `unread`.
Only a few pieces on either side are looked at. In them each formula stands as a numbered mark, ⟦k⟧.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple, cast

from derive.checking.context import phrases
from derive.checking.context.phrases import Cue, Kind
from derive.documents.pieces import Heading, Math, Piece, Prose

REACH_PIECES, REACH_CHARACTERS = 16, 400

_MARK = r"(?:⟦\d+⟧|\d+)"
_SIZE = rf"{_MARK}(?: ?(?:-?by-?|[x×]) ?{_MARK})+|{_MARK}(?:[- ]dim(?:ensional)?|-(?=vector))"
_MEANINGS = [
    ("size", "", _SIZE),
    ("neutral", "", rf"{_MARK}[- ]?th"),
    *(("kind", kind, pattern) for kind, pattern in phrases.KINDS.items()),
    *(("quality", quality, pattern) for quality, pattern in phrases.QUALITIES.items()),
    ("copula", "", phrases.COPULAS),
    ("link", "", phrases.LINKS + "|,"),
    ("aside", "", phrases.ASIDES),
    ("article", "", phrases.ARTICLES),
    ("negation", "", phrases.NEGATIONS),
    ("stop", "", phrases.STOPS),
    ("neutral", "", phrases.NEUTRAL),
    ("formula", "", r"⟦\d+⟧"),
    ("unknown", "", r"\w+"),
]
_WORD = re.compile("|".join(rf"((?:{pattern})(?:\b|(?<!\w)))" for _, _, pattern in _MEANINGS))
_SENTENCE_END = re.compile(r"(?<!\b\w\.\w)[.!?](?!\S)|[。！？¶]")
_LIST = rf"⟦\d+⟧(?:(?:,|,? and) ⟦\d+⟧(?! (?:is|are|be|an?|{phrases.DEPENDENCE})\b))*"
_DEPENDENCE = re.compile(
    rf"(?:(?:,|,? and) ⟦\d+⟧)*,? (?:(?:{phrases.COPULAS}|as|which|also|both) )*"
    rf"(?:(?:an?|some) (?:[\w-]+ ){{0,2}}|\w+ )?(?:{phrases.DEPENDENCE}) (?:the )?(?:\w+ )?(?P<variables>{_LIST})"
)
_FOR_MATRICES = re.compile(r"\bfor ((?:[\w⟦⟧-]+ ){0,4}matrices)(?= *(?:[,:¶]|$|we\b))")
_NORM = r"(?: matrix| vector)?[- ]norm"
_JOINS = (",", "and")
_DESCRIPTIVE = {"size", "neutral", "kind", "quality", "negation", "unknown"}


@dataclass(frozen=True)
class Description:
    kind: Kind | None = None
    sizes: tuple[str, ...] = ()  # LaTeX
    qualities: frozenset[str] = frozenset()  # the keys of `phrases.QUALITIES`
    unread: bool = False  # the phrase says more than this

    def __or__(self, other: "Description") -> "Description":
        qualities, unread = self.qualities | other.qualities, self.unread or other.unread
        return Description(self.kind or other.kind, self.sizes or other.sizes, qualities, unread)


class _Word(NamedTuple):
    role: str
    meaning: str
    text: str


class _Surroundings:
    """The lower-case text before and after a formula, within its section. ¶ marks a paragraph's end or a display."""

    def __init__(self, pieces: Sequence[Piece], index: int) -> None:
        self.formulas: list[str] = []
        self.is_continued = _continues(pieces[index + 1 : index + 2])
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


def description_of(pieces: Sequence[Piece], index: int) -> Description:
    """Return what the phrases before and after an inline formula say that it is, alone or in a list."""
    around, formula = _Surroundings(pieces, index), cast(Math, pieces[index])
    if len(_factors(formula.source)) > 1 or around.after.startswith("-"):
        return Description()  # itself part of a phrase: a size, or the k of k-th
    before = _words(_SENTENCE_END.split(around.before)[-1])[::-1]
    after = _words(_SENTENCE_END.split(around.after)[0])
    earlier, later = _listed(before, around), _listed(after, around)
    leading, trailing = _leading(before[earlier:]), _trailing(after[later:], before[earlier:])
    description = Description()
    if not earlier or _has_plural_noun(leading):
        description |= _phrase(leading, around)
    if not later or _has_plural_verb(trailing):
        description |= _phrase(trailing, around)
    if len(description.sizes) == 2 and not description.kind and not description.unread:  # "A is m × n"
        description = replace(description, kind="matrix")
    if "orthogonal" in description.qualities and description.kind in ("vector", "row vector", "function"):
        return replace(description, qualities=description.qualities - {"orthogonal"}, unread=True)  # to one another
    return description


def matrices_meant(pieces: Sequence[Piece], index: int) -> Description | None:
    """Read a phrase that names no symbol, such as "for square matrices", in the sentence of a formula."""
    around = _Surroundings(pieces, index)
    found = _FOR_MATRICES.search(_sentence(around, cast(Math, pieces[index])))
    return _phrase(_words(found[1]), around) if found else None


def norm_named(pieces: Sequence[Piece], index: int) -> str | None:
    """Return the subscript, as LaTeX, of the norm that a formula's sentence names: None if none, empty if unclear."""
    around = _Surroundings(pieces, index)
    sentence = _sentence(around, cast(Math, pieces[index]))
    named = {kind for kind, words in phrases.NORMS.items() if _whole_words(f"(?:{words}){_NORM}").search(sentence)}
    orders = around.latex(" ".join(re.findall(rf"({_MARK}){_NORM}\b", re.sub(r"\b[lℓ]-?\d", "", sentence))))
    named |= {re.sub(r"^(\\ell|[lL]) *[_^]|[{} ]", "", order) for order in orders}
    return None if not named else named.pop() if len(named) == 1 else ""


def _sentence(around: _Surroundings, formula: Math) -> str:
    """The words of a formula's sentence on both sides of it, with ¶ in its place."""
    before = _SENTENCE_END.split(around.before.rstrip(" ¶") if formula.display else around.before)[-1]
    after = _SENTENCE_END.split(around.after.lstrip(" ¶"))[0] if around.is_continued else ""
    return f"{before} ¶ {after}"


def variables_of(pieces: Sequence[Piece], index: int) -> tuple[str, ...]:
    """Return what an inline formula is said to depend on, as LaTeX: the x of "y and z are smooth functions of x"."""
    around = _Surroundings(pieces, index)
    found = _DEPENDENCE.match(around.after)
    before = _words(_SENTENCE_END.split(around.before)[-1])[::-1]
    if not found or _is_object(before) or _whole_words(f"{phrases.NEGATIONS}|n't|no").search(found[0]):
        return ()
    return around.latex(found["variables"])


def cues(pieces: Sequence[Piece], index: int) -> frozenset[Cue]:
    """Return the cues in the sentence that leads to a formula. Denials and approximations may also follow it."""
    around, formula = _Surroundings(pieces, index), cast(Math, pieces[index])
    sentence = _SENTENCE_END.split(around.before.rstrip(" ¶.。") if formula.display else around.before)[-1]
    clause = _whole_words(phrases.CONSEQUENCES).split(sentence)[-1]
    if formula.display:
        clause = re.sub(r".*⟧[^⟦,]*,(?! *and *$)", "", clause)  # in "if x > 0, …" the condition ends at the comma
    clause += " ⟦"
    rest, *later = _SENTENCE_END.split(around.after.lstrip(" ¶") if formula.display else around.after)
    if formula.display and not around.is_continued:
        rest, later = "", [rest]
    comment = "".join(text for text in later[:1] if re.match(r" *(this|that|but|however|unfortunately)\b", text))
    whole = f"{sentence} {rest} {comment}"
    scopes = {"assumed": clause, "defined": clause, "approximate": whole, "denied": whole}
    found = {cue for cue, pattern in phrases.CUES.items() if _whole_words(pattern).search(scopes.get(cue, sentence))}
    is_one_case = _whole_words(phrases.CASES).search(formula.source)
    return frozenset(
        found | {"assumed"} if is_one_case or _whole_words(phrases.SOLVING).search(sentence + " ⟦") else found
    )


def _whole_words(pattern: str) -> re.Pattern[str]:
    """Compile a pattern to match whole words only, except in Chinese, which has no spaces."""
    letter = r"[^\W\u4e00-\u9fff]"
    return re.compile(rf"(?:(?<!{letter})|(?!{letter})|(?=n't))(?:{pattern})(?:(?!{letter})|(?<!{letter}))")


def _continues(following: Sequence[Piece]) -> bool:
    return any(isinstance(piece, Prose) and not piece.text.lstrip()[:1].isupper() for piece in following)


def _factors(latex: str) -> list[str]:
    """Split a size such as m × n, in LaTeX, into its factors. Any other formula is returned whole."""
    if re.search(r"[=<>:^]|\\in\b|\\math", latex):
        return [latex]
    return re.split(r"\\times(?![a-z])|×", re.sub(r"\\[!,; ]|^\(([^()]*)\)$", r"\1", latex))


def _words(text: str) -> list[_Word]:
    return [_Word(*_MEANINGS[(match.lastindex or 0) - 1][:2], match[0]) for match in _WORD.finditer(text)]


def _listed(words: list[_Word], around: _Surroundings) -> int:
    """Return how many of the leading words continue a list of symbols, as in ", $B$ and $C$"."""
    length = 0
    for count, word in enumerate(words, 1):
        if word.role == "formula" and count > length + 1 and "=" not in around.latex(word.text)[0]:
            length = count
        elif word.text not in _JOINS:
            break
    return length


def _leading(backwards: list[_Word]) -> list[_Word]:
    """The phrase that ends at the symbol, as in "a symmetric, invertible matrix $A$"."""
    phrase: list[_Word] = []
    for word, previous in zip(backwards, [*backwards[1:], None], strict=False):
        joins_qualities = phrase and word.text in _JOINS and previous and previous.role == "quality"
        if word.role in _DESCRIPTIVE:
            phrase.insert(0, word)
        elif not joins_qualities:
            break
    return phrase


def _trailing(words: list[_Word], backwards: list[_Word]) -> list[_Word]:
    """The phrase that follows the symbol: after "is", after "write … for", or as a remark such as "of full rank"."""
    words = list(takewhile(lambda word: word.role != "stop", words))
    ahead, behind = (" ".join(word.text for word in side[:2]) for side in (words, backwards))
    if re.match(r"writ(e|ing)\b", behind) and re.match(r"for\b", ahead):
        return words[1:]
    is_apposition = ahead in (", a", ", an") or (behind.split()[:1] == ["with"] and ahead.startswith("the "))
    if behind == "by denote" or is_apposition:
        return words
    if not words or words[0].role == "article" or words[0].text in _JOINS:
        return []
    if words[0].role in ("kind", "neutral", "size", "unknown") or (words[0].role == "copula" and _is_object(backwards)):
        return [words[0]._replace(role="unknown")]
    return words


def _is_object(backwards: list[_Word]) -> bool:
    """Whether the symbol follows a preposition. In "the Hessian of the function $f$ is …" the verb is not about f."""
    governing = next((word.text for word in backwards if word.role not in (*_DESCRIPTIVE, "article")), "")
    return bool(re.fullmatch(phrases.PREPOSITIONS, governing))


def _has_plural_noun(phrase: list[_Word]) -> bool:
    return any((word.role == "kind" or word.meaning == "constant") and re.search(r"s\b", word.text) for word in phrase)


def _has_plural_verb(phrase: list[_Word]) -> bool:
    """Whether a phrase starts with a plural verb. After "let", "be" is plural unless a single thing follows."""
    text = " ".join(word.text for word in phrase)
    if re.match(r"(be|denote) (an?|the)\b", text):
        return _has_plural_noun(_parts(phrase)[0][1])
    return bool(re.match(r"(are|have|be|denote)\b", text))


def _phrase(words: list[_Word], around: _Surroundings) -> Description:
    """Read a phrase part by part, for as long as the parts are about the same thing."""
    description = Description()
    for link, part in _parts(words):
        roles = [word.role for word in part]
        if link.text in _JOINS and ("copula" in roles or roles[0] not in ("quality", "size", "unknown")):
            break  # another clause, or the next item of a list
        if link.text in ("or", "to"):
            return replace(description, qualities=frozenset(), unread=True)
        before_noun = link.text in ("", *_JOINS) and not description.kind
        if roles == ["neutral", "formula"] and link.role == "link":  # "of length n", "with entries a_ij"
            is_size = part[0].text in ("size", "length", "dimension")
            description |= Description(sizes=around.latex(part[1].text) if is_size else ())
        elif before_noun or (link.role == "link" and not {"kind", "unknown", "formula"} & set(roles)):
            description |= _part(part, around)
        else:
            return replace(description, unread=True)
    return description


def _parts(words: list[_Word]) -> list[tuple[_Word, list[_Word]]]:
    """Split a phrase at each link or aside, and return each part with the word that introduces it."""
    parts: list[tuple[_Word, list[_Word]]] = [(_Word("", "", ""), [])]
    for word in words:
        if word.role in ("link", "aside"):
            parts.append((word, []))
        else:
            parts[-1][1].append(word)
    return [(link, part) for link, part in parts if part]


def _part(words: list[_Word], around: _Surroundings) -> Description:
    """Read adjectives and their noun. A "matrix norm" is not a matrix, but a "scalar bias" is still a scalar."""
    found = Description(unread=any(word.role in ("unknown", "formula") for word in words))
    negated = False
    for word in words:
        if word.role == "kind":
            found = replace(found, kind=cast(Kind, word.meaning))
        elif word.role == "size":
            found = replace(found, sizes=around.latex(word.text))
        elif word.role == "quality" and not negated:
            found = replace(found, qualities=found.qualities | {word.meaning})
        elif found.kind and word.text.endswith(("ing", "ed", "given")):
            break
        elif word.role in ("unknown", "neutral") and found.kind not in (None, "scalar"):
            return Description(unread=True)
        negated = word.role == "negation" or (negated and word.role in ("neutral", "article"))
    if found.unread and not found.kind:
        return replace(found, qualities=found.qualities - phrases.NEED_A_KIND)
    return found

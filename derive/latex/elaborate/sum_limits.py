"""What is written under and over a Σ, sorted into indices with their ranges, and restrictions."""

from collections.abc import Iterator
from dataclasses import dataclass

from derive.latex.elaborate import costs
from derive.latex.elaborate.reader import Reader
from derive.latex.ellipsis import has_dots, split_at_dots
from derive.latex.syntax import EMPTY, ONE, Syntax, factors, primed, subscripts, unbound


@dataclass
class Index:
    letter: Syntax
    first: Syntax = EMPTY
    last: Syntax = EMPTY
    space: Syntax = EMPTY  # the S of i ∈ S


class Limits:
    def __init__(self, r: Reader, syntax: Syntax) -> None:
        self.r, self.syntax = r, syntax
        self.indices: dict[str, Index] = {}
        self.conditions: list[Syntax] = []
        below, self._above, body = self.syntax.parts
        self._loose = subscripts(body) - self.r.bound.keys()
        items = list(_conjuncts(below))
        for before, item in zip([EMPTY, *items], items, strict=False):
            if before.is_sign("...") and self.indices:
                list(self.indices.values())[-1].last = item
            elif ranged := _ranged(item):
                self.indices[ranged.letter.text] = ranged
            elif item.kind == "relation":
                self._relation(item, *map(primed, item.parts))
            else:
                self._add(*map(primed, factors(item)))
        if not self.indices:
            self._implicit(EMPTY if self.conditions else below, body)
        if self._above is not EMPTY:
            for index in self.indices.values():
                index.last = self._above.parts[1] if self._above.kind == "relation" else self._above
        self.conditions = [each for each in self.conditions if not self._gives_range(each)]

    def _add(self, *letters: Syntax) -> None:
        for letter in letters:
            if letter.is_letter:
                self.indices.setdefault(letter.text, Index(letter))

    def _relation(self, item: Syntax, left: Syntax, right: Syntax) -> None:
        if item.text == "=" and left.is_letter and left.text not in self.indices:
            self._add(left)
            for index in self.indices.values():
                index.first = right if index.first is EMPTY else index.first
        elif item.text == "<=" and right.is_letter and left.kind == "number":
            self.indices[right.text] = Index(right, left)
        elif item.text == "<=" and left.text in self.indices and not right.names & {*self._loose, *self.r.bound}:
            self._above = right
        else:
            if not self.indices and not (left.text in self.r.bound and right.text in self._loose):
                self._add(*(left.parts if left.is_bracket("(") else [left]))
            if right.text in self._loose and (not self.indices or self._is_summed_too(right)):
                self._add(right)
            self.conditions.append(item)

    def _is_summed_too(self, letter: Syntax) -> bool:
        """Decide whether Σ_{i<j} sums over j too. It likely does, unless j is free elsewhere."""
        is_likely = letter.text not in self.r.usage.free_indices
        return self.r.prefer(("pairs", self.syntax.span), is_likely, costs.UNLIKELY_SECOND_INDEX)

    def _implicit(self, first: Syntax, body: Syntax) -> None:
        """Infer the index of Σ x_i or Σ_1^n x_i: the only one in the body that is not yet bound."""
        letters = {each.text: each for each in unbound(body) if each.text in self._loose & self.r.usage.running}
        if len(letters) != 1:
            raise self.syntax.error("say which index this runs over")
        self.indices = {text: Index(letter, first) for text, letter in letters.items()}

    def _gives_range(self, condition: Syntax) -> bool:
        """If the condition is i ∈ [n], i ∈ {1, ..., n} or i ∈ S, make it the range of i and return True."""
        subject, space = condition.parts
        index = self.indices.get(subject.text) if condition.text == r"\in" and subject.is_letter else None
        if index is None or index.last is not EMPTY:
            return False
        if space.text in self.r.usage.sets:
            index.space = space
        elif space.is_bracket("[", r"\{") and (len(space.parts) == 1 or has_dots(space.parts)):
            index.first, index.last = space.parts[0] if space.parts[1:] else ONE, space.parts[-1]
        return index.last is not EMPTY or index.space is not EMPTY


def _ranged(item: Syntax) -> Index | None:
    """Read i = 1 : n, i = 1..n or i ∈ 1..n as an index with its range. Return None for anything else."""
    match item:
        case Syntax("range", parts=(Syntax("relation", "=" | r"\in", (letter, first)), last)):
            return Index(letter, first, last)
        case Syntax("relation", "=" | r"\in", (letter, ends)):
            first, *rest = split_at_dots(ends)
            return Index(letter, first, rest[-1]) if rest else None
    return None


def _conjuncts(syntax: Syntax) -> Iterator[Syntax]:
    if syntax.is_bracket("") or (syntax.kind, syntax.text) == ("relation", "and"):
        for part in syntax.parts:
            yield from _conjuncts(part)
    elif syntax is not EMPTY:
        yield syntax

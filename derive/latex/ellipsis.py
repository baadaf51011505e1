"""Find the general term of a_1, a_2, ..., a_n by comparing its first term with its last."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from derive.formula.nodes import Look
from derive.formula.tree import fresh
from derive.latex.syntax import Syntax, bare, factors, name, node, one, subscripts, terms

Path = tuple[int, ...]


class Place(NamedTuple):
    """A position in a list: n - 1 is ("n", -1), and 3 is ("", 3)."""

    letter: str
    shift: int

    def moved(self, shift: int) -> "Place":
        return Place(self.letter, self.shift + shift)

    @property
    def written(self) -> Syntax:
        number = Syntax("number", str(abs(self.shift)))
        if self.shift < 0:
            number = node("negative", number)
        if not self.letter:
            return number
        return node("sum", name(Look(self.letter)), number) if self.shift else name(Look(self.letter))


Holes = dict[Path, tuple[Place, Place]]  # where two terms differ, and what each has there


@dataclass(frozen=True)
class Series:
    """The terms `before`, then `term` for `index` from `first` to `last`, then those `after`.

    `exceptions` holds each written term that departs from the general one, with its place.
    """

    before: tuple[Syntax, ...]
    term: Syntax
    index: Syntax
    first: Syntax
    last: Syntax
    exceptions: tuple[tuple[Syntax, Syntax], ...]
    after: tuple[Syntax, ...] = ()


def is_dots(syntax: Syntax) -> bool:
    if syntax.kind in ("row", "negative"):
        return all(is_dots(cell) or cell.kind == "empty" for cell in syntax.parts)
    return syntax.is_sign("...")


def has_dots(items: Sequence[Syntax]) -> bool:
    return any(map(is_dots, items))


def split_at_dots(values: Syntax) -> Sequence[Syntax]:
    """Split 1..n - 1 into its first item, the dots and its last item. Anything else is returned as one item."""
    leading, *shifts = terms(values)
    match factors(leading):
        case first, Syntax("sign", "...") as dots, *rest if rest:
            return first, dots, one("sum", [one("product", rest), *shifts])
    return [values]


def series(items: Sequence[Syntax], taken: frozenset[str]) -> Series:
    """Find the general term of a list with dots. Its index is a new letter that is not `taken`."""
    dots = [k for k, item in enumerate(items) if is_dots(item)]
    whole = node("row", *items)
    if not dots or dots[-1] == len(items) - 1:
        raise whole.error("the dots lead to no last term")
    index = name(Look(fresh(taken | whole.names, "ijklmpqrstabcuvwxyzIJKL").name))
    for end, start in product(range(len(items), dots[-1] + 1, -1), range(dots[0])):
        if found := _series(items[start:end], index):
            return replace(found, before=tuple(items[:start]), after=tuple(items[end:]))
    raise whole.error("the pattern behind the dots is not clear; write it with an index")


def _series(items: Sequence[Syntax], index: Syntax) -> Series | None:
    holes = _differences(items[0], items[-1])
    if not holes:
        return None
    first, last = next(iter(holes.values()))
    shifts = {path: start.shift - first.shift for path, (start, _) in holes.items()}

    def holes_at(place: Place) -> Holes:
        return {path: (first.moved(shift), place.moved(shift)) for path, shift in shifts.items()}

    if (last.letter == first.letter and last.shift <= first.shift) or holes != holes_at(last):
        return None
    term = _filled(items[0], items[-1], {path: Place(index.text, shift).written for path, shift in shifts.items()})
    exceptions = []
    for item, place in _placed(items, first, last):
        if _differences(items[0], item) != holes_at(place):
            if index.text not in subscripts(term) or place == Place("", 0):
                return None
            exceptions.append((place.written, item))
    return Series((), term, index, first.written, last.written, tuple(exceptions))


def _placed(items: Sequence[Syntax], first: Place, last: Place) -> Iterator[tuple[Syntax, Place]]:
    """Yield each inner term with its position. A term with dots on both sides gives its position by its index."""
    dots = [k for k, item in enumerate(items) if is_dots(item)]
    for k, item in enumerate(items[1:-1], 1):
        if k < dots[0]:
            yield item, first.moved(k)
        elif k > dots[-1]:
            yield item, last.moved(k + 1 - len(items))
        elif k not in dots:
            ends = [end for _, end in (_differences(items[0], item) or {}).values()]
            yield item, ends[0] if ends else Place(min(subscripts(item) - subscripts(items[0]), default=""), 0)


def _differences(left: Syntax, right: Syntax, path: Path = ()) -> Holes | None:
    """Return where two terms differ (anti-unification), or None unless only positions such as 1 and n differ."""
    if left == right:
        return {}
    if (start := _place(left)) and (end := _place(right)) and (path or start.letter in ("", end.letter)):
        return {path: (start, end)}
    lefts, rights = _aligned(left, right)
    if (left.kind, left.text, len(lefts)) != (right.kind, right.text, len(rights)):
        return None
    found: Holes = {}
    for k, pair in enumerate(zip(lefts, rights, strict=True)):
        if (inner := _differences(*pair, (*path, k))) is None:
            return None
        found |= inner
    return found


def _aligned(left: Syntax, right: Syntax) -> tuple[tuple[Syntax, ...], tuple[Syntax, ...]]:
    """Return the parts of both terms, with a_{11} split into two indices to match a_{m1} or a_{21}."""
    split = digits_apart(left.parts), digits_apart(right.parts)
    return split if left.kind == "name" and len(split[0]) == len(split[1]) else (left.parts, right.parts)


def digits_apart(indices: tuple[Syntax, ...]) -> tuple[Syntax, ...]:
    if len(indices) == 1 and indices[0].kind == "number" and len(indices[0].text) == 2:
        return tuple(Syntax("number", digit, span=indices[0].span) for digit in indices[0].text)
    return indices


def _filled(left: Syntax, right: Syntax, holes: dict[Path, Syntax], path: Path = ()) -> Syntax:
    if path in holes or left == right:
        return holes.get(path, left)
    pairs = enumerate(zip(*_aligned(left, right), strict=True))
    return left.holding(*(_filled(*pair, holes, (*path, k)) for k, pair in pairs))


def _place(syntax: Syntax) -> Place | None:
    syntax = bare(syntax)
    if syntax.kind == "number":
        return Place("", int(syntax.text)) if syntax.text.isdigit() and len(syntax.text) < 10 else None
    if syntax.kind == "negative" and (inner := _place(syntax.parts[0])) and not inner.letter:
        return Place("", -inner.shift)
    if syntax.kind == "sum" and len(syntax.parts) == 2:
        start, step = map(_place, syntax.parts)
        return start.moved(step.shift) if start and step and not step.letter else None
    return Place(syntax.look.letter, 0) if syntax.is_letter else None

"""Find the general term of a_1, a_2, ..., a_n by comparing its first term with its last."""

from collections.abc import Sequence
from dataclasses import dataclass

from derive.formula.nodes import Look
from derive.latex.syntax import Syntax, bare, name, node, subscripts

Path = tuple[int, ...]
Place = tuple[str, int]  # a letter, or "" for none, plus a number


@dataclass(frozen=True)
class Series:
    """The terms `before`, then `term` for `index` from `first` to `last`.

    `exceptions` holds each written term that departs from the general one, with its place.
    """

    before: tuple[Syntax, ...]
    term: Syntax
    index: Syntax
    first: Syntax
    last: Syntax
    exceptions: tuple[tuple[Syntax, Syntax], ...]


def is_dots(syntax: Syntax) -> bool:
    if syntax.kind in ("row", "negative"):
        return all(is_dots(cell) or cell.kind == "empty" for cell in syntax.parts)
    return syntax.is_sign("...")


def has_dots(items: Sequence[Syntax]) -> bool:
    return any(map(is_dots, items))


def series(items: Sequence[Syntax], taken: frozenset[str]) -> Series:
    """Read a list with dots. Its index is a letter that is neither in it nor `taken`."""
    dots = [k for k, item in enumerate(items) if is_dots(item)]
    whole = node("row", *items)
    if not dots or dots[-1] == len(items) - 1:
        raise whole.error("the dots lead to no last term")
    index = name(Look(next(letter for letter in "ijklmpqrstabcuvwxyzIJKL" if letter not in taken | whole.names)))
    for start in range(dots[0]):
        found = _series(items[start:], index)
        if found:
            return Series(tuple(items[:start]), *found)
    raise whole.error("the pattern behind the dots is not clear; write it with an index")


def _series(
    items: Sequence[Syntax], index: Syntax
) -> tuple[Syntax, Syntax, Syntax, Syntax, tuple[tuple[Syntax, Syntax], ...]] | None:
    holes = _differences(items[0], items[-1])
    if not holes:
        return None
    first, last = next(iter(holes.values()))
    if last[0] == first[0] and last[1] <= first[1]:
        return None
    shifts = {path: start[1] - first[1] for path, (start, _) in holes.items()}
    if any(holes[path] != (_moved(first, shift), _moved(last, shift)) for path, shift in shifts.items()):
        return None
    term = _filled(items[0], items[-1], {path: _written((index.text, shift)) for path, shift in shifts.items()})
    dots = [k for k, item in enumerate(items) if is_dots(item)]
    exceptions = []
    for k, item in enumerate(items[1:-1], 1):
        if k in dots:
            continue
        found = _differences(items[0], item) or {}
        place = _moved(first, k) if k < dots[0] else _moved(last, k + 1 - len(items))
        if dots[0] < k < dots[-1]:
            letters = subscripts(item) - subscripts(items[0]) or {end[0] for _, end in found.values()}
            place = next((end for _, end in found.values()), (min(letters, default=""), 0))
        if found != {path: (holes[path][0], _moved(place, shift)) for path, shift in shifts.items()}:
            if index.text not in subscripts(term) or place == ("", 0):
                return None
            exceptions.append((_written(place), item))
    return term, index, _written(first), _written(last), tuple(exceptions)


def _differences(left: Syntax, right: Syntax, path: Path = ()) -> dict[Path, tuple[Place, Place]] | None:
    """Where two terms differ, if they differ only by places such as 1 and n."""
    if left == right:
        return {}
    if (start := _place(left)) and (end := _place(right)) and (not start[0] or start[0] == end[0] or len(path) > 0):
        return {path: (start, end)}
    lefts, rights = _aligned(left, right)
    if (left.kind, left.text, len(lefts)) != (right.kind, right.text, len(rights)):
        return None
    found: dict[Path, tuple[Place, Place]] = {}
    for k, pair in enumerate(zip(lefts, rights, strict=True)):
        if (inner := _differences(*pair, (*path, k))) is None:
            return None
        found |= inner
    return found


def _aligned(left: Syntax, right: Syntax) -> tuple[tuple[Syntax, ...], tuple[Syntax, ...]]:
    """The parts of both, with a_{11} as two indices when it is set against a_{m1} or a_{21}."""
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
        return ("", int(syntax.text)) if syntax.text.isdigit() and len(syntax.text) < 10 else None
    if syntax.kind == "negative" and (inner := _place(syntax.parts[0])) and not inner[0]:
        return "", -inner[1]
    if syntax.kind == "sum" and len(syntax.parts) == 2:
        letter, shift = map(_place, syntax.parts)
        return _moved(letter, shift[1]) if letter and shift and not shift[0] else None
    return (syntax.look.letter, 0) if syntax.is_letter else None


def _moved(place: Place, shift: int) -> Place:
    return place[0], place[1] + shift


def _written(place: Place) -> Syntax:
    letter, shift = place
    number = Syntax("number", str(abs(shift)))
    number = node("negative", number) if shift < 0 else number
    return number if not letter else node("sum", name(Look(letter)), number) if shift else name(Look(letter))

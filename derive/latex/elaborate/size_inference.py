"""Size inference by unification. Each axis starts unknown; operations equate axes, and indices bound them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from derive.errors import NotationError
from derive.formula import nodes as n
from derive.formula.nodes import SINGLE, Formula, Range, Symbol
from derive.formula.shapes import collected, length
from derive.formula.tree import free, fresh, substitute, transform
from derive.latex.syntax import Span

_FEATURES, _SAMPLES = ("NKHPQR", "dpkqr"), ("MNKPQR", "nmpqr")  # letters for new sizes, in capitals and small


class Need(NamedTuple):
    """An index reaches from `first` to `last` along an axis. None is an end that is not known."""

    axis: Range
    first: Formula | None
    last: Formula | None


@dataclass
class Sizes:
    unknowns: list[Range] = field(default_factory=list)
    solved: dict[Range, Range] = field(default_factory=dict)
    needs: list[Need] = field(default_factory=list)

    def unknown(self) -> Range:
        self.unknowns.append(_unknown(len(self.unknowns)))
        return self.unknowns[-1]

    def root(self, axis: Range) -> Range:
        """Return the representative of the unknowns that have been unified with this axis."""
        while axis in self.solved and is_unknown(self.solved[axis]):
            axis = self.solved[axis]
        return axis

    def known(self, axis: Range) -> Range:
        """Return the axis with every solved unknown substituted."""
        axis = self.solved.get(root := self.root(axis), root)
        if isinstance(axis.last, Symbol | n.Number):
            return axis
        inner = {name: self.unknowns[int(name[1:])] for name in free(axis.last) if name[0] == "?"}
        lengths = {name: length(self.known(unknown)) for name, unknown in inner.items()}
        return Range(axis.first, collected(substitute(axis.last, lengths)))

    def equate(self, left: Range, right: Range) -> bool:
        """Unify two axes, and return whether their lengths allow it."""
        left, right = self.root(left), self.root(right)
        if left == right:
            return True
        for one, other in ((left, right), (right, left)):
            if is_unknown(one) and one not in self.solved:
                if other == SINGLE or not free(one.last).keys().isdisjoint(free(self.known(other).last)):
                    return False
                self.solved[one] = other
                return True
        known = self.known(left), self.known(right)
        if known[0] != known[1] and _extent(known[0]) != _extent(known[1]):
            return any(self._solve(*map(_extent, pair)) for pair in (known, known[::-1]))
        if is_unknown(left) and is_unknown(right):
            self.solved[left] = right
        return True

    def _solve(self, total: Formula, wanted: Formula) -> bool:
        """Solve total = wanted for the one unknown length in a sum of block lengths. Return whether that worked."""
        names = [name for name in free(total) if name[0] == "?"]
        if len(names) != 1 or names[0] in free(wanted) or not isinstance(total, n.Add):
            return False
        rest = collected(wanted - substitute(total, {names[0]: n.ZERO}))
        if collected(substitute(total, {names[0]: rest})) != wanted or not (free(rest) or _offset(rest) > 1):
            return False
        return self.equate(self.unknowns[int(names[0][1:])], n.upto(rest))

    def cover(self, axis: Range, first: Formula | None = None, last: Formula | None = None) -> None:
        self.needs.append(Need(axis, first, last))

    def settle(self, taken: Collection[str], leading: Collection[Range], span: Span) -> list[Formula]:
        """Fix every axis, and return what must hold for the indices to be in range.

        An axis that nothing fixes gets a new letter: one for features if it is among `leading`, else one for samples.
        If the length of an axis depends on itself, raise a `NotationError` at `span`.
        """
        needs: dict[Range, list[Need]] = {}
        for need in dict.fromkeys(self.needs):
            needs.setdefault(self.root(need.axis), []).append(need)
        names, features = set(taken), {self.root(axis) for axis in leading}
        are_small = any(name.islower() for need in self.needs if need.last for name in free(need.last))
        for axis in sorted(dict.fromkeys(map(self.root, self.unknowns)), key=lambda axis: axis not in features):
            own = needs.get(axis, [])
            first = min([n.ONE, *(need.first for need in own if isinstance(need.first, n.Number))], key=_offset)
            if known := self.solved.get(axis):
                if first != n.ONE and known.first == n.ONE:
                    self.solved[axis] = Range(first, collected(known.last + first - 1))
                continue
            last = _furthest(own, first) or fresh(names, (_FEATURES if axis in features else _SAMPLES)[are_small])
            if not free(axis.last).keys().isdisjoint(free(self.known(n.upto(last)).last)):
                raise NotationError("the bound of a sum depends on the length of an array that the sum runs over", span)
            names |= free(last).keys()
            self.solved[axis] = Range(first, last)
        return [bound for axis, own in needs.items() for bound in _bounds(own, self.known(axis).last)]


def _furthest(needs: Sequence[Need], first: Formula) -> Formula | None:
    """Return the furthest end that the indices reach. A numeric end counts only if every index has a known end."""
    lasts = [need.last for need in needs if need.last is not None]
    if symbolic := [last for last in lasts if free(last)]:
        return max(symbolic, key=_offset)
    furthest = max(lasts, key=_offset, default=first)
    return furthest if len(lasts) == len(needs) and _offset(furthest) > _offset(first) else None


def _bounds(needs: Sequence[Need], limit: Formula) -> Iterator[Formula]:
    for last in dict.fromkeys(need.last for need in needs if need.last is not None and free(need.last)):
        if last != limit and free(_extent(n.upto(last - limit))):
            yield n.Compare("<=" if free(limit) else "=", last, limit)


@cache
def _unknown(number: int) -> Range:
    return n.upto(Symbol(f"?{number}"))


def is_unknown(axis: Range) -> bool:
    return isinstance(axis.last, Symbol) and axis.last.name[0] == "?"


@lru_cache(maxsize=1024)
def _extent(axis: Range) -> Formula:
    return collected(transform(length(axis), lambda part: part.body if isinstance(part, n.Named) else part))


@lru_cache(maxsize=1024)
def _offset(size: Formula) -> float:
    """Return the constant term of a size: the 1 of N + 1."""
    constant = collected(substitute(size, dict.fromkeys(free(size), n.ZERO)))
    sign, constant = (-1, constant.operand) if isinstance(constant, n.Neg) else (1, constant)
    return sign * float(constant.value) if isinstance(constant, n.Number) else 0

"""Size inference. Each axis starts unknown; products and sums equate axes, and indices say what they must cover."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from derive.formula import nodes as n
from derive.formula.nodes import SINGLE, Formula, Range, Symbol
from derive.formula.shapes import collected, length
from derive.formula.tree import free, fresh, substitute, transform


@dataclass
class Sizes:
    unknowns: list[Range] = field(default_factory=list)
    solved: dict[Range, Range] = field(default_factory=dict)
    needs: list[tuple[Range, Formula | None, Formula | None]] = field(default_factory=list)

    def unknown(self) -> Range:
        self.unknowns.append(_unknown(len(self.unknowns)))
        return self.unknowns[-1]

    def root(self, axis: Range) -> Range:
        """The unknown that stands for all those equated with this one."""
        while axis in self.solved and _is_unknown(self.solved[axis]):
            axis = self.solved[axis]
        return axis

    def known(self, axis: Range) -> Range:
        """The axis with all that is known filled in."""
        axis = self.solved.get(root := self.root(axis), root)
        if isinstance(axis.last, Symbol | n.Number):
            return axis
        inner = {name: self.unknowns[int(name[1:])] for name in free(axis.last) if name[0] == "?"}
        lengths = {name: length(self.known(unknown)) for name, unknown in inner.items()}
        return Range(axis.first, collected(substitute(axis.last, lengths)))

    def equate(self, left: Range, right: Range) -> bool:
        """Make two axes one, if their lengths allow it."""
        left, right = self.root(left), self.root(right)
        if left == right:
            return True
        for one, other in ((left, right), (right, left)):
            if _is_unknown(one) and one not in self.solved:
                if other == SINGLE or not free(one.last).keys().isdisjoint(free(self.known(other).last)):
                    return False
                self.solved[one] = other
                return True
        known = self.known(left), self.known(right)
        if known[0] != known[1] and _extent(known[0]) != _extent(known[1]):
            return any(self._solve(*map(_extent, pair)) for pair in (known, known[::-1]))
        if _is_unknown(left) and _is_unknown(right):
            self.solved[left] = right
        return True

    def _solve(self, total: Formula, wanted: Formula) -> bool:
        """The length of one block, from that of all together."""
        names = [name for name in free(total) if name[0] == "?"]
        if len(names) != 1 or names[0] in free(wanted) or not isinstance(total, n.Add):
            return False
        rest = collected(wanted - substitute(total, {names[0]: n.ZERO}))
        if collected(substitute(total, {names[0]: rest})) != wanted or not (free(rest) or _offset(rest) > 1):
            return False
        return self.equate(self.unknowns[int(names[0][1:])], n.upto(rest))

    def cover(self, axis: Range, first: Formula | None, last: Formula | None) -> None:
        """Note that an index reaches from first to last. None is an end that is not known."""
        self.needs.append((axis, first, last))

    def settle(self, taken: Collection[str], leading: Collection[Range]) -> Iterator[Formula]:
        """Fix every axis, and yield what must hold for the indices to be in range.

        An axis that nothing fixes gets a new letter: one for features if it is among `leading`, else one for samples.
        """
        needs: dict[Range, list[tuple[Formula | None, Formula | None]]] = {}
        for axis, first, last in dict.fromkeys(self.needs):
            needs.setdefault(self.root(axis), []).append((first, last))
        names, features = set(taken), {self.root(axis) for axis in leading}
        lower_case = any(name.islower() for _, _, last in self.needs if last for name in free(last))
        for axis in sorted(dict.fromkeys(map(self.root, self.unknowns)), key=lambda axis: axis not in features):
            ends = needs.get(axis, [])
            start = min((first.value for first, _ in ends if isinstance(first, n.Number)), default=1)
            first = n.lift(min(start, 1))
            if axis in self.solved:
                known = self.solved[axis]
                if start < 1 and known.first == n.ONE:
                    self.solved[axis] = Range(first, collected(known.last + (start - 1)))
                continue
            lasts = [last for _, last in ends if last is not None]
            symbolic = [last for last in lasts if free(last)]
            if symbolic or (ends and len(lasts) == len(ends) and _offset(max(lasts, key=_offset)) > 1):
                self.solved[axis] = Range(first, max(symbolic or lasts, key=_offset))
            else:
                letters = ("NKHPQR", "dpkqr") if axis in features else ("MNKPQR", "nmpqr")
                names.add((letter := fresh(names, letters[lower_case])).name)
                self.solved[axis] = Range(first, letter)
        for axis, ends in needs.items():
            limit = self.known(axis).last
            for last in dict.fromkeys(last for _, last in ends if last is not None and free(last)):
                if last != limit and free(_extent(n.upto(last - limit))):
                    yield n.Compare("<=" if free(limit) else "=", last, limit)


@cache
def _unknown(number: int) -> Range:
    return n.upto(Symbol(f"?{number}"))


def _is_unknown(axis: Range) -> bool:
    return isinstance(axis.last, Symbol) and axis.last.name[0] == "?"


@lru_cache(maxsize=1024)
def _extent(axis: Range) -> Formula:
    return collected(transform(length(axis), lambda part: part.body if isinstance(part, n.Named) else part))


@lru_cache(maxsize=1024)
def _offset(size: Formula) -> float:
    """The number in N + 1, or the number itself."""
    constant = collected(substitute(size, dict.fromkeys(free(size), n.ZERO)))
    sign, constant = (-1, constant.operand) if isinstance(constant, n.Neg) else (1, constant)
    return sign * float(constant.value) if isinstance(constant, n.Number) else 0

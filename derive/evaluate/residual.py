"""Decide whether a relation holds at one point, from the difference of its sides.

The sides are evaluated at two precisions. A gap that shrinks with the precision is zero, one that stays is real,
and anything else decides nothing. Both precisions can miss the same thing, as they do in 1 + e⁻⁹⁰⁰⁰, so a verdict that
matters stands only if every number on the way to it is within the reach of the precision.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from derive.errors import LimitError
from derive.evaluate.numeric.closures import Program
from derive.evaluate.numeric.environment import Environment
from derive.evaluate.numeric.operations import RELATIONS
from derive.evaluate.numeric.reals import (
    INFINITY,
    MAX_BITS,
    ZERO,
    Divergent,
    Undefined,
    Unsettled,
    Value,
    entries,
    largest,
    paired,
    tiny,
    working,
)
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import walk


class Doubtful(Unsettled):
    """The claim seems to fail, but that may be the fault of the precision."""


@dataclass(frozen=True)
class Observation:
    """The outcome of a relation at one point. `left` or `right` is None for a limit that does not exist."""

    holds: bool
    point: Environment
    left: Value
    right: Value
    bits: int  # the precision that decided it
    is_tie: bool = False  # the verdict rests on the sides agreeing


class Residual:
    """Tests a relation at points. `bits` is the lowest precision used; it is lower for integrals, which are costly."""

    def __init__(self, relation: str, sides: Sequence[Formula], program: Program) -> None:
        self.relation, self.sides, self.program = relation, sides, program
        parts = list(walk(*sides))
        integrates = any(isinstance(part, n.Integral) for part in parts)
        approaches = any(isinstance(part, n.Limit) or part == n.Constant("infinity") for part in parts)
        self.is_strict = relation in ("<", ">", "!=")
        self.bits = 64 if integrates else 128
        self._ceiling = 3 * self.bits if integrates or approaches else MAX_BITS
        self._rounded: dict[int, tuple[Environment, Environment]] = {}

    def observe(
        self, point: Environment, indices: dict[str, Value] | None = None, lowest: int = 0, highest: int = 0
    ) -> Observation:
        """Test the relation at a point. Raise `Undefined` if that decides nothing.

        Agreement takes at least `lowest` bits, and a gap must survive `highest`, as far as the claim and point allow.
        With either, the precision rises further until it resolves every number in the calculation.
        """
        seen = self._compare(point, indices or {}, self._precisions(point, lowest, highest))
        if self._ceiling < MAX_BITS or not (lowest if seen.holds else highest or seen.is_tie):
            return seen
        with suppress(Undefined, LimitError):
            while not self._resolves(seen):
                finer = self._precisions(point, min(8 * seen.bits, MAX_BITS // 2), 0)
                if finer[0] <= seen.bits:
                    raise Unsettled
                seen = self._compare(point, indices or {}, finer)
            return seen
        kind = Unsettled if seen.holds or seen.is_tie else Doubtful
        raise kind("its numbers differ too much in size for the precision")

    def _compare(self, point: Environment, indices: dict[str, Value], precisions: tuple[int, int]) -> Observation:
        before, where = None, point.having(indices)
        for bits in precisions:
            with working(bits):
                there = self._round(point, bits).having(indices)
                left, right = (self._side(side, there) for side in self.sides)
                gaps = self._gaps(left, right)
                trends = list(map(_trend, gaps, before or gaps))
                may_be_noise = self.is_strict and not before and any(0 < abs(gap) < tiny(0.3) for gap in gaps)
                known = [gap if trend is None else trend for gap, trend in zip(gaps, trends, strict=True)]
                if not may_be_noise and self._satisfied(known):
                    return Observation(True, where, left, right, bits, not all(known))
                settled = [trend for trend in trends if trend is not None and not 0 < abs(trend) < tiny(0.5)]
            before = gaps
        if self._satisfied(settled) or (self.relation == "!=" and len(settled) < len(trends)):
            raise Unsettled("the values do not settle as the precision rises")
        is_tie = self.is_strict and (self.relation == "!=" or self._satisfied([gap for gap in settled if gap]))
        if is_tie and self._ceiling < MAX_BITS and largest(left):
            raise Unsettled("the sides agree as far as the limit or integral is known")
        return Observation(False, where, left, right, bits, is_tie)

    def _resolves(self, seen: Observation) -> bool:
        """Whether every intermediate number is moderate enough not to be lost beside 1 at this precision.

        A tie may hide a higher power of a small number, as cos x = 1 does, so it needs more room. One that refutes
        needs it for large numbers too.
        """
        wide, narrow = seen.bits * 3 // 4, max(seen.bits // 7, 160)
        below, above = narrow if seen.is_tie else wide, narrow if seen.is_tie and not seen.holds else wide
        try:
            with working(below * 2 // 5, exponents=(-below, above)):
                for side in self.sides:
                    self._side(side, seen.point)
        except (LimitError, Undefined):
            return False
        return True

    def _precisions(self, point: Environment, lowest: int, highest: int) -> tuple[int, int]:
        ceiling = self._ceiling if (lowest or highest) and self._is_exact(point) else 3 * self.bits
        first = max(self.bits, lowest) if ceiling == MAX_BITS else self.bits
        return first, min(max(2 * first, highest), ceiling)

    def _is_exact(self, point: Environment) -> bool:
        """Whether the point satisfies the facts at any precision, because it was not found by iteration or rounding."""
        with working(256):
            return all(+entry == entry for value in point.values() if not callable(value) for entry in entries(value))

    def _round(self, point: Environment, bits: int) -> Environment:
        """Round the point to this precision, so that its own error shrinks along with the other rounding errors."""
        if bits not in self._rounded or self._rounded[bits][0] is not point:
            self._rounded[bits] = point, Environment({k: v if callable(v) else +v for k, v in point.items()})
        return self._rounded[bits][1]

    def _side(self, side: Formula, point: Environment) -> Value:
        try:
            return self.program.value(side, point)
        except Divergent:
            if self.relation != "=":
                raise
            return None

    def _gaps(self, left: Value, right: Value) -> list[Value]:
        if left is None or right is None:
            other = right if left is None else left
            if other is None or INFINITY in map(abs, entries(other)):
                raise Unsettled("a limit does not exist")
            return [INFINITY]
        lefts, rights = map(entries, paired(left, right))
        rounding = tiny(0.8) * max((size for size in map(abs, lefts) if size < INFINITY), default=ZERO)
        return [ZERO if a == b or abs(a - b) < rounding else a - b for a, b in zip(lefts, rights, strict=True)]

    def _satisfied(self, gaps: list[Value]) -> bool:
        return (any if self.relation == "!=" else all)(RELATIONS[self.relation](gap, 0) for gap in gaps)


def _trend(gap: Value, before: Value) -> Value:
    """Compare a gap at two precisions: return 0 if it vanishes, the gap if it stays, and otherwise None."""
    if gap == before or (abs(gap) < INFINITY and abs(gap - before) < abs(gap) / 2**16):
        return gap
    return ZERO if abs(gap) <= abs(before) / 2**16 else None

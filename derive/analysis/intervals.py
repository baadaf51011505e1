"""Interval arithmetic: intervals of real numbers with exact, open or closed ends.

The result of an operation holds every value that the operation takes where it is defined. They are written by
hand because a proof of x > 0 needs open ends and exact zeros, which the closed, rounded intervals of mpmath lack.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from math import inf

from mpmath import mp

from derive.formula.functions import Elementary
from derive.formula.nodes import Relation

Bound = Fraction | float  # a float only when infinite
End = tuple[Bound, bool]  # the bound, and whether it is left out

_FAR = 500  # no function is evaluated further out, and no power is higher
_MARGIN = Fraction(1, 2**40)  # by which a rounded end is moved outwards


@dataclass(frozen=True)
class Interval:
    low: Bound = -inf
    high: Bound = inf
    low_open: bool = True
    high_open: bool = True

    @staticmethod
    def closed(low: Bound, high: Bound) -> Interval:
        return Interval(_exact(low), _exact(high), low == -inf, high == inf)

    @staticmethod
    def spanning(*ends: End) -> Interval:
        low, low_open = min(ends)
        high, high_open = max(ends, key=lambda end: (end[0], not end[1]))
        return Interval(low, high, low_open, high_open)

    @property
    def ends(self) -> tuple[End, End]:
        return (self.low, self.low_open), (self.high, self.high_open)

    @property
    def is_empty(self) -> bool:
        return self.low > self.high or (self.low == self.high and (self.low_open or self.high_open))

    def is_always(self, relation: Relation) -> bool:
        """Whether each member stands in this relation to 0."""
        if relation == "!=":
            return self.is_always(">") or self.is_always("<")
        return self & SIDES[relation] == self and not self.is_empty

    def __and__(self, other: Interval) -> Interval:
        low, low_open = max(self.ends[0], other.ends[0])
        high, high_open = min(self.ends[1], other.ends[1], key=lambda end: (end[0], not end[1]))
        return Interval(low, high, low_open, high_open)

    def __or__(self, other: Interval) -> Interval:
        return Interval.spanning(*self.ends, *other.ends)

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low, self.high_open, self.low_open)

    def __add__(self, other: Interval) -> Interval:
        low = -inf if -inf in (self.low, other.low) else self.low + other.low
        high = inf if inf in (self.high, other.high) else self.high + other.high
        return Interval(low, high, self.low_open or other.low_open, self.high_open or other.high_open)

    def __mul__(self, other: Interval) -> Interval:
        return Interval.spanning(*(_product(left, right) for left in self.ends for right in other.ends))

    def __abs__(self) -> Interval:
        if self.high <= 0:
            return -self
        return self if self.low >= 0 else (self | -self) & NONNEGATIVE

    def __pow__(self, exponent: int) -> Interval:
        if exponent <= 0:
            return (self**-exponent).reciprocal() if exponent else point(1)
        base = self if exponent % 2 else abs(self)
        if exponent > _FAR or any(abs(bound) != inf and abs(bound) > _FAR**_FAR for bound, _ in base.ends):
            return next((side for side in (POSITIVE, NONNEGATIVE, -POSITIVE) if base & side == base), REALS)
        return Interval(base.low**exponent, base.high**exponent, base.low_open, base.high_open)

    def reciprocal(self) -> Interval:
        if self.low < 0:
            return -(-self).reciprocal() if self.high <= 0 else REALS
        if self.high == 0:
            return REALS
        low = Fraction(0) if self.high == inf else 1 / self.high
        return Interval(low, 1 / self.low if self.low else inf, self.high_open, self.low_open or not self.low)

    def through(self, function: Elementary) -> Interval:
        """Return an interval that holds the image of this one under a function of one argument."""
        values = Interval.closed(*map(_rounded_out, function.values, (-1, 1)))
        inside = self & Interval.closed(*function.domain)
        if function.slope is None or inside.is_empty:
            return values
        ends = inside.ends if function.slope == "increasing" else inside.ends[::-1]
        low, high = (
            _image(function, end, side, limit) for end, side, limit in zip(ends, (-1, 1), values.ends, strict=True)
        )
        return Interval(low[0], high[0], low[1], high[1])


def point(value: Fraction | int) -> Interval:
    return Interval.closed(value, value)


def around(value: float) -> Interval:
    """An interval that holds the number which was rounded to this float."""
    return Interval(_rounded_out(value, -1), _rounded_out(value, 1))


def _exact(bound: Bound) -> Bound:
    return bound if abs(bound) == inf else Fraction(bound)


def _rounded_out(value: float, side: int) -> Bound:
    if abs(value) == inf or value % 1 == 0:
        return _exact(value)
    return Fraction(value) + side * _MARGIN * abs(Fraction(value))


def _product(left: End, right: End) -> End:
    if left[0] == 0 or right[0] == 0:
        return Fraction(0), (0, False) not in (left, right)
    if inf in (abs(left[0]), abs(right[0])):
        return inf if (left[0] > 0) == (right[0] > 0) else -inf, True
    return left[0] * right[0], left[1] or right[1]


def _image(function: Elementary, end: End, side: int, limit: End) -> End:
    """Map one end through a monotone function, rounding outwards. Without kinks, it is strictly monotone."""
    bound, is_open = end
    if function.kink:
        return limit
    if not isinstance(bound, Fraction) or abs(bound) > _FAR:
        return limit[0], True
    with mp.workprec(100):
        value = function.numeric(mp.mpf(bound.numerator) / bound.denominator)
    if mp.isinf(value):
        return limit[0], True
    if bound in (0, 1) and value in (0, 0.5, 1):
        return Fraction(float(value)), is_open
    rounded = Fraction(float(value))
    moved = rounded + side * _MARGIN * abs(rounded)
    return (moved if rounded and side * moved < side * limit[0] else limit[0]), True


REALS = Interval()
POSITIVE = Interval(Fraction(0), inf)
NONNEGATIVE = Interval.closed(0, inf)
OPPOSITE: dict[Relation, Relation] = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "=": "!=", "!=": "="}
SIDES: dict[Relation, Interval] = {
    ">": POSITIVE,
    ">=": NONNEGATIVE,
    "<": -POSITIVE,
    "<=": -NONNEGATIVE,
    "=": point(0),
    "!=": REALS,
}

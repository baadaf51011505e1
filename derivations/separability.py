"""Decide exactly, with a proof, whether two classes of points are linearly separable by a threshold unit.

The unit outputs 1 where w₀ + w₁x₁ + ... + wₙxₙ > 0, and -1 elsewhere. Write each point as z = label · (1, x), and
take the point p of their convex hull that is nearest the origin. If p ≠ 0 then p · z > 0 for each z, so p is a set
of weights. If p = 0, the mixture that gives it shows where the hulls of the two classes meet.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, isfinite, lcm
from numbers import Rational, Real

import sympy as sp

from derive.algebra.tidy import tidy
from derive.calculus.derivation import Block, Chain, Derivation, Statement, Step, say
from derive.errors import DeriveError, LimitError
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula, Symbol

MAX_POINTS, MAX_COORDINATES, MAX_DIGITS = 500, 10, 30

Vector = tuple[Fraction, ...]
Mixture = Mapping[int, Fraction]  # a positive share for some of the points, by position


@dataclass(frozen=True)
class Separability:
    """Either `weights`, the bias first, or a `certificate`: convex combinations of the classes that coincide."""

    derivation: Derivation
    weights: Vector | None = None
    certificate: tuple[Mixture, Mixture] | None = None  # of the class 1, and of the class -1

    @property
    def separable(self) -> bool:
        return self.weights is not None


def separability(points: Iterable[Iterable[float | Fraction]], labels: Iterable[int]) -> Separability:
    """Decide whether the points are separable. Labels are 1 or -1; a float means the decimal that it prints as."""
    rows, signs = _checked(points, labels)
    signed = [tuple(sign * x for x in (Fraction(1), *row)) for row, sign in zip(rows, signs, strict=True)]
    mixture = _nearest_to_origin(signed)
    if any(nearest := _mixed(mixture, signed)):
        weights = _whole(nearest)
        return Separability(Derivation("Separability", tuple(_separated(rows, weights))), weights)
    above, below = ({j: 2 * mixture[j] for j in sorted(mixture) if signs[j] == sign} for sign in (1, -1))
    return Separability(Derivation("Separability", tuple(_overlap(rows, above, below))), certificate=(above, below))


def _checked(points: Iterable[Iterable[float | Fraction]], labels: Iterable[int]) -> tuple[list[Vector], list[int]]:
    try:
        rows, signs = [tuple(row) for row in points], list(labels)
    except TypeError as error:
        raise DeriveError("give the points as rows of numbers, and a list of their labels") from error
    if not rows or not rows[0] or len({len(row) for row in rows}) > 1:
        raise DeriveError("there must be some points, each with the same number of coordinates")
    if len(signs) != len(rows) or not all(isinstance(sign, Real) and sign in (1, -1) for sign in signs):
        raise DeriveError(f"each of the {len(rows)} points needs one label, 1 or -1")
    if len(rows) > MAX_POINTS or len(rows[0]) > MAX_COORDINATES:
        raise LimitError(f"separability is decided for at most {MAX_POINTS} points of {MAX_COORDINATES} coordinates")
    return [tuple(_exact(x, j) for x in row) for j, row in enumerate(rows)], list(map(int, signs))


def _exact(number: object, row: int) -> Fraction:
    if isinstance(number, Rational):
        value = Fraction(int(number.numerator), int(number.denominator))
    elif isinstance(number, Real) and isfinite(number):
        value = Fraction(str(number))
    else:
        raise DeriveError(f"point {row} has the coordinate {number!r}, which is not a finite number")
    if max(abs(value.numerator), value.denominator) > 10**MAX_DIGITS:
        raise LimitError(f"point {row} has a coordinate of more than {MAX_DIGITS} digits")
    return value


def _nearest_to_origin(points: Sequence[Vector]) -> Mixture:
    """Return the minimum-norm point of the convex hull as a convex combination, by Wolfe's algorithm."""
    mixture: Mixture = {0: Fraction(1)}
    while True:
        best = _mixed(mixture, points)
        reach, newcomer = min((_dot(best, point), j) for j, point in enumerate(points))
        if reach >= _dot(best, best):
            return mixture
        mixture = _improved({**mixture, newcomer: Fraction(0)}, points)


def _improved(mixture: Mixture, points: Sequence[Vector]) -> Mixture:
    """Wolfe's minor cycle: move towards the affine minimiser, dropping any point whose weight reaches 0."""
    target = _affine_nearest(list(mixture), points)
    stride = min((mixture[j] / (mixture[j] - share) for j, share in target.items() if share < 0), default=1)
    moved = {j: new for j, old in mixture.items() if (new := old + stride * (target[j] - old))}
    return moved if stride == 1 else _improved(moved, points)


def _affine_nearest(chosen: Sequence[int], points: Sequence[Vector]) -> Mixture:
    """The shares c that minimise ‖Σ cⱼzⱼ‖ and sum to 1 are a multiple of (ZZᵀ + 11ᵀ)⁻¹ 1."""
    gram = sp.Matrix([[_dot(points[i], points[j]) + 1 for j in chosen] for i in chosen])
    shares = [Fraction(share.p, share.q) for share in gram.LUsolve(sp.ones(len(chosen), 1))]
    return {j: share / sum(shares) for j, share in zip(chosen, shares, strict=True)}


def _dot(left: Vector, right: Vector) -> Fraction:
    return sum((a * b for a, b in zip(left, right, strict=True)), Fraction(0))


def _mixed(mixture: Mixture, points: Sequence[Vector]) -> Vector:
    return tuple(_dot(tuple(mixture.values()), column) for column in zip(*(points[j] for j in mixture), strict=True))


def _whole(vector: Vector) -> Vector:
    """The smallest positive multiple whose entries are integers."""
    unit = Fraction(gcd(*(x.numerator for x in vector)), lcm(*(x.denominator for x in vector)))
    return tuple(x / unit for x in vector)


def _score(weights: Sequence[Formula]) -> n.Function:
    inputs = tuple(Symbol(f"x_{i}") for i in range(1, len(weights)))
    return n.Function("s", inputs, tidy(_affine(weights, inputs)))


def _affine(weights: Sequence[Formula], inputs: Iterable[Formula]) -> Formula:
    return n.add([weights[0], *(weight * x for weight, x in zip(weights[1:], inputs, strict=True))])


def _separated(rows: Sequence[Vector], weights: Vector) -> Iterator[Block]:
    score = _score(list(map(n.lift, weights)))
    yield say("The points can be separated. Give each the score")
    yield Statement(score)
    yield say("Every score has the sign of the point's label:")
    for row in rows:
        value = _dot(weights, (Fraction(1), *row))
        sign = Step("The label is 1", ZERO, ">") if value > 0 else Step("The label is −1", ZERO, "<")
        yield Chain(n.Apply(score, tuple(map(n.lift, row))), (Step("Substitute", n.lift(value)), sign))


def _overlap(rows: Sequence[Vector], above: Mixture, below: Mixture) -> Iterator[Block]:
    weights = [Symbol(f"w_{i}") for i in range(len(rows[0]) + 1)]
    score, meeting = _score(weights), tuple(map(n.lift, _mixed(above, rows)))

    def average(mixture: Mixture) -> Formula:
        scores = {j: n.Apply(score, tuple(map(n.lift, rows[j]))) for j in mixture}
        return n.add(scores[j] if share == 1 else share * scores[j] for j, share in mixture.items())

    yield say("Whatever the weights, the score is an affine function:")
    yield Statement(score)
    yield say("So an average of scores is the score of the average point. Start from points with the label 1:")
    steps = (
        Step("Average the points", n.Apply(score, meeting)),
        Step("Points with the label −1 have the same average", average(below)),
    )
    yield Chain(average(above), steps)
    yield say(
        "A unit that is right on every point makes the first average positive, and the last one not. "
        "They are equal, so no weights separate the points."
    )

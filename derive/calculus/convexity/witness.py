"""Search for a counterexample to convexity: a chord below the graph, at small sizes and with small numbers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any

from derive.errors import DeriveError
from derive.evaluate.evaluator import evaluate
from derive.evaluate.numeric.draws import Style
from derive.evaluate.numeric.environment import Environment
from derive.evaluate.numeric.reals import Budget, entries, entrywise, real, working
from derive.evaluate.sample import POINT_BITS, Sampler
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import unknown_functions, walk

Point = Mapping[str, Any]  # by name: a number, or nested lists of numbers

WORK = 400_000
_BITS = 192
_CLEAR_MARGIN, _FINE_MARGIN = 1e-2, 1e-6  # shares of the values by which a chord must fail; floating point sees both
_DRAWS = 14  # in each style
_ZOOMED = 16  # the most lines that get a closer look
_PALETTES = ((1, 1, 0, -1), (1, 2, -1, 0, 0.5), (1, 3, -2, 0.25, 5, 0.125))
_NUDGE = Fraction(1, 100_003)
_NEAR = (Fraction(1), Fraction(1, 2))
_ZOOM = tuple(map(Fraction, ("100", "50", "10", "5", "1", "0.5", "0.1", "0.05", "0.01", "0.005", "0.001", "0.0005")))


@dataclass(frozen=True)
class Witness:
    """With these sizes and data, the loss at `midpoint` is above the mean of its values at `first` and `second`.

    Labels are counted as in the formula.
    """

    data: Point
    first: Point
    second: Point
    midpoint: Point
    values: tuple[float, float, float]  # at first, second and midpoint

    def meets(self, facts: Sequence[Formula]) -> bool:
        """Return whether the counterexample also satisfies these facts."""
        points = [{**self.data, **point} for point in (self.first, self.second, self.midpoint)]
        return all(all(entries(evaluate(fact, point))) for fact in facts for point in points)


def find_witness(objective: Objective, variables: Sequence[Symbol]) -> Witness | None:
    """Return a counterexample along which only these parameters change, or None if none is found."""
    if unknown_functions(objective.body):
        return None
    with suppress(DeriveError):
        sampler = Sampler((objective.body, *objective.parameters), objective.facts, Budget(WORK))
        lines = []
        for line in _lines(objective, variables, sampler):
            lines.append(line)
            if witness := line.search(_NEAR, 3, _CLEAR_MARGIN):
                return witness
        for line in lines[:: 1 + len(lines) // _ZOOMED]:
            if witness := line.search(_ZOOM, 5, _FINE_MARGIN):
                return witness
    return None


def _lines(objective: Objective, variables: Sequence[Symbol], sampler: Sampler) -> Iterator["_Line"]:
    """Yield lines through pairs of points drawn at the same sizes, so that affine constraints hold along them."""
    literals = {float(part.value) for part in walk(objective.body, *objective.facts) if isinstance(part, n.Number)}
    written = (*_PALETTES[1], *sorted(literals), *(-x for x in sorted(literals)))
    styles = [Style(palette=palette, size=size) for size in (1, 2) for palette in _PALETTES]
    styles += [Style(palette=written, size=3), Style(size=3)]
    earlier: dict[tuple[int, ...], Point] = {}
    seen = set()
    for style in (style for style in styles for _ in range(_DRAWS)):
        with suppress(DeriveError):
            point = {name: entrywise(_fraction, value) for name, value in sampler.draw(style).items()}
            other = earlier.get(sizes := tuple(point[name] for name in sampler.sizes), point)
            earlier[sizes] = point
            direction = _normalised({symbol.name: other[symbol.name] - point[symbol.name] for symbol in variables})
            if direction and repr((point, direction)) not in seen:
                seen.add(repr((point, direction)))
                yield _Line(objective, sampler, point, direction)


def _normalised(direction: Point) -> Point | None:
    """Scale the direction so that its first nonzero entry is 1, if that leaves short decimals. None if it is 0."""
    changes = [entry for change in direction.values() for entry in entries(change) if entry]
    if not changes:
        return None
    if any((entry / changes[0] * 100) % 1 for entry in changes):
        return direction
    return {name: change / changes[0] for name, change in direction.items()}


def _fraction(number: Any) -> Fraction:
    return round(Fraction(*map(int, number.as_integer_ratio())), 3)


def _plain(value: Any) -> Any:
    numbers = entrywise(lambda number: int(number) if number.denominator == 1 else float(number), value)
    return numbers if isinstance(numbers, int | float) else numbers.tolist()


class _Line:
    """The loss along origin + t · direction."""

    def __init__(self, objective: Objective, sampler: Sampler, origin: Point, direction: Point) -> None:
        self.objective, self.sampler, self.origin, self.direction = objective, sampler, origin, direction
        with working(POINT_BITS):
            self.fixed = Environment({name: entrywise(real, value) for name, value in origin.items()})
        self.heights: dict[Fraction, Any] = {}

    def search(self, steps: Sequence[Fraction], reach: int, share: float) -> Witness | None:
        """Test the chords on a grid of each step size in turn, centring each where the last was least convex."""
        centre = Fraction(0)
        for step in steps:
            if self.sampler.program.budget.left < 0:
                return None
            grid = [centre + k * step for k in range(-reach, reach + 1)]
            chords = [(a, b) for a, b in combinations(grid, 2) if (b - a) / step in (2, 4, 8)]
            rises = {chord: rise for chord in chords if (rise := self._rise(*chord)) is not None}
            scales = {(a, b): max(abs(self.heights[a]), abs(self.heights[b]), _FINE_MARGIN**3) for a, b in rises}
            failing = [chord for chord in rises if rises[chord] > share * scales[chord]]
            for a, b in sorted(failing, key=lambda chord: sum(map(self._size, chord))):
                if witness := self._confirmed(a, b, rises[a, b]):
                    return witness
            short = [chord for chord in rises if chord[1] - chord[0] == 2 * step]
            if short:
                a, b = max(short, key=lambda chord: (float(rises[chord]), -abs(sum(chord))))
                centre = (a + b) / 2
        return None

    def _moved(self, t: Fraction) -> Point:
        return {name: self.origin[name] + t * change for name, change in self.direction.items()}

    def _size(self, t: Fraction) -> Fraction:
        return sum((abs(entry) for value in self._moved(t).values() for entry in entries(value)), Fraction(0))

    def _height(self, t: Fraction) -> Any:
        """Return the loss at t, or None where a fact fails or the loss is undefined."""
        if t not in self.heights:
            self.heights[t] = None
            with suppress(DeriveError), working(POINT_BITS):
                point = self.fixed.having({name: entrywise(real, value) for name, value in self._moved(t).items()})
                self.sampler.program.budget.spend(20)
                if self.sampler.admits(point):
                    with working(_BITS):
                        height = self.sampler.program.value(self.sampler.formulas[0], point)
                    self.heights[t] = height if abs(height) < 1e100 else None
        return self.heights[t]

    def _rise(self, a: Fraction, b: Fraction) -> Any:
        """How far the graph lies above the middle of the chord."""
        left, right, middle = (self._height(t) for t in (a, b, (a + b) / 2))
        return None if left is None or right is None or middle is None else middle - (left + right) / 2

    def _confirmed(self, a: Fraction, b: Fraction, rise: Any) -> Witness | None:
        """Return the witness if the violation holds at higher precision and no point is isolated, as −1 is for xˣ."""
        if any(self._height(t - _NUDGE) is None and self._height(t + _NUDGE) is None for t in (a, b, (a + b) / 2)):
            return None
        points = [{**self.origin, **self._moved(t)} for t in (a, b, (a + b) / 2)]
        values = [evaluate(self.objective.body, point, bits=POINT_BITS) for point in points]
        if not abs((values[2] - (values[0] + values[1]) / 2) / float(rise) - 1) < 0.01:
            return None
        names = [parameter.name for parameter in self.objective.parameters]
        first, second, midpoint = ({name: _plain(point[name]) for name in names} for point in points)
        data = {name: _plain(value) for name, value in self.origin.items() if name not in names}
        return Witness(data, first, second, midpoint, (float(values[0]), float(values[1]), float(values[2])))

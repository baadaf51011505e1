"""A search for a point, inside the facts, at which an inequality fails.

Random points are of moderate size and seldom near an edge. So the search tries larger and structured arrays, sweeps
each symbol across the orders of magnitude and up to the edges of the region, and descends from where the
inequality is tightest.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, pairwise, product
from math import ceil, copysign

import numpy as np

from derive.errors import DeriveError
from derive.evaluate.counterexample import is_vacuous
from derive.evaluate.numeric.draws import Style, bounds_of
from derive.evaluate.numeric.environment import Environment
from derive.evaluate.numeric.reals import INFINITY, Value, difference, entries, largest, paired, real, working
from derive.evaluate.numeric.symbol_domains import SymbolDomain
from derive.evaluate.residual import Observation, Residual
from derive.evaluate.sample import POINT_BITS, Sampler
from derive.formula import nodes as n
from derive.formula.tree import free, sizes, walk

_WORK = 40_000  # for each stage, and at most for one point
_LARGE_SIZES = (8, 16, 40, 150)
_DISTANCES = (0, 1, 2, 0.5, 3, 5, 0.25, 12, 2**-4, 30, 100, 2**-8, 300, 1000, 2**-13, 10**4, 2**-24, 1e6, 1e12, 1e40)
_SMALL = 2.0**-24
_BISECTIONS = 20
_DESCENTS = 6
_MOST_MISSES = 16  # in a row, of every entry, which end a descent


@dataclass(frozen=True)
class _Probe:
    """A point, and the least absolute and relative margins by which the inequality holds there."""

    point: Environment
    margins: tuple[Value, Value]


class _Found(Exception):
    def __init__(self, seen: Observation) -> None:
        self.seen = seen


def find_violation(sampler: Sampler, residual: Residual, points: list[Environment]) -> list[Observation]:
    """Search from the points for a violation, on a separate budget. Return a list of one observation or none."""
    budget, left = sampler.program.budget, sampler.program.budget.left
    try:
        _Search(sampler, residual).run(points)
    except _Found as found:
        return [found.seen]
    finally:
        budget.left = left
    return []


class _Search:
    def __init__(self, sampler: Sampler, residual: Residual) -> None:
        self.sampler, self.residual, self.budget = sampler, residual, sampler.program.budget
        domains = sampler.domains.values()
        ends = [domain.values.last for domain in domains if isinstance(domain.values, n.Range)]
        self.lengths = {*sizes(*(domain.symbol for domain in domains)), *(name for end in ends for name in free(end))}
        self.movable = [each for each in domains if each.values is None and each.symbol.name not in self.lengths]
        self.written = [part.value for part in walk(*sampler.formulas) if isinstance(part, n.Number)][:8]
        self.has_equations = any(getattr(fact, "relation", "=") == "=" for fact in sampler.facts)
        self.work: float = _WORK

    def run(self, points: list[Environment]) -> None:
        starts = [probe for point in points[:: 1 + len(points) // 8] if (probe := self._probe(point))]
        for point in self._with_large_arrays():
            self._probe(point)
        if not starts or not self.movable:
            return
        self.work = _WORK
        for point in self._with_structured_arrays(starts[0].point):
            self._probe(point)
        lows = []
        for domain, start in zip(self.movable, cycle(starts)):
            self.work = _WORK / len(self.movable)
            lows += self._sweep(domain, start.point)
        self.work = _WORK / 4
        lows += self._rescale(starts[0].point)
        ranked = [sorted(lows + starts, key=lambda probe, k=k: probe.margins[k]) for k in (0, 1)]  # type: ignore[misc]
        for turn in range(min(_DESCENTS, 2 * len(lows + starts))):
            self.work = _WORK / _DESCENTS
            best = ranked[turn % 2][turn // 2]
            anchor = next((each for each in starts if self._lengths(each) == self._lengths(best)), best).point
            self._descend(best, anchor, turn % 2)

    def _lengths(self, probe: _Probe) -> list[Value]:
        return [probe.point.get(name) for name in self.lengths]

    def _with_large_arrays(self) -> Iterator[Environment]:
        """Yield points with large arrays, whose entries have both signs, have one sign, or are all equal."""
        for size in _LARGE_SIZES if self.lengths else ():
            for style in (Style(size=size), Style("positive", size=size), Style(palette=(1,), size=size)):
                self.budget.left = _WORK
                if self.work > 0:
                    with suppress(DeriveError):
                        yield self.sampler.draw(style)

    def _with_structured_arrays(self, base: Environment) -> Iterator[Environment]:
        """Yield points with all arrays in one pattern, then with one array in a different pattern from the rest."""
        shapes = {each.symbol.name: np.shape(base[each.symbol.name]) for each in self.movable if each.symbol.axes}
        patterns = {name: _patterns(shape) for name, shape in shapes.items() if all(shape)}
        for values in zip(*patterns.values(), strict=True):
            yield base.having(dict(zip(patterns, values, strict=True)))
        for name, own in patterns.items():
            for value, k in product(own, range(len(own)) if len(patterns) > 1 else ()):
                yield base.having({other: each[k] for other, each in patterns.items()} | {name: value})

    def _sweep(self, domain: SymbolDomain, base: Environment) -> list[_Probe]:
        """Move a number, or scale an array, to each distance from 0 and from its bounds."""
        name = domain.symbol.name
        with working(POINT_BITS):
            self.budget.left = _WORK
            low, high = bounds_of(domain, self.sampler.program, base)
            steps = [real(distance) for distance in (*_DISTANCES[:4], *self.written, *_DISTANCES[4:])]
            if domain.symbol.axes:
                return self._along(
                    lambda t: base.having({name: t * base[name]}), [t for s in steps[1:] for t in (s, -s)]
                )
            places = [t for step in steps for t in (step, -step, low + step, high - step) if low <= t <= high]
            return self._along(lambda t: base.having({name: t // 1 if domain.discrete else t}), places)

    def _rescale(self, base: Environment) -> list[_Probe]:
        """Scale all the continuous symbols together."""
        names = [domain.symbol.name for domain in self.movable if not domain.discrete]
        with working(POINT_BITS):
            factors = map(real, _DISTANCES[1:] if len(names) > 1 else ())
            return self._along(lambda t: base.having({name: t * base[name] for name in names}), factors)

    def _along(self, line: Callable[[Value], Environment], places: Iterable[Value]) -> list[_Probe]:
        """Probe places on a line and return the local minima. Where it leaves the region, bisect to probe the edge."""
        probes = {t: self._probe(line(t)) for t in dict.fromkeys(places) if abs(t) < INFINITY and self.work > 0}
        for one, other in pairwise(sorted(probes)):
            inside, outside = (one, other) if probes[one] else (other, one)
            for _ in range(_BISECTIONS if probes[inside] and not probes[outside] else 0):
                middle = (inside + outside) / 2
                inside, outside = (middle, outside) if self._probe(line(middle)) else (inside, middle)
        row = [probe for t in sorted(probes) if (probe := probes[t])]
        return [
            probe
            for k, probe in enumerate(row)
            if any(probe.margins[m] == min(near.margins[m] for near in row[max(0, k - 1) : k + 2]) for m in (0, 1))
        ]

    def _descend(self, best: _Probe, anchor: Environment, measure: int) -> None:
        """Minimise a margin by compass search: each entry's step doubles after a gain, and else reverses or shrinks."""
        steps: dict[tuple[str, int], float] = {}
        for domain in self.movable:
            value = best.point[domain.symbol.name]
            step = float(min(largest(value), 1e100)) / 4 or 0.25
            steps |= {(domain.symbol.name, position): step for position in range(np.size(value))}
        misses = dict.fromkeys(steps, 0)
        for entry in cycle(steps):
            if self.work < 0 or min(misses.values()) > _MOST_MISSES:
                return
            (name, position), step = entry, steps[entry]
            moved = np.array(best.point[name], dtype=object)
            with working(POINT_BITS):
                moved.flat[position] += copysign(ceil(abs(step)), step) if self.sampler.domains[name].discrete else step
            probe = self._probe(best.point.having({name: moved[()]}), anchor)
            if probe and probe.margins[measure] < best.margins[measure]:
                best, misses[entry], steps[entry] = probe, 0, 2 * step
            else:
                misses[entry] += 1
                steps[entry] = -step if misses[entry] % 2 else -step / 4

    def _probe(self, point: Environment, anchor: Environment | None = None) -> _Probe | None:
        """Measure the margins at a point, or return None if it is infeasible or the budget is spent.

        Raise `_Found` if the inequality is confirmed to fail there.
        """
        if self.work < 0:
            return None
        self.budget.left = _WORK
        try:
            self.budget.spend(25)
            if not all(_allows(domain, point[domain.symbol.name]) for domain in self.movable):
                return None
            if self.has_equations:
                point = self.sampler.repaired(point, Style())
            elif not self.sampler.admits(point):
                if anchor is None:
                    return None
                point = self._boundary_between(point, anchor)
            return None if is_vacuous(self.residual, point) else self._measure(point)
        except DeriveError:
            return None
        finally:
            self.work -= min(_WORK - self.budget.left, _WORK / 3)

    def _boundary_between(self, outside: Environment, inside: Environment) -> Environment:
        """Bisect between two points for the edge of the region, so that a descent can slide along a curved edge."""
        names = [domain.symbol.name for domain in self.movable if not domain.discrete]
        for _ in range(_BISECTIONS // 2):
            with working(POINT_BITS):
                middle = outside.having({name: (inside[name] + outside[name]) / 2 for name in names})
            inside, outside = (middle, outside) if self.sampler.admits(middle) else (inside, middle)
        return inside

    def _measure(self, point: Environment) -> _Probe:
        with working(self.residual.bits):
            sides = paired(*(self.sampler.program.value(side, point) for side in self.residual.sides))
            pairs = list(zip(*(sides if ">" in self.residual.relation else reversed(sides)), strict=True))
            gaps = [difference(large, small) for large, small in pairs]
            shares = [gap and gap / (abs(a) + abs(b)) for gap, (a, b) in zip(gaps, pairs, strict=True)]
        least = min(gaps, default=INFINITY)
        if least < 0 or (least == 0 and self.residual.is_strict and _is_moderate(point)):
            left, self.budget.left = self.budget.left, 10 * _WORK
            try:
                if not (seen := self.residual.observe(point, highest=1024)).holds:
                    raise _Found(seen)
            finally:
                self.budget.left += left - 10 * _WORK
        return _Probe(point, (least, min(shares, default=INFINITY)))


def _patterns(shape: tuple[int, ...]) -> list[Value]:
    """The identity, all ones, a unit vector, a first entry far above the others, and one far below."""
    indices = np.indices(shape)
    diagonal, first = (indices == indices[0]).all(axis=0), ~indices.any(axis=0)
    levels = [(diagonal, 1, 0), (first, 1, 1), (first, 1, 0), (first, 1, _SMALL), (first, _SMALL, 1)]
    return [np.where(mask, np.array(real(on), object), np.array(real(off), object)) for mask, on, off in levels]


def _is_moderate(point: Environment) -> bool:
    """Whether no number of the point is huge or tiny. At such extremes, unequal sides can agree to any precision."""
    numbers = (abs(entry) for value in point.values() if not callable(value) for entry in entries(value))
    return all(not number or 2**-16 < number < 2**16 for number in numbers)


def _allows(domain: SymbolDomain, value: Value) -> bool:
    """Whether a value meets what the symbol's use implies: a count is an integer from 0, and a size one from 1."""
    least = domain.least if domain.size else 0 if domain.counts else -INFINITY
    return not domain.discrete or all(entry.is_integer() and entry >= least for entry in entries(value))

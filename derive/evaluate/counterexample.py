"""Shrink a counterexample until it can be checked mentally, and convert it to plain data."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import product, takewhile
from math import isfinite, prod
from operator import ne
from typing import Any

import numpy as np

from derive.errors import DeriveError
from derive.evaluate.numeric.draws import Style
from derive.evaluate.numeric.environment import Environment, body_key
from derive.evaluate.numeric.reals import Value, array, entries, entrywise, largest, real, working
from derive.evaluate.numeric.unknown_functions import POLYNOMIALS, Polynomial
from derive.evaluate.residual import Observation, Residual
from derive.evaluate.sample import Sampler
from derive.formula import nodes as n

_PALETTES = ((0, 1, 1), (0, 1, 1, 2, -1), (1, 2, -1, 0.5, 3, -2, 0.25))
_TRIES = 10


@dataclass(frozen=True)
class Counterexample:
    """A point and both sides' values, ready for JSON.

    A value is an integer, a float, a fraction such as "1/3", a nested list of them, or a function in words.
    """

    values: dict[str, Any]
    left: Any
    right: Any


def is_vacuous(residual: Residual, point: Environment) -> bool:
    """Whether the claim is strict and the point has a zero array or only one-entry arrays, which is seldom meant."""
    arrays = [value for value in point.values() if isinstance(value, np.ndarray)]
    single = {value.size for value in arrays} == {1}
    return residual.is_strict and (single or not all(map(largest, arrays)))


def shrunk(seen: Observation, sampler: Sampler, residual: Residual) -> Observation:
    """Shrink a counterexample: search among small points, then simplify one value after another."""

    def refuting(point: Environment) -> Observation | None:
        with suppress(DeriveError):
            if not is_vacuous(residual, point) and sampler.admits(point):
                found = residual.observe(point, highest=0 if _is_simple(point) else 1024)
                return None if found.holds else found
        return None

    def first_of(points: Iterable[Environment]) -> Observation:
        return next(filter(None, map(refuting, points)), seen)

    seen = first_of(filter(_is_simple, _small_points(sampler)))
    for name, value in list(seen.point.items()):
        if callable(value):
            seen = first_of(seen.point.having({name: body}) for body in takewhile(partial(ne, value), POLYNOMIALS))
        elif name not in sampler.sizes:
            for position in range(np.size(value)):
                seen = first_of(_simplified(seen.point, name, position))
    return seen


def _small_points(sampler: Sampler) -> Iterator[Environment]:
    for size, palette, _ in product((1, 2, 3) if sampler.sizes else (1,), _PALETTES, range(_TRIES)):
        with suppress(DeriveError):
            yield sampler.draw(Style(palette=palette, size=size))


def _is_simple(point: Environment) -> bool:
    numbers = (entry for value in point.values() if not callable(value) for entry in entries(value))
    return all(_fraction(number) is not None for number in numbers)


def _simplified(point: Environment, name: str, position: int) -> Iterator[Environment]:
    """Yield the point with one entry replaced by each simpler number in turn."""
    flat = entries(point[name])
    old = float(flat[position])
    for new in dict.fromkeys((1, 0, 2, -1, round(old), Fraction(round(2 * old), 2))):
        if new == old or old == 0:
            return
        changed = [*flat[:position], real(new), *flat[position + 1 :]]
        yield point.having({name: array(changed, np.shape(point[name]))})


def _fraction(number: Value) -> Fraction | None:
    if not abs(number) < 10**15:
        return None
    near = Fraction(float(number)).limit_denominator(100)
    return near if abs(float(number) - near) < (1e-14 * abs(near) or 1e-60) else None


def _plain(value: Value) -> Any:
    return "divergent" if value is None else np.asarray(entrywise(_plain_number, value), dtype=object).tolist()


def _plain_number(number: Value) -> int | float | str:
    if (near := _fraction(number)) is None:
        return float(number) if isfinite(number) and float(number) else f"{number:.6g}".replace("inf", "∞")
    if near.denominator == 1:
        return near.numerator
    return str(near) if 100 % near.denominator else float(near)


def described(seen: Observation, sampler: Sampler) -> Counterexample:
    values = {name: _plain(seen.point[name]) for name in sampler.domains}
    for name, function in sampler.functions.items():
        values[name] = _written(function, sampler, seen.point)
    return Counterexample(values, _plain(seen.left), _plain(seen.right))


def _written(function: n.Function, sampler: Sampler, point: Environment) -> str:
    body = point[body_key(function.name)]
    if not isinstance(body, Polynomial):
        return "a smooth function with no special property"
    with working(64):
        arguments = [
            "_".join((symbol.name, *map(str, at)))
            for symbol in function.parameters
            for at in product(*(sampler.program.span(axis, point) for axis in symbol.axes))
        ]
        count = prod(sampler.program.lengths(function.axes, point))
    components = ", ".join(body.text(arguments, k) for k in range(count))
    return f"{function.name}({', '.join(arguments)}) = " + (f"({components})" if function.axes else components)

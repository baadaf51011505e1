"""Random values for one symbol, inside its domain."""

from dataclasses import dataclass
from math import prod
from random import Random
from typing import Literal

import numpy as np

from derive.evaluate.numeric import linear_algebra
from derive.evaluate.numeric.closures import Program
from derive.evaluate.numeric.environment import Environment
from derive.evaluate.numeric.reals import INFINITY, ONE, Infeasible, Value, array, largest, real, working
from derive.evaluate.numeric.symbol_domains import SymbolDomain
from derive.formula import nodes as n

Region = Literal["anywhere", "positive", "fraction", "definite", "integer", "large"]
REGIONS: tuple[Region, ...] = ("positive", "fraction", "definite", "integer", "large")
_DRAWN_BITS = 200  # few enough that a number drawn beside a bound such as 0.1 is exact at every higher precision
REACH = 21  # how much further the integers of an extreme point go


@dataclass(frozen=True)
class Style:
    """How a point is drawn: in general position, or from a palette of small numbers at sizes up to `size`."""

    region: Region = "anywhere"
    share: float = 1  # of the symbols that are kept inside the region
    scales: tuple[float, ...] = (1,)
    palette: tuple[float, ...] = ()
    size: int = 0
    extreme: bool = False  # reals lie close to a bound, and integers reach further


def draw_value(domain: SymbolDomain, style: Style, random: Random, program: Program, known: Environment) -> Value:
    shape = program.lengths(domain.symbol.axes, known)
    program.budget.spend(5 * prod(shape))
    region = style.region if random.random() < style.share else "anywhere"
    low, high = bounds_of(domain, program, known)
    options = _options(domain, region, (low, high), program, known)
    if style.extreme and options is None:
        low, high = _edge(low, high, random)
    elif style.extreme and options and not domain.values:
        options = [value + REACH * k // 3 for k in range(4) for value in options]
    if options is None and style.palette:
        options = [real(value) for value in style.palette if low <= value <= high]
        options = options or [real(end) for end in ((low + high) / 2, low + 1, high - 1) if abs(end) < INFINITY][:1]
    if options is not None:
        if not (inside := [value for value in options if low <= value <= high]):
            raise Infeasible
        flat = random.choices(inside, k=prod(shape))
    else:
        scale = random.choice(style.scales)
        scale = min(scale, 4) if shape and len(style.scales) > 1 and random.random() < 0.7 else scale
        with working(_DRAWN_BITS):
            flat = [_between(low, high, region, scale, random) for _ in range(prod(shape))]
    square = len(shape) == 2 and domain.symbol.axes[0] == domain.symbol.axes[1]
    qualities = domain.qualities | {"positive definite"} if square and region == "definite" else domain.qualities
    return _with_qualities(qualities, array(flat, shape), random)


def bounds_of(domain: SymbolDomain, program: Program, known: Environment) -> tuple[Value, Value]:
    low = max((program.value(end, known) for end in domain.lower), default=-INFINITY)
    return low, min((program.value(end, known) for end in domain.upper), default=INFINITY)


def _options(
    domain: SymbolDomain, region: Region, bounds: tuple[Value, Value], program: Program, known: Environment
) -> list[Value] | None:
    """The values to choose from, if the symbol is discrete: the small integers, moved inside its bounds."""
    low, high = bounds
    if isinstance(domain.values, tuple):
        return [program.value(value, known) for value in domain.values]
    if domain.values and domain.values.last != n.Constant("infinity"):
        return list(map(real, program.span(domain.values, known)[:1000]))
    if domain.values:
        return [max(program.value(domain.values.first, known), low) // 1 + step for step in range(7)]
    if domain.discrete or region == "integer":
        usual = range(0 if domain.counts else -3, 7)
        start = max(low, min(usual[0], high - len(usual) + 1), 0 if domain.counts else low)
        return [real(start) // 1 + step for step in range(len(usual))]
    return None


def _edge(low: Value, high: Value, random: Random) -> tuple[Value, Value]:
    """A thin strip along one finite end of an interval."""
    width = min(high - low, ONE) / 2 ** random.randint(4, 16)
    strips = [strip for strip in ((low, low + width), (high - width, high)) if abs(strip[0]) < INFINITY]
    return random.choice(strips or [(low, high)])


def _between(low: Value, high: Value, region: Region, scale: float, random: Random) -> Value:
    unit = real(random.randrange(1, 2**24)) / 2**24
    floor, ceiling = {"anywhere": (low, high), "fraction": (0, 1), "large": (1, high)}.get(region, (0, high))
    if max(low, floor) < min(high, ceiling):
        low, high = max(low, floor), min(high, ceiling)
    if low > -INFINITY and high < INFINITY:
        return low + (high - low) * unit
    reach = 4 * scale * unit
    return low + reach if low > -INFINITY else high - reach if high < INFINITY else reach - 2 * scale


def _with_qualities(qualities: set[str], value: Value, random: Random) -> Value:
    """Transform an array of random entries into one with the given qualities, such as symmetric or orthogonal."""
    if "unit" in qualities:
        value = value / linear_algebra.norm(value, 2 * ONE)
    if np.ndim(value) != 2:
        return value
    if qualities & {"orthogonal", "orthonormal columns"}:
        value = _orthonormal(value, random)
    if value.shape[0] == value.shape[1]:
        if qualities & {"positive definite", "positive semidefinite"}:
            value = value.dot(value.T) + ("positive definite" in qualities) * linear_algebra.identity(len(value))
        if "symmetric" in qualities:
            value = np.where(np.tri(len(value), dtype=bool), value, value.T)
    return linear_algebra.diagonal_part(value) if "diagonal" in qualities else value


def _orthonormal(value: Value, random: Random) -> Value:
    """Return orthonormal columns, by Householder reflections in the given ones, with either determinant.

    The result is rational if the given columns are.
    """
    rows, columns = value.shape
    if rows < columns:
        raise Infeasible
    result = linear_algebra.identity(rows)[:, :columns]
    result[0, 0] *= random.choice((-1, 1))
    for normal in value.T:
        if largest(normal):
            result = result - np.outer(normal, normal.dot(result)) * (2 / normal.dot(normal))
    return result

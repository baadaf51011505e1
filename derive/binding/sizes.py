"""Infer the symbolic sizes of a loss from the shapes of arrays."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from derive.codegen.calculator import computed, inputs
from derive.errors import DeriveError
from derive.formula.nodes import Range, Symbol
from derive.formula.shapes import length
from derive.latex.printer import text


class Size(NamedTuple):
    name: str
    value: int
    reason: str  # where the value came from, for messages


@lru_cache(maxsize=256)
def measured(shapes: tuple[tuple[Symbol, tuple[int, ...]], ...], known: tuple[Size, ...]) -> tuple[Size, ...]:
    """Return the known sizes plus those inferred from each symbol's shape. Raise if the shapes conflict."""
    found = list(known)
    axes = [(symbol, shape, *pair) for symbol, shape in shapes for pair in zip(symbol.shape, shape, strict=True)]
    axes.sort(key=lambda item: len(inputs(length(item[2]))))  # a length such as N + K waits for N and K
    for symbol, shape, axis, count in axes:
        reason, values = f"{symbol.name} has shape {shape}", {size.name: size.value for size in found}
        missing = unknowns(axis, values)
        if len(missing) == 1:
            values[missing[0]] = solved(axis, count, values)
            found.append(Size(missing[0], values[missing[0]], reason))
        if len(missing) < 2 and extent(axis, values) != count:
            others = [f"{s.name} = {s.value} since {s.reason}" for s in found if s.name in inputs(length(axis))]
            raise DeriveError(", and ".join([f"{reason}, but should be {described(symbol)}", *others]))
    return tuple(found)


def unknowns(axis: Range, values: Mapping[str, Any]) -> list[str]:
    return [name for name in inputs(length(axis)) if name not in values]


def solved(axis: Range, count: int, values: Mapping[str, Any]) -> int:
    """Solve for the one unknown size so that the axis has `count` entries. Its length must be linear in it."""
    (name,) = unknowns(axis, values)
    one, two = (extent(axis, {**values, name: size}) for size in (1, 2))
    return 1 + (count - one) // (two - one or 1)


def extent(axis: Range, values: Mapping[str, Any]) -> int:
    return int(computed(length(axis), values))


def described(symbol: Symbol) -> str:
    """Format the symbol's shape, as in M × N."""
    return " × ".join(text(length(axis)) for axis in symbol.shape)

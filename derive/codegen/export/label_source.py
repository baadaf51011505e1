"""Labels in an exported module, which counts them by the same rule as the trainer."""

from collections.abc import Mapping

import numpy as np

from derive.arrays import Array
from derive.binding.origins import LABELS_FROM, possible_origins
from derive.codegen.export.writer import Writer
from derive.formula.nodes import Formula, Range
from derive.formula.shapes import length


def from_zero(labels: list[Array], first: int, count: float, origin: int | None, optional: bool = False) -> list[Array]:
    """Shift labels whose range has `count` classes and starts at `first`, so that they count from 0."""
    low, high = min(map(np.min, labels)), max(map(np.max, labels))
    origins = possible_origins(low, high, first, count, optional) if origin is None else [origin]
    if len(origins) > 1:
        raise ValueError(f"the labels may count from {origins[0]} or from {origins[1]}; say which with labels_from")
    if not origins or low < origins[0] - (optional and origins[0] == 1) or high >= origins[0] + count:
        raise ValueError(f"the labels run from {low:g} to {high:g}, which does not fit their range")
    return [each - origins[0] for each in labels]


def ranges(writer: Writer) -> dict[Range, list[str]]:
    """Return the Python names of the labels, by their range."""
    found: dict[Range, list[str]] = {}
    for symbol in writer.data:
        if axis := writer.asked.labels.get(symbol.name):
            found.setdefault(axis, []).append(writer.names[symbol.name])
    return found


def option(writer: Writer, value: str = "None") -> list[str]:
    """Return the keyword argument that states the origin, if the loss has labels."""
    return [f"{LABELS_FROM}={value}"] if ranges(writer) else []


def shifts(writer: Writer, counts: Mapping[Formula, str]) -> list[str]:
    """Return the lines that shift the labels. `counts` holds the code for numbers of classes that no size gives."""
    baselines, lines = {writer.names[name] for name in writer.asked.baselines}, []
    optional = {writer.names.get(name) for name in writer.asked.optional}
    for axis, names in ranges(writer).items():
        _, (first, count) = writer.code([axis.first, length(axis)])
        listed = f"[{', '.join(names)}]"
        origin = LABELS_FROM if baselines.isdisjoint(names) else f"{first} if {LABELS_FROM} is None else {LABELS_FROM}"
        arguments = [
            listed,
            first,
            counts.get(length(axis), count),
            origin,
            *["optional=True"] * (names[0] in optional),
        ]
        lines.append(f"{listed} = {from_zero.__name__}({', '.join(arguments)})")
    return lines

"""Decide whether labels count from 0 or from the start of their range, and shift them to count from 0.

The origin of a label is the value in the data that stands for the first class. Labels of one range share it, so that
a column of losers may lack the 0 that the winners hold.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from derive.binding.data import first_false, place
from derive.binding.signature import Signature
from derive.binding.sizes import extent, solved, unknowns
from derive.codegen.calculator import computed, inputs
from derive.errors import DeriveError
from derive.formula.nodes import ONE, Formula, Range
from derive.latex.printer import text

LABELS_FROM = "labels_from"  # the keyword that states the origins
Origins = Mapping[str, int | None]  # None takes the data as plain numbers, which may lie outside the range


def stated_origins(asked: Signature, stated: Any) -> Origins:
    """Return the origins by name, from one number for all labels or a mapping for some."""
    if stated is None:
        return {}
    if not isinstance(stated, Mapping) and not asked.labels:
        raise DeriveError(f"{LABELS_FROM} is given, but no data of this loss is an index or is compared with one")
    origins: dict[str, int | None] = {}
    for key, origin in (stated if isinstance(stated, Mapping) else dict.fromkeys(asked.labels, stated)).items():
        if (name := asked.spellings.get(str(key), "")) not in asked.labels:
            raise DeriveError(f"{LABELS_FROM} names {key}, but the labels are {', '.join(asked.labels) or 'none'}")
        origins[name] = None if origin is None else _as_origin(origin)
    return origins


def with_origins(data: Mapping[str, Any], origins: Origins) -> dict[str, Any]:
    return {**data, LABELS_FROM: origins} if origins else dict(data)


def _as_origin(stated: Any) -> int:
    match np.ravel(np.asarray(stated, dtype=object)).tolist():
        case [int(origin) | float(origin)] if abs(origin) < 2**53 and origin % 1 == 0:
            return int(origin)
    raise DeriveError(f"{LABELS_FROM} must be a whole number, such as 0 or 1, not {stated!r:.40}")


def number_labels(asked: Signature, values: dict[str, Any], stated: Origins) -> Origins:
    """Shift the labels in `values` to count from 0, add the sizes that they fix, and return their origins.

    Labels whose origin depends on a size that is still open are left as they are, and get none.
    """
    origins = dict(stated)
    for axis in dict.fromkeys(asked.labels.values()):
        given = {name: values[name] for name, own in asked.labels.items() if own == axis and name in values}
        if undecided := {name: labels for name, labels in given.items() if name not in origins}:
            if unknowns(axis, values) and any(
                each.min() == 0 and name in asked.optional for name, each in given.items()
            ):
                continue
            origins |= dict.fromkeys(undecided, _choose_origin(asked, axis, undecided, values))
        checked = {name: origin for name in given if (origin := origins[name]) is not None}
        if checked and len(unknown := unknowns(axis, values)) == 1:
            highest = max(int(given[name].max()) - origin for name, origin in checked.items())
            values[unknown[0]] = solved(axis, max(0, highest) + 1, values)
        for name, labels in given.items():
            if name in checked:
                _check_range(asked, name, labels, checked[name], class_count(axis, values))
            origin = checked.get(name, _known(axis.first, values))
            values[name] = labels - origin if origin else labels
    return origins


def check_decided(asked: Signature, given: Mapping[str, Any], origins: Origins) -> None:
    """Raise if a label still has no origin."""
    if names := (asked.labels.keys() & given.keys()) - origins.keys():
        raise unclear_baseline(min(names), asked.labels[min(names)])


def unclear_baseline(name: str, axis: Range) -> DeriveError:
    last = text(axis.last)
    return DeriveError(
        f"the lowest value of {name} may be a baseline beside the classes {_shown(axis)}, or the first one; declare "
        rf"{name}_j \in \{{0, \dots, {last}\}} for a baseline, or else {name}_j \in \{{1, \dots, {last}\}}"
    )


def possible_origins(low: float, high: float, first: int, count: float, is_optional: bool = False) -> list[int]:
    """Return the origins from which the labels fit a range of `count` classes that starts at `first`.

    If the count is left to the labels, it is infinite, and they count from 0 or 1 only if that is their lowest value.
    An optional label that counts from 1 is 0 in the rows of a baseline class.
    """
    if is_optional and low == 0 and count in (high, np.inf):
        return [1] if count == high else [0, 1]
    others = [origin for origin in (0, 1) if origin == low] if count == np.inf else [0]
    return [origin for origin in sorted({first, *others}) if origin <= low and high < origin + count]


def _choose_origin(asked: Signature, axis: Range, labels: Mapping[str, Any], values: Mapping[str, Any]) -> int:
    first, count = _known(axis.first, values) or 0, class_count(axis, values)
    low, high = min(float(each.min()) for each in labels.values()), max(float(each.max()) for each in labels.values())
    if low == 0 and (names := asked.baselines & labels.keys()):
        raise _unclear_zero(min(names), axis)
    match possible_origins(low, high, first, count, low == 0 and not asked.optional.isdisjoint(labels)):
        case [origin]:
            return origin
        case [one, other]:
            raise DeriveError(
                f"{' and '.join(labels)} may count from {one} or from {other}: the values run from {low:g} to "
                f"{high:g}, and the range is {_shown(axis, count)}; pass {LABELS_FROM}={one} or {LABELS_FROM}={other} "
                f"(on the command line, --set {LABELS_FROM}={other})"
            )
    return 0 if low == 0 else first  # the range check names the row that does not fit


def check_ordered(asked: Signature, values: Mapping[str, Any]) -> None:
    """Raise if undeclared data that are ordered against an index, as in yⱼ ≤ k, could be labels that count from 0."""
    for name, axis in asked.ordered.items():
        if name in values and axis.first == ONE and float((data := values[name]).min()) == 0:
            is_label = (data < class_count(axis, values)) & (data == np.floor(data))
            if is_label.all():
                raise _unclear_zero(name, axis)


def _unclear_zero(name: str, axis: Range) -> DeriveError:
    return DeriveError(
        f"{name} holds a 0, which may stand for itself or for the first of {_shown(axis)}; "
        rf"declare its range, as in {name}_j \in \{{0, \dots, K\}} or {name}_j \in \{{1, \dots, K\}}"
    )


def _check_range(asked: Signature, name: str, labels: Any, origin: int, count: float) -> None:
    axis, lowest = asked.labels[name], 0 if origin == 1 and name in asked.optional else origin
    position = first_false((labels >= lowest) & (labels < origin + count) & (labels == np.floor(labels)))
    if position is not None:
        raise DeriveError(
            f"{name} is {float(labels[position]):.15g}{place(position)}, but as a label for {_shown(axis)} "
            f"it must be a whole number from {lowest} to {origin + count - 1:.15g}"
        )


def _known(formula: Formula, values: Mapping[str, Any]) -> int | None:
    return int(computed(formula, values)) if inputs(formula).keys() <= values.keys() else None


def class_count(axis: Range, values: Mapping[str, Any]) -> float:
    """Return the length of the range; infinity if a size in it is not known yet."""
    return np.inf if unknowns(axis, values) else extent(axis, values)


def _shown(axis: Range, count: float = np.inf) -> str:
    return f"{text(axis.first)}, ..., {text(axis.last)}" + f", with {count} classes" * (count < np.inf)

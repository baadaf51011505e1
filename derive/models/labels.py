"""Encode class labels as the numbers that the loss expects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from derive.analysis.vanishing import fits_unmatched_rows
from derive.arrays import Array
from derive.binding.bind import Binding
from derive.binding.data import check_finite, is_lazy
from derive.binding.origins import LABELS_FROM, Origins, class_count, unclear_baseline
from derive.binding.signature import signature
from derive.binding.sizes import measured
from derive.errors import DeriveError, LimitError
from derive.formula import nodes as n
from derive.models.design import Design
from derive.models.margins import margin_codes
from derive.models.ordinal import is_ordinal
from derive.models.prediction.likelihood import ClassLosses, admits
from derive.optimize.trainer import as_parameters

MOST_CLASSES = 1000


@dataclass(frozen=True)
class Coding:
    """One code per label; or two codes, negative and positive, for one-hot targets and one-vs-rest fits."""

    labels: tuple[Any, ...]
    codes: tuple[float, ...]
    is_vector: bool

    @property
    def is_one_vs_rest(self) -> bool:
        return not self.is_vector and len(self.labels) > len(self.codes)

    @property
    def examples(self) -> Array:
        """The encoded target for each class that a single fit distinguishes."""
        codes = np.array(self.codes, dtype=float)
        return codes[np.eye(len(self.labels), dtype=int)] if self.is_vector else codes

    def targets(self, y: Any) -> list[Any]:
        """Return the encoded target for each fit."""
        fits = range(len(self.labels)) if self.is_one_vs_rest else [None]
        if is_lazy(y):
            wide = {"new_axis": 1, "chunks": (y.chunks[0], (len(self.labels),))} if self.is_vector else {}
            return [y.map_blocks(self._encoded, chosen, meta=self.examples[:0], **wide) for chosen in fits]
        return [self._encoded(y, chosen) for chosen in fits]

    def _encoded(self, y: Array, chosen: int | None) -> Array:
        labels = np.array(self.labels, dtype=object if y.dtype == object else None)
        order = np.argsort(labels)
        classes = order[np.searchsorted(labels, y, sorter=order)] if chosen is None else y == labels[chosen]
        return self.examples.take(classes, axis=0)


def coding_of(
    design: Design, y: Any, constants: Mapping[str, Any], classify: bool | None, labels: Any, order: Any = None
) -> Coding | None:
    """Return the coding of the target, or None for regression. `classify` overrides the guess.

    `labels` may add classes that y lacks. An ordinal loss takes the classes in the order of `labels`, or else in the
    `order` that y's type declares.
    """
    if classify is None:
        classify = holds_classes(design, y)
    if not classify and labels is None:
        if _is_margin_of_classes(design, y) and 0 in _distinct(y):
            raise DeriveError("this is a margin loss and the target holds classes, so it needs a classifier")
        return None
    if y.ndim != 1:
        raise DeriveError(f"classes should be one column, not {y.shape[1]}")
    classes = _sorted_labels(y if labels is None else np.asarray(labels))
    fractions = [label for label in classes if isinstance(label, float) and label % 1]
    if labels is None and len(classes) > 2 and fractions:
        raise DeriveError(f"the loss needs classes, but the target is continuous: it has {fractions[0]}")
    if len(classes) > MOST_CLASSES:
        raise LimitError(f"the target has {len(classes):,} classes, and the limit is {MOST_CLASSES:,}")
    if labels is not None and (unlisted := _distinct(y) - set(classes)):
        raise DeriveError(f"the target has {unlisted.pop()!r}, which is not one of the classes {list(classes)}")
    if len(classes) > 2 and len(_codes(design, classes, constants)) > 2 and is_ordinal(design):
        classes = _in_order(classes, order if labels is None else np.asarray(labels).tolist())
    return find_coding(design, classes, constants)


def _in_order(classes: tuple[Any, ...], order: list[Any] | None) -> tuple[Any, ...]:
    if order is None and isinstance(classes[0], str):
        raise DeriveError(
            f"the loss depends on the order of the classes {', '.join(classes):.200}; list them from first to last "
            "with labels=[...] (on the command line, --labels), or pass an ordered categorical"
        )
    return classes if order is None else tuple(sorted(classes, key=order.index))


def holds_classes(design: Design, y: Any) -> bool:
    """Guess whether the target is classes: text, a label in this loss, just −1 and 1, or suited to a margin."""
    if y.ndim != 1:
        return False
    if y.dtype.kind not in "iuf" and not (y.dtype == object and all(isinstance(v, int | float) for v in y)):
        return True
    is_signed = (abs(y) == 1).all() and y.min() < y.max()
    return bool(design.declared or design.is_indexed or is_signed or _is_margin_of_classes(design, y))


def _is_margin_of_classes(design: Design, y: Any) -> bool:
    """Whether a margin loss has a target of two values, or of classes numbered from 0 or 1.

    Other targets, such as returns on an investment, may rightly multiply a score.
    """
    if y.ndim != 1 or not margin_codes(design):
        return False
    values = _distinct(y)
    return len(values) == 2 or any(values == set(range(first, first + len(values))) for first in (0, 1))


def _distinct(y: Any) -> set[Any]:
    """Return the distinct values. Python objects are hashed, which is many times faster than sorting them."""
    return set(y.tolist() if y.dtype == object and not is_lazy(y) else np.asarray(np.unique(y)).tolist())


def _sorted_labels(y: Any) -> tuple[Any, ...]:
    check_finite("the target", y)
    try:
        labels = sorted(_distinct(y))
    except TypeError:
        raise DeriveError("the target has missing values, or mixes text with numbers") from None
    if len(labels) < 2:
        raise DeriveError(f"the target has only one class, {labels[0]!r}; a classifier needs two or more")
    return tuple(label.item() if isinstance(label, np.generic) else label for label in labels)


def find_coding(design: Design, labels: tuple[Any, ...], constants: Mapping[str, Any]) -> Coding:
    return Coding(labels, _codes(design, labels, constants), design.is_vector)


def _codes(design: Design, labels: tuple[Any, ...], constants: Mapping[str, Any]) -> tuple[float, ...]:
    declared = design.declared
    if design.is_indexed:
        return tuple(range(len(labels)))
    has_more = not design.listed and 0 < len(declared) < len(labels)
    if has_more and fits_unmatched_rows(design.written, design.roles.target):
        return _with_unnamed(design, labels)
    if len(declared) in (2, len(labels)):
        return declared
    if declared and not set(labels) <= set(declared):
        raise DeriveError(f"the loss declares {len(declared)} values for its target, which has {len(labels)} classes")
    if declared:
        return tuple(sorted(labels))
    return margin_codes(design) or ((0, 1) if design.is_vector or _needs_zero(design, constants) else (-1, 1))


def _with_unnamed(design: Design, labels: tuple[Any, ...]) -> tuple[float, ...]:
    """The codes for a loss that also fits a class whose number it does not name, such as a baseline."""
    if not set(design.declared) < set(labels):
        target, named = design.roles.target.name, ", ".join(f"{value:g}" for value in design.declared)
        raise DeriveError(
            f"the loss compares {target} with {named}, and the target has {len(labels)} classes; "
            rf"declare a number for each, as in {target}_j \in \{{0, 1, 2\}}"
        )
    return tuple(sorted(labels))


def _needs_zero(design: Design, constants: Mapping[str, Any]) -> bool:
    """Return whether to code classes as 0 and 1: the loss rules out −1, or cannot fit it as it fits 1.

    Examples are a cross-entropy and the error of a sigmoid.
    """
    labels = signature(design.objective).labels.keys() & {symbol.name for symbol in design.roles.bound}
    constants = {**constants, LABELS_FROM: {**constants.get(LABELS_FROM, {}), **dict.fromkeys(labels)}}
    signed, binary = (ClassLosses(design, np.array([low, 1.0]), constants) for low in (-1, 0))
    return not admits(design, -1) or signed.imbalance > 1e-9 + 10 * binary.imbalance


def with_baseline(design: Design, coding: Coding | None, constants: Mapping[str, Any], start: Any) -> Design:
    """Declare the target's range as 0, ..., K if it has one class more than the K that the loss compares it with."""
    asked, target = signature(design.objective), design.roles.target
    if coding is None or target.name not in asked.optional:
        return design
    axis, given = asked.labels[target.name], {} if start is None else as_parameters(design.objective, start)
    shapes = tuple((each, given[each.name].shape) for each in design.objective.parameters if each.name in given)
    defaults = {symbol.name: value.value for symbol, value in design.objective.defaults if isinstance(value, n.Number)}
    count = class_count(axis, defaults | {size.name: size.value for size in measured(shapes, ())} | dict(constants))
    if count == np.inf and not _is_numbered_from(coding, 1):
        raise unclear_baseline(target.name, axis)
    if count != len(coding.labels) - 1:
        return design
    fact = n.Member(target, n.Range(n.ZERO, axis.last))
    written, trained = (replace(each, facts=(*each.facts, fact)) for each in (design.written, design.objective))
    return replace(design, written=written, objective=trained)


def label_origins(
    design: Design, coding: Coding | None, constants: Mapping[str, Any], earlier: Mapping[str, Any]
) -> Origins:
    """Return the origins that the data do not decide: stated ones, those of an earlier model, and the target's.

    The codes of a target that is a label count from 0. Other labels of its range, such as a previous state, are
    numbered as its classes are.
    """
    labels, target = signature(design.objective).labels, design.roles.target.name
    origins = {name: origin for name, origin in earlier.get(LABELS_FROM, {}).items() if name in labels}
    origins |= constants.get(LABELS_FROM, {})
    if coding is None or target not in labels:
        return origins
    peers = [name for name, axis in labels.items() if axis == labels[target] and name not in (target, *origins)]
    if peers and not isinstance(coding.labels[0], str):
        if not _is_numbered_from(coding, int(coding.labels[0])):
            raise DeriveError(
                f"{peers[0]} shares the classes of the target, which skips a number; list them all with labels=[...]"
            )
        origins |= dict.fromkeys(peers, int(coding.labels[0]))
    return origins | {target: 0}


def check_classes(design: Design, coding: Coding | None, binding: Binding) -> None:
    """Raise if the loss has more classes than the target, unless the target counts from 0 and lacks the last ones."""
    if coding and design.is_indexed:
        count = class_count(binding.signature.labels[design.roles.target.name], binding.values)
        if len(coding.labels) < count < np.inf and not _is_numbered_from(coding, 0):
            raise DeriveError(
                f"the loss has {count} classes, and the target only {len(coding.labels)}; "
                "list them all with labels=[...], or leave their number to the data"
            )


def _is_numbered_from(coding: Coding, first: int) -> bool:
    return coding.labels == tuple(range(first, first + len(coding.labels)))

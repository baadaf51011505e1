"""Bind data and constants to a loss by name, work out its sizes, and refuse what does not fit.

A size comes from the data, else by name, else from the parameters given, else from its default or the labels.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from math import prod
from typing import Any

import numpy as np

from derive.errors import DeriveError, LimitError
from derive.formula.context import Objective
from derive.formula.nodes import Formula, Number, Range, Symbol
from derive.formula.shapes import length
from derive.formula.tree import sizes
from derive.latex.printer import text
from derive.training.assumptions import require
from derive.training.calculator import calculator, inputs
from derive.training.data import BLOCK, as_dense, as_numbers, check_finite, first_false, place
from derive.training.problem import Layout
from derive.training.signature import Signature, signature

MOST_PARAMETERS = 10**8

Sizes = dict[str, tuple[int, str]]  # each size's value, and where that came from
_inputs, _sizes = lru_cache(maxsize=1024)(inputs), lru_cache(maxsize=256)(sizes)


@dataclass(frozen=True)
class Binding:
    """`values` holds every datum, constant and size that is known. Large matrices are as the user gave them."""

    signature: Signature
    values: Mapping[str, Any]
    given: Mapping[str, Any]  # the data and constants that were passed
    fixed: Sizes  # the sizes that they, or the parameters, fix

    @cached_property
    def layout(self) -> Layout:
        objective = self.signature.objective
        if missing := [name for name in _sizes(objective.body, *objective.parameters) if name not in self.values]:
            raise DeriveError(f"no data fixes {missing[0]}; pass it by name, as in {missing[0]}=4, or give a start")
        shapes = {p.name: tuple(_length(axis, self.values) for axis in p.shape) for p in objective.parameters}
        layout = Layout(shapes)
        if layout.size > MOST_PARAMETERS:
            raise LimitError(f"the parameters have shapes {shapes}, which is more than {MOST_PARAMETERS:,} numbers")
        return layout

    def sized_by(self, parameters: Mapping[str, Any]) -> "Binding":
        """The binding with the sizes that these parameters fix as well."""
        symbols = [parameter for parameter in self.signature.objective.parameters if parameter.name in parameters]
        fixed = _measured({symbol: parameters[symbol.name].shape for symbol in symbols}, self.fixed)
        if all(self.values.get(name) == size for name, (size, _) in fixed.items()):
            return self
        return _completed(self.signature, self.given, fixed)

    def check_finite(self) -> None:
        """Raise at the first nan or inf in a large matrix. Binding checks only the others."""
        for name, values in self.given.items():
            if _is_large(values):
                check_finite(name, values)

    def dense(self) -> dict[str, Any]:
        """The values, checked in full, with every array in memory and in float64."""
        self.check_finite()
        return {name: (as_dense(name, v) if np.ndim(v) else np.asarray(v))[()] for name, v in self.values.items()}


def bind(objective: Objective, data: Mapping[str, Any]) -> Binding:
    asked = signature(objective)
    named = _by_name(asked, data)
    defaults = {symbol.name for symbol, _ in objective.defaults}
    if missing := [name for name in asked.required if name not in named and name not in defaults]:
        raise DeriveError(f"no value for {', '.join(missing)}; {_summary(asked)}")
    given = {name: as_numbers(name, named[name], len(s.shape)) for name, s in asked.known.items() if name in named}
    for name, values in given.items():
        if not _is_large(values):
            check_finite(name, values)
    passed = {
        name: (_as_size(name, named[name]), f"{name}={named[name]} was passed") for name in asked.sizes if name in named
    }
    return _completed(asked, given, _measured({asked.known[name]: given[name].shape for name in given}, passed))


def _is_large(values: Any) -> bool:
    return bool(values.ndim > 1 and prod(values.shape) > BLOCK)


def _by_name(asked: Signature, data: Mapping[str, Any]) -> dict[str, Any]:
    """The data under the names that the loss uses. A matrix written xⱼ may be passed as X, and the reverse."""
    names, named = [*asked.known, *asked.sizes], {}
    for key, value in data.items():
        if key in (parameter.name for parameter in asked.objective.parameters):
            raise DeriveError(
                f"{key} is a parameter, not data; to start from a value, pass start={{'{key}': ...}} to fit"
            )
        aliases = [f"{key}_", *([key.swapcase()] if np.ndim(value) == 2 else [])] if key not in names else [key]
        name = next((alias for alias in aliases if alias in names), None)
        if name is None:
            near = get_close_matches(key.lower(), {name.lower(): name for name in names}, n=1)
            advice = "".join(f"did you mean {name}? " for name in names if name.lower() in near)
            raise DeriveError(f"the loss has no symbol {key}; {advice}{_summary(asked)}")
        if name in named:
            raise DeriveError(f"{name} is given twice, once as {key}")
        named[name] = value
    return named


def _summary(asked: Signature) -> str:
    shown = [f"{name} ({_shape(symbol)})" if symbol.shape else name for name, symbol in asked.required.items()]
    return f"it takes {', '.join(shown) or 'no data'}"


def _shape(symbol: Symbol) -> str:
    return " × ".join(text(length(axis)) for axis in symbol.shape)


def _as_size(name: str, value: Any) -> int:
    size = as_numbers(name, value, 0)
    if not (0 < size <= 2**53 and size % 1 == 0):
        raise DeriveError(f"{name} is a size, so it must be a positive whole number, not {value}")
    return int(size)


def _measured(shapes: Mapping[Symbol, tuple[int, ...]], known: Sizes) -> Sizes:
    """The sizes that give the arrays their shapes, in addition to those already known."""
    fixed = dict(known)
    axes = [
        (symbol, axis, count)
        for symbol, shape in shapes.items()
        for axis, count in zip(symbol.shape, shape, strict=True)
    ]
    for symbol, axis, count in sorted(axes, key=lambda item: len(_inputs(length(item[1])))):
        found = f"{symbol.name} has shape {shapes[symbol]}"
        values = {name: size for name, (size, _) in fixed.items()}
        unknown = [name for name in _inputs(length(axis)) if name not in values]
        if len(unknown) == 1:
            values[unknown[0]] = size = _solved(axis, unknown[0], count, values)
            fixed[unknown[0]] = size, found
        if len(unknown) < 2 and _length(axis, values) != count:
            reasons = [f"{name} = {fixed[name][0]} since {fixed[name][1]}" for name in _inputs(length(axis))]
            raise DeriveError(", and ".join([f"{found}, but should be {_shape(symbol)}", *reasons]))
    return fixed


def _solved(axis: Range, name: str, count: int, values: Mapping[str, Any]) -> int:
    """The size that gives the axis that many entries, if its length is linear in the size."""
    one, two = (_length(axis, {**values, name: size}) for size in (1, 2))
    return 1 + (count - one) // (two - one or 1)


def _length(axis: Range, values: Mapping[str, Any]) -> int:
    return int(_computed(length(axis), values))


def _computed(formula: Formula, values: Mapping[str, Any]) -> Any:
    match formula:
        case Symbol(name):
            return values[name]
        case Number(value):
            return np.float64(value)
    return calculator((formula,))(values)[0]


def _completed(asked: Signature, given: Mapping[str, Any], fixed: Sizes) -> Binding:
    """Fill in what defaults and labels give, and test the assumptions."""
    values = {**given, **{name: size for name, (size, _) in fixed.items()}}
    _fill_defaults(asked, values)
    for name, axis in asked.labels.items():
        if name in given:
            _count_classes(name, axis, values)
    _fill_defaults(asked, values)
    for fact in asked.assumptions:
        if _inputs(fact).keys() <= values.keys():
            require(fact, values, asked.conventions)
    for reach in asked.reaches:
        if _inputs(reach.misses).keys() <= values.keys() and calculator((reach.misses,), asked.conventions)(values)[0]:
            raise DeriveError(f"the index of {text(reach.entry)} runs outside its array")
    return Binding(asked, values, given, fixed)


def _fill_defaults(asked: Signature, values: dict[str, Any]) -> None:
    for symbol, default in asked.objective.defaults:
        if symbol.name not in values and _inputs(default, *(a.last for a in symbol.shape)).keys() <= values.keys():
            value = _computed(default, values)
            shape = tuple(_length(axis, values) for axis in symbol.shape)
            is_size = symbol.name in asked.sizes
            values[symbol.name] = _as_size(symbol.name, value) if is_size else np.full(shape, value, np.float64)[()]


def _count_classes(name: str, axis: Range, values: dict[str, Any]) -> None:
    labels = values[name]
    unknown = [size for size in _inputs(length(axis)) if size not in values]
    if len(unknown) == 1:
        values[unknown[0]] = _solved(axis, unknown[0], max(0, int(labels.max())) + 1, values)
    count = _length(axis, values) if len(unknown) < 2 else np.inf
    position = first_false((labels >= 0) & (labels < count) & (labels == np.floor(labels)))
    if position is not None:
        raise DeriveError(
            f"{name} is {float(labels[position]):g}{place(position)}, but a label that is used as an index "
            f"must be a whole number from 0 to {count - 1}"
        )

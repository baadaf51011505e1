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

from derive.arrays import Layout
from derive.binding.data import BLOCK, as_dense, as_numbers, check_aligned, check_finite
from derive.binding.origins import LABELS_FROM, Origins, check_decided, number_labels, stated_origins
from derive.binding.signature import Signature, signature
from derive.binding.sizes import Size, described, extent, measured
from derive.binding.validation import require
from derive.codegen.calculator import computed, inputs
from derive.errors import DeriveError, LimitError
from derive.formula.objective import Objective
from derive.latex.printer import text

MOST_PARAMETERS = 10**8

Sizes = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Binding:
    """A loss with its data. `values` holds every known datum, constant and size, with labels counted from 0.

    Large matrices are as the user gave them.
    """

    signature: Signature
    values: Mapping[str, Any]
    given: Mapping[str, Any]  # the data and constants that were passed
    fixed: tuple[Size, ...]  # the sizes that they, or the parameters, fix
    origins: Origins  # for each label, the value in `given` that stands for its first class

    @cached_property
    def sizes(self) -> Sizes:
        return tuple((name, self.values[name]) for name in self.signature.sizes if name in self.values)

    @cached_property
    def layout(self) -> Layout:
        check_decided(self.signature, self.given, self.origins)
        return _layout(self.signature, self.sizes)

    def sized_by(self, parameters: Mapping[str, Any]) -> "Binding":
        """Return the binding with the further sizes that the shapes of these parameters determine."""
        if not parameters:
            return self
        symbols = [parameter for parameter in self.signature.objective.parameters if parameter.name in parameters]
        fixed = measured(tuple((symbol, parameters[symbol.name].shape) for symbol in symbols), self.fixed)
        if all(self.values.get(size.name) == size.value for size in fixed):
            return self
        return _completed(self.signature, self.given, fixed, self.origins)

    def with_rows(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """Return the data for `bind` with the rows replaced by these, if any. Labels keep their origins."""
        if LABELS_FROM in data:
            raise DeriveError(f"{LABELS_FROM} is settled when the loss is compiled, and holds for new data too")
        rows = self.signature.conventions.rows if data else frozenset()
        known, values = {**self.signature.known, **self.signature.sizes}, {**self.values, **self.given}
        kept = {name: value for name, value in values.items() if rows.isdisjoint(inputs(known[name]))}
        return {**kept, **_by_name(self.signature, data), LABELS_FROM: self.origins}

    def check_finite(self) -> None:
        """Raise at the first nan or inf in a large matrix. Binding checks only the others."""
        for name, values in self.given.items():
            if _is_large(values):
                check_finite(name, values)

    def dense(self) -> dict[str, Any]:
        """Return the values, fully checked, with every array in memory as float64."""
        self.check_finite()
        check_decided(self.signature, self.given, self.origins)
        return {name: as_dense(name, v) if np.ndim(v) else np.asarray(v)[()] for name, v in self.values.items()}


def bind(objective: Objective, data: Mapping[str, Any]) -> Binding:
    """Bind values to the loss's symbols by name. `data[LABELS_FROM]` may state the origins of labels."""
    asked = signature(objective)
    named = _by_name(asked, {key: value for key, value in data.items() if key != LABELS_FROM})
    defaults = {symbol.name for symbol, _ in objective.defaults}
    if missing := [name for name in asked.required if name not in named and name not in defaults]:
        raise DeriveError(f"no value for {', '.join(missing)}; {_summary(asked)}")
    check_aligned(named, {name: symbol.axes for name, symbol in asked.known.items()})
    given = {name: as_numbers(name, named[name], len(s.shape)) for name, s in asked.known.items() if name in named}
    for name, values in given.items():
        if not _is_large(values):
            check_finite(name, values)
    passed = tuple(Size(name, _as_size(name, named[name]), "it was passed") for name in asked.sizes if name in named)
    fixed = measured(tuple((asked.known[name], given[name].shape) for name in given), passed)
    return _completed(asked, given, fixed, stated_origins(asked, data.get(LABELS_FROM)))


@lru_cache(maxsize=64)
def _layout(asked: Signature, sizes: Sizes) -> Layout:
    parameters, values = asked.objective.parameters, dict(sizes)
    if missing := next((name for name in asked.needed_sizes if name not in values), None):
        use = next((f" ({p.name} has shape {described(p)})" for p in parameters if missing in inputs(p)), "")
        raise DeriveError(f"no data fixes {missing}{use}; pass it by name, as in {missing}=4, or give a start")
    layout = Layout({p.name: tuple(extent(axis, values) for axis in p.shape) for p in parameters})
    if layout.size > MOST_PARAMETERS:
        raise LimitError(f"the parameters have shapes {layout.shapes}, which is more than {MOST_PARAMETERS:,} numbers")
    return layout


def _is_large(values: Any) -> bool:
    return bool(values.ndim > 1 and prod(values.shape) > BLOCK)


def _by_name(asked: Signature, data: Mapping[str, Any]) -> dict[str, Any]:
    """The data under the names that the loss uses."""
    named = {}
    for key, value in data.items():
        name = asked.spellings.get(key)
        if name is None:
            raise DeriveError(_why_unknown(asked, key))
        if name in named:
            raise DeriveError(f"{name} is given twice, once as {key}")
        named[name] = value
    return named


def _why_unknown(asked: Signature, key: str) -> str:
    if any(key == parameter.name for parameter in asked.objective.parameters):
        return f"{key} is a parameter, not data; to start from a value, pass start={{'{key}': ...}} to fit"
    names = [*asked.known, *asked.sizes]
    near = get_close_matches(key.lower(), [name.lower() for name in names], n=1)
    advice = "".join(f"did you mean {name}? " for name in names if name.lower() in near)
    return f"the loss has no symbol {key}; {advice}{_summary(asked)}"


def _summary(asked: Signature) -> str:
    shown = [f"{name} ({described(symbol)})" if symbol.shape else name for name, symbol in asked.required.items()]
    return f"it takes {', '.join(shown) or 'no data'}"


def _as_size(name: str, value: Any) -> int:
    size = as_numbers(name, value, 0)
    if not (0 < size <= 2**53 and size % 1 == 0):
        raise DeriveError(f"{name} is a size, so it must be a positive whole number, not {value}")
    return int(size)


def _completed(asked: Signature, given: Mapping[str, Any], fixed: tuple[Size, ...], stated: Origins) -> Binding:
    """Fill in the defaults and the sizes that labels determine, check the assumptions, and build the binding."""
    values = {**given, **{size.name: size.value for size in fixed}}
    _fill_defaults(asked, values)
    origins = number_labels(asked, values, stated)
    _fill_defaults(asked, values)
    for fact in asked.assumptions:
        if inputs(fact).keys() <= values.keys():
            require(fact, values, asked.conventions)
    for check in asked.bounds_checks:
        if inputs(check.misses).keys() <= values.keys() and computed(check.misses, values, asked.conventions):
            raise DeriveError(f"the index of {text(check.entry)} runs outside its array")
    return Binding(asked, values, given, fixed, origins)


def _fill_defaults(asked: Signature, values: dict[str, Any]) -> None:
    for symbol, default in asked.objective.defaults:
        if symbol.name not in values and inputs(default, *(a.last for a in symbol.shape)).keys() <= values.keys():
            value = computed(default, values)
            shape = tuple(extent(axis, values) for axis in symbol.shape)
            is_size = symbol.name in asked.sizes
            values[symbol.name] = _as_size(symbol.name, value) if is_size else np.full(shape, value, np.float64)[()]

"""`Model`: a loss with fitted parameters, which predicts, saves and loads."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from scipy.special import softmax

from derive.errors import DeriveError
from derive.training.calculator import inputs
from derive.training.data import first_false, is_lazy, place
from derive.training.fit import Fit
from derive.training.model.columns import Columns, as_rows, header, selected
from derive.training.model.design import Design, design
from derive.training.model.labels import Coding
from derive.training.model.likelihood import ClassLosses
from derive.training.problem import Array

Data = dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The methods that predict take the features as an array, or a frame whose columns are matched by name.

    Further data for each row is passed by its symbol, unless the frame holds it.
    """

    loss: str  # LaTeX
    target: str  # the symbol of the target
    features: str | None  # the symbol of the features
    columns: Mapping[str, Columns]  # for each symbol with a value a row
    constants: Mapping[str, Any]
    has_intercept: bool  # whether one was added to the loss
    is_maximum: bool  # whether the loss was maximised
    coding: Coding | None
    params: Mapping[str, Any]  # with one fit for each class, each has a first axis over the classes
    fits: Sequence[Fit] = field(default=())  # how training went; not saved

    @staticmethod
    def train(loss: Any, x: Any, y: Any, /, **options: Any) -> "Model":
        """Fit a loss to features and a target. See `derive.training.model.learning.train` for the options."""
        from derive.training.model.learning import train

        return train(loss, x, y, **options)

    @staticmethod
    def load(path: str | PathLike[str]) -> "Model":
        from derive.training.model.saving import load

        return load(path)

    def save(self, path: str | PathLike[str]) -> None:
        from derive.training.model.saving import save

        save(self, path)

    @property
    def design(self) -> Design:
        bound = [name for name in self.columns if name not in (self.target, self.features)]
        return design(self.loss, bound, self.constants, self.target, self.has_intercept, self.is_maximum)

    @property
    def labels(self) -> tuple[Any, ...] | None:
        """The classes in sorted order, if the target was classes."""
        return self.coding.labels if self.coding else None

    @property
    def each_params(self) -> list[Mapping[str, Any]]:
        """The parameters of each fit."""
        if not (self.coding and self.coding.is_one_vs_rest):
            return [self.params]
        return [{name: values[k] for name, values in self.params.items()} for k in range(len(self.coding.labels))]

    @property
    def needs(self) -> list[str]:
        """The symbols whose data a prediction reads."""
        prediction = self.design.prediction
        read = {*inputs(prediction.formula), prediction.function and prediction.function.structure.features.name}
        return [
            symbol.name for symbol in self.design.roles.inputs if symbol.name in read or symbol.name == self.features
        ]

    @property
    def has_probabilities(self) -> bool:
        return self.coding is not None and self._losses.is_likelihood

    def predict(self, x: Any = None, /, **others: Any) -> Any:
        """A class for each row if the target was classes, and otherwise the loss's estimate of the target."""
        return self._by_blocks(self._classes if self.coding else self._estimates, x, others)

    def decision_function(self, x: Any = None, /, **others: Any) -> Any:
        """For two classes, a number that is positive for the second; for more, a column each, and the highest wins."""
        return self._by_blocks(self._decisions, x, others)

    def predict_proba(self, x: Any = None, /, **others: Any) -> Any:
        """A column for each of `labels`."""
        if not self.has_probabilities:
            raise DeriveError(
                "this model gives no probabilities: its loss is not the negative log-likelihood of classes"
            )
        return self._by_blocks(self._probabilities, x, others)

    def __repr__(self) -> str:
        from derive.training.model.summary import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from derive.training.model.summary import as_html

        return as_html(self)

    def _by_blocks(self, compute: Callable[[Data], Array], x: Any, others: Data) -> Any:
        """On a Dask array, the result is a Dask array."""
        data = self._gathered(x, others)
        lazy = next(filter(is_lazy, data.values()), None)
        if lazy is None:
            return self._computed(compute, list(data), *data.values())
        import dask.array as da

        arrays = [da.asarray(values).rechunk((lazy.chunks[0], *values.shape[1:])) for values in data.values()]
        first = self._computed(compute, list(data), *(array[:1].compute() for array in arrays))
        indexed = [item for k, array in enumerate(arrays) for item in (array, (0, k + 2)[: array.ndim])]
        wide = {1: first.shape[1]} if first.ndim > 1 else {}
        arguments = (compute, None, tuple(data), None, *indexed)
        return da.blockwise(self._computed, (0, *wide), *arguments, new_axes=wide, concatenate=True, meta=first[:0])

    def _computed(self, compute: Callable[[Data], Array], names: Sequence[str], *arrays: Any) -> Array:
        roles, given = self.design.roles, dict(zip(names, arrays, strict=True))
        data = roles.as_data({symbol: given[symbol.name] for symbol in roles.inputs if symbol.name in given})
        return compute({**self.constants, **data})

    def _gathered(self, x: Any, others: Data) -> Data:
        symbols = {symbol.name: symbol for symbol in self.design.roles.inputs}
        if unknown := others.keys() - symbols.keys():
            raise DeriveError(f"the model takes no {unknown.pop()}; it takes {', '.join(self.needs)}")
        data = {}
        for name in self.needs:
            columns, given = self.columns[name], others.get(name, x)
            if header(given) and not isinstance(columns, range):
                given = selected(given, columns)
            elif given is None or (name not in others and name != self.features and len(self.needs) > 1):
                raise DeriveError(f"the model also needs {name}; pass it by name, as in {name}=...")
            data[name] = values = as_rows(symbols[name], given)
            if (width := values.shape[1] if values.ndim > 1 else 1) != len(columns):
                raise DeriveError(f"the model was trained on {len(columns)} columns of {name}, not {width}")
        if len({values.shape[0] for values in data.values()}) != 1:
            raise DeriveError(
                f"a prediction needs data with one number of rows, for {', '.join(data) or 'some feature'}"
            )
        return data

    def _estimates(self, data: Data) -> Array:
        values = self._output(self.params, data)
        return values[:, 0] if values.shape[1:] == (1,) else values

    def _output(self, params: Mapping[str, Any], data: Data) -> Array:
        values: Array = self.design.prediction(params, data)
        if (position := first_false(~np.isnan(values))) is not None:
            raise DeriveError(f"the prediction is undefined{place(position[:1])}")
        return values

    def _classes(self, data: Data) -> Array:
        decisions = self._decisions(data)
        return np.array(self.labels)[
            decisions.argmax(axis=1) if decisions.ndim > 1 else (decisions > 0).astype(np.intp)
        ]

    def _decisions(self, data: Data) -> Array:
        decisions = [self._decision(params, data) for params in self.each_params]
        return np.column_stack(decisions) if len(decisions) > 1 else decisions[0]

    def _decision(self, params: Mapping[str, Any], data: Data) -> Array:
        if self.coding is None:
            raise DeriveError("this model has no classes to decide between")
        codes = np.array(self.coding.codes)
        if self._losses.is_likelihood and len(self._losses.examples) == 2:
            merits = self._log_probabilities(params, data)
        else:
            merits = self._output(params, data)
            if self.design.prediction.is_score:
                merits = merits * self._losses.direction
            if merits.ndim == 1 and len(codes) == 2:
                return merits if self.design.prediction.is_score else merits - codes.mean()
            merits = -abs(merits[:, None] - codes) if merits.ndim == 1 else merits[:, : len(self.coding.labels)]
        return merits[:, 1] - merits[:, 0] if merits.shape[1] == 2 else merits

    def _probabilities(self, data: Data) -> Array:
        """One-vs-rest probabilities are scaled to add up to 1."""
        logs = [self._log_probabilities(params, data) for params in self.each_params]
        return np.asarray(softmax(np.column_stack([each[:, 1] for each in logs]) if len(logs) > 1 else logs[0], axis=1))

    def _log_probabilities(self, params: Mapping[str, Any], data: Data) -> Array:
        assert self.design.row_loss
        return self._losses.log_probabilities(*self.design.row_loss.scores(params, data))

    @cached_property
    def _losses(self) -> ClassLosses:
        assert self.coding
        return ClassLosses(self.design, self.coding.examples, self.constants)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

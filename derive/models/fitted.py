"""`Fitted`: the result of training, which is also what a saved model holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from derive.arrays import Array
from derive.binding.groups import Groups
from derive.errors import DeriveError
from derive.models.columns import Columns
from derive.models.design import Design
from derive.models.labels import Coding
from derive.models.prediction.likelihood import ClassLosses
from derive.models.prediction.predictor import Predictor, find_classifier
from derive.models.prediction.rule import Prediction
from derive.optimize.fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    loss: str  # LaTeX, for display
    design: Design
    columns: Mapping[str, Columns]  # for each symbol with a value a row
    constants: Mapping[str, Any]  # and the origins of any labels, as `bind` takes them
    coding: Coding | None
    params: Mapping[str, Any]  # with one fit for each class, each has a first axis over the classes
    groups: Groups
    unidentified: Mapping[str, Array]  # for some parameters, which entries differ between equally good optima
    fits: Sequence[Fit] = ()  # how training went; not saved
    saved: Predictor | str | None = None  # what the file that it was loaded from had settled

    @property
    def target(self) -> str:
        """The symbol of the target."""
        return self.design.roles.target.name

    @property
    def features(self) -> str | None:
        """The symbol of the features."""
        return self.design.roles.features.name if self.design.roles.features else None

    @property
    def has_intercept(self) -> bool:
        """Whether one was added to the loss."""
        return bool(self.design.intercepts)

    @property
    def is_maximum(self) -> bool:
        """Whether the loss was maximised."""
        return self.design.maximize

    @property
    def labels(self) -> tuple[Any, ...] | None:
        """The classes, if the target was classes: sorted, or in the order that an ordinal loss was given."""
        return self.coding.labels if self.coding else None

    @property
    def each_params(self) -> list[Mapping[str, Any]]:
        """The parameters of each fit."""
        return self.by_fit(self.params)

    def by_fit(self, arrays: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        """Split arrays of the shapes of `params` into those of each fit."""
        if not (self.coding and self.coding.is_one_vs_rest):
            return [arrays]
        return [{name: values[k] for name, values in arrays.items()} for k in range(len(self.coding.labels))]

    @property
    def coefficients(self) -> tuple[Array, Array] | None:
        """A row of weights and a bias for each linear score of each fit, if the loss has such scores."""
        linear = self.design.linear
        if linear is None:
            return None
        pairs = [pair for params in self.each_params for pair in linear.coefficients(params)]
        biases = [np.broadcast_to(bias, np.atleast_2d(weights).shape[:1]) for weights, bias in pairs]
        return np.vstack([weights for weights, _ in pairs]), np.concatenate(biases)

    @cached_property
    def settled(self) -> Predictor | str:
        """The predictor, or the reason why there is none. It is derived at first use, unless it was saved."""
        if self.saved is not None:
            return self.saved
        try:
            if self.coding is None:
                return Predictor(self.design.prediction)
            widths = {name: len(columns) for name, columns in self.columns.items()}
            losses = ClassLosses(self.design, self.coding.examples, self.constants, self.each_params[0], widths)
            return find_classifier(losses, self.each_params)
        except DeriveError as error:
            return str(error)

    @property
    def predictor(self) -> Predictor:
        if isinstance(self.settled, str):
            raise DeriveError(self.settled)
        return self.settled

    @property
    def has_probabilities(self) -> bool:
        return self.coding is not None and isinstance(self.settled, Predictor) and self.settled.is_likelihood

    @property
    def prediction(self) -> Prediction | None:
        """The formula that the model predicts with. None for a classifier that compares the losses of its classes."""
        return self.predictor.source if isinstance(self.predictor.source, Prediction) else None

    @property
    def needs(self) -> list[str]:
        """The symbols whose data a prediction reads."""
        read = {self.features, *self.predictor.source.reads}
        return [symbol.name for symbol in self.design.roles.inputs if symbol.name in read]

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the fields only, without the cached properties."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

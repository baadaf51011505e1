"""`Fitted`: all that training finds and that a saved model holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from derive.errors import DeriveError
from derive.training.fit import Fit
from derive.training.groups import Groups
from derive.training.model.columns import Columns
from derive.training.model.design import Design
from derive.training.model.labels import Coding
from derive.training.model.likelihood import ClassLosses
from derive.training.model.prediction import Prediction
from derive.training.problem import Array


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    loss: str  # LaTeX, for display
    design: Design
    columns: Mapping[str, Columns]  # for each symbol with a value a row
    constants: Mapping[str, Any]  # and the origins of any labels, as `bind` takes them
    coding: Coding | None
    params: Mapping[str, Any]  # with one fit for each class, each has a first axis over the classes
    groups: Groups
    fits: Sequence[Fit] = ()  # how training went; not saved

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
        """The classes in sorted order, if the target was classes."""
        return self.coding.labels if self.coding else None

    @property
    def each_params(self) -> list[Mapping[str, Any]]:
        """The parameters of each fit."""
        if not (self.coding and self.coding.is_one_vs_rest):
            return [self.params]
        return [{name: values[k] for name, values in self.params.items()} for k in range(len(self.coding.labels))]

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
    def class_losses(self) -> ClassLosses:
        if self.coding is None:
            raise DeriveError("this model has no classes to decide between")
        widths = {name: len(columns) for name, columns in self.columns.items()}
        return ClassLosses(self.design, self.coding.examples, self.constants, self.each_params[0], widths)

    @property
    def has_probabilities(self) -> bool:
        return self.coding is not None and self.class_losses.is_likelihood

    @property
    def prediction(self) -> Prediction | None:
        """The formula that the model predicts with. None for a classifier that compares the losses of its classes."""
        return self.class_losses.prediction if self.coding else self.design.prediction

    @property
    def needs(self) -> list[str]:
        """The symbols whose data a prediction reads."""
        read = {self.features, *(self.prediction or self.class_losses).reads}
        return [symbol.name for symbol in self.design.roles.inputs if symbol.name in read]

    def __getstate__(self) -> dict[str, Any]:
        """What is cached is left out."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

"""The record of how a fitted model predicts. A saved model stores it, so that loading derives nothing again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from derive.arrays import Array
from derive.binding.signature import signature
from derive.codegen.calculator import computed
from derive.formula import nodes as n
from derive.formula.nodes import Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free
from derive.models.prediction.likelihood import ClassLosses, Data
from derive.models.prediction.rule import Prediction
from derive.optimize.trainer import evaluate


@dataclass(frozen=True)
class LossByClass:
    """Computes the loss of each row in each class. `formula` reads the scores by their symbols."""

    objective: Objective
    formula: n.Array
    scores: tuple[tuple[Symbol, Prediction], ...]
    examples: Symbol  # the target of a row of each class
    weights: tuple[Symbol, ...]  # data that only scale a row's loss, and are taken as 1

    @property
    def reads(self) -> set[str]:
        """The names of the symbols whose values it takes."""
        scores = {name for _, score in self.scores for name in score.reads}
        return scores | (free(self.formula).keys() - {symbol.name for symbol in self.weights})

    def __call__(self, params: Data, data: Data, examples: Array) -> Array:
        known, rows, read = signature(self.objective).known, self.formula.range, free(self.formula)
        per_row = {name: known[name].axes.index(rows) for name in data if name in known and rows in known[name].axes}
        count = next(data[name].shape[axis] for name, axis in per_row.items())
        given = {name: values for name, values in data.items() if name in read or name not in per_row}
        given |= {z.name: score(params, data) for z, score in self.scores}
        given |= {symbol.name: np.ones(count) for symbol in self.weights} | {self.examples.name: examples}
        used = {name: values for name, values in params.items() if name in read}
        return np.asarray(evaluate(self.objective, self.formula, used, given))


@dataclass(frozen=True)
class Predictor:
    """A regression has only a source. A classifier scales a score or the losses, or finds the nearest class."""

    source: Prediction | LossByClass
    scales: tuple[tuple[float, ...], ...] = ()  # for each fit, one factor or one for each class; none for an estimate
    offset: float = 0.0  # what the loss adds to the code of a class
    is_likelihood: bool = False  # the scaled source is the log-odds or the log-probabilities


def find_classifier(losses: ClassLosses, fits: Sequence[Data]) -> Predictor:
    """Return the rule for the class, given the parameters of each fit."""
    each = [losses.for_fit(params) for params in fits]
    losses, prediction, design = each[0], each[0].prediction, losses.design
    if prediction is None:
        row = design.row_loss
        assert isinstance(row.by_class, n.Array)
        source = LossByClass(row.objective, row.by_class, row.scores, row.examples, tuple(losses.weights))
        scales = tuple((-1.0,) if own.factors is None else tuple((-1 / own.factors).tolist()) for own in each)
        return Predictor(source, scales, is_likelihood=losses.is_likelihood)
    if prediction.meaning == "score":
        scales = tuple((float(own.slope or own.direction),) for own in each)
        return Predictor(prediction, scales, is_likelihood=losses.is_likelihood)
    axis = signature(design.objective).labels.get(design.roles.target.name)
    return Predictor(prediction, offset=float(computed(axis.first, losses.constants)) if axis else 0.0)

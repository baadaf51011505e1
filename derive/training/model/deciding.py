"""What a fitted loss says about rows in memory. `data` holds the constants and the inputs, as the loss has them.

Classes and probabilities are both read off the decisions, so the three agree.
"""

import numpy as np
from scipy.special import expit, log_expit, softmax

from derive.errors import DeriveError
from derive.training.calculator import computed
from derive.training.data import first_false, place
from derive.training.model.fitted import Fitted
from derive.training.model.likelihood import Data
from derive.training.problem import Array
from derive.training.signature import signature


def estimates(model: Fitted, data: Data) -> Array:
    assert model.prediction
    values = model.prediction(model.params, data)
    return values[:, 0] if values.shape[1:] == (1,) else values


def classes(model: Fitted, data: Data) -> Array:
    merits = decisions(model, data)
    return np.array(model.labels).take(merits.argmax(axis=1) if merits.ndim > 1 else merits > 0)


def decisions(model: Fitted, data: Data) -> Array:
    """For a likelihood, the log-odds of two classes, or the log-probabilities of more up to a term for each row."""
    each = [_decision(model, params, data) for params in model.each_params]
    merits = np.column_stack(each) if len(each) > 1 else each[0]
    if (position := first_false(~np.isnan(merits))) is not None:
        raise DeriveError(f"the prediction is undefined{place(position[:1])}")
    return merits


def probabilities(model: Fitted, data: Data) -> Array:
    """One-vs-rest probabilities are scaled to add up to 1."""
    merits = decisions(model, data)
    if merits.ndim == 1:
        return np.asarray(expit([-merits, merits]).T)
    logarithms = log_expit(merits) if len(model.each_params) > 1 else merits
    return np.asarray(softmax(np.ascontiguousarray(logarithms.T), axis=0)).T  # NumPy is slow along short rows


def _decision(model: Fitted, params: Data, data: Data) -> Array:
    """A likelihood's log-odds; else how near the estimate is to each class's number, the score, or the least loss."""
    losses, prediction = model.class_losses.for_fit(params), model.prediction
    assert model.coding
    if prediction is None:
        merits = losses.merits(params, data)
    elif prediction.meaning == "score":
        merits = (losses.slope or losses.direction) * prediction(params, data)
    else:
        merits, codes = prediction(params, data), np.array(model.coding.codes) + _first_label(model)
        if merits.ndim == 1:
            merits = -abs(merits[:, None] - codes) if len(codes) > 2 else merits - codes.mean()
    if merits.ndim == 1:
        return merits
    merits = merits[:, : len(losses.examples)]
    return merits[:, 1] - merits[:, 0] if merits.shape[1] == 2 else merits


def _first_label(model: Fitted) -> float:
    """What the loss adds to a class's code: the codes of a label count from 0, wherever its range starts."""
    axis = signature(model.design.objective).labels.get(model.target)
    return float(computed(axis.first, model.constants)) if axis else 0

"""Predict estimates, classes and probabilities. `data` holds the constants and inputs, laid out as in the loss.

Classes and probabilities are both read off the decisions, so the three agree.
"""

import numpy as np
from scipy.special import expit, log_expit, softmax

from derive.arrays import Array
from derive.binding.data import first_false, place
from derive.errors import DeriveError
from derive.models.fitted import Fitted
from derive.models.prediction.likelihood import Data
from derive.models.prediction.rule import Prediction


def estimates(model: Fitted, data: Data) -> Array:
    assert model.prediction
    values = model.prediction(model.params, data)
    return values[:, 0] if values.shape[1:] == (1,) else values


def classes(model: Fitted, data: Data) -> Array:
    merits = decisions(model, data)
    return np.array(model.labels).take(merits.argmax(axis=1) if merits.ndim > 1 else merits > 0)


def decisions(model: Fitted, data: Data) -> Array:
    """Return the decision function. For a likelihood it is the log-odds, or the unnormalised log-probabilities."""
    each = [_decision(model, fit, params, data) for fit, params in enumerate(model.each_params)]
    merits = np.column_stack(each) if len(each) > 1 else each[0]
    if (position := first_false(~np.isnan(merits))) is not None:
        raise DeriveError(f"the prediction is undefined{place(position[:1])}")
    return merits


def probabilities(model: Fitted, data: Data) -> Array:
    """Return the probability of each class in each row. One-vs-rest probabilities are normalised to add up to 1."""
    merits = decisions(model, data)
    if merits.ndim == 1:
        return np.asarray(expit([-merits, merits]).T)
    logarithms = log_expit(merits) if len(model.each_params) > 1 else merits
    return np.asarray(softmax(np.ascontiguousarray(logarithms.T), axis=0)).T  # NumPy is slow along short rows


def _decision(model: Fitted, fit: int, params: Data, data: Data) -> Array:
    """Return one fit's decision function: its scaled score or losses, or the estimate's nearness to each class."""
    predictor, coding = model.predictor, model.coding
    assert coding
    source, examples = predictor.source, coding.examples
    merits = source(params, data) if isinstance(source, Prediction) else source(params, data, examples)
    if predictor.scales:
        merits = merits * predictor.scales[fit]
    elif merits.ndim == 1:
        codes = np.add(coding.codes, predictor.offset)
        merits = -abs(merits[:, None] - codes) if len(codes) > 2 else merits - codes.mean()
    if merits.ndim == 1:
        return merits
    merits = merits[:, : len(examples)]
    return merits[:, 1] - merits[:, 0] if merits.shape[1] == 2 else merits

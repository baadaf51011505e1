"""How training ended, and how well a model predicts the rows that it was trained on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.linalg import norm

from derive.arrays import Array
from derive.errors import DeriveError
from derive.models.model import Model
from derive.models.summary import number, printable


def assessment(model: Model, inputs: Mapping[str, Any], y: Array) -> str:
    names = [f" for {label}" for label in model.labels or ()] if len(model.fits) > 1 else [""]
    facts = [("rows", f"{len(y):,}")]
    facts += [(f"solver{name}", f"{fit.solver}: {fit.message}") for name, fit in zip(names, model.fits, strict=True)]
    facts.append(("loss", f"{sum(fit.value for fit in model.fits):.10g}"))
    try:
        predicted = model.predict(**inputs)
        facts += _accuracy(predicted, y) if model.coding else _errors(predicted, y)
    except DeriveError as error:
        if str(error) != model.settled:  # which the printed model has said
            facts.append(("prediction", f"none: {error}"))
    width = max(len(name) for name, _ in facts)
    return "\n".join(printable(f"{name:{width}}  {value}") for name, value in facts)


def _accuracy(predicted: Array, y: Array) -> list[tuple[str, str]]:
    right = int((predicted == y).sum())
    return [("accuracy", f"{right / len(y):.2%} ({right:,} of {len(y):,})")]


def _errors(predicted: Array, y: Array) -> list[tuple[str, str]]:
    """Return the RMSE and R². They use SciPy's norm, which does not overflow where the squares would."""
    if predicted.shape != y.shape:
        return []
    error, spread = (norm(np.ravel(y - other), check_finite=False) for other in (predicted, y.mean(axis=0)))
    explained = [("R²", number(1 - (error / spread) ** 2))] if np.ptp(y, axis=0).any() else []
    return [("RMSE", number(error / np.sqrt(y.size))), *explained]

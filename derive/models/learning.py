"""Validate and convert the arguments of `Model.train`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from derive.binding.data import as_dense, is_lazy, with_known_shape, without_index
from derive.errors import DeriveError
from derive.losses import resolve
from derive.models.design import Design
from derive.models.fitted import Fitted
from derive.models.symbol_roles import Roles
from derive.optimize.fit import Fit


def latex_of(loss: Any) -> str:
    text = getattr(loss, "text", loss)
    if not isinstance(text, str):
        raise DeriveError(f"a loss is LaTeX, a built-in name or a Loss, not {type(loss).__name__}")
    return resolve(text)


def as_features(roles: Roles, x: Any) -> dict[str, Any]:
    if roles.features and x is None:
        raise DeriveError(f"the loss needs features, for {roles.features.name}")
    if not roles.features and x is not None:
        raise DeriveError("the loss has no symbol left for the features")
    return {roles.features.name: x} if roles.features else {}


def as_target(y: Any) -> Any:
    """A vector of numbers or labels, or a matrix of several columns."""
    y = as_dense("the target", y) if sparse.issparse(y) else without_index(y)
    try:
        values = with_known_shape(y) if is_lazy(y) else np.asarray(y)
    except ValueError:
        raise DeriveError("the rows of the target differ in length") from None
    if np.ma.is_masked(y):
        raise DeriveError("the target has a masked entry")
    if values.ndim not in (1, 2) or not len(values):
        raise DeriveError(f"the target should have a value for each row, but has shape {values.shape}")
    return values[:, 0] if values.shape[1:] == (1,) else values


def starts(plan: Design, start: Any, count: int) -> Sequence[Any]:
    """Return a start for each fit. A bare value is for the only written parameter, even beside an intercept."""
    if isinstance(start, Fitted):
        if len(start.each_params) != count:
            raise DeriveError("the model to start from has another number of classes")
        return start.each_params
    is_bare = start is not None and not isinstance(start, Mapping) and len(plan.written.parameters) == 1
    return [{plan.written.parameters[0].name: start} if is_bare else start] * count


def stacked(fits: Sequence[Fit]) -> dict[str, Any]:
    """The parameters, with a first axis over the fits if there are several."""
    first = fits[0].params
    return {name: np.array([fit.params[name] for fit in fits]) for name in first} if fits[1:] else first

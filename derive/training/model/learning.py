"""Training a model: from features and a target to the data of a `Trainer`, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from derive.errors import DeriveError
from derive.losses import resolve
from derive.training.data import as_dense, as_numbers, is_lazy
from derive.training.fit import Fit
from derive.training.model.columns import Columns, as_rows, columns_of
from derive.training.model.design import Design, design
from derive.training.model.labels import Coding, find_coding, holds_classes, sorted_labels
from derive.training.model.model import Model
from derive.training.model.roles import Roles
from derive.training.model.weighting import weighed
from derive.training.signature import signature
from derive.training.trainer import Trainer


def train(
    loss: Any,
    x: Any,
    y: Any,
    /,
    *,
    constants: Mapping[str, Any] | None = None,
    bind: Mapping[str, Any] | None = None,
    sample_weight: Any = None,
    intercept: bool = True,
    classify: bool | None = None,
    labels: Sequence[Any] | None = None,
    target: str | None = None,
    columns: Mapping[str, Columns] | None = None,
    start: Any = None,
    maximize: bool = False,
    **options: Any,
) -> Model:
    """Fit a `Loss`, its LaTeX or its name to the features `x` and the target `y`.

    `bind` gives further symbols a value for each row. `classify` says whether `y` holds classes, and `labels` lists
    them if `y` may lack some. `target` names the symbol of `y`, and `columns` the columns of any symbol. `start` may
    be a model to go on from. The other options are those of `Trainer.fit`.
    """
    text, bind = latex_of(loss), bind or {}
    plan = design(text, bind, constants or (), target, intercept, maximize)
    roles, constants = plan.roles, as_constants(plan, constants or {})
    given = {**_as_features(roles, x), **bind}
    inputs = {symbol: as_rows(symbol, given[symbol.name]) for symbol in roles.inputs}
    values = _as_target(y)
    is_classes = labels is not None or (holds_classes(plan, values) if classify is None else classify)
    coding = _coding(plan, values, labels, constants) if is_classes else None

    objective, data = plan.objective, {**constants, **roles.as_data(inputs)}
    if sample_weight is not None:
        objective, weights = weighed(objective, roles.rows, sample_weight, len(values))
        data |= weights
    targets = coding.targets(values) if coding else [as_rows(roles.target, values)]
    starts = start.each_params if isinstance(start, Model) else [_as_start(plan, start)] * len(targets)
    trainers = (Trainer(objective, **data, **roles.as_data({roles.target: each})) for each in targets)
    fits = [each.fit(start=first, maximize=maximize, **options) for each, first in zip(trainers, starts, strict=True)]

    names = {symbol.name: columns_of(given[symbol.name], rows) for symbol, rows in inputs.items()}
    return Model(
        loss=text,
        target=roles.target.name,
        features=roles.features.name if roles.features else None,
        columns={**names, roles.target.name: columns_of(y, values), **(columns or {})},
        constants=constants,
        has_intercept=bool(plan.intercepts),
        is_maximum=plan.maximize,
        coding=coding,
        params=_stacked(fits),
        fits=fits,
    )


def latex_of(loss: Any) -> str:
    text = getattr(loss, "text", loss)
    if not isinstance(text, str):
        raise DeriveError(f"a loss is LaTeX, a built-in name or a Loss, not {type(loss).__name__}")
    return resolve(text)


def as_constants(plan: Design, given: Mapping[str, Any]) -> dict[str, Any]:
    """Numbers under the names that the loss uses."""
    asked, roles = signature(plan.written), plan.roles
    taken = {symbol.name for symbol in (roles.target, *roles.inputs)} | set(asked.conventions.rows)
    symbols = {name: symbol for name, symbol in {**asked.known, **asked.sizes}.items() if name not in taken}
    constants = {}
    for key, value in given.items():
        name = key if key in symbols else f"{key}_"
        if name not in symbols:
            raise DeriveError(f"the loss has no constant {key}; it has {', '.join(symbols) or 'none'}")
        if name in constants:
            raise DeriveError(f"{name} is given twice")
        constants[name] = as_dense(name, as_numbers(name, value, len(symbols[name].axes)))[()]
    return constants


def _as_features(roles: Roles, x: Any) -> dict[str, Any]:
    if roles.features and x is None:
        raise DeriveError(f"the loss needs features, for {roles.features.name}")
    if not roles.features and x is not None:
        raise DeriveError("the loss has no symbol left for the features")
    return {roles.features.name: x} if roles.features else {}


def _as_target(y: Any) -> Any:
    values = y if is_lazy(y) else np.asarray(y)
    if values.ndim not in (1, 2) or not len(values):
        raise DeriveError(f"the target should have a value for each row, but has shape {values.shape}")
    return values[:, 0] if values.shape[1:] == (1,) else values


def _coding(plan: Design, y: Any, labels: Sequence[Any] | None, constants: Mapping[str, Any]) -> Coding:
    if y.ndim != 1:
        raise DeriveError(f"classes should be one column, not {y.shape[1]}")
    classes = sorted_labels(y if labels is None else np.asarray(labels))
    if labels is not None and (strangers := set(np.asarray(np.unique(y)).tolist()) - set(classes)):
        raise DeriveError(f"the target has {strangers.pop()!r}, which is not one of the classes {list(classes)}")
    return find_coding(plan, classes, constants)


def _as_start(plan: Design, start: Any) -> Any:
    """A bare value is that of the loss's own only parameter, even if an intercept was added."""
    is_bare = start is not None and not isinstance(start, Mapping) and len(plan.written.parameters) == 1
    return {plan.written.parameters[0].name: start} if is_bare else start


def _stacked(fits: Sequence[Fit]) -> dict[str, Any]:
    first = fits[0].params
    return {name: np.array([fit.params[name] for fit in fits]) for name in first} if fits[1:] else first

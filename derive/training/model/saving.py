"""A model as JSON. Loading reads text and numbers only, and checks that they fit the loss."""

import json
from dataclasses import replace
from os import PathLike
from typing import Any, TypeVar

import numpy as np

from derive.errors import DeriveError
from derive.files import read_text, write_atomically
from derive.training.binding import bind
from derive.training.data import check_finite
from derive.training.model.columns import Columns, as_rows
from derive.training.model.design import design
from derive.training.model.fitted import Fitted
from derive.training.model.labels import Coding
from derive.training.trainer import as_parameters

F = TypeVar("F", bound=Fitted)

FORMAT, VERSION = "derive model", 1
_FIELDS: dict[str, Any] = {
    "loss": str, "target": str, "features": str | None, "columns": dict, "constants": dict, "intercept": bool,
    "maximize": bool, "labels": list | None, "codes": list | None, "parameters": dict,
}  # fmt: skip


def save(model: Fitted, path: str | PathLike[str]) -> None:
    record = {
        "format": FORMAT,
        "version": VERSION,
        "loss": model.loss,
        "target": model.target,
        "features": model.features,
        "columns": {name: len(each) if isinstance(each, range) else list(each) for name, each in model.columns.items()},
        "constants": {name: np.asarray(value).tolist() for name, value in model.constants.items()},
        "intercept": model.has_intercept,
        "maximize": model.is_maximum,
        "labels": model.labels,
        "codes": model.coding and model.coding.codes,
        "parameters": {name: np.asarray(value).tolist() for name, value in model.params.items()},
    }
    try:
        text = json.dumps(record, indent=2, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError):
        raise DeriveError("a saved model holds only text and finite numbers as its labels and parameters") from None
    write_atomically(path, text + "\n")


def load(kind: type[F], path: str | PathLike[str]) -> F:
    try:
        record = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise DeriveError(f"{path} is damaged, or is not a saved model: {error}") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT or type(record.get("version")) is not int:
        raise DeriveError(f"{path} is not a model that derive saved")
    if record["version"] != VERSION:
        advice = "; upgrade derive" * (record["version"] > VERSION)
        raise DeriveError(f"{path} has format version {record['version']}, and this derive reads {VERSION}{advice}")
    try:
        return _model(kind, record)
    except DeriveError as error:
        raise DeriveError(f"{path} is damaged: {error}") from error


def _check_fields(record: dict[str, Any]) -> None:
    for name, expected in _FIELDS.items():
        if name not in record or not isinstance(record[name], expected):
            raise DeriveError(f'"{name}" is missing or of the wrong type')


def _model(kind: type[F], record: dict[str, Any]) -> F:
    _check_fields(record)
    loss, target, features, has_intercept = (record[name] for name in ("loss", "target", "features", "intercept"))
    columns = {name: _columns(each) for name, each in record["columns"].items()}
    bound = [name for name in columns if name not in (target, features)]
    plan = design(loss, bound, record["constants"], target, has_intercept, record["maximize"])
    symbols = {symbol.name for symbol in (plan.roles.target, *plan.roles.inputs)}
    if symbols != columns.keys() or features != (plan.roles.features and plan.roles.features.name):
        raise DeriveError('"columns" does not match the symbols of the loss')
    coding = _coding(record["labels"], record["codes"], plan.is_vector)
    params = {name: _numbers(name, values) for name, values in record["parameters"].items()}
    constants = plan.as_constants(record["constants"])
    model = kind(loss, target, features, columns, constants, has_intercept, record["maximize"], coding, params)
    _check_shapes(model)
    return model


def _columns(saved: Any) -> Columns:
    if type(saved) is int and 0 < saved < 2**31:
        return range(saved)
    if isinstance(saved, list) and saved and all(isinstance(name, str) for name in saved):
        return saved
    raise DeriveError('"columns" must give each symbol a list of names or a count')


def _coding(labels: list[Any] | None, codes: list[Any] | None, is_vector: bool) -> Coding | None:
    if labels is None and codes is None:
        return None
    is_plain = labels and any(all(isinstance(label, kind) for label in labels) for kind in (str, int | float))
    if not labels or not is_plain or not 2 <= len(set(labels)) == len(labels):
        raise DeriveError('"labels" must list two or more different classes')
    values = _numbers("codes", codes)
    if values.shape not in ((2,), (2 if is_vector else len(labels),)) or np.any(np.diff(values) <= 0):
        raise DeriveError('"codes" does not match "labels"')
    return Coding(tuple(labels), tuple(codes or ()), is_vector)


def _numbers(name: str, saved: Any) -> Any:
    try:
        values = np.array(saved)
    except ValueError:
        raise DeriveError(f"the rows of {name} differ in length") from None
    if values.dtype.kind not in "if":
        raise DeriveError(f"{name} must hold numbers")
    check_finite(name, values)
    return values.astype(np.float64)[()]


def _check_shapes(model: Fitted) -> None:
    """Bind the loss to stand-ins for the data, which makes it compare every size with the parameters'."""
    objective, roles, coding = model.design.objective, model.design.roles, model.coding
    if model.params.keys() != {parameter.name for parameter in objective.parameters}:
        raise DeriveError(f"the parameters should be {', '.join(p.name for p in objective.parameters)}")
    lengths = {np.shape(values)[:1] for values in model.params.values()}
    if coding and coding.is_one_vs_rest and lengths != {(len(coding.labels),)}:
        raise DeriveError("each parameter should have a row for each label")
    target = coding.examples if coding else np.broadcast_to(0.0, (1, len(model.columns[model.target])))
    rows = {symbol: np.broadcast_to(0.0, (len(target), len(model.columns[symbol.name]))) for symbol in roles.inputs}
    rows[roles.target] = target
    data = roles.as_data({symbol: as_rows(symbol, values) for symbol, values in rows.items()})
    binding = bind(replace(objective, facts=()), {**model.constants, **data})
    sized = binding.sized_by(as_parameters(objective, model.each_params[0]))
    if sized.layout.shapes != {name: np.shape(values) for name, values in model.each_params[0].items()}:
        raise DeriveError("the parameters do not have the shapes that the loss gives them")

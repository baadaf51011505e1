"""Save and load a model as JSON. Loading reads only text and numbers, and checks them against the loss."""

import json
from dataclasses import replace
from os import PathLike
from typing import Any, TypeVar

import numpy as np

from derive.binding.bind import bind
from derive.binding.data import check_finite
from derive.binding.origins import LABELS_FROM, stated_origins, with_origins
from derive.binding.signature import signature
from derive.errors import DeriveError
from derive.files import read_text, write_atomically
from derive.models.columns import Columns, as_rows
from derive.models.fitted import Fitted
from derive.models.labels import Coding
from derive.models.migration import from_version_1
from derive.models.prediction.predictor import Predictor
from derive.models.prediction.rule import Prediction
from derive.models.stored import restore_formulas, store_formulas
from derive.optimize.trainer import as_parameters

F = TypeVar("F", bound=Fitted)

FORMAT, VERSION = "derive model", 2
_SINCE_1: dict[str, Any] = {
    "loss": str, "target": str, "features": str | None, "columns": dict, "constants": dict, "maximize": bool,
    "labels": list | None, "codes": list | None, "parameters": dict,
}  # fmt: skip
_SINCE_2: dict[str, Any] = {"labels_from": dict, "groups": dict, "unidentified": dict, "formulas": list}


def save(model: Fitted, path: str | PathLike[str]) -> None:
    constants = dict(model.constants)
    origins = constants.pop(LABELS_FROM, {})
    record = {
        "format": FORMAT,
        "version": VERSION,
        "loss": model.loss,
        "target": model.target,
        "features": model.features,
        "columns": {name: len(each) if isinstance(each, range) else list(each) for name, each in model.columns.items()},
        "constants": {name: np.asarray(value).tolist() for name, value in constants.items()},
        "maximize": model.is_maximum,
        "labels": model.labels,
        "codes": model.coding and model.coding.codes,
        "labels_from": origins,
        "groups": model.groups,
        "parameters": {name: np.asarray(value).tolist() for name, value in model.params.items()},
        "unidentified": {name: np.flatnonzero(mask).tolist() for name, mask in model.unidentified.items()},
        "formulas": store_formulas(model.design, model.settled),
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
    if record["version"] not in (1, VERSION):
        advice = "; upgrade derive" * (record["version"] > VERSION)
        raise DeriveError(f"{path} has format version {record['version']}, and this derive reads 1 and 2{advice}")
    try:
        _check_fields(record, _SINCE_1)
        return _model(kind, from_version_1(record) if record["version"] == 1 else record)
    except DeriveError as error:
        raise DeriveError(f"{path} is damaged: {error}") from error
    except RecursionError:
        raise DeriveError(f"{path} is damaged: its formulas are nested too deeply") from None


def _check_fields(record: dict[str, Any], fields: dict[str, Any]) -> None:
    for name, expected in fields.items():
        if name not in record or not isinstance(record[name], expected):
            raise DeriveError(f'"{name}" is missing or of the wrong type')


def _model(kind: type[F], record: dict[str, Any]) -> F:
    _check_fields(record, _SINCE_2)
    columns = {name: _columns(each) for name, each in record["columns"].items()}
    plan, predictor = restore_formulas(
        record["formulas"], record["target"], record["features"], columns, record["maximize"]
    )
    asked = signature(plan.objective)
    origins = stated_origins(asked, record["labels_from"])
    if (asked.labels.keys() & columns.keys()) - origins.keys():
        raise DeriveError('"labels_from" does not match the labels of the loss')
    params = {name: _numbers(name, values) for name, values in record["parameters"].items()}
    model = kind(
        loss=record["loss"],
        design=plan,
        columns=columns,
        constants=with_origins(plan.as_constants(record["constants"]), origins),
        coding=_coding(record["labels"], record["codes"], plan.is_vector),
        params=params,
        groups={name: _groups(each) for name, each in record["groups"].items()},
        unidentified={name: _mask(each, params.get(name, ())) for name, each in record["unidentified"].items()},
        saved=predictor,
    )
    _check_shapes(model)
    if isinstance(predictor, Predictor):
        _check_predictor(predictor, model)
    return model


def _check_predictor(predictor: Predictor, model: Fitted) -> None:
    source = predictor.source
    if model.coding and predictor.scales:
        widths = {1} if isinstance(source, Prediction) else {1, len(model.coding.examples)}
        fits = len(predictor.scales) == len(model.each_params) and set(map(len, predictor.scales)) <= widths
    else:
        fits = isinstance(source, Prediction) and not predictor.scales and source.meaning != "score"
    if not fits:
        raise DeriveError('the prediction does not match "labels"')


def _mask(positions: Any, parameter: Any) -> Any:
    size = np.size(parameter)
    if isinstance(positions, list) and all(type(k) is int and 0 <= k < size for k in positions):
        return np.isin(np.arange(size), positions).reshape(np.shape(parameter))
    raise DeriveError('"unidentified" must give positions in a parameter')


def _groups(saved: Any) -> tuple[int, ...]:
    if isinstance(saved, list) and all(type(group) is int for group in saved):
        return tuple(saved)
    raise DeriveError('"groups" must give each label a list of whole numbers')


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
    """Check the parameters' shapes against the loss, by binding it to placeholder data."""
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
    unchecked = replace(objective, facts=())
    binding = bind(unchecked, {**model.constants, **data, LABELS_FROM: dict.fromkeys(signature(unchecked).labels)})
    sized = binding.sized_by(as_parameters(objective, model.each_params[0]))
    if sized.layout.shapes != {name: np.shape(values) for name, values in model.each_params[0].items()}:
        raise DeriveError("the parameters do not have the shapes that the loss gives them")

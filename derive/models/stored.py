"""Serialise a model's formulas as trees, so that loading parses no LaTeX and repeats no guess."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from derive.binding.signature import signature
from derive.errors import DeriveError
from derive.formula.nodes import Formula, Range, Symbol
from derive.formula.objective import Objective
from derive.formula.serialization import FORMULAS, deserialize, serialize
from derive.models.design import Design
from derive.models.prediction.predictor import LossByClass, Predictor
from derive.models.prediction.rule import Prediction
from derive.models.symbol_roles import Roles


@dataclass(frozen=True)
class _Formulas:
    written: Objective
    trained: Objective  # with the intercepts
    rows: Range
    intercepts: tuple[tuple[Formula, Symbol], ...]  # each after the parameter that holds its score's weights
    predictor: Predictor | str | None  # or why there is none; None after a migration, which leaves it to be derived


_VOCABULARY = {
    **FORMULAS,
    "prediction": (Prediction, "objective formula meaning"),
    "loss by class": (LossByClass, "objective formula scores examples weights"),
    "predictor": (Predictor, "source scales offset is_likelihood"),
    "model": (_Formulas, "written trained rows intercepts predictor"),
}


def store_formulas(design: Design, predictor: Predictor | str | None) -> list[list[Any]]:
    intercepts = tuple(design.intercepts.items())
    formulas = _Formulas(design.written, design.objective, design.roles.rows, intercepts, predictor)
    return serialize(formulas, _VOCABULARY)


def restore_formulas(
    stored: list[Any], target: str, features: str | None, symbols: Collection[str], maximize: bool
) -> tuple[Design, Predictor | str | None]:
    """Rebuild the design and the predictor. `symbols` names the target, the features and the bound symbols."""
    formulas: _Formulas = deserialize(stored, _Formulas, _VOCABULARY)
    required = signature(formulas.trained).required
    per_row = {name: symbol for name, symbol in required.items() if formulas.rows in symbol.axes}
    if target == features or not {target, features or target} <= set(symbols) <= per_row.keys():
        raise DeriveError('"columns" does not match the symbols of the loss')
    bound = tuple(per_row[name] for name in symbols if name not in (target, features))
    roles = Roles(formulas.rows, per_row[target], per_row[features] if features else None, bound)
    return Design(formulas.written, formulas.trained, roles, dict(formulas.intercepts), maximize), formulas.predictor

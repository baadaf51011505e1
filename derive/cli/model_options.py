"""From the arguments of `derive train` to a model."""

import argparse
import csv
import keyword
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from derive.arrays import Array
from derive.cli.common import loss_text
from derive.errors import DeriveError
from derive.models import Model
from derive.models.design import design
from derive.models.labels import holds_classes
from derive.models.learning import latex_of
from derive.models.tables import Table, cleaned

Pairs = Sequence[tuple[str, str]]
_IF_NO_FEATURE = "; to leave a column out, list the others with --features"


class Trained(NamedTuple):
    model: Model
    inputs: dict[str, Array]  # by symbol
    y: Array


def trained(arguments: argparse.Namespace, table: Table) -> Trained:
    loss, constants = latex_of(loss_text(arguments.loss)), _values("--set", arguments.set)
    targets = _listed(arguments.target, table)
    bound = {name: _listed(columns, table) for name, columns in _by_name("--bind", arguments.bind).items()}
    target = next((name for name, columns in bound.items() if columns == targets), None)
    bound = {name: columns for name, columns in bound.items() if name != target}
    plan = design(loss, bound, constants, target)
    roles = plan.roles

    is_classes = arguments.classes or bool(arguments.labels)
    y = table.numbers(targets) if len(targets) > 1 else table.target(targets[0], is_classes)
    if y.ndim == 1 and y.dtype != object and y.min() == y.max() and holds_classes(plan, y):
        table.spellings(targets[0], y)  # one number may be two classes, as 3.1 and 3.10 are
    columns = dict(bound)
    if roles.features:
        columns[roles.features.name] = _features(arguments.features, table, targets, bound)
    elif arguments.features:
        raise DeriveError("the loss has no symbol left for --features")
    inputs = {name: table.numbers(names, _IF_NO_FEATURE) for name, names in columns.items()}
    table.refuse_totals(y, *inputs.values())
    columns[roles.target.name] = targets

    with table.locating(columns):
        model = Model.train(
            loss, inputs[roles.features.name] if roles.features else None, y,
            constants=constants, bind={name: inputs[name] for name in bound}, target=roles.target.name,
            columns=columns, labels=_labels(arguments, table, y), classify=is_classes or None,
            intercept=not arguments.no_intercept, start=_values("--start", arguments.start),
            solver=arguments.solver, rate=arguments.rate, epochs=arguments.epochs, maximize=arguments.maximize,
        )  # fmt: skip
    if model.coding and y.dtype != object:
        labels = _as_written(model.coding.labels, table.spellings(targets[0], y))
        order = np.argsort(model.coding.labels)
        y = np.array(labels)[order[np.searchsorted(model.coding.labels, y, sorter=order)]]
        model = replace(model, coding=replace(model.coding, labels=labels))
    return Trained(model, inputs, y)


def _labels(arguments: argparse.Namespace, table: Table, y: Array) -> Any:
    """The classes that the options give. Text is always classes, and has no order of its own."""
    if not arguments.labels:
        return np.unique(y) if arguments.classes and y.dtype != object else None
    labels = _listed(arguments.labels, table)
    if y.dtype == object:
        return labels
    try:
        return [int(number) if number.is_integer() else number for number in map(_number, labels)]
    except (ValueError, ZeroDivisionError):
        raise DeriveError(f"--labels {arguments.labels}: the target holds numbers, so these must be numbers") from None


def _as_written(labels: Sequence[Any], spellings: dict[Any, str]) -> tuple[Any, ...]:
    """Return numeric classes as numbers if they print as the table spells them, and otherwise as the table's text."""
    texts = [spellings.get(label, str(label)) for label in labels]
    numbers = [
        int(label) if str(int(label)) == text else float(label) for label, text in zip(labels, texts, strict=True)
    ]
    return tuple(numbers if list(map(str, numbers)) == texts else texts)


def _features(asked: str | None, table: Table, targets: list[str], bound: dict[str, list[str]]) -> list[str]:
    used = [*targets, *(column for columns in bound.values() for column in columns)]
    features = _listed(asked, table) if asked else table.others(used)
    if not features:
        raise DeriveError(f"{table.path} has no column left for the features")
    if clash := next((name for name in features if name in targets), None):
        raise DeriveError(f"{clash!r} is the target, so it cannot be a feature too")
    return features


def _listed(argument: str, table: Table) -> list[str]:
    """One column's name, or several, separated and quoted as in CSV."""
    if argument in table.names:
        return [argument]
    names = list(map(cleaned, next(csv.reader(argument.splitlines(), skipinitialspace=True), [""])))
    if len(set(names)) < len(names):
        raise DeriveError(f"{argument!r} names a column twice")
    return names


def _by_name(option: str, pairs: Pairs) -> dict[str, str]:
    r"""Key an option's values by Python name.

    A symbol may be written as in LaTeX or Python: \lambda, lambda, lambda_.
    """
    bare = ((name.lstrip("\\"), value) for name, value in pairs)
    named = {name + "_" * keyword.iskeyword(name): value for name, value in bare}
    if len(named) < len(pairs):
        raise DeriveError(f"{option} gives the same name twice")
    return named


def _values(option: str, pairs: Pairs) -> dict[str, Any]:
    """Parse an option's numeric values.

    Commas separate the entries of a vector, and semicolons the rows of a matrix.
    """
    values: dict[str, Any] = {}
    for name, text in _by_name(option, pairs).items():
        try:
            rows = [list(map(_number, row.split(","))) for row in text.split(";")]
        except (ValueError, ZeroDivisionError):
            raise DeriveError(f"{option} {name}={text}: expected numbers such as 2, 1e-3, 1/2 or 1,0,2") from None
        values[name] = rows if len(rows) > 1 else rows[0]
    return values


def _number(text: str) -> float:
    numerator, slash, denominator = text.strip(" []").replace("−", "-").partition("/")
    return float(numerator) / (float(denominator) if slash else 1)

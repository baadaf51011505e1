"""derive predict: apply a saved model to a table, and write one row of CSV for each of its rows."""

import argparse
from typing import TYPE_CHECKING

from derive.cli.common import emit
from derive.cli.tabular import add_table_arguments, note, open_table
from derive.errors import DeriveError

if TYPE_CHECKING:
    from derive.models import Model
    from derive.models.tables import Table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model that `derive train -o` or `Model.save` wrote")
    add_table_arguments(parser)
    parser.add_argument("--probabilities", action="store_true", help="add a column for the probability of each class")
    parser.add_argument("-o", "--output", metavar="FILE", help="write to FILE")
    parser.set_defaults(format="csv")


def run(arguments: argparse.Namespace) -> int:
    import numpy as np

    from derive.models import Model
    from derive.models.tables import as_csv

    model = Model.load(arguments.model)
    with open_table(arguments) as table:
        sources = {name: _columns(model, name, table) for name in model.needs}
        inputs = {name: table.numbers(columns) for name, columns in sources.items()}
    with table.locating(sources):
        predicted = model.predict(**inputs)
    if model.labels:  # an array would print the class 1 as 1.0, beside 1.5
        texts = {label: str(label) for label in model.labels}
        predicted = np.array([texts[label] for label in predicted.tolist()])
    columns = list(predicted.T) if predicted.ndim > 1 else [predicted]
    names = _titles(model, len(columns))
    if arguments.probabilities:
        columns += list(model.predict_proba(**inputs).T)
        names += [f"P({label})" for label in model.labels or ()]
    if blanks := len(table.blanks):
        note(f"the output has {blanks:,} blank row{'s' * (blanks > 1)}, to stay level with {table.path}")
    emit(as_csv(names, columns, table.blanks), arguments.output)
    return 0


def _columns(model: "Model", symbol: str, table: "Table") -> list[str]:
    """Return the columns for a symbol. A model that was trained on an array takes all of them, in order."""
    columns = model.columns[symbol]
    if not isinstance(columns, range):
        return list(columns)
    table.refuse_numeric_header()
    names = table.others([])
    if len(model.needs) > 1 or len(names) != len(columns):
        raise DeriveError(
            f"the model knows no column names, so the table must hold just the {len(columns)} of {symbol}"
        )
    return names


def _titles(model: "Model", count: int) -> list[str]:
    names = model.columns[model.target]
    if not isinstance(names, range) and len(names) == count:
        return list(names)
    return [f"{model.target}_{k}" for k in range(count)] if count > 1 else [model.target]

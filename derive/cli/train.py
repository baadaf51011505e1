"""derive train: fit a loss to a table."""

import argparse
from typing import TYPE_CHECKING, Any

from derive.cli.common import LOSS_HELP, assignment
from derive.cli.tabular import add_table_arguments, note, open_table

if TYPE_CHECKING:
    from derive.optimize.fit import Fit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    repeated: dict[str, Any] = {"type": assignment, "action": "append", "default": []}
    parser.add_argument("loss", metavar="LOSS", help=LOSS_HELP)
    add_table_arguments(parser)
    parser.add_argument("--target", metavar="COLUMN", required=True, help="the column to predict")
    parser.add_argument("--features", metavar="A,B", help="the columns to predict from (default: all others)")
    parser.add_argument(
        "--bind", metavar="SYMBOL=COLUMN", help="give a further symbol a column, or several", **repeated
    )
    parser.add_argument("--set", metavar="NAME=VALUE", help="give a constant or a size, as in lambda=0.1", **repeated)
    parser.add_argument("--classes", action="store_true", help="take each value of the target as a class")
    parser.add_argument("--labels", metavar="A,B,C", help="the classes, in the order that an ordinal loss takes")
    parser.add_argument("--no-intercept", action="store_true", help="add no intercept to the linear score")
    parser.add_argument("--solver", metavar="NAME", default="auto", help="auto (default), newton, lbfgs, gd or sgd")
    parser.add_argument("--rate", metavar="R", type=float, help="the learning rate of gd or sgd")
    parser.add_argument("--epochs", metavar="N", type=int, help="epochs of gd or sgd; for other solvers, a limit")
    parser.add_argument("--start", metavar="NAME=VALUE", help="start a parameter here, as in w=0,1,1", **repeated)
    parser.add_argument("--maximize", action="store_true", help="find a maximum, as of a log-likelihood")
    parser.add_argument("-o", "--output", metavar="FILE", help="save the model to FILE, such as model.json")
    parser.add_argument("--plot", metavar="FILE", help="draw the fit in FILE, such as fit.png")


def run(arguments: argparse.Namespace) -> int:
    if arguments.plot:
        from derive.cli.drawing import draw  # now, so that a missing extra costs no training
    from derive.cli.model_options import trained
    from derive.models.assessment import assessment

    with open_table(arguments) as table:
        model, inputs, y = trained(arguments, table)
    names = [f"{label}: " for label in model.labels or ()] if len(model.fits) > 1 else [""]
    failures = [name + fit.message for name, fit in zip(names, model.fits, strict=True) if _has_failed(fit)]
    if not any(_has_diverged(fit, arguments.maximize) for fit in model.fits):
        print(f"{model}\n\n{assessment(model, inputs, y)}")
        if arguments.output:
            model.save(arguments.output)
    elif arguments.output:
        failures.append(f"{arguments.output} was not written")
    note(*failures)
    if arguments.plot:
        draw(model, inputs, y, arguments.plot)
    return int(bool(failures))


def _has_failed(fit: "Fit") -> bool:
    return not (fit.converged or fit.finished)


def _has_diverged(fit: "Fit", maximize: bool) -> bool:
    """Whether descent failed and ended no better than it began, so that its parameters mean nothing."""
    gain = (fit.history[0].value - fit.value) * (-1 if maximize else 1)
    return fit.solver in ("gd", "sgd") and _has_failed(fit) and not gain > 0

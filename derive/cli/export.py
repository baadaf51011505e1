"""derive export: a loss as a standalone Python module."""

import argparse

from derive.cli.common import LOSS_HELP, emit, loss_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("loss", metavar="LOSS", help=LOSS_HELP)
    parser.add_argument("-o", "--output", metavar="FILE", help="write to FILE, such as trainer.py")
    parser.set_defaults(format="python")


def run(arguments: argparse.Namespace) -> int:
    text = loss_text(arguments.loss)

    from derive.codegen.export import export
    from derive.loss import Loss

    emit(export(Loss(text).objective), arguments.output)
    return 0

"""The command line. Each command is a module here with `add_arguments(parser)` and `run(arguments) -> int`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import product

from derive.cli.console import spell_out_unencodable
from derive.errors import DeriveError

COMMANDS = {
    "show": "derive the gradient, the Hessian and the convexity of a loss, step by step",
    "check": "check the formulas in documents",
    "train": "fit a loss to a table",
    "predict": "apply a saved model to a table",
    "export": "write a loss, its derivatives and a training loop as a standalone Python module",
}
COULD_NOT_RUN, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    spell_out_unencodable(sys.stdout, sys.stderr)
    try:
        arguments = _parser(argv).parse_args(argv)
        if getattr(arguments, "format", "text") != "text" and isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # it is for programs, so nothing may be spelled another way
        _protect_inputs(arguments)
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except DeriveError as error:
        return _refuse(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again, flushing at exit
        return _refuse("the output was closed before all was written")
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    """Build the argument parser, importing only the command that is asked for."""
    parser = argparse.ArgumentParser(
        prog="derive", description="Derive, check and train losses written in LaTeX.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=_version() if "--version" in argv else "")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in argv[:1]:
            module = import_module(f"derive.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _protect_inputs(arguments: argparse.Namespace) -> None:
    """Refuse to write over a file that the command is to read."""
    named = vars(arguments)
    inputs = [*named.get("paths", ()), *(named[key] for key in ("loss", "model", "table") if named.get(key))]
    for output, path in product(filter(None, map(named.get, ("output", "plot"))), inputs):
        if os.path.isfile(output) and os.path.isfile(path) and os.path.samefile(output, path):
            raise DeriveError(f"{output} is an input of this command; choose another name for the output")


def _version() -> str:
    from importlib.metadata import version  # slow to import

    return f"derive {version('derive-math')}"


def _refuse(message: str) -> int:
    print(f"derive: {message}", file=sys.stderr)
    return COULD_NOT_RUN

"""derive show: the derivations of a loss."""

import argparse
import shutil

from derive.cli.common import LOSS_HELP, assignment, emit, loss_text
from derive.errors import DeriveError
from derive.losses import texts

SECTIONS = ("gradient", "hessian", "directional", "convexity", "stationary")
WIDEST_TEXT = 120


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("loss", metavar="LOSS", nargs="?", help=LOSS_HELP)
    subject.add_argument("--list", action="store_true", help="list the built-in losses")
    parser.add_argument("--format", choices=("text", "markdown", "latex"), default="text")
    parser.add_argument("--only", choices=SECTIONS, action="append", help="show this section alone; may be repeated")
    parser.add_argument(
        "--at", metavar="NAME=VALUE", type=assignment, action="append", default=[],
        help=r"evaluate the derivatives at a point and classify it, as in --at x=1/2 --at w=1,\pi",
    )  # fmt: skip
    parser.add_argument("--direction", metavar="VALUES", help="the direction of the directional derivatives, as in 3,4")
    parser.add_argument("-o", "--output", metavar="FILE", help="write to FILE")


def run(arguments: argparse.Namespace) -> int:
    emit(_catalogue() if arguments.list else _derivations(arguments), arguments.output)
    return 0


def _catalogue() -> str:
    """Each name with its text, whose first line is a comment that describes it."""
    entries = ((name, *text.strip().splitlines()) for name, text in texts().items())
    return "\n".join("\n    ".join([f"{name}: {about.lstrip('% ')}", *lines]) + "\n" for name, about, *lines in entries)


def _derivations(arguments: argparse.Namespace) -> str:
    text, at = loss_text(arguments.loss), dict(arguments.at)
    if len(at) < len(arguments.at):
        raise DeriveError("--at gives the same name twice")

    from derive.loss import Loss

    shown = Loss(text).show(*arguments.only or (), at=at or None, direction=arguments.direction)
    if arguments.format == "text":
        return shown.text(min(shutil.get_terminal_size((WIDEST_TEXT, 0)).columns, WIDEST_TEXT))
    return shown.markdown() if arguments.format == "markdown" else shown.latex(standalone=True)

"""Arguments that several commands share."""

import argparse
import os
import re
import sys

from derive.files import read_text, write_atomically
from derive.losses import texts

LOSS_HELP = "LaTeX, a file that holds it, or a built-in name (see `derive show --list`)"


def loss_text(argument: str) -> str:
    """What `Loss` takes, from a LOSS argument: a built-in name, the content of a file, or LaTeX."""
    is_file = os.path.isfile(argument) or re.fullmatch(r"[\w~ -]*[./][\w./ -]*", argument)
    return read_text(argument) if is_file and argument not in texts() else argument


def assignment(argument: str) -> tuple[str, str]:
    """The argparse type of NAME=VALUE."""
    name, _, value = (part.strip() for part in argument.partition("="))
    if not name or not value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {argument!r}")
    return name, value


def emit(content: str, output: str | None) -> None:
    """Write to the file given with -o, or else to standard output."""
    if output is None:
        sys.stdout.write(content)
    else:
        write_atomically(output, content)

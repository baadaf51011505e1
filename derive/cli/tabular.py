"""What `derive train` and `derive predict` share."""

import argparse
import codecs
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.models.tables import Table


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", help="a CSV, TSV, Excel or Parquet file with column names")
    parser.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first)")
    parser.add_argument(
        "--encoding", metavar="NAME", type=_encoding, help="of text that is not Unicode or Windows-1252, such as cp1250"
    )


@contextmanager
def open_table(arguments: argparse.Namespace) -> Iterator["Table"]:
    """Open the table, and print its notes at the end, even after an error, which they may explain."""
    from derive.models.tables import Table

    table = Table(arguments.table, arguments.decimal, arguments.sheet, arguments.encoding)
    try:
        yield table
    finally:
        note(*table.notes)


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def note(*messages: str) -> None:
    for message in messages:
        print(f"derive: {message}", file=sys.stderr)

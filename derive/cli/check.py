"""`derive check`: check the formulas in documents, or one formula."""

import argparse

from derive.cli.common import emit
from derive.cores import usable_cores
from derive.errors import DeriveError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="FILE", help="Markdown, LaTeX, a notebook, reStructuredText, text, or a folder"
    )
    parser.add_argument("-e", "--expression", metavar="LATEX", help="check this formula instead of files")
    parser.add_argument(
        "--given", action="append", default=[], metavar="LATEX", help="a declaration or premise; may be repeated"
    )
    parser.add_argument("--format", choices=("text", "json", "github", "html"), default="text")
    parser.add_argument("--jobs", type=int, default=usable_cores(), metavar="N", help="check this many files at once")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the report here")


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.paths) == (arguments.expression is not None):
        raise DeriveError("check takes either files or one formula after -e")
    from derive.checking.run import check, check_formula

    if arguments.paths:
        report = check(*arguments.paths, given=arguments.given, jobs=arguments.jobs)
    else:
        report = check_formula(arguments.expression, given=arguments.given)
    emit(getattr(report, arguments.format)(), arguments.output)
    return int(report.failed)

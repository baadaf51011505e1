"""Regenerate the chapters, as Markdown and LaTeX with their figures, and build the PDF if pdflatex is installed."""

import shutil
from argparse import ArgumentParser

from derivations import book
from derivations.parts import Figure
from derive.files import write_atomically


def main() -> None:
    parser = ArgumentParser(prog="python -m derivations", description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=book.PAGES, default=book.PAGES, metavar="PAGE", help="such as 01-adaline"
    )
    for page in parser.parse_args().only:
        parts = list(book.PAGES[page]())
        for path, text in book.texts(page, parts).items():
            write_atomically(path, text)
        for figure in (part for part in parts if isinstance(part, Figure)):
            book.draw(figure, book.FOLDER / "figures")
        print(f"wrote {page}")
    if shutil.which("pdflatex"):
        print(f"wrote {book.typeset(book.FOLDER / 'build')}")
    else:
        print("pdflatex is not installed, so there is no PDF")


if __name__ == "__main__":
    main()

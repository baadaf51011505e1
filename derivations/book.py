"""The pages in order, and the files that are made from them."""

import subprocess
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from matplotlib import pyplot

from derivations import formats
from derivations.chapters import (
    adaline,
    convexity,
    descent,
    directions,
    errata,
    gallery,
    limits,
    matrices,
    perceptron,
    stationary,
)
from derivations.parts import Figure, Part
from derive import plot
from derive.files import write_atomically

FOLDER = Path(__file__).parent
PAGES: dict[str, Callable[[], Iterable[Part]]] = {
    "01-adaline": adaline.chapter,
    "02-limits": limits.chapter,
    "03-directions": directions.chapter,
    "04-matrices": matrices.chapter,
    "05-stationary": stationary.chapter,
    "06-convexity": convexity.chapter,
    "07-perceptron": perceptron.chapter,
    "08-descent": descent.chapter,
    "09-gallery": gallery.chapter,
    **{page: partial(gallery.page, name) for page, name in gallery.PAGES.items()},
    "10-errata": errata.chapter,
}


def texts(page: str, parts: Sequence[Part]) -> dict[Path, str]:
    """What the page's two files should hold."""
    return {
        FOLDER / f"{page}.md": formats.as_markdown(parts),
        FOLDER / "latex" / f"{page}.tex": formats.as_latex(parts),
    }


def draw(figure: Figure, folder: Path) -> None:
    count = len(figure.panels)
    inches = min(3.4 * count, 7), 2.4
    with pyplot.rc_context({"font.size": 8, "axes.titlesize": 9, "savefig.dpi": 120}):
        canvas, axes = pyplot.subplots(1, count, figsize=inches, layout="constrained", squeeze=False)
        for panel, ax in zip(figure.panels, axes.flat, strict=True):
            panel(ax=ax)
        plot.save(canvas, folder / f"{figure.name}.png")


def typeset(folder: Path) -> Path:
    """Build the PDF, and its log, in the folder. The second pass fills in the table of contents."""
    folder.mkdir(exist_ok=True)
    write_atomically(master := folder / "book.ltx", formats.book(PAGES))
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", f"-output-directory={folder}", str(master)]
    for _ in range(2):
        subprocess.run(command, cwd=FOLDER / "latex", check=True, stdout=subprocess.DEVNULL)
    return folder / "book.pdf"

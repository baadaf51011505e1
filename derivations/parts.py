"""What a chapter is made of: our prose, the engine's derivations, and a few things to set between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from derivations.explicit import worked
from derive import Loss
from derive.calculus.derivation import Derivation
from derive.formula.objective import Objective
from derive.latex.printer.boxes import Box
from derive.latex.read import read
from derive.render.outline import Display, Heading, Item, outline
from derive.results import Document


@dataclass(frozen=True)
class Title:
    text: str
    level: int = 2  # 1 for the chapter's own


@dataclass(frozen=True)
class Figure:
    """Panels side by side. Each is a function that draws on the axes given as `ax`."""

    name: str
    caption: str
    panels: Sequence[Callable[..., object]]


@dataclass(frozen=True)
class Table:
    """The first row is the header. Cells are prose."""

    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Links:
    """The name, the page and a summary of each of the pages that follow."""

    entries: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Verdict:
    """What the checker said of the formula above, word for word."""

    verdict: str
    evidence: str = ""

    def __str__(self) -> str:
        return f"{self.verdict}: {self.evidence}" if self.evidence else self.verdict


@dataclass(frozen=True)
class Hint:
    """A comment for `derive check`, such as "wrong"."""

    text: str


Part = str | Item | Title | Figure | Table | Links | Verdict | Hint  # a string is prose, with $formulas$


def display(latex: str) -> Display:
    """A formula that we wrote. The checker reads it like any other."""
    return Display(Box(latex, latex, 0))


def sections(document: Document) -> list[list[Item]]:
    """The statement of the function, then each derivation, without their headings."""
    found: list[list[Item]] = []
    for item in outline(document.sections, document.objective):
        if isinstance(item, Heading):
            found.append([])
        else:
            found[-1].append(item)
    return found


def told(document: Document) -> list[Item]:
    """All the sections, run together."""
    return [item for section in sections(document) for item in section]


def steps(derivation: Derivation) -> list[Item]:
    """A derivation that belongs to no function."""
    return outline([derivation])[1:]


def about(function: str, *methods: Callable[[Objective, object], Derivation], at: object = None) -> list[Item]:
    """A function of one variable, and what some methods of the calculus say about it."""
    objective = Loss(function).objective
    return told(Document(objective, tuple(method(objective, at) for method in methods)))


def worked_out(latex: str) -> list[Item]:
    """Arithmetic on matrices, entry by entry."""
    return steps(worked(read(latex).formula))


def matrix(*rows: object) -> str:
    """LaTeX for a matrix, whose rows may hold &, or for a column."""
    return r"\begin{bmatrix} " + r" \\ ".join(map(str, rows)) + r" \end{bmatrix}"


def titled(title: str, draw: Callable[..., object], *arguments: Any, **options: Any) -> Callable[[Axes], None]:
    """A panel that `draw`, a function of `derive.plot`, fills."""

    def panel(ax: Axes) -> None:
        draw(*arguments, ax=ax, **options)
        ax.set_title(title)

    return panel


def rounded(values: Any, places: int = 3) -> str:
    """A number or a vector from training, with few enough digits to be the same on every machine."""
    numbers = ", ".join(f"{round(float(x), places) + 0.0:.10g}".replace("-", "−") for x in np.ravel(values))
    return f"({numbers})" if np.ndim(values) else numbers

"""Pictures of losses and fits, with matplotlib. Each function draws on `ax`, or on new axes, and returns the figure.

Where a function takes a loss, it also takes a `Trainer`, which is how a loss with data is passed.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derive.errors import DeriveError
from derive.files import write_atomically
from derive.loss import Loss
from derive.training.problem import Layout

try:
    from matplotlib import pyplot
    from matplotlib.ticker import MaxNLocator
except ModuleNotFoundError as error:
    raise DeriveError("plots need matplotlib: pip install matplotlib, or '.[plot]' in a checkout of derive") from error

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from derive.training.fit import Fit
    from derive.training.trainer import Trainer

Floats = NDArray[np.float64]
Interval = tuple[float, float]
_SAMPLES, _GRID = 400, 80
_MARKERS = "os^Dv<>"


def learning_curve(fit: Fit, ax: Axes | None = None) -> Figure:
    """The loss after each epoch, on a logarithmic scale if it spans orders of magnitude."""
    ax = ax or _axes()
    values = np.array([epoch.value for epoch in fit.history])
    ax.plot(values, marker="o" if len(values) <= 60 else None, markersize=3)
    ax.set(xlabel="epoch" if fit.solver in ("gd", "sgd") else "iteration", ylabel="loss")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if 0 < 100 * values.min() < values.max():
        ax.set_yscale("log")
    return _figure(ax)


def decision_boundary(
    classifier: Fit | Callable[[Floats], ArrayLike], x: ArrayLike, labels: ArrayLike, ax: Axes | None = None
) -> Figure:
    """The rows of `x` by label, and the regions of a classifier. Two columns vary; others, such as x₀ = 1, do not.

    The classifier maps rows to classes. A `Fit` stands for the sign of w·x, or of w·x + b.
    """
    rows, labels = np.asarray(x, dtype=float), np.asarray(labels)
    if rows.ndim != 2 or labels.shape != rows.shape[:1]:
        raise DeriveError(f"expected a matrix and one label a row, not shapes {rows.shape} and {labels.shape}")
    varying = np.flatnonzero(np.ptp(rows, axis=0)) if rows.shape[1] > 2 else np.arange(rows.shape[1])
    if len(varying) != 2:
        raise DeriveError(f"a decision boundary needs two columns that vary, not {len(varying)}")
    across, up = np.meshgrid(*(np.linspace(*_around(rows[:, k], 0.15), _SAMPLES) for k in varying))
    grid = np.tile(rows[0], (across.size, 1))
    grid[:, varying] = np.column_stack([across.ravel(), up.ravel()])
    predicted = classifier(grid) if callable(classifier) else _linear_score(classifier.params, grid) > 0
    classes, regions = np.unique(predicted, return_inverse=True)
    names = list(np.unique(labels))
    colours = [f"C{names.index(name) if callable(classifier) and name in names else int(name > 0)}" for name in classes]
    ax, edges = ax or _axes(), np.arange(len(classes) + 1) - 0.5
    ax.contourf(across, up, regions.reshape(across.shape), edges, colors=colours, alpha=0.12)
    ax.contour(across, up, regions.reshape(across.shape), edges, colors="black", linewidths=1)
    for k, name in enumerate(names):
        shown = rows[labels == name][:, varying]
        ax.scatter(*shown.T, color=f"C{k}", marker=_MARKERS[k % len(_MARKERS)], label=str(name).replace("$", r"\$"))
    ax.legend()
    return _figure(ax)


def descent_path(loss: Loss | Trainer, fit: Fit, ax: Axes | None = None, interval: Interval | None = None) -> Figure:
    """The epochs of a gd or sgd fit, on the curve of one variable or on the contours of two."""
    layout = Layout({name: np.shape(value) for name, value in fit.params.items()})
    if layout.size > 2:
        raise DeriveError(f"a path can be drawn in one or two variables, not {layout.size}")
    visited = [(epoch.params, epoch.value) for epoch in fit.history if epoch.params and np.isfinite(epoch.value)]
    if not visited:
        raise DeriveError(f'the solver {fit.solver} keeps no path; fit with solver="gd" or "sgd"')
    path = np.array([[*layout.flatten(params.values()), value][:2] for params, value in visited])
    graph = _Graph(loss, ax, layout)
    if layout.size == 1:
        graph.curve(interval or _around(path[:, 0]))
    else:
        graph.contours(*(interval or _around(coordinates) for coordinates in path.T))
    graph.ax.plot(*path.T, "o-", color="C1", markersize=3, linewidth=1, label="descent")
    graph.ax.plot(*path[0], "s", color="C2", label="start")
    graph.ax.plot(*path[-1], "*", color="C3", markersize=11, label="end")
    graph.ax.legend()
    return _figure(graph.ax)


def curve(loss: Loss | Trainer, interval: Interval, ax: Axes | None = None) -> Figure:
    """The graph of a function of one variable."""
    graph = _Graph(loss, ax)
    graph.curve(interval)
    return _figure(graph.ax)


def chord(loss: Loss | Trainer, a: float, b: float, ax: Axes | None = None, interval: Interval | None = None) -> Figure:
    """The segment between two points of the graph, shaded where the graph rises above it, as a convex one cannot."""
    graph = _Graph(loss, ax)
    graph.curve(interval or _around([a, b]))
    between = np.linspace(a, b, _SAMPLES)
    heights, segment = graph.heights(between), np.linspace(graph.value(a), graph.value(b), _SAMPLES)
    graph.ax.plot([a, b], segment[[0, -1]], "o-", color="C1", label="chord")
    graph.ax.fill_between(between, segment, np.maximum(heights, segment), color="C3", alpha=0.25, linewidth=0)
    graph.ax.legend()
    return _figure(graph.ax)


def secant(
    loss: Loss | Trainer, a: float, b: float, ax: Axes | None = None, interval: Interval | None = None
) -> Figure:
    """The line through two points of the graph."""
    if a == b:
        raise DeriveError("a secant needs two different points")
    graph = _Graph(loss, ax)
    graph.curve(interval or _around([a, b]))
    return graph.line([a, b], (graph.value(b) - graph.value(a)) / (b - a), "secant", "C1")


def tangent(loss: Loss | Trainer, a: float, ax: Axes | None = None, interval: Interval | None = None) -> Figure:
    """The line that touches the graph at a point, with the derived slope."""
    graph = _Graph(loss, ax)
    graph.curve(interval or _around([a]))
    return graph.line([a], float(graph.trainer.gradient(a)), "tangent", "C2")


def save(figure: Figure, path: str | Path) -> None:
    """Write the figure atomically, in the format that the file's suffix names, and close it."""
    kind, known = Path(path).suffix.lstrip(".").lower(), figure.canvas.get_supported_filetypes()
    if kind not in known:
        raise DeriveError(f"cannot write {path}: use a suffix such as .png, .svg or .pdf")
    picture = io.BytesIO()
    figure.savefig(picture, format=kind)
    pyplot.close(figure)
    write_atomically(path, picture.getvalue())


class _Graph:
    """A loss as a function of one or two numbers, and the axes that it is drawn on."""

    def __init__(self, loss: Loss | Trainer, ax: Axes | None, layout: Layout | None = None) -> None:
        objective = loss.objective
        if layout is None and [parameter.shape for parameter in objective.parameters] != [()]:
            raise DeriveError(f"this plot needs a function of one number, which {objective.name} is not")
        self.layout = layout or Layout({objective.parameters[0].name: ()})
        self.trainer = loss.compile() if isinstance(loss, Loss) else loss
        self.ax = ax or _axes()
        shapes = self.layout.shapes.items()
        names = [f"{name}{list(place) or ''}" for name, shape in shapes for place in np.ndindex(shape)]
        self.ax.set(xlabel=names[0], ylabel=[*names, objective.name][1])

    def value(self, *point: float) -> float:
        return self.trainer.value(**self.layout.split(np.array(point, dtype=float)))

    def heights(self, *coordinates: Floats) -> Floats:
        """Values, which are NaN outside the domain, where the graph then has a gap."""
        with np.errstate(all="ignore"):
            return np.asarray(np.vectorize(self.value)(*coordinates))

    def curve(self, interval: Interval) -> None:
        points = np.linspace(*interval, _SAMPLES)
        self.ax.plot(points, self.heights(points), color="C0")

    def contours(self, *intervals: Interval) -> None:
        """Levels crowd towards the bottom, where a path spends most of its epochs."""
        grid = np.meshgrid(*(np.linspace(*interval, _GRID) for interval in intervals))
        heights = np.ma.masked_invalid(self.heights(*grid))
        levels = np.unique(np.quantile(heights.compressed(), np.linspace(0.07, 0.98, 14) ** 2))
        self.ax.contour(*grid, heights, levels, colors="C0", linewidths=0.7, alpha=0.7)

    def line(self, through: list[float], slope: float, name: str, colour: str) -> Figure:
        heights = [self.value(point) for point in through]
        self.ax.axline((through[0], heights[0]), slope=slope, color=colour, label=f"{name}, slope {slope:.4g}")
        self.ax.plot(through, heights, "o", color=colour)
        self.ax.legend()
        return _figure(self.ax)


def _axes() -> Axes:
    return pyplot.subplots(layout="constrained")[1]


def _figure(ax: Axes) -> Figure:
    return ax.figure.figure  # the whole figure, even if the axes are in a subfigure


def _around(points: ArrayLike, margin: float = 0.4) -> Interval:
    low, high = float(np.min(points)), float(np.max(points))
    room = margin * (high - low) or 2.0
    return low - room, high + room


def _linear_score(params: Mapping[str, Any], rows: Floats) -> Floats:
    weights, *biases = sorted(params.values(), key=np.ndim, reverse=True)
    if np.shape(weights) != rows.shape[1:] or len(biases) > 1 or any(map(np.ndim, biases)):
        raise DeriveError("this fit is not one weight a column and a bias; pass a function from rows to classes")
    return np.asarray(rows @ weights + sum(biases))

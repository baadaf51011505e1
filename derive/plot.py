"""Pictures of losses and fits, with matplotlib. Each function draws on `ax`, or on new axes, and returns the figure.

Where a function takes a loss, it also takes a `Trainer`, which is how a loss with data is passed.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derive.arrays import Layout
from derive.errors import DeriveError
from derive.files import write_atomically
from derive.formula.nodes import Compare, Indicator
from derive.formula.tree import free
from derive.latex.printer import text
from derive.loss import Loss

try:
    from matplotlib import pyplot
    from matplotlib.ticker import MaxNLocator
except ModuleNotFoundError as error:
    raise DeriveError("plots need matplotlib: pip install matplotlib, or '.[plot]' in a checkout of derive") from error

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from derive.optimize.fit import Fit
    from derive.optimize.trainer import Trainer

Floats = NDArray[np.float64]
Interval = tuple[float, float]
_SAMPLES = 400
_GRID = (24, 80)  # the fewest and the most points along each side of a contour plot
_GRID_WORK = 100_000_000  # numbers of the data that are read for one such plot, as far as the grid can shrink
_HALVINGS = 12  # of a steep step of a curve, to see whether it is a jump
_TALLEST = 1e100  # beyond which matplotlib's logarithmic scale overflows
_MARKERS = "os^Dv<>"


def learning_curve(fit: Fit, ax: Axes | None = None) -> Figure:
    """Plot the loss after each epoch, on a logarithmic scale if it spans orders of magnitude."""
    ax = ax or _axes()
    values = np.array([epoch.value for epoch in fit.history])
    values[np.abs(values) > _TALLEST] = np.nan
    ax.plot(values, marker="o" if len(values) <= 60 else None, markersize=3)
    ax.set(xlabel="epoch" if fit.solver in ("gd", "sgd") else "iteration", ylabel="loss")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if 0 < 100 * np.fmin.reduce(values) < np.fmax.reduce(values):
        ax.set_yscale("log")
    return _figure(ax)


def decision_boundary(
    classifier: Fit | Callable[[Floats], ArrayLike], x: ArrayLike, labels: ArrayLike, ax: Axes | None = None
) -> Figure:
    """Plot the rows of `x` by label, and a classifier's regions. Two columns must vary; others, like x₀ = 1, must not.

    The classifier maps rows to classes. A `Fit` stands for the sign of w·x, or of w·x + b.
    """
    rows, labels = _finite("x", x), np.asarray(labels)
    if rows.ndim != 2 or not rows.size or labels.shape != rows.shape[:1]:
        raise DeriveError(f"expected a matrix and one label a row, not shapes {rows.shape} and {labels.shape}")
    varying = np.flatnonzero(np.ptp(rows, axis=0)) if rows.shape[1] > 2 else np.arange(rows.shape[1])
    if len(varying) != 2:
        raise DeriveError(f"a decision boundary needs two columns that vary, not {len(varying)}")
    across, up = np.meshgrid(*(np.linspace(*_around(rows[:, k], 0.15), _SAMPLES) for k in varying))
    grid = np.tile(rows[0], (across.size, 1))
    grid[:, varying] = np.column_stack([across.ravel(), up.ravel()])
    names = list(np.unique(labels))
    if callable(classifier):
        classes, regions = np.unique(classifier(grid), return_inverse=True)
        colours = [f"C{names.index(name) if name in names else k}" for k, name in enumerate(classes)]
    else:
        regions, colours = (_linear_score(classifier.params, grid) > 0).astype(int), ["C0", "C1"]
    if regions.size != across.size:
        raise DeriveError("the classifier must give one class for each row")
    ax, regions, edges = ax or _axes(), regions.reshape(across.shape), np.arange(len(colours) + 1) - 0.5
    ax.contourf(across, up, regions, edges, colors=colours, alpha=0.12)
    ax.contour(across, up, regions, edges, colors="black", linewidths=1)
    area = np.clip(7000 / len(rows), 1, 36)  # so that one class does not bury another
    for k, name in enumerate(names):
        marker, label = _MARKERS[k % len(_MARKERS)], str(name).replace("$", r"\$")
        first, second = rows[labels == name][:, varying].T
        ax.scatter(first, second, area, color=f"C{k}", marker=marker, label=label)
    ax.legend(markerscale=6 / np.sqrt(area))
    return _figure(ax)


def descent_path(loss: Loss | Trainer, fit: Fit, ax: Axes | None = None, interval: Interval | None = None) -> Figure:
    """Plot the epochs of a gd or sgd fit, on the curve of one variable or on the contours of two."""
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
    """Plot the graph of a function of one variable."""
    graph = _Graph(loss, ax)
    graph.curve(interval)
    return _figure(graph.ax)


def chord(loss: Loss | Trainer, a: float, b: float, ax: Axes | None = None, interval: Interval | None = None) -> Figure:
    """Plot the chord between two points of the graph, shaded where the graph is above it, which refutes convexity."""
    graph = _Graph(loss, ax)
    ends = graph.heights_on_graph(a, b)
    graph.curve(interval or _around([a, b]))
    between = np.linspace(a, b, _SAMPLES)
    heights, segment = graph.heights(between), np.linspace(ends[0], ends[1], _SAMPLES)
    graph.ax.plot([a, b], ends, "o-", color="C1", label="chord")
    graph.ax.fill_between(between, segment, np.maximum(heights, segment), color="C3", alpha=0.25, linewidth=0)
    graph.ax.legend()
    return _figure(graph.ax)


def secant(
    loss: Loss | Trainer, a: float, b: float, ax: Axes | None = None, interval: Interval | None = None
) -> Figure:
    """Plot the graph and the line through two of its points."""
    if a == b:
        raise DeriveError("a secant needs two different points")
    graph = _Graph(loss, ax)
    first, second = graph.heights_on_graph(a, b)
    graph.curve(interval or _around([a, b]))
    return graph.line([a, b], [first, second], (second - first) / (b - a), "secant", "C1")


def tangent(loss: Loss | Trainer, a: float, ax: Axes | None = None, interval: Interval | None = None) -> Figure:
    """Plot the graph and its tangent at a point, with the derived slope."""
    graph = _Graph(loss, ax)
    heights = graph.heights_on_graph(a)
    graph.curve(interval or _around([a]))
    return graph.line([a], heights, float(graph.trainer.gradient(a)), "tangent", "C2")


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
        if not hasattr(loss, "objective"):
            raise DeriveError(f"expected a Loss or a Trainer, not {type(loss).__name__}")
        objective = loss.objective
        if layout is None and [parameter.shape for parameter in objective.parameters] != [()]:
            raise DeriveError(f"this plot needs a function of one number, which {objective.name} is not")
        self.layout = layout or Layout({objective.parameters[0].name: ()})
        self.trainer = loss.compile() if isinstance(loss, Loss) else loss
        self.ax = ax or _axes()
        moving = self.layout.shapes.keys()
        self._bounds = [fact for fact in objective.facts if isinstance(fact, Compare) and moving & free(fact).keys()]
        letters = {parameter.name: text(parameter) for parameter in objective.parameters}
        shapes = self.layout.shapes.items()
        names = [
            f"{letters.get(name, name)}{list(place) or ''}" for name, shape in shapes for place in np.ndindex(shape)
        ]
        self.ax.set(xlabel=names[0], ylabel=[*names, text(objective.named)][1])

    def heights(self, *coordinates: ArrayLike) -> Floats:
        """Evaluate the loss at the points. Values are NaN outside the domain, which leaves a gap in the graph."""
        with np.errstate(all="ignore"):
            return np.asarray(np.vectorize(self._height)(*coordinates))

    def heights_on_graph(self, *points: float) -> list[float]:
        heights = self.heights(_finite("a point", points))
        if not np.isfinite(heights).all():
            raise DeriveError(f"{self.trainer.objective.name} has no value at {points[np.isfinite(heights).argmin()]}")
        return list(heights)

    def curve(self, interval: Interval) -> None:
        """Draw the graph, broken at each jump. Beside a pole, limit the view to the bulk of the values."""
        points = _spread(interval, _SAMPLES)
        heights = self.heights(points)
        if not np.isfinite(heights).any():
            raise DeriveError(f"{self.trainer.objective.name} has no value in {interval}")
        low, high = np.quantile(heights[np.isfinite(heights)], (0.05, 0.95))
        steep = np.flatnonzero(np.abs(np.diff(heights)) > (high - low) / 20)
        jumps = [k + 1 for k in steep if self._jumps(points[k], points[k + 1])]
        self.ax.plot(np.insert(points, jumps, np.nan), np.insert(heights, jumps, np.nan), color="C0")
        if jumps and np.nanmax(heights) - np.nanmin(heights) > 5 * (high - low) > 0:
            self.ax.set_ylim(_around([low, high]))

    def contours(self, *intervals: Interval) -> None:
        """Draw contours, with levels closer together near the minimum, where a path spends most of its epochs."""
        numbers = 1 + sum(map(np.size, self.trainer.binding.values.values()))
        side = int(np.clip(np.sqrt(_GRID_WORK / numbers), *_GRID))
        grid = np.meshgrid(*(_spread(interval, side) for interval in intervals))
        heights = np.ma.masked_invalid(self.heights(*grid))
        levels = np.unique(np.quantile(heights.compressed(), np.linspace(0.07, 0.98, 14) ** 2))
        self.ax.contour(*grid, heights, levels, colors="C0", linewidths=0.7, alpha=0.7)

    def line(self, points: list[float], heights: list[float], slope: float, name: str, colour: str) -> Figure:
        self.ax.axline((points[0], heights[0]), slope=slope, color=colour, label=f"{name}, slope {slope:.4g}")
        self.ax.plot(points, heights, "o", color=colour)
        self.ax.legend()
        return _figure(self.ax)

    def _height(self, *point: float) -> float:
        parameters = self.layout.split(np.array(point, dtype=float))
        is_inside = all(self.trainer.evaluate(Indicator(bound), parameters).all() for bound in self._bounds)
        return self.trainer.value(**parameters) if is_inside else np.nan

    def _jumps(self, left: float, right: float) -> bool:
        """Whether the loss jumps between two points: the rise persists under repeated bisection of the steeper half."""
        rise = np.ptp(self.heights([left, right]))
        for _ in range(_HALVINGS):
            points = np.linspace(left, right, 3)
            rises = np.abs(np.diff(self.heights(points)))
            if rises.max() < 0.6 * rise:
                return False
            left, right = points[rises.argmax() :][:2]
        return True


def _finite(name: str, values: ArrayLike) -> Floats:
    with suppress(TypeError, ValueError):
        if np.isfinite(numbers := np.asarray(values, dtype=float)).all():
            return numbers
    raise DeriveError(f"{name} must hold finite numbers only")


def _spread(interval: Interval, count: int) -> Floats:
    if (ends := _finite("an interval", interval)).shape != (2,):
        raise DeriveError(f"an interval is a pair of numbers, not {interval}")
    return np.linspace(ends[0], ends[1], count)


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

"""The picture of `derive train --plot`."""

from typing import Any

from derive import plot
from derive.models import Model

from matplotlib.figure import Figure  # isort: skip  (after `plot`, which names the extra if it is missing)


def draw(model: Model, inputs: dict[str, Any], y: Any, path: str) -> None:
    """The learning curve of each fit, and beside it the decision boundary of a classifier of two features."""
    is_planar = model.labels is not None and [x.shape[1] for x in inputs.values()] == [2]
    figure = Figure((11 if is_planar else 6.4, 4.8), layout="constrained")
    curve, *plane = figure.subplots(1, 1 + is_planar, squeeze=False)[0]
    for fit in model.fits:
        plot.learning_curve(fit, curve)
    if len(model.fits) > 1:
        curve.legend(curve.lines, [_escaped(label) for label in model.labels or ()])
    if is_planar:
        ((symbol, x),) = inputs.items()
        plot.decision_boundary(model.predict, x, y, *plane)
        across, up = map(_escaped, model.columns[symbol])
        plane[0].set(xlabel=across, ylabel=up)
    plot.save(figure, path)


def _escaped(name: object) -> str:
    """Escape dollar signs, between which Matplotlib would typeset mathematics."""
    return str(name).replace("$", r"\$")

"""Gradient descent: how it moves, when it stops, and how it fails."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from derivations.chapters.stationary import QUARTIC
from derivations.parts import Figure, Part, Table, Title, display, rounded, titled, told
from derive import Loss, plot
from derive.optimize.fit import Fit


def chapter() -> Iterator[Part]:
    yield Title("Gradient descent", 1)
    yield "The gradient points uphill, so we take a small step the other way, and look again."
    square = Loss("f(x) = x^2")
    yield from told(square.gradient())
    yield from _rates(square)
    yield from _stopping()
    yield from _failures()
    yield from _least_squares()


def _rates(square: Loss) -> Iterator[Part]:
    yield Title("The learning rate")
    yield r"""Each step multiplies $x$ by $1 - 2\eta$. Below a rate of one half, the steps approach the minimum from one
        side. Above it they overshoot, at 1 they swing between two points, and beyond 1 they grow."""
    fits = {f"Rate {rate}": square.compile().fit("gd", start=2, rate=rate, epochs=8) for rate in (0.1, 0.9, 1.05)}
    panels = [titled(name, _path, square, fit, interval=(-4.5, 4.5)) for name, fit in fits.items()]
    yield Figure(
        "learning-rates", "Eight steps, from the square to the star: creeping, overshooting and diverging.", panels
    )


def _stopping() -> Iterator[Part]:
    bowl = Loss("g(x, y) = x^2 + 4y^2")
    descend = partial(bowl.compile().fit, "gd", start=(4, 2), rate=0.2, epochs=1000)
    by_cost, by_step = descend(min_change=0.001), descend(min_step=0.001)
    yield Title("When to stop")
    yield """Descent seldom lands on the minimum exactly. The article stops once the cost hardly changes, and the
        lecture once the step is tiny. Here are both, on the bowl $x^2 + 4y^2$, from (4, 2) at the rate 0.2."""
    yield _endings("Stop when", {"The cost changes by under 0.001": by_cost, "The step is under 0.001": by_step})
    panels = [titled("$x^2 + 4y^2$", _path, bowl, by_step, interval=(-3, 5))]
    yield Figure("bowl", "The path zigzags across the steep direction and creeps along the shallow one.", panels)


def _failures() -> Iterator[Part]:
    quartic, exponential = Loss(QUARTIC), Loss("f(x) = e^x")
    near, far = (quartic.compile().fit("gd", start=x, rate=0.01, epochs=1000, min_step=1e-4) for x in (5, -10))
    endless = exponential.compile().fit("gd", start=2, rate=0.2, epochs=5000, min_step=0.001)
    yield Title("Stopping is not arriving")
    yield """On the quartic of the chapter on stationary points, the start decides which minimum is found. The
        exponential is convex but has no minimum: its slope fades, so the steps become tiny all the same."""
    yield _endings("Run", {"Quartic, from 5": near, "Quartic, from −10": far, "Exponential, from 2": endless})
    panels = [
        titled("A local minimum", _path, quartic, near, interval=(-28, 7)),
        titled("The global minimum", _path, quartic, far, interval=(-28, 7)),
        titled("No minimum", _path, exponential, endless, interval=(-7, 2.2)),
    ]
    yield Figure("endings", "Each run stops because its steps have become tiny.", panels)


def _path(loss: Loss, fit: Fit, ax: Axes, interval: plot.Interval) -> None:
    plot.descent_path(loss, fit, ax, interval)
    ax.legend().remove()  # it would hide the path on so small a panel


def _endings(subject: str, fits: Mapping[str, Fit]) -> Table:
    rows = [
        (name, str(fit.iterations), rounded(np.squeeze([*fit.params.values()]), 4), rounded(fit.value, 4))
        for name, fit in fits.items()
    ]
    return Table([(subject, "Steps", "End", "Value"), *rows])


def _least_squares() -> Iterator[Part]:
    squares = r"\sum_{j=1}^M (d_j - \mathbf{w} \cdot \mathbf{x}_j)^2"
    total, mean = (
        Loss(rf"S(\mathbf{{w}}) = \frac{{1}}{{2}} {squares}"),
        Loss(rf"R(\mathbf{{w}}) = \frac{{1}}{{2M}} {squares}"),
    )
    yield Title("Sum or mean, and the normal equations")
    yield "Squared error needs no descent: we can solve for the point where its gradient vanishes."
    yield from told(total.stationary_points())
    yield "To compare data sets of different sizes, we may divide by the number of samples,"
    yield display(mean.text)
    yield "which divides the gradient likewise:"
    yield display(
        rf"\nabla_{{\mathbf{{w}}}} R = {mean.gradient().result.latex()} = \frac{{1}}{{M}} \nabla_{{\mathbf{{w}}}} S"
    )
    yield """The two gradients vanish together, so sum and mean have the same minimisers. Descent on the mean
        follows the same path too, if its rate is $M$ times as large."""

"""The perceptron: what it can compute, and how it learns."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from derivations.parts import Figure, Part, Table, Title, display, rounded, steps, titled, told
from derivations.separability import separability
from derive import Loss, plot

_CORNERS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
_X = np.column_stack([np.ones(4), _CORNERS])
_AND, _OR, _XOR = np.array([(-1, -1, -1, 1), (-1, 1, 1, 1), (-1, 1, 1, -1)])
_AND_WEIGHTS, _OR_WEIGHTS = np.array([(-0.8, 0.5, 0.5), (0.3, 0.5, 0.5)])


def chapter() -> Iterator[Part]:
    yield Title("The perceptron", 1)
    yield r"""A perceptron weighs its inputs, adds a bias $w_0$, and answers 1 if this score is positive and −1 if not.
        Give it one more input, which is always 1, and call that $x_0$. Then the bias is a weight like the others:"""
    yield display(r"w_0 x_0 + \sum_{i=1}^N w_i x_i = \sum_{i=0}^N w_i x_i")
    yield from _gates()
    yield from _learning()
    yield from _both_rules()


def _gates() -> Iterator[Part]:
    yield Title("AND and OR")
    yield f"""Let 1 stand for true and −1 for false. The lecture's weights, bias first, are {rounded(_AND_WEIGHTS)}
        for AND and {rounded(_OR_WEIGHTS)} for OR. Each score has the sign of the right answer."""
    columns = [_CORNERS, _AND, _X @ _AND_WEIGHTS, _OR, _X @ _OR_WEIGHTS]
    rows = [list(map(rounded, row)) for row in zip(*columns, strict=True)]
    yield Table([("Inputs", "AND", "Score", "OR", "Score"), *rows])
    panels = [
        titled("AND", plot.decision_boundary, lambda x: np.where(x @ _AND_WEIGHTS > 0, 1, -1), _X, _AND),
        titled("OR", plot.decision_boundary, lambda x: np.where(x @ _OR_WEIGHTS > 0, 1, -1), _X, _OR),
        titled("XOR", _diagonals),
    ]
    yield Figure(
        "gates", "A line separates AND, and another OR. For XOR, the segments that join each class cross.", panels
    )
    yield "Other weights do as well. Given only the truth table of AND, the engine finds its own."
    yield from steps(separability(_CORNERS, _AND).derivation)
    yield Title("No weights give XOR")
    yield "Exclusive or has the label 1 where the two inputs differ."
    yield from steps(separability(_CORNERS, _XOR).derivation)


def _diagonals(ax: Axes) -> None:
    for label, style in ((-1, "o--"), (1, "s--")):
        ax.plot(*_CORNERS[label == _XOR].T, style, linewidth=1)
    ax.margins(0.15)


def _learning() -> Iterator[Part]:
    yield Title("The threshold has no useful gradient")
    yield "Take the output as a function of the score."
    yield from told(Loss(r"o(z) = \begin{cases} 1 & z > 0 \\ -1 & \text{otherwise} \end{cases}").gradient())
    yield """The step goes nowhere. By the chain rule, the same happens to any loss that sees the weights only
        through the output. To learn by descent, a loss must look at the score."""
    yield Title("Rosenblatt's rule")
    yield r"""Charge one sample, with target $d$, for how far its score is on the wrong side of zero."""
    yield from told(Loss(r"P(\mathbf{w}) = \max(0, -d \, \mathbf{w} \cdot \mathbf{x})").gradient())
    yield "A sample on the right side changes nothing. One on the wrong side is added to the weights, or taken off."
    yield Title("The delta rule")
    yield "ADALINE charges the sample for any gap between its score and its target."
    yield from told(Loss(r"E(\mathbf{w}) = \frac{1}{2} (d - \mathbf{w} \cdot \mathbf{x})^2").gradient())


def _both_rules() -> Iterator[Part]:
    rosenblatt = Loss(r"P(\mathbf{w}) = \sum_{j=1}^M \max(0, -d_j \, \mathbf{w} \cdot \mathbf{x}_j)").compile(
        x=_X, d=_AND
    )
    delta = Loss("adaline").compile(x=_X, d=_AND)
    yield Title("The two rules on AND")
    yield f"""We run both online. Rosenblatt's rule, at the rate 0.25, stops at the first line that separates, so its
        result depends on the start. The delta rule, at the rate 0.005, forgets the start and ends near the
        least-squares weights, {rounded(delta.fit().params["w"])}."""
    rows = [["Start", "Rosenblatt's rule", "Delta rule"]]
    for start in ([0.5, -0.4, 0.2], [-0.3, 1.0, 0.1]):
        fits = (
            rosenblatt.fit("sgd", start=start, rate=0.25, epochs=20),
            delta.fit("sgd", start=start, rate=0.005, epochs=500),
        )
        rows.append([rounded(start), *(rounded(fit.params["w"], 2) for fit in fits)])
    yield Table(rows)

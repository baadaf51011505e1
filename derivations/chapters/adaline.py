"""ADALINE, from its loss to its weights."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from derivations.parts import Figure, Part, Table, Title, rounded, sections, titled
from derive import Loss, plot

_IRIS = Path(__file__).parents[2] / "examples" / "iris.csv"


def chapter() -> Iterator[Part]:
    loss = Loss("adaline")
    opening, gradient, hessian, convexity, optimum = sections(
        loss.show("gradient", "hessian", "convexity", "stationary")
    )
    yield Title("ADALINE", 1)
    yield r"""ADALINE, the adaptive linear neuron, sorts samples into two classes by the sign of a weighted sum.
        It learns from the sum itself, before the sign is taken. That makes its loss a smooth function of the
        weights, and everything in this chapter follows from that one formula."""
    yield r"""There are $M$ samples. Sample $j$ has the features $\mathbf{x}_j$, a row of the matrix $X$, and the
        target $d_j$, which is 1 or −1 when we classify."""
    yield from opening
    yield Title("The gradient and the learning rule")
    yield from gradient
    yield """This is the delta rule, also named after Widrow and Hoff: add each sample to the weights, in proportion
        to its error. The batch form above sums over all samples first. The online form takes a step after each."""
    yield Title("The Hessian")
    yield from hessian
    yield "The weights have dropped out, so the loss bends in the same way everywhere."
    yield Title("Convexity")
    yield from convexity
    yield Title("The best weights")
    yield from optimum
    yield from _training(loss)


def _training(loss: Loss) -> Iterator[Part]:
    table = np.genfromtxt(_IRIS, delimiter=",", names=True, dtype=None, encoding="utf-8")
    petals = np.column_stack([table["petal_length"], table["petal_width"]])
    x = np.column_stack([np.ones(len(table)), (petals - petals.mean(axis=0)) / petals.std(axis=0)])
    d = np.where(table["species"] == "virginica", 1, -1)
    trainer = loss.compile(x=x, d=d)
    batch, online = (trainer.fit(solver, rate=0.002, epochs=50) for solver in ("gd", "sgd"))
    fits = {"Batch, 50 epochs": batch, "Online, 50 epochs": online, "Solved directly": trainer.fit()}
    yield Title("Training")
    yield f"""The same gradient, compiled, trains a unit on {len(d)} flowers from Fisher's iris data: versicolor
        against virginica. The features are a constant 1, and the standardised length and width of a petal.
        The learning rate is 0.002."""
    rows = [
        (name, rounded(fit.params["w"]), rounded(fit.value), str(np.sum(np.sign(x @ fit.params["w"]) != d)))
        for name, fit in fits.items()
    ]
    yield Table([("Method", "Weights", "Loss", "Misclassified"), *rows])
    panels = [
        titled("Batch descent", plot.learning_curve, batch),
        titled("Petal width against length", plot.decision_boundary, batch, x, table["species"]),
    ]
    yield Figure("adaline-on-iris", "The loss has a minimum even though no line separates the two species.", panels)

"""The part of the errata about sentences: each false one in our words, a counterexample, and what is true."""

from collections.abc import Iterable, Iterator

import numpy as np

from derivations.parts import Part, Title, about, display, matrix, rounded, steps, told, worked_out
from derivations.separability import separability
from derive import Loss
from derive.calculus.limits import from_definition


def entries() -> Iterator[Part]:
    yield from _convexity()
    yield from _calculus()
    yield from _learning()


def _entry(place: str, claim: str, counterexample: Iterable[Part], truth: str) -> Iterator[Part]:
    yield from (Title(place, 3), f"The claim: {claim}", *counterexample, f"Corrected: {truth}")


def _convexity() -> Iterator[Part]:
    yield Title("Sentences: convexity and minima")
    yield from _entry(
        "Line 75",
        "a convex function lies strictly below its chords.",
        [*told(Loss("f(x) = 2x + 1").convexity()), "Yet its graph is a line, and each chord lies on it."],
        "it lies on or below them. Lying strictly below is strict convexity.",
    )
    yield from _entry(
        "Lines 85, 365 and 473, and slide 18",
        "a convex function has a minimum, and just one, so descent will find it.",
        told(Loss("g(x) = e^x").show("convexity", "stationary")),
        "it has at most one minimum value, which it may take at many points or at none.",
    )
    yield from _entry(
        "Lines 86 and 93",
        "given its samples, ADALINE has one optimum; and all neighbours of a minimum are higher.",
        [
            "Take the one sample (1, 1), with the target 1.",
            *told(Loss(r"E(a, b) = \frac{1}{2} (a + b - 1)^2").stationary_points()),
        ],
        "the optimum is unique exactly when the features have full column rank; and no neighbour is lower.",
    )
    yield from _entry(
        "Slide 20",
        "a convex function has no local minima.",
        told(Loss("p(x) = x^2").classify({"x": 0})),
        "it has none that is not also global.",
    )


def _calculus() -> Iterator[Part]:
    yield Title("Sentences: derivatives and their tests")
    yield from _entry(
        "Line 103",
        "the error is continuous, and so has a derivative.",
        ["But the absolute value is continuous too.", *about("f(x) = |x|", from_definition, at=0)],
        "a derivative implies continuity, and not the reverse. The error has one because it is affine.",
    )
    yield from _entry(
        "Line 136",
        "the strict inequality in the definition of a limit is what leaves out the point itself.",
        ["But the point is within any distance of itself, say 0.001:", display("|c - c| = 0 < 0.001")],
        "the point has to be left out by a condition of its own, as line 131 does.",
    )
    yield from _entry(
        "Lines 166, 183 and 345",
        "the gradient is a directional derivative.",
        _steepest_slope(),
        "the gradient points the steepest way, and its length is the directional derivative that way.",
    )
    yield from _entry(
        "Lines 316, 323, 326 and 331",
        """where the slope turns from negative to positive the second derivative is positive; where it is zero
        there is an inflection; and the third derivative settles such a case.""",
        told(Loss("p(x) = x^4").classify({"x": 0})),
        "at a minimum the second derivative may be zero. Then the first derivative that is not zero decides.",
    )
    yield from _entry(
        "Line 347",
        "at a minimum, the second derivative is positive in every direction.",
        told(Loss("g(x, y) = x^4 + y^4").classify({"x": 0, "y": 0})),
        "it is negative in no direction.",
    )
    yield from _entry(
        "Lines 352 to 354",
        "a positive definite matrix gives a positive number between any row and the same column.",
        [
            "Try the identity, and the zero column:",
            *worked_out(rf"{matrix(0, 0)}^\top {matrix('1 & 0', '0 & 1')} {matrix(0, 0)}"),
        ],
        "it does so for every column but zero.",
    )


def _steepest_slope() -> Iterator[Part]:
    plane = Loss("g(x, y) = 3x + 4y")
    gradient, slope = plane.gradient().result.latex(), plane.directional(direction=[3, 4]).result.latex()
    yield f"""But one is a vector and the other a number. The plane $3x + 4y$ has the gradient ${gradient}$, and in that
        direction the slope ${slope}$."""


def _learning() -> Iterator[Part]:
    yield Title("Sentences: learning")
    yield from _entry(
        "Lines 86 and 527, and slide 28",
        "the weights that ADALINE finds are optimal.",
        _outlier(),
        "squared error only stands in for the number of mistakes. It also punishes a score for being too right.",
    )
    square = Loss("f(x) = x^2").compile()
    along, against = (square.fit("gd", start=1, rate=0.25, epochs=2, maximize=up) for up in (True, False))
    yield from _entry(
        "Line 496",
        "descent follows the gradient.",
        [
            f"""On $x^2$, from 1 at the rate 0.25, steps along the gradient give the values
            {rounded([epoch.value for epoch in along.history], 4)}, and steps against it
            {rounded([epoch.value for epoch in against.history], 4)}."""
        ],
        "it goes against the gradient, as the article's own formulas do.",
    )


def _outlier() -> Iterator[Part]:
    inputs, labels = np.array([[-1], [0], [1], [10]]), np.array([-1, -1, 1, 1])
    x = np.column_stack([np.ones(len(inputs)), inputs])
    weights = Loss("adaline").compile(x=x, d=labels).fit().params["w"]
    yield f"""That is false if we count mistakes, even for separable samples.
        Give the inputs {rounded(inputs)} the labels {rounded(labels)}. ADALINE's optimum has the scores
        {rounded(x @ weights, 2)}, so it gets the third input wrong."""
    yield from steps(separability(inputs, labels).derivation)

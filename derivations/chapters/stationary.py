"""Stationary points, and the tests that classify them."""

from collections.abc import Iterator

from derivations.parts import Figure, Part, Title, titled, told
from derive import Loss, plot

QUARTIC = r"f(x) = 100 + 9x^2 + x^3 + \frac{x^4}{40}"


def chapter() -> Iterator[Part]:
    yield Title("Stationary points", 1)
    yield """Where a smooth function has a minimum or a maximum inside its domain, its slope is zero. So we find
        the points with zero slope, and then ask of each how the function bends there."""
    yield Title("The second-derivative test")
    yield """This quartic is from slide 20 of the lecture. Our copy of the slide has lost its signs, so we chose
        those that fit its plot."""
    yield from told(Loss(QUARTIC).stationary_points())
    yield Title("The higher-order test")
    yield "If the second derivative is zero too, we go on until one is not."
    cube, fourth = Loss("g(x) = x^3"), Loss("p(x) = x^4")
    yield from told(cube.stationary_points())
    yield from told(fourth.stationary_points())
    panels = [
        titled("The quartic", plot.curve, Loss(QUARTIC), (-28, 7)),
        titled("An inflection", plot.tangent, cube, 0),
        titled("A flat minimum", plot.tangent, fourth, 0),
    ]
    yield Figure("stationary-points", "A level tangent alone does not tell what kind of point it touches.", panels)
    yield Title("Several variables")
    yield """At a minimum the function must not bend down in any direction. The Hessian covers all directions at
        once: if it is positive definite, each of them bends up."""
    yield from told(Loss("h(x, y) = x^3 - 3x + y^2").stationary_points())
    yield Title("No stationary point")
    yield from told(Loss("r(x) = e^x").stationary_points())

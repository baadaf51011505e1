"""Directional derivatives."""

from collections.abc import Iterator

from derivations.parts import Part, Title, sections, told
from derive import Loss

_NO_GRADIENT = r"r(x, y) = \begin{cases} \frac{x^2 y}{x^2 + y^2} & x^2 + y^2 > 0 \\ 0 & \text{otherwise} \end{cases}"


def chapter() -> Iterator[Part]:
    opening, slope, curvature = sections(Loss(r"f(\mathbf{x})").show("directional"))
    yield Title("Directional derivatives", 1)
    yield """A function of several variables has a slope in every direction. The slopes along the axes are its
        partial derivatives, and the vector of those is its gradient. For a smooth function they fix all the rest."""
    yield from opening
    yield Title("The slope, and the steepest direction")
    yield from slope
    yield Title("The curvature")
    yield from curvature
    yield "So the Hessian does for curvature what the gradient does for slope."
    yield Title("An example")
    yield from told(Loss("g(x, y) = x^2 + 3xy").directional(direction=[3, 4], at={"x": 1, "y": 2}))
    yield Title("Why the function must be smooth")
    yield """The next function is zero along both axes, so both of its partial derivatives vanish at the origin.
        Its slope along the diagonal does not."""
    yield from told(Loss(_NO_GRADIENT).directional(direction=[1, 1], at={"x": 0, "y": 0}))

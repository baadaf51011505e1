"""Convexity: proofs, and chords that fail."""

from collections.abc import Iterator

from derivations.parts import Figure, Part, Title, display, titled, told
from derive import Loss, plot


def chapter() -> Iterator[Part]:
    square, cube, cap = Loss("f(x) = x^2"), Loss("p(x) = x^3"), Loss("q(x) = -x^2")
    yield Title("Convexity", 1)
    yield """A chord is the segment between two points of a graph. A function is convex if its graph never rises
        above a chord; equally, if the region above the graph is a convex set. Every local minimum of such a function
        is a global one, which is why we want a convex loss."""
    panels = [
        titled("$x^2$", plot.chord, square, -3, 7),
        titled("$x^3$", plot.chord, cube, -2, 0, interval=(-2.3, 2)),
        titled("$-x^2$", plot.chord, cap, -2, 0, interval=(-2.3, 2)),
    ]
    yield Figure("chords", "The graph is shaded where it rises above the chord.", panels)
    yield Title("From the definition")
    yield r"""Go a fraction $t$ of the way from $b$ to $a$, where $0 \leq t \leq 1$. On the parabola, the height of
        the chord less the height of the graph is"""
    yield display(r"t a^2 + (1 - t) b^2 - (t a + (1 - t) b)^2 = t (1 - t) (a - b)^2 \geq 0")
    yield Title("From the second derivative")
    yield "It is usually quicker to show that the slope never falls."
    yield from told(square.convexity())
    yield from told(Loss("g(x) = e^x").convexity())
    yield "At most one, and here there is none: the exponential comes ever closer to 0 without reaching it."
    yield Title("With a corner")
    yield "Where there is no second derivative, rules of composition take its place."
    yield from told(Loss("h(x) = |x|").convexity())
    yield Title("Not convex")
    yield "One chord is enough to refute convexity."
    yield from told(cube.convexity())
    yield from told(cap.convexity())
    yield Title("Several variables")
    yield "A function of several variables is convex if it is convex along every line."
    yield from told(Loss("r(x, y) = x^2 + xy + y^2").convexity())

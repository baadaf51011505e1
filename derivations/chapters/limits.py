"""Limits, continuity and the derivative."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from derivations.parts import Figure, Part, Title, about, steps, titled, told
from derive import Loss, plot
from derive.calculus.limits import continuity, from_definition, limit
from derive.formula.nodes import Symbol
from derive.latex.read import read

_HEAVISIDE = r"H(x) = \begin{cases} 1 & x \geq 0 \\ 0 & \text{otherwise} \end{cases}"
_ABSOLUTE = "g(x) = |x|"
_SQUARE = "f(x) = x^2"


def chapter() -> Iterator[Part]:
    yield Title("Limits, continuity and the derivative", 1)
    yield Title("Limits")
    yield r"""A function has the limit $L$ at a point $c$ if we can meet any tolerance $\varepsilon$ by choosing a
        distance $\delta$: wherever $x$ is that close to $c$, without being $c$, the value is within the tolerance
        of $L$. The point itself plays no part. This quotient has no value at 1, yet it has a limit there:"""
    yield from steps(limit(read(r"\frac{x^2 - 1}{x - 1}").formula, Symbol("x"), 1))
    yield Title("Continuity")
    yield """A function is continuous at a point if it has a limit there and takes that value. Heaviside's step
        function, the threshold of a perceptron, fails the first condition."""
    yield from about(_HEAVISIDE, continuity, at=0)
    yield Title("The derivative")
    yield from about(_SQUARE, from_definition)
    yield Figure("secants", "As its two points close in, the secant turns into the tangent.", [_secants])
    yield Title("A corner")
    yield "A function with a derivative is continuous. The converse fails where the graph has a corner."
    yield from about(_ABSOLUTE, continuity, from_definition, at=0)
    panels = [titled("A jump", _jump), titled("A corner", plot.curve, Loss(_ABSOLUTE), (-2, 2))]
    yield Figure("jump-and-corner", "Two ways to have no derivative.", panels)
    yield Title("Rules")
    yield "Rules spare us the limit. The four that ADALINE needs all appear in one small example."
    yield from told(Loss("p(x) = 3 (2x + 1)^4 + x").gradient())


def _secants(ax: Axes) -> None:
    square, shown = Loss(_SQUARE), (-0.5, 3)
    plot.secant(square, 1, 2.5, ax, shown)
    plot.tangent(square, 1, ax, shown)


def _jump(ax: Axes) -> None:
    for side in ((-2, -1e-9), (0, 2)):
        plot.curve(Loss(_HEAVISIDE), side, ax)
    ax.plot(0, 1, "o", color="C0")

"""The Hessian of a loss: the derivative of each entry of the gradient, block by block."""

from collections.abc import Mapping
from itertools import combinations_with_replacement

from derive.analysis.kinks import has_kinks
from derive.calculus.derivation import Derivation, Step, say
from derive.calculus.gradient import per_objective, slopes
from derive.calculus.narration import MOST_ROWS, Narrator, assemble, fit_one_display
from derive.calculus.rulebook import depends
from derive.formula import nodes as n
from derive.formula.nodes import Derivative, Formula
from derive.formula.objective import Objective

Blocks = Mapping[tuple[int, ...], Formula]  # derivatives, by the positions of their parameters in ascending order
_FEW_PARAMETERS = 3  # with more, a block gets only a few rows, and none if it is plainly 0
_FEW_ROWS = 4


@per_objective
def hessian(objective: Objective) -> Derivation:
    """Return the shown derivation. Its `results` are the blocks (p, q) for p ≤ q, with p's axes and then q's."""
    first, parameters = slopes(objective), objective.parameters
    few = len(parameters) <= _FEW_PARAMETERS
    narrator = Narrator(objective, first.narrator, MOST_ROWS if few else _FEW_ROWS)
    blocks: dict[tuple[int, ...], Formula] = {}
    all_shown = True
    for p, q in combinations_with_replacement(range(len(parameters)), 2):
        variable, slope = first.entries[p]
        other = narrator.entry(parameters[q], variable)
        start = Derivative(Derivative(objective.named, variable), other)
        if few or depends(slope, other):
            remark = ("Differentiate ", start.body, " by ", other, ":")
            value = narrator.derive(start, [Step("The gradient", Derivative(slope, other))], *remark)
            blocks[p, q] = assemble(narrator, value, [variable, other])
        else:
            axes = parameters[p].shape + parameters[q].shape
            blocks[p, q] = n.zeros(axes)
            all_shown = False
    if not all_shown:
        narrator.tell(say("For the remaining pairs the result is 0: the derivative by one is free of the other."))
    if fit_one_display(blocks.values()):
        _as_one_matrix(narrator, blocks)
    if has_kinks(objective):
        narrator.tell(say("This holds between the kinks and jumps, and says nothing about the curvature at them."))
    return Derivation("Hessian", tuple(narrator.blocks), tuple(blocks.values()))


def mirrored(blocks: Blocks, count: int) -> n.Grid:
    """Return the symmetric matrix with these cells on and above its diagonal."""
    return n.Grid(tuple(tuple(blocks[min(p, q), max(p, q)] for q in range(count)) for p in range(count)))


def _as_one_matrix(narrator: Narrator, blocks: Blocks) -> None:
    loss, parameters = narrator.objective.named, narrator.objective.parameters
    start = n.Grid(tuple(tuple(Derivative(Derivative(loss, p), q) for q in parameters) for p in parameters))
    narrator.chain(start, [Step("Mixed derivatives commute", mirrored(blocks, len(parameters)))], "Together:")

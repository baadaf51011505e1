"""The search for the stationary points of a function of a few numbers: on each smooth branch, then at the kinks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import sympy as sp

from derive.calculus.branches import branches, is_smooth_inside, needs
from derive.calculus.derivation import Block, Chain, Derivation, Statement, Step, say
from derive.calculus.exact import is_real, neat
from derive.calculus.limits import distinct
from derive.calculus.stationary.equations import Solution, Solver
from derive.calculus.stationary.landscape import Landscape
from derive.calculus.stationary.report import examined
from derive.calculus.stationary.results import Search, Stationary
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.symbolic.scalars import Expr


def search(land: Landscape) -> Search:
    solver = Solver(land.exact, land.unknowns)
    pieces = list(branches(land.body, land.varies))
    blocks: list[Block] = []
    found: list[Solution] = []
    for sides, smooth in pieces:
        region = [side * land.exact.write(switch) for switch, side in sides.items()]
        if smooth != n.Div(ZERO, ZERO) and not _is_empty(land, region):
            slopes = [land.partial(smooth, k) for k in range(len(land.unknowns))]
            blocks += _equations(land, sides, slopes)
            solutions = (
                solver.solve([land.exact.write(slope) for slope in slopes]) if is_smooth_inside(smooth) else [_ROUGH]
            )
            found += filter(None, (_inside(land, smooth, region, solution) for solution in solutions))
    regular = _different(land, found)
    edges = [switch for sides, _ in pieces for switch in sides]
    edges += [
        need.left for _, smooth in pieces for need in needs(smooth) if need.relation == ">=" and land.varies(need)
    ]
    rough = [own for edge in dict.fromkeys(map(land.exact.write, edges)) for own in solver.solve([edge])]
    points = list(filter(None, (examined(land, solution) for solution in regular)))
    kinks = list(filter(None, (examined(land, solution, rough=True) for solution in _different(land, rough))))
    blocks += _summary(land, solver, points, kinks)
    blocks += [block for point in points + kinks for block in point.derivation.blocks]
    listed = tuple(point for point in points + kinks if point.kind != "not stationary")
    return Search(listed, Derivation("Stationary points", tuple(blocks)))


_ROUGH = Solution(obstacle="the function has too many jumps, or cases that depend on its constants")


def _equations(land: Landscape, sides: dict[Formula, int], slopes: list[Formula]) -> Iterator[Block]:
    region = [n.Compare(">" if side > 0 else "<", switch, ZERO) for switch, side in sides.items()]
    subject = "the derivative is" if len(slopes) == 1 else "every partial derivative is"
    if region:
        yield say(
            "On the piece where ",
            *[part for own in region for part in (" and ", own)][1:],
            f", ask where {subject} zero:",
        )
    else:
        yield say(f"At a stationary point {subject} zero. Here")
    for k, slope in enumerate(slopes):
        factored = land.exact.read(
            neat(expr) if (expr := land.exact.write(slope)).count_ops() > 60 else sp.factor(expr)
        )
        if region:
            yield (
                Statement(n.Compare("=", factored, ZERO))
                if land.varies(factored)
                else say("There ", land.symbol(k), " is ", factored, ".")
            )
        else:
            steps = [Step("Differentiate", slope), Step("Factor", factored)]
            yield Chain(land.symbol(k), distinct(land.symbol(k), steps))


def _inside(land: Landscape, smooth: Formula, region: list[Expr], solution: Solution) -> Solution | None:
    """The solution with the conditions that put it in the branch; None if it lies outside."""
    gaps = [neat(gap.subs(solution.values)) for gap in region]
    gaps += [
        land.value(own.left, solution.values) for own in needs(smooth) if own.relation == ">=" and land.varies(own)
    ]
    signs = [land.exact.sign(gap) for gap in gaps]
    if {0, -1} & {*signs} or not all(map(is_real, gaps)):
        return None
    open_ = [gap for gap, sign in zip(gaps, signs, strict=True) if sign is None]
    return None if _is_empty(land, open_) else replace(solution, positive=(*solution.positive, *open_))


def _is_empty(land: Landscape, positive: list[Expr]) -> bool:
    """Whether two of the conditions plainly contradict each other."""
    return any(land.exact.holds(sp.expand(a + b), "<=") for a, b in product(positive, repeat=2))


def _different(land: Landscape, solutions: list[Solution]) -> list[Solution]:
    """Without repeats and without what lies on a family; in order, as far as they are numbers."""

    def covers(family: Solution, other: Solution) -> bool:
        gaps = [*(unknown - value for unknown, value in family.values.items()), *family.equations]
        own = [neat(gap.subs(other.values)) for gap in gaps]
        conditions = all(p in other.positive or land.exact.sign(p.subs(other.values)) == 1 for p in family.positive)
        return not family.obstacle and conditions and all(g in other.equations or land.exact.sign(g) == 0 for g in own)

    def place(solution: Solution) -> list[float]:
        values = [solution.values.get(x, x).subs(dict.fromkeys(solution.integers, 0)) for x in land.unknowns]
        return [bool(solution.obstacle), *(float(v) if v.is_number and v.is_comparable else 0.0 for v in values)]

    kept: list[Solution] = []
    for solution in sorted(solutions, key=lambda own: len(own.values)):
        if solution not in kept and not any(covers(family, solution) for family in kept):
            kept.append(solution)
    return sorted(kept, key=place)


def _summary(land: Landscape, solver: Solver, points: list[Stationary], kinks: list[Stationary]) -> Iterator[Block]:
    if assumed := list(dict.fromkeys(solver.nonzero)):
        listed = [part for own in assumed for part in (" and ", n.Compare("!=", land.exact.read(own), ZERO))][1:]
        yield say("Suppose that ", *listed, ". Other values of the constants are not examined.")
    away = " away from its kinks and edges" if kinks else ""
    if any(point.nature == "unsolved" for point in points):
        yield say("These equations could not be solved completely, so the list that follows may be incomplete.")
    elif not points:
        yield say(
            "There is no real solution in the domain, so ", land.objective.named, f" has no stationary point{away}."
        )
    elif all(point.nature == "point" and not point.conditions for point in points):
        yield say(
            f"There {'is one solution' if len(points) == 1 else f'are {len(points)} solutions'} in the domain{away}."
        )
    if land.restrictions:
        yield say(
            "An extremum on the edge of the stated domain, or under a constraint, need not be stationary and is not sought."
        )

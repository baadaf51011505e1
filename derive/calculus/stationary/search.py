"""The search for the stationary points of a function of a few numbers: on each smooth branch, then at the kinks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, islice, product

import sympy as sp

from derive.calculus.branches import branches, is_smooth_inside, needs
from derive.calculus.convexity.terms import listed
from derive.calculus.derivation import Block, Chain, Derivation, Statement, Step, say
from derive.calculus.exact import distinct, factored, inserted, is_real, neat
from derive.calculus.stationary.equations import SAMPLES, Solution, Solver
from derive.calculus.stationary.landscape import Landscape
from derive.calculus.stationary.report import examined
from derive.calculus.stationary.results import Search, Stationary
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.symbolic.scalars import Expr

_MAX_CORNERS = _MAX_MEMBERS = 24
_ROUGH = Solution(obstacle="the function has too many jumps, or cases that depend on its constants")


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
    regular = _different(land, [member for solution in found for member in _listed_out(land, solution)])
    edges = [switch for sides, _ in pieces for switch in sides]
    edges += [
        need.left for _, smooth in pieces for need in needs(smooth) if need.relation == ">=" and land.varies(need)
    ]
    rough = _kinks(land, solver, list(dict.fromkeys(map(land.exact.write, edges))))
    points = list(filter(None, (examined(land, solution) for solution in regular)))
    kinks = list(filter(None, (examined(land, solution, rough=True) for solution in rough)))
    blocks += _summary(land, solver, points, kinks)
    blocks += [block for point in points + kinks for block in point.derivation.blocks]
    kept = tuple(point for point in points + kinks if point.kind != "not stationary")
    return Search(kept, Derivation("Stationary points", tuple(blocks)))


def _kinks(land: Landscape, solver: Solver, edges: list[Expr]) -> list[Solution]:
    """Where one of the edges is 0, and the corners where as many are as there are unknowns."""
    groups = islice(combinations(edges, len(land.unknowns)), _MAX_CORNERS)
    corners = [own for group in groups for own in solver.solve(group) if len(own.values) == len(land.unknowns)]
    curves = [own for edge in edges for own in solver.solve([edge])]
    found = _different(land, curves) + _different(land, corners)
    return [member for k, own in enumerate(found) if own not in found[:k] for member in _listed_out(land, own)]


def _listed_out(land: Landscape, solution: Solution) -> list[Solution]:
    """The members of a periodic family, if the stated domain leaves only a few."""
    for number in solution.integers:
        gaps = [land.value(gap, solution.values) for gap, relation in land.domain(ZERO) if relation != "!="]
        relations = [relation for _, relation in land.domain(ZERO) if relation != "!="]
        lines = [
            (gap.as_poly(number), own) for gap, own in zip(gaps, relations, strict=True) if gap.free_symbols == {number}
        ]
        ends = [
            (-line.TC() / line.LC(), (line.LC() > 0) == (">" in own))
            for line, own in lines
            if line and line.degree() == 1
        ]
        lows, highs = ([end for end, lower in ends if lower == side] for side in (True, False))
        if lows and highs and min(highs) - max(lows) < _MAX_MEMBERS:
            others = tuple(own for own in solution.integers if own != number)
            chosen = ({number: k} for k in range(sp.ceiling(max(lows)), sp.floor(min(highs)) + 1))
            members = (
                replace(
                    solution,
                    values={x: v.subs(k) for x, v in solution.values.items()},
                    positive=tuple(gap.subs(k) for gap in solution.positive),
                    integers=others,
                )
                for k in chosen
            )
            return [
                own
                for member in members
                if (kept := _inside(land, ZERO, [], member))
                for own in _listed_out(land, kept)
            ]
    return [solution]


def _equations(land: Landscape, sides: dict[Formula, int], slopes: list[Formula]) -> Iterator[Block]:
    region = [n.Compare(">" if side > 0 else "<", switch, ZERO) for switch, side in sides.items()]
    subject = "the derivative is" if len(slopes) == 1 else "every partial derivative is"
    if region:
        yield say(
            "On the piece where ",
            *listed(region),
            f", ask where {subject} zero:",
        )
    else:
        yield say(f"At a stationary point {subject} zero. Here")
    for k, slope in enumerate(slopes):
        product_form = land.exact.read(factored(land.exact.write(slope)))
        if region:
            yield (
                Statement(n.Compare("=", product_form, ZERO))
                if land.varies(product_form)
                else say("There ", land.symbol(k), " is ", product_form, ".")
            )
        else:
            steps = [Step("Differentiate", slope), Step("Factor", product_form)]
            yield Chain(land.symbol(k), distinct(land.symbol(k), steps))


def _inside(land: Landscape, smooth: Formula, region: list[Expr], solution: Solution) -> Solution | None:
    """The solution with the conditions that put it in the branch; None if it lies outside."""
    gaps = [neat(inserted(gap, solution.values)) for gap in (*solution.positive, *region)]
    gaps += [
        land.value(own.left, solution.values) for own in needs(smooth) if own.relation == ">=" and land.varies(own)
    ]
    signs = [land.exact.sign(gap) for gap in gaps]
    if {0, -1} & {*signs} or not all(map(is_real, gaps)):
        return None
    open_ = [gap for gap, sign in zip(gaps, signs, strict=True) if sign is None]
    if _is_empty(land, open_):
        return None
    varying = [gap for gap in open_ if gap.has(*land.unknowns)]
    doubt = "" if not varying or _has_member(varying, solution) else "no point that meets these conditions was found"
    return replace(solution, positive=tuple(open_), obstacle=solution.obstacle or doubt)


def _has_member(positive: list[Expr], solution: Solution) -> bool:
    symbols = sorted(set().union(*(gap.free_symbols for gap in positive)), key=str)
    points = (dict(zip(symbols, own, strict=True)) for own in islice(product(SAMPLES, repeat=len(symbols)), 1500))
    return not solution.equations and any(all(gap.xreplace(point).is_positive for gap in positive) for point in points)


def _is_empty(land: Landscape, positive: list[Expr]) -> bool:
    """Whether two of the conditions plainly contradict each other."""
    scaled = [
        sp.expand(gap / abs(own.LC())) if (own := gap.as_poly(*land.unknowns)) and own.LC().is_Number else gap
        for gap in positive
    ]
    return any(land.exact.holds(sp.expand(a + b), "<=") for a, b in combinations_with_replacement(scaled, 2))


def _different(land: Landscape, solutions: list[Solution]) -> list[Solution]:
    """Without repeats and without what lies on a family; in order, as far as they are numbers."""

    def covers(family: Solution, other: Solution) -> bool:
        gaps = [*(unknown - value for unknown, value in family.values.items()), *family.equations]
        on = (inserted(gap, other.values) for gap in gaps)
        inside = all(p in other.positive or land.exact.sign(inserted(p, other.values)) == 1 for p in family.positive)
        return not family.obstacle and inside and all(gap in other.equations or land.exact.sign(gap) == 0 for gap in on)

    def place(solution: Solution) -> list[float]:
        values = [solution.values.get(x, x).subs(dict.fromkeys(solution.integers, 0)) for x in land.unknowns]
        return [
            bool(solution.obstacle),
            *(float(v) if v.is_comparable else 0.0 for v in map(land.exact.digits, values)),
        ]

    kept: list[Solution] = []
    for solution in sorted(solutions, key=lambda own: len(own.values)):
        if solution not in kept and not any(covers(family, solution) for family in kept):
            kept.append(solution)
    return sorted(kept, key=place)


def _summary(land: Landscape, solver: Solver, points: list[Stationary], kinks: list[Stationary]) -> Iterator[Block]:
    if assumed := list(dict.fromkeys(solver.nonzero)):
        conditions = listed([n.Compare("!=", land.exact.read(own), ZERO) for own in assumed])
        yield say("Suppose that ", *conditions, ". Other values of the constants are not examined.")
    away = " away from its kinks and edges" if kinks else ""
    if any(point.nature == "unsolved" for point in points):
        yield say("These equations could not be solved completely, so the list that follows may be incomplete.")
    elif not points and any(kink.nature != "kink" and kink.kind != "not stationary" for kink in kinks):
        yield say("There is no solution inside a piece, which leaves the points where pieces meet.")
    elif not points:
        yield say(
            "There is no real solution in the domain, so ", land.objective.named, f" has no stationary point{away}."
        )
    elif all(point.nature == "point" and not point.conditions for point in points):
        yield say(
            f"There {'is one solution' if len(points) == 1 else f'are {len(points)} solutions'} in the domain{away}."
        )
    if land.restrictions:
        yield say("An extremum on the edge of the stated domain need not be stationary, and is not sought.")

"""Find the stationary points of a function of a few variables: on each smooth branch, then at the kinks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, islice

import sympy as sp

from derive.calculus.branches import UNDEFINED, is_smooth_inside
from derive.calculus.derivation import Block, Chain, Derivation, Statement, Step, listed, say
from derive.calculus.exact import distinct, factored, inserted, is_real
from derive.calculus.stationary.description import examined
from derive.calculus.stationary.equations import Solution, Solver, sample_points
from derive.calculus.stationary.explicit_function import ExplicitFunction, Sides
from derive.calculus.stationary.stationary_point import Search, Stationary
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.symbolic.scalars import Expr

_MAX_CORNERS = _MAX_MEMBERS = 24
_NOT_SMOOTH = Solution(obstacle="the function has too many jumps, or cases that depend on its constants")


def search(func: ExplicitFunction) -> Search:
    solver = Solver(func.exact, func.unknowns)
    pieces = func.branches(lambda sides: _is_possible(func, sides))
    blocks: list[Block] = []
    regular: list[Solution] = []
    for sides, smooth in pieces:
        if smooth != UNDEFINED:
            blocks += _equations(func, sides, func.gradient(smooth))
            regular += _on_branch(func, solver, sides, smooth)
    edges = [switch for sides, _ in pieces for switch in sides]
    edges += [edge for _, smooth in pieces for edge in func.edges(smooth)]
    rough = _kinks(func, solver, list(dict.fromkeys(map(func.exact.write, edges))))
    points = list(filter(None, (examined(func, solution) for solution in _deduplicated(func, regular))))
    kinks = list(filter(None, (examined(func, solution, rough=True) for solution in rough)))
    blocks += _summary(func, solver, points, kinks)
    blocks += [block for point in points + kinks for block in point.derivation.blocks]
    kept = tuple(point for point in points + kinks if point.kind != "not stationary")
    return Search(kept, Derivation("Stationary points", tuple(blocks)))


def _region(func: ExplicitFunction, sides: Sides) -> list[Expr]:
    """Return the expressions that are positive on a branch."""
    return [side * func.exact.write(switch) for switch, side in sides.items()]


def _on_branch(func: ExplicitFunction, solver: Solver, sides: Sides, smooth: Formula) -> Iterator[Solution]:
    slopes = list(map(func.exact.write, func.gradient(smooth)))
    region = [*_region(func, sides), *map(func.exact.write, func.edges(smooth))]
    for solution in solver.solve(slopes) if is_smooth_inside(smooth) else [_NOT_SMOOTH]:
        if inside := _inside(func, region, solution):
            yield from _listed_out(func, inside)


def _kinks(func: ExplicitFunction, solver: Solver, edges: list[Expr]) -> list[Solution]:
    """Solve for the points on each edge, and for the corners where as many edges meet as there are unknowns."""
    groups = islice(combinations(edges, len(func.unknowns)), _MAX_CORNERS)
    corners = [own for group in groups for own in solver.solve(group) if len(own.values) == len(func.unknowns)]
    curves = [own for edge in edges for own in solver.solve([edge])]
    found = _deduplicated(func, curves) + _deduplicated(func, corners)
    return [member for k, own in enumerate(found) if own not in found[:k] for member in _listed_out(func, own)]


def _listed_out(func: ExplicitFunction, solution: Solution) -> list[Solution]:
    """List the members of a periodic family if the stated domain leaves only a few; else return the family."""
    for number in solution.integers:
        if (few := _values_in_domain(func, solution, number)) is not None:
            members = filter(None, (_inside(func, [], solution.member(number, k)) for k in few))
            return [own for member in members for own in _listed_out(func, member)]
    return [solution]


def _values_in_domain(func: ExplicitFunction, solution: Solution, number: Expr) -> range | None:
    """Return the values that the linear bounds allow for an integer of the solution, if they are few."""
    lows: list[Expr] = []
    highs: list[Expr] = []
    for bound in func.bounds:
        gap = func.value(bound.left, solution.values)
        line = gap.as_poly(number) if gap.free_symbols == {number} else None
        if line and line.degree() == 1 and bound.relation not in ("=", "!="):
            is_lower = (line.LC() > 0) == (bound.relation in (">", ">="))
            (lows if is_lower else highs).append(-line.TC() / line.LC())
    if lows and highs and min(highs) - max(lows) < _MAX_MEMBERS:
        return range(sp.ceiling(max(lows)), sp.floor(min(highs)) + 1)
    return None


def _equations(func: ExplicitFunction, sides: Sides, slopes: list[Formula]) -> Iterator[Block]:
    region = [n.Compare(">" if side > 0 else "<", switch, ZERO) for switch, side in sides.items()]
    subject = "the derivative is" if len(slopes) == 1 else "every partial derivative is"
    if region:
        yield say("On the piece where ", *listed(region), f", ask where {subject} zero:")
    else:
        yield say(f"At a stationary point {subject} zero. Here")
    for k, slope in enumerate(slopes):
        start, factors = func.symbol(k), func.exact.read(factored(func.exact.write(slope)))
        if not region:
            yield Chain(start, distinct(start, [Step("Differentiate", slope), Step("Factor", factors)]))
        elif func.objective.varies(factors):
            yield Statement(n.Compare("=", factors, ZERO))
        else:
            yield say("There ", start, " is ", factors, ".")


def _inside(func: ExplicitFunction, region: Sequence[Expr], solution: Solution) -> Solution | None:
    """Add the conditions for the solution to lie in the region. Return None if it lies outside."""
    gaps = [func.exact.reduced(inserted(gap, solution.values)) for gap in (*solution.positive, *region)]
    signs = [func.exact.sign(gap) for gap in gaps]
    undecided = [gap for gap, sign in zip(gaps, signs, strict=True) if sign is None]
    if {0, -1} & {*signs} or not all(map(is_real, gaps)) or _is_empty(func, undecided):
        return None
    varying = [gap for gap in undecided if gap.has(*func.unknowns)]
    if varying and not solution.obstacle and (solution.equations or not _has_member(varying)):
        solution = replace(solution, obstacle="no point that meets these conditions was found")
    return replace(solution, positive=tuple(undecided))


def _has_member(positive: Sequence[Expr]) -> bool:
    symbols = sorted(sp.Tuple(*positive).free_symbols, key=str)
    return any(all(gap.xreplace(point).is_positive for gap in positive) for point in sample_points(symbols))


def _is_possible(func: ExplicitFunction, sides: Sides) -> bool:
    """Return False if the newest sign condition is seen to contradict itself or an earlier one."""
    *earlier, last = (_monic(func, gap) for gap in _region(func, sides))
    return not any(_contradict(func, last, other) for other in (last, *earlier))


def _is_empty(func: ExplicitFunction, positive: Sequence[Expr]) -> bool:
    pairs = combinations_with_replacement([_monic(func, gap) for gap in positive], 2)
    return any(_contradict(func, *pair) for pair in pairs)


def _contradict(func: ExplicitFunction, first: Expr, second: Expr) -> bool:
    """Whether the two plainly cannot both be positive."""
    return func.exact.holds(sp.expand(first + second), "<=")


def _monic(func: ExplicitFunction, gap: Expr) -> Expr:
    """A positive multiple whose leading coefficient is ±1, if it is a polynomial."""
    poly = gap.as_poly(*func.unknowns)
    return sp.expand(gap / abs(poly.LC())) if poly and poly.LC().is_Number else gap


def _deduplicated(func: ExplicitFunction, solutions: list[Solution]) -> list[Solution]:
    """Drop duplicates and solutions that a family contains, and sort the rest by their numeric values."""

    def covers(family: Solution, other: Solution) -> bool:
        gaps = [*(unknown - value for unknown, value in family.values.items()), *family.equations]
        on = (inserted(gap, other.values) for gap in gaps)
        inside = all(p in other.positive or func.exact.sign(inserted(p, other.values)) == 1 for p in family.positive)
        return not family.obstacle and inside and all(gap in other.equations or func.exact.sign(gap) == 0 for gap in on)

    def place(solution: Solution) -> list[float]:
        first = dict.fromkeys(solution.integers, 0)
        values = [func.exact.digits(solution.values.get(x, x).subs(first)) for x in func.unknowns]
        return [bool(solution.obstacle), *(float(value) if value.is_comparable else 0.0 for value in values)]

    kept: list[Solution] = []
    for solution in sorted(solutions, key=lambda own: len(own.values)):
        if solution not in kept and not any(covers(family, solution) for family in kept):
            kept.append(solution)
    return sorted(kept, key=place)


def _summary(
    func: ExplicitFunction, solver: Solver, points: list[Stationary], kinks: list[Stationary]
) -> Iterator[Block]:
    if assumed := list(dict.fromkeys(solver.nonzero)):
        conditions = listed([n.Compare("!=", func.exact.read(own), ZERO) for own in assumed])
        yield say("Suppose that ", *conditions, ". Other values of the constants are not examined.")
    away = " away from its kinks and edges" if kinks else ""
    if any(point.nature == "unsolved" for point in points):
        yield say("These equations could not be solved completely, so the list that follows may be incomplete.")
    elif not points and any(kink.nature != "kink" and kink.kind != "not stationary" for kink in kinks):
        yield say("There is no solution inside a piece, which leaves the points where pieces meet.")
    elif not points:
        name = func.objective.named
        yield say("There is no real solution in the domain, so ", name, f" has no stationary point{away}.")
    elif all(point.nature == "point" and not point.conditions for point in points):
        count = "is one solution" if len(points) == 1 else f"are {len(points)} solutions"
        yield say(f"There {count} in the domain{away}.")
    if func.restrictions:
        yield say("An extremum on the edge of the stated domain need not be stationary, and is not sought.")

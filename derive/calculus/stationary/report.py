"""One solution, described and classified."""

from collections.abc import Iterator, Sequence

import sympy as sp

from derive.calculus.branches import branches, is_smooth_inside, needs
from derive.calculus.convexity.terms import listed
from derive.calculus.derivation import Block, Derivation, Statement, say
from derive.calculus.exact import is_real
from derive.calculus.stationary.classification import Examination
from derive.calculus.stationary.equations import Solution
from derive.calculus.stationary.landscape import Landscape
from derive.calculus.stationary.results import Kind, Nature, Stationary
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.symbolic import to_sympy
from derive.formula.symbolic.scalars import Expr


def examined(land: Landscape, solution: Solution, rough: bool = False, given: bool = False) -> Stationary | None:
    """None if it lies outside the domain. A `given` point has yet to be shown stationary; a `rough` one is a kink."""
    read, values = land.exact.read, solution.values
    if not all(map(is_real, values.values())):
        return None
    facts = [n.Compare(">", read(gap), ZERO) for gap in solution.positive]
    test = Examination(land, values, facts, () if solution.obstacle else solution.equations)
    if (domain := land.signs_in_domain(test.smooth, values, facts)) is None:
        return None
    facts += [n.Compare(relation, read(gap), ZERO) for gap, relation, sign in domain if sign is None]
    conditions = [*(n.Compare("=", read(equation), ZERO) for equation in solution.equations), *dict.fromkeys(facts)]
    free = solution.integers or len(values) < len(land.unknowns)
    nature: Nature = "unsolved" if solution.obstacle else "family" if free else "point"
    blocks = list(_described(land, solution, conditions, nature, rough))
    roots = [need.left for need in needs(test.smooth) if need.relation == ">=" and land.varies(need)]
    kind: Kind = "undecided"
    if solution.obstacle:
        pass
    elif rough or 0 in test.switches or any(test.sign(land.value(root, values)) == 0 for root in roots):
        kind, flat = _at_a_kink(test)
        nature = nature if flat else "kink"
    elif given and (stationary := test.is_stationary()) is not True:
        kind = "undecided" if stationary is None else "not stationary"
        verdict = (
            "Whether this is zero is not known."
            if stationary is None
            else "This is not zero, so the point is not stationary."
        )
        test.blocks.append(say(verdict))
    else:
        test.blocks += [say("This is zero, so the point is stationary.")] * given
        kind = test.stationary() if is_smooth_inside(test.smooth) else test.kink()
    if kind in ("saddle", "inflection") and nature != "kink" and any(sign == 0 for _, _, sign in domain):
        test.blocks.append(say("But it lies on the edge of the stated domain, so only the points inside count."))
        kind = test.kink()
    at = {p.name: _public(land, p, solution) for p in land.objective.parameters}
    title = "The derivative test"
    return Stationary(at, kind, Derivation(title, (*blocks, *test.blocks)), nature, tuple(map(to_sympy, conditions)))


def _at_a_kink(test: Examination) -> tuple[Kind, bool]:
    """The kind, and whether the branches that meet there agree in value and slope, so that it is no kink after all."""
    land, places = test.land, range(len(test.land.unknowns))

    def sign(formula: Formula) -> int | None:
        return test.sign(land.value(formula, test.values))

    pieces = branches(land.body, land.varies)
    meeting = [smooth for sides, smooth in pieces if all(sign(s) in (side, 0, None) for s, side in sides.items())]
    slopes = [land.partial(meeting[0], k) for k in places]
    gaps = [smooth - test.smooth for smooth in meeting]
    gaps += [land.partial(smooth, k) - slopes[k] for smooth in meeting for k in places]
    joined = all(sign(gap) == 0 for gap in gaps)
    if joined and {-1, 1} & set(map(sign, slopes)):
        test.blocks.append(say("Pieces join here with a slope that is not zero, so the point is not stationary."))
        return "not stationary", True
    if flat := joined and all(sign(slope) == 0 for slope in slopes):
        test.blocks.append(
            say("Pieces join here with slope zero, so it is stationary, but no derivative test applies.")
        )
    else:
        test.blocks.append(say("There is a kink, a jump or an edge of the domain here, so no derivative test applies."))
    kind = test.kink()
    return "not stationary" if kind == "inflection" and not flat else kind, flat


def _described(
    land: Landscape, solution: Solution, conditions: Sequence[Formula], nature: Nature, rough: bool
) -> Iterator[Block]:
    read = land.exact.read
    for symbol, root in land.exact.roots.items():
        if any(value.has(symbol) for value in solution.values.values()):
            yield say("Let ", read(symbol), f" be the root near {float(root.digits):.6g} of")
            yield Statement(n.Compare("=", read(root.equation), ZERO))
    pairs = zip(land.coordinates, land.unknowns, strict=True)
    equations = [n.Compare("=", cell, read(solution.values[x])) for cell, x in pairs if x in solution.values]
    place = listed([*equations, *conditions])
    subject = "kinks" if rough else "stationary points"
    if nature == "unsolved":
        yield say(
            f"Could not solve for the {subject}", *([" where ", *place] if place else []), f": {solution.obstacle}."
        )
    elif nature == "point":
        yield say("Consider the point where ", *place, ".")
    elif solution.integers:
        numbers = listed(list(map(read, solution.integers)))
        forms = [part for own in equations for part in (", ", own.left, " is of the form ", own.right)][1:]
        limited = [" with ", *listed(conditions)] if conditions else []
        yield say(f"There is a periodic family of {subject}: ", *forms, ", for any integer ", *numbers, *limited, ".")
    else:
        whole = "curve" if len(land.unknowns) == 2 and len(equations) + len(solution.equations) == 1 else "continuum"
        yield say(f"There is a {whole} of {subject}: all points", *([" with ", *place] if place else []), ".")


def _public(land: Landscape, parameter: n.Symbol, solution: Solution) -> Expr:
    """The value in plain symbols, with algebraic numbers as they are. The number of a period stays an integer."""
    kept = {
        **{symbol.name: root.value for symbol, root in land.exact.roots.items()},
        **{k.name: k for k in solution.integers},
    }
    return to_sympy(land.point(solution.values)[parameter.name]).xreplace(
        {sp.Symbol(name): own for name, own in kept.items()}
    )

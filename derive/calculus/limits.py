"""Limits from each side, continuity at a point, and the derivative from its definition, as steps.

`results` holds the limit, if there is one. Where SymPy cannot find a limit, `gateway.Unsolved` is raised.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import sympy as sp
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from derive.analysis.domain_conditions import domain_conditions
from derive.calculus.branches import UNDEFINED, branch, may_hold, value_at
from derive.calculus.derivation import Block, Chain, Derivation, Step, listed, say
from derive.calculus.exact import Exact, as_formula, distinct, factored, inserted, is_huge, is_real, neat, spelled_out
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.symbolic import gateway
from derive.formula.symbolic.scalars import Expr
from derive.formula.tree import conjuncts, free, fresh, names, rebuild, substitute

_SMALL = sp.Symbol("ε", positive=True)
_JUMPS = (sp.floor, sp.ceiling, sp.sign)
_SIGNS: dict[int, Literal["", "+", "-"]] = {-1: "-", 0: "", 1: "+"}
SIDES = {-1: "left", 1: "right"}


class Approach(NamedTuple):
    """A one-sided approach of a variable to a point, from the left (-1) or from the right (1)."""

    exact: Exact
    variable: Symbol
    point: Formula
    side: int

    def sign(self, formula: Formula) -> int | None:
        """The sign that a smooth formula keeps close to the point."""
        expr = self._near(formula)
        if not expr.has(*_JUMPS) and (sign := self.exact.sign(expr.subs(_SMALL, 0))):
            return sign
        if expr.is_rational_function(_SMALL) and not is_huge(expr):
            parts = sp.fraction(sp.cancel(expr))
            return self.exact.sign(sp.Mul(*(sp.Poly(part, _SMALL).EC() for part in parts)))
        leading = gateway.attempt(sp.Expr.as_leading_term, expr, _SMALL)
        sign = gateway.attempt(sp.limit, sp.sign(leading), _SMALL, 0)
        return int(sign) if sign in (-1, 1) else None

    def smooth(self, formula: Formula, stated: Sequence[n.Compare] = ()) -> Formula | None:
        """The branch that holds close to the point; None if it has no value there, or a stated bound fails."""
        found = branch(spelled_out(formula), self.sign)
        bounds = (bound for bound in (*stated, *domain_conditions(found)) if self._varies(bound))
        is_defined = found != UNDEFINED and all(may_hold(bound.relation, self.sign(bound.left)) for bound in bounds)
        return found if is_defined else None

    def steps(self, body: Formula, smooth: Formula, shown_side: int) -> tuple[Chain, Expr | None]:
        """Return the steps that take the limit of the smooth branch, and the limit if there is one."""

        def under_limit(formula: Formula) -> Formula:
            return n.Limit(formula, self.variable, self.point, _SIGNS[shown_side])

        expr = self.exact.write(smooth)
        if any(self._varies(part) and part != self.variable for part in map(self.exact.read, expr.free_symbols)):
            raise DeriveError("a limit needs an elementary function of its variable")
        if expr.has(sp.Piecewise):
            raise gateway.Unsolved("it could not be decided which case holds near the point")
        steps = [Step("Definitions", under_limit(spelled_out(body))), Step("Near the point", under_limit(smooth))]
        cancels = expr.is_rational_function() and not is_huge(expr)
        if not self._is_continuous(smooth) and cancels and self.exact.write(self.point).is_finite:
            steps.append(Step("Factor", under_limit(self._factored(smooth))))
            smooth = self.exact.read(neat(sp.cancel(expr)))
            steps.append(Step("Cancel", under_limit(smooth)))
        if self._is_continuous(smooth):
            value = neat(self.exact.write(self._at_point(smooth)))
            steps.append(Step("Substitute, by continuity", self._at_point(smooth)))
            steps.append(Step("Simplify", self.exact.read(value)))
        elif (value := self._by_sympy(smooth)) is not None:
            steps.append(Step("Leading terms", self.exact.read(value)))
        return Chain(under_limit(body), distinct(under_limit(body), steps)), value

    def provisos(self, smooth: Formula) -> list[Formula]:
        """Return the assumptions on the other symbols that keep the point off the boundary of the domain."""
        undecided = (edge for edge in self._edges(smooth) if is_real(edge) and self.exact.sign(edge) is None)
        return [n.Compare("!=", self.exact.read(edge), ZERO) for edge in undecided]

    def _near(self, formula: Formula) -> Expr:
        """The formula in terms of a small positive ε."""
        point = self.exact.write(self.point)
        place = -self.side / _SMALL if point.is_infinite else point + self.side * _SMALL
        return inserted(self.exact.write(formula), {self.exact.write(self.variable): place})

    def _at_point(self, formula: Formula) -> Formula:
        return substitute(formula, {self.variable.name: self.point})

    def _varies(self, formula: Formula) -> bool:
        return self.variable.name in free(formula)

    def _edges(self, smooth: Formula) -> list[Expr]:
        """The value at the point of each formula that is 0 at an edge of the domain."""
        return [self.exact.write(self._at_point(need.left)) for need in domain_conditions(smooth) if self._varies(need)]

    def _factored(self, quotient: Formula) -> Formula:
        """Numerator and denominator, each factored on its own."""
        if not isinstance(quotient, n.Div):
            return quotient
        return rebuild(quotient, lambda part: self.exact.read(factored(self.exact.write(part))))

    def _is_continuous(self, smooth: Formula) -> bool:
        """Whether the point lies strictly inside the domain of a formula that has no jumps."""
        if not is_real(self.exact.write(self.point)) or self.exact.write(smooth).has(*_JUMPS):
            return False
        is_inside = all(is_real(edge) and self.exact.sign(edge) != 0 for edge in self._edges(smooth))
        return is_inside and is_real(self.exact.write(self._at_point(smooth)))

    def _by_sympy(self, smooth: Formula) -> Expr | None:
        """Find the limit with SymPy; None if it oscillates.

        SymPy bounds each oscillating term separately, so its bounds are trusted only if there is one, and none can
        cancel.
        """
        expr = self._near(smooth)
        value = gateway.attempt(sp.limit, expr, _SMALL, 0, "+")
        if isinstance(value, sp.AccumBounds) and expr.count(TrigonometricFunction) == 1:
            return None
        if value not in (sp.oo, -sp.oo) and (value.has(sp.Limit, sp.AccumBounds) or not is_real(value)):
            raise gateway.Unsolved("SymPy could not find the limit")
        return value


def sided(
    body: Formula, variable: Symbol, point: Formula, facts: Sequence[Formula] = ()
) -> tuple[list[Block], dict[int, Expr | None]]:
    """Derive the one-sided limits on each side where the body is defined. Return the text, and the limits by side."""
    if point.shape:
        raise DeriveError("the point must be one number")
    facts = list(conjuncts(facts))
    exact = Exact(fact for fact in facts if variable.name not in free(fact))
    stated = [n.Compare(fact.relation, fact.left - fact.right, ZERO) for fact in facts if isinstance(fact, n.Compare)]
    target = exact.write(point)
    sides = [-int(sp.sign(target))] if target.is_infinite else list(SIDES)
    approaches = {side: Approach(exact, variable, point, side) for side in sides}
    pieces = {side: smooth for side in sides if (smooth := approaches[side].smooth(body, stated))}
    if not pieces:
        raise DeriveError("the function has no values near the point")
    is_one_piece = len({pieces.get(side) for side in sides}) == 1
    chains, values, provisos = {}, {}, []
    for side, smooth in pieces.items():
        chains[side], values[side] = approaches[side].steps(body, smooth, side)
        provisos += approaches[side].provisos(smooth)
    blocks: list[Block] = [say("Suppose that ", *listed(list(dict.fromkeys(provisos))), ".")] if provisos else []
    if is_one_piece and len(set(values.values())) == 1:
        return blocks + _told(*approaches[sides[0]].steps(body, pieces[sides[0]], 0)), values
    for side, word in SIDES.items():
        if side in pieces:
            blocks += [say(f"From the {word}:"), *_told(chains[side], values[side])]
        else:
            blocks.append(say(f"To the {word} it has no values."))
    return blocks, values


def _told(chain: Chain, value: Expr | None) -> list[Block]:
    return [chain] if value is not None else [chain, say("This keeps oscillating, so it has no limit.")]


def _common(values: Iterable[Expr | None]) -> Formula | None:
    """The limit, if the sides agree."""
    first, *others = values
    if first is None or any(other is None or (other != first and neat(other - first) != 0) for other in others):
        return None
    return as_formula(first)


def limit(body: Formula, variable: Symbol, point: object, facts: Sequence[Formula] = ()) -> Derivation:
    """The limit at a number or at ±∞. At the edge of the domain it is the limit from inside."""
    blocks, values = sided(body, variable, as_formula(point), facts)
    value = _common(values.values())
    if any(isinstance(block, Chain) and isinstance(block.start, n.Limit) and block.start.side for block in blocks):
        blocks.append(say("So the limit is ", value, ".") if value else say("So there is no two-sided limit."))
    return Derivation("Limit", tuple(blocks), (value,) if value else ())


def continuity(objective: Objective, point: object) -> Derivation:
    """Test continuity at a point. `results` holds the value there if it is continuous, and is empty if not."""
    variable, place = only_variable(objective), _finite(point)
    blocks, values = sided(_applied(objective, variable), variable, place, objective.facts)
    approached, value = _common(values.values()), value_at(objective.body, {variable.name: place})
    if value:
        blocks += [say("At the point itself:"), Chain(_applied(objective, place), (Step("Substitute", value),))]
    if not value:
        flaw = "There is no value at the point"
    elif not approached:
        flaw = "There is no limit"
    elif neat(Exact().write(value - approached)) != 0:
        flaw = "The limit differs from the value"
    else:
        blocks.append(say("The limit is the value, so ", objective.named, " is continuous at ", place, "."))
        return Derivation("Continuity", tuple(blocks), (value,))
    blocks.append(say(f"{flaw}, so ", objective.named, " is not continuous at ", place, "."))
    return Derivation("Continuity", tuple(blocks))


def from_definition(objective: Objective, point: object = None) -> Derivation:
    """The derivative as the limit of the difference quotient, at a point or at any."""
    variable = only_variable(objective)
    place = variable if point is None else _finite(point)
    if point is not None and not value_at(objective.body, {variable.name: place}):
        raise DeriveError(f"{objective.name} has no value at the point, and so no derivative")
    step = fresh(names(objective.named, variable), "hkt")
    quotient = (_applied(objective, step if place == ZERO else place + step) - _applied(objective, place)) / step
    blocks, values = sided(quotient, step, ZERO, objective.facts)
    blocks.insert(0, say("The derivative is the limit of the slope of a secant, as its width ", step, " shrinks."))
    slope = None if {sp.oo, -sp.oo} & set(values.values()) else _common(values.values())
    if not slope:
        reason = "The slopes have no common finite limit"
        blocks.append(say(f"{reason}, so ", objective.named, " is not differentiable at ", place, "."))
    return Derivation("The derivative from its definition", tuple(blocks), (slope,) if slope else ())


def _finite(point: object) -> Formula:
    place = as_formula(point)
    if place.shape or not is_real(Exact().write(place)):
        raise DeriveError("the point must be one finite number")
    return place


def only_variable(objective: Objective) -> Symbol:
    match objective.parameters:
        case (Symbol(_, ()) as variable,):
            return variable
    raise DeriveError(f"{objective.name} must be a function of one number")


def _applied(objective: Objective, argument: Formula) -> Formula:
    return n.Apply(objective_function(objective), (argument,))


def objective_function(objective: Objective) -> n.Function:
    """The objective as a function that can be applied to other arguments."""
    match objective.body:
        case n.Apply(n.Function(body=None) as unknown, objective.parameters, ()):
            return unknown
    return n.Function(objective.name, objective.parameters, objective.body, (), objective.look)

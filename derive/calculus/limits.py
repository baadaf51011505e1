"""Limits from each side, continuity at a point, and the derivative from its definition, as steps.

`results` holds the limit, if there is one. Where SymPy cannot find a limit, `gateway.Unsolved` is raised.
"""

from typing import Literal, NamedTuple

import sympy as sp

from derive.calculus.branches import HOLDS, branch, needs, value_at
from derive.calculus.derivation import Block, Chain, Derivation, Step, say
from derive.calculus.exact import Exact, as_formula, distinct, factored, inserted, is_huge, is_real, neat, spelled_out
from derive.errors import DeriveError
from derive.formula import gateway
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.symbolic.scalars import Expr
from derive.formula.tree import free, fresh, names, substitute

_SMALL = sp.Symbol("ε", positive=True)
_SIDES: dict[int, Literal["+", "-"]] = {-1: "-", 1: "+"}
_WORDS = {-1: "left", 1: "right"}


class Approach(NamedTuple):
    """A variable on its way to a point, from the left (-1) or from the right (1)."""

    exact: Exact
    variable: Symbol
    point: Formula
    side: int

    def near(self, formula: Formula) -> Expr:
        """The formula in terms of a small positive ε."""
        point = self.exact.write(self.point)
        place = -self.side / _SMALL if point.is_infinite else point + self.side * _SMALL
        return inserted(self.exact.write(formula), {self.exact.write(self.variable): place})

    def sign(self, formula: Formula) -> int | None:
        """The sign that a smooth formula keeps close to the point."""
        expr = self.near(formula)
        if expr.is_rational_function(_SMALL) and not is_huge(expr):
            parts = sp.fraction(sp.cancel(expr))
            return self.exact.sign(sp.Mul(*(sp.Poly(part, _SMALL).EC() for part in parts)))
        return self.exact.sign(at_point := expr.subs(_SMALL, 0)) or (
            0 if expr == at_point == 0 else self._leading_sign(expr)
        )

    def _leading_sign(self, expr: Expr) -> int | None:
        sign = gateway.attempt(sp.limit, sp.sign(gateway.attempt(sp.Expr.as_leading_term, expr, _SMALL)), _SMALL, 0)
        return int(sign) if sign in (-1, 1) else None

    def smooth(self, formula: Formula) -> Formula | None:
        """The branch that holds close to the point; None if the formula has no value there."""
        found = branch(spelled_out(formula), self.sign)
        signs = [(need.relation, self.sign(need.left)) for need in needs(found) if self._varies(need.left)]
        undefined = found == n.Div(ZERO, ZERO) or any(s is not None and not HOLDS[own](s, 0) for own, s in signs)
        return None if undefined else found

    def _varies(self, formula: Formula) -> bool:
        return self.variable.name in free(formula)

    def chain(self, body: Formula, side: Literal["", "+", "-"]) -> tuple[Chain, Expr | None] | None:
        """The steps, and the limit if there is one; None if the body has no value on this side."""

        def under_limit(formula: Formula) -> Formula:
            return n.Limit(formula, self.variable, self.point, side)

        if (smooth := self.smooth(body)) is None:
            return None
        expr = self.exact.write(smooth)
        if any(self._varies(part) and part != self.variable for part in map(self.exact.read, expr.free_symbols)):
            raise DeriveError("a limit needs an elementary function of its variable")
        if expr.has(sp.Piecewise):
            raise gateway.Unsolved("it could not be decided which case holds near the point")
        steps = [Step("Definitions", under_limit(spelled_out(body))), Step("Near the point", under_limit(smooth))]
        cancels = expr.is_rational_function() and not is_huge(expr)
        if not self._is_continuous(smooth) and cancels and self.exact.write(self.point).is_finite:
            steps.append(Step("Factor", under_limit(self._factored(smooth))))
            steps.append(Step("Cancel", under_limit(smooth := self.exact.read(neat(sp.cancel(expr))))))
        if self._is_continuous(smooth):
            substituted = substitute(smooth, {self.variable.name: self.point})
            value = neat(self.exact.write(substituted))
            steps += [Step("Substitute, by continuity", substituted), Step("Simplify", self.exact.read(value))]
        elif (value := self._by_sympy(smooth)) is not None:
            steps.append(Step("Leading terms", self.exact.read(value)))
        return Chain(under_limit(body), distinct(under_limit(body), steps)), value

    def _factored(self, quotient: Formula) -> Formula:
        """Numerator and denominator, each factored on its own."""
        parts = (quotient.numerator, quotient.denominator) if isinstance(quotient, n.Div) else ()
        return n.Div(*(self.exact.read(factored(self.exact.write(part))) for part in parts)) if parts else quotient

    def _is_continuous(self, smooth: Formula) -> bool:
        """Whether the point lies strictly inside the domain of a formula that has no jumps."""
        at = {self.variable.name: self.point}
        if not is_real(self.exact.write(self.point)) or self.exact.write(smooth).has(sp.floor, sp.ceiling, sp.sign):
            return False
        edges = [self.exact.write(substitute(need.left, at)) for need in needs(smooth) if self._varies(need.left)]
        return all(is_real(edge) and self.exact.sign(edge) != 0 for edge in edges) and is_real(
            self.exact.write(substitute(smooth, at))
        )

    def _by_sympy(self, smooth: Formula) -> Expr | None:
        value = gateway.attempt(sp.limit, self.near(smooth), _SMALL, 0, "+")
        if isinstance(value, sp.AccumBounds):
            return None
        if value not in (sp.oo, -sp.oo) and (value.has(sp.Limit, sp.AccumBounds) or not is_real(value)):
            raise gateway.Unsolved("SymPy could not find the limit")
        return value


def sided(
    body: Formula, variable: Symbol, point: Formula, facts: tuple[Formula, ...] = ()
) -> tuple[list[Block], dict[int, Expr | None]]:
    """The account of the limits from each side on which the body has values, and those limits."""
    exact = Exact(fact for fact in facts if variable.name not in free(fact))
    target = exact.write(point)
    sides = [-int(sp.sign(target))] if target.is_infinite else [-1, 1]
    approaches = [Approach(exact, variable, point, side) for side in sides]
    found = {own.side: own.chain(body, "" if target.is_infinite else _SIDES[own.side]) for own in approaches}
    if not any(found.values()):
        raise DeriveError("the function has no values near the point")
    values = {side: own[1] for side, own in found.items() if own}
    if len(set(values.values())) == 1 and len({own.smooth(body) for own in approaches}) == 1:
        found = {0: approaches[0].chain(body, "")}
    blocks: list[Block] = []
    for side, own in found.items():
        if side and not target.is_infinite:
            blocks.append(say(f"From the {_WORDS[side]}:" if own else f"To the {_WORDS[side]} it has no values."))
        blocks += [own[0]] if own else []
        blocks += [say("This keeps oscillating, so it has no limit.")] if own and own[1] is None else []
    return blocks, values


def _common(values: dict[int, Expr | None]) -> Formula | None:
    """The limit, if the sides agree."""
    found = [value for value in values.values() if value is not None]
    if len(found) < len(values) or any(other != found[0] and neat(other - found[0]) != 0 for other in found):
        return None
    return as_formula(found[0])


def limit(body: Formula, variable: Symbol, point: object, facts: tuple[Formula, ...] = ()) -> Derivation:
    """The limit at a number or at ±∞. At the edge of the domain it is the limit from inside."""
    blocks, values = sided(body, variable, as_formula(point), facts)
    value = _common(values)
    if len(blocks) > 2:
        blocks.append(say("So the limit is ", value, ".") if value else say("So there is no two-sided limit."))
    return Derivation("Limit", tuple(blocks), (value,) if value else ())


def continuity(objective: Objective, point: object) -> Derivation:
    """`results` holds the value at the point if the function is continuous there, and is empty if not."""
    variable, place = only_variable(objective), as_formula(point)
    blocks, values = sided(_applied(objective, variable), variable, place, objective.facts)
    approached, value = _common(values), value_at(objective.body, {variable.name: place})
    if value:
        blocks += [say("At the point itself:"), Chain(_applied(objective, place), (Step("Substitute", value),))]
    continuous = bool(value and approached) and neat(Exact().write(value - approached)) == 0  # type: ignore[operator]
    reason = (
        "The limit is the value"
        if continuous
        else "There is no value at the point"
        if not value
        else "There is no limit"
        if not approached
        else "The limit differs from the value"
    )
    blocks.append(
        say(f"{reason}, so ", objective.named, f" is {'' if continuous else 'not '}continuous at ", place, ".")
    )
    return Derivation("Continuity", tuple(blocks), (value,) if value and continuous else ())


def from_definition(objective: Objective, point: object = None) -> Derivation:
    """The derivative as the limit of the difference quotient, at a point or at any."""
    variable = only_variable(objective)
    place = variable if point is None else as_formula(point)
    if point is not None and not value_at(objective.body, {variable.name: place}):
        raise DeriveError(f"{objective.name} has no value at the point, and so no derivative")
    step = fresh(names(objective.named, variable), "hkt")
    quotient = (_applied(objective, step if place == ZERO else place + step) - _applied(objective, place)) / step
    blocks, values = sided(quotient, step, ZERO, objective.facts)
    slope = (
        _common(values)
        if all(value is not None and value.is_finite is not False for value in values.values())
        else None
    )
    opening = say("The derivative is the limit of the slope of a secant, as its width ", step, " shrinks.")
    if not slope:
        blocks.append(
            say(
                "The slopes have no common finite limit, so ", objective.named, " is not differentiable at ", place, "."
            )
        )
    return Derivation("The derivative from its definition", (opening, *blocks), (slope,) if slope else ())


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

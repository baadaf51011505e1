"""The derivative tests at a point. Each gives a kind only with a proof; otherwise the point stays "undecided"."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, product

import sympy as sp

from derive.analysis.domain_conditions import domain_conditions
from derive.analysis.kinks import switches
from derive.calculus.branches import branch, is_smooth_inside, may_hold
from derive.calculus.convexity import is_convex
from derive.calculus.derivation import Block, Chain, Step, say
from derive.calculus.exact import factored, is_real, neat, where
from derive.calculus.limits import SIDES, Approach
from derive.calculus.stationary.equations import Solution
from derive.calculus.stationary.explicit_function import ExplicitFunction, Sides, Values
from derive.calculus.stationary.stationary_point import Kind
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.objective import Objective
from derive.formula.symbolic import gateway
from derive.formula.symbolic.scalars import Expr
from derive.formula.tree import reserve

MAX_ORDER = 12  # of the derivatives that the higher-order test tries
_MAX_RAYS = 40
_EXTREMES: dict[int, Kind] = {1: "minimum", -1: "maximum"}
_SIGNS = {1: "positive", -1: "negative"}
_HEIGHTS = {1: "above", -1: "below", 0: "at"}

Positions = tuple[int, ...]  # of some coordinates


def global_kind(objective: Objective) -> tuple[Kind, str] | None:
    """Return ("minimum", "convex") or ("maximum", "concave") if the objective is proved to be so, else None."""
    if is_convex(objective):
        return "minimum", "convex"
    return ("maximum", "concave") if is_convex(replace(objective, body=-objective.body)) else None


class Examination:
    """Classifies a point, or a family of points, assuming `conditions`. `blocks` collects the explanation."""

    def __init__(self, func: ExplicitFunction, solution: Solution) -> None:
        self.func, self.values = func, solution.values
        self.conditions = [n.Compare(">", func.exact.read(gap), ZERO) for gap in solution.positive]
        self.blocks: list[Block] = []
        self._is_periodic = bool(solution.integers)
        self._curve = () if solution.obstacle else solution.equations
        self._is_at_switch = False
        self.smooth = branch(func.body, self._side)

    def _value(self, formula: Formula) -> Expr:
        return self.func.value(formula, self.values)

    def enters_domain(self) -> bool:
        """Return whether the solution can lie in the domain, and add what that requires to `conditions`."""
        func = self.func
        bounds = [*func.needs(self.smooth), *func.bounds]
        if self._is_periodic:  # √(2πk) is a member only for some k
            bounds += [need for value in func.placed(self.values).values() for need in domain_conditions(value)]
        for bound in sorted(bounds, key=lambda bound: bound.relation == "!="):
            if not is_real(gap := self._value(bound.left)):
                return False
            gap = self._without_denominator(gap)
            sign = func.exact.sign(gap, *self.conditions)
            if not may_hold(bound.relation, sign):
                return False
            if sign is None and not func.exact.holds(gap, bound.relation, *self.conditions):
                self.conditions.append(n.Compare(bound.relation, func.exact.read(gap), ZERO))
        return is_real(self._value(self.smooth))

    def _without_denominator(self, gap: Expr) -> Expr:
        """Drop a positive denominator, which keeps the sign."""
        numerator, denominator = sp.fraction(sp.together(gap))
        return numerator if not denominator.is_Number and self._sign(denominator) == 1 else gap

    def kind(self, rough: bool, given: bool) -> tuple[Kind, bool]:
        """The kind, and whether the point is a kink. A `given` point has yet to be shown stationary."""
        edges = [*self.func.edges(self.smooth), *filter(self.func.objective.varies, switches(self.smooth))]
        if rough or self._is_at_switch or 0 in map(self._sign_of, edges):
            kind, is_kink = self._where_pieces_meet()
        else:
            kind, is_kink = (self._unless_stationary() if given else None) or self._stationary(), False
        if kind in ("saddle", "inflection") and any(self._sign_of(bound.left) == 0 for bound in self.func.bounds):
            self._say("But it lies on the edge of the stated domain, so only the points inside count.")
            kind = self._without_derivatives()
        return kind, is_kink

    def _side(self, switch: Formula) -> int | None:
        sign = self._sign_of(switch)
        self._is_at_switch |= sign == 0 and self.func.objective.varies(switch)
        return sign

    def _sign(self, value: Expr) -> int | None:
        return self.func.exact.sign(self._on_curve(value), *self.conditions)

    def _sign_of(self, formula: Formula) -> int | None:
        return self._sign(self._value(formula))

    def _on_curve(self, value: Expr) -> Expr:
        if not self._curve or not value.is_polynomial(*self.func.unknowns):
            return value
        return sp.reduced(value, self._curve, *self.func.unknowns)[1]

    def _derivative(self, *positions: int) -> Expr:
        return self._value(self.func.partial(self.smooth, *positions))

    def _say(self, *words: str | Formula) -> None:
        self.blocks.append(say(*words))

    def _show(self, places: Sequence[Sequence[Positions]]) -> None:
        """Add a chain that evaluates one derivative, or a vector or matrix of them, at the point."""
        start = n.Grid(tuple(tuple(self.func.symbol(*place) for place in row) for row in places))
        general = n.Grid(tuple(tuple(self.func.partial(self.smooth, *place) for place in row) for row in places))
        parts = (start, general) if start.shape else (start.rows[0][0], general.rows[0][0])
        self.blocks.append(self.func.evaluated(*parts, self.values))

    def _unless_stationary(self) -> Kind | None:
        self._show([[(k,)] for k in range(len(self.func.unknowns))])
        signs = set(map(self._sign_of, self.func.gradient(self.smooth)))
        if signs & {-1, 1}:
            self._say("This is not zero, so the point is not stationary.")
            return "not stationary"
        if None in signs:
            self._say("Whether this is zero is not known.")
            return "undecided"
        self._say("This is zero, so the point is stationary.")
        return None

    def _stationary(self) -> Kind:
        if not is_smooth_inside(self.smooth):
            return self._without_derivatives()
        if self._curve or not self.func.objective.varies(self.smooth):
            return self._by_sign() or self._by_convexity() or self._undecided()
        found = self._by_derivatives() if len(self.func.unknowns) == 1 else self._by_hessian()
        return found or self._by_sign() or self._by_convexity() or self._along_rays() or self._undecided()

    def _where_pieces_meet(self) -> tuple[Kind, bool]:
        """Classify a point where branches meet. It is a kink unless they agree in value and in slope."""
        func = self.func
        meeting = [smooth for _, smooth in func.branches(self._reaches_here)]
        slopes = func.gradient(meeting[0])
        gaps = [smooth - self.smooth for smooth in meeting]
        gaps += [own - slope for smooth in meeting for own, slope in zip(func.gradient(smooth), slopes, strict=True)]
        is_joined = all(map(is_smooth_inside, meeting)) and all(self._sign_of(gap) == 0 for gap in gaps)
        signs = set(map(self._sign_of, slopes)) if is_joined else set()
        if signs & {-1, 1}:
            self._say("Pieces join here with a slope that is not zero, so the point is not stationary.")
            return "not stationary", False
        if signs == {0}:
            self._say("Pieces join here with slope zero, so it is stationary, but no derivative test applies.")
            return self._without_derivatives(), False
        self._say("There is a kink, a jump or an edge of the domain here, so no derivative test applies.")
        kind = self._without_derivatives()
        return "not stationary" if kind == "inflection" else kind, True

    def _reaches_here(self, sides: Sides) -> bool:
        return all(self._sign_of(switch) != -side for switch, side in sides.items())

    def _without_derivatives(self) -> Kind:
        return self._from_both_sides() or self._by_sign() or self._undecided()

    def _undecided(self) -> Kind:
        self._say("No test here settles the kind of point: it is undecided.")
        return "undecided"

    def _by_derivatives(self) -> Kind | None:
        """The second-derivative test, and then the higher-order test."""
        order = next((k for k in range(2, MAX_ORDER + 1) if self._sign(self._derivative(*[0] * k)) != 0), None)
        for k in range(2, (order or 2) + 1):
            self._show([[(0,) * k]])
        if order is None:
            self._say(f"Every derivative up to order {MAX_ORDER} is zero here.")
            return None
        value = self._derivative(*[0] * order)
        if (sign := self._sign(value)) is None:
            odd, even = "an inflection if it is not zero", "a minimum if it is positive, a maximum if negative"
            outcome = f" is not known: the point is {odd if order % 2 else even}."
            self._say("The sign of ", self.func.exact.read(value), outcome)
            return None
        first = f"The first derivative that is not zero has order {order}, which is"
        if order % 2:
            self._say(f"{first} odd. By the higher-order test this is a point of inflection.")
            return "inflection"
        if order == 2:
            reason = f"The second derivative is {_SIGNS[sign]}, so by the second-derivative test"
        else:
            reason = f"{first} even, and it is {_SIGNS[sign]}. By the higher-order test"
        self._say(f"{reason} this is a strict local {_EXTREMES[sign]}.")
        return _EXTREMES[sign]

    def _by_hessian(self) -> Kind | None:
        """The second partial derivative test, with definiteness read from the principal minors."""
        size = len(self.func.unknowns)
        places = [[(min(i, j), max(i, j)) for j in range(size)] for i in range(size)]
        self._say("The Hessian is")
        self._show(places)
        matrix = sp.Matrix([[self._derivative(*place) for place in row] for row in places])
        sign = cache(lambda rows: self._sign(_minor(matrix, rows)))
        leading = [tuple(range(k + 1)) for k in range(size)]
        for side, pattern in ((1, "are all positive"), (-1, "alternate in sign from negative")):
            if all(sign(rows) == side ** len(rows) for rows in leading):
                self._show_minors("Its leading principal minors are", matrix, leading)
                kind = _EXTREMES[side]
                self._say(f"They {pattern}, so the Hessian is {_SIGNS[side]} definite. This is a strict local {kind}.")
                return kind
        every = [rows for k in range(size) for rows in combinations(range(size), k + 1)]
        not_positive = [rows for rows in every if sign(rows) == -1]
        not_negative = [rows for rows in every if sign(rows) == -((-1) ** len(rows))]
        if not_positive and not_negative:
            shown = [rows for rows in not_positive if rows in not_negative][:1] or [not_positive[0], not_negative[0]]
            self._show_minors("It has the principal minor" + "s" * (len(shown) - 1), matrix, shown)
            self._say("No semidefinite matrix has that, so the Hessian is indefinite. This is a saddle point.")
            return "saddle"
        self._show_minors("Its determinant is", matrix, leading[-1:])
        reason = "The Hessian is singular" if sign(leading[-1]) == 0 else "The signs of its minors are not known"
        self._say(f"{reason}, so the second partial derivative test says nothing.")
        return None

    def _show_minors(self, lead: str, matrix: Expr, chosen: Sequence[Positions]) -> None:
        func, read = self.func, self.func.exact.read
        self._say(lead)
        for rows in chosen:
            value = read(func.exact.reduced(_minor(matrix, rows)))
            grid = n.Grid(tuple(tuple(read(matrix[i, j]) for j in rows) for i in rows))
            start = n.Det(grid) if grid.shape else func.marked(func.symbol(*rows, *rows), self.values)
            self.blocks.append(Chain(start, (Step("Expand" if grid.shape else "An entry", value),)))

    def _by_sign(self) -> Kind | None:
        """Prove a global extremum by showing that the function never goes below, or never above, its value here."""
        func, exact, level = self.func, self.func.exact, self._on_curve(self._value(self.smooth))
        if level.has(*func.unknowns):
            return None
        rise = exact.write(func.body) - level
        for form, (side, relation) in product([rise, factored(rise)], ((1, ">="), (-1, "<="))):
            if exact.holds(form, relation, *func.restrictions):
                start = func.objective.named - exact.read(level) if level else func.objective.named
                steps = Step("Simplify", exact.read(form)), Step("Signs", ZERO, relation)
                self._say("The value here is ", exact.read(level), ", and throughout the domain")
                self.blocks.append(Chain(where(start, func.constants), steps))
                self._say(f"So this is a global {_EXTREMES[side]}.")
                return _EXTREMES[side]
        return None

    def _by_convexity(self) -> Kind | None:
        if (found := global_kind(self.func.objective)) is None:
            return None
        kind, curvature = found
        self._say("But ", self.func.objective.named, f" is {curvature}, so a stationary point is a global {kind}.")
        return kind

    def _along_rays(self) -> Kind | None:
        """Prove a saddle by finding one ray on which the function rises and one on which it falls.

        Rays never prove an extremum.
        """
        func, exact = self.func, self.func.exact
        if len(func.unknowns) < 2:
            return None
        step = reserve(exact.taken, "tsh")
        directions = sorted(product((0, 1, -1), repeat=len(func.unknowns)), key=lambda own: sum(map(abs, own)))
        rays: dict[int | None, tuple[Values, Formula]] = {}  # by the sign of the change
        for direction in directions[1 : _MAX_RAYS + 1]:
            pairs = zip(func.unknowns, direction, strict=True)
            moved = {x: self.values.get(x, x) + k * exact.write(step) for x, k in pairs}
            rise = neat(func.value(self.smooth, moved) - self._value(self.smooth))
            if rise.is_rational_function(exact.write(step)):
                rays.setdefault(Approach(exact, step, ZERO, 1).sign(exact.read(rise)), (moved, exact.read(rise)))
            if {-1, 1} <= rays.keys():
                break
        else:
            return None
        self._say("Step away from the point by a small ", n.Compare(">", step, ZERO), " in two directions:")
        for there, change in (rays[1], rays[-1]):
            start = func.marked(func.objective.named, there) - func.marked(func.objective.named, self.values)
            self.blocks.append(Chain(start, (Step("Substitute", change),)))
        self._say("The first change is positive and the second negative. This is a saddle point.")
        return "saddle"

    def _from_both_sides(self) -> Kind | None:
        """Classify a point of a function of one variable by comparing its value with those just to each side."""
        func, variable = self.func, self.func.coordinates[0]
        if len(func.unknowns) > 1 or not self.values or not isinstance(variable, n.Symbol):
            return None
        level, signs = func.exact.read(self._value(self.smooth)), {}
        for side, word in SIDES.items():
            approach = Approach(func.exact, variable, func.placed(self.values)[variable], side)
            try:
                if smooth := approach.smooth(func.body, func.bounds):
                    signs[word] = approach.sign(smooth - level)
            except gateway.Unsolved:
                return None
        if not signs or None in signs.values():
            return None
        sides = " and ".join(f"{_HEIGHTS[sign or 0]} it just to the {word}" for word, sign in signs.items())
        self._say("The value here is ", level, f". The function stays {sides}.")
        if {-1, 1} <= set(signs.values()):
            self._say("So this is neither a minimum nor a maximum.")
            return "inflection"
        kind: Kind = "maximum" if -1 in signs.values() else "minimum"
        self._say(f"So this is a local {kind}.")
        return kind


def _minor(matrix: Expr, rows: Positions) -> Expr:
    return matrix.extract(rows, rows).det(method="berkowitz")

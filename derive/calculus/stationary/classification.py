"""The derivative tests at a point. Each gives a kind only with a proof; otherwise the point stays "undecided"."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, islice, product

import sympy as sp

from derive.calculus.branches import HOLDS, branch
from derive.calculus.convexity import is_convex
from derive.calculus.derivation import Block, Chain, Step, say
from derive.calculus.exact import factored, neat, where
from derive.calculus.limits import Approach
from derive.calculus.stationary.landscape import Landscape, Values
from derive.calculus.stationary.results import Kind
from derive.formula import gateway
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.symbolic.scalars import Expr

MAX_ORDER = 12  # of the derivatives that the higher-order test tries
_MAX_LINES = 40
_EXTREMES: dict[int, Kind] = {1: "minimum", -1: "maximum"}
_WORDS = {1: "positive", -1: "negative", 0: "zero", None: "of unknown sign"}


class Examination:
    """The tests at one point, or at each of a family that meets the `facts`. `blocks` tells them."""

    def __init__(
        self, land: Landscape, values: Values, facts: Sequence[Formula] = (), curve: Sequence[Expr] = ()
    ) -> None:
        self.land, self.values, self.facts, self.curve = land, values, tuple(facts), tuple(curve)
        self.blocks: list[Block] = []
        self.switches: list[int | None] = []
        self.smooth = branch(land.body, self._side)

    def _side(self, switch: Formula) -> int | None:
        sign = self.sign(self.land.value(switch, self.values))
        self.switches += [sign] * self.land.varies(switch)
        return sign

    def sign(self, value: Expr) -> int | None:
        return self.land.exact.sign(self._on_curve(value), *self.facts)

    def _on_curve(self, value: Expr) -> Expr:
        if not self.curve or not value.is_polynomial(*self.land.unknowns):
            return value
        return sp.reduced(value, self.curve, *self.land.unknowns)[1]

    def _at(self, *positions: int) -> Expr:
        return self.land.value(self.land.partial(self.smooth, *positions), self.values)

    def _show(self, places: list[list[tuple[int, ...]]]) -> None:
        """Tell the values of one derivative, or of a vector or matrix of them."""
        start = n.Grid(tuple(tuple(self.land.symbol(*place) for place in row) for row in places))
        general = n.Grid(tuple(tuple(self.land.partial(self.smooth, *place) for place in row) for row in places))
        parts = (start, general) if start.shape else (start.rows[0][0], general.rows[0][0])
        self.blocks.append(self.land.evaluated(*parts, self.values))

    def is_stationary(self) -> bool | None:
        places = range(len(self.land.unknowns))
        self._show([[(k,)] for k in places])
        signs = {self.sign(self._at(k)) for k in places}
        return False if signs & {-1, 1} else None if None in signs else True

    def stationary(self) -> Kind:
        """The kind of a stationary point at which the function is smooth."""
        if self.curve or not self.land.varies(self.smooth):
            return self._by_sign() or self._by_convexity() or self._undecided()
        found = self._by_derivatives() if len(self.land.unknowns) == 1 else self._by_hessian()
        return found or self._by_sign() or self._by_convexity() or self._along_lines() or self._undecided()

    def kink(self) -> Kind:
        """The kind of a point at which the derivative tests do not apply."""
        return self._from_both_sides() or self._by_sign() or self._undecided()

    def _undecided(self) -> Kind:
        self.blocks.append(say("No test here settles the kind of point: it is undecided."))
        return "undecided"

    def _by_derivatives(self) -> Kind | None:
        """The second-derivative test, and then the higher-order test."""
        order = next((k for k in range(2, MAX_ORDER + 1) if self.sign(self._at(*[0] * k)) != 0), None)
        for k in range(2, (order or 2) + 1):
            self._show([[(0,) * k]])
        if order is None:
            self.blocks.append(say(f"Every derivative up to order {MAX_ORDER} is zero here."))
            return None
        value = self._at(*[0] * order)
        if (sign := self.sign(value)) is None:
            outcome = (
                "an inflection if it is not zero" if order % 2 else "a minimum if it is positive, a maximum if negative"
            )
            self.blocks.append(
                say("The sign of ", self.land.exact.read(value), f" is not known: the point is {outcome}.")
            )
            return None
        kind = "inflection" if order % 2 else _EXTREMES[sign]
        test = f"The second derivative is {_WORDS[sign]}, so by the second-derivative test"
        if order > 2:
            parity = "odd" if order % 2 else f"even, and it is {_WORDS[sign]}"
            test = (
                f"The first derivative that is not zero has order {order}, which is {parity}. By the higher-order test"
            )
        self.blocks.append(say(f"{test} this is {'a point of inflection' if order % 2 else f'a strict local {kind}'}."))
        return kind

    def _by_hessian(self) -> Kind | None:
        """The second partial derivative test, with definiteness read from the principal minors."""
        size = len(self.land.unknowns)
        places = [[(min(i, j), max(i, j)) for j in range(size)] for i in range(size)]
        self.blocks.append(say("The Hessian is"))
        self._show([list(row) for row in places])
        matrix = sp.Matrix([[self._at(*place) for place in row] for row in places])
        leading = [tuple(range(k + 1)) for k in range(size)]
        every = [rows for k in range(size) for rows in combinations(range(size), k + 1)]
        signs = {rows: self.sign(matrix.extract(rows, rows).det(method="berkowitz")) for rows in every}
        for side, kind in _EXTREMES.items():
            if all(signs[rows] == side ** len(rows) for rows in leading):
                pattern = "are all positive" if side > 0 else "alternate in sign from negative"
                self._minors(matrix, leading, "Its leading principal minors are")
                self.blocks.append(
                    say(f"They {pattern}, so the Hessian is {_WORDS[side]} definite. This is a strict local {kind}.")
                )
                return kind
        against = [[rows for rows in every if signs[rows] == -(side ** len(rows))] for side in _EXTREMES]
        if all(against):
            shown = [rows for rows in against[0] if rows in against[1]][:1] or [against[0][0], against[1][0]]
            self._minors(matrix, shown, "It has the principal minor" + "s" * (len(shown) - 1))
            self.blocks.append(
                say("No semidefinite matrix has that, so the Hessian is indefinite. This is a saddle point.")
            )
            return "saddle"
        self._minors(matrix, leading[-1:], "Its determinant is")
        reason = "The Hessian is singular" if signs[leading[-1]] == 0 else "The signs of its minors are not known"
        self.blocks.append(say(f"{reason}, so the second partial derivative test says nothing."))
        return None

    def _minors(self, matrix: Expr, chosen: list[tuple[int, ...]], lead: str) -> None:
        read = self.land.exact.read
        self.blocks.append(say(lead))
        for rows in chosen:
            part = matrix.extract(rows, rows)
            grid = n.Grid(tuple(tuple(map(read, row)) for row in part.tolist()))
            value = read(self.land.exact.reduced(part.det(method="berkowitz")))
            start = n.Det(grid) if grid.shape else self.land.marked(self.land.symbol(*rows, *rows), self.values)
            self.blocks.append(Chain(start, (Step("Expand" if grid.shape else "An entry", value),)))

    def _by_sign(self) -> Kind | None:
        """The function never goes below, or never above, its value here."""
        exact, level = self.land.exact, self._on_curve(self._at())
        if level.has(*self.land.unknowns):
            return None
        rise = exact.write(self.land.body) - level
        for form, (side, relation) in product([rise, factored(rise)], ((1, ">="), (-1, "<="))):
            if exact.holds(form, relation, *self.land.restrictions):
                start = self.land.objective.named - exact.read(level) if level else self.land.objective.named
                steps = Step("Simplify", exact.read(form)), Step("Signs", ZERO, relation)
                self.blocks += [say("The value here is ", exact.read(level), ", and throughout the domain")]
                self.blocks += [
                    Chain(where(start, self.land.constants), steps),
                    say(f"So this is a global {_EXTREMES[side]}."),
                ]
                return _EXTREMES[side]
        return None

    def _by_convexity(self) -> Kind | None:
        objective = self.land.objective
        for side, word in ((1, "convex"), (-1, "concave")):
            if is_convex(replace(objective, body=objective.body if side > 0 else -objective.body)):
                self.blocks.append(
                    say("But ", objective.named, f" is {word}, so a stationary point is a global {_EXTREMES[side]}.")
                )
                return _EXTREMES[side]
        return None

    def _along_lines(self) -> Kind | None:
        """A saddle, if the function rises along one ray and falls along another. Lines never prove an extremum."""
        land, rays = self.land, dict[int | None, tuple[Values, Expr]]()
        if len(land.unknowns) < 2:
            return None
        step = land.exact.letter("tsh")
        directions = [own for own in product((0, 1, -1), repeat=len(land.unknowns)) if any(own)]
        for direction in islice(sorted(directions, key=lambda own: sum(map(abs, own))), _MAX_LINES):
            moved = {
                x: self.values.get(x, x) + k * land.exact.write(step)
                for x, k in zip(land.unknowns, direction, strict=True)
            }
            rise = neat(land.value(self.smooth, moved) - self._at())
            if rise.is_rational_function(land.exact.write(step)):
                rays.setdefault(Approach(land.exact, step, ZERO, 1).sign(land.exact.read(rise)), (moved, rise))
        if not {-1, 1} <= rays.keys():
            return None
        self.blocks.append(
            say("Step away from the point by a small ", n.Compare(">", step, ZERO), " in two directions:")
        )
        for there, rise in (rays[1], rays[-1]):
            start = land.marked(land.objective.named, there) - land.marked(land.objective.named, self.values)
            self.blocks.append(Chain(start, (Step("Substitute", land.exact.read(rise)),)))
        self.blocks.append(say("The first change is positive and the second negative. This is a saddle point."))
        return "saddle"

    def _from_both_sides(self) -> Kind | None:
        """For a function of one number: whether it lies above or below its value, close by on each side."""
        land = self.land
        if len(land.unknowns) > 1 or not self.values or not isinstance(variable := land.coordinates[0], n.Symbol):
            return None
        signs = {}
        for side, word in ((-1, "left"), (1, "right")):
            approach = Approach(land.exact, variable, land.exact.read(self.values[land.unknowns[0]]), side)
            try:
                if (smooth := approach.smooth(land.body)) and all(
                    self._allows(approach, *own) for own in land.domain(ZERO)
                ):
                    signs[word] = approach.sign(smooth - land.exact.read(self._at()))
            except gateway.Unsolved:
                return None
        if not signs or None in signs.values():
            return None
        words = {1: "above", -1: "below", 0: "at"}
        sides = " and ".join(f"{words[sign or 0]} it just to the {word}" for word, sign in signs.items())
        self.blocks.append(say("The value here is ", land.exact.read(self._at()), f". The function stays {sides}."))
        if {-1, 1} <= set(signs.values()):
            self.blocks.append(say("So this is neither a minimum nor a maximum."))
            return "inflection"
        kind: Kind = "maximum" if -1 in signs.values() else "minimum"
        self.blocks.append(say(f"So this is a local {kind}."))
        return kind

    def _allows(self, approach: Approach, gap: Formula, relation: n.Relation) -> bool:
        sign = approach.sign(gap)
        return sign is None or bool(HOLDS[relation](sign, 0))

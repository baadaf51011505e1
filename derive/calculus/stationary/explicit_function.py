"""A function of a few scalar variables, written out explicitly, with its derivatives and its domain."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import sympy as sp

from derive.algebra.tidy import tidy
from derive.analysis.domain_conditions import domain_conditions
from derive.analysis.signs import Signs
from derive.calculus.branches import branch, may_hold
from derive.calculus.derivation import Chain, Step
from derive.calculus.differentiate import derivative
from derive.calculus.exact import Exact, Point, cells, distinct, inserted, is_huge, places, put_in, shaped, where
from derive.errors import DeriveError, LimitError
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.objective import Objective
from derive.formula.symbolic import Algebra
from derive.formula.symbolic.scalars import Expr
from derive.formula.tree import free, names, transform

Values = Mapping[Expr, Expr]  # of the unknowns
Sides = Mapping[Formula, int]  # the signs of some switches

_MAX_BRANCHES = 64
_MAX_STATISTICS = 6  # sums of data, such as Σ xᵢ and Σ xᵢ yᵢ, into which one sum is split


class ExplicitFunction:
    """An objective as an explicit function of its coordinates. `constants` gives values to some of the data."""

    def __init__(self, objective: Objective, constants: Point | None = None) -> None:
        self.objective, self.constants = objective, dict(constants or {})
        facts = Signs.about(objective).facts
        self.restrictions = [fact for fact in facts if objective.varies(fact)]
        self.exact = Exact(
            (fact for fact in facts if not objective.varies(fact)),
            names(objective.named, *objective.parameters, *objective.definitions, *facts),
        )
        self._check_facts()
        self.coordinates = [cell for parameter in objective.parameters for cell in cells(parameter)]
        self.unknowns = [self.exact.write(coordinate) for coordinate in self.coordinates]
        self.body = put_in(objective.body, self.constants)
        if not any(parameter.shape for parameter in objective.parameters):
            self.body = transform(self.body, self._with_parameters_outside)
        self.bounds = self._comparisons(self.restrictions)
        self._slope = cache(derivative)
        self._constant_sign = cache(self.exact.sign_of)

    def _check_facts(self) -> None:
        for fact in self.restrictions:
            if isinstance(fact, n.Member) or (isinstance(fact, n.Has) and fact.quality == "integer"):
                raise DeriveError(
                    "stationary points need parameters that range over intervals, not over separate values"
                )
        for name in self.constants:
            for bound in self._comparisons([fact for fact in self.exact.facts if name in free(fact)]):
                if not may_hold(bound.relation, self.exact.sign_of(bound.left)):
                    raise DeriveError(f"the value given for {name} breaks an assumption of {self.objective.name}")

    def _comparisons(self, facts: Sequence[Formula]) -> list[n.Compare]:
        """Rewrite each entry of each comparison as a comparison with 0."""
        entries = [own for fact in facts for own in cells(fact) if isinstance(own, n.Compare)]
        return [n.Compare(own.relation, put_in(own.left - own.right, self.constants), ZERO) for own in entries]

    def _with_parameters_outside(self, total: Formula) -> Formula:
        """Σᵢ g(θ) hᵢ = g(θ) Σᵢ hᵢ, if every term of the expanded body is such a product."""
        if not isinstance(total, n.Sum) or total.shape or not self.objective.varies(total):
            return total
        algebra = Algebra()
        if is_huge(body := algebra.write(total.body)):
            return total
        indexed = [symbol for symbol in body.free_symbols if total.index.name in free(algebra.read(symbol))]
        weights: dict[Formula, Expr] = defaultdict(int)
        for term in sp.Add.make_args(sp.expand(body)):
            weight, summand = term.as_independent(*indexed, as_Add=False)
            weights[tidy(replace(total, body=algebra.read(summand)))] += weight
        if len(weights) > _MAX_STATISTICS or any(map(self.objective.varies, weights)):
            return total
        return tidy(n.add(algebra.read(weight) * statistic for statistic, weight in weights.items()))

    @property
    def is_explicit(self) -> bool:
        """Whether the coordinates are known, and none is hidden in a sum of unknown length or an unknown function."""
        if any(places(parameter.shape) is None for parameter in self.objective.parameters):
            return False
        others = self.exact.write(self.body).free_symbols - {*self.unknowns}
        return not any(self.objective.varies(self.exact.read(symbol)) for symbol in others)

    def branches(self, is_wanted: Callable[[Sides], bool]) -> list[tuple[Sides, Formula]]:
        """Enumerate the smooth branches that `is_wanted` accepts: the signs of the switches, and the body there."""
        found: list[tuple[Sides, Formula]] = []
        pending: list[Sides] = [{}]
        while pending:
            sides = pending.pop()
            smooth, undecided = self._decided_by(sides)
            if switch := next(filter(self.objective.varies, undecided), None):
                pending += filter(is_wanted, ({**sides, switch: sign} for sign in (1, -1)))
            else:
                found.append((sides, smooth))
            if len(found) > _MAX_BRANCHES:
                raise LimitError(f"the function has more than {_MAX_BRANCHES} smooth pieces")
        return found

    def _decided_by(self, sides: Sides) -> tuple[Formula, list[Formula]]:
        """Return the branch that these signs select, and the switches in it that they leave undecided."""
        undecided = []

        def side(switch: Formula) -> int | None:
            if (sign := sides.get(switch) or self._constant_sign(switch)) is None:
                undecided.append(switch)
            return sign

        return branch(self.body, side), undecided

    def partial(self, smooth: Formula, *positions: int) -> Formula:
        """A derivative of a branch by the coordinates at these positions, by the rules."""
        for position in positions:
            smooth = self._slope(smooth, self.coordinates[position])
        return smooth

    def gradient(self, smooth: Formula) -> list[Formula]:
        return [self.partial(smooth, position) for position in range(len(self.coordinates))]

    def symbol(self, *positions: int) -> Formula:
        """Return the unevaluated derivative by the coordinates at these positions."""
        result: Formula = self.objective.named
        for position in positions:
            result = n.Derivative(result, self.coordinates[position])
        return result

    def value(self, formula: Formula, values: Values) -> Expr:
        return self.exact.reduced(inserted(self.exact.write(formula), values))

    def placed(self, values: Values) -> dict[Formula, Formula]:
        """The value of each coordinate that has one."""
        pairs = zip(self.coordinates, self.unknowns, strict=True)
        return {coordinate: self.exact.read(values[unknown]) for coordinate, unknown in pairs if unknown in values}

    def point(self, values: Values) -> dict[str, Formula]:
        """The values by parameter."""
        placed = self.placed(values)
        return {
            parameter.name: shaped([placed.get(cell, cell) for cell in cells(parameter)], parameter.shape)
            for parameter in self.objective.parameters
        }

    def marked(self, formula: Formula, values: Values) -> Formula:
        moved = {name: value for name, value in self.point(values).items() if value != n.Symbol(name)}
        return where(formula, {**moved, **self.constants})

    def evaluated(self, start: Formula, general: Formula, values: Values) -> Chain:
        """start = general = its value, at the point."""
        result = shaped([self.exact.read(self.value(cell, values)) for cell in cells(general)], general.shape)
        steps = [Step("Differentiate", self.marked(general, values))]
        if general.shape:
            steps.append(Step("Substitute", result))
        else:
            placed = self.placed(values)
            steps.append(Step("Substitute", transform(general, lambda part: placed.get(part, part))))
            steps.append(Step("Simplify", result))
        start = self.marked(start, values)
        return Chain(start, distinct(start, steps))

    def needs(self, smooth: Formula) -> list[n.Compare]:
        """Return the conditions on the parameters under which the branch is defined."""
        return [need for need in domain_conditions(smooth) if self.objective.varies(need)]

    def edges(self, smooth: Formula) -> list[Formula]:
        """Return the formulas that vanish on a closed boundary of the branch's domain, such as a radicand."""
        return [need.left for need in self.needs(smooth) if need.relation == ">="]

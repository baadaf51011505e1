"""A function of a few numbers, spelled out, with its derivatives and its domain as SymPy sees them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from derive.calculus.branches import HOLDS, needs
from derive.calculus.derivation import Chain, Step
from derive.calculus.differentiate import derivative
from derive.calculus.exact import Exact, Point, cells, distinct, inserted, is_real, places, put_in, shaped, where
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.symbolic.scalars import Expr
from derive.formula.tree import conjuncts, free, names, transform

Values = Mapping[Expr, Expr]  # of the unknowns


class Landscape:
    """`constants` gives values to some of the data."""

    def __init__(self, objective: Objective, constants: Point | None = None) -> None:
        self.objective, self.constants = objective, dict(constants or {})
        facts = list(conjuncts(objective.facts))
        self.exact = Exact(
            (fact for fact in facts if not self.varies(fact)),
            names(objective.named, *objective.parameters, *objective.definitions, *facts),
        )
        self.coordinates = [cell for parameter in objective.parameters for cell in cells(parameter)]
        self.unknowns = [self.exact.write(coordinate) for coordinate in self.coordinates]
        self.body = put_in(objective.body, self.constants)
        self.restrictions = [fact for fact in facts if self.varies(fact)]
        self.slope = cache(derivative)

    def varies(self, formula: Formula) -> bool:
        return any(parameter.name in free(formula) for parameter in self.objective.parameters)

    @property
    def is_explicit(self) -> bool:
        """Whether the coordinates are known, and none is hidden in a sum of unknown length or an unknown function."""
        if any(places(parameter.shape) is None for parameter in self.objective.parameters):
            return False
        others = self.exact.write(self.body).free_symbols - {*self.unknowns}
        return not any(self.varies(self.exact.read(symbol)) for symbol in others)

    def partial(self, smooth: Formula, *positions: int) -> Formula:
        """A derivative of a branch by the coordinates at these positions, by the rules."""
        for position in positions:
            smooth = self.slope(smooth, self.coordinates[position])
        return smooth

    def symbol(self, *positions: int) -> Formula:
        """How that derivative is written."""
        result: Formula = self.objective.named
        for position in positions:
            result = n.Derivative(result, self.coordinates[position])
        return result

    def value(self, formula: Formula, values: Values) -> Expr:
        return self.exact.reduced(inserted(self.exact.write(formula), values))

    def point(self, values: Values) -> dict[str, Formula]:
        """The values by parameter."""
        supply = (self.exact.read(values.get(unknown, unknown)) for unknown in self.unknowns)
        return {p.name: shaped([next(supply) for _ in cells(p)], p.shape) for p in self.objective.parameters}

    def marked(self, formula: Formula, values: Values) -> Formula:
        moved = {name: value for name, value in self.point(values).items() if value != n.Symbol(name)}
        return where(formula, {**moved, **self.constants})

    def evaluated(self, start: Formula, general: Formula, values: Values, rule: str = "Differentiate") -> Chain:
        """start = general = its value, at the point."""
        given = {
            cell: self.exact.read(values[own])
            for cell, own in zip(self.coordinates, self.unknowns, strict=True)
            if own in values
        }
        result = shaped([self.exact.read(self.value(cell, values)) for cell in cells(general)], general.shape)
        steps = [Step(rule, self.marked(general, values))]
        steps += [] if general.shape else [Step("Substitute", transform(general, lambda part: given.get(part, part)))]
        start = self.marked(start, values)
        return Chain(start, distinct(start, [*steps, Step("Simplify" if len(steps) > 1 else "Substitute", result)]))

    def domain(self, smooth: Formula) -> Iterator[tuple[Formula, n.Relation]]:
        """Each comparison with 0 that the branch needs or the text states."""
        yield from ((need.left, need.relation) for need in needs(smooth) if self.varies(need))
        for fact in self.restrictions:
            for own in cells(fact) if isinstance(fact, n.Compare) else ():
                assert isinstance(own, n.Compare)
                yield put_in(own.left - own.right, self.constants), own.relation

    def signs_in_domain(
        self, smooth: Formula, values: Values, facts: Sequence[Formula] = ()
    ) -> list[tuple[Expr, n.Relation, int | None]] | None:
        """Each comparison of the domain at the point, with its sign there; None if the point lies outside."""
        found = []
        for gap, relation in self.domain(smooth):
            value = self.value(gap, values)
            sign = self.exact.sign(value, *facts)
            if not is_real(value) or (sign is not None and not HOLDS[relation](sign, 0)):
                return None
            found.append((value, relation, sign))
        return found if all(map(is_real, [self.value(smooth, values), *values.values()])) else None

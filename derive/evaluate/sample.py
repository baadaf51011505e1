"""Sample points that satisfy the facts, for the symbols of some formulas.

Sizes are distinct and at least 3, since some false identities hold for all 2 × 2 matrices. Each symbol is drawn inside
its own domain; the point is then moved onto the facts that remain, and kept only if all of them hold.
Integers are chosen to cover the even and the odd cases. The same formulas always give the same points.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, cycle, islice, pairwise, product
from math import inf
from random import Random

import numpy as np

from derive.evaluate.numeric import linear_algebra
from derive.evaluate.numeric.closures import Program
from derive.evaluate.numeric.draws import REACH, Style, bounds_of, draw_value
from derive.evaluate.numeric.environment import Environment, body_key
from derive.evaluate.numeric.laws import WEIGHTS, in_law, random_symbols, with_finite_laws
from derive.evaluate.numeric.parities import Parities
from derive.evaluate.numeric.projection import project
from derive.evaluate.numeric.reals import (
    ZERO,
    Budget,
    Infeasible,
    Undefined,
    Value,
    array,
    entries,
    largest,
    paired,
    real,
    tiny,
    working,
)
from derive.evaluate.numeric.symbol_domains import SymbolDomain, domains, implied, relevant
from derive.evaluate.numeric.unknown_functions import POLYNOMIALS, Generic
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import conjuncts, free, root, unknown_functions, walk

POINT_BITS = 500
_TRIES_AT_THE_SUBJECT = 4


class Sampler:
    """Draws points that satisfy the facts.

    `formulas` and `facts` hold the given ones with expectations lowered to finite sums, less the irrelevant facts.
    """

    def __init__(
        self,
        formulas: Sequence[Formula],
        facts: Sequence[Formula],
        budget: Budget | None = None,
        seed: int = 0,
        weighted: bool = False,
    ) -> None:
        facts = relevant(list(conjuncts(facts)), formulas)
        random = random_symbols(*formulas, *facts)
        self.lowered = partial(with_finite_laws, random=random, weighted=weighted)
        facts = [self.lowered(fact) for fact in facts if getattr(fact, "quality", "") != "random"]
        facts += [n.Compare(">", WEIGHTS, n.ZERO)] if weighted else []
        self.formulas = list(map(self.lowered, formulas))
        self.facts = list(dict.fromkeys([*facts, *(in_law(fact, random) for fact in facts), *implied(self.formulas)]))
        self.program = Program(*self.formulas, *self.facts, budget=budget)
        self.domains = domains(self.formulas, self.facts)
        self.functions = unknown_functions(*self.formulas, *self.facts)
        self.sizes = [name for name, domain in self.domains.items() if domain.size]
        self._on_sizes = [fact for fact in self.facts if free(fact) and free(fact).keys() <= set(self.sizes)]
        self._assignments = list(_assignments(self.facts))
        self._subject = _subject(formulas[0]) if len(formulas) == 2 else None
        self._tries: float = _TRIES_AT_THE_SUBJECT
        self.parities = Parities()
        self._mirrored: list[int] = []
        self._variety = 2 if any(getattr(fact, "relation", "") == "=" for fact in facts) else 3  # equations cost more
        content = [(type(part).__name__, getattr(part, "name", "")) for part in walk(*formulas)]
        self.random = Random(f"{seed} {content}")

    @property
    def determined(self) -> bool:
        """Whether the facts give each symbol a value, so that nothing is left to draw."""
        known: set[str] = set()
        for _ in self._assignments:
            known.update(name for name, value in self._assignments if free(value).keys() <= known)
        return not self.functions and known >= self.domains.keys()

    def draw(self, style: Style) -> Environment:
        """Make one attempt to draw a point. Raise `Undefined` if it fails."""
        with working(POINT_BITS):
            point = self._draw_sizes(style)
            for name in self.functions:
                generic = Generic(f"{name} {self.random.random()}", positive=style.region != "anywhere")
                point[body_key(name)] = self.random.choice(POLYNOMIALS) if style.palette else generic
            for name, domain in self.domains.items():
                if not domain.size:
                    point[name] = self._draw_symbol(name, style, point)
            return self.repaired(point, style)

    def repaired(self, point: Environment, style: Style) -> Environment:
        """Return the point projected onto the facts, or raise `Infeasible`."""
        with working(POINT_BITS):
            self._assign(point, [name for name in self.domains if name not in self.sizes])
            if broken := [fact for fact in self.facts if not self._holds(fact, point)]:
                point = self._project(broken, point, style)
                if not self.admits(point):
                    raise Infeasible
            return point

    def admits(self, point: Environment) -> bool:
        with suppress(Undefined), working(POINT_BITS):
            return all(self._holds(fact, point) for fact in self.facts)
        return False

    def index_choices(self, point: Environment, most: int) -> list[dict[str, Value]]:
        """Return values for the free indices that satisfy the facts: all different, all equal and last, then any."""
        with working(POINT_BITS):
            spans = {
                name: _ends(self.program.span(domain.values, point))
                for name, domain in self.domains.items()
                if isinstance(domain.values, n.Range) and not (domain.symbol.axes or domain.size)
                if domain.values.last != n.Constant("infinity")
            }
        grid = list(islice(product(*spans.values()), 600))
        self.random.shuffle(grid)
        apart = max(grid, key=lambda choice: len(set(choice)))
        together = min(grid, key=lambda choice: (len(set(choice)), -sum(choice)))
        ordered = dict.fromkeys([apart, together, tuple(int(point[name]) for name in spans), *grid])
        choices = (dict(zip(spans, map(real, choice), strict=True)) for choice in islice(ordered, 2 * most))
        about = any(name in free(fact) for name in spans for fact in self.facts)
        return list(islice((choice for choice in choices if not about or self.admits(point.having(choice))), most))

    def _draw_symbol(self, name: str, style: Style, point: Environment) -> Value:
        domain = self.domains[name]
        if domain.values is not None:  # its range may end at another index
            ends = domain.values if isinstance(domain.values, tuple) else (domain.values.first, domain.values.last)
            for other in (other for end in ends for other in free(end) if other not in point):
                point[other] = real(1)
                point[other] = self._draw_symbol(other, style, point)
        if name in point:
            return point[name]
        draw = partial(draw_value, domain, style, self.random, self.program, point)
        if domain.symbol.axes or domain.values or not (domain.discrete or style.region == "integer"):
            return draw()
        return self.parities.choose(lambda: {name: draw()}, style.region, point)[name]

    def _draw_sizes(self, style: Style) -> Environment:
        """Draw the sizes: distinct ones where the facts allow, and more freely with each failed attempt."""
        count = len(self.sizes)
        for attempt in range(120):
            if style.size:
                drawn = [self.random.randint(max(1, style.size - 1), style.size + attempt // 6) for _ in self.sizes]
            elif attempt < 30:
                choices = max(count, self._variety) + (self.parities.points > 2) + attempt // 10
                drawn = self._distinct_sizes(choices, style)
            else:
                most = max(attempt // 6, 2 ** (attempt // 4 - 16))  # in the end large, for facts such as m + n > 100
                drawn = [self.random.randint(1, most) for _ in self.sizes]
            if style.extreme and attempt < 10 and not any(domain.symbol.axes for domain in self.domains.values()):
                drawn = [size + self.random.randrange(REACH) for size in drawn]
            self.program.budget.spend(50)
            point = Environment()
            for name, size in zip(self.sizes, drawn, strict=True):
                point[name] = self._inside_bounds(self.domains[name], size, 1 if style.size else 3)
            self._assign(point, self.sizes)
            if all(self._holds(fact, point) for fact in self._on_sizes):
                return point
        raise Infeasible

    def _inside_bounds(self, domain: SymbolDomain, size: int, smallest: int) -> Value:
        """Shift a size that was drawn from `smallest` upwards to start at its lower bound, and cap it at the upper."""
        low, high = bounds_of(domain, self.program, Environment())
        return min(real(size + max(0, domain.least - smallest, low - smallest)), high) // 1

    def _distinct_sizes(self, choices: int, style: Style) -> list[int]:
        """Draw distinct sizes. Every other call gives the last ones in opposite order, to cover M < N and M > N."""

        def draw() -> dict[str, int]:
            return dict(zip(self.sizes, self.random.sample(range(3, 3 + choices), len(self.sizes)), strict=True))

        drawn, self._mirrored = self._mirrored, []
        if not drawn:
            drawn = list(self.parities.choose(draw, style.region, {}).values())
            opposite = dict(zip(sorted(drawn), sorted(drawn, reverse=True), strict=True))
            self._mirrored = [opposite[size] for size in drawn] if len(drawn) > 1 else []
        return drawn

    def _assign(self, point: Environment, names: list[str]) -> None:
        """Set each of these symbols to the value that a fact gives it, as n = 2 or b = Aw does."""
        for name, formula in self._assignments:
            if name in names and free(formula).keys() <= point.keys():
                value = self.program.value(formula, point)
                if not self.domains[name].discrete or linear_algebra.has("integer", value):
                    point[name] = paired(point[name], value)[1].reshape(np.shape(point[name]))[()]

    def _holds(self, fact: Formula, point: Environment) -> bool:
        if isinstance(fact, n.Compare) and fact.relation == "=":
            left, right = paired(*(self.program.value(side, point) for side in (fact.left, fact.right)))
            return bool(largest(left - right) < tiny(0.8))
        return all(entries(self.program.value(fact, point)))

    def _residuals(self, fact: Formula, point: Environment, margins: list[float]) -> list[Value]:
        """Return a fact's residuals, which are zero where it holds. A violated inequality aims a margin inside."""
        zeros, positives = [], []
        match fact:
            case n.Has(subject, quality):
                value = self.program.value(subject, point)
                zeros = entries(linear_algebra.defect(quality, value))
                positives = linear_algebra.curvatures(value) if "definite" in quality else []
            case n.Compare(relation, left, right) if relation != "!=":
                one, other = paired(self.program.value(left, point), self.program.value(right, point))
                gaps = entries(other - one if "<" in relation else one - other)
                zeros, positives = (gaps, []) if relation == "=" else ([], gaps)
        return zeros + [ZERO if gap > 0 else gap - margin for gap, margin in zip(positives, cycle(margins))]

    def _project(self, broken: list[Formula], point: Environment, style: Style) -> Environment:
        """Project a point onto the facts. If possible move only the first formula's subject; the rest stay generic."""
        facts = relevant(self.facts, broken)
        names = [name for name, domain in self.domains.items() if not domain.discrete]
        names = [name for name in names if any(name in free(fact) for fact in facts)]
        if not names:
            raise Infeasible
        if self._subject in names and self._tries > 0 and not style.palette:
            self._tries -= 1
            point = self._moved([self._subject], facts, point)
            self._tries = inf
            return point
        return self._moved([self.random.choice(names)] if style.palette else names, facts, point)

    def _moved(self, names: list[str], facts: list[Formula], point: Environment) -> Environment:
        depth = self.random.choice((1, 0.1, 0.01))
        margins = [depth * self.random.random() for _ in range(101)]
        ends = pairwise(accumulate((np.size(point[name]) for name in names), initial=0))
        places = {name: (slice(*part), np.shape(point[name])) for name, part in zip(names, ends, strict=True)}

        def moved(vector: Value) -> Environment:
            return point.having({name: vector[part].reshape(shape)[()] for name, (part, shape) in places.items()})

        def residual(vector: Value) -> Value:
            self.program.budget.spend(30 + len(vector))
            there = moved(vector)
            return array([entry for fact in facts for entry in self._residuals(fact, there, margins)])

        return moved(project(residual, array([entry for name in names for entry in entries(point[name])])))


def _ends(span: range) -> list[int]:
    """The first four values and the last four."""
    return [*span[:4], *span[4:][-4:]]


def _subject(side: Formula) -> str | None:
    """Return the name x if the side is x, x_k or x², and otherwise None."""
    base = root(side.base if isinstance(side, n.Pow) else side)
    return base.name if isinstance(base, Symbol) else None


def _assignments(facts: Sequence[Formula]) -> Iterator[tuple[str, Formula]]:
    """Yield each symbol that an equation has alone on one side, with its value in the first such equation."""
    taken: set[str] = set()
    for fact in facts:
        if isinstance(fact, n.Compare) and fact.relation == "=":
            for side, value in ((fact.left, fact.right), (fact.right, fact.left)):
                if isinstance(side, Symbol) and side.name not in taken and side.name not in free(value):
                    taken.add(side.name)
                    yield side.name, value
                    break

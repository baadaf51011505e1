"""All real solutions of a system of equations, by splitting it into cases.

Nothing is dropped in silence: a case that cannot be solved comes back with its equations. Solutions outside the domain
may come back too. Small polynomial systems are solved in this process, and all else through the gateway.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice, product
from math import prod

import sympy as sp

from derive.calculus.exact import Exact, factored, inserted, is_huge, is_real
from derive.formula import nodes as n
from derive.formula.symbolic import gateway
from derive.formula.symbolic.scalars import Expr
from derive.formula.tree import reserve

MAX_CASES = 400
_QUICK_BEZOUT, _QUICK_UNKNOWNS = 16, 3  # of a system whose Gröbner basis needs no worker
_SECONDS = 5.0
_MAX_SAMPLES = 1500
_SAMPLES = [sp.Rational(k) for k in ("0", "1", "-1", "1/2", "-1/2", "2", "-2", "5", "-5", "1000", "-1000")]


@dataclass(frozen=True)
class Solution:
    """One case of a system's solutions. An unknown without a value is free, subject to the `equations`."""

    values: Mapping[Expr, Expr] = field(default_factory=dict)
    equations: tuple[Expr, ...] = ()  # each is 0
    positive: tuple[Expr, ...] = ()  # what must be above 0 for it to exist
    integers: tuple[Expr, ...] = ()  # that number a periodic family
    obstacle: str = ""  # why the equations were not solved; empty if they describe a curve that has points

    def member(self, number: Expr, value: int) -> "Solution":
        """Return the member of a periodic family at one value of one of its integers."""
        values = {unknown: own.subs(number, value) for unknown, own in self.values.items()}
        positive = tuple(gap.subs(number, value) for gap in self.positive)
        return replace(self, values=values, positive=positive, integers=tuple(k for k in self.integers if k != number))


def sample_points(symbols: Sequence[Expr]) -> Iterator[dict[Expr, Expr]]:
    grid = islice(product(_SAMPLES, repeat=len(symbols)), _MAX_SAMPLES)
    return (dict(zip(symbols, point, strict=True)) for point in grid)


class Solver:
    def __init__(self, exact: Exact, unknowns: Sequence[Expr]) -> None:
        self.exact, self.unknowns = exact, tuple(unknowns)
        self.nonzero: list[Expr] = []  # expressions in the constants that were taken not to be 0
        self._factors = cache(self._vanishing_factors)
        self._cases = 0
        self._integers: list[Expr] = []

    def solve(self, equations: Sequence[Expr], case: Solution | None = None) -> Iterator[Solution]:
        case = case or Solution()
        self._cases += 1
        equations = [self.exact.reduced(inserted(equation, case.values)) for equation in equations]
        equations = [equation for equation in equations if equation != 0]
        if not all(map(is_real, equations)):
            return  # the case lies outside the domain
        if self._cases > MAX_CASES or any(map(is_huge, equations)):
            yield replace(case, equations=tuple(equations), obstacle="they are too large")
            return
        products = sorted(map(self._factors, equations), key=lambda own: (bool(own), sum(map(sp.count_ops, own))))
        split = next((factors for factors in products if len(factors) != 1), None)
        if not products:
            yield case
        elif split is None:
            yield from self._irreducible(list(dict.fromkeys(factor for (factor,) in products)), case)
        else:
            others = [sp.Mul(*factors) for factors in products if factors is not split]
            for factor in split:
                yield from self.solve([factor, *others], case)

    def _vanishing_factors(self, equation: Expr) -> list[Expr]:
        """Return the factors of the equation's numerator that can be zero."""
        found = []
        for factor in sp.Mul.make_args(factored(sp.numer(sp.together(equation)))):
            base = factor.base if factor.is_Pow else factor
            if (sign := self.exact.sign(base)) == 0:
                return [sp.S.Zero]
            if sign is None and base.has(*self.unknowns, *self._integers):
                found.append(base)
            elif sign is None:
                self.nonzero.append(base)
        return found

    def _irreducible(self, equations: list[Expr], case: Solution) -> Iterator[Solution]:
        present = [unknown for unknown in self.unknowns if any(equation.has(unknown) for equation in equations)]
        lines = [(own, unknown) for own in equations for unknown in reversed(present) if _degree(own, unknown) == 1]
        steady = [(own, unknown) for own, unknown in lines if not _slope(own, unknown).has(*self.unknowns)]
        single = [(own, x) for own in equations for x in present if own.free_symbols & {*present} == {x}]
        try:
            if 0 in equations:
                yield from self.solve(equations, case)
            elif steady:
                yield from self._isolate(*steady[0], equations, case)
            elif (basis := self._basis(equations, present)) is not None:
                yield from self.solve(basis, case)
            elif inverted := self._inverted(equations, case):
                yield from self.solve(*inverted)
            elif single:
                equation, unknown = single[0]
                for root, extended in self._roots(equation, unknown, case):
                    yield from self._given(unknown, root, _without(equation, equations), extended)
            elif lines:
                yield from self._isolate(*lines[0], equations, case)
            else:
                yield from self._curve(equations, present, case)
        except gateway.Unsolved as error:
            yield replace(case, equations=tuple(equations), obstacle=str(error))

    def _given(self, unknown: Expr, value: Expr, equations: list[Expr], case: Solution) -> Iterator[Solution]:
        values = {other: self.exact.reduced(inserted(own, {unknown: value})) for other, own in case.values.items()}
        values[unknown] = sp.expand(value) if case.integers else self.exact.reduced(value)
        return self.solve(equations, replace(case, values=values))

    def _inverted(self, equations: list[Expr], case: Solution) -> tuple[list[Expr], Solution] | None:
        """a F(u) + b = 0 as u = F⁻¹(−b/a), if that leaves fewer exponentials and logarithms."""
        for equation in equations:
            for part in self._invertible(equation):
                level = sp.Dummy()
                line = equation.xreplace({part: level})
                if _degree(line, level) != 1 or not self.exact.sign(slope := _slope(line, level)):
                    continue
                value = -line.xreplace({level: 0}) / slope
                is_exp = isinstance(part, sp.exp)
                simpler = part.args[0] - (sp.log(value) if is_exp else sp.exp(value))
                if len(self._invertible(simpler)) < len(self._invertible(equation)):
                    positive = (*case.positive, value) if is_exp else case.positive
                    return [simpler, *_without(equation, equations)], replace(case, positive=positive)
        return None

    def _invertible(self, equation: Expr) -> list[Expr]:
        return [part for part in sp.ordered(equation.atoms(sp.exp, sp.log)) if part.has(*self.unknowns)]

    def _isolate(self, equation: Expr, unknown: Expr, equations: list[Expr], case: Solution) -> Iterator[Solution]:
        """a x + b = 0: either a = b = 0, or x = -b/a."""
        slope, rest = sp.Poly(equation, unknown).all_coeffs()
        others = _without(equation, equations)
        yield from self.solve([slope, rest, *others] if slope.has(*self.unknowns) else [slope], case)
        yield from self._given(unknown, -rest / slope, others, case)

    def _basis(self, equations: list[Expr], present: list[Expr]) -> list[Expr] | None:
        """Return the lex Gröbner basis, a triangular system; None if the system is not polynomial or is one already."""
        if len(equations) < 2 or not present or not all(own.is_polynomial() for own in equations):
            return None
        if any(not sp.Poly(own, *own.free_symbols).domain.is_Numerical for own in equations):
            return None
        constants = sp.Tuple(*equations).free_symbols - {*present}
        bezout = prod(sp.total_degree(own, *present) for own in equations)
        quick = bezout <= _QUICK_BEZOUT and len(present) + len(constants) <= _QUICK_UNKNOWNS
        order = [*reversed(present), *sorted(constants, key=str)]
        basis = _groebner(equations, order) if quick else gateway.attempt(_groebner, equations, order, seconds=_SECONDS)
        if {sp.Poly(own, *order).monic() for own in basis} == {sp.Poly(own, *order).monic() for own in equations}:
            return None
        return basis

    def _roots(self, equation: Expr, unknown: Expr, case: Solution) -> list[tuple[Expr, Solution]]:
        if _degree(equation, unknown) is None:
            found = gateway.attempt(sp.solveset, equation, unknown, sp.S.Reals, seconds=_SECONDS)
            return list(self._members(found, case))
        poly = sp.Poly(equation, unknown)
        leading, *middle, last = poly.all_coeffs()
        if poly.degree() == 2 or not any(middle):
            if self.exact.sign(leading) is None:
                self.nonzero.append(leading)
            centre = -middle[0] / (2 * leading)
            return self._radicals(centre, self.exact.reduced(centre**2 - last / leading), poly.degree(), case)
        if not (poly.domain.is_ZZ or poly.domain.is_QQ):
            raise gateway.Unsolved(f"there is no formula for this polynomial of degree {poly.degree()}")
        if not any(middle[::2]) and poly.degree() == 4:
            squares = self._roots(leading * unknown**2 + middle[1] * unknown + last, unknown, case)
            return [root for square, _ in squares for root in self._radicals(sp.S.Zero, square, 2, case)]
        return [(self.exact.root(poly, root), case) for root in poly.real_roots()]

    def _radicals(self, centre: Expr, power: Expr, degree: int, case: Solution) -> list[tuple[Expr, Solution]]:
        """The real x with (x - centre)^degree = power."""
        sign = self.exact.sign(power)
        if sign == 0:
            return [(centre, case)]
        if sign is None:
            self.nonzero.append(power)
        roots = []
        for side in (sign,) if sign else (1, -1):
            size = sp.root(side * power, degree)
            own = case if sign else replace(case, positive=(*case.positive, side * power))
            if degree % 2:
                roots.append((centre + side * size, own))
            elif side > 0:
                roots += [(centre - size, own), (centre + size, own)]
        return roots

    def _members(self, found: Expr, case: Solution) -> Iterator[tuple[Expr, Solution]]:
        match found:
            case sp.Union():
                for part in found.args:
                    yield from self._members(part, case)
            case sp.ImageSet(base_sets=(sp.S.Integers,)):
                if len(self._integers) == len(case.integers):
                    self._integers.append(self._integer())
                number = self._integers[len(case.integers)]
                yield found.lamda(number), replace(case, integers=(*case.integers, number))
            case _ if found.is_empty or (isinstance(found, sp.FiniteSet) and not found.has(sp.LambertW)):
                yield from ((root, case) for root in found)
            case _:
                raise gateway.Unsolved("no closed form was found")

    def _integer(self) -> Expr:
        letter = reserve(self.exact.taken, "kmnl")
        self.exact.formulas[symbol := sp.Symbol(letter.name, integer=True)] = letter
        return symbol

    def _curve(self, equations: list[Expr], present: list[Expr], case: Solution) -> Iterator[Solution]:
        """Solve what is left: a sum of squares vanishes termwise; a polynomial of both signs has a curve of zeros."""
        for equation in equations:
            terms = sp.Add.make_args(equation)
            relations: tuple[n.Relation, ...] = (">=", "<=")
            if len(terms) > 1 and any(all(self.exact.holds(term, own) for term in terms) for own in relations):
                yield from self.solve([*terms, *_without(equation, equations)], case)
                return
        equation, *others = equations
        signs = (sp.sign(equation.xreplace(point)) for point in sample_points(present))
        if others or not equation.is_polynomial(*present) or not {-1, 1} <= set(signs):
            raise gateway.Unsolved("no closed form was found")
        yield replace(case, equations=tuple(equations))


def _without(equation: Expr, equations: list[Expr]) -> list[Expr]:
    return [other for other in equations if other != equation]


def _groebner(equations: list[Expr], order: list[Expr]) -> list[Expr]:
    return list(sp.groebner(equations, *order, order="lex").exprs)


def _degree(equation: Expr, unknown: Expr) -> int | None:
    return int(sp.degree(equation, unknown)) if equation != 0 and equation.is_polynomial(unknown) else None


def _slope(equation: Expr, unknown: Expr) -> Expr:
    return sp.Poly(equation, unknown).LC()

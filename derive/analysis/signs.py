"""Signs and bounds of formulas under facts.

Every answer speaks of the points where the facts hold and the formula is defined, and of each entry of an array.
True is a proof; False means only that none was found.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from math import e, floor, inf, pi
from operator import add, mul, or_

import sympy as sp

from derive.algebra.arithmetic import extent, replaced, scalar_parts, unfolded
from derive.algebra.tidy import tidy
from derive.analysis import semidefinite
from derive.analysis.exponentials import exponential_sign
from derive.analysis.factoring import Polynomial, factors, polynomial_sign
from derive.analysis.facts import Facts
from derive.analysis.intervals import NONNEGATIVE, POSITIVE, REALS, SIDES, Interval, around, point
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.entries import component
from derive.formula.functions import FUNCTIONS, PI, Elementary
from derive.formula.linear_combination import linear
from derive.formula.nodes import ONE, ZERO, Formula
from derive.formula.objective import Objective
from derive.formula.symbolic import Algebra
from derive.formula.tree import children, free, fresh, names, root, unfold, walk

_CONSTANTS = {"pi": around(pi), "e": around(e), "infinity": POSITIVE}
MAX_EXTENT = 20_000  # nodes of a formula on which algebra is tried
MAX_VALUES = 5  # of a label whose values are tried in turn
_FAR_ANGLE = 10**6

_SOME = Interval.closed(1, inf)

Constraint = tuple[dict[Formula, Fraction], Interval]  # a linear combination, and where it lies


class Signs:
    """What a set of facts says about signs: Signs(facts).holds(Compare(">", formula, ZERO))."""

    def __init__(self, facts: Iterable[Formula] = ()) -> None:
        self.facts = Facts(facts)
        self._intervals: dict[Formula, Interval] = {}
        self._factored: dict[Formula, tuple[Formula, Interval]] = {}

    @staticmethod
    def about(objective: Objective) -> Signs:
        """Return the signs under the facts of a loss, with each of its sizes taken to be at least 1."""
        return Signs((*objective.facts, *(n.Compare(">=", size, ONE) for size in objective.sizes.values())))

    def assuming(self, *facts: Formula) -> Signs:
        return Signs((*self.facts, *facts)) if facts else self

    def holds(self, condition: Formula) -> bool:
        """Whether the condition is proved to hold."""
        match condition:
            case _ if condition in self.facts:
                return True
            case n.Compare(relation, left, right):
                return self.is_always(left if right == ZERO else left - right, relation)
            case n.Logic(connective, operands):
                return (all if connective == "and" else any)(map(self.holds, operands))
            case n.Has(subject, "positive definite" | "positive semidefinite" as quality):
                return semidefinite.is_semidefinite(subject, self, strictly=quality == "positive definite")
            case n.Has(subject, "symmetric"):
                return semidefinite.is_symmetric(subject, self.facts)
            case n.Has(subject, quality):
                return self.facts.has(subject, quality)
        return False

    def is_always(self, formula: Formula, relation: n.Relation) -> bool:
        """Whether the formula stands in this relation to 0."""
        if self.interval(formula).is_always(relation):
            return True
        if relation == "!=" and self._is_nonzero(formula):
            return True
        if relation == ">" and self.interval(formula).is_always(">=") and self._is_nonzero(formula):
            return True
        if extent(formula) > MAX_EXTENT:
            return False
        if self.factored(formula)[1].is_always(relation):
            return True
        label, values = self.label(formula := unfolded(formula))
        return bool(values) and all(self.is_always(tidy(replaced(formula, {label: v})), relation) for v in values)

    def interval(self, formula: Formula) -> Interval:
        """Bound the formula by interval arithmetic on its parts and by the facts, without factoring."""
        if formula not in self._intervals:
            self._intervals[formula] = self._from_parts(formula)  # stored at once, since a fact may lead back here
            for bounds in self._from_facts(formula):
                if not (narrowed := self._intervals[formula] & bounds).is_empty:
                    self._intervals[formula] = narrowed
        return self._intervals[formula]

    def factored(self, formula: Formula) -> tuple[Formula, Interval]:
        """Return the formula in irreducible factors and the bounds that they give. A long one stays as it is."""
        if formula not in self._factored:
            try:
                self._factored[formula] = self._factor(formula)
            except DeriveError:
                self._factored[formula] = formula, REALS
        return self._factored[formula]

    def label(self, formula: Formula) -> tuple[Formula, tuple[Formula, ...]]:
        """Return a scalar part that a fact restricts to a few numbers, and those numbers, or else no numbers."""
        for subject, values in self.facts.listed.items():
            if len(values) <= MAX_VALUES and not any(map(free, values)):
                for part in scalar_parts(formula):
                    if not part.shape and subject in (part, root(part)):
                        return part, values
        return formula, ()

    def about_entry(self, entry: Formula) -> list[Formula]:
        """Return the facts that compare the entry's array with other arrays, restated for this entry.

        Those that bring in a shifted index are left out, since following them would never end.
        """
        if not isinstance(entry, n.Entry) or entry.shape:
            return []
        indices = [index for index in entry.indices if index]
        facts = (component(fact, indices) for fact in self._between_arrays.get(entry.base, ()))
        return [fact for fact in facts if not _computed_indices(fact) - {*indices}]

    @cached_property
    def _between_arrays(self) -> dict[Formula, list[Formula]]:
        """The comparisons of several arrays, under each array that they mention."""
        found: dict[Formula, list[Formula]] = defaultdict(list)
        for fact in self.facts:
            if isinstance(fact, n.Compare):
                arrays = [term for term in linear(fact.left - fact.right) if term.shape]
                for array in arrays if len(arrays) > 1 else ():
                    found[array].append(fact)
        return found

    def _factor(self, formula: Formula) -> tuple[Formula, Interval]:
        algebra = Algebra(opaque=lambda part: isinstance(part, n.Cases | n.Indicator | n.Delta))
        found = factors(algebra.write(unfolded(formula)))
        ranges = [self.interval(algebra.read(symbol)) for symbol in found[0][0].ring.symbols]
        bounds, written = point(1), []
        for factor, power in found:
            size = self._bound_factor(factor, algebra.read(factor.as_expr()), ranges)
            bounds *= size**power
            if size.is_always("<=") and not factor.is_ground:
                written += [(-factor).as_expr() ** power, (-1) ** (power % 2)]
            else:
                written.append(factor.as_expr() ** power)
        return algebra.read(sp.Mul(*written)), bounds

    def _bound_factor(self, factor: Polynomial, formula: Formula, ranges: Sequence[Interval]) -> Interval:
        """Bound one irreducible factor. Each method is tried only if the cheaper ones leave the sign open."""
        size = self.interval(formula)
        if size.is_always("!=") or factor.is_ground:
            return size
        vanishing = [(factor.ring.gens[k], 0) for k, span in enumerate(ranges) if span == point(0)]
        size &= polynomial_sign(factor.subs(vanishing), ranges)
        if size.is_always(">=") or size.is_always("<="):
            return size
        return size & exponential_sign(factor, ranges) & self._above_bounds(formula)

    def _above_bounds(self, formula: Formula) -> Interval:
        """Bound the formula after writing a function that has a stated lower bound as that bound plus a slack."""
        for fact in self.facts:
            match fact:
                case n.Compare(">" | ">=" as relation, n.Call() as part, low) if part in scalar_parts(formula):
                    excess = fresh(names(formula, *self.facts))
                    others = Signs(other for other in self.facts if other != fact)
                    shifted = replaced(formula, {part: low + excess})
                    return others.assuming(n.Compare(relation, excess, ZERO)).factored(shifted)[1]
        return REALS

    def _is_nonzero(self, formula: Formula) -> bool:
        match formula:
            case n.Mul(parts):
                return all(self.is_always(part, "!=") for part in parts)
            case n.Neg(part) | n.Div(part, _) | n.Pow(part, _) | n.Call("abs" | "sqrt", (part,)):
                return self.is_always(part, "!=")
        return any(n.Compare("!=", subject, ZERO) in self.facts for subject in (formula, root(formula)))

    @cached_property
    def _constraints(self) -> list[Constraint]:
        """The facts as bounds on linear combinations, those with the fewest terms first."""
        found = [constraint for fact in self.facts for constraint in _constraints_of(fact)]
        return sorted(found, key=lambda constraint: len(constraint[0].keys() - {ONE}))

    def _from_facts(self, formula: Formula) -> Iterator[Interval]:
        """Yield a bound for each fact that shares a term: subtract the multiple that cancels it, and bound the rest."""
        own = linear(formula) if self._constraints else {}
        entrywise = [
            constraint for term in own for fact in self.about_entry(term) for constraint in _constraints_of(fact)
        ]
        for combination, bounds in self._constraints + entrywise:
            shared = next((term for term in combination if term in own and term != ONE), None)
            if shared is not None:
                scale = own[shared] / combination[shared]
                rest = {term: own.get(term, 0) - scale * combination.get(term, 0) for term in own | combination}
                sizes = (point(count) * self.interval(term) for term, count in rest.items() if count)
                yield reduce(add, sizes, point(scale) * bounds)

    def _from_parts(self, formula: Formula) -> Interval:
        bound = self.interval
        match formula:
            case n.Number(value):
                return point(value)
            case n.Constant(name):
                return _CONSTANTS[name]
            case n.Add(terms):
                return reduce(add, map(bound, terms))
            case n.Neg(operand):
                return -bound(operand)
            case n.Mul(parts):
                return reduce(mul, (bound(part) ** parts.count(part) for part in dict.fromkeys(parts)))
            case n.Div(numerator, denominator):
                return bound(numerator) * bound(denominator).reciprocal()
            case n.Pow(base, exponent):
                return _power(bound(base), bound(exponent))
            case n.Call("sin" | "cos" as name, (angle,)):
                return self._sine(angle if name == "sin" else angle + PI / 2)
            case n.Call(name, arguments):
                return self._call(FUNCTIONS[name], arguments)
            case n.Apply() if unfold(formula) is not formula:
                return bound(unfold(formula))
            case n.Entry(base, indices):
                on_diagonal = len(indices) == 2 and indices[0] is not None and indices[0] == indices[1]
                return bound(base) & (semidefinite.eigenvalue_sign(base, self) if on_diagonal else REALS)
            case n.Named(_, part) | n.Transpose(part) | n.Filled(part):
                return bound(part)
            case n.Binder():
                return self._over_range(formula)
            case n.Cases() | n.Grid():
                return reduce(or_, map(bound, formula.values if isinstance(formula, n.Cases) else children(formula)))
            case n.Indicator() | n.Delta() | n.Identity():
                return Interval.closed(0, 1)
            case n.Diag(operand):
                return bound(operand) | point(0)
            case n.Norm():
                return NONNEGATIVE
            case n.Det(operand):
                return semidefinite.eigenvalue_sign(operand, self)
            case n.Dot() | n.MatMul() | n.Trace():
                entries = reduce(mul, map(bound, children(formula))) * _SOME
                return entries & NONNEGATIVE if semidefinite.is_nonnegative_form(formula, self) else entries
        return REALS

    def _call(self, function: Elementary, arguments: tuple[Formula, ...]) -> Interval:
        """Bound a function by its record or, if it has kinks or poles, by its expansion in other functions."""
        match function.name, [*map(self.interval, arguments)]:
            case "abs", [operand]:
                return abs(operand)
            case "max", [first, second]:
                return _maximum(first, second)
            case "min", [first, second]:
                return -_maximum(-first, -second)
        if function.expansion and (function.kink or not function.continuous):
            return self.interval(function.expansion(*arguments))
        return self.interval(arguments[0]).through(function) & (POSITIVE if function.positive else REALS)

    def _sine(self, angle: Formula) -> Interval:
        """Bound sin(angle), which has one sign from kπ to (k + 1)π.

        The angle is compared with those ends symbolically, since rounded bounds cannot show that it stops at one.
        """
        values, span = Interval.closed(-1, 1), self.interval(angle)
        if span.low < -_FAR_ANGLE or span.high > _FAR_ANGLE:
            return values
        k = floor((span.low + span.high) / 2 / pi)
        margins = self.interval(angle - k * PI) | self.interval((k + 1) * PI - angle)
        if not margins.is_always(">="):
            return values
        return values & point(-1 if k % 2 else 1) * (POSITIVE if margins.is_always(">") else NONNEGATIVE)

    def _over_range(self, binder: n.Binder) -> Interval:
        body = self.assuming(*index_facts(binder, binder.body)).interval(binder.body)
        filled = binder.where is None and self.interval(binder.range.last - binder.range.first).is_always(">=")
        match binder:
            case n.Sum():
                return body * (_SOME if filled else NONNEGATIVE)
            case n.Product():
                return POSITIVE if body.is_always(">") else NONNEGATIVE if body.is_always(">=") else REALS
        return body


def _constraints_of(fact: Formula) -> list[Constraint]:
    match fact:
        case n.Compare(relation, left, right) if relation != "!=":
            return [(linear(left - right), SIDES[relation])]
        case n.Member(subject, n.Range(first, last)):
            return [(linear(subject - first), NONNEGATIVE), (linear(last - subject), NONNEGATIVE)]
        case n.Member(subject, tuple(values)):
            return [(linear(subject), reduce(or_, map(Signs().interval, values)))]
    return []


def _computed_indices(formula: Formula) -> set[Formula]:
    indices = (index for part in walk(formula) if isinstance(part, n.Entry) for index in part.indices)
    return {index for index in indices if index and not isinstance(index, n.Symbol | n.Number)}


def index_facts(binder: n.Binder, body: Formula) -> tuple[Formula, ...]:
    """Return the range of the index as a fact, if the body uses the index as a number and not only as a subscript."""

    def counts(part: Formula) -> bool:
        parts = (part.base,) if isinstance(part, n.Entry) else children(part)
        return part == binder.index or (binder.index.name in free(part) and any(map(counts, parts)))

    return (n.Member(binder.index, binder.range),) if counts(body) else ()


def _power(base: Interval, exponent: Interval) -> Interval:
    if exponent.low == exponent.high and exponent.low % 1 == 0:
        return base ** int(exponent.low)
    if not base.is_always(">=") and exponent.low != exponent.high:
        return REALS
    values = (exponent * base.through(FUNCTIONS["log"])).through(FUNCTIONS["exp"])
    if base.is_always(">") or exponent.is_always("<"):
        return values
    return values | point(0) | point(0 if exponent.is_always(">") else 1)


def _maximum(first: Interval, second: Interval) -> Interval:
    return (first | second) & (first + NONNEGATIVE) & (second + NONNEGATIVE)

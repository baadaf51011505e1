"""A scalar formula as a polynomial.

A part that is always evaluated teaches what its being defined implies: a denominator is not 0, the argument of a
logarithm is positive, a subscript lies in its axis. A part under a condition teaches nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from derive.algebra.normal import bounds, determinants, elementary, sums
from derive.algebra.normal.elementary import positive, power, zero
from derive.algebra.normal.identities import determinant_by_parts, inverse_by_parts, is_square
from derive.algebra.normal.polynomials import ONE, ZERO, Atom, NoProof, Poly, added, constant, multiplied, spend, work
from derive.algebra.normal.quotients import factorise, has_switch
from derive.algebra.normal.substitution import Leaves, applied, binder, entry, new_leaf
from derive.formula import nodes as n
from derive.formula.entries import component, written_out
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Formula
from derive.formula.tree import free, substitute, unfold, walk

_OF_POLY: dict[str, Callable[[Poly], Poly]] = {
    "exp": elementary.exp,
    "log": elementary.log,
    "abs": elementary.absolute,
    "sign": elementary.sign,
    "gamma": elementary.gamma,
    "cos": lambda angle: elementary.cos_and_sin(angle)[0],
    "sin": lambda angle: elementary.cos_and_sin(angle)[1],
}
_ODD = ("erf", "arcsin", "arctan")
_TRUTH: dict[n.Relation, Callable[[Poly], Poly]] = {
    "=": zero,
    "!=": lambda gap: 1 - zero(gap),
    ">": positive,
    "<": lambda gap: positive(-gap),
    ">=": lambda gap: 1 - positive(-gap),
    "<=": lambda gap: 1 - positive(gap),
}


@dataclass(frozen=True)
class BoundValues:
    """The scope of a translation: the values of the bound names, and whether it stands under a condition."""

    values: Mapping[str, Poly] = field(default_factory=dict)
    indices: Leaves = ()  # those in force, outermost first
    guarded: bool = False

    def poly(self, formula: Formula) -> Poly:
        """Translate a scalar formula to its normal form. A condition becomes 1 where it holds, else 0."""
        memory = work().memory
        key = (formula, self.guarded, *[self.values.get(name) for name in free(formula)])
        if key not in memory:
            spend(1)
            opened = written_out(formula)
            memory[key] = self._arithmetic(formula) if opened is formula else self.poly(opened)
        return memory[key]  # type: ignore[no-any-return]

    def running(self, axis: n.Range) -> tuple["BoundValues", Atom]:
        """Return the scope with a new index over the axis, and that index.

        Indices over one range are numbered by depth, so what is learned on one side of a claim applies to the other.
        """
        ends = self._end(axis.first), self._end(axis.last)
        index = Atom("index", *ends, f"#{sum(other.args[:2] == ends for other in self.indices)}")
        filled = bounds.at_least(ends[1], ends[0])
        return replace(self, indices=(*self.indices, index), guarded=self.guarded or not filled), index

    def spread(self, shape: n.Shape) -> tuple["BoundValues", Leaves, tuple[n.Symbol, ...]]:
        """Return the scope with a new index for each axis, those indices, and the symbols that stand for them."""
        scope, symbols = self, []
        for axis in shape:
            scope, index = scope.running(axis)
            symbols.append(n.Symbol(f"#{len(scope.indices)}"))
            scope = scope.having({symbols[-1].name: index.poly})
        return scope, scope.indices[len(self.indices) :], tuple(symbols)

    def having(self, values: Mapping[str, Poly]) -> "BoundValues":
        return replace(self, values={**self.values, **values})

    def _arithmetic(self, formula: Formula) -> Poly:
        match formula:
            case n.Number(value):
                return constant(value)
            case n.Constant("pi"):
                return Atom("symbol", elementary.PI).poly
            case n.Constant("e"):
                return elementary.exp(ONE)
            case n.Symbol(name):
                return self.values[name] if name in self.values else Atom("symbol", name).poly
            case n.Add(terms):
                return added(map(self.poly, terms))
            case n.Neg(operand):
                return -self.poly(operand)
            case n.Mul(factors):
                return multiplied(map(self.poly, factors))
            case n.Div(numerator, denominator):
                return self.poly(numerator) * self._power(denominator, -ONE)
            case n.Pow(base, exponent):
                return self._power(base, self.poly(exponent))
            case n.Call("abs" | "sign" as name, (argument,)):
                return self._call(name, self._signed(argument))
            case n.Call(name, arguments) if expansion := FUNCTIONS[name].expansion:
                return self.poly(expansion(*arguments))
            case n.Call(name, arguments):
                return self._call(name, *map(self.poly, arguments))
        return self._logic(formula)

    def _signed(self, formula: Formula) -> Poly:
        """Translate a formula whose sign matters, and note it, so that the analysis can be asked for that sign."""
        value = self.poly(formula)
        if not self.guarded:
            work().sign_queries[value] = formula, frozenset(self.values)
        return value

    def _power(self, base: Formula, exponent: Poly) -> Poly:
        if isinstance(exponent.number, int) and exponent.number < 0:  # factors as written need no factoring
            match base:
                case n.Mul(factors):
                    return multiplied(self._power(factor, exponent) for factor in factors)
                case n.Pow(inner, n.Number(times)) if times.denominator == 1 and times > 0:
                    return self._power(inner, exponent * times)
        value = self.poly(base)
        if (number := exponent.number) is not None:
            real = bounds.NONNEGATIVE if number.denominator % 2 == 0 else bounds.ANY
            self._require(value, real & bounds.NONZERO if number < 0 else real)
        return power(value, exponent)

    def _call(self, name: str, *arguments: Poly) -> Poly:
        if name == "log":
            self._require(arguments[0], bounds.POSITIVE)
        if name in _OF_POLY:
            return _OF_POLY[name](*arguments)
        return elementary.odd(name, *arguments) if name in _ODD else Atom("call", name, arguments).poly

    def _require(self, value: Poly, possible: bounds.SignSet) -> None:
        """Record the signs that the value must have for the formula to be defined, and what follows for its factors."""
        if self.guarded or possible == bounds.ANY or value.number is not None:
            return
        bounds.learn(value, possible)
        scale, factors = factorise(value)
        for factor, times in factors:
            if times < 0 or 0 not in possible:
                bounds.learn(factor, bounds.NONZERO)
        unsure = [
            (f, times) for f, times in factors if bounds.signs(f) != bounds.POSITIVE and (times % 2 or 0 in possible)
        ]
        if len(unsure) == 1 and unsure[0][1] % 2:
            bounds.learn(unsure[0][0] * scale, possible)

    def _logic(self, formula: Formula) -> Poly:
        match formula:
            case n.Delta(left, right):
                return zero(self.poly(left - right))
            case n.Compare(relation, left, right):
                return _TRUTH[relation](self._signed(left - right))
            case n.Indicator(condition):
                return self.poly(condition)
            case n.Logic("and", operands):
                return multiplied(map(self._conditional, operands))
            case n.Logic("or", operands):
                return 1 - multiplied(1 - self._conditional(operand) for operand in operands)
            case n.Member(subject, n.Range(first, last)):
                return sums.member(*map(self.poly, (subject, first, last)))
            case n.Member(subject, tuple(values)):
                return 1 - multiplied(1 - self.poly(n.Delta(subject, value)) for value in values)
            case n.Cases(values, conditions):
                result, left_over = ZERO, ONE
                for value, truth in zip(values, [*map(self._conditional, conditions), ONE], strict=False):
                    if chosen := left_over * truth:
                        result, left_over = result + chosen * self._conditional(value), left_over - chosen
                return result
        return self._structure(formula)

    def _conditional(self, formula: Formula) -> Poly:
        """Translate a part that counts only under a condition. Give up if it may be undefined on a whole region."""
        value = replace(self, guarded=True).poly(formula)
        parts = {part for atom in value.atoms for part in (atom, *atom.inside)}
        if any(part.kind in ("over", "log") and has_switch(part.args[0]) for part in parts):
            raise NoProof
        return value

    def _structure(self, formula: Formula) -> Poly:
        if (opened := unfold(formula)) is not formula:
            return self.poly(opened)
        match formula:
            case n.Entry(base, indices):
                return self._entry(base, tuple(filter(None, indices)))
            case n.Apply() | n.Opaque():
                return self._entry(formula, ())
            case n.Binder():
                return self._fold(formula)
            case n.Det(matrix):
                simpler = determinant_by_parts(matrix)
                return self.poly(simpler) if simpler else determinants.determinant(*self._square(matrix))
            case n.At(body, variables, values) if not any(map(_resists_substitution, walk(body))):
                return self.poly(substitute(body, dict(zip([own.name for own in variables], values, strict=True))))
            case n.Expectation(body, over):
                leaves = {name: new_leaf("random", name) for name in sorted(symbol.name for symbol in over)}
                return self._linear("mean", leaves, body)
            case n.Integral(body, variable, lower, upper):
                ends = self._end(lower), self._end(upper)
                return self._linear("integral", {variable.name: new_leaf("variable")}, body, *ends)
            case n.Limit(body, variable, point, side):
                ends = self._end(point), constant(("-", "", "+").index(side))
                return self._linear("limit", {variable.name: new_leaf("variable")}, body, *ends)
            case n.Derivative() | n.At():
                return Atom("call", repr(formula), tuple(map(self._arithmetic, free(formula).values()))).poly
        raise NoProof

    def _end(self, formula: Formula) -> Poly:
        match formula:
            case n.Constant("infinity"):
                return Atom("infinity").poly
            case n.Neg(operand):
                return -self._end(operand)
        return self.poly(formula)

    def _linear(self, kind: str, leaves: Mapping[str, Atom], body: Formula, *ends: Poly) -> Poly:
        inner = self.having({name: leaf.poly for name, leaf in leaves.items()})
        return sums.linear(kind, tuple(leaves.values()), inner._conditional(body), *ends)

    def _fold(self, formula: n.Binder) -> Poly:
        if (formula.index.name, "size") in work().qualities:  # an index would capture the size in a shape
            raise NoProof
        scope, index = self.running(formula.range)
        listed = sums.written_out(*index.args[:2]) if isinstance(formula, n.Sum | n.Product) else None

        def term(inner: BoundValues, value: Poly, neutral: int) -> Poly:
            inner = inner.having({formula.index.name: value})
            if not formula.where:
                return inner.poly(formula.body)
            truth = inner.poly(formula.where)
            return (truth * (inner._conditional(formula.body) - neutral) if truth else ZERO) + neutral

        match formula:
            case n.Sum() if listed is not None:
                return added(term(self, value, 0) for value in listed)
            case n.Sum():
                return sums.summation((index,), term(scope, index.poly, 0))
            case n.Product():
                return sums.product((index,), term(scope, index.poly, 1))
        side = 1 if isinstance(formula, n.Maximum) else -1
        truth = scope.having({formula.index.name: index.poly}).poly(formula.where or n.ONE)
        return binder("maximum", (index,), term(scope, index.poly, 0) * side, truth) * side

    def _entry(self, base: Formula, indices: tuple[Formula, ...]) -> Poly:
        place = tuple(map(self.poly, indices))
        for subscript, axis in zip(place, base.shape, strict=True):
            self._locate(subscript, axis)
        match base:
            case n.Symbol(name):
                return entry(name, self._arithmetic(base), place)
            case n.Inverse(matrix):
                if simpler := inverse_by_parts(matrix):
                    return self.poly(component(simpler, indices))
                return determinants.inverse(*self._square(matrix), *place)
            case n.Opaque(name, arguments):
                return applied(f"matrix {name}", tuple(map(self._whole, arguments)), place, ())
            case n.Apply(n.Function(body=None) as function, arguments, partials):
                supply = iter(place[len(function.shape) :])
                slots = [(k, tuple(next(supply) for _ in function.parameters[k].shape)) for k in partials]
                return applied(function.name, tuple(map(self._whole, arguments)), place[: len(function.shape)], slots)
        if (opened := unfold(base)) is base:
            raise NoProof
        return self.poly(component(opened, indices))

    def _locate(self, subscript: Poly, axis: n.Range) -> None:
        """Record that a symbol used as a subscript is an integer within the axis."""
        atom = subscript.atom
        if atom and atom.name and not self.guarded and (atom.name, "size") not in work().qualities:
            work().integers.add(atom)
            for side, end in ((bounds.LOWER, axis.first), (bounds.UPPER, axis.last)):
                work().limits.setdefault((atom, side), (self.poly(end), False))

    def _whole(self, formula: Formula) -> Poly:
        scope, indices, symbols = self.spread(formula.shape)
        body = scope.poly(component(formula, symbols))
        return binder("array", indices, body) if indices else body

    def _square(self, matrix: Formula) -> tuple[Leaves, Poly]:
        if not is_square(matrix):
            raise NoProof
        scope, indices, symbols = self.spread(matrix.shape)
        return indices, scope.poly(component(matrix, symbols))


def _resists_substitution(part: Formula) -> bool:
    return isinstance(part, n.Derivative | n.Expectation)

"""One entry of a formula as a scalar term. Sums are contracted on the way, so a term reads only whole arrays."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial

import sympy as sp

from derive.calculus.differentiate import work_out
from derive.codegen.lowering import stable
from derive.codegen.lowering.broadcasting import array, buffer_of, dense, store
from derive.codegen.lowering.contraction import inverse, reduce, total
from derive.codegen.lowering.terms import (
    Buffer,
    Label,
    Term,
    choose,
    entry,
    equal,
    is_covered,
    labels_of,
    mask,
    masked,
    operation,
    ordered,
)
from derive.errors import DeriveError, LimitError
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Formula, Range
from derive.formula.shapes import as_matrix
from derive.formula.tree import free

Positions = Sequence[Term]
BoundEntries = Mapping[str, Callable[[Positions], Term]]  # the entries of each bound symbol

MOST_BITS = 100_000  # of a power of two literal numbers
MOST_TERMS = 10**8
_CONSTANTS = {"pi": sp.pi, "e": sp.E, "infinity": sp.oo}
_RELATIONS = {"=": equal, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
_REDUCTIONS = {n.Product: ("prod", sp.S.One), n.Maximum: ("max", -sp.oo), n.Minimum: ("min", sp.oo)}
_SLOTS = sp.symbols("slot:2", real=True)
slogdet = operation("slogdet")


class Entries:
    """Lowers formulas over the given inputs. `offsets` holds what to add to a label that counts from 0."""

    def __init__(self, inputs: Mapping[str, Term], offsets: Mapping[str, Formula], rows: Collection[str]) -> None:
        self.inputs, self.offsets, self.rows = inputs, offsets, rows
        self.names: dict[Term, str] = {}  # the author's name for an array expression
        self._definitions: dict[Formula, tuple[list[Label], Term]] = {}

    def whole(self, formula: Formula) -> Term:
        """The array expression for the formula."""
        axes = self._labels(formula.shape, {})
        return array(self.at(formula, axes, {}), axes)

    def at(self, formula: Formula, positions: Positions, scope: BoundEntries) -> Term:
        """The entry at the positions. A scalar has the same value at all. Here stand the nodes that act entrywise."""
        positions = positions if formula.shape else ()
        same = partial(self.at, positions=positions, scope=scope)
        match formula:
            case n.Number(value):
                return sp.Rational(value.numerator, value.denominator)
            case n.Constant(name):
                return _CONSTANTS[name]
            case n.Symbol(name):
                return scope[name](positions) if name in scope else self._input(formula, positions)
            case n.Named(body=body):
                return same(body) if scope.keys() & free(body) else self._defined(formula, positions)
            case n.Add(terms):
                return stable.add(map(same, terms))
            case n.Neg(operand):
                return -same(operand)
            case n.Mul(factors):
                return stable.multiply(map(same, factors))
            case n.Div(numerator, denominator):
                return stable.multiply([same(numerator), stable.power(same(denominator), -sp.S.One)])
            case n.Pow(base, exponent):
                return _power(same(base), same(exponent))
            case n.Call(name, arguments):
                return stable.apply(_template(name), dict(zip(_SLOTS, map(same, arguments), strict=False)))
            case n.Compare(relation, left, right):
                return _RELATIONS[relation](same(left), same(right))
            case n.Logic(connective, operands):
                return (sp.And if connective == "and" else sp.Or)(*map(same, operands))
            case n.Member(subject, Range(first, last)):
                value = same(subject)
                return sp.And(same(first) <= value, value <= same(last), sp.Eq(value, sp.floor(value)))
            case n.Member(subject, tuple(values)):
                return sp.Or(*(sp.Eq(same(subject), same(value)) for value in values))
            case n.Indicator(condition):
                return masked(same(condition))
            case n.Delta(left, right):
                return masked(equal(same(left), same(right)))
            case n.Cases(values, conditions):
                result = same(values[-1]) if len(values) > len(conditions) else operation("undefined")()
                for value, condition in reversed(list(zip(values, conditions, strict=False))):
                    result = choose(same(condition), same(value), result)
                return result
            case n.Filled(value):
                return same(value)
        return self._indexed(formula, positions, scope)

    def _indexed(self, formula: Formula, positions: Positions, scope: BoundEntries) -> Term:
        """The nodes that index an array or bind a symbol."""
        match formula:
            case n.Entry(base, indices):
                rest = iter(positions)
                chosen = [
                    next(rest) if index is None else self.at(index, (), scope) - self.at(axis.first, (), scope)
                    for index, axis in zip(indices, base.shape, strict=False)
                ]
                return self.at(base, [*chosen, *rest], scope)
            case n.Array(body, index, axis):
                value = positions[0] + self.at(axis.first, (), scope)
                return self.at(body, positions[1:], {**scope, index.name: lambda _: value})
            case n.Sum():
                labels, body, condition = self._opened(formula, positions, scope)
                return total(masked(condition) * body, labels)
            case n.Binder():
                labels, body, condition = self._opened(formula, positions, scope)
                name, neutral = _REDUCTIONS[type(formula)]
                return reduce(name, choose(condition, body, neutral), labels)
            case n.Apply(n.Function(body=Formula())):
                return self._applied(formula, positions, scope)
            case n.At(body, variables, values):
                pairs = zip(variables, values, strict=True)
                bound = {variable.name: partial(self.at, value, scope=scope) for variable, value in pairs}
                return self.at(body, positions, {**scope, **bound})
            case n.Derivative():
                if steps := work_out(formula):
                    return self.at(steps[-1].formula, positions, scope)
        return self._matrix(formula, positions, scope)

    def _matrix(self, formula: Formula, positions: Positions, scope: BoundEntries) -> Term:
        """The nodes of linear algebra."""
        row, column, *_ = (*positions, sp.S.Zero, sp.S.Zero)
        match formula:
            case n.Transpose(operand):
                return self._cell(operand, column, row, scope)
            case n.Identity():
                return masked(sp.Eq(row, column))
            case n.Diag(operand) if len(operand.shape) == 1:
                return masked(sp.Eq(row, column)) * self.at(operand, [row], scope)
            case n.Diag(operand):
                return self._cell(operand, row, row, scope)
            case n.MatMul(factors):
                return self._product(factors, row, column, scope)
            case n.Dot(left, right):
                labels = self._labels(left.shape, scope)
                return total(self.at(n.Mul((left, right)), labels, scope), labels)
            case n.Trace(operand):
                label = self._label(as_matrix(operand.shape)[0], scope)
                return total(self._cell(operand, label, label, scope), [label])
            case n.Norm(operand, order):
                labels = self._labels(operand.shape, scope)
                return _norm(self.at(operand, labels, scope), self.at(order, (), scope), labels)
            case n.Inverse(operand) | n.Det(operand) if not operand.shape:
                return self.at(operand if isinstance(formula, n.Det) else 1 / operand, (), scope)
            case n.Inverse(operand):
                matrices, batch, own = self._stacked(operand, scope)
                return entry(buffer_of(inverse(matrices), [*batch, *own]), *batch, row, column)
            case n.Det(operand):
                matrices, batch, _ = self._stacked(operand, scope)
                parts = buffer_of(slogdet(matrices), [Label(sp.Integer(2)), *batch])
                return entry(parts, 0, *batch) * sp.exp(entry(parts, 1, *batch))
            case n.Grid(rows):
                return self._block(rows, row, column, scope)
            case n.Opaque(name, arguments, axes) if not scope.keys() & free(formula):
                call = operation(name.replace(" ", "_"))(*map(self.whole, arguments))
                return entry(buffer_of(call, self._labels(axes, scope)), *positions)
            case n.Apply(function):
                raise DeriveError(f"{function.name} has no definition, so it cannot be computed")
        raise DeriveError(f"this {type(formula).__name__.lower()} cannot be compiled; write it in closed form")

    def _input(self, symbol: n.Symbol, positions: Positions) -> Term:
        if symbol.name not in self.inputs:
            raise DeriveError(f"{symbol.name} has no value")
        value = self.inputs[symbol.name]
        if value.is_integer:
            return value
        extents = [self._extent(axis, {}) for axis in symbol.shape]
        return entry(Buffer(value, extents), *positions) + self.at(self.offsets.get(symbol.name, n.ZERO), (), {})

    def _defined(self, named: n.Named, positions: Positions) -> Term:
        """A definition is lowered once, and kept as an array unless that would hide structure."""
        if named not in self._definitions:
            axes = self._labels(named.shape, {})
            term = self.at(named.body, axes, {})
            is_kept = stable.is_plain(term) and is_covered(term) and term.has(entry) and not term.has(mask)
            self._definitions[named] = axes, store(term) if is_kept else term
            self.names.setdefault(dense(term), named.name)
        axes, term = self._definitions[named]
        return term.xreplace(dict(zip(axes, positions, strict=True)))

    def _applied(self, call: n.Apply, positions: Positions, scope: BoundEntries) -> Term:
        function = call.function
        assert function.body is not None
        body = function.body
        for position in call.partials:
            body = n.Derivative(body, function.parameters[position])
        entrywise = len(call.shape) - len(body.shape)

        def argument(parameter: n.Symbol, value: Formula) -> Callable[[Positions], Term]:
            return lambda own: self.at(value, own if parameter.shape else positions[:entrywise], scope)

        pairs = list(zip(function.parameters, call.arguments, strict=True))
        bound = {parameter.name: argument(parameter, value) for parameter, value in pairs}
        return self.at(body, positions[entrywise:], {**scope, **bound})

    def _opened(self, binder: n.Binder, positions: Positions, scope: BoundEntries) -> tuple[list[Label], Term, Term]:
        """Labels for nested binders of one kind, their body, and the condition that keeps the labels in range."""
        first, last = self.at(binder.range.first, (), scope), self.at(binder.range.last, (), scope)
        lowest, highest = _extreme(first, "min"), _extreme(last, "max")
        label = Label(highest - lowest + 1, self._is_long(binder.range))
        if label.extent.is_number and label.extent > MOST_TERMS:
            raise LimitError(f"a sum or product has more than {MOST_TERMS:,} terms")
        value = lowest + label
        inner = {**scope, binder.index.name: lambda _: value}
        limits = [value >= first if lowest != first else True, value <= last if highest != last else True]
        condition = sp.And(*limits, True if binder.where is None else self.at(binder.where, (), inner))
        if type(binder.body) is not type(binder):
            return [label], self.at(binder.body, positions, inner), condition
        labels, body, further = self._opened(binder.body, positions, inner)
        return [label, *labels], body, sp.And(condition, further)

    def _product(self, factors: Sequence[Formula], row: Term, column: Term, scope: BoundEntries) -> Term:
        """An entry of a matrix product: one sum over the labels that link each factor to the next."""
        inner = [as_matrix(factor.shape)[1] for factor in factors[:-1]]
        links = [sp.S.Zero if axis == n.SINGLE else self._label(axis, scope) for axis in inner]
        cells = map(partial(self._cell, scope=scope), factors, [row, *links], [*links, column])
        return total(stable.multiply(cells), [link for link in links if link != 0])

    def _stacked(self, matrix: Formula, scope: BoundEntries) -> tuple[Term, Sequence[Label], Sequence[Label]]:
        """The matrix as an array, stacked along the labels that it depends on; those labels; and its own."""
        own = self._labels(matrix.shape, scope)
        term = self.at(matrix, own, scope)
        batch = ordered(labels_of(term) - set(own))
        return array(term, [*batch, *own]), batch, own

    def _block(self, rows: Sequence[Sequence[Formula]], row: Term, column: Term, scope: BoundEntries) -> Term:
        """The cell of a written-out matrix that holds the position."""
        (first, *right), *below = rows
        height, width = (self._extent(axis, scope) for axis in as_matrix(first.shape))
        if below:
            top, rest = self._block(rows[:1], row, column, scope), self._block(below, row - height, column, scope)
            return choose(row < height, top, rest)
        here = self._cell(first, row, column, scope)
        return choose(column < width, here, self._block([right], row, column - width, scope)) if right else here

    def _cell(self, matrix: Formula, row: Term, column: Term, scope: BoundEntries) -> Term:
        return self.at(matrix, (row, column)[: len(matrix.shape)], scope)

    def _extent(self, axis: Range, scope: BoundEntries) -> Term:
        return self.at(axis.last, (), scope) - self.at(axis.first, (), scope) + 1

    def _label(self, axis: Range, scope: BoundEntries) -> Label:
        return Label(self._extent(axis, scope), self._is_long(axis))

    def _labels(self, shape: n.Shape, scope: BoundEntries) -> list[Label]:
        return [self._label(axis, scope) for axis in shape]

    def _is_long(self, axis: Range) -> bool:
        return any(name in self.rows for name in free(axis.last))


@cache
def _template(name: str) -> Term:
    function = FUNCTIONS[name]
    return function.symbolic(*_SLOTS[: function.arity])


def _extreme(end: Term, which: str) -> Term:
    """The least or greatest value of the end of a range, over the labels that it depends on."""
    for label in labels_of(end):
        slope = end.coeff(label)
        if slope.is_number and label not in labels_of(end - slope * label):
            end = end.xreplace({label: label.extent - 1 if (slope > 0) == (which == "max") else sp.S.Zero})
    return reduce(which, end, labels_of(end)) if labels_of(end) else end


def _power(base: Term, exponent: Term) -> Term:
    coefficient = base.as_coeff_Mul()[0]
    if exponent.is_Rational and coefficient.is_Rational:
        bits = max(abs(coefficient.p), coefficient.q).bit_length() - 1
        if bits * abs(exponent) > MOST_BITS:
            raise LimitError(f"a power has more than {MOST_BITS:,} bits, far beyond floating point")
    return stable.power(base, exponent)


def _norm(term: Term, order: Term, labels: Sequence[Label]) -> Term:
    if order.is_zero:
        raise DeriveError("a count of the entries that are not zero has no slope to follow; try the 1-norm")
    if order is sp.oo:
        return reduce("max", abs(term), labels)
    return total((term if order.is_even else abs(term)) ** order, labels) ** (1 / order)

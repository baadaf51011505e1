"""Lower a formula to a SymPy scalar term for its typical entry, whose leaves are entries of computed arrays.

`formula.entries` turns matrix notation into sums over indices, and `contraction` turns each sum into BLAS calls.
Inverses, determinants and opaque matrix functions stay whole, for LAPACK. Derivatives are worked out first.
"""

from collections.abc import Collection, Mapping, Sequence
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
from derive.formula.entries import Indices, component, new_indices, written_out
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Formula, Range
from derive.formula.tree import free, unfold

IndexValues = Mapping[str, Term]  # the value of each bound index, by name

MOST_BITS = 100_000  # of a power of two literal numbers
MOST_TERMS = 10**8
_CONSTANTS = {"pi": sp.pi, "e": sp.E, "infinity": sp.oo}
_RELATIONS = {"=": equal, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
_REDUCTIONS = {n.Product: ("prod", sp.S.One), n.Maximum: ("max", -sp.oo), n.Minimum: ("min", sp.oo)}
_SLOTS = sp.symbols("slot:2", real=True)
slogdet = operation("slogdet")


class Lowering:
    """Lowers formulas over the given inputs. `offsets` holds what to add to a class label that counts from 0."""

    def __init__(self, inputs: Mapping[str, Term], offsets: Mapping[str, Formula], rows: Collection[str]) -> None:
        self.inputs, self.offsets, self.rows = inputs, offsets, rows
        self.names: dict[Term, str] = {}  # the author's name for an array expression
        self._definitions: dict[Formula, tuple[Term, list[Label]]] = {}

    def whole(self, formula: Formula) -> Term:
        """Return the array expression that computes all entries of the formula."""
        return array(*self._typical_entry(formula, {}))

    def _typical_entry(self, formula: Formula, scope: IndexValues) -> tuple[Term, list[Label]]:
        """Return the entry of the formula at new labels, one for each axis, and those labels."""
        labels, indices = self._labels(formula.shape, scope), new_indices(len(formula.shape), formula)
        axes = zip(indices, formula.shape, labels, strict=True)
        values = {index.name: self._term(axis.first, scope) + label for index, axis, label in axes}
        return self._term(component(formula, indices), {**scope, **values}), labels

    def _term(self, formula: Formula, scope: IndexValues) -> Term:
        """Lower a scalar formula. Arithmetic and conditions are handled here, and the rest by `_reduction`."""
        term = partial(self._term, scope=scope)
        match formula:
            case n.Number(number):
                return sp.Rational(number.numerator, number.denominator)
            case n.Constant(name):
                return _CONSTANTS[name]
            case n.Symbol(name) if name in scope:
                return scope[name]
            case n.Add(terms):
                cases = self._as_cases(terms, scope)
                return term(cases) if cases else stable.add(map(term, terms))
            case n.Neg(operand):
                return -term(operand)
            case n.Mul(factors):
                return stable.multiply(map(term, factors))
            case n.Div(numerator, denominator):
                return stable.multiply([term(numerator), stable.power(term(denominator), -sp.S.One)])
            case n.Pow(base, exponent):
                return _power(term(base), term(exponent))
            case n.Call(name, arguments):
                return stable.apply(_template(name), dict(zip(_SLOTS, map(term, arguments), strict=False)))
            case n.Compare(relation, left, right):
                return _RELATIONS[relation](term(left), term(right))
            case n.Logic(connective, operands):
                return (sp.And if connective == "and" else sp.Or)(*map(term, operands))
            case n.Member(subject, Range(first, last)):
                value = term(subject)
                return sp.And(term(first) <= value, value <= term(last), sp.Eq(value, sp.floor(value)))
            case n.Member(subject, tuple(values)):
                return sp.Or(*(sp.Eq(term(subject), term(value)) for value in values))
            case n.Indicator(condition):
                return masked(term(condition))
            case n.Delta(left, right):
                return masked(equal(term(left), term(right)))
            case n.Cases(values, conditions):
                result = term(values[-1]) if len(values) > len(conditions) else operation("undefined")()
                for value, condition in reversed(list(zip(values, conditions, strict=False))):
                    result = choose(term(condition), term(value), result)
                return result
        return self._reduction(formula, scope)

    def _as_cases(self, terms: Sequence[Formula], scope: IndexValues) -> Formula | None:
        """Return δᵢ₁ a + δᵢ₂ b as a choice, if i runs over just 1 and 2. So a written-out matrix stays one array."""
        match terms[0]:
            case n.Mul((n.Delta(n.Symbol(name) as i), *_)) if name in scope and isinstance(scope[name] - 1, Label):
                places = [n.lift(k + 1) for k in range(len(terms))]
                products = [term.factors for term in terms if isinstance(term, n.Mul)]
                is_complete = (scope[name] - 1).extent == len(terms)
                if is_complete and [first for first, *_ in products] == [n.Delta(i, k) for k in places]:
                    values = tuple(n.multiply(rest) for _, *rest in products)
                    return n.Cases(values, tuple(n.Compare("<", i - 1, k) for k in places[:-1]))
        return None

    def _reduction(self, formula: Formula, scope: IndexValues) -> Term:
        """Lower a scalar that is made from arrays: a sum, a determinant, other matrix notation, or one entry."""
        match formula:
            case n.Sum():
                labels, body, condition = self._nested(formula, scope)
                return total(masked(condition) * body, labels)
            case n.Binder():
                labels, body, condition = self._nested(formula, scope)
                name, neutral = _REDUCTIONS[type(formula)]
                return reduce(name, choose(condition, body, neutral), labels)
            case n.Trace(operand) if operand.shape:  # summed last, or tr(Wᵀ A B W) might begin with the large W Wᵀ
                return total(*self._typical_entry(n.Diag(operand), scope))
            case n.Det(operand) if operand.shape:
                matrices, batch, _ = self._stacked(operand, scope)
                parts = buffer_of(slogdet(matrices), [Label(sp.Integer(2)), *batch])
                return entry(parts, 0, *batch) * sp.exp(entry(parts, 1, *batch))
            case n.Norm(_, order) if self._term(order, scope).is_zero:
                raise DeriveError("a count of the entries that are not zero has no slope to follow; try the 1-norm")
            case _ if (opened := written_out(formula)) is not formula:
                return self._term(opened, scope)
            case n.Entry(base, indices):
                return self._read(base, tuple(filter(None, indices)), scope)
        return self._read(formula, (), scope)

    def _read(self, base: Formula, indices: Indices, scope: IndexValues) -> Term:
        """Lower one entry of what `formula.entries` leaves whole. A scalar has no indices."""
        pairs = zip(indices, base.shape, strict=True)
        positions = [self._term(index, scope) - self._term(axis.first, scope) for index, axis in pairs]
        match base:
            case n.Symbol():
                return self._input(base, positions)
            case n.Named(body=body) if scope.keys().isdisjoint(free(body)):
                return self._defined(base, positions)
            case n.Named() | n.Apply(n.Function(body=Formula()), _, ()):
                return self._term(component(unfold(base), indices), scope)
            case n.Inverse(operand):
                matrices, batch, own = self._stacked(operand, scope)
                return entry(buffer_of(inverse(matrices), [*batch, *own]), *batch, *positions)
            case n.Opaque(name, arguments, axes) if scope.keys().isdisjoint(free(base)):
                call = operation(name.replace(" ", "_"))(*map(self.whole, arguments))
                return entry(buffer_of(call, self._labels(axes, scope)), *positions)
            case n.Apply(n.Function(name, body=None)):
                raise DeriveError(f"{name} has no definition, so it cannot be computed")
            case n.Derivative() | n.At() | n.Apply() if steps := work_out(base):
                return self._term(component(steps[-1].formula, indices), scope)
        culprit = base.body if isinstance(base, n.At) else base
        raise DeriveError(f"this {type(culprit).__name__.lower()} cannot be compiled; write it in closed form")

    def _input(self, symbol: n.Symbol, positions: Sequence[Term]) -> Term:
        if symbol.name not in self.inputs:
            raise DeriveError(f"{symbol.name} has no value")
        value = self.inputs[symbol.name]
        if value.is_integer:
            return value
        extents = [self._extent(axis, {}) for axis in symbol.shape]
        return entry(Buffer(value, extents), *positions) + self._term(self.offsets.get(symbol.name, n.ZERO), {})

    def _defined(self, named: n.Named, positions: Sequence[Term]) -> Term:
        """Lower a definition once. It is stored as an array, unless that hides it from `stable` or `contraction`."""
        if named not in self._definitions:
            term, axes = self._typical_entry(named.body, {})
            is_kept = stable.is_plain(term) and is_covered(term) and term.has(entry) and not term.has(mask)
            self._definitions[named] = store(term) if is_kept else term, axes
            self.names.setdefault(dense(term), named.name)
        term, axes = self._definitions[named]
        return term.xreplace(dict(zip(axes, positions, strict=True)))

    def _nested(self, binder: n.Binder, scope: IndexValues) -> tuple[list[Label], Term, Term]:
        """Return labels for nested binders of one kind, their body, and the condition that keeps them in range."""
        first, last = self._term(binder.range.first, scope), self._term(binder.range.last, scope)
        lowest, highest = _extreme(first, "min"), _extreme(last, "max")
        label = Label(highest - lowest + 1, self._is_long(binder.range))
        if label.extent.is_number and label.extent > MOST_TERMS:
            raise LimitError(f"a sum or product has more than {MOST_TERMS:,} terms")
        value = lowest + label
        inner = {**scope, binder.index.name: value}
        limits = [value >= first if lowest != first else True, value <= last if highest != last else True]
        condition = sp.And(*limits, True if binder.where is None else self._term(binder.where, inner))
        if type(binder.body) is not type(binder):
            return [label], self._term(binder.body, inner), condition
        labels, body, further = self._nested(binder.body, inner)
        return [label, *labels], body, sp.And(condition, further)

    def _stacked(self, matrix: Formula, scope: IndexValues) -> tuple[Term, Sequence[Label], Sequence[Label]]:
        """Return the matrix as a batch for LAPACK, the outer labels along which it is stacked, and its own two."""
        term, own = self._typical_entry(matrix, scope)
        batch = ordered(labels_of(term) - set(own))
        return array(term, [*batch, *own]), batch, own

    def _extent(self, axis: Range, scope: IndexValues) -> Term:
        return self._term(axis.last, scope) - self._term(axis.first, scope) + 1

    def _labels(self, shape: n.Shape, scope: IndexValues) -> list[Label]:
        return [Label(self._extent(axis, scope), self._is_long(axis)) for axis in shape]

    def _is_long(self, axis: Range) -> bool:
        return any(name in self.rows for name in free(axis.last))


@cache
def _template(name: str) -> Term:
    function = FUNCTIONS[name]
    return function.symbolic(*_SLOTS[: function.arity])


def _extreme(end: Term, which: str) -> Term:
    """Return the least or greatest value of the end of a range, over the labels that it depends on."""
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

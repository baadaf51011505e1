"""A formula as a SymPy expression that a user can compare, substitute in and evaluate.

Definitions are unfolded, and scalars are plain symbols. Arrays are `IndexedBase`s of real entries or, in a formula that
uses matrix algebra, `MatrixSymbol`s. Either way their positions count from 0, as in SymPy's and NumPy's arrays.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy.tensor.array import ArrayComprehension

from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.shapes import as_matrix, length
from derive.formula.symbolic.scalars import Expr, write_scalar
from derive.formula.tree import free, fresh, root, unfold, unknown_functions, walk

_MATRIX_ALGEBRA = (n.MatMul, n.Transpose, n.Inverse, n.Trace, n.Det, n.Opaque)


def to_sympy(formula: Formula) -> Expr:
    """Convert to a SymPy scalar, condition, matrix (a vector is a column), or array of more axes."""
    parts = list(walk(formula))
    indexed = any(isinstance(part, n.Binder | n.Entry) for part in parts)
    matrices = not indexed or any(isinstance(part, _MATRIX_ALGEBRA) for part in parts)
    return _Writer(matrices, {*free(formula)}).whole(formula)


def _tidied(matrix: Expr) -> Expr:
    """Put a matrix expression in SymPy's canonical form, unless that would evaluate a sum, which can take minutes."""
    return matrix if matrix.has(sp.Sum, sp.Product) else matrix.doit()


def _row_and_column(place: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """Pad an index to a row and a column: a vector is one column, and a scalar one cell."""
    return (*place, 0, 0)[:2]


@dataclass(frozen=True)
class _Writer:
    matrices: bool
    taken: set[str]
    bound: Mapping[str, Expr] = field(default_factory=dict)

    def whole(self, formula: Formula) -> Expr:
        if isinstance(formula, n.Compare) and formula.relation == "=" and formula.shape:
            return sp.Eq(self.whole(formula.left), self.whole(formula.right), evaluate=False)
        if len(formula.shape) > 2:
            limits = self._limits(formula.shape)
            return ArrayComprehension(self.entry(formula, *(limit[0] for limit in limits)), *limits)
        return self.matrix(formula) if formula.shape else self.entry(formula)

    def matrix(self, formula: Formula) -> Expr:
        rows, columns = map(self._size, as_matrix(formula.shape))
        match formula:
            case n.Symbol(name, axes) if axes and self.matrices:
                return sp.MatrixSymbol(name, rows, columns)
            case n.Named(_, body):
                return self.matrix(body)
            case n.Grid(cells) if any(cell.shape for row in cells for cell in row):
                return sp.BlockMatrix([[self.matrix(cell) for cell in row] for row in cells])
            case n.Grid(cells):
                return sp.ImmutableMatrix([[self.entry(cell) for cell in row] for row in cells])
            case n.Identity():
                return sp.Identity(rows)
            case n.Filled(n.ZERO):
                return sp.ZeroMatrix(rows, columns)
            case n.Filled(value):
                return self.entry(value) * sp.OneMatrix(rows, columns)
            case n.MatMul(factors):
                return _tidied(sp.MatMul(*map(self.matrix, factors)))
            case n.Transpose(operand):
                return self.matrix(operand).T
            case n.Inverse(operand):
                return self.matrix(operand) ** -1
            case n.Opaque("power", (base, exponent)):
                return self.matrix(base) ** self.entry(exponent)
            case n.Opaque("kronecker", arguments):
                return sp.KroneckerProduct(*map(self.matrix, arguments))
            case n.Opaque(name):
                raise DeriveError(f"SymPy has no expression for the matrix function '{name}'")
            case n.Add(terms) if self.matrices and formula.shape and all(term.shape for term in terms):
                return _tidied(sp.MatAdd(*map(self.matrix, terms)))
            case n.Neg(operand):
                return _tidied(sp.MatMul(-1, self.matrix(operand)))
            case n.Div(numerator, denominator) if not denominator.shape:
                return _tidied(sp.MatMul(1 / self.entry(denominator), self.matrix(numerator)))
            case n.Mul(factors) if len(arrays := [factor for factor in factors if factor.shape]) == 1:
                scale = sp.Mul(*(self.entry(factor) for factor in factors if not factor.shape))
                return _tidied(sp.MatMul(scale, self.matrix(arrays[0])))
        place = self._index(), self._index()
        return sp.FunctionMatrix(rows, columns, sp.Lambda(place, self.entry(formula, *place[: len(formula.shape)])))

    def entry(self, formula: Formula, *place: Expr) -> Expr:
        """The entry at the given positions, one for each axis. A scalar is its own entry everywhere."""
        place = place if formula.shape else ()
        expr = write_scalar(formula, lambda operand: self.entry(operand, *place))
        if expr is not None:
            return expr
        match formula:
            case n.Symbol(name, ()):
                return self.bound.get(name, sp.Symbol(name))
            case n.Symbol(name, axes) if not self.matrices or len(axes) > 2:
                return sp.IndexedBase(name, tuple(map(self._size, axes)), real=True)[place]
            case n.Named(_, body) | n.Filled(body):
                return self.entry(body, *place)
            case n.Entry(base, indices):
                kept = iter(place)
                pairs = zip(indices, base.shape, strict=False)
                given = [next(kept) if index is None else self.entry(index - axis.first) for index, axis in pairs]
                return self.entry(base, *given, *kept)
            case n.Array(body, index, axis):
                return self._where(index, place[0] + self.entry(axis.first)).entry(body, *place[1:])
            case n.Binder():
                return self._fold(formula, place)
            case n.Identity():
                return sp.KroneckerDelta(*place)
            case n.Diag(operand) if len(place) == 2:
                return sp.KroneckerDelta(*place) * self.entry(operand, place[0])
            case n.Diag(operand):
                return self.entry(operand, *place, *place)
            case n.Dot(left, right):
                return self._total(left * right)
            case n.Norm(operand, order) if not isinstance(order, n.Constant):
                size = operand if order == n.TWO else n.call("abs", operand)
                return self._total(size**order) ** (1 / self.entry(order))
            case n.Trace(operand):
                return sp.Trace(self.matrix(operand))
            case n.Det(operand):
                return sp.Determinant(self.matrix(operand))
            case n.Transpose(operand):
                return self._cell(operand, *reversed(_row_and_column(place)))
            case n.MatMul(factors):
                return self._product(factors, *_row_and_column(place))
            case n.Symbol() | n.Grid() | n.Inverse() | n.Opaque():
                return self.matrix(formula)[_row_and_column(place)]
        return self._analysis(formula, place)

    def _cell(self, formula: Formula, row: Expr, column: Expr) -> Expr:
        return self.entry(formula, *(row, column)[: len(formula.shape)])

    def _product(self, factors: tuple[Formula, ...], row: Expr, column: Expr) -> Expr:
        first, *rest = factors
        if not rest:
            return self._cell(first, row, column)
        inner = as_matrix(first.shape)[1]
        position = sp.S.Zero if inner == n.SINGLE else self._index()
        term = self._cell(first, row, position) * self._product(tuple(rest), position, column)
        return term if inner == n.SINGLE else sp.Sum(term, (position, 0, self._size(inner) - 1))

    def _analysis(self, formula: Formula, place: tuple[Expr, ...]) -> Expr:
        match formula:
            case n.Apply(n.Function(body=Formula()), _, ()):
                return self.entry(unfold(formula), *place)
            case n.Apply(function, arguments, partials) if not any(s.shape for s in (function, *function.parameters)):
                slots = [sp.Dummy(parameter.name) for parameter in function.parameters]
                inner = replace(self, bound={**self.bound, **{slot.name: slot for slot in slots}})
                value = inner.entry(function.body) if function.body else sp.Function(function.name)(*slots)
                value = sp.Derivative(value, *(slots[k] for k in partials)) if partials else value
                return value.subs(zip(slots, (self.entry(argument, *place) for argument in arguments), strict=True))
            case n.Apply(function, arguments, ()) if not function.shape:
                return sp.Function(function.name, commutative=True)(*map(self.whole, arguments))
            case n.Derivative(body, n.Symbol() | n.Entry(n.Symbol()) as variable) if self._sees(body, variable):
                rank = len(body.shape)
                return sp.Derivative(self.entry(body, *place[:rank]), self.entry(variable, *place[rank:]))
            case n.Derivative() if (partial := self._partial(formula, place)) is not None:
                return partial
            case n.At(body, variables, values):
                return sp.Subs(self.entry(body, *place), [*map(self.whole, variables)], [*map(self.whole, values)])
            case n.Limit(body, variable, point, side):
                symbol = sp.Symbol(variable.name)
                expr = self._where(variable, symbol).entry(body, *place)
                return sp.Limit(expr, symbol, self.entry(point), side or "+-")
            case n.Integral(body, variable, lower, upper):
                symbol = sp.Dummy(variable.name, real=True)
                integrand = self._where(variable, symbol).entry(body, *place)
                return sp.Integral(integrand, (symbol, self.entry(lower), self.entry(upper)))
        raise DeriveError(f"SymPy has no reliable expression for this {type(formula).__name__.lower()}")

    def _sees(self, body: Formula, variable: Formula) -> bool:
        """Whether SymPy will notice the variable in the body: it misses an entry in a whole array."""
        return not root(variable).shape or not (self.matrices or unknown_functions(body))

    def _partial(self, formula: Formula, place: tuple[Expr, ...]) -> Expr | None:
        """∂f(x)/∂xᵢ as the function f_x(x, i). SymPy would work out a `Derivative` by an entry as 0."""
        match formula:
            case n.Apply(n.Function(body=None), _, ()) if not place:
                return self.entry(formula)
            case n.Derivative(body, n.Symbol(name)):
                rank = len(body.shape)
                if (inner := self._partial(body, place[:rank])) is not None:
                    return sp.Function(f"{inner.name}_{name}", commutative=True)(*inner.args, *place[rank:])
        return None

    def _fold(self, binder: n.Binder, place: tuple[Expr, ...]) -> Expr:
        first, size = self.entry(binder.range.first), self._size(binder.range)
        position = self._index()
        inner = self._where(binder.index, position + first)
        body = inner.entry(binder.body, *place)
        neutral = {n.Sum: 0, n.Product: 1, n.Maximum: -sp.oo, n.Minimum: sp.oo}[type(binder)]
        if binder.where:
            body = sp.Piecewise((body, inner.entry(binder.where)), (neutral, True))
        if isinstance(binder, n.Sum | n.Product):
            return (sp.Sum if isinstance(binder, n.Sum) else sp.Product)(body, (position, 0, size - 1))
        if not size.is_Integer:
            raise DeriveError("SymPy has no expression for a maximum or minimum over a range of unknown length")
        return (sp.Max if isinstance(binder, n.Maximum) else sp.Min)(*(body.subs(position, k) for k in range(size)))

    def _total(self, array: Formula) -> Expr:
        limits = self._limits(array.shape)
        body = self.entry(array, *(limit[0] for limit in limits))
        return sp.Sum(body, *limits) if limits else body

    def _limits(self, shape: n.Shape) -> list[tuple[Expr, int, Expr]]:
        return [(self._index(), 0, self._size(axis) - 1) for axis in shape]

    def _index(self) -> Expr:
        name = fresh(self.taken).name
        self.taken.add(name)
        return sp.Dummy(name, integer=True)

    def _size(self, axis: n.Range) -> Expr:
        return self.entry(length(axis))

    def _where(self, symbol: n.Symbol, value: Expr) -> "_Writer":
        return replace(self, bound={**self.bound, symbol.name: value})

"""A SymPy expression as a formula. What has no counterpart is a `DeriveError`, and no text is ever parsed.

An array keeps the subscripts that its sums give it, except that 0, ..., N - 1 becomes 1, ..., N.
"""

import keyword
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.shapes import squeezed
from derive.formula.symbolic.axes import Span, implied_axes, limits_of
from derive.formula.symbolic.scalar_algebra import SIGNS
from derive.formula.symbolic.scalars import Expr, read_scalar
from derive.formula.tree import free, fresh, names, reserve, sizes, substitute

_NAMED = (sp.Symbol, sp.Idx, sp.IndexedBase, sp.MatrixSymbol)
_OF_MATRIX = {sp.Trace: n.Trace, sp.Determinant: n.Det}


def from_sympy(expr: Expr) -> Formula:
    expr = _checked(expr)
    return _Reader(expr).read(expr)


def objective_from_sympy(expr: Expr, params: Expr) -> Objective:
    """Convert a scalar expression to a function of `params`: symbols, arrays or names. Assumed signs become facts."""
    expr = _checked(expr)
    reader = _Reader(expr)
    body = reader.read(expr)
    if body.shape or isinstance(body, n.Compare | n.Logic):
        raise DeriveError(f"a loss must be a scalar expression, which {expr} is not")
    is_several = isinstance(params, Iterable | sp.MatrixBase) and not isinstance(params, (str, *_NAMED))
    listed = list(params) if is_several else [params]
    parameters = tuple(reader.parameter(param) for param in listed)
    if not parameters or len(set(parameters)) < len(parameters):
        raise DeriveError("list at least one parameter, and each only once")
    variables = {*free(body), *(parameter.name for parameter in parameters)} - set(sizes(body, *parameters))
    facts = tuple(fact for name in sorted(variables) for fact in reader.facts(name))
    return Objective(fresh(names(body, *parameters), "LfEJ").name, parameters, body, facts)


def _checked(expr: object) -> Expr:
    if isinstance(expr, sp.MatrixBase):
        return sp.ImmutableMatrix(expr)
    if isinstance(expr, int | float):
        return sp.Number(expr)
    if not isinstance(expr, sp.Basic):
        raise DeriveError(f"expected a SymPy expression, not {type(expr).__name__}")
    return expr


def _python_name(text: str) -> str:
    r"""x_{1} is x_1, and \lambda is lambda_."""
    name = re.sub(r"[\\{}]", "", text)
    if not re.fullmatch(r"[^\W\d_]\w*", name):
        raise DeriveError(f"the name {text!r} must be a letter followed by letters, digits or underscores")
    return f"{name}_" if keyword.iskeyword(name) else name


def _from_one(span: Span) -> int:
    """Return the offset that makes a span's subscripts count from 1: it is 1 for 0, ..., N - 1."""
    return int(span[0] == 0 and (span[1] + 1).is_Atom and span[1].is_finite is not False)


class _Reader:
    def __init__(self, whole: Expr) -> None:
        self._axes = implied_axes(whole)
        self._taken = {_python_name(s.name) for s in whole.atoms(*_NAMED) if not isinstance(s, sp.Dummy)}
        self._dummies: dict[Expr, n.Symbol] = {}
        self._meanings: dict[str, tuple[Expr, n.Symbol]] = {}

    def parameter(self, param: Expr) -> n.Symbol:
        if not isinstance(param, (str, *_NAMED)):
            raise DeriveError(f"a parameter must be a Symbol, an IndexedBase or a MatrixSymbol, which {param} is not")
        name = _python_name(param if isinstance(param, str) else param.name)
        if param in self._dummies:
            return self._dummies[param]
        if name in self._meanings:
            return self._meanings[name][1]
        if isinstance(param, str | sp.IndexedBase):
            raise DeriveError(f"the parameter {name} does not occur in the expression")
        return self._symbol(param)

    def facts(self, name: str) -> Iterator[Formula]:
        source, symbol = self._meanings[name]
        stated = (relation for relation, sign in SIGNS.items() if source.assumptions0.get(sign))
        if relation := next(stated, None):
            yield n.Compare(relation, symbol, n.ZERO)
        if source.assumptions0.get("integer"):
            yield n.Has(symbol, "integer")

    def read(self, expr: Expr) -> Formula:
        if isinstance(expr, _NAMED):
            return self._symbol(expr)
        formula = self._matrix(expr) if expr.is_Matrix else self._compound(expr) or read_scalar(expr, self.read)
        if formula is None:
            raise DeriveError(f"SymPy's {type(expr).__name__} is not supported: {expr}")
        return formula

    def _symbol(self, expr: Expr) -> n.Symbol:
        if isinstance(expr, sp.Dummy):
            if expr not in self._dummies:
                self._dummies[expr] = symbol = reserve(self._taken)
                self._meanings[symbol.name] = expr, symbol
            return self._dummies[expr]
        if isinstance(expr, sp.IndexedBase) and expr not in self._axes:
            raise DeriveError(f"the array {expr} is used without a subscript")
        axes = self._shape(expr) if expr.is_Matrix else tuple(map(self._range, self._axes.get(expr, ())))
        symbol = n.Symbol(_python_name(expr.name), axes)
        if self._meanings.setdefault(symbol.name, (expr, symbol))[0] != expr:
            raise DeriveError(f"two different symbols are both named {symbol.name}")
        return symbol

    def _range(self, span: Span) -> n.Range:
        return n.Range(*(self.read(end + _from_one(span)) for end in span))

    def _shape(self, matrix: Expr) -> n.Shape:
        return squeezed(*(n.upto(self.read(sp.S(size))) for size in matrix.shape))

    def _compound(self, expr: Expr) -> Formula | None:
        match expr:
            case sp.Indexed():
                pairs = zip(expr.indices, self._axes[expr.base], strict=True)
                return n.Entry(self._symbol(expr.base), tuple(self.read(i + _from_one(span)) for i, span in pairs))
            case MatrixElement():
                matrix = self.read(expr.parent)
                indices = tuple(self.read(index + 1) for index in (expr.i, expr.j)[: len(matrix.shape)])
                return n.Entry(matrix, indices) if indices else matrix
            case sp.Sum() | sp.Product():
                return self._fold(n.Sum if isinstance(expr, sp.Sum) else n.Product, expr.function, limits_of(expr))
            case sp.Integral():
                body = self.read(expr.function)
                for variable, lower, upper in reversed(limits_of(expr)):
                    body = n.Integral(body, self._symbol(variable), self.read(lower), self.read(upper))
                return body
            case sp.Derivative() if all(count.is_Integer for _, count in expr.variable_count):
                body = self.read(expr.expr)
                for variable in expr.variables:
                    body = n.Derivative(body, self.read(variable))
                return body
            case sp.Subs():
                variables = tuple(map(self._symbol, expr.variables))
                return n.At(self.read(expr.expr), variables, tuple(map(self.read, expr.point)))
            case sp.Limit(args=(body, variable, point, side)):
                limit = n.Limit(self.read(body), self._symbol(variable), self.read(point))
                return replace(limit, side=side.name) if point.is_finite and side.name != "+-" else limit
            case AppliedUndef():
                arguments = tuple(map(self.read, expr.args))
                slots = tuple(n.Symbol(f"x_{k}", argument.shape) for k, argument in enumerate(arguments, 1))
                return n.Apply(n.Function(_python_name(expr.name), slots), arguments)
            case sp.Trace() | sp.Determinant():
                matrix = self.read(expr.arg)
                return _OF_MATRIX[expr.func](matrix) if matrix.shape else matrix
            case sp.UnevaluatedExpr():
                return self.read(expr.args[0])
        return None

    def _fold(self, kind: type[n.Binder], body: Expr, limits: list[tuple[Expr, Expr, Expr]]) -> Formula:
        if not limits:
            return self.read(body)
        (index, first, last), *inner = limits
        if (last - first + 1).is_negative:
            raise DeriveError(f"the range of {index} runs backwards, from {first} to {last}")
        shift = {index: index - _from_one((first, last))}
        rest = self._fold(kind, body.subs(shift), [(i, a.subs(shift), b.subs(shift)) for i, a, b in inner])
        return kind(rest, self._symbol(index), self._range((first, last)))

    def _matrix(self, expr: Expr) -> Formula | None:
        match expr:
            case sp.MatrixBase() | sp.BlockMatrix():
                cells = expr if isinstance(expr, sp.MatrixBase) else expr.blocks
                rows = tuple(tuple(map(self.read, row)) for row in cells.tolist())
                return rows[0][0] if cells.shape == (1, 1) else n.Grid(rows)
            case sp.Identity() | sp.ZeroMatrix() | sp.OneMatrix() if expr.shape == (1, 1):
                return self.read(expr[0, 0])
            case sp.Identity():
                return n.Identity(self._shape(expr)[0])
            case sp.ZeroMatrix() | sp.OneMatrix():
                return n.Filled(n.ONE if isinstance(expr, sp.OneMatrix) else n.ZERO, self._shape(expr))
            case sp.MatAdd():
                return n.add(map(self.read, expr.args))
            case sp.HadamardProduct():
                return n.multiply(map(self.read, expr.args))
            case sp.HadamardPower():
                return self.read(expr.base) ** self.read(expr.exp)
            case sp.MatMul():
                return _product(list(map(self.read, expr.args)))
            case sp.Transpose() | sp.Adjoint():
                matrix = self.read(expr.arg)
                return n.Transpose(matrix) if matrix.shape else matrix
            case sp.MatPow() if expr.shape == (1, 1):
                return self.read(expr.base) ** self.read(expr.exp)
            case sp.MatPow() if expr.exp.is_Integer and 0 < abs(expr.exp) <= 16:
                matrix = self.read(expr.base)
                return _product([matrix if expr.exp > 0 else n.Inverse(matrix)] * abs(int(expr.exp)))
            case sp.DiagMatrix():
                return n.Diag(self.read(expr.args[0] if expr.args[0].shape[1] == 1 else expr.args[0].T))
            case ElementwiseApplyFunction():
                (slot,) = expr.function.variables
                slot, body = (dummy := sp.Dummy()), expr.function.expr.subs(slot, dummy)
                return substitute(self.read(body), {self._symbol(slot).name: self.read(expr.expr)})
            case sp.FunctionMatrix():
                shape = self._shape(expr)
                place = [sp.Dummy() for _ in shape]
                row, column, *_ = (*(index - 1 for index in place), 0, 0)
                array = self.read(expr.lamda(row, column))
                for index, axis in reversed(list(zip(place, shape, strict=True))):
                    array = n.Array(array, self._symbol(index), axis)
                return array
        return None


def _product(factors: list[Formula]) -> Formula:
    """Multiply scalars and matrices. A 1 × 1 matrix counts as a scalar."""
    matrices = tuple(factor for factor in factors if factor.shape)
    scalars = [factor for factor in factors if not factor.shape]
    product = [n.MatMul(matrices)] if len(matrices) > 1 else list(matrices)
    if scalars and scalars[0] == -n.ONE:
        return -n.multiply([*scalars[1:], *product])
    return n.multiply([*scalars, *product])

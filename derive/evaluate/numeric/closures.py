"""Formulas compiled to closures over an environment.

A costly node caches its last value, and reuses it while each thing that it depends on is the very same object.
That shares definitions and lifts invariants out of loops.
"""

import operator
from collections.abc import Callable
from functools import reduce

import gmpy2
import numpy as np

from derive.evaluate.numeric import linear_algebra, numerical_calculus, reals
from derive.evaluate.numeric.applications import (
    compile_apply,
    compile_derivative,
    compile_limit,
    compile_series,
    curve_of,
)
from derive.evaluate.numeric.environment import Code, Environment, body_key, offset_key
from derive.evaluate.numeric.indexing import compile_binder, compile_entry
from derive.evaluate.numeric.operations import operation
from derive.evaluate.numeric.reals import ZERO, Budget, Undefined, Value, array, entries, integers, real
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import bound, children, free, root, sizes, unknown_functions, walk

_CHEAP = (n.Number, n.Constant, n.Symbol, n.Add, n.Neg, n.Mul, n.Div, n.Pow, n.Entry, n.Delta, n.Compare, n.Indicator)


class Program:
    """Evaluates the given formulas and their parts. They hold no `Expectation`: see `laws`."""

    def __init__(self, *formulas: Formula, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        variables = {root(part.variable) for part in walk(*formulas) if isinstance(part, n.Derivative)}
        self._offsets = {offset_key(variable) for variable in variables if isinstance(variable, n.Named)}
        self._ambient = (*sizes(*formulas), *self._offsets, *map(body_key, unknown_functions(*formulas)))
        self._codes: dict[Formula, Code] = {}
        self._costs: dict[Formula, int] = {}

    def value(self, formula: Formula, environment: Environment) -> Value:
        """Evaluate a formula at the current precision. Call this inside `reals.working`."""
        self.budget.spend(self.cost(formula))
        try:
            return self.code(formula)(environment)
        except ValueError as error:  # NumPy's word for shapes that do not fit
            if "broadcast" not in str(error):
                raise
            raise Undefined("arrays of different shapes are combined") from None

    def cost(self, formula: Formula) -> int:
        """Return the budget that one call of the formula's code costs, apart from what that code charges itself."""
        self.code(formula)
        return self._costs[formula]

    def span(self, axis: n.Range, environment: Environment) -> range:
        return integers(self.code(axis.first)(environment), self.code(axis.last)(environment))

    def lengths(self, axes: n.Shape, environment: Environment) -> tuple[int, ...]:
        lengths = tuple(len(self.span(axis, environment)) for axis in axes)
        self.budget.spend(reduce(operator.mul, lengths, 1))
        return lengths

    def code(self, formula: Formula) -> Code:
        if formula not in self._codes:
            _check_names(formula)
            code = self._compile(formula)
            cost = 1 + sum(self._costs.get(child, 1) for child in children(formula))
            cheap = isinstance(formula, n.Symbol) or (isinstance(formula, _CHEAP) and not formula.shape and cost < 50)
            self._codes[formula] = code if cheap else self._memoised(code, formula, cost)
            self._costs[formula] = cost if cheap else 3
        return self._codes[formula]

    def _memoised(self, code: Code, formula: Formula, cost: int) -> Code:
        names = (*free(formula), *self._ambient)
        spend, context, same = self.budget.spend, gmpy2.get_context, operator.is_
        inputs: tuple[object, ...] = (None,)
        value = None

        def memoised(env: Environment) -> Value:
            nonlocal inputs, value
            now = (context(), *map(env.get, names))
            if not all(map(same, now, inputs)):
                value, inputs = code(env), now
                spend(cost + getattr(value, "size", 0))
            return value

        return memoised

    def _compile(self, formula: Formula) -> Code:
        match formula:
            case n.Symbol(name):
                return operator.itemgetter(name)
            case n.Number(value) if value.denominator == 1 and abs(value) < 2**53:
                exact = gmpy2.mpfr(value.numerator, 53)
                return lambda env: exact
            case n.Number(value):
                return lambda env: real(value)
            case n.Constant(name):
                constant = {"pi": gmpy2.const_pi, "e": lambda: gmpy2.exp(1), "infinity": lambda: reals.INFINITY}[name]
                return lambda env: constant()
            case n.Named(_, body):
                code, key = self.code(body), offset_key(formula)
                return (lambda env: code(env) + env.get(key, ZERO)) if key in self._offsets else code
            case n.Add(terms):
                return _folded(operator.add, [self.code(term) for term in terms])
            case n.Mul():
                return self._product(formula)
            case n.Entry():
                return compile_entry(self, formula)
            case n.Binder(range=n.Range(last=n.Constant("infinity"))) if not isinstance(formula, n.Array):
                return compile_series(self, formula)
            case n.Binder():
                return compile_binder(self, formula)
            case n.Cases():
                return self._cases(formula)
            case n.Logic(connective, operands) if not formula.shape:
                codes, join = [self.code(operand) for operand in operands], all if connective == "and" else any
                return lambda env: join(code(env) for code in codes)
            case n.Filled(value, axes):
                code = self.code(value)
                return lambda env: np.full(self.lengths(axes, env), code(env), dtype=object)[()]
            case n.Identity(axis):
                return lambda env: linear_algebra.identity(self.lengths((axis, axis), env)[0])
            case n.Opaque():
                return self._opaque(formula)
            case n.Apply():
                return compile_apply(self, formula)
            case n.Derivative():
                return compile_derivative(self, formula)
            case n.At(body, variables, values):
                code, given = self.code(body), {s.name: self.code(v) for s, v in zip(variables, values, strict=True)}
                return lambda env: code(env.having({name: value(env) for name, value in given.items()}))
            case n.Limit():
                return compile_limit(self, formula)
            case n.Integral(body, variable, lower, upper):
                curve, start, end = (
                    curve_of(self, body, variable.name, 50),
                    self.code(lower),
                    self.code(upper),
                )
                return lambda env: numerical_calculus.integral(curve(env), start(env), end(env))
        return _applied(operation(formula, self.budget), [self.code(child) for child in children(formula)])

    def _product(self, formula: n.Mul) -> Code:
        """A scalar product is 0 where an indicator in it is 0, even if another factor is undefined there."""
        code = _folded(operator.mul, [self.code(factor) for factor in formula.factors])
        guards = [self.code(factor) for factor in formula.factors if isinstance(factor, n.Indicator | n.Delta)]
        if formula.shape or not guards:
            return code
        return lambda env: code(env) if all(guard(env) for guard in guards) else ZERO

    def _cases(self, cases: n.Cases) -> Code:
        values = [self.code(value) for value in cases.values]
        conditions: list[Code] = [*(self.code(condition) for condition in cases.conditions), lambda env: True]

        def run(env: Environment) -> Value:
            shape = self.lengths(cases.shape, env)
            result, open_ = np.empty(shape, dtype=object), np.ones(shape, dtype=bool)
            for value, condition in zip(values, conditions, strict=False):
                chosen = open_ & np.asarray(condition(env), dtype=bool)
                if chosen.any():
                    result, open_ = np.where(chosen, value(env), result), open_ & ~chosen
                if not open_.any():
                    return result[()]
            raise Undefined("no case applies")

        return run

    def _opaque(self, opaque: n.Opaque) -> Code:
        arguments, function = [self.code(argument) for argument in opaque.arguments], linear_algebra.OPAQUE[opaque.name]

        def run(env: Environment) -> Value:
            values = [argument(env) for argument in arguments]
            shape = self.lengths(opaque.axes, env)
            self.budget.spend(100 * np.size(values[0]) ** 1.5)
            flat = entries(function(*values))
            if len(flat) != np.prod(shape):
                raise Undefined(f"the {opaque.name} of a matrix has another size than declared")
            return array(flat, shape)

        return run


def _applied(function: Callable[..., Value], codes: list[Code]) -> Code:
    match codes:
        case [only]:
            return lambda env: function(only(env))
        case [left, right]:
            return lambda env: function(left(env), right(env))
    return lambda env: function(*[code(env) for code in codes])


def _folded(function: Callable[[Value, Value], Value], codes: list[Code]) -> Code:
    if len(codes) == 2:
        return _applied(function, codes)
    return lambda env: reduce(function, [code(env) for code in codes])


def _check_names(formula: Formula) -> None:
    """An environment holds one value for each name, so a name must have one rank wherever it is in scope."""
    ranks = {name: len(symbol.shape) for name, symbol in free(formula).items()}
    inner = ranks | {symbol.name: len(symbol.shape) for symbol in bound(formula)}
    for child in children(formula):
        scope = inner if child is getattr(formula, "body", None) else ranks
        for name, symbol in free(child).items():
            if scope.get(name, len(symbol.shape)) != len(symbol.shape):
                raise Undefined(f"{name} stands for two things of different shapes")

"""Formulas compiled to closures over an environment.

A costly node remembers its last value, and reuses it while each thing that it depends on is the very same object.
That shares definitions and lifts invariants out of loops.
"""

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import gmpy2
import numpy as np

from derive.errors import DeriveError, LimitError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.numeric import analysis, matrices, reals
from derive.formula.numeric.bodies import Generic
from derive.formula.numeric.operations import operation
from derive.formula.numeric.reals import ONE, ZERO, Budget, Undefined, Value, array, entries, integer, real
from derive.formula.tree import children, free, root, sizes, walk

_CHEAP = (n.Number, n.Constant, n.Symbol, n.Add, n.Neg, n.Mul, n.Div, n.Pow, n.Entry, n.Delta, n.Compare, n.Indicator)
_FOLDS = {n.Sum: (operator.add, ZERO), n.Product: (operator.mul, ONE), n.Maximum: (max, None), n.Minimum: (min, None)}
_MAX_ENTRIES = 1_000_000


class Environment(dict[str, Any]):
    """The value of each symbol, and under `body_key` the body of each unknown function."""

    def __missing__(self, name: str) -> Value:
        raise DeriveError(f"no value is given for {name}")

    def having(self, changes: Mapping[str, Any]) -> "Environment":
        other = Environment(self)
        other.update(changes)
        return other


Code = Callable[[Environment], Value]


def body_key(name: str) -> str:
    return f"{name}()"


def _offset_key(named: n.Named) -> str:
    """Where a derivative by a defined name keeps what it adds to that name's value."""
    return f"{named.name} + {hash(named)}"


def unknown_functions(*formulas: Formula) -> dict[str, n.Function]:
    return {part.name: part for part in walk(*formulas) if isinstance(part, n.Function) and part.body is None}


class Program:
    """Evaluates the given formulas and their parts. They hold no `Expectation`: see `laws`."""

    def __init__(self, *formulas: Formula, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        variables = {root(part.variable) for part in walk(*formulas) if isinstance(part, n.Derivative)}
        self._offsets = {_offset_key(variable) for variable in variables if isinstance(variable, n.Named)}
        self._ambient = (*sizes(*formulas), *self._offsets, *map(body_key, unknown_functions(*formulas)))
        self._codes: dict[Formula, Code] = {}
        self._costs: dict[Formula, int] = {}

    def value(self, formula: Formula, environment: Environment) -> Value:
        """The value at the precision in force: call it inside `reals.working`."""
        code = self.code(formula)
        self.budget.spend(self._costs[formula])
        return code(environment)

    def span(self, axis: n.Range, environment: Environment) -> range:
        first, last = (integer(self.code(end)(environment)) for end in (axis.first, axis.last))
        if last - first > _MAX_ENTRIES:
            raise LimitError(f"a range has more than {_MAX_ENTRIES:,} terms")
        return range(first, last + 1)

    def lengths(self, axes: n.Shape, environment: Environment) -> tuple[int, ...]:
        lengths = tuple(len(self.span(axis, environment)) for axis in axes)
        self.budget.spend(reduce(operator.mul, lengths, 1))
        return lengths

    def code(self, formula: Formula) -> Code:
        if formula not in self._codes:
            code = self._compile(formula)
            cost = 1 + sum(self._costs.get(child, 1) for child in children(formula))
            cheap = isinstance(formula, n.Symbol) or (isinstance(formula, _CHEAP) and not formula.shape and cost < 50)
            self._codes[formula] = code if cheap else self._remembering(code, formula, cost)
            self._costs[formula] = cost if cheap else 3
        return self._codes[formula]

    def _remembering(self, code: Code, formula: Formula, cost: int) -> Code:
        names = (*free(formula), *self._ambient)
        spend, context, same = self.budget.spend, gmpy2.get_context, operator.is_
        inputs: tuple[object, ...] = (None,)
        value = None

        def remembered(env: Environment) -> Value:
            nonlocal inputs, value
            now = (context(), *map(env.get, names))
            if not all(map(same, now, inputs)):
                value, inputs = code(env), now
                spend(cost + getattr(value, "size", 0))
            return value

        return remembered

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
                code, key = self.code(body), _offset_key(formula)
                return (lambda env: code(env) + env.get(key, ZERO)) if key in self._offsets else code
            case n.Add(terms):
                return _folded(operator.add, [self.code(term) for term in terms])
            case n.Mul():
                return self._product(formula)
            case n.Entry():
                return self._entry(formula)
            case n.Binder():
                return self._binder(formula)
            case n.Cases():
                return self._cases(formula)
            case n.Logic(connective, operands) if not formula.shape:
                codes, join = [self.code(operand) for operand in operands], all if connective == "and" else any
                return lambda env: join(code(env) for code in codes)
            case n.Filled(value, axes):
                code = self.code(value)
                return lambda env: np.full(self.lengths(axes, env), code(env), dtype=object)[()]
            case n.Identity(axis):
                return lambda env: matrices.identity(self.lengths((axis, axis), env)[0])
            case n.Opaque():
                return self._opaque(formula)
            case n.Apply():
                return self._apply(formula)
            case n.Derivative():
                return self._derivative(formula)
            case n.At(body, variables, values):
                code, given = self.code(body), {s.name: self.code(v) for s, v in zip(variables, values, strict=True)}
                return lambda env: code(env.having({name: value(env) for name, value in given.items()}))
            case n.Limit(body, variable, point, side):
                curve, at = self._curve(body, variable.name), self.code(point)
                return lambda env: analysis.limit(curve(env), at(env), side)
            case n.Integral(body, variable, lower, upper):
                curve, start, end = self._curve(body, variable.name, 50), self.code(lower), self.code(upper)
                return lambda env: analysis.integral(curve(env), start(env), end(env))
        return _applied(operation(formula, self.budget), [self.code(child) for child in children(formula)])

    def _curve(self, body: Formula, name: str, overhead: int = 10) -> Callable[[Environment], analysis.Curve]:
        """The body as a function of one entry of the environment."""
        code, cost = self.code(body), self._costs[body] + overhead

        def at(env: Environment, value: Value) -> Value:
            self.budget.spend(cost)
            return code(env.having({name: value}))

        return lambda env: lambda value: at(env, value)

    def _product(self, formula: n.Mul) -> Code:
        """A scalar product is 0 where an indicator in it is 0, even if another factor is undefined there."""
        code = _folded(operator.mul, [self.code(factor) for factor in formula.factors])
        guards = [self.code(factor) for factor in formula.factors if isinstance(factor, n.Indicator | n.Delta)]
        if formula.shape or not guards:
            return code
        return lambda env: code(env) if all(guard(env) for guard in guards) else ZERO

    def _positions(self, entry: n.Entry) -> Callable[[Environment, Value], Value]:
        """Indexes an array of the shape of the entry's base."""
        pairs = zip(entry.indices, entry.base.shape, strict=False)
        codes = [(index and self.code(index), self.code(axis.first)) for index, axis in pairs]
        if len(codes) < len(entry.indices):
            raise DeriveError("an array has more indices than axes")

        def select(env: Environment, value: Value) -> Value:
            where: list[int | slice] = []
            for (index, first), length in zip(codes, value.shape, strict=False):
                if index is None:
                    where.append(slice(None))
                    continue
                offset = index(env) - first(env)
                if not (0 <= offset < length and offset.is_integer()):
                    raise Undefined("an index is out of range")
                where.append(int(offset))
            return value[tuple(where)]

        return select

    def _entry(self, entry: n.Entry) -> Code:
        base, select = self.code(entry.base), self._positions(entry)
        definition = entry.base.body if isinstance(entry.base, n.Named) else entry.base
        if not isinstance(definition, n.Array) or entry.indices[0] is None:
            return lambda env: select(env, base(env))
        first, *rest = entry.indices
        row = n.At(definition.body, (definition.index,), (entry.indices[0],))
        moved = _offset_key(entry.base) if isinstance(entry.base, n.Named) else ""

        def run(env: Environment) -> Value:
            try:
                whole = base(env)
            except Undefined:  # one row of dⱼ = xⱼ − xⱼ₋₁ is undefined, and the others are not
                if moved in env or self.value(first, env) not in self.span(definition.range, env):
                    raise
                return self.value(n.Entry(row, tuple(rest)) if rest else row, env)
            return select(env, whole)

        return run

    def _binder(self, binder: n.Binder) -> Code:
        if binder.range.last == n.Constant("infinity") and not isinstance(binder, n.Array):
            last = n.Symbol(f"last {binder.index.name}")
            partial = type(binder)(binder.body, binder.index, n.Range(binder.range.first, last), binder.where)
            curve = self._curve(partial, last.name)
            return lambda env: analysis.sequence_limit(curve(env))
        body, name, cost = self.code(binder.body), binder.index.name, self._costs[binder.body]
        where = binder.where and self.code(binder.where)

        def terms(env: Environment) -> list[Value]:
            span = self.span(binder.range, env)
            self.budget.spend(cost * len(span))
            inner, values = Environment(env), []
            for inner[name] in map(gmpy2.mpfr, span):
                if where is None or where(inner):
                    values.append(body(inner))
            return values

        def run(env: Environment) -> Value:
            values = terms(env)
            if isinstance(binder, n.Array):
                return array(values, None if values else self.lengths(binder.shape, env))
            fold, empty = _FOLDS[type(binder)]
            if values:
                return reduce(np.frompyfunc(fold, 2, 1) if binder.shape else fold, values)
            if empty is None:
                raise Undefined("a maximum or minimum has no terms")
            return np.full(self.lengths(binder.shape, env), empty, dtype=object)[()]

        return run

    def _cases(self, cases: n.Cases) -> Code:
        values = [self.code(value) for value in cases.values]
        conditions = [*(self.code(condition) for condition in cases.conditions), lambda env: True]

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
        arguments, function = [self.code(argument) for argument in opaque.arguments], matrices.OPAQUE[opaque.name]

        def run(env: Environment) -> Value:
            values = [argument(env) for argument in arguments]
            shape = self.lengths(opaque.axes, env)
            self.budget.spend(100 * np.size(values[0]) ** 1.5)
            flat = entries(function(*values))
            if len(flat) != np.prod(shape):
                raise Undefined(f"the {opaque.name} of a matrix has another size than declared")
            return array(flat, shape)

        return run

    def _apply(self, apply: n.Apply) -> Code:
        arguments, call = [self.code(argument) for argument in apply.arguments], self._function(apply.function)
        for position in apply.partials:
            call = _differentiated(call, position)
        pairs = enumerate(zip(apply.arguments, apply.function.parameters, strict=True))
        spread = [k for k, (argument, parameter) in pairs if argument.shape and not parameter.shape]

        def run(env: Environment) -> Value:
            values = [argument(env) for argument in arguments]
            if not spread:
                return call(env, values)
            shape = values[spread[0]].shape
            rows = ([v[at] if k in spread else v for k, v in enumerate(values)] for at in np.ndindex(shape))
            results = array([call(env, row) for row in rows])
            return results.reshape(shape + results.shape[1:])

        return run

    def _function(self, function: n.Function) -> "Call":
        if function.body is not None:
            body, names = function.body, [parameter.name for parameter in function.parameters]
            self.code(body)
            return lambda env, values: self.value(body, env.having(dict(zip(names, values, strict=True))))
        key, default = body_key(function.name), Generic(function.name)

        def unknown(env: Environment, values: list[Value]) -> Value:
            body, flat = env.get(key, default), [entry for value in values for entry in entries(value)]
            shape = self.lengths(function.axes, env)
            count = reduce(operator.mul, shape, 1)
            self.budget.spend(count * (30 + 5 * len(flat)))
            return array([body(flat, k) for k in range(count)], shape) if shape else body(flat, 0)

        return unknown

    def _derivative(self, derivative: n.Derivative) -> Code:
        variable, selections = derivative.variable, []
        while isinstance(variable, n.Entry):
            selections.append(self._positions(variable))
            variable = variable.base
        if not isinstance(variable, n.Symbol | n.Named):
            raise Undefined("a derivative is taken by something that is not a variable")
        key = _offset_key(variable) if isinstance(variable, n.Named) else variable.name
        curve, current = self._curve(derivative.body, key), self.code(variable)

        def run(env: Environment) -> Value:
            point = env.get(key, ZERO) + 0 * current(env) if isinstance(variable, n.Named) else env[key]
            positions = np.arange(np.size(point)).reshape(np.shape(point))
            for select in reversed(selections):
                positions = select(env, positions)
            return analysis.derivative(curve(env), point, positions)

        return run


Call = Callable[[Environment, list[Value]], Value]


def _differentiated(call: Call, k: int) -> Call:
    return lambda env, values: analysis.derivative(lambda v: call(env, [*values[:k], v, *values[k + 1 :]]), values[k])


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

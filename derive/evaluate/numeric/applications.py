"""Code for the nodes that call a body at other points: functions, derivatives, limits and infinite series."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import prod

import numpy as np

from derive.evaluate.numeric import extrapolation, numerical_calculus
from derive.evaluate.numeric.environment import Code, Compiler, Environment, body_key, offset_key
from derive.evaluate.numeric.indexing import selector
from derive.evaluate.numeric.reals import INFINITY, ONE, ZERO, Undefined, Value, array, bits, entries, largest
from derive.evaluate.numeric.unknown_functions import Generic
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import bound, children, free, walk

Call = Callable[[Environment, list[Value]], Value]

_PERIODIC = ("sin", "cos", "tan", "cot", "sec", "csc", "floor", "ceiling")


def curve_of(
    program: Compiler, body: Formula, name: str, overhead: int = 10
) -> Callable[[Environment], numerical_calculus.Curve]:
    """Compile the body as a function of the one symbol `name`, for numerical differentiation, limits or quadrature."""
    code, cost = program.code(body), program.cost(body) + overhead

    def at(env: Environment, value: Value) -> Value:
        program.budget.spend(cost)
        return code(env.having({name: value}))

    return lambda env: lambda value: at(env, value)


def compile_series(program: Compiler, binder: n.Binder) -> Code:
    last = n.Symbol(f"last {binder.index.name}")
    truncated = type(binder)(binder.body, binder.index, n.Range(binder.range.first, last), binder.where)
    curve = curve_of(program, truncated, last.name)

    def run(env: Environment) -> Value:
        value = extrapolation.sequence_limit(curve(env), bits())
        if largest(value) == INFINITY:
            raise Undefined("a series diverges")
        return value

    return run


def compile_limit(program: Compiler, limit: n.Limit) -> Code:
    curve, point = curve_of(program, limit.body, limit.variable.name), program.code(limit.point)
    constants = [program.code(part) for part in dict.fromkeys(_constants(limit.body, {limit.variable.name}))]
    oscillates = any(isinstance(part, n.Call) and part.name in _PERIODIC for part in walk(limit.body))

    def run(env: Environment) -> Value:
        scale = ONE
        for constant in (point, *constants):
            with suppress(Undefined):
                magnitude = largest(constant(env))
                scale = max(scale, magnitude, 1 / magnitude) if 0 < magnitude < INFINITY else scale
        return extrapolation.limit(curve(env), point(env), limit.side, extrapolation.Features(scale, oscillates))

    return run


def _constants(formula: Formula, varying: set[str]) -> Iterator[Formula]:
    """Yield the largest subformulas that depend on none of the varying symbols."""
    if varying.isdisjoint(free(formula)) and not isinstance(formula, n.Function):
        yield formula
    else:
        for child in children(formula):
            yield from _constants(child, varying | {symbol.name for symbol in bound(formula)})


def compile_apply(program: Compiler, apply: n.Apply) -> Code:
    arguments, call = [program.code(argument) for argument in apply.arguments], _callable(program, apply.function)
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


def _callable(program: Compiler, function: n.Function) -> Call:
    if function.body is not None:
        body, names = function.body, [parameter.name for parameter in function.parameters]
        return lambda env, values: program.value(body, env.having(dict(zip(names, values, strict=True))))
    key, default = body_key(function.name), Generic(function.name)

    def unknown(env: Environment, values: list[Value]) -> Value:
        body, flat = env.get(key, default), [entry for value in values for entry in entries(value)]
        shape = program.lengths(function.axes, env) if function.axes else ()
        program.budget.spend(prod(shape) * (20 + 3 * len(flat)))
        return array([body(flat, k) for k in range(prod(shape))], shape) if shape else body(flat, 0)

    return unknown


def compile_derivative(program: Compiler, derivative: n.Derivative) -> Code:
    variable, selections = derivative.variable, []
    while isinstance(variable, n.Entry):
        selections.append(selector(program, variable))
        variable = variable.base
    if not isinstance(variable, n.Symbol | n.Named):
        raise Undefined("a derivative is taken by something that is not a variable")
    key = offset_key(variable) if isinstance(variable, n.Named) else variable.name
    curve, current = curve_of(program, derivative.body, key), program.code(variable)

    def run(env: Environment) -> Value:
        point = env.get(key, ZERO) + 0 * current(env) if isinstance(variable, n.Named) else env[key]
        positions = np.arange(np.size(point)).reshape(np.shape(point))
        for select in reversed(selections):
            positions = select(env, positions)
        return numerical_calculus.derivative(curve(env), point, positions)

    return run


def _differentiated(call: Call, k: int) -> Call:
    return lambda env, values: numerical_calculus.derivative(
        lambda v: call(env, [*values[:k], v, *values[k + 1 :]]), values[k]
    )

"""Code for entries of arrays, and for sums and the other binders over a finite range."""

import operator
from collections.abc import Callable
from functools import lru_cache, partial, reduce

import gmpy2
import numpy as np

from derive.errors import DeriveError
from derive.evaluate.numeric.environment import Code, Compiler, Environment, offset_key
from derive.evaluate.numeric.reals import ONE, ZERO, Undefined, Value, array, entrywise, integer, integers
from derive.formula import nodes as n

_FOLDS: dict[type, tuple[Callable[..., Value], Value]] = {
    n.Sum: (operator.add, ZERO),
    n.Product: (operator.mul, ONE),
    n.Maximum: (max, None),
    n.Minimum: (min, None),
}


def selector(program: Compiler, entry: n.Entry) -> Callable[[Environment, Value], Value]:
    """Return code that applies the entry's indices to any array of the shape of its base."""
    pairs = zip(entry.indices, entry.base.shape, strict=False)
    codes = [(program.code(index) if index else None, program.code(axis.first)) for index, axis in pairs]
    if len(codes) < len(entry.indices):
        raise DeriveError("an array has more indices than axes")

    def select(env: Environment, value: Value) -> Value:
        where = [_place(index(env), first(env)) if index else slice(None) for index, first in codes]
        try:
            return value[tuple(where)]
        except (IndexError, TypeError):
            raise Undefined("an index is out of range") from None

    return select


@lru_cache(maxsize=4096)
def _place(index: Value, first: Value) -> int:
    if index < first:
        raise Undefined("an index is out of range")
    return integer(index) - integer(first)


@lru_cache(maxsize=32)
def _index_values(first: Value, last: Value) -> tuple[Value, ...]:
    return tuple(map(gmpy2.mpfr, integers(first, last)))


def compile_entry(program: Compiler, entry: n.Entry) -> Code:
    base, select = program.code(entry.base), selector(program, entry)
    definition = entry.base.body if isinstance(entry.base, n.Named) else entry.base
    first, *rest = entry.indices
    if not isinstance(definition, n.Array) or first is None:
        return lambda env: select(env, base(env))
    row = n.At(definition.body, (definition.index,), (first,))
    moved = offset_key(entry.base) if isinstance(entry.base, n.Named) else ""

    def run(env: Environment) -> Value:
        try:
            whole = base(env)
        except Undefined:  # one row of dⱼ = xⱼ − xⱼ₋₁ is undefined, and the others are not
            if moved in env or program.value(first, env) not in program.span(definition.range, env):
                raise
            return program.value(n.Entry(row, tuple(rest)) if rest else row, env)
        return select(env, whole)

    return run


def compile_binder(program: Compiler, binder: n.Binder) -> Code:
    body, name, cost = program.code(binder.body), binder.index.name, program.cost(binder.body)
    if binder.where and binder.where.shape:
        raise Undefined("the condition of a sum compares arrays")
    where = program.code(binder.where) if binder.where else None
    first, last = program.code(binder.range.first), program.code(binder.range.last)

    def terms(env: Environment) -> list[Value]:
        span = _index_values(first(env), last(env))
        program.budget.spend(cost * len(span))
        inner, values = Environment(env), []
        for inner[name] in span:
            if where is None or where(inner):
                values.append(body(inner))
        return values

    def run(env: Environment) -> Value:
        values = terms(env)
        if binder.body.shape and len({np.shape(value) for value in values}) > 1:
            raise Undefined("arrays of different shapes are combined")
        if isinstance(binder, n.Array):
            return array(values, None if values else program.lengths(binder.shape, env))
        fold, empty = _FOLDS[type(binder)]
        if values:
            return reduce(partial(entrywise, fold) if binder.shape else fold, values)
        if empty is None:
            raise Undefined("a maximum or minimum has no terms")
        return np.full(program.lengths(binder.shape, env), empty, dtype=object)[()]

    return run

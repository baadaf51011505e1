"""The value of a formula at a point, in high precision and with no rule of differentiation.

It is the witness against which the rules are tested. Where a formula has no real value (outside a domain, an index
out of range, a singular matrix, a derivative at a kink) it raises `Undefined`, and past its budget `LimitError`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from mpmath import mp

from derive.errors import DeriveError
from derive.evaluate.numeric.closures import Program
from derive.evaluate.numeric.environment import Environment
from derive.evaluate.numeric.laws import random_symbols, with_finite_laws
from derive.evaluate.numeric.reals import Divergent, Undefined, Value, entrywise, real, to_mpmath, working
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import free

__all__ = ["Divergent", "Undefined", "evaluate"]


def evaluate(formula: Formula, values: Mapping[str, Any], bits: int = 192) -> Any:
    """Return the value of a formula as an mpmath number or an array of them; a condition gives booleans.

    Sizes that are not given are taken from the arrays. An unknown function gets a smooth body that depends on its name
    alone. An expectation over X averages the rows of `values["X outcomes"]`.
    """
    formula = with_finite_laws(formula, random_symbols(formula))
    program = Program(formula)
    with working(bits), mp.workprec(bits):
        environment = Environment({name: _reals(name, value) for name, value in values.items()})
        _bind_sizes(list(free(formula).values()), program, environment)
        result = program.value(formula, environment)
        return entrywise(lambda entry: entry if isinstance(entry, bool) else to_mpmath(entry), result)


def _reals(name: str, value: Any) -> Value:
    if callable(value):
        return value
    try:
        return entrywise(real, np.array(value, dtype=object))
    except (TypeError, ValueError):
        raise DeriveError(f"the value of {name} is not a number or an array of numbers") from None


def _bind_sizes(symbols: list[Symbol], program: Program, environment: Environment) -> None:
    """Infer the missing sizes from the lengths of the arrays, then check every shape."""
    shapes = {symbol: np.shape(environment[symbol.name]) for symbol in symbols if symbol.name in environment}
    axes = [pair for symbol, shape in shapes.items() for pair in zip(symbol.axes, shape, strict=False)]
    for axis, length in sorted(axes, key=lambda pair: len(free(pair[0].last))):
        span = n.Add((axis.last, -axis.first, n.ONE))
        if len(missing := [name for name in free(span) if name not in environment]) == 1:
            base, unit = (program.value(span, environment.having({missing[0]: real(size)})) for size in (0, 1))
            environment[missing[0]] = (length - base) / (unit - base)
    for symbol, shape in shapes.items():
        if len(shape) != len(symbol.axes):
            raise DeriveError(f"{symbol.name} has {len(shape)} axes, where {len(symbol.axes)} are expected")
        if shape != (expected := program.lengths(symbol.axes, environment)):
            raise DeriveError(f"{symbol.name} has shape {shape}, where {expected} is expected")

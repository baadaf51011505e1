"""Formulas as functions of named arrays. Each is lowered and compiled once."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from derive.codegen.lowering import Program, lower
from derive.codegen.lowering.numpy_printer import compile_program
from derive.errors import LimitError
from derive.formula.nodes import Formula, Node, Number, Symbol
from derive.formula.tree import free, sizes


class Conventions(Node):
    """What lowering must know about the data: where each kind of label starts, and which sizes count rows."""

    offsets: tuple[tuple[str, Formula], ...] = ()
    rows: frozenset[str] = frozenset()

    def lower(self, formulas: Sequence[Formula], arguments: Sequence[Symbol], reserved: Sequence[str] = ()) -> Program:
        return lower(formulas, arguments, dict(self.offsets), self.rows, reserved)


PLAIN = Conventions()


class Calculator:
    """Computes the formulas from the values of their symbols. Overflow and domain errors give inf and nan quietly."""

    def __init__(self, formulas: Sequence[Formula], conventions: Conventions) -> None:
        symbols = inputs(*formulas)
        self._names = tuple(symbols)
        self.program = conventions.lower(formulas, list(symbols.values()))
        self._function = compile_program(self.program)

    @np.errstate(all="ignore")
    def __call__(self, values: Mapping[str, Any]) -> list[Any]:
        try:
            return self._function(*map(values.__getitem__, self._names))
        except MemoryError as error:
            raise LimitError(f"an array that the loss needs does not fit in memory: {error}") from None


@lru_cache(maxsize=512)
def calculator(formulas: tuple[Formula, ...], conventions: Conventions = PLAIN) -> Calculator:
    return Calculator(formulas, conventions)


def computed(formula: Formula, values: Mapping[str, Any], conventions: Conventions = PLAIN) -> Any:
    """Return the value of one formula."""
    match formula:
        case Symbol(name) if not conventions.offsets:
            return values[name]
        case Number(value):
            return np.float64(value)
    return calculator((formula,), conventions)(values)[0]


@lru_cache(maxsize=1024)
def inputs(*formulas: Formula) -> Mapping[str, Symbol]:
    """Return the symbols that need a value, sizes included."""
    return {name: symbol for formula in formulas for name, symbol in free(formula).items()} | sizes(*formulas)

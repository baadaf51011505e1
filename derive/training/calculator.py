"""Formulas as functions of named arrays. Each is lowered and compiled once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import free, sizes
from derive.training.lowering import Program, lower
from derive.training.lowering.codegen import compile_program


@dataclass(frozen=True)
class Conventions:
    """What lowering must know about the data: where each kind of label starts, and which sizes count rows."""

    offsets: tuple[tuple[str, Formula], ...] = ()
    rows: frozenset[str] = frozenset()

    def lower(self, formulas: Sequence[Formula], arguments: Sequence[Symbol], reserved: Sequence[str] = ()) -> Program:
        return lower(formulas, arguments, dict(self.offsets), self.rows, reserved)


class Calculator:
    """Computes the formulas from the values of their symbols. Overflow and domain errors give inf and nan quietly."""

    def __init__(self, formulas: Sequence[Formula], conventions: Conventions) -> None:
        symbols = inputs(*formulas)
        self.names = tuple(symbols)
        self.program = conventions.lower(formulas, list(symbols.values()))
        self._function = compile_program(self.program)

    def __call__(self, values: Mapping[str, Any]) -> list[Any]:
        with np.errstate(all="ignore"):
            return self._function(*[values[name] for name in self.names])


@lru_cache(maxsize=512)
def calculator(formulas: tuple[Formula, ...], conventions: Conventions = Conventions()) -> Calculator:
    return Calculator(formulas, conventions)


def inputs(*formulas: Formula) -> dict[str, Symbol]:
    """The symbols that need a value, sizes included."""
    return {name: symbol for formula in formulas for name, symbol in free(formula).items()} | sizes(*formulas)

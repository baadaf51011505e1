"""The points and directions that a user passes, as formulas: numbers, arrays, SymPy values or LaTeX."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from numbers import Rational, Real

from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.context import Objective
from derive.formula.symbolic import from_sympy
from derive.latex.read import read


def point(objective: Objective, at: object) -> dict[str, n.Formula]:
    """Values by name, from a mapping or from the parameters' values in order."""
    names = [parameter.name for parameter in objective.parameters]
    if not isinstance(at, Mapping):
        values = list(at) if len(names) > 1 and isinstance(at, Iterable) and not isinstance(at, str) else [at]
        if len(values) != len(names):
            raise DeriveError(f"the point needs one value for each of {', '.join(names)}")
        at = dict(zip(names, values, strict=True))
    known = [*names, *objective.data]
    named = {f"{name}_" if f"{name}_" in known else str(name): given for name, given in at.items()}
    for name in named:
        if name not in known:
            raise DeriveError(f"{objective.name} has no symbol {name}; it has {', '.join(known)}")
    return {name: value(given) for name, given in named.items()}


def value(given: object) -> n.Formula:
    """A float stands for the decimal that it prints as. In a string, commas part entries and semicolons rows."""
    if isinstance(given, str):
        rows = [row.split(",") for row in given.split(";")]
        if len(rows) > 1 or len(rows[0]) > 1:
            return value([[cell.strip(" []") for cell in row] for row in rows] if len(rows) > 1 else _entries(given))
        return read(given).formula
    if hasattr(given, "free_symbols"):
        return from_sympy(given)
    if isinstance(given, Rational):
        return n.Number(Fraction(int(given.numerator), int(given.denominator)))
    if isinstance(given, Real) and math.isfinite(given):
        return n.Number(Fraction(str(given)))
    if isinstance(given, Iterable) and (rows := [_row(row) for row in given]) and len(set(map(len, rows))) == 1:
        return n.Grid(tuple(rows))
    raise DeriveError(f"expected a finite number, a vector or a matrix, not {given!r}")


def _entries(text: str) -> list[str]:
    text = text.strip()
    return (text[1:-1] if text[0] + text[-1] in ("()", "[]") else text).split(",")


def _row(row: object) -> tuple[n.Formula, ...]:
    return tuple(map(value, row if isinstance(row, Iterable) and not isinstance(row, str) else [row]))

"""Read the points and directions that a user passes, and evaluate derivatives there.

A value may be a number, an array, a SymPy value or LaTeX.
"""

import math
import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from fractions import Fraction
from itertools import combinations_with_replacement
from numbers import Rational, Real
from typing import Any, cast

from derive.calculus.branches import is_smooth_at
from derive.calculus.derivation import Block, Chain, Derivation, say
from derive.calculus.exact import at_point, fitted, sized, where
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.objective import Objective
from derive.formula.symbolic import from_sympy
from derive.latex.read import read


def point(objective: Objective, at: object) -> dict[str, n.Formula]:
    """Read a point as formulas by name, from a mapping or from the parameters' values in order."""
    names = [parameter.name for parameter in objective.parameters]
    if not isinstance(at, Mapping):
        values = list(at) if len(names) > 1 and isinstance(at, Iterable) and not isinstance(at, str) else [at]
        if len(values) != len(names):
            raise DeriveError(f"the point needs one value for each of {', '.join(names)}")
        at = dict(zip(names, values, strict=True))
    spellings = {name.rstrip("_"): name for name in (*names, *objective.data)}
    return {spellings.get(str(name), str(name)): value(given) for name, given in at.items()}


def value(given: object) -> n.Formula:
    """Convert a number, an array, a SymPy value or a string to a formula.

    A float stands for the decimal that it prints as. In a string, commas separate entries and semicolons rows.
    """
    if isinstance(given, str):
        if not re.search(r"(?<!\\)[,;]", given):
            return read(given).formula
        rows = [row.split(",") for row in re.sub(r"^[(\[](.*)[)\]]$", r"\1", given.strip()).split(";")]
        return value(rows if len(rows) > 1 else rows[0])
    if hasattr(given, "free_symbols"):
        return from_sympy(given)
    if isinstance(given, Iterable) and getattr(given, "ndim", None) == 0:
        return value(cast(Any, given).item())  # an array without axes
    if isinstance(given, Rational) or (isinstance(given, Real) and math.isfinite(given)):
        return n.Number(Fraction(str(+given)))
    cells = tuple(map(_row, given)) if isinstance(given, Iterable) and not isinstance(given, Mapping | Set) else ()
    if len(set(map(len, cells))) == 1 and cells[0]:
        return n.Grid(cells)
    raise DeriveError(f"expected a finite number, a vector or a matrix, not {given!r}")


def number(objective: Objective, at: object) -> n.Formula:
    """Read the point for a function of one scalar, given alone, by name or in a list. It may be ±∞."""
    if isinstance(at, Mapping | list | tuple):
        values = _in_order(objective, at, "point") if isinstance(at, Mapping) else at
        if len(values) != 1:
            raise DeriveError(f"the point must be one number, not {at!r}")
        (at,) = values
    return from_sympy(at) if isinstance(at, float) and math.isinf(at) else value(at)


def heading(objective: Objective, direction: object) -> n.Formula:
    """Read a direction, given as one array or as a mapping by parameter."""
    if isinstance(direction, Mapping):
        parts = _in_order(objective, direction, "direction")
        return value(parts if len(parts) > 1 else parts[0])
    return value(direction)


def _in_order(objective: Objective, by_name: Mapping[Any, object], what: str) -> list[object]:
    names = [parameter.name.rstrip("_") for parameter in objective.parameters]
    given = {str(name).rstrip("_"): each for name, each in by_name.items()}
    if given.keys() != set(names):
        raise DeriveError(f"the {what} needs one value for each of {', '.join(names)}, and no other")
    return [given[name] for name in names]


def _row(row: object) -> tuple[n.Formula, ...]:
    return tuple(map(value, row if isinstance(row, Iterable) and not isinstance(row, str | Mapping | Set) else [row]))


def evaluated(objective: Objective, derivation: Derivation, order: int, at: Mapping[str, n.Formula]) -> Derivation:
    """The derivation of a gradient or a Hessian, continued to its value at a point."""
    objective, sizes = fitted(objective, at)
    if not is_smooth_at(objective, at):
        raise DeriveError(f"{objective.name} may have a kink at this point; ask for a directional derivative there")
    blocks: list[Block] = [say("Take ", n.Compare("=", n.Symbol(name), size), ".") for name, size in sizes.items()]
    chains, labels = [], combinations_with_replacement(objective.parameters, order)
    for variables, result in zip(labels, derivation.results, strict=True):
        start: n.Formula = objective.named
        for variable in variables:
            start = n.Derivative(start, variable)
        chains.append(Chain(where(start, at), at_point(sized(result, sizes), at)))
    blocks += [say("At the given point:"), *chains]
    return replace(derivation, blocks=(*derivation.blocks, *blocks), results=tuple(chain.result for chain in chains))

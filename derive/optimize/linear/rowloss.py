"""The row loss as a formula in its score and the row's own data, with derivatives from the calculus."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from threading import Lock
from typing import Any

import numpy as np

from derive.analysis.degree import degree
from derive.analysis.kinks import kinks
from derive.analysis.row_structure import Structure
from derive.arrays import Array
from derive.calculus.differentiate import derivative
from derive.codegen.calculator import Conventions, inputs
from derive.codegen.lowering.numpy_printer import compile_program
from derive.codegen.tails import for_derivatives, for_values, resolved
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Node, Symbol
from derive.formula.tree import bound, free, fresh, names, rebuild, reserve, sizes, substitute, walk
from derive.optimize.linear.blocks import Block, Columns
from derive.optimize.linear.passes import Order, RowLoss

_compiling = Lock()  # so that the threads of a pass compile once between them


class RowFormula(Node):
    """The loss of one row, as a function of its score. `columns` differ from row to row, and `constants` do not."""

    body: Formula
    score: Symbol
    columns: tuple[Symbol, ...]
    constants: tuple[Symbol, ...]
    conventions: Conventions

    @cached_property
    def is_piecewise(self) -> bool:
        return degree(self.body, frozenset({self.score.name}), piecewise=True) <= 2

    @cached_property
    def has_switches(self) -> bool:
        return bool(kinks(self.body, {self.score.name}))

    @cached_property
    def is_scalar(self) -> bool:
        has_binder = any(isinstance(part, n.Binder) for part in walk(self.body))
        return not has_binder and not any(symbol.axes for symbol in (self.score, *self.columns, *self.constants))


@lru_cache(maxsize=256)
def localised(structure: Structure, conventions: Conventions) -> tuple[RowFormula, dict[str, Formula]] | None:
    """Return the formula for one row, and by name its subexpressions without parameters, to be precomputed."""
    index, score = structure.index, structure.score
    taken = names(structure.row, score) | {index.name}
    columns: dict[Formula, Symbol] = {}
    derived: dict[str, Formula] = {}

    def named(formula: Formula) -> Symbol:
        if formula not in columns:
            columns[formula] = symbol = reserve(taken, "c", formula.shape)
            derived[symbol.name] = n.Array(formula, index, structure.rows) if index.name in free(formula) else formula
        return columns[formula]

    def visit(formula: Formula, varying: frozenset[str]) -> Formula:
        match formula:
            case n.Entry(Symbol(name, axes), (first, *rest)) if first == index and axes[0] == structure.rows:
                row = columns.setdefault(n.Entry(formula.base, (index,)), Symbol(name, axes[1:]))
                return rebuild(n.Entry(row, tuple(rest)), lambda part: visit(part, varying)) if rest else row
            case _ if varying.isdisjoint(free(formula)) and free(formula) and (formula == index or _is_costly(formula)):
                return named(formula)
            case n.Entry(Symbol() as base, indices) if index in indices and base != score:
                row = named(n.Entry(base, tuple(index if other == index else None for other in indices)))
                return n.Entry(row, tuple(other and visit(other, varying) for other in indices if other != index))
        inner = varying | {symbol.name for symbol in bound(formula)}
        return rebuild(formula, lambda part: visit(part, inner))

    body = visit(structure.row, frozenset([score.name]))
    own = {symbol.name: symbol for formula, symbol in columns.items() if index.name in free(formula)}
    if any(own.get(part.name, part) != part for part in walk(body) if isinstance(part, Symbol)):
        return None  # an array is read both in this row and in others
    constants = tuple(symbol for name, symbol in inputs(body, score).items() if name not in {*own, score.name})
    return RowFormula(body, score, tuple(own.values()), constants, conventions), derived


def _is_costly(formula: Formula) -> bool:
    """Return whether the formula is worth precomputing. An exponential is not: the stable rewrites must see it."""
    match formula:
        case n.Call(name):
            return name != "exp"
        case n.Pow(_, exponent):
            return not isinstance(exponent, n.Number)
    return isinstance(formula, n.Binder | n.Entry)


class DerivedLoss(RowLoss):
    """A row formula with values for its constants."""

    def __init__(self, formula: RowFormula, constants: tuple[Any, ...], is_large: bool) -> None:
        self.formula, self.constants, self.is_large = formula, constants, is_large
        self.has_one_score, self.is_piecewise = not formula.score.axes, formula.is_piecewise
        self.is_quadratic = formula.is_piecewise and not formula.has_switches

    def derivatives(self, scores: Array, columns: Columns, order: Order) -> Sequence[Array]:
        with _compiling:
            compute = _compiled(self.formula, order)
        results = compute(len(scores), scores, *columns, *self.constants)
        return [part if getattr(part, "ndim", 0) else np.full(len(scores), float(part)) for part in results]

    def sweep(self, coefficients: Array, block: Block) -> Array:
        row = self.kernel() if self.is_large and block.multiplicity is None else None
        if row is None:
            return super().sweep(coefficients, block)
        from derive.optimize.linear import kernels

        result, done = kernels.sweep(row, self.constants, coefficients[0], block)
        return result if done == len(block) else result + super().sweep(coefficients, block[done:] if done else block)

    def kernel(self) -> Any:
        """Return the row function compiled by Numba, or None if the row has arrays, which are left to BLAS."""
        with _compiling:
            return _row_function(self.formula)


@lru_cache(maxsize=256)
def _compiled(formula: RowFormula, order: Order) -> Callable[..., list[Any]]:
    """Compile the loss and its derivatives for a block, as a function of (rows, scores, *columns, *constants)."""
    results, varying = _derivatives(formula, order), (formula.score, *formula.columns)
    taken = names(*results, *varying)
    height, index = fresh(taken, "m"), fresh(taken, "j")
    conventions = formula.conventions
    if not formula.is_scalar:  # or else it broadcasts
        rows = n.upto(height)
        varying = tuple(Symbol(symbol.name, (rows, *symbol.axes)) for symbol in varying)
        entries = {array.name: n.Entry(array, (index,)) for array in varying}
        results = tuple(n.Array(substitute(result, entries), index, rows) for result in results)
        conventions = Conventions(conventions.offsets, frozenset([height.name]))
    return compile_program(conventions.lower(results, (height, *varying, *formula.constants)))


@lru_cache(maxsize=256)
def _row_function(formula: RowFormula) -> Any:
    if not formula.is_scalar:
        return None
    from derive.optimize.linear import kernels

    arguments = (formula.score, *formula.columns, *formula.constants)
    program = formula.conventions.lower(_derivatives(formula, "slope"), arguments)
    return kernels.row_function(program, len(formula.columns))


@lru_cache(maxsize=256)
def _derivatives(formula: RowFormula, order: Order) -> tuple[Formula, ...]:
    """Return the row's loss, followed by its derivatives."""
    derivatives = _differentiated(for_derivatives(formula.body), formula.score, order)
    return for_values(formula.body), *map(resolved, derivatives)


def _differentiated(body: Formula, score: Symbol, order: Order) -> tuple[Formula, ...]:
    if not score.axes:
        slope = derivative(body, score)
        return (slope,) if order == "slope" else (slope, derivative(slope, score))
    (axis,), taken = score.axes, names(body) | set(sizes(score))
    first, second = fresh(taken, "a"), fresh(taken, "b")
    slope = derivative(body, n.Entry(score, (first,)))
    if order == "slope":
        return (n.Array(slope, first, axis),)
    bend = derivative(slope, n.Entry(score, (second,)))
    bends = n.Array(bend, second, axis) if order == "hessian" else substitute(bend, {second.name: first})
    return n.Array(slope, first, axis), n.Array(bends, first, axis)

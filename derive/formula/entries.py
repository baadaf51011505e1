"""Lower matrix notation to index notation. Differentiation, the normal form and code generation all use this pass.

Symbols, defined names, inverses, opaque matrix functions and array-valued functions stay whole, under an `Entry`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

from derive.formula import nodes as n
from derive.formula.alpha_equivalence import AS_WRITTEN, occupied
from derive.formula.nodes import ONE, SINGLE, Formula, Range, Symbol
from derive.formula.shapes import as_matrix, collected, length
from derive.formula.tree import rebind, rebuild, reserve, substitute

Indices = Sequence[Formula]
_LARGEST_EXPANDED = 4  # rows of a determinant
ENTRYWISE = (n.Add, n.Neg, n.Mul, n.Div, n.Pow, n.Call, n.Cases, n.Compare, n.Logic, n.Member, n.Indicator)


def entry(formula: Formula, indices: Indices = ()) -> Formula:
    """Return the entry at the indices, with every product, trace and norm in it expanded into sums."""

    def visit(part: Formula) -> Formula:
        if isinstance(part, AS_WRITTEN):
            return part
        opened = part if part.shape else written_out(part)
        return rebuild(part, visit) if opened is part else visit(opened)

    return visit(component(formula, indices))


def new_indices(count: int, *beside: Formula) -> tuple[Symbol, ...]:
    """Return fresh indices, which differ from the free symbols and sizes of the formulas."""
    taken = occupied(*beside)
    return tuple(reserve(taken) for _ in range(count))


def nest(binder: type[n.Binder], body: Formula, indices: Sequence[Symbol], axes: n.Shape) -> Formula:
    """Wrap the body in one binder for each index, the first outermost."""
    for index, axis in reversed(list(zip(indices, axes, strict=True))):
        body = binder(body, index, axis)
    return body


def by_entries(array: Formula) -> Formula:
    """Return the same array, given by its typical entry."""
    indices = new_indices(len(array.shape), array)
    return nest(n.Array, component(array, indices), indices, array.shape)


def conjunction(*conditions: Formula | None) -> Formula | None:
    """Return the conjunction of the conditions that are not None, or None if there are none."""
    present = tuple(dict.fromkeys(filter(None, conditions)))
    return n.Logic("and", present) if len(present) > 1 else next(iter(present), None)


def component(formula: Formula, indices: Indices) -> Formula:
    """Return the entry at the indices, one for each axis. Scalar subformulas stay as they were written."""
    if not formula.shape:
        return formula
    match formula:
        case _ if isinstance(formula, ENTRYWISE):
            return rebuild(formula, lambda part: component(part, indices))
        case n.Entry(base, given):
            supply = iter(indices)
            return component(base, [*(next(supply) if index is None else index for index in given), *supply])
        case n.Array(body, index):
            return component(substitute(body, {index.name: indices[0]}), indices[1:])
        case n.Binder() | n.At() | n.Limit() | n.Integral() | n.Expectation():
            formula = rebind(formula, occupied(*indices))
            return replace(formula, body=component(formula.body, indices))
        case n.Derivative(body, variable):
            rank = len(body.shape)
            return n.Derivative(component(body, indices[:rank]), component(variable, indices[rank:]))
        case n.Apply():
            return _of_application(formula, indices)
        case n.Filled(value):
            return value
        case n.Identity():
            return n.Delta(*indices)
        case n.Diag(operand) if len(indices) == 1:
            return component(operand, (indices[0], indices[0]))
        case n.Diag(operand):
            return n.Delta(*indices) * component(operand, indices[:1])
        case n.Transpose() | n.MatMul() | n.Grid():
            return _of_matrix(formula, *(*indices, ONE)[:2])
    return n.Entry(formula, tuple(indices))


def written_out(formula: Formula) -> Formula:
    """Expand a dot product, trace, norm or the like by one level into entries. Return any other scalar itself."""
    match formula:
        case n.Entry(base, indices):
            opened = component(base, [index for index in indices if index is not None])
            return formula if opened == formula else opened
        case n.Dot(left, right):
            each = new_indices(len(left.shape), formula)
            return nest(n.Sum, component(left, each) * component(right, each), each, left.shape)
        case n.Trace(operand) if operand.shape:
            (index,) = new_indices(1, formula)
            return n.Sum(component(operand, (index, index)), index, operand.shape[0])
        case n.Trace(operand) | n.Det(operand) | n.Diag(operand) if not operand.shape:
            return operand
        case n.Det(n.Grid(rows)) if len(rows) <= _LARGEST_EXPANDED and not _has_blocks(rows):
            return _by_cofactors(rows)
        case n.Inverse(operand):
            return 1 / operand
        case n.Pow(n.Norm(operand, order), exponent) if order == exponent:
            return power_sum(operand, order)
        case n.Norm(operand, n.Constant("infinity")):
            each = new_indices(len(operand.shape), formula)
            return nest(n.Maximum, n.call("abs", component(operand, each)), each, operand.shape)
        case n.Norm(operand, n.ZERO | n.ONE as order):
            return power_sum(operand, order)
        case n.Norm(operand, n.TWO):
            return n.call("sqrt", power_sum(operand, n.TWO))
        case n.Norm(operand, order):
            return power_sum(operand, order) ** (1 / order)
        case n.Transpose() | n.MatMul() | n.Grid():
            return _of_matrix(formula, ONE, ONE)
    return formula


def power_sum(array: Formula, order: Formula) -> Formula:
    """Σᵢ |aᵢ|ᵖ over all entries; for p = 0, the number of entries that are not 0."""
    each = new_indices(len(array.shape), array, order)
    value = component(array, each)
    magnitude = n.call("abs", value)
    special = {n.ZERO: n.Indicator(n.Compare("!=", value, n.ZERO)), ONE: magnitude, n.TWO: value**2}
    return nest(n.Sum, special.get(order, magnitude**order), each, array.shape)


def _has_blocks(rows: Sequence[Sequence[Formula]]) -> bool:
    return any(cell.shape for row in rows for cell in row)


def _by_cofactors(rows: Sequence[Sequence[Formula]]) -> Formula:
    first, *others = rows
    if not others:
        return first[0]
    terms = (cell * _by_cofactors([[*row[:k], *row[k + 1 :]] for row in others]) for k, cell in enumerate(first))
    return n.add(-term if k % 2 else term for k, term in enumerate(terms))


def _of_application(application: n.Apply, indices: Indices) -> Formula:
    pairs = list(zip(application.arguments, application.function.parameters, strict=True))
    rank = max((len(argument.shape) for argument, parameter in pairs if not parameter.shape), default=0)
    arguments = (argument if parameter.shape else component(argument, indices[:rank]) for argument, parameter in pairs)
    pointwise = replace(application, arguments=tuple(arguments))
    return n.Entry(pointwise, tuple(indices[rank:])) if indices[rank:] else pointwise


def _cell(formula: Formula, row: Formula, column: Formula) -> Formula:
    """Return the entry of a matrix, with a vector as one column and a scalar as one cell."""
    return component(formula, (row, column)[: len(formula.shape)])


def _of_matrix(formula: n.Transpose | n.MatMul | n.Grid, row: Formula, column: Formula) -> Formula:
    if isinstance(formula, n.Transpose):
        return _cell(formula.operand, column, row)
    if isinstance(formula, n.Grid):
        return _of_grid(formula, row, column)
    axes = [as_matrix(factor.shape)[1] for factor in formula.factors[:-1]]
    summed = tuple(axis for axis in axes if axis != SINGLE)
    inner = new_indices(len(summed), formula, row, column)
    supply = iter(inner)
    path = [row, *(ONE if axis == SINGLE else next(supply) for axis in axes), column]
    cells = (_cell(factor, path[k], path[k + 1]) for k, factor in enumerate(formula.factors))
    return nest(n.Sum, n.multiply(cells), inner, summed)


def _of_grid(grid: n.Grid, row: Formula, column: Formula) -> Formula:
    heights = [as_matrix(cells[0].shape)[0] for cells in grid.rows]
    widths = [as_matrix(cell.shape)[1] for cell in grid.rows[0]]
    rows, columns = _places(row, heights), _places(column, widths)

    def line(p: int) -> Formula:
        return _choose(column, widths, lambda q: _cell(grid.rows[p][q], rows[p], columns[q]))

    return _choose(row, heights, line)


def _ends(axes: list[Range]) -> list[Formula]:
    return list(accumulate(map(collected, map(length, axes)), lambda end, more: collected(end + more)))


def _places(index: Formula, axes: list[Range]) -> list[Formula]:
    """Return the index relative to each of the blocks that lie end to end along these axes."""
    if len(axes) == 1:
        return [index]
    return [collected(index - end + axis.last) for axis, end in zip(axes, _ends(axes), strict=True)]


def _choose(index: Formula, axes: list[Range], block: Callable[[int], Formula]) -> Formula:
    """Return the value of the block in which the index falls."""
    ends = _ends(axes)
    for position, end in enumerate(ends):
        if not (isinstance(index, n.Number) and isinstance(end, n.Number)):
            break
        if index.value <= end.value:
            return block(position)
    values = tuple(map(block, range(len(axes))))
    if len(values) == 1:
        return values[0]
    if all(axis == SINGLE for axis in axes):
        return n.add(n.Delta(index, end) * value for end, value in zip(ends, values, strict=True))
    return n.Cases(values, tuple(n.Compare("<=", index, end) for end in ends[:-1]))

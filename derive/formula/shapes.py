"""Shape inference: the shape of each node from those of its operands, which elaboration has already checked."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from math import lcm

from derive.formula import nodes as n
from derive.formula.linear_combination import linear
from derive.formula.nodes import SINGLE, Formula, Range, Shape
from derive.formula.tree import children


@n.infer_shape.register
def _shape(formula: Formula) -> Shape:
    match formula:
        case n.Function(body=Formula() as body) | n.Named(body=body):
            return body.shape
        case n.Symbol(axes=axes) | n.Function(axes=axes) | n.Filled(axes=axes) | n.Opaque(axes=axes):
            return axes
        case n.Apply(function, arguments, partials):
            pairs = zip(arguments, function.parameters, strict=True)
            entrywise = _widest(argument for argument, parameter in pairs if not parameter.shape)
            return entrywise + function.shape + tuple(axis for k in partials for axis in function.parameters[k].shape)
        case n.Entry(base, indices):
            kept = tuple(axis for axis, index in zip(base.shape, indices, strict=False) if index is None)
            return kept + base.shape[len(indices) :]
        case n.Array(body, _, axis):
            return (axis, *body.shape)
        case n.Binder(body) | n.At(body) | n.Limit(body) | n.Integral(body) | n.Expectation(body):
            return body.shape
        case n.Derivative(body, variable):
            return body.shape + variable.shape
        case n.Identity(axis):
            return (axis, axis)
        case n.MatMul(factors):
            return squeezed(as_matrix(factors[0].shape)[0], as_matrix(factors[-1].shape)[1])
        case n.Transpose(operand):
            return squeezed(*reversed(as_matrix(operand.shape)))
        case n.Diag(operand):
            return operand.shape * 2 if len(operand.shape) == 1 else operand.shape[:1]
        case n.Grid(rows):
            heights = [as_matrix(row[0].shape)[0] for row in rows]
            return squeezed(joined(heights), joined([as_matrix(cell.shape)[1] for cell in rows[0]]))
        case n.Dot() | n.Trace() | n.Det() | n.Norm() | n.Has():
            return ()
    return _widest(children(formula))


def _widest(operands: Iterable[Formula]) -> Shape:
    return max((operand.shape for operand in operands), key=len, default=())


def as_matrix(shape: Shape) -> tuple[Range, Range]:
    """Rows and columns, with a vector as a column and a scalar as 1 × 1."""
    rows, columns, *_ = (*shape, SINGLE, SINGLE)
    return rows, columns


def squeezed(rows: Range, columns: Range) -> Shape:
    """The shape of a rows × columns matrix: a single column is a vector, a single cell a scalar."""
    return (rows, columns) if columns != SINGLE else (rows,) if rows != SINGLE else ()


def joined(axes: list[Range]) -> Range:
    """The axis that results from laying the axes end to end."""
    return axes[0] if len(axes) == 1 else n.upto(collected(n.add(map(length, axes))))


def length(axis: Range) -> Formula:
    return axis.last if axis.first == n.ONE else collected(axis.last - axis.first + 1)


@lru_cache(maxsize=4096)
def collected(size: Formula) -> Formula:
    """Return a size or an index with its like terms collected and the number last, so that equal ones are identical.

    Fractions are put over one denominator, as in (N + 1)/3, so that a whole value is computed without rounding.
    """
    counts = linear(size)
    denominator = lcm(*(count.denominator for count in counts.values()))

    def signed(term: Formula, count: Fraction) -> Formula:
        multiple = n.Number(abs(count)) if term == n.ONE else term if abs(count) == 1 else abs(count) * term
        return multiple if count > 0 else -multiple

    order = sorted(counts, key=lambda term: (term == n.ONE, counts[term] < 0, repr(term)))
    numerator = n.add(signed(term, counts[term] * denominator) for term in order)
    return numerator if denominator == 1 else numerator / denominator

"""From a scalar term in labels to the array expression that computes all its values at once, by broadcasting."""

from collections import defaultdict
from collections.abc import Sequence

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from derive.codegen.lowering.terms import Buffer, Label, Term, choose, entry, labels_of, mask, operation, ordered

ALL, NEW_AXIS = Str(":"), Str("None")
HIGHEST_MULTIPLIED = 32  # exponent; rounding errors grow with it

pick = operation("pick")  # array[subscripts], each a position, a span, ALL or NEW_AXIS
span = operation("span")  # start:stop
gather = operation("gather")
only = operation("only")  # only(condition, values)
raised = operation("raised")  # raised(base, whole exponent)
arange = operation("arange")
transpose = operation("transpose")
full = operation("full")
settled = operation("settled")  # marks a term that `stable` has already scaled
annotated = operation("annotated")  # annotated(term, its logarithm), for `stable` to read


def store(term: Term) -> Term:
    """Return the same term, as an entry of an array that is computed once."""
    return result_of(dense(term), ordered(labels_of(term)))


def buffer_of(call: Term, axes: Sequence[Label]) -> Buffer:
    return Buffer(call, (label.extent for label in axes))


def result_of(call: Term, axes: Sequence[Label]) -> Term:
    """Return an entry of the array that an array expression gives."""
    return entry(buffer_of(call, axes), *axes)


def array(term: Term, axes: Sequence[Label]) -> Term:
    """Return the array with exactly these axes, in this order."""
    own = ordered(labels_of(term))
    present = [label for label in axes if label in own]
    values = _expanded(_permuted(dense(term), own, present), present, axes)
    return values if len(present) == len(axes) else full(sp.Tuple(*(label.extent for label in axes)), values)


def dense(term: Term) -> Term:
    """Return the array whose axes are the term's own labels, in their standard order."""
    axes = ordered(labels_of(term))
    if isinstance(term, Label):
        return arange(term.extent)
    if isinstance(term, entry):
        return _read(term.args[0], term.args[1:], axes)
    if isinstance(term, settled | annotated):
        return array(term.args[0], axes)
    if isinstance(term, mask) or (term.is_Mul and any(isinstance(factor, mask) for factor in term.args)):
        masks, rest = sp.sift(sp.Mul.make_args(term), lambda factor: isinstance(factor, mask), binary=True)
        condition = sp.And(*(_aligned(factor.args[0], axes) for factor in masks))
        values = _aligned(sp.Mul(*rest), axes)
        return only(condition, values) if axes else choose(condition, values, sp.S.Zero)
    if axes and term.is_Pow and term.exp.is_Integer and 2 < abs(term.exp) <= HIGHEST_MULTIPLIED:
        return raised(dense(term.base), abs(term.exp)) ** sp.sign(term.exp)
    parts = _grouped(term) if term.is_Add or term.is_Mul else term.args
    return rebuilt(term, [_aligned(part, axes) for part in parts])


def rebuilt(term: Term, parts: Sequence[Term]) -> Term:
    """Apply the term's operation to these arrays, without cancelling t − t, which would lose the shape of t."""
    value = term.func(*parts) if parts else term
    is_whole = isinstance(term, AppliedUndef) or _arrays(value) >= _arrays(sp.Tuple(*parts))
    return value if is_whole else term.func(*parts, evaluate=False)


def _arrays(expression: Term) -> set[Term]:
    """Return the subexpressions that SymPy's arithmetic treats as variables."""
    if isinstance(expression, Buffer | sp.Symbol | AppliedUndef):
        return {expression}
    return set().union(*map(_arrays, expression.args))


def _grouped(term: Term) -> Sequence[Term]:
    """Return the operands of a sum or product, with those of one shape combined before they are broadcast."""
    groups = defaultdict(list)
    for part in term.args:
        groups[labels_of(part)].append(part)
    return term.args if len(groups) == 1 else [term.func(*group) for group in groups.values()]


def _aligned(term: Term, axes: Sequence[Label]) -> Term:
    if isinstance(term, Boolean) and term.args:  # a condition cannot be indexed, so its operands are
        return rebuilt(term, [_aligned(part, axes) for part in term.args])
    if term.is_Mul and term.args[0] == -1:
        return -_aligned(-term, axes)
    return _expanded(dense(term), ordered(labels_of(term)), axes)


def _expanded(values: Term, own: Sequence[Label], axes: Sequence[Label]) -> Term:
    """Return the array with new axes of length 1, so that it broadcasts against `axes`."""
    subscripts = [ALL if label in own else NEW_AXIS for label in axes[axes.index(own[0]) :]] if own else []
    return pick(values, *subscripts) if NEW_AXIS in subscripts else values


def _permuted(values: Term, own: Sequence[Label], axes: Sequence[Label]) -> Term:
    if isinstance(values, transpose):
        values, *order = values.args
        own = [own[order.index(k)] for k in range(len(own))]
    return values if tuple(own) == tuple(axes) else transpose(values, *map(own.index, axes))


def _read(buffer: Buffer, positions: Sequence[Term], axes: Sequence[Label]) -> Term:
    """Return a view of the buffer if the positions allow one, else a gather."""
    subscripts = list(map(_subscript, positions, buffer.extents))
    own = [label for position in positions for label in labels_of(position)]
    if None not in subscripts and len(own) == len(axes):
        return _permuted(buffer if set(subscripts) <= {ALL} else pick(buffer, *subscripts), own, axes)
    if len(positions) > 1 and subscripts[-1] == ALL and own.count(positions[-1]) == 1:  # whole rows are copied faster
        *positions, last = positions
        outer = [label for label in axes if label != last]
        return _permuted(gather(buffer, *(_aligned(position, outer) for position in positions)), [*outer, last], axes)
    return gather(buffer, *(_aligned(position, axes) for position in positions))


def _subscript(position: Term, extent: Term) -> Term | None:
    if not labels_of(position):
        return position if position.is_Integer and position >= 0 else None
    shift, label = position.as_coeff_Add()
    if not isinstance(label, Label) or shift < 0 or not (label.extent + shift - extent).is_nonpositive:
        return None
    return ALL if label.extent == extent else span(shift, label.extent + shift)

"""From the derivative by a typical entry to the whole vector or matrix of derivatives."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import product

from derive.algebra.normal import equal
from derive.algebra.simplify.by_facts import assuming
from derive.algebra.simplify.collect import collect
from derive.algebra.simplify.matrix_form import matrix_form, picks_columns
from derive.algebra.tidy import tidy
from derive.analysis.semidefinite import is_symmetric
from derive.calculus.derivation import Step
from derive.calculus.narration.narrator import Narrator, indices_of
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import kinds, seen, size, visit
from derive.formula.entries import nest
from derive.formula.nodes import Derivative, Formula, Symbol
from derive.formula.tree import root, substitute

_LONGEST_REPEATED = 24  # nodes
_MOST_CELLS = 6
_UNNAMED = "#"
_SHORT_AXES = {n.upto(count): count for count in range(2, 7)}  # along which an array may be written out


def assemble(narrator: Narrator, value: Formula, variables: Sequence[Formula]) -> Formula:
    """Tell and return the array of which `value` is the entry: the loss, differentiated by each variable in turn."""
    entry: Formula = narrator.objective.named
    whole = entry
    for variable in variables:
        entry, whole = Derivative(entry, variable), Derivative(whole, root(variable))
    indices = [index for variable in variables for index in indices_of(variable)]
    if symmetric := [variable for variable in variables if is_symmetric(root(variable), narrator.objective.facts)]:
        value = _symmetric_part(narrator, entry, value, symmetric)
        whole = (whole + n.Transpose(whole)) / 2 if len(indices) == 2 else whole
    if not indices:
        return _with_fewer_sums(narrator, whole, value)
    if rows := list(_forms(narrator, value, indices, whole.shape)):
        return narrator.chain(whole, rows, "In vector form:" if len(indices) == 1 else "In matrix form:")
    return nest(n.Array, value, indices, whole.shape)


def _with_fewer_sums(narrator: Narrator, start: Formula, scalar: Formula) -> Formula:
    """Tell the scalar in matrix notation, if that saves it a sum."""
    rows = list(_forms(narrator, scalar, (), ())) if n.Sum in kinds(scalar) else []
    if rows and len(_sums(rows[-1].formula)) < len(_sums(scalar)):
        return narrator.chain(start, rows, "In matrix form:")
    return scalar


def is_short(result: Formula) -> bool:
    """Whether it can be written out a second time."""
    return size(result) <= _LONGEST_REPEATED


def fit_one_display(results: Collection[Formula]) -> bool:
    """Whether they are scalars, and few and short enough to be shown again as one vector or matrix."""
    return 1 < len(results) <= _MOST_CELLS and all(not cell.shape and is_short(cell) for cell in results)


def _symmetric_part(narrator: Narrator, start: Formula, value: Formula, variables: Sequence[Formula]) -> Formula:
    """(G + Gᵀ)/2"""
    for variable in variables:
        i, j = indices_of(variable)
        other, mirrored = (substitute(part, {i.name: j, j.name: i}) for part in (start, value))
        start = (start + other) / 2
        value = value if equal(value, mirrored, narrator.objective.facts) else (value + mirrored) / 2
    value = collect(assuming(tidy(value), narrator.objective.facts))
    remark = ("Since ", root(variables[0]), " stays symmetric, only the symmetric part counts:")
    return narrator.chain(start, [Step("Symmetry", value)], *remark)


def _forms(narrator: Narrator, value: Formula, indices: Sequence[Symbol], axes: n.Shape) -> Iterator[Step]:
    """First with the author's sums over the data kept, then with these as products too."""
    own = {axis for parameter in narrator.objective.parameters for axis in parameter.shape}
    by_rows = matrix_form(
        value, indices, axes, kept=lambda axis: narrator.alphabet.is_habitual(axis) and axis not in own
    )
    whole = matrix_form(value, indices, axes, partial(n.Named, _UNNAMED)) if indices else by_rows
    if legible := [form for form in (by_rows, whole) if form and _is_legible(form)]:
        first, last = legible[0], _with_names(narrator, legible[-1])
        if legible[1:] and first != last and is_short(first):
            yield Step("Stack the entries", first)
        yield Step("Matrix form", last)
        yield Step("Symmetry", assuming(last, narrator.objective.facts))
    elif 0 < len(axes) <= 2 and all(axis in _SHORT_AXES for axis in axes):
        yield Step("Entry by entry", _grid(value, indices, axes))


def _with_names(narrator: Narrator, form: Formula) -> Formula:
    """Letters are handed out last, so that a form that is not shown introduces none."""

    def named(part: Formula) -> Formula:
        return narrator.names.shorthand(part.body) if isinstance(part, n.Named) and part.name == _UNNAMED else part

    return tidy(visit(form, named))


def _sums(formula: Formula) -> list[n.Sum]:
    return [part for part in seen(formula) if isinstance(part, n.Sum)]


def _is_legible(form: Formula) -> bool:
    """Columns picked from a matrix, and sums of matrices within sums, say less than the entries did."""
    sums = [part for part in _sums(form) if len(part.shape) > 1]
    return not picks_columns(form) and not any({n.Sum, n.Filled} <= kinds(part.body) for part in sums)


def _grid(value: Formula, indices: Sequence[Symbol], axes: n.Shape) -> Formula:
    def cell(place: tuple[int, ...]) -> Formula:
        return collect(tidy(substitute(value, {i.name: n.lift(k) for i, k in zip(indices, place, strict=True)})))

    rows, *columns = (range(1, _SHORT_AXES[axis] + 1) for axis in axes)
    return n.Grid(tuple(tuple(map(cell, product([row], *columns))) for row in rows))

"""From the derivative by a typical entry to the whole vector or matrix of derivatives."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from derive.algebra.simplify.by_facts import assuming
from derive.algebra.simplify.matrix_form import matrix_form
from derive.algebra.tidy import tidy
from derive.analysis.semidefinite import is_symmetric
from derive.calculus.derivation import Step
from derive.calculus.narration.narrator import Narrator
from derive.calculus.reverse_accumulation import indices_of
from derive.calculus.whole_arrays import as_grid, is_compact, symmetric_part, transposed
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import kinds, seen, size, visit
from derive.formula.entries import nest
from derive.formula.nodes import Derivative, Formula, Symbol
from derive.formula.tree import root

_LONGEST_REPEATED = 24  # nodes
_MOST_CELLS = 6
_UNNAMED = "#"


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
    """Return whether the result is short enough to be displayed a second time."""
    return size(result) <= _LONGEST_REPEATED


def fit_one_display(results: Collection[Formula]) -> bool:
    """Return whether the results are scalars, and few and short enough to be shown again as one vector or matrix."""
    return 1 < len(results) <= _MOST_CELLS and all(not cell.shape and is_short(cell) for cell in results)


def _symmetric_part(narrator: Narrator, start: Formula, value: Formula, variables: Sequence[Formula]) -> Formula:
    """Tell and return the entry of (G + Gᵀ)/2."""
    for variable in variables:
        start = (start + transposed(start, variable)) / 2
    value = symmetric_part(value, variables, narrator.objective.facts)
    remark = ("Since ", root(variables[0]), " stays symmetric, only the symmetric part counts:")
    return narrator.chain(start, [Step("Symmetry", value)], *remark)


def _forms(narrator: Narrator, value: Formula, indices: Sequence[Symbol], axes: n.Shape) -> Iterator[Step]:
    """Yield the steps to matrix notation: first with the author's sums over the data kept, then without them."""
    own = {axis for parameter in narrator.objective.parameters for axis in parameter.shape}
    by_rows = matrix_form(
        value, indices, axes, kept=lambda axis: narrator.alphabet.is_habitual(axis) and axis not in own
    )
    whole = matrix_form(value, indices, axes, partial(n.Named, _UNNAMED)) if indices else by_rows
    if legible := [form for form in (by_rows, whole) if form and is_compact(form)]:
        first, last = legible[0], _with_names(narrator, legible[-1])
        if legible[1:] and first != last and is_short(first):
            yield Step("Stack the entries", first)
        yield Step("Matrix form", last)
        yield Step("Symmetry", assuming(last, narrator.objective.facts))
    elif grid := as_grid(value, indices, axes):
        yield Step("Entry by entry", grid)


def _with_names(narrator: Narrator, form: Formula) -> Formula:
    """Give letters to the unnamed arrays of a form. This comes last, so that a form that is not shown uses none."""

    def named(part: Formula) -> Formula:
        return narrator.names.shorthand(part.body) if isinstance(part, n.Named) and part.name == _UNNAMED else part

    return tidy(visit(form, named))


def _sums(formula: Formula) -> list[n.Sum]:
    return [part for part in seen(formula) if isinstance(part, n.Sum)]

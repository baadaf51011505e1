"""From the derivative by a typical entry to the whole array: the steps that training and narration share."""

from collections.abc import Sequence
from itertools import product

from derive.algebra.normal import equal
from derive.algebra.simplify.by_facts import assuming
from derive.algebra.simplify.collect import collect
from derive.algebra.simplify.matrix_form import picks_columns
from derive.algebra.tidy import tidy
from derive.analysis.semidefinite import is_symmetric
from derive.calculus.reverse_accumulation import indices_of
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import kinds, seen
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import root, substitute

_SHORT_AXES = {n.upto(count): count for count in range(2, 7)}  # along which an array may be written out


def symmetric_part(value: Formula, variables: Sequence[Formula], facts: Sequence[Formula]) -> Formula:
    """Return the entry of (G + Gᵀ)/2, in the indices of each variable that belongs to a symmetric matrix."""
    symmetric = [variable for variable in variables if is_symmetric(root(variable), facts)]
    for variable in symmetric:
        mirrored = transposed(value, variable)
        value = value if equal(value, mirrored, facts) else (value + mirrored) / 2
    return collect(assuming(tidy(value), facts)) if symmetric else value


def transposed(formula: Formula, variable: Formula) -> Formula:
    """Return the formula with the two indices of the variable exchanged."""
    i, j = indices_of(variable)
    return substitute(formula, {i.name: j, j.name: i})


def is_compact(form: Formula) -> bool:
    """Return whether a matrix form beats the entries: it picks no columns, and nests no sums of matrices."""
    sums = [part for part in seen(form) if isinstance(part, n.Sum) and len(part.shape) > 1]
    return not picks_columns(form) and not any({n.Sum, n.Filled} <= kinds(part.body) for part in sums)


def as_grid(value: Formula, indices: Sequence[Symbol], axes: n.Shape) -> Formula | None:
    """Return the vector or matrix with this typical entry written out cell by cell, or None if it is not small."""
    if not (0 < len(axes) <= 2 and all(axis in _SHORT_AXES for axis in axes)):
        return None

    def cell(place: tuple[int, ...]) -> Formula:
        return collect(tidy(substitute(value, {i.name: n.lift(k) for i, k in zip(indices, place, strict=True)})))

    rows, *columns = (range(1, _SHORT_AXES[axis] + 1) for axis in axes)
    return n.Grid(tuple(tuple(map(cell, product([row], *columns))) for row in rows))

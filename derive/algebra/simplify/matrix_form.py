"""Convert index notation to matrix notation, by following the graph of the indices.

A summed index between two others is a product, and a vector on it a diagonal matrix; a cycle is a trace; factors with
the same indices multiply entry by entry. A sum that fits none of these stays a sum, of vectors or matrices.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from derive.algebra.monomials import Monomial, Power, monomial, monomials, product, total
from derive.algebra.simplify.collect import LARGEST
from derive.algebra.tidy import tidy
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import kinds, seen, size
from derive.formula.entries import component, new_indices, written_out
from derive.formula.nodes import ONE, Formula, Range, Symbol
from derive.formula.tree import F, free, rebind, rebuild, substitute, unfold

Axes = Mapping[Symbol, Range]
Groups = Mapping[tuple[Symbol, ...], Formula]
_LONGEST_VECTOR = 16  # nodes; a longer one is given a name


class _NoForm(Exception):
    """Raised where a formula cannot be written in matrix notation."""


def matrix_form(
    formula: Formula,
    indices: Sequence[Symbol] = (),
    axes: n.Shape = (),
    shorthand: Callable[[n.Array], Formula] | None = None,
    kept: Callable[[Range], bool] = lambda _: False,
) -> Formula | None:
    """Return, in matrix notation, the array whose entry at the indices is the formula; None if there is none.

    `shorthand` names a vector that has no short form. Sums over the ranges that are `kept` stay sums.
    """
    if len(axes) == 2 and axes[0] == n.SINGLE:
        column = matrix_form(substitute(formula, {indices[0].name: ONE}), indices[1:], axes[1:], shorthand, kept)
        return column and tidy(n.Transpose(column))
    if len(axes) > 2 or n.SINGLE in axes:
        return None
    formula = _with_brackets_opened(tidy(formula), set(indices))
    return _attempt(_Converter(shorthand, kept).whole, formula, dict(zip(indices, axes, strict=True)))


def with_names_opened(formula: Formula) -> Formula:
    """Replace each name that is defined entry by entry with its matrix form, where it has one."""
    match formula:
        case n.Named(_, n.Array() as body):
            indices = new_indices(len(body.shape), body)
            form = matrix_form(component(body, indices), indices, body.shape)
            return with_names_opened(form) if form else formula
        case n.Entry() | n.Binder() | n.Derivative():
            return formula
    return rebuild(formula, with_names_opened)


def picks_columns(form: Formula) -> bool:
    return any(isinstance(part, n.Entry) and None in part.indices for part in seen(form))


def _with_brackets_opened(formula: Formula, indices: set[Symbol]) -> Formula:
    if size(formula) > LARGEST:
        return formula
    return total(part for term in monomials(formula) for part in _distribute(term, indices))


def _distribute(term: Monomial, indices: set[Symbol]) -> list[Monomial]:
    """Expand the brackets that are not entrywise sums of arrays, such as δₖₗ − pₗ, and a number times a bracket."""
    is_multiple = len(term.powers) == 1 and abs(term.coefficient) != 1
    for power in term.powers:
        match power:
            case Power(n.Add() as bracket, 1) if is_multiple or _is_mixed(bracket, indices):
                parts = term.multiplied_out(power)
            case Power(n.Sum() as whole, 1) if (inner := _distribute(monomial(whole.body), indices | {whole.index}))[
                1:
            ]:
                sums = (tidy(replace(whole, body=part.formula)) for part in inner)
                parts = [product([term.without(power), monomial(own)]) for own in sums]
            case _:
                continue
        return [piece for part in parts for piece in _distribute(part, indices)]
    return [term]


def _is_mixed(bracket: Formula, indices: set[Symbol]) -> bool:
    """Whether a term in it has a δ, or factors with different indices."""
    for term in monomials(bracket):
        sets = {frozenset(indices.intersection(free(base).values())) for base, _ in term.powers} - {frozenset()}
        if len(sets) > 1 or any(isinstance(base, n.Delta) for base, _ in term.powers):
            return True
        if any(_is_mixed(inner.base, indices) for inner in term.brackets):
            return True
    return False


def _among(formula: Formula, axes: Axes) -> dict[Symbol, Range]:
    return {index: axis for index, axis in axes.items() if index.name in free(formula)}


def _groups(term: Monomial, axes: Axes) -> Groups:
    """Group the factors by the indices that they depend on, and return the product of each group."""
    groups: dict[tuple[Symbol, ...], list[Power]] = {}
    for power in term.powers:
        groups.setdefault(tuple(_among(power.base, axes)), []).append(power)
    return {indices: Monomial(powers=tuple(powers)).formula for indices, powers in groups.items()}


def _is_reversed(formula: Formula, row: Symbol, column: Symbol) -> bool:
    """Whether most entries in the formula have the column before the row."""
    pairs = [part.indices[-2:] for part in seen(formula) if isinstance(part, n.Entry)]
    return pairs.count((column, row)) > pairs.count((row, column))


@dataclass(frozen=True)
class _Converter:
    shorthand: Callable[[n.Array], Formula] | None
    kept: Callable[[Range], bool]

    def whole(self, formula: Formula, axes: Axes) -> Formula:
        """Convert a formula to an array with exactly these axes."""
        return n.add(self._term(term, axes) for term in monomials(formula))

    def _entrywise(self, formula: Formula, axes: Axes) -> Formula:
        """Convert an operand of an entrywise operation. A scalar stays a scalar, and is broadcast."""
        if not _among(formula, axes):
            return formula
        if isinstance(formula, n.Add):
            return rebuild(formula, lambda term: self._entrywise(term, axes))
        return self.whole(formula, axes)

    def _term(self, term: Monomial, axes: Axes) -> Formula:
        _, constant = term.parted(lambda base: bool(_among(base, axes)))
        powers = tuple(Power(self._scalar(base), exponent) for base, exponent in constant.powers)
        scalar, groups = Monomial(term.coefficient, powers).formula, _groups(term, axes)
        if not axes:
            return scalar
        if len(axes) == 1 or tuple(axes) not in groups:
            left, *right = (self._along(groups, index, axis) for index, axis in axes.items())
            return scalar * (left @ n.Transpose(right[0]) if right else left)
        (row, rows), (column, columns) = axes.items()
        deltas, others = term.parted(lambda base: base in (n.Delta(row, column), n.Delta(column, row)))
        if deltas.powers and rows == columns:
            return n.Diag(self.whole(tidy(substitute(others.formula, {column.name: row})), {row: rows}))
        before, after = (self._scaling(groups, index, axis) for index, axis in axes.items())
        return scalar * n.MatMul((*before, self._factors(groups[row, column], axes), *after))

    def _along(self, groups: Groups, index: Symbol, axis: Range) -> Formula:
        """The vector of the factors that have this index alone."""
        return self._factors(groups[index,], {index: axis}) if (index,) in groups else n.Filled(ONE, (axis,))

    def _scaling(self, groups: Groups, index: Symbol, axis: Range) -> list[Formula]:
        """Return the factors that have this index alone as a diagonal matrix, in a list; [] if there are none."""
        return [n.Diag(self._vector(groups[index,], index, axis))] if (index,) in groups else []

    def _factors(self, formula: Formula, axes: Axes) -> Formula:
        """The entrywise product of factors that each have all the indices."""
        powers = (Power(self._base(base, axes), exponent) for base, exponent in monomial(formula).powers)
        return Monomial(monomial(formula).coefficient, tuple(powers)).formula

    def _base(self, base: Formula, axes: Axes) -> Formula:
        match base:
            case n.Entry():
                return _slice(base, axes)
            case n.Delta(left, right) if {left, right} == set(axes) and len(set(axes.values())) == 1:
                return n.Identity(*set(axes.values()))
            case n.Sum():
                return self._sum(rebind(base, {index.name for index in axes}), axes)
            case n.Dot() | n.MatMul():
                return self.whole(tidy(written_out(base)), axes)
            case n.Apply(function, arguments) if not any(parameter.shape for parameter in function.parameters):
                return replace(base, arguments=tuple(self._entrywise(argument, axes) for argument in arguments))
            case n.Apply() if unfold(base) is not base:
                return self.whole(tidy(unfold(base)), axes)
            case n.Add():
                return self._entrywise(base, axes)
            case n.Call() | n.Pow() | n.Indicator(n.Compare()) | n.Compare():
                return rebuild(base, lambda part: self._entrywise(part, axes))
        raise _NoForm

    def _sum(self, whole: n.Sum, axes: Axes) -> Formula:
        """Convert a sum to a matrix product. If that needs the vector 𝟙, prefer a sum over rows where there is one."""
        if _among(n.Add((whole.range.first, whole.range.last, whole.where or ONE)), axes):
            raise _NoForm
        multiplied = None if self._stays(whole) else _attempt(self._product, whole, axes)
        if multiplied and n.Filled not in kinds(multiplied):
            return multiplied
        summand = _attempt(replace(self, shorthand=None).whole, whole.body, axes)
        if multiplied and (summand is None or picks_columns(summand)):
            return multiplied
        if summand is None:
            raise _NoForm
        return replace(whole, body=summand)

    def _stays(self, whole: n.Sum) -> bool:
        return bool(whole.where) or whole.range == n.SINGLE or self.kept(whole.range)

    def _product(self, whole: n.Sum, axes: Axes) -> Formula:
        """Σₛ Aᵢₛ vₛ Bₛₖ = (A diag(v) B)ᵢₖ"""
        inner, axis = whole.index, whole.range
        term = monomial(whole.body)
        groups = _groups(term, {**axes, inner: axis})
        if set(groups) - {(inner,)} != {(index, inner) for index in axes}:
            raise _NoForm
        (row, rows), *columns = axes.items()
        first = self._matrix(groups[row, inner], {row: rows, inner: axis})
        last = [self._matrix(groups[column, inner], {inner: axis, column: own}) for column, own in columns]
        if last:
            return term.coefficient * n.MatMul((first, *self._scaling(groups, inner, axis), *last))
        vector = self._vector(groups[inner,], inner, axis) if (inner,) in groups else n.Filled(ONE, (axis,))
        return term.coefficient * (first @ vector)

    def _matrix(self, formula: Formula, axes: Axes) -> Formula:
        if _is_reversed(formula, *axes):
            return n.Transpose(self._factors(formula, dict(reversed(list(axes.items())))))
        return self._factors(formula, axes)

    def _vector(self, formula: Formula, index: Symbol, axis: Range) -> Formula:
        if self.shorthand is None:
            return self._factors(formula, {index: axis})
        vector = _attempt(self._factors, formula, {index: axis})
        return vector if vector and _is_plain(vector) else self.shorthand(n.Array(formula, index, axis))

    def _scalar(self, base: Formula) -> Formula:
        """Convert a scalar sum over the entries of matrices to a quadratic form or a trace, if possible."""
        if n.Sum not in kinds(base):
            return base
        if isinstance(base, n.Add):
            return self.whole(_with_brackets_opened(base, set()), {})
        if not isinstance(base, n.Sum) or self._stays(base):
            return base
        if not any(isinstance(part, n.Entry) and len(part.indices) > 1 for part in seen(base)):
            return base
        (other,) = new_indices(1, base.body, *(part.index for part in seen(base) if isinstance(part, n.Binder)))
        axes = {other: base.range, base.index: base.range}
        cut = _open_cycle(base.body, base.index, other)
        matrix = cut and _attempt(replace(self, shorthand=None).whole, cut, axes)
        if matrix is None:
            return base
        matrix = min(matrix, tidy(n.Transpose(matrix)), key=size)
        match matrix:
            case n.MatMul(factors) if vectors := [k for k, factor in enumerate(factors) if len(factor.shape) == 1]:
                after = vectors[0] + 1
                return n.MatMul(factors[after:] + factors[:after])
        return n.Trace(matrix) if n.Filled not in kinds(matrix) else base


def _attempt(arrange: Callable[[F, Axes], Formula], formula: F, axes: Axes) -> Formula | None:
    try:
        return tidy(arrange(formula, axes))
    except _NoForm:
        return None


def _is_plain(vector: Formula) -> bool:
    """Return whether the vector is simple enough to be shown without a name."""
    divides = any(isinstance(part, n.Div) and part.denominator.shape for part in seen(vector))
    return not divides and n.Indicator not in kinds(vector) and size(vector) <= _LONGEST_VECTOR


def _open_cycle(formula: Formula, index: Symbol, other: Symbol) -> Formula | None:
    """Rename the first occurrence of the index, which turns the summand of a trace into a matrix entry."""
    term = monomial(formula)
    match term.powers:
        case (first, _, *_):
            return substitute(first.formula, {index.name: other}) * term.without(first).formula
        case (Power(n.Entry() as entry, 2),):
            return term.coefficient * substitute(entry, {index.name: other}) * entry
        case (Power(n.Sum() as inner, 1),) if body := _open_cycle(inner.body, index, other):
            return term.coefficient * replace(inner, body=body)
        case (Power(n.Entry(base, indices), 1),) if indices == (index, index):
            return term.coefficient * n.Entry(base, (other, index))
    return None


def _slice(entry: n.Entry, axes: Axes) -> Formula:
    """Aⱼᵢ as a matrix, its transpose, a row, a column or its diagonal."""
    running = [(index, axis) for index, axis in zip(entry.indices, entry.base.shape, strict=True) if index in axes]
    fixed = [None if index in axes else index for index in entry.indices]
    if any(_among(part, axes) for part in (entry.base, *filter(None, fixed))) or set(running) != set(axes.items()):
        raise _NoForm
    while fixed and fixed[-1] is None:
        fixed.pop()
    array = n.Entry(entry.base, tuple(fixed)) if fixed else entry.base
    if len(running) > 2:
        raise _NoForm
    if len(running) == 1 and entry.base.shape[0] == n.SINGLE and len(entry.indices) == 2:
        return n.Transpose(entry.base)
    if len(running) > len(axes):
        return n.Diag(array)
    return array if running == list(axes.items()) else n.Transpose(array)

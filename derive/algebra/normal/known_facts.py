"""What the facts and the sizes of a claim contribute to its normal form. A fact that has no use here is left out."""

from collections.abc import Iterator, Sequence
from itertools import product

from derive.algebra.normal import bounds, sums
from derive.algebra.normal.determinants import pattern
from derive.algebra.normal.elementary import PI
from derive.algebra.normal.polynomials import ONE, ZERO, Poly, constant, work
from derive.algebra.normal.substitution import Leaves, new_leaf, renaming, substitute
from derive.algebra.normal.translation import BoundValues
from derive.analysis.facts import Facts
from derive.analysis.signs import Signs
from derive.formula import nodes as n
from derive.formula.entries import component
from derive.formula.implications import defining_equation, mirrored
from derive.formula.nodes import Formula
from derive.formula.tree import bound, free, sizes, walk

_SIGNS: dict[n.Relation, bounds.SignSet] = {
    ">": bounds.POSITIVE,
    ">=": bounds.NONNEGATIVE,
    "<": bounds.NEGATIVE,
    "<=": bounds.NONPOSITIVE,
    "!=": bounds.NONZERO,
}


def entries(formula: Formula, scope: BoundValues) -> Iterator[tuple[Leaves, Poly]]:
    """Yield the general entry as a polynomial, with its indices. A short numeric axis yields each entry in turn."""
    scope, indices, symbols = scope.spread(formula.shape)
    general = component(formula, symbols)
    choices = [sums.written_out(*index.args[:2]) or [index.poly] for index in indices]
    for place in product(*choices):
        values = {symbol.name: value for symbol, value in zip(symbols, place, strict=True)}
        yield tuple(index for index in indices if index.poly in place), scope.having(values).poly(general)


def ranges(formulas: Sequence[Formula]) -> set[n.Range]:
    """Return the range of every binder and every axis in the formulas."""
    parts = list(walk(*formulas))
    summed = {part.range for part in parts if isinstance(part, n.Binder)}
    return summed.union(*(part.shape for part in parts))


def assume(facts: Facts, claim: Formula) -> None:
    """Record in the current proof attempt what the facts say, and that each size is a positive integer."""
    current = work()
    current.limits[PI, bounds.LOWER] = constant(3), True
    current.integers.update(sizes(claim, *facts))
    current.qualities.update((name, "size") for name in sizes(claim, *facts))
    for axis in ranges([claim, *facts]):
        size = _leading(axis.last)
        if isinstance(axis.first, n.Number) and isinstance(size, n.Symbol) and size.name in current.integers:
            current.limits[size.name, bounds.LOWER] = ONE, False
    for subject, quality in facts.qualities:
        if isinstance(subject, n.Symbol) and quality == "integer":
            current.integers.add(subject.name)
        elif isinstance(subject, n.Symbol) and len(subject.shape) == 2:
            current.qualities.add((subject.name, quality))
    stated = [part for fact in facts for part in _as_relations(fact)]
    for fact in sorted(stated, key=lambda fact: isinstance(fact, n.Compare)):
        _assume(fact)
        current.memory.clear()


def ask_for_signs(facts: Facts) -> bool:
    """Record what `analysis.signs` says about the formulas whose sign matters. Return whether any of it is new."""
    known = dict(work().signs)
    for value, (formula, names) in work().sign_queries.items():
        local = names | {symbol.name for part in walk(formula) for symbol in bound(part)}  # no fact is about these
        interval = Signs(fact for fact in facts if local.isdisjoint(free(fact))).interval(formula)
        for relation, possible in _SIGNS.items():
            if interval.is_always(relation) and not bounds.signs(value) <= possible:
                bounds.learn(value, possible)
    return known != work().signs


def _leading(size: Formula) -> Formula:
    """Return N for a size such as N + 1 or N − 1, and any other size as it is."""
    match size:
        case n.Add((symbol, n.Number() | n.Neg(n.Number()))):
            return symbol
    return size


def _as_relations(fact: Formula) -> list[Formula]:
    """Return the comparisons and memberships that the fact contributes. Symmetry is built into the entries instead."""
    match fact:
        case n.Has(matrix, "positive definite"):
            return [n.Compare(">", n.Det(matrix), n.ZERO)]
        case n.Has(matrix, "orthogonal") if len(matrix.shape) == 2:
            forms = [n.Has(side, "orthonormal columns") for side in (matrix, n.Transpose(matrix))]
        case n.Compare("=", n.Norm(vector, n.TWO), n.ONE):
            forms = [n.Has(vector, "unit")]
        case n.Has():
            forms = [fact]
        case _:
            return [fact]
    return list(filter(None, map(defining_equation, forms)))


def _assume(fact: Formula) -> None:
    current, scope = work(), BoundValues(guarded=True)
    match fact:
        case n.Member(n.Symbol(name), n.Range(first, last)):
            current.integers.add(name)
            current.limits[name, bounds.LOWER] = scope.poly(first), False
            current.limits[name, bounds.UPPER] = scope.poly(last), False
        case n.Member(n.Symbol(name, axes), tuple(values)):
            numbers = [scope.poly(value).number for value in values if not value.shape]
            if len(choices := [number for number in numbers if number is not None]) == len(values):
                current.choices[name] = tuple(sorted(set(choices)))
                current.qualities.update([(name, "array")] if axes else [])
        case n.Compare("=", left, right):
            for slots, gap in list(entries(left - right, scope)):
                _assume_zero(slots, gap)
        case n.Compare(relation, left, right):
            for _, gap in entries(left - right, scope):
                bounds.learn(gap, _SIGNS[relation])
            _assume_bound(fact)
            _assume_bound(mirrored(fact))


def _assume_bound(fact: n.Compare) -> None:
    if isinstance(fact.left, n.Symbol) and not fact.right.shape and fact.relation != "!=":
        limit = BoundValues(guarded=True).poly(fact.right)
        if limit.number is not None:
            side = bounds.LOWER if ">" in fact.relation else bounds.UPPER
            work().limits.setdefault((fact.left.name, side), (limit, "=" not in fact.relation))


def _assume_zero(slots: Leaves, gap: Poly) -> None:
    """Record that the polynomial is 0: as an equation or, if it has indices, as a pattern to find in sums."""
    if not slots:
        work().equations += [gap] if gap.number is None else []
        return
    own = tuple(new_leaf("index", *slot.args[:2]) for slot in slots)
    if found := pattern(own, (), substitute(gap, renaming(slots, own)), ONE, ZERO):
        work().patterns.append(found)

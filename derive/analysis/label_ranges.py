"""Find the data of a loss that are labels: those that index an array, or are compared with an index."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from derive.analysis.facts import Facts
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Range, Symbol
from derive.formula.objective import Objective
from derive.formula.shapes import collected
from derive.formula.tree import free, root, transform, unfold, walk


class LabelRanges(NamedTuple):
    ranges: dict[str, Range]
    baselines: frozenset[str]  # undeclared labels of which the index leaves a class out, as k = 2, ..., K does
    ordered: dict[str, Range]  # undeclared data that are only ordered against an index: numbers, or perhaps labels


def find_labels(objective: Objective, data: Collection[str]) -> LabelRanges:
    """Return the range of each label among the data: the declared one, or else that of its index."""
    declared = _declared(objective)
    opened = (transform(formula, _open_call) for formula in (objective.body, *objective.definitions))
    parts = list(walk(*opened))
    binders = [part for part in parts if isinstance(part, n.Binder)]
    indices = {binder.index.name for binder in binders}
    candidates = set(data) - indices - {symbol.name for symbol, _ in objective.defaults}

    ranges: dict[str, Range] = {}
    for entry in (part for part in parts if isinstance(part, n.Entry)):
        for index, axis in zip(entry.indices, entry.base.shape, strict=False):
            if index and isinstance(label := root(index), Symbol) and label.name in candidates:
                ranges[label.name] = declared.get(label.name, axis)

    matched: dict[str, list[Range]] = {}
    ordered: dict[str, Range] = {}
    for binder in binders:
        for label, other, is_equality in _comparisons(walk(binder), candidates):
            if other == binder.index and label.name in declared:
                ranges.setdefault(label.name, declared[label.name])
            elif other == binder.index and label.axes and indices.isdisjoint(_ends(binder.range)):
                if is_equality:
                    matched.setdefault(label.name, []).append(binder.range)
                else:
                    ordered[label.name] = _with_baseline(binder.range)
    listed = {name for fact in objective.facts if isinstance(fact, n.Member) for name in free(fact.subject)}
    matched = {name: axes for name, axes in matched.items() if name not in {*ranges, *listed}}
    ranges |= {name: _with_baseline(axes[0]) for name, axes in matched.items()}

    for label, other, is_equality in _comparisons(iter(parts), candidates):
        if is_equality and label.axes and isinstance(peer := root(other), Symbol) and peer.name in ranges:
            ranges.setdefault(label.name, declared.get(label.name, ranges[peer.name]))
    baselines = frozenset(name for name, axes in matched.items() if ranges[name] not in axes)
    return LabelRanges(ranges, baselines, {name: ordered[name] for name in ordered.keys() - ranges.keys() - listed})


def _open_call(part: Formula) -> Formula:
    return unfold(part) if isinstance(part, n.Apply) else part


def _ends(axis: Range) -> set[str]:
    return {*free(axis.first), *free(axis.last)}


def _declared(objective: Objective) -> dict[str, Range]:
    """Return the stated ranges. A list of consecutive integers counts as one, unless a range is stated too."""
    facts = Facts(objective.facts)
    stated = [*((subject, _as_range(values)) for subject, values in facts.listed.items()), *facts.ranges]
    return {label.name: axis for subject, axis in stated if axis and isinstance(label := root(subject), Symbol)}


def _as_range(values: tuple[Formula, ...]) -> Range | None:
    numbers = sorted(value.value for value in values if isinstance(value, n.Number))
    is_run = numbers and numbers == [int(numbers[0]) + k for k in range(len(values))]
    return Range(n.lift(numbers[0]), n.lift(numbers[-1])) if is_run else None


def _comparisons(parts: Iterator[Formula], data: Collection[str]) -> Iterator[tuple[Symbol, Formula, bool]]:
    """Yield each datum that is one side of a comparison, the other side, and whether the relation is = or ≠."""
    for part in parts:
        if isinstance(part, n.Delta | n.Compare):
            for one, other in ((part.left, part.right), (part.right, part.left)):
                if isinstance(symbol := root(one), Symbol) and symbol.name in data:
                    yield symbol, other, isinstance(part, n.Delta) or part.relation in ("=", "!=")


def _with_baseline(axis: Range) -> Range:
    """Return 1, ..., K for an index over 2, ..., K or 1, ..., K − 1, and any other range as it is."""
    if axis.first == n.TWO:
        return n.upto(axis.last)
    above = collected(axis.last + 1)
    return n.upto(above) if axis.first == n.ONE and isinstance(above, Symbol) else axis

"""The signature of a loss: its data symbols and their shapes, which are labels, and what is assumed of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from derive.analysis.label_ranges import find_labels
from derive.codegen.calculator import Conventions, inputs
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Range, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import children, free, root, sizes, unfold


@dataclass(frozen=True)
class BoundsCheck:
    """A bounds check: an entry whose index may be out of range, and a formula that counts how often it is."""

    entry: Formula
    misses: Formula


@dataclass(frozen=True, eq=False)
class Signature:
    """What a loss requires of its data. It is cached by loss and compared by identity, so it is a fast key."""

    objective: Objective
    sizes: Mapping[str, Symbol]
    needed_sizes: tuple[str, ...]  # those in the loss, its parameters and their constraints
    required: Mapping[str, Symbol]  # data and constants that the loss uses
    known: Mapping[str, Symbol]  # those, and the ones that only the rest of the text mentions
    labels: Mapping[str, Range]  # data that is an index, or is compared with one
    baselines: frozenset[str]  # undeclared labels of which the index leaves a class out
    ordered: Mapping[str, Range]  # undeclared data that are only ordered against an index
    assumptions: tuple[Formula, ...]  # the facts about data and sizes
    constraints: tuple[Formula, ...]  # the facts about parameters
    bounds_checks: tuple[BoundsCheck, ...]
    conventions: Conventions

    @cached_property
    def optional(self) -> frozenset[str]:
        """The labels over 1, ..., K that may be 0 in the rows of a baseline class."""
        from derive.analysis.vanishing import admits_baseline  # its imports need this module

        alone = {name: axis for name, axis in self.labels.items() if list(self.labels.values()).count(axis) == 1}
        names = alone.keys() - self.baselines
        return frozenset(name for name in names if admits_baseline(self.objective, self.known[name], alone[name]))

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The symbol name for each accepted keyword: lambda for lambda_, and X for an array xⱼ or the reverse."""
        names = [*self.known, *self.sizes]
        swapped = {name.swapcase(): name for name, symbol in self.known.items() if symbol.shape}
        spellings = swapped | {name.removesuffix("_"): name for name in names} | {name: name for name in names}
        parameters = {parameter.name for parameter in self.objective.parameters}
        return {key: name for key, name in spellings.items() if key not in parameters}


@lru_cache(maxsize=256)
def signature(objective: Objective) -> Signature:
    parameters = {parameter.name for parameter in objective.parameters}
    constraints = objective.constraints
    assumptions = tuple(fact for fact in objective.facts if fact not in constraints)
    used = (objective.body, *constraints, *(value for _, value in objective.defaults))
    mentioned = (*used, *assumptions, *objective.definitions, *(symbol for symbol, _ in objective.defaults))
    counts = sizes(*mentioned, *objective.parameters)
    required, known = (
        {name: symbol for name, symbol in inputs(*formulas).items() if name not in {*counts, *parameters}}
        for formulas in (used, mentioned)
    )
    labels, baselines, ordered = find_labels(objective, known)
    widths = sizes(*objective.parameters)
    rows = {name for symbol in required.values() for axis in symbol.shape[:1] for name in free(axis.last)}
    conventions = Conventions(tuple((name, axis.first) for name, axis in labels.items()), frozenset(rows - set(widths)))
    return Signature(
        objective=objective,
        sizes=counts,
        needed_sizes=tuple(sizes(objective.body, *objective.parameters, *constraints)),
        required=required,
        known=known,
        labels=labels,
        baselines=baselines,
        ordered=ordered,
        assumptions=assumptions,
        constraints=constraints,
        bounds_checks=tuple(
            dict.fromkeys(r for each in (objective.body, *constraints) for r in _bounds_checks(each, (), labels))
        ),
        conventions=conventions,
    )


def _bounds_checks(
    formula: Formula, binders: tuple[n.Binder, ...], labels: Mapping[str, Range]
) -> Iterator[BoundsCheck]:
    """Yield a bounds check for each unguarded entry whose index does not simply run over its axis."""
    if isinstance(formula, n.Cases | n.Function):
        return
    if isinstance(formula, n.Mul) and any(isinstance(factor, n.Indicator | n.Delta) for factor in formula.factors):
        return
    if (opened := unfold(formula)) != formula:
        yield from _bounds_checks(opened, binders, labels)
        return
    if isinstance(formula, n.Entry):
        ranges = {**labels, **{binder.index.name: binder.range for binder in binders}}
        for index, axis in zip(formula.indices, formula.base.shape, strict=False):
            if index is not None and ranges.get(getattr(root(index), "name", "")) != axis:
                yield BoundsCheck(formula, _counted(1 - n.Indicator(n.Member(index, axis)), binders))
    inside = (*binders, formula) if isinstance(formula, n.Binder) else binders
    for child in children(formula):
        yield from _bounds_checks(child, inside, labels)


def _counted(count: Formula, binders: tuple[n.Binder, ...]) -> Formula:
    for binder in reversed(binders):
        if binder.index.name in free(count) or binder.where is not None:
            count = n.Sum(count, binder.index, binder.range, binder.where)
    return count

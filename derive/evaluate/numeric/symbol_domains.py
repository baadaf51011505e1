"""What each symbol may be, from its use in formulas and from the facts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from derive.formula import nodes as n
from derive.formula.implications import implied_qualities, mirrored
from derive.formula.nodes import Formula, Range, Symbol
from derive.formula.tree import bound, children, free, sizes, unknown_functions, walk

_COUNTING = ("binomial", "factorial")
_ANY_INDEX = n.upto(3)


@dataclass
class SymbolDomain:
    """Where to draw a symbol's values so that most meet the facts. The sampler still checks every fact."""

    symbol: Symbol
    size: bool = False
    least: int = 1  # of a size: the largest literal index along it
    values: Range | tuple[Formula, ...] | None = None
    counts: bool = False  # an integer that is not negative
    qualities: set[str] = field(default_factory=set)
    lower: list[Formula] = field(default_factory=list)
    upper: list[Formula] = field(default_factory=list)

    @property
    def discrete(self) -> bool:
        return self.size or self.counts or self.values is not None or "integer" in self.qualities


def relevant(facts: Sequence[Formula], formulas: Sequence[Formula]) -> list[Formula]:
    """The facts that are linked to the formulas by a chain of shared symbols. A shared size alone links no arrays."""

    def names(formula: Formula) -> set[str]:
        return {*free(formula), *unknown_functions(formula), *sizes(formula)}

    handles = {fact: names(fact) - set(sizes(fact)) or names(fact) for fact in facts}
    known = set().union(*map(names, formulas))
    linked: set[Formula] = set()
    while new := [fact for fact in handles if fact not in linked and handles[fact] & known]:
        linked.update(new)
        known.update(*map(names, new))
    return [fact for fact in handles if fact in linked]


def implied(formulas: Sequence[Formula]) -> list[Formula]:
    """Return the conditions under which no range runs backwards: a sum from k + 1 to n presumes k ≤ n."""
    parts = list(walk(*formulas))
    local = {symbol.name for part in parts for symbol in bound(part)}
    ranges = dict.fromkeys(part.range for part in parts if isinstance(part, n.Binder))
    plain = [span for span in ranges if span.first in (n.ZERO, n.ONE) and isinstance(span.last, Symbol)]
    conditions = [n.Compare("<=", span.first, span.last + 1) for span in ranges if span not in plain]
    return [condition for condition in conditions if free(condition) and local.isdisjoint(free(condition))]


def domains(formulas: Sequence[Formula], facts: Sequence[Formula]) -> dict[str, SymbolDomain]:
    """Return the domain of each free symbol by name, with the sizes first and the arrays last."""
    everything = (*formulas, *facts)
    extents = sizes(*everything)
    symbols = extents | {name: symbol for formula in everything for name, symbol in free(formula).items()}
    found = {name: SymbolDomain(symbol) for name, symbol in symbols.items()}
    dimensions = sizes(*symbols.values())
    for name, axes in _uses(everything).items():
        usable = [axis for axis in axes if axis and (ends := _ends(axis)) <= found.keys() and name not in ends]
        if name in found and name not in dimensions:
            usable.sort(key=lambda axis: axis is _ANY_INDEX)
            indexes = usable and not (name in extents and usable[0] is _ANY_INDEX)
            found[name].values, found[name].counts = usable[0] if indexes else None, True
    for name in extents:
        found[name].size = found[name].values is None and not found[name].symbol.axes
    for part in walk(*everything):
        for index, axis in zip(part.indices, part.base.shape, strict=False) if isinstance(part, n.Entry) else ():
            for name in _ends(axis) & found.keys() if isinstance(index, n.Number) else ():
                found[name].least = max(found[name].least, int(index.value))  # type: ignore[union-attr]
    for fact in facts:
        _learn(fact, found)
    return dict(sorted(found.items(), key=lambda item: (not item[1].size, bool(item[1].symbol.axes))))


def _ends(axis: Range) -> set[str]:
    return {*free(axis.first), *free(axis.last)}


def _learn(fact: Formula, found: dict[str, SymbolDomain]) -> None:
    """Record the qualities, values or constant bound that the fact gives a symbol."""
    for each in implied_qualities(fact):
        if isinstance(each.subject, Symbol):
            found[each.subject.name].qualities.add(each.quality)
    for form in (fact, mirrored(fact)) if isinstance(fact, n.Compare) else (fact,):
        match form:
            case n.Member(Symbol(name), values):
                found[name].values = values
            case n.Compare("<" | "<=" | ">" | ">=", Symbol(name), limit) if not free(limit) and not limit.shape:
                (found[name].upper if "<" in form.relation else found[name].lower).append(limit)


def _leaves(index: Formula | None) -> Iterator[str]:
    """Yield the names of the symbols that must be integers for this index to be one."""
    match index:
        case Symbol(name):
            yield name
        case n.Entry(base) | n.Named(_, base):
            yield from _leaves(base)
        case n.Add() | n.Neg() | n.Mul():
            for child in children(index):
                yield from _leaves(child)


def _uses(formulas: Sequence[Formula]) -> dict[str, list[Range | None]]:
    """For each free symbol that is used as an integer, the axes that it runs along, or None where it only counts."""
    uses: dict[str, list[Range | None]] = defaultdict(list)
    seen: set[tuple[Formula, frozenset[str]]] = set()

    def visit(part: Formula, scope: dict[str, Range | None]) -> None:
        if (key := (part, frozenset(scope.keys() & free(part).keys()))) in seen:
            return
        seen.add(key)
        for index, axis in _integers(part, scope):
            for name in _leaves(index):
                if name not in scope:
                    uses[name].append(axis)
        inner = scope | {symbol.name: getattr(part, "range", None) for symbol in bound(part)}
        for child in children(part):
            visit(child, inner)

    for formula in formulas:
        visit(formula, {})
    return uses


def _integers(part: Formula, scope: dict[str, Range | None]) -> Iterable[tuple[Formula | None, Range | None]]:
    """The children of this node that must be integers, each with the axis that it runs along."""
    match part:
        case n.Entry(base, indices):
            return zip(indices, base.shape, strict=False)
        case n.Call(name, arguments) if name in _COUNTING:
            return [(argument, None) for argument in arguments]
        case n.Opaque("power", (_, exponent)):
            return [(exponent, None)]
        case n.Delta(left, right) | n.Compare(_, left, right):
            axes = [axis for side in (left, right) if isinstance(side, Symbol) and (axis := scope.get(side.name))]
            if axes or isinstance(part, n.Delta):
                return [(side, axes[0] if axes else _ANY_INDEX) for side in (left, right)]
    return ()

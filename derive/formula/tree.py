"""Walking and rewriting formulas, with respect for binders."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count
from types import UnionType
from typing import Any, TypeVar

from derive.formula import nodes as n
from derive.formula.nodes import Formula, Range, Symbol

F = TypeVar("F", bound=Formula)

# Fields that declare rather than compute: passes do not descend into them.
_DECLARING = {"axes", "index", "parameters", "variables", "over"}
_SCOPED = {"body", "where"}
_LETTERS = "ijklmnpqrstabcuv"


def _parts(formula: Formula) -> list[str]:
    declaring = _DECLARING | {"variable"} if isinstance(formula, n.Limit | n.Integral) else _DECLARING
    return [name for name in formula.compared if name not in declaring]


def _formulas(part: object) -> Iterator[Formula]:
    if isinstance(part, Formula):
        yield part
    elif isinstance(part, Range):
        yield from (part.first, part.last)
    elif isinstance(part, tuple):
        for item in part:
            yield from _formulas(item)


def _mapped(part: Any, change: Callable[[Formula], Formula]) -> Any:
    if isinstance(part, Formula):
        return change(part)
    if isinstance(part, Range):
        return Range(change(part.first), change(part.last))
    return tuple(_mapped(item, change) for item in part) if isinstance(part, tuple) else part


def children(formula: Formula) -> tuple[Formula, ...]:
    """Return the direct subformulas, with the ends of ranges and the bodies of definitions."""
    state = formula.__dict__
    if "_children" not in state:
        state["_children"] = tuple(child for name in _parts(formula) for child in _formulas(state[name]))
    return state["_children"]  # type: ignore[no-any-return]


def rebuild(formula: F, change: Callable[[Formula], Formula]) -> F:
    """Apply `change` to each child in order. If none changes, the very same object is returned."""
    changed = [change(child) for child in children(formula)]
    if all(new is old for new, old in zip(changed, children(formula), strict=True)):
        return formula
    supply = iter(changed)
    parts = {name: _mapped(getattr(formula, name), lambda _: next(supply)) for name in _parts(formula)}
    return replace(formula, **parts)


def transform(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """Apply `change` to every subformula, innermost first, once for each that is shared."""
    done: dict[int, Formula] = {}

    def visit(part: Formula) -> Formula:
        if id(part) not in done:
            done[id(part)] = change(rebuild(part, visit))
        return done[id(part)]

    return visit(formula)


def walk(*formulas: Formula, closed: type | UnionType | tuple[type, ...] = ()) -> Iterator[Formula]:
    """Yield each distinct subformula, outermost first, in reading order. Nodes of a `closed` type are not entered."""
    seen: set[Formula] = set()
    pending = list(reversed(formulas))
    while pending:
        part = pending.pop()
        if part not in seen:
            seen.add(part)
            yield part
            pending += () if isinstance(part, closed) else reversed(children(part))


def bound(formula: Formula) -> tuple[Symbol, ...]:
    """Return the symbols that this node binds in its body."""
    match formula:
        case n.Binder(index=symbol) | n.Limit(variable=symbol) | n.Integral(variable=symbol):
            return (symbol,)
        case n.Function(parameters=symbols) | n.At(variables=symbols):
            return symbols
    return ()


def free(formula: Formula) -> Mapping[str, Symbol]:
    """Return the free symbols by name and in reading order, including those in the bodies of definitions."""
    state = formula.__dict__
    if "_free" not in state:
        found = {formula.name: formula} if isinstance(formula, Symbol) else {}
        hidden = {symbol.name for symbol in bound(formula)}
        for name in _parts(formula):
            for child in _formulas(state[name]):
                scoped = hidden if name in _SCOPED else ()
                found.update((key, symbol) for key, symbol in free(child).items() if key not in scoped)
        state["_free"] = found
    return state["_free"]  # type: ignore[no-any-return]


def sizes(*formulas: Formula) -> dict[str, Symbol]:
    """Return the free symbols that stand in a shape or a range, such as M and N."""
    parts = list(walk(*formulas))
    ranges = [part.range for part in parts if isinstance(part, n.Binder | n.Identity)]
    ranges += [part.values for part in parts if isinstance(part, n.Member) and isinstance(part.values, Range)]
    ranges += [axis for part in parts for owner in (part, *bound(part)) for axis in getattr(owner, "axes", ())]
    indices = {symbol.name for part in parts for symbol in bound(part)} - {name for f in formulas for name in free(f)}
    ends = _formulas(tuple(ranges))
    return {name: symbol for end in ends for name, symbol in free(end).items() if name not in indices}


def names(*formulas: Formula) -> set[str]:
    """Return every name in use, bound or free, which a fresh name must avoid."""
    parts = [owner for part in walk(*formulas) for owner in (part, *bound(part))]
    return {part.name for part in parts if isinstance(part, Symbol | n.Named | n.Function)} | set(sizes(*formulas))


def unknown_functions(*formulas: Formula) -> dict[str, n.Function]:
    """Return the functions that have no definition, by name and in reading order."""
    return {part.name: part for part in walk(*formulas) if isinstance(part, n.Function) and part.body is None}


def root(variable: Formula) -> Formula:
    """Return the array that a variable such as w_k is an entry of."""
    return root(variable.base) if isinstance(variable, n.Entry) else variable


def conjuncts(facts: Iterable[Formula]) -> Iterator[Formula]:
    """Yield the facts, with each conjunction split into its operands."""
    for fact in facts:
        if isinstance(fact, n.Logic) and fact.connective == "and":
            yield from conjuncts(fact.operands)
        else:
            yield fact


def fresh(taken: Collection[str], letters: str = _LETTERS, axes: n.Shape = ()) -> Symbol:
    """Return a fresh symbol: the first of the letters that is not taken, or else the first letter with a number."""
    candidates = chain(letters, (f"{letters[0]}_{number}" for number in count(1)))
    return Symbol(next(name for name in candidates if name not in taken), axes)


def reserve(taken: set[str], letters: str = _LETTERS, axes: n.Shape = ()) -> Symbol:
    """Return a fresh symbol, and add its name to `taken`."""
    symbol = fresh(taken, letters, axes)
    taken.add(symbol.name)
    return symbol


def rebind(formula: F, avoid: Collection[str]) -> F:
    """Rename any bound symbol of this node whose name is in `avoid`, so that it captures nothing."""
    taken = {*avoid, *names(formula)} if any(symbol.name in avoid for symbol in bound(formula)) else set()
    renamed = {symbol.name: reserve(taken, axes=symbol.axes) for symbol in bound(formula) if symbol.name in avoid}
    if not renamed:
        return formula
    own = [name for name in formula.compared if name in _SCOPED or (name not in _parts(formula) and name != "axes")]
    return replace(formula, **{name: _mapped(getattr(formula, name), lambda f: substitute(f, renamed)) for name in own})


def substitute(formula: Formula, values: Mapping[str, Formula]) -> Formula:
    """Replace free symbols, all at once, without capture. A definition that changes gives way to its body."""
    values = {name: value for name, value in values.items() if name in free(formula)}
    if not values:
        return formula
    incoming = {name for value in values.values() for name in free(value)}
    match formula:
        case Symbol(name):
            return values[name]
        case n.Named(_, body):
            return substitute(body, values)
        case n.Derivative(_, variable) if not (values.keys() | incoming).isdisjoint(free(root(variable))):
            return n.At(formula, tuple(free(formula)[name] for name in values), tuple(values.values()))
        case n.Expectation(_, over) if not (values.keys() | incoming).isdisjoint(symbol.name for symbol in over):
            return n.At(formula, tuple(free(formula)[name] for name in values), tuple(values.values()))
    formula = rebind(formula, incoming)
    hidden = {symbol.name for symbol in bound(formula)}
    inner = {name: value for name, value in values.items() if name not in hidden}

    def replaced(name: str) -> object:
        return _mapped(getattr(formula, name), lambda child: substitute(child, inner if name in _SCOPED else values))

    return replace(formula, **{name: replaced(name) for name in _parts(formula)})


def unfold(formula: Formula) -> Formula:
    """Inline one definition: a name, an entry of a defined array, or a call of the author's function."""
    match formula:
        case n.Named(_, body):
            return body
        case n.Entry(n.Named(_, body), indices):
            return unfold(n.Entry(body, indices)) if isinstance(body, n.Array) else n.Entry(body, indices)
        case n.Entry(n.Array(body, index), (Formula() as first, *rest)):
            row = substitute(body, {index.name: first})
            if not rest:
                return row
            return unfold(n.Entry(row, tuple(rest))) if isinstance(row, n.Array) else n.Entry(row, tuple(rest))
        case n.Apply(n.Function(_, parameters, Formula() as body), arguments, ()):
            return substitute(body, {symbol.name: value for symbol, value in zip(parameters, arguments, strict=True)})
    return formula


def resize(formula: F, change: Callable[[Range], Range]) -> F:
    """Apply `change` to every range, in shapes and in binders alike."""
    done: dict[int, Any] = {}

    def visit(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(visit, part))
        if isinstance(part, Range):
            return change(Range(visit(part.first), visit(part.last)))
        if not isinstance(part, Formula):
            return part
        if id(part) not in done:
            parts = {name: visit(getattr(part, name)) for name in part.compared}
            same = all(new == getattr(part, name) for name, new in parts.items())
            done[id(part)] = part if same else replace(part, **parts)
        return done[id(part)]

    return visit(formula)  # type: ignore[no-any-return]

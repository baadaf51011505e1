"""Alpha equivalence of formulas, and other properties that are cached on each node: size, node types, names in use."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps
from typing import TypeVar

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import children, free, rebuild, substitute, walk

T = TypeVar("T")
B = TypeVar("B", bound=n.Binder)
AS_WRITTEN = (n.Named, n.Function, n.Derivative)  # what rewriting does not enter


def cached_on_node(compute: Callable[[Formula], T]) -> Callable[[Formula], T]:
    """Memoise a function on the node itself. A table of equal nodes would mix up the looks of different authors."""
    slot = _slot(compute)

    @wraps(compute)
    def recall(formula: Formula) -> T:
        state = formula.__dict__
        if slot not in state:
            state[slot] = compute(formula)
        return state[slot]  # type: ignore[no-any-return]

    return recall


def idempotent(rewrite: Callable[[Formula], Formula]) -> Callable[[Formula], Formula]:
    """Memoise a rewrite, and record each of its results as a fixed point."""
    slot = _slot(rewrite)

    @wraps(rewrite)
    def settle(formula: Formula) -> Formula:
        result = rewrite(formula)
        result.__dict__[slot] = result
        return result

    return cached_on_node(settle)


def _slot(compute: Callable[[Formula], object]) -> str:
    return f"_{compute.__module__}.{compute.__name__}"


def written(formula: Formula) -> tuple[Formula, ...]:
    """Return the children as printed, which leaves out the bodies of definitions."""
    return () if isinstance(formula, n.Named | n.Function) else children(formula)


@cached_on_node
def kinds(formula: Formula) -> frozenset[type]:
    """Return the types of the nodes outside the bodies of definitions."""
    return frozenset({type(formula)}).union(*map(kinds, written(formula)))


@cached_on_node
def size(formula: Formula) -> int:
    """Count the names, numbers and operations as printed. An entry counts one for each index."""
    if isinstance(formula, n.Entry):
        return size(formula.base) + len(formula.indices) - 1
    if isinstance(formula, n.Binder):
        return 2 + size(formula.body)
    return (not isinstance(formula, n.Neg | n.Mul)) + sum(map(size, written(formula)))


@cached_on_node
def definitions(formula: Formula) -> dict[n.Named, None]:
    """Return the defined names that the formula depends on, in topological order."""
    found = {named: None for child in children(formula) for named in definitions(child)}
    return found | {formula: None} if isinstance(formula, n.Named) else found


def occupied(*formulas: Formula) -> set[str]:
    """Return the names that a binder around the formulas would capture: their free symbols and their sizes."""
    return {name for formula in formulas for name in (*free(formula), *_sizes(formula))}


@cached_on_node
def _sizes(formula: Formula) -> frozenset[str]:
    ends = (end for axis in getattr(formula, "axes", ()) for end in (axis.first, axis.last))
    return frozenset().union(*map(free, ends), *map(_sizes, children(formula)))


@cached_on_node
def key(formula: Formula) -> Formula:
    """Return a canonical form up to the names of bound indices and the order of terms and factors."""
    match formula:
        case n.Named() | n.Function() | n.Derivative() | n.At():
            return formula
        case n.Add(parts) | n.Mul(parts):
            return type(formula)(tuple(sorted(map(key, parts), key=hash)))
        case n.Delta(left, right):
            return n.Delta(*sorted((key(left), key(right)), key=hash))
        case n.Compare("=" | "!=" as relation, left, right):
            return n.Compare(relation, *sorted((key(left), key(right)), key=hash))
        case n.Binder():
            formula = with_index(formula, n.Symbol(f"#{_depth(formula)}"))
    return rebuild(formula, key)


def with_index(binder: B, index: n.Symbol) -> B:
    """Rename the index of a binder (alpha conversion). The new one must not be free in it."""
    if index == binder.index:
        return binder
    renamed = {binder.index.name: index}
    where = binder.where and substitute(binder.where, renamed)
    return replace(binder, body=substitute(binder.body, renamed), index=index, where=where)


@cached_on_node
def _depth(formula: Formula) -> int:
    """Return the nesting depth of binders."""
    return isinstance(formula, n.Binder) + max(map(_depth, children(formula)), default=0)


def seen(formula: Formula) -> Iterator[Formula]:
    """Yield each distinct subformula outside definitions and derivatives, outermost first."""
    return walk(formula, closed=AS_WRITTEN)


@cached_on_node
def functions(formula: Formula) -> frozenset[str]:
    """Return the names of the functions that are applied outside definitions and derivatives."""
    own = {formula.name} if isinstance(formula, n.Call | n.Function) else set()
    parts = () if isinstance(formula, AS_WRITTEN) else children(formula)
    return frozenset(own).union(*map(functions, parts))


def visit(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """Apply `change` to the subformulas outside definitions and derivatives, innermost first."""
    return change(formula if isinstance(formula, AS_WRITTEN) else rebuild(formula, lambda part: visit(part, change)))

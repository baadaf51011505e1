"""Taking a scalar formula apart into the terms that it adds up, through signs, constant factors and sums."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from derive.formula import nodes as n
from derive.formula.entries import entry
from derive.formula.nodes import Formula
from derive.formula.tree import free, rebind, transform, unfold

Varies = Callable[[Formula], bool]
Wrap = Callable[[Formula], Formula]


def written_out(formula: Formula) -> Formula:
    """In index style, with every definition opened, and with no index that has the name of a free symbol."""
    opened = transform(formula, lambda part: unfold(part) if isinstance(part, n.Named | n.Apply) else part)
    return transform(entry(opened), lambda part: rebind(part, free(formula)) if isinstance(part, n.Binder) else part)


def peeled(formula: Formula, varies: Varies) -> tuple[Formula, Wrap] | None:
    """The one varying operand in which the formula is linear, and the formula as a function of that operand."""
    match formula:
        case n.Neg(operand):
            return operand, n.Neg
        case n.Div(numerator, denominator) if not varies(denominator):
            return numerator, lambda inner: inner / denominator
        case n.Mul(factors) if len(varying := [factor for factor in factors if varies(factor)]) == 1:
            return varying[0], lambda inner: n.Mul(tuple(inner if varies(factor) else factor for factor in factors))
        case n.Sum(body):
            return body, lambda inner: replace(formula, body=inner)
    return None


def summands(formula: Formula, varies: Varies, whole: n.Range | None = None) -> Iterator[Formula]:
    """Terms that add up to the formula. Only what varies is taken apart, and no sum over the range `whole`."""
    match formula:
        case n.Sum(range=axis) if axis == whole:
            yield formula
        case n.Add(terms):
            for term in terms:
                yield from summands(term, varies, whole)
        case n.Call("log", (n.Product(body, index, axis, where),)):
            yield from summands(n.Sum(n.call("log", body), index, axis, where), varies, whole)
        case _ if varies(formula) and (layer := peeled(formula, varies)):
            yield from map(layer[1], summands(layer[0], varies, whole))
        case _:
            yield formula


def replaced_within(formula: Formula, varies: Varies, change: Callable[[Formula], Formula | None]) -> Formula | None:
    """The formula with the outermost linear part that `change` accepts replaced; None if there is no such part."""
    if (changed := change(formula)) is not None:
        return changed
    layer = peeled(formula, varies)
    inner = layer and replaced_within(layer[0], varies, change)
    return layer[1](inner) if layer and inner else None

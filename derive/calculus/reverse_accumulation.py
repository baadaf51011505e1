"""Reverse accumulation: the chain rule from the loss back through the defined names, so that parameters share work.

The adjoint of a name u is ∂L/∂u. Once the names that use v have their adjoints, ∂L/∂v = Σ ∂L/∂u ∂u/∂v. This module
orders the names and sets up each sum. A `Differentiator` works it out: silently for training, or as a `Narrator`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from derive.algebra.simplify.deltas import known_ranges
from derive.algebra.tidy import tidy
from derive.calculus.derivation import Step
from derive.calculus.differentiate import pending, replaced, steps, subject
from derive.calculus.rulebook import depends
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import cached_on_node, definitions, size
from derive.formula.entries import component, nest
from derive.formula.nodes import Derivative, Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import children, free, root, substitute

TypicalEntry = Callable[..., Formula]  # of an array, with indices that are not free in any further arguments
_SHORTEST_NAMED = 4  # nodes in an adjoint that is worth a name


class SubResult(NamedTuple):
    """A derivative that holds for all values of its blanks."""

    blanks: tuple[Symbol, ...]
    value: Formula

    def at(self, actual: Sequence[Formula]) -> Formula:
        return substitute(self.value, {blank.name: own for blank, own in zip(self.blanks, actual, strict=True)})


Adjoints = Mapping[n.Named, SubResult]


def indices_of(entry: Formula) -> tuple[Symbol, ...]:
    """Return the index symbols of a typical entry such as wₖ."""
    return tuple(index for index in entry.indices if isinstance(index, Symbol)) if isinstance(entry, n.Entry) else ()


@cached_on_node
def _mentions(formula: Formula) -> frozenset[Formula]:
    """Return the symbols and names that stand in the formula, without looking into definitions."""
    if isinstance(formula, n.Named | n.Symbol):
        return frozenset({formula})
    return frozenset().union(*map(_mentions, children(formula)))


def layers(objective: Objective) -> list[n.Named]:
    """Return the names that depend on the parameters, innermost first, or none if their adjoints would save nothing."""
    parameters = objective.parameters
    varying = [named for named in definitions(objective.body) if any(depends(named, p) for p in parameters)]
    uses = [_mentions(named.body) for named in varying]
    deep = any(used.intersection(parameters) and used.intersection(varying) for used in uses)
    closed = all(free(named).keys() <= free(objective.body).keys() for named in varying)
    return varying if closed and (len(parameters) > 2 or (deep and len(parameters) > 1)) else []


def weighted_layers(objective: Objective) -> list[n.Named]:
    """Return the layers whose own definitions mention a parameter."""
    return [named for named in layers(objective) if _mentions(named.body).intersection(objective.parameters)]


def accumulate(
    objective: Objective,
    entry: TypicalEntry,
    derive: Callable[[Derivative, Sequence[Step]], Formula],
    name: Callable[[Formula, int], n.Named],
) -> Adjoints:
    """Return the adjoint of each layer, outermost first.

    `derive` finishes a calculation from its first steps. `name` names the adjoint of the k-th weighted layer,
    which its parameters share.
    """
    adjoints: dict[n.Named, SubResult] = {}
    loss, weighted = objective.named, weighted_layers(objective)
    for named in reversed(layers(objective)):
        variable = entry(named)
        indices = indices_of(variable)
        value = derive(Derivative(loss, variable), chain_rule(loss, variable, adjoints, entry))
        if named in weighted and size(value) >= _SHORTEST_NAMED:
            value = component(name(nest(n.Array, value, indices, named.shape), weighted.index(named) + 1), indices)
        adjoints[named] = SubResult(indices, value)
    return adjoints


def chain_rule(loss: n.Named, variable: Formula, adjoints: Adjoints, entry: TypicalEntry) -> list[Step]:
    """Return the first steps of ∂L/∂v. The last one puts in the adjoints, and leaves local derivatives to the rules.

    If any name that uses v has an adjoint, all must have one.
    """
    users = [named for named in adjoints if root(variable) in _mentions(named.body)]
    if not users:
        return [Step(f"Definition of {subject(loss)}", Derivative(loss.body, variable))]
    direct = [_partial(loss.body, variable)] if root(variable) in _mentions(loss.body) else []
    symbolic, known = [], []
    for user in users:
        typical = entry(user, variable)
        indices = indices_of(typical)
        body = component(user.body, indices)
        if any(used != root(variable) and depends(used, variable) for used in _mentions(body)):
            link = local = _partial(body, variable)  # ∂u/∂v would count the way through the other names twice
        else:
            link, local = Derivative(typical, variable), Derivative(body, variable)
        symbolic.append(nest(n.Sum, Derivative(loss, typical) * link, indices, user.shape))
        known.append(nest(n.Sum, adjoints[user].at(indices) * local, indices, user.shape))
    rule = "Definitions" if users[1:] else f"Definition of {subject(users[0])}"
    return [Step("Chain rule", n.add([*symbolic, *direct])), Step(rule, tidy(n.add([*known, *direct])))]


def _partial(body: Formula, variable: Formula) -> Formula:
    """Return ∂body/∂variable with every other name held fixed."""

    def is_other_name(part: Formula) -> bool:
        name = root(part.body) if isinstance(part, Derivative) else None
        return isinstance(name, n.Named) and name != root(variable)

    start = Derivative(body, variable)
    *_, last = start, *(step.formula for step in steps(start, known_ranges(start), is_other_name))
    return tidy(replaced(last, dict.fromkeys(pending(last), n.ZERO)))

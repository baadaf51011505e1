"""Sums with a known value, such as Σₖ Aᵢₖ (A⁻¹)ₖⱼ or Σₖ pₖ = 1, and how to find one inside a larger sum."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

from derive.algebra.normal.bounds import at_least
from derive.algebra.normal.polynomials import Atom, Monomial, Poly, divides, merge, raw, spend, work
from derive.algebra.normal.substitution import Leaves, Values, released, substitute


@dataclass(frozen=True)
class Pattern:
    """The sum of `body` over `summed` is `value`, whatever the `slots` are within their ranges."""

    slots: Leaves
    summed: Leaves
    body: Poly
    value: Poly


IMPLIED: list[Callable[[Atom], Pattern | None]] = []  # what the presence of an atom makes known


def contracted(indices: Leaves, monomial: Monomial) -> tuple[Leaves, Poly] | None:
    """Replace a known sum in the monomial by its value. Return the remaining indices and the new body, or None."""
    implied = [source(atom) for atom, _ in monomial for source in IMPLIED]
    denominators = [_of_sum(atom) for atom, power in monomial if atom.kind == "sum" and power < 0]
    for pattern in filter(None, [*work().patterns, *implied, *denominators]):
        entries = [atom for atom in pattern.body.atoms if atom.kind == "entry"]
        for values in _assignments(pattern, entries, {}, indices, monomial):
            if result := _replaced(pattern, values, indices, monomial):
                return result
    return None


def _of_sum(atom: Atom) -> Pattern:
    summed, body = released(atom)
    return Pattern((), summed, body, raw([(atom, 1)]))


def _assignments(
    pattern: Pattern, entries: list[Atom], values: Values, indices: Leaves, monomial: Monomial
) -> Iterator[Values]:
    """Yield each assignment of the pattern's indices that matches all its entries with entries of the monomial."""
    spend(1)
    variables = (*pattern.slots, *pattern.summed)
    if not entries:
        missing = [variable for variable in variables if variable not in values]
        for chosen in product(indices, repeat=len(missing)):
            yield {**values, **{variable: index.poly for variable, index in zip(missing, chosen, strict=True)}}
        return
    name, array, subscripts = entries[0].args
    for atom, _ in monomial:
        if atom.kind == "entry" and atom.args[1] == array:
            for given in sorted({atom.args[2], atom.args[2][:: -1 if (name, "symmetric") in work().qualities else 1]}):
                extended = dict(values)
                pairs = [
                    (own.atom, other) for own, other in zip(subscripts, given, strict=True) if own.atom in variables
                ]
                if all(extended.setdefault(variable, other) == other for variable, other in pairs):
                    yield from _assignments(pattern, entries[1:], extended, indices, monomial)


def _replaced(pattern: Pattern, values: Values, indices: Leaves, monomial: Monomial) -> tuple[Leaves, Poly] | None:
    """Apply the pattern under an assignment, or return None. This checks the match in full, so the search need not."""
    spend(1)
    ranges = {values[own].atom: own.args[:2] for own in pattern.summed}
    used = [index for index in indices if ranges.get(index) == index.args[:2]]
    if len(used) < len(pattern.summed) or pattern.body.touches(used):
        return None
    for slot in pattern.slots:
        is_in_range = at_least(values[slot], slot.args[0]) and at_least(slot.args[1], values[slot])
        if values[slot].touches(used) or not is_in_range:
            return None
    match substitute(pattern.body, values):
        case ((part, weight),) if divides(part, monomial) and not raw(rest := merge(monomial, part, -1)).touches(used):
            value = substitute(pattern.value, {slot: values[slot] for slot in pattern.slots})
            return tuple(index for index in indices if index not in used), value.over(weight).times(rest)
    return None

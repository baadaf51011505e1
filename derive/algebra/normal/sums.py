"""Sums, products and other linear operators.

The atom "sum" is one monomial summed over indices that it connects, labelled canonically. Its ranges start at 1, end at
a size and depend on no index: any other range is brought to that form by conditions and by terms at its ends.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from math import comb

from derive.algebra.normal.bounds import LOWER, POSITIVE, UPPER, at_least, is_integer, limit, signs
from derive.algebra.normal.contractions import contracted
from derive.algebra.normal.elementary import LOGARITHMS, exp, log, positive, power
from derive.algebra.normal.polynomials import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    Poly,
    added,
    cached_per_proof,
    constant,
    multiplied,
    raw,
    settle,
    without,
    work,
)
from derive.algebra.normal.quotients import factorise
from derive.algebra.normal.substitution import (
    BINDERS,
    BUILDERS,
    Leaves,
    binder,
    labelled,
    new_leaf,
    released,
    solved,
    substitute,
)

MAX_WRITTEN_OUT = 16  # terms of a numeric range
_MAX_LABELLINGS = 48


def written_out(first: Poly, last: Poly) -> list[Poly] | None:
    """The values of a range that is short enough to list."""
    length = (last - first + 1).number
    if isinstance(length, int) and length <= (MAX_WRITTEN_OUT if work().explicit else 1):
        return [first + k for k in range(length)]
    return None


def summation(indices: Leaves, body: Poly) -> Poly:
    """Return the normal form of a sum over any ranges."""
    for index in reversed(indices):
        if not _is_plain(*index.args[:2]):
            body = _over_other_range(index, body)
        elif cut := _border(index, body):
            blocks = [(new_leaf("index", ONE, cut), ZERO), (new_leaf("index", ONE, index.args[1] - cut), cut)]
            body = added([summation((own,), substitute(body, {index: own.poly + start})) for own, start in blocks])
        else:
            body = total((index,), body)
    return body


def _border(index: Atom, body: Poly) -> Poly | None:
    """Return the m at which to split a sum over 1, ..., m + n whose terms test i ≤ m, as those of a block matrix do."""
    first, last, _ = index.args
    for cut in (solved(atom.args[0], index) for atom in body.atoms if atom.kind == "sign" and first == ONE):
        if cut and cut.number is None and _is_plain(ONE, cut) and at_least(cut, 1) and at_least(last, cut + 1):
            return cut
    return None


def _is_plain(first: Poly, last: Poly) -> bool:
    """Whether a sum atom may have this range: a long numeric one, or 1, ..., N with no index in N."""
    if written_out(first, last) is not None or (_widened(first, LOWER), _widened(last, UPPER)) != (first, last):
        return False
    numeric = first.number is not None and last.number is not None
    return numeric or (first == ONE and not last.offset and at_least(last, 0))


def _over_other_range(index: Atom, body: Poly) -> Poly:
    first, last, _ = index.args

    def at(value: Poly) -> Poly:
        return substitute(body, {index: value})

    def terms(start: Poly, count: int) -> Poly:
        """Add `count` terms from `start` on. A negative count subtracts as many terms before it."""
        return added(at(start + k) for k in range(count)) - added(at(start + k) for k in range(count, 0))

    if (values := written_out(first, last)) is not None:
        return added(map(at, values))
    wide = _widened(first, LOWER), _widened(last, UPPER)
    if wide != (first, last) and is_integer(first) and is_integer(last):
        other = new_leaf("index", *wide)
        return summation((other,), at(other.poly) * member(other.poly, first, last))
    size = last - last.offset
    start, beyond = first.number, last.offset
    if isinstance(start, int) and isinstance(beyond, int) and at_least(last + 1, first) and _is_plain(ONE, size):
        other = new_leaf("index", ONE, size)
        return total((other,), at(other.poly)) - terms(ONE, start - 1) + terms(size + 1, beyond)
    return linear("series", (index,), body)


def _widened(end: Poly, side: int) -> Poly:
    """Return the lowest or highest value of a range's end, over all values of the indices in it."""
    for monomial, weight in end:
        if (atom := raw(monomial).atom) and limit(atom, LOWER) and limit(atom, UPPER):
            bound, _ = limit(atom, side if weight > 0 else -side) or (ZERO, False)
            return _widened(end + (bound - raw(monomial)) * weight, side)
    return end


def member(value: Poly, first: Poly, last: Poly) -> Poly:
    """1 if the value is one of first, ..., last, else 0."""
    if is_integer(value) and is_integer(first) and is_integer(last):
        return (1 - positive(first - value)) * (1 - positive(value - last))
    return Atom("member", value, first, last).poly


def total(indices: Leaves, body: Poly) -> Poly:
    """Return the normal form of a sum over ranges that `_is_plain` accepts."""
    return added(_total(indices, monomial) * weight for monomial, weight in body) if indices else body


@cached_per_proof
def _total(indices: Leaves, monomial: Monomial) -> Poly:
    if outside := tuple(factor for factor in monomial if not factor[0].touches(indices)):
        return _total(indices, tuple(factor for factor in monomial if factor not in outside)).times(outside)
    inner, body = lifted(monomial, indices)
    if inner:
        return total(indices + inner, body)
    if simpler := _without_delta(indices, monomial) or contracted(indices, monomial):
        return total(*simpler)
    group = _connected(indices, monomial)
    if len(group) < len(indices):
        return total(tuple(index for index in indices if index not in group), _total(group, monomial))
    if not monomial or (len(monomial) == 1 and monomial[0][0] == indices[0] and monomial[0][1] > 0):
        return _power_sum(indices[0], monomial[0][1] if monomial else 0)
    shifted = _shifted(indices, monomial)
    return _canonical(indices, monomial) if shifted is None else shifted


def lifted(monomial: Monomial, leaves: Leaves) -> tuple[Leaves, Poly]:
    """Pull out the nested sums that depend on the leaves: return their indices, and the product of all the bodies."""
    sums = [(atom, power) for atom, power in monomial if atom.kind == "sum" and power > 0 and atom.touches(leaves)]
    opened = [released(atom) for atom, power in sums for _ in range(power)]
    rest = raw(factor for factor in monomial if factor not in sums)
    return tuple(index for indices, _ in opened for index in indices), multiplied([rest, *(body for _, body in opened)])


def _without_delta(indices: Leaves, monomial: Monomial) -> tuple[Leaves, Poly] | None:
    """Σⱼ δⱼₖ f(j) = f(k), if k is in the range of j."""
    for atom, _ in monomial:
        for index in sorted(indices) if atom.kind == "zero" else ():
            if (value := solved(atom.args[0], index)) is not None:
                try:
                    body = substitute(raw(without(monomial, atom)), {index: value})
                except ZeroDivisionError:
                    continue
                return tuple(other for other in indices if other != index), body * member(value, *index.args[:2])
    return None


def _connected(indices: Leaves, monomial: Monomial) -> Leaves:
    """Return the indices that shared factors link to the first one."""
    group = [indices[0]]
    for index in group:
        shared = [atom for atom, _ in monomial if atom.touches([index])]
        group += [other for other in indices if other not in group and any(atom.touches([other]) for atom in shared)]
    return tuple(group)


@cached_per_proof
def _power_sum(index: Atom, exponent: int) -> Poly:
    """Return Σᵢ iᵖ in closed form."""
    first, last, _ = index.args
    lower = added(_power_sum(index, k) * comb(exponent + 1, k) for k in range(exponent))
    return ((last + 1) ** (exponent + 1) - first ** (exponent + 1) - lower).over(exponent + 1)  # type: ignore[no-any-return]


def _shifted(indices: Leaves, monomial: Monomial) -> Poly | None:
    """Shift an index i so that its lowest subscript, such as i − 1, becomes i. Return None if none needs that."""
    entries = [part for atom, _ in monomial for part in (atom, *atom.inside) if part.kind == "entry"]
    subscripts = {subscript for part in entries for subscript in part.args[2]}
    for index in indices:
        offsets = [own.offset for own in subscripts if (own.offset and own[1:] == index.poly) or own == index.poly]
        if offset := min(offsets, default=0):
            other = new_leaf("index", index.args[0] + offset, index.args[1] + offset)
            body = summation((other,), substitute(raw(monomial), {index: other.poly - offset}))
            return total(tuple(own for own in indices if own != index), body)
    return None


def _canonical(indices: Leaves, monomial: Monomial) -> Poly:
    """Return the sum with its indices labelled in the order that sorts first.

    Labellings that differ only in coefficients are averaged, so that an antisymmetric summand cancels.
    """
    candidates = [labelled(order, raw(monomial)) for order in islice(_orders((), indices, monomial), _MAX_LABELLINGS)]
    keys = [(leaves, [term for term, _ in body]) for leaves, body in candidates]
    least = [body for key, (_, body) in zip(keys, candidates, strict=True) if key == min(keys)]
    leaves = min(keys)[0]
    return added(
        Atom("sum", leaves, raw(term), binds=True).poly * weight for term, weight in added(least).over(len(least))
    )


def _orders(chosen: Leaves, rest: Leaves, monomial: Monomial) -> Iterator[Leaves]:
    """Yield the orders of the indices that sort them by how the factors use them, one for each way to break ties."""

    def slots(atom: Atom, index: Atom) -> list[int]:
        if atom.kind != "entry" or (atom.name, "symmetric") in work().qualities:
            return []
        return [k for k, subscript in enumerate(atom.args[2]) if subscript.touches([index])]

    def role(index: Atom) -> object:
        factors = [
            ([not atom.touches([other]) for other in chosen], atom.outline, power, slots(atom, index))
            for atom, power in monomial
            if atom.touches([index])
        ]
        return index.args[:2], sorted(factors)

    if len(rest) < 2:
        yield chosen + rest
        return
    roles = {index: role(index) for index in rest}
    for index in rest:
        if roles[index] == min(roles.values()):  # type: ignore[type-var]
            yield from _orders((*chosen, index), tuple(other for other in rest if other != index), monomial)


def linear(kind: str, leaves: Leaves, body: Poly, *ends: Poly) -> Poly:
    """Apply a series, mean, integral or limit, using only linearity and that a constant is its own mean."""

    def of_monomial(monomial: Monomial) -> Poly:
        indices, opened = lifted(monomial, leaves)
        if indices:
            return total(indices, linear(kind, leaves, opened, *ends))
        inside = tuple(factor for factor in monomial if factor[0].touches(leaves))
        outside = tuple(factor for factor in monomial if factor not in inside)
        used = tuple(leaf for leaf in leaves if kind != "mean" or raw(inside).touches([leaf]))
        return binder(kind, used, raw(inside), *ends).times(outside) if used else settle(outside)

    return added(of_monomial(monomial) * weight for monomial, weight in body)


def product(indices: Leaves, body: Poly) -> Poly:
    """The product over one index, factor by factor."""
    (index,) = indices
    first, last, _ = index.args
    if (values := written_out(first, last)) is not None:
        return multiplied(substitute(body, {index: value}) for value in values)
    if not body or not at_least(last + 1, first):
        return binder("product", indices, body)

    def of_factor(factor: Poly) -> Poly:
        if not factor.touches(indices):
            return power(factor, last - first + 1)
        return exp(summation(indices, log(factor))) if signs(factor) == POSITIVE else binder("product", indices, factor)

    scale, factors = factorise(body)
    if any(not isinstance(times, int) and signs(factor) != POSITIVE for factor, times in factors):
        return binder("product", indices, body)
    return multiplied(power(of_factor(factor), times) for factor, times in [(constant(scale), 1), *factors])


def _log_of_product(atom: Atom) -> Poly:
    indices, body = released(atom)
    return summation(indices, log(body))


LOGARITHMS["product"] = _log_of_product
BUILDERS["member"] = member
BINDERS.update({kind: partial(linear, kind) for kind in ("series", "mean", "integral", "limit")})
BINDERS.update({kind: partial(binder, kind) for kind in ("maximum", "array")}, sum=summation, product=product)

"""Replacing atoms, binding and releasing indices, and the rules that use what is known to be equal.

A bound index is labelled by the height of its binder, so equal binders are equal atoms and nothing is captured.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from derive.algebra.normal import elementary
from derive.algebra.normal.elementary import power, zero
from derive.algebra.normal.polynomials import (
    LEAVES,
    ZERO,
    Atom,
    Monomial,
    NoProof,
    Poly,
    added,
    cached_per_proof,
    constant,
    divides,
    merge,
    multiplied,
    raw,
    rewrites,
    spend,
    work,
)
from derive.algebra.normal.quotients import whole_power

Values = Mapping[Atom, Poly]
Leaves = tuple[Atom, ...]


def entry(name: str, array: Poly, subscripts: Sequence[Poly]) -> Poly:
    """Return an entry of an array, in a canonical form if the array is symmetric or diagonal."""
    if (name, "diagonal") in work().qualities and len(set(subscripts)) == 2:
        return zero(subscripts[0] - subscripts[1]) * entry(name, array, [subscripts[0]] * 2)
    ordered = sorted(subscripts) if (name, "symmetric") in work().qualities else subscripts
    return Atom("entry", name, array, tuple(ordered)).poly


def applied(name: str, arguments: tuple[Poly, ...], place: tuple[Poly, ...], partials: Sequence[Any]) -> Poly:
    """Return the atom for an unknown smooth function. Its partial derivatives are sorted, since they commute."""
    return Atom("apply", name, arguments, place, tuple(sorted(partials))).poly


# How an atom is made anew from its arguments. Any other kind has no rule of its own.
BUILDERS: dict[str, Callable[..., Poly]] = {
    "entry": entry,
    "apply": applied,
    "over": lambda divisor: whole_power(divisor, -1),
    "root": lambda radicand: radicand,
    "power": power,
    "exp": elementary.exp,
    "log": elementary.log,
    "sign": elementary.sign,
    "zero": zero,
    "cos": lambda angle: elementary.cos_and_sin(angle)[0],
    "sin": lambda angle: elementary.cos_and_sin(angle)[1],
    "gamma": elementary.gamma,
    "odd": elementary.odd,
}
BINDERS: dict[str, Callable[..., Poly]] = {}  # each takes the leaves, the body and any further arguments


def substitute(poly: Poly, values: Values) -> Poly:
    def image(atom: Atom, exponent: Any) -> Poly:
        if atom in values:
            return power(values[atom], exponent)
        inner = tuple(pair for pair in values.items() if pair[0] in atom.inside)
        return power(_rebuilt(atom, inner), exponent) if inner and atom.kind not in LEAVES else raw([(atom, exponent)])

    return added(multiplied([image(*factor) for factor in monomial]) * weight for monomial, weight in poly)


@cached_per_proof
def _rebuilt(atom: Atom, values: tuple[tuple[Atom, Poly], ...]) -> Poly:
    if atom.kind in BINDERS:
        return BINDERS[atom.kind](*released(atom, dict(values)))
    args = _within(atom.args, dict(values))
    return BUILDERS[atom.kind](*args) if atom.kind in BUILDERS else Atom(atom.kind, *args).poly


def _within(part: Any, values: Values) -> Any:
    if isinstance(part, Poly):
        return substitute(part, values)
    return tuple(_within(item, values) for item in part) if isinstance(part, tuple) else part


def new_leaf(kind: str, *args: Any) -> Atom:
    return Atom(kind, *args, next(work().labels))


def released(binder: Atom, values: Values | None = None) -> tuple[Any, ...]:
    """Open a binder: return its arguments with the bound variables renamed to fresh ones."""
    leaves, *rest = binder.args
    new = tuple(new_leaf(leaf.kind, *_within(leaf.args[:-1], values or {})) for leaf in leaves)
    return new, *_within(tuple(rest), {**(values or {}), **renaming(leaves, new)})


def renaming(old: Leaves, new: Leaves) -> Values:
    return {leaf: raw([(other, 1)]) for leaf, other in zip(old, new, strict=True)}


def labelled(leaves: Leaves, *parts: Poly) -> tuple[Any, ...]:
    """Close a binder: return its arguments with the bound variables renamed canonically, in their order."""

    def height(polys: Sequence[Poly]) -> int:
        return max(atom.height for atom in [*leaves, *(atom for poly in polys for atom in poly.atoms)])

    level = height(parts)
    new = tuple(Atom(leaf.kind, *leaf.args[:-1], (level, k)) for k, leaf in enumerate(leaves))
    renamed = _within(parts, renaming(leaves, new))
    if height(renamed) > level:
        raise NoProof
    return new, *renamed


def binder(kind: str, leaves: Leaves, *parts: Poly) -> Poly:
    return Atom(kind, *labelled(leaves, *parts), binds=True).poly


def solved(equation: Poly, unknown: Atom) -> Poly | None:
    """The value of the atom that makes the polynomial 0, if it occurs in one linear term only."""
    rest = Poly(term for term in equation if term[0] != ((unknown, 1),))
    if len(rest) == len(equation) or rest.touches([unknown]):
        return None
    return rest.over(-dict(equation)[(unknown, 1),])


def _reduced(monomial: Monomial, equation: Poly) -> Poly | None:
    """The monomial with the leading term of a polynomial that is 0 replaced by the others."""
    spend(len(equation))
    lead, weight = equation.lead
    if not lead or not divides(lead, monomial):
        return None
    return Poly(term for term in equation if term[0] != lead).over(-weight).times(merge(monomial, lead, -1))


@rewrites("zero")
def where_zero(atom: Atom, _: int, rest: Monomial) -> Poly | None:
    """[u = 0] f(u) = [u = 0] f(0), unless f has a pole there, which another term must then cancel."""
    (equation,) = atom.args
    if any(other.kind == "sign" and other.args == atom.args for other, _ in rest):
        return ZERO
    for unknown in equation.atoms:
        if (value := solved(equation, unknown)) is not None:
            result = _regular(rest, {unknown: value}) if raw(rest).touches([unknown]) else None
            return None if result is None or result == raw(rest) else result * atom.poly
    plain = all(power > 0 and other.kind in ("symbol", "entry", "sum", "zero", "sign") for other, power in rest)
    result = _reduced(rest, equation) if plain else None
    return None if result is None else result * atom.poly


def _regular(monomial: Monomial, values: Values) -> Poly | None:
    """Substitute into the monomial, or return None at a pole."""
    try:
        return substitute(raw(monomial), values)
    except ZeroDivisionError:
        return None


@rewrites("any")
def by_equation(atom: Atom, exponent: Any, rest: Monomial) -> Poly | None:
    results = (_reduced(merge(rest, ((atom, exponent),)), equation) for equation in work().equations)
    return next((result for result in results if result is not None), None)


@rewrites("any")
def by_choices(atom: Atom, exponent: Any, rest: Monomial) -> Poly | None:
    """A function of y ∈ {a, b, ...} is the polynomial in y that interpolates it."""
    for label in (atom, *sorted(atom.inside)):
        choices = work().choices.get(label.name, ())
        whole_array = label.kind != "entry" and (label.name, "array") in work().qualities
        if not choices or whole_array or (label == atom and 0 < exponent < len(choices)):
            continue
        cases = [_regular(merge(rest, ((atom, exponent),)), {label: constant(choice)}) for choice in choices]
        if None not in cases:
            weights = [[(label.poly - b) * Fraction(1, a - b) for b in choices if b != a] for a in choices]
            return added(multiplied([*weight, case or ZERO]) for weight, case in zip(weights, cases, strict=True))
    return None

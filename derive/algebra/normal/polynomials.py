"""Polynomials over atoms, kept reduced by the rules that the other modules of this package register.

An atom is a symbol, an entry, or a function or binder with polynomials as arguments. Every operation here preserves
the value and spends from the budget of the current `Work`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce, wraps
from hashlib import blake2b
from itertools import count, repeat
from typing import Any, ParamSpec, TypeVar
from zlib import crc32

from derive.formula.nodes import Formula

Rational = int | Fraction
P = ParamSpec("P")
T = TypeVar("T")

LEAVES = ("index", "random", "variable")  # what a binder binds; the last argument of each is its label


class NoProof(Exception):
    """The budget is spent, or the formula is beyond the normal form."""


class Atom(int):
    """An indeterminate. Its value is a digest of its content, so that atoms hash and sort as fast as integers.

    Indices sort first, then small atoms; labels decide only between atoms that are otherwise alike.
    """

    kind: str
    args: tuple[Any, ...]
    inside: frozenset[Atom]  # the atoms at any depth in the arguments, but for those that depend on what this binds
    height: int  # how deeply binders nest in it
    size: int
    outline: int

    def __new__(cls, kind: str, *args: Any, binds: bool = False) -> Atom:
        parts = list(_atoms_in(args))
        spend(1 + len(parts))
        size = min(1 + sum(part.size for part in parts), 1 << 30)
        name = args[0] if args and isinstance(args[0], str) and kind != "variable" else ""
        outline = (crc32(f"{kind} {name}".encode()) + 31 * sum(part.outline for part in parts)) % (1 << 32)
        digest = int.from_bytes(blake2b(repr((kind, args)).encode(), digest_size=16).digest())
        atom = super().__new__(cls, (((kind != "index") << 31 | size) << 32 | outline) << 128 | digest)
        inside = frozenset(parts).union(*(part.inside for part in parts))
        if binds:
            inside = frozenset(part for part in inside if not part.touches(args[0]))
        atom.kind, atom.args, atom.inside, atom.size, atom.outline = kind, args, inside, size, outline
        atom.height = max((part.height for part in parts), default=0) + binds
        return atom

    @property
    def name(self) -> str:
        """The name by which facts refer to a symbol, or to the array that an entry belongs to."""
        return self.args[0] if self.kind in ("symbol", "entry", "random") else ""

    @property
    def poly(self) -> Poly:
        return settle(((self, 1),))

    def touches(self, atoms: Iterable[Atom]) -> bool:
        return any(atom == self or atom in self.inside for atom in atoms)


Monomial = tuple[tuple[Atom, Any], ...]  # sorted, with rational exponents


class Poly(tuple[tuple[Monomial, Rational], ...]):
    """Sorted pairs of a monomial and its coefficient."""

    def __add__(self, other: Poly | Rational) -> Poly:  # type: ignore[override]
        return added([self, constant(other)])

    def __sub__(self, other: Poly | Rational) -> Poly:
        return self + -constant(other)

    def __rsub__(self, other: Rational) -> Poly:
        return -self + other

    def __neg__(self) -> Poly:
        return Poly((monomial, -weight) for monomial, weight in self)

    def __mul__(self, other: Poly | Rational) -> Poly:  # type: ignore[override]
        other = constant(other)
        spend(len(self) * len(other))
        return gathered((m, a * b * c) for x, a in self for y, b in other for m, c in settle(merge(x, y)))

    def __pow__(self, exponent: int) -> Poly:
        if exponent < 2:
            return self if exponent else ONE
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    @property
    def number(self) -> Rational | None:
        return self.offset if self == constant(self.offset) else None

    @property
    def offset(self) -> Rational:
        """The constant term."""
        return self[0][1] if self and not self[0][0] else 0

    @property
    def atom(self) -> Atom | None:
        """The atom that this polynomial is, if it is one."""
        match self:
            case ((((atom, 1),), 1),):
                return atom
        return None

    @property
    def atoms(self) -> list[Atom]:
        return sorted({atom for monomial, _ in self for atom, _ in monomial})

    @property
    def lead(self) -> tuple[Monomial, Rational]:
        """The greatest term in lexicographic order."""
        atoms = self.atoms
        return max(self, key=lambda term: list(map(dict(term[0]).get, atoms, repeat(0))))

    @property
    def monic(self) -> Poly:
        return self.over(self.lead[1])

    def over(self, number: Rational) -> Poly:
        return gathered((monomial, Fraction(weight, number)) for monomial, weight in self)

    def touches(self, atoms: Iterable[Atom]) -> bool:
        return any(atom.touches(atoms) for monomial, _ in self for atom, _ in monomial)

    def times(self, monomial: Monomial) -> Poly:
        return self * raw(monomial)


def raw(monomial: Iterable[tuple[Atom, Any]]) -> Poly:
    """A monomial to which no rule has been applied."""
    return Poly([(tuple(monomial), 1)])


def constant(value: Poly | Rational) -> Poly:
    return value if isinstance(value, Poly) else Poly([((), _plain(value))] if value else [])


ZERO, ONE = Poly(), raw(())


def gathered(terms: Iterable[tuple[Monomial, Rational]]) -> Poly:
    """Collect like terms into a polynomial."""
    weights: dict[Monomial, Rational] = {}
    for monomial, weight in terms:
        weights[monomial] = weights[monomial] + weight if monomial in weights else weight
    spend(sum(1 + (w.numerator.bit_length() + w.denominator.bit_length()) // 64 * 8 for w in weights.values()))
    return Poly(sorted((monomial, _plain(weight)) for monomial, weight in weights.items() if weight))


def added(polys: Iterable[Poly]) -> Poly:
    return gathered(term for poly in polys for term in poly)


def multiplied(polys: Iterable[Poly]) -> Poly:
    return reduce(Poly.__mul__, polys, ONE)


def merge(left: Monomial, right: Monomial, sign: int = 1) -> Monomial:
    """The product of two monomials or, with sign -1, their quotient."""
    if not right:
        return left
    exponents = dict(left)
    for atom, exponent in right:
        exponents[atom] = _plain(exponents.get(atom, 0) + sign * exponent)
    return tuple(sorted(pair for pair in exponents.items() if pair[1]))


def without(monomial: Monomial, atom: Atom) -> Monomial:
    return tuple(pair for pair in monomial if pair[0] != atom)


def divides(part: Monomial, whole: Monomial) -> bool:
    exponents = dict(whole)
    return all(exponents.get(atom, 0) * exponent >= exponent * exponent for atom, exponent in part)


def _plain(value: Rational) -> Rational:
    return value.numerator if value.denominator == 1 else value


def _atoms_in(part: object) -> Iterator[Atom]:
    if isinstance(part, Atom):
        yield part
    elif isinstance(part, Poly):
        yield from (atom for monomial, _ in part for atom, _ in monomial)
    elif isinstance(part, tuple):
        for item in part:
            yield from _atoms_in(item)


@dataclass
class Work:
    """One attempt at a proof: its budget, and what it knows. A key is the name of a symbol, or an atom."""

    budget: int
    explicit: bool = False  # whether short numeric ranges are written out
    labels: Iterator[int] = field(default_factory=count)
    memory: dict[Hashable, Any] = field(default_factory=dict)
    signs: dict[Poly, frozenset[int]] = field(default_factory=dict)  # those that a monic polynomial can take
    sign_queries: dict[Poly, tuple[Formula, frozenset[str]]] = field(default_factory=dict)  # with the bound names
    limits: dict[tuple[str | Atom, int], tuple[Poly, bool]] = field(default_factory=dict)  # by side; True is strict
    integers: set[str | Atom] = field(default_factory=set)
    choices: dict[str, tuple[Rational, ...]] = field(default_factory=dict)
    qualities: set[tuple[str, str]] = field(default_factory=set)
    equations: list[Poly] = field(default_factory=list)  # each is 0
    patterns: list[Any] = field(default_factory=list)  # of `contractions.Pattern`


CURRENT: ContextVar[Work] = ContextVar("work")
work = CURRENT.get


def spend(amount: int) -> None:
    """Charge work to the budget, and give up the proof if that is spent."""
    current = work()
    current.budget -= amount
    if current.budget < 0:
        raise NoProof


def cached_per_proof(function: Callable[P, T]) -> Callable[P, T]:
    """Memoise a function for the duration of one proof attempt."""

    @wraps(function)
    def recall(*args: P.args, **_: P.kwargs) -> T:
        memory, key = work().memory, (function, args)
        if key not in memory:
            memory[key] = function(*args, **_)
        return memory[key]  # type: ignore[no-any-return]

    return recall


Rule = Callable[[Atom, Any, Monomial], Poly | None]
_RULES: dict[str, list[Rule]] = {}


def rewrites(*kinds: str) -> Callable[[Rule], Rule]:
    """Register a rule, which gets an atom, its exponent and the other factors, and returns their product or None.

    The kind "any" stands for every atom, when there are equations or choices among the facts.
    """

    def register(rule: Rule) -> Rule:
        for kind in kinds:
            _RULES.setdefault(kind, []).append(rule)
        return rule

    return register


@cached_per_proof
def settle(monomial: Monomial) -> Poly:
    """Reduce a monomial to normal form by applying the rewrite rules until none applies."""
    spend(len(monomial))
    general = _RULES["any"] if work().equations or work().choices else []
    for atom, exponent in monomial:
        for rule in _RULES.get(atom.kind, []) + general:
            if (result := rule(atom, exponent, without(monomial, atom))) is not None:
                return result
    return raw(monomial)

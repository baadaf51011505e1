"""The vocabulary of lowering: SymPy scalar terms whose leaves are entries of arrays.

A term stands for an array with one axis for each `Label` in it. Positions count from 0.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple
from zlib import crc32

import sympy as sp

Term = Any  # a SymPy expression or condition


class Label(sp.Dummy):  # type: ignore[misc]
    """A position that runs over 0, ..., extent − 1. A long label runs over the rows of the data."""

    __slots__ = ("extent", "long")
    extent: Term
    long: bool

    def __new__(cls, extent: Term, long: bool = False) -> "Label":
        label: Label = super().__new__(cls, "k", integer=True, nonnegative=True)
        label.extent, label.long = extent, long
        return label


class Reduction(NamedTuple):
    """The origin of an array: the sum, product, ... of a term over the `spent` labels."""

    name: str
    term: Term
    kept: tuple[Label, ...]
    spent: tuple[Label, ...]


class Buffer(sp.AtomicExpr):  # type: ignore[misc]
    """An array that is computed once. Equal definitions are the same buffer, which is what shares work."""

    __slots__ = ("definition", "extents", "source")
    is_commutative = is_real = True
    is_number = False
    definition: Term
    extents: tuple[Term, ...]
    source: Reduction | None

    def __new__(cls, definition: Term, extents: Iterable[Term]) -> "Buffer":
        return _interned(definition, tuple(extents))

    def _hashable_content(self) -> tuple[Term, ...]:
        return (self.definition,)

    def _sympystr(self, _: object) -> str:
        """SymPy sorts atoms by their text, which must be short however deep the definition is."""
        return _digest(self.definition)


@lru_cache(maxsize=4096)
def _digest(definition: Term) -> str:
    return str(definition) if definition.is_Symbol else f"t{crc32(sp.sstr(definition, order='none').encode()):x}"


@lru_cache(maxsize=4096)
def _interned(definition: Term, extents: tuple[Term, ...]) -> Buffer:
    buffer: Buffer = sp.AtomicExpr.__new__(Buffer)
    buffer.definition, buffer.extents, buffer.source = definition, extents, None
    return buffer


def operation(name: str) -> Any:
    """Return an uninterpreted SymPy function. `numpy_printer` prints it by its name."""
    return sp.Function(name, real=True)


entry = operation("entry")  # entry(buffer, *positions)
mask = operation("mask")  # 1 where the condition holds; elsewhere 0, even in a product with inf or nan
where = operation("where")  # where(condition, then, otherwise)


def masked(condition: Term) -> Term:
    return sp.S.One if condition is sp.true else sp.S.Zero if condition is sp.false else mask(condition)


def choose(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition is sp.true or then == otherwise:
        return then
    return otherwise if condition is sp.false else where(condition, then, otherwise)


def equal(left: Term, right: Term) -> Term:
    shift = left.as_coeff_Add()[0] if labels_of(left) else 0
    return sp.Eq(left - shift, right - shift)


def without(product: Term, *factors: Term) -> Term:
    """Return the product with these factors removed. Dividing would leave e^z · e^−z standing."""
    return sp.Mul(*(factor for factor in sp.Mul.make_args(product) if factor not in factors))


@lru_cache(maxsize=4096)
def labels_of(term: Term) -> frozenset[Label]:
    return frozenset([term]) if isinstance(term, Label) else frozenset().union(*map(labels_of, term.args))


def ordered(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Sort labels into the canonical order of axes, rows first, so that equal arrays get equal code."""
    return tuple(sorted(labels, key=lambda label: (not label.long, label.extent.sort_key(), label.dummy_index)))


def is_covered(term: Term) -> bool:
    """Return whether an array that the term reads has all its axes, so that computing it makes nothing larger."""
    return not labels_of(term) or any(labels_of(leaf) == labels_of(term) for leaf in term.atoms(entry, Label))

"""The list of assignments: each array that is shared or named is computed once, before it is needed."""

import keyword
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from math import prod

import sympy as sp

from derive.codegen.lowering.broadcasting import pick, rebuilt, span, transpose
from derive.codegen.lowering.contraction import einsum, matmul
from derive.codegen.lowering.runtime import NAMESPACE
from derive.codegen.lowering.scalar_terms import Lowering
from derive.codegen.lowering.terms import Buffer, Term
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import sizes

LONGEST_LINE = 20  # nodes in one assignment, above which its parts get names of their own
_SIZE, _REAL = {"integer": True, "positive": True}, {"real": True}


@dataclass(frozen=True)
class Program:
    """Every symbol stands for an array, and arithmetic broadcasts. Names are safe identifiers, whatever the text."""

    arguments: tuple[Term, ...]
    assignments: tuple[tuple[Term, Term], ...]
    results: tuple[Term, ...]


def lower(
    formulas: Sequence[Formula],
    arguments: Sequence[Symbol],
    offsets: Mapping[str, Formula] | None = None,
    rows: Collection[str] = (),
    reserved: Collection[str] = (),
) -> Program:
    """Return the program that computes the formulas from the arguments, which include the sizes.

    `offsets` gives the first value of each argument that holds labels counted from 0. `rows` names the sizes
    that count samples, of which no intermediate should have two. No name in the program is `reserved`.
    """
    names = Names(reserved)
    counts = sizes(*formulas, *arguments)
    inputs = {
        symbol.name: sp.Symbol(names.claim(symbol.name), **(_SIZE if symbol.name in counts else _REAL))
        for symbol in arguments
    }
    lowering = Lowering(inputs, offsets or {}, rows)
    results = [lowering.whole(formula) for formula in formulas]
    schedule = Schedule(results, lowering.names, names)
    emitted = tuple(map(schedule.emit, results))
    return Program(tuple(inputs.values()), schedule.assignments, emitted)


class Names:
    """Hands out identifiers that are distinct, and as close as possible to those wished for."""

    def __init__(self, reserved: Collection[str] = ()) -> None:
        self._taken = {*keyword.kwlist, *NAMESPACE, *reserved}

    def claim(self, wish: str = "") -> str:
        stem = re.sub(r"^(?=\d)", "v", re.sub(r"\W", "_", wish, flags=re.ASCII))
        candidates: Iterator[str] = chain([stem, f"{stem}_"] if stem else [], (f"{stem or 't'}{k}" for k in count(1)))
        name = next(name for name in candidates if name not in self._taken)
        self._taken.add(name)
        return name


class Schedule:
    """Common subexpression elimination: names the arrays that results share. `wishes` holds the author's names."""

    def __init__(self, results: Sequence[Term], wishes: Mapping[Term, str], names: Names) -> None:
        self._wishes, self._names = {_opened(array): name for array, name in wishes.items()}, names
        self._uses: Counter[Term] = Counter()
        self._emitted: dict[Term, Term] = {}
        self._symbols: dict[Term, Term] = {}  # by the value that is assigned
        for result in results:
            self._count(result)

    @property
    def assignments(self) -> tuple[tuple[Term, Term], ...]:
        """The assignments that have been emitted so far."""
        return tuple((symbol, value) for value, symbol in self._symbols.items())

    def emit(self, term: Term) -> Term:
        """Return the term with symbols for its shared and named parts, and record their assignments."""
        term = _opened(term)
        if self._is_opposite(term):
            return -self.emit(-term)
        if term not in self._emitted:
            value = _call(term, self._shortened(list(map(self.emit, term.args))))
            is_wanted = (self._uses[term] > 1 or term in self._wishes) and value.args and not _is_free(term)
            self._emitted[term] = self._assign(value, self._wishes.get(term)) if is_wanted else value
        return self._emitted[term]

    def _count(self, term: Term) -> None:
        term = _opened(term)
        if self._is_opposite(term):
            term = -term
        self._uses[term] += 1
        if self._uses[term] == 1 or _is_free(term):
            for part in term.args:
                self._count(part)

    def _is_opposite(self, term: Term) -> bool:
        """Return whether this is b − a, where a − b is computed anyway."""
        return bool(term.is_Add and term not in self._uses and not _is_free(term) and -term in self._uses)

    def _shortened(self, parts: list[Term]) -> list[Term]:
        """Return the parts of a line, with names for the longest if the line would be too long."""
        for longest in sorted((part for part in parts if isinstance(part, sp.Expr)), key=_size, reverse=True):
            if sum(map(_size, parts)) > LONGEST_LINE and _size(longest) > LONGEST_LINE / 4:
                parts[parts.index(longest)] = self._assign(longest)
        return parts

    def _assign(self, value: Term, wish: str | None = None) -> Term:
        if value not in self._symbols:
            self._symbols[value] = sp.Symbol(self._names.claim(wish or _description(value)), real=True)
        return self._symbols[value]


def _call(term: Term, parts: list[Term]) -> Term:
    """Apply the term's operation to these parts. A minus moves out of a product, where it negates fewer numbers."""
    if not isinstance(term, pick | transpose | matmul | einsum):
        return rebuilt(term, parts)
    signs = [-1 if part.is_Mul and part.args[0] == -1 else 1 for part in parts]
    return prod(signs) * term.func(*(-part if sign < 0 else part for part, sign in zip(parts, signs, strict=True)))


def _opened(term: Term) -> Term:
    return _opened(term.definition) if isinstance(term, Buffer) else term


def _description(value: Term) -> str:
    """Return a variable name for a simple call, such as exp_z for exp(z). It is empty for anything else."""
    is_simple = value.is_Function and len(value.args) == 1 and value.args[0].is_Symbol
    return f"{value.func.__name__}_{value.args[0]}".lower() if is_simple else ""


def _is_free(term: Term) -> bool:
    """Return whether the operation is so cheap that it can be repeated, as a view or a constant is."""
    is_view = isinstance(term, pick | span | transpose | sp.Tuple)
    return bool(is_view or term.is_number or term.is_integer or not isinstance(term, sp.Expr))


def _size(term: Term) -> int:
    return 1 + sum(map(_size, term.args))

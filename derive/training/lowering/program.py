"""The list of assignments: each array that is shared or named is computed once, before it is needed."""

import keyword
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count

import sympy as sp

from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import sizes
from derive.training.lowering.arrays import pick, span, transpose
from derive.training.lowering.entries import Entries
from derive.training.lowering.runtime import NAMESPACE
from derive.training.lowering.terms import Buffer, Term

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
    """The program that computes the formulas from the arguments, which include the sizes.

    `offsets` gives the first value of each argument that holds labels counted from 0. `rows` names the sizes
    that count samples, of which no intermediate should have two. No name in the program is `reserved`.
    """
    names = Names(reserved)
    counts = sizes(*formulas, *arguments)
    inputs = {
        symbol.name: sp.Symbol(
            names.claim(symbol.name),
            **(_SIZE if symbol.name in counts else _REAL),
        )
        for symbol in arguments
    }
    entries = Entries(inputs, offsets or {}, rows)
    results = [entries.whole(formula) for formula in formulas]
    wishes = {_opened(array): name for array, name in entries.names.items()}
    return Program(tuple(inputs.values()), *_schedule(results, wishes, names))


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


def _schedule(
    results: Sequence[Term], wishes: Mapping[Term, str], names: Names
) -> tuple[tuple[tuple[Term, Term], ...], tuple[Term, ...]]:
    """The assignments, and the results in their terms. `wishes` holds the author's names for some arrays."""
    uses: Counter[Term] = Counter()
    assigned: dict[Term, Term] = {}

    def visit(term: Term) -> None:
        term = _opened(term)
        uses[term] += 1
        if uses[term] == 1 or _is_free(term):
            for part in term.args:
                visit(part)

    def assign(value: Term, wish: str | None = None) -> Term:
        if value not in assigned:
            assigned[value] = sp.Symbol(names.claim(wish or _description(value)), real=True)
        return assigned[value]

    @cache
    def emit(term: Term) -> Term:
        if isinstance(term, Buffer):
            return emit(term.definition)
        parts = [emit(part) for part in term.args]
        for longest in sorted((part for part in parts if isinstance(part, sp.Expr)), key=_size, reverse=True):
            if sum(map(_size, parts)) > LONGEST_LINE and _size(longest) > LONGEST_LINE / 4:
                parts[parts.index(longest)] = assign(longest)
        value = term.func(*parts) if parts else term
        is_wanted = (uses[term] > 1 or term in wishes) and value.args and not _is_free(term)
        return assign(value, wishes.get(term)) if is_wanted else value

    for result in results:
        visit(result)
    emitted = tuple(map(emit, results))
    return tuple((symbol, value) for value, symbol in assigned.items()), emitted


def _opened(term: Term) -> Term:
    return _opened(term.definition) if isinstance(term, Buffer) else term


def _description(value: Term) -> str:
    """exp_z for exp(z)."""
    is_simple = value.is_Function and len(value.args) == 1 and value.args[0].is_Symbol
    return f"{value.func.__name__}_{value.args[0]}".lower() if is_simple else ""


def _is_free(term: Term) -> bool:
    """Whether repeating the operation costs nothing to speak of."""
    is_view = isinstance(term, pick | span | transpose | sp.Tuple)
    return bool(is_view or term.is_number or term.is_integer or not isinstance(term, sp.Expr))


def _size(term: Term) -> int:
    return 1 + sum(map(_size, term.args))

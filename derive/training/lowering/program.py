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
from derive.training.lowering.terms import Buffer, Term

LONGEST_LINE = 12  # operations in one assignment, above which its parts get names of their own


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
            **({"integer": True, "positive": True} if symbol.name in counts else {"real": True}),
        )
        for symbol in arguments
    }
    entries = Entries(inputs, offsets or {}, rows)
    assignments, results = _schedule([entries.whole(formula) for formula in formulas], names)
    return Program(tuple(inputs.values()), assignments, results)


class Names:
    """Hands out identifiers that are distinct, and as close as possible to those wished for."""

    def __init__(self, reserved: Collection[str] = ()) -> None:
        from derive.training.lowering.runtime import NAMESPACE

        self._taken = {*keyword.kwlist, *NAMESPACE, *reserved}

    def claim(self, wish: str = "") -> str:
        stem = re.sub(r"^(?=\d)", "v", re.sub(r"\W", "_", wish, flags=re.ASCII))
        candidates: Iterator[str] = chain([stem, f"{stem}_"] if stem else [], (f"{stem or 't'}{k}" for k in count(1)))
        name = next(name for name in candidates if name not in self._taken)
        self._taken.add(name)
        return name


def _schedule(results: Sequence[Term], names: Names) -> tuple[tuple[tuple[Term, Term], ...], tuple[Term, ...]]:
    wishes: dict[Term, str] = {}
    uses: Counter[Term] = Counter()
    assignments = []

    def opened(term: Term) -> Term:
        """The definition behind any buffers, which leave it their name."""
        if not isinstance(term, Buffer):
            return term
        definition = opened(term.definition)
        if term.name:
            wishes.setdefault(definition, term.name)
        return definition

    def visit(term: Term) -> None:
        term = opened(term)
        uses[term] += 1
        if uses[term] == 1 or _is_free(term):
            for part in term.args:
                visit(part)

    @cache
    def emit(term: Term) -> Term:
        if isinstance(term, Buffer):
            return emit(opened(term))
        if not term.args:
            return term
        value = term.func(*map(emit, term.args))
        is_shared = (uses[term] > 1 or _size(value) > LONGEST_LINE) and not _is_free(term)
        if not value.args or not (is_shared or term in wishes):
            return value
        assignments.append((sp.Symbol(names.claim(wishes.get(term, "")), real=True), value))
        return assignments[-1][0]

    for result in results:
        visit(result)
    emitted = tuple(map(emit, results))
    return tuple(assignments), emitted


def _is_free(term: Term) -> bool:
    """Whether repeating the operation costs nothing to speak of."""
    is_view = isinstance(term, pick | span | transpose | sp.Tuple)
    return bool(is_view or term.is_number or term.is_integer or not isinstance(term, sp.Expr))


def _size(term: Term) -> int:
    return sum(bool(part.args) for part in sp.preorder_traversal(term))

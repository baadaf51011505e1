"""Choosing letters that read well beside the author's, and clash with none of them."""

from collections.abc import Collection, Iterable

from derive.formula import nodes as n
from derive.formula.alpha_equivalence import kinds, with_index
from derive.formula.nodes import Formula, Range, Symbol
from derive.formula.tree import bound, free, fresh, names, rebuild, walk

_FREE_INDICES, _BOUND_INDICES = "klmnrsitabc", "ijklmnrstabc"


class Alphabet:
    """The letters in use in a text, and the ones that a derivation adds to it."""

    def __init__(self, *formulas: Formula) -> None:
        parts = list(walk(*formulas))
        inner = {part for whole in parts if isinstance(whole, n.Function) for part in walk(whole)}
        self._habits: dict[Range, list[str]] = {}
        for part in parts:
            if isinstance(part, n.Binder) and part not in inner:
                self._habits.setdefault(part.range, []).append(part.index.name)
        self._indices = {name for habit in self._habits.values() for name in habit}
        local = {symbol.name for part in parts for symbol in bound(part)}
        defined = {part.name for part in parts if isinstance(part, n.Named | n.Function)}
        stems = (names(*formulas) - local).union(defined, *map(free, formulas))
        self._taken = {spelling for name in stems for spelling in (name, name.split("_")[0])}

    def is_free(self, name: str) -> bool:
        return name not in self._taken and name not in self._indices

    def is_habitual(self, axis: Range) -> bool:
        """Return whether the author runs an index over this range."""
        return axis in self._habits

    def take(self, *wishes: str) -> str:
        """Reserve and return the first wish that is free in upper and lower case, since a matrix x prints as X."""
        free_wishes = (wish for wish in wishes if self.is_free(wish) and self.is_free(wish.swapcase()))
        return self.reserve(next(free_wishes, None) or self.spare(wishes[0][0]).name)

    def reserve(self, name: str) -> str:
        self._taken.add(name)
        return name

    def spare(self, letters: str, used: Collection[str] = ()) -> Symbol:
        """Return an unused letter for one display, without reserving it."""
        return fresh({*self._taken, *self._indices, *used}, letters)

    def indices(self, array: Formula, avoid: Iterable[Formula] = ()) -> tuple[Symbol, ...]:
        """Return indices for an entry: those of the array's definition, or else ones that the author does not use."""
        used = {name for formula in (array, *avoid) for name in free(formula)}
        chosen: list[Symbol] = []
        body = array.body if isinstance(array, n.Named) else array
        for _ in array.shape:
            own = body.index.name if isinstance(body, n.Array) else None
            body = body.body if isinstance(body, n.Array) else body
            chosen.append(Symbol(own) if own and own not in used | self._taken else self.spare(_FREE_INDICES, used))
            used.add(chosen[-1].name)
        return tuple(chosen)

    def relabel(self, formula: Formula, outer: Collection[str] = ()) -> Formula:
        """Rename the bound indices: the author's letter for a range where it is free, and none that hides another."""
        if not any(issubclass(kind, n.Binder) for kind in kinds(formula)):
            return formula
        if isinstance(formula, n.Binder):
            formula = with_index(formula, self._index_for(formula, {*outer, *free(formula)}))
            outer = {*outer, formula.index.name}
        return rebuild(formula, lambda part: self.relabel(part, outer))

    def _index_for(self, binder: n.Binder, used: set[str]) -> Symbol:
        own, unavailable = binder.index.name, used | self._taken
        habit = [name for name in self._habits.get(binder.range, []) if name not in unavailable]
        was_chosen = isinstance(binder, n.Array) and own.isalpha()  # the letter of a typical entry
        if own in habit or (was_chosen and own not in unavailable):
            return binder.index
        return Symbol(habit[0]) if habit else self.spare(_BOUND_INDICES, used)

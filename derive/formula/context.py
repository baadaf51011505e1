"""What is known around a formula, and a loss together with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from derive.formula.nodes import Formula, Function, Look, Named, Symbol
from derive.formula.tree import free, sizes

Meaning = Symbol | Named | Function


@dataclass(frozen=True)
class Context:
    """The meaning of each name, and the assumptions in force: `Compare`, `Member` and `Has` nodes."""

    meanings: Mapping[str, Meaning] = field(default_factory=dict)
    facts: tuple[Formula, ...] = ()

    def declare(self, meaning: Meaning) -> "Context":
        """Give a name a meaning. That drops the assumptions about what it meant before."""
        kept = self.meanings.get(meaning.name, meaning) == meaning
        facts = self.facts if kept else tuple(fact for fact in self.facts if meaning.name not in free(fact))
        return Context({**self.meanings, meaning.name: meaning}, facts)

    def assume(self, *facts: Formula) -> "Context":
        return Context(self.meanings, tuple(dict.fromkeys((*self.facts, *facts))))


@dataclass(frozen=True)
class Objective:
    """A scalar function of its parameters, with all that its text says about it."""

    name: str
    parameters: tuple[Symbol, ...]
    body: Formula  # for an unknown smooth function, an `Apply` of a `Function` without a body
    facts: tuple[Formula, ...] = ()
    definitions: tuple[Named | Function, ...] = ()  # in the order of the text, even those the body does not use
    defaults: tuple[tuple[Symbol, Formula], ...] = ()  # constants that the text gives a value, as in λ = 1
    look: Look | None = field(default=None, compare=False)

    @property
    def named(self) -> Named:
        """The loss as it stands in ∂E/∂w."""
        return Named(self.name, self.body, self.look)

    @property
    def sizes(self) -> dict[str, Symbol]:
        return sizes(self.body, *self.parameters)

    @property
    def data(self) -> dict[str, Symbol]:
        """The data and constants: every free symbol that is neither a parameter nor a size."""
        others = {*self.sizes, *(parameter.name for parameter in self.parameters)}
        return {name: symbol for name, symbol in free(self.body).items() if name not in others}

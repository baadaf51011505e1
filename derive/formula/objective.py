"""A loss, read: its formula together with all that its text says about it."""

from dataclasses import dataclass, field

from derive.formula.nodes import Formula, Function, Look, Named, Symbol
from derive.formula.tree import free, sizes

Meaning = Symbol | Named | Function  # what a name can stand for


@dataclass(frozen=True)
class Objective:
    """A scalar function of its parameters."""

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

    def varies(self, formula: Formula) -> bool:
        """Return whether the formula depends on a parameter."""
        return any(parameter.name in free(formula) for parameter in self.parameters)

    @property
    def constraints(self) -> tuple[Formula, ...]:
        """The facts about the parameters."""
        return tuple(filter(self.varies, self.facts))

    @property
    def sizes(self) -> dict[str, Symbol]:
        return sizes(self.body, *self.parameters)

    @property
    def data(self) -> dict[str, Symbol]:
        """The data and constants: every free symbol that is neither a parameter nor a size."""
        others = {*self.sizes, *(parameter.name for parameter in self.parameters)}
        return {name: symbol for name, symbol in free(self.body).items() if name not in others}

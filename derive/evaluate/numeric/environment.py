"""The environment in which a compiled formula is evaluated."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from derive.errors import DeriveError
from derive.evaluate.numeric.reals import Budget, Value
from derive.formula import nodes as n
from derive.formula.nodes import Formula


class Environment(dict[str, Any]):
    """The value of each symbol, and under `body_key` the body of each unknown function."""

    def __missing__(self, name: str) -> Value:
        raise DeriveError(f"no value is given for {name}")

    def having(self, changes: Mapping[str, Any]) -> "Environment":
        other = Environment(self)
        other.update(changes)
        return other


Code = Callable[[Environment], Value]


class Compiler(Protocol):
    """What the code for one node needs from the program that it is part of: the code and cost of other nodes."""

    budget: Budget

    def code(self, formula: Formula) -> Code: ...
    def cost(self, formula: Formula) -> int: ...
    def value(self, formula: Formula, environment: Environment) -> Value: ...
    def span(self, axis: n.Range, environment: Environment) -> range: ...
    def lengths(self, axes: n.Shape, environment: Environment) -> tuple[int, ...]: ...


def body_key(name: str) -> str:
    return f"{name}()"


def offset_key(named: n.Named) -> str:
    """Return the key of the perturbation that a derivative by a defined name adds to that name's value."""
    return f"{named.name} + {hash(named)}"

"""What the search for stationary points returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from derive.calculus.derivation import Derivation

Kind = Literal["minimum", "maximum", "saddle", "inflection", "undecided", "not stationary"]
Nature = Literal["point", "family", "kink", "unsolved"]


@dataclass(frozen=True)
class Stationary:
    """A point, or all the points that `at` gives as its free symbols range over what the `conditions` allow.

    At a "kink" the function has no derivative or may have none. An "unsolved" entry stands for the solutions of its
    conditions, of which there may be any number.
    """

    at: Mapping[str, Any]
    kind: Kind
    derivation: Derivation
    nature: Nature = "point"
    conditions: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Search(Sequence[Stationary]):
    """The stationary points found. It is empty only if there is provably none, under the stated assumptions."""

    points: tuple[Stationary, ...]
    derivation: Derivation

    @property
    def complete(self) -> bool:
        return all(point.nature != "unsolved" for point in self.points)

    def __getitem__(self, position: Any) -> Any:
        return self.points[position]

    def __len__(self) -> int:
        return len(self.points)

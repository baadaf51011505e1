"""Decide which of a loss's symbols is the target, and which the features."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from derive.analysis.row_structure import find_structure
from derive.binding.signature import signature
from derive.errors import DeriveError
from derive.formula.nodes import Named, Range, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free


@dataclass(frozen=True)
class Roles:
    """The symbols with a value for each row. `bound` are those that the user supplies by name."""

    rows: Range
    target: Symbol
    features: Symbol | None
    bound: tuple[Symbol, ...]

    @property
    def inputs(self) -> tuple[Symbol, ...]:
        return (self.features, *self.bound) if self.features else self.bound

    def as_data(self, arrays: Mapping[Symbol, Any]) -> dict[str, Any]:
        """Key the per-row arrays by name, and transpose those whose samples are columns in the loss."""
        return {symbol.name: array if symbol.axes[0] == self.rows else array.T for symbol, array in arrays.items()}


def find_roles(objective: Objective, bound: Collection[str], constants: Collection[str], target: str | None) -> Roles:
    """Assign the per-row symbols that are not bound or constant: one target, and at most one for features."""
    data = {name: symbol for name, symbol in signature(objective).required.items() if name not in constants}
    rows = _rows(objective, data.values())
    per_row = {name: symbol for name, symbol in data.items() if rows in symbol.axes}
    for name in (*bound, *filter(None, [target])):
        if name not in per_row:
            raise DeriveError(f"the loss has no symbol {name} with a value for each row; it has {', '.join(per_row)}")
    defaults = {symbol for symbol, _ in objective.defaults}
    left = [s for name, s in per_row.items() if name == target or (name not in bound and s not in defaults)]
    if not left:
        raise DeriveError(f"every one of {', '.join(per_row)} is bound, and one must be left for the target")
    targets = [per_row[target]] if target else _likeliest_targets(objective, left)
    if len(left) > 2 or len(targets) > 1:
        raise DeriveError(
            f"the loss has a value for each row in {', '.join(symbol.name for symbol in left)}; bind columns to them, "
            f"as in --bind {left[0].name}=COLUMN, until only the target and the features are left"
        )
    features = next((symbol for symbol in left if symbol != targets[0]), None)
    return Roles(rows, targets[0], features, tuple(per_row[name] for name in bound))


def hatted(objective: Objective, target: Symbol) -> Named | None:
    """The definition of ŷ for the target y, or else the only hatted name of the target's shape."""
    hats = _hats(objective)
    found = [hat for hat in hats if hat.name == f"{target.name}_hat"] or [h for h in hats if h.shape == target.shape]
    return found[0] if len(found) == 1 else None


def _hats(objective: Objective) -> list[Named]:
    return [each for each in objective.definitions if isinstance(each, Named) and each.name.endswith("_hat")]


def _rows(objective: Objective, data: Collection[Symbol]) -> Range:
    """Return the axis of the samples: the one that most data share and no parameter has."""
    widths = {axis for parameter in objective.parameters for axis in parameter.axes}
    counts = Counter(axis for symbol in data for axis in symbol.axes if axis not in widths)
    if not counts:
        raise DeriveError(r"the loss has no data with a value for each row, such as y_j under \sum_{j=1}^M")
    return counts.most_common(1)[0][0]


def _likeliest_targets(objective: Objective, symbols: list[Symbol]) -> list[Symbol]:
    """Narrow the candidates by each clue in turn, unless it leaves none. The letters y and x count last."""
    hats, structure = _hats(objective), find_structure(objective)
    clues: tuple[Callable[[Symbol], bool], ...] = (
        lambda symbol: any(hat.name == f"{symbol.name}_hat" for hat in hats),
        lambda symbol: not any(symbol.name in free(hat) for hat in hats),
        lambda symbol: structure is None or symbol != structure.features,
        lambda symbol: len(symbol.axes) == 1,
        lambda symbol: symbol.name.lower() == "y",
        lambda symbol: symbol.name.lower() != "x",
    )
    for clue in clues:
        symbols = list(filter(clue, symbols)) or symbols
    return symbols

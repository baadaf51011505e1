"""The groups that training saw. The data say nothing about the parameters of any other, so it is refused."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from derive.analysis.summands import summands, written_out
from derive.binding.bind import Binding
from derive.binding.data import first_false, place
from derive.binding.signature import Signature
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import free, root, walk

Groups = Mapping[str, Sequence[int]]  # for a label, the values that have fitted parameters


def groups_seen(binding: Binding, weights: Any = None, earlier: Groups | None = None) -> Groups:
    """Return the values of each label that selects a parameter which only the rows of its group determine.

    A penalty or a prior determines the parameters of the other groups too, so then any value in the range will do.
    A row of weight 0 does not count. `earlier` holds the groups of the fit that this one goes on from.
    """
    if not binding.signature.labels:
        return {}
    selected, shared = _parameters_by_label(binding.signature)
    zeros = {name for name, value in binding.values.items() if np.ndim(value) == 0 and value == 0}
    active = [term for term in shared if zeros.isdisjoint(free(term))]
    determined = {entry.base for entry in walk(*active) if isinstance(entry, n.Entry) and _has_free_index(entry)}
    groups = {}
    for name, parameters in selected.items():
        if (origin := binding.origins.get(name)) is not None and (open_ := parameters - determined):
            peers = [peer for peer, own in selected.items() if open_ <= own and peer in binding.values]
            peers = [peer for peer in peers if binding.signature.labels[peer] == binding.signature.labels[name]]
            seen = {int(position) + origin for peer in peers for position in _distinct(binding.values[peer], weights)}
            groups[name] = tuple(sorted(seen.union((earlier or {}).get(name, ()))))
    return groups


def check_seen(groups: Groups, data: Mapping[str, Any]) -> None:
    """Raise at the first label of a group that training did not see."""
    for name in groups.keys() & data.keys():
        labels = np.asarray(data[name])
        if (position := first_false(np.isin(labels, groups[name]))) is not None:
            raise DeriveError(
                f"{name} is {labels[position]:.15g}{place(position)}, a group that no training row had, "
                "so nothing is known of its parameters"
            )


def _distinct(labels: Any, weights: Any) -> Any:
    is_weighted = weights is not None and labels.shape[:1] == np.shape(weights)[:1]
    return np.asarray(np.unique(labels[np.ravel(weights) != 0] if is_weighted else labels))


def _has_free_index(entry: n.Entry) -> bool:
    return all(index is None or free(index) for index in entry.indices)


@lru_cache(maxsize=128)
def _parameters_by_label(asked: Signature) -> tuple[dict[str, set[Formula]], list[Formula]]:
    """Return the parameters whose entries each label selects, and the terms of the loss that hold no label."""
    body, parameters = written_out(asked.objective.body), asked.objective.parameters
    parts = list(walk(body))
    entries = [part for part in parts if isinstance(part, n.Entry) and part.base in parameters]
    selected: dict[str, set[Formula]] = {}
    for name in asked.labels:
        sides = [(part.left, part.right) for part in parts if isinstance(part, n.Delta | n.Compare)]
        matched = {side for pair in sides if asked.known[name] in map(root, pair) for side in pair}
        indices = {name, *(side.name for side in matched if isinstance(side, Symbol))}
        selected[name] = {
            entry.base for entry in entries if any(index and indices & free(index).keys() for index in entry.indices)
        }

    terms = (term.formula for term in summands(body, asked.objective.varies))
    return selected, [term for term in terms if asked.labels.keys().isdisjoint(free(term))]

"""Turn a saved model of format version 1, which holds its loss only as LaTeX, into one of version 2."""

from collections.abc import Iterator
from typing import Any

from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.objective import Objective
from derive.formula.tree import root, walk
from derive.latex.version_1 import read_version_1
from derive.training.model.design import design_of
from derive.training.model.scores import missing_intercepts
from derive.training.model.stored import store_formulas
from derive.training.signature import signature
from derive.training.trainer import evaluate


def from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """Return the version 2 record. Version 1 did not note the groups that training saw, so none is refused."""
    if not isinstance(record.get("intercept"), bool):
        raise DeriveError('"intercept" is missing or of the wrong type')
    written, target = read_version_1(record["loss"]), record["target"]
    bound = [name for name in record["columns"] if name not in (target, record["features"])]
    has_intercept = record["intercept"] and bool(missing_intercepts(written))  # version 1 added none to a product
    design = design_of(written, bound, record["constants"], target, has_intercept, record["maximize"])
    if record["features"] != (design.roles.features and design.roles.features.name):
        raise DeriveError('"columns" does not match the symbols of the loss')

    labels, from_zero = signature(design.objective).labels, set(_labels_from_zero(design.objective))
    origins, codes = {name: 0 if name in from_zero else None for name in labels}, record["codes"]
    if codes and target in labels.keys() - from_zero and all(isinstance(code, int | float) for code in codes):
        first = int(evaluate(written, labels[target].first, {}, record["constants"]))
        origins[target], codes = 0, [code - first for code in codes]
    added = {"version": 2, "codes": codes, "labels_from": origins, "groups": {}, "unidentified": {}}
    added["formulas"] = store_formulas(design, None)
    return {name: value for name, value in record.items() if name != "intercept"} | added


def _labels_from_zero(objective: Objective) -> Iterator[str]:
    """Yield the data that version 1 counted from 0: an index, or what has a stated range and is equated with an index.

    It took all other labels as plain numbers.
    """
    facts = [fact for fact in objective.facts if isinstance(fact, n.Member) and isinstance(fact.values, n.Range)]
    ranged, parts = {root(fact.subject) for fact in facts}, list(walk(objective.body, *objective.definitions))
    indices = {part.index for part in parts if isinstance(part, n.Binder)}
    for part in parts:
        used = set()
        match part:
            case n.Entry(_, own):
                used = {root(index) for index in own if index}
            case n.Delta(left, right) | n.Compare("=" | "!=", left, right):
                used = ranged & {root(one) for one, other in ((left, right), (right, left)) if other in indices}
        yield from (symbol.name for symbol in used if isinstance(symbol, n.Symbol))

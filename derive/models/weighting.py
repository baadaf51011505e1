"""Sample weights: a row of weight 2 counts as two such rows, in every sum and in the number of rows."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from derive.analysis.summands import written_out
from derive.binding.data import as_numbers, check_finite, first_false, place
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Range, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free, rebuild, transform
from derive.models.scores import unused


def weighed(objective: Objective, rows: Range, sample_weight: Any, count: int) -> tuple[Objective, dict[str, Any]]:
    """Return the loss with a weight on each of `count` rows, and its new data: the weights and their total."""
    weights = as_numbers("sample_weight", sample_weight, 1)
    check_finite("sample_weight", weights)
    if len(weights) != count:
        raise DeriveError(f"sample_weight has {len(weights)} entries for {count} rows")
    if (position := first_false(weights >= 0)) is not None:
        raise DeriveError(f"sample_weight is negative{place(position)}")
    if not (total := float(weights.sum())):
        raise DeriveError("every sample weight is zero")
    rewritten, *symbols = _with_weights(objective, rows)
    return rewritten, dict(zip((symbol.name for symbol in symbols), (weights, total), strict=True))


def recounted(formula: Formula, rows: Range, count: Formula) -> Formula:
    """Return the formula with `count` where the number of rows stands as a value, as in 1/M."""
    if isinstance(formula, n.Binder):
        return replace(formula, body=recounted(formula.body, rows, count))
    if isinstance(formula, Symbol) and formula == rows.last:
        return count
    return rebuild(formula, lambda part: recounted(part, rows, count))


@lru_cache(maxsize=128)
def _with_weights(objective: Objective, rows: Range) -> tuple[Objective, Symbol, Symbol]:
    weights, total = unused(objective, "s", (rows,)), unused(objective, "S")

    def weigh(part: Formula) -> Formula:
        match part:
            case n.Sum(body, index, axis) if axis == rows:
                return replace(part, body=n.Entry(weights, (index,)) * body)
            case n.Product(body, index, axis) if axis == rows:
                return replace(part, body=body ** n.Entry(weights, (index,)))
            case n.Binder(range=axis) if axis == rows or free(axis.last).keys() & free(rows.last).keys():
                raise DeriveError("sample weights need a loss that reads its rows only in sums over all of them")
        return part

    body = recounted(transform(written_out(objective.body), weigh), rows, total)
    facts = (*objective.facts, n.Compare(">=", weights, n.ZERO), n.Compare(">", total, n.ZERO))
    return replace(objective, body=body, facts=facts), weights, total

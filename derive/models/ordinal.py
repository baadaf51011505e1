"""The order of the classes, for a loss that is not the same under every order."""

from typing import Any

import numpy as np

from derive.analysis.summands import written_out
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import children, root, walk
from derive.models.design import Design


def declared_order(y: Any) -> list[Any] | None:
    """Return the categories of an ordered pandas categorical, a Polars Enum or an ordered Arrow dictionary."""
    is_frame = hasattr(type(y), "columns")
    dtype: Any = next(iter(getattr(y, "dtypes", ())), None) if is_frame else getattr(y, "dtype", None)
    if getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum":
        return list(np.asarray(dtype.categories).tolist())
    if hasattr(type(y), "column_names") and y.num_columns == 1:
        y = y.column(0)
    if getattr(getattr(y, "type", None), "ordered", False):
        return list((y.combine_chunks() if hasattr(y, "chunks") else y).dictionary.to_pylist())
    return None


def is_ordinal(design: Design) -> bool:
    """Return whether the loss takes a class as a number, as in yⱼ ≤ k, θₖ₋₁ or yⱼ = 2, and not only as a name."""
    body, target = written_out(design.written.body), design.roles.target
    indices: set[Formula] = {part.index for part in walk(body) if isinstance(part, n.Binder)}
    matches = (set(map(root, children(part))) for part in walk(body) if _is_match(part))
    classes = {target, *(index for sides in matches if target in sides for index in sides & indices)}

    def counts(part: Formula) -> bool:
        match part:
            case _ if root(part) in classes:
                return True
            case n.Entry(base, own):
                return counts(base) or any(counts(index) for index in own if index and root(index) not in classes)
            case n.Binder(inner, _, axis, where):
                return any(map(counts, filter(None, (inner, where, axis.first, axis.last))))
        is_name = _is_match(part) and all(side in indices or isinstance(side, n.Entry) for side in children(part))
        return not is_name and any(map(counts, children(part)))

    return counts(body)


def _is_match(part: Formula) -> bool:
    return isinstance(part, n.Delta) or (isinstance(part, n.Compare) and part.relation in ("=", "!="))

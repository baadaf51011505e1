"""The axes of SymPy's `IndexedBase`s: the lowest and highest subscript of each, from its shape and from its use."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import sympy as sp

from derive.errors import DeriveError
from derive.formula.symbolic.scalars import Expr

Span = tuple[Expr, Expr]


def implied_axes(expr: Expr) -> dict[Expr, list[Span]]:
    uses: dict[Expr, list[list[Span | None]]] = defaultdict(list)
    for base, spans in _uses(expr, {}):
        uses[base].append(spans)
    axes = {}
    for base, subscripts in uses.items():
        shape = base.shape or [None] * len(subscripts[0])
        if any(len(spans) != len(shape) for spans in subscripts):
            raise DeriveError(f"{base} is used with different numbers of indices")
        along = zip(shape, *subscripts, strict=True)
        axes[base] = [_axis(base, size, [span for span in spans if span]) for size, *spans in along]
    return axes


def limits_of(expr: Expr) -> list[tuple[Expr, Expr, Expr]]:
    """Return the variable and the two ends of each limit of a sum, product or integral, outermost first."""
    if any(len(limit) != 3 for limit in expr.limits):
        raise DeriveError(f"{expr} needs a lower and an upper limit")
    return [tuple(limit) for limit in reversed(expr.limits)]


def _uses(expr: Expr, ranges: Mapping[Expr, Span]) -> Iterator[tuple[Expr, list[Span | None]]]:
    if isinstance(expr, sp.Sum | sp.Product):
        for index, first, last in limits_of(expr):
            low, high = _span(first, ranges), _span(last, ranges)
            ranges = {**ranges, index: (low[0] if low else first, high[1] if high else last)}
    if isinstance(expr, sp.Indexed):
        known = [index.free_symbols <= ranges.keys() or index.has(*ranges) for index in expr.indices]
        yield expr.base, [_span(i, ranges) if k else None for i, k in zip(expr.indices, known, strict=True)]
    for part in expr.args:
        yield from _uses(part, ranges)


def _span(index: Expr, ranges: Mapping[Expr, Span]) -> Span | None:
    """Return the least and greatest value of a subscript that is linear in the running indices."""
    if index.has(sp.Indexed):
        return None
    low = high = index
    for symbol in index.free_symbols & ranges.keys():
        slope = index.diff(symbol)
        if not slope.is_Number:
            return None
        first, last = ranges[symbol] if slope > 0 else reversed(ranges[symbol])
        low, high = low.subs(symbol, first), high.subs(symbol, last)
    return low, high


def _axis(base: Expr, size: Expr | None, spans: list[Span]) -> Span:
    """An axis starts at 0 if subscript 0 is used, or if it has a stated size that no subscript reaches; else at 1."""
    lows, highs = [low for low, _ in spans if low.is_Number], [high for _, high in spans]
    if any(low < 0 for low in lows):
        raise DeriveError(f"{base} is used with a negative subscript")
    if size is not None:
        first = sp.S.One if size in highs and 0 not in lows else sp.S.Zero
        if any((high - first - size).is_nonnegative for high in highs):
            raise DeriveError(f"a subscript of {base} runs past its stated size {size}")
        return first, first + size - 1
    highs = [high for high in highs if not high.is_Number] or highs
    if not highs or not all((high - highs[0]).is_Number for high in highs):
        raise DeriveError(f"the size of {base} does not follow from its use: give its IndexedBase a shape")
    return sp.S.Zero if 0 in lows else sp.S.One, max(highs, key=lambda high: high - highs[0])

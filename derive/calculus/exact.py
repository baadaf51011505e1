"""Exact values at a point, for formulas whose arrays have known sizes.

A point gives a formula for each name: a number, or a `Grid` for an array.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial, reduce
from itertools import product
from math import comb, prod
from typing import NamedTuple

import sympy as sp

from derive.algebra.normal import equal
from derive.algebra.tidy import tidy
from derive.analysis.signs import Signs
from derive.calculus.derivation import Step
from derive.errors import DeriveError, LimitError
from derive.formula import nodes as n
from derive.formula.entries import component, written_out
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.shapes import collected, length
from derive.formula.symbolic import Algebra, from_sympy
from derive.formula.symbolic.scalar_algebra import SIGNS
from derive.formula.symbolic.scalars import Expr
from derive.formula.tree import F, children, free, rebuild, reserve, resize, substitute, transform, unfold

Point = Mapping[str, Formula]

MAX_ENTRIES = 400  # of an array or a sum that is written out
_MAX_EXPANDED = 60  # operations in an expression that is expanded or factored
_MAX_DEGREE, _MAX_TERMS = 60, 5000  # of a polynomial that is expanded or factored
_DIGITS = 60


def as_formula(value: object) -> Formula:
    """Convert a Python or SymPy number or matrix, or a list of numbers or of rows, to a formula."""
    if isinstance(value, list | tuple):
        rows = (row if isinstance(row, list | tuple) else [row] for row in value)
        return n.Grid(tuple(tuple(map(as_formula, row)) for row in rows))
    return value if isinstance(value, Formula) else from_sympy(value)


def places(shape: n.Shape) -> list[tuple[Formula, ...]] | None:
    """The indices of each entry, in C order; None if a size is not a number."""
    spans = []
    for axis in shape:
        first, last = tidy(axis.first), tidy(axis.last)
        if not (isinstance(first, n.Number) and isinstance(last, n.Number)):
            return None
        spans.append(range(int(first.value), int(last.value) + 1))
    if prod(max(0, span.stop - span.start) for span in spans) > MAX_ENTRIES:
        raise LimitError(f"more than {MAX_ENTRIES} entries would have to be written out")
    return [tuple(map(n.lift, place)) for place in product(*spans)]


def cells(array: Formula) -> list[Formula]:
    """Each entry of an array of known size; a scalar is its only entry."""
    if isinstance(array, n.Grid) and not any(cell.shape for cell in children(array)):
        return list(children(array))
    return [component(array, place) for place in places(array.shape) or ()]


def shaped(entries: Iterable[Formula], shape: n.Shape) -> Formula:
    """The scalar, vector or matrix with these entries."""
    flat, width = tuple(entries), len(places(shape[1:]) or ())
    return n.Grid(tuple(flat[k : k + width] for k in range(0, len(flat), width))) if shape else flat[0]


def spelled_out(formula: Formula) -> Formula:
    """Expand a scalar: unfold its definitions, and write out every sum, product and matrix of known size."""
    if (opened := written_out(unfold(formula))) is not formula:
        return spelled_out(opened)
    match formula:
        case n.Binder() if (listed := _unrolled(formula)) is not None:
            return listed
        case n.Add(terms) if None not in (picks := list(map(_picked, terms))):
            return spelled_out(n.add(pick for pick in picks if pick and pick is not n.ZERO))
        case n.Det(matrix) if places(matrix.shape):
            return _determinant(matrix)
        case n.Entry(n.Inverse(matrix), (Formula() as row, Formula() as column)):
            rows = places(matrix.shape[:1]) or []
            if (row,) in rows and (column,) in rows:
                return _determinant(matrix, (rows.index((column,)), rows.index((row,)))) / _determinant(matrix)
        case n.Entry(base, indices):
            return n.Entry(base, tuple(index and tidy(spelled_out(index)) for index in indices))
    return formula if formula.shape or isinstance(formula, n.Function) else rebuild(formula, spelled_out)


def _unrolled(binder: n.Binder) -> Formula | None:
    """Write out a sum, product or extremum term by term. Return None if its index values are not known."""
    points = [{binder.index.name: value} for (value,) in places((binder.range,)) or ()]
    terms = []
    for point in points:
        counts = Algebra().write(spelled_out(substitute(binder.where, point))) if binder.where else sp.true
        if counts is sp.true:
            terms.append(spelled_out(substitute(binder.body, point)))
        elif counts is not sp.false:
            return None
    match binder:
        case n.Sum() if points:
            return n.add(terms)
        case n.Product() if points:
            return n.multiply(terms)
        case n.Maximum() | n.Minimum() if terms:
            return reduce(partial(n.call, "max" if isinstance(binder, n.Maximum) else "min"), terms)
    return None


def _picked(term: Formula) -> Formula | None:
    """Evaluate a term such as δ₁₂ a, by which a grid's cell is selected. Return None for any other term."""
    match term:
        case n.Mul((n.Delta(n.Number(left), n.Number(right)), *rest)):
            return n.multiply(rest) if left == right else n.ZERO
    return None


def _determinant(matrix: Formula, cofactor: tuple[int, int] | None = None) -> Formula:
    algebra, size = Algebra(), len(places(matrix.shape[:1]) or ())
    written = sp.Matrix(size, size, [algebra.write(spelled_out(cell)) for cell in cells(matrix)])
    if size > 4 and written.free_symbols:
        raise LimitError("the determinant of a matrix of symbols is written out only up to 4 × 4")
    return algebra.read(written.cofactor(*cofactor) if cofactor else written.det())


def fitted(objective: Objective, at: Point) -> tuple[Objective, dict[str, Formula]]:
    """Return the objective at the sizes that the point implies, and those sizes."""
    symbols = {**objective.data, **{parameter.name: parameter for parameter in objective.parameters}}
    sizes: dict[str, Formula] = {}
    for name, value in at.items():
        if name not in symbols:
            raise DeriveError(f"{objective.name} has no symbol {name}; it has {', '.join(symbols)}")
        for axis, given in zip(symbols[name].shape, value.shape, strict=False):
            if len(unknown := free(length(axis))) == 1:
                (size,) = unknown.values()
                sizes.setdefault(size.name, collected(size - length(axis) + length(given)))
    sizes = {name: size for name, size in sizes.items() if isinstance(size, n.Number)}
    for name, value in at.items():
        if _lengths(sized(symbols[name], sizes)) != _lengths(value):
            raise DeriveError(f"the value given for {name} does not have the shape of {name}")
    parameters = tuple(sized(parameter, sizes) for parameter in objective.parameters)
    facts = tuple(sized(fact, sizes) for fact in objective.facts)
    return replace(objective, parameters=parameters, body=sized(objective.body, sizes), facts=facts), sizes


def _lengths(array: Formula) -> list[Formula]:
    return [tidy(length(axis)) for axis in array.shape]


def sized(formula: F, sizes: Point) -> F:
    def at_sizes(axis: n.Range) -> n.Range:
        return n.Range(*(collected(substitute(end, sizes)) for end in (axis.first, axis.last)))

    return substitute(resize(formula, at_sizes), sizes) if sizes else formula  # type: ignore[return-value]


def where(formula: Formula, at: Point) -> Formula:
    """The formula, marked as evaluated at the point."""
    symbols = tuple(free(formula)[name] for name in at if name in free(formula))
    return n.At(formula, symbols, tuple(at[symbol.name] for symbol in symbols)) if symbols else formula


def put_in(scalar: Formula, at: Point) -> Formula:
    """Expand the scalar with `spelled_out`, and substitute the point's values."""
    values: dict[Formula, Formula] = {}
    for name, symbol in free(scalar).items():
        if name in at and symbol.shape:
            values.update(zip(cells(symbol), cells(at[name]), strict=True))
    return spelled_out(substitute(transform(spelled_out(scalar), lambda part: values.get(part, part)), at))


def at_point(formula: Formula, at: Point) -> tuple[Step, ...]:
    """Return the steps that evaluate a derivative-free formula exactly. Its sizes must be set by `fitted`."""
    if len(formula.shape) > 2 or places(formula.shape) is None:
        return (Step("Substitute", substitute(formula, at)),)
    exact, entries = Exact(), [put_in(cell, at) for cell in cells(formula)]
    values = [exact.write(entry) for entry in entries]
    if not all(map(is_real, values)):
        raise DeriveError("the formula has no real value at this point")
    simplified = (exact.read(neat(value)) for value in values)
    return Step("Substitute", shaped(entries, formula.shape)), Step("Simplify", shaped(simplified, formula.shape))


def is_real(value: Expr) -> bool:
    """Return False for an infinite, undefined or complex value."""
    return not value.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I) and value.is_extended_real is not False


def is_huge(value: Expr) -> bool:
    """Whether expanding or factoring it could take long."""
    degree = _degree(value)
    return degree > _MAX_DEGREE or comb(degree + len(value.free_symbols), degree) > _MAX_TERMS


def _degree(value: Expr) -> int:
    if value.is_Pow and value.exp.is_Rational:
        return _degree(value.base) * int(abs(value.exp.p))
    inner = list(map(_degree, value.args))
    return sum(inner) if value.is_Mul else max(inner, default=int(not value.is_Number))


def inserted(value: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Substitute the values. With an integer k among them tan becomes sin/cos, as SymPy has tan(πk + 3π/4) = 1."""
    if any(symbol.is_integer for own in values.values() for symbol in own.free_symbols):
        value = value.replace(sp.tan, lambda z: sp.sin(z) / sp.cos(z)).replace(sp.cot, lambda z: sp.cos(z) / sp.sin(z))
    return value.xreplace(values)


def factored(value: Expr) -> Expr:
    return value if is_huge(value) else sp.factor(_multiplied_out(value))


@lru_cache(maxsize=256)
def _multiplied_out(value: Expr) -> Expr:
    """Expand a polynomial over the rationals in a polynomial ring, which is far faster than `sympy.expand`."""
    if value.is_Add and value.free_symbols:
        with suppress(ValueError):
            return sp.ring(list(sp.ordered(value.free_symbols)), sp.QQ)[0].from_expr(value).as_expr()
    return value


def neat(value: Expr) -> Expr:
    """Return the shortest of the value as it is, expanded and factored, unless it is too large to try."""
    if value.is_Atom or value.count_ops() > _MAX_EXPANDED or is_huge(value):
        return value
    forms = [sp.factor(value)] if value.free_symbols else []
    return min([sp.expand(value), *forms, value], key=sp.count_ops)


class Root(NamedTuple):
    value: Expr
    equation: Expr
    digits: Expr


class Exact(Algebra):
    """SymPy values with proved signs. An algebraic number without radicals gets a letter, kept in `roots`."""

    def __init__(self, facts: Iterable[Formula] = (), taken: Iterable[str] = ()) -> None:
        self.facts, self.taken = tuple(facts), set(taken)
        self.roots: dict[Expr, Root] = {}
        self._known: dict[tuple[Formula, ...], Signs] = {}  # by the conditions beside the facts
        super().__init__(self.facts)

    def root(self, poly: Expr, value: Expr) -> Expr:
        """Return a symbol for a real root of an irreducible polynomial. SymPy is far faster with it than a CRootOf."""
        for symbol, known in self.roots.items():
            if known.value == value:
                return symbol
        symbol = self.write(reserve(self.taken, "rsqp"))
        self.roots[symbol] = Root(value, poly(symbol), value.evalf(_DIGITS))
        return symbol

    def reduced(self, value: Expr) -> Expr:
        """Simplify the value. A polynomial in algebraic numbers is reduced modulo their minimal polynomials."""
        symbols = sorted(value.free_symbols & self.roots.keys(), key=str)
        if not symbols or not value.is_polynomial(*symbols):
            return neat(value)
        return sp.reduced(_multiplied_out(value), [self.roots[symbol].equation for symbol in symbols], *symbols)[1]

    def digits(self, value: Expr, count: int = _DIGITS) -> Expr:
        return value.xreplace({symbol: root.digits.evalf(count) for symbol, root in self.roots.items()}).evalf(count)

    def sign(self, value: Expr, *conditions: Formula) -> int | None:
        """Return the sign (1, -1 or 0) that the value has under the facts and conditions, or None if unknown."""
        if value.is_Rational:
            return int(sp.sign(value))
        if value.free_symbols <= self.roots.keys():
            rough, fine = self.digits(value, _DIGITS // 2), self.digits(value)
            if all(own.is_Float for own in (rough, fine)) and abs(rough - fine) < abs(fine) / 1000:
                return int(sp.sign(fine))
        value = self.reduced(value)
        if value == 0 or not is_real(value):
            return 0 if value == 0 else None
        if self.holds(value, ">", *conditions):
            return 1
        if self.holds(value, "<", *conditions):
            return -1
        return 0 if equal(self.read(value), n.ZERO, self.facts) else None

    def sign_of(self, formula: Formula) -> int | None:
        return self.sign(self.write(formula))

    def holds(self, value: Expr, relation: n.Relation, *conditions: Formula) -> bool:
        """Whether the value is proved to stand in this relation to 0."""
        if relation in SIGNS and getattr(value, f"is_{SIGNS[relation]}"):
            return True
        if conditions not in self._known:
            self._known[conditions] = Signs((*self.facts, *conditions))
        return self._known[conditions].is_always(self.read(value), relation)


def distinct(start: Formula, steps: list[Step]) -> tuple[Step, ...]:
    """The steps that change something."""
    before = [start, *(step.formula for step in steps)]
    return tuple(step for step, last in zip(steps, before, strict=False) if step.formula != last)

"""A loss of linear scores with its data bound: a `Problem` that can also choose its own solver."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from derive.analysis.row_structure import Structure, find_structure
from derive.arrays import Array, Layout, Vector
from derive.binding.bind import Binding, Sizes
from derive.binding.data import as_dense, is_lazy
from derive.binding.signature import Signature
from derive.codegen.calculator import calculator, computed, inputs
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.optimize.fit import Fit, Run
from derive.optimize.linear import solver_choice
from derive.optimize.linear.asymptotes import is_classification
from derive.optimize.linear.blocks import Block, Rows, rows_of
from derive.optimize.linear.epochs import Online, Quadratic
from derive.optimize.linear.penalty import Penalty
from derive.optimize.linear.rowloss import DerivedLoss, RowFormula, localised
from derive.optimize.linear.rowsum import Embedding, RowSum, row_sum
from derive.optimize.lowered_problem import check_hessian_size, is_convex
from derive.optimize.problem import Point, Problem

LARGE = 2**21  # entries of X from which Numba is used
_LONG = 100_000  # rows of online descent after which Numba repays its start


@lru_cache(maxsize=256)
def _visits(formula: RowFormula) -> Counter[str]:
    """Return the counter of rows visited under this loss. It spans fits, since `partial_fit` makes many short ones."""
    return Counter()


class LinearProblem:
    def __init__(self, binding: Binding, total: RowSum, loss: DerivedLoss, whole: Block | None) -> None:
        self.total, self.loss, self.rows = total, loss, total.data.count
        self._binding, self._whole = binding, whole
        self._origin = total.at(np.zeros(total.embedding.size))
        if not isfinite(self._origin.gradient.sum()):  # as it cannot be if X holds nan or inf
            binding.check_finite()

    def at(self, theta: Vector) -> Point:
        return self.total.at(theta) if np.count_nonzero(theta) else self._origin

    def value(self, theta: Vector) -> float:
        return self.at(theta).value

    def value_and_gradient(self, theta: Vector) -> tuple[float, Vector]:
        point = self.at(theta)
        return point.value, self.total.penalty.with_l1(point)

    def hessian(self, theta: Vector) -> Array:
        check_hessian_size(theta.size)
        return self.total.hessian(theta)

    def for_many_epochs(self) -> Problem:
        """The same function, in the form that is quickest to evaluate many times."""
        size, total = self.total.embedding.size, self.total
        if total.is_quadratic and total.penalty.l1 is None and total.data.is_dense and size <= min(self.rows, 1000):
            return Quadratic(total, self._origin)
        return self

    def sweep(self, theta: Vector, rate: float, order: Array | None) -> Vector:
        """One epoch of online descent, over the rows in this order or in their own."""
        visited = _visits(self.loss.formula)
        visited["rows"] += self.rows
        loss = DerivedLoss(self.loss.formula, self.loss.constants, self.loss.is_large or visited["rows"] > _LONG)
        online = Online(loss, self.total.embedding, self.total.penalty, self.rows, rate)
        if self._whole is not None:
            return online.through(self._whole, theta, order)
        if order is not None:
            raise DeriveError("the rows of a Dask array cannot be shuffled at each epoch; shuffle them once beforehand")
        return self.total.data.fold(online.through, theta)

    def solve(self, start: Vector, run: Run) -> Fit | None:
        """Minimise with a specialised solver. Return None if none applies to this loss."""
        with self.total.data.exclusive():
            return solver_choice.solve(self.total, self.loss, self.at(start), lambda: self.is_convex, run)

    def has_separable_form(self) -> bool:
        """Return whether this loss can lack a minimum only because the classes are separable."""
        return is_classification(self.total) and self.is_convex

    @cached_property
    def is_convex(self) -> bool:
        """Whether the loss is proved convex, from the stated assumptions or with the bounds observed in the data."""
        objective = self._binding.signature.objective
        if is_convex(objective):
            return True
        return is_convex(replace(objective, facts=(*objective.facts, *_observed(self._binding))))


def recognise(binding: Binding) -> LinearProblem | None:
    """Return the loss as a `LinearProblem`, or None if it lacks that structure."""
    asked, layout = binding.signature, binding.layout
    plan = _plan(asked, binding.sizes, tuple(layout.shapes.items()))
    if plan is None:
        return None
    structure, formula = plan.structure, plan.formula
    dense = {**binding.values, **{name: as_dense(name, binding.values[name]) for name in plan.gathered}}
    derived = {name: computed(part, dense, asked.conventions) for name, part in plan.derived.items()}
    values, dense = {**binding.values, **derived}, dense | derived
    features = values[structure.features.name]
    data, whole = _rows(features.T if structure.is_transposed else features, [values[c.name] for c in formula.columns])
    loss = DerivedLoss(formula, tuple(dense[symbol.name] for symbol in formula.constants), data.entries >= LARGE)
    penalty = Penalty(asked, structure.penalty, dense, layout)
    return LinearProblem(binding, row_sum(loss, data, plan.embedding, penalty), loss, whole)


def _rows(features: Any, columns: list[Any]) -> tuple[Rows, Block | None]:
    """Return the rows in blocks and, unless they are a Dask array, also as one block."""
    if is_lazy(features):
        from derive.optimize.linear.cluster import DaskRows

        return DaskRows(features, columns), None
    if getattr(features, "format", "csr") not in ("csr", "csc"):
        features = features.tocsr()
    whole = Block(features, tuple(np.ascontiguousarray(as_dense("a column", column)) for column in columns))
    return rows_of(whole), whole


class _Plan(NamedTuple):
    """The part of a `LinearProblem` that depends only on the loss and its sizes, and so can be cached."""

    structure: Structure
    formula: RowFormula
    derived: Mapping[str, Formula]
    embedding: Embedding
    gathered: tuple[str, ...]  # the arrays that are needed whole, and not only row by row


@lru_cache(maxsize=16)
def _plan(asked: Signature, sizes: Sizes, shapes: tuple[tuple[str, tuple[int, ...]], ...]) -> _Plan | None:
    structure = find_structure(asked.objective)
    found = structure and localised(structure, asked.conventions)
    if not structure or not found:
        return None
    formula, derived = found
    embedding = _embedding(structure, dict(sizes), Layout(dict(shapes)))
    needed = inputs(structure.penalty, *formula.constants, *derived.values())
    gathered = tuple(name for name, symbol in needed.items() if name in asked.known and symbol.axes)
    return _Plan(structure, formula, derived, embedding, gathered) if embedding.is_one_to_one else None


def _embedding(structure: Structure, sizes: dict[str, int], layout: Layout) -> Embedding:
    numbered = sizes | layout.split(np.arange(1.0, layout.size + 1))
    blocks = []
    for part in structure.parts:
        weights, bias = calculator((part.weights, part.bias))(numbered)
        weights = np.atleast_2d(weights)
        blocks.append(np.column_stack([weights, np.broadcast_to(bias, len(weights))]))
    return Embedding(np.concatenate(blocks), layout.size)


def _observed(binding: Binding) -> Iterator[Formula]:
    """Yield the inequalities against 0 and 1 that the scalar and vector data satisfy."""
    for name, symbol in binding.signature.objective.data.items():
        if len(symbol.axes) < 2 and name not in binding.signature.labels:
            low, high = float(binding.values[name].min()), float(binding.values[name].max())
            for bound in (0, 1):
                if low >= bound:
                    yield n.Compare(">" if low > bound else ">=", symbol, n.lift(bound))
                if high <= bound:
                    yield n.Compare("<" if high < bound else "<=", symbol, n.lift(bound))

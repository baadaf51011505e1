"""A recognised loss with its data bound: a `Problem` that can also pick its own solver."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.training.binding import Binding
from derive.training.calculator import calculator, inputs
from derive.training.data import as_dense, is_lazy
from derive.training.fit import Fit, Run
from derive.training.general import check_hessian_size
from derive.training.linear import solvers
from derive.training.linear.blocks import Block, Rows, rows_of
from derive.training.linear.epochs import Online, Quadratic
from derive.training.linear.penalty import Penalty
from derive.training.linear.rowloss import DerivedLoss, localised
from derive.training.linear.rowsum import Embedding, RowSum
from derive.training.linear.search import Point
from derive.training.linear.structure import Structure, find_structure
from derive.training.problem import Array, Layout, Problem, Vector
from derive.training.signature import signature

T = TypeVar("T")
Pairs = tuple[tuple[str, T], ...]

LARGE = 2**21  # entries of X from which Numba is used
_LONG = 100_000  # rows of online descent after which Numba repays its start


class LinearProblem:
    def __init__(self, binding: Binding, total: RowSum, loss: DerivedLoss, whole: Block | None) -> None:
        self.total, self.loss, self.rows = total, loss, total.rows
        self._binding, self._whole, self._visited = binding, whole, 0
        self._origin = total.at(np.zeros(total.embedding.size))
        if not np.isfinite(self._origin.gradient).all():  # as it must be if X holds nan or inf
            binding.check_finite()

    def at(self, theta: Vector) -> Point:
        return self.total.at(theta) if theta.any() else self._origin

    def value(self, theta: Vector) -> float:
        return self.at(theta).value

    def value_and_gradient(self, theta: Vector) -> tuple[float, Vector]:
        _, value, gradient = self.at(theta)
        return value, self.total.penalty.with_l1(theta, gradient.copy())

    def hessian(self, theta: Vector) -> Vector:
        check_hessian_size(theta.size)
        return self.total.hessian(theta)

    def for_many_epochs(self) -> Problem:
        """The same function, in the form that is quickest to evaluate many times."""
        size, total = self.total.embedding.size, self.total
        if total.is_quadratic and total.penalty.l1 is None and total.is_dense and size <= min(self.rows, 1000):
            return Quadratic(total, self._origin)
        return self

    def sweep(self, theta: Vector, rate: float, order: Array | None) -> Vector:
        """One epoch of online descent, over the rows in this order or in their own."""
        self._visited += self.rows
        loss = replace(self.loss, is_large=self.loss.is_large or self._visited > _LONG)
        online = Online(loss, self.total.embedding, self.total.penalty, self.rows, rate)
        if self._whole is not None:
            return online.through(self._whole, theta, order)
        if order is not None:
            raise DeriveError("the rows of a Dask array cannot be shuffled at each epoch; shuffle them once beforehand")
        return self.total.data.fold(online.through, theta)

    def solve(self, start: Vector, run: Run) -> Fit | None:
        """None if what is known of the loss picks none of these solvers."""
        with self.total.data.exclusive():
            return solvers.solve(self.total, self.loss, self.at(start), self._is_convex, run)

    def _is_convex(self) -> bool:
        """By the assumptions of the text, or with the signs that the data turn out to have as well."""
        objective = self._binding.signature.objective
        if _is_convex(objective):
            return True
        return _is_convex(replace(objective, facts=(*objective.facts, *_observed(objective, self._binding.values))))


def recognise(objective: Objective, binding: Binding) -> LinearProblem | None:
    """The fast form of the loss, if it has one."""
    structure, conventions = find_structure(objective), binding.signature.conventions
    found = structure and localised(structure, conventions)
    if not structure or not found:
        return None
    (formula, derived), layout, values = found, binding.layout, dict(binding.values)
    sizes = tuple((name, values[name]) for name in binding.signature.sizes if name in values)
    if (embedding := _embedding(structure, sizes, tuple(layout.shapes.items()))) is None:
        return None
    for name, part in derived.items():
        values[name] = calculator((part,), conventions)(_in_memory(part, values))[0]
    features = values[structure.features.name]
    data, whole = _rows(features.T if structure.is_transposed else features, [values[c.name] for c in formula.columns])
    constants = tuple(_in_memory(symbol, values)[symbol.name] for symbol in formula.constants)
    loss = DerivedLoss(formula, constants, data.entries >= LARGE)
    own = _in_memory(structure.penalty, values, *objective.parameters)
    penalty = Penalty(objective, structure.penalty, own, layout)
    is_dense = isinstance(features._meta if is_lazy(features) else features, np.ndarray)
    return LinearProblem(binding, RowSum(loss, data, embedding, penalty, is_dense), loss, whole)


def _rows(features: Any, columns: list[Any]) -> tuple[Rows, Block | None]:
    """The rows, and in memory also one block that holds them all."""
    if is_lazy(features):
        from derive.training.linear.cluster import DaskRows

        return DaskRows(features, columns), None
    if getattr(features, "format", "csr") not in ("csr", "csc"):
        features = features.tocsr()
    whole = Block(features, tuple(np.ascontiguousarray(as_dense("a column", column)) for column in columns))
    return rows_of(whole), whole


@lru_cache(maxsize=8)
def _embedding(structure: Structure, sizes: Pairs[int], shapes: Pairs[tuple[int, ...]]) -> Embedding | None:
    """None if a parameter stands in two places."""
    layout = Layout(dict(shapes))
    numbered = dict(sizes) | layout.split(np.arange(1.0, layout.size + 1))
    blocks = []
    for part in structure.parts:
        weights, bias = calculator((part.weights, part.bias))(numbered)
        blocks.append(np.empty((len(np.atleast_2d(weights)), weights.shape[-1] + 1)))
        blocks[-1][:, :-1], blocks[-1][:, -1] = weights, bias
    embedding = Embedding(np.concatenate(blocks), layout.size)
    return embedding if embedding.is_one_to_one else None


def _in_memory(formula: Formula, values: Mapping[str, Any], *others: Formula) -> dict[str, Any]:
    needed = {name: values[name] for name in inputs(formula, *others) if name in values}
    return {name: as_dense(name, value) if getattr(value, "ndim", 0) else value for name, value in needed.items()}


@lru_cache(maxsize=256)
def _is_convex(objective: Objective) -> bool:
    from derive.calculus.convexity import is_convex

    return is_convex(objective)


def _observed(objective: Objective, values: Mapping[str, Any]) -> Iterator[Formula]:
    """How the constants and the vectors of data compare with 0 and 1."""
    labels = dict(signature(objective).conventions.offsets)
    for name, symbol in objective.data.items():
        if len(symbol.axes) < 2 and name not in labels:
            low, high = float(values[name].min()), float(values[name].max())
            for bound in (0, 1):
                if low >= bound:
                    yield n.Compare(">" if low > bound else ">=", symbol, n.lift(bound))
                if high <= bound:
                    yield n.Compare("<" if high < bound else "<=", symbol, n.lift(bound))

"""Test the facts that a loss states, such as yⱼ ∈ {0, 1} or A ≻ 0, on actual values."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from derive.arrays import Array
from derive.binding.data import as_dense, first_false, place
from derive.codegen.calculator import Conventions, calculator, computed
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import free
from derive.latex.printer import text

TOLERANCE = 1e-8  # relative, for equalities that floating-point data can only meet approximately


def is_close(left: Array, right: Any) -> bool:
    return bool(np.abs(left - right).max() <= TOLERANCE * np.abs(left).max())


def _is_symmetric(matrix: Array) -> bool:
    return is_close(matrix, matrix.mT)


def _lowest(matrix: Array) -> Any:
    """The least eigenvalue, once the diagonal is scaled to 1."""
    scale = np.sqrt(np.abs(np.diagonal(matrix, axis1=-2, axis2=-1)))
    scale = np.where(scale > 0, scale, 1)
    return np.linalg.eigvalsh(matrix / scale[..., None] / scale[..., None, :]).min()


def _is_orthonormal(matrix: Array) -> bool:
    return is_close(matrix.mT @ matrix, np.eye(matrix.shape[-1]))


def _has_full_rank(matrix: Array) -> bool:
    return bool(np.all(np.linalg.matrix_rank(matrix) == min(matrix.shape[-2:])))


QUALITIES: dict[str, Callable[[Array], Any]] = {
    "symmetric": _is_symmetric,
    "positive definite": lambda matrix: _is_symmetric(matrix) and _lowest(matrix) > 0,
    "positive semidefinite": lambda matrix: _is_symmetric(matrix) and _lowest(matrix) > -TOLERANCE,
    "diagonal": lambda matrix: is_close(matrix, matrix * np.eye(*matrix.shape[-2:])),
    "invertible": _has_full_rank,
    "full rank": _has_full_rank,
    "orthogonal": _is_orthonormal,
    "orthonormal columns": _is_orthonormal,
    "unit": lambda vector: is_close(np.linalg.norm(vector, axis=-1), 1),
    "integer": lambda values: np.all(values % 1 == 0),
    "random": lambda _: True,
}


def require(fact: Formula, values: Mapping[str, Any], conventions: Conventions) -> None:
    """Raise, naming the entry, unless the values meet the fact."""
    compact = {name: values[name] for name in free(fact) if sparse.issparse(values[name])}
    if compact and isinstance(fact, n.Compare | n.Member) and _is_about_each_entry(fact):
        values = {**values, **{name: np.append(matrix.tocoo().data, 0) for name, matrix in compact.items()}}
    elif compact:
        values = {**values, **{name: as_dense(name, matrix) for name, matrix in compact.items()}}
    position = first_false(_holds(fact, values, conventions))
    if position is None:
        return
    culprits = []
    for name, symbol in free(fact).items():
        value = computed(symbol, values, conventions) if name in dict(conventions.offsets) else values[name]
        if not symbol.shape:
            culprits.append(f"{name} is {float(value):g}")
        elif symbol.shape == fact.shape:
            culprits.append(f"{name} is {float(value[position]):g}{'' if name in compact else place(position)}")
    shown = " and ".join(culprits) or f"that is not so for the given {', '.join(free(fact))}"
    has_labels = any(name in free(fact) for name, _ in conventions.offsets)
    advice = "; here a label is counted from the start of its range in the loss" if has_labels else ""
    raise DeriveError(f"the loss states {text(fact)}, but {shown}{advice}")


def _is_about_each_entry(fact: n.Compare | n.Member) -> bool:
    """Whether the fact tests the entries of one array singly, so that a sparse one need not be made dense."""
    subject = fact.subject if isinstance(fact, n.Member) else fact.left
    return isinstance(subject, n.Symbol) and sum(bool(symbol.shape) for symbol in free(fact).values()) == 1


def _holds(fact: Formula, values: Mapping[str, Any], conventions: Conventions) -> Any:
    match fact:
        case n.Has(subject, quality):
            return QUALITIES[quality](np.asarray(computed(subject, values, conventions), dtype=np.float64))
        case n.Compare("=", left, right):
            a, b = calculator((left, right), conventions)(values)
            return abs(a - b) <= TOLERANCE * np.max(abs(a) + abs(b))
    return computed(fact, values, conventions)

"""Formulas as JSON data: a list of rows, one for each distinct node.

A row is a tag followed by the node's fields, as in `["divide", 3, 7]`. A field that holds a node gives the position of
an earlier row, so a shared subtree is stored once and there can be no cycle. Reading checks every field against its
annotation and calls nothing but the constructors in the vocabulary.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.objective import Objective

Vocabulary = Mapping[str, tuple[Any, str]]  # for each tag, the class and its fields in the order of the row

# Saved files depend on these tags and on the order of the fields. A class or a field may be renamed; a tag may not.
FORMULAS: Vocabulary = {
    "objective": (Objective, "name parameters body facts definitions defaults look"),
    "look": (n.Look, "letter accent sub sup font raised"),
    "range": (n.Range, "first last"),
    "number": (n.Number, "value places"),
    "constant": (n.Constant, "name"),
    "symbol": (n.Symbol, "name axes look"),
    "named": (n.Named, "name body look"),
    "function": (n.Function, "name parameters body axes look"),
    "apply": (n.Apply, "function arguments partials"),
    "add": (n.Add, "terms"),
    "negate": (n.Neg, "operand"),
    "multiply": (n.Mul, "factors"),
    "divide": (n.Div, "numerator denominator"),
    "power": (n.Pow, "base exponent"),
    "call": (n.Call, "name arguments"),
    "entry": (n.Entry, "base indices"),
    "sum": (n.Sum, "body index range where"),
    "product": (n.Product, "body index range where"),
    "maximum": (n.Maximum, "body index range where"),
    "minimum": (n.Minimum, "body index range where"),
    "array": (n.Array, "body index range where"),
    "kronecker delta": (n.Delta, "left right"),
    "block matrix": (n.Grid, "rows"),
    "filled": (n.Filled, "value axes"),
    "identity": (n.Identity, "range"),
    "matrix product": (n.MatMul, "factors"),
    "inner product": (n.Dot, "left right"),
    "transpose": (n.Transpose, "operand"),
    "inverse": (n.Inverse, "operand"),
    "trace": (n.Trace, "operand"),
    "determinant": (n.Det, "operand"),
    "diagonal": (n.Diag, "operand"),
    "norm": (n.Norm, "operand order"),
    "matrix function": (n.Opaque, "name arguments axes"),
    "compare": (n.Compare, "relation left right"),
    "logic": (n.Logic, "connective operands"),
    "member": (n.Member, "subject values"),
    "has": (n.Has, "subject quality"),
    "indicator": (n.Indicator, "condition"),
    "cases": (n.Cases, "values conditions"),
    "derivative": (n.Derivative, "body variable"),
    "at": (n.At, "body variables values"),
    "limit": (n.Limit, "body variable point side"),
    "integral": (n.Integral, "body variable lower upper"),
    "expectation": (n.Expectation, "body over"),
}

_argument_types = cache(get_type_hints)


def serialize(root: object, vocabulary: Vocabulary = FORMULAS) -> list[list[Any]]:
    """Return the rows of a node. The last is the node's own."""
    tags = {kind: (tag, fields.split()) for tag, (kind, fields) in vocabulary.items()}
    rows: dict[tuple[Any, ...], int] = {}  # equal nodes may differ in their looks, so rows are compared instead
    visited: dict[int, int] = {}

    def encoded(value: Any) -> Any:
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, Fraction):
            return value.as_integer_ratio()
        if isinstance(value, tuple):
            return tuple(map(encoded, value))
        if id(value) not in visited:
            tag, fields = tags[type(value)]
            row = (tag, *(encoded(getattr(value, field)) for field in fields))
            visited[id(value)] = rows.setdefault(row, len(rows))
        return visited[id(value)]

    encoded(root)
    return list(map(_as_lists, rows))


def _as_lists(value: Any) -> Any:
    return list(map(_as_lists, value)) if isinstance(value, tuple) else value


def deserialize(rows: list[Any], expected: Any, vocabulary: Vocabulary = FORMULAS) -> Any:
    """Return the node of the last row, which must be of the expected class."""
    built: list[Any] = []
    for row in rows:
        try:
            built.append(_node(row, built, vocabulary))
        except (ValueError, IndexError) as error:
            raise DeriveError(f"node {len(built)} of the formulas is malformed: {error}") from None
    if not built or not isinstance(built[-1], expected):
        raise DeriveError("the last node of the formulas is missing")
    return built[-1]


def _node(row: Any, built: list[Any], vocabulary: Vocabulary) -> Any:
    match row:
        case [str(tag), *saved] if tag in vocabulary:
            kind, fields = vocabulary[tag]
        case _:
            raise ValueError("its tag is unknown")
    if len(saved) != len(names := fields.split()):
        raise ValueError(f"{tag} takes {len(names)} fields")
    types = _argument_types(kind.__init__)
    node = kind(**{name: _decoded(value, types[name], built) for name, value in zip(names, saved, strict=True)})
    if isinstance(node, n.Formula):
        _check(node)
    return node


def _check(formula: n.Formula) -> None:
    """Raise if the operands do not suit the node. Those of a product or an entry are checked by taking its shape."""
    _ = formula.shape
    match formula:
        case n.Call(name, arguments) if name not in FUNCTIONS or FUNCTIONS[name].arity != len(arguments):
            raise ValueError(f"there is no function {name!r:.40} of {len(arguments)} arguments")
        case n.Entry(base, indices) if len(indices) > len(base.shape):
            raise ValueError("it has more indices than its array has axes")
        case n.Cases(values, conditions) if not values or len(values) - len(conditions) not in (0, 1):
            raise ValueError("its values do not match its conditions")


def _decoded(saved: Any, expected: Any, built: list[Any]) -> Any:
    """Return the value of a field whose annotation is `expected`."""
    origin, arguments = get_origin(expected), get_args(expected)
    if origin in (Union, UnionType):
        for option in arguments:
            try:
                return _decoded(saved, option, built)
            except ValueError:
                continue
    elif origin is Literal:
        if saved in arguments:
            return saved
    elif origin is tuple:
        if isinstance(saved, list):
            types = arguments[:1] * len(saved) if arguments[-1] is ... else arguments
            return tuple(_decoded(item, kind, built) for item, kind in zip(saved, types, strict=True))
    elif expected is Fraction:
        numerator, denominator = _decoded(saved, tuple[int, int], built)
        if denominator:
            return Fraction(numerator, denominator)
    elif expected in (str, int, float, bool, type(None)):
        if type(saved) is expected:
            return saved
    elif type(saved) is int and 0 <= saved < len(built) and isinstance(built[saved], expected):
        return built[saved]
    raise ValueError(f"{saved!r:.40} does not fit its field")

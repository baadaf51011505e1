"""The formula tree: immutable, typed by shape, with explicit binders. Constructors never simplify.

A shape is a tuple of ranges. A vector is a column, a row is a 1 × n matrix, and a 1 × 1 product is a scalar.
A formula is closed: a defined name carries its definition, so no pass needs a symbol table.
`Add`, `Neg`, `Mul`, `Div`, `Pow`, `Call`, `Cases`, `Compare` and `Indicator` act entry by entry. Their operands are
scalars or share one shape.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import cached_property, singledispatch
from operator import attrgetter
from typing import Any, ClassVar, Literal, dataclass_transform


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Node:
    """A frozen record that is compared by value and remembers its hash."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    compared: ClassVar[tuple[str, ...]]
    _key: ClassVar[attrgetter[object]]

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)
        cls.compared = tuple(part.name for part in fields(cls) if part.compare)
        cls._key = attrgetter("__class__", *cls.compared)

    def __hash__(self) -> int:
        state = self.__dict__
        if "_hash" not in state:
            state["_hash"] = hash(self._key(self))
        return state["_hash"]  # type: ignore[no-any-return]

    def __eq__(self, other: object) -> bool:
        if type(self) is not type(other):
            return False
        return self is other or (hash(self) == hash(other) and self._key(self) == self._key(other))

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is cached: hashes differ between processes."""
        return {name: self.__dict__[name] for name in self.__dataclass_fields__ if name in self.__dict__}


class Look(Node):
    """How the author wrote a name. It guides printing and never changes meaning."""

    letter: str  # w, \beta, \mathrm{MSE}
    accent: str = ""  # hat, bar, tilde, dot
    sub: str = ""  # a subscript that belongs to the name, as in b_1
    sup: str = ""  # a superscript that belongs to the name, as in W^{(1)}
    font: str = ""  # the command that marks a vector or matrix: mathbf, boldsymbol, vec
    raised: bool = False  # the first index is written above, as in x^{(j)}


class Formula(Node):
    """Any node with a value. The operators build trees as written, for rules to read like formulas."""

    @cached_property
    def shape(self) -> Shape:
        return infer_shape(self)

    def __add__(self, other: Operand) -> Formula:
        return add([self, lift(other)])

    def __radd__(self, other: Operand) -> Formula:
        return add([lift(other), self])

    def __sub__(self, other: Operand) -> Formula:
        return add([self, Neg(lift(other))])

    def __rsub__(self, other: Operand) -> Formula:
        return add([lift(other), Neg(self)])

    def __neg__(self) -> Formula:
        return Neg(self)

    def __mul__(self, other: Operand) -> Formula:
        return multiply([self, lift(other)])

    def __rmul__(self, other: Operand) -> Formula:
        return multiply([lift(other), self])

    def __truediv__(self, other: Operand) -> Formula:
        return Div(self, lift(other))

    def __rtruediv__(self, other: Operand) -> Formula:
        return Div(lift(other), self)

    def __pow__(self, other: Operand) -> Formula:
        return Pow(self, lift(other))

    def __matmul__(self, other: Formula) -> Formula:
        return MatMul((*(self.factors if isinstance(self, MatMul) else (self,)), other))


class Range(Node):
    """The integers first, ..., last: an axis of an array, or what an index runs over."""

    first: Formula
    last: Formula


Shape = tuple[Range, ...]
Operand = Formula | int | Fraction


@singledispatch
def infer_shape(node: object) -> Shape:
    """Return the shape of a node. `shapes` registers the rules, which need the classes below."""
    raise TypeError(f"{type(node).__name__} has no shape")


# Names and numbers


class Number(Formula):
    """An exact rational. `places` counts the decimals that the author wrote, if any."""

    value: Fraction
    places: int = field(default=0, compare=False)


class Constant(Formula):
    name: Literal["pi", "e", "infinity"]


class Symbol(Formula):
    """A parameter, datum, size or index. `name` is its name in Python: w, beta, lambda_, y_hat, b_1."""

    name: str
    axes: Shape = ()
    look: Look | None = field(default=None, compare=False, repr=False)


class Named(Formula):
    """A defined name. It prints as the name and has the value of its body: e_j = ... is Named("e", Array(...))."""

    name: str
    body: Formula
    look: Look | None = field(default=None, compare=False, repr=False)


class Function(Formula):
    """The author's function, which only `Apply` holds. Without a body it is unknown and smooth, with values `axes`."""

    name: str
    parameters: tuple[Symbol, ...]
    body: Formula | None = None
    axes: Shape = ()
    look: Look | None = field(default=None, compare=False, repr=False)


class Apply(Formula):
    """f(x), differentiated once by each argument position in `partials`, whose axes follow those of f.

    A function of scalars acts entry by entry on arrays.
    """

    function: Function
    arguments: tuple[Formula, ...]
    partials: tuple[int, ...] = ()


# Arithmetic


class Add(Formula):
    terms: tuple[Formula, ...]


class Neg(Formula):
    operand: Formula


class Mul(Formula):
    """A product of scalars, a multiple of an array, or the Hadamard product of arrays."""

    factors: tuple[Formula, ...]


class Div(Formula):
    numerator: Formula
    denominator: Formula


class Pow(Formula):
    """A power of each entry. e^z is Call("exp"), and the square of a matrix is a `MatMul`."""

    base: Formula
    exponent: Formula


class Call(Formula):
    """A function from the table in `functions`."""

    name: str
    arguments: tuple[Formula, ...]


# Indices


class Entry(Formula):
    """An array indexed along its leading axes. `None` keeps an axis, as the colon does in A_{:,j}."""

    base: Formula
    indices: tuple[Formula | None, ...]


class Binder(Formula):
    """Binds `index` in `body` and in `where`, which restricts the range, as in j ≠ i."""

    body: Formula
    index: Symbol
    range: Range
    where: Formula | None = None


class Sum(Binder):
    pass


class Product(Binder):
    pass


class Maximum(Binder):
    pass


class Minimum(Binder):
    pass


class Array(Binder):
    """The array whose entry, or row, at `index` is `body`. It has no `where`."""


class Delta(Formula):
    """Kronecker's δ."""

    left: Formula
    right: Formula


# Vectors and matrices


class Grid(Formula):
    """A matrix written out. Cells may be blocks. One column of scalars or vectors is a vector."""

    rows: tuple[tuple[Formula, ...], ...]


class Filled(Formula):
    """An array with one value throughout, such as the zero matrix or the vector of ones."""

    value: Formula
    axes: Shape


class Identity(Formula):
    range: Range


class MatMul(Formula):
    factors: tuple[Formula, ...]


class Dot(Formula):
    """The sum of products of the entries of two arrays of one shape."""

    left: Formula
    right: Formula


class Transpose(Formula):
    operand: Formula


class Inverse(Formula):
    operand: Formula


class Trace(Formula):
    operand: Formula


class Det(Formula):
    operand: Formula


class Diag(Formula):
    """The diagonal matrix of a vector, or the diagonal of a matrix as a vector."""

    operand: Formula


class Norm(Formula):
    """The p-norm of all entries. On a matrix, order 2 is the Frobenius norm."""

    operand: Formula
    order: Formula


class Opaque(Formula):
    """A matrix function that can be evaluated, and so checked, but has no rules of calculus."""

    name: Literal[
        "pseudoinverse",
        "power",
        "exponential",
        "logarithm",
        "rank",
        "kronecker",
        "vec",
        "singular values",
        "eigenvalues",
    ]  # the last two in descending order
    arguments: tuple[Formula, ...]
    axes: Shape


# Conditions. Used as a fact, a condition on an array holds for each entry.

Relation = Literal["=", "!=", "<", "<=", ">", ">="]
Quality = Literal[
    "symmetric", "positive definite", "positive semidefinite", "diagonal", "invertible", "orthogonal",
    "orthonormal columns", "full rank", "unit", "integer", "random",
]  # fmt: skip


class Compare(Formula):
    relation: Relation
    left: Formula
    right: Formula


class Logic(Formula):
    connective: Literal["and", "or"]
    operands: tuple[Formula, ...]


class Member(Formula):
    """Each entry is one of the listed values, or lies in a range, as a label used as an index does."""

    subject: Formula
    values: tuple[Formula, ...] | Range


class Has(Formula):
    subject: Formula
    quality: Quality


class Indicator(Formula):
    """1 where the condition holds, else 0."""

    condition: Formula


class Cases(Formula):
    """The value of the first condition that holds. One more value than conditions means "otherwise"."""

    values: tuple[Formula, ...]
    conditions: tuple[Formula, ...]


# Calculus


class Derivative(Formula):
    """∂body/∂variable, with the body's axes first. The variable is a `Symbol`, a `Named`, or an `Entry` of one."""

    body: Formula
    variable: Formula


class At(Formula):
    """The body, evaluated where the variables have the given values."""

    body: Formula
    variables: tuple[Symbol, ...]
    values: tuple[Formula, ...]


class Limit(Formula):
    body: Formula
    variable: Symbol
    point: Formula
    side: Literal["", "+", "-"] = ""


class Integral(Formula):
    body: Formula
    variable: Symbol
    lower: Formula
    upper: Formula


class Expectation(Formula):
    """The mean of the body over the joint law of the random symbols in `over`."""

    body: Formula
    over: tuple[Symbol, ...]


def lift(value: Operand) -> Formula:
    return value if isinstance(value, Formula) else Number(Fraction(value))


def add(terms: Iterable[Formula]) -> Formula:
    """One flat sum of the terms; 0 if there are none."""
    flat = tuple(part for term in terms for part in (term.terms if isinstance(term, Add) else (term,)))
    return Add(flat) if len(flat) > 1 else flat[0] if flat else ZERO


def multiply(factors: Iterable[Formula]) -> Formula:
    """One flat product of the factors; 1 if there are none."""
    flat = tuple(part for factor in factors for part in (factor.factors if isinstance(factor, Mul) else (factor,)))
    return Mul(flat) if len(flat) > 1 else flat[0] if flat else ONE


def call(name: str, *arguments: Operand) -> Formula:
    return Call(name, tuple(map(lift, arguments)))


def zeros(shape: Shape) -> Formula:
    return Filled(ZERO, shape) if shape else ZERO


def upto(last: Operand) -> Range:
    """1, ..., last"""
    return Range(ONE, lift(last))


ZERO, ONE, TWO = lift(0), lift(1), lift(2)
SINGLE = upto(1)

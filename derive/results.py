"""What the methods of `Loss` return. Each prints as text, and typesets itself in Jupyter."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, Any

from derive.calculus import derivation as calculus
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.objective import Objective
from derive.latex import printer
from derive.render import latex, markdown, text
from derive.render.outline import outline

if TYPE_CHECKING:
    from derive.calculus.convexity.witness import Witness


@dataclass(frozen=True, repr=False)
class Expression:
    """A formula. `tree` is the engine's own form of it."""

    tree: n.Formula

    def to_sympy(self) -> Any:
        from derive.algebra.simplify.matrix_form import with_names_opened
        from derive.formula.symbolic import to_sympy

        return to_sympy(with_names_opened(self.tree))

    def latex(self) -> str:
        return printer.latex(self.tree)

    def __repr__(self) -> str:
        return printer.text(self.tree)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"


Key = int | str | tuple[int | str, int | str]


@dataclass(frozen=True, repr=False)
class Blocks:
    """A derivative by several parameters: `gradient["w"]`, `gradient[0]`, or `hessian["w", "b"]`.

    A Hessian holds the blocks on and above its diagonal, in row order.
    """

    parameters: tuple[n.Symbol, ...]
    trees: Mapping[tuple[int, ...], n.Formula]

    def __getitem__(self, key: Key) -> Expression:
        if isinstance(key, int):
            return list(self)[key]
        place = tuple(map(self._position, key if isinstance(key, tuple) else (key,)))
        if len(place) == 1 and place not in self.trees:
            place *= 2  # one name stands for a block on the diagonal
        if place in self.trees:
            return Expression(self.trees[place])
        mirrored = self.trees.get(place[::-1])
        if mirrored is None or len(mirrored.shape) > 2:
            raise DeriveError(f"there is no block {key!r}; there are {', '.join(map(self._label, self.trees))}")
        one_is_scalar = not all(self.parameters[k].shape for k in place)
        return Expression(mirrored if one_is_scalar else n.Transpose(mirrored))

    def __iter__(self) -> Iterator[Expression]:
        return map(Expression, self.trees.values())

    def __len__(self) -> int:
        return len(self.trees)

    def to_sympy(self) -> Any:
        """One matrix if the parameters are scalars, else a tuple of the blocks."""
        return self._grid().to_sympy() if self._scalar else tuple(block.to_sympy() for block in self)

    def latex(self) -> str:
        return self._grid().latex() if self._scalar else r", \quad ".join(block.latex() for block in self)

    def __repr__(self) -> str:
        return "\n".join(f"{self._label(place)}: {printer.text(tree)}" for place, tree in self.trees.items())

    _repr_latex_ = Expression._repr_latex_

    @property
    def _scalar(self) -> bool:
        return not any(parameter.shape for parameter in self.parameters)

    def _grid(self) -> Expression:
        places = range(len(self.parameters))
        if (0,) in self.trees:
            return Expression(n.Grid(tuple((tree,) for tree in self.trees.values())))
        return Expression(n.Grid(tuple(tuple(self[row, column].tree for column in places) for row in places)))

    def _label(self, place: tuple[int, ...]) -> str:
        names = ", ".join(self.parameters[k].name for k in place)
        return f"({names})" if len(place) > 1 else names

    def _position(self, key: int | str) -> int:
        names = [parameter.name for parameter in self.parameters]
        if isinstance(key, str) and key not in names:
            raise DeriveError(f"there is no parameter {key}; there are {', '.join(names)}")
        return names.index(key) if isinstance(key, str) else key


@dataclass(frozen=True)
class Step:
    """The rule applied, and the formula that it leads to."""

    rule: str
    formula: Expression
    relation: str = "="

    def __str__(self) -> str:
        return f"{self.relation} {self.formula}   [{self.rule}]"


@dataclass(frozen=True, repr=False)
class Document:
    """A loss and some of its derivations. Every format opens with the loss, so that it can be checked alone."""

    objective: Objective
    sections: tuple[calculus.Derivation, ...]

    @property
    def steps(self) -> list[Step]:
        steps = (step for section in self.sections for step in section.steps)
        return [Step(step.rule, Expression(step.formula), step.relation) for step in steps]

    def text(self, width: int = 100) -> str:
        return text.text(outline(self.sections, self.objective), width)

    def markdown(self) -> str:
        return markdown.markdown(outline(self.sections, self.objective))

    def latex(self, standalone: bool = False) -> str:
        """A passage for a document that loads amsmath, amssymb and graphicx; or a whole document."""
        body = latex.latex(outline(self.sections, self.objective))
        return latex.document(body) if standalone else body

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return markdown.markdown(outline(self.sections, self.objective), jupyter=True)


@dataclass(frozen=True, repr=False)
class Derivation(Document):
    """Steps that arrive at a formula, or at one for each parameter or pair of parameters."""

    @property
    def result(self) -> Expression | Blocks:
        results, parameters = self.sections[-1].results, self.objective.parameters
        if len(results) == 1:
            return Expression(results[0])
        order = 1 if len(results) == len(parameters) else 2
        places = combinations_with_replacement(range(len(parameters)), order)
        return Blocks(parameters, dict(zip(places, results, strict=True)))


@dataclass(frozen=True, repr=False)
class Limit(Document):
    """Steps that arrive at a value, or show that there is none."""

    @property
    def result(self) -> Expression | None:
        return next(map(Expression, self.sections[-1].results), None)


@dataclass(frozen=True, repr=False)
class Convexity(Document):
    """The verdict, "convex", "not convex" or "unknown", with its proof or the chord that fails."""

    verdict: str
    strict: bool
    witness: "Witness | None"
    by_parameter: Mapping[str, str]


@dataclass(frozen=True, repr=False)
class Point(Document):
    """A point, {name: SymPy value}, with its kind and the steps of the test.

    Its nature is "point", "kink", or else "family" or "unsolved", which stand for all points that meet the conditions.
    """

    at: Mapping[str, Any]
    kind: str
    nature: str
    conditions: tuple[Any, ...]

    def __repr__(self) -> str:
        place = ", ".join([*(f"{name} = {value}" for name, value in self.at.items()), *map(str, self.conditions)])
        return f"{self.kind} at {place}" + f" ({self.nature})" * (self.nature != "point")

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True, repr=False)
class Points(Document, Sequence[Point]):
    """The stationary points, with the steps that find them. `complete` is false if some equations were not solved."""

    points: tuple[Point, ...]
    complete: bool

    def __getitem__(self, position: Any) -> Any:
        return self.points[position]

    def __len__(self) -> int:
        return len(self.points)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

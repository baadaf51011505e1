"""`Loss`: the way in to deriving and training. Each method imports the part of the engine that it needs."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

from derive.errors import DeriveError
from derive.formula.context import Objective
from derive.latex.loss import read_loss
from derive.latex.printer import source
from derive.losses import resolve
from derive.results import Convexity, Derivation, Document, Expression, Point, Points

if TYPE_CHECKING:
    from derive.training.trainer import Trainer

_read = lru_cache(maxsize=128)(read_loss)
_FEW_VARIABLES = 4


class Loss:
    """A scalar function of its parameters, from LaTeX or a built-in name. `text` is its LaTeX."""

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise DeriveError(f"a loss is LaTeX or a name, not {type(text).__name__}; for SymPy, use Loss.from_sympy")
        self.objective: Objective = _read(text)
        self.text: str = resolve(text)

    @classmethod
    def from_sympy(cls, expr: Any, params: Any) -> Self:
        """The expression as a function of `params`; its other symbols are data."""
        from derive.formula.symbolic import objective_from_sympy

        loss = cls.__new__(cls)
        loss.objective = objective_from_sympy(expr, params)
        loss.text = source(loss.objective)
        return loss

    def to_sympy(self) -> Any:
        return Expression(self.objective.body).to_sympy()

    def gradient(self) -> Derivation:
        from derive.calculus.gradient import gradient

        return Derivation(self.objective, (gradient(self.objective),))

    def hessian(self) -> Derivation:
        from derive.calculus.hessian import hessian

        return Derivation(self.objective, (hessian(self.objective),))

    def directional(self, order: int = 1, direction: Any = None, at: Any = None) -> Derivation:
        """The first or second derivative along a direction; without one, along any unit vector."""
        from derive.calculus.directional import directional
        from derive.points import point, value

        direction = None if direction is None else value(direction)
        at = None if at is None else point(self.objective, at)
        return Derivation(self.objective, (directional(self.objective, order, direction, at),))

    def convexity(self) -> Convexity:
        from derive.calculus.convexity import convexity

        found = convexity(self.objective)
        sections = (found.derivation,)
        return Convexity(self.objective, sections, found.verdict, found.strict, found.witness, found.by_parameter)

    def stationary_points(self) -> Points:
        from derive.calculus.stationary import stationary_points

        found = stationary_points(self.objective)
        return Points(self.objective, (found.derivation,), tuple(map(self._point, found.points)))

    def classify(self, at: Any) -> Point:
        """The derivative test at one point."""
        from derive.calculus.stationary import classify
        from derive.points import point

        return self._point(classify(self.objective, point(self.objective, at)))

    def show(self, *sections: str, at: Any = None, direction: Any = None) -> Document:
        """Several derivations as one document. By default, those that suit the function."""
        derivations: dict[str, Any] = {
            "gradient": lambda: [self.gradient()],
            "hessian": lambda: [self.hessian()],
            "directional": lambda: [self.directional(order, direction, at or None) for order in (1, 2)],
            "convexity": lambda: [self.convexity()],
            "stationary": lambda: [self.classify(at) if at else self.stationary_points()],
        }
        parameters = self.objective.parameters
        few = len(parameters) <= _FEW_VARIABLES and not any(p.shape for p in parameters) and not self.objective.sizes
        suitable = {"directional": direction is not None, "stationary": few or bool(at)}
        sections = sections or tuple(name for name in derivations if suitable.get(name, True))
        parts = [part for name in sections for part in derivations[name]()]
        return Document(self.objective, tuple(section for part in parts for section in part.sections))

    def compile(self, /, **data: Any) -> "Trainer":
        """Bind data and constants by name."""
        from derive.training.trainer import Trainer

        return Trainer(self.objective, **data)

    def _point(self, found: Any) -> Point:
        return Point(self.objective, (found.derivation,), found.at, found.kind)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Loss) and self.objective == other.objective

    def __hash__(self) -> int:
        return hash(self.objective)

    def __repr__(self) -> str:
        return f"Loss({self.text!r})"

    def __str__(self) -> str:
        return Document(self.objective, ()).text()

    def _repr_markdown_(self) -> str:
        return Document(self.objective, ())._repr_markdown_()

"""`Loss`, the entry point for deriving and training. Each method imports the part of the engine that it needs."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

from derive.calculus import derivation as calculus
from derive.errors import DeriveError
from derive.formula.objective import Objective
from derive.latex.loss.reading import read_loss
from derive.latex.printer import source
from derive.losses import resolve
from derive.render.outline import is_unknown
from derive.results import Convexity, Derivation, Document, Expression, Limit, Point, Points

if TYPE_CHECKING:
    from derive.calculus.convexity.witness import Witness
    from derive.calculus.stationary import Stationary
    from derive.optimize.trainer import Trainer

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
        """Make a loss from a SymPy expression, as a function of `params`; its other symbols are data."""
        from derive.formula.symbolic import objective_from_sympy

        loss = cls.__new__(cls)
        loss.objective = objective_from_sympy(expr, params)
        loss.text = source(loss.objective)
        return loss

    def to_sympy(self) -> Any:
        return Expression(self.objective.body).to_sympy()

    def gradient(self, at: Any = None) -> Derivation:
        """Derive the gradient. With `at`, a point such as {"x": 1, "w": [0, 2]}, the steps go on to its value there."""
        from derive.calculus.gradient import gradient

        return self._derivative(gradient(self.objective), 1, at)

    def hessian(self, at: Any = None) -> Derivation:
        from derive.calculus.hessian import hessian

        return self._derivative(hessian(self.objective), 2, at)

    def directional(self, order: int = 1, direction: Any = None, at: Any = None) -> Derivation:
        """Derive the first or second directional derivative, along `direction` or else along any unit vector."""
        from derive.calculus.directional import directional
        from derive.points import heading, point

        direction = None if direction is None else heading(self.objective, direction)
        at = None if at is None else point(self.objective, at)
        return Derivation(self.objective, (directional(self.objective, order, direction, at),))

    def convexity(self) -> Convexity:
        from derive.calculus.convexity import convexity

        found = convexity(self.objective)
        witness = found.witness and self._with_origins(found.witness)
        return Convexity(self.objective, (found.derivation,), found.verdict, found.strict, witness, found.by_parameter)

    def stationary_points(self) -> Points:
        from derive.calculus.stationary import stationary_points

        found = stationary_points(self.objective)
        return Points(self.objective, (found.derivation,), tuple(map(self._point, found)), found.complete)

    def classify(self, at: Any) -> Point:
        """Classify one point by the derivative test."""
        from derive.calculus.stationary import classify
        from derive.points import point

        return self._point(classify(self.objective, point(self.objective, at)))

    def limit(self, at: Any) -> Limit:
        """Derive the limit of a function of one scalar, at a number or at ±∞."""
        from derive.calculus.limits import limit, only_variable
        from derive.points import number

        objective, variable = self.objective, only_variable(self.objective)
        return Limit(objective, (limit(objective.body, variable, number(objective, at), objective.facts),))

    def continuity(self, at: Any) -> Limit:
        """Test continuity at a point. The result is the value there if the function is continuous, and else None."""
        from derive.calculus.limits import continuity
        from derive.points import number

        return Limit(self.objective, (continuity(self.objective, number(self.objective, at)),))

    def from_definition(self, at: Any = None) -> Limit:
        """Derive the derivative as the limit of the difference quotient, at `at` or else at a general point."""
        from derive.calculus.limits import from_definition
        from derive.points import number

        place = None if at is None else number(self.objective, at)
        return Limit(self.objective, (from_definition(self.objective, place),))

    def show(self, *sections: str, at: Any = None, direction: Any = None) -> Document:
        """Return several derivations as one document. By default these are all that suit the function."""
        makers: dict[str, Callable[[], list[Document]]] = {
            "gradient": lambda: [self.gradient(at)],
            "hessian": lambda: [self.hessian(at)],
            "directional": lambda: [self.directional(order, direction, at) for order in (1, 2)],
            "convexity": lambda: [self.convexity()],
            "stationary": lambda: [self.stationary_points() if at is None else self.classify(at)],
        }
        if unknown := [name for name in sections if name not in makers]:
            raise DeriveError(f"there is no section {unknown[0]}; there are {', '.join(makers)}")
        shown: list[calculus.Derivation] = []
        for name in sections or self._suitable(at is not None, direction is not None):
            try:
                shown += [section for document in makers[name]() for section in document.sections]
            except DeriveError as error:
                if sections or not shown or name == "directional":
                    raise
                shown.append(calculus.Derivation(name.capitalize(), (calculus.say(f"Not shown: {error}"),)))
        return Document(self.objective, tuple(shown))

    def compile(self, /, **data: Any) -> "Trainer":
        """Bind data and constants by name. `labels_from` says where labels count from, if the data cannot."""
        from derive.optimize.trainer import Trainer

        return Trainer(self.objective, **data)

    def _suitable(self, has_point: bool, has_direction: bool) -> list[str]:
        if is_unknown(self.objective):
            return ["gradient", "hessian", "directional"]
        few = len(self.objective.parameters) <= _FEW_VARIABLES and not self.objective.sizes
        extras = {"directional": has_direction, "convexity": True, "stationary": few or has_point}
        return ["gradient", "hessian", *(name for name, suits in extras.items() if suits)]

    def _derivative(self, general: calculus.Derivation, order: int, at: Any) -> Derivation:
        if at is None:
            return Derivation(self.objective, (general,))
        from derive.points import evaluated, point

        return Derivation(self.objective, (evaluated(self.objective, general, order, point(self.objective, at)),))

    def _with_origins(self, witness: "Witness") -> "Witness":
        """Put a witness's data in the form that `compile` takes, saying that its labels count as in the formula."""
        from derive.binding.origins import with_origins
        from derive.binding.signature import signature

        return replace(witness, data=with_origins(witness.data, dict.fromkeys(signature(self.objective).labels)))

    def _point(self, found: "Stationary") -> Point:
        return Point(self.objective, (found.derivation,), found.at, found.kind, found.nature, found.conditions)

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

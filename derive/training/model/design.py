"""A loss made ready to learn from a table: its roles, its intercepts and what it predicts. It holds no data."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from derive.formula import nodes as n
from derive.formula.objective import Objective
from derive.formula.tree import root
from derive.latex.loss import read_loss
from derive.training.linear.structure import find_structure
from derive.training.model.prediction import Prediction, find_prediction
from derive.training.model.roles import Roles, find_roles
from derive.training.model.scores import Intercepts, RowFunction, missing_intercepts, structures, with_intercepts
from derive.training.model.weighting import recounted
from derive.training.signature import signature
from derive.training.trainer import evaluate


@dataclass(frozen=True, eq=False)
class Design:
    written: Objective
    roles: Roles
    intercepts: Intercepts
    maximize: bool

    @cached_property
    def objective(self) -> Objective:
        """The loss that is trained."""
        return with_intercepts(self.written, self.intercepts) if self.intercepts else self.written

    @cached_property
    def prediction(self) -> Prediction:
        return find_prediction(self.written, self.objective, self.roles, self.intercepts)

    @cached_property
    def linear(self) -> RowFunction | None:
        """The scores, if the loss reads its features through them alone."""
        found = next(iter(structures(self.objective).values()), None)
        return RowFunction(self.objective, found) if found else None

    @cached_property
    def row_loss(self) -> RowFunction | None:
        """The loss of a single row, if that is a function of one score, or of one for each class."""
        found = find_structure(self.objective)
        if not found or len(found.parts) > 1:
            return None
        row = recounted(found.row, found.rows, n.ONE)
        return RowFunction(self.objective, replace(found, row=-row if self.maximize else row))

    @cached_property
    def declared(self) -> tuple[float, ...]:
        """The values that the text lists for the target, in order."""
        for fact in self.written.facts:
            if (
                isinstance(fact, n.Member)
                and root(fact.subject) == self.roles.target
                and isinstance(fact.values, tuple)
            ):
                return tuple(sorted(float(evaluate(self.written, value, {}, {})) for value in fact.values))
        return ()

    @property
    def is_indexed(self) -> bool:
        """Whether the target is a label that is used as an index."""
        return self.roles.target.name in signature(self.written).labels

    @property
    def is_vector(self) -> bool:
        """Whether the target has several values for each row."""
        return len(self.roles.target.axes) > 1


def design(
    loss: str,
    bound: Iterable[str] = (),
    constants: Iterable[str] = (),
    target: str | None = None,
    intercept: bool = True,
    maximize: bool = False,
) -> Design:
    """`bound` and `constants` name the symbols that are given otherwise; `target` settles which one is the target."""
    return _design(loss, tuple(bound), frozenset(constants), target, bool(intercept), bool(maximize))


@lru_cache(maxsize=128)
def _design(
    loss: str, bound: tuple[str, ...], constants: frozenset[str], target: str | None, intercept: bool, maximize: bool
) -> Design:
    objective = read_loss(loss)
    roles = find_roles(objective, bound, constants, target)
    return Design(objective, roles, missing_intercepts(objective) if intercept else {}, maximize)

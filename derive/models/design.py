"""A loss prepared for supervised learning: its roles, its intercepts and what it predicts. It holds no data."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from derive.analysis.facts import Facts
from derive.analysis.summands import written_out
from derive.binding.data import as_dense, as_numbers
from derive.binding.origins import LABELS_FROM, stated_origins
from derive.binding.signature import signature
from derive.codegen.calculator import computed
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import free, root, transform
from derive.latex.loss.reading import read_loss
from derive.models.prediction.class_loss import RowLoss, find_row_loss
from derive.models.prediction.row_terms import Supervised
from derive.models.prediction.rule import Prediction, find_estimate, find_prediction
from derive.models.scores import Intercepts, RowFunction, missing_intercepts, structures, with_intercepts
from derive.models.symbol_roles import Roles, find_roles
from derive.optimize.log_product import negative_logarithm
from derive.optimize.trainer import evaluate


@dataclass(frozen=True, eq=False)
class Design:
    written: Objective
    objective: Objective  # the loss that is trained, with the intercepts
    roles: Roles
    intercepts: Intercepts
    maximize: bool

    @cached_property
    def supervised(self) -> Supervised:
        return Supervised(self.objective, self.roles, self.maximize)

    @cached_property
    def prediction(self) -> Prediction:
        """The formula that predicts a numeric target."""
        return find_prediction(self.written, self.supervised, self.intercepts)

    @cached_property
    def estimate(self) -> Prediction | None:
        """The formula that estimates the numeric code of a row's class, if there is one."""
        return find_estimate(self.written, self.supervised, self.intercepts)

    @cached_property
    def linear(self) -> RowFunction | None:
        """The linear scores, if the loss depends on the features only through them."""
        found = next(iter(structures(self.objective).values()), None)
        return RowFunction(self.objective, found) if found else None

    @cached_property
    def row_loss(self) -> RowLoss:
        return find_row_loss(self.supervised)

    @cached_property
    def declared(self) -> tuple[float, ...]:
        """The target's possible values, sorted: those declared, or else those that the loss compares it with."""
        return self.listed or self._equated

    @cached_property
    def listed(self) -> tuple[float, ...]:
        """The values that a declaration lists for the target, in order."""
        for subject, values in Facts(self.written.facts).listed.items():
            if root(subject) == self.roles.target:
                return tuple(sorted(float(evaluate(self.written, value, {}, {})) for value in values))
        return ()

    @cached_property
    def _equated(self) -> tuple[float, ...]:
        """The constants in tests such as yⱼ = 2, if there are several and the target occurs only in such tests."""
        target, numbers = self.roles.target, set()

        def without_test(part: Formula) -> Formula:
            match part:
                case n.Delta(left, right) | n.Compare("=" | "!=", left, right):
                    for one, other in ((left, right), (right, left)):
                        if root(one) == target and not free(other):
                            numbers.add(float(computed(other, {})))
                            return n.Delta(other, other) if isinstance(part, n.Delta) else n.Compare("=", other, other)
            return part

        rest = transform(written_out(self.written.body), without_test)
        return tuple(sorted(numbers)) if len(numbers) > 1 and target.name not in free(rest) else ()

    @property
    def is_indexed(self) -> bool:
        """Whether the target is a label: an index, or compared with one."""
        return self.roles.target.name in signature(self.objective).labels

    @property
    def is_vector(self) -> bool:
        """Whether the target has several values for each row."""
        return len(self.roles.target.axes) > 1

    def as_constants(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Validate the constants, and return them as arrays under the names that the loss uses."""
        asked = signature(self.written)
        taken = {symbol.name for symbol in (self.roles.target, *self.roles.inputs)} | asked.conventions.rows
        symbols = {name: symbol for name, symbol in {**asked.known, **asked.sizes}.items() if name not in taken}
        constants: dict[str, Any] = {}
        for key, value in given.items():
            if key == LABELS_FROM:
                constants[key] = stated_origins(signature(self.objective), value)
                continue
            name = key if key in symbols else f"{key}_"
            if name not in symbols:
                raise DeriveError(f"the loss has no constant {key}; it has {', '.join(symbols) or 'none'}")
            if name in constants:
                raise DeriveError(f"{name} is given twice")
            constants[name] = as_dense(name, as_numbers(name, value, len(symbols[name].axes)))[()]
        return constants


def design(
    loss: str,
    bound: Iterable[str] = (),
    constants: Iterable[str] = (),
    target: str | None = None,
    intercept: bool = True,
    maximize: bool = False,
) -> Design:
    """Read a loss and return its design. `bound` and `constants` name symbols given separately from x and y."""
    return _design(loss, tuple(bound), frozenset(constants), target, bool(intercept), bool(maximize))


@lru_cache(maxsize=128)
def _design(
    loss: str,
    bound: tuple[str, ...],
    constants: frozenset[str],
    target: str | None,
    intercept: bool,
    maximize: bool,
) -> Design:
    return design_of(read_loss(loss), bound, constants, target, intercept, maximize)


def design_of(
    written: Objective,
    bound: Collection[str],
    constants: Collection[str],
    target: str | None,
    intercept: bool,
    maximize: bool,
) -> Design:
    """Return the design of a loss that has been read."""
    roles = find_roles(written, bound, constants, target)
    summed = _with_sums_for_products(written, maximize)
    intercepts = missing_intercepts(summed) if intercept else {}
    return Design(written, with_intercepts(summed, intercepts) if intercepts else summed, roles, intercepts, maximize)


def _with_sums_for_products(written: Objective, maximize: bool) -> Objective:
    """Return a likelihood that is a product as the exponential of a sum, if that shows its linear scores."""
    logarithm = negative_logarithm(replace(written, body=-written.body) if maximize else written)
    if logarithm is None or structures(written):
        return written
    likelihood = n.call("exp", -logarithm)
    summed = replace(written, body=likelihood if maximize else -likelihood)
    return summed if structures(summed) else written

"""A loss seen row by row: which of its parts read the target or the fit, and what one row adds to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from derive.analysis.summands import row_term, written_out
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key
from derive.formula.nodes import Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free, rebuild, walk
from derive.models.scores import unused
from derive.models.symbol_roles import Roles
from derive.optimize.log_product import negative_logarithm


@dataclass(frozen=True, eq=False)
class Supervised:
    """A loss together with the roles of its symbols."""

    objective: Objective
    roles: Roles
    maximize: bool

    @cached_property
    def body(self) -> Formula:
        """The function to minimise, in index notation. For a product, it is the negative logarithm."""
        body = -self.objective.body if self.maximize else self.objective.body
        return written_out(negative_logarithm(replace(self.objective, body=body)) or body)

    @cached_property
    def indices(self) -> list[Symbol]:
        """A new index for each axis of the target."""
        return new_indices(self.objective, self.roles.target.axes, self.body)

    @property
    def observed(self) -> Formula:
        """The entry of the target at `indices`."""
        return n.Entry(self.roles.target, tuple(self.indices))

    @cached_property
    def term(self) -> Formula | None:
        """What the target's entry at `indices` adds to the loss, if the loss is a sum over its entries."""
        term: Formula | None = self.body
        for axis, index in zip(self.roles.target.axes, self.indices, strict=True):
            term = term and row_term(term, self.is_fitted, axis, index)
        return term

    @cached_property
    def stand_in(self) -> Symbol:
        return unused(self.objective, "u", (), self.body, *self.indices)

    @cached_property
    def outputs(self) -> dict[Formula, Formula]:
        """Map outputs to `term` with `stand_in` in their place: the outermost that hold every use of a parameter."""
        found: dict[Formula, Formula] = {}
        for part in walk(self.term) if self.term else ():
            if self.term and self.is_output(part, self.indices) and part not in walk(*found):
                rest = replaced(self.term, {part: self.stand_in})
                if self.parameters(rest) < self.parameters(self.term):
                    found[part] = rest
        return found

    def parameters(self, formula: Formula) -> set[str]:
        """Return the names of the parameters that the formula reads."""
        return {parameter.name for parameter in self.objective.parameters} & free(formula).keys()

    def reads_target(self, formula: Formula) -> bool:
        return self.roles.target.name in free(formula)

    def reads_inputs(self, formula: Formula) -> bool:
        return any(symbol.name in free(formula) for symbol in self.roles.inputs)

    def is_fitted(self, formula: Formula) -> bool:
        """Return whether the formula reads both parameters and inputs, as a score does."""
        return self.reads_inputs(formula) and self.objective.varies(formula)

    def is_output(self, formula: Formula, indices: Sequence[Symbol]) -> bool:
        """Return whether the formula is an output: a scalar at these indices, of parameters and inputs only."""
        known = {*free(self.body), *(index.name for index in indices)}
        is_number = not formula.shape and not isinstance(formula, n.Compare | n.Logic | n.Member)
        return (
            self.is_fitted(formula) and not self.reads_target(formula) and free(formula).keys() <= known and is_number
        )


def new_indices(objective: Objective, axes: n.Shape, *beside: Formula) -> list[Symbol]:
    indices: list[Symbol] = []
    for _ in axes:
        indices.append(unused(objective, "jk", (), *beside, *indices))
    return indices


def replaced(formula: Formula, parts: Mapping[Formula, Formula]) -> Formula:
    """Return the formula with these parts replaced at any depth. They match up to order and the names of indices."""
    keyed = {key(part): new for part, new in parts.items()}

    def visit(part: Formula) -> Formula:
        return keyed.get(key(part)) or rebuild(part, visit)

    return visit(formula)

"""Stationary points, found exactly and classified with steps."""

from collections.abc import Mapping

from derive.calculus.exact import as_formula, cells, fitted
from derive.calculus.stationary.any_size import search_any_size
from derive.calculus.stationary.branch_search import search
from derive.calculus.stationary.description import examined
from derive.calculus.stationary.equations import Solution
from derive.calculus.stationary.explicit_function import ExplicitFunction
from derive.calculus.stationary.stationary_point import Search, Stationary
from derive.errors import DeriveError, LimitError
from derive.formula import nodes as n
from derive.formula.objective import Objective
from derive.formula.tree import conjuncts

__all__ = ["Search", "Stationary", "classify", "stationary_points"]

MAX_COORDINATES = 8
_THIN = ("diagonal", "orthogonal", "orthonormal columns", "unit")  # qualities that amount to equations


def stationary_points(objective: Objective) -> Search:
    """The stationary points in the domain, and the kinks that may be extrema."""
    _refuse_equations(objective)
    func = ExplicitFunction(objective)
    return search(func) if func.is_explicit and len(func.unknowns) <= MAX_COORDINATES else search_any_size(objective)


def classify(objective: Objective, at: Mapping[str, object]) -> Stationary:
    """Classify a point by the derivative tests. It gives a value to each parameter, and may to constants."""
    _refuse_equations(objective)
    point = {name: as_formula(value) for name, value in at.items()}
    objective, _ = fitted(objective, point)
    if missing := [parameter.name for parameter in objective.parameters if parameter.name not in point]:
        raise DeriveError(f"the point needs a value for {', '.join(missing)}")
    func = ExplicitFunction(objective, {name: value for name, value in point.items() if name in objective.data})
    if not func.is_explicit:
        raise DeriveError(f"the derivative test needs {objective.name} written out: give values to its data too")
    if len(func.unknowns) > MAX_COORDINATES:
        raise LimitError(f"the derivative test takes at most {MAX_COORDINATES} numbers")
    values = [func.exact.write(cell) for parameter in objective.parameters for cell in cells(point[parameter.name])]
    found = examined(func, Solution(dict(zip(func.unknowns, values, strict=True))), given=True)
    if found is None:
        raise DeriveError(f"the point lies outside the domain of {objective.name}")
    return found


def _refuse_equations(objective: Objective) -> None:
    """Raise at an equality constraint: on a set with no interior, the gradient need not vanish at an optimum."""
    for fact in conjuncts(objective.constraints):
        is_equation = isinstance(fact, n.Compare) and fact.relation == "="
        if is_equation or (isinstance(fact, n.Has) and fact.quality in _THIN):
            raise DeriveError(
                "under an equation among the parameters the gradient need not be zero at an optimum, and Lagrange "
                "multipliers are not derived; fit finds the optimum numerically"
            )

"""Stationary points of a loss whose sizes are symbols: the normal equations if it is quadratic, else the condition."""

from contextlib import suppress

from derive.algebra.normal import equal
from derive.algebra.simplify import simplify
from derive.algebra.simplify.matrix_form import matrix_form
from derive.algebra.tidy import tidy
from derive.calculus.branches import is_smooth_inside
from derive.calculus.derivation import Block, Derivation, Statement, say
from derive.calculus.gradient import gradient, slopes
from derive.calculus.hessian import hessian
from derive.calculus.reverse_accumulation import indices_of
from derive.calculus.stationary.classification import global_kind
from derive.calculus.stationary.stationary_point import Search, Stationary
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.entries import entry
from derive.formula.nodes import ZERO, Formula
from derive.formula.objective import Objective
from derive.formula.symbolic import to_sympy
from derive.formula.symbolic.scalars import Expr
from derive.formula.tree import conjuncts, free, substitute

_QUADRATIC = "The function is quadratic"


def search_any_size(objective: Objective) -> Search:
    parameters = objective.parameters
    blocks: list[Block] = [say("At a stationary point the gradient is zero:")]
    for parameter, slope in zip(parameters, gradient(objective).results, strict=True):
        blocks.append(Statement(n.Compare("=", slope, n.zeros(parameter.shape))))
    solution, regular = None, list[Formula]()
    if not _is_quadratic(objective):
        blocks.append(say("This could not be solved in closed form for all sizes and data."))
    elif system := _normal_equations(objective):
        steps, solution = _solved(*system, parameters[0])
        if free(system[0]).keys() & objective.data.keys():
            regular = [n.Compare("!=", n.Det(system[0]) if parameters[0].shape else system[0], ZERO)]
        blocks += steps
    else:
        blocks.append(say(f"{_QUADRATIC}, so these are linear in the parameters: they are its normal equations."))
    kind, curvature = global_kind(objective) or ("undecided", None)
    if curvature:
        blocks.append(say("Since ", objective.named, f" is {curvature}, any solution is a global {kind}."))
    stated = list(conjuncts(objective.constraints))
    if stated:
        blocks.append(say("A solution counts only if it lies in the stated domain."))
    derivation = Derivation("Stationary points", tuple(blocks))
    if solution is None:
        at = {parameter.name: to_sympy(parameter) for parameter in parameters}
        return Search((Stationary(at, "undecided", derivation, "unsolved"),), derivation)
    point = Stationary({parameters[0].name: to_sympy(solution)}, kind, derivation, "point", _in_sympy(regular + stated))
    return Search((point,), derivation)


def _in_sympy(facts: list[Formula]) -> tuple[Expr, ...]:
    """Convert the facts to SymPy, leaving out those that it cannot express."""
    written = []
    for fact in facts:
        with suppress(DeriveError):
            written.append(to_sympy(fact))
    return tuple(written)


def _solved(matrix: Formula, target: Formula, parameter: n.Symbol) -> tuple[list[Block], Formula]:
    solution = tidy(n.Inverse(matrix) @ target if parameter.shape else target / matrix)
    return [
        say(f"{_QUADRATIC}, so this is linear in ", parameter, ". These are the normal equations:"),
        Statement(n.Compare("=", _times(matrix, parameter), target)),
        say("If ", matrix, f" is {'invertible' if parameter.shape else 'not zero'}, their only solution is"),
        Statement(n.Compare("=", parameter, solution)),
    ], solution


def _normal_equations(objective: Objective) -> tuple[Formula, Formula] | None:
    """H and b, if the gradient by the only parameter is provably H w - b."""
    parameter, *others = objective.parameters
    if others or len(parameter.shape) > 1:
        return None
    (matrix,), ((variable, slope),) = hessian(objective).results, slopes(objective).entries
    if equal(matrix, ZERO):
        return None
    origin = n.zeros(parameter.shape)
    at_origin = simplify(-entry(substitute(slope, {parameter.name: origin})))
    target = matrix_form(at_origin, indices_of(variable), parameter.shape)
    linear = target and equal(gradient(objective).results[0], _times(matrix, parameter) - target, objective.facts)
    return (matrix, target) if target and linear else None


def _is_quadratic(objective: Objective) -> bool:
    """Return whether the objective is smooth and its Hessian does not depend on the parameters."""
    varying = {name for block in hessian(objective).results for name in free(block)}
    return is_smooth_inside(objective.body) and varying.isdisjoint(p.name for p in objective.parameters)


def _times(matrix: Formula, parameter: Formula) -> Formula:
    return matrix @ parameter if parameter.shape else matrix * parameter

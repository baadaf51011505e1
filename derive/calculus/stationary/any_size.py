"""Stationary points of a loss whose sizes are symbols: the normal equations if it is quadratic, else the condition."""

from derive.calculus.branches import is_smooth_inside
from derive.calculus.convexity import is_convex
from derive.calculus.derivation import Block, Derivation, Statement, say
from derive.calculus.entries import entry
from derive.calculus.gradient import gradient, slopes
from derive.calculus.hessian import hessian
from derive.calculus.matrix_form import matrix_form
from derive.calculus.narration import indices_of
from derive.calculus.normal import equal
from derive.calculus.simplify import simplify
from derive.calculus.stationary.results import Kind, Search, Stationary
from derive.calculus.tidy import tidy
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.objective import Objective
from derive.formula.symbolic import to_sympy
from derive.formula.tree import free, substitute


def search_any_size(objective: Objective) -> Search:
    parameters = objective.parameters
    blocks: list[Block] = [say("At a stationary point the gradient is zero:")]
    for parameter, slope in zip(parameters, gradient(objective).results, strict=True):
        blocks.append(Statement(n.Compare("=", slope, n.Filled(ZERO, parameter.shape) if parameter.shape else ZERO)))
    at: dict[str, Formula] = {parameter.name: parameter for parameter in parameters}
    is_quadratic = _is_quadratic(objective)
    system = is_quadratic and _normal_equations(objective)
    if system:
        (parameter,), (matrix, target) = parameters, system
        at = {parameter.name: tidy(n.Inverse(matrix) @ target if parameter.shape else target / matrix)}
        blocks += [
            say("The function is quadratic, so this is linear in ", parameter, ". These are the normal equations:")
        ]
        blocks += [Statement(n.Compare("=", _times(matrix, parameter), target))]
        blocks += [say("If ", matrix, f" is {'invertible' if parameter.shape else 'not zero'}, their only solution is")]
        blocks += [Statement(n.Compare("=", parameter, at[parameter.name]))]
    elif is_quadratic:
        blocks.append(
            say("The function is quadratic, so these are linear in the parameters: they are its normal equations.")
        )
    else:
        blocks.append(say("This could not be solved in closed form for all sizes and data."))
    kind: Kind = "minimum" if is_convex(objective) else "undecided"
    if kind == "minimum":
        blocks.append(say("Since ", objective.named, " is convex, any solution is a global minimum."))
    if any(parameter.name in free(fact) for parameter in parameters for fact in objective.facts):
        blocks.append(say("A solution counts only if it lies in the stated domain."))
    derivation = Derivation("Stationary points", tuple(blocks))
    values = {name: to_sympy(value) for name, value in at.items()}
    point = Stationary(values, kind if system else "undecided", derivation, "point" if system else "unsolved")
    return Search((point,), derivation)


def _normal_equations(objective: Objective) -> tuple[Formula, Formula] | None:
    """H and b, if the gradient by the only parameter is provably H w - b."""
    parameter, *others = objective.parameters
    if others or len(parameter.shape) > 1:
        return None
    (matrix,), ((variable, slope),) = hessian(objective).results, slopes(objective).entries
    if equal(matrix, ZERO):
        return None
    origin = n.Filled(ZERO, parameter.shape) if parameter.shape else ZERO
    at_origin = simplify(-entry(substitute(slope, {parameter.name: origin})))
    target = matrix_form(at_origin, indices_of(variable), parameter.shape)
    linear = target and equal(gradient(objective).results[0], _times(matrix, parameter) - target, objective.facts)
    return (matrix, target) if target and linear else None


def _is_quadratic(objective: Objective) -> bool:
    """Whether the Hessian is constant and no kink hides in the gradient."""
    varying = {name for block in hessian(objective).results for name in free(block)}
    return is_smooth_inside(objective.body) and varying.isdisjoint(p.name for p in objective.parameters)


def _times(matrix: Formula, parameter: Formula) -> Formula:
    return matrix @ parameter if parameter.shape else matrix * parameter

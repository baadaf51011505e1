"""Smooth functions of affine scores: the second derivative along a direction, as nonnegative multiples of squares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from derive.calculus.convexity.domain import conditions
from derive.calculus.convexity.scope import Scope
from derive.calculus.convexity.scores import Curve, curve, is_smooth, replaced, score_choices, signed, skeleton
from derive.calculus.convexity.terms import Firm, Part, Proof, Term, because, listed
from derive.calculus.derivation import Block, Chain, Remark, Step, say
from derive.calculus.differentiate import derivative
from derive.calculus.likeness import size
from derive.calculus.signs import Signs
from derive.calculus.tidy import is_zero, tidy
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula, Symbol

Matrix = list[list[Formula]]


@dataclass(frozen=True)
class Bowl:
    """A function of one variable that was shown convex."""

    lemmas: tuple[Block, ...]
    slopes: tuple[tuple[Formula, Signs], ...]  # the derivative on each piece, with what is known there
    second: Formula | None  # if there is one piece
    margin: Formula  # where it is positive, the function is strictly convex
    signs: Signs


def second_derivative_test(term: Term, scope: Scope) -> Proof | None:
    """d²/dt² φ(z(w + t a)) = Σₖₗ φₖₗ ẋₖ ẋₗ, where the scores z are affine and ẋ is their change along a."""
    formula = skeleton(term.summand, scope)
    if not is_smooth(formula, scope):
        return None
    for scores in score_choices(formula, scope):
        shape = curve(formula, scores, scope)
        if part := (_of_one_score if len(scores) == 1 else _of_several_scores)(term, shape, scope):
            return [part]
    return None


def interior(shape: Curve) -> Curve | None:
    """The curve inside its domain, where it has derivatives. None if a root may meet 0 there, as in √(t²)."""
    inside = []
    for own in conditions(shape.function, shape.scope):
        if isinstance(own.fact, n.Compare) and own.fact.relation != "!=" and shape.scope.varies(own.fact):
            strict = replace(own.fact, relation=">")
            if shape.scope.signs.assuming(*inside).holds(strict):
                continue
            if own.fact.relation == ">=" and not _crosses_zero(own.fact.left, shape):
                return None
            inside.append(strict)
    return replace(shape, bounds=(*shape.bounds, *inside), scope=shape.scope.assuming(*inside))


def _crosses_zero(gap: Formula, shape: Curve) -> bool:
    slopes = (derivative(gap, variable) for variable in shape.scores)
    return shape.scope.is_affine(gap) and any(shape.scope.signs.is_always(slope, "!=") for slope in slopes)


def nonnegative(formula: Formula, signs: Signs) -> Formula | None:
    """The formula in a form that shows it to be at least 0, if there is one."""
    if signs.interval(formula).is_always(">="):
        return formula
    factored, bounds = signs.factored(formula)
    return factored if bounds.is_always(">=") else None


def smooth_bowl(whole: Curve) -> Bowl | None:
    """φ″ ≥ 0"""
    if (shape := interior(whole)) is None:
        return None
    (variable,), signs = shape.scores, shape.scope.signs
    first = derivative(shape.function, variable)
    second = derivative(first, variable)
    if (shown := nonnegative(second, signs)) is None:
        return None
    steps = [Step("Differentiate", n.Derivative(first, variable)), Step("Differentiate again", second)]
    steps += [Step("Factor", shown)] * (shown != second)
    steps += [Step("Sign of each part", ZERO, ">" if signs.is_always(shown, ">") else ">=")] * (not is_zero(shown))
    chain = Chain(n.Derivative(n.Derivative(shape.function, variable), variable), tuple(steps))
    return Bowl((naming(shape), chain), ((first, signs),), shown, _margin(shown, variable, shape), signs)


def _margin(second: Formula, variable: Symbol, shape: Curve) -> Formula:
    """An analytic function that is positive at one point has only isolated zeros, as that of t⁴ has."""
    signs = shape.scope.signs
    if signs.is_always(second, ">"):
        return second
    for value in (Fraction(13, 7), Fraction(-13, 7), Fraction(3, 7), Fraction(-3, 7)):
        there = {variable: signed(value)}
        facts = [replaced(fact, there) for fact in signs.facts if shape.scope.varies(fact)]
        if all(map(signs.holds, facts)):
            return replaced(second, there)
    return second


def naming(shape: Curve) -> Remark:
    """Introduces the variables. One that has bounds is never used for another purpose."""
    named = {variable: score for variable, score in shape.scores.items() if variable != score}
    bounds = [bound for bound in shape.bounds if not _is_implied(bound, shape.bounds)]
    if bounds:
        shape.scope.taken.update(variable.name for variable in named)
    where = ["For ", *listed(bounds), ","] if bounds else ["Then"]
    if not named:
        return say(*where) if bounds else say("As a function of ", *listed(list(shape.scores)), ",")
    return say("Write ", *listed(list(named)), " for ", *listed(list(named.values())), ". ", *where)


def _is_implied(bound: Formula, bounds: Sequence[Formula]) -> bool:
    return isinstance(bound, n.Compare) and bound.relation == ">=" and replace(bound, relation=">") in bounds


def _of_one_score(term: Term, shape: Curve, scope: Scope) -> Part | None:
    bowl = smooth_bowl(shape)
    if bowl is None or bowl.second is None:
        return None
    ((variable, score),) = shape.scores.items()
    line = tidy(scope.leading(score))
    bend = term.summed(replaced(bowl.second, {variable: score}) * _square(line))
    is_parabola = not shape.scope.varies(bowl.second) and size(shape.function) < 10
    lemmas = (
        ()
        if is_parabola and len(scope.directions) + len(term.sums) + len(line.shape) > 0 and variable != score
        else bowl.lemmas
    )
    why = (
        ["its second derivative is never negative"]
        if variable == score
        else ["a convex function of the affine ", score]
    )
    reason = because(term.summand, 1, *why)
    return Part(term, reason, lemmas, (bend,), (Firm(line, bowl.margin, term.sums, bowl.signs),))


def _square(line: Formula) -> Formula:
    return (line.operand if isinstance(line, n.Neg) else line) ** 2


def _of_several_scores(term: Term, whole: Curve, scope: Scope) -> Part | None:
    if (shape := interior(whole)) is None:
        return None
    variables, signs = list(shape.scores), shape.scope.signs
    slopes = [derivative(shape.function, variable) for variable in variables]
    hessian = [[_shortest(derivative(slope, variable), signs) for variable in variables] for slope in slopes]
    changes = [tidy(scope.leading(score)) for score in shape.scores.values()]
    if (squares := _complete_squares(hessian, changes, signs)) is None:
        return None
    pivots = [pivot for pivot, _ in squares]
    expanded = n.add(
        cell * a * b for row, a in zip(hessian, changes, strict=True) for cell, b in zip(row, changes, strict=True)
    )
    forms = (expanded, n.add(pivot * _square(line) for pivot, line in squares))
    lemmas = (
        naming(shape),
        say(
            "the Hessian of ",
            shape.function,
            " in ",
            *listed(variables),
            " is ",
            n.Grid(tuple(map(tuple, hessian))),
            ".",
        ),
        say("Symmetric elimination leaves the pivots ", *listed(pivots), ", so it is positive semidefinite."),
    )
    if any(shape.scope.varies(line) for _, line in squares):
        squares = [(n.multiply(pivots), change) for change in changes]
    return Part(
        term,
        because(term.summand, 1, "a convex function of affine arguments"),
        (say(*lemmas[0].parts, " ", *lemmas[1].parts, " ", *lemmas[2].parts),),
        tuple(term.summed(replaced(form, dict(shape.scores.items()))) for form in forms),
        tuple(Firm(line, pivot, term.sums, signs) for pivot, line in squares),
    )


def _shortest(formula: Formula, signs: Signs) -> Formula:
    return min(tidy(formula), signs.factored(formula)[0], key=size)


def _complete_squares(matrix: Matrix, lines: list[Formula], signs: Signs) -> list[tuple[Formula, Formula]] | None:
    """Σₖₗ Hₖₗ aₖ aₗ = Σₖ dₖ (aₖ + ...)², by symmetric elimination: each pivot dₖ ≥ 0 with its line."""
    if not matrix:
        return []
    for k, row in enumerate(matrix):
        others = [other for other in range(len(row)) if other != k]
        alone = all(is_zero(row[other]) for other in others)
        pivot = nonnegative(row[k], signs)
        if pivot is None:
            return None
        if alone or signs.is_always(pivot, ">"):
            ratios = {other: ZERO if alone else _shortest(row[other] / pivot, signs) for other in others}
            rest = [[_shortest(matrix[i][j] - ratios[i] * row[j], signs) for j in others] for i in others]
            squares = _complete_squares(rest, [lines[other] for other in others], signs)
            line = tidy(n.add([lines[k], *(ratios[other] * lines[other] for other in others)]))
            return None if squares is None else [(pivot, line), *squares]
    return None

"""The second-derivative test for smooth functions of affine scores, by writing it as a weighted sum of squares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, product

from derive.algebra.arithmetic import replaced, scalar_parts, signed
from derive.algebra.tidy import is_zero, tidy
from derive.analysis.signs import Signs
from derive.calculus.convexity.convex_domain import conditions
from derive.calculus.convexity.proof_context import ProofContext
from derive.calculus.convexity.proofs import Part, Proof, Strictness, Term, Words, because
from derive.calculus.convexity.skeletons import Curve, curve, is_smooth, score_choices, skeleton
from derive.calculus.derivation import Block, Chain, Remark, Step, listed, say
from derive.calculus.differentiate import derivative
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import size
from derive.formula.nodes import ZERO, Formula, Symbol

_SHORT = 12  # the size up to which a function is differentiated free of charge
_LONG = 20  # the size from which a first derivative is factored before it is differentiated again

Matrix = list[list[Formula]]
Squares = list[tuple[Formula, Formula]]  # each weight, with the line whose square it multiplies


@dataclass(frozen=True)
class ConvexCurve:
    """The proof that a function of one variable is convex, with its derivatives for the composition rules."""

    lemmas: tuple[Block, ...]
    slopes: tuple[tuple[Formula, Signs], ...]  # the derivative on each piece, with what is known there
    second: Formula | None  # if there is one piece
    margin: Formula  # where it is positive, the function is strictly convex
    signs: Signs


def second_derivative_test(term: Term, scope: ProofContext) -> Proof | None:
    """d²/dt² φ(z(w + t a)) = Σₖₗ φₖₗ żₖ żₗ, where the scores z are affine and ż is their change along a."""
    formula = skeleton(term.summand, scope)
    if not is_smooth(formula, scope):
        return None
    for scores in score_choices(formula, scope):
        shape = curve(formula, scores, scope)
        if part := (_of_one_score if len(scores) == 1 else _of_several_scores)(term, shape, scope):
            return [part]
    return None


def interior(shape: Curve) -> Curve | None:
    """Restrict the curve to the interior of its domain. Return None if a radicand may be 0 there, as in √(t²)."""
    shape.scope.spend(len(shape.scores) * (size(shape.function) // _SHORT) ** 2)  # for the derivatives to come
    inside: list[Formula] = []
    for own in conditions(shape.function, shape.scope):
        if isinstance(own.fact, n.Compare) and own.fact.relation != "!=" and shape.scope.varies(own.fact):
            strict = replace(own.fact, relation=">")
            if shape.scope.signs.assuming(*inside).holds(strict):
                continue
            if own.fact.relation == ">" or _crosses_zero(own.fact.left, shape):
                inside.append(strict)
            elif shape.scope.signs.assuming(*inside, *(box := _open_box(shape))).holds(strict):
                inside += box
            else:
                return None
    known = tuple(_trigamma_bounds(shape))
    return replace(shape, bounds=(*shape.bounds, *inside), scope=shape.scope.assuming(*inside, *known), known=known)


def _trigamma_bounds(shape: Curve) -> Iterator[Formula]:
    """(log Γ)″(z) = ψ₁(z) > 1/z"""
    for part in dict.fromkeys(scalar_parts(shape.function)):
        match part:
            case n.Call("gamma", (z,)) if shape.scope.varies(z):
                yield n.Compare(">", n.call("polygamma", 1, z), 1 / z)


def _open_box(shape: Curve) -> list[Formula]:
    signs = shape.scope.signs
    spans = {variable: signs.interval(variable) for variable in shape.scores}
    return [n.Compare(">", variable, ZERO) for variable, span in spans.items() if span.low == 0 < span.high]


def _crosses_zero(gap: Formula, shape: Curve) -> bool:
    slopes = (derivative(gap, variable) for variable in shape.scores)
    return shape.scope.is_affine(gap) and any(shape.scope.signs.is_always(slope, "!=") for slope in slopes)


def nonnegative(formula: Formula, signs: Signs) -> Formula | None:
    """Return the formula in a form that shows it to be at least 0, or None if none is found."""
    if signs.interval(formula).is_always(">="):
        return formula
    factored, bounds = signs.factored(formula)
    return factored if bounds.is_always(">=") else None


def prove_smooth_curve(whole: Curve) -> ConvexCurve | None:
    """Prove a smooth function of one variable convex by φ″ ≥ 0. Return None if that is not shown."""
    if (shape := interior(whole)) is None:
        return None
    (variable,), signs = shape.scores, shape.scope.signs
    raw = derivative(shape.function, variable)
    first = raw if size(raw) < _LONG else _shortest(raw, signs)
    second = derivative(first, variable)
    if (shown := nonnegative(second, signs)) is None:
        return None
    steps = [Step("Differentiate", n.Derivative(raw, variable))]
    if first != raw:
        steps.append(Step("Factor", n.Derivative(first, variable)))
    steps.append(Step("Differentiate again", second))
    if shown != second:
        steps.append(Step("Factor", shown))
    if not is_zero(shown):
        rule = "Sign of each part" if signs.interval(shown).is_always(">=") else "No factor changes its sign"
        steps.append(Step(rule, ZERO, ">" if signs.is_always(shown, ">") else ">="))
    chain = Chain(n.Derivative(n.Derivative(shape.function, variable), variable), tuple(steps))
    return ConvexCurve((naming(shape), chain), ((first, signs),), shown, _margin(shown, variable, shape), signs)


def _margin(second: Formula, variable: Symbol, shape: Curve) -> Formula:
    """Return a formula whose positivity implies strict convexity: φ″, or its value at one point.

    One point suffices because an analytic function that is positive somewhere has only isolated zeros, as for t⁴.
    """
    signs = shape.scope.signs
    if signs.is_always(second, ">"):
        return second
    for value in (Fraction(13, 7), Fraction(-13, 7), Fraction(3, 7), Fraction(-3, 7)):
        there: dict[Formula, Formula] = {variable: signed(value)}
        facts = [replaced(fact, there) for fact in signs.facts if shape.scope.varies(fact)]
        if all(map(signs.holds, facts)):
            return replaced(second, there)
    return second


def naming(shape: Curve) -> Remark:
    """Return the sentence that introduces the curve's variables. The name of one with bounds is not reused."""
    named = shape.places
    bounds = [bound for bound in shape.bounds if not _is_implied(bound, shape.bounds)]
    if bounds:
        shape.scope.taken.update(variable.name for variable in shape.scores)
    words: Words = ["Write ", *listed(list(named)), " for ", *listed(list(named.values())), ". "] if named else []
    if shape.known:
        words += ["It is known that ", *listed(shape.known), ". "]
    if bounds:
        return say(*words, "For ", *listed(bounds), ",")
    return say(*words, "Then") if words else say("As a function of ", *listed(list(shape.scores)), ",")


def _is_implied(bound: Formula, bounds: Sequence[Formula]) -> bool:
    return isinstance(bound, n.Compare) and bound.relation == ">=" and replace(bound, relation=">") in bounds


def _of_one_score(term: Term, shape: Curve, scope: ProofContext) -> Part | None:
    convex = prove_smooth_curve(shape)
    if convex is None or convex.second is None:
        return None
    ((variable, score),) = shape.scores.items()
    line = tidy(scope.leading(score))
    second = _sum_of_squares(term, [(convex.second, line)], shape)
    is_evident = shape.scope.degree(shape.function) == 2 and (variable != score or len(scope.directions) > 1)
    reason = of_score(term, score, "its second derivative is never negative")
    strict = Strictness(line, convex.margin, term.sums, convex.signs)
    return Part(term, reason, () if is_evident else convex.lemmas, (second,), (strict,), ((score, line),))


def of_score(term: Term, score: Formula, why: str) -> Remark:
    """Return why a function of one affine score is convex; that is `why` if the score is the parameter itself."""
    words: Words = [why] if isinstance(score, Symbol) else ["a convex function of ", score, ", which is affine"]
    return because(term.summand, 1, *words)


def _sum_of_squares(term: Term, squares: Squares, shape: Curve) -> Formula:
    """Σ weight · line², in terms of the scores. A weight that varies stays in front of its square."""
    sizes = [(weight, line.operand if isinstance(line, n.Neg) else line) for weight, line in squares]
    parts = (replaced(weight * line**2, shape.places) for weight, line in sizes if not is_zero(weight))
    total = term.summed(n.add(parts))
    return total if any(shape.scope.varies(weight) for weight, _ in squares) else tidy(total)


def _of_several_scores(term: Term, whole: Curve, scope: ProofContext) -> Part | None:
    if (shape := interior(whole)) is None:
        return None
    variables, signs = list(shape.scores), shape.scope.signs
    if (hessian := _hessian(shape.function, variables, signs)) is None:
        return None
    changes = [tidy(scope.leading(score)) for score in shape.scores.values()]
    reason = because(term.summand, 1, "a convex function of affine arguments")
    opening = [*naming(shape).parts, " the Hessian of ", shape.function, " is ", n.Grid(tuple(map(tuple, hessian)))]
    if (squares := _complete_squares(hessian, changes, signs)) is None:
        area = nonnegative(hessian[0][0] * hessian[1][1] - hessian[0][1] ** 2, signs) if len(hessian) == 2 else None
        if area is None:
            return None
        lemma = say(*opening, ". Neither its diagonal nor its determinant, ", area, ", is negative.")
        return Part(term, reason, (lemma,))
    pivots = [pivot for pivot, _ in squares]
    expanded = n.add(hessian[i][j] * a * b for (i, a), (j, b) in product(enumerate(changes), repeat=2))
    second = (tidy(term.summed(replaced(expanded, shape.places))), _sum_of_squares(term, squares, shape))
    elimination = ". Symmetric elimination leaves the pivots ", *listed(pivots), ", so it is positive semidefinite."
    if any(shape.scope.varies(line) for _, line in squares):
        squares = [(n.multiply(pivots), change) for change in changes]
    has_no_edge = shape.bounds == whole.bounds  # along an edge of the domain, the function may be affine
    strict = tuple(Strictness(line, pivot, term.sums, signs) for pivot, line in squares if has_no_edge)
    rates = tuple(zip(shape.scores.values(), changes, strict=True))
    return Part(term, reason, (say(*opening, *elimination),), second, strict, rates)


def _hessian(function: Formula, variables: Sequence[Symbol], signs: Signs) -> Matrix | None:
    """Return the Hessian, or None as soon as a diagonal entry may be negative."""
    slopes, cells = [], {}
    for k, variable in enumerate(variables):
        slopes.append(derivative(function, variable))
        if (cell := nonnegative(derivative(slopes[k], variable), signs)) is None:
            return None
        cells[k, k] = _shortest(cell, signs)
    for i, j in combinations(range(len(variables)), 2):
        cells[i, j] = cells[j, i] = _shortest(derivative(slopes[i], variables[j]), signs)
    return [[cells[i, j] for j in range(len(variables))] for i in range(len(variables))]


def _shortest(formula: Formula, signs: Signs) -> Formula:
    return min(tidy(formula), signs.factored(formula)[0], key=size)


def _complete_squares(matrix: Matrix, lines: list[Formula], signs: Signs) -> Squares | None:
    """Write Σₖₗ Hₖₗ aₖ aₗ = Σₖ dₖ (aₖ + ...)² by LDLᵀ elimination. Return each pivot dₖ ≥ 0 with its linear form."""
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

"""A term as an elementary function of a few scalars, such as the affine score w · xⱼ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from derive.calculus.arithmetic import replaced, scalar_parts, signed
from derive.calculus.convexity.scope import Scope, opened
from derive.calculus.entries import ENTRYWISE
from derive.calculus.likeness import key
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import children, fresh, rebuild

MAX_SCORES = 6
LETTERS = "tsuvrzpq"


@dataclass(frozen=True)
class Curve:
    """`function` of the variables gives the term where each variable is its score."""

    function: Formula
    scores: Mapping[Symbol, Formula]
    bounds: tuple[Formula, ...]  # on the variables, as the scores obey them
    scope: Scope  # in which the variables vary, within the bounds

    @property
    def places(self) -> dict[Formula, Formula]:
        return {variable: score for variable, score in self.scores.items() if variable != score}


def skeleton(formula: Formula, scope: Scope) -> Formula:
    """The formula with each definition opened that hides scalar arithmetic which is not affine."""
    if scope.is_affine(formula):
        return formula
    if (body := opened(formula)) is not formula:
        return skeleton(body, scope)
    return rebuild(formula, lambda part: skeleton(part, scope)) if isinstance(formula, ENTRYWISE) else formula


def bottlenecks(formula: Formula, scope: Scope) -> Iterator[Formula]:
    """The scalar parts through which alone the formula varies, outermost first."""
    part = formula
    while isinstance(part, ENTRYWISE):
        part = next(filter(scope.varies, children(part)))
        is_value = not isinstance(part, n.Compare | n.Logic | n.Member | n.Neg)
        if is_value and not scope.varies(replaced(formula, {part: n.ZERO})):
            yield part


def atoms(formula: Formula, scope: Scope, coarse: bool = False) -> list[Formula]:
    """The smallest scalar parts that vary or, if `coarse`, the largest that are affine."""
    if not scope.varies(formula):
        return []
    if not isinstance(formula, ENTRYWISE) or (coarse and isinstance(formula, n.Add) and scope.is_affine(formula)):
        return [formula]
    return list({key(atom): atom for part in children(formula) for atom in atoms(part, scope, coarse)}.values())


def score_choices(formula: Formula, scope: Scope) -> list[list[Formula]]:
    """The sets of affine scores that the formula is an elementary function of, the fewest first."""
    finest = atoms(formula, scope)
    if not all(map(scope.is_affine, finest)):
        return []
    single = next(filter(scope.is_affine, bottlenecks(formula, scope)), None)
    if single is not None:
        return [finest if len(finest) == 1 and isinstance(finest[0], Symbol) else [single]]
    coarse = atoms(formula, scope, coarse=True)
    choices = [finest] if coarse == finest or len(finest) == 1 else sorted([finest, coarse], key=len)
    return [scores for scores in choices if len(scores) <= MAX_SCORES]


def curve(formula: Formula, scores: Sequence[Formula], scope: Scope) -> Curve:
    """A scalar parameter stands for itself."""
    variables: dict[Symbol, Formula] = {}
    bounds: list[Formula] = []
    for score in scores:
        new = fresh({*scope.taken, *(variable.name for variable in variables)}, LETTERS)
        variable = score if isinstance(score, Symbol) else new
        variables[variable] = score
        if variable != score:
            bounds += _bounds(variable, score, scope)
    function = replaced(formula, {score: variable for variable, score in variables.items()})
    return Curve(function, variables, tuple(bounds), scope.over(list(variables)).assuming(*bounds))


def _bounds(variable: Symbol, score: Formula, scope: Scope) -> Iterator[Formula]:
    """A bound that was rounded is rounded further, to a number that reads well."""
    span = scope.signs.interval(score)
    if isinstance(span.low, Fraction):
        low = span.low if span.low.denominator <= 1000 else Fraction(span.low * 100 // 1, 100)
        yield n.Compare(">" if span.low_open else ">=", variable, signed(low))
    if isinstance(span.high, Fraction):
        high = span.high if span.high.denominator <= 1000 else -Fraction(-span.high * 100 // 1, 100)
        yield n.Compare("<" if span.high_open else "<=", variable, signed(high))


def is_smooth(formula: Formula, scope: Scope) -> bool:
    """Whether no scalar part that varies has a kink, a jump or poles of its own."""

    def is_rough(part: Formula) -> bool:
        if isinstance(part, n.Call):
            return FUNCTIONS[part.name].kink is not None or not FUNCTIONS[part.name].continuous
        return isinstance(part, n.Cases | n.Indicator)

    return not any(is_rough(part) and scope.varies(part) for part in scalar_parts(formula))

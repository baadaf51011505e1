"""Write a term as an elementary function of a few scalars, such as the affine score w · xⱼ."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from derive.algebra.arithmetic import replaced, scalar_parts, signed
from derive.algebra.tidy import tidy
from derive.analysis.domain_conditions import domain_conditions
from derive.analysis.kinks import is_piecewise
from derive.calculus.convexity.proof_context import ProofContext, opened
from derive.calculus.differentiate import derivative
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key
from derive.formula.entries import ENTRYWISE
from derive.formula.linear_combination import linear
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import children, free, fresh, rebuild

MAX_SCORES = 6
LETTERS = "tsuvrzpq"


@dataclass(frozen=True)
class Curve:
    """A term written as `function` of new variables, each of which stands for one of the `scores`."""

    function: Formula
    scores: Mapping[Symbol, Formula]
    bounds: tuple[Formula, ...]  # on the variables, as the scores obey them
    scope: ProofContext  # in which the variables vary, within the bounds
    known: tuple[Formula, ...] = ()  # inequalities from the textbook that the scope has been told

    @property
    def places(self) -> dict[Formula, Formula]:
        return {variable: score for variable, score in self.scores.items() if variable != score}


def skeleton(formula: Formula, scope: ProofContext) -> Formula:
    """Return the formula with the definitions in its scalar arithmetic expanded, except for affine ones."""
    if scope.is_affine(formula):
        return formula
    if (body := opened(formula)) is not formula:
        return skeleton(body, scope)
    return rebuild(formula, lambda part: skeleton(part, scope)) if isinstance(formula, ENTRYWISE) else formula


def bottlenecks(formula: Formula, scope: ProofContext) -> Iterator[Formula]:
    """Yield each scalar part that contains all of the dependence on the variables, outermost first."""
    part = formula
    while isinstance(part, ENTRYWISE):
        part = next(filter(scope.varies, children(part)))
        is_value = not isinstance(part, n.Compare | n.Logic | n.Member | n.Neg)
        if is_value and not scope.varies(replaced(formula, {part: n.ZERO})):
            yield part


def atoms(
    formula: Formula, scope: ProofContext, is_whole: Callable[[Formula], bool] = lambda _: False
) -> list[Formula]:
    """Return the smallest scalar parts that vary. A part that satisfies `is_whole` is not taken apart."""
    if not scope.varies(formula):
        return []
    if not isinstance(formula, ENTRYWISE) or is_whole(formula):
        return [formula]
    return list({key(atom): atom for part in children(formula) for atom in atoms(part, scope, is_whole)}.values())


def score_choices(formula: Formula, scope: ProofContext) -> list[list[Formula]]:
    """Return the sets of affine scores of which the formula is an elementary function, smallest first."""
    finest = atoms(formula, scope)
    if not all(map(scope.is_affine, finest)):
        return []
    single = next(filter(scope.is_affine, bottlenecks(formula, scope)), None)
    if single is not None:
        return [finest if len(finest) == 1 and isinstance(finest[0], Symbol) else [single]]
    coarse = atoms(formula, scope, lambda part: isinstance(part, n.Add) and scope.is_affine(part))
    choices = [finest] if coarse == finest or len(finest) == 1 else sorted([finest, coarse], key=len)
    return [scores for scores in choices if len(scores) <= MAX_SCORES]


def curve(formula: Formula, scores: Sequence[Formula], scope: ProofContext) -> Curve:
    """Return the formula as a function of the scores, with their bounds. A scalar parameter keeps its name."""
    variables: dict[Symbol, Formula] = {}
    bounds: list[Formula] = []
    for score in scores:
        new = fresh({*scope.taken, *(variable.name for variable in variables)}, LETTERS)
        variable = score if isinstance(score, Symbol) else new
        variables[variable] = score
        if variable != score:
            bounds += _bounds(variable, score, scope)
    letters: dict[Formula, Formula] = {score: variable for variable, score in variables.items()}
    inner = scope.over(list(variables)).assuming(*bounds)
    former = scope.directions.keys() - {variable.name for variable in variables}
    for fact in (*scope.signs.facts, *(own for score in scores for own in scope.signs.about_entry(score))):
        bound = replaced(fact, letters)
        is_affine = isinstance(bound, n.Compare) and inner.is_affine(bound.left - bound.right)
        if is_affine and inner.varies(bound) and former.isdisjoint(free(bound)) and not inner.signs.holds(bound):
            bounds.append(bound)
            inner = inner.assuming(bound)
    return Curve(replaced(formula, letters), variables, tuple(bounds), inner)


def _bounds(variable: Symbol, score: Formula, scope: ProofContext) -> Iterator[Formula]:
    """Yield the bounds of the score as facts about the variable, with long fractions rounded outwards."""
    span = scope.signs.interval(score)
    if isinstance(span.low, Fraction):
        low = span.low if span.low.denominator <= 1000 else Fraction(span.low * 100 // 1, 100)
        yield n.Compare(">" if span.low_open else ">=", variable, signed(low))
    if isinstance(span.high, Fraction):
        high = span.high if span.high.denominator <= 1000 else -Fraction(-span.high * 100 // 1, 100)
        yield n.Compare("<" if span.high_open else "<=", variable, signed(high))


def is_smooth(formula: Formula, scope: ProofContext) -> bool:
    """Return whether no scalar part that varies has a kink or a jump."""
    return not any(is_piecewise(part) and scope.varies(part) for part in scalar_parts(formula))


@dataclass(frozen=True)
class Increment:
    """The integral of a density, which is positive on all reals, from one affine score to another."""

    density: Formula
    variable: Symbol
    lower: Formula
    upper: Formula


def as_increment(formula: Formula, scope: ProofContext) -> Increment | None:
    """Return F(b) − F(a) as the integral of F′, if F is smooth and strictly monotone; otherwise None."""
    counts = linear(skeleton(formula, scope))
    if sorted(counts.values()) != [-1, 1] or not all(map(scope.varies, counts)):
        return None
    ends = sorted(counts, key=counts.__getitem__)
    scores = [score for end in ends for score in islice(filter(scope.is_affine, bottlenecks(end, scope)), 1)]
    if len(scores) < 2:
        return None
    t = fresh(scope.taken, LETTERS)
    function, twin = (replaced(end, {score: t}) for end, score in zip(ends, scores, strict=True))
    line = scope.over([t])
    if key(function) != key(twin) or not is_smooth(function, line):
        return None
    if not all(line.signs.is_always(need.left, ">") for need in domain_conditions(function) if line.varies(need)):
        return None
    slope = derivative(function, t)
    if line.signs.is_always(slope, ">"):
        return Increment(slope, t, *scores)
    return Increment(tidy(-slope), t, *reversed(scores)) if line.signs.is_always(slope, "<") else None

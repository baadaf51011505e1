"""Prove a piecewise function of one variable convex: its pieces are convex and meet, and its slope never drops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from derive.algebra.arithmetic import replaced, scalar_parts
from derive.algebra.tidy import tidy
from derive.analysis.intervals import OPPOSITE
from derive.analysis.kinks import may_jump, pieces_of, switch_of
from derive.calculus.convexity.convex_domain import conditions
from derive.calculus.convexity.proof_context import ProofContext
from derive.calculus.convexity.proofs import Part, Proof, Strictness, Term
from derive.calculus.convexity.skeletons import Curve, curve, is_smooth, score_choices, skeleton
from derive.calculus.convexity.smooth import ConvexCurve, naming, of_score, prove_smooth_curve
from derive.calculus.derivation import Chain, Remark, Step, say
from derive.calculus.differentiate import derivative
from derive.formula import nodes as n
from derive.formula.nodes import ONE, ZERO, Formula, Symbol
from derive.formula.tree import rebuild


@dataclass(frozen=True)
class Piece:
    """The function between two breakpoints. An end that is None is the end of the domain."""

    function: Formula
    low: Formula | None = None
    high: Formula | None = None

    def limits(self, variable: Symbol, relation: n.Relation) -> list[Formula]:
        pairs = ((self.low, variable), (variable, self.high))
        return [n.Compare(relation, left, right) for left, right in pairs if left and right]


def piecewise_test(term: Term, scope: ProofContext) -> Proof | None:
    """Prove a term convex if it is a convex piecewise function of one affine score."""
    formula = skeleton(term.summand, scope)
    scores = next(iter(score_choices(formula, scope)), [])
    if len(scores) != 1 or is_smooth(formula, scope) or not (found := prove_curve(curve(formula, scores, scope))):
        return None
    strict = Strictness(tidy(scope.leading(scores[0])), found.margin, term.sums, found.signs)
    return [Part(term, of_score(term, scores[0], "these pieces show"), found.lemmas, strict=(strict,))]


def prove_curve(shape: Curve) -> ConvexCurve | None:
    """Return a proof that a function of one variable is convex, or None if none is found."""
    if is_smooth(shape.function, shape.scope):
        return prove_smooth_curve(shape)
    (variable,), scope = shape.scores, shape.scope
    pieces = _cut(Piece(shape.function), variable, scope)
    if pieces is None or not _has_no_stray_values(shape.function, pieces, variable, scope):
        return None
    pieces = _joined(pieces)
    proofs = [found for piece in pieces if (found := _smooth_piece(piece, variable, shape))]
    if len(proofs) < len(pieces):
        return None
    slopes = [found.slopes[0][0] for found in proofs]
    joints = [_joint(*pair, slopes[k : k + 2], variable, scope) for k, pair in enumerate(pairwise(pieces))]
    if None in joints:
        return None
    strict = all(found.signs.is_always(found.margin, ">") for found in proofs)
    lemmas = (naming(shape), *_chains(shape.function, pieces, proofs, variable), *filter(None, joints))
    return ConvexCurve(lemmas, tuple(found.slopes[0] for found in proofs), None, ONE if strict else ZERO, scope.signs)


def _smooth_piece(piece: Piece, variable: Symbol, shape: Curve) -> ConvexCurve | None:
    """Return a proof that the piece is convex, if it is also defined at its breakpoints."""
    closed = shape.scope.assuming(*piece.limits(variable, "<="))
    needed = (own.fact for own in conditions(piece.function, closed) if closed.varies(own.fact))
    if not all(map(closed.signs.holds, needed)):
        return None
    inside = shape.scope.assuming(*piece.limits(variable, "<"))
    return prove_smooth_curve(replace(shape, function=piece.function, bounds=(), scope=inside))


def _joined(pieces: list[Piece]) -> list[Piece]:
    """Merge neighbouring pieces that have the same formula."""
    runs = (list(run) for _, run in groupby(pieces, key=lambda piece: piece.function))
    return [replace(run[0], high=run[-1].high) for run in runs]


def _chains(
    function: Formula, pieces: list[Piece], proofs: list[ConvexCurve], variable: Symbol
) -> Iterator[Chain | Remark]:
    def cases(values: list[Formula]) -> Formula:
        guards = tuple(n.Compare("<", variable, piece.high) for piece in pieces if piece.high)
        return n.Cases(tuple(values), guards) if guards else values[0]

    slope = cases([found.slopes[0][0] for found in proofs])
    steps = (
        Step("Differentiate each piece", n.Derivative(slope, variable)),
        Step("Differentiate again", cases([found.second or ZERO for found in proofs])),
        Step("Sign of each piece", ZERO, ">="),
    )
    yield Chain(function, (Step("Split into pieces", cases([piece.function for piece in pieces])),))
    yield say("Inside each piece,")
    yield Chain(n.Derivative(n.Derivative(function, variable), variable), steps)


def _settled(formula: Formula, scope: ProofContext) -> Formula:
    """Return the formula without the kinks and cases that the facts decide. A decided condition becomes 1 or 0."""
    if not any(map(switch_of, scalar_parts(formula))):
        return formula
    formula = rebuild(formula, lambda part: _settled(part, scope))
    gap = tidy(switch_of(formula) or ZERO)

    def is_always(relation: n.Relation) -> bool:
        return scope.signs.is_always(gap, relation)

    match formula:
        case n.Call() if pieces := pieces_of(formula):
            sides: Sequence[n.Relation] = (">", "<", "=") if may_jump(formula) else (">=", "<=")
            return next((piece for piece, side in zip(pieces, sides, strict=False) if is_always(side)), formula)
        case n.Compare(relation):
            return ONE if is_always(relation) else ZERO if is_always(OPPOSITE[relation]) else formula
        case n.Logic(connective, operands) if set(operands) <= {ZERO, ONE}:
            return n.lift(int((all if connective == "and" else any)(operand == ONE for operand in operands)))
        case n.Indicator(n.Number() as truth):
            return truth
        case n.Cases(values, guards) if set(guards) <= {ZERO, ONE}:
            return next((value for value, guard in zip(values, (*guards, ONE), strict=False) if guard == ONE), formula)
    return formula


def _cut(piece: Piece, variable: Symbol, scope: ProofContext) -> list[Piece] | None:
    """Return smooth pieces from left to right, cut at the roots of the switches; None if that fails."""
    scope.spend()
    inside = scope.assuming(*piece.limits(variable, "<"))
    function = _settled(piece.function, inside)
    if is_smooth(function, scope):
        return [replace(piece, function=tidy(function))]
    gaps = filter(None, map(switch_of, scalar_parts(function)))
    for root in (root for gap in gaps for root in _roots(gap, variable, scope)):
        between = all(scope.signs.holds(limit) for limit in _at(piece.limits(variable, "<="), variable, root))
        if between and not any(end and scope.signs.is_always(root - end, "=") for end in (piece.low, piece.high)):
            left = _cut(Piece(function, piece.low, root), variable, scope)
            right = left and _cut(Piece(function, root, piece.high), variable, scope)
            return left and right and left + right
    return None


def _roots(gap: Formula, variable: Symbol, scope: ProofContext) -> Iterator[Formula]:
    """Yield the roots of the linear factors of a switch."""
    if not is_smooth(gap, scope) or not scope.varies(gap):
        return
    for factor in [gap] if scope.is_affine(gap) else scalar_parts(scope.signs.factored(gap)[0]):
        if scope.degree(factor) == 1 and scope.signs.is_always(slope := derivative(factor, variable), "!="):
            yield scope.signs.factored(-replaced(factor, {variable: ZERO}) / slope)[0]


def _at(formulas: Sequence[Formula], variable: Symbol, place: Formula) -> list[Formula]:
    return [replaced(formula, {variable: place}) for formula in formulas]


def _has_no_stray_values(function: Formula, pieces: list[Piece], variable: Symbol, scope: ProofContext) -> bool:
    """Return whether the value at each breakpoint is the limit from the left."""
    if not any(map(may_jump, scalar_parts(function))):
        return True
    joints = [(piece, piece.high) for piece in pieces if piece.high]
    values = (_at([function, piece.function], variable, joint) for piece, joint in joints)
    return all(_agree(value, limit, scope) for value, limit in values)


def _agree(value: Formula, limit: Formula, scope: ProofContext) -> bool:
    """Return whether the value equals the limit in every case that the facts leave open."""
    value = _settled(value, scope)
    for cases in (part for part in scalar_parts(value) if isinstance(part, n.Cases)):
        guards = (*cases.conditions, ONE)
        reached = zip(cases.values, guards[: guards.index(ONE) + 1], strict=False)
        return all(_agree(replaced(value, {cases: case}), limit, scope) for case, guard in reached if guard != ZERO)
    return scope.signs.is_always(value - limit, "=")


def _joint(
    left: Piece, right: Piece, slopes: Sequence[Formula], variable: Symbol, scope: ProofContext
) -> Remark | None:
    """Return the remark that two pieces meet with a slope that does not drop, or None if that is not proved."""
    place, signs = left.high or ZERO, scope.signs
    needed = [own.fact for own in conditions(n.add(slopes), scope) if scope.varies(own.fact)]
    if not all(map(signs.holds, _at(needed, variable, place))):
        return None
    gap, first, last = _at([right.function - left.function, *slopes], variable, place)
    if not signs.is_always(gap, "=") or not signs.is_always(last - first, ">="):
        return None
    first, last = (signs.factored(slope)[0] for slope in (first, last))
    if first == last:
        return say("At ", place, " two pieces meet with the same slope, ", first, ".")
    return say("At ", place, " two pieces meet, and the slope rises from ", first, " to ", last, ".")

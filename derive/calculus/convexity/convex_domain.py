"""Where a formula is defined, and that this set is convex.

The other rules speak only of the points where a formula is defined. That suffices once the domain is known to be convex
and so in one piece, as that of 1/x² is not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import floor, inf

from derive.algebra.tidy import tidy
from derive.analysis.domain_conditions import own_domain_conditions
from derive.analysis.intervals import OPPOSITE, Interval, point
from derive.calculus.convexity.proof_context import ProofContext, opened
from derive.calculus.convexity.proofs import Prove, Term
from derive.calculus.convexity.skeletons import as_increment
from derive.formula import nodes as n
from derive.formula.entries import component, new_indices
from derive.formula.linear_combination import rational
from derive.formula.nodes import ZERO, Formula
from derive.formula.tree import bound, children, free, rebuild, unfold

_CONVEX_SETS = ("symmetric", "diagonal", "positive definite", "positive semidefinite")


@dataclass(frozen=True)
class Condition:
    """What one operation needs in order to have a value."""

    fact: n.Compare | n.Has  # a comparison is with 0, by >, ≥ or ≠
    operation: Formula
    binders: tuple[n.Binder, ...] = ()
    guard: Formula | None = None  # what holds in the case that it stands in, if it stands in one
    delimits: bool = True  # wherever it fails, the operation has no value


def conditions(formula: Formula, scope: ProofContext) -> list[Condition]:
    """Return the conditions under which the formula is defined, those of inner operations first."""
    found: dict[Formula, list[Condition]] = {}

    def visit(part: Formula) -> list[Condition]:
        if part not in found:
            found[part] = list(dict.fromkeys((*inside(part), *_needs(part, scope))))
        return found[part]

    def inside(part: Formula) -> list[Condition]:
        match part:
            case n.Apply(n.Function(body=Formula())) if unfold(part) is not part:
                return visit(unfold(part))
            case n.Binder(body):
                return [replace(own, binders=(replace(part, body=ZERO), *own.binders)) for own in visit(body)]
            case n.Cases(values, guards):
                guarded = [_in_case(own, guards, k, scope) for k, value in enumerate(values) for own in visit(value)]
                return [*(own for guard in guards for own in visit(guard)), *guarded]
            case _ if bound(part):
                return []
        return [own for child in children(part) for own in visit(child)]

    return visit(formula)


def _in_case(condition: Condition, guards: Sequence[Formula], position: int, scope: ProofContext) -> Condition:
    """Restrict a condition to one case. If the cases depend on the variables, it no longer delimits the domain."""
    earlier = (guard for guard in guards[:position] if isinstance(guard, n.Compare))
    known = (
        *(replace(guard, relation=OPPOSITE[guard.relation]) for guard in earlier),
        *guards[position : position + 1],
    )
    delimits = condition.delimits and not any(map(scope.varies, guards))
    return replace(condition, guard=n.Logic("and", (*known, *filter(None, [condition.guard]))), delimits=delimits)


def _needs(operation: Formula, scope: ProofContext) -> Iterator[Condition]:
    match operation:
        case n.Div() | n.Call():
            yield from (Condition(need, operation) for need in own_domain_conditions(operation))
        case n.Inverse(matrix) if scope.varies(matrix):
            yield Condition(n.Has(matrix, "positive definite"), operation, delimits=False)
        case n.Pow(base, exponent) if scope.varies(operation):
            value, span = rational(exponent), scope.signs.interval(exponent)
            if value is None or value.denominator > 1:
                moves = scope.varies(exponent)
                fact = n.Compare(">=" if span.is_always(">=") and not moves else ">", base, ZERO)
                yield Condition(fact, operation, delimits=moves or _holds_no_integer(span))
            elif value < 0:
                yield Condition(n.Compare("!=", base, ZERO), operation)


def _holds_no_integer(span: Interval) -> bool:
    return span.low != -inf and all((span & point(floor(span.low) + step)).is_empty for step in (0, 1))


def _is_flat(fact: Formula, scope: ProofContext) -> bool:
    """Whether the fact plainly marks out a convex set: it is about data, or is an affine or a matrix inequality."""
    match fact:
        case n.Compare(relation, left, right) if relation != "!=":
            return scope.is_affine(left) and scope.is_affine(right)
        case n.Has(subject, quality) if quality in _CONVEX_SETS:
            return scope.is_affine(subject)
    return not scope.varies(fact)


@dataclass(frozen=True)
class ConvexDomain:
    scope: ProofContext  # knows the limits that hold everywhere
    limits: tuple[Formula, ...]  # the conditions that the facts do not imply. A free index takes every value.
    dropped: tuple[Formula, ...]  # the stated constraints that are not shown to mark out a convex set


def domain(formula: Formula, scope: ProofContext, prove: Prove) -> ConvexDomain | Formula:
    """The domain if it is shown convex, or else the operation that may cut a hole in it.

    A fact that may cut one is dropped: what is convex on the larger set is so on the smaller.
    """
    curved = [fact for fact in scope.signs.facts if not _is_flat(fact, scope)]
    scope = scope.keeping(lambda fact: fact not in curved)
    limits: list[Formula] = [fact for fact in map(_against_zero, curved) if _is_convex_bound(fact, scope, prove)]
    dropped = tuple(fact for fact in curved if _against_zero(fact) not in limits)
    scope = scope.assuming(*limits)
    needed = [replace(own, fact=_essence(own.fact, scope)) for own in conditions(formula, scope)]
    for own in sorted(needed, key=lambda own: not (own.delimits and _is_flat(own.fact, scope))):
        fact, local = own.fact, scope.within(own.binders, own.fact).assuming(*filter(None, [own.guard]))
        if _is_met(fact, local) if scope.varies(fact) else local.signs.holds(fact):
            continue
        if scope.varies(fact) and not (own.delimits and _bounds_a_convex_set(fact, local, prove)):
            return own.operation
        if whole := None if own.guard else unindexed(fact, own.binders):
            scope = scope.assuming(whole)
        if whole or scope.varies(fact):
            limits.append(whole or fact)
    return ConvexDomain(scope, tuple(dict.fromkeys(limits)), dropped)


def on_own_domain(formula: Formula, scope: ProofContext, prove: Prove) -> ProofContext | None:
    """The scope in which to prove something of a formula on all of its domain, if that is convex."""
    region = domain(formula, scope, prove)
    return region.scope if isinstance(region, ConvexDomain) else None


def _against_zero(fact: Formula) -> Formula:
    match fact:
        case n.Compare(">" | ">=" as relation, high, low) | n.Compare("<" | "<=" as relation, low, high):
            return n.Compare(">=" if "=" in relation else ">", high if low == ZERO else high - low, ZERO)
    return fact


def _is_convex_bound(fact: Formula, scope: ProofContext, prove: Prove) -> bool:
    """Whether a stated bound has a value everywhere, and marks out a convex set."""
    is_total = all(_is_met(own.fact, scope) for own in conditions(fact, scope) if scope.varies(own.fact))
    return is_total and _bounds_a_convex_set(fact, scope, prove)


def _bounds_a_convex_set(fact: Formula, scope: ProofContext, prove: Prove) -> bool:
    """Whether the fact is g > 0 or g ≥ 0 with g concave, and so defines a convex set."""
    match fact:
        case n.Compare(">" | ">=", gap, _):
            return prove([Term(component(gap, new_indices(len(gap.shape), gap)), -n.ONE)], scope) is not None
    return False


def _is_met(fact: Formula, scope: ProofContext) -> bool:
    """Whether the condition is proved. A denominator that varies must keep one sign, and not merely avoid 0."""
    match fact:
        case n.Compare("!=", n.Mul(factors), _):
            return all(_is_met(n.Compare("!=", factor, ZERO), scope) for factor in factors if scope.varies(factor))
        case n.Compare("!=", n.Pow(part, _) | n.Neg(part), _):
            return _is_met(n.Compare("!=", part, ZERO), scope)
        case n.Compare("!=", gap, _):
            return scope.signs.is_always(gap, ">") or scope.signs.is_always(gap, "<")
    return scope.signs.holds(fact)


def _essence(fact: n.Compare | n.Has, scope: ProofContext) -> n.Compare | n.Has:
    """Return the condition without its positive factors, which do not affect it."""

    def essential(gap: Formula) -> Formula:
        match gap:
            case n.Mul(factors):
                return n.multiply(essential(f) for f in factors if not scope.signs.interval(f).is_always(">"))
            case n.Div(numerator, denominator) if scope.signs.interval(denominator).is_always(">="):
                return essential(numerator)
            case n.Div(numerator, denominator) if scope.signs.interval(numerator).is_always(">"):
                return essential(denominator)
            case n.Sum(body, _, _, where) if where and scope.signs.interval(body).is_always(">"):
                return replace(gap, body=n.ONE)
            case n.Add() if increment := as_increment(gap, scope):
                return tidy(increment.upper - increment.lower)
        return gap if scope.is_affine(gap) or opened(gap) is gap else essential(opened(gap))

    return replace(fact, left=essential(fact.left)) if isinstance(fact, n.Compare) else fact


def unindexed(formula: Formula, binders: Sequence[n.Binder]) -> Formula | None:
    """Restate a condition on every entry, such as xᵢ > 0, as one on the whole array, or return None."""
    axes = {binder.index.name: binder.range for binder in binders}
    wholes = set()

    def whole(part: Formula) -> Formula:
        if isinstance(part, n.Entry) and all(isinstance(index, n.Symbol) for index in part.indices):
            names = [name for index in part.indices if index for name in free(index)]
            if len(set(names)) == len(names) and tuple(map(axes.get, names)) == part.base.shape[: len(names)]:
                wholes.add((part.indices, part.base.shape))
                return part.base
        return rebuild(part, whole) if isinstance(part, n.Compare | n.Add | n.Neg) else part

    result = whole(formula)
    complete = axes.keys().isdisjoint(free(result)) and not any(binder.where for binder in binders)
    return result if complete and len(wholes) <= 1 else None

"""Search for a convexity proof: split a formula into terms, and try the rules on each term or group of terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from derive.algebra.arithmetic import extent
from derive.algebra.tidy import tidy
from derive.analysis.signs import MAX_EXTENT, Signs
from derive.calculus.convexity import composition, forms, logarithms, recasting
from derive.calculus.convexity.convex_domain import domain
from derive.calculus.convexity.piecewise import piecewise_test
from derive.calculus.convexity.proof_context import MAX_ATTEMPTS, ProofContext
from derive.calculus.convexity.proofs import Proof, Term, split
from derive.calculus.convexity.skeletons import atoms, is_smooth, score_choices, skeleton
from derive.calculus.convexity.smooth import second_derivative_test
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key
from derive.formula.nodes import Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import names

MAX_DEPTH = 24  # of terms that wait for the proof of another

_DIRECT = (
    logarithms.interval_probability,
    second_derivative_test,
    forms.quadratic_form,
    forms.double_sum,
    forms.log_determinant,
    forms.inverse_form,
)
_FROM_PARTS = (composition.known_function, composition.norm, logarithms.log_sum_exp, composition.monotone_function)
_RECAST = (
    recasting.rewritten,
    recasting.each_value,
    composition.perspective,
    composition.several_parts,
    logarithms.log_convex,
    logarithms.homogeneous,
)


@dataclass(frozen=True)
class Certificate:
    """A proof that a loss is convex in the variables of the scope, wherever the `limits` hold."""

    proof: Proof
    scope: ProofContext
    limits: tuple[Formula, ...]
    dropped: tuple[Formula, ...]  # constraints that the proof leaves out, since their set may not be convex


def certify(objective: Objective, variables: Sequence[Symbol], attempts: int = MAX_ATTEMPTS) -> Certificate | Formula:
    """Return a certificate of convexity in these parameters, or else the subformula that blocks the proof.

    Terms in matrix style may be convex only together, so they get a second try with their entries written out.
    """
    if extent(objective.body) > MAX_EXTENT:
        return objective.body
    taken = names(objective.named, *objective.parameters, *objective.definitions, *objective.facts)
    scope = ProofContext.of(variables, Signs.about(objective), taken, attempts)
    obstacle = objective.body
    try:
        region = domain(objective.body, scope, prove)
        if isinstance(region, Formula):
            return region
        proof, clusters = [], _clusters([Term(objective.body)], region.scope)
        for cluster in clusters:
            obstacle = tidy(n.add(term.summand for term in cluster))
            if (own := _prove_cluster(cluster, region.scope)) is None:
                whole = recasting.rewritten(Term(objective.body), region.scope, prove) if len(clusters) > 1 else None
                return obstacle if whole is None else Certificate(whole, region.scope, region.limits, region.dropped)
            proof += own
    except DeriveError:  # the budget is spent, or a function has no derivative rule
        return obstacle
    return Certificate(proof, region.scope, region.limits, region.dropped)


def prove(terms: Sequence[Term], scope: ProofContext) -> Proof | None:
    """Prove that the sum of the terms is convex wherever it is defined. Return None if no proof is found."""
    return _prove_each(_clusters(terms, scope), scope)


def _prove_each(clusters: Sequence[Sequence[Term]], scope: ProofContext) -> Proof | None:
    whole = []
    for cluster in clusters:
        if (proof := _prove_cluster(cluster, scope)) is None:
            return None
        whole += proof
    return whole


class _Cluster(NamedTuple):
    terms: list[Term]
    links: set[tuple[tuple[n.Sum, ...], Formula]]  # each part that varies, with the sums that it stands under


def _clusters(terms: Sequence[Term], scope: ProofContext) -> list[list[Term]]:
    """Group the non-affine terms that are under the same sums and are connected by shared subformulas."""
    clusters: list[_Cluster] = []
    for term in _curved(terms, scope):
        links = {(term.sums, key(atom)) for atom in atoms(skeleton(term.core, scope), scope)}
        linked = [cluster for cluster in clusters if cluster.links & links]
        clusters = [cluster for cluster in clusters if not cluster.links & links]
        members = [member for cluster in linked for member in cluster.terms]
        clusters.append(_Cluster([*members, term], links.union(*(cluster.links for cluster in linked))))
    return [cluster.terms for cluster in clusters]


def _curved(terms: Sequence[Term], scope: ProofContext) -> list[Term]:
    return [part for whole in terms for part in split(whole, scope) if not scope.is_affine(part.core)]


def _prove_cluster(terms: Sequence[Term], scope: ProofContext) -> Proof | None:
    """Prove a group convex. Smooth terms of one score are tried as a sum first; others one by one first."""
    if len(terms) == 1:
        return _prove_term(terms[0], scope.within(terms[0].sums, terms[0].summand))
    whole = Term(tidy(n.add(term.summand for term in terms)), sums=terms[0].sums)
    merged = _curved([whole], scope)
    if len(merged) < len(terms):
        return prove(merged, scope)
    inside = scope.within(whole.sums, whole.core)
    smooth = [term for term in terms if is_smooth(skeleton(term.core, scope), scope)]
    rough = [[term] for term in terms if term not in smooth]
    groups = [smooth, *rough] if smooth and rough else [[term] for term in terms]
    if [len(scores) for scores in score_choices(skeleton(whole.core, scope), scope)] == [1]:
        proof = second_derivative_test(whole, inside) or _prove_each(groups, scope) or piecewise_test(whole, inside)
    else:
        proof = _prove_each(groups, scope) or second_derivative_test(whole, inside)
    return proof or recasting.each_value(whole, inside, prove)


def _prove_term(term: Term, scope: ProofContext) -> Proof | None:
    goal = (key(term.summand), term.sums, scope.signs.facts)
    if goal not in scope.goals and scope.depth <= MAX_DEPTH:
        scope.goals[goal] = None
        scope.goals[goal] = next(filter(None, _attempts(term, replace(scope, depth=scope.depth + 1))), None)
        if scope.goals[goal] is None:
            scope.spend()
    return scope.goals.get(goal)


def _attempts(term: Term, scope: ProofContext) -> Iterator[Proof | None]:
    yield from (test(term, scope) for test in _DIRECT)
    yield from (rule(term, scope, prove) for rule in _FROM_PARTS)
    yield piecewise_test(term, scope)
    yield from (rule(term, scope, prove) for rule in _RECAST)

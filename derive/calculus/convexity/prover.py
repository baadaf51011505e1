"""The search for a proof: split a formula into terms, and try the rules on each, or on those that share a score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from derive.calculus.convexity import composition, forms, rewriting
from derive.calculus.convexity.domain import convex_facts, domain
from derive.calculus.convexity.pieces import piecewise_test
from derive.calculus.convexity.scope import Scope
from derive.calculus.convexity.scores import atoms, is_smooth, skeleton
from derive.calculus.convexity.smooth import second_derivative_test
from derive.calculus.convexity.terms import Proof, Term, split
from derive.calculus.likeness import key
from derive.calculus.signs import Signs
from derive.calculus.tidy import tidy
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.context import Objective
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import names

_DIRECT = (second_derivative_test, forms.quadratic_form, forms.log_determinant, forms.inverse_form)
_FROM_PARTS = (composition.known_function, composition.norm, composition.log_sum_exp, composition.monotone_function)


@dataclass(frozen=True)
class Certificate:
    """That a loss is convex in the variables of the scope, wherever the limits hold."""

    proof: Proof
    scope: Scope
    limits: tuple[Formula, ...]


def certify(objective: Objective, variables: Sequence[Symbol]) -> Certificate | Formula:
    """The certificate of convexity in these parameters, or else the subformula that is in the way."""
    signs = Signs.about(objective)
    taken = names(objective.named, *objective.parameters, *objective.definitions, *objective.facts)
    scope = Scope.of(variables, convex_facts(signs, Scope.of(variables, Signs(), taken)), taken)
    obstacle = objective.body
    try:
        region = domain(objective.body, scope, prove)
        if region.obstacle:
            return region.obstacle
        proof = []
        for cluster in _clusters([Term(objective.body)], region.scope):
            obstacle = tidy(n.add(term.summand for term in cluster))
            if (own := _prove_cluster(cluster, region.scope)) is None:
                return obstacle
            proof += own
    except DeriveError:  # the budget is spent, or a function has no derivative rule
        return obstacle
    return Certificate(proof, region.scope, region.limits)


def prove(terms: Sequence[Term], scope: Scope) -> Proof | None:
    """That the sum of the terms is convex wherever it is defined."""
    return _all(_prove_cluster(cluster, scope) for cluster in _clusters(terms, scope))


def _all(proofs: Iterable[Proof | None]) -> Proof | None:
    whole = []
    for proof in proofs:
        if proof is None:
            return None
        whole += proof
    return whole


def _clusters(terms: Sequence[Term], scope: Scope) -> list[list[Term]]:
    """The terms that are not affine, in groups that stand under the same sums and are linked by shared parts."""
    groups: list[tuple[set[object], list[Term]]] = []
    for term in (part for whole in terms for part in split(whole, scope) if not scope.is_affine(part.core)):
        links: set[object] = {(term.sums, key(atom)) for atom in atoms(skeleton(term.core, scope), scope)}
        linked = [group for group in groups if group[0] & links]
        groups = [group for group in groups if not group[0] & links]
        groups.append(
            (links.union(*(group[0] for group in linked)), [*(t for group in linked for t in group[1]), term])
        )
    return [group[1] for group in groups]


def _prove_cluster(terms: Sequence[Term], scope: Scope) -> Proof | None:
    """Smooth terms are first taken together, as x², x y and y² must be. Kinks are first taken alone."""
    if len(terms) == 1:
        return _prove_term(terms[0], scope.within(terms[0].sums, terms[0].summand))
    whole = Term(tidy(n.add(term.summand for term in terms)), sums=terms[0].sums)
    if scope.is_affine(whole.core):
        return []
    inside = scope.within(whole.sums, whole.core)
    smooth = [term for term in terms if is_smooth(skeleton(term.core, scope), scope)]
    rough = [[term] for term in terms if term not in smooth]
    groups = [smooth, *rough] if smooth and rough else [[term] for term in terms]
    if proof := second_derivative_test(whole, inside):
        return proof
    if (proof := _all(_prove_cluster(group, scope) for group in groups)) is not None:
        return proof
    merged = [term for term in split(whole, scope) if not scope.is_affine(term.core)]
    if len(merged) < len(terms):
        return prove(merged, scope)
    return piecewise_test(whole, inside) or rewriting.each_value(whole, inside, prove)


def _prove_term(term: Term, scope: Scope) -> Proof | None:
    scope.spend()
    for test in _DIRECT:
        if proof := test(term, scope):
            return proof
    for rule in _FROM_PARTS:
        if proof := rule(term, scope, prove):
            return proof
    return (
        piecewise_test(term, scope)
        or rewriting.rewritten(term, scope, prove)
        or rewriting.each_value(term, scope, prove)
    )

"""When convexity is strict: when no direction but 0 leaves every square of the second derivative at 0."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from derive.algebra.arithmetic import linear, replaced
from derive.algebra.tidy import tidy
from derive.calculus.convexity.convex_domain import unindexed
from derive.calculus.convexity.proof_context import ProofContext
from derive.calculus.convexity.proofs import Firm, Term, Words
from derive.calculus.convexity.prover import Certificate
from derive.calculus.convexity.skeletons import MAX_SCORES
from derive.calculus.derivation import Remark, listed, say
from derive.formula import nodes as n
from derive.formula.entries import component, entry, new_indices
from derive.formula.nodes import ONE, ZERO, Formula, Symbol
from derive.formula.tree import free


def _firm(certificate: Certificate, *extra: Formula) -> list[Firm]:
    """Those whose margin is positive, each with its line cleared of factors that are never 0."""
    found = [firm for part in certificate.proof for firm in part.firm]
    positive = (firm for firm in found if firm.signs.assuming(*extra).is_always(firm.margin, ">"))
    return [replace(firm, line=_bare(firm.line, firm)) for firm in positive]


def _bare(line: Formula, firm: Firm) -> Formula:
    match line:
        case n.Neg(part) | n.Transpose(part) | n.Div(part, _):
            return _bare(part, firm)
        case n.Mul(factors) if len(kept := [part for part in factors if not firm.signs.is_always(part, "!=")]) == 1:
            return _bare(kept[0], firm)
    return line


def is_strict(certificate: Certificate, *extra: Formula) -> bool:
    """Whether it is so for all data that meet the facts and the extra ones."""
    scope = certificate.scope
    filled = (firm for firm in _firm(certificate, *extra) if _is_filled(firm))
    lines = [cell for firm in filled for cell in _cells(unindexed(firm.line, _used(firm)) or firm.line)]
    loose = [cell for direction in scope.directions.values() for cell in _cells(direction)]
    while loose and (pinned := _pinned(lines, loose)):
        loose = [direction for direction in loose if direction not in pinned]
        lines = [replaced(line, dict.fromkeys(pinned, ZERO)) for line in lines]
    return not loose


def _cells(array: Formula) -> list[Formula]:
    """The entries of a vector of a few, which may be treated one by one; else the array itself."""
    match array.shape:
        case (n.Range(n.ONE, n.Number(count)),) if count <= MAX_SCORES:
            return [component(array, (n.lift(k + 1),)) for k in range(int(count))]
    return [array]


def _used(firm: Firm) -> list[n.Sum]:
    return [binder for binder in firm.sums if binder.index.name in free(firm.line)]


def _is_filled(firm: Firm) -> bool:
    return firm.signs.is_always(Term(ONE, sums=firm.sums).formula, ">")


def _pinned(lines: Sequence[Formula], loose: Sequence[Formula]) -> list[Formula]:
    """The loose directions that must be 0 if all lines are, and if the other directions are."""
    names = {name for direction in loose for name in free(direction)}
    rows = [{term: c for term, c in linear(line).items() if not names.isdisjoint(free(term))} for line in lines]
    numeric = [[row.get(direction, 0) for direction in loose] for row in rows if row and row.keys() <= set(loose)]
    kernel = sp.Matrix(numeric).nullspace() if numeric else [[1] * len(loose)]
    return [direction for k, direction in enumerate(loose) if not any(vector[k] for vector in kernel)]


def strictness(certificate: Certificate, name: Formula) -> Iterator[Remark]:
    """What can be said of strict convexity and of the number of minima."""
    if is_strict(certificate):
        yield say("It is affine on no segment, so the convexity is strict, and ", name, " has at most one minimum.")
        return
    firm, scope = _firm(certificate), certificate.scope
    constants = {s for part in certificate.proof for own in part.firm for s in free(own.margin).values()}
    for constant in sorted(constants, key=lambda symbol: symbol.name):
        if scope.signs.interval(constant).is_always(">=") and is_strict(certificate, n.Compare(">", constant, ZERO)):
            yield say("If ", constant, " is positive, the convexity is strict, and ", name, " has at most one minimum.")
            return
    moved = {name for own in firm for name in free(own.line)}
    covers = moved >= {direction.name for direction in scope.directions.values()}
    if covers and any(own.sums or own.line.shape for own in firm):
        yield _by_rank(firm, certificate)


def _by_rank(firm: Sequence[Firm], certificate: Certificate) -> Remark:
    """The condition is necessary too if the lines make up the whole second derivative, and the domain has no edge."""
    proof, scope = certificate.proof, certificate.scope
    is_whole = all(part.bend and part.firm for part in proof) and len(firm) == sum(len(part.firm) for part in proof)
    when = "exactly when" if is_whole and not any(map(scope.varies, scope.signs.facts)) else "if"
    lines = list(dict.fromkeys(own.line for own in firm))
    indices = list(dict.fromkeys(binder.index for own in firm for binder in _used(own)))
    words: Words = [f"The convexity is strict, and a minimum is unique, {when} no direction but 0 makes "]
    words += [*listed(lines), " vanish", *([" for every ", *listed(indices)] if indices else [])]
    if len(lines) == 1 and (rank := _design(lines[0], firm[0], scope)):
        words += [f": that is, {when.split()[-1]} ", *rank]
    return say(*words, ".")


def _design(line: Formula, firm: Firm, scope: ProofContext) -> Words:
    """The condition on X, where the line is X a or its entry, with or without a bias."""
    rows = (*(binder.index for binder in _used(firm)), *new_indices(len(line.shape), line))
    whole = line.shape or tuple(binder.range for binder in _used(firm) if not binder.where)
    terms = list(linear(tidy(entry(line, rows[len(rows) - len(line.shape) :]))))
    biases = [term for term in terms if term in scope.directions.values()]
    match [term for term in terms if term not in biases]:
        case [n.Sum(n.Mul((n.Entry() as left, n.Entry() as right)), index, axis, None)] if len(biases) < 2:
            data, direction = sorted((left, right), key=lambda part: len(part.indices), reverse=True)
            is_product = data.indices == (*rows, index) and direction.indices == (index,)
            is_whole = isinstance(data.base, Symbol) and data.base.shape == (*whole, axis)
            if is_product and is_whole and direction.base in scope.directions.values():
                return [data.base, ", beside a column of ones," * len(biases) + " has full column rank"]
    return []

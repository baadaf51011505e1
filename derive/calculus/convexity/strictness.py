"""Decide whether a proof of convexity shows strict convexity.

The second directional derivative is a weighted sum of squares of linear forms ("lines") in the direction. The convexity
is strict if only the zero direction makes all those with a positive weight vanish.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp

from derive.algebra.arithmetic import replaced
from derive.algebra.tidy import tidy
from derive.calculus.convexity.convex_domain import unindexed
from derive.calculus.convexity.proof_context import ProofContext
from derive.calculus.convexity.proofs import Strictness, Term, Words
from derive.calculus.convexity.prover import Certificate
from derive.calculus.convexity.skeletons import MAX_SCORES
from derive.calculus.derivation import Remark, listed, say
from derive.formula import nodes as n
from derive.formula.entries import component, entry, new_indices
from derive.formula.linear_combination import linear
from derive.formula.nodes import ONE, ZERO, Formula, Symbol
from derive.formula.tree import free


def _positive_squares(certificate: Certificate, *extra: Formula) -> list[Strictness]:
    """Return the squares whose weight is positive, with nonzero factors removed from their linear forms."""
    found = [square for part in certificate.proof for square in part.strict]
    positive = (square for square in found if square.signs.assuming(*extra).is_always(square.margin, ">"))
    return [replace(square, line=_without_nonzero_factors(square.line, square)) for square in positive]


def _without_nonzero_factors(line: Formula, square: Strictness) -> Formula:
    match line:
        case n.Neg(part) | n.Transpose(part) | n.Div(part, _):
            return _without_nonzero_factors(part, square)
        case n.Mul(factors) if len(kept := [part for part in factors if not square.signs.is_always(part, "!=")]) == 1:
            return _without_nonzero_factors(kept[0], square)
    return line


def is_strict(certificate: Certificate, *extra: Formula) -> bool:
    """Return whether the convexity is strict for all data that meet the facts and the `extra` ones."""
    scope = certificate.scope
    nonempty = (square for square in _positive_squares(certificate, *extra) if _has_terms(square))
    lines = [cell for square in nonempty for cell in _cells(unindexed(square.line, _used(square)) or square.line)]
    remaining = [cell for direction in scope.directions.values() for cell in _cells(direction)]
    while remaining and (zeros := _forced_to_zero(lines, remaining)):
        remaining = [direction for direction in remaining if direction not in zeros]
        lines = [replaced(line, dict.fromkeys(zeros, ZERO)) for line in lines]
    return not remaining


def _cells(array: Formula) -> list[Formula]:
    """Return the entries of a short vector, to be treated one by one; for anything else, the array itself."""
    match array.shape:
        case (n.Range(n.ONE, n.Number(count)),) if count <= MAX_SCORES:
            return [component(array, (n.lift(k + 1),)) for k in range(int(count))]
    return [array]


def _used(square: Strictness) -> list[n.Sum]:
    return [binder for binder in square.sums if binder.index.name in free(square.line)]


def _has_terms(square: Strictness) -> bool:
    return square.signs.is_always(Term(ONE, sums=square.sums).formula, ">")


def _forced_to_zero(lines: Sequence[Formula], remaining: Sequence[Formula]) -> list[Formula]:
    """Return the remaining directions that must be 0 if all the linear forms and the other directions are."""
    names = {name for direction in remaining for name in free(direction)}
    rows = [{term: c for term, c in linear(line).items() if not names.isdisjoint(free(term))} for line in lines]
    numeric = [
        [row.get(direction, 0) for direction in remaining] for row in rows if row and row.keys() <= set(remaining)
    ]
    kernel = sp.Matrix(numeric).nullspace() if numeric else [[1] * len(remaining)]
    return [direction for k, direction in enumerate(remaining) if not any(vector[k] for vector in kernel)]


def strictness(certificate: Certificate, name: Formula) -> Iterator[Remark]:
    """Yield a remark on strict convexity and the number of minima, if there is anything to say."""
    if is_strict(certificate):
        yield say("It is affine on no segment, so the convexity is strict, and ", name, " has at most one minimum.")
        return
    squares, scope = _positive_squares(certificate), certificate.scope
    constants = {s for part in certificate.proof for own in part.strict for s in free(own.margin).values()}
    for constant in sorted(constants, key=lambda symbol: symbol.name):
        if scope.signs.interval(constant).is_always(">=") and is_strict(certificate, n.Compare(">", constant, ZERO)):
            yield say("If ", constant, " is positive, the convexity is strict, and ", name, " has at most one minimum.")
            return
    moved = {name for own in squares for name in free(own.line)}
    covers = moved >= {direction.name for direction in scope.directions.values()}
    if covers and any(own.sums or own.line.shape for own in squares):
        yield _by_rank(squares, certificate)


def _by_rank(squares: Sequence[Strictness], certificate: Certificate) -> Remark:
    """State the rank condition for strictness.

    It is also necessary if the squares make up the whole second derivative and the domain has no boundary.
    """
    proof, scope = certificate.proof, certificate.scope
    are_all_positive = len(squares) == sum(len(part.strict) for part in proof)
    is_whole = are_all_positive and all(part.second and part.strict for part in proof)
    when = "exactly when" if is_whole and not any(map(scope.varies, scope.signs.facts)) else "if"
    lines = list(dict.fromkeys(own.line for own in squares))
    indices = list(dict.fromkeys(binder.index for own in squares for binder in _used(own)))
    words: Words = [f"The convexity is strict, and a minimum is unique, {when} no direction but 0 makes "]
    words += [*listed(lines), " vanish", *([" for every ", *listed(indices)] if indices else [])]
    if len(lines) == 1 and (rank := _design(lines[0], squares[0], scope)):
        words += [f": that is, {when.split()[-1]} ", *rank]
    return say(*words, ".")


def _design(line: Formula, square: Strictness, scope: ProofContext) -> Words:
    """Return the words for "X has full column rank" if the linear form is X a or its entry, plus any bias."""
    rows = (*(binder.index for binder in _used(square)), *new_indices(len(line.shape), line))
    whole = line.shape or tuple(binder.range for binder in _used(square) if not binder.where)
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

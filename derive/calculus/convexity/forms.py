"""Second derivatives in matrix style, as congruences and their traces."""

from collections.abc import Sequence
from dataclasses import replace

from derive.algebra.monomials import monomial
from derive.algebra.tidy import tidy
from derive.analysis.semidefinite import chain, congruence, is_semidefinite, is_symmetric
from derive.calculus.convexity.proof_context import ProofContext
from derive.calculus.convexity.proofs import Part, Proof, Strictness, Term, because
from derive.calculus.derivation import say
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key
from derive.formula.nodes import Formula
from derive.formula.tree import free, substitute


def quadratic_form(term: Term, scope: ProofContext) -> Proof | None:
    """d²/dt² (u + t v)ᵀ C (u + t v) = 2 vᵀ C v ≥ 0, where C ⪰ 0"""
    if scope.degree(term.core) != 2:
        return None
    form = scope.leading(term.core)
    whole = Term(form, 2 * term.weight, term.sums)
    if not any(scope.signs.interval(second).is_always(">=") for second in (tidy(whole.summand), whole.formula)):
        return None
    second, strict = [whole.formula], []
    if found := squared(tidy(form)):
        scale, line, middle = found
        if middle is None:
            second.append(tidy(term.summed(whole.weight * scale * n.Norm(line, n.TWO) ** 2)))
        if middle is None or is_semidefinite(middle, scope.signs, strictly=True):
            strict.append(Strictness(line, term.weight * scale, term.sums, scope.signs))
    reason = because(term.summand, 1, "a quadratic whose second derivative along any direction is never negative")
    return [Part(term, reason, second=tuple(second), strict=tuple(strict))]


def double_sum(term: Term, scope: ProofContext) -> Proof | None:
    """Σᵢ Σⱼ vᵢ Kᵢⱼ vⱼ ≥ 0, where K is a product, entry by entry, of Gram matrices and other semidefinite ones."""
    if scope.degree(term.core) != 2 or len(term.sums) < 2:
        return None
    outer, inner = term.sums[-2:]
    i, j = outer.index, inner.index
    form = monomial(tidy(2 * term.weight * scope.leading(term.core)))
    with_i, rest = form.parted(lambda base: i.name in free(base))
    kernel, left = with_i.parted(lambda base: j.name in free(base))
    right, scale = rest.parted(lambda base: j.name in free(base))

    def are_twins(at_i: Formula, at_j: Formula) -> bool:
        return j.name not in free(at_i) and key(substitute(at_i, {j.name: i, i.name: j})) == key(at_j)

    def is_kernel(base: Formula) -> bool:
        match base, chain(base):
            case n.Entry(matrix, indices), _:
                is_one_matrix = free(matrix).keys().isdisjoint((i.name, j.name))
                return is_one_matrix and set(indices) == {i, j} and is_semidefinite(matrix, scope.signs)
            case _, ([], [n.Transpose(u), v]):
                return are_twins(u, v) or are_twins(v, u)
        return False

    is_square = replace(outer, index=j) == inner and not inner.where and are_twins(left.formula, right.formula)
    if not is_square or not scope.signs.is_always(scale.formula, ">="):
        return None
    if not all(is_kernel(base) and power > 0 and power.denominator == 1 for base, power in kernel.powers):
        return None
    lemma = say("The matrix with entries ", kernel.formula, " is positive semidefinite.")
    reason = because(Term(term.core, term.weight, (outer, inner)).formula, 1, "a quadratic form in that matrix")
    return [Part(term, reason, (lemma,), (tidy(term.summed(form.formula)),))]


def squared(form: Formula) -> tuple[Formula, Formula, Formula | None] | None:
    """(c, u, C) if the scalar is c uᵀ C u or its trace. C is None if it is the identity."""
    match form:
        case n.Pow(n.Norm(line, n.TWO), n.TWO):
            return n.ONE, line, None
        case n.Mul((*scalars, last)) if found := squared(last):
            return n.multiply([*scalars, found[0]]), found[1], found[2]
        case n.Trace(product) | (n.Dot() | n.MatMul() as product):
            scalars, matrices = chain(product)
            half, middle = congruence(matrices)
            if half and len(middle) <= 1:
                return n.multiply(scalars), _product(half), middle[0] if middle else None
    return None


def _product(matrices: Sequence[Formula]) -> Formula:
    return matrices[0] if len(matrices) == 1 else n.MatMul(tuple(matrices))


def _moving_definite(matrix: Formula, scope: ProofContext) -> Formula | None:
    """Return the derivative along the direction of an affine, positive definite matrix, if that is symmetric."""
    if scope.degree(matrix) != 1 or not is_semidefinite(matrix, scope.signs, strictly=True):
        return None
    change = tidy(scope.leading(matrix))
    return change if is_symmetric(change, scope.signs.facts) else None


def log_determinant(term: Term, scope: ProofContext) -> Proof | None:
    """d²/dt² log det(A + t V) = −tr(A⁻¹ V A⁻¹ V) ≤ 0, where A ≻ 0"""
    match term.core:
        case n.Call("log", (n.Det(matrix),)) if term.sense(scope) < 0 and (change := _moving_definite(matrix, scope)):
            inverse = n.Inverse(matrix)
            second = tidy(term.summed(-term.weight * n.Trace(n.MatMul((inverse, change, inverse, change)))))
            lemma = say(
                "Both ", inverse, " and ", n.MatMul((change, inverse, change)), " are positive semidefinite, "
                "so the trace of their product is never negative.",
            )  # fmt: skip
            reason = term.because(-1, "minus that trace is its second derivative along any direction")
            strict = Strictness(change, -term.weight, term.sums, scope.signs)
            return [Part(term, reason, (lemma,), (second,), (strict,))]
    return None


def inverse_form(term: Term, scope: ProofContext) -> Proof | None:
    """d²/dt² uᵀ A⁻¹ u = 2 (v − V A⁻¹ u)ᵀ A⁻¹ (v − V A⁻¹ u) ≥ 0, where u moves along v and A ≻ 0 along V"""
    traced = isinstance(term.core, n.Trace)
    scalars, matrices = chain(term.core.operand if isinstance(term.core, n.Trace) else term.core)
    place = next((k for k, part in enumerate(matrices) if isinstance(part, n.Inverse) and scope.varies(part)), None)
    if place is None or any(map(scope.varies, scalars)):
        return None
    before, inverse, after = matrices[:place], matrices[place], matrices[place + 1 :]
    if not isinstance(inverse, n.Inverse) or not (change := _moving_definite(inverse.operand, scope)):
        return None
    if not any(map(scope.varies, before + after)):
        factors = [*before, inverse, change, inverse, change, inverse, *after]
    elif len(after) == 1 and before == [n.Transpose(after[0])] and scope.is_affine(after[0]):
        line = tidy(scope.leading(after[0]) - n.MatMul((change, inverse, after[0])))
        factors = [n.Transpose(line), inverse, line]
    else:
        return None
    form = n.multiply([n.TWO, term.weight, *scalars, n.Trace(_product(factors)) if traced else _product(factors)])
    if not scope.signs.interval(form).is_always(">="):
        return None
    reason = because(term.summand, 1, "its second derivative along any direction is ", tidy(form))
    return [Part(term, reason, second=(tidy(term.summed(form)),))]

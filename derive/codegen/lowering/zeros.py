"""Products in which a factor that is 0 outweighs one that is infinite there, as in 0 · log 0."""

from collections.abc import Sequence

import sympy as sp

from derive.codegen.lowering.terms import Term, choose, mask, operation, without

log1p = operation("log1p")
xlogy = operation("xlogy")


def with_powers_of_zero(product: Term) -> Term:
    """Return the product, made 0 at t = 0 if it is like the derivatives of a power there: tʰ log t or t · (t/c)ʰ⁻¹."""
    if not product.is_Mul:
        return product
    for base in _raised_bases(product):
        product = product.xreplace({sp.log(base): sp.log(choose(sp.Eq(base, 0), sp.S.One, base))})
    factors = sp.Mul.make_args(product)
    inner = [power for power in product.atoms(sp.Pow) if power.base.is_Mul and not power.exp.is_positive]
    masks = {
        mask(sp.Ne(base, 0))
        for base, count in (factor.as_base_exp() for factor in factors if not factor.is_number)
        if count.is_positive and any(base in power.base.args and _is_above(count, -power.exp) for power in inner)
    }
    return sp.Mul(product, *masks.difference(factors))


def _is_above(left: Term, right: Term) -> bool:
    """Return whether left > right whenever the symbols in them are positive."""
    return bool(left != right and all(weight > 0 for weight in (left - right).as_coefficients_dict().values()))


def _raised_bases(term: Term) -> frozenset[Term]:
    """Return each t such that the term is a multiple of a power of t whose exponent is not a number."""
    if term.is_Add or term.is_Mul:
        first, *others = map(_raised_bases, term.args)
        return first.intersection(*others) if term.is_Add else first.union(*others)
    return frozenset([term.base] if term.is_Pow and not term.exp.is_number else [])


def with_xlogy(factors: Sequence[Term]) -> Term:
    """Return the product, with each logarithm joined to the factors that vanish along with its argument."""
    for factor in factors:
        logarithms = filter(None, map(_logarithm, sp.Add.make_args(factor)))
        zeros = {base for _, z in logarithms for base in _positive_powers(z)}
        if joined := [other for other in factors if zeros & _positive_powers(other)]:
            return without(sp.Mul(*factors), factor, *joined) * times_log(sp.Mul(*joined), factor)
    return sp.Mul(*factors)


def _positive_powers(term: Term) -> set[Term]:
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term) if not factor.is_number)
    return {base for base, exponent in powers if exponent.is_positive}


def _logarithm(term: Term) -> tuple[Term, Term] | None:
    """Return (c, z) if the term is c · log z."""
    weight, call = term.as_coeff_Mul()
    if isinstance(call, sp.log | log1p) and not call.is_number:
        return weight, call.args[0] + (1 if isinstance(call, log1p) else 0)
    return None


def times_log(factor: Term, terms: Term) -> Term:
    logarithms, others = sp.sift(sp.Add.make_args(terms), lambda term: bool(_logarithm(term)), binary=True)
    pairs = filter(None, map(_logarithm, logarithms))
    return factor * sp.Add(*others) + sp.Add(*(weight * xlogy(factor, z) for weight, z in pairs))

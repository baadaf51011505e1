"""Sums, products, powers and logarithms that do not overflow, however the author spelled them.

One idea covers softplus, the sigmoid, log-sum-exp, softmax, log cosh, log Γ and log Φ: `_split` writes a term as
rest · exp(exponent), with both parts of modest size. A logarithm then drops the exp, and a quotient subtracts
exponents before it takes one.
"""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

import sympy as sp

from derive.codegen.lowering.broadcasting import annotated, dense, settled, store
from derive.codegen.lowering.contraction import reduce, reduced, source_of, total, with_source
from derive.codegen.lowering.terms import (
    Label,
    Reduction,
    Term,
    choose,
    entry,
    labels_of,
    mask,
    operation,
    ordered,
    where,
    without,
)
from derive.codegen.lowering.zeros import log1p, times_log, with_powers_of_zero, with_xlogy

expit = operation("expit")  # 1 / (1 + e^-z)
expm1 = operation("expm1")
gaussian_over = operation("gaussian_over")  # exp(−z²/2 − top), of z, log Φ(z) and top
log_gumbel = operation("log_gumbel")  # log(1 − exp(−e^z))
log_ndtr = operation("log_ndtr")  # log Φ(z)
log_softplus = operation("log_softplus")  # of z and softplus(z)
logaddexp = operation("logaddexp")
logcosh = operation("logcosh")
loggamma = operation("loggamma")
maximum = operation("maximum")  # sp.Max takes long to compare its arguments
mills = operation("mills")  # φ(z) / Φ(z)
ndtr = operation("ndtr")  # Φ(z)
peak = operation("peak")  # marks the largest of some exponents
softplus = operation("softplus")

ONE, ZERO = sp.S.One, sp.S.Zero
ABSENT = sp.Float(-1e300)  # the exponent of a term of weight 0; finite, since all terms may be such
MOST_RATIOS = 6  # of sigmoids and the like that are looked for in one product
_LOGARITHMS = (loggamma, log_gumbel, log_ndtr, log_softplus, logaddexp, logcosh, peak, softplus)
_BOUNDED = (annotated, expit, mills, ndtr)
_RISES: dict[type, Callable[[Term], Term]] = {  # F(z) − F(−∞)
    expit: expit,
    ndtr: ndtr,
    sp.tanh: lambda z: 2 * expit(2 * z),
    sp.erf: lambda z: 2 * ndtr(sp.sqrt(2) * z),
}


def apply(template: Term, values: Mapping[Term, Term]) -> Term:
    """Substitute the values into a SymPy expression, and rebuild it with the stable operations below."""
    parts = [apply(part, values) for part in template.args]
    if template.is_Add or template.is_Mul:
        return add(parts) if template.is_Add else multiply(parts)
    if isinstance(template, sp.erfc):  # SymPy would write erfc(−z) as 2 − erfc(z), which cancels
        return 2 * ndtr(-sp.sqrt(2) * parts[0])
    build: Term = power if template.is_Pow else log if isinstance(template, sp.log) else template.func
    return build(*parts) if parts else values.get(template, template)


def is_plain(term: Term) -> bool:
    """Return whether the term has no part that these rewrites look for, so that it may be stored as an array."""
    return not _exponentials(term) and not term.has(sp.tanh, sp.erf, sp.log)


def add(terms: Iterable[Term]) -> Term:
    """Return the sum, with 1 − σ(z), 1 ± tanh z, e^z − 1, Φ(b) − Φ(a) and their like in forms that do not cancel."""
    result = sp.Add(*terms)
    if not result.is_Add:
        return result
    return _complemented(result) or _factored(result) or _between(result) or result


def _complemented(terms: Term) -> Term | None:
    """Return the sum with some t + t · f as t · (1 + f), where 1 + f has a form of its own."""
    present = set(terms.args)
    for term in terms.args:
        for factor, sign in itertools.product(sp.Mul.make_args(term), (1, -1)):
            if (whole := _one_plus(sign, factor)) is not None:
                weight = sign * without(term, factor)
                if present.issuperset(sp.Add.make_args(weight)):
                    return add([*present.difference([term], sp.Add.make_args(weight)), multiply([weight, whole])])
    return None


def _one_plus(sign: int, call: Term) -> Term | None:
    """Return a form of 1 + sign · call without cancellation, or None if it needs none."""
    if isinstance(call, sp.tanh | sp.erf) or (isinstance(call, expit | ndtr) and sign < 0):
        return _RISES[type(call)](sign * call.args[0])
    if isinstance(call, sp.exp) and sign < 0:
        return -expm1(*call.args)
    if isinstance(call, expm1) and sign > 0:
        return sp.exp(*call.args)
    if call.is_Pow and isinstance(call.base, sp.tanh) and call.exp == 2 and sign < 0:
        return annotated(1 - call, -2 * logcosh(*call.base.args))
    return None


def _between(terms: Term) -> Term | None:
    """Mirror a difference Φ(b) − Φ(a) in the sum into the lower tail, where Φ keeps its digits. Likewise σ and erf."""
    steps = [term for term in terms.args if isinstance(term.as_coeff_Mul()[1], expit | ndtr | sp.erf)]
    for pair in itertools.combinations(steps, 2):
        (weight, first), (other, second) = (term.as_coeff_Mul() for term in pair)
        (b,), (a,) = first.args, second.args
        if other == weight and isinstance(first, sp.erf):  # SymPy takes the sign out of an odd function
            other, a = -other, -a
        if first.func == second.func and other == -weight and labels_of(a) == labels_of(b) and not a.has(settled):
            rise, side = _RISES[type(first)], settled(choose(a + b > 0, -ONE, ONE))
            return add([*set(terms.args).difference(pair), weight * side * (rise(side * b) - rise(side * a))])
    return None


def _factored(terms: Term) -> Term | None:
    """Factor a polynomial in one saturating function, such as σ − σ², if it vanishes where that saturates."""
    calls = terms.atoms(expit, ndtr, sp.tanh)
    if len(calls) != 1:
        return None
    (call,), slot = calls, sp.Dummy()
    polynomial = terms.xreplace({call: slot})
    if polynomial.free_symbols != {slot} or polynomial.has(entry) or not polynomial.is_polynomial(slot):
        return None
    if sp.degree(polynomial) < 2 or (polynomial.subs(slot, 1) != 0 and polynomial.subs(slot, -1) != 0):
        return None
    scale, factors = sp.factor_list(polynomial)
    return scale * multiply(add([factor.xreplace({slot: call})]) ** count for factor, count in factors)


def multiply(factors: Iterable[Term]) -> Term:
    """Return the product, with exponentials and what normalises them under one exp, and with 0 · log 0 = 0."""
    parts = sp.Mul.make_args(with_powers_of_zero(sp.Mul(*factors)))
    scaled, plain = sp.sift(parts, lambda part: bool(_exponentials(part)), binary=True)
    found = [exponential for part in scaled for exponential in _exponentials(part)]
    is_bounded = all(isinstance(part, _BOUNDED) for part in found)
    if len(scaled) < 2 or is_bounded or not any(map(_is_normalising, found)):
        return with_xlogy(parts)
    if terms := next((part for part in scaled if part.is_Add), None):
        return sp.Mul(*plain) * sp.Add(*(multiply([term, without(sp.Mul(*scaled), terms)]) for term in terms.args))
    if square := next((part for part in scaled if part.is_Pow and part.base.is_Add and part.exp == 2), None):
        rest, exponent = _split(without(sp.Mul(*scaled), square))
        if exponent.has(log_ndtr):  # each term needs its own Mills ratio
            return sp.Mul(*plain) * rest * multiply([square.base, sp.exp(exponent / 2)]) ** 2
    rest, exponent = _split(sp.Mul(*scaled))
    guards = {part for choice in exponent.atoms(where) for part in sp.And.make_args(choice.args[0])}
    masks = [mask(condition) for condition in map(_is_present, plain) if condition in guards]  # or else 0 · ∞
    return sp.Mul(*plain, *set(masks).difference(plain)) * rest * _exp(exponent)


def power(base: Term, exponent: Term) -> Term:
    if exponent.is_Rational and exponent > 0:
        return base**exponent
    rest, logarithm = _split_factors(base)
    return rest**exponent * _exp(exponent * logarithm)


def log(term: Term) -> Term:
    rest, exponent = _split_factors(term)
    logarithms = {factor: _log_of_product(factor) for factor in sp.Mul.make_args(rest)}
    rest = sp.Mul(*(factor for factor, logarithm in logarithms.items() if logarithm is None))
    constant, excess = rest.as_coeff_Add()
    plain = log1p(excess) if constant == 1 and excess != 0 else sp.log(rest)
    return sp.Add(exponent, plain, *(logarithm for logarithm in logarithms.values() if logarithm is not None))


def _log_of_product(factor: Term) -> Term | None:
    """log Π f = Σ log f and log aᵇ = b log a, which cannot underflow."""
    base, exponent = factor.as_base_exp()
    if product := reduced(base, "prod"):
        return exponent * total(log(product[0]), product[1])
    return None if exponent.is_number else times_log(exponent, log(base))


def _split_factors(term: Term) -> tuple[Term, Term]:
    """Split a term whose relative error matters: as `_split` does, but a softplus goes into the exponent too."""
    rest, exponent = _split(term)
    small = [factor.as_base_exp() for factor in sp.Mul.make_args(rest) if isinstance(factor.as_base_exp()[0], softplus)]
    logarithm = sp.Add(*(count * log_softplus(*base.args, base) for base, count in small))
    return without(rest, *(base**count for base, count in small)), exponent + logarithm


def _split(term: Term) -> tuple[Term, Term]:
    """Return (rest, exponent) with term = rest · exp(exponent)."""
    if term.is_Mul:
        rests, exponents = zip(*map(_split, term.args), strict=True)
        return sp.Mul(*rests), sp.Add(*exponents)
    if term.is_Pow:
        rest, exponent = _split(term.base)
        return rest**term.exp, exponent * term.exp
    if term.is_Add:
        return _split_terms(term)
    if isinstance(term, where):
        rests, exponents = zip(*map(_split, term.args[1:]), strict=True)
        if any(exponent != 0 for exponent in exponents):
            exponents = tuple(ABSENT if rest == 0 else e for rest, e in zip(rests, exponents, strict=True))
        return choose(term.args[0], *rests), choose(term.args[0], *exponents)
    if isinstance(term, sp.Abs):
        rest, exponent = _split(term.args[0])
        return abs(rest), exponent
    if summed := reduced(term, "sum"):
        return _split_sum(*summed) or (term, ZERO)
    if product := reduced(term, "prod"):
        rest, exponent = _split(product[0])
        return (ONE, total(exponent, product[1])) if rest == 1 else (term, ZERO)
    rule = _SPLITS.get(type(term))
    return rule(*term.args) if rule else (term, ZERO)


def _split_terms(terms: Term) -> tuple[Term, Term]:
    rests, exponents = zip(*map(_split, _mixture(terms) or terms.args), strict=True)
    if len(set(exponents)) == 1:
        return sp.Add(*rests), exponents[0]
    if all(rest.is_number and rest.is_positive for rest in rests):
        logarithm, *others = (exponent + sp.log(rest) for rest, exponent in zip(rests, exponents, strict=True))
        for other in others:
            logarithm = softplus(logarithm + other) if 0 in (logarithm, other) else logaddexp(logarithm, other)
        return ONE, logarithm
    if len(rests) == 2 and sp.Add(*rests) == 0:
        rest, exponent = _split_difference(*exponents)
        return rests[0] * rest, exponent
    if 0 in exponents and all(exponent.is_nonpositive for exponent in exponents):
        return terms, ZERO
    exponents = tuple(choose(_is_present(r), e, ABSENT) for r, e in zip(rests, exponents, strict=True))
    top = peak(maximum(*exponents))
    return settled(sp.Add(*(r * sp.exp(e - top) for r, e in zip(rests, exponents, strict=True)))), top


def _mixture(terms: Term) -> list[Term] | None:
    """Rewrite a + b σ(z) as the terms a σ(−z) and (a + b) σ(z), which cancel exactly where σ is 1."""
    calls = sorted(terms.atoms(expit, ndtr), key=sp.default_sort_key)
    if not calls:
        return None
    call, mirrored, slot = calls[0], calls[0].func(-calls[0].args[0]), sp.Dummy()
    line = terms.xreplace({call: slot, mirrored: 1 - slot})
    if line.has(expit, ndtr, softplus) or not line.is_polynomial(slot) or line.diff(slot).has(slot):
        return None
    low, high = (add([line.xreplace({slot: end})]) for end in (ZERO, ONE))
    return [term for term in (low * mirrored, high * call) if term != 0]


def _split_difference(a: Term, b: Term) -> tuple[Term, Term]:
    """Split e^a − e^b. A gap between the exponents that is exponentially small is handled by its logarithm."""
    gap, top = b - a, peak(maximum(a, b))
    rest, logarithm = _split_factors(gap) if all(map(_can_underflow, sp.Add.make_args(gap))) else (gap, ZERO)
    if logarithm == 0:
        return settled(sp.sign(store(gap)) * expm1(-abs(store(gap)))), top
    size = choose(sp.Ne(rest, 0), abs(rest), ONE)  # a gap of 0 shows in the sign, and leaves the exponent finite
    return settled(-sp.sign(rest)), top + log_gumbel(logarithm + sp.log(size))


def _can_underflow(term: Term) -> bool:
    return any(isinstance(factor, sp.exp | softplus) for factor in sp.Mul.make_args(term))


def _is_present(weight: Term) -> Term:
    """Return the condition that no factor is 0, among those that may act as a switch: [y = 0], y or 1 − y."""
    if weight.is_Mul:
        return sp.And(*map(_is_present, weight.args))
    if isinstance(weight, mask):
        return weight.args[0]
    return sp.Ne(weight, 0) if isinstance(weight, entry) or weight.is_Add else sp.true


def _split_sum(body: Term, labels: Sequence[Label]) -> tuple[Term, Term] | None:
    rest, exponent = _split(body)
    if exponent == 0:
        return None
    masks, weights = sp.sift(sp.Mul.make_args(rest), lambda factor: isinstance(factor, mask), binary=True)
    exponent = choose(_is_present(sp.Mul(*masks)), exponent, -sp.oo)
    top, scaled = _shifted_sum(exponent, labels, sp.Mul(*weights))
    if sp.Mul(*weights) != 1:
        return settled(scaled), peak(top)
    logarithm = top + sp.log(scaled)
    source = Reduction("logsumexp", exponent, ordered(labels_of(logarithm)), tuple(labels))
    return ONE, peak(with_source(dense(logarithm), source))


def _shifted_sum(exponent: Term, labels: Sequence[Label], weight: Term = ONE) -> tuple[Term, Term]:
    """Return (top, scaled) with Σ weight · exp(exponent) = scaled · exp(top)."""
    top = reduce("largest", exponent, labels)
    return top, total(weight * sp.exp(exponent - top), labels)


_SPLITS: dict[type, Callable[..., tuple[Term, Term]]] = {
    sp.exp: lambda z: (ONE, z),
    sp.cosh: lambda z: (ONE, logcosh(z)),
    sp.sinh: lambda z: (sp.tanh(z), logcosh(z)),
    sp.gamma: lambda z: (ONE, loggamma(z)),
    sp.factorial: lambda z: (ONE, loggamma(z + 1)),
    sp.binomial: lambda n, k: (ONE, loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1)),
    ndtr: lambda z: (ONE, log_ndtr(z)),
    annotated: lambda _, logarithm: (ONE, logarithm),
    expit: lambda z: (ONE, -softplus(-z)),
    expm1: lambda z: _split_difference(z, ZERO),
    mills: lambda z: (1 / sp.sqrt(2 * sp.pi), -(z**2) / 2 - log_ndtr(z)),
}


@lru_cache(maxsize=4096)
def _exponentials(term: Term) -> list[Term]:
    """Return the parts of a term that `_split` would move into the exponent."""
    if term.is_Add or term.is_Mul or term.is_Pow or isinstance(term, where):
        return [found for part in ([term.base] if term.is_Pow else term.args) for found in _exponentials(part)]
    if source := source_of(term, "sum"):
        return [found for found in _exponentials(source.term) if not _is_normalised(found)]
    return [term] if type(term) in _SPLITS else []


def _is_normalising(exponential: Term) -> bool:
    """Return whether the exponential may keep a product from overflowing, as exp(−eᶻ) does for eᶻ."""
    if isinstance(exponential, sp.exp):
        return bool(exponential.exp.has(sp.exp, *_LOGARITHMS))
    return isinstance(exponential, _BOUNDED)


def _is_normalised(exponential: Term) -> bool:
    """Return whether the exponential cannot overflow. If it varies by row, so must its normaliser."""
    if not isinstance(exponential, sp.exp):
        return isinstance(exponential, _BOUNDED)
    return any(_has_rows(part) >= _has_rows(exponential) for part in exponential.atoms(*_LOGARITHMS))


def _has_rows(term: Term) -> bool:
    return any(label.long for label in labels_of(term))


def _exp(exponent: Term) -> Term:
    """Return exp(exponent), as a product of sigmoids, softmax entries and Mills ratios if it is one."""
    rest, choices = sp.Add(*map(_by_softplus, sp.Add.make_args(exponent))), []
    for call, weight in rest.as_coefficients_dict().items():
        if weight.is_Integer and -MOST_RATIOS <= weight < 0 and (ratios := _ratios(call, labels_of(exponent))):
            rest -= weight * call
            choices += [ratios] * -weight
    if not 0 < len(choices) <= MOST_RATIOS:
        return sp.exp(exponent)
    for chosen in itertools.product(*choices):
        factors, numerators = zip(*chosen, strict=True)
        left = sp.expand(rest - sp.Add(*numerators))
        if left.is_number:
            return sp.exp(left) * sp.Mul(*factors)
        if _has_exponential_term(rest) and not left.has(sp.exp, *_LOGARITHMS):  # the ratios have taken that term in
            scale, logarithm = _split(sp.Mul(*factors))
            return scale * sp.exp(left + logarithm)
    return sp.exp(exponent)


def _has_exponential_term(exponent: Term) -> bool:
    """Return whether a term of the exponent is so large that it would swallow the others."""
    return any(isinstance(term.as_coeff_Mul()[1], sp.exp) for term in sp.Add.make_args(exponent))


def _by_softplus(term: Term) -> Term:
    """Rewrite a multiple of log(e^a + e^b) as one of a + softplus(b − a), with a canonical sign for b − a."""
    weight, call = term.as_coeff_Mul()
    if not isinstance(call, logaddexp | softplus):
        return term
    a, b = call.args if isinstance(call, logaddexp) else (ZERO, *call.args)
    if (b - a).could_extract_minus_sign():
        a, b = b, a
    return weight * a + weight * softplus(b - a)


def _ratios(denominator: Term, labels: Iterable[Label]) -> list[tuple[Term, Term]]:
    """Return each bounded function of the form exp(numerator − denominator), with its numerator."""
    if not isinstance(denominator, softplus | log_ndtr | peak):
        return []
    (z,) = denominator.args
    if isinstance(denominator, softplus):
        return [(expit(-z), ZERO), (expit(z), z)]
    if isinstance(denominator, log_ndtr):
        return [(sp.sqrt(2 * sp.pi) * mills(z), -(z**2) / 2)]
    if isinstance(z, maximum) and all(isinstance(end, log_ndtr) for end in z.args):
        return [_density_ratio(end, denominator) for end in z.args]
    match reduced(z, "logsumexp"):
        case body, [label]:
            top, scaled = _shifted_sum(body, [label])
            scores = [body.xreplace({label: other}) for other in ordered(set(labels) - labels_of(z))]
            return [(annotated(store(sp.exp(score - top) / scaled), score - denominator), score) for score in scores]
    return []


def _density_ratio(end: Term, top: Term) -> tuple[Term, Term]:
    """Return exp(−z²/2 − top) and its numerator. `end` is log Φ(z) at an end of an interval, `top` the larger."""
    (z,) = end.args
    numerator = -(without(z, *z.atoms(settled)) ** 2) / 2  # whichever way the interval was mirrored
    return annotated(store(gaussian_over(z, end, top)), numerator - top), numerator

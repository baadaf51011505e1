"""Rewrite the logarithm of a sum of tail probabilities, so that it and its derivatives keep their digits.

The second derivative of log S is S″/S − (S′/S)². Far in a tail both terms are huge and cancel, however well each is
computed. With S = A · R for the leading term A, the huge part is log A, whose derivatives are plain. The logarithm of a
difference is differentiated as an unknown function, or simplification would multiply the difference out.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from derive.algebra.arithmetic import signed, unfolded
from derive.algebra.monomials import Power, monomial
from derive.analysis.signs import Signs
from derive.formula import nodes as n
from derive.formula.linear_combination import linear, rational
from derive.formula.nodes import Formula
from derive.formula.tree import children, transform, walk

Exponential = tuple[Formula, Formula]  # c and a, for c eᵃ

_LOG = n.Function("log", (n.Symbol("t"),))
_TAILS = ("erf", "erfc", "exp", "normcdf", "sigmoid", "tanh")


@lru_cache(maxsize=256)
def for_values(body: Formula) -> Formula:
    """Return the same function, with the leading term of each sum of double exponentials outside its logarithm."""
    return _with_logarithms(body, _leading_term_out)


@lru_cache(maxsize=256)
def for_derivatives(body: Formula) -> Formula:
    """Return a formula with the same derivatives, which can be computed once they are `resolved`."""
    return _with_logarithms(for_values(body), _differences_apart)


def resolved(derivative: Formula) -> Formula:
    """Return the formula with the first two derivatives of the logarithm in the place of the unknown function's."""

    def rewrite(part: Formula) -> Formula:
        match part:
            case n.Apply(function, (t,), partials) if function == _LOG:
                return (n.call("log", n.call("abs", t)), 1 / t, -1 / t**2)[len(partials)]
        return part

    return transform(derivative, rewrite)


def _with_logarithms(body: Formula, rule: Callable[[Formula], Formula | None]) -> Formula:
    """Replace each scalar logarithm by what the rule makes of its argument, or of each case of that."""

    def logarithm(argument: Formula) -> Formula | None:
        if not isinstance(argument := unfolded(argument), n.Cases):
            return rule(argument)
        found = [logarithm(value) for value in argument.values]
        values = tuple(own or n.call("log", value) for own, value in zip(found, argument.values, strict=True))
        return replace(argument, values=values) if any(found) else None

    def rewrite(part: Formula) -> Formula:
        match part:
            case n.Call("log", (argument,)) if not part.shape:
                return logarithm(argument) or part
        return part

    return transform(body, rewrite)


def _leading_term_out(argument: Formula) -> Formula | None:
    """log(c eᵃ + d eᵇ) = a + log(c + d eᵇ⁻ᵃ) where a ≥ b, and the reverse elsewhere. The sum may be one factor."""
    product = monomial(argument)
    for power in product.powers:
        terms = [_exponential_form(signed(count) * term) for term, count in linear(power.base).items()]
        if not (isinstance(power.base, n.Add) and len(terms) <= 2 and _is_double_exponential(power.base)):
            continue
        orders = _orders(terms, product.coefficient if product.powers == (Power(power.base),) else 0)
        if any(lead == n.ZERO for (_, lead), *_ in orders):
            continue
        values = []
        for (weight, lead), *others in orders:
            total = n.add([weight, *(other * n.call("exp", exponent - lead) for other, exponent in others)])
            rest = product.with_factor(power, Power(total, power.exponent))
            values.append(signed(power.exponent) * lead + n.call("log", rest.formula))
        return n.Cases(tuple(values), (n.Compare(">=", terms[0][1], terms[1][1]),)) if values[1:] else values[0]
    return None


def _orders(terms: list[Exponential], sign: Fraction | int) -> list[list[Exponential]]:
    """Return the orders of size that the terms can have, if their sum has this sign. A sign of 0 is unknown."""
    if len(terms) == 1:
        return [terms]
    orders, ((c, _), (d, _)) = [terms, terms[::-1]], terms
    if sign and not linear(c + d) and (weight := rational(c)):
        return [orders[weight * sign < 0]]
    return [order for order in orders if Signs().interval(order[0][1] - order[1][1]).is_always(">=")] or orders


def _differences_apart(argument: Formula) -> Formula | None:
    """(log u Dᵏ)′ = (log u + k log D)′, whatever the signs of u and of the difference D."""
    differences, rest = monomial(argument).parted(_is_tail_difference)
    if not differences.powers:
        return None
    logarithms = (signed(count) * n.Apply(_LOG, (base,)) for base, count in differences.powers)
    return n.add([*logarithms, *([n.call("log", rest.formula)] if rest.powers else [])])


def _is_tail_difference(total: Formula) -> bool:
    """Return whether it is like Φ(b) − Φ(a), 1 − exp(−eᶻ) or 1 − Φ(z)², which are small in a tail."""
    match sorted(linear(total).items(), key=lambda term: term[1]):
        case [(n.Call("normcdf" | "erf" | "erfc" as name), low), (n.Call(other), high)] if name == other:
            return low == -high
        case [(one, low), (other, high)] if low == -high and n.ONE in (one, other):
            raised = [base for term in (one, other) for base, count in monomial(term).powers if abs(count) != 1]
            has_power = any(isinstance(part, n.Call) and part.name in _TAILS for part in walk(*raised))
            return has_power or _is_double_exponential(total)
    return False


def _is_double_exponential(total: Formula) -> bool:
    exponents = (_exponential_form(term)[1] for term in linear(total))
    return any(map(_is_exponential, walk(*exponents)))


def _exponential_form(term: Formula) -> Exponential:
    exponentials, rest = monomial(term).parted(_is_exponential)
    return rest.formula, n.add(signed(count) * children(base)[0] for base, count in exponentials.powers)


def _is_exponential(formula: Formula) -> bool:
    return isinstance(formula, n.Call) and formula.name == "exp"

"""Taking a leading minus into a difference: −Σⱼ (yⱼ − pⱼ) xⱼ = Σⱼ (pⱼ − yⱼ) xⱼ."""

from dataclasses import replace

from derive.algebra.monomials import Monomial, Power, monomial, monomials, negated, total
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import root


def with_sign_inside(formula: Formula) -> Formula:
    return total((term.coefficient < 0 and _turned(term)) or term for term in monomials(formula))


def _turned(term: Monomial) -> Monomial | None:
    """Negate the term's coefficient and one of its factors, or return None if it is not clear which factor."""
    match [(power, opposite) for power in term.powers if (opposite := _opposite(power))]:
        case [(power, opposite)] if monomial(opposite).coefficient > 0:
            pass
        case [(power, opposite), (other, _)] if _outline(opposite) == _outline(other.base):
            pass  # −(bₖ − aₖ)(aₗ − bₗ)
        case _:
            return None
    return term.with_factor(power, Power(opposite)).scaled(-1)


def _opposite(power: Power) -> Formula | None:
    """Negate a bracket or a sum over differences. Return None for a bracket with a number, such as 1 − p."""
    match power:
        case Power(n.Add() as bracket, 1) if all(term.powers for term in monomials(bracket)):
            return negated(bracket)
        case Power(n.Sum() as whole, 1):
            summand = _turned(monomial(whole.body).scaled(-1))
            return summand and replace(whole, body=summand.formula)
    return None


def _outline(formula: Formula) -> set[tuple[object, ...]]:
    """Return the terms with their indices dropped, to compare brackets that differ only in those."""
    return {(term.coefficient, *(root(base) for base, _ in term.powers)) for term in monomials(formula)}

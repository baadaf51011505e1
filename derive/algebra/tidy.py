"""Automatic simplification: no 1·x, no + 0, numbers combined, and constant factors moved out of sums.

The result has the same shape, and the same value wherever the formula is defined. Definitions and the bodies of
derivatives stay as the author wrote them.
"""

import operator
from dataclasses import replace
from fractions import Fraction

import sympy as sp

from derive.algebra.monomials import UNIT, Monomial, Power, led_by_plus, like_terms, monomial, monomials, product, total
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import AS_WRITTEN, idempotent, key, kinds
from derive.formula.entries import conjunction, written_out
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import ONE, ZERO, Formula
from derive.formula.shapes import length
from derive.formula.tree import free, rebuild

_RELATIONS = {
    "=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_LARGEST_ARGUMENT = 20  # of a function that is looked up for an exact value


@idempotent
def tidy(formula: Formula) -> Formula:
    if isinstance(formula, (n.Symbol, *AS_WRITTEN)):
        return formula
    result = _tidy_top(_with_tidy_parts(formula))
    if formula.shape and not result.shape and not isinstance(result, n.Compare | n.Logic):
        result = n.Filled(ZERO, formula.shape) if result == ZERO else times(result, n.Filled(ONE, formula.shape))
    return formula if result == formula else result


def _with_tidy_parts(formula: Formula) -> Formula:
    """Tidy the children. Ranges stay as they are, since shapes are compared by them."""
    if isinstance(formula, n.Binder):
        return replace(formula, body=tidy(formula.body), where=formula.where and tidy(formula.where))
    return rebuild(formula, tidy)


def times(*factors: Formula) -> Formula:
    """The tidy product of tidy factors."""
    return total([product(map(monomial, factors))])


def is_zero(formula: Formula) -> bool:
    return not monomial(formula).coefficient


def _tidy_top(formula: Formula) -> Formula:
    match formula:
        case n.Add():
            return _added(formula)
        case n.Neg() | n.Number():
            return total(monomials(formula))
        case n.Pow(n.Constant("e"), exponent):
            return _tidy_top(n.call("exp", exponent))
        case n.Mul() | n.Div() | n.Pow():
            return total([_with_exponents_added(monomial(formula))])
        case n.Call():
            return _call(formula)
        case n.Sum():
            return _sum(formula)
        case n.Cases():
            return _cases(formula)
        case n.Indicator(condition) if (holds := _truth(condition)) is not None:
            return n.lift(int(holds))
        case n.Delta(left, right) if (holds := _truth(n.Compare("=", left, right))) is not None:
            return n.lift(int(holds))
        case n.Entry() if not formula.shape and (opened := written_out(formula)) is not formula:
            return tidy(opened)
        case n.Array(body) if is_zero(body):
            return ZERO
        case n.Transpose(operand):
            return _transposed(operand)
        case n.MatMul(factors):
            return _matrix_product(factors)
        case n.Inverse(n.Inverse(operand)):
            return operand
        case n.Trace() | n.Diag():
            return _linear_in_array(formula)
    return formula


def _added(whole: n.Add) -> Formula:
    """Combine like terms. A term that is unchanged stays the same node, and so keeps its cached results."""
    written = {id(parts[0]): term for term in whole.terms if len(parts := monomials(term)) == 1}
    return n.add(written.get(id(term)) or term.formula for term in like_terms(monomials(whole)))


def _with_exponents_added(term: Monomial) -> Monomial:
    """Combine powers of one base: xᵖ / x = xᵖ⁻¹. A root of a power is left out, since √(x²) is not x."""
    for base, exponent in term.powers:
        if not (isinstance(base, n.Pow) and exponent.denominator == 1 and monomial(base.exponent).powers):
            continue
        whole = (power for power in term.powers if power.exponent.denominator == 1 or not isinstance(power.base, n.Pow))
        alike = [power for power in whole if key(_as_power(power.base).base) == key(base.base)]
        if alike[1:] or exponent not in (1, -1):
            added = n.add(count * _as_power(own).exponent for own, count in alike)
            rest = Monomial(term.coefficient, tuple(power for power in term.powers if power not in alike))
            return product([_with_exponents_added(rest), monomial(tidy(base.base ** led_by_plus(tidy(added))))])
    return term


def _as_power(base: Formula) -> n.Pow:
    return base if isinstance(base, n.Pow) else n.Pow(base, ONE)


def _call(call: n.Call) -> Formula:
    match call:
        case n.Call("log", (n.Call("exp", (inner,)),)) | n.Call("exp", (n.Call("log", (inner,)),)):
            return inner
        case n.Call("log", (n.Constant("e"),)):
            return ONE
    values = [monomial(argument) for argument in call.arguments]
    if all(not powers and abs(number) <= _LARGEST_ARGUMENT for number, powers in values) and call.name != "polygamma":
        exact = FUNCTIONS[call.name].symbolic(*(sp.Rational(value.coefficient) for value in values))
        if exact.is_Rational:
            return Monomial(Fraction(exact.p, exact.q)).formula
    return call


def _sum(whole: n.Sum) -> Formula:
    """Σⱼ c fⱼ = c Σⱼ fⱼ, and a term that counts only under a condition on j restricts the sum."""
    if is_zero(whole.body):
        return ZERO
    inside, outside = monomial(whole.body).parted(lambda base: whole.index.name in free(base))
    for power in inside.powers:
        match power:
            case Power(n.Cases((value, n.ZERO), (guard,)), 1) if _restricts(guard, whole.index):
                body = times(outside.formula, inside.without(power).formula, value)
                return _sum(replace(whole, body=body, where=conjunction(whole.where, guard)))
    if not inside.powers and not whole.where and whole.range.first in (ZERO, ONE):
        return times(tidy(length(whole.range)), outside.formula)
    if isinstance(summand := inside.formula, n.MatMul) and whole.index.name not in free(summand.factors[0]):
        rest = _sum(replace(whole, body=_matrix_product(summand.factors[1:])))
        return times(outside.formula, _matrix_product((summand.factors[0], rest)))
    if outside == Monomial():
        return whole
    return times(outside.formula, replace(whole, body=summand))


def _restricts(condition: Formula, index: n.Symbol) -> bool:
    return _about_indices(condition) and index.name in free(condition)


def _about_indices(condition: Formula) -> bool:
    return kinds(condition) <= {n.Compare, n.Logic, n.Symbol, n.Number, n.Add, n.Neg, n.Mul}


def _cases(cases: n.Cases) -> Formula:
    """Drop the unreachable branches, and factor out what all branches share."""
    values, conditions = cases.values, cases.conditions
    for k, holds in enumerate(map(_truth, conditions)):
        if holds:
            return _cases(n.Cases(values[: k + 1], conditions[:k]))
        if holds is False and len(values) > 1:
            return _cases(n.Cases(values[:k] + values[k + 1 :], conditions[:k] + conditions[k + 1 :]))
    if len(set(map(key, values))) == 1 or all(map(is_zero, values)):
        return values[0]
    if values == (ONE, ZERO) and len(conditions) == 1:
        return n.Indicator(conditions[0])
    shared = _shared(cases)
    if shared == Monomial():
        return cases
    rest = tuple(total([product([monomial(value), shared.raised(-1)])]) for value in values)
    return times(shared.formula, _cases(n.Cases(rest, conditions)))


def _shared(cases: n.Cases) -> Monomial:
    """Return the factors common to all nonzero branches that are also defined outside those branches."""
    first, *others = (term for term in map(monomial, cases.values) if term.coefficient)
    powers = [p for p in first.powers if _is_always_defined(p) and all(p in other.powers for other in others)]
    guards = any(map(_about_indices, cases.conditions)) and any(n.Entry in kinds(value) for value in cases.values)
    return Monomial(UNIT if others else first.coefficient, () if guards else tuple(powers))


def _is_always_defined(power: Power) -> bool:
    """Return whether it is a δ, or a derivative that will evaluate to a δ or to an entry of the data."""
    match power:
        case Power(n.Derivative(body), 1):
            return kinds(body) <= {n.Entry, n.Dot, n.MatMul, n.Transpose, n.Symbol, n.Named, n.Number}
    return isinstance(power.base, n.Delta) and power.exponent == 1


def _truth(condition: Formula) -> bool | None:
    """Decide a comparison whose sides differ by a number. Return None for any other condition."""
    if not isinstance(condition, n.Compare) or n.Constant in kinds(condition):
        return None
    gap = monomial(total(monomials(condition.left - condition.right)))
    return None if gap.powers else bool(_RELATIONS[condition.relation](gap.coefficient, 0))


def _array_and_scalar(formula: Formula) -> tuple[Monomial, Monomial]:
    return monomial(formula).parted(lambda base: bool(base.shape))


def _linear_in_array(formula: n.Trace | n.Diag) -> Formula:
    """tr(c A) = c tr(A), likewise for diag, and diag(𝟙) = I."""
    operand = formula.operand
    array, scalar = _array_and_scalar(operand)
    if not operand.shape:
        return operand
    if not scalar.coefficient:
        return ZERO
    if isinstance(array.formula, n.Filled) and len(operand.shape) == 1:
        return times(scalar.formula, n.Identity(operand.shape[0]))
    return times(scalar.formula, replace(formula, operand=array.formula))


def _transposed(operand: Formula) -> Formula:
    array, scalar = _array_and_scalar(operand)
    if not array.powers:
        return operand if not operand.shape else ZERO
    match array.formula:
        case n.Transpose(inner):
            result = inner
        case n.Identity() | n.Diag(n.Formula(shape=(_,))) as result:
            pass
        case n.Inverse(inner) as result if key(_transposed(inner)) == key(inner):
            pass
        case n.MatMul(factors):
            result = _matrix_product(tuple(map(_transposed, reversed(factors))))
        case other:
            result = n.Transpose(other)
    return times(scalar.formula, result)


def _matrix_product(factors: tuple[Formula, ...]) -> Formula:
    """Scalars go in front, and identity matrices drop out, as does a matrix beside its inverse."""
    parts = [_array_and_scalar(factor) for factor in factors]
    scalars = [scalar.formula for _, scalar in parts]
    arrays: list[Formula] = []
    for whole in (array.formula for array, _ in parts if array.powers):
        for array in whole.factors if isinstance(whole, n.MatMul) else [whole]:
            if arrays and _undoes(arrays[-1], array):
                arrays[-1] = n.Identity(array.shape[0])
            else:
                arrays.append(array)
    arrays = [array for array in arrays if not isinstance(array, n.Identity)] or arrays[:1]
    return times(*scalars, *([n.MatMul(tuple(arrays))] if len(arrays) > 1 else arrays))


def _undoes(left: Formula, right: Formula) -> bool:
    if isinstance(left, n.Transpose) and isinstance(right, n.Transpose):
        return _undoes(left.operand, right.operand)
    return left == n.Inverse(right) or right == n.Inverse(left)

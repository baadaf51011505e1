"""Pattern matching on products: replace factors by a shorter equivalent, such as eᵗ/(1 + eᵗ) by σ(t)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import permutations
from math import trunc
from typing import NamedTuple

from derive.algebra.monomials import Monomial, Power, monomial, product
from derive.algebra.tidy import tidy
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import AS_WRITTEN, functions, key, occupied, with_index
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import children, free, rebind, rebuild, substitute

Match = dict[str, Formula]
_MOST_PERMUTED = 3  # terms or factors that are tried in every order


class Pattern(NamedTuple):
    """The rewrite rule found → meaning. The `blanks` are its pattern variables."""

    rule: str
    blanks: tuple[Symbol, ...]
    found: Formula
    meaning: Formula


def rewritten(formula: Formula, pattern: Pattern) -> Formula:
    """Return the tidy formula with each match of the pattern replaced, except under a derivative."""
    if isinstance(formula, (Symbol, n.Number, n.Entry, *AS_WRITTEN)):
        return formula
    if not functions(pattern.found) <= functions(formula):
        return formula
    formula = tidy(rebuild(formula, lambda part: rewritten(part, pattern)))
    term = monomial(formula)
    while shorter := _in_term(term, pattern):
        term = shorter
    return formula if term is monomial(formula) else tidy(term.formula)


def _in_term(term: Monomial, pattern: Pattern) -> Monomial | None:
    wanted = monomial(pattern.found)
    blanks = {blank.name for blank in pattern.blanks}
    for match, chosen in _factors(wanted.powers, term.powers, blanks, {}):
        ratios = [Fraction(have.exponent, need.exponent) for have, need in zip(chosen, wanted.powers, strict=True)]
        count = trunc(min(ratios))
        if count > 0 or (ratios == [count] and wanted.powers[0].exponent > 0):
            taken = tuple(Power(have.base, need.exponent) for have, need in zip(chosen, wanted.powers, strict=True))
            meaning = monomial(tidy(substitute(pattern.meaning, match)))
            return product([term, Monomial(wanted.coefficient, taken).raised(-count), meaning.raised(count)])
    return _inside_sum(term, pattern) if any(isinstance(base, n.Sum) for base, _ in wanted.powers) else None


def _inside_sum(term: Monomial, pattern: Pattern) -> Monomial | None:
    """Match a pattern whose normalising sum stands outside the sum that holds its other factors."""
    if not any(isinstance(base, n.Sum) and exponent < 0 for base, exponent in term.powers):
        return None
    for power in term.powers:
        if isinstance(power.base, n.Sum) and power.exponent > 0 and power.exponent.denominator == 1:
            rest = product([term, Monomial(powers=(Power(power.base),)).raised(-1)])
            whole = rebind(power.base, occupied(rest.formula))
            if summand := _in_term(product([rest, monomial(whole.body)]), pattern):
                return monomial(tidy(replace(whole, body=summand.formula)))
    return None


def _factors(
    wanted: Sequence[Power], powers: Sequence[Power], blanks: set[str], match: Match
) -> Iterator[tuple[Match, tuple[Power, ...]]]:
    """Yield each way to match every wanted power with a different one of `powers`."""
    if not wanted:
        yield match, ()
        return
    for power in powers:
        for extended in _matches(wanted[0].base, power.base, blanks, match):
            others = [other for other in powers if other is not power]
            yield from ((full, (power, *rest)) for full, rest in _factors(wanted[1:], others, blanks, extended))


def _matches(form: Formula, formula: Formula, blanks: set[str], match: Match) -> Iterator[Match]:
    """Yield each extension of the match under which the form, with its blanks filled, equals the formula."""
    if isinstance(form, Symbol) and form.name in blanks:
        if not formula.shape and key(match.get(form.name, formula)) == key(formula):
            yield match | {form.name: formula}
    elif type(form) is not type(formula) or not functions(form) <= functions(formula):
        return
    elif blanks.isdisjoint(free(form)) or isinstance(form, AS_WRITTEN):
        if key(form) == key(formula):
            yield match
    elif isinstance(form, n.Binder) and isinstance(formula, n.Binder):
        # Both get one index. Each level adds an unused blank, so that the next level's index has another name.
        form, formula = (with_index(part, Symbol(f"@{len(blanks)}")) for part in (form, formula))
        for found in _parts(form, formula, blanks | {f"@-{len(blanks)}"}, match):
            if all(form.index.name not in free(value) for value in found.values()):
                yield found
    else:
        yield from _parts(form, formula, blanks, match)


def _parts(form: Formula, formula: Formula, blanks: set[str], match: Match) -> Iterator[Match]:
    forms, parts = children(form), children(formula)
    if len(forms) == len(parts) and _frame(form) == _frame(formula):
        commutes = isinstance(form, n.Add | n.Mul | n.Delta) and len(parts) <= _MOST_PERMUTED
        for order in permutations(parts) if commutes else [parts]:
            found = [match]
            for own, part in zip(forms, order, strict=True):
                found = [extended for partial in found for extended in _matches(own, part, blanks, partial)]
            yield from found


def _frame(formula: Formula) -> Formula:
    """The node without its children."""
    return rebuild(formula, lambda _: n.ZERO)

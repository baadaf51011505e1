"""Judge links that hold up to a constant or a remainder. They are `given`, unless they need one small edit to hold."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce

from derive.checking import doubts
from derive.checking.assertion import refuted
from derive.checking.case import Case
from derive.checking.finding import Finding
from derive.checking.suggestions.mending import Remedy
from derive.checking.suggestions.suggest import Lens, mend
from derive.checking.trial import put_to_test
from derive.evaluate.compare import holds
from derive.formula import nodes as n
from derive.formula.nodes import Compare, Formula, Symbol
from derive.formula.tree import free, sizes, walk
from derive.latex.printer import latex
from derive.latex.syntax import Syntax, bare, core, factors, one, terms, unsigned

_GIVEN = Finding("given", "it holds up to a constant or a remainder")
_CONSTANTS = {"const", "constant", "Const", "cst", "constants"}
_ORDERS = {"O", "o", "O_cal"}
_HIGHEST_DEGREE = 4
_MOST_VARIABLES = 6


def is_open_ended(side: Syntax) -> bool:
    """Whether a side has a term such as O(h²) or an unspecified constant, or ends in dots."""
    first, *rest = map(unsigned, terms(side))
    is_dotted = bool(rest) and rest[-1].is_sign("...")
    return is_dotted or any(map(_is_remainder, rest)) or (not rest and bare(first).text in _CONSTANTS)


def _is_remainder(term: Syntax) -> bool:
    head, *rest = map(core, factors(term))
    return head.text in _CONSTANTS or (head.text in _ORDERS and bool(rest) and rest[0].is_bracket("("))


def up_to_a_remainder(case: Case) -> Finding:
    left, right = case.stated.parts
    *kept, last = terms(right)
    if not kept or is_open_ended(left) or is_open_ended(written := one("sum", kept)) or "denied" in case.setting.cues:
        return _GIVEN
    trial = put_to_test(case.stated.holding(left, written), case.scope.context, thorough=False)
    if trial.outcome != "fails" or any(doubts.guesses(trial, case.scope)):
        return _GIVEN
    claim, facts = trial.claim, trial.reading.facts
    is_constant = core(factors(unsigned(last))[0]).text in _CONSTANTS
    lenses = list(_without_constants(claim) if is_constant else _without_higher_orders(claim, last))
    seen = [Compare("=", lens(claim.left), lens(claim.right)) for lens in lenses]
    if any(holds(each, facts) for each in seen):
        return _GIVEN
    for lens, compared in zip(lenses, seen, strict=True):
        edit = mend(claim, facts, side="right", lens=lens)
        if edit and len(_terms(edit.formula)) == len(_terms(claim.right)):
            shown = replace(trial, reading=replace(trial.reading, raw=(compared,)))
            rest, where = (r"\text{const}", "") if is_constant else (r"\cdots", " at 0")
            reason = f"{edit.sentence}, as the derivatives of the two sides{where} show"
            return refuted(shown, Remedy(reason, f"{latex(edit.formula)} + {rest}"))
    return _GIVEN


def _terms(formula: Formula) -> tuple[Formula, ...]:
    return formula.terms if isinstance(formula, n.Add) else (formula,)


def _without_constants(claim: Compare) -> Iterator[Lens]:
    """Yield maps that remove a constant: the derivative by each symbol that every written term depends on."""
    names = [name for name in free(claim.left) if all(name in free(term) for term in _terms(claim.right))]
    names = [name for name in names if name not in sizes(claim)]
    for name in names if len(names) <= _MOST_VARIABLES else ():
        yield partial(n.Derivative, variable=free(claim)[name])


def _without_higher_orders(claim: Compare, remainder: Syntax) -> Iterator[Lens]:
    """Yield the map that removes a remainder: the derivatives at 0 by the small symbol, up to the written degree."""
    symbols = [each for name, each in free(claim.right).items() if remainder.names <= {name, *_ORDERS}]
    if len(symbols) == 1 and not symbols[0].shape and not claim.left.shape:
        powers = [part.exponent for part in walk(claim.right) if isinstance(part, n.Pow) and part.base == symbols[0]]
        degree = max((power.value for power in powers if isinstance(power, n.Number)), default=1)
        yield partial(_jet, variable=symbols[0], degree=min(int(degree), _HIGHEST_DEGREE))


def _jet(formula: Formula, variable: Symbol, degree: int) -> Formula:
    derivatives = (reduce(n.Derivative, [variable] * order, formula) for order in range(degree + 1))
    return n.At(n.Grid(tuple((each,) for each in derivatives)), (variable,), (n.ZERO,))

"""Fold a result into the author's definitions and standard ones: h for tanh(a), σ(z) for eᶻ/(1 + eᶻ), the softmax P.

Terms that are folded can be collected, which keeps a derivative short to read and accurate to compute.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce

from derive.algebra.monomials import Power, monomial, negated
from derive.algebra.simplify.deltas import known_ranges
from derive.algebra.simplify.patterns import Pattern, rewritten
from derive.algebra.tidy import tidy
from derive.calculus.derivation import Step
from derive.calculus.differentiate import subject
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import definitions, functions, key, kinds, seen, visit
from derive.formula.entries import component, nest, written_out
from derive.formula.nodes import ZERO, Formula, Symbol, call
from derive.formula.objective import Objective
from derive.formula.tree import free, unfold, walk

NameShares = Callable[[Formula, n.Sum], n.Named]  # names the array eᶻᵏ / Σₗ eᶻˡ, given with its denominator

_T, _C, _P = _BLANKS = Symbol("#t"), Symbol("#c"), Symbol("#p")
_POSITIVE = n.Indicator(n.Compare(">", _T, ZERO))
_STANDARD = tuple(
    Pattern(rule, _BLANKS, found, meaning)
    for rule, found, meaning in (
        ("The logistic function", call("exp", _T) / (1 + call("exp", _T)), call("sigmoid", _T)),
        ("The logistic function", 1 / (1 + call("exp", _T)), call("sigmoid", -_T)),
        ("Definition of tanh", call("sinh", _T) / call("cosh", _T), call("tanh", _T)),
        ("Simplify", (_T / _C) ** (_P - 1) * _T, _C * (_T / _C) ** _P),
        ("Simplify", call("abs", _T) * call("sign", _T), _T),
        ("Simplify", call("sign", _T) / call("abs", _T), 1 / _T),
        ("Simplify", call("max", 0, _T) * _POSITIVE, call("max", 0, _T)),
        ("Simplify", call("relu", _T) * _POSITIVE, call("relu", _T)),
    )
)
# Where sign(t) comes from |t| alone, it is 0 only at the kink, and there the value from either side serves better.
_SLOPE_OF_ABS_SQUARED = Pattern("Simplify", _BLANKS, call("sign", _T) ** 2, n.ONE)


class Folding:
    """Folds formulas into the definitions of the objective, and into those that `earlier` formulas use."""

    def __init__(self, objective: Objective, earlier: Iterable[Formula], name_shares: NameShares) -> None:
        self._name = name_shares
        text = n.Add((objective.body, *objective.definitions))
        self._given = {*free(text), *objective.sizes}
        parts = list(walk(text))
        has_sign = any(isinstance(part, n.Call) and part.name == "sign" for part in parts)
        self._patterns = [] if has_sign else [_SLOPE_OF_ABS_SQUARED]
        known: list[n.Named | n.Function] = [part for part in parts if isinstance(part, n.Function)]
        known += definitions(n.Add((text, *earlier)))
        for definition in known:
            self._learn(definition)

    def fold(self, formula: Formula) -> Iterator[Step]:
        """Yield the steps that put names in place of what they stand for."""
        found = list(self._known(formula))
        last = found[-1].formula if found else formula
        # The author's own σ is reached by way of the standard one, which is then not worth a row.
        lasting = functions(formula) | functions(last)
        yield from (step for step in found if "sigmoid" not in functions(step.formula) - lasting)
        if any(map(self._name_shares, _normalisers(last))):
            yield from self.fold(last)

    def _known(self, formula: Formula) -> Iterator[Step]:
        if kinds(formula).isdisjoint((n.Call, n.Apply, n.Pow)):
            return
        standard = [partial(_replaced, pattern) for pattern in _STANDARD]
        authors = [partial(_replaced, pattern) for pattern in (*self._patterns, *_wrappers(formula))]
        changes: list[Callable[[Formula], Step]] = [_opened, *standard, _reflected, *authors]
        for change in changes:
            if (step := change(formula)).formula != formula:
                formula = step.formula
                yield step

    def _learn(self, definition: n.Named | n.Function) -> None:
        """Remember a definition that is a product with a function in it."""
        meaning: Formula
        if isinstance(definition, n.Function):
            blanks, axes = definition.parameters, set()
            if not definition.body or definition.shape or any(blank.shape for blank in blanks):
                return
            body, meaning = definition.body, n.Apply(definition, blanks)
        else:
            blanks = tuple(Symbol(f"#i{k}") for k in range(len(definition.shape)))
            body, meaning = component(definition.body, blanks), component(definition, blanks)
            axes = set(zip(blanks, definition.shape, strict=True))
        *_, found = (tidy(body), *(step.formula for step in self._known(tidy(body))))
        if _has_function(found) and all(blank.name in free(found) for blank in blanks) and axes <= known_ranges(found):
            self._patterns.append(Pattern(f"Definition of {definition.name.rstrip('_')}", blanks, found, meaning))

    def _name_shares(self, whole: n.Sum) -> bool:
        """Name eᶻᵏ / Σₗ eᶻˡ unless it has a name, and return whether that gives something new to fold."""
        share, ranges = tidy(whole.body / whole), known_ranges(whole.body)
        axes = {index: axis for index, axis in ranges if isinstance(index, Symbol) and not index.shape}
        indices = [symbol for name, symbol in free(whole).items() if name not in self._given]
        if (whole.index, whole.range) not in ranges or not axes.keys() >= set(indices) or any(self._known(share)):
            return False
        body = nest(n.Array, share, [*indices, whole.index], (*map(axes.__getitem__, indices), whole.range))
        self._learn(self._name(body, whole))
        return any(self._known(share))


def _replaced(pattern: Pattern, formula: Formula) -> Step:
    return Step(pattern.rule, rewritten(formula, pattern))


def _has_function(formula: Formula) -> bool:
    """Return whether a factor is the value of a function."""
    return any(isinstance(base, n.Call | n.Apply) for base, _ in monomial(formula).powers)


def _wrappers(formula: Formula) -> Iterator[Pattern]:
    """g(θ · x) = h(x), for each h(x) in the formula: functions of arrays are matched only where they stand."""
    for part in seen(formula):
        if isinstance(part, n.Apply) and not part.shape and any(argument.shape for argument in part.arguments):
            body = reduce(rewritten, _STANDARD, tidy(unfold(part)))
            if body != part and _has_function(body):
                yield Pattern(f"Definition of {subject(part)}", (), body, part)


def _opened(formula: Formula) -> Step:
    """Replace each entry of a function of a whole vector, such as the softmax, by its formula."""

    def opened(part: Formula) -> Formula:
        if isinstance(part, n.Entry) and isinstance(part.base, n.Apply) and not part.shape:
            return written_out(n.Entry(unfold(part.base), part.indices))
        return part

    return Step("Entry of the function", tidy(visit(formula, opened) if n.Apply in kinds(formula) else formula))


def _reflected(formula: Formula) -> Step:
    """σ(−t) = 1 − σ(t), where both occur."""
    arguments = [part.arguments[0] for part in seen(formula) if isinstance(part, n.Call) and part.name == "sigmoid"]
    kept: dict[Formula, Formula] = {}
    for argument in sorted(arguments, key=lambda argument: isinstance(argument, n.Neg)):
        if key(negated(argument)) not in kept:
            kept.setdefault(key(argument), argument)

    def reflected(part: Formula) -> Formula:
        if isinstance(part, n.Call) and part.name == "sigmoid" and key(negated(part.arguments[0])) in kept:
            return 1 - call("sigmoid", kept[key(negated(part.arguments[0]))])
        return part

    return Step("The logistic function", tidy(visit(formula, reflected)) if len(arguments) > 1 else formula)


def _normalisers(formula: Formula) -> Iterator[n.Sum]:
    """Yield the sums of exponentials that the formula divides by."""
    for part in seen(formula):
        for base, exponent in monomial(part).powers if isinstance(part, n.Div) else ():
            match base:
                case n.Sum(body, where=None) if exponent < 0 and any(map(_is_exponential, monomial(body).powers)):
                    yield base


def _is_exponential(power: Power) -> bool:
    return isinstance(power.base, n.Call) and power.base.name == "exp"

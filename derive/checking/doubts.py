"""Reasons not to call a failing link wrong. Each completes the sentence "it fails as read, but ..."."""

from collections import Counter
from collections.abc import Iterator

from derive.checking.context.scope import Scope
from derive.checking.guesses import MOST_PENALTY
from derive.checking.predicates import has_branches, indices_in, is_worked, states_a_rule, symbols, unknown
from derive.checking.trial import Trial
from derive.formula import nodes as n
from derive.formula.nodes import Compare
from derive.formula.tree import bound, children, free, sizes, walk
from derive.latex.elaborate.reader import written_name
from derive.latex.printer import text
from derive.latex.syntax import core, node, subscripts

_OPERATORS = ("d", "delta")


def guesses(trial: Trial, scope: Scope) -> Iterator[str]:
    """Yield a doubt for each thing that the reading had to guess. Any of these forbids an alarm."""
    run = trial.reading.run
    yield from run.doubts
    for name in sorted(run.usage.labels & scope.unread):
        yield f"the definition of {name} could not be read"
    written = node("row", trial.search.roots, *(definition.body for definition in run.used))
    if "i" in run.arrays and "i" in run.usage.whole and "i" not in subscripts(written):
        yield "i may be the imaginary unit"
    yield from (f"{name} may mark a differential" for name in _OPERATORS if _is_only_a_prefix(name, trial))
    yield from (f"{name} may be given at one point only" for name in _constant_functions(trial))
    if any(map(_has_a_loose_index, trial.reading.facts)):
        yield "it is not clear how far a sum reaches in an earlier equation"
    bodies = Counter(name for name, _ in {(definition.head.text, definition.body) for definition in run.used})
    yield from (f"{name} has had two definitions" for name in sorted(bodies) if bodies[name] > 1)
    if not run.faults and run.penalty > MOST_PENALTY:
        yield "the shapes of its symbols had to be guessed"


def _constant_functions(trial: Trial) -> Iterator[str]:
    """Yield the functions whose body has no symbol, or none of its parameters though applied to other arguments."""
    yield from (each.head.text for each in trial.reading.run.used if each.parameters and not each.body.names)
    for part in walk(*trial.reading.raw):
        if (
            isinstance(part, n.Function)
            and part.body
            and free(part.body).keys().isdisjoint(s.name for s in bound(part))
        ):
            yield part.name


def _has_a_loose_index(fact: n.Formula) -> bool:
    """Whether a fact is read as holding for each value of an index that one of its sums also binds."""
    ranging = {part.index for part in children(fact) if isinstance(part, n.Array)}
    return any(isinstance(part, n.Sum) and part.index in ranging for part in walk(fact))


def _is_only_a_prefix(letter: str, trial: Trial) -> bool:
    """Whether the letter is read as a symbol, but only occurs before a factor or as a numerator, as in dx."""
    nodes = trial.search.roots.nodes
    leading = [part for each in nodes if each.kind in ("product", "fraction") for part in map(core, each.parts[:-1])]
    uses = [each for each in nodes if each.is_letter and each.text == letter]
    return letter in trial.reading.run.arrays and len(uses) > 1 and len(uses) == leading.count(uses[0])


def substitutions(trial: Trial) -> Iterator[str]:
    """Yield a doubt if the step only puts a matrix for its rows or a number for a part, which prose may justify."""
    claim, (left, right) = trial.claim, trial.stated.parts
    rows = {each.text[0] for each in left.nodes if each.kind == "name" and each.parts and each.text not in right.names}
    for whole in sorted(right.names - left.names - {each.head.text for each in trial.reading.run.used}):
        if whole[0].isupper() and whole[0].lower() in rows and whole[0].lower() not in left.names:
            yield f"nothing says what {whole} is made of"
    old, new = _difference(claim.left, claim.right)
    if old is not claim.left and isinstance(new, n.Number) and isinstance(old, n.Expectation | n.Apply | n.Symbol):
        yield f"it holds if {text(old)} = {text(new)}"


def _difference(left: n.Formula, right: n.Formula) -> tuple[n.Formula, n.Formula]:
    """Return the smallest pair of subformulas outside of which two formulas are the same."""
    unequal = [pair for pair in zip(children(left), children(right), strict=False) if pair[0] != pair[1]]
    is_arithmetic = type(left) is type(right) and isinstance(left, n.Add | n.Neg | n.Mul | n.Div)
    is_alike = is_arithmetic and len(children(left)) == len(children(right)) and len(unequal) == 1
    return _difference(*unequal[0]) if is_alike else (left, right)


def dependences(trial: Trial) -> Iterator[str]:
    """Yield doubts about what depends on what and what is held fixed, which Leibniz notation leaves open.

    Like `guesses`, any of these forbids an alarm.
    """
    implied = trial.reading.run.implied
    yield from (f"nothing defines {name}" for name, is_known in implied.items() if len(implied) > 1 or not is_known)
    for each in _derivatives(trial.claim):
        if isinstance(each.variable, n.Named) and each.variable not in walk(each.body):
            yield f"{text(each.body)} is not written in terms of {text(each.variable)}"
    if _has_tied_variables(trial.claim.right) or _has_tied_parameters(trial):
        yield "it does not say what is held fixed"


def _derivatives(formula: n.Formula) -> list[n.Derivative]:
    return [part for part in walk(formula) if isinstance(part, n.Derivative)]


def _has_tied_variables(side: n.Formula) -> bool:
    """Whether one expression is differentiated both by x and by a name that is defined in terms of x."""
    taken = _derivatives(side)
    return any(a.body == b.body and a.variable in walk(*children(b.variable)) for a in taken for b in taken)


def _has_tied_parameters(trial: Trial) -> bool:
    """Whether one parameter of a function is defined in terms of another, as in f(x, u) with u = x²."""
    used = trial.reading.run.used
    lists = [{parameter.text for parameter in each.parameters or ()} for each in used]
    return any(each.head.text in names and each.body.names & names for each in used for names in lists)


def omissions(trial: Trial, scope: Scope) -> Iterator[str]:
    """Yield what the text may have left unsaid that makes the link true. A small edit that fixes it outweighs these."""
    claim = trial.claim
    if trial.reading.run.mixes_sizes:
        yield "its sums and its symbols' shapes name different sizes"
    if not states_a_rule(claim):
        yield from (f"{name} has no definition" for name in sorted(unknown(claim)))
    for definition in trial.reading.run.used:
        if not scope.is_recent(definition):
            yield f"the definition of {definition.head.text} is far back, and may no longer apply"
    for name in sorted((symbols(claim) - sizes(claim).keys()) & scope.vague):
        yield f"the text says more about {name} than could be read"
    left = trial.stated.parts[0]
    if is_worked(claim.left) and any(left in side.nodes[1:] for each in scope.premises for side in each.relation.parts):
        yield "an equation before it may determine this derivative"
    if claim.relation == "=":
        yield from _unrelated_symbols(claim)
        if trial.evidence.sometimes or has_branches(claim.left) > has_branches(claim.right):
            yield "it holds in some cases; a condition may be missing"


def _unrelated_symbols(claim: Compare) -> Iterator[str]:
    is_index_dropped = any(isinstance(part, n.Sum) and part.index.name not in free(part.body) for part in walk(claim))
    for name in free(claim):
        if written_name(name) != name and not is_index_dropped:
            yield f"{written_name(name)} is written both with and without an index"
    names = symbols(claim)
    for name in sorted(names):
        if {f"{name}_1", f"{name}_2"} <= names:
            yield f"nothing says how {name} is related to its numbered parts"
    for name in sorted(_on_one_side(claim) - indices_in(claim).keys() - sizes(claim).keys()):
        yield f"{name} stands on one side only and has no definition"


def _on_one_side(claim: Compare) -> set[str]:
    """Return the symbols on one side only, except those that drop out of a derivative, a limit or an integral."""
    left, right = symbols(claim.left), symbols(claim.right)
    if is_worked(claim.left):
        return right - left
    return left - right if is_worked(claim.right) else left ^ right

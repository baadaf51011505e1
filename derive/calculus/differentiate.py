"""Working out derivatives: one rule a step, at all the places where it fits, until no `Derivative` is left."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from derive.algebra.simplify.deltas import Ranges, contract, known_ranges
from derive.algebra.tidy import tidy
from derive.calculus.derivation import Step
from derive.calculus.rulebook import Stage
from derive.calculus.rules import RULES
from derive.errors import DeriveError, LimitError
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import cached_on_node, definitions, size
from derive.formula.entries import by_entries
from derive.formula.nodes import Formula
from derive.formula.tree import children, rebuild, root, substitute, walk

MOST_STEPS, MOST_NODES = 2000, 100_000
SURVIVING_TERM = "The one surviving term"
_WORDS = {n.Dot: "dot product", n.MatMul: "product", n.Grid: "matrix", n.Det: "determinant"}


class Move(NamedTuple):
    """The result of the first rule that applies to one derivative."""

    stage: Stage
    priority: int
    rule: str
    result: Formula


def work_out(formula: Formula) -> tuple[Step, ...]:
    """Return the steps to an equal formula without derivatives; none if it has no derivatives."""
    return tuple(steps(formula, known_ranges(formula)))


def derivative(body: Formula, variable: Formula) -> Formula:
    """Return ∂body/∂variable, worked out."""
    return work_out(n.Derivative(body, variable))[-1].formula


def steps(formula: Formula, ranges: Ranges, held: Callable[[Formula], bool] = lambda _: False) -> Iterator[Step]:
    """Apply rules until only the derivatives that are `held` are left."""
    for _ in range(MOST_STEPS):
        moves = {part: move(part) for part in pending(formula) if not held(part)}
        if not moves:
            return
        name = min(moves.values(), key=lambda option: (option.stage, option.priority)).rule
        raw = replaced(formula, {part: tidy(own.result) for part, own in moves.items() if own.rule == name})
        formula = tidy(raw)
        if size(formula) > MOST_NODES:
            raise LimitError(f"the derivative has more than {MOST_NODES:,} symbols; give names to its repeated parts")
        if _cancels(raw):
            yield Step(name, raw)
            name = "Simplify"
        yield Step(name, formula)
        if (contracted := contract(formula, ranges)) != formula:
            formula = contracted
            yield Step(SURVIVING_TERM, formula)
    raise LimitError(f"the derivative takes more than {MOST_STEPS:,} steps")


def _cancels(formula: Formula) -> bool:
    """Return whether the formula reads ½ Σ 2 f, which is shown in a row of its own before the numbers cancel."""
    match formula:
        case n.Mul((n.Number() | n.Div(), n.Sum(n.Mul((n.Number(), *_))))):
            return True
    return False


@cached_on_node
def pending(formula: Formula) -> tuple[Formula, ...]:
    """Return the innermost subformulas that are still to be worked out, in reading order."""
    inner = tuple(dict.fromkeys(part for child in children(formula) for part in pending(child)))
    match formula:
        case _ if inner:
            return inner
        case n.Derivative() | n.Apply(n.Function(body=Formula()), _, (_, *_)):
            return (formula,)
        case n.At() if not any(isinstance(part, n.Expectation) for part in walk(formula)):
            return (formula,)
    return ()


def replaced(formula: Formula, results: Mapping[Formula, Formula]) -> Formula:
    """Return the formula with results in place of some of its pending parts."""
    done: dict[Formula, Formula] = dict(results)

    def visit(part: Formula) -> Formula:
        if part not in done:
            done[part] = part if results.keys().isdisjoint(pending(part)) else rebuild(part, visit)
        return done[part]

    return visit(formula)


@cached_on_node
def move(part: Formula) -> Move:
    if isinstance(part, n.At):
        values = {symbol.name: value for symbol, value in zip(part.variables, part.values, strict=True)}
        return Move(Stage.OPERATIONS, 0, "Substitute", substitute(part.body, values))
    if isinstance(part, n.Apply):
        return Move(Stage.DEFINITIONS, 0, f"Definition of {subject(part)}", _as_derivative(part))
    assert isinstance(part, n.Derivative)
    body, variable = part.body, part.variable
    rules = RULES if isinstance(root(variable), n.Symbol | n.Named) else []
    for position, rule in enumerate(rules):
        if (result := rule.rewrite(body, variable)) is not None:
            name = rule.name.format(subject(body))
            # A definition opens before those that it rests on, so that each opens once.
            priority = -len(definitions(body)) if rule.stage is Stage.DEFINITIONS else position
            return Move(rule.stage, priority, name[0].upper() + name[1:], result)
    raise DeriveError(f"no rule gives the derivative of {subject(body)}(...) by {subject(variable)}")


def subject(formula: Formula) -> str:
    """Return a word or name for the outermost part of a formula."""
    match formula:
        case n.Entry(n.Symbol() | n.Named() | n.Apply() | n.Opaque() as whole) | n.Apply(whole):
            return subject(whole)
        case n.Symbol(name) | n.Named(name) | n.Function(name) | n.Call(name) | n.Opaque(name):
            return name.rstrip("_")
    return _WORDS.get(type(formula), type(formula).__name__.lower())


def _as_derivative(application: n.Apply) -> Formula:
    """f′(a) is the derivative of the body of f, at a."""
    function = application.function
    if any(a.shape != p.shape for a, p in zip(application.arguments, function.parameters, strict=True)):
        return by_entries(application)
    assert function.body
    body = function.body
    for position in application.partials:
        body = n.Derivative(body, function.parameters[position])
    return n.At(body, function.parameters, application.arguments)

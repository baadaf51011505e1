"""Expectations as finite sums.

All random symbols share one list of equally likely outcomes. The array "X outcomes" holds the value of X in each, and
is sampled like any other symbol. Outside an expectation, X itself stands for one further draw. To reach rare
events, the outcomes may be given positive `WEIGHTS`, to which their probabilities are proportional.
"""

from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import children, free, rebuild, transform, walk

COUNT = Symbol("number of outcomes")
WEIGHTS = Symbol("weights of the outcomes", (n.upto(COUNT),))
_OUTCOME = Symbol("the outcome")


def law(symbol: Symbol) -> Symbol:
    return Symbol(f"{symbol.name} outcomes", (n.upto(COUNT), *symbol.axes))


def random_symbols(*formulas: Formula) -> tuple[Symbol, ...]:
    parts = list(walk(*formulas))
    declared = [part.subject for part in parts if isinstance(part, n.Has) and part.quality == "random"]
    averaged = [symbol for part in parts if isinstance(part, n.Expectation) for symbol in part.over]
    return tuple(dict.fromkeys(symbol for symbol in declared + averaged if isinstance(symbol, Symbol)))


def _in_outcome(formula: Formula, over: tuple[Symbol, ...]) -> Formula:
    over = tuple(symbol for symbol in over if symbol.name in free(formula))
    return n.At(formula, over, tuple(n.Entry(law(symbol), (_OUTCOME,)) for symbol in over))


def in_every_outcome(formula: Formula, over: tuple[Symbol, ...]) -> Formula:
    """The array of the formula's values, with the outcomes as its first axis."""
    return n.Array(_in_outcome(formula, over), _OUTCOME, n.upto(COUNT))


def with_finite_laws(formula: Formula, random: tuple[Symbol, ...], weighted: bool = False) -> Formula:
    """Replace each `Expectation` by a finite sum. A value given to a random symbol also replaces its outcomes."""

    def lower(part: Formula) -> Formula:
        match part:
            case n.Expectation(body, ()):
                return body
            case n.Expectation(body, over) if weighted:
                weight = n.Entry(WEIGHTS, (_OUTCOME,))
                total = n.Sum(weight * _in_outcome(body, over), _OUTCOME, n.upto(COUNT))
                return total / n.Sum(weight, _OUTCOME, n.upto(COUNT))
            case n.Expectation(body, over):
                return n.Sum(_in_outcome(body, over), _OUTCOME, n.upto(COUNT)) / COUNT
            case n.Apply(n.Function(_, symbols, Formula() as body), values) | n.At(body, symbols, values):
                pairs = zip(map(law, symbols), values, strict=True)
                laws = {law: in_every_outcome(value, random) for law, value in pairs if law.name in free(body)}
                return n.At(part, tuple(laws), tuple(laws.values())) if laws else part
        return part

    return transform(formula, lower)


def in_law(fact: Formula, random: tuple[Symbol, ...]) -> Formula:
    """Restate a fact about random symbols as a fact about each of their outcomes."""
    involved = [symbol for symbol in random if symbol.name in free(fact)]
    plain = all(child in involved or not (child.shape or free(child)) for child in children(fact))
    if not involved:
        return fact
    if plain and (not isinstance(fact, n.Has) or fact.quality == "integer"):
        return rebuild(fact, lambda child: law(child) if isinstance(child, Symbol) else child)
    if isinstance(fact, n.Compare):
        return n.Compare(fact.relation, in_every_outcome(fact.left - fact.right, random), n.ZERO)
    return in_every_outcome(fact, random)

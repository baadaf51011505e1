"""The guesses that a reading rests on. A link is confirmed only if it also holds without each of them."""

from collections.abc import Iterator
from itertools import pairwise

from derive.formula import nodes as n
from derive.formula.tree import free, walk
from derive.latex.elaborate.reader import Guess, Rank, written_name
from derive.latex.printer import text
from derive.latex.search import Reading, Search
from derive.latex.syntax import core

MOST_PENALTY = 2.4  # a reading that strains the notation more than this is a guess


def guesses(reading: Reading, search: Search) -> Iterator[Guess]:
    yield from reading.run.guesses.values()
    yield from _arrays_as_numbers(reading)
    yield from _capitals_as_numbers(reading, search)
    yield from _functions_as_factors(reading, search)
    if reading.run.fixed.get(("pi", "constant")) is False and "pi" not in free(reading.formula):
        yield Guess("the π in its premises is a variable")


def _arrays_as_numbers(reading: Reading) -> Iterator[Guess]:
    """Yield a guess for each name read as a scalar though it looks like an array, is transposed or is in a norm."""
    run = reading.run
    has_arrays = any(each.shape for each in free(reading.formula).values())
    for key, choice in run.choices.items():
        if isinstance(key, Rank) and choice.taken == 0:
            stands_as_array = not key.indices and (key.name in run.usage.arrays or key.name[0].isupper())
            is_strained = stands_as_array and run.penalty > MOST_PENALTY and key.name in run.blamed
            is_unlikely = choice.costs[0] > min(choice.costs.values()) + 1
            if is_strained or (is_unlikely and (key.bold or has_arrays)):
                yield Guess(f"{text(n.Symbol(key.name))} is a number")


def _capitals_as_numbers(reading: Reading, search: Search) -> Iterator[Guess]:
    """Yield a guess if multiplied capitals are read as scalars but could be matrices, for which AB = BA fails."""
    run = reading.run
    ranks = [key for key, choice in run.choices.items() if isinstance(key, Rank) and choice.taken == 0]
    capitals = [key for key in ranks if key.name[0].isupper() and not key.indices and key.name in run.usage.multiplied]
    if len(capitals) > 1 and not any(isinstance(part, n.Expectation) for part in walk(reading.formula)):
        matrices = search.attempt({**run.fixed, **dict.fromkeys(capitals, 2)})
        if matrices.works and not matrices.run.penalty:
            names = " and ".join(key.name for key in capitals)
            yield Guess(f"{names} are numbers, but not for matrices", matrices.run.fixed)


def _functions_as_factors(reading: Reading, search: Search) -> Iterator[Guess]:
    """Yield a guess for each name read as a factor that may be a function: as a product, f(2x) = 2 f(x) holds."""
    products = [each for each in search.roots.nodes if each.kind == "product"]
    pairs = [pair for product in products for pair in pairwise(map(core, product.parts))]
    calls = [(name.text, after) for name, after in pairs if name.kind == "name" and after.is_bracket("(", "[", r"\{")]
    functions = {part.name for part in walk(search.best.formula) if isinstance(part, n.Function)}
    functions |= {name for name, bracket in calls if [part.kind for part in bracket.parts] == ["name"]}
    for name in sorted(functions.intersection(map(written_name, free(reading.formula)))):
        is_always_called = sum(each == name for each, _ in calls) == search.usage.mentions[name]
        if is_always_called and not any(each.firm for each in search.context.declarations.get(name, ())):
            yield Guess(f"{text(n.Symbol(name))} is a factor, not a function")

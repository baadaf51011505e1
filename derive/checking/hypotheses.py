"""The standard hypotheses that an author may have left unsaid."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from derive.evaluate.compare import holds
from derive.evaluate.numeric.laws import random_symbols
from derive.evaluate.numeric.symbol_domains import SymbolDomain, domains
from derive.formula import nodes as n
from derive.formula.nodes import Compare, Formula, Symbol
from derive.formula.tree import conjuncts, fresh, names

_WORK = 500_000


def rescue(claim: Compare, facts: Sequence[Formula] = ()) -> tuple[Formula, ...] | None:
    """Return a minimal set of hypotheses under which a failing claim holds, or None. Mild ones are tried first."""
    known = domains((claim.left, claim.right), list(conjuncts(facts)))
    used = names(claim)
    candidates = [domain for name, domain in known.items() if name in used and not domain.discrete]

    def suffices(added: Sequence[Formula]) -> bool:
        return holds(claim, (*facts, *added), _WORK)

    for group in _groups(candidates, random_symbols(claim)):
        added = [fact for fact in group if fact not in facts]
        if added and suffices(added):
            for fact in list(added):
                if (rest := [other for other in added if other != fact]) and suffices(rest):
                    added = rest
            return tuple(added)
    return None


def _groups(candidates: list[SymbolDomain], random: tuple[Symbol, ...]) -> Iterator[list[Formula]]:
    """Yield each standard hypothesis as a list of facts, one for each symbol that it could apply to."""
    symbols = [domain.symbol for domain in candidates]
    unbounded = [each.symbol for each in candidates if not each.symbol.axes and not (each.lower and each.upper)]
    vectors = [symbol for symbol in symbols if len(symbol.axes) == 1]
    matrices = [symbol for symbol in symbols if len(symbol.axes) == 2]
    squares = [symbol for symbol in matrices if symbol.axes[0] == symbol.axes[1]]
    oblong = [symbol for symbol in matrices if symbol not in squares]
    scalars = [symbol for symbol in symbols if not symbol.axes]

    def having(quality: n.Quality, subjects: list[Symbol]) -> list[Formula]:
        return [n.Has(subject, quality) for subject in subjects]

    positive: list[Formula] = [Compare(">", symbol, n.ZERO) for symbol in symbols if symbol not in squares]
    yield having("symmetric", squares)
    yield positive
    yield having("positive definite", squares)
    yield having("unit", vectors)
    yield from ([_sums_to_one(symbol)] for symbol in (*vectors, *oblong))
    yield from ([_sums_to_one(symbol), Compare(">", symbol, n.ZERO)] for symbol in vectors)
    yield [*map(_sums_to_one, vectors), *positive] if len(vectors) > 1 else []
    yield having("orthogonal", squares)
    yield from (having("orthogonal", [symbol]) for symbol in squares if len(squares) > 1)
    yield from (having("orthonormal columns", [symbol]) for symbol in oblong)
    yield [Compare("=", a @ b, b @ a) for a, b in combinations(squares, 2) if a.axes == b.axes]
    yield having("diagonal", squares)
    yield having("integer", unbounded)
    yield [Compare("<", n.call("abs", symbol), n.ONE) for symbol in scalars]
    yield [*having("symmetric", squares), *having("unit", vectors)] if squares and vectors else []
    yield [*having("positive definite", squares), *positive] if squares and positive else []
    yield from _moment_hypotheses([symbol for symbol in random if not symbol.axes])


def _sums_to_one(symbol: Symbol) -> Formula:
    """Return the fact that a symbol sums to 1 along its last axis, as probabilities do."""
    index = fresh(names(symbol))
    entry = n.Entry(symbol, (*[None] * (len(symbol.axes) - 1), index))
    return Compare("=", n.Sum(entry, index, symbol.axes[-1]), n.ONE)


def _moment_hypotheses(random: list[Symbol]) -> Iterator[list[Formula]]:
    """Yield the hypotheses that the random scalars are uncorrelated, have mean zero, or both."""

    def mean(*symbols: Symbol) -> Formula:
        return n.Expectation(n.multiply(symbols), symbols)

    uncorrelated: list[Formula] = [Compare("=", mean(a, b), mean(a) * mean(b)) for a, b in combinations(random, 2)]
    centred: list[Formula] = [Compare("=", mean(symbol), n.ZERO) for symbol in random]
    yield from (uncorrelated, centred, uncorrelated and uncorrelated + centred)

"""Choosing integers so that a few points cover the even and the odd cases."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import combinations

import gmpy2
import numpy as np

from derive.evaluate.numeric.reals import Value

Values = Mapping[str, Value]
Case = tuple[str | int, ...]

_CANDIDATES = 8
_TRIES = 2  # at a case, in each region: the claim may have no value in that case


class Parities:
    """The cases met so far: each integer's remainders by 2 and 4, and the parities of each pair."""

    def __init__(self) -> None:
        self.points = 0
        self._met: set[Case] = set()
        self._tries: Counter[tuple[str, Case]] = Counter()

    def record(self, point: Values) -> None:
        self.points += 1
        self._met |= _cases(point)

    def choose(self, draw: Callable[[], Values], region: str, known: Values) -> Values:
        """Return the best of several draws: the one that, with the known values, covers the most new cases."""
        if not self._met:
            return draw()
        settled = self._met | _cases(known)

        def new(values: Values) -> list[tuple[str, Case]]:
            cases = _cases({**known, **values}) - settled
            return [(region, case) for case in cases if self._tries[region, case] < _TRIES]

        best = max((draw() for _ in range(_CANDIDATES)), key=lambda values: len(new(values)))
        self._tries.update(new(best))
        return best


def _cases(values: Values) -> set[Case]:
    numbers = {name: value for name, value in values.items() if not (callable(value) or isinstance(value, np.ndarray))}
    whole = sorted((name, int(value)) for name, value in numbers.items() if gmpy2.is_integer(value))
    singles: set[Case] = {(name, modulus, value % modulus) for name, value in whole for modulus in (2, 4)}
    return singles | {(one, a % 2, other, b % 2) for (one, a), (other, b) in combinations(whole, 2)}

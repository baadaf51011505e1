"""Bodies for unknown functions.

A body sees the flattened arguments, so f(x) and f(x₁, ..., xₙ) agree, and gives one component of the value.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from operator import mul
from random import Random

import gmpy2

from derive.evaluate.numeric.reals import ONE, Value


@lru_cache(maxsize=1024)
def _weights(seed: str, component: int, count: int) -> list[list[Value]]:
    random = Random(f"{seed} {component}")
    return [[gmpy2.mpfr(random.choice((-1, 1)) * random.uniform(0.3, 1), 53) for _ in range(count)] for _ in range(3)]


def _dot(weights: list[Value], terms: Iterable[Value]) -> Value:
    return gmpy2.fsum(map(mul, weights, terms))


@dataclass(frozen=True)
class Generic:
    """A smooth function with no symmetry, no vanishing derivative and a Hessian of full rank. Rational, for speed."""

    seed: str
    positive: bool = False

    def __call__(self, arguments: list[Value], component: int) -> Value:
        terms = [ONE, *arguments]
        first, second, third = _weights(self.seed, component, len(terms))
        a, b, c = _dot(first, terms), _dot(second, terms), _dot(third, map(mul, terms, terms))
        value = (3 * a + 1) / (1 + a * a) + (4 * b + a) / (2 + b * b) + c / 4
        return 1 / (2 + value * value) if self.positive else value


@dataclass(frozen=True)
class Polynomial:
    """t₁ᵖ + 2t₂ᵖ + ..., or (t₁t₂...)ᵖ if `mixed`. Each further component has larger coefficients."""

    degree: int
    scale: int = 1
    mixed: bool = False

    def __call__(self, arguments: list[Value], component: int) -> Value:
        terms = [prod(arguments)] if self.mixed else arguments
        return sum((self.scale + component + k) * term**self.degree for k, term in enumerate(terms))

    def text(self, arguments: list[str], component: int) -> str:
        terms = [f"({' '.join(arguments)})"] if self.mixed and len(arguments) > 1 else arguments
        powers = [f"{term}^{self.degree}" if self.degree > 1 else term for term in terms]
        return " + ".join(f"{k} {power}" if k > 1 else power for k, power in enumerate(powers, self.scale + component))


POLYNOMIALS = (
    *(Polynomial(1), Polynomial(1, 2), Polynomial(2), Polynomial(1, mixed=True)),
    *(Polynomial(3), Polynomial(2, mixed=True), Polynomial(4)),
)

"""The records of a convexity proof: the weighted terms of a formula, and the argument for each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from derive.algebra.tidy import tidy
from derive.analysis.signs import Signs
from derive.analysis.summands import Summand
from derive.calculus.convexity.proof_context import ProofContext, opened
from derive.calculus.derivation import Block, Remark, say
from derive.formula import nodes as n
from derive.formula.nodes import ONE, Formula
from derive.formula.tree import free


@dataclass(frozen=True)
class Term:
    """Σ weight · core. The weight is constant, and the sums, outermost first, are without their bodies."""

    core: Formula
    weight: Formula = ONE
    sums: tuple[n.Sum, ...] = ()

    @property
    def summand(self) -> Formula:
        match self.weight:
            case n.Neg(size):
                return -replace(self, weight=size).summand
        return self.core if self.weight == ONE else self.weight * self.core

    @property
    def formula(self) -> Formula:
        return tidy(self.summed(self.summand))

    def summed(self, body: Formula) -> Formula:
        for binder in reversed(self.sums):
            body = replace(binder, body=body)
        return body

    def because(self, sense: int, *why: str | Formula) -> Remark:
        """Return the remark that the core is convex or concave, and that the summand is therefore convex."""
        hence: Words = [" So ", self.summand, " is convex."] if sense < 0 or free(self.weight) else []
        return say(*because(self.core, sense, *why).parts, *hence)

    def sense(self, scope: ProofContext) -> int:
        """Return the sign of the weight: 1 if the core must be convex, −1 if concave, and 0 if it is unknown."""
        return 1 if scope.signs.is_always(self.weight, ">=") else -scope.signs.is_always(self.weight, "<=")


@dataclass(frozen=True)
class Strictness:
    """Where `margin` is positive, a term is strictly convex along each direction for which `line` is not 0."""

    line: Formula
    margin: Formula
    sums: tuple[n.Sum, ...]
    signs: Signs


@dataclass(frozen=True)
class Part:
    """A term that was proved convex. After the lemmas, either `reason` or `second` completes the proof."""

    term: Term
    reason: Remark
    lemmas: tuple[Block, ...] = ()
    second: tuple[Formula, ...] = ()  # the second derivative along the direction, then in a form that shows its sign
    strict: tuple[Strictness, ...] = ()
    rates: tuple[tuple[Formula, Formula], ...] = ()  # each affine score, with its change along the direction


Words = list[str | Formula]
Proof = list[Part]  # with no parts for what is affine
Prove = Callable[[Sequence[Term], ProofContext], Proof | None]


def because(core: Formula, sense: int, *why: str | Formula) -> Remark:
    return say("The function ", core, f" is {curvature(sense)}, as ", *why, ".")


def curvature(sense: int) -> str:
    return "convex" if sense > 0 else "concave"


def told(proof: Proof) -> tuple[Block, ...]:
    return tuple(block for part in proof for block in (*part.lemmas, part.reason))


def split(term: Term, scope: ProofContext) -> Iterator[Term]:
    """Yield terms that add up to this one. No core is a sum, a constant multiple or a defined name, unless affine."""

    def is_atom(core: Formula) -> bool:
        """A sum over a varying set is not linear, and log Πᵢ aᵢ is defined where Σᵢ log aᵢ is not."""
        has_varying_set = isinstance(core, n.Sum) and core.where and scope.varies(core.where)
        return bool(has_varying_set) or isinstance(core, n.Call) or scope.is_affine(core)

    for core, factors, sums in Summand(term.core, (term.weight,), term.sums).split(scope.varies, is_atom):
        weight = tidy(n.multiply(factors)) if factors[1:] else term.weight
        if not scope.is_affine(core) and (body := opened(core)) is not core:
            yield from split(Term(body, weight, sums), scope)
        else:
            yield Term(core, weight, sums)

"""Describe and classify one solution of the stationarity equations."""

from collections.abc import Iterator, Sequence

import sympy as sp

from derive.calculus.derivation import Block, Derivation, Remark, Statement, listed, say
from derive.calculus.exact import is_real
from derive.calculus.stationary.classification import Examination
from derive.calculus.stationary.equations import Solution
from derive.calculus.stationary.explicit_function import ExplicitFunction
from derive.calculus.stationary.stationary_point import Kind, Nature, Stationary
from derive.formula import nodes as n
from derive.formula.nodes import ZERO, Formula
from derive.formula.symbolic import to_sympy
from derive.formula.symbolic.scalars import Expr


def examined(func: ExplicitFunction, solution: Solution, rough: bool = False, given: bool = False) -> Stationary | None:
    """Classify a solution, or return None if it lies outside the domain.

    A `given` point has yet to be shown stationary, and a `rough` one is a kink.
    """
    if not all(map(is_real, solution.values.values())):
        return None
    test = Examination(func, solution)
    if not test.enters_domain():
        return None
    conditions = [*(n.Compare("=", func.exact.read(own), ZERO) for own in solution.equations), *test.conditions]
    nature = _nature(func, solution)
    heading = _described(func, solution, conditions, "kinks" if rough else "stationary points")
    kind: Kind = "undecided"
    if nature != "unsolved":
        kind, is_kink = test.kind(rough, given)
        nature = "kink" if is_kink else nature
    derivation = Derivation("The derivative test", (*_roots(func, solution), heading, *test.blocks))
    at = {name: _public(value, func, solution) for name, value in func.point(solution.values).items()}
    return Stationary(at, kind, derivation, nature, tuple(_public(own, func, solution) for own in conditions))


def _nature(func: ExplicitFunction, solution: Solution) -> Nature:
    if solution.obstacle:
        return "unsolved"
    return "family" if solution.integers or len(solution.values) < len(func.unknowns) else "point"


def _roots(func: ExplicitFunction, solution: Solution) -> Iterator[Block]:
    """Yield the text that introduces a letter for each algebraic number in the solution."""
    read = func.exact.read
    for symbol, root in func.exact.roots.items():
        if any(value.has(symbol) for value in solution.values.values()):
            yield say("Let ", read(symbol), f" be the root near {float(root.digits):.6g} of")
            yield Statement(n.Compare("=", read(root.equation), ZERO))


def _described(func: ExplicitFunction, solution: Solution, conditions: Sequence[Formula], subject: str) -> Remark:
    placed = func.placed(solution.values)
    place = [*(n.Compare("=", cell, value) for cell, value in placed.items()), *conditions]
    if solution.obstacle:
        return say(f"Could not solve for the {subject}", *_after(" where ", place), f": {solution.obstacle}.")
    if solution.integers:
        forms = [word for cell, value in placed.items() for word in (", ", cell, " is of the form ", value)][1:]
        numbers = _after(", for any integer ", list(map(func.exact.read, solution.integers)))
        return say(f"There is a periodic family of {subject}: ", *forms, *numbers, *_after(" with ", conditions), ".")
    if len(placed) == len(func.unknowns):
        return say("Consider the point where ", *listed(place), ".")
    whole = "curve" if len(func.unknowns) == 2 and len(placed) + len(solution.equations) == 1 else "continuum"
    return say(f"There is a {whole} of {subject}: all points", *_after(" with ", place), ".")


def _after(lead: str, items: Sequence[Formula]) -> list[str | Formula]:
    return [lead, *listed(items)] if items else []


def _public(formula: Formula, func: ExplicitFunction, solution: Solution) -> Expr:
    """Convert to SymPy for the caller: plain symbols, exact algebraic numbers, and integer period counters."""
    kept = {sp.Symbol(symbol.name): root.value for symbol, root in func.exact.roots.items()}
    kept |= {sp.Symbol(number.name): number for number in solution.integers}
    return to_sympy(formula).xreplace(kept)

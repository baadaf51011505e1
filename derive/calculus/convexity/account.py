"""Present a convexity certificate or counterexample as a derivation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

from derive.algebra.tidy import tidy
from derive.calculus.convexity.proof_context import ProofContext
from derive.calculus.convexity.proofs import Proof, Words, told
from derive.calculus.convexity.prover import Certificate
from derive.calculus.convexity.strictness import strictness
from derive.calculus.derivation import Block, Chain, Remark, Statement, Step, listed, say
from derive.formula import nodes as n
from derive.formula.nodes import ONE, ZERO, Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.symbolic.scalars import decimal
from derive.formula.tree import free, root, substitute, transform

if TYPE_CHECKING:
    from derive.calculus.convexity.witness import Witness

_SIGN = Step("No term is negative", ZERO, ">=")


def proof_of(objective: Objective, certificate: Certificate) -> Iterator[Block]:
    """Yield the text of a proof. The objective should have only the facts that the proof needs."""
    proof, scope = certificate.proof, certificate.scope
    stated = [fact for fact in objective.facts if fact in scope.signs.facts or not scope.varies(fact)]
    facts = dict.fromkeys((*stated, *certificate.limits))
    if region := list(filter(scope.varies, facts)):
        yield _domain(region, objective, scope)
    if assumed := list(filterfalse(scope.varies, facts)):
        yield say("The proof assumes ", *listed(assumed), ".")
    smooth, rest = [part for part in proof if part.second], [part for part in proof if not part.second]
    if [parameter.shape for parameter in objective.parameters] == [()]:
        yield from told(proof) if rest else _in_one_variable(objective, smooth, scope)
    else:
        if smooth:
            yield from _along_a_direction(objective, smooth, not rest, scope)
        yield from told(rest)
    yield _conclusion(objective, proof, " on this domain" if region else "")
    yield from strictness(certificate, objective.named)


def _domain(region: Sequence[Formula], objective: Objective, scope: ProofContext) -> Remark:
    known = {name for formula in (objective.body, *objective.facts) for name in free(formula)}
    indices = list({name: s for fact in region for name, s in free(fact).items() if name not in known}.values())
    curved = [fact.left for fact in region if isinstance(fact, n.Compare) and not scope.is_affine(fact.left)]
    every = [" for every ", *listed(indices)] if indices else []
    why = [", by the concavity of ", *listed(curved)] if curved else []
    return say("The domain, where ", *listed(region), *every, ", is a convex set", *why, ".")


def _conclusion(objective: Objective, proof: Proof, where: str) -> Remark:
    name = objective.named
    if not proof:
        return say("The function ", name, " is affine in ", *listed(objective.parameters), f", and so convex{where}.")
    if all(part.second for part in proof):
        return say("The second derivative is never negative, so ", name, f" is convex{where}.")
    if len(proof) == 1 and objective.body in (proof[0].term.core, proof[0].term.summand):
        return say("So ", name, f" is convex{where}.")
    rule = "A sum of convex and affine functions, with nonnegative weights, is convex. So "
    return say(rule, name, f" is convex{where}.")


def _in_one_variable(objective: Objective, parts: Proof, scope: ProofContext) -> Iterator[Block]:
    """Yield the steps to f″ ≥ 0, unless the only lemma is about the variable itself and so shows it already."""
    (variable,), (direction,) = objective.parameters, scope.directions.values()
    yield from (lemma for part in parts for lemma in part.lemmas)
    if parts and [(part.rates, part.term.sums) for part in parts] != [(((variable, direction),), ())]:
        second = tidy(substitute(n.add(part.second[-1] for part in parts), {direction.name: ONE}))
        yield say("Therefore" if any(part.lemmas for part in parts) else "Here")
        yield Chain(
            n.Derivative(n.Derivative(objective.named, variable), variable), (Step("Chain rule", second), _SIGN)
        )


def _along_a_direction(objective: Objective, parts: Proof, whole: bool, scope: ProofContext) -> Iterator[Block]:
    """aᵀ H a = a sum of squares ≥ 0, for the smooth terms together."""
    parameters = objective.parameters
    named = objective.named if whole else n.Named(scope.introduce("fgh").name, n.add(p.term.formula for p in parts))
    function = n.Function(named.name, parameters, named.body, look=named.look)
    is_vector = [len(parameter.shape) for parameter in parameters] == [1]
    if not whole:
        yield from (say("First take the smooth part,"), Statement(named if is_vector else function))
    yield _direction(objective, scope)
    yield from (lemma for part in parts for lemma in part.lemmas)
    yield from _by_hessian(named, parameters[0], parts, scope) if is_vector else _on_a_line(function, parts, scope)


def _curvature_steps(parts: Proof) -> list[Step]:
    """Return the steps from the second directional derivative to its sign."""
    raw, squares = (n.add(part.second[stage] for part in parts if part.second != (ZERO,)) for stage in (0, -1))
    steps = [Step("Chain rule" if any(part.rates for part in parts) else "Differentiate twice", raw)]
    if tidy(raw) != tidy(squares):
        steps.append(Step("Write as squares", squares))
    return [*steps, _SIGN]


def _by_hessian(named: n.Named, vector: Symbol, parts: Proof, scope: ProofContext) -> Iterator[Block]:
    direction, steps = scope.directions[vector.name], _curvature_steps(parts)
    hessian = n.Named(scope.introduce("HGQ").name, n.Derivative(n.Derivative(named, vector), vector))
    if matrix := _matrix_of(steps[0].formula, direction):
        sandwich = n.Transpose(direction) @ matrix @ direction
        steps[:1] = replace(steps[0], formula=sandwich), Step("Multiply out", steps[0].formula)
    yield say(*_rates(parts, scope), "With the Hessian")
    yield Statement(hessian)
    yield say("the second derivative along ", direction, " is")
    yield Chain(n.Transpose(direction) @ hessian @ direction, tuple(steps))


def _on_a_line(function: n.Function, parts: Proof, scope: ProofContext) -> Iterator[Block]:
    t = scope.introduce("hsrt" if any(part.lemmas and part.rates for part in parts) else "thsr")
    moved = tuple(parameter + t * scope.directions[parameter.name] for parameter in function.parameters)
    yield say(*_rates(parts, scope), "The second derivative along this line is")
    yield Chain(
        n.At(n.Derivative(n.Derivative(n.Apply(function, moved), t), t), (t,), (ZERO,)), tuple(_curvature_steps(parts))
    )


def _direction(objective: Objective, scope: ProofContext) -> Remark:
    directions = list(scope.directions.values())
    symmetric = [fact for fact in scope.signs.facts if isinstance(fact, n.Has) and fact.subject in directions]
    words = ["Move ", *listed(objective.parameters), f" along any direction{'s' * (len(directions) > 1)} "]
    return say(*words, *listed(directions), *([" with ", *listed(symmetric)] if symmetric else []), ".")


def _rates(parts: Proof, scope: ProofContext) -> Iterator[str | Formula]:
    for score, line in dict(rate for part in parts for rate in part.rates).items():
        if root(line) not in scope.directions.values():
            yield from ("Being affine, ", score, " changes at the constant rate ", line, ". ")


def _matrix_of(squares: Formula, direction: Symbol) -> Formula | None:
    """The matrix of a sum of squares: that of (a · v)² is v vᵀ, and that of ‖a‖² is I."""

    def matrix(part: Formula) -> Formula:
        match part:
            case n.Pow(n.Dot(left, right), n.TWO) if direction in (left, right):
                vector = right if left == direction else left
                return vector @ n.Transpose(vector)
            case n.Pow(n.Norm(operand, n.TWO), n.TWO) if operand == direction:
                return n.Identity(direction.shape[0])
        return part

    found = transform(squares, matrix)
    return found if found.shape and direction.name not in free(found) else None


def refutation_of(objective: Objective, witness: Witness) -> Iterator[Block]:
    """Yield the text of a counterexample. Its values are plain text, so that they are not read as definitions."""
    symbols = {**objective.sizes, **{name: s for fact in objective.facts for name, s in free(fact).items()}}
    symbols |= {**objective.data, **{parameter.name: parameter for parameter in objective.parameters}}
    moving = [name for name in witness.first if witness.first[name] != witness.second[name]]
    held = {**witness.data, **{name: value for name, value in witness.first.items() if name not in moving}}

    def point(values: Mapping[str, Any], chosen: Sequence[str]) -> Words:
        words: Words = [word for name in chosen for word in (", ", symbols[name], f" = {_formatted(values[name])}")]
        return words[1:]

    first, second, middle = _rounded(witness.values)
    words: Words = ["Take ", *point(held, [name for name in held if name in symbols]), ". "] if held else []
    words += ["At ", *point(witness.first, moving), " the value of ", objective.named, " is ", first]
    words += [", and at ", *point(witness.second, moving), " it is ", second]
    words += [". Halfway, at ", *point(witness.midpoint, moving), ", it is ", middle]
    yield say(*words, ". The chord between the two passes below the graph:")
    yield Chain((first + second) / 2, (Step("The value halfway", middle, "<"),))
    yield say("So ", objective.named, " is not convex.")


def _formatted(value: Any) -> str:
    if not isinstance(value, list):
        return f"{value:.12g}".replace("-", "−")
    return _formatted(value[0]) if len(value) == 1 else f"({', '.join(map(_formatted, value))})"


def _rounded(values: tuple[float, float, float]) -> list[Formula]:
    """Round the values to the fewest digits, at least four, that still show the violation clearly."""

    def rise(first: Any, second: Any, middle: Any) -> Any:
        return middle - (first + second) / 2

    options = ([Fraction(f"{value:.{digits}g}") for value in values] for digits in range(4, 18))
    return list(map(decimal, next(option for option in options if rise(*option) > 0.9 * rise(*values))))

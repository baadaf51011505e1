"""Composition rules for convexity: monotone convex functions of convex ones, maxima, norms and perspectives."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse, takewhile
from typing import NamedTuple

from derive.algebra.arithmetic import signed
from derive.algebra.tidy import is_zero, tidy
from derive.analysis.kinks import is_piecewise
from derive.analysis.semidefinite import is_semidefinite
from derive.calculus.convexity.convex_domain import on_own_domain
from derive.calculus.convexity.forms import squared
from derive.calculus.convexity.piecewise import prove_curve
from derive.calculus.convexity.proof_context import ProofContext, opened
from derive.calculus.convexity.proofs import Part, Proof, Prove, Strictness, Term, because, curvature, split, told
from derive.calculus.convexity.skeletons import MAX_SCORES, atoms, bottlenecks, curve, skeleton
from derive.calculus.convexity.smooth import ConvexCurve, naming
from derive.calculus.derivation import Block, listed, say
from derive.calculus.differentiate import derivative
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key
from derive.formula.entries import component, new_indices
from derive.formula.functions import FUNCTIONS
from derive.formula.linear_combination import rational
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import free, fresh, names, rebuild, root

Placed = tuple[Formula, tuple[Symbol, ...]]  # a subformula, with the indices in it that are bound around it


class Monotonicity(NamedTuple):
    sense: int  # the curvature that it needs of an argument
    relation: n.Relation  # of the derivative to 0
    word: str


_MONOTONICITIES = (Monotonicity(1, ">=", "increasing"), Monotonicity(-1, "<=", "decreasing"))
_DIRECTIONS = {"increasing": 1, "decreasing": -1, "convex": 1, "concave": -1, None: 0}


def from_parts(
    term: Term, sense: int, why: str, parts: Sequence[Formula], needed: int, scope: ProofContext, prove: Prove
) -> Proof | None:
    """Prove that the core has curvature `sense` because the parts have curvature `needed` (0 for affine).

    In `why`, {} stands for what the parts are.
    """
    curved = [part for part in parts if not scope.is_affine(part)]
    if term.sense(scope) != sense or (curved and not needed):
        return None
    proof: Proof = []
    for part in curved:
        if (own := prove([Term(part, signed(needed))], scope)) is None:
            return None
        proof += own
    kind = curvature(needed) if curved else "affine"
    return [Part(term, term.because(sense, why.format(kind)), told(proof))]


def known_function(term: Term, scope: ProofContext, prove: Prove) -> Proof | None:
    """h(g) is convex if h is convex and g affine, or h also increasing and g convex, or h decreasing and g concave."""
    match term.core:
        case n.Call("max" | "min" as name, parts):
            sense = 1 if name == "max" else -1
            return from_parts(term, sense, f"the {name}imum of {{}} functions", parts, sense, scope, prove)
        case n.Maximum(body, _, _, where) | n.Minimum(body, _, _, where) if not (where and scope.varies(where)):
            sense, name = (1, "maximum") if isinstance(term.core, n.Maximum) else (-1, "minimum")
            inside = scope.within([term.core], body)
            return from_parts(term, sense, f"the {name} of {{}} functions", [body], sense, inside, prove)
        case n.Cases(values, guards) if not any(map(scope.varies, guards)) and (sense := term.sense(scope)):
            return from_parts(term, sense, "the data choose between {} functions", values, sense, scope, prove)
        case n.Call("log", (n.Call(name, (part,)),)) if (record := FUNCTIONS[name]).log_curvature:
            sense, slope = _DIRECTIONS[record.log_curvature], _DIRECTIONS[record.slope]
            why = f"the outer function is known to be log-{curvature(sense)} and its argument is {{}}"
            return from_parts(term, sense, why, [part], sense * slope, scope, prove)
        case n.Call("abs", parts):
            return from_parts(term, 1, "the absolute value of an {} function", parts, 0, scope, prove)
        case n.Call(name, parts) if (record := FUNCTIONS[name]).curvature:
            sense, slope = _DIRECTIONS[record.curvature], _DIRECTIONS[record.slope]
            why = f"{name} is {' and '.join(filter(None, (record.curvature, record.slope)))}, and its argument is {{}}"
            return from_parts(term, sense, why, parts, sense * slope, scope, prove)
    return None


def norm(term: Term, scope: ProofContext, prove: Prove) -> Proof | None:
    """‖u‖ₚ is convex for p ≥ 1, and grows with each |uₖ|. It may be written (Σₖ cₖ |uₖ|ᵖ)^(1/p), with cₖ ≥ 0."""
    match term.core:
        case n.Norm(array, order):
            entries = [component(array, new_indices(len(array.shape), array, term.formula))]
        case n.Call("sqrt", (total,)):
            order, entries = n.TWO, _entries(total, n.TWO, scope)
        case n.Pow(total, exponent):
            order = tidy(1 / exponent)
            entries = _entries(total, order, scope)
        case _:
            return None
    if not entries or scope.varies(order):
        return None
    if order != n.Constant("infinity") and not scope.signs.is_always(order - 1, ">="):
        return None
    if not all(scope.is_affine(entry) or scope.signs.is_always(entry, ">=") for entry in entries):
        return None
    why = ("a norm" if isinstance(term.core, n.Norm) else "a weighted norm") + " of {} functions"
    why += "" if all(map(scope.is_affine, entries)) else " that are never negative"
    return from_parts(term, 1, why, entries, 1, scope, prove)


def _entries(total: Formula, order: Formula, scope: ProofContext) -> list[Formula]:
    """Return the uₖ if the total is Σₖ cₖ |uₖ|ᵖ plus a nonnegative constant, and otherwise []."""
    entries = []
    for term in split(Term(total), scope):
        signs = scope.within(term.sums, term.summand).signs
        if not signs.is_always(term.weight, ">="):
            return []
        match term.core:
            case core if not scope.varies(core) and signs.is_always(core, ">="):
                pass
            case n.Pow(base, exponent) if is_zero(tidy(exponent - order)):
                if (rational(order) or 1) % 2 and not signs.is_always(base, ">="):
                    return []
                entries.append(base)
            case core if order == n.TWO and (found := squared(core)) and scope.degree(core) == 2:
                scale, line, middle = found
                if scope.degree(line) != 1 or not signs.is_always(scale, ">="):
                    return []
                if middle and not is_semidefinite(middle, signs):
                    return []
                entries.append(line)
            case _:
                return []
    return entries


def monotone_function(term: Term, scope: ProofContext, prove: Prove) -> Proof | None:
    """φ(g) is convex if φ is convex, and increasing where g is convex or decreasing where g is concave."""
    core = skeleton(term.core, scope)
    for inner in takewhile(lambda part: not scope.is_affine(part), bottlenecks(core, scope)):
        for sense, relation, trend in _MONOTONICITIES:
            if (proof := prove([Term(inner, signed(sense))], scope)) is None:
                continue
            outer = prove_curve(shape := curve(replace(term, core=core).summand, [inner], scope))
            if outer and all(signs.is_always(slope, relation) for slope, signs in outer.slopes):
                slope = say("There ", shape.function, f" is also {trend}, by the sign of its first derivative.")
                reason = because(term.summand, 1, f"a convex {trend} function of a {curvature(sense)} one")
                lemmas = (*told(proof), *outer.lemmas, slope)
                return [Part(term, reason, lemmas, strict=_strictness(term, inner, outer, scope))]
    return None


def _strictness(term: Term, inner: Formula, outer: ConvexCurve, scope: ProofContext) -> tuple[Strictness, ...]:
    """Return the evidence for strictness: a strictly convex increasing function of a norm is strictly convex."""
    match inner:
        case n.Call("abs", (score,)) | n.Norm(score, n.TWO) if scope.is_affine(score):
            return (Strictness(tidy(scope.leading(score)), outer.margin, term.sums, outer.signs),)
    return ()


def several_parts(term: Term, scope: ProofContext, prove: Prove) -> Proof | None:
    """φ(g₁, ..., gₖ) is convex if φ is, and increases in each convex g and decreases in each concave one."""
    formula = skeleton(term.summand, scope)
    inner = atoms(formula, scope, lambda part: scope.is_affine(part) or is_piecewise(part))
    if not 1 < len(inner) <= MAX_SCORES or all(map(scope.is_affine, inner)):
        return None
    trends: dict[Formula, Monotonicity] = {}
    lemmas: list[Block] = []
    for part in filterfalse(scope.is_affine, inner):
        if (found := _curvature_of(part, scope, prove)) is None:
            return None
        trends[part], own = found
        lemmas += told(own)
    shape = curve(formula, inner, scope)
    outer = on_own_domain(shape.function, scope.assuming(*shape.bounds).anew(list(shape.scores)), prove)
    slopes = {variable: trends[part] for variable, part in shape.scores.items() if part in trends}
    if outer is None:
        return None
    if not all(outer.signs.is_always(derivative(shape.function, v), trend.relation) for v, trend in slopes.items()):
        return None
    if (proof := prove([Term(shape.function)], outer)) is None:
        return None
    lemmas += [say(*naming(shape).parts, " the term is ", shape.function, "."), *told(proof)]
    lemmas += [say(f"It is {trend.word} in ", v, ", by the sign of that derivative.") for v, trend in slopes.items()]
    why = "a convex function that increases in its convex arguments and decreases in its concave ones"
    return [Part(term, because(term.summand, 1, why), tuple(lemmas))]


def _curvature_of(part: Formula, scope: ProofContext, prove: Prove) -> tuple[Monotonicity, Proof] | None:
    """Prove the part convex or concave. Return the monotonicity that an outer function needs, and the proof."""
    for trend in _MONOTONICITIES:
        if (proof := prove([Term(part, signed(trend.sense))], scope)) is not None:
            return trend, proof
    return None


def perspective(term: Term, scope: ProofContext, prove: Prove) -> Proof | None:
    """t g(u/t) is convex if g is, where t > 0 and u are affine."""
    factors = term.core.factors if isinstance(term.core, n.Mul) else ()
    scale = next(filter(scope.is_affine, factors), None)
    if scale is None or factors.count(scale) > 1 or not scope.signs.is_always(scale, ">"):
        return None
    function, quotients = _without_quotients(n.multiply(part for part in factors if part != scale), scale, scope)
    if scope.varies(function):
        return None
    variables = [variable for letter in quotients.values() if isinstance(variable := root(letter), Symbol)]
    inner = on_own_domain(function, scope.anew(variables), prove)
    if inner is None or (proof := prove([Term(function, term.weight)], inner)) is None:
        return None
    renaming = say("Write ", *listed(list(quotients.values())), " for ", *listed([own for own, _ in quotients]), ".")
    why = "the perspective of a convex function, with the positive scale ", scale
    return [Part(term, because(term.summand, 1, *why), (renaming, *told(proof)))]


def _without_quotients(formula: Formula, scale: Formula, scope: ProofContext) -> tuple[Formula, dict[Placed, Formula]]:
    """Replace each affine u/scale by a new variable, indexed if u is. Return the result and the replacements."""
    letters: dict[Placed, Formula] = {}

    def letter(quotient: Formula, binders: tuple[n.Binder, ...]) -> Formula:
        used = [binder for binder in binders if binder.index.name in free(quotient)]
        indices = tuple(binder.index for binder in used)
        if (quotient, indices) not in letters:
            axes = (*(binder.range for binder in used), *quotient.shape)
            variable = fresh(scope.taken | names(*letters.values()), "vuzrq", axes)
            letters[quotient, indices] = n.Entry(variable, indices) if indices else variable
        return letters[quotient, indices]

    def visit(part: Formula, binders: tuple[n.Binder, ...]) -> Formula:
        match part:
            case _ if not scope.varies(part):
                return part
            case n.Div(numerator, denominator) if key(denominator) == key(scale) and scope.is_affine(numerator):
                return letter(part, binders)
            case n.Binder():
                binders = (*binders, part)
            case _ if opened(part) is not part:
                return visit(opened(part), binders)
        return rebuild(part, lambda child: visit(child, binders))

    return visit(formula, ()), letters

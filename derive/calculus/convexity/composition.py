"""Convexity from that of the parts: monotone convex functions of convex ones, maxima, norms and log-sum-exp."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from derive.calculus.arithmetic import rational, signed
from derive.calculus.convexity.forms import squared
from derive.calculus.convexity.pieces import bowl
from derive.calculus.convexity.scope import Scope
from derive.calculus.convexity.scores import bottlenecks, curve, skeleton
from derive.calculus.convexity.smooth import Bowl
from derive.calculus.convexity.terms import Firm, Part, Proof, Prove, Term, because, curvature, split, told
from derive.calculus.derivation import Block, Chain, Statement, Step, say
from derive.calculus.entries import component, new_indices
from derive.calculus.semidefinite import is_semidefinite
from derive.calculus.tidy import is_zero, tidy
from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import ZERO, Formula
from derive.formula.tree import free, fresh

_TRENDS: tuple[tuple[int, n.Relation, str], ...] = ((1, ">=", "increasing"), (-1, "<=", "decreasing"))
_DIRECTIONS = {"increasing": 1, "decreasing": -1, "convex": 1, "concave": -1, None: 0}


def _from_parts(
    term: Term, sense: int, why: str, parts: Sequence[Formula], needed: int, scope: Scope, prove: Prove
) -> Proof | None:
    """The core has curvature `sense` if the parts have the one that is `needed`; 0 needs them affine.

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


def known_function(term: Term, scope: Scope, prove: Prove) -> Proof | None:
    """h(g) is convex if h is convex and g affine, or h also increasing and g convex, or h decreasing and g concave."""
    match term.core:
        case n.Call("max" | "min" as name, parts):
            sense = 1 if name == "max" else -1
            return _from_parts(term, sense, f"the {name}imum of {{}} functions", parts, sense, scope, prove)
        case n.Maximum(body, _, _, where) | n.Minimum(body, _, _, where) if not (where and scope.varies(where)):
            sense, name = (1, "maximum") if isinstance(term.core, n.Maximum) else (-1, "minimum")
            inside = scope.within([term.core], body)
            return _from_parts(term, sense, f"the {name} of {{}} functions", [body], sense, inside, prove)
        case n.Cases(values, guards) if not any(map(scope.varies, guards)) and (sense := term.sense(scope)):
            return _from_parts(term, sense, "the data choose between {} functions", values, sense, scope, prove)
        case n.Call("log", (n.Call(name, (part,)),)) if (record := FUNCTIONS[name]).log_curvature:
            sense, slope = _DIRECTIONS[record.log_curvature], _DIRECTIONS[record.slope]
            why = f"the outer function is known to be log-{curvature(sense)} and its argument is {{}}"
            return _from_parts(term, sense, why, [part], sense * slope, scope, prove)
        case n.Call("abs", parts):
            return _from_parts(term, 1, "the absolute value of an {} function", parts, 0, scope, prove)
        case n.Call(name, parts) if (record := FUNCTIONS[name]).curvature:
            sense, slope = _DIRECTIONS[record.curvature], _DIRECTIONS[record.slope]
            why = f"{name} is {' and '.join(filter(None, (record.curvature, record.slope)))}, and its argument is {{}}"
            return _from_parts(term, sense, why, parts, sense * slope, scope, prove)
    return None


def norm(term: Term, scope: Scope, prove: Prove) -> Proof | None:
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
    return _from_parts(term, 1, why, entries, 1, scope, prove)


def _entries(total: Formula, order: Formula, scope: Scope) -> list[Formula]:
    """The uₖ, if the total is Σₖ cₖ |uₖ|ᵖ plus a constant that is not negative."""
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


def log_sum_exp(term: Term, scope: Scope, prove: Prove) -> Proof | None:
    """log Σₖ cₖ exp(uₖ) is convex, for cₖ ≥ 0 and convex uₖ."""
    if not isinstance(term.core, n.Call) or term.core.name != "log":
        return None
    parts, exponents = list(split(Term(term.core.arguments[0]), scope)), []
    for part in parts:
        signs = scope.within(part.sums, part.summand).signs
        match part.core:
            case n.Call("exp", (exponent,)) if signs.is_always(part.weight, ">="):
                exponents.append(exponent)
            case core if scope.varies(core) or not signs.is_always(part.summand, ">="):
                return None
    axis = parts[0].sums[0].range if len(parts) == len(parts[0].sums) == 1 else None
    proof = _from_parts(term, 1, "a log-sum-exp of {} functions", exponents, 1, scope, prove)
    return proof and [Part(term, proof[0].reason, (*_variance_lemma(axis, scope), *proof[0].lemmas))]


def _variance_lemma(axis: n.Range | None, scope: Scope) -> tuple[Block, ...]:
    """The second derivative of log-sum-exp along a direction is a variance."""
    axis = axis if axis and axis.first == n.ONE else n.upto(scope.introduce("nmdr"))
    k, i = (fresh({*free(axis.last), *scope.directions}, letters) for letters in ("klq", "imr"))
    v, u = (scope.introduce(letters, (axis,)) for letters in ("vsgh", "ucgh"))

    def total(body: Formula, index: n.Symbol = k) -> Formula:
        return n.Sum(body, index, axis)

    denominator = total(n.call("exp", n.Entry(v, (i,))), i)
    p = n.Named(scope.introduce("pqgh").name, n.Array(n.call("exp", n.Entry(v, (k,))) / denominator, k, axis))
    p_k, u_k = n.Entry(p, (k,)), n.Entry(u, (k,))
    hessian = n.Derivative(n.Derivative(n.call("log", denominator), v), v)
    steps = (
        Step("Hessian of log-sum-exp", n.MatMul((n.Transpose(u), n.Diag(p) - p @ n.Transpose(p), u))),
        Step("Multiply out", total(p_k * u_k**2) - n.Dot(p, u) ** 2),
        Step("A variance, as the weights add up to 1", total(p_k * (u_k - n.Dot(p, u)) ** 2)),
        Step("Squares with positive weights", ZERO, ">="),
    )
    return (
        say("Log-sum-exp is convex, and increasing in each argument. At any point ", v, ", define the weights"),
        Statement(p),
        say("Then, along any direction ", u, ","),
        Chain(n.MatMul((n.Transpose(u), hessian, u)), steps),
    )


def monotone_function(term: Term, scope: Scope, prove: Prove) -> Proof | None:
    """φ(g) is convex if φ is convex, and increasing where g is convex or decreasing where g is concave."""
    core = skeleton(term.core, scope)
    for inner in takewhile(lambda part: not scope.is_affine(part), bottlenecks(core, scope)):
        for sense, relation, trend in _TRENDS:
            if (proof := prove([Term(inner, signed(sense))], scope)) is None:
                continue
            outer = bowl(shape := curve(replace(term, core=core).summand, [inner], scope))
            if outer and all(signs.is_always(slope, relation) for slope, signs in outer.slopes):
                slope = say("There ", shape.function, f" is also {trend}, by the sign of its first derivative.")
                reason = because(term.summand, 1, f"a convex {trend} function of a {curvature(sense)} one")
                return [Part(term, reason, (*told(proof), *outer.lemmas, slope), firm=_firm(term, inner, outer, scope))]
    return None


def _firm(term: Term, inner: Formula, outer: Bowl, scope: Scope) -> tuple[Firm, ...]:
    """A strictly convex increasing function of a length is strictly convex."""
    match inner:
        case n.Call("abs", (score,)) | n.Norm(score, n.TWO) if scope.is_affine(score):
            return (Firm(tidy(scope.leading(score)), outer.margin, term.sums, outer.signs),)
    return ()

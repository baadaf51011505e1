"""Convexity by way of logarithms: of sums, of differences of a distribution function, and of a term itself."""

from derive.algebra.tidy import tidy
from derive.analysis.degree import homogeneity
from derive.calculus.convexity.composition import from_parts
from derive.calculus.convexity.convex_domain import on_own_domain
from derive.calculus.convexity.proof_context import ProofContext
from derive.calculus.convexity.proofs import Part, Proof, Prove, Term, split, told
from derive.calculus.convexity.recasting import logarithm
from derive.calculus.convexity.skeletons import as_increment, curve, skeleton
from derive.calculus.convexity.smooth import prove_smooth_curve
from derive.calculus.derivation import Block, Chain, Statement, Step, say
from derive.formula import nodes as n
from derive.formula.nodes import ONE, ZERO, Formula
from derive.formula.tree import free, fresh


def log_sum_exp(term: Term, scope: ProofContext, prove: Prove) -> Proof | None:
    """log Σₖ cₖ exp(uₖ) is convex, for cₖ ≥ 0 and convex uₖ. A positive term is the exponential of its logarithm."""
    if not isinstance(term.core, n.Call) or term.core.name != "log" or term.sense(scope) != 1:
        return None
    parts, exponents = list(split(Term(term.core.arguments[0]), scope)), []
    if [part.sums for part in parts] == [()]:
        return None
    for part in parts:
        inside = scope.within(part.sums, part.summand)
        if not inside.signs.is_always(part.weight if scope.varies(part.core) else part.summand, ">="):
            return None
        if scope.varies(part.core):
            if (exponent := _expanded_logarithm(part.core, inside)) is None:
                return None
            exponents.append(exponent)
    axis = parts[0].sums[0].range if len(parts) == len(parts[0].sums) == 1 else None
    proof = from_parts(term, 1, "a log-sum-exp of {} functions", exponents, 1, scope, prove)
    return proof and [Part(term, proof[0].reason, (*_variance_lemma(axis, scope), *proof[0].lemmas))]


def _variance_lemma(axis: n.Range | None, scope: ProofContext) -> tuple[Block, ...]:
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


def _expanded_logarithm(formula: Formula, scope: ProofContext) -> Formula | None:
    """Return log(formula) expanded by the laws of logarithms; None unless it is positive and a law applies."""
    formula = skeleton(formula, scope)
    if not scope.signs.interval(formula).is_always(">"):
        return None
    expanded = logarithm(formula, scope)
    return None if expanded == n.call("log", formula) else expanded


def _of_logarithm(core: Formula, sense: int, scope: ProofContext, prove: Prove) -> tuple[Block, ...] | None:
    """Return lemmas that prove log(core) convex (sense 1) or concave (sense −1), or None."""
    expanded = _expanded_logarithm(core, scope)
    if expanded is None or (proof := prove([Term(expanded, ONE if sense > 0 else -ONE)], scope)) is None:
        return None
    return say("Take the logarithm:"), Chain(n.call("log", core), (Step("Laws of logarithms", expanded),)), *told(proof)


def log_convex(term: Term, scope: ProofContext, prove: Prove) -> Proof | None:
    """f = exp(log f) is convex if log f is."""
    if term.sense(scope) != 1 or (lemmas := _of_logarithm(term.core, 1, scope, prove)) is None:
        return None
    return [Part(term, term.because(1, "it is the exponential of its logarithm, which is convex"), lemmas)]


def homogeneous(term: Term, scope: ProofContext, prove: Prove) -> Proof | None:
    """f > 0 is concave on a convex cone if log f is, and f(s x) = sᵈ f(x) with 0 < d ≤ 1 (Berge's theorem)."""
    if term.sense(scope) != -1 or (degree := homogeneity(term.core, frozenset(scope.directions))) is None:
        return None
    if not scope.signs.is_always(degree, ">") or not scope.signs.is_always(tidy(1 - degree), ">="):
        return None
    cone = on_own_domain(term.core, scope.keeping(lambda fact: _is_conic(fact, scope)), prove)
    if cone is None or (lemmas := _of_logarithm(term.core, -1, cone, prove)) is None:
        return None
    why = "its logarithm is concave, and on a convex cone it is homogeneous of a degree in (0, 1], namely ", degree
    return [Part(term, term.because(-1, *why), lemmas)]


def _is_conic(fact: Formula, scope: ProofContext) -> bool:
    """Return whether the fact still holds when the variables are scaled by a positive number."""
    subject = fact.subject if isinstance(fact, n.Has) else fact
    return homogeneity(subject, frozenset(scope.directions)) is not None


def interval_probability(term: Term, scope: ProofContext) -> Proof | None:
    """log ∫ₐᵇ p(t) dt is concave in (a, b) if log p is concave (Prékopa's theorem)."""
    if not isinstance(term.core, n.Call) or term.core.name != "log" or term.sense(scope) != -1:
        return None
    if (increment := as_increment(term.core.arguments[0], scope)) is None:
        return None
    t, density = increment.variable, increment.density
    convex = prove_smooth_curve(curve(-n.call("log", density), [t], scope.over([t])))
    if convex is None:
        return None
    scope.taken.add(t.name)
    integral = n.Integral(density, t, increment.lower, increment.upper)
    lemmas = say("The difference is an integral:"), Chain(term.core.arguments[0], (Step("Antiderivative", integral),))
    why = "by Prékopa's theorem the integral of a log-concave function between affine limits is log-concave"
    return [Part(term, term.because(-1, why), (*lemmas, *convex.lemmas))]

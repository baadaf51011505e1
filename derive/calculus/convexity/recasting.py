"""Rewrite a term into an equal form to which the other convexity rules apply."""

from collections.abc import Callable
from dataclasses import replace

from derive.algebra.arithmetic import replaced
from derive.algebra.tidy import tidy
from derive.calculus.convexity.proof_context import ProofContext, opened
from derive.calculus.convexity.proofs import Part, Proof, Prove, Term, because, told
from derive.calculus.convexity.skeletons import atoms, skeleton
from derive.calculus.derivation import Block, Chain, Step, say
from derive.formula import nodes as n
from derive.formula.entries import entry
from derive.formula.linear_combination import linear
from derive.formula.nodes import ONE, Formula
from derive.formula.tree import free, rebind


def logarithm(argument: Formula, scope: ProofContext) -> Formula:
    """log(a b) = log a + log b, log(a^p) = p log a, and so on, where a and b are positive."""

    def log(part: Formula) -> Formula:
        return logarithm(part, scope)

    def is_positive(*parts: Formula) -> bool:
        return all(scope.signs.is_always(part, ">") for part in parts)

    def is_splittable(*parts: Formula) -> bool:
        return sum(not is_positive(part) for part in parts) <= 1  # the last is positive because the whole is

    match argument:
        case _ if scope.is_affine(argument):
            pass
        case _ if opened(argument) is not argument:
            return log(opened(argument))
        case n.Call("exp", (exponent,)):
            return exponent
        case n.Call("sqrt", (base,)):
            return log(base) / 2
        case n.Call("abs", (base,)) if is_positive(base):
            return log(base)
        case n.Mul(factors) if is_splittable(*factors):
            return n.add(map(log, factors))
        case n.Div(numerator, denominator) if is_splittable(numerator, denominator):
            return -log(denominator) if numerator == ONE else log(numerator) - log(denominator)
        case n.Pow(base, exponent) if is_positive(base):
            return exponent * log(base)
        case n.Product(body, index, axis, where) if is_positive(body):
            return n.Sum(log(body), index, axis, where)
        case n.Det(n.Inverse(matrix)):
            return -log(n.Det(matrix))
        case n.Add():
            argument = _tail(argument)
    return n.call("log", argument)


def _tail(total: Formula) -> Formula:
    """1 − Φ(z) = Φ(−z), and 1 ± erf(z) = erfc(∓z)"""
    counts = linear(total)
    if counts.pop(ONE, None) == 1 and len(counts) == 1:
        match next(iter(counts.items())):
            case n.Call("normcdf", (z,)), -1:
                return n.call("normcdf", -z)
            case n.Call("erf", (z,)), 1 | -1 as sign:
                return n.call("erfc", -z if sign > 0 else z)
    return total


def _expand_logarithm(core: Formula, scope: ProofContext) -> Formula:
    match core:
        case n.Call("log", (argument,)):
            return logarithm(skeleton(argument, scope), scope)
    return core


def _distribute(core: Formula, scope: ProofContext) -> Formula:
    """g Σₖ fₖ = Σₖ g fₖ"""
    match skeleton(core, scope):
        case n.Div(first, denominator):
            rest = 1 / denominator
        case n.Mul(factors):
            first = max(factors, key=lambda part: isinstance(part, n.Sum | n.Add) and not scope.is_affine(part))
            rest = n.multiply(part for part in factors if part is not first)
            if sum(part is first for part in factors) > 1:
                return core
        case _:
            return core
    if all(map(scope.is_affine, atoms(first, scope))):
        return core
    if isinstance(first, n.Sum):
        first = rebind(first, free(rest))
        return replace(first, body=tidy(first.body * rest))
    return n.add(tidy(part * rest) for part in first.terms) if isinstance(first, n.Add) else core


def _written_out(core: Formula, scope: ProofContext) -> Formula:
    """Write the core in index notation, unless all its varying parts are affine."""
    is_elementary = all(map(scope.is_affine, atoms(whole := skeleton(core, scope), scope)))
    return core if is_elementary or entry(whole) == whole else tidy(entry(whole))


_REWRITINGS: dict[str, Callable[[Formula, ProofContext], Formula]] = {
    "Laws of logarithms": _expand_logarithm,
    "Write out the entries": _written_out,
    "Distribute": _distribute,
}


def rewritten(term: Term, scope: ProofContext, prove: Prove) -> Proof | None:
    for rule, rewrite in _REWRITINGS.items():
        core = rewrite(term.core, scope)
        if core not in (term.core, skeleton(term.core, scope)):
            proof = prove([replace(term, core=core)], scope)
            if proof is not None:
                identity = (say("First rewrite:"), Chain(term.core, (Step(rule, core),)))
                first, *rest = proof or [Part(term, say("This is affine."), second=(n.ZERO,))]
                return [replace(first, lemmas=(*identity, *first.lemmas)), *rest]
    return None


def each_value(term: Term, scope: ProofContext, prove: Prove) -> Proof | None:
    """Prove by cases over a datum with only a few possible values, such as a label."""
    formula = skeleton(term.summand, scope)
    label, values = scope.signs.label(formula)
    if not values:
        return None
    lemmas: list[Block] = []
    for value in values:
        case = tidy(replaced(formula, {label: value}))
        if (proof := prove([Term(case)], scope)) is None:
            return None
        lemmas += [say("Where ", label, " is ", value, ", the term is ", case, "."), *told(proof)]
    return [Part(term, because(term.summand, 1, "it is so for each value of ", label), tuple(lemmas))]

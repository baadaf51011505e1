"""The rules of differentiation, in the order in which they are tried.

A rule takes the body and the variable of a `Derivative` and pushes it down one level, or returns None if it does not
fit. Below `entry_by_entry`, body and variable are scalars and the body depends on the variable. At a kink the rules
follow the branch that gives the value, so no Dirac delta arises.
"""

from dataclasses import replace

from derive.calculus.rulebook import Rulebook, Stage, apart, d, depends, is_fixed
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import occupied
from derive.formula.entries import by_entries, component, conjunction, nest, new_indices, power_sum, written_out
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import ONE, ZERO, Derivative, Formula, call
from derive.formula.tree import children, free, rebind, root, unfold, walk

RULES = Rulebook()
rule = RULES.add


@rule("Entry by entry")
def entry_by_entry(body: Formula, x: Formula) -> Formula | None:
    """(∂f/∂x)ᵢₖ = ∂fᵢ/∂xₖ"""
    if isinstance(x, n.Entry) and isinstance(x.base, n.Entry) and not x.shape:
        return Derivative(body, written_out(x))
    return by_entries(Derivative(body, x)) if body.shape or x.shape else None


@rule("Constant rule")
def constant(body: Formula, x: Formula) -> Formula | None:
    """∂c/∂x = 0, and a step is constant on either side of its jump."""
    return ZERO if isinstance(body, n.Indicator | n.Delta) or not depends(body, x) else None


@rule("Derivative of the variable")
def identity(body: Formula, x: Formula) -> Formula | None:
    """∂x/∂x = 1"""
    return ONE if body == x else None


@rule("Constant multiple")
def constant_multiple(body: Formula, x: Formula) -> Formula | None:
    """∂(c f)/∂x = c ∂f/∂x"""
    match body:
        case n.Neg(f):
            return -d(f, x)
        case n.Div(f, c) if not depends(c, x):
            return d(f, x) / c
        case n.Mul(factors) if constants := [factor for factor in factors if not depends(factor, x)]:
            return n.multiply([*constants, d(n.multiply(factor for factor in factors if depends(factor, x)), x)])
    return None


@rule("Sum rule")
def through_sum(body: Formula, x: Formula) -> Formula | None:
    """∂(f + g)/∂x = ∂f/∂x + ∂g/∂x, and ∂/∂x Σⱼ fⱼ = Σⱼ ∂fⱼ/∂x"""
    match body:
        case n.Add(terms):
            return n.add(-d(term.operand, x) if isinstance(term, n.Neg) else d(term, x) for term in terms)
        case n.Sum() if is_fixed(body, x) and not linear_form(body, x):
            body = apart(body, x)
            return replace(body, body=d(body.body, x))
        case n.Expectation(f, over) if not any(depends(symbol, x) for symbol in over):
            return n.Expectation(d(f, x), over)
    return None


@rule("Derivative piece by piece")
def through_cases(body: Formula, x: Formula) -> Formula | None:
    """∂/∂x {f if p, else g} = {∂f/∂x if p, else ∂g/∂x}"""
    return n.Cases(tuple(d(value, x) for value in body.values), body.conditions) if isinstance(body, n.Cases) else None


@rule("Product rule")
def product(body: Formula, x: Formula) -> Formula | None:
    """∂(f g)/∂x = ∂f/∂x g + f ∂g/∂x, and ∂/∂x Πⱼ fⱼ = Σⱼ ∂fⱼ/∂x Πᵢ≠ⱼ fᵢ"""
    match body:
        case n.Mul(factors):
            return n.add(n.multiply([*factors[:k], d(f, x), *factors[k + 1 :]]) for k, f in enumerate(factors))
        case n.Product() if is_fixed(body, x):
            body = apart(body, x)
            others = rebind(body, occupied(body.index, x))
            where = conjunction(others.where, n.Compare("!=", others.index, body.index))
            return n.Sum(d(body.body, x) * replace(others, where=where), body.index, body.range, body.where)
    return None


@rule("Quotient rule")
def quotient(body: Formula, x: Formula) -> Formula | None:
    """∂(f/g)/∂x = ∂f/∂x / g − f ∂g/∂x / g²"""
    match body:
        case n.Div(f, g):
            return d(f, x) / g - f * d(g, x) / g**2
    return None


@rule("Logarithm of a product")
def logarithm_of_product(body: Formula, x: Formula) -> Formula | None:
    """log Πⱼ fⱼ = Σⱼ log fⱼ, and likewise for the products of powers and exponentials that densities are."""
    match body:
        case n.Call("log", (n.Named(_, n.Product() as whole) as name,)) if name != x:
            return d(_logarithm(whole), x)
        case n.Call("log", (argument,)) if _is_multiplicative(argument):
            return d(_logarithm(argument), x)
    return None


def _is_multiplicative(formula: Formula) -> bool:
    match formula:
        case n.Mul() | n.Div():
            return any(map(_is_multiplicative, children(formula)))
        case n.Pow(_, exponent):
            return bool(free(exponent))
    return isinstance(formula, n.Product) or (isinstance(formula, n.Call) and formula.name == "exp")


def _logarithm(argument: Formula) -> Formula:
    match argument:
        case n.Product(f, index, axis, where):
            return n.Sum(_logarithm(f), index, axis, where)
        case n.Mul(factors):
            return n.add(map(_logarithm, factors))
        case n.Div(f, g):
            return -_logarithm(g) if f == ONE else _logarithm(f) - _logarithm(g)
        case n.Pow(f, exponent) if free(exponent):
            return exponent * _logarithm(f)
        case n.Call("exp", (exponent,)):
            return exponent
    return call("log", argument)


@rule("Norm written out")
def power_of_norm(body: Formula, x: Formula) -> Formula | None:
    """‖f‖ₚᵖ = Σᵢ |fᵢ|ᵖ"""
    match body:
        case n.Pow(n.Norm(), _) | n.Norm(_, n.ZERO | n.ONE | n.Constant("infinity")) if written_out(body) is not body:
            return d(written_out(body), x)
    return None


@rule("Power rule")
def power_of_variable(body: Formula, x: Formula) -> Formula | None:
    """∂xⁿ/∂x = n xⁿ⁻¹"""
    return power(body, x) if isinstance(body, n.Pow) and body.base == x else None


@rule("Power and chain rule")
def power(body: Formula, x: Formula) -> Formula | None:
    """∂fⁿ/∂x = n fⁿ⁻¹ ∂f/∂x"""
    match body:
        case n.Pow(f, exponent) if not depends(exponent, x):
            return exponent * f ** (exponent - 1) * d(f, x)
    return None


@rule("Exponential rule")
def exponential(body: Formula, x: Formula) -> Formula | None:
    """∂fᵍ/∂x = fᵍ log f ∂g/∂x + g fᵍ⁻¹ ∂f/∂x"""
    match body:
        case n.Pow(f, g):
            return body * call("log", f) * d(g, x) + g * f ** (g - 1) * d(f, x)
    return None


@rule("Derivative of {}")
def function_of_variable(body: Formula, x: Formula) -> Formula | None:
    """∂f(x)/∂x = f′(x), from the table of functions."""
    return elementary(body, x) if isinstance(body, n.Call) and body.arguments == (x,) else None


@rule("Chain rule for {}")
def elementary(body: Formula, x: Formula) -> Formula | None:
    """∂f(g)/∂x = f′(g) ∂g/∂x, with f′ from the table of functions."""
    match body:
        case n.Call(name, arguments):
            slopes = FUNCTIONS[name].partials(*arguments)
            return n.add(slope * d(g, x) for slope, g in zip(slopes, arguments, strict=True))
    return None


@rule("Chain rule for {}")
def applied(body: Formula, x: Formula) -> Formula | None:
    """∂f(g)/∂x = Σᵢ ∂ᵢf(g) ∂gᵢ/∂x, for an unknown f, or the author's f of one number."""
    application, indices = (body.base, body.indices) if isinstance(body, n.Entry) else (body, ())
    if not isinstance(application, n.Apply) or not _is_plain(body) or not _has_slopes(application.function, x):
        return None
    terms = []
    for position, g in enumerate(application.arguments):
        each = new_indices(len(g.shape), body, x)
        partial = replace(application, partials=(*application.partials, position))
        slope = component(partial, [*filter(None, indices), *each])
        terms.append(nest(n.Sum, slope * d(component(g, each), x), each, g.shape))
    return n.add(terms)


def _has_slopes(function: n.Function, x: Formula) -> bool:
    """Return whether the derivative is written with f′, rather than by unfolding the definition of f."""
    of_one_number = not function.shape and [parameter.shape for parameter in function.parameters] == [()]
    return function.body is None or (of_one_number and not depends(function, x))


@rule("Derivative of the norm")
def norm(body: Formula, x: Formula) -> Formula | None:
    """∂‖f‖ₚ/∂x = ∂/∂x Σᵢ |fᵢ|ᵖ / (p ‖f‖ₚᵖ⁻¹)"""
    match body:
        case n.Norm(f, p) if not depends(p, x):
            return d(power_sum(f, p), x) / (p * body ** (p - 1))
    return None


@rule("Derivative of the extreme term")
def extreme(body: Formula, x: Formula) -> Formula | None:
    """∂/∂x maxᵢ fᵢ = ∂fᵢ/∂x at the i that attains it; where several do, their mean."""
    if not isinstance(body, n.Maximum | n.Minimum) or not is_fixed(body, x):
        return None
    body = apart(body, x)
    attains = n.Indicator(n.Compare(">=" if isinstance(body, n.Maximum) else "<=", body.body, body))
    over = (body.index, body.range, body.where)
    return n.Sum(attains * d(body.body, x), *over) / n.Sum(attains, *over)


@rule("Jacobi's formula")
def determinant(body: Formula, x: Formula) -> Formula | None:
    """∂det A/∂x = det A Σᵢ Σⱼ (A⁻¹)ⱼᵢ ∂Aᵢⱼ/∂x"""
    match body:
        case n.Det(a) if _is_plain(body):
            i, j = new_indices(2, body, x)
            return body * nest(n.Sum, n.Entry(n.Inverse(a), (j, i)) * d(component(a, (i, j)), x), (i, j), a.shape)
    return None


@rule("Derivative of the inverse")
def inverse(body: Formula, x: Formula) -> Formula | None:
    """∂A⁻¹/∂x = −A⁻¹ ∂A/∂x A⁻¹"""
    match body:
        case n.Entry(n.Inverse(a) as b, (row, column)):
            i, j = new_indices(2, body, x)
            term = n.Entry(b, (row, i)) * d(component(a, (i, j)), x) * n.Entry(b, (j, column))
            return -nest(n.Sum, term, (i, j), a.shape)
    return None


@rule("Leibniz's rule")
def integral(body: Formula, x: Formula) -> Formula | None:
    """∂/∂x ∫ₐᵇ f(t) dt = f(b) ∂b/∂x − f(a) ∂a/∂x + ∫ₐᵇ ∂f/∂x dt, unless f has a jump that moves with x."""
    if not isinstance(body, n.Integral) or any(depends(part, x) for part in walk(body.body) if _jumps(part)):
        return None
    whole = rebind(body, occupied(x))
    upper, lower = (
        n.At(whole.body, (whole.variable,), (end,)) * d(end, x) if depends(end, x) else ZERO
        for end in (whole.upper, whole.lower)
    )
    return upper - lower + (replace(whole, body=d(whole.body, x)) if depends(whole.body, x) else ZERO)


def _jumps(formula: Formula) -> bool:
    return isinstance(formula, n.Compare) or (isinstance(formula, n.Call) and not FUNCTIONS[formula.name].continuous)


@rule("Definition of {}", Stage.DEFINITIONS)
def definition(body: Formula, x: Formula) -> Formula | None:
    """Replace a defined name by its definition."""
    if root(body) == root(x) or not _is_plain(body):
        return None
    match body:
        case n.Entry(n.Apply() as application, indices) if (value := unfold(application)) is not application:
            return d(written_out(n.Entry(value, indices)), x)
        case n.Entry(n.Named(_, value), indices):
            return d(written_out(n.Entry(value, indices)), x)
    return None if unfold(body) is body else d(unfold(body), x)


@rule("Derivative of an entry", Stage.ENTRIES)
def linear_form(body: Formula, x: Formula) -> Formula | None:
    """∂wᵢ/∂wₖ = δᵢₖ, and so ∂/∂wₖ Σᵢ cᵢ wᵢ = Σᵢ cᵢ δᵢₖ"""
    match body, x:
        case n.Entry(base, own), n.Entry(whole, wanted) if base == whole:
            return n.multiply(map(n.Delta, filter(None, own), filter(None, wanted)))
        case n.Mul(factors), _ if len(varying := [factor for factor in factors if depends(factor, x)]) == 1:
            deltas = linear_form(varying[0], x)
            return deltas and n.multiply([*(factor for factor in factors if not depends(factor, x)), deltas])
        case n.Sum() as whole, _ if is_fixed(whole, x):
            whole = apart(whole, x)
            term = linear_form(whole.body, x)
            return term and replace(whole, body=term)
    return None


@rule("{} written out", Stage.ENTRIES)
def in_entries(body: Formula, x: Formula) -> Formula | None:
    """a · b = Σᵢ aᵢ bᵢ, and likewise for matrix products and traces."""
    return None if _is_plain(body) else d(written_out(body), x)


def _is_plain(formula: Formula) -> bool:
    return written_out(formula) is formula

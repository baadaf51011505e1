"""Elaboration's entry point, with one case for each kind of syntax node.

Input is a parse tree and a `Reader`. Output is a formula with shapes, whose sizes may still be unknown. Choices,
penalties and shape errors are recorded in the run; notation with no meaning raises a `NotationError`.
"""

from dataclasses import replace
from fractions import Fraction

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.shapes import as_matrix, squeezed
from derive.formula.tree import free
from derive.latex.context import is_variance
from derive.latex.elaborate import binders, brackets, calls, conditions, costs, derivatives, names, typed
from derive.latex.elaborate.products import read_product
from derive.latex.elaborate.reader import Reader
from derive.latex.elaborate.reductions import REDUCTIONS, read_reduction
from derive.latex.ellipsis import has_dots
from derive.latex.printer import text
from derive.latex.syntax import (
    EMPTY,
    ONE,
    Syntax,
    bare,
    binds,
    factors,
    last_factor,
    node,
    one,
    primed,
    unbound,
    unsigned,
    with_last_factor,
)

MAX_DIGITS = 1000


def elaborate(r: Reader, syntax: Syntax) -> Formula:
    parts = syntax.parts
    match syntax.kind:
        case "value" if syntax.value is not None:
            return syntax.value
        case "name":
            return names.read_name(r, syntax)
        case "number":
            return _number(r, syntax)
        case "sum":
            return typed.plus(r, syntax, binders.dotted_sum(r, parts) if has_dots(parts) else _terms(r, parts))
        case "negative":
            return _negative(r, parts[0])
        case "product":
            return read_product(r, parts)
        case "fraction":
            return typed.divide(r, syntax, r.value(parts[0]), r.value(parts[1]))
        case "power":
            return _power(r, syntax, *parts)
        case "index":
            return _indexed(r, syntax, parts[0], parts[1:])
        case "prime":
            return _prime(r, syntax, parts[0], int(syntax.text))
        case "bracket":
            return brackets.read_bracket(r, syntax)
        case "matrix" if syntax.text == "cases":
            return brackets.cases(r, syntax)
        case "matrix":
            return brackets.matrix(r, syntax, [row.parts for row in parts])
        case "row":
            return brackets.column(r, syntax, parts)
        case "big" if syntax.text in REDUCTIONS:
            return read_reduction(r, syntax)
        case "big":
            return binders.read_big(r, syntax)
        case "call":
            return calls.call(r, parts[0], parts[1])
        case "derivative" if parts[0] is not EMPTY:
            return derivatives.leibniz(r, syntax, r.value(parts[0]), parts[1:])
        case "root":
            radicand = r.value(parts[0])
            return radicand ** (1 / r.scalar(parts[1])) if parts[1:] else typed.elementary(r, syntax, "sqrt", radicand)
        case "factorial":
            return n.call("factorial", r.value(parts[0]))
        case "binomial" if not syntax.text or r.prefer("binomials", True, costs.BINOMIAL_AS_COLUMN):
            return n.call("binomial", *map(r.scalar, parts))
        case "binomial":
            return brackets.column(r, syntax, parts)
        case "relation":
            return conditions.relation(r, syntax, *parts)
        case "quality":
            return conditions.quality(r, syntax, r.value(parts[0]))
        case "role":  # it restricts no value
            return n.Compare("=", n.ONE, n.ONE)
        case "for":
            return r.value(parts[0])
        case "sign" if syntax.text == r"\infty":
            return n.Constant("infinity")
        case "range":
            raise syntax.error("a range of indices is not supported here")
        case "either sign":
            raise syntax.error("± has no single value")
        case "error":
            raise parts[0].error(syntax.text)
        case "word" | "nabla" | "derivative":
            return read_product(r, [syntax])
        case "empty" | "sign" | "value":
            raise syntax.error(f"{syntax.text or 'this'} cannot stand here")


def _number(r: Reader, syntax: Syntax) -> Formula:
    if len(syntax.text) > MAX_DIGITS:
        raise syntax.error(f"the number has more than the limit of {MAX_DIGITS} digits")
    mantissa, _, exponent = syntax.text.lower().partition("e")
    places = len(mantissa.partition(".")[2])
    if exponent and places and not r.run.strict:  # a claim such as e⁻¹⁰ = 4.54e-5 needs the decimals as written
        return n.Number(Fraction(mantissa), places) * n.lift(10) ** int(exponent)
    number = n.Number(Fraction(syntax.text), 0 if exponent else places)
    if syntax.look.font and syntax.text in ("0", "1"):
        rank = r.choose(("filled", syntax.span), costs.BOLD_ZERO_RANKS if syntax.text == "0" else costs.BOLD_ONE_RANKS)
        return n.Filled(number, tuple(r.run.sizes.unknown() for _ in range(rank))) if rank else number
    return number


def _negative(r: Reader, operand: Syntax) -> Formula:
    """Read a negation. Braces are invisible, so in a document -{a + b} is taken as it looks: -a + b."""
    match operand:
        case Syntax("bracket", "", (Syntax("sum", parts=(first, *rest)) as whole,)):
            if not r.run.strict and r.prefer(("unseen braces", operand.span), True, costs.MINUS_OVER_UNSEEN_BRACES):
                return r.value(whole.holding(node("negative", first), *rest))
            r.guess("the minus reaches over all that the braces hold")
    return n.Neg(r.value(operand))


def _terms(r: Reader, terms: tuple[Syntax, ...]) -> list[Formula]:
    """Read the terms of a sum. The scope of a Σ extends over later terms that use its index."""
    values = []
    while terms:
        term, terms = terms[0], terms[1:]
        big = last_factor(term)
        count = _terms_in_reach(r, big, terms)
        if count and r.prefer(("takes in", big.span), True, costs.SUM_ENDS_AT_FIRST_TERM):
            body = node("sum", big.parts[2], *terms[:count])
            term, terms = with_last_factor(term, big.holding(*big.parts[:2], body)), terms[count:]
        values.append(r.value(term))
    return values


def _terms_in_reach(r: Reader, big: Syntax, later: tuple[Syntax, ...]) -> int:
    if big.kind != "big" or big.text not in ("sum", "lim"):
        return 0
    letters = set(binds(big)) - r.bound.keys()
    users = (count for count, term in enumerate(later, 1) if any(each.text in letters for each in unbound(term)))
    return max(users, default=0)


def _power(r: Reader, syntax: Syntax, base: Syntax, exponent: Syntax) -> Formula:
    if base.kind == "index" and base.parts[0].is_bracket("[") and len(base.parts) == 2 and _is_limit(base.parts[1]):
        return _between(r, base.parts[0].parts[0], base.parts[1], exponent)
    if _is_transpose(r, base, unsigned(exponent)):
        value = r.value(base)
        if exponent.kind == "negative":
            value = typed.power(r, syntax, value, -n.ONE)
        return typed.transpose(r, syntax, value)
    if syntax.look.accent and not r.run.strict and not (syntax.look.accent == "hat" and is_variance(syntax)):
        r.guess("the accent over a power belongs to its base alone")
        r.doubt("an accent over a power has no fixed meaning")
    if exponent.is_sign("+", r"\dagger"):
        value = r.value(base)
        if exponent.text == "+" and not value.shape:
            r.penalise(costs.POSITIVE_PART, syntax, value)
            return n.call("max", 0, value)
        r.penalise(0 if len(value.shape) == 2 else costs.PSEUDOINVERSE_OF_NON_MATRIX, syntax, value)
        return n.Opaque("pseudoinverse", (value,), squeezed(*reversed(as_matrix(value.shape))))
    if exponent.is_sign(r"\odot") and base.kind == "number":  # degrees
        return r.value(base) * n.Constant("pi") / 180
    if exponent.kind == "product" and exponent.parts[0].is_sign(r"\odot"):
        return n.Pow(*typed.entrywise(r, syntax, [r.value(base), r.value(one("product", factors(exponent)[1:]))]))
    if base.is_letter and base.text == "e" and not base.bold:
        if _is_eulers(r, exponent):
            return typed.elementary(r, syntax, "exp", r.value(exponent))
        if exponent.names:
            r.ambiguous(r"this e may be Euler's number or your own; write \exp(...), or (e)^{...}", base)
    match r.value(base), r.unreached.value(exponent):
        case n.Call("sqrt", (form,)), n.TWO if base.kind == "index":  # the square of a weighted norm is smooth
            return form
        case value, power:
            return typed.power(r, syntax, value, power)


def _is_limit(below: Syntax) -> bool:
    return below.kind in ("relation", "number", "negative") or below.text == "a"


def _between(r: Reader, body: Syntax, below: Syntax, above: Syntax) -> Formula:
    """Read a bracket with limits: [a_k]_{k=1}^N is an array, and [F]_0^1 is a difference."""
    if below.kind == "relation" and below.parts[0].is_letter and below.parts[0].text not in "xt":
        axis = n.Range(r.scalar(below.parts[1]), r.scalar(above))
        inside, index = r.binding(below.parts[0], axis)
        return n.Array(inside.value(body), index, axis)
    return binders.evaluated(r, body, below, above)


def _is_transpose(r: Reader, base: Syntax, exponent: Syntax) -> bool:
    if exponent.is_sign(r"\top"):
        return True
    is_number = base.kind == "number" and not base.look.font
    if not exponent.is_letter or exponent.text not in ("T", "t") or exponent.text in r.bound or is_number:
        return False
    if exponent.text == "T" and "T" not in r.usage.whole:
        return True
    is_likely = exponent.text == "T" or base.bold
    return r.prefer((exponent.text, "transposes", base.names), is_likely, costs.UNLIKELY_TRANSPOSE_OR_POWER)


def _is_eulers(r: Reader, exponent: Syntax) -> bool:
    """Return whether the base e is Euler's number. e² may be a squared error, and e^{-z} never is."""
    definition = r.definition("e")
    is_own = "e" in r.bound or "e" in r.run.parameters or "e" in r.run.context.declarations
    return not (is_own or ((definition or "e" in r.usage.averaged) and exponent.kind == "number"))


def _indexed(r: Reader, syntax: Syntax, base: Syntax, scripts: tuple[Syntax, ...]) -> Formula:
    if base.kind == "number":
        condition = bare(scripts[0].parts[0] if scripts[0].is_bracket("[", r"\{") else scripts[0])
        if condition.kind == "relation":
            return n.Indicator(r.value(condition))
        sizes = [size for script in scripts for size in factors(script) if not size.is_sign(r"\times")]
        if scripts == (ONE,) or scripts[0].is_bracket("[", "(]", "[)"):
            raise syntax.error("this subscript is no size; for an indicator, write its condition")
        r.usage.sizes |= node("row", *sizes).names
        return n.Filled(n.Number(Fraction(base.text)), tuple(n.upto(r.scalar(size)) for size in sizes))
    if base.is_bracket("‖", "|"):
        return brackets.norm(r, base, *scripts)
    if base.is_bracket(r"\langle") and len(base.parts) == 2:
        if len(scripts) > 1 or scripts[0].text not in ("F", "2"):
            raise scripts[0].error("this inner product is not supported; write it with a transpose")
        return r.value(base)
    if scripts[0].is_sign("+"):
        return n.call("max", 0, r.value(base))
    indices = names.indices_of(r, scripts)
    if base.kind == "name" or (all(indices) and names.reaches_inside(r, base)):
        entry = replace(r, reach=tuple(dict.fromkeys([*r.reach, *filter(None, indices)]))).value(base)
        for index in filter(None, indices):
            if not free(index).keys() <= free(entry).keys():
                r.guess(f"the subscript {text(index)} means nothing")
        return entry
    return typed.index(r, syntax, r.value(base), indices)


def _prime(r: Reader, syntax: Syntax, base: Syntax, count: int) -> Formula:
    """Read a prime as a transpose, a derivative, or part of a name."""
    label = primed(syntax)
    if label.kind == "name" and (r.knows(label.text) or r.knows(names.resolved(r, label).text)):
        return r.value(label)
    meant = r.choose(("prime", base.names, count), _meanings_of_prime(r, base, count))
    if meant == "label":
        r.doubt("the prime may stand for a derivative")
        return r.value(label)
    value = r.value(base)
    if meant == "transpose":
        if base.kind == "name" and not value.shape:
            r.guess(f"the prime on {base.text} means nothing")
        return typed.transpose(r, syntax, value)
    if isinstance(value, n.Symbol | n.Entry):
        raise syntax.error("nothing says what this is a function of")
    return derivatives.primed(r, syntax, value, count)


def _meanings_of_prime(r: Reader, base: Syntax, count: int) -> dict[str, float]:
    transpose = costs.PRIME_AS_TRANSPOSE if count == 1 else costs.PRIMES_AS_TRANSPOSE
    options = {"transpose": transpose, "derivative": costs.PRIME_AS_DERIVATIVE}
    if base.kind != "name":
        return options
    text, context = base.text, r.run.context
    if text in r.usage.applied or context.is_function(text):
        options["derivative"] = costs.PRIME_AS_DERIVATIVE_OF_FUNCTION
    is_matrix = text[0].isupper() and (base.bold or text in context.declarations)
    is_labelled = bool(base.parts) and text not in r.usage.indexed and text[0].islower()
    return options if is_matrix else options | {"label": 0 if is_labelled else costs.PRIME_AS_LABEL}

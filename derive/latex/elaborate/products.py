"""Factors side by side: decide what is applied to what, how far each operator reaches, and what multiplies."""

from collections.abc import Sequence
from itertools import takewhile

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.shapes import as_matrix, length, squeezed
from derive.latex.elaborate import binders, calls, costs, derivatives, expectations, names, operators, typed
from derive.latex.elaborate.reader import Reader
from derive.latex.ellipsis import has_dots, is_dots
from derive.latex.parsing.factors import order_of
from derive.latex.parsing.vocabulary import TIMES
from derive.latex.syntax import EMPTY, POSTFIX, Syntax, core, factors, node, one, with_core

Items = Sequence[Syntax]
_INVERSES = {"sin": "arcsin", "cos": "arccos", "tan": "arctan", "sinh": "arsinh", "tanh": "artanh"}


def read_product(r: Reader, items: Items) -> Formula:
    whole = node("product", *items)
    if has_dots(items):
        r.doubt("the dots may part a list, not a product")
        written = [item for item in items if not item.is_sign(*TIMES)]
        return typed.times(r, whole, binders.dotted_sum(r, _in_chunks(written), n.Product))
    value, items = _juxtaposed(r, _with_count(r, items))
    while items:
        sign, items = items[0], items[1:]
        if not items:
            raise sign.error(f"nothing follows {sign.text}")
        if sign.text == "/":
            bottom, items = _denominator(r, value, items)
            value = typed.divide(r, whole, value, bottom)
            if items and not items[0].is_sign(*TIMES):
                items = [Syntax("sign", r"\times"), *items]
        else:
            right, items = _juxtaposed(r, items)
            value = _combined(r, whole, sign.text, value, right)
    return value


def _with_count(r: Reader, items: Items) -> Items:
    """Give the sum in 1/n Σ_i the upper bound n, unless n is the size of something else."""
    match items:
        case [Syntax("fraction", parts=(Syntax("number", "1"), bottom)) as share, Syntax("big", "sum") as big]:
            index, above, body = big.parts
            is_only = all(each.kind != "big" for each in body.nodes)
            is_sample = (index.is_letter or index is EMPTY) and (index.text == "i" or is_only)
            if is_sample and above is EMPTY and (count := _count_in(r, bottom)):
                return [share, big.holding(index, count, body)]
    return items


def _count_in(r: Reader, denominator: Syntax) -> Syntax | None:
    match [each for each in factors(denominator) if each.kind != "number"]:
        case [Syntax("name", "n" | "N" | "m" | "M" as letter, ()) as count]:
            return None if r.knows(letter) or letter in r.usage.stated_sizes else count
    return None


def _in_chunks(items: Items) -> list[Syntax]:
    """Group the items into factors as long as the last: p(x_1) ... p(x_n) has factors of two items each."""
    size = len(list(takewhile(lambda item: not is_dots(item), reversed(items)))) or 1
    chunks: list[Syntax] = []
    while items:
        count = 1 if is_dots(items[0]) else size
        chunks.append(one("product", items[:count]))
        items = items[count:]
    return chunks


def _combined(r: Reader, syntax: Syntax, sign: str, left: Formula, right: Formula) -> Formula:
    if sign == r"\otimes":
        return _kronecker(r, syntax, left, right)
    if sign == "*" and _may_be_convolved(r, left, right):
        r.ambiguous(r"* between two arrays may be a convolution or a product; write \odot, a product or a sum", syntax)
    if sign in (r"\odot", r"\oslash") or (sign == "*" and left.shape and len(left.shape) == len(right.shape) == 1):
        if not (left.shape and right.shape):
            r.penalise(costs.HADAMARD_WITH_SCALAR, syntax, left, right)
        operands = typed.entrywise(r, syntax, [left, right])
        return n.Div(*operands) if sign == r"\oslash" else n.multiply(operands)
    if sign == r"\cdot":
        return typed.dot(r, syntax, left, right)
    if sign not in (r"\times", "*") or (sign == r"\times" and len(left.shape) == len(right.shape) == 1):
        raise syntax.error(f"this use of {sign} is not supported")
    return typed.times(r, syntax, [left, right])


def _may_be_convolved(r: Reader, left: Formula, right: Formula) -> bool:
    """Return whether * may be a convolution: between arrays of one rank, or an array and an undeclared parameter."""
    if left.shape and right.shape:
        return len(left.shape) == len(right.shape) and not typed.is_row(left)
    number, array = (right, left) if left.shape else (left, right)
    return bool(array.shape) and isinstance(number, n.Symbol) and number.name in r.run.parameters - r.run.declared


def _kronecker(r: Reader, syntax: Syntax, left: Formula, right: Formula) -> Formula:
    def both(ours: n.Range, theirs: n.Range) -> n.Range:
        if n.SINGLE in (ours, theirs):
            return ours if theirs == n.SINGLE else theirs
        return n.upto(length(ours) * length(theirs))

    r.penalise(0 if left.shape and right.shape else costs.KRONECKER_WITH_SCALAR, syntax, left, right)
    r.doubt("⊗ may be an outer or an entrywise product")
    return n.Opaque("kronecker", (left, right), squeezed(*map(both, as_matrix(left.shape), as_matrix(right.shape))))


def _denominator(r: Reader, top: Formula, items: Items) -> tuple[Formula, Items]:
    """Read what follows a slash, and return it with the remaining items. a/bc may be a/(bc) or (a/b)c."""
    bottom, rest = _factor(r, items)
    more = _plain(rest)
    if not more:
        return bottom, rest
    is_fraction = isinstance(top, n.Number) and isinstance(bottom, n.Number)
    is_tight = items[0].span[1] == more[0].span[0]
    is_tie = not is_fraction or (is_tight and r.run.strict)
    cost = 0 if is_tie else costs.WIDE_DENOMINATOR_OF_FRACTION
    if not r.prefer(("slash", items[0].span), is_tie and is_tight, cost):
        return bottom, rest
    rest = rest[len(more) :]
    return _juxtaposed(r, _before(rest, items))[0], rest


def _before(rest: Items, items: Items) -> Items:
    return items[: len(items) - len(rest)]


def _plain(items: Items) -> Items:
    """Return the leading items that a function written without brackets takes as its argument."""
    enders = ("word", "big", "nabla", "derivative")
    return list(takewhile(lambda item: core(item).kind not in enders and not item.is_sign(*TIMES), items))


def _juxtaposed(r: Reader, items: Items) -> tuple[Formula, Items]:
    """Read the product up to the next explicit sign, and return it with the remaining items."""
    whole = node("product", *items)
    values: list[Formula] = []
    while items and not (values and items[0].is_sign(*TIMES)):
        if values and isinstance(values[-1], n.Number):
            items = [with_core(items[0], names.after_a_number(r, core(items[0]))), *items[1:]]
        value, items = _mixed_number(r, items) or _factor(r, items)
        values.append(value)
    return values[0] if len(values) == 1 else typed.times(r, whole, values), items


def _mixed_number(r: Reader, items: Items) -> tuple[Formula, Items] | None:
    """Read 2½ as a sum if the search chooses so. Return None for a product, as in the derivative of ½ x²."""
    match items:
        case [
            Syntax("number", whole),
            Syntax("fraction", parts=(Syntax("number", top), Syntax("number", bottom))),
            *rest,
        ]:
            if (whole + top + bottom).isdigit() and (len(top), top) < (len(bottom), bottom):
                r.ambiguous(r"this may be a mixed number or a product; put + or \cdot between", node("row", *items[:2]))
                if r.prefer(("mixed number", items[0].span), False, costs.MIXED_NUMBER):
                    return r.value(items[0]) + r.value(items[1]), rest
    return None


def _factor(r: Reader, items: Items) -> tuple[Formula, Items]:
    """Read the first factor with any argument that it takes. Return it and the remaining items."""
    with r.run.depth.enter(items[0]):  # operators nest without brackets, as in log log x
        if operation := _operation(r, items):
            r.run.depth.check(items[0], operation[0])
    return operation or (r.value(items[0]), items[1:])


def _operation(r: Reader, items: Items) -> tuple[Formula, Items] | None:
    """Apply the first item to what follows, if it is an operator or a function. Return the remaining items too."""
    item, rest = items[0], items[1:]
    head, following = core(item), core(rest[0]) if rest else EMPTY
    if head.kind == "word":
        return _word(r, item, rest)
    if head.kind == "nabla" or (head.kind == "derivative" and head.parts[0] is EMPTY):
        return _differentiated(r, item, rest)
    if head.kind == "derivative" and following.is_bracket("(") and (evaluated := _at_arguments(r, item, rest[0])):
        return evaluated, rest[1:]
    if following.is_bracket("(", "[", r"\{", "") and _is_indicator(head, following):
        return _scripted(r, rest[0], n.Indicator(r.value(following.parts[0]))), rest[1:]
    if head.kind != "name" or not rest:
        return None
    if expectations.is_operator(r, head, following):
        return _moment(r, item, rest)
    if item.is_letter and item.text == "d" and _is_differential(r, following):
        if following.kind == "name":
            return _scripted(r, rest[0], derivatives.differential(r, item, r.value(following))), rest[1:]
        operand, rest = _factor(r, rest)
        return derivatives.differential(r, item, operand), rest
    if following.is_bracket("(", "[") and following.parts and (applied := _applied(r, item, following)):
        return _scripted(r, rest[0], applied), rest[1:]
    return None


def _scripted(r: Reader, model: Syntax, value: Formula) -> Formula:
    """Apply to the value the powers, primes and indices that `model` has."""
    return r.value(with_core(model, _as_syntax(value, core(model)))) if model.kind in POSTFIX else value


def _as_syntax(value: Formula, written: Syntax) -> Syntax:
    return Syntax("value", span=written.span, value=value)


def _applied(r: Reader, item: Syntax, bracket: Syntax) -> Formula | None:
    """Read the call f(x), f′(x) or f²(x). Return None if the name and the bracket are a product."""
    head, has_power = core(item), item.kind == "power"
    primes = next((int(mark.text) for mark in _marks(item) if mark.kind == "prime"), 0)
    if item is head and (order := _raised_order(r, head)):
        return calls.call(r, head.holding(), bracket, order)
    is_matrix = has_power and head.text[0].isupper() and head.text not in r.run.context.definitions
    is_derivative = primes and _is_derivative(r, head)
    if not is_derivative and (is_matrix or not calls.is_function(r, head, bracket, has_power or bool(primes))):
        return None
    if has_power and item.parts[1].kind == "negative":
        raise item.error("inverse functions are not supported")
    value = calls.call(r, head, bracket, primes)
    return r.value(item.holding(_as_syntax(value, head), item.parts[1])) if has_power else value


def _raised_order(r: Reader, head: Syntax) -> int:
    """Return the order of the derivative f⁽³⁾, or 0 if f is no function or f⁽³⁾ is a name of its own."""
    if not head.look.raised or len(head.parts) != 1 or not head.parts[0].text.isdigit() or r.knows(head.label.text):
        return 0
    definition = r.definition(head.text)
    is_plain_function = bool(definition and definition.parameters and not definition.head.parts)
    return order_of(head.parts[0]) if is_plain_function and head.parts[0].text != "0" else 0


def _marks(item: Syntax) -> list[Syntax]:
    return [] if item is core(item) else [item, *_marks(item.parts[0])]


def _is_derivative(r: Reader, head: Syntax) -> bool:
    """Decide whether a prime before a bracket is a derivative, as in f′(x), or a transpose, as in X′(y - Xw)."""
    is_array = head.bold or head.text[0].isupper() or head.text in r.usage.whole
    return r.prefer((head.text, "prime before a bracket"), not is_array, costs.UNLIKELY_PRIME_BEFORE_BRACKET, head.text)


def _is_indicator(head: Syntax, bracket: Syntax) -> bool:
    is_mark = head.text in ("1", "I", "I_bb", "ind", "Ind", "chi") and not head.parts
    return is_mark and len(bracket.parts) == 1 and bracket.parts[0].kind == "relation"


def _moment(r: Reader, sign: Syntax, items: Items) -> tuple[Formula, Items]:
    """Read E[X], Var_q(X) or Cov(X, Y | Z), and return it with the remaining items."""
    first, bracket = items[0], core(items[0])
    inner, condition = expectations.split(bracket.parts) if bracket.is_bracket("(", "[", r"\{") else ((), ())
    if condition:
        items = [with_core(first, bracket.holding(*inner)), *items[1:]]
    arguments, rest, after = _argument(r, items)
    value = expectations.moment(r, sign, arguments, condition)
    return _scripted(r, after, value if expectations.has_law_above(sign) else _scripted(r, sign, value)), rest


def _is_differential(r: Reader, following: Syntax) -> bool:
    is_a_value = r.run.strict or "d" in r.usage.whole or not r.usage.differentials
    if is_a_value or following.kind not in ("name", "bracket", "word"):
        return False
    if not (is_differential := r.prefer("differentials", True, costs.DIFFERENTIAL_AS_PRODUCT)):
        r.doubt("d may mark a differential")
    return is_differential


def _argument(r: Reader, items: Items, word: Syntax = EMPTY) -> tuple[list[Formula], Items, Syntax]:
    """Return a function's arguments, the remaining items, and the item whose scripts apply to the result."""
    first = core(items[0])
    if first.is_bracket("(", "[", r"\{") and first.parts and not _is_power_inside(r, word, items[0]):
        return calls.arguments_of(r, first), items[1:], items[0]
    value, rest = _factor(r, items)
    is_braced = first.is_bracket("")
    more = _plain(rest) if is_braced or first.kind not in ("word", "big", "bracket") else []
    is_wide = first.kind == "number" or (not is_braced and all(core(item).kind == "name" for item in more))
    if not more or not r.prefer(("argument", first.span), is_wide, costs.UNLIKELY_ARGUMENT_SCOPE):
        return [value], rest, EMPTY
    rest = rest[len(more) :]
    return [_juxtaposed(r, _before(rest, items))[0]], rest, EMPTY


def _is_power_inside(r: Reader, word: Syntax, item: Syntax) -> bool:
    """Decide whether log (a + b)² is the logarithm of the square. With that space, a loss is ambiguous."""
    bracket = core(item)
    is_compound = len(bracket.parts) == 1 and bracket.parts[0].kind in ("sum", "product", "fraction")
    if item.kind != "power" or not is_compound or word.text not in ("log", "ln", "exp", "tr", "Tr", "det"):
        return False
    is_tie = r.run.strict and word.span[1] < bracket.span[0]
    return r.prefer(("power inside", bracket.span), False, 0 if is_tie else costs.POWER_INSIDE_ARGUMENT)


def _word(r: Reader, item: Syntax, rest: Items) -> tuple[Formula, Items]:
    """Read a built-in function with its argument, as in log x or sin²(x). Return it with the remaining items."""
    word = core(item)
    if not rest or rest[0].is_sign(*TIMES):
        raise item.error(f"{word.text} needs an argument")
    if r.definition(word.text) and core(rest[0]).is_bracket("("):
        return _factor(r, [Syntax("name", word.text, word.parts, word.span, n.Look(rf"\mathrm{{{word.text}}}")), *rest])
    if word.text.lower() in expectations.MOMENTS:
        return _moment(r, item, rest)
    arguments, rest, after = _argument(r, rest, word)
    if item.kind == "power" and item.parts[1].kind == "negative":
        if word.text not in _INVERSES:
            raise item.error("inverse functions are not supported")
        item = word = Syntax("word", _INVERSES[word.text], span=word.span)
    if item.kind == "prime":
        t = n.Symbol("t")
        function = n.Function(word.text, (t,), operators.operator(r, word, [t]), (), n.Look(rf"\mathrm{{{word.text}}}"))
        return _scripted(r, after, n.Apply(function, tuple(arguments[:1]), (0,) * int(item.text))), rest
    return _scripted(r, after, _scripted(r, item, operators.operator(r, word, arguments))), rest


def _differentiated(r: Reader, item: Syntax, items: Items) -> tuple[Formula, Items]:
    """Read ∂/∂x or ∇ with its operand, which is the next factor or all the rest. Return the remaining items too."""
    if not items or items[0].is_sign(*TIMES):
        raise item.error("nothing follows that could be differentiated")
    head = core(item)
    is_nabla = head.kind == "nabla"
    is_of_a_name = is_nabla and (not head.parts or bool(r.definition(core(items[0]).text)))
    scripts, items = _scripts_of_gradient(items, is_of_a_name) if is_nabla else (EMPTY, items)
    body, rest = _factor(r, items)
    is_of_a_call = is_nabla and (len(_before(rest, items)) > 1 or bool(scripts.parts))
    is_short = items[0].kind == "bracket" or is_of_a_call or is_of_a_name
    if head.parts and scripts.parts and not any(mark.text in ("T", r"\top") for mark in scripts.parts[1:]):
        body, scripts = _scripted(r, scripts, body), EMPTY
    if rest and r.prefer(("reach", item.span), not is_short, costs.UNLIKELY_DERIVATIVE_SCOPE):
        first = with_core(scripts, _as_syntax(body, core(scripts)))
        body, rest, scripts = read_product(r, [first, *rest]), [], EMPTY
    if is_nabla:
        return _scripted(r, scripts, derivatives.nabla(r, item, one("product", _before(rest, items)), body)), rest
    return _scripted(r, item, derivatives.leibniz(r, item, body, head.parts[1:])), rest


def _scripts_of_gradient(items: Items, is_of_a_name: bool) -> tuple[Syntax, Items]:
    """Return the item whose scripts apply to the gradient, as in ∇f(x)ᵀ, and the items without those scripts."""
    first, *rest = items
    if first.kind == "name" and rest and core(rest[0]).is_bracket("("):
        return rest[0], [first, core(rest[0]), *rest[1:]]
    if is_of_a_name and first.kind == "power" and core(first).kind == "name":
        return first, [core(first), *rest]
    return EMPTY, items


def _at_arguments(r: Reader, derivative: Syntax, bracket: Syntax) -> Formula | None:
    """Read ∂f/∂x (a) as the derivative at the point a. Return None if the bracket is a factor."""
    (function, *variables), inner = core(derivative).parts, core(bracket)
    is_point = len(inner.parts) > 1 or any(part.kind in ("name", "number") for part in inner.parts)
    if function.kind != "name" or not (is_point or r.run.context.is_function(function.text)):
        return None
    if not r.prefer(("at", bracket.span), is_point, costs.UNLIKELY_POINT_OR_FACTOR):
        return None
    return _scripted(r, bracket, derivatives.leibniz(r, derivative, calls.call(r, function, inner), variables))

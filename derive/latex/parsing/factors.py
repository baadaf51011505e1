"""Factors that belong together whatever the context: Leibniz's fractions, x[n], and probabilities."""

from dataclasses import replace

from derive.latex.syntax import (
    EMPTY,
    INDEX_LETTERS,
    ONE,
    Syntax,
    core,
    factors,
    listed_in,
    node,
    one,
    spelled,
    subscripts,
    terms,
    unsigned,
    with_core,
)

MAX_ORDER = 8
_PROBABILITIES = ("p", "q", "P", "Pr", "Prob", "P_bb")


def fraction(top: Syntax, bottom: Syntax) -> Syntax:
    """Return a derivative if the fraction is in Leibniz notation, and else a quotient."""
    if top.kind == "negative" and (derivative := fraction(top.parts[0], bottom)).kind == "derivative":
        return node("bracket", node("negative", derivative), text="(")
    (mark, *others), below = _spread(top), _spread(bottom)
    is_variation = mark.text == "delta" and mark.is_letter and below[:-1] == [mark]  # or δ is typed for ∂
    variables = _variables(below) if _is_differential(core(mark)) else []
    if not (variables or is_variation):
        return node("fraction", top, bottom)
    if mark.kind != "power" and len(below) == 2:
        variables = below[1:]  # in ∂ℓ/∂σ², the variable is σ²
    derivative = node("derivative", product(others) if others else EMPTY, *variables, text="δ" if is_variation else "")
    return replace(derivative, look=core(mark).look)  # tells d from ∂


def _is_differential(syntax: Syntax) -> bool:
    return not syntax.parts and (syntax.is_sign(r"\partial") or (syntax.kind == "name" and syntax.text == "d"))


def _spread(syntax: Syntax) -> list[Syntax]:
    """Flatten a product, also through the braces around differentials: {∂x}^2 gives ∂ and x^2."""
    inner = core(syntax)
    if inner.is_bracket("", "(") and len(inner.parts) == 1 and _is_differential(core(factors(inner.parts[0])[0])):
        *front, last = _spread(inner.parts[0])
        return [*front, syntax.holding(last, *syntax.parts[1:]) if syntax.kind == "power" else last]
    return [item for part in syntax.parts for item in _spread(part)] if syntax.kind == "product" else [syntax]


def _variables(items: list[Syntax]) -> list[Syntax]:
    """Return one variable for each differentiation: x, x, y for ∂x² ∂y. Return [] if these are no differentials."""
    if len(items) % 2 or not all(_is_differential(core(mark)) for mark in items[::2]):
        return []
    variables: list[Syntax] = []
    for mark, variable in zip(items[::2], items[1::2], strict=True):
        order = mark.parts[1] if mark.kind == "power" else ONE
        if variable.kind == "power" and variable.parts[1].kind == "number":
            variable, order = variable.parts
        variables += [variable] * order_of(order)
    return variables


def order_of(order: Syntax) -> int:
    if not order.text.isdigit() or not 0 < float(order.text) <= MAX_ORDER:
        raise order.error(f"the order of a derivative must be a number from 1 to {MAX_ORDER}")
    return int(order.text)


def product(items: list[Syntax]) -> Syntax:
    """Return the product of the items, after joining those that form a derivative, an entry or a probability."""
    if any(item.is_sign("/") for item in items):
        unbraced = [part for item in items for part in (_spread(item) if _is_braced_partial(item) else [item])]
        items = _with_slashed_derivatives(unbraced)
    joined: list[Syntax] = []
    for item in items:
        if item.is_sign(r"\partial") and item.parts:
            variables = [each for part in listed_in(item.parts[0]) for each in factors(part)]
            joined.append(node("derivative", EMPTY, *variables))
        elif joined and joined[-1].kind == "name" and core(item).is_bracket("(", "[", r"\{"):
            joined[-1:] = _before_bracket(joined[-1], item)
        else:
            joined.append(item)
    return one("product", joined)


def _is_braced_partial(item: Syntax) -> bool:
    return item.is_bracket("") and len(item.parts) == 1 and core(factors(item.parts[0])[0]).is_sign(r"\partial")


def _with_slashed_derivatives(items: list[Syntax]) -> list[Syntax]:
    for slash in (place for place, item in enumerate(items) if item.is_sign("/")):
        starts = [place for place in range(slash) if _is_differential(core(items[place]))]
        end = slash + 1
        while starts and _variables(items[end : end + 2]):
            end += 2
        if end > slash + 1:
            derivative = fraction(one("product", items[starts[-1] : slash]), one("product", items[slash + 1 : end]))
            return _with_slashed_derivatives([*items[: starts[-1]], derivative, *items[end:]])
    return items


def _before_bracket(head: Syntax, after: Syntax) -> tuple[Syntax, ...]:
    bracket = core(after)
    if head.text in _PROBABILITIES and (bracket.text == "(" or not head.text.islower()):  # p [y = 0] is a product
        return _probability(head, after)
    if head.text == "V_bb":
        return Syntax("word", "Var", head.parts, head.span), after
    if _is_entry(head, bracket):
        return (with_core(after, head.holding(*head.parts, *bracket.parts).at((head.span[0], bracket.span[1]))),)
    return head, after


def _is_entry(head: Syntax, bracket: Syntax) -> bool:
    """Return whether square brackets index the name before them, as in x[n - 1]."""
    is_array = head.text.islower() and head.text not in INDEX_LETTERS and head.span[1] == bracket.span[0]
    return is_array and bracket.text == "[" and bool(bracket.parts) and all(map(_is_position, bracket.parts))


def _is_position(item: Syntax) -> bool:
    first, *shifts = terms(item)
    is_plain = all(each.text.isdigit() or each.is_letter for each in (first, *map(unsigned, shifts)))
    return is_plain and item.names <= INDEX_LETTERS and (first.is_letter or not shifts)


def _probability(head: Syntax, after: Syntax) -> tuple[Syntax, Syntax]:
    """Split a probability into a function and its arguments.

    The events become part of the function's name, since p(y | x) is another function than p(x | y).
    """
    bracket = core(after)
    items = bracket.parts
    is_joint = head.text != "q" and len(items) > 1 and all(item.names or item.kind == "sign" for item in items)
    if not is_joint and not any(item.is_sign("|") or item.kind == "relation" for item in items):
        return head, after
    events = [item.parts if item.kind == "relation" else (item,) for item in items]
    arguments = [event[-1] for event in events if event[-1].names] or [event[0] for event in events]
    lost = subscripts(node("row", *(event[0] for event in events if event[1:]))) - node("row", *arguments).names
    if indices := dict.fromkeys(each for each in bracket.nodes if each.is_letter and each.text in lost & INDEX_LETTERS):
        arguments.append(node("sign", *indices, text=";"))  # the i of P(y_i = 1 | x), for a P without a definition
    function = replace(head, text=f"{head.text}({' '.join(map(_event_name, items))})")
    return function, with_core(after, replace(bracket, text="(", parts=tuple(arguments)))


def _event_name(item: Syntax) -> str:
    """Return an event's part of a probability's name: y for y_i and y = k, y< for y < k, and y=1 for y = 1."""
    subject, *value = item.parts if item.kind == "relation" else (item,)
    written = spelled(subject.holding() if subject.kind == "name" else subject)
    if value and value[-1].kind != "name":
        return written + item.text + spelled(value[-1])
    return written + item.text if value and item.text != "=" else written

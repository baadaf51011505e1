"""What the parser's pieces amount to where no context is needed: decorated names, Leibniz fractions, stray dots."""

import re
from dataclasses import replace

from derive.errors import NotationError
from derive.formula.nodes import Look
from derive.latex.syntax import BOLD, EMPTY, Syntax, bare, core, factors, name, node, one, spelled
from derive.latex.tokens import Token

MAX_ORDER = 8
_PROBABILITIES = ("p", "q", "P", "Pr", "Prob", "P_bb")


def worded(words: str, token: Token) -> Syntax:
    """A name of several letters."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9._-]*( \w+)?", words):
        raise NotationError("words stand where a formula should", (token.start, token.end))
    return name(Look(rf"\mathrm{{{re.sub('[^A-Za-z0-9]', '', words)}}}"))


def decorated(syntax: Syntax, mark: str, is_accent: bool = False) -> Syntax:
    """Put an accent or a font on a name, however they nest. Bold type reaches every name in a group."""
    look = syntax.look
    if syntax.kind == "name":
        if is_accent:
            look = replace(look, accent=look.accent + mark if not look.accent else mark + look.accent)
        elif mark in BOLD or mark == "underline":
            look = replace(look, font=mark if mark in BOLD else "mathbf")
        else:
            look = replace(look, letter=rf"\{mark}{{{look.letter}}}")
        return name(look, syntax.span, syntax.parts)
    if syntax.kind == "number" and not is_accent:
        return replace(syntax, look=Look("", font="mathbf" if mark in BOLD else mark))
    if syntax.kind in ("power", "prime", "index"):
        return syntax.holding(decorated(syntax.parts[0], mark, is_accent), *syntax.parts[1:])
    if is_accent:
        raise syntax.error(rf"\{mark} over more than one symbol has no fixed meaning")
    return syntax.holding(*(part if part.kind == "number" else decorated(part, mark) for part in syntax.parts))


def increment(syntax: Syntax) -> Syntax:
    """Δx is one symbol."""
    if syntax.kind != "name":
        raise syntax.error(r"\Delta stands before something that is not a symbol")
    return name(replace(syntax.look, letter=r"\Delta " + syntax.look.letter), syntax.span, syntax.parts)


def is_summation(following: list[Token]) -> bool:
    """Σ_{i=1} is a sum, though typed as a letter."""
    return [token.text for token in following[:2] + following[3:]] == ["_", "{", "="]


def scripted(base: Syntax, primes: int, below: Syntax, above: Syntax) -> Syntax:
    """Attach primes, then indices, then the exponent."""
    if above is not EMPTY and all(mark.is_sign(r"\prime", "'") for mark in factors(above)):
        primes, above = primes + len(factors(above)), EMPTY
    if base.kind == "name":
        if above.is_sign("*") or (_is_word(above) and not base.look.sup):
            base, above = name(replace(base.look, sup=spelled(above)), base.span, base.parts), EMPTY
        elif _is_raised_index(above) and not base.look.raised:
            look = replace(base.look, raised=True)
            base, above = replace(base, parts=(above.parts[0], *base.parts), look=look), EMPTY
    if below is not EMPTY:
        base = _subscripted(base, below)
    if primes:
        base = node("prime", base, text=str(primes))
    return base if above is EMPTY else node("power", base, above)


def _is_word(syntax: Syntax) -> bool:
    word = bare(syntax)
    if word.kind == "product" and all(part.is_letter for part in word.parts):
        return "".join(part.text for part in word.parts) in ("new", "old")
    return not word.parts and (word.kind == "word" or word.look.letter.startswith(r"\mathrm"))


def _is_raised_index(syntax: Syntax) -> bool:
    """The (j) of x^{(j)}, or the [l + 1] of W^{[l + 1]}."""
    if not syntax.is_bracket("(", "[") or len(syntax.parts) != 1:
        return False
    first, *rest = syntax.parts[0].parts if syntax.parts[0].kind == "sum" else syntax.parts
    shifts = [term.parts[0] if term.kind == "negative" else term for term in rest]
    return (first.is_letter or (first.text.isdigit() and not rest)) and all(shift.text.isdigit() for shift in shifts)


def _subscripted(base: Syntax, below: Syntax) -> Syntax:
    if base.kind in ("word", "nabla") or base.is_sign(r"\partial"):
        return base.holding(below)
    if base.kind == "prime" and base.parts[0].kind == "name":
        return base.holding(_subscripted(base.parts[0], below))
    items = below.parts if below.is_bracket("") else (below,)
    if base.kind == "name" and _is_word(items[0]):
        look = replace(base.look, sub=base.look.sub + spelled(items[0]))
        base, items = name(look, base.span, base.parts), items[1:]
    elif len(items) == 1 and all(part.kind in ("name", "number") for part in factors(below)):
        items = factors(below)
    if base.kind == "name" and (len(base.parts) <= base.look.raised or base.look.sub or not items):
        return base.holding(*base.parts, *items)
    return node("index", base, *items)


def bracket(opener: str, items: list[Syntax]) -> Syntax:
    """Braces around one item are invisible, unless they group terms or factors."""
    if opener == "{" and len(items) == 1 and items[0].kind not in ("sum", "product", "negative", "big"):
        return items[0]
    if opener in ("(", "[", r"\{") and len(items) == 1 and items[0].kind == "matrix":
        rows = items[0].parts
        if opener == "(" and items[0].text == "array" and [len(row.parts) for row in rows] == [1, 1]:
            return node("binomial", rows[0].parts[0], rows[1].parts[0], text="or column")
        return items[0]
    return node("bracket", *items, text=opener.replace("{", "") if opener == "{" else opener)


def fraction(top: Syntax, bottom: Syntax) -> Syntax:
    """A quotient, or a derivative in Leibniz's notation."""
    mark, *operand = _spread(top)
    variables = _variables(_spread(bottom)) if _is_differential(core(mark)) else []
    if not variables:
        return node("fraction", top, bottom)
    if (
        mark.kind != "power"
        and len(variables) > 1
        and len(written := _spread(bottom)) == 2
        and written[1].kind == "power"
    ):
        variables = written[1:]  # in ∂ℓ/∂σ², the variable is σ²
    return node("derivative", product(operand) if operand else EMPTY, *variables)


def _is_differential(syntax: Syntax) -> bool:
    return not syntax.parts and (syntax.is_sign(r"\partial") or (syntax.kind == "name" and syntax.text == "d"))


def _spread(syntax: Syntax) -> list[Syntax]:
    """The factors, out of the braces around differentials, with {∂x}^2 written ∂ x^2."""
    inner = core(syntax)
    if inner.is_bracket("", "(") and len(inner.parts) == 1 and _is_differential(core(factors(inner.parts[0])[0])):
        *front, last = _spread(inner.parts[0])
        return [*front, syntax.holding(last, *syntax.parts[1:]) if syntax.kind == "power" else last]
    return [item for part in syntax.parts for item in _spread(part)] if syntax.kind == "product" else [syntax]


def _variables(items: list[Syntax]) -> list[Syntax]:
    """∂x² ∂y is x, x, y. Empty if the items are not differentials."""
    variables: list[Syntax] = []
    if len(items) % 2 or not all(_is_differential(core(mark)) for mark in items[::2]):
        return []
    for mark, variable in zip(items[::2], items[1::2], strict=True):
        order = mark.parts[1] if mark.kind == "power" else Syntax("number", "1")
        if variable.kind == "power" and variable.parts[1].kind == "number":
            variable, order = variable.parts
        if not order.text.isdigit() or not 0 < float(order.text) <= MAX_ORDER:
            raise order.error(f"the order of a derivative must be a number from 1 to {MAX_ORDER}")
        variables += [variable] * int(order.text)
    return variables


def product(items: list[Syntax]) -> Syntax:
    """The factors, with ∂f/∂x and ∂_x as derivatives."""
    for slash, item in enumerate(items):
        starts = [k for k in range(slash) if _is_differential(core(items[k]))] if item.is_sign("/") else []
        if starts and _variables(items[slash + 1 : slash + 3]):
            end = slash + 3
            while _variables(items[end : end + 2]):
                end += 2
            derivative = fraction(one("product", items[starts[-1] : slash]), one("product", items[slash + 1 : end]))
            return product([*items[: starts[-1]], derivative, *items[end:]])
    for k in range(len(items) - 1):
        items[k : k + 2] = _probability(items[k], items[k + 1])
    subscripted = [item.is_sign(r"\partial") and item.parts for item in items]
    return one(
        "product", [node("derivative", EMPTY, *s) if s else item for item, s in zip(items, subscripted, strict=True)]
    )


def _probability(head: Syntax, after: Syntax) -> tuple[Syntax, Syntax]:
    """p(y | x) and P(Y = 1) are different functions from p(x | y) and P(Y = 0): the arguments are part of the name."""
    bracket = core(after)
    if head.kind != "name" or head.text not in _PROBABILITIES or not bracket.is_bracket("(", "[", r"\{"):
        return head, after
    is_joint = (
        head.text != "q" and len(bracket.parts) > 1 and all(item.names or item.kind == "sign" for item in bracket.parts)
    )
    if not is_joint and not any(item.is_sign("|") or item.kind == "relation" for item in bracket.parts):
        return head, after
    events = [item.parts if item.kind == "relation" else (item,) for item in bracket.parts]
    marks = [spelled(event[0].holding() if event[0].kind == "name" else event[0]) for event in events]
    marks = [
        mark + (item.text + spelled(event[-1])) * (event[-1].kind != "name" and len(event) > 1)
        for mark, item, event in zip(marks, bracket.parts, events, strict=True)
    ]
    arguments = [event[-1] for event in events if event[-1].names]
    applied = replace(bracket, text="(", parts=tuple(arguments or [event[0] for event in events]))
    return replace(head, text=f"{head.text}({' '.join(marks)})"), _with_core(after, applied)


def _with_core(syntax: Syntax, inner: Syntax) -> Syntax:
    return inner if syntax is core(syntax) else syntax.holding(_with_core(syntax.parts[0], inner), *syntax.parts[1:])


def dots_apart(term: Syntax) -> list[Syntax]:
    """A term with dots at one end has lost the plus or comma between them."""
    first, *middle = factors(term)
    if middle and middle[-1].is_sign("..."):
        return [one("product", [first, *middle[:-1]]), middle[-1]]
    return [first, one("product", middle)] if middle and first.is_sign("...") else [term]


def case_cells(row: list[list[Token]]) -> list[list[Token]]:
    """The value and the condition of one case, without "if", "otherwise" and punctuation."""
    cells = [cell for cell in row if cell]
    if len(cells) == 1:
        cut = next((k for k, token in enumerate(cells[0]) if token.kind == "text"), len(cells[0]))
        cells = [cells[0][:cut], cells[0][cut:]]
    value, condition = cells[0], [token for cell in cells[1:] for token in cell]
    filler = re.compile(
        r"[,.;:]|\\quad|\n|,? ?(if|for|when|(if )?otherwise|else|elsewhere|o\.?w)\b[.,]?", re.IGNORECASE
    )
    for tokens in (value, condition):
        for end in (0, -1):
            while tokens and filler.fullmatch(tokens[end].text):
                del tokens[end]
    return [value, condition]

"""The commands that take arguments: LaTeX's own, and those of the packages physics, braket, commath and derivative."""

from collections.abc import Callable

from derive.latex.parsing import marks
from derive.latex.parsing.factors import fraction, order_of
from derive.latex.parsing.grammar import Grammar, unexpected
from derive.latex.parsing.tokens import Token
from derive.latex.parsing.vocabulary import ACCENTS, FONTS, LIMITS
from derive.latex.syntax import EMPTY, ONE, Syntax, last_factor, listed_in, node, one, terms, with_last_factor

Command = Callable[[Grammar, Token], Syntax]
COMMANDS: dict[str, Command] = {}

_FENCES = {
    r"\abs": "|", r"\vqty": "|", r"\envert": "|", r"\norm": "‖", r"\enVert": "‖", r"\floor": r"\lfloor",
    r"\ceil": r"\lceil", r"\pqty": "(", r"\del": "(", r"\bqty": "[", r"\sbr": "[", r"\Bqty": r"\{", r"\cbr": r"\{",
    r"\set": r"\{", r"\Set": r"\{",
}  # fmt: skip
_DERIVATIVES = (r"\dv", r"\pdv", r"\odv", r"\od", r"\pd", r"\dod", r"\dpd", r"\tod", r"\tpd", r"\diffp")


def command(*names: str) -> Callable[[Command], Command]:
    def register(read: Command) -> Command:
        COMMANDS.update(dict.fromkeys(names, read))
        return read

    return register


def limited(p: Grammar, operator: str) -> Syntax:
    """Parse a big operator's limits and its operand. The operand is absent in f(x) → min_x."""
    limits = p.limits()
    return node("big", *limits, p.signed() if p.next.text or operator not in LIMITS else EMPTY, text=operator)


def _option(p: Grammar) -> tuple[Syntax, ...]:
    return p.primary().parts[:1] if p.next.text == "[" else ()


@command(r"\frac")
def _fraction(p: Grammar, token: Token) -> Syntax:
    return fraction(p.argument(), p.argument())


@command(r"\binom")
def _binomial(p: Grammar, token: Token) -> Syntax:
    return node("binomial", p.argument(), p.argument())


@command(r"\sqrt")
def _root(p: Grammar, token: Token) -> Syntax:
    degree = _option(p)
    return node("root", p.argument(), *degree)


@command(r"\sum", r"\prod", r"\bigcup", r"\bigcap", r"\bigoplus", r"\bigotimes")
def _big(p: Grammar, token: Token) -> Syntax:
    return limited(p, token.text[1:])


@command(r"\int", r"\iint", r"\iiint")
def _integral(p: Grammar, token: Token) -> Syntax:
    limits = p.limits()
    with p.within(p.bar, integrating=True):
        if p.next.text == "d" and p.product_ends() and token.text == r"\int":  # ∫ dx f(x)
            _, variable = p.take(), p.postfix()
            return node("big", *limits, ONE if p.product_ends() else p.product(), variable, text="int")
        body = p.sum()
        for _ in range(token.text.count("i")):
            integrand, variable = (body, p.postfix()) if p.accept("d") else _without_differential(body, *limits)
            if p.next.text == "(" and (p.next.start == variable.span[1] or variable.text not in integrand.names):
                raise variable.error("an integral against a measure or a function, as in dF(x), is not supported")
            body = node("big", *limits, integrand, variable, text="int")
    return body


def _without_differential(body: Syntax, below: Syntax, above: Syntax) -> tuple[Syntax, Syntax]:
    """Return the integrand and variable when no dx ends the integral, as in ∫ x dx/(1 + x) and ∫_x p(x)."""
    first, *rest = terms(body)
    match last_factor(first):
        case Syntax("fraction", parts=(Syntax("product", parts=(*top, Syntax("name", "d", ()), variable)), bottom)):
            if not rest:
                return with_last_factor(first, node("fraction", one("product", top or [ONE]), bottom)), variable
    if above is EMPTY and below.kind == "name" and below.text in body.names and not rest:
        return body, below
    raise body.error("the integral has no differential, such as dx")


@command(r"\nabla")
def _nabla(p: Grammar, token: Token) -> Syntax:
    return Syntax("nabla")


@command(r"\#")
def _count(p: Grammar, token: Token) -> Syntax:
    return marks.prefixed(r"\mathrm{count}", p.argument())


@command(r"\pm")
def _either_sign(p: Grammar, token: Token) -> Syntax:
    return node("either sign", p.postfix())


@command(*FONTS, *ACCENTS)
def _decorated(p: Grammar, token: Token) -> Syntax:
    return marks.decorated(p.argument(), token.text[1:])


@command(r"\bf", r"\cal")
def _switched(p: Grammar, token: Token) -> Syntax:
    return marks.decorated(p.product(), "math" + token.text[1:])


@command(r"\substack")
def _stack(p: Grammar, token: Token) -> Syntax:
    return p.argument()


@command(r"\underbrace", r"\overbrace")
def _annotated(p: Grammar, token: Token) -> Syntax:
    braced = p.argument()
    while p.accept("_", "^"):
        p.skip_group()
    return node(
        "bracket", braced, text="" if braced.kind == "sum" else "("
    )  # a minus before it may not reach all terms


@command(r"\underset", r"\overset")
def _marked(p: Grammar, token: Token) -> Syntax:
    """Parse \\underset or \\overset. What is set under an operator is its limit, and any other mark is ignored."""
    mark, base = p.argument(), p.argument()
    if base.kind == "name" and base.text in ("E", "E_bb"):  # its measure
        return marks.scripted(base, 0, *((EMPTY, mark) if token.text == r"\overset" else (mark, EMPTY)))
    if token.text == r"\overset" or base.kind not in ("word", "big"):
        return base
    if base.kind == "word":
        return node("big", mark, EMPTY, p.signed(), text=base.text)
    if base.text == "arg" and base.parts[2].kind == "word":
        return base.holding(EMPTY, EMPTY, node("big", mark, EMPTY, p.signed(), text=base.parts[2].text))
    raise unexpected(token)


@command(*_FENCES)
def _fenced(p: Grammar, token: Token) -> Syntax:
    """Parse a delimiter command such as \\abs{x}, also with a star or a size."""
    if not p.accept("*") and p.next.text == "[" and "{" in (p.peek(2).text, p.peek(3).text):
        _option(p)
    return marks.bracket(_FENCES[token.text], list(listed_in(p.argument())))


@command(r"\qty")
def _quantity(p: Grammar, token: Token) -> Syntax:
    return p.primary()


@command(r"\eval")
def _evaluated(p: Grammar, token: Token) -> Syntax:
    body = p.argument()
    return node("big", *p.limits(), body, text="at")


@command(*_DERIVATIVES)
def _derivative(p: Grammar, token: Token) -> Syntax:
    """Parse \\pdv{f}{x}, \\pdv{x}, \\pdv[2]{f}{x}, \\pdv{f}{x}{y} and \\pdv{f}{x, y}."""
    p.accept("*")
    (order,) = _option(p) or (ONE,)
    arguments = [p.argument()]
    while p.next.text == "{" and len(arguments) < (3 if token.text == r"\pdv" else 2):
        arguments.append(p.argument())
    operand, *written = arguments if arguments[1:] else (EMPTY, *arguments)
    variables = [variable for argument in written for variable in listed_in(argument)]
    return node("derivative", operand, *variables * order_of(order))


@command(r"\ket", r"\Ket")
def _ket(p: Grammar, token: Token) -> Syntax:
    return marks.ket(p.argument())


@command(r"\bra", r"\Bra")
def _bra(p: Grammar, token: Token) -> Syntax:
    return marks.bra(p.argument())


@command(r"\braket", r"\Braket", r"\innerproduct", r"\ip", r"\matrixel", r"\mel")
def _braket(p: Grammar, token: Token) -> Syntax:
    """Parse \\braket{a|b}, \\braket{a|M|b}, \\braket{a}{b} and \\mel{a}{M}{b}."""
    if not p.accept("{"):
        raise unexpected(p.next)
    items = []
    with p.within("|", integrating=False):
        while True:
            items.append(p.sum())
            if not p.accept("|", ",") and not (p.accept("}") and p.accept("{")):
                break
    if p.tokens[p.position - 1].text != "}" or len(items) not in (2, 3):
        raise token.error(f"{token.text} needs two vectors, and may have a matrix between them")
    return marks.braket(items)

"""Tokens to syntax, by precedence. Juxtaposition stays open: f(x) is two factors until elaboration."""

from dataclasses import replace

from derive.errors import NotationError
from derive.formula.nodes import Look
from derive.latex import marks
from derive.latex.syntax import EMPTY, Syntax, name, node, one
from derive.latex.tokens import OPERATORS, Token

MAX_DEPTH = 30
MAX_SCRIPTS = 6
MAX_FACTORS = 100
RELATIONS = {
    "=", "!=", "<", "<=", ">", ">=", ":=", "=:", r"\in", r"\to", r"\approx", r"\propto", r"\leftarrow", r"\succ",
    r"\is", r"\succeq", r"\prec", r"\preceq", r"\sim", r"\notin", r"\subset", r"\subseteq", r"\ll", r"\gg", r"\perp",
}  # fmt: skip
TIMES = {r"\cdot", r"\times", r"\odot", r"\oslash", r"\otimes", "*", "/"}
TIMES |= {r"\cap", r"\cup", r"\setminus", r"\oplus", r"\bigcirc", r"\bmod"}  # these parse, but have no value
CLOSERS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\langle": r"\rangle", r"\lfloor": r"\rfloor"}
CLOSERS |= {r"\lceil": r"\rceil"}
_ENDS = {*RELATIONS, *CLOSERS.values(), "+", "-", ",", ";", ":", "&", "\\\\", ".", "", r"\land", r"\lor"}
_ENDS |= {r"\over", r"\choose"}
_FONTS = {r"\mathbf", r"\boldsymbol", r"\vec", r"\mathcal", r"\mathbb", r"\mathfrak", r"\underline"}
_ACCENTS = {r"\hat", r"\bar", r"\tilde", r"\dot", r"\ddot", r"\check", r"\breve"}
_MATRICES = {"matrix": "", "bmatrix": "", "pmatrix": "", "smallmatrix": "", "array": "", "vmatrix": "|"}


def parse(tokens: list[Token]) -> Syntax:
    """One expression or condition, from all the tokens."""
    parser = Parser(tokens, 0)
    syntax = parser.condition()
    if parser.next.text:
        raise parser.unexpected()
    return syntax


class Parser:
    def __init__(self, tokens: list[Token], depth: int) -> None:
        end = tokens[-1].end if tokens else 0
        self.tokens = [token for token in tokens if token.text not in ("\n", r"\quad")] + [
            Token("sign", "", end, end)
        ] * 4
        self.position, self.depth = 0, depth
        self.bar = ""  # the bar that would close the innermost bracket
        self.integrating = False

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += bool(self.next.text)
        return self.tokens[self.position - 1]

    def accept(self, *texts: str) -> bool:
        found = self.next.text in texts
        self.position += found
        return found

    def since(self, start: Token, syntax: Syntax) -> Syntax:
        return replace(syntax, span=(start.start, self.tokens[self.position - 1].end))

    def unexpected(self) -> NotationError:
        token = self.next
        if not token.text:
            reason = "the formula ends too early"
        elif token.text in CLOSERS.values():
            reason = f"{token.text} closes nothing, or comes too early"
        elif token.text[0] == "\\" and token.text not in _ENDS:
            reason = f"unknown command {token.text}"
        else:
            reason = f'unexpected "{token.text}"'
        return NotationError(reason, (token.start, token.end))

    def condition(self) -> Syntax:
        left = self.relation()
        while self.next.text in ("and", "or", r"\land", r"\lor"):
            connective = self.take().text.removeprefix("\\l")
            left = node("relation", left, self.relation(), text=connective)
        return left

    def relation(self) -> Syntax:
        """a < b ≤ c is "a < b and b ≤ c"."""
        left, links = self.sum(), []
        while self.next.text in RELATIONS:
            text, right = self.take().text, self.sum()
            links.append(node("relation", left, right, text=text))
            left = right
        return node("relation", *links, text="and") if len(links) > 1 else links[0] if links else left

    def sum(self) -> Syntax:
        terms = [self.signed()]
        while self.next.text in ("+", "-"):
            terms.append(self.signed())
        return node("sum", *(part for term in terms for part in marks.dots_apart(term))) if terms[1:] else terms[0]

    def signed(self) -> Syntax:
        start, negative = self.next, False
        while self.next.text in ("+", "-"):
            negative ^= self.take().text == "-"
        term = self.product()
        return self.since(start, node("negative", term)) if negative else term

    def product(self) -> Syntax:
        items = [self.postfix()]
        while not self.product_ends():
            if len(items) > MAX_FACTORS:
                raise items[-1].error(f"a product has more factors than the limit of {MAX_FACTORS}")
            if self.next.text in TIMES:
                items.append(self.sign())
                if self.accept("-"):
                    items.append(node("negative", self.postfix()))
                    continue
            items.append(self.postfix())
        if self.next.text == "|" and self.tokens[self.position + 1].text == "_" and self.bar != "|":
            self.take()
            return node("big", *self.limits(), one("product", items), text="at")
        return marks.product(items)

    def product_ends(self) -> bool:
        token = self.next
        if token.text in ("|", "‖"):
            return token.side != "left" and (bool(self.bar) or not self.bar_closes_later())
        if self.integrating and token.text == "d" and self.tokens[self.position + 1].kind in ("letter", "sign"):
            return self.tokens[self.position + 1].text not in {*_ENDS, "^", "_"}
        return token.text in _ENDS or token.kind in ("end", "text")

    def bar_closes_later(self) -> bool:
        """Tell the bar that opens |x| from the one in p(y | x)."""
        depth = bars = 0
        for token in self.tokens[self.position :]:
            depth += (token.text in CLOSERS) - (token.text in CLOSERS.values())
            if depth < 0:
                break
            bars += depth == 0 and token.text == self.next.text
        doubled = self.tokens[self.position + 1].text == self.next.text
        return bars % 2 == 0 and not (doubled and bars == 2) and self.next.side != "right"

    def sign(self) -> Syntax:
        token = self.take()
        return Syntax("sign", token.text, span=(token.start, token.end))

    def postfix(self) -> Syntax:
        start, base = self.next, self.primary()
        for _ in range(MAX_SCRIPTS):
            if self.next.text in ("_", "^", "'"):
                primes = 0
                while self.accept("'"):
                    primes += 1
                base = marks.scripted(base, primes, *self.limits())
            elif self.accept("!"):
                base = node("factorial", base)
            else:
                return base
            base = self.since(start, base)
        raise base.error(f"more scripts and marks follow one another than the limit of {MAX_SCRIPTS}")

    def limits(self) -> tuple[Syntax, Syntax]:
        """A subscript and a superscript, in either order."""
        found = {"_": EMPTY, "^": EMPTY}
        while found.get(self.next.text) is EMPTY:
            script = self.take().text
            found[script] = self.script()
        return found["_"], found["^"]

    def script(self) -> Syntax:
        following = [token.text for token in self.tokens[self.position : self.position + 3]]
        if following[0] in ("*", "+", "-"):
            return self.sign()
        if following[0] == "{" and following[1] in ("*", "+", "-", "'", ">", ">="):
            end = next((k for k in (2, 3) if self.tokens[self.position + k].text == "}"), 0)
            if end == 2 or (end and following[2] in (following[1], "0")):  # ^{*}, ^{''}, _{++} and _{>0}
                _, signs, _ = self.take(), [self.sign() for _ in range(end - 1)], self.take()
                return one("product", signs)
        return self.primary() if self.next.kind == "number" and "." not in self.next.text else self.argument()

    def argument(self) -> Syntax:
        """A command's argument: a group, or one character."""
        token = self.next
        if token.kind == "number" and "." in token.text:
            raise NotationError(f"{token.text} needs braces here", (token.start, token.end))
        if token.kind == "number" and len(token.text) > 1:
            self.tokens[self.position] = token._replace(text=token.text[1:], start=token.start + 1)
            return Syntax("number", token.text[0], span=(token.start, token.start + 1))
        syntax = self.primary(alone=True)
        return syntax.parts[0] if syntax.is_bracket("") and len(syntax.parts) == 1 else syntax

    def primary(self, alone: bool = False) -> Syntax:
        self.depth += 1
        start = self.next
        if self.depth > MAX_DEPTH:
            raise NotationError(f"brackets nest deeper than the limit of {MAX_DEPTH}", (start.start, start.end))
        syntax = self.since(start, self.atom(alone))
        self.depth -= 1
        return syntax

    def atom(self, alone: bool) -> Syntax:
        token = self.next
        if token.text in _ENDS or token.kind == "end":
            raise self.unexpected()
        self.take()
        match token.kind, token.text:
            case "number", digits:
                return Syntax("number", digits)
            case "letter", r"\Delta" if not alone and (self.next.kind == "letter" or self.next.text in _FONTS):
                return marks.increment(self.argument())
            case "letter", r"\Sigma" if not alone and marks.is_summation(self.tokens[self.position :][:4]):
                return node("big", *self.limits(), self.signed(), text="sum")
            case "letter", letter:
                return name(Look(letter))
            case "word", "arg":
                return node("big", EMPTY, EMPTY, self.primary(), text="arg")
            case "word", "lim" | "argmin" | "argmax" | "sup" | "inf" | "max" | "min" if self.next.text == "_":
                return node("big", *self.limits(), self.signed(), text=token.text)
            case "word", word if word in OPERATORS or self.tokens[self.position - 2].text == r"\is":
                return Syntax("word", word)
            case "word" | "text", words:
                return marks.worded(words, token)
            case "begin", environment:
                return self.environment(token, environment)
            case _, "|" | "‖":
                return self.bars(token)
            case _, opener if opener in CLOSERS:
                return self.bracket(token)
        return self.command(token)

    def command(self, token: Token) -> Syntax:
        match token.text:
            case r"\frac":
                return marks.fraction(self.argument(), self.argument())
            case r"\pdv" | r"\dv":
                return self.physics_derivative()
            case r"\binom":
                return node("binomial", self.argument(), self.argument())
            case r"\sqrt":
                degree = self.primary().parts[:1] if self.next.text == "[" else ()
                return node("root", self.argument(), *degree)
            case r"\sum" | r"\prod" | r"\bigcup" | r"\bigcap":
                return node("big", *self.limits(), self.signed(), text=token.text[1:])
            case r"\int":
                return self.integral()
            case r"\nabla":
                return Syntax("nabla")
            case r"\substack":
                return self.argument()
            case r"\underbrace" | r"\overbrace":
                braced = self.argument()
                self.skip_scripts()
                return node("bracket", braced, text="(")
            case r"\underset" | r"\overset":
                mark, base = self.argument(), self.argument()
                is_operator = token.text == r"\underset" and base.kind in ("word", "big")
                return node("big", mark, EMPTY, self.signed(), text=base.text) if is_operator else base
            case r"\bf" | r"\cal":
                return marks.decorated(self.product(), "math" + token.text[1:])
            case text if text in _FONTS or text in _ACCENTS:
                return marks.decorated(self.argument(), text[1:], is_accent=text in _ACCENTS)
            case r"\pm" if self.next.kind == "number":
                return node("either sign", self.primary())
            case (
                r"\emptyset"
                | r"\perp"
                | r"\odot"
                | r"\partial"
                | r"\top"
                | r"\dagger"
                | r"\prime"
                | r"\infty"
                | "..."
                | r"\cdot"
                | "*"
            ):
                return Syntax("sign", token.text)
        self.position -= 1
        raise self.unexpected()

    def physics_derivative(self) -> Syntax:
        """\\pdv{f}{x}, \\pdv{x}, \\pdv[2]{f}{x} and \\pdv{f}{x}{y}, from the physics package."""
        order = self.primary().parts[0].text if self.next.text == "[" else "1"
        arguments = [self.argument()]
        while self.next.text == "{" and len(arguments) < 3:
            arguments.append(self.argument())
        if order not in ("1", "2", "3", "4"):
            raise arguments[0].error("the order of this derivative must be a number from 1 to 4")
        operand, *variables = arguments if arguments[1:] else (EMPTY, *arguments)
        return node("derivative", operand, *variables * int(order))

    def skip_scripts(self) -> None:
        """Pass over an annotation, which may hold anything."""
        while self.accept("_", "^"):
            depth = int(self.take().text == "{")
            while depth and self.next.text:
                depth += {"{": 1, "}": -1}.get(self.take().text, 0)

    def integral(self) -> Syntax:
        limits, outer = self.limits(), self.integrating
        self.integrating = True
        body = Syntax("number", "1") if self.product_ends() and self.next.text == "d" else self.sum()
        self.integrating = outer
        if not self.accept("d"):
            raise body.error("the integral has no differential, such as dx")
        return node("big", *limits, body, self.postfix(), text="int")

    def bracket(self, opener: Token) -> Syntax:
        outer, (self.bar, self.integrating) = (self.bar, self.integrating), ("", False)
        if opener.text == r"\{" and self.next.kind == "begin":
            items = [replace(self.primary(), text="cases")]
        else:
            items = self.items()
        self.bar, self.integrating = outer
        interval = opener.text in "([" and self.next.text in (")", "]") and len(items) == 2
        if self.next.text != CLOSERS[opener.text] and not interval:
            if self.next.text and self.next.text not in CLOSERS.values():
                raise self.unexpected()
            raise NotationError(f"this {opener.text} is never closed", (opener.start, opener.end))
        closer = self.take().text
        return marks.bracket(opener.text + closer * (closer != CLOSERS[opener.text]), items)

    def items(self) -> list[Syntax]:
        items: list[Syntax] = []
        while self.next.text and self.next.text not in CLOSERS.values():
            if self.next.text == ":" and self.tokens[self.position + 1].text in (",", "}"):
                items.append(self.sign())
            else:
                items.extend(marks.dots_apart(self.condition()))
            if self.next.text in (r"\over", r"\choose"):
                build = marks.fraction if self.take().text == r"\over" else lambda *parts: node("binomial", *parts)
                items.append(build(items.pop(), self.sum()))
            if self.next.text in ("|", "‖", ";"):
                items.append(self.sign())
                self.accept("|")
            elif not self.accept(",", "\\\\", ":", "."):
                break
        return items

    def bars(self, opener: Token) -> Syntax:
        doubled = opener.text == "|" and self.next.text == "|" and self.closes_doubled() and self.accept("|")
        outer, self.bar = self.bar, "‖" if doubled else opener.text
        inner, kind = self.sum(), self.bar
        self.bar = outer
        if not (self.accept(opener.text) and (not doubled or self.accept("|"))):
            raise NotationError(f"this {kind} is never closed", (opener.start, opener.end))
        return node("bracket", inner, text=kind)

    def closes_doubled(self) -> bool:
        """Tell ||x|| from ||x| - 1|."""
        texts = [token.text for token in self.tokens[self.position + 1 :]]
        return "|" in texts and texts[texts.index("|") + 1] == "|"

    def environment(self, begin: Token, environment: str) -> Syntax:
        is_cases = environment in ("cases", "dcases")
        if not is_cases and environment not in (*_MATRICES, "aligned"):
            raise NotationError(f"unknown environment {environment}", (begin.start, begin.end))
        if environment == "array":
            while self.next.text and self.take().text != "}":
                pass
        rows: list[list[list[Token]]] = [[[]]]
        depth = 0
        while depth or self.next.kind != "end":
            if not self.next.text:
                raise NotationError(f"this {environment} is never closed", (begin.start, begin.end))
            token = self.take()
            depth += (token.kind == "begin" or token.text in CLOSERS) - (
                token.kind == "end" or token.text in CLOSERS.values()
            )
            depth = max(depth, 0)
            if depth == 0 and token.text == "\\\\":
                rows.append([[]])
            elif depth == 0 and token.text == "&":
                rows[-1].append([])
            elif token.text != r"\hline":
                rows[-1][-1].append(token)
        self.take()
        is_cases |= self.next.side == "none"
        cells = [marks.case_cells(row) if is_cases else row for row in rows if any(row)]
        parsed = [node("row", *(part for cell in row for part in self.cell(cell))) for row in cells]
        matrix = node("matrix", *parsed, text="cases" if is_cases else environment)
        return node("bracket", matrix, text="|") if _MATRICES.get(environment) else matrix

    def cell(self, tokens: list[Token]) -> list[Syntax]:
        """A cell, or several if commas or bars part them."""
        parser = Parser(tokens, self.depth)
        items = [item for item in parser.items() if not item.is_sign("|")]
        if parser.next.text:
            raise parser.unexpected()
        return items or [EMPTY]

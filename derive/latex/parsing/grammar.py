"""A recursive-descent parser for expressions. f(x) stays two factors until elaboration decides what it means."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from derive.errors import NotationError
from derive.latex.parsing import marks
from derive.latex.parsing.factors import fraction, product
from derive.latex.parsing.tokens import Token
from derive.latex.parsing.vocabulary import CLOSERS, CLOSING, RELATIONS, ROW, TIMES
from derive.latex.syntax import EMPTY, Syntax, node, one

MAX_DEPTH = 30
MAX_SCRIPTS = 6
MAX_FACTORS = 100
MAX_CONNECTIVES = 100
ENDS = {*RELATIONS, *CLOSING, "+", "-", ",", ";", ":", "&", ROW, ".", "", r"\land", r"\lor", r"\over", r"\choose"}


class Grammar(ABC):
    """A place in a list of tokens, and one method for each level of precedence, from the loosest."""

    def __init__(self, tokens: list[Token], depth: int = 0) -> None:
        end = tokens[-1].end if tokens else 0
        self.tokens = [*(token for token in tokens if token.text not in ("\n", r"\quad")), Token("sign", "", end, end)]
        self.position, self.next, self.depth = 0, self.tokens[0], depth
        self.bar = ""  # the bar that would close the innermost bracket
        self.integrating = False  # a differential would end the product
        self.connectives = 0  # each "and" or "or" makes the tree one level deeper

    @abstractmethod
    def atom(self, alone: bool) -> Syntax:
        """Parse what binds tighter than any operator. With `alone`, it is a command's argument without braces."""

    def peek(self, ahead: int) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        """Consume and return the next token. The empty token at the end is never consumed."""
        token = self.next
        if token.text:
            self.position += 1
            self.next = self.tokens[self.position]
        return token

    def accept(self, *texts: str) -> bool:
        return self.next.text in texts and bool(self.take())

    def skip_group(self) -> None:
        """Pass over one token, or a pair of braces that may hold anything."""
        depth = int(self.take().text == "{")
        while depth and self.next.text:
            depth += {"{": 1, "}": -1}.get(self.take().text, 0)

    def since(self, start: Token, syntax: Syntax) -> Syntax:
        return syntax.at((start.start, self.tokens[self.position - 1].end))

    @contextmanager
    def within(self, bar: str, integrating: bool) -> Iterator[None]:
        outer, (self.bar, self.integrating) = (self.bar, self.integrating), (bar, integrating)
        yield
        self.bar, self.integrating = outer

    def finish(self) -> None:
        if self.next.text:
            raise unexpected(self.next)

    def items(self) -> list[Syntax]:
        """Parse a list. Bars and semicolons are kept as items, and commas are dropped."""
        items: list[Syntax] = []
        while self.next.text and self.next.text not in CLOSING:
            self.accept(r"\forall")
            if self.next.text == ":" and self.peek(1).text in (",", "}", "]", ")"):
                items.append(self.sign())
            else:
                items += self._item()
            if self.accept(r"\over"):
                items.append(fraction(items.pop(), self.sum()))
            elif self.accept(r"\choose"):
                items.append(node("binomial", items.pop(), self.sum()))
            if self.next.text in ("|", "‖", ";"):
                items.append(self.sign())
                self.accept("|")
            elif not self.accept(",", ROW, ":", "."):
                break
        return items

    def _item(self) -> list[Syntax]:
        """Parse one item. A colon after it leads to a condition, as in j : j > i, or ends a range, as in 1 : n."""
        item = self.condition()
        if self.next.text != ":" or self.peek(1).text in ENDS:
            return marks.dots_apart(item)
        self.take()
        after = self.condition()
        return [item, after] if after.kind == "relation" else [node("range", item, after, text=":")]

    def condition(self) -> Syntax:
        left = self.relation()
        while self.next.text in ("and", "or", r"\land", r"\lor"):
            self.connectives += 1
            if self.connectives > MAX_CONNECTIVES:
                raise self.next.error(f"more conditions are joined than the limit of {MAX_CONNECTIVES}")
            connective = self.take().text.removeprefix("\\l")
            left = node("relation", left, self.relation(), text=connective)
        return left

    def relation(self) -> Syntax:
        """Parse a chain of relations: a < b ≤ c becomes "a < b and b ≤ c"."""
        left, links = self.sum(), []
        while self.next.text in RELATIONS:
            text, right = self.take().text, self.sum()
            links.append(node("relation", left, right, text=text))
            left = right
        if len(links) > 1:
            return node("relation", *links, text="and")
        return links[0] if links else left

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
                if self.next.text == "}" and len(items) == 2:  # as in x_{i·}
                    break
            items.append(self._factor_after(items[-1]))
        if self.next.text == "|" and self.peek(1).text == "_" and self.bar != "|":
            self.take()
            return node("big", *self.limits(), one("product", items), text="at")
        return product(items)

    def _factor_after(self, before: Syntax) -> Syntax:
        if self.accept("-"):
            return node("negative", self.postfix())
        is_argument = before.kind == "word" and self.next.text == "{"  # the braces of \log{p} q are kept
        factor = self.postfix()
        return node("bracket", factor) if is_argument and factor.kind == "name" else factor

    def product_ends(self) -> bool:
        token = self.next
        if token.text in ("|", "‖"):
            return token.side != "left" and (bool(self.bar) or not self._bar_closes_later())
        if self.integrating and token.text == "d" and self.peek(1).kind in ("letter", "sign"):
            return self.peek(1).text not in ENDS and self.peek(1).text not in ("^", "_")
        return token.text in ENDS or token.kind in ("end", "text")

    def _bar_closes_later(self) -> bool:
        """Tell the bar that opens |x| from the one in p(y | x)."""
        depth = bars = 0
        for token in islice(self.tokens, self.position, None):
            depth += (token.text in CLOSERS) - (token.text in CLOSING)
            if depth < 0:
                break
            bars += depth == 0 and token.text == self.next.text
        is_one_double_bar = bars == 2 and self.peek(1).text == self.next.text
        return bars % 2 == 0 and not is_one_double_bar and self.next.side != "right"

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
        """Parse a subscript and a superscript, in either order. One that is absent is `EMPTY`."""
        found = {"_": EMPTY, "^": EMPTY}
        while found.get(self.next.text) is EMPTY:
            script = self.take().text
            found[script] = self._script()
        return found["_"], found["^"]

    def _script(self) -> Syntax:
        if self.next.text == "-" and self.peek(1).kind == "number" and self.peek(1).start == self.next.end:
            return self.since(self.take(), node("negative", self.primary()))  # as typed in A^-1
        if self.next.text == "(" and self.peek(1).kind == "number" and self.peek(2).text == ")":
            return self.primary().parts[0]  # x^(2) is typed for a power, and x^{(2)} for a label
        if self.next.text in ("*", "+", "-", r"\perp"):
            return self.sign()
        if count := self._braced_signs():
            _, signs, _ = self.take(), [self.sign() for _ in range(count)], self.take()
            return one("product", signs)
        return self.primary() if self.next.kind == "number" and "." not in self.next.text else self.argument()

    def _braced_signs(self) -> int:
        """Return the number of signs in a script such as ^{*}, ^{''}, _{++} or _{>0}, or 0 for any other."""
        if self.next.text != "{" or (first := self.peek(1).text) not in ("*", "+", "-", "'", ">", ">=", r"\perp"):
            return 0
        if self.peek(2).text == "}":
            return 1
        return 2 if self.peek(2).text in (first, "0") and self.peek(3).text == "}" else 0

    def argument(self) -> Syntax:
        """Parse a command's argument: a group, or one character."""
        token = self.next
        if token.kind == "number" and "." in token.text:
            raise token.error(f"{token.text} needs braces here")
        if token.kind == "number" and len(token.text) > 1:
            self.next = self.tokens[self.position] = token._replace(text=token.text[1:], start=token.start + 1)
            return Syntax("number", token.text[0], span=(token.start, token.start + 1))
        syntax = self.primary(alone=True)
        return syntax.parts[0] if syntax.is_bracket("") and len(syntax.parts) == 1 else syntax

    def primary(self, alone: bool = False) -> Syntax:
        start = self.next
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise start.error(f"brackets nest deeper than the limit of {MAX_DEPTH}")
        syntax = self.since(start, self.atom(alone))
        self.depth -= 1
        return syntax


def unexpected(token: Token) -> NotationError:
    if not token.text:
        return token.error("the formula ends too early")
    if token.text in CLOSING:
        return token.error(f"{token.text} closes nothing, or comes too early")
    is_unknown = token.text[0] == "\\" and token.text not in ENDS and token.text not in TIMES
    return token.error(f"unknown command {token.text}" if is_unknown else f'unexpected "{token.text}"')

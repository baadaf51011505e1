"""The parse tree: a formula as written, before any name has a meaning or a shape."""

import keyword
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal

from derive.errors import NotationError
from derive.formula.nodes import Formula, Look

Span = tuple[int, int]
BOLD = ("mathbf", "boldsymbol", "vec")
INDEX_LETTERS = frozenset("ijklmnt")
_NO_LOOK = Look("")

# The kinds of node, each with what its `text` and its `parts` hold.
Kind = Literal[
    "empty",  # a missing script, limit, operand or cell
    "number",  # text: the digits
    "sign",  # text: a lone sign such as \cdot, \top or ...
    "name",  # text: the Python name, without indices; parts: the indices. `look` holds the decoration
    "word",  # text: a known operator such as log or tr; parts: its subscript, if any
    "bracket",  # text: the opening bracket, or "" for braces; parts: the items, and any separators but commas
    "sum",  # parts: the terms
    "product",  # parts: the factors, and the signs between them
    "negative",  # parts: the operand
    "either sign",  # parts: what follows ±
    "factorial",  # parts: the operand
    "prime",  # text: the number of primes; parts: the operand
    "power",  # parts: the base and the exponent
    "index",  # parts: the base, then the indices
    "fraction",  # parts: the numerator and the denominator
    "root",  # parts: the radicand, then any degree
    "binomial",  # text: not empty if it may be a column; parts: the top and the bottom
    "relation",  # text: the relation, "and" or "or"; parts: the sides
    "matrix",  # text: the environment, or "cases"; parts: the rows
    "row",  # parts: the cells; in cases, a value and its condition
    "big",  # text: sum, prod, int, lim, max, ...; parts: lower limit, upper limit, body and, for int, the variable
    "derivative",  # parts: the operand, or `EMPTY` if it follows; then one variable for each differentiation
    "nabla",  # parts: the variable, if any
    "call",  # parts: a function and its bracket, once it is settled that they are not a product
    "range",  # parts: the ends of 1 : n; as a qualifier, an index and its ends
    "for",  # parts: a relation or a value; then its qualifiers: index letters, their ranges, and conditions
    "quality",  # text: "symmetric", "integer", ...; parts: the subject
    "role",  # parts: a word and a name, for the part that the name plays in a probability distribution
    "error",  # text: why a side cannot be parsed; parts: an empty node at the place
    "value",  # `value` holds a formula that has been read already
]


@dataclass(frozen=True)
class Syntax:
    """One node of the parse tree. `span` is its place in the source; equality ignores `span` and `look`."""

    kind: Kind
    text: str = ""
    parts: tuple["Syntax", ...] = ()
    span: Span = field(default=(0, 0), compare=False)
    look: Look = field(default=_NO_LOOK, compare=False)
    value: Formula | None = None

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.kind, self.text, self.parts, self.value))

    @cached_property
    def nodes(self) -> tuple["Syntax", ...]:
        """This node and all below it, in reading order."""
        return (self, *(node for part in self.parts for node in part.nodes))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(node.text for node in self.find("name"))

    @cached_property
    def label(self) -> "Syntax":
        """This name with its raised index, or else its subscripts, folded into the name: b_1, W^{(1)}, S_{xy}."""
        look, indices = self.look, self.parts
        if look.raised:
            return name(replace(look, sup=f"({spelled(indices[0])})", raised=False), self.span, indices[1:])
        label = "".join(spelled(index) + " " * index.look.letter.startswith("\\") for index in indices).strip()
        return name(replace(look, sub=look.sub + label), self.span)

    @property
    def is_letter(self) -> bool:
        """Whether this is a name without indices."""
        return self.kind == "name" and not self.parts

    @property
    def bold(self) -> bool:
        return self.look.font in BOLD

    def find(self, *kinds: Kind) -> list["Syntax"]:
        """Return the nodes of these kinds in this tree, in reading order."""
        return [each for each in self.nodes if each.kind in kinds]

    def is_sign(self, *texts: str) -> bool:
        return self.kind == "sign" and self.text in texts

    def is_bracket(self, *texts: str) -> bool:
        return self.kind == "bracket" and self.text in texts

    def at(self, span: Span) -> "Syntax":
        return self if span == self.span else Syntax(self.kind, self.text, self.parts, span, self.look, self.value)

    def holding(self, *parts: "Syntax") -> "Syntax":
        look = replace(self.look, raised=False) if self.look.raised and not parts else self.look
        return Syntax(self.kind, self.text, parts, self.span, look, self.value)

    def __getstate__(self) -> dict[str, object]:
        """Leave out what is cached: hashes differ between processes."""
        return {key: self.__dict__[key] for key in self.__dataclass_fields__}

    def error(self, reason: str) -> NotationError:
        return NotationError(reason, self.span)


EMPTY = Syntax("empty")
ZERO, ONE, TWO = (Syntax("number", digit) for digit in "012")
POSTFIX = ("power", "index", "prime", "factorial")


def node(kind: Kind, *parts: Syntax, text: str = "") -> Syntax:
    """Return a node whose span covers its parts."""
    spans = [part.span for part in parts if part.span != (0, 0)] or [(0, 0)]
    return Syntax(kind, text, parts, (min(start for start, _ in spans), max(end for _, end in spans)))


def one(kind: Kind, parts: Sequence[Syntax]) -> Syntax:
    """Return the sum or product of the parts, or the only part itself."""
    return parts[0] if len(parts) == 1 else node(kind, *parts)


def factors(syntax: Syntax) -> tuple[Syntax, ...]:
    return syntax.parts if syntax.kind == "product" else (syntax,)


def terms(syntax: Syntax) -> tuple[Syntax, ...]:
    return syntax.parts if syntax.kind == "sum" else (syntax,)


def listed_in(group: Syntax) -> tuple[Syntax, ...]:
    """Return the comma-separated items of a script or an argument."""
    return group.parts if group.is_bracket("") else (group,)


def unsigned(term: Syntax) -> Syntax:
    return term.parts[0] if term.kind == "negative" else term


def name(look: Look, span: Span = (0, 0), indices: tuple[Syntax, ...] = ()) -> Syntax:
    return Syntax("name", _in_python(look), indices, span, look)


@lru_cache(maxsize=4096)
def _in_python(look: Look) -> str:
    """Return the Python identifier of a name: \\hat{y} is y_hat, \\lambda is lambda_ and W^{(1)} is W_1."""
    letter = re.sub(r"\\mathrm|^\\var(?=[a-z])", "", look.letter)
    letter = re.sub(r"\\math(cal|bb|frak)\{(.*)\}", r"\2 \1", letter)
    marks = " ".join([letter, look.accent, look.sub, look.sup]).replace(r"\mathrm", "")
    for sign, word in {"*": "star", "'": "prime", "+": "plus", "-": "minus", "<": "below", ">": "above"}.items():
        marks = marks.replace(sign, f" {word} ")
    python = "_".join(re.findall(r"[^\W_]+", marks))
    return python + "_" * keyword.iskeyword(python)


def spelled(syntax: Syntax) -> str:
    """Return LaTeX for a small piece of syntax, such as a subscript that turns out to be part of a name."""
    inner = [spelled(part) for part in syntax.parts]
    match syntax.kind:
        case "name":
            look = syntax.look
            below = look.sub + " ".join(inner)
            letter = rf"\{look.accent}{{{look.letter}}}" if look.accent else look.letter
            return letter + f"_{{{below}}}" * bool(below) + f"^{{{look.sup}}}" * bool(look.sup)
        case "word":
            return rf"\mathrm{{{syntax.text}}}"
        case "sum":
            return "+".join(inner).replace("+-", "-")
        case "relation" | "range":
            return syntax.text.join(f" {side} " for side in inner).strip()
        case "negative":
            return "-" + inner[0]
        case "power":
            return f"{inner[0]}^{{{inner[1]}}}"
        case "bracket":
            return f"({','.join(inner)})"
    return " ".join([syntax.text, *inner]).strip()


def bare(syntax: Syntax) -> Syntax:
    """Strip the round brackets and braces around an expression."""
    while syntax.is_bracket("", "(") and len(syntax.parts) == 1:
        syntax = syntax.parts[0]
    return syntax


def core(syntax: Syntax) -> Syntax:
    """Strip the postfix operators: return the base that the powers, primes and indices are attached to."""
    return core(syntax.parts[0]) if syntax.kind in POSTFIX else syntax


def with_core(syntax: Syntax, inner: Syntax) -> Syntax:
    """Replace the base under the powers, primes and indices with `inner`."""
    if syntax.kind in POSTFIX:
        return syntax.holding(with_core(syntax.parts[0], inner), *syntax.parts[1:])
    return inner


def binds(big: Syntax) -> list[str]:
    """Return the letters that a sum, limit or integral may bind."""
    return _bound_by(big.parts[3] if big.text == "int" else big.parts[0])


def _bound_by(lower: Syntax) -> list[str]:
    if lower.kind == "bracket":
        return [letter for item in lower.parts for letter in _bound_by(item)]
    if lower.kind in ("relation", "range"):
        sides = [side for side in lower.parts if side.kind != "number"]
        return _bound_by(sides[0]) if sides else []
    return [part.text for part in map(primed, factors(lower)) if part.is_letter]


def unbound(syntax: Syntax) -> Iterator[Syntax]:
    """Yield the free names: those that no sum, limit or integral in the tree binds."""
    hidden = binds(syntax) if syntax.kind == "big" else []
    if syntax.kind == "name":
        yield syntax
    for part in syntax.parts:
        yield from (found for found in unbound(part) if found.text not in hidden)


def subscripts(syntax: Syntax) -> set[str]:
    """Return the letters that occur in an index."""
    indices = [index for each in syntax.nodes for index in _indices(each)]
    return {each.text for index in indices for each in index.nodes if each.is_letter}


def _indices(syntax: Syntax) -> tuple[Syntax, ...]:
    return {"name": syntax.parts, "index": syntax.parts[1:]}.get(syntax.kind, ())


def size_names(size: Syntax) -> set[str]:
    """Return the names that a size is made of: n_x, and not n or x."""
    if size.kind == "name":
        return {spellings(size)[-1]}
    return {text for part in size.parts for text in size_names(part)}


def rewritten(syntax: Syntax, change: Callable[[Syntax], Syntax | None]) -> Syntax:
    """Rewrite top-down: replace each outermost node for which `change` returns a replacement."""
    if changed := change(syntax):
        return changed
    return syntax.holding(*(rewritten(part, change) for part in syntax.parts)) if syntax.parts else syntax


def primed(syntax: Syntax) -> Syntax:
    """Fold the primes on a name into the name, as in j'. Anything else is returned unchanged."""
    if syntax.kind != "prime" or (base := syntax.parts[0]).kind != "name":
        return syntax
    return name(replace(base.look, sup=base.look.sup + r"\prime" * int(syntax.text)), syntax.span, base.parts)


def last_factor(term: Syntax) -> Syntax:
    return last_factor(term.parts[-1]) if term.kind in ("negative", "product") else term


def with_last_factor(term: Syntax, last: Syntax) -> Syntax:
    is_compound = term.kind in ("negative", "product")
    return term.holding(*term.parts[:-1], with_last_factor(term.parts[-1], last)) if is_compound else last


def spellings(name: Syntax) -> tuple[str, ...]:
    """Return the Python names that a name may stand for: x_1 is an entry of x, or the symbol x_1."""
    return (name.text, name.label.text) if name.parts else (name.text,)


def all_spellings(syntax: Syntax) -> set[str]:
    """Return the `spellings` of every name in the tree."""
    return {text for each in syntax.find("name") for text in spellings(each)}

"""Build the syntax of names with their accents, fonts and scripts, and of brackets. None of it needs a context."""

import re
import unicodedata
from dataclasses import replace

from derive.formula.nodes import Look
from derive.latex.parsing.tokens import Token
from derive.latex.parsing.vocabulary import ACCENTS
from derive.latex.syntax import (
    BOLD,
    EMPTY,
    TWO,
    Syntax,
    bare,
    factors,
    listed_in,
    name,
    node,
    one,
    primed,
    rewritten,
    spelled,
    terms,
    unsigned,
)

_PHRASE = re.compile(r"[^\W\d_][\w.'’-]*(?: +[\w.'’-]+)*")


def worded(token: Token) -> Syntax:
    """Return a word, or a quantity described in words, as one name."""
    if not _PHRASE.fullmatch(token.text):
        raise token.error("words stand where a formula should")
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", token.text)))
    return name(Look(rf"\mathrm{{{letters}}}"))


def decorated(syntax: Syntax, mark: str) -> Syntax:
    """Put an accent or a font on a name, however they nest. A font reaches every name in a group."""
    look, is_accent = syntax.look, "\\" + mark in ACCENTS
    if syntax.kind == "name":
        if is_accent:
            look = replace(look, accent=mark + look.accent)
        elif mark in BOLD or mark == "underline":
            look = replace(look, font=mark if mark in BOLD else "mathbf")
        else:
            look = replace(look, letter=rf"\{mark}{{{look.letter}}}")
        return name(look, syntax.span, syntax.parts)
    if syntax.kind == "number" and not is_accent:
        return replace(syntax, look=Look("", font="mathbf" if mark in BOLD else mark))
    if syntax.kind == "power" and is_accent:  # it goes on the base, and the look records that it covered the power
        syntax = replace(syntax, look=replace(look, accent=mark))
    if syntax.kind in ("power", "prime", "index"):
        return syntax.holding(decorated(syntax.parts[0], mark), *syntax.parts[1:])
    if is_accent and syntax.kind == "product" and _is_abbreviation(syntax.parts):
        return decorated(name(Look(rf"\mathrm{{{''.join(part.text for part in syntax.parts)}}}"), syntax.span), mark)
    if is_accent:
        raise syntax.error(rf"\{mark} over more than one symbol has no fixed meaning")
    return syntax.holding(*(part if part.kind == "number" else decorated(part, mark) for part in syntax.parts))


def _is_abbreviation(letters: tuple[Syntax, ...]) -> bool:
    """Return whether the letters are typed with no space between, so that under one accent they are one name."""
    are_letters = all(each.is_letter and each.look == Look(each.text) for each in letters)
    return are_letters and letters[-1].span[1] - letters[0].span[0] == len(letters)


def prefixed(prefix: str, syntax: Syntax) -> Syntax:
    """Return the name with a prefix as one symbol, such as Δx or #errors."""
    if syntax.kind != "name":
        raise syntax.error("a symbol is expected here")
    return name(replace(syntax.look, letter=f"{prefix} {syntax.look.letter}"), syntax.span, syntax.parts)


def scripted(base: Syntax, primes: int, below: Syntax, above: Syntax) -> Syntax:
    """Attach primes, then indices, then the exponent."""
    if above.kind == "product" and _is_label_then_power(*above.parts):  # x^{(i)T}
        return node("power", scripted(base, primes, below, above.parts[0]), above.parts[1])
    if above is not EMPTY and all(mark.is_sign(r"\prime", "'") for mark in factors(above)):
        primes, above = primes + len(factors(above)), EMPTY
    if base.kind == "name":
        if above.is_sign("*", r"\perp") or (_is_word(above) and not base.look.sup):
            base, above = name(replace(base.look, sup=spelled(above)), base.span, base.parts), EMPTY
        elif _is_raised_index(above) and not base.look.raised:
            look = replace(base.look, raised=True)
            base, above = replace(base, parts=(above.parts[0], *base.parts), look=look), EMPTY
    if below is not EMPTY:
        base = _subscripted(base, below)
    if primes:
        base = node("prime", base, text=str(primes))
    return base if above is EMPTY else node("power", base, above)


def _is_label_then_power(label: Syntax, power: Syntax, *more: Syntax) -> bool:
    is_index = _is_raised_index(label) and len(label.nodes) == 2
    is_transpose = power.text in ("T", r"\top") and not power.parts
    is_label = is_index or label.is_sign("*")
    return not more and (power.is_sign(r"\top") or (is_label and (is_transpose or power == TWO)))


def _is_word(syntax: Syntax) -> bool:
    word = bare(syntax)
    if word.kind == "product" and all(part.is_letter for part in word.parts):
        return "".join(part.text for part in word.parts) in ("new", "old")
    return not word.parts and (word.kind == "word" or word.look.letter.startswith(r"\mathrm"))


def _is_raised_index(syntax: Syntax) -> bool:
    """Return whether a superscript looks like an index: the (j) of x^{(j)}, or the [l + 1] of W^{[l + 1]}."""
    if not syntax.is_bracket("(", "[") or len(syntax.parts) != 1:
        return False
    first, *shifts = terms(syntax.parts[0])
    if first.is_letter:
        return all(unsigned(shift).text.isdigit() for shift in shifts)
    return first.text.isdigit() and not shifts


def _subscripted(base: Syntax, below: Syntax) -> Syntax:
    if base.kind in ("word", "nabla") or base.is_sign(r"\partial"):
        return base.holding(below)
    if base.kind == "prime" and base.parts[0].kind == "name":
        return base.holding(_subscripted(base.parts[0], below))
    below = rewritten(below, _primed_index)
    items = listed_in(below)
    if not items:
        return base
    if base.kind == "name" and _is_word(items[0]):
        look = replace(base.look, sub=base.look.sub + spelled(items[0]))
        base, items = name(look, base.span, base.parts), items[1:]
    elif len(items) == 1 and _are_side_by_side(factors(below)):
        items = factors(below)
    if base.kind == "name" and (len(base.parts) <= base.look.raised or base.look.sub or not items):
        return base.holding(*base.parts, *items)
    return node("index", base, *items)


def _primed_index(syntax: Syntax) -> Syntax | None:
    """Fold a prime into a small letter, since in a subscript j′ is another index than j."""
    return primed(syntax) if syntax.kind == "prime" and syntax.parts[0].text.islower() else None


def _are_side_by_side(indices: tuple[Syntax, ...]) -> bool:
    """Return whether the factors of a subscript are separate indices, as in x_{ij} and x_{i·} but not x_{i·j}."""
    if len(indices) == 2 and any(index.is_sign(r"\cdot", "*") for index in indices):
        return True
    return all(index.kind in ("name", "number") for index in indices)


def bracket(opener: str, items: list[Syntax]) -> Syntax:
    """Build a bracket node. Braces that group nothing are dropped, and so are brackets around a matrix."""
    match opener, items:
        case "{", [item] if item.kind not in ("sum", "product", "negative", "big"):
            return item
        case "(", [Syntax("matrix", "array", (Syntax(parts=(top,)), Syntax(parts=(bottom,))))]:
            return node("binomial", top, bottom, text="or column")
        case "(" | "[" | r"\{", [Syntax("matrix") as matrix]:
            return matrix
        case r"\langle", [left, Syntax("sign", "|"), right]:
            return braket([left, right])
    return node("bracket", *items, text="" if opener == "{" else opener)


def ket(label: Syntax) -> Syntax:
    """Build Dirac's |x⟩, which is the vector x."""
    return node("bracket", decorated(label, "mathbf") if label.kind == "name" else label, text="ket")


def bra(label: Syntax) -> Syntax:
    return node("power", ket(label), Syntax("sign", r"\top"))


def braket(items: list[Syntax]) -> Syntax:
    """Build ⟨x|y⟩ or ⟨x|A|y⟩ as a matrix product."""
    return node("bracket", node("product", bra(items[0]), *items[1:-1], ket(items[-1])), text="(")


def dots_apart(term: Syntax) -> list[Syntax]:
    """Split off the dots at either end of a term, where the author left out the plus or the comma."""
    first, *rest = factors(term)
    if rest and rest[-1].is_sign("..."):
        return [one("product", [first, *rest[:-1]]), rest[-1]]
    return [first, one("product", rest)] if rest and first.is_sign("...") else [term]

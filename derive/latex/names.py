"""What a name stands for: a bound index, a definition, a constant or an array, and which subscripts are indices."""

from collections.abc import Sequence
from dataclasses import replace

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import unfold
from derive.latex import algebra, arrays
from derive.latex.context import Definition
from derive.latex.dependence import implied_arguments
from derive.latex.ellipsis import digits_apart
from derive.latex.reader import FAULT, Reader
from derive.latex.syntax import Syntax, labelled, name, node, primed, subscripts

Indices = Sequence[Formula | None]


def read_name(r: Reader, syntax: Syntax) -> Formula:
    if syntax.look.raised and _is_power(r, syntax):
        base = replace(syntax, parts=syntax.parts[1:], look=replace(syntax.look, raised=False))
        return r.value(node("power", base, syntax.parts[0]))
    syntax = resolved(r, syntax)
    text = syntax.text
    if text in r.bound:
        return algebra.index(r, syntax, r.bound[text], indices_of(r, syntax.parts))
    if definition := r.definition(text):
        if definition.parameters is not None:
            return _at_own_parameters(r, syntax, definition)
        return _defined(r, syntax, definition, indices_of(r, syntax.parts))
    if arguments := implied_arguments(r, syntax, lambda variable: resolved(r, variable).holding()):
        whole = replace(r, opened=(*r.opened, text)).value(_called(syntax, arguments))
        return n.Named(text, whole, syntax.look) if not syntax.parts else _entry_of_named(syntax, whole)
    return _constant(r, syntax) or _array(r, syntax, indices_of(r, syntax.parts))


def _is_power(r: Reader, syntax: Syntax) -> bool:
    """x^{(n-1)} is a power, unless x is a family."""
    text, script = syntax.text, syntax.parts[0]
    if script.kind == "number" or r.knows(labelled(syntax).text):
        return False
    is_likely = script.kind == "sum" and (text in r.survey.whole or text == "e") and text not in r.survey.indexed
    return r.choose((text, "raised is a power"), {is_likely: 0, not is_likely: 2.5}, text)


def resolved(r: Reader, syntax: Syntax) -> Syntax:
    """The name with each script that is a label folded into it, and a_{12} as two indices if that is meant."""
    while syntax.parts and _is_label(r, syntax):
        syntax = labelled(syntax)
    split = digits_apart(syntax.parts)
    if split != syntax.parts:
        is_vector = (
            any(each.firm and len(each.axes) == 1 for each in r.run.context.declarations.get(syntax.text, ()))
            or r.survey.indexed.get(syntax.text) == 1
        )
        if r.choose((syntax.text, "digits"), {True: 2 * is_vector, False: 1}, syntax.text):
            return syntax.holding(*split)
    return syntax


def _is_label(r: Reader, syntax: Syntax) -> bool:
    text, survey = syntax.text, r.survey
    scripts = [primed(script) for script in (syntax.parts[:1] if syntax.look.raised else syntax.parts)]
    letters = {letter for script in scripts for letter in (script.names if script.kind != "name" else {script.text})}
    if any(script.is_sign(":") or script.names & r.bound.keys() & survey.running for script in scripts):
        return False
    if r.knows(labelled(syntax).text):
        return True
    definition = r.definition(text)
    is_array = text in survey.indexed or any(arrays.known_ranks(r, text)) or text in r.bound
    is_array |= bool(definition and definition.head.parts) or 2 in arrays.known_ranks(r, text.capitalize())
    if letters:
        is_index = letters <= survey.running | survey.sizes or any(script.parts for script in scripts)
        is_index |= (
            is_array
            and len(letters) <= 2
            and all(len(letter) == 1 and letter.islower() and letter not in survey.bold for letter in letters)
        )
        return r.choose((text, "letter is a label"), {not is_index: 0, is_index: 1.5}, text)
    is_apart = text in survey.whole or (text in survey.indexed and (not r.run.strict or survey.has_open_sum))
    is_offset = scripts[0].text == "0" and is_apart and not survey.counts_from_zero
    is_other = syntax.bold and text not in survey.indexed and len(digits_apart(syntax.parts)) == 1
    is_index = (
        (is_array or text in survey.bold or (text in r.run.parameters and text not in survey.whole))
        and not is_offset
        and not is_other
    )
    is_index &= not syntax.look.raised or survey.indexed.get(text, 0) >= len(syntax.parts)
    return r.choose((text, "number is a label", is_offset), {not is_index: 0, is_index: 1.5}, text)


def indices_of(r: Reader, scripts: Sequence[Syntax]) -> list[Formula | None]:
    plain = replace(r, reach=()) if r.reach else r
    return [None if script.is_sign(":", r"\cdot", "*") else _position(plain, script) for script in scripts]


def _position(r: Reader, script: Syntax) -> Formula:
    if script.is_letter and script.text not in r.bound and not r.definition(script.text):
        return arrays.symbol(r, script, 0)
    return r.scalar(script)


def _at_own_parameters(r: Reader, syntax: Syntax, definition: Definition) -> Formula:
    """E, where E(w) is defined, stands for E(w)."""
    parameters = definition.parameters or ()
    value = r.value(_called(syntax, parameters))
    if isinstance(value, n.Apply) and not r.run.strict:
        return n.Named(syntax.text, unfold(value), syntax.look)
    return value


def _called(function: Syntax, arguments: Sequence[Syntax]) -> Syntax:
    return Syntax("call", "", (function, Syntax("bracket", "(", tuple(arguments), function.span)), function.span)


def _entry_of_named(syntax: Syntax, entry: Formula) -> Formula:
    if not isinstance(entry, n.Entry):
        return entry
    return n.Entry(n.Named(syntax.text, entry.base, syntax.look), entry.indices)


def _constant(r: Reader, syntax: Syntax) -> Formula | None:
    """π, e, the identity and Kronecker's δ, unless the author uses the letter otherwise."""
    text = syntax.text
    if text == "delta" and len(syntax.parts) == 2 and not r.definition(text) and text not in r.run.declared:
        if r.choose("Kronecker", {True: 0, False: 1}, text):
            return n.Delta(*(_position(r, script) for script in syntax.parts))
    elif text in ("pi", "e") and not (r.knows(text) or syntax.bold or text in r.survey.indexed):
        if text not in r.survey.variables and r.choose((text, "constant"), {True: 0, False: 1}, text):
            return n.Constant("pi" if text == "pi" else "e")
    elif (syntax.look.letter, syntax.look.accent) in (("I", ""), (r"\mathbb{I}", "")) and not r.knows(text):
        size = syntax.look.sub or "".join(script.text for script in syntax.parts)
        if r.choose((text, "identity"), {True: 0, False: 1}, text):
            axis = r.run.sizes.unknown()
            if len(syntax.parts) == 2:
                return n.Delta(*(_position(r, script) for script in syntax.parts))
            if size.isalnum() and len(size) < 4:
                r.equate([axis], [n.upto(int(size) if size.isdigit() else r.scalar(name(n.Look(size))))])
            return n.Identity(axis)
    return None


def _defined(r: Reader, syntax: Syntax, definition: Definition, indices: Indices) -> Formula:
    """A use of e = ... or e_j = ..."""
    letters = [letter.text for letter in definition.head.parts]
    if r.reach and (not letters or len(indices) < len(letters)):
        if not letters:
            inside = replace(r.inside(definition, {}), reach=r.reach, ranges=r.ranges)
            return algebra.index(r, syntax, inside.value(definition.body), [i for i in indices if i not in r.reach])
        indices = [*r.reach, *indices]
    if letters and len(indices) >= len(letters) and not _ranges_plainly(definition):
        bound = {letter: position for letter, position in zip(letters, indices, strict=False) if position is not None}
        return algebra.index(r, syntax, r.inside(definition, bound).value(definition.body), indices[len(letters) :])
    if indices and all(indices) and not letters and not r.run.strict and reaches_inside(r, definition.body):
        inside = replace(r.inside(definition, {}), reach=tuple(filter(None, indices)), ranges=r.ranges)
        return inside.value(definition.body)
    return algebra.index(r, syntax, named(r, definition), indices)


def reaches_inside(r: Reader, bracket: Syntax) -> bool:
    """Whether the j of (d - w · x)_j goes to the symbols inside, rather than picking an entry of the result."""
    has_numbers = any(each.is_sign(r"\cdot") or (each.kind == "name" and each.parts) for each in bracket.nodes)
    has_arrays = any(
        each.kind == "word" or (each.text[:1].isupper() and each.text not in r.survey.sizes) for each in bracket.nodes
    )
    if bracket.is_bracket("") and has_numbers:
        return True
    has_arrays |= bracket.is_bracket("(", "[") and bracket.parts[0].kind == "name"
    is_summand = r.run.strict and not r.ranges.keys().isdisjoint(subscripts(bracket))
    is_likely = has_numbers and not has_arrays and not is_summand
    return r.choose(
        ("indices reach inside", is_likely), {True: 0.2, False: 0.3} if is_likely else {False: 0, True: 1.5}
    )


def _ranges_plainly(definition: Definition) -> bool:
    """Whether each index of the head indexes something in the body, unshifted, so that it has a range."""
    letters = {letter.text for letter in definition.head.parts}
    scripts = [script for each in definition.body.nodes if each.kind == "name" for script in each.parts]
    shifted = {letter for script in scripts if script.kind != "name" for letter in script.names}
    return letters <= subscripts(definition.body) - shifted


def named(r: Reader, definition: Definition) -> n.Named:
    """The whole array that a definition defines."""
    if definition not in r.run.meanings:
        head, inside, binders = definition.head, r.inside(definition, {}), []
        for letter in head.parts:
            inside, symbol = inside.binding(letter, axis := r.run.sizes.unknown())
            binders.append((symbol, axis))
        body = inside.value(definition.body)
        if head.bold and not body.shape and len(head.parts) < 2:
            r.penalise(1.4, definition.body, body)
        for symbol, axis in reversed(binders):
            body = n.Array(body, symbol, axis)
        for declaration in r.run.context.declarations.get(head.text, ()):
            fits = len(declaration.axes) == len(body.shape)
            if declaration.firm and not (fits and r.equate(arrays.declared_axes(r, declaration), body.shape)):
                r.penalise(FAULT / 2, definition.body, body)
        r.run.meanings[definition] = n.Named(head.text, body, head.look)
    return r.run.meanings[definition]  # type: ignore[no-any-return]


def _array(r: Reader, syntax: Syntax, indices: Indices) -> Formula:
    """A free symbol. An index on an enclosing bracket gives it one more axis, unless it is a parameter."""
    text, survey = syntax.text, r.survey
    is_fixed = text in survey.variables or text in r.run.parameters or text in survey.sizes or text in survey.running
    reach = [] if is_fixed else [position for position in r.reach if position not in indices]
    rank = len(reach) + len(indices) + arrays.item_rank(r, syntax)
    if reach and rank - len(reach) > 1:
        r.penalise(4, syntax)
    if twin := _twin(r, syntax, rank, indices):
        return twin
    return algebra.index(r, syntax, arrays.symbol(r, syntax, rank, is_family=bool(reach)), [*reach, *indices])


def _twin(r: Reader, syntax: Syntax, rank: int, indices: Indices) -> Formula | None:
    """a_{ij} is an entry of the matrix A, x_j a row or a column of X, and P the whole of p_{jk} = ..."""
    text, look = syntax.text, syntax.look
    other = text[0].swapcase() + text[1:]
    if other in r.opened or {text, other} & r.survey.sizes or other in r.run.context.functions or r.reach:
        return None
    if text[0].isupper():
        definition = r.definition(other) if rank == 2 or not indices else None
        whole = named(r, definition) if definition and definition.head.parts and not definition.parameters else None
        return algebra.index(r, syntax, whole, indices) if whole and len(whole.shape) == 2 else None
    if rank != 2 or not indices or not (other in r.survey.mentions or r.knows(other)):
        return None
    options = {"rows": 0.0, "columns": 0.4, "unrelated": 0.8} if len(indices) == 1 else {"rows": 0.0, "unrelated": 0.8}
    if (meant := r.choose((text, "of", other, len(indices)), options, text)) == "unrelated":
        return None
    if (definition := r.definition(other)) and definition.parameters is not None:
        return None
    capital = replace(look, letter=look.letter.title(), raised=False, font="")
    matrix = replace(r, opened=(*r.opened, text)).value(name(capital, syntax.span))
    if other in r.run.parameters and len(matrix.shape) != 2:
        r.penalise(3, syntax, matrix)
    positions = [None, *indices] if meant == "columns" else indices
    return algebra.index(r, syntax, matrix, positions) if len(matrix.shape) == 2 else None

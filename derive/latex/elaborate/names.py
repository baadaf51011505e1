"""Name resolution: a name is a bound index, a definition, a constant or an array, and a script an index or a label."""

from collections.abc import Sequence
from dataclasses import replace

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import unfold
from derive.latex.context import Definition
from derive.latex.elaborate import costs, symbols, typed
from derive.latex.elaborate.dependence import implied_arguments
from derive.latex.elaborate.reader import Reader
from derive.latex.ellipsis import digits_apart
from derive.latex.syntax import Syntax, name, node, primed, spelled, subscripts

Indices = Sequence[Formula | None]


def read_name(r: Reader, syntax: Syntax) -> Formula:
    if syntax.look.raised and _is_power(r, syntax):
        base = replace(syntax, parts=syntax.parts[1:], look=replace(syntax.look, raised=False))
        return r.value(node("power", base, syntax.parts[0]))
    syntax = resolved(r, syntax)
    text = syntax.text
    if text in r.bound:
        return typed.index(r, syntax, r.bound[text], indices_of(r, syntax.parts))
    if definition := r.definition(text):
        if definition.parameters is not None:
            return _at_own_parameters(r, syntax, definition)
        return _defined(r, syntax, definition, indices_of(r, syntax.parts))
    if arguments := implied_arguments(r, syntax, lambda variable: resolved(r, variable).holding()):
        whole = r.opening(text).value(_called(syntax, arguments))
        return n.Named(text, whole, syntax.look) if not syntax.parts else _entry_of_named(syntax, whole)
    return _constant(r, syntax) or _array(r, syntax, indices_of(r, syntax.parts))


def _is_power(r: Reader, syntax: Syntax) -> bool:
    """Decide whether the superscript of x^{(n-1)} is an exponent, rather than an index."""
    text, script = syntax.text, syntax.parts[0]
    if script.kind == "number" or r.knows(syntax.label.text):
        return False
    is_likely = script.kind == "sum" and (text in r.usage.whole or text == "e") and text not in r.usage.indexed
    return r.prefer((text, "raised is a power"), is_likely, costs.UNLIKELY_RAISED_SCRIPT, text)


def resolved(r: Reader, syntax: Syntax) -> Syntax:
    """Fold each script that is a label into the name, and split a_{12} into two indices if that is meant."""
    while syntax.parts and _is_label(r, syntax):
        syntax = syntax.label
    split = digits_apart(syntax.parts)
    if split != syntax.parts:
        is_declared = any(len(each.axes) == 1 for each in r.declarations(syntax.text))
        is_vector = is_declared or r.usage.indexed.get(syntax.text) == 1
        options = {True: costs.DIGITS_AS_TWO_INDICES_OF_VECTOR * is_vector, False: costs.DIGITS_AS_ONE_INDEX}
        if r.choose((syntax.text, "digits"), options, syntax.text):
            return syntax.holding(*split)
    return syntax


def _is_label(r: Reader, syntax: Syntax) -> bool:
    """Decide whether the next script is part of the name, as in b_1 or S_{xy}, rather than an index."""
    scripts = [primed(script) for script in (syntax.parts[:1] if syntax.look.raised else syntax.parts)]
    if any(script.is_sign(":") or script.names & r.bound.keys() & r.usage.running for script in scripts):
        return False
    if r.knows(syntax.label.text) or any(script.kind in ("relation", "range") for script in scripts):
        return True
    letters = {letter for script in scripts for letter in (script.names if script.kind != "name" else {script.text})}
    return _are_label_letters(r, syntax.text, scripts, letters) if letters else _is_label_number(r, syntax)


def _is_array(r: Reader, text: str) -> bool:
    definition = r.definition(text)
    if text in r.usage.indexed or text in r.bound or (definition and definition.head.parts):
        return True
    return any(symbols.known_ranks(r, text)) or 2 in symbols.known_ranks(r, text.capitalize())


def _are_label_letters(r: Reader, text: str, scripts: Sequence[Syntax], letters: set[str]) -> bool:
    usage = r.usage
    are_running = letters <= usage.running | usage.sizes or any(script.parts for script in scripts)
    are_small = len(letters) <= 2 and all(len(each) == 1 and each.islower() for each in letters)
    is_index = are_running or (are_small and letters.isdisjoint(usage.bold) and _is_array(r, text))
    return r.prefer((text, "letter is a label"), not is_index, costs.UNLIKELY_LETTER_SCRIPT, text)


def _is_label_number(r: Reader, syntax: Syntax) -> bool:
    """Decide whether a numeric script is a label, as in the intercept β_0 beside a vector β, or a bold x_1."""
    text, usage = syntax.text, r.usage
    is_apart = text in usage.whole or (text in usage.indexed and (not r.run.strict or usage.has_open_sum))
    is_intercept = syntax.parts[0].text == "0" and is_apart and not usage.counts_from_zero
    is_own_vector = syntax.bold and text not in usage.indexed and len(digits_apart(syntax.parts)) == 1
    is_layer = syntax.look.raised and usage.indexed.get(text, 0) < len(syntax.parts)
    has_entries = text in usage.bold or (text in r.run.parameters and text not in usage.whole) or _is_array(r, text)
    is_likely = not has_entries or is_intercept or is_own_vector or is_layer
    return r.prefer((text, "number is a label", is_intercept), is_likely, costs.UNLIKELY_NUMBER_SCRIPT, text)


def indices_of(r: Reader, scripts: Sequence[Syntax]) -> list[Formula | None]:
    return [None if script.is_sign(":", r"\cdot", "*") else _position(r.unreached, script) for script in scripts]


def _position(r: Reader, script: Syntax) -> Formula:
    if script.is_letter and script.text not in r.bound and not r.definition(script.text):
        return symbols.symbol(r, script, 0)
    return r.scalar(script)


def _at_own_parameters(r: Reader, syntax: Syntax, definition: Definition) -> Formula:
    """Read a function written without arguments at its own parameters: E stands for E(w)."""
    parameters = definition.parameters or ()
    if syntax.text in _implied_parameters(r, parameters):
        raise syntax.error(f"{spelled(syntax)} needs its arguments here, since its parameters lead back to it")
    value = r.value(_called(syntax, parameters))
    if isinstance(value, n.Apply) and not r.run.strict:
        return n.Named(syntax.text, unfold(value), syntax.look)
    return value


def _implied_parameters(r: Reader, parameters: Sequence[Syntax]) -> list[str]:
    """Return the names of the parameters and, for each that is a function itself, of its parameters in turn."""
    found = [parameter.text for parameter in parameters]
    for text in found:
        if definition := r.definition(text):
            found += [each.text for each in definition.parameters or () if each.text not in found]
    return found


def _called(function: Syntax, arguments: Sequence[Syntax]) -> Syntax:
    return Syntax("call", "", (function, Syntax("bracket", "(", tuple(arguments), function.span)), function.span)


def _entry_of_named(syntax: Syntax, entry: Formula) -> Formula:
    if not isinstance(entry, n.Entry):
        return entry
    return n.Entry(n.Named(syntax.text, entry.base, syntax.look), entry.indices)


def _is_plain_pi(syntax: Syntax) -> bool:
    return syntax.is_letter and syntax.text == "pi" and syntax.look.letter == r"\pi" and not syntax.bold


def after_a_number(r: Reader, syntax: Syntax) -> Syntax:
    """Resolve a factor after a number. The π of 2π is the constant beside weights π_k, and ambiguous beside a π."""
    if not _is_plain_pi(syntax):
        return syntax
    if "pi" in r.usage.indexed or any(symbols.known_ranks(r, "pi")):
        return Syntax("value", span=syntax.span, value=n.Constant("pi"))
    if "pi" in r.run.parameters or r.knows("pi"):
        r.ambiguous(r"this π may be 3.14... or your own; give yours another letter", syntax)
    return syntax


def _constant(r: Reader, syntax: Syntax) -> Formula | None:
    """Read π, e, the identity or Kronecker's δ. Return None if the author uses the letter otherwise."""
    text, usage = syntax.text, r.usage
    is_beside_weights = _is_plain_pi(syntax) and text in usage.indexed
    if is_beside_weights and r.prefer(("π beside π_k", syntax.span), False, costs.PI_AS_CONSTANT_BESIDE_WEIGHTS, text):
        return n.Constant("pi")
    if r.run.strict and text in r.run.parameters:
        return None
    if text == "delta" and len(syntax.parts) == 2 and text not in r.run.declared:
        is_datum = r.run.strict and (usage.has_distinct_pairs or bool(r.declarations(text)))
        is_delta = not is_datum and r.prefer("Kronecker", True, costs.KRONECKER_DELTA_AS_SYMBOL, text)
        return _delta(r, syntax) if is_delta else None
    if r.knows(text) or text in usage.averaged:
        return None
    if text in ("pi", "e") and not (syntax.bold or text in usage.indexed or text in usage.variables):
        is_constant = r.prefer((text, "constant"), True, costs.CONSTANT_AS_SYMBOL, text)
        return n.Constant("pi" if text == "pi" else "e") if is_constant else None
    if syntax.look.letter in ("I", r"\mathbb{I}") and not syntax.look.accent:
        return _identity(r, syntax)
    return None


def _delta(r: Reader, syntax: Syntax) -> Formula:
    return n.Delta(*(_position(r, script) for script in syntax.parts))


def _identity(r: Reader, syntax: Syntax) -> Formula | None:
    """Read I, I_n or the entry I_{ij}. Return None in a loss if I has running indices: it is data, such as a mask."""
    if r.run.strict and any(script.names & r.bound.keys() for script in syntax.parts):
        return None
    if not r.prefer((syntax.text, "identity"), True, costs.IDENTITY_AS_SYMBOL, syntax.text):
        return None
    if len(syntax.parts) == 2:
        return _delta(r, syntax)
    axis = r.run.sizes.unknown()
    size = syntax.look.sub or "".join(script.text for script in syntax.parts)
    if size.isalnum() and len(size) < 4:
        r.equate([axis], [n.upto(int(size) if size.isdigit() else r.scalar(name(n.Look(size))))])
    return n.Identity(axis)


def _defined(r: Reader, syntax: Syntax, definition: Definition, indices: Indices) -> Formula:
    """Read a use of a name that is defined whole, as e = ..., or by entries, as e_j = ..."""
    letters = [letter.text for letter in definition.head.parts]
    if r.reach and not letters:
        entry = _reached_body(r, definition, r.reach)
        return typed.index(r, syntax, entry, [index for index in indices if index not in r.reach])
    if len(indices) < len(letters):
        indices = [*r.reach, *indices]
    if letters and len(indices) >= len(letters) and not _ranges_plainly(definition):
        bound = {letter: position for letter, position in zip(letters, indices, strict=False) if position is not None}
        return typed.index(r, syntax, r.inside(definition, bound).value(definition.body), indices[len(letters) :])
    if indices and all(indices) and not letters and not r.run.strict and reaches_inside(r, definition.body):
        return _reached_body(r, definition, tuple(filter(None, indices)))
    return typed.index(r, syntax, named(r, definition), indices)


def _reached_body(r: Reader, definition: Definition, reach: tuple[Formula, ...]) -> Formula:
    return replace(r.inside(definition, {}), reach=reach, ranges=r.ranges).value(definition.body)


def reaches_inside(r: Reader, bracket: Syntax) -> bool:
    """Decide whether the j of (d - w · x)_j indexes the symbols inside, rather than the result."""
    has_numbers = any(each.is_sign(r"\cdot") or (each.kind == "name" and each.parts) for each in bracket.nodes)
    if bracket.is_bracket("") and has_numbers:
        return True
    is_summand = r.run.strict and not r.ranges.keys().isdisjoint(subscripts(bracket))
    is_likely = has_numbers and not is_summand and not _shows_arrays(r, bracket)
    options = costs.INDEX_REACHES_INTO_SCALARS if is_likely else costs.INDEX_REACHES_INTO_ARRAYS
    return r.choose(("indices reach inside", is_likely), options)


def _shows_arrays(r: Reader, bracket: Syntax) -> bool:
    if bracket.is_bracket("(", "[") and bracket.parts[0].kind == "name":
        return True
    capitals = {each.text for each in bracket.nodes if each.text[:1].isupper()}
    return not capitals <= r.usage.sizes or bool(bracket.find("word"))


def _ranges_plainly(definition: Definition) -> bool:
    """Return whether each index of the head is an unshifted subscript in the body, which gives it a range."""
    letters = {letter.text for letter in definition.head.parts}
    scripts = [script for each in definition.body.find("name") for script in each.parts]
    shifted = {letter for script in scripts if script.kind != "name" for letter in script.names}
    return letters <= subscripts(definition.body) - shifted


def named(r: Reader, definition: Definition) -> n.Named:
    """Return the whole array that a definition defines. It is read once in a run."""
    if isinstance(known := r.run.meanings.get(definition), n.Named):
        return known
    head, inside, binders = definition.head, r.inside(definition, {}), []
    for letter in head.parts:
        inside, symbol = inside.binding(letter, axis := r.run.sizes.unknown())
        binders.append((symbol, axis))
    body = inside.value(definition.body)
    if head.bold and not body.shape and len(head.parts) < 2:
        r.penalise(costs.BOLD_NAME_DEFINED_AS_SCALAR, definition.body, body)
    for symbol, axis in reversed(binders):
        body = n.Array(body, symbol, axis)
    for declaration in r.declarations(head.text):
        if len(declaration.axes) != len(body.shape) or not r.equate(symbols.declared_axes(r, declaration), body.shape):
            r.penalise(costs.DEFINITION_AGAINST_DECLARATION, definition.body, body)
    r.run.meanings[definition] = whole = n.Named(head.text, body, head.look)
    return whole


def _array(r: Reader, syntax: Syntax, indices: Indices) -> Formula:
    """Read a free symbol. An index on an enclosing bracket gives it one more axis, unless it is a parameter."""
    text, usage = syntax.text, r.usage
    is_fixed = text in usage.variables or text in r.run.parameters or text in usage.sizes or text in usage.running
    reach = [] if is_fixed else [position for position in r.reach if position not in indices]
    rank = len(reach) + len(indices) + symbols.item_rank(r, syntax)
    if reach and rank - len(reach) > 1:
        r.penalise(costs.MATRIX_INDEXED_FROM_OUTSIDE, syntax)
    if twin := _twin(r, syntax, rank, indices):
        return twin
    return typed.index(r, syntax, symbols.symbol(r, syntax, rank, is_family=bool(reach)), [*reach, *indices])


def _twin(r: Reader, syntax: Syntax, rank: int, indices: Indices) -> Formula | None:
    """Read a name through the same letter in the other case, or return None.

    a_{ij} is an entry of the matrix A, x_j is a row or a column of X, and P is the whole of p_{jk} = ...
    """
    text = syntax.text
    other = text[0].swapcase() + text[1:]
    is_size = text in r.usage.sizes or other in r.usage.sizes
    if is_size or r.reach or other in r.opened or other in r.run.context.functions:
        return None
    if text[0].isupper():
        return _whole_of_entries(r, syntax, other, indices) if rank == 2 or not indices else None
    is_known = other in r.usage.mentions or r.knows(other)
    return _part_of_matrix(r, syntax, other, indices) if rank == 2 and indices and is_known else None


def _whole_of_entries(r: Reader, syntax: Syntax, small: str, indices: Indices) -> Formula | None:
    definition = r.definition(small)
    if not definition or not definition.head.parts or definition.parameters:
        return None
    whole = named(r, definition)
    return typed.index(r, syntax, whole, indices) if len(whole.shape) == 2 else None


def _part_of_matrix(r: Reader, syntax: Syntax, capital: str, indices: Indices) -> Formula | None:
    text, definition = syntax.text, r.definition(capital)
    options = {part: cost for part, cost in costs.PART_OF_CAPITAL.items() if part != "columns" or len(indices) == 1}
    meant = r.choose((text, "of", capital, len(indices)), options, text)
    if meant == "unrelated" or (definition and definition.parameters is not None):
        return None
    look = replace(syntax.look, letter=syntax.look.letter.title(), raised=False, font="")
    matrix = r.opening(text).value(name(look, syntax.span))
    if len(matrix.shape) == 2:
        return typed.index(r, syntax, matrix, [None, *indices] if meant == "columns" else indices)
    if capital in r.run.parameters:
        r.penalise(costs.PARAMETER_APART_FROM_ITS_ROWS, syntax, matrix)
    return None

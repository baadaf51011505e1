"""Elaborate calls of the author's functions, whether defined or unknown."""

from dataclasses import replace

from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.shapes import length
from derive.formula.tree import free, walk
from derive.latex.context import Definition, bars_in, is_variance
from derive.latex.elaborate import costs, names, symbols, typed
from derive.latex.elaborate.dependence import varied_scripts
from derive.latex.elaborate.operators import SPELLINGS
from derive.latex.elaborate.reader import Reader, written_name
from derive.latex.ellipsis import has_dots
from derive.latex.syntax import Syntax, name, node, spelled

_FUNCTION_LETTERS = {"f", "g", "h", "F", "G", "H", "J", "L", "p", "q", "P", "sigma", "phi", "psi", "ell", "Phi"}


def is_function(r: Reader, head: Syntax, bracket: Syntax, decorated: bool) -> bool:
    """Decide whether a name before a bracket is applied to it, rather than multiplied by it."""
    text = names.resolved(r, head).text
    definition = r.definition(text)
    if (definition and definition.parameters) or text in r.run.context.functions:
        return bracket.text == "(" or (definition is not None and text not in r.usage.whole)
    if bracket.text != "(" or text in r.bound:
        return False
    if len(bracket.parts) > 1 or "(" in text:
        return True
    is_named_so = head.look.letter in SPELLINGS or head.look.letter.startswith((r"\mathrm", r"\mathcal"))
    is_named_so |= head.text in _FUNCTION_LETTERS and not (head.parts and r.run.strict)
    is_likely = is_named_so or bracket.parts[0].kind in ("name", "number")
    applied = is_likely and not decorated and not _is_a_value(r, text)
    if r.run.strict:
        return applied
    return r.prefer((text, "applied", applied), applied, costs.UNLIKELY_CALL_OR_PRODUCT, text)


def _is_a_value(r: Reader, text: str) -> bool:
    is_bounded = r.run.strict and any(text in assumption.names for assumption in r.run.context.assumptions)
    return is_bounded or r.knows(text) or text in r.usage.values or text in r.usage.sizes


def arguments_of(r: Reader, bracket: Syntax) -> list[Formula]:
    """Read the arguments in a bracket. x_1, ..., x_n is one vector."""
    items = [item for item in bracket.parts if not item.is_sign(";", "|", "‖")]
    if has_dots(items):
        return [r.value(replace(bracket, text="(", parts=tuple(items)))]
    return [r.value(item) for item in items]


def call(r: Reader, head: Syntax, bracket: Syntax, primes: int = 0) -> Formula:
    """Apply the author's function, or with `primes` its derivative, to the arguments in the bracket."""
    below, head = varied_scripts(r, head), names.resolved(r, head)
    definition = r.definition(head.text)
    arguments = arguments_of(r, _with_deviations(bracket, definition) if definition else bracket)
    if definition and definition.parameters is not None:
        if len(definition.parameters) > 1 and len(arguments) == 1 and isinstance(arguments[0], n.Grid):
            arguments = [cell for row in arguments[0].rows for cell in row]
        fits = len(definition.parameters) == len(arguments) and len(definition.head.parts) <= len(head.parts)
        if (fits and definition.bars == bars_in(bracket)) or r.run.strict:
            return _defined(r, head, bracket, definition, arguments, primes)
    elif known := _conventional(r, head, arguments, primes):
        return known
    if r.run.strict:
        written, example = spelled(head), r"\frac{1}{1 + e^{-z}}" if head.text == "sigma" else "..."
        raise head.error(
            rf"{written} is not defined: add {written}(z) = {example}, or write {written} \cdot (...) for a product"
        )
    events = [index for item in bracket.parts if item.is_sign(";") for index in item.parts]
    return _unknown(r, head, bracket, [*arguments, *map(r.value, (*events, *below))], primes)


def _with_deviations(bracket: Syntax, definition: Definition) -> Syntax:
    """For a function defined as f(σ²), replace each variance among the arguments by its square root."""

    def deviation(item: Syntax, parameter: Syntax) -> Syntax:
        if parameter.text not in definition.squared or item == parameter:
            return item
        return item.parts[0] if is_variance(item) else node("root", item)

    items, parameters = [item for item in bracket.parts if not item.is_sign(";", "|")], definition.parameters or ()
    is_affected = definition.squared and len(items) == len(parameters)
    return bracket.holding(*map(deviation, items, parameters)) if is_affected else bracket


def _conventional(r: Reader, head: Syntax, arguments: list[Formula], primes: int) -> Formula | None:
    """Read Γ(x), Φ(x), singular values σ_i(A) and eigenvalues λ_i(A). Return None for any other call."""
    letter = head.look.letter
    if primes or len(arguments) != 1 or head.text in r.run.context.functions:
        return None
    if letter in SPELLINGS and not head.parts and not head.look.sub:
        is_feature_map = letter == r"\Phi" and not r.run.strict
        options = {True: costs.PHI_AS_NORMAL_CDF * is_feature_map, False: costs.STANDARD_FUNCTION_AS_UNKNOWN}
        if r.choose((letter, "standard"), options, head.text):
            return n.call(SPELLINGS[letter], *arguments)
    if letter in (r"\sigma", r"\lambda") and len(arguments[0].shape) == 2 and (head.parts or head.look.sub):
        rows, columns = map(length, arguments[0].shape)
        axis = n.upto(rows if letter == r"\lambda" or rows == columns else n.call("min", rows, columns))
        values = n.Opaque("singular values" if letter == r"\sigma" else "eigenvalues", (arguments[0],), (axis,))
        places = {"1": n.ONE, r"\mathrm{max}": n.ONE, r"\mathrm{min}": axis.last}
        if head.parts or head.look.sub in places:
            return typed.index(r, head, values, names.indices_of(r, head.parts) or [places[head.look.sub]])
    return None


def _defined(
    r: Reader, head: Syntax, bracket: Syntax, definition: Definition, arguments: list[Formula], primes: int
) -> Formula:
    parameters = definition.parameters or ()
    if len(parameters) != len(arguments):
        raise bracket.error(f"{spelled(head)} takes {len(parameters)} argument(s), not {len(arguments)}")
    indices = names.indices_of(r, head.parts)
    bound = {letter.text: index for letter, index in zip(definition.head.parts, indices, strict=False) if index}
    if len(bound) < len(definition.head.parts):
        raise head.error(f"{spelled(definition.head)} is defined with an index, and has none here")
    if not r.run.strict:
        r.run.parameters.update(parameter.text for parameter in parameters)
    look = head.label.look if bound else head.look
    pairs = list(zip(parameters, arguments, strict=True))
    symbols = {parameter.text: _parameter(r, head, parameter, argument) for parameter, argument in pairs}
    bound |= symbols
    inside = r.inside(definition, bound, bracket.names)
    for parameter, argument in pairs:
        if symbols[parameter.text].shape and not r.equate(symbols[parameter.text].shape, argument.shape):
            r.fault("the function takes {} but is given {}", bracket, symbols[parameter.text], argument)
    body = inside.value(definition.body)
    if any(free(body).get(symbol.name, symbol) != symbol for symbol in symbols.values()):
        r.fault("the parameter of the function is also the name of an array", head)
    own = indices[len(definition.head.parts) :]
    if not (r.run.strict or primes) and list(symbols.values()) == arguments:
        return typed.index(r, head, n.Named(head.text, body, _with_arguments(look, bracket)), own)
    if not primes and any(isinstance(part, n.Expectation) for part in walk(body)):  # its arguments must stay random
        return inside.letting(dict(zip(symbols, arguments, strict=True))).value(definition.body)
    function = n.Function(head.text, tuple(symbols.values()), body, (), look)
    r.run.meanings.setdefault(definition, function)
    return typed.index(r, head, _applied(r, bracket, function, arguments, primes), own)


def _with_arguments(look: n.Look, bracket: Syntax) -> n.Look:
    """Return the look that prints f(x) as it was written, or as a bare f if the arguments were implied."""
    is_bare = bracket.parts[0].span[0] < bracket.span[0] or bracket.parts[0].span[1] > bracket.span[1]
    return look if is_bare else n.Look(spelled(name(look)) + spelled(bracket))


def _parameter(r: Reader, head: Syntax, parameter: Syntax, argument: Formula) -> Symbol:
    """Return the symbol of a parameter. It has its argument's shape, or is a scalar if the function is entrywise."""
    text, rank = parameter.text, len(argument.shape)
    keeps_its_shape = parameter.bold or text in r.usage.indexed or not r.run.strict
    if isinstance(argument, Symbol) and written_name(argument.name) == text and keeps_its_shape:
        return argument
    is_array = parameter.bold or text in r.usage.indexed or text[0].isupper()
    if rank:
        likely, unlikely = (rank, 0) if is_array else (0, rank)
        rank = r.choose((head.text, text, "rank"), {likely: 0, unlikely: costs.UNLIKELY_PARAMETER_RANK}, text)
    known = r.run.arrays.get(text, {}).get(rank)
    return known or Symbol(text, symbols.shape(r, text, rank), parameter.look)


def _applied(r: Reader, bracket: Syntax, function: n.Function, arguments: list[Formula], primes: int) -> Formula:
    if primes and len(arguments) != 1:
        raise bracket.error("a prime needs a function of one argument")
    pairs = zip(arguments, function.parameters, strict=True)
    entries = [argument for argument, parameter in pairs if not parameter.shape]
    if any(argument.shape for argument in entries):
        typed.entrywise(r, bracket, entries)
        if function.shape:
            r.fault("cannot apply the function to each entry of {}", bracket, entries[0])
    return n.Apply(function, tuple(arguments), (0,) * primes)


def _unknown(r: Reader, head: Syntax, bracket: Syntax, arguments: list[Formula], primes: int) -> Formula:
    text = head.text
    if any(isinstance(argument, n.Compare | n.Logic | n.Member) for argument in arguments):
        raise bracket.error("a condition stands as the argument of a function")
    is_entrywise = len(arguments) == 1 and bool(arguments[0].shape) and not head.parts
    if is_entrywise:
        cost = 0 if text == "sigma" or primes else costs.UNKNOWN_FUNCTION_OF_EACH_ENTRY
        is_entrywise = r.choose((text, "entrywise"), {True: cost, False: costs.UNKNOWN_FUNCTION_OF_WHOLE_ARRAY}, text)
    letters = "xyz" if len(arguments) <= 3 else [f"x_{k}" for k in range(1, len(arguments) + 1)]
    shapes = [()] if is_entrywise else [argument.shape for argument in arguments]
    parameters = tuple(map(Symbol, letters, shapes))
    rank = 0 if is_entrywise else len(head.parts) + symbols.item_rank(r, head)
    if len(shapes) == 1 and not r.equate(r.run.precedents.setdefault((text, "takes"), shapes[0]), shapes[0]):
        r.penalise(costs.FUNCTION_OF_TWO_SHAPES, bracket, arguments[0])
        r.run.blamed |= r.usage.applied.get(text, bracket).names
    marks = "".join(f" {item.text} {k}" for k, item in enumerate(bracket.parts) if item.is_sign("|", "‖", ";"))
    if r.run.precedents.setdefault((text, "rank"), rank) != rank:
        marks += f"__{rank}"
    function = n.Function(text + marks, parameters, None, symbols.shape(r, text, rank), head.look)
    return typed.index(r, head, _applied(r, bracket, function, arguments, primes), names.indices_of(r, head.parts))

"""Functions applied to arguments: the table's, the operators of linear algebra and probability, and the author's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Formula, Symbol
from derive.formula.shapes import as_matrix, length
from derive.formula.tree import free, walk
from derive.latex import algebra, arrays, names
from derive.latex.context import Definition
from derive.latex.ellipsis import has_dots
from derive.latex.reader import Reader
from derive.latex.syntax import Syntax, labelled, name, spelled

SPELLINGS = {spelling: function.name for function in FUNCTIONS.values() for spelling in function.spellings}
_FUNCTION_LETTERS = {"f", "g", "h", "F", "G", "H", "J", "L", "p", "q", "P", "sigma", "phi", "psi", "ell", "Phi"}


def is_function(r: Reader, head: Syntax, bracket: Syntax, decorated: bool) -> bool:
    """Whether a name before a bracket is applied to it, rather than multiplied by it."""
    text = names.resolved(r, head).text
    definition = r.definition(text)
    if (definition and definition.parameters is not None) or text in r.run.context.functions:
        return bracket.text == "(" or (definition is not None and text not in r.survey.whole)
    if bracket.text != "(" or text in r.bound:
        return False
    if len(bracket.parts) > 1 or "(" in text:
        return True
    is_value = r.knows(text) or text in r.survey.values or text in r.survey.sizes or decorated
    is_value |= r.run.strict and any(text in assumption.names for assumption in r.run.context.assumptions)
    is_likely = head.look.letter in SPELLINGS or head.look.letter.startswith((r"\mathrm", r"\mathcal"))
    is_likely |= head.text in _FUNCTION_LETTERS and not (head.parts and r.run.strict)
    applied = not is_value and (is_likely or bracket.parts[0].kind in ("name", "number"))
    return applied if r.run.strict else r.choose((text, "applied", applied), {applied: 0, not applied: 1.2}, text)


def arguments_of(r: Reader, bracket: Syntax) -> list[Formula]:
    """The arguments in a bracket. x_1, ..., x_n is one vector."""
    items = [item for item in bracket.parts if not item.is_sign(";", "|", "‖")]
    if has_dots(items):
        return [r.value(replace(bracket, text="(", parts=tuple(items)))]
    return [r.value(item) for item in items]


def call(r: Reader, head: Syntax, bracket: Syntax, primes: int = 0) -> Formula:
    """The author's function, defined or unknown, or its derivative."""
    head, arguments = names.resolved(r, head), arguments_of(r, bracket)
    definition = r.definition(head.text)
    if definition and definition.parameters is not None:
        if len(definition.parameters) > 1 and len(arguments) == 1 and isinstance(arguments[0], n.Grid):
            arguments = [cell for row in arguments[0].rows for cell in row]
        fits = len(definition.parameters) == len(arguments) and len(definition.head.parts) <= len(head.parts)
        if fits or r.run.strict:
            return _defined(r, head, bracket, definition, arguments, primes)
    elif known := _conventional(r, head, arguments, primes):
        return known
    if r.run.strict:
        written, example = spelled(head), r"\frac{1}{1 + e^{-z}}" if head.text == "sigma" else "..."
        raise head.error(
            rf"{written} is not defined: add {written}(z) = {example}, or write {written} \cdot (...) for a product"
        )
    return _unknown(r, head, bracket, arguments, primes)


def _conventional(r: Reader, head: Syntax, arguments: list[Formula], primes: int) -> Formula | None:
    """Γ, Φ, and the singular values σ_i(A) and eigenvalues λ_i(A)."""
    letter = head.look.letter
    if primes or len(arguments) != 1 or head.text in r.run.context.functions:
        return None
    if letter in SPELLINGS and not head.parts and not head.look.sub:
        is_feature_map = letter == r"\Phi" and not r.run.strict
        if r.choose((letter, "standard"), {True: 0.3 * is_feature_map, False: 0.2}, head.text):
            return n.call(SPELLINGS[letter], *arguments)
    if letter in (r"\sigma", r"\lambda") and len(arguments[0].shape) == 2 and (head.parts or head.look.sub):
        rows, columns = map(length, arguments[0].shape)
        axis = n.upto(rows if letter == r"\lambda" or rows == columns else n.call("min", rows, columns))
        values = n.Opaque("singular values" if letter == r"\sigma" else "eigenvalues", (arguments[0],), (axis,))
        places = {"1": n.ONE, r"\mathrm{max}": n.ONE, r"\mathrm{min}": axis.last}
        if head.parts or head.look.sub in places:
            return algebra.index(r, head, values, names.indices_of(r, head.parts) or [places[head.look.sub]])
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
    r.run.parameters |= {parameter.text for parameter in parameters if not r.run.strict}
    look = labelled(head).look if bound else head.look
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
        return algebra.index(r, head, n.Named(head.text, body, _with_arguments(look, bracket)), own)
    if not primes and any(isinstance(part, n.Expectation) for part in walk(body)):  # its arguments must stay random
        return replace(inside, bound=bound | dict(zip(symbols, arguments, strict=True))).value(definition.body)
    function = n.Function(head.text, tuple(symbols.values()), body, (), look)
    r.run.meanings.setdefault(definition, function)
    return algebra.index(r, head, _applied(r, bracket, function, arguments, primes), own)


def _with_arguments(look: n.Look, bracket: Syntax) -> n.Look:
    """f(x) prints as it was written. A bare f has been given its arguments under its own span."""
    is_bare = bracket.parts[0].span[0] < bracket.span[0] or bracket.parts[0].span[1] > bracket.span[1]
    return look if is_bare else n.Look(spelled(name(look)) + spelled(bracket))


def _parameter(r: Reader, head: Syntax, parameter: Syntax, argument: Formula) -> Symbol:
    """A parameter has its argument's shape, or is a scalar, and then the function acts on each entry."""
    text, rank = parameter.text, len(argument.shape)
    is_namesake = isinstance(argument, Symbol) and argument.name.partition("__")[0] == text
    if (
        isinstance(argument, Symbol)
        and is_namesake
        and (parameter.bold or text in r.survey.indexed or not r.run.strict)
    ):
        return argument
    is_array = parameter.bold or text in r.survey.indexed or text[0].isupper()
    if rank:
        rank = r.choose((head.text, text, "rank"), {0: 0.4 * is_array, rank: 0.4 * (not is_array)}, text)
    known = r.run.arrays.get(text, {}).get(rank)
    return known or Symbol(text, arrays.shape(r, text, rank), parameter.look)


def _applied(r: Reader, bracket: Syntax, function: n.Function, arguments: list[Formula], primes: int) -> Formula:
    if primes and len(arguments) != 1:
        raise bracket.error("a prime needs a function of one argument")
    pairs = zip(arguments, function.parameters, strict=True)
    entries = [argument for argument, parameter in pairs if not parameter.shape]
    if any(argument.shape for argument in entries):
        algebra.entrywise(r, bracket, entries)
        if function.shape:
            r.fault("cannot apply the function to each entry of {}", bracket, entries[0])
    return n.Apply(function, tuple(arguments), (0,) * primes)


def _unknown(r: Reader, head: Syntax, bracket: Syntax, arguments: list[Formula], primes: int) -> Formula:
    text = head.text
    if any(isinstance(argument, n.Compare | n.Logic | n.Member) for argument in arguments):
        raise bracket.error("a condition stands as the argument of a function")
    each = any(argument.shape for argument in arguments) and len(arguments) == 1 and not head.parts
    each = each and r.choose((text, "entrywise"), {True: 0 if text == "sigma" or primes else 0.6, False: 0.1}, text)
    letters = "xyz" if len(arguments) <= 3 else [f"x_{k}" for k in range(1, len(arguments) + 1)]
    parameters = tuple(
        Symbol(x, () if each else argument.shape) for x, argument in zip(letters, arguments, strict=False)
    )
    rank = 0 if each else len(head.parts) + arrays.item_rank(r, head)
    if len(arguments) == 1:
        usual = r.run.meanings.setdefault((text, "takes"), parameters[0].shape)
        if not r.equate(usual, parameters[0].shape):
            r.penalise(3, bracket, arguments[0])
            r.run.blamed |= r.survey.applied.get(text, bracket).names
    marks = "".join(f" given {k}" for k, item in enumerate(bracket.parts) if item.is_sign("|"))
    marks += f"__{rank}" * (r.run.meanings.setdefault((text, "rank"), rank) != rank)
    function = n.Function(text + marks, parameters, None, arrays.shape(r, text, rank), head.look)
    return algebra.index(r, head, _applied(r, bracket, function, arguments, primes), names.indices_of(r, head.parts))


def operator(r: Reader, word: Syntax, arguments: Sequence[Formula]) -> Formula:
    """log, max, tr, Var and the other names that need no definition."""
    text, first = word.text, arguments[0]
    if text in ("max", "min"):
        return _extreme(r, word, arguments)
    if text.lower() == "diag" and len(arguments) > 1:
        return n.Diag(algebra.grid(r, word, [[argument] for argument in arguments]))
    wanted = FUNCTIONS[SPELLINGS[text]].arity if text in SPELLINGS else 1
    if text.lower() in ("var", "cov") and len(arguments) <= 2:
        left, right = (argument - expectation(r, argument) for argument in (first, arguments[-1]))
        return expectation(r, algebra.times(r, word, [left, n.Transpose(right) if right.shape else right]))
    if len(arguments) != wanted:
        raise word.error(f"{text} takes {wanted} argument(s), not {len(arguments)}")
    if text == "log" and word.parts:
        return n.call("log", first) / n.call("log", r.scalar(word.parts[0]))
    if text == "softmax":
        return algebra.index(r, word, _soft(r, word, first), names.indices_of(r, word.parts))
    if word.parts:
        raise word.error(f"a subscript on {text} has no fixed meaning")
    if text in SPELLINGS:
        if text in ("exp", "log", "sqrt") and len(first.shape) == 2 and not algebra.is_row(first):
            r.run.doubts.append(f"{text} of a matrix may or may not act on each entry")
        return n.Call(SPELLINGS[text], algebra.entrywise(r, word, arguments))
    return _soft(r, word, first) if text == "logsumexp" else _of_matrix(r, word, first)


def _of_matrix(r: Reader, word: Syntax, matrix: Formula) -> Formula:
    if isinstance(matrix, n.Call) and matrix.name in ("exp", "log", "sqrt") and len(matrix.shape) == 2:
        if r.run.strict or matrix.name != "exp":
            raise word.error(f"{matrix.name} under {word.text} is a matrix function, which is not supported")
        matrix = n.Opaque("exponential", matrix.arguments, matrix.shape)
    match word.text.lower():
        case "tr" | "trace":
            if not matrix.shape and any(symbol.shape for symbol in free(matrix).values()):
                return matrix
            return n.Trace(matrix) if algebra.square(r, word, matrix) else matrix
        case "det" | "logdet" as text:
            determinant = n.Det(matrix) if algebra.square(r, word, matrix) else matrix
            return determinant if text == "det" else n.call("log", determinant)
        case "diag":
            vector = n.Transpose(matrix) if algebra.is_row(matrix) else matrix
            return n.Diag(vector) if len(vector.shape) == 1 or algebra.square(r, word, matrix) else matrix
        case "rank" | "vec" as text:
            if len(matrix.shape) != 2:
                r.fault("{} is not a matrix", word, matrix)
            rows, columns = map(length, as_matrix(matrix.shape))
            return (
                n.Opaque("rank", (matrix,), ())
                if text == "rank"
                else n.Opaque("vec", (matrix,), (n.upto(rows * columns),))
            )
    raise word.error(f"{word.text} cannot be read here")


def _extreme(r: Reader, word: Syntax, arguments: Sequence[Formula]) -> Formula:
    if len(arguments) > 1:
        return reduce(lambda left, right: n.call(word.text, left, right), algebra.entrywise(r, word, arguments))
    if len(arguments[0].shape) != 1:
        r.fault(f"{word.text} needs several arguments, a vector or an index, not {{}}", word, arguments[0])
        return arguments[0]
    index = Symbol("k") if "k" not in free(arguments[0]) else Symbol("k_1")
    binder = n.Maximum if word.text == "max" else n.Minimum
    return binder(n.Entry(arguments[0], (index,)), index, arguments[0].shape[0])


def _soft(r: Reader, word: Syntax, scores: Formula) -> Formula:
    """softmax(z) and logsumexp(z), as the functions that an author would define."""
    if len(scores.shape) != 1:
        r.fault(f"{word.text} needs a vector, not {{}}", word, scores)
        return scores
    z, k, c = Symbol("z", scores.shape), Symbol("k"), Symbol("c")
    total = n.Sum(n.call("exp", n.Entry(z, (c,))), c, scores.shape[0])
    shares = n.Array(n.call("exp", n.Entry(z, (k,))) / total, k, scores.shape[0])
    body = shares if word.text == "softmax" else n.call("log", total)
    return n.Apply(n.Function(word.text, (z,), body, (), n.Look(rf"\mathrm{{{word.text}}}")), (scores,))


def expectation(r: Reader, body: Formula) -> Formula:
    """The mean over the symbols declared random, or else over those that look it."""
    if r.run.strict:
        raise Syntax("empty").error("a loss cannot hold an expectation; write the mean over the data as a sum")
    context = r.run.context
    random = {fact.parts[0].text for fact in context.assumptions if fact.kind == "quality" and fact.text == "random"}
    if not random & r.survey.mentions.keys():
        mentions = [text for text in r.survey.mentions if text not in r.survey.sizes]
        random = {text for text in mentions if text in ("X", "Y", "Z", "epsilon") or text.endswith("_hat")}
        random = random or {"x", "y", "z"}.intersection(mentions)
        r.run.doubts += ["the text does not say which symbols are random"] * (len(random) != 1)
    over = tuple(symbol for key, symbol in free(body).items() if key.partition("__")[0] in random)
    if not over:
        r.run.doubts.append("nothing under the expectation is known to be random")
    return n.Expectation(body, over)

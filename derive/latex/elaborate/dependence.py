"""Functions written without their arguments, as y is in dy/dx: what each is taken to depend on."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace

from derive.formula.nodes import Formula, Look, Symbol
from derive.formula.tree import free
from derive.latex import printer
from derive.latex.elaborate.reader import Reader, written_name
from derive.latex.syntax import INDEX_LETTERS, Syntax, name, spellings, unbound


def implied_arguments(r: Reader, syntax: Syntax, whole: Callable[[Syntax], Syntax]) -> Sequence[Syntax]:
    """Return the arguments of a function that is written without them, or () for a plain symbol.

    They are its stated arguments, or else the variables that it is directly differentiated by.
    `whole` gives the array that a variable such as x_i is an entry of.
    """
    text, usage, functions = syntax.text, r.usage, r.run.context.functions
    if r.run.strict or text in r.opened or text in usage.sizes:
        return ()
    if variable := r.run.fixed.get(("depends on", text)):
        return [whole(variable)]
    variables = {each.text: each for each in map(whole, usage.dependents.get(text, ()))}
    is_function = text in usage.dependents and (text in functions or text in usage.applied)
    is_function |= bool(functions.get(text)) and text not in usage.applied and text in usage.variables
    if is_function and text in usage.signatures:
        return usage.signatures[text]
    if not is_function and (not variables or _is_a_datum(r, text, set(variables))):
        return ()
    if (stated := functions.get(text)) and variables.keys() <= {argument.text for argument in stated}:
        return stated
    r.run.implied[text] = is_function
    indirect = {inner for outer in variables for inner in _depends_on(r, outer)}
    direct = [variable for key, variable in sorted(variables.items()) if key not in indirect]
    return direct or ([name(Look("x"))] if is_function and text not in usage.whole else [])


def varied_scripts(r: Reader, function: Syntax) -> list[Syntax]:
    """Return the subscripts that count as arguments: the θ of p_θ(x), if something is differentiated by θ."""
    varied = r.usage.variables.keys() - r.usage.running
    return [script for script in function.parts if not varied.isdisjoint(script.names)]


def held_fixed(r: Reader, variable: Symbol, is_total: bool) -> set[str]:
    """Return the names that a partial derivative holds fixed: the other arguments of the variable's functions."""
    return set() if is_total else r.run.context.arguments_beside(written_name(variable.name))


def note_stated_dependence(r: Reader, names: Collection[str], variable: Symbol) -> None:
    """Note each of the names that is read as a plain symbol, though the text calls it a function of the variable."""
    for each in sorted(names):
        if written_name(variable.name) in r.run.context.depends_on(each):
            function, argument = printer.text(Symbol(each)), printer.text(variable)
            r.doubt(f"{function} is said to depend on {argument}")
            r.guess(f"{function} does not depend on {argument}", _depending([each], variable))


def guess_distinct_indices(r: Reader, body: Formula, variable: Symbol) -> None:
    """Note the guess that names such as x_i and x_j are independent, which is false if i = j."""
    for other in free(body).values():
        if other != variable and other.look and variable.look and _may_coincide(other.look, variable.look):
            r.guess(f"{printer.text(other)} is another variable than {printer.text(variable)}")


def _may_coincide(one: Look, other: Look) -> bool:
    """Return whether two names differ only in subscripts that may be equal, unlike those of h_t and h_{t-1}."""
    scripts = [re.sub(r"\\prime|['^{},\s]", "", each.sub) for each in (one, other)]
    if replace(one, sub="") != replace(other, sub="") or len(scripts[0]) != len(scripts[1]) or one.sub == other.sub:
        return False
    indices = INDEX_LETTERS | set("123456789")
    return all(a == b or ({a, b} <= indices and not (a + b).isdigit()) for a, b in zip(*scripts, strict=True))


def _depending(names: Collection[str], variable: Symbol) -> dict[Hashable, Syntax]:
    return {("depends on", each): name(variable.look or Look(variable.name)) for each in names}


def guess_independence(r: Reader, body: Formula, variable: Symbol, fixed: set[str]) -> None:
    """Note that a derivative is zero only if no symbol in its body depends on the variable.

    A line that does nothing but differentiate the data of a definition, as ∂(yᵀy)/∂w = 0 does, makes no guess.
    """
    usage = r.usage
    known = {*usage.sizes, *usage.running, *usage.variables, *r.bound, *r.run.context.having("constant")}
    symbols = set(map(written_name, free(body))) - known - fixed
    is_of_data = usage.derivatives == 1 and all(_is_a_datum(r, each, {variable.name}) for each in symbols)
    is_of_data &= symbols.isdisjoint(r.run.context.arguments_beside(variable.name))
    if symbols and not is_of_data:
        assumption = f"{printer.text(body)} does not depend on {printer.text(variable)}"
        r.guess(assumption, _depending(symbols, variable))


def _is_a_datum(r: Reader, text: str, variables: set[str]) -> bool:
    """Return whether a name occurs beside the variables in a definition, as d does in e = d - w · x."""
    bodies = [definition.body for definition in r.run.context.definitions.values()]
    plain = [body for body in bodies if not body.find("derivative", "nabla")]
    return any({text, *variables} <= body.names for body in plain)


def _depends_on(r: Reader, text: str) -> set[str]:
    found: set[str] = set()
    pending = [text]
    while pending:
        definition = r.run.context.definitions.get(current := pending.pop())
        inner = [*r.usage.dependents.get(current, []), *(unbound(definition.body) if definition else ())]
        new = {key for each in inner for key in spellings(each)} - found
        found |= new
        pending += new
    return found - {text}

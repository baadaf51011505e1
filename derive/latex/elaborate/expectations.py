"""Expectations, variances and covariances: the law that they are taken under, and which symbols are random.

A formula is read under one arbitrary law. Nothing relates one measure or condition to another, so a formula with two
of them has no reading.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import bound, free, root, sizes, transform, walk
from derive.latex.elaborate import costs, typed
from derive.latex.elaborate.reader import Law, Reader, written_name
from derive.latex.elaborate.usage import Usage
from derive.latex.printer import text
from derive.latex.syntax import Syntax, core, listed_in, node

MOMENTS = ("var", "cov")
_ALL_RANDOM = "every symbol that may be random is random"


def role(kind: str, name: str) -> Syntax:
    """Return the assumption that a name is a "parameter" or "condition" of a law, or "described" in unread words."""
    return node("role", Syntax("word", kind), Syntax("name", name))


def _with_role(r: Reader, *kinds: str) -> set[str]:
    notes = [each.parts for each in r.run.context.assumptions if each.kind == "role"]
    return {subject.text for word, subject in notes if word.text in kinds}


def is_operator(r: Reader, head: Syntax, following: Syntax) -> bool:
    """Return whether a name is the expectation operator. A plain E may also be a function, a matrix or a number."""
    letter, *marks = head.text.split("_")
    if letter != "E" or r.knows(head.text) or (r.run.strict and marks):
        return head.text == "E_bb"
    has_a_capital = following.is_bracket("(") and any(each[0].isupper() for each in following.names)
    is_applied = has_a_capital and not (r.usage.variables or r.run.strict or marks or head.text in r.usage.values)
    has_a_random_name = not marks and not r.run.context.having("random").isdisjoint(r.usage.mentions)
    return "bb" in marks or following.is_bracket("[") or is_applied or has_a_random_name


def split(items: Sequence[Syntax]) -> tuple[tuple[Syntax, ...], tuple[Syntax, ...]]:
    """Split the items of a bracket into the arguments and the condition, which starts at a bar or a semicolon."""
    arguments = tuple(takewhile(lambda item: not item.is_sign("|", "‖", ";"), items))
    return arguments, tuple(items[len(arguments) :])


def moment(r: Reader, sign: Syntax, arguments: Sequence[Formula], condition: Sequence[Syntax]) -> Formula:
    """Return E, Var or Cov of the arguments. `sign` is the operator with its scripts."""
    head = core(sign)
    if r.run.strict:
        raise head.error("a loss cannot hold an expectation; write the mean over the data as a sum")
    is_central = head.kind == "word"
    if len(arguments) > 1 + is_central:
        raise head.error(f"this operator cannot take {len(arguments)} arguments")
    _take_law(r, sign, tuple(condition))
    if not is_central:
        return _mean(arguments[0])
    if matrices := [argument for argument in arguments if len(argument.shape) > 1]:
        r.penalise(costs.COVARIANCE_OF_MATRIX, head, *matrices)
    arrays = {name for argument in arguments if argument.shape for name, each in free(argument).items() if each.shape}
    if arguments[1:] and arrays - r.run.declared - r.usage.bold:  # Cov(U, V) has UVᵀ where the author may write UV
        r.doubt("nothing says that the random symbols are vectors")
    left, right = (argument - _mean(argument) for argument in (arguments[0], arguments[-1]))
    return _mean(typed.times(r, head, [left, n.Transpose(right) if right.shape else right]))


def has_law_above(sign: Syntax) -> bool:
    """Return whether the superscript names a measure, as in E^Q, rather than a power, as in E²."""
    return sign.kind == "power" and bool(sign.parts[1].names)


def _mean(body: Formula) -> Formula:
    """Return the expectation over all the body's symbols. `settle` later restricts it to the random ones."""
    return n.Expectation(body, tuple(free(body).values()))


def _take_law(r: Reader, sign: Syntax, condition: tuple[Syntax, ...]) -> None:
    head = core(sign)
    below = [item for script in head.parts for item in listed_in(script)]
    scripts = (*below, *(sign.parts[1:] if has_law_above(sign) else ()))
    marks = tuple(mark for mark in head.text.split("_")[1:] if mark != "bb")
    mentioned = Usage([*scripts, *condition], r.run.context).mentions
    values = tuple(value for key, value in r.bound.items() if key in mentioned and getattr(value, "name", "") != key)
    law = Law(marks, scripts, condition, values)
    if (r.run.law or law) != law:
        raise sign.error("its expectations have different measures or conditions, and nothing relates them")
    r.run.law = law
    if any(law):
        r.doubt("the measure or the condition of the expectation is not understood")


def settle(r: Reader, formulas: Sequence[Formula]) -> tuple[Formula, ...]:
    """Restrict each expectation, in the formulas and in the facts, to the random symbols."""
    if (law := r.run.law) is None:
        return tuple(formulas)
    roots = [*formulas, *filter(_has_mean, r.run.facts)]
    _require_fixed_law(r, law, roots)
    _guess_fixed_positions(r, roots)
    random = _random_symbols(r, law, roots)
    _guess_constant_values(r, roots, random)

    def restricted(part: Formula) -> Formula:
        if isinstance(part, n.Expectation):
            return replace(part, over=tuple(each for each in part.over if each.name in random))
        return part

    r.run.facts = [transform(fact, restricted) for fact in r.run.facts]
    averaged = {each.name for mean in _means(roots) for each in mean.over}
    r.run.facts += [n.Has(each, "random") for name, each in random.items() if name not in averaged]
    return tuple(transform(formula, restricted) for formula in formulas)


def _has_mean(formula: Formula) -> bool:
    return bool(_means([formula]))


def _means(roots: Iterable[Formula]) -> list[n.Expectation]:
    return [part for part in walk(*roots) if isinstance(part, n.Expectation)]


def _free_names(formulas: Iterable[Formula]) -> set[str]:
    return {name for formula in formulas for name in free(formula)}


def _varied(part: Formula) -> list[str]:
    """Return the names that a sum, a limit, an integral or a derivative varies."""
    return list(free(root(part.variable))) if isinstance(part, n.Derivative) else [each.name for each in bound(part)]


def _require_fixed_law(r: Reader, law: Law, roots: Sequence[Formula]) -> None:
    written = node("row", *law.scripts, *law.condition)
    parameters = {*Usage([written], r.run.context).mentions, *_free_names(law.values)}
    stated = _with_role(r, "parameter", "condition")
    for part in walk(*roots):
        if (names := parameters.intersection(_varied(part))) and _has_mean(part):
            raise written.error(f"the law of the expectation changes with {_shown(min(names))}, and nothing says how")
        if law.scripts and isinstance(part, n.Derivative) and _has_mean(part.body):
            r.guess(f"the measure does not depend on {text(part.variable)}")
        if (names := stated.intersection(map(written_name, _varied(part)))) and _has_mean(part):
            r.guess(f"the measure does not depend on {_shown(min(names))}")
            r.doubt(f"the measure changes with {_shown(min(names))}")


def _positions(roots: Sequence[Formula]) -> set[str]:
    """Return the names in sizes, bounds of sums and indices. These are never read as random."""
    indices = [index for part in walk(*roots) if isinstance(part, n.Entry) for index in part.indices if index]
    return _free_names(indices) | sizes(*roots).keys()


def _guess_fixed_positions(r: Reader, roots: Sequence[Formula]) -> None:
    """Note a guess and a doubt for each size or index that is declared random, since it is read as constant."""
    for name in sorted(_positions(_means(roots)) & _free_names(roots) & r.run.context.having("random")):
        r.guess(f"{_shown(name)} is constant")
        r.doubt(f"{_shown(name)} is random, and is a size or an index")


def _names(roots: Iterable[Formula], closed: type[Formula]) -> set[str]:
    return {part.name for part in walk(*roots, closed=closed) if isinstance(part, Symbol)}


def _guess_constant_values(r: Reader, roots: Sequence[Formula], random: Collection[str]) -> None:
    """Note the guess that an unknown function is not random, as in E[W(t)], unless it also occurs outside."""
    outside = set(walk(*roots, closed=n.Expectation))
    for part in walk(*_means(roots)):
        is_unknown = isinstance(part, n.Apply) and part.function.body is None
        if is_unknown and part not in outside and free(part).keys().isdisjoint(random):
            r.guess(f"{text(part)} is not random")


def _random_symbols(r: Reader, law: Law, roots: Sequence[Formula]) -> dict[str, Symbol]:
    """Return the random symbols: those declared so, and those that an expectation needs to average over.

    Any other is constant if the text says so, or by convention if the text says nothing of it. Else it may be random.
    """
    symbols = _candidates(r, law, roots)
    drawn = {name for script in law.scripts for each in script.nodes if (name := each.text) in symbols}
    outside = _names(roots, n.Expectation) - drawn
    parameters = {name for name in symbols if written_name(name) in _with_role(r, "parameter")} - drawn
    random = {name for name in symbols if written_name(name) in r.run.context.having("random")}
    bodies = {mean: free(mean).keys() & symbols for mean in _means(roots)}
    for mean, inside in sorted(bodies.items(), key=lambda item: len(item[1] - outside)):
        if not inside and (unclear := free(mean).keys() - _constants(r, law)):
            r.guess(f"{_listed(free(mean)[name] for name in sorted(unclear))} constant")
        if inside and inside.isdisjoint(random):
            random |= inside - outside - parameters or inside - outside or inside
            if inside <= outside or (len(inside - outside) > 1 and len(bodies) > 2):  # E[f] = E[g] needs f = g
                r.doubt("the text does not say which symbols are random")
    others = {name: each for name, each in symbols.items() if name not in random}
    for each in (symbol for formula in roots for symbol in free(formula).values()):
        if each.look and each.look.sub in random:
            r.doubt(f"{text(each)} may be a moment of {each.look.sub}")
    written = outside | _names(roots, n.Named)
    plain = {name for name in others if written_name(name) not in _with_role(r, "described")}
    constants = {name for name in plain & written if _looks_constant(others[name], name in outside, random)}
    constants |= (parameters & others.keys()) | _real_numbers(r, plain, random)
    if constants:
        r.run.remarks.append(f"with {', '.join(text(others[name]) for name in sorted(constants))} constant, ")
    open_names = others.keys() - constants
    if r.run.fixed.get(_ALL_RANDOM):
        random |= open_names
    elif open_names:
        r.guess(f"{_listed(others[name] for name in sorted(open_names))} constant", {_ALL_RANDOM: True})
    return {name: each for name, each in symbols.items() if name in random}


def _constants(r: Reader, law: Law) -> set[str]:
    """Return the names that are declared constant, differentiated by, or given by the condition."""
    declared = r.run.context.having("constant") - r.run.context.having("random")
    return {*declared, *r.usage.variables, *(each.text for each in law.condition if each.is_letter)}


def _candidates(r: Reader, law: Law, roots: Sequence[Formula]) -> dict[str, Symbol]:
    """Return the symbols that could be random: those under an expectation, or in an equation with one that is."""
    symbols = {each.name: each for mean in _means(roots) for each in mean.over}
    for fact in r.run.facts:
        if isinstance(fact, n.Compare) and fact.relation == "=" and not _has_mean(fact) and symbols.keys() & free(fact):
            symbols |= free(fact)
    loose = _free_names([*roots, *r.run.facts])
    fixed = {*_constants(r, law), *_positions(roots)}
    return {name: each for name, each in symbols.items() if name in loose and written_name(name) not in fixed}


def _real_numbers(r: Reader, names: Iterable[str], random: Iterable[str]) -> set[str]:
    """Return the names declared as scalars, or none if a random symbol too is declared only by its shape."""
    stated = r.run.context.having("random")
    if any(r.declarations(name) for name in map(written_name, random) if name not in stated):
        return set()
    return {name for name in names if any(not each.axes for each in r.declarations(name))}


def _looks_constant(symbol: Symbol, is_outside: bool, random: set[str]) -> bool:
    """Return whether convention makes a symbol constant, as it does a small Latin letter among random capitals."""
    if not random or not all(name[0].isupper() for name in random):
        return is_outside
    letter = written_name(symbol.name).partition("_")[0]
    if letter[0].isupper():
        return is_outside and len(symbol.axes) > 1
    return is_outside or len(letter) == 1


def _shown(name: str) -> str:
    return text(Symbol(name))


def _listed(symbols: Iterable[Symbol]) -> str:
    names = list(map(text, symbols))
    return " and ".join(names) + (" are" if names[1:] else " is")

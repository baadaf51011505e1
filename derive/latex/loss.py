"""Read the text of a loss. It must have exactly one best reading."""

from functools import partial

from derive import losses
from derive.formula import nodes as n
from derive.formula.context import Objective
from derive.formula.nodes import Formula
from derive.formula.tree import free, walk
from derive.latex import names
from derive.latex.context import Context, Declaration, Definition, signature
from derive.latex.ellipsis import has_dots, series
from derive.latex.printer import text
from derive.latex.read import pointing_into, sound
from derive.latex.reader import Reader
from derive.latex.search import Reading, Search, described
from derive.latex.statements import Statement
from derive.latex.syntax import Syntax, subscripts, unbound


def read_loss(source: str) -> Objective:
    """The objective that LaTeX, or a built-in name, defines."""
    source = losses.resolve(source)
    with pointing_into(source):
        first, *rest = sound(source, by_line=True)
        head, parameters = _left_side(first)
        context, defaults = _context(first, parameters, rest)
        bodies = [definition.body for definition in context.definitions.values()]
        roots = [*first.sides[1:], *parameters, *bodies, *context.assumptions]
        search = Search(roots, context, partial(_build, first, parameters, defaults), strict=True)
        search.survey.whole -= {name.text for name in parameters} - _used_whole([*first.sides[1:], *bodies])
        reading = search.best
        if reading.error:
            raise reading.error
        _refuse_ties(search, first)
        objective = _objective(head, reading, len(parameters), len(defaults))
        _validate(objective, reading, [*first.sides[1:], *bodies], parameters)
    return objective


def _used_whole(roots: list[Syntax]) -> set[str]:
    return {each.text for root in roots for each in root.nodes if each.is_letter}


def _left_side(first: Statement) -> tuple[Syntax, tuple[Syntax, ...]]:
    found = signature(first.sides[0])
    if not found or first.relations[:1] not in ((), ("=",), (":=",)):
        raise first.sides[0].error(r"a loss starts with its name and parameters, as in L(\mathbf{w}) = ...")
    if len(first.relations) > 1:
        raise first.sides[2].error("a loss has one right side; put further statements after a semicolon")
    for parameter in found[1]:
        if parameter.parts:
            raise parameter.error("a parameter is a whole scalar, vector or matrix; leave out its index")
    return found


def _context(
    first: Statement, parameters: tuple[Syntax, ...], rest: list[Statement]
) -> tuple[Context, list[Definition]]:
    """The later statements. A name set to a number is a constant with a default."""
    context = Context()
    defaults: list[Definition] = []
    own = {parameter.text for parameter in parameters}
    indices = {letter for statement in (first, *rest) for side in statement.sides for letter in subscripts(side)}
    written = first.sides[0].parts[1].parts
    if has_dots(written):
        listed = series(written, frozenset())
        context = context.declare(Declaration(listed.term.holding(), ((listed.first, listed.last),)))
    for parameter in parameters:
        if parameter.look.sub or parameter.look.sup:
            context = context.declare(Declaration(parameter, (), firm=False))
    for statement in rest:
        if not statement.relations:
            if statement.lead not in (r"\forall", "for all") or not statement.sides[0].is_letter:
                raise statement.sides[0].error("this states nothing; a relation such as = or > is missing")
            continue
        if statement.sides[0].is_letter and statement.sides[0].text in indices and has_dots(statement.sides[-1].parts):
            continue  # j = 1, ..., M only repeats what the sum says
        is_equation = statement.relations in (("=",), (":=",))
        definition = context.read_definition(statement.sides[0], statement.sides[1]) if is_equation else None
        if definition and definition.head.text in {*own, *context.definitions, *(each.head.text for each in defaults)}:
            raise statement.sides[0].error(f"{definition.head.text} is defined twice, or is a parameter")
        if definition and definition.parameters is None and not definition.body.names - {"pi", "e"}:
            defaults.append(definition)
            context = (
                context
                if context.knows(definition.head.text)
                else context.declare(Declaration(definition.head, (), False))
            )
        elif (
            is_equation
            and not definition
            and statement.sides[0].kind == "name"
            and statement.sides[1].kind != "power"
            and not has_dots(statement.sides[1].parts)
        ):
            raise statement.sides[0].error(f"{statement.sides[0].text} is defined in terms of itself")
        else:
            context = context.learn(statement)
    return context, defaults


def _build(first: Statement, parameters: tuple[Syntax, ...], defaults: list[Definition], r: Reader) -> list[Formula]:
    """The body, the parameters, each constant with its default, and the definitions."""
    r.run.parameters |= {parameter.text for parameter in parameters}
    symbols = [r.value(parameter) for parameter in parameters]
    if first.relations:
        body = r.value(first.sides[1])
    else:
        head = first.sides[0].parts[0]
        slots = tuple(symbol for symbol in symbols if isinstance(symbol, n.Symbol))
        body = n.Apply(n.Function(head.text, slots, None, (), head.look), slots)
    if body.shape:
        r.fault("a loss must be a number, and this is {}", first.sides[1], body)
    constants = [r.value(side) for default in defaults for side in (default.head, default.body)]
    for default, symbol, value in zip(defaults, constants[::2], constants[1::2], strict=True):
        if value.shape and not r.equate(symbol.shape, value.shape):
            r.fault("{} cannot have the value {}", default.body, symbol, value)
    meanings = [_meaning(r, definition) for definition in r.run.context.definitions.values()]
    return [body, *symbols, *constants, *filter(None, meanings)]


def _meaning(r: Reader, definition: Definition) -> Formula | None:
    if definition.parameters is None and (definition in r.run.meanings or definition not in r.run.used):
        return names.named(r, definition)
    return r.run.meanings.get(definition)


def _refuse_ties(search: Search, first: Statement) -> None:
    best = search.best
    for other in search.others():
        if other.cost == best.cost and other.formula != best.formula:
            ours, theirs = free(best.formula), free(other.formula)
            for name in ours.keys() & theirs.keys():
                if len(ours[name].shape) != len(theirs[name].shape):
                    shapes = " or ".join(described(each[name].shape) for each in (ours, theirs))
                    place = next((each for each in first.sides[-1].nodes if each.text == name), first.sides[-1])
                    raise place.error(
                        rf"{name} may be {shapes}; declare it, as in {place.look.letter or name} \in \mathbb{{R}}^n"
                    )
            readings = f"{text(best.formula)} or {text(other.formula)}"
            raise first.sides[-1].error(rf"this may mean {readings}; add brackets or use \frac")


def _objective(head: Syntax, reading: Reading, parameters: int, defaults: int) -> Objective:
    body, *rest = reading.formulas
    constants, meanings = rest[parameters : parameters + 2 * defaults], rest[parameters + 2 * defaults :]
    pairs = zip(constants[::2], constants[1::2], strict=True)
    return Objective(
        head.text,
        tuple(symbol for symbol in rest[:parameters] if isinstance(symbol, n.Symbol)),
        body,
        reading.facts,
        tuple(meaning for meaning in meanings if isinstance(meaning, n.Named | n.Function)),
        tuple((symbol, value) for symbol, value in pairs if isinstance(symbol, n.Symbol)),
        head.look,
    )


def _validate(objective: Objective, reading: Reading, roots: list[Syntax], parameters: tuple[Syntax, ...]) -> None:
    """Refuse a loose index, a definition that leads back to itself, and a name that cannot be a parameter."""
    symbols = free(objective.body)
    positions = [each for part in walk(objective.body) if isinstance(part, n.Entry) for each in part.indices]
    loose = {each.name for each in positions if isinstance(each, n.Symbol)} & symbols.keys() - objective.sizes.keys()
    circular = {definition.head.text for definition in reading.run.used} & symbols.keys()
    for found in (each for root in roots for each in unbound(root)):
        if found.text in loose:
            raise found.error(f"the index {found.text} is loose: no sum runs over it")
        if found.text in circular:
            raise found.error(f"{found.text} is defined in terms of itself")
    for parameter in parameters:
        if parameter.text not in {symbol.name for symbol in objective.parameters}:
            raise parameter.error(f"{parameter.text} cannot be a parameter")

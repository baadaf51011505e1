"""Refuse a loss whose best reading leaves out a statement, or rests on notation with two meanings."""

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import children, free, names, sizes, walk
from derive.latex.loss.loss_text import LossText
from derive.latex.printer import text
from derive.latex.search import Reading
from derive.latex.syntax import Syntax, spelled, spellings, unbound

_OF_MATRICES_TOO = {"exp": ("exp", "e"), "log": ("log", "ln"), "sqrt": ("root",)}  # and how each is written


def audit(loss: LossText, objective: Objective, reading: Reading) -> None:
    """Raise a `NotationError` that points at the first thing that is not accounted for."""
    for ambiguity in reading.run.ambiguities:
        raise ambiguity
    _refuse_loose_names(objective, reading, loss.bodies)
    _refuse_namesakes(objective, loss.parameters)
    _refuse_subsets(objective, reading, loss.bodies)
    if loss.forms[1:] and free(objective.body).keys().isdisjoint(parameter.text for parameter in loss.parameters):
        raise loss.body.error("the last form of a loss is the one that counts, and this has none of the parameters")
    _refuse_unused_definitions(loss, objective, reading)
    _refuse_defined_entries(loss, objective)
    _refuse_unrelated_facts(objective, reading)
    _refuse_matrix_functions(loss, objective)


def _outputs(objective: Objective) -> list[Formula]:
    """Return the loss, its parameters, and the definitions with hats, which models predict with."""
    hats = (each for each in objective.definitions if "hat" in each.name.split("_"))
    return [objective.body, *objective.parameters, *hats]


def _refuse_unused_definitions(loss: LossText, objective: Objective, reading: Reading) -> None:
    used = names(*_outputs(objective), *objective.facts, *(value for _, value in objective.defaults))
    axes = [axis for stated in loss.context.declarations.values() for each in stated for axis in each.axes if axis]
    used |= {spelling for axis in axes for end in axis for each in unbound(end) for spelling in spellings(each)}
    used |= {each.head.text for each in reading.run.used if each not in reading.run.meanings}  # written out in place
    for head in loss.defined:
        if head.text not in used and head.look.accent != "hat":
            raise head.error(_why_unused(head, objective))


def _why_unused(head: Syntax, objective: Objective) -> str:
    written, array = spelled(head), head.text.partition("_")[0]
    if head.look.sub and array in names(objective.body):
        return f"this defines only a part of {array}; a definition holds for every index, and cannot be a recurrence"
    return rf"the loss does not use {written}; a constraint goes after \text{{subject to}}, and a prediction has a hat"


def _refuse_defined_entries(loss: LossText, objective: Objective) -> None:
    """Refuse a definition such as w_2 = 0 if the array w has that entry, since it was read as a separate name."""
    arrays = {part.name: part for part in walk(objective.body) if isinstance(part, n.Symbol | n.Named)}
    for head in loss.defined:
        name, _, label = head.text.rpartition("_")
        array, own = arrays.get(name), arrays.get(head.text)
        if array and own and head.look.sub and len(array.shape) == len(own.shape) + 1:
            axis = array.shape[0]
            if label == text(axis.last) or (label.isdigit() and (label != "0" or axis.first == n.ZERO)):
                raise head.error(
                    rf"{spelled(head)} may be an entry of {name}; if so put \text{{subject to}} before this, "
                    "and if not give it another name"
                )


def _refuse_unrelated_facts(objective: Objective, reading: Reading) -> None:
    """Refuse an assumption with an unbound index, or one that no chain of assumptions links to the loss."""
    stated = {assumption: reading.sized(fact) for assumption, fact in reading.run.stated.items()}
    outputs = _outputs(objective)
    related = {name for output in outputs for name in free(output)}
    for _ in stated:
        related |= {name for fact in stated.values() if related & free(fact).keys() for name in free(fact)}
    counts = sizes(*outputs, *stated.values())
    for assumption, fact in stated.items():
        if free(fact) and (related | counts.keys()).isdisjoint(free(fact)):
            raise assumption.error(f"this is about {' and '.join(free(fact))}, which the loss does not have")
        for index in _symbolic_indices(fact) - counts.keys():
            raise assumption.error(rf"the index {index} is loose; add \forall {index} if this holds for each")


def _indices(formula: Formula) -> list[Formula]:
    return [each for part in walk(formula) if isinstance(part, n.Entry) for each in part.indices if each]


def _symbolic_indices(formula: Formula) -> set[str]:
    """Return the free symbols that stand alone as an index."""
    return {each.name for each in _indices(formula) if isinstance(each, n.Symbol)} & free(formula).keys()


def _refuse_matrix_functions(loss: LossText, objective: Objective) -> None:
    """Refuse exp, log and √ of a square matrix, which may be matrix functions or act on each entry."""
    stated = {name for name, declarations in loss.context.declarations.items() if any(d.firm for d in declarations)}
    for call in walk(*_outputs(objective), *objective.facts):
        if not (isinstance(call, n.Call) and call.name in _OF_MATRICES_TOO and len(call.shape) == 2):
            continue
        (argument,), (rows, columns) = call.arguments, call.shape
        factors = [each for each in _factors(argument) if each.shape]
        may_be_square = call.name == "exp" and all(isinstance(f, n.Symbol) and f.name not in stated for f in factors)
        if rows == columns or may_be_square:
            places = (each for each in loss.bodies.nodes if {each.text, each.kind} & {*_OF_MATRICES_TOO[call.name]})
            example = rf"\{call.name}{{z}}" if call.name == "sqrt" else rf"\{call.name}(z)"
            raise next(places, loss.body).error(
                f"{text(call)} may be a function of the whole matrix, which is not supported; "
                f"for a function of each entry, define f(z) = {example} and apply that"
            )


def _factors(formula: Formula) -> list[Formula]:
    is_product = isinstance(formula, n.Mul | n.Neg | n.Div)
    return [each for child in children(formula) for each in _factors(child)] if is_product else [formula]


def _refuse_loose_names(objective: Objective, reading: Reading, bodies: Syntax) -> None:
    """Refuse an index that no sum binds, and a circular definition."""
    symbols = free(objective.body)
    parameters = {parameter.name for parameter in objective.parameters}
    loose = _symbolic_indices(objective.body) - objective.sizes.keys()
    loose |= {name for index in _indices(objective.body) for name in free(index)} & symbols.keys() & parameters
    circular = {definition.head.text for definition in reading.run.used} & symbols.keys()
    for found in unbound(bodies):
        if found.text in loose:
            raise found.error(f"the index {found.text} is loose: no sum runs over it")
        if found.text in circular:
            raise found.error(f"{found.text} is defined in terms of itself")


def _refuse_namesakes(objective: Objective, parameters: tuple[Syntax, ...]) -> None:
    """Refuse an unused parameter that the body seems to spell another way, as with W and w."""
    for parameter in (each for each in parameters if each.text not in free(objective.body)):
        letter = parameter.text.partition("_")[0].lower()
        if twin := next((name for name in objective.data if name.lower() == letter), None):
            raise parameter.error(f"the loss does not use {parameter.text} but {twin}; write both the same way")


def _refuse_subsets(objective: Objective, reading: Reading, bodies: Syntax) -> None:
    """Refuse a sum over i ∈ S, read as over all rows, if something else runs over those rows: S may be a subset."""
    contractions = [part for part in walk(objective.body) if isinstance(part, n.Dot | n.MatMul | n.Norm)]
    operands = [each for part in contractions for each in children(part)]
    axes = [*map(reading.run.sizes.known, reading.run.open_axes), *(axis for each in operands for axis in each.shape)]
    bounds = [fact for fact in objective.facts if isinstance(fact, n.Compare) and fact.relation == "<="]
    others = {name for each in (*(axis.last for axis in axes), *bounds) for name in free(each)}
    for found in bodies.nodes:
        if found.text in reading.run.usage.sets & others:
            raise found.error(rf"this may be a subset; add {spelled(found)}_i \in \{{0, 1\}} to mark its members")

"""Read the text of a loss into an `Objective`. A text with two equally good readings is refused."""

from dataclasses import replace
from functools import partial

from derive import losses
from derive.errors import NotationError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import free
from derive.latex.context import Definition
from derive.latex.elaborate import costs, names
from derive.latex.elaborate.assumptions import without_full_ranges
from derive.latex.elaborate.reader import Reader
from derive.latex.loss.audit import audit
from derive.latex.loss.constraints import with_constraints
from derive.latex.loss.loss_text import LossText, drafted, sort_out
from derive.latex.printer import text
from derive.latex.read import pointing_into
from derive.latex.search import Reading, Search, described
from derive.latex.syntax import EMPTY, Syntax


def read_loss(source: str) -> Objective:
    """Return the objective that LaTeX, or a built-in name, defines. Raise a `DeriveError` if it cannot be read."""
    source = losses.resolve(source)
    with pointing_into(source):
        loss = sort_out(with_constraints(drafted(source)))
        objective, reading = best_objective(loss)
        audit(loss, objective, reading)
        for form in loss.forms[:-1]:
            _refuse_if_unequal(replace(loss, forms=(form,)), objective)
    return objective


def best_objective(loss: LossText) -> tuple[Objective, Reading]:
    """Return the objective of the single best reading, and that reading."""
    context, bodies = loss.context, loss.bodies
    search = Search([bodies, *loss.parameters, *context.assumptions], context, partial(_build, loss), strict=True)
    used_whole = {each.text for each in bodies.nodes if each.is_letter}
    search.usage.whole -= {parameter.text for parameter in loss.parameters} - used_whole
    if search.best.error:
        raise search.best.error
    if search.is_cut_short:
        raise loss.body.error(r"too many shapes are left open to infer; declare them with \in \mathbb{R}^{...}")
    _refuse_ties(search, loss.body)
    return _objective(loss, search.best), search.best


def _refuse_if_unequal(earlier: LossText, last: Objective) -> None:
    """Refuse two forms of a loss that differ numerically, if both can be read and have the same symbols."""
    try:
        other, _ = best_objective(earlier)
    except NotationError:
        return
    from derive.evaluate.compare import weigh  # the evaluator is slow to import

    are_comparable = dict(free(other.body)) == dict(free(last.body))
    if are_comparable and weigh(n.Compare("=", other.body, last.body), last.facts, shrink=False).outcome == "fails":
        raise earlier.body.error("this form of the loss does not equal the last one; keep the one that is meant")


def _build(loss: LossText, r: Reader) -> list[Formula]:
    """Elaborate the body, the parameters, each constant and its default, and the definitions, in that order."""
    r.run.parameters |= {parameter.text for parameter in loss.parameters}
    body = r.value(loss.body) if loss.body is not EMPTY else None
    parameters = tuple(_parameter(r, parameter) for parameter in loss.parameters)
    body = body or n.Apply(n.Function(loss.head.text, parameters, None, (), loss.head.look), parameters)
    if body.shape:
        r.fault("a loss must be a number, and this is {}", loss.body, body)
    constants = [r.value(side) for default in loss.defaults for side in (default.head, default.body)]
    for default, symbol, value in zip(loss.defaults, constants[::2], constants[1::2], strict=True):
        if value.shape and not r.equate(symbol.shape, value.shape):
            r.fault("{} cannot have the value {}", default.body, symbol, value)
    meanings = [_meaning(r, definition) for definition in loss.context.definitions.values()]
    return [body, *parameters, *constants, *filter(None, meanings)]


def _parameter(r: Reader, written: Syntax) -> n.Symbol:
    """Return a parameter's symbol, with the shape that the body gave it. Penalise an unused W beside rows w_k."""
    symbol = next(iter(r.run.arrays.get(written.text, {}).values()), None)
    small = written.text[0].lower() + written.text[1:]
    if small != written.text and small in r.usage.indexed and small in r.run.arrays and not symbol:
        r.penalise(costs.PARAMETER_APART_FROM_ITS_ROWS, written, *r.run.arrays[small].values())
    value = symbol or r.value(written)
    if not isinstance(value, n.Symbol):
        raise written.error(f"{written.text} cannot be a parameter")
    return value


def _meaning(r: Reader, definition: Definition) -> Formula | None:
    if definition.parameters is None and (definition in r.run.meanings or definition not in r.run.used):
        return names.named(r, definition)
    return r.run.meanings.get(definition)


def _refuse_ties(search: Search, body: Syntax) -> None:
    best = search.best
    for other in search.others():
        if other.cost != best.cost or other.formula == best.formula:
            continue
        ours, theirs = free(best.formula), free(other.formula)
        for name in sorted(ours.keys() & theirs.keys()):
            if len(ours[name].shape) != len(theirs[name].shape):
                shapes = " or ".join(described(each[name].shape) for each in (ours, theirs))
                place = next((each for each in body.nodes if each.text == name), body)
                raise place.error(rf"{name} may be {shapes}; declare its shape with \in \mathbb{{R}}^{{...}}")
        raise body.error(rf"this may mean {text(best.formula)} or {text(other.formula)}; add brackets or use \frac")


def _objective(loss: LossText, reading: Reading) -> Objective:
    body, *rest = reading.formulas
    first, second = len(loss.parameters), len(loss.parameters) + 2 * len(loss.defaults)
    defaults = zip(rest[first:second:2], rest[first + 1 : second : 2], strict=True)
    return Objective(
        loss.head.text,
        tuple(symbol for symbol in rest[:first] if isinstance(symbol, n.Symbol)),
        body,
        tuple(dict.fromkeys(map(without_full_ranges, reading.facts))),
        tuple(meaning for meaning in rest[second:] if isinstance(meaning, n.Named | n.Function)),
        tuple((symbol, value) for symbol, value in defaults if isinstance(symbol, n.Symbol)),
        loss.head.look,
    )

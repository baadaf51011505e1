"""Turn a saved model of format version 1, which holds its loss only as LaTeX, into one of version 2."""

from collections.abc import Iterator
from typing import Any

from derive.algebra.monomials import monomials, total
from derive.analysis.summands import reads_other_rows, summands
from derive.binding.signature import signature
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key
from derive.formula.objective import Objective
from derive.formula.tree import root, substitute, walk
from derive.latex.loss.version_1 import read_version_1
from derive.models.design import Design, design_of
from derive.models.prediction.curve import find_curve
from derive.models.prediction.predictor import Predictor
from derive.models.prediction.row_terms import Supervised
from derive.models.prediction.rule import over_rows
from derive.models.scores import missing_intercepts
from derive.models.stored import store_formulas
from derive.models.symbol_roles import hatted
from derive.optimize.trainer import evaluate


def from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """Return the version 2 record. Version 1 did not note the groups that training saw, so none is refused."""
    if not isinstance(record.get("intercept"), bool):
        raise DeriveError('"intercept" is missing or of the wrong type')
    written, target = read_version_1(record["loss"]), record["target"]
    bound = [name for name in record["columns"] if name not in (target, record["features"])]
    has_intercept = record["intercept"] and bool(missing_intercepts(written))  # version 1 added none to a product
    design = design_of(written, bound, record["constants"], target, has_intercept, record["maximize"])
    if record["features"] != (design.roles.features and design.roles.features.name):
        raise DeriveError('"columns" does not match the symbols of the loss')

    labels, from_zero = signature(design.objective).labels, set(_labels_from_zero(design.objective))
    origins, codes = {name: 0 if name in from_zero else None for name in labels}, record["codes"]
    if codes and target in labels.keys() - from_zero and all(isinstance(code, int | float) for code in codes):
        first = int(evaluate(written, labels[target].first, {}, record["constants"]))
        origins[target], codes = 0, [code - first for code in codes]
    added = {"version": 2, "codes": codes, "labels_from": origins, "groups": {}, "unidentified": {}}
    added["formulas"] = store_formulas(design, None if codes else _kept_predictor(design))
    return {name: value for name, value in record.items() if name != "intercept"} | added


def _kept_predictor(design: Design) -> Predictor | None:
    """Return the linear curve f of a residual y − f. Version 1 predicted it, and it is on the target's scale.

    A new model may predict the mean instead, or ask what to predict. None leaves the prediction to be derived.
    """
    loss, target = design.supervised, design.roles.target
    curve = find_curve(loss)
    if hatted(design.written, target) or (curve and curve.is_centre):
        return None
    curves = list(_subtracted(loss)) or ([curve.formula] if curve else [])
    linear = {key(each): each for each in curves if _is_linear(loss, each)}
    if len(linear) != 1 or reads_other_rows(formula := linear.popitem()[1], design.roles.rows):
        return None
    return Predictor(over_rows(loss, formula, loss.indices, target.axes, "skewed curve"))


def _subtracted(loss: Supervised) -> Iterator[n.Formula]:
    """Yield the f of each multiple of y − f in the loss, at the indices of the target."""
    for terms in (monomials(part) for part in walk(loss.body) if isinstance(part, n.Add)):
        own = [term for term in terms if loss.reads_target(term.formula)]
        match [term.powers for term in own]:
            case [[(n.Entry(base, indices), 1)]] if base == loss.roles.target:
                names = [index.name for index in indices if isinstance(index, n.Symbol)]
                if len(names) == len(loss.indices):
                    rest = total(term.scaled(-1 / own[0].coefficient) for term in terms if term not in own)
                    yield substitute(rest, dict(zip(names, loss.indices, strict=True)))


def _is_linear(loss: Supervised, formula: n.Formula) -> bool:
    """Return whether the formula reads the inputs, and is linear in the parameters."""
    varies = loss.objective.varies
    cores = (term.core for term in summands(formula, varies) if varies(term.formula))
    return loss.is_fitted(formula) and all(root(core) in loss.objective.parameters for core in cores)


def _labels_from_zero(objective: Objective) -> Iterator[str]:
    """Yield the data that version 1 counted from 0: an index, or what has a stated range and is equated with an index.

    It took all other labels as plain numbers.
    """
    facts = [fact for fact in objective.facts if isinstance(fact, n.Member) and isinstance(fact.values, n.Range)]
    ranged, parts = {root(fact.subject) for fact in facts}, list(walk(objective.body, *objective.definitions))
    indices = {part.index for part in parts if isinstance(part, n.Binder)}
    for part in parts:
        used = set()
        match part:
            case n.Entry(_, own):
                used = {root(index) for index in own if index}
            case n.Delta(left, right) | n.Compare("=" | "!=", left, right):
                used = ranged & {root(one) for one, other in ((left, right), (right, left)) if other in indices}
        yield from (symbol.name for symbol in used if isinstance(symbol, n.Symbol))

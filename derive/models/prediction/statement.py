"""The sentence in which a printed model states the formula that it predicts with."""

from dataclasses import replace

from derive.algebra.tidy import tidy
from derive.analysis.summands import row_term
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Look, Symbol
from derive.formula.tree import free, fresh, substitute, transform, walk
from derive.latex.printer import text
from derive.models.fitted import Fitted
from derive.models.prediction.rule import Meaning, Prediction
from derive.models.scores import row_at

_MEANINGS: dict[Meaning, str] = {
    "defined": "as the loss defines it",
    "mean": "the fitted mean",
    "curve": "the fitted curve",
    "skewed curve": "the fitted curve, which need not be the mean",
}


def prediction_rule(model: Fitted) -> str:
    try:
        return f"Prediction: {_for_classes(model) if model.coding else _for_numbers(model)}."
    except DeriveError as error:
        return f"No prediction: {error}."


def _for_numbers(model: Fitted) -> str:
    prediction, target = model.prediction, model.design.roles.target
    assert prediction
    look = replace(target.look or Look(target.name), accent="hat")
    row, formula = _row_index(model), _one_row(model, prediction)
    indices = [row]
    if isinstance(formula, n.Array):
        indices.append(fresh(free(formula), "klm"))
        formula = substitute(formula.body, {formula.index.name: indices[1]})
    hat = n.Entry(Symbol(f"{target.name}_hat", prediction.formula.shape, look), tuple(indices))
    return f"{text(hat)} = {text(formula)}, {_MEANINGS[prediction.meaning]}"


def _for_classes(model: Fitted) -> str:
    predictor, prediction, labels = model.predictor, model.prediction, model.labels or ()
    if prediction is None:
        best = "the likeliest class under" if predictor.is_likelihood else "the class that minimises"
        return f"{best} the row's loss, {text(_one_row(model, _row_term(model)))}"
    row = _one_row(model, prediction)
    formula = text(tidy(-row) if prediction.meaning == "score" and predictor.scales[0][0] < 0 else row)
    if prediction.formula.body.shape or len(model.each_params) > 1:
        return f"the class for which {formula} is highest"
    if prediction.meaning == "score":
        return f"{labels[1]} where {formula} > 0, and otherwise {labels[0]}"
    return f"the class whose number is nearest to {formula}"


def _row_term(model: Fitted) -> Prediction:
    loss, index = model.design.supervised, model.design.supervised.indices[0]
    term = row_term(loss.body, loss.is_fitted, loss.roles.rows, index)
    assert term
    return Prediction(loss.objective, n.Array(term, index, loss.roles.rows), "score")


def _row_index(model: Fitted) -> Symbol:
    """Return the index with which the author sums over the rows."""
    binders = (part for part in walk(model.design.written.body) if isinstance(part, n.Binder))
    sums = (binder for binder in binders if binder.range == model.design.roles.rows)
    return next((each.index for each in sums if model.design.supervised.is_fitted(each)), Symbol("j"))


def _one_row(model: Fitted, prediction: Prediction) -> Formula:
    """Return one row of the prediction, with its linear scores as products of vectors."""
    body, index = prediction.formula.body, prediction.formula.index
    if function := prediction.function:
        body, index = row_at(function.structure, function.structure.scores), function.structure.index
    return tidy(transform(substitute(body, {index.name: _row_index(model)}), _as_whole))


def _as_whole(formula: Formula) -> Formula:
    """Return w for the array of the wᵢ, and Wₖ for the array of the Wₖᵢ."""
    match formula:
        case n.Array(n.Entry(base, (*leading, last)), index, axis) if last == index and index not in leading:
            if axis == base.shape[len(leading)]:
                return n.Entry(base, tuple(leading)) if leading else base
    return formula

"""What a loss predicts for a row, on the target's scale: its hatted target, the curve of its residual, or its mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from derive.algebra.monomials import monomial
from derive.analysis.row_structure import find_scores
from derive.analysis.summands import reads_other_rows, written_out
from derive.arrays import Array
from derive.binding.data import first_false, place
from derive.codegen.calculator import inputs
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.entries import entry, nest
from derive.formula.nodes import Formula, Named, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free, unfold, walk
from derive.latex.printer import latex, text
from derive.models.prediction.curve import Curve, find_curve, find_match
from derive.models.prediction.mean import find_mean
from derive.models.prediction.row_terms import Supervised, new_indices
from derive.models.scores import Intercepts, RowFunction, row_at, shifted
from derive.models.symbol_roles import hatted
from derive.optimize.trainer import evaluate

Meaning = Literal["defined", "mean", "curve", "skewed curve", "score"]


@dataclass(frozen=True)
class Prediction:
    """A formula that predicts. It is an array over the rows, in the symbols of the loss that was trained."""

    objective: Objective
    formula: n.Array
    meaning: Meaning

    @cached_property
    def function(self) -> RowFunction | None:
        """The formula as a function of linear scores, if the features enter through such scores alone."""
        axes = self.formula.body.shape
        others = new_indices(self.objective, axes, self.formula)
        structure = find_scores(self.objective, replace(self.formula, body=entry(self.formula.body, others)))
        if structure is None:
            return None
        is_score = bool(others) and structure.row == n.Entry(structure.score, tuple(others))
        row = structure.score if is_score else nest(n.Array, structure.row, others, axes)
        return RowFunction(self.objective, replace(structure, row=row))

    @property
    def is_linear_score(self) -> bool:
        return self.function is not None and self.function.structure.row == self.function.structure.score

    @property
    def reads(self) -> set[str]:
        """The names of the symbols whose values it takes."""
        return set(inputs(self.formula))

    def __call__(self, params: Mapping[str, Any], data: Mapping[str, Any]) -> Array:
        compute = self.function or partial(evaluate, self.objective, self.formula)
        values: Array = compute(params, data)
        if (position := first_false(~np.isnan(values))) is not None:
            raise DeriveError(f"the prediction is undefined{place(position[:1])}")
        if self.meaning == "mean" and not values.all():
            self._check_factors(data)
        return values

    def _check_factors(self, data: Mapping[str, Any]) -> None:
        """Raise if a data factor of the mean is 0: that may be no exposure, or a censored row whose mean is not 0."""
        for factor, _ in monomial(self.formula.body).powers:
            if not self.objective.varies(factor) and self.formula.index.name in free(factor):
                values = evaluate(self.objective, replace(self.formula, body=factor), {}, data)
                if (position := first_false(values != 0)) is not None:
                    raise DeriveError(
                        f"{text(factor)} is 0{place(position[:1])}, which may mean no exposure or a censored row; "
                        "add a definition of the hatted target to the loss, and train again"
                    )


def find_prediction(written: Objective, loss: Supervised, intercepts: Intercepts) -> Prediction:
    """Return the prediction of a numeric target. `loss` is the loss as `written`, with the intercepts.

    The hatted target comes first, unless the loss shows it to be a linear score on another scale. Any other hatted name
    comes last.
    """
    target = loss.roles.target
    hat = hatted(written, target)
    if hat and hat.name == f"{target.name}_hat":
        defined = _defined(hat, written, loss, intercepts)
        derived = _derived(loss) if _is_score_of(written, hat, defined) else None
        return derived if derived and derived.function and not derived.is_linear_score else defined
    if derived := _derived(loss):
        return derived
    if hat and not _is_score_of(written, hat, other := _defined(hat, written, loss, intercepts)):
        return other
    raise undefined(target, f"neither a fitted curve nor the mean of {text(target)}")


def _is_score_of(written: Objective, hat: Named, defined: Prediction) -> bool:
    """Return whether the hatted name is only the loss's name for its linear score."""
    return defined.is_linear_score and hat in walk(written.body)


def undefined(target: Symbol, lacking: str) -> DeriveError:
    """Return the error that asks the user to define the hatted target."""
    return DeriveError(
        f"{lacking} can be derived from the loss, so it must say what it predicts; "
        rf"add a definition such as \hat{{{latex(Symbol(target.name))}}}_j = ... and train again"
    )


def find_estimate(written: Objective, loss: Supervised, intercepts: Intercepts) -> Prediction | None:
    """Return the estimate of a class's number, or None. A margin loss has none, since its score has no scale."""
    hat = hatted(written, loss.roles.target)
    defined = hat and _defined(hat, written, loss, intercepts)
    if defined and not defined.is_linear_score:
        return defined
    curve = find_curve(loss, relative=False)
    return _of_curve(loss, curve) if curve else None


def _derived(loss: Supervised) -> Prediction | None:
    """Return the curve or the mean. With a fitted scale or shape, the curve counts only if it is the centre."""
    curve = find_curve(loss)
    if curve and (curve.is_centre or (curve.is_symmetric and not curve.has_noise_model)):
        return _of_curve(loss, curve)
    mean = find_mean(loss)
    if mean and not reads_other_rows(mean, loss.roles.rows):
        return over_rows(loss, mean, loss.indices, loss.roles.target.axes, "mean")
    formula = curve.formula if curve and not curve.has_noise_model else find_match(loss)
    return over_rows(loss, formula, loss.indices, loss.roles.target.axes, "skewed curve") if formula else None


def _of_curve(loss: Supervised, curve: Curve) -> Prediction:
    meaning: Meaning = "curve" if curve.is_centre else "skewed curve"
    return over_rows(loss, curve.formula, loss.indices, loss.roles.target.axes, meaning)


def _defined(hat: Named, written: Objective, loss: Supervised, intercepts: Intercepts) -> Prediction:
    rows, indices = loss.roles.rows, new_indices(loss.objective, hat.shape)
    if rows not in hat.shape or loss.reads_target(hat):
        raise _not_of_one_row(hat)
    body, row = unfold(n.Entry(hat, tuple(indices))), indices[hat.shape.index(rows)]
    if reads_other_rows(written_out(body), rows):
        raise _not_of_one_row(hat)
    if any(symbol in intercepts for symbol in free(body).values()):
        structure = find_scores(written, n.Array(body, row, rows))
        if structure is None:
            raise DeriveError(f"the intercept has no place in {latex(hat)}; write one into the loss, or train without")
        body = row_at(structure, shifted(written, structure, intercepts).scores)
        indices[indices.index(row)] = structure.index
    return over_rows(loss, body, indices, hat.shape, "defined")


def over_rows(
    loss: Supervised, body: Formula, indices: Sequence[Symbol], axes: n.Shape, meaning: Meaning
) -> Prediction:
    """Return the prediction with this entry at the indices, and with the rows as its first axis."""
    rows = loss.roles.rows
    if reads_other_rows(body, rows):
        raise _not_of_one_row(body)
    row = indices[axes.index(rows)]
    others = {index: axis for index, axis in zip(indices, axes, strict=True) if index != row}
    formula = n.Array(nest(n.Array, body, list(others), tuple(others.values())), row, rows)
    return Prediction(loss.objective, formula, meaning)


def _not_of_one_row(formula: Formula) -> DeriveError:
    return DeriveError(f"a model cannot predict with {latex(formula)}: it must come from one row's features alone")

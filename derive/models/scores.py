"""Linear scores: giving them an intercept, and computing a formula from them without copying the features."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from derive.analysis.row_structure import Score, Structure, find_structure
from derive.analysis.summands import written_out
from derive.binding.data import check_finite
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Range, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import children, free, fresh, names, substitute, transform
from derive.optimize.trainer import evaluate

Intercepts = Mapping[Formula, Symbol]  # by the parameter that holds the weights of the score


def row_sums(objective: Objective, formula: Formula) -> Iterator[tuple[Formula, Structure | None]]:
    """Yield the largest subformulas that read a data matrix, each with its row structure if it has one."""
    if any(len(symbol.axes) == 2 for name, symbol in objective.data.items() if name in free(formula)):
        structure = find_structure(replace(objective, body=formula))
        if structure or isinstance(formula, n.Binder | n.Entry | Symbol):
            yield formula, structure
        else:
            for child in children(formula):
                yield from row_sums(objective, child)


def structures(objective: Objective) -> dict[Formula, Structure]:
    """Return the structure of each sum over linear scores in the loss; none if it reads the features otherwise too."""
    found = list(row_sums(objective, written_out(objective.body)))
    sums = {part: structure for part, structure in found if structure}
    features = {structure.features.name for structure in sums.values()}
    return {} if any(part not in sums and features & free(part).keys() for part, _ in found) else sums


def holder(objective: Objective, score: Score) -> Symbol:
    """Return the parameter that holds a score's weights."""
    return next(parameter for parameter in objective.parameters if parameter.name in free(score.weights))


def unused(objective: Objective, letters: str, axes: n.Shape = (), *beside: Formula) -> Symbol:
    """Return a new symbol whose name the loss's text does not use."""
    formulas = (objective.body, *objective.parameters, *objective.facts, *objective.definitions, *beside)
    return fresh(names(*formulas) | {symbol.name for symbol, _ in objective.defaults}, letters, axes)


def missing_intercepts(objective: Objective) -> dict[Formula, Symbol]:
    """Return a new parameter for each score that has no bias anywhere."""
    scores = [score for structure in structures(objective).values() for score in structure.weighted]
    biased = {holder(objective, score) for score in scores if free(score.bias)}
    intercepts: dict[Formula, Symbol] = {}
    for score in scores:
        if (weights := holder(objective, score)) not in {*biased, *intercepts}:
            intercepts[weights] = unused(objective, "b", score.weights.shape[:-1], *intercepts.values())
    return intercepts


def shifted(objective: Objective, structure: Structure, intercepts: Intercepts) -> Structure:
    biases = {score: intercepts.get(holder(objective, score), score.bias) for score in structure.weighted}
    return replace(structure, parts=tuple(replace(part, bias=biases.get(part, part.bias)) for part in structure.parts))


def with_intercepts(objective: Objective, intercepts: Intercepts) -> Objective:
    """Return the loss with w·x + b for each w·x. The intercept b is not penalised."""
    sums: dict[Formula, Formula] = {}
    for part, structure in structures(objective).items():
        row = row_at(structure, shifted(objective, structure, intercepts).scores)
        total = n.Sum(row, structure.index, structure.rows)
        sums[part] = total if structure.penalty == n.ZERO else total + structure.penalty
    body = transform(written_out(objective.body), lambda part: sums.get(part, part))
    return replace(objective, parameters=(*objective.parameters, *intercepts.values()), body=body)


def row_at(structure: Structure, scores: Sequence[Formula]) -> Formula:
    """Return the row's term, with these formulas for the scores that read the features."""
    given = dict(zip(structure.weighted, scores, strict=True))
    values = [given.get(part, part.bias) for part in structure.parts]
    if len(values) == 1:
        return substitute(structure.row, {structure.score.name: values[0]})
    entries: dict[Formula, Formula] = {n.Entry(structure.score, (n.lift(k),)): v for k, v in enumerate(values, 1)}
    return transform(structure.row, lambda part: entries.get(part, part))


@dataclass(frozen=True)
class RowFunction:
    """Evaluates `structure.row` on every row of the data. Only the scores read the features, dense or sparse."""

    objective: Objective
    structure: Structure

    @cached_property
    def symbols(self) -> list[Symbol]:
        """An array over the rows for each score."""
        symbols: list[Symbol] = []
        for score in self.structure.weighted:
            axes: tuple[Range, ...] = (self.structure.rows, *score.weights.shape[:-1])
            symbols.append(unused(self.objective, "z", axes, self.structure.row, *symbols))
        return symbols

    @cached_property
    def formula(self) -> Formula:
        index = self.structure.index
        return n.Array(row_at(self.structure, [n.Entry(z, (index,)) for z in self.symbols]), index, self.structure.rows)

    def coefficients(self, params: Mapping[str, Any]) -> list[tuple[Any, Any]]:
        """Return the weights and the bias of each score."""
        return [
            (evaluate(self.objective, score.weights, params, {}), evaluate(self.objective, score.bias, params, {}))
            for score in self.structure.weighted
        ]

    def __call__(self, params: Mapping[str, Any], data: Mapping[str, Any]) -> Any:
        name, others = self.structure.features.name, dict(data)
        features = others.pop(name).T if self.structure.is_transposed else others.pop(name)
        with np.errstate(all="ignore"):
            scores = [features @ weights.T + bias for weights, bias in self.coefficients(params)]
        if not all(np.isfinite(z).all() for z in scores):
            check_finite(name, features)
        if self.structure.row == self.structure.score:
            return scores[0]
        named = zip(self.symbols, scores, strict=True)
        others |= {symbol.name: z for symbol, z in named if symbol.name in free(self.formula)}
        return evaluate(self.objective, self.formula, params, others)

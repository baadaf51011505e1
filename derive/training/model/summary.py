"""A model as a reader wants it: weights by column name, the intercept, and whatever other parameters it has."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
from scipy.linalg import norm

from derive.errors import DeriveError
from derive.formula.tree import free
from derive.training.model.model import Model
from derive.training.model.scores import holder, weighted
from derive.training.problem import Array

Grid = list[list[str]]  # the first row and the first column hold names
_MOST_SHOWN = 12  # entries of a parameter that is not listed by column


def as_text(model: Model) -> str:
    blocks = [*map(_aligned, _grids(model)), "\n".join(map(printable, _remarks(model)))]
    return "\n\n".join(filter(None, blocks))


def as_html(model: Model) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    tables = [
        f"<table>{row(top, 'th')}{''.join(row(cells, 'td') for cells in rest)}</table>" for top, *rest in _grids(model)
    ]
    remarks = [f"<p>{escape(remark)}</p>" for remark in _remarks(model)]
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><pre>{escape(model.loss)}</pre>{"".join(tables + remarks)}</div>'
    )


def coefficients(model: Model) -> tuple[Any, Any] | None:
    """A row of weights and a bias for each linear score of each fit, if the loss has such scores."""
    linear = model.design.linear
    if linear is None:
        return None
    pairs = [pair for params in model.each_params for pair in linear.coefficients(params)]
    biases = [np.broadcast_to(bias, np.atleast_2d(weights).shape[:1]) for weights, bias in pairs]
    return np.vstack([weights for weights, _ in pairs]), np.concatenate(biases)


def printable(text: str) -> str:
    """The text with any control character spelled out."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _grids(model: Model) -> Iterator[Grid]:
    linear, found, listed = model.design.linear, coefficients(model), set()
    if linear and found:
        scores = weighted(linear.structure)
        listed = {name for score in scores for formula in (score.weights, score.bias) for name in free(formula)}
        names = model.columns[linear.structure.features.name]
        rows = [[str(name), *map(_number, row)] for name, row in zip(names, found[0].T, strict=True)]
        if any(free(score.bias) for score in scores):
            rows.append(["intercept", *map(_number, found[1])])
        holders = [holder(linear.objective, score).name for score in scores]
        yield [["column", *_titles(model, holders, len(found[1]))], *rows]
    if others := [[name, _shown(values)] for name, values in model.params.items() if name not in listed]:
        yield [["parameter", "value"], *others]


def _titles(model: Model, holders: list[str], count: int) -> list[str]:
    """What each column of weights is for."""
    if count == 1:
        return ["weight"]
    candidates = (holders,) if len(holders) > 1 else (model.labels or (), model.columns[model.target])
    return list(map(str, next((titles for titles in candidates if len(titles) == count), range(count))))


def _remarks(model: Model) -> Iterator[str]:
    if model.has_intercept:
        names = ", ".join(symbol.name for symbol in model.design.intercepts.values())
        yield f"An unpenalised intercept, {names}, was added to the linear score."
    elif model.design.linear is None:
        yield "The loss is no sum over linear scores of a vector of features, so no intercept was added."
    if coding := model.coding:
        low, high = coding.codes[0], coding.codes[-1]
        if coding.is_one_vs_rest or coding.is_vector:
            each = "column of the target" if coding.is_vector else "fit (one-vs-rest)"
            listed = ", ".join(map(str, coding.labels))
            yield f"Each of {listed} has its own {each}: {high:g} for it, {low:g} for the rest."
        else:
            pairs = zip(coding.labels, coding.codes, strict=True)
            yield f"Classes: {', '.join(f'{label} as {code:g}' for label, code in pairs)}."


def _aligned(grid: Grid) -> str:
    cells = [list(map(printable, row)) for row in grid]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in cells)


def _shown(values: Any) -> str:
    if np.size(values) > _MOST_SHOWN:
        return f"{' × '.join(map(str, values.shape))} numbers"
    return f"[{', '.join(map(_shown, values))}]" if np.ndim(values) else _number(values)


def _number(value: float) -> str:
    return f"{value + 0:.6g}"


def assessment(model: Model, inputs: Mapping[str, Any], y: Array) -> str:
    """How training ended, and how well the model predicts the rows that it was trained on."""
    names = [f" for {label}" for label in model.labels or ()] if len(model.fits) > 1 else [""]
    facts = [("rows", f"{len(y):,}")]
    facts += [(f"solver{name}", f"{fit.solver}: {fit.message}") for name, fit in zip(names, model.fits, strict=True)]
    facts.append(("loss", f"{sum(fit.value for fit in model.fits):.10g}"))
    try:
        if model.design.prediction.is_score and not model.coding:
            facts.append(("prediction", "the linear score, since the loss defines no hatted target"))
        facts += _quality(model.predict(**inputs), y, model.coding is not None)
    except DeriveError as error:
        facts.append(("prediction", f"none: {error}"))
    width = max(len(name) for name, _ in facts)
    return "\n".join(printable(f"{name:{width}}  {value}") for name, value in facts)


def _quality(predicted: Array, y: Array, is_classes: bool) -> list[tuple[str, str]]:
    if is_classes:
        right = int((predicted == y).sum())
        return [("accuracy", f"{right / len(y):.2%} ({right:,} of {len(y):,})")]
    if predicted.shape != y.shape:
        return []
    error, spread = (norm(np.ravel(y - other), check_finite=False) for other in (predicted, y.mean(axis=0)))
    explained = [("R²", f"{1 - (error / spread) ** 2:.6g}")] if spread else []
    return [("RMSE", _number(error / np.sqrt(y.size))), *explained]

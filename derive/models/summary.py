"""Format a model as text or HTML: weights by column name, the intercept, and any other parameters."""

from collections.abc import Iterator
from html import escape
from itertools import compress
from typing import Any

import numpy as np

from derive.formula.tree import free
from derive.models.fitted import Fitted
from derive.models.prediction.statement import prediction_rule
from derive.models.scores import holder

Grid = list[list[str]]  # the first row and the first column hold names
_MOST_SHOWN = 12  # entries of a parameter that is not listed by column


def as_text(model: Fitted) -> str:
    blocks = [*map(_aligned, _grids(model)), "\n".join(map(printable, _remarks(model)))]
    return "\n\n".join(filter(None, blocks))


def as_html(model: Fitted) -> str:
    tables = "".join(map(_as_table, _grids(model)))
    remarks = "".join(f"<p>{escape(remark)}</p>" for remark in _remarks(model))
    return f'<div class="tex2jax_ignore mathjax_ignore"><pre>{escape(model.loss)}</pre>{tables}{remarks}</div>'


def number(value: float) -> str:
    return f"{value + 0:.6g}"  # adding 0 drops the sign of −0


def printable(text: str) -> str:
    """The text with any control character spelled out."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _grids(model: Fitted) -> Iterator[Grid]:
    if (linear := model.design.linear) and (coefficients := model.coefficients):
        (weights, biases), scores = coefficients, linear.structure.weighted
        names = model.columns[linear.structure.features.name]
        rows = [[str(name), *map(number, row)] for name, row in zip(names, weights.T.tolist(), strict=True)]
        if any(free(score.bias) for score in scores):
            rows.append(["intercept", *map(number, biases)])
        holders = [holder(linear.objective, score).name for score in scores]
        yield [["column", *_titles(model, holders, len(biases))], *rows]
    if others := [[name, _shown(values)] for name, values in model.params.items() if name not in _listed(model)]:
        yield [["parameter", "value"], *others]


def _titles(model: Fitted, holders: list[str], count: int) -> list[str]:
    """Return the heading of each column of weights."""
    if count == 1:
        return ["weight"]
    candidates = (holders,) if len(holders) > 1 else (model.labels or (), model.columns[model.target])
    fitting = (titles for titles in candidates if len(titles) == count)
    return list(map(str, next(fitting, range(count))))


def _remarks(model: Fitted) -> Iterator[str]:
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
    yield prediction_rule(model)
    if loose := _unidentified(model):
        yield f"The optimum is not unique, so these are not identified: {', '.join(loose)}."


def _unidentified(model: Fitted) -> list[str]:
    """The columns, the intercept and the other parameters that differ between optima."""
    if not model.unidentified:
        return []
    entries = {name: np.zeros(np.shape(v)) + model.unidentified.get(name, 0) for name, v in model.params.items()}
    each = model.by_fit(entries)
    found: list[str] = []
    if linear := model.design.linear:
        pairs = [pair for masks in each for pair in linear.coefficients(masks)]
        names = model.columns[linear.structure.features.name]
        is_loose = np.ravel(np.vstack([weights for weights, _ in pairs]).any(axis=0))
        columns = [f"column {name}" if isinstance(names, range) else str(name) for name in compress(names, is_loose)]
        found += ["the weights of all columns"] if len(columns) == len(names) > _MOST_SHOWN else columns
        found += ["intercept"] * any(np.any(bias) for _, bias in pairs)
    others = [name for name in model.params if name not in _listed(model)]
    return found + [name for name in others if any(masks[name].any() for masks in each)]


def _listed(model: Fitted) -> set[str]:
    """The parameters that are shown as weights and intercepts."""
    scores = model.design.linear.structure.weighted if model.design.linear else []
    return {name for score in scores for formula in (score.weights, score.bias) for name in free(formula)}


def _as_table(grid: Grid) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{row(grid[0], 'th')}{''.join(row(cells, 'td') for cells in grid[1:])}</table>"


def _aligned(grid: Grid) -> str:
    cells = [list(map(printable, row)) for row in grid]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in cells)


def _shown(values: Any) -> str:
    if np.size(values) > _MOST_SHOWN:
        return f"{' × '.join(map(str, values.shape))} numbers"
    return f"[{', '.join(map(_shown, values))}]" if np.ndim(values) else number(values)
